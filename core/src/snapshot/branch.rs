//! Which branch is the board branch, on a server and in a clone.

use super::{Reader, Upstream};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, indented, shell};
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

    /// The tips that `branch` had here before each fetch that found it force-pushed.
    pub fn overwritten_tips(&self, branch: &str) -> Vec<Oid> {
        self.repo.overwritten_values(&format!("{}{branch}", self.prefix))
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

    /// The board branch's name, given the branches being `pushed`. `None` leaves it to the branch in hand.
    pub fn board_branch(&self, pushed: &[&str]) -> Result<Option<String>> {
        Ok(self.find_board_branch(pushed, None)?.map(|branch| branch.name))
    }

    /// The branch that git config names, else the one that the default branch points to, else the default branch.
    /// `code` is a commit of a code branch, whose pointer counts if the default branch has none.
    pub fn find_board_branch(&self, pushed: &[&str], code: Option<Oid>) -> Result<Option<BoardBranch>> {
        let default = self.existing_default(pushed)?;
        let default_tip = default.as_ref().map(|name| self.tip(name)).transpose()?.flatten();
        // A clone of one branch may lack the default branch, but what it has checked out has the same pointer.
        let lacks_default = default.is_none() && self.head.as_deref() != Some("HEAD");
        let checked_out = if lacks_default { self.repo.find_ref("HEAD")? } else { None };
        let mut pointer = None;
        for commit in [default_tip, code, checked_out].into_iter().flatten() {
            if pointer.is_none() {
                pointer = Reader::new(&self.repo.objects, &[], None).pointer(self.repo.objects.commit(commit)?.tree)?;
            }
        }
        let configured = self.repo.config("kanban-guard.branch");
        let configured = configured.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
        let Some(name) = configured.or(pointer.clone()).or(default.clone()) else { return Ok(None) };
        let is_own = default.as_ref() != Some(&name);
        Ok(Some(BoardBranch {
            tip: self.tip(&name)?,
            name,
            remote: self.is_fetched().then(|| self.name.to_owned()),
            default: default.zip(default_tip).filter(|_| is_own).map(|(name, tip)| DefaultBranch { name, tip }),
            is_pointed_to: is_own && pointer.is_some(),
        }))
    }

    /// The default branch if it exists or is among those `pushed`, else `main`, else `master`.
    pub fn existing_default(&self, pushed: &[&str]) -> Result<Option<String>> {
        for branch in self.default_branch()?.as_deref().into_iter().chain(["main", "master"]) {
            if pushed.contains(&branch) || self.tip(branch)?.is_some() {
                return Ok(Some(branch.to_owned()));
            }
        }
        Ok(None)
    }
}

/// The board branch, as a clone or a server knows it.
#[derive(Debug, Clone)]
pub struct BoardBranch {
    pub name: String,
    /// `None` if it has no commits, or has not been fetched.
    pub tip: Option<Oid>,
    /// The remote whose branch it is, or none if it is the clone's own.
    pub remote: Option<String>,
    /// The default branch, if that is another one.
    pub default: Option<DefaultBranch>,
    /// The default branch holds a pointer in place of a board.
    pub is_pointed_to: bool,
}

#[derive(Debug, Clone)]
pub struct DefaultBranch {
    pub name: String,
    pub tip: Oid,
}

impl BoardBranch {
    /// The remote's board branch, else the clone's own, else the branch in hand.
    pub fn of_clone(repo: &Repo) -> Result<Option<Self>> {
        Self::beside(repo, None)
    }

    /// The same, where the commit `code` is known to lie on a code branch.
    pub fn beside(repo: &Repo, code: Option<Oid>) -> Result<Option<Self>> {
        let usual = Self::without_upstream(repo, code)?;
        Ok(Upstream::board_in_place_of(repo, usual.as_ref(), code)?.or(usual))
    }

    pub(super) fn without_upstream(repo: &Repo, code: Option<Oid>) -> Result<Option<Self>> {
        let current = repo.current_branch()?;
        let local = Remote::local(repo);
        let own = local.find_board_branch(&[], code)?;
        // A topic branch may follow a fork that lags behind.
        let follows = |own: &Self| repo.remote_of(&own.name).or_else(|| repo.remote_of(&own.default.as_ref()?.name));
        let followed = repo.configured_remote()?.or_else(|| follows(own.as_ref()?));
        if let Some(remote) = followed.or(repo.default_remote()?).filter(|_| repo.work_dir().is_some()) {
            let fetched = Remote::fetched(repo, &remote);
            let found = match fetched.find_board_branch(&[], code)? {
                None => Self::in_hand(&fetched, current.clone().filter(|_| !fetched.is_partly_fetched()))?,
                found => found,
            };
            // Until the first push, the clone's own branch is all there is.
            let is_unpushed =
                |found: &Self| found.default.is_none() && own.as_ref().is_some_and(|own| own.tip.is_some());
            if let Some(found) = found.filter(|found| found.tip.is_some() || found.is_pointed_to && !is_unpushed(found))
            {
                return Ok(Some(found));
            }
        }
        own.map_or_else(|| Self::in_hand(&local, current), |own| Ok(Some(own)))
    }

    fn in_hand(place: &Remote<'_>, name: Option<String>) -> Result<Option<Self>> {
        let Some(name) = name else { return Ok(None) };
        let remote = place.is_fetched().then(|| place.name.to_owned());
        Ok(Some(Self { tip: place.tip(&name)?, name, remote, default: None, is_pointed_to: false }))
    }

    /// The repository that holds it, as it is known here.
    pub fn place<'a>(&'a self, repo: &'a Repo) -> Remote<'a> {
        self.remote.as_ref().map_or_else(|| Remote::local(repo), |remote| Remote::fetched(repo, remote))
    }

    /// Its tip, without which nothing on a code branch can be judged.
    pub fn fetched_tip(&self, repo: &Repo) -> Result<Oid> {
        let lacking = |place: &str| Error::usage(format!("the board is on the branch {}, {place}", clip(&self.name)));
        self.tip.ok_or_else(|| match &self.remote {
            Some(remote) => {
                let (name, remote) = (shell(&self.name), shell(remote));
                let follow = format!("git remote set-branches --add {remote} {name}");
                let follow = Some(follow).filter(|_| self.place(repo).is_partly_fetched());
                let commands: Vec<String> = follow.into_iter().chain([format!("git fetch {remote} {name}")]).collect();
                lacking("which has not been fetched").hint(format!("get it:{}", indented(&commands)))
            }
            None => lacking("which this repository lacks")
                .hint("push or create that branch first, or name the right one in git config `kanban-guard.branch`."),
        })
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
