//! What happened to a board, from its commits and never from what its items say of themselves.
//!
//! `changes` indexes what each commit did, `commits` puts the index in order, `lives` tells which item a change was to,
//! and this file tells each change's kind.

mod changes;
mod commits;
mod lives;
pub mod waiting;

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use self::changes::{Deeds, DeedsIndexer, EncodedSummary, ItemChange};
use self::commits::{Dated, time_of};
pub use self::lives::Life;
use self::lives::Lives;
use super::cards::Summary;
use crate::base::error::Result;
use crate::boards::Stage;
use crate::document::Time;
use crate::git::{Oid, Person};
use crate::model::identity::Roster;
use crate::snapshot::history_index::{HistoryIndex, decode};
use crate::snapshot::{BoardAt, BoardId, Reader};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Create,
    Claim,
    Reclaim,
    Heartbeat,
    Release,
    Move,
    Edit,
    /// A commit outside the board that is stamped with a claim on the item.
    Work,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub commit: Oid,
    /// The commit's author date.
    pub time: Time,
    /// The agent that acted, else the commit's author, by handle where one is known.
    pub actor: Arc<str>,
    pub subject: Arc<str>,
    pub item: String,
    pub life: Life,
    pub kind: Kind,
    /// `None` for work, and where the item did not exist.
    pub before: Option<Arc<Summary>>,
    pub after: Option<Arc<Summary>>,
}

/// Which history to read.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The boards as the tip has them. Their rules are used for every version.
    pub boards: &'a [BoardAt<'a>],
    pub tip: Oid,
    /// The default branch, if the board is on another. Only its work counts.
    pub code_tip: Option<Oid>,
    pub roster: &'a Roster<'a>,
    /// The id of the one item that is asked about, as the board spells it.
    pub item: Option<&'a str>,
    /// Whether heartbeats and work are told, which no figure needs.
    pub is_detailed: bool,
}

/// A commit's change to a file of a board that is no item.
pub struct RecordChange {
    /// From the board's folder.
    pub path: String,
    pub time: Time,
    /// The commit's.
    pub tree: Oid,
}

#[derive(Default)]
pub struct History {
    /// Oldest first, each with the place of its board among those asked about.
    pub events: Vec<(usize, Event)>,
    pub records: Vec<(usize, RecordChange)>,
    /// The clone is shallow, so items seem to be created where its history ends.
    pub is_partial: bool,
}

pub fn history(question: &Question<'_>) -> Result<History> {
    let Some(first) = question.boards.first() else { return Ok(History::default()) };
    let mut branches = vec![(question.tip, index_of(first.reader, question.tip, "history", question.tip)?)];
    if let Some(tip) = question.code_tip.filter(|tip| question.is_detailed && *tip != question.tip) {
        branches.push((tip, index_of(first.reader, question.tip, "history-of-code", tip)?));
    }
    let (commits, is_partial) = commits::oldest_first(&branches)?;
    let mut teller = Teller {
        question,
        history: History { is_partial, ..History::default() },
        lives: question.boards.iter().map(|_| Lives::default()).collect(),
        last_versions: HashMap::default(),
        actors: HashMap::default(),
    };
    commits.iter().try_for_each(|commit| teller.tell(commit))?;
    Ok(teller.history)
}

/// One index serves every question, so it covers all the boards of `board_tip`.
fn index_of(reader: &Reader<'_>, board_tip: Oid, name: &str, tip: Oid) -> Result<HistoryIndex> {
    let (mut configs, mut depends_on) = (Vec::new(), String::new());
    for board in reader.boards(reader.objects.commit(board_tip)?.tree) {
        let board = board?;
        depends_on += &format!("{} {:?}\n", reader.description(board.id), board.config_entries()?);
        configs.extend(board.config()?.map(|config| (board.id, config)));
    }
    let indexer = DeedsIndexer(configs.iter().map(|(id, config)| (*id, config.rules())).collect());
    depends_on += &format!("{:?}", configs.iter().map(|(id, _)| id).collect::<Vec<_>>());
    HistoryIndex::at(reader, &reader.objects.cache_file(name, &depends_on), tip, &indexer)
}

/// Turns commits into events, oldest first.
struct Teller<'a> {
    question: &'a Question<'a>,
    history: History,
    /// For each board that is asked about.
    lives: Vec<Lives>,
    /// One change's new version is usually the next one's old version.
    last_versions: HashMap<&'a str, (&'a [u8], Arc<Summary>)>,
    actors: HashMap<(&'a str, &'a str, Option<&'a str>), Arc<str>>,
}

impl<'a> Teller<'a> {
    fn tell(&mut self, commit: &Dated<'a>) -> Result<()> {
        let deeds: Deeds<'a> = decode(commit.entry.deeds.unwrap_or_default())?;
        let Question { item: asked, is_detailed, .. } = *self.question;
        let is_told = |item: &&String| is_detailed && asked.is_none_or(|asked| asked.eq_ignore_ascii_case(item));
        for item in deeds.work.iter().filter(is_told) {
            // A claim line names no board, and may name an item of one that is not asked about.
            let mut boards = self.lives.iter().enumerate();
            if let Some((board, life)) = boards.find_map(|(board, all)| Some((board, *all.with_id(item).first()?))) {
                let event = self.event(commit, &deeds, item.clone(), life);
                self.history.events.push((board, event));
            }
        }
        if !commit.is_on_board_branch {
            return Ok(());
        }
        for (board, path) in &deeds.records {
            let change = RecordChange { path: path.clone(), time: time_of(commit.entry.author_date), tree: deeds.tree };
            self.history.records.extend(self.place_of(*board).map(|board| (board, change)));
        }
        deeds.changes.iter().try_for_each(|change| self.tell_change(commit, &deeds, change))
    }

    fn tell_change(&mut self, commit: &Dated<'a>, deeds: &Deeds<'a>, change: &ItemChange<'a>) -> Result<()> {
        let Some(board) = self.place_of(change.board) else { return Ok(()) };
        let (before, after) = (self.version(board, change.before)?, self.version(board, change.after)?);
        let Some(id) = after.as_ref().or(before.as_ref()).map(|item| item.id.clone()) else { return Ok(()) };
        let lives = &mut self.lives[board];
        let is_new_id = lives.with_id(&id).is_empty();
        let Some(life) = lives.follow(before.as_ref(), after.as_ref()) else { return Ok(()) };
        let last_step = lives.last_step(life);
        let is_step = state(before.as_deref()) != state(after.as_deref());
        // A squash or a cherry-pick repeats a step that has been told already.
        if is_step && !is_new_id && state(after.as_deref()) == state(last_step.as_deref()) {
            return Ok(());
        }
        // An edit on an old fork says nothing of the state.
        if is_step || last_step.is_none() {
            last_step.clone_from(&after);
        }
        let kind = kind_of(before.as_deref(), after.as_deref());
        let changes_card = before.as_ref().map(|item| &item.card) != after.as_ref().map(|item| &item.card);
        if kind != Kind::Heartbeat || self.question.is_detailed || changes_card {
            let event = Event { kind, before, after, ..self.event(commit, deeds, id, life) };
            self.history.events.push((board, event));
        }
        Ok(())
    }

    fn place_of(&self, board: BoardId) -> Option<usize> {
        self.question.boards.iter().position(|asked| asked.id == board)
    }

    /// `None` also for an item that is not asked about.
    fn version(&mut self, board: usize, encoded: Option<EncodedSummary<'a>>) -> Result<Option<Arc<Summary>>> {
        let Some(EncodedSummary { id, bytes }) = encoded else { return Ok(None) };
        let key = self.question.boards[board].format().ids().key;
        if self.question.item.is_some_and(|asked| key(asked) != key(id)) {
            return Ok(None);
        }
        if let Some((_, known)) = self.last_versions.get(id).filter(|(last, _)| *last == bytes) {
            return Ok(Some(Arc::clone(known)));
        }
        let summary = Arc::new(decode(bytes)?);
        self.last_versions.insert(id, (bytes, Arc::clone(&summary)));
        Ok(Some(summary))
    }

    /// The commit as work on `item`.
    fn event(&mut self, commit: &Dated<'a>, deeds: &Deeds<'a>, item: String, life: Life) -> Event {
        let label = || {
            let author = Person { name: deeds.author_name.to_owned(), email: deeds.author_email.to_owned() };
            self.question.roster.actor(&author, deeds.agent).label().into()
        };
        let actor = self.actors.entry((deeds.author_name, deeds.author_email, deeds.agent)).or_insert_with(label);
        Event {
            commit: commit.id,
            time: time_of(commit.entry.author_date),
            actor: Arc::clone(actor),
            subject: deeds.subject.into(),
            item,
            life,
            kind: Kind::Work,
            before: None,
            after: None,
        }
    }
}

/// What must differ for a change to be a step, and not only an edit.
pub fn state(item: Option<&Summary>) -> Option<(&str, u64, Option<&str>, bool)> {
    item.map(|item| (item.status.as_str(), item.generation, item.holder.as_deref(), item.card.blocker.is_some()))
}

fn kind_of(before: Option<&Summary>, after: Option<&Summary>) -> Kind {
    let Some(before) = before else { return Kind::Create };
    let Some(after) = after else { return Kind::Move };
    let is_new_claim = after.generation > before.generation || after.holder != before.holder;
    let is_given_up = before.card.stage != Stage::InReview && after.card.stage <= Stage::Ready;
    match (&before.holder, &after.holder) {
        (Some(_), Some(_)) if is_new_claim => Kind::Reclaim,
        (None, Some(_)) => Kind::Claim,
        (Some(_), None) if is_given_up => Kind::Release,
        _ if after.status != before.status => Kind::Move,
        (Some(_), Some(_)) if after.lease_until != before.lease_until => Kind::Heartbeat,
        _ => Kind::Edit,
    }
}
