use crate::act::notes::RepairNote;
use crate::git::short;

pub fn sentence(note: &RepairNote) -> String {
    match note {
        RepairNote::HoldsAgain { holder, id } => {
            format!("{holder} holds {id} again, and its work is valid again after a `git fetch`.")
        }
        RepairNote::SettledAlready(commit) => format!("{} is settled already.", short(*commit)),
        RepairNote::NewItemStays { id } => {
            format!("{id} has no earlier version, so its text stays. `kanban-guard check` tells what is left to mend.")
        }
        RepairNote::NothingToPutBack => {
            "Nothing on the board had to be put back. Any change to other files stands.".into()
        }
        RepairNote::ChangedSinceRewind { path } => {
            format!("{path} has changed since the rewind, and stays as it is now.")
        }
    }
}
