use crate::act::notes::ClaimNote;
use crate::base::words::{clip, shell};
use crate::document::time;

pub fn sentence(note: &ClaimNote) -> String {
    match note {
        ClaimNote::WorkTreeMade { folder, branch } => format!("Work in {}, on the branch {branch}.", folder.display()),
        ClaimNote::Salvaged { id, branch, is_latest } => {
            let which = if *is_latest { "Earlier" } else { "Still older" };
            format!(
                "{which} work was salvaged. `kanban-guard adopt {} --from {}` brings it in.",
                shell(id),
                shell(branch)
            )
        }
        ClaimNote::Adopted { claim, holder } => {
            format!("Work committed here is now stamped with the claim of {holder}: {claim}")
        }
        ClaimNote::HooksInstalled(folder) => {
            format!("Installed the guard's hooks in {}, so that your commits name the claim.", folder.display())
        }
        ClaimNote::ActsAs(handle) => format!(
            "commands here act as {}, and an agent has none of the git identity's authority. \
             Whoever has it uses a work tree of their own.",
            clip(handle)
        ),
        ClaimNote::SlowClock { id, board_time } => format!(
            "the lease on {id} ends before {}, when the board last changed, so others may take it over at once. \
             If this machine's clock is slow, set it, and run `kanban-guard heartbeat`.",
            time::show(*board_time)
        ),
        ClaimNote::StampsNothing => "Work committed here is stamped with no claim, until the next one.".into(),
        ClaimNote::Resumed { id, is_rework } => {
            format!(
                "Going on with {}, which was {}.",
                clip(id),
                if *is_rework { "sent back" } else { "left in progress" }
            )
        }
        ClaimNote::NotReleased { id, folder } => {
            let id = shell(id);
            format!("In {}, run `kanban-guard release {id}` and `kanban-guard salvage {id}`.", folder.display())
        }
        ClaimNote::NotSalvaged { id } => {
            format!("Any unlanded work is still here. `kanban-guard salvage {}` hands it over.", shell(id))
        }
    }
}
