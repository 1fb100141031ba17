//! All that an agent needs to begin on an item.

use super::story::StoryParts;
use super::work::{Code, EarlierWork};
use crate::base::error::Result;
use crate::boards::{Board, View};
use crate::git::join;
use crate::model::item::Item;
use crate::model::journal::{HandIn, Journal};
use crate::snapshot::BoardAt;

/// A brief has no room for more.
const MOST_DEPENDENCIES: usize = 20;

#[derive(Debug, Clone)]
pub struct Brief {
    pub id: String,
    pub title: String,
    pub parts: StoryParts,
    /// Why it was last sent back.
    pub sent_back: Option<String>,
    /// Why each of the latest attempts failed.
    pub failures: Vec<String>,
    pub branches: Vec<EarlierWork>,
    pub dependencies: Vec<Delivered>,
    pub instructions: Option<Instructions>,
}

/// What a dependency handed in.
#[derive(Debug, Clone)]
pub struct Delivered {
    pub id: String,
    pub title: String,
    pub status: String,
    pub hand_in: Option<HandIn>,
    /// Those that it changed, if its commit is at hand.
    pub files: Vec<String>,
    pub evidence: String,
}

/// The board's `AGENTS.md`.
#[derive(Debug, Clone)]
pub struct Instructions {
    /// As `git show` takes it, since a code branch may not have the file.
    pub revision: String,
    pub text: String,
}

impl Brief {
    /// Branches are looked for only if `may_have_branches`.
    pub fn of(
        code: &Code<'_>,
        board: &BoardAt<'_>,
        rules: &dyn Board,
        item: &Item,
        may_have_branches: bool,
    ) -> Result<Self> {
        let (journal, card) = (Journal::of(item), rules.card(item));
        let mut dependencies = Vec::new();
        for id in card.depends_on.iter().take(MOST_DEPENDENCIES) {
            let Some(mut dependency) = board.item(id)? else { continue };
            if let Some(successor) = rules.card(&dependency).superseded_by {
                dependency = board.item(&successor)?.unwrap_or(dependency);
            }
            dependencies.push(Delivered::by(code, rules, &dependency));
        }
        let path = rules.capabilities().instructions.unwrap_or("AGENTS.md");
        let revision = format!("{}:{}", code.board_revision(), join(board.format().root(), path));
        Ok(Self {
            id: item.id.clone(),
            title: card.title,
            parts: StoryParts::of(item),
            sent_back: journal.sent_back().map(str::to_owned),
            failures: journal.failures().into_iter().map(str::to_owned).collect(),
            branches: if may_have_branches { code.earlier_work(rules, item) } else { Vec::new() },
            dependencies,
            instructions: board.text(path)?.and_then(Result::ok).map(|text| Instructions { revision, text }),
        })
    }
}

impl Delivered {
    fn by(code: &Code<'_>, rules: &dyn Board, item: &Item) -> Self {
        let state = rules.state(item);
        let hand_in = Journal::of(item).hand_in(state.generation).cloned();
        let files = hand_in.as_ref().and_then(|hand_in| code.paths_at_hand(&item.id, hand_in).ok());
        Self {
            id: item.id.clone(),
            title: rules.card(item).title,
            status: state.status,
            hand_in,
            files: files.unwrap_or_default(),
            evidence: StoryParts::of(item).evidence,
        }
    }
}
