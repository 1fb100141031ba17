//! Moves what format versions 1 and 2 kept in four files of a work tree's git directory into the one store.

use super::memory::{self, Memory, OfWorkTree, OwnClaim};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::git::Repo;
use crate::model::trailers;

/// A claim line that the hooks stamped, or `none`.
const STAMPED: &str = "kanban-guard-claim";
/// The last claim that a command made, with its `--as` handle.
const MADE: &str = "kanban-guard-claim-made";
const PROPOSED: &str = "kanban-guard-claim-proposed";
/// A branch's name and a claim line, on each line.
const BRANCHES: &str = "kanban-guard-branches";
const FILES: [&str; 4] = [MADE, PROPOSED, BRANCHES, STAMPED];

/// The repository that git would use, with its claims in today's store.
pub fn open_repository(environment: &Environment) -> Result<Repo> {
    let repo = Repo::open(environment)?;
    // Where nothing can be written, nothing can be committed or claimed either.
    if FILES.iter().any(|name| repo.git_dir().join(name).exists()) && migrate(&repo).is_ok() {
        return Repo::open(environment);
    }
    Ok(repo)
}

fn migrate(repo: &Repo) -> Result<()> {
    let path = |name: &str| repo.git_dir().join(name);
    let read = |name: &str| std::fs::read(path(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).ok();
    let (stamped, made) = (read(STAMPED), read(MADE).unwrap_or_default());
    let claim = |text: &str, agent: Option<&str>| {
        let holder = agent.map_or_else(|| repo.author().name, str::to_owned);
        Some(OwnClaim { line: trailers::claim_lines(text).next()?, holder, is_agent: agent.is_some(), origin: None })
    };
    let agent = trailers::agent(&made);
    let is_made = |text: &str| trailers::claim_lines(text).eq(trailers::claim_lines(&made));
    let work_tree = OfWorkTree {
        claim: stamped
            .as_deref()
            .map_or_else(|| claim(&made, agent), |text| claim(text, agent.filter(|_| is_made(text)))),
        is_declined: stamped.as_deref().is_some_and(|text| text.trim() == "none"),
        proposed: read(PROPOSED).and_then(|text| claim(&text, trailers::agent(&text))),
        crossroads: None,
    };
    let is_damaged = stamped.is_some() && work_tree.claim.is_none() && !work_tree.is_declined;

    let mut memory = Memory::load_or_blank(repo);
    memory.replace_work_trees(work_tree);
    for (branch, text) in read(BRANCHES).unwrap_or_default().lines().filter_map(|line| line.split_once(' ')) {
        if let Some(claim) = claim(text, agent)
            && repo.find_ref(&format!("refs/heads/{branch}"))?.is_some()
        {
            memory.keep_on(branch, claim);
        }
    }
    memory.save()?;
    if is_damaged {
        // It goes on stopping commits, until the user says which claim is meant.
        std::fs::rename(path(STAMPED), path(memory::FILE))
            .map_err(|error| Error::io("move the remembered claim", error))?;
    }
    for name in FILES {
        let _ = std::fs::remove_file(path(name));
    }
    Ok(())
}
