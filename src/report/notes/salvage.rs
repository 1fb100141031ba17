use crate::act::notes::SalvageNote;
use crate::base::words::{count, list, shell};
use crate::git::short;

pub fn lines(note: &SalvageNote) -> Vec<String> {
    let sentence = match note {
        SalvageNote::Published { id, branch, paths, is_dry_run } => {
            let verb = if *is_dry_run { "would go to" } else { "is on" };
            let files =
                if paths.is_empty() { ".".into() } else { format!(", with {}:", count(paths.len(), "changed file")) };
            let heading = format!("The work on {id} {verb} {branch}{files}");
            return [heading].into_iter().chain(paths.iter().map(|path| format!("  {path}"))).collect();
        }
        SalvageNote::LeftOnDisk(paths) => {
            format!("Ignored, hidden or large, and left on disk: {}.", list(paths, "and"))
        }
        SalvageNote::NoWork { id, elsewhere, never_held } => {
            let remark = match elsewhere {
                Some(branch) => {
                    format!(" It may be on {branch}: run `git switch {}`, and salvage again.", shell(branch))
                }
                None if *never_held => " You never held it, so only stamped commits count.".into(),
                None => String::new(),
            };
            format!("There is no work on {id} to salvage here.{remark}")
        }
        SalvageNote::TryAgain { id } => {
            format!("the checkout is as it was. Run `kanban-guard salvage {}` again.", shell(id))
        }
        SalvageNote::PushedWorkStays => "stale commits that were pushed stay on this branch. Start a new one.".into(),
        SalvageNote::AlreadyAdopted { source } => format!("This branch has all the work of {source}."),
        SalvageNote::WouldAdopt { source, files } => {
            format!("Adopting {source} would change {}.", count(*files, "file"))
        }
        SalvageNote::Adopted { source, commit, files } => {
            format!("Adopted {source} as commit {}, which changes {}.", short(*commit), count(*files, "file"))
        }
    };
    vec![sentence]
}
