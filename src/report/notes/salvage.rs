use crate::act::notes::{AdoptedWork, SalvageNote};
use crate::base::words::{count, list, shell};
use crate::git::short;

/// A folder of packages that was not ignored has thousands.
const PATHS_LISTED: usize = 200;

pub fn lines(note: &SalvageNote) -> Vec<String> {
    let sentence = match note {
        SalvageNote::Published { id, branch, paths, is_dry_run } => {
            let verb = if *is_dry_run { "would go to" } else { "is on" };
            let heading = format!("The work on {id} {verb} {branch}, with {}:", count(paths.len(), "changed file"));
            return listing(heading, paths, 0);
        }
        SalvageNote::Shelved { id, folder, paths, stashes } => {
            let folder = folder.display().to_string();
            let mut lines = listing(format!("Not published, and kept in {folder}:"), paths, *stashes);
            let adopt = format!("kanban-guard adopt {} --from {}", shell(id), shell(&folder));
            lines.push(format!("If you hold {id} again, `{adopt}` brings that back."));
            return lines;
        }
        SalvageNote::WouldShelve { paths, stashes } => {
            return listing("These would leave the checkout, and be kept on this machine:".into(), paths, *stashes);
        }
        SalvageNote::OlderThanClaim(paths) => format!("Older than the claim, and left alone: {}.", list(paths, "and")),
        SalvageNote::LeftOnDisk(paths) => {
            format!("Hidden, large or a repository, and left on disk: {}.", list(paths, "and"))
        }
        SalvageNote::LeftInWorkTree(folder) => {
            format!("Whatever was neither committed nor staged stays in {}.", folder.display())
        }
        SalvageNote::NotPublished { id, folder } => {
            format!(
                "The work is still in {}. There, `kanban-guard salvage {}` hands it over.",
                folder.display(),
                shell(id)
            )
        }
        SalvageNote::Earlier(AdoptedWork { branch, has_conflict: false }) => {
            format!("The work tree starts from the work on {branch}.")
        }
        SalvageNote::Earlier(AdoptedWork { branch, has_conflict: true }) => {
            format!("The work on {branch} conflicts with the default branch, so the work tree starts without it.")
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
        SalvageNote::TryAgain { id } => format!("nothing is lost. Run `kanban-guard salvage {}` again.", shell(id)),
        SalvageNote::PushedWorkStays => "stale commits that were pushed stay on this branch. Start a new one.".into(),
        SalvageNote::AlreadyAdopted { source } => format!("This branch has all the work of {source}."),
        SalvageNote::WouldAdopt { source, files } => {
            format!("Adopting {source} would change {}.", count(*files, "file"))
        }
        SalvageNote::Adopted { source, commit, files } => {
            format!("Adopted {source} as commit {}, which changes {}.", short(*commit), count(*files, "file"))
        }
        SalvageNote::Unshelved { paths, stashes } => {
            return listing("Brought back what was kept on this machine:".into(), paths, *stashes);
        }
        SalvageNote::WouldUnshelve(folder) => format!("What is kept in {} would come back.", folder.display()),
        SalvageNote::StillShelved { folder, paths } => {
            let heading = format!("These do not fit the checkout as it is now, and stay in {}:", folder.display());
            return listing(heading, paths, 0);
        }
    };
    vec![sentence]
}

fn listing(heading: String, paths: &[String], stashes: usize) -> Vec<String> {
    let mut lines = vec![heading];
    lines.extend(paths.iter().take(PATHS_LISTED).map(|path| format!("  {path}")));
    if paths.len() > PATHS_LISTED {
        lines.push(format!("  and {} more", paths.len() - PATHS_LISTED));
    }
    if stashes > 0 {
        lines.push(format!("  {stashes} {}", if stashes == 1 { "stash" } else { "stashes" }));
    }
    lines
}
