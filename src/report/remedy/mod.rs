//! A finding's help: its advice, and then its remedy as commands that work when pasted.
//!
//! Agents run the lines that are indented by four spaces, so whatever those quote must pass through `shell`.

mod command;
mod recipe;
mod rewrite;
mod upstream;

use crate::base::words::{chained, indented, shell};
use crate::git::short;
use crate::model::SETTINGS_FILE;
use crate::model::finding::{Finding, Leniency};
use crate::model::remedy::{PushWork, Remedy, Rewrite};
use crate::model::rules::Rule;

const OVERRIDDEN_VERSION: &str = "a maintainer's override lets this pass. But a version from the future freezes its item, \
    or in the board's configuration every item,\nuntil kanban-guard is upgraded or a maintainer sets the version back.";
const LANDED: &str = "there is nothing to do. A push like this is refused, but earlier releases accepted it, \
    so it puts nothing in doubt.";

pub fn help(finding: &Finding) -> String {
    if finding.leniency == Some(Leniency::Overridden) {
        return match finding.rule {
            Rule::UnknownSchemaVersion => OVERRIDDEN_VERSION,
            _ => "a maintainer's override lets this pass; there is nothing to do.",
        }
        .into();
    }
    if finding.leniency == Some(Leniency::Landed) {
        return LANDED.into();
    }
    let mut help = finding.help.clone();
    help += &match &finding.remedy {
        Remedy::Adopt => {
            indented(&[format!("kanban-guard adopt {}", shell(finding.item.as_deref().unwrap_or_default()))])
        }
        Remedy::NewBranch(name) => indented(&[format!("git switch -c {}", shell(name))]),
        Remedy::Commit { folder } => {
            let place = folder.as_ref().map(|folder| format!(" -C {}", shell(&folder.to_string_lossy())));
            let message = shell(&format!("Finish {}", finding.item.as_deref().unwrap_or_default()));
            indented(&[format!("git{} commit -am {message}", place.unwrap_or_default())])
        }
        Remedy::Push(push) => indented(&[push_command(push)]),
        Remedy::Salvage(salvage) => {
            let switch = salvage.branch.iter().map(|branch| format!("git switch {}", shell(branch)));
            indented(&chained(switch.chain([format!("kanban-guard salvage {}", shell(&salvage.item))]).collect()))
        }
        _ => String::new(),
    };
    let rewriting = finding.rewrite.as_ref().map(|rewrite| match rewrite {
        Rewrite::Now(site) => rewrite::commands(site),
        Rewrite::WithFirst => {
            "The commands for this commit's first error mend this too. Make any change before you run them.".into()
        }
        Rewrite::ClearedAbove => "Taking the file back, as above, clears this too.".into(),
        Rewrite::NextRun => {
            "Mend the other error first. That rewrites this commit, so its commands come with the next run.".into()
        }
    });
    let since = finding.since.map(|since| {
        format!("If this history is older than the guard, commit `since: {since}` in {SETTINGS_FILE} instead.")
    });
    let warn_mode = finding.leniency.map(|_| "Without `mode: warn`, this would be refused.".to_owned());
    [Some(help), rewriting, command::cure(finding), since, warn_mode]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n")
}

fn push_command(push: &PushWork) -> String {
    let branch = &push.branch;
    let force = if push.overwrites { " --force-with-lease" } else { "" };
    match (&push.remote, push.commit.map(short)) {
        (Some(remote), None) => {
            format!("git push -u{force} {} {}", shell(remote), shell(&format!("{branch}:{branch}")))
        }
        (Some(remote), Some(commit)) => {
            format!("git push {} {}", shell(remote), shell(&format!("{commit}:refs/heads/{branch}")))
        }
        (None, commit) => format!("git branch {} {}", shell(branch), commit.unwrap_or_default()),
    }
}

/// A path from the top of the repository, as git takes it in any folder.
fn pathspec(path: &str) -> String {
    shell(&format!(":/{path}"))
}

fn pathspecs<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths.into_iter().map(|path| pathspec(path)).collect::<Vec<_>>().join(" ")
}
