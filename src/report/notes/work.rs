use crate::act::notes::WorkNote;
use crate::base::words::{clip, list};
use crate::git::short;
use crate::report::{brief, review};

pub fn sentence(note: &WorkNote) -> String {
    match note {
        WorkNote::HandedIn(Some(work)) => format!("Its work is {}.", review::place(&work.branch, work.commit)),
        WorkNote::HandedIn(None) => "It has no code.".into(),
        WorkNote::Untracked(paths) => {
            format!("no commit has {}, so the reviewer will not see that.", list(paths.iter().map(|it| clip(it)), "or"))
        }
        WorkNote::Unticked(numbers) => {
            let (noun, verb) = if numbers.len() == 1 { ("criterion", "is") } else { ("criteria", "are") };
            format!("{noun} {} {verb} not ticked.", list(numbers, "and"))
        }
        WorkNote::LeftOut { id, branch } => {
            format!("{} also has work for {id}, which is no part of what was handed in.", clip(branch))
        }
        WorkNote::NotVerified => "The verify command was not run.".into(),
        WorkNote::Merged { branch, into } => format!("Merged {} into {}.", clip(branch), clip(into)),
        WorkNote::BroughtAlong(ids) => {
            format!(
                "the merge also brought in work on {}, which nobody has accepted.",
                list(ids.iter().map(|id| clip(id)), "and")
            )
        }
        WorkNote::MergedAs(commit) => format!("Its work is on record as {}.", short(*commit)),
        WorkNote::MergeLater { branch, into } => {
            format!("It is done, not merged: what depends on it waits until {} has {}.", clip(into), clip(branch))
        }
        WorkNote::NothingToMerge { has_code: true } => "Its work was merged already.".into(),
        WorkNote::NothingToMerge { has_code: false } => "It has no code to merge.".into(),
        WorkNote::Earlier { id, work } => brief::earlier(id, work),
    }
}
