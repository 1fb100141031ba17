//! CI services: the range that a job is about, and setting a job up.

mod github;
mod gitlab;
pub mod setup;

use super::output;
use crate::base::error::{Error, Result};
use crate::base::words::shell;
use crate::git::{Graph, Oid, Person, Repo, USUAL_REMOTE, parse_id};
use crate::judge::{CheckSource, Guard, Range, SquashForecast};
use crate::query::overview::overview;
use crate::report::harmless;
use crate::snapshot::{BoardBranch, Remote};

// The options of `check-range` that only a CI job needs. A doc comment would replace that command's own in `--help`.
#[derive(clap::Args)]
pub struct JobArgs {
    /// In CI, also judge a push to a branch that the settings list as `unguarded`, because its result may let it merge
    #[arg(long)]
    unguarded_too: bool,
    /// In CI with `squash: true`, what the forge puts in a squash's message [default: title on GitLab, else commits]
    #[arg(long, value_enum, env = "KANBAN_GUARD_SQUASH_MESSAGE", value_name = "TEXT", hide_env_values = true)]
    squash_message: Option<SquashMessage>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum SquashMessage {
    /// The request's title alone
    Title,
    /// The messages of all its commits
    Commits,
}

/// What a squash on this service is made from.
struct SquashSource {
    opener: Option<Person>,
    title: String,
    usual_message: SquashMessage,
}

/// What started the job. Commits are as the service names them; one that is absent or all zeros is `None`.
pub struct Trigger {
    change: CiEvent,
    head: Option<String>,
    default_branch: Option<String>,
    /// `None` if the commits land as they are, as those of a merge queue do.
    request: Option<SquashSource>,
}

enum CiEvent {
    /// A service that names no branch is taken to mean the board branch.
    Push {
        branch: Option<String>,
        before: Option<String>,
    },
    Proposal {
        target: Option<String>,
        base: Option<String>,
    },
    Tag,
    Deletion,
    /// A job started by hand or by a schedule.
    None,
}

impl Trigger {
    pub fn of_this_job() -> Result<Option<Self>> {
        Ok(github::event()?.or_else(gitlab::event))
    }

    pub fn squash_forecast(&self, args: &JobArgs) -> Option<SquashForecast> {
        let request = self.request.as_ref()?;
        let is_title = args.squash_message.unwrap_or(request.usual_message) == SquashMessage::Title;
        Some(SquashForecast { author: request.opener.clone(), message: is_title.then(|| request.title.clone()) })
    }

    pub fn range(&self, guard: &Guard<'_>, args: &JobArgs) -> Result<Range> {
        let repo = guard.repo;
        let clone = JobCheckout { repo, remote: repo.default_remote()?.unwrap_or_else(|| USUAL_REMOTE.into()) };
        let head = self.head.as_deref().map_or_else(|| repo.resolve("HEAD"), |head| clone.commit(head))?;
        let proposal = |base: Oid| Range { base: Some(base), head, is_update: false };
        // The reason goes to stderr, because a program may be reading the report.
        let nothing = |why: &str| {
            output::to_stderr(&format!("There is nothing to judge: {}.\n", harmless(why))).map(|()| proposal(head))
        };
        let (board_branch, destination) = self.branches(&clone)?;
        match &self.change {
            CiEvent::Push { branch: Some(branch), .. } if ![&board_branch, &destination].contains(&branch) => {
                let base = clone.branch(&destination)?;
                if !args.unguarded_too && overview(guard, CheckSource::Commit(base))?.settings.is_unguarded(branch) {
                    return nothing(&format!("the settings list {branch} as `unguarded`"));
                }
                Ok(proposal(base))
            }
            CiEvent::Push { before, .. } => {
                let base = before.as_deref().map(|before| clone.commit(before)).transpose()?;
                Ok(Range { base, head, is_update: true })
            }
            CiEvent::Proposal { target, base: Some(base) } => {
                clone.latest(clone.commit(base)?, target.as_deref()).map(proposal)
            }
            CiEvent::Proposal { target, base: None } => {
                clone.branch(target.as_ref().unwrap_or(&destination)).map(proposal)
            }
            CiEvent::Tag => nothing("this job is for a tag, and only branches are guarded"),
            CiEvent::Deletion => nothing("this job is for a deletion, which brings no commits"),
            CiEvent::None => clone.branch(&destination).map(proposal),
        }
    }

    /// The board branch, and the branch that work is headed for: the default branch, if the board has one of its own.
    fn branches(&self, clone: &JobCheckout<'_>) -> Result<(String, String)> {
        // A CI checkout does not record the remote's default branch, but the event does.
        let default_tip = self.default_branch.as_ref().map(|name| clone.tip(name)).transpose()?.flatten();
        let found = BoardBranch::beside(clone.repo, default_tip)?;
        if let Some(board) = found.as_ref().filter(|board| board.is_pointed_to) {
            let default = self.default_branch.clone().or_else(|| Some(board.default.as_ref()?.name.clone()));
            return Ok((board.name.clone(), default.unwrap_or_else(|| "main".into())));
        }
        let default = self.default_branch.clone().filter(|_| clone.repo.config("kanban-guard.branch").is_none());
        let board = default.or(found.map(|board| board.name)).unwrap_or_else(|| "main".into());
        Ok((board.clone(), board))
    }
}

/// The job's checkout, which may lack any part of the repository.
struct JobCheckout<'a> {
    repo: &'a Repo,
    remote: String,
}

impl JobCheckout<'_> {
    fn commit(&self, id: &str) -> Result<Oid> {
        if parse_id(id).is_some_and(|id| !self.repo.objects.contains(id)) {
            return Err(self.lacks(&format!("the commit {id}"), id));
        }
        self.repo.resolve(id)
    }

    fn branch(&self, name: &str) -> Result<Oid> {
        let refspec = format!("+refs/heads/{name}:refs/remotes/{}/{name}", self.remote);
        self.tip(name)?.ok_or_else(|| self.lacks(&format!("the branch {name}"), &refspec))
    }

    /// An event's base is as old as the event, or older. Work goes stale by what has landed on `target` since.
    fn latest(&self, base: Oid, target: Option<&str>) -> Result<Oid> {
        let Some(tip) = target.map(|target| self.tip(target)).transpose()?.flatten() else { return Ok(base) };
        Ok(if tip == base || Graph::new(&self.repo.objects).reaches(&[tip], base)? { tip } else { base })
    }

    fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        Remote::fetched(self.repo, &self.remote).tip(branch)
    }

    fn lacks(&self, what: &str, refspec: &str) -> Error {
        let deepen = if self.repo.common_dir().join("shallow").exists() { " --unshallow" } else { "" };
        Error::usage(format!("this job's range needs {what}, which the checkout lacks")).hint(format!(
            "fetch it before this step:\n    git fetch{deepen} {} {}",
            shell(&self.remote),
            shell(refspec)
        ))
    }
}

fn commit_id(id: Option<String>) -> Option<String> {
    id.filter(|id| id.bytes().any(|digit| digit != b'0'))
}
