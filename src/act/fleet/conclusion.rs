//! How an attempt has ended, going by its command and by the board, and what must land because of that.

use std::path::Path;
use std::time::Duration;

use super::survey::{Sight, Watched};
use crate::base::error::Error;
use crate::base::words::{count, span};
use crate::model::action::{Action, Proof};
use crate::model::journal::Record;

/// How the command ended.
#[derive(Debug, Clone)]
pub struct Exit {
    pub code: u8,
    pub cause: Cause,
}

#[derive(Debug, Clone)]
pub enum Cause {
    Exited,
    OutOfTime(Duration),
    WorkTreeGone,
    /// The supervisor got a signal.
    Interrupted,
    /// The supervisor stopped it, because the claim was lost or could not be renewed.
    Halted,
    /// An earlier supervisor was killed while it ran.
    Abandoned,
    /// The reason is for the board. The error may name this machine's paths, and stays here.
    NeverRan(&'static str, Error),
}

impl Exit {
    pub fn never_ran(reason: &'static str, error: Error) -> Self {
        Self { code: 2, cause: Cause::NeverRan(reason, error) }
    }

    /// For the item's log, so it holds none of the command's output.
    pub fn reason(&self) -> String {
        match &self.cause {
            Cause::Exited if self.code == 0 => "its command exited with status 0, and handed nothing in".into(),
            Cause::Exited => format!("its command exited with status {}", self.code),
            Cause::OutOfTime(limit) => format!("its command was stopped after {}", span(*limit)),
            Cause::WorkTreeGone => "its work tree was deleted".into(),
            Cause::Interrupted => "its supervisor was told to stop".into(),
            Cause::Halted => "its command was stopped, because the lease could not be renewed".into(),
            Cause::Abandoned => "its supervisor was killed".into(),
            Cause::NeverRan(reason, _) => (*reason).into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    HandedIn,
    Blocked,
    Failed,
    Lost,
    /// Neither the story nor the agent is to blame.
    Stopped,
    NeverRan,
}

/// `first` is the story as the attempt found it.
pub fn conclude(exit: &Exit, first: &Sight, last: &Sight) -> Conclusion {
    // Some formats have several statuses for work. A command that has moved its item on and succeeded has done its part.
    let has_moved_on = matches!(exit.cause, Cause::Exited) && exit.code == 0 && last.status != first.status;
    let has_come_back = last.times_sent_back > first.times_sent_back;
    match (&last.watched, &exit.cause) {
        (Watched::HandedIn, _) => Conclusion::HandedIn,
        (Watched::Lost(_), Cause::Exited) if has_come_back => Conclusion::HandedIn,
        (Watched::Lost(_), _) => Conclusion::Lost,
        _ if last.is_blocked => Conclusion::Blocked,
        (Watched::Held, _) if has_come_back || has_moved_on => Conclusion::HandedIn,
        (_, Cause::Exited | Cause::OutOfTime(_) | Cause::WorkTreeGone) => Conclusion::Failed,
        (_, Cause::Interrupted | Cause::Halted | Cause::Abandoned) => Conclusion::Stopped,
        (_, Cause::NeverRan(..)) => Conclusion::NeverRan,
    }
}

/// What the board is to be told of an attempt that handed nothing in.
pub struct Account<'a> {
    pub reason: String,
    /// The branch with its work, and what the log says of that.
    pub salvaged: Option<(&'a str, String)>,
    /// The story's failures with this one, if it counts.
    pub failures: Option<usize>,
    /// How many block the story. `None` if it cannot be blocked.
    pub limit: Option<usize>,
    pub log: Option<&'a Path>,
}

pub struct BoardEntry {
    pub action: Action,
    pub remark: Option<String>,
    pub record: Option<Record>,
}

impl Account<'_> {
    /// What of it `story` still lacks. A push may have landed without an answer.
    pub fn entries(&self, story: &Sight) -> Vec<BoardEntry> {
        let is_ours = matches!(story.watched, Watched::Held | Watched::GivenUp { is_free: true });
        let failures = self.failures.filter(|failures| is_ours && story.failures < *failures);
        let mut entries = Vec::new();
        if let Some((failures, limit)) = failures.zip(self.limit)
            && failures >= limit
            && !story.is_blocked
        {
            let log = self.log.map(|log| format!(" The last log is {}", log.display())).unwrap_or_default();
            let action_needed = format!("See why {} failed, then unblock it.{log}", count(failures, "attempt"));
            let action = Action::Block { owner: story.owner.clone(), action_needed };
            entries.push(BoardEntry { action, remark: None, record: None });
        }
        let salvaged = self.salvaged.as_ref().filter(|(branch, _)| !story.mentions(branch)).map(|(_, remark)| remark);
        let whole = salvaged.map_or_else(|| self.reason.clone(), |salvaged| format!("{}; {salvaged}", self.reason));
        let record = failures.map(|_| Record::Failed);
        let note = Action::Note(Proof::default());
        if story.watched == Watched::Held {
            entries.push(BoardEntry { action: Action::Release, remark: Some(whole), record });
        } else if record.is_some() {
            entries.push(BoardEntry { action: note, remark: Some(whole), record });
        } else if salvaged.is_some() && story.item.is_some() {
            entries.push(BoardEntry { action: note, remark: salvaged.cloned(), record });
        }
        entries
    }
}
