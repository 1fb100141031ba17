//! The board command that makes the change which a finding asks for.

use crate::base::words::shell;
use crate::model::finding::Finding;
use crate::model::rules::Rule;

/// A sentence for the help, unless that names a command already. It is prose and not a line to paste, because the
/// commit at fault must go first, and the command needs the user's own values.
pub fn cure(finding: &Finding) -> Option<String> {
    if finding.help.contains("`kanban-guard ") {
        return None;
    }
    let id = finding.item.as_deref().map_or_else(|| "ID".to_owned(), shell);
    let (words, effect) = match (finding.rule, finding.field.as_deref()) {
        (Rule::IllegalTransition, _) => {
            (format!("move {id} --to STATUS"), "makes one legal move, with all that it needs")
        }
        (Rule::ClaimIncomplete | Rule::BadGeneration | Rule::ClaimNotAlone, _) => {
            (format!("claim {id}"), "writes a whole claim, as a commit of its own")
        }
        (Rule::ClaimOffBranch, _) => (format!("claim {id}"), "lands a claim from any branch"),
        (Rule::LeaseInvalid | Rule::LeaseExpired, _) => (format!("heartbeat {id}"), "gives the holder a full lease"),
        (Rule::ClaimHeld, _) => ("claim".into(), "takes the best item that is free"),
        (Rule::ReclaimUnrecorded | Rule::NotHolder, _) => {
            (format!("reclaim {id}"), "takes over a claim that has run out")
        }
        (Rule::ClaimLimit, _) => ("release ID".into(), "gives an item up"),
        (Rule::UnknownAgent, _) => ("claim --as HANDLE".into(), "claims as a registered agent"),
        (Rule::BlockedIncomplete, _) => (format!("block {id} --owner HANDLE --action TEXT"), "sets them all"),
        (Rule::NotReady | Rule::NotDone, Some("blocked")) => (format!("unblock {id}"), "clears the blocker"),
        (Rule::NotReady | Rule::NotDone, Some("points")) => (format!("set {id} points=NUMBER"), "sets them"),
        (Rule::NotReady, None) => (format!("set {id} --story TEXT --criterion TEXT"), "adds what is missing"),
        (Rule::NotDone, Some(_)) => (format!("move {id} --to done"), "closes it, with all that it needs"),
        (Rule::NotDone, None) => (format!("note {id} --tick all --evidence TEXT"), "records what shows that it works"),
        (Rule::AcceptanceRequired, Some("status" | "accepted_by")) => {
            (format!("accept {id}"), "closes it, when its acceptance owner runs that")
        }
        (Rule::DuplicateId | Rule::IdReused | Rule::CounterLow, _) => ("new TITLE".into(), "issues the next free id"),
        (Rule::RetroAction, _) => ("capture TEXT".into(), "adds a line to the backlog"),
        _ => return None,
    };
    Some(format!("`kanban-guard {words}` {effect}."))
}
