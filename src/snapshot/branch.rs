//! Which branch is the board branch, on a server and in a clone.

use crate::base::error::Result;
use crate::git::{Graph, Oid, Repo, USUAL_REMOTE};

/// The branches of the repository that is pushed to, as they are known here.
pub struct Remote<'a> {
    repo: &'a Repo,
    /// What whoever pushes calls it. A server can only assume.
    pub name: &'a str,
    /// What its branches' names start with.
    prefix: String,
    /// The symbolic ref to its default branch.
    head: Option<String>,
}

impl<'a> Remote<'a> {
    /// This repository, as a server.
    pub fn server(repo: &'a Repo) -> Self {
        Self { repo, name: USUAL_REMOTE, prefix: "refs/heads/".into(), head: Some("HEAD".into()) }
    }

    /// A remote, from what has been fetched.
    pub fn fetched(repo: &'a Repo, name: &'a str) -> Self {
        Self { repo, name, prefix: format!("refs/remotes/{name}/"), head: Some(format!("refs/remotes/{name}/HEAD")) }
    }

    /// This clone's own branches. Its HEAD is only the branch in hand.
    fn local(repo: &'a Repo) -> Self {
        Self { head: repo.work_dir().is_none().then(|| "HEAD".into()), ..Self::server(repo) }
    }

    pub fn is_fetched(&self) -> bool {
        self.prefix.starts_with("refs/remotes/")
    }

    /// Whether the clone follows only some of its branches, as after `git clone --single-branch`.
    pub fn is_partly_fetched(&self) -> bool {
        self.is_fetched() && self.repo.follows_single_branches(self.name)
    }

    pub fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        self.repo.find_ref(&format!("{}{branch}", self.prefix))
    }

    pub fn branches(&self) -> Result<Vec<(String, Oid)>> {
        self.repo.refs_under(&self.prefix)
    }

    /// The branch that a push to `branch` moves: another one, if it is a symbolic ref.
    pub fn target_of(&self, branch: &str) -> Result<String> {
        let target = self.repo.follow(&format!("{}{branch}", self.prefix))?;
        Ok(target.strip_prefix(&self.prefix).unwrap_or(branch).to_owned())
    }

    /// The branch that its HEAD names, which need not exist.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let target = self.head.as_ref().map(|head| self.repo.follow(head)).transpose()?;
        let name = target.as_deref().and_then(|target| target.strip_prefix(&self.prefix));
        Ok(name.filter(|name| *name != "HEAD").map(str::to_owned))
    }

    /// The board branch, given the branches being `pushed`. `None` leaves it to the branch in hand.
    pub fn board_branch(&self, pushed: &[&str]) -> Result<Option<String>> {
        if let Some(configured) = self.repo.config("kanban-guard.branch") {
            return Ok(Some(configured.strip_prefix("refs/heads/").unwrap_or(&configured).to_owned()));
        }
        for branch in self.default_branch()?.as_deref().into_iter().chain(["main", "master"]) {
            if pushed.contains(&branch) || self.tip(branch)?.is_some() {
                return Ok(Some(branch.to_owned()));
            }
        }
        Ok(None)
    }
}

/// The board branch as a clone knows it.
pub struct BoardBranch {
    pub name: String,
    pub tip: Option<Oid>,
    /// The remote whose branch it is, or none if it is the clone's own.
    pub remote: Option<String>,
}

impl BoardBranch {
    /// The remote's board branch, else the clone's own, else the branch in hand.
    pub fn of_clone(repo: &Repo) -> Result<Option<Self>> {
        let current = repo.current_branch()?;
        let local = Remote::local(repo);
        let own = local.board_branch(&[])?;
        // A topic branch may follow a fork that lags behind.
        let followed = repo.configured_remote()?.or_else(|| repo.remote_of(own.as_ref()?));
        if let Some(remote) = followed.or(repo.default_remote()?).filter(|_| repo.work_dir().is_some()) {
            let fetched = Remote::fetched(repo, &remote);
            let in_hand = || current.clone().filter(|_| !fetched.is_partly_fetched());
            if let Some(name) = fetched.board_branch(&[])?.or_else(in_hand)
                && let Some(tip) = fetched.tip(&name)?
            {
                return Ok(Some(Self { name, tip: Some(tip), remote: Some(remote) }));
            }
        }
        let Some(name) = own.or(current) else { return Ok(None) };
        Ok(Some(Self { tip: local.tip(&name)?, name, remote: None }))
    }

    /// The board branch to judge the branch in hand against. In a clone of a fork that lags, that is the one on the
    /// remote that the branch follows.
    ///
    /// ```text
    /// o---A---B---W    topic, which follows upstream
    /// |       upstream/main
    /// origin/main
    /// ```
    pub fn for_judging(repo: &Repo) -> Result<Option<Self>> {
        let Some(usual) = Self::of_clone(repo)? else { return Ok(None) };
        let followed = repo.branch_in_hand()?.and_then(|branch| repo.remote_of(&branch));
        let other = followed.filter(|remote| usual.remote.as_ref().is_some_and(|usual| usual != remote));
        if let Some((remote, lagging)) = other.zip(usual.tip)
            && repo.configured_remote()?.is_none()
            && let Some(tip) = Remote::fetched(repo, &remote).tip(&usual.name)?.filter(|tip| *tip != lagging)
            && Graph::new(&repo.objects).reaches(&[tip], lagging).unwrap_or(false)
        {
            return Ok(Some(Self { tip: Some(tip), remote: Some(remote), ..usual }));
        }
        Ok(Some(usual))
    }
}
