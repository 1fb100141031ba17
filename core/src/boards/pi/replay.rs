//! New history entries, played from a task's old status and assignee. They must lead to its new ones.

use super::history::{HistoryEntry, LoggedAction};
use super::task::{HISTORY, Task};
use super::workflow::{Workflow, Workflows};
use crate::base::words::{clip, list};
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const USE_CREATE: &str = "create tasks with the kanban tools, which start the history with a `create` entry.";

/// The first thing that is wrong; all that follows would be wrong for the same cause.
pub fn objection(
    workflows: &Workflows,
    old: Option<Task<'_>>,
    new: Task<'_>,
    entries: &[HistoryEntry<'_>],
) -> Option<Finding> {
    // Without a workflow nothing can be told, and `config-invalid` refuses the change.
    workflows.newest()?;
    let writes_history = matches!(entries.first().map(|entry| entry.action), Some(LoggedAction::Create { .. }));
    let start = old.filter(|old| !(writes_history && old.log(HISTORY).is_empty()));
    let status = start.map(|old| old.status().unwrap_or_default());
    let is_ending = status.is_some_and(|status| workflows.may_be_terminal(status));
    let mut replay = Replay { workflows, task: new, status, holder: start.and_then(Task::assignee), is_ending };
    let fault = entries.iter().find_map(|entry| Some(replay.play(*entry)?.line(entry.line)));
    let fault = fault.or_else(|| replay.other_status(entries.is_empty())).or_else(|| replay.other_holder(start))?;
    Some(fault.remedy(if old.is_some() { Remedy::Undo } else { Remedy::Edit }))
}

struct Replay<'a> {
    workflows: &'a Workflows,
    task: Task<'a>,
    /// `None` until the task is created.
    status: Option<&'a str>,
    holder: Option<&'a str>,
    /// The task has just reached a terminal status, which releases it whoever holds it.
    is_ending: bool,
}

impl<'a> Replay<'a> {
    fn play(&mut self, entry: HistoryEntry<'a>) -> Option<Finding> {
        let is_ending = std::mem::take(&mut self.is_ending);
        let other_holder = self.holder.filter(|holder| *holder != entry.by);
        let id = &self.task.0.id;
        match (entry.action, self.status) {
            (LoggedAction::Create { to }, None) => self.create(to),
            (LoggedAction::Create { .. }, Some(_)) => {
                Some(self.illegal(format!("{id} is created a second time"), "a task has one `create` entry."))
            }
            (_, None) => Some(self.illegal(format!("the history of {id} does not start with `create`"), USE_CREATE)),
            (LoggedAction::Move { from, .. }, Some(status)) if from != status => {
                let message = format!("{id} is moved from {}, but it was in {}", clip(from), clip(status));
                Some(self.illegal(message, "pull, look at the task again, and move it with `kanban_move`."))
            }
            (LoggedAction::Move { from, to }, _) => self.change_status(entry.by, from, to),
            (LoggedAction::Assign { assignee }, _) => {
                self.holder = Some(assignee);
                other_holder.map(|holder| self.held(holder, entry.by, "assigns"))
            }
            (LoggedAction::ForceAssign { assignee }, _) => {
                self.holder = Some(assignee);
                None
            }
            (LoggedAction::Unassign { assignee, forced }, _) => {
                let holder = self.holder.take()?;
                match assignee.filter(|named| *named != holder) {
                    Some(named) => Some(self.held(holder, entry.by, &format!("releases {} from", clip(named)))),
                    None => {
                        other_holder.filter(|_| !forced && !is_ending).map(|_| self.held(holder, entry.by, "releases"))
                    }
                }
            }
        }
    }

    fn create(&mut self, status: &'a str) -> Option<Finding> {
        self.status = Some(status);
        let initial = &self.workflows.newest()?.initial;
        self.workflows.all().iter().all(|workflow| workflow.initial != status).then(|| {
            let message =
                format!("{} is created in {}, but tasks start in {}", self.task.id, clip(status), clip(initial));
            self.illegal(message, "create it there, and then move it with `kanban_move`.")
        })
    }

    fn change_status(&mut self, by: &str, from: &str, to: &'a str) -> Option<Finding> {
        (self.status, self.is_ending) = (Some(to), self.workflows.may_be_terminal(to));
        let allows = |workflow: &&Workflow| workflow.exits(from).any(|exit| exit == to);
        let mut allowing = self.workflows.all().iter().filter(allows).peekable();
        if allowing.peek().is_none() {
            let exits: Vec<String> = self.workflows.newest()?.exits(from).map(clip).collect();
            let others = if exits.is_empty() { "or anywhere".into() } else { format!("only to {}", list(exits, "or")) };
            let message = format!("{} cannot move from {} to {}, {others}", self.task.id, clip(from), clip(to));
            return Some(self.illegal(message, "move it with `kanban_move`, one transition at a time."));
        }
        let needs_claim = allowing.all(|workflow| workflow.is_active(from) || workflow.is_active(to));
        self.holder.filter(|holder| needs_claim && *holder != by).map(|holder| self.held(holder, by, "moves"))
    }

    fn other_status(&self, is_hand_edit: bool) -> Option<Finding> {
        let (id, written) = (&self.task.id, self.task.status()?);
        let Some(reached) = self.status else {
            return Some(self.illegal(format!("{id} has no `create` entry"), USE_CREATE));
        };
        let is_mend = is_hand_edit && self.workflows.is_drifted(reached) && self.workflows.is_open(written);
        (reached != written && !is_mend).then(|| {
            let message = format!("{id} is in {}, but its history leaves it in {}", clip(written), clip(reached));
            let help = "`status` is never edited by hand. Move the task with `kanban_move`.";
            self.task.at("status", Rule::IllegalTransition, message, help)
        })
    }

    fn other_holder(&self, old: Option<Task<'_>>) -> Option<Finding> {
        let written = self.task.assignee();
        let was_finished = old.and_then(Task::status).is_some_and(|status| self.workflows.is_terminal(status));
        let was_mistyped = old.is_some_and(|old| old.fields.get("assignee").is_some() && old.assignee().is_none());
        let is_mend = was_finished && self.is_ending && written.is_none() || was_mistyped;
        (written != self.holder && !is_mend).then(|| {
            let name = |holder: Option<&str>| holder.map_or_else(|| "nobody".to_owned(), clip);
            let (id, written, reached) = (&self.task.id, name(written), name(self.holder));
            let message = format!("{id} is assigned to {written}, but its history leaves it with {reached}");
            let help = "`assignee` is never edited by hand. Take or release the task with `kanban_assign`.";
            self.task.at("assignee", Rule::ClaimHeld, message, help)
        })
    }

    fn illegal(&self, message: String, help: &str) -> Finding {
        self.task.finding(Rule::IllegalTransition, message, help)
    }

    fn held(&self, holder: &str, by: &str, deed: &str) -> Finding {
        let message = format!("{} is held by {}, but {} {deed} it", self.task.id, clip(holder), clip(by));
        let help = "pick another task. If the holder is gone, take it with a forced `kanban_assign` and a reason.";
        self.task.finding(Rule::ClaimHeld, message, help)
    }
}
