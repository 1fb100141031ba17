//! What holds for every commit of one ref: the settings in force, the boards, and the board branch.

use std::sync::Arc;

use super::{Guard, Verdict};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::Format;
use crate::document::{Time, Unreadable};
use crate::git::{Objects, Oid, Tip, USUAL_REMOTE};
use crate::model::SETTINGS_FILE;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::BoardRef;
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;
use crate::settings::Settings;
use crate::snapshot::{BoardBranch, Reader, StandIns};

/// Which hook is looking at a commit that has not been made yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pending {
    /// The message is not written yet.
    Files,
    Message,
    Both,
}

/// Why the commits are being judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// They are pushed to the branch that they are judged against, or proposed for it.
    Arrival,
    /// They are pushed to another branch than the board branch.
    SideBranch,
    /// One commit is about to be made. `git_signs` is true if git is set to sign it with an SSH key.
    Commit { hook: Pending, git_signs: bool },
    /// They landed some time ago.
    Audit,
}

#[derive(Clone)]
pub struct Scope<'a> {
    pub settings: Settings,
    pub overlay: Option<&'a Settings>,
    pub stand_ins: &'a StandIns,
    /// Why the repository's own settings are not in force.
    pub broken_settings: Option<Unreadable>,
    /// Whether any tip has a settings file.
    pub has_settings: bool,
    /// The boards that any tip has.
    pub formats: Vec<Arc<dyn Format>>,
    pub labels: Vec<String>,
    pub now: Time,
    /// The board branch's name, if it is known.
    pub branch: Option<String>,
    /// What the help's commands call the remote.
    pub remote: String,
    /// The board branch as it stood before.
    pub landed: Option<Tip>,
    pub occasion: Occasion,
    pub pusher: Option<&'a str>,
    /// The claim of the work tree in which the judge runs.
    pub remembered: Option<ClaimLine>,
    /// There is no old tip, so maintainers and actors are read from each commit's parent.
    pub authority_from_parents: bool,
    /// For a code branch: the tree of the board branch's tip. `branch` and `landed` are then the default branch's.
    pub board_tree: Option<Oid>,
    /// The branch that a pointer in these commits leads to.
    pub destination: Option<Destination>,
}

#[derive(Clone)]
pub struct Destination {
    pub name: String,
    pub tip: Option<Oid>,
}

/// A scope with the settings in the tree `ruling`, and the boards that it or any of `others` has.
pub fn scope_under<'a>(guard: &'a Guard<'_>, ruling: Oid, others: &[Oid]) -> Result<Scope<'a>> {
    let objects = &guard.repo.objects;
    let read = guard.reader(&[]).settings(ruling)?;
    let settings = Settings::in_force(&read, guard.overlay.as_ref()).into_owned();
    let reader = guard.reader(&settings.boards);
    let (mut formats, mut labels) = (Vec::new(), Vec::new());
    let mut has_settings = false;
    let trees = || [ruling].into_iter().chain(others.iter().copied());
    for tree in trees() {
        has_settings |= objects.file(tree, SETTINGS_FILE)?.is_some();
    }
    for (id, format) in reader.board_ids().zip(&settings.boards) {
        let board_config = trees().find_map(|tree| reader.board(id, tree).and_then(|board| board.config()).transpose());
        if let Some(board_config) = board_config.transpose()? {
            let remark =
                board_config.rules().not_judged().map(|why| format!(" (not judged: {why})")).unwrap_or_default();
            labels.push(format!(
                "{} at {}/{remark}",
                format.name(),
                if format.root().is_empty() { "." } else { format.root() }
            ));
            formats.push(Arc::clone(format));
        }
    }
    Ok(Scope {
        settings,
        overlay: guard.overlay.as_ref(),
        stand_ins: &guard.stand_ins,
        broken_settings: read.as_ref().as_ref().err().cloned(),
        has_settings,
        formats,
        labels,
        now: guard.now,
        branch: None,
        remote: USUAL_REMOTE.to_owned(),
        landed: None,
        occasion: Occasion::Arrival,
        pusher: None,
        remembered: guard.remembered.clone(),
        authority_from_parents: false,
        board_tree: None,
        destination: None,
    })
}

/// The scope for judging `head` against a board branch that stands at `landed`.
pub fn scope_between<'a>(guard: &'a Guard<'_>, landed: Option<Tip>, head: Tip) -> Result<Scope<'a>> {
    let scope = scope_under(guard, landed.unwrap_or(head).tree, &[head.tree])?;
    Ok(Scope { landed, authority_from_parents: landed.is_none(), ..scope })
}

impl Scope<'_> {
    /// Names the board branch and its remote as a clone knows them.
    pub fn naming(self, known: Option<&BoardBranch>) -> Self {
        let remote = known.and_then(|branch| branch.remote.clone()).unwrap_or(self.remote);
        Self { branch: known.map(|branch| branch.name.clone()), remote, ..self }
    }

    /// A way into the boards that these commits are judged by.
    pub fn reader<'r>(&'r self, objects: &'r Objects, scan_threads: Option<usize>) -> Reader<'r> {
        Reader::new(objects, &self.formats, scan_threads).obeying(self.stand_ins).with_boards_of(self.board_tree)
    }

    /// The tree that holds the board as it has landed.
    pub fn landed_board(&self) -> Option<Oid> {
        self.board_tree.or(self.landed.map(|landed| landed.tree))
    }

    /// The commits landed some time ago: this is the audit, or a whole history.
    pub fn is_hindsight(&self) -> bool {
        self.occasion == Occasion::Audit || self.landed.is_none() && self.pending().is_none()
    }

    /// The hook that is asking, if the commit has not been made yet.
    pub fn pending(&self) -> Option<Pending> {
        match self.occasion {
            Occasion::Commit { hook, .. } => Some(hook),
            _ => None,
        }
    }

    /// There is nothing to judge, so the history need not be read.
    pub fn is_idle(&self) -> bool {
        self.formats.is_empty() && !self.has_settings
    }

    /// The board branch, for a sentence.
    pub fn branch_label(&self) -> &str {
        self.branch.as_deref().unwrap_or("the board branch")
    }

    pub fn upstream(&self) -> BoardRef {
        BoardRef { remote: self.remote.clone(), branch: self.branch.clone() }
    }

    pub fn is_unguarded(&self, branch: &str) -> bool {
        self.settings.is_unguarded(branch)
    }

    pub fn verdict(&self, findings: Vec<Finding>, commits: usize) -> Verdict {
        Verdict { findings, boards: self.labels.clone(), commits: Some(commits), items: None }
    }
}

pub fn invalid_settings(why: &Unreadable) -> Finding {
    Finding::unreadable(Rule::ConfigInvalid, SETTINGS_FILE, why)
}

/// A warning for each board that the settings list and that is not among `found`.
pub fn missing_boards(settings: &Settings, found: &[Arc<dyn Format>]) -> Vec<Finding> {
    let found: Vec<(&str, &str)> = found.iter().map(|format| (format.name(), format.root())).collect();
    let warning = |board: &dyn Format| {
        let message = format!("`boards` lists a {} board at {}/, but there is none", board.name(), clip(board.root()));
        let finding = Finding::new(Rule::ConfigInvalid, message, "correct the entry; until then it guards nothing.");
        Finding { line: settings.written.line("boards"), ..finding }.path(SETTINGS_FILE).weight(Weight::Capped)
    };
    settings.missing_boards(&found).into_iter().map(warning).collect()
}
