//! The one store of a clone's claims. A work tree remembers the latest claim that was made in it, in a file in its git
//! directory. A branch keeps the claim of its work in git's configuration, which git moves and deletes with it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::document::Time;
use crate::git::{Oid, Repo, parse_id};
use crate::model::trailers::ClaimLine;

pub(super) const FILE: &str = "kanban-guard-claims";
const BRANCH_KEY: &str = "kanbanClaim";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnClaim {
    pub line: ClaimLine,
    pub holder: String,
    /// The holder is an agent that was named with `--as`, and not the git identity.
    pub is_agent: bool,
    /// `None` if the claim was made somewhere else.
    pub origin: Option<Origin>,
}

/// When and where a claim was made, which tells its work from what was there before.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// In seconds, by the judge's clock. Commits' dates compare with it.
    pub time: i64,
    /// By the machine's clock. Files' times compare with it.
    pub real_time: SystemTime,
    head: Option<String>,
}

impl Origin {
    pub fn here(repo: &Repo, now: Time) -> Result<Self> {
        let head = repo.find_ref("HEAD")?.map(|head| head.to_string());
        Ok(Self { time: now.timestamp(), real_time: SystemTime::now(), head })
    }

    /// The commit that was checked out.
    pub fn head(&self) -> Option<Oid> {
        parse_id(self.head.as_ref()?)
    }
}

impl OwnClaim {
    pub fn agent(&self) -> Option<&str> {
        self.is_agent.then_some(&self.holder)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct OfWorkTree {
    pub claim: Option<OwnClaim>,
    /// The work tree has given `claim` up, or was told to stamp nothing. No claim is guessed until the next is made.
    pub is_declined: bool,
    /// A claim that is being pushed. It stays only if the command never learns whether it landed.
    pub proposed: Option<OwnClaim>,
    pub crossroads: Option<Crossroads>,
}

/// The work tree's claim was made while the branch of another claim was checked out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Crossroads {
    of_branch: ClaimLine,
    /// How often the checkout had changed branches by then.
    switches: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct OfBranch {
    #[serde(flatten)]
    claim: OwnClaim,
    /// How often the branch had been made by then. `git switch -C` makes it anew, but keeps its settings.
    births: usize,
    /// The work tree that stamped it last, by the name of its git directory.
    work_tree: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Remembered {
    work_tree: OfWorkTree,
    branches: BTreeMap<String, OfBranch>,
}

/// Changes are kept in memory until [`Memory::save`].
pub struct Memory<'a> {
    repo: &'a Repo,
    now: Remembered,
    stored: Remembered,
}

impl<'a> Memory<'a> {
    pub fn load(repo: &'a Repo) -> Result<Self> {
        Ok(Self::with(repo, read(repo.git_dir())?))
    }

    pub fn update(repo: &'a Repo, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut memory = Self::load(repo)?;
        change(&mut memory)?;
        memory.save()
    }

    /// For a command that sets the work tree's claim anew, and so mends a damaged file.
    pub fn load_or_blank(repo: &'a Repo) -> Self {
        Self::load(repo).unwrap_or_else(|_| {
            let _ = std::fs::remove_file(repo.git_dir().join(FILE));
            Self::with(repo, OfWorkTree::default())
        })
    }

    fn with(repo: &'a Repo, work_tree: OfWorkTree) -> Self {
        // A branch whose setting cannot be read takes the work tree's claim.
        let settings = repo.branch_settings(BRANCH_KEY).into_iter();
        let branches =
            settings.filter_map(|(branch, text)| Some((branch, serde_json::from_str(&text).ok()?))).collect();
        let records = Remembered { work_tree, branches };
        Self { repo, now: records.clone(), stored: records }
    }

    pub fn save(&mut self) -> Result<()> {
        if self.now.work_tree != self.stored.work_tree {
            write(self.repo.git_dir(), &self.now.work_tree)
                .map_err(|error| Error::io("save the remembered claim", error))?;
        }
        for branch in self.stored.branches.keys().filter(|branch| !self.now.branches.contains_key(*branch)) {
            self.repo.set_branch_setting(branch, BRANCH_KEY, None)?;
        }
        for (branch, record) in &self.now.branches {
            if self.stored.branches.get(branch) != Some(record) {
                let text =
                    serde_json::to_string(record).map_err(|error| Error::io("remember the branch's claim", error))?;
                self.repo.set_branch_setting(branch, BRANCH_KEY, Some(&text))?;
            }
        }
        self.stored = self.now.clone();
        Ok(())
    }

    /// The latest claim that was made in this work tree, unless it has been given up here.
    pub fn of_work_tree(&self) -> Option<&OwnClaim> {
        if self.is_declined() { None } else { self.latest() }
    }

    /// The same even after it was given up, since its work may still be here.
    pub fn latest(&self) -> Option<&OwnClaim> {
        self.now.work_tree.claim.as_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.of_work_tree().is_none() && self.now.branches.is_empty()
    }

    /// Whether any claim here was made as an agent.
    pub fn has_agent(&self) -> bool {
        self.of_work_tree()
            .into_iter()
            .chain(self.now.branches.values().map(|record| &record.claim))
            .any(|claim| claim.is_agent)
    }

    pub fn is_declined(&self) -> bool {
        self.now.work_tree.is_declined
    }

    pub fn of_branch(&self, branch: &str) -> Option<&OwnClaim> {
        let record = self.now.branches.get(branch)?;
        (births(self.repo, branch) <= record.births).then_some(&record.claim)
    }

    /// The branches on which this clone has stamped work under a `wanted` claim, each with that claim.
    pub fn branches_with(&self, wanted: &dyn Fn(&OwnClaim) -> bool) -> Vec<(&str, &OwnClaim)> {
        let branches = self.now.branches.iter().filter(|(_, record)| wanted(&record.claim));
        branches.filter_map(|(branch, _)| Some((branch.as_str(), self.of_branch(branch)?))).collect()
    }

    /// Whether this work tree made the last stamp on `branch`, and no twin of it.
    pub(super) fn has_worked_on(&self, branch: &str) -> bool {
        self.now.branches.get(branch).is_some_and(|record| record.work_tree == self.name())
    }

    fn name(&self) -> String {
        let git_dir = self.repo.git_dir().canonicalize().unwrap_or_default();
        git_dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The claims that the clone's other work trees remember.
    pub(super) fn of_other_work_trees(&self) -> Vec<OwnClaim> {
        let common = self.repo.common_dir();
        let linked = common.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let own = self.repo.git_dir().canonicalize().ok();
        let git_dirs = linked.chain([common.to_owned()]).filter(|git_dir| git_dir.canonicalize().ok() != own);
        let others = git_dirs.filter_map(|git_dir| read(&git_dir).ok());
        others.filter(|other| !other.is_declined).filter_map(|other| other.claim).collect()
    }

    /// True if the work tree's claim was made on the branch of `line`, and the checkout has stayed there since.
    pub(super) fn is_at_crossroads(&self, line: &ClaimLine) -> bool {
        let crossroads = self.now.work_tree.crossroads.as_ref();
        crossroads.is_some_and(|it| it.of_branch == *line && it.switches == switches(self.repo))
    }

    /// Records a claim that has just been made in this work tree.
    pub fn remember(&mut self, claim: OwnClaim) -> Result<()> {
        let branch = self.repo.branch_in_hand()?;
        let of_branch = branch.as_ref().and_then(|branch| self.of_branch(branch)).map(|other| other.line.clone());
        let mut crossroads = None;
        match branch.zip(of_branch) {
            Some((branch, other)) if other.item == claim.line.item => self.keep_on(&branch, claim.clone()),
            Some((_, of_branch)) => crossroads = Some(Crossroads { of_branch, switches: switches(self.repo) }),
            None => {}
        }
        let proposed = self.now.work_tree.proposed.take().filter(|proposed| proposed.line != claim.line);
        self.now.work_tree = OfWorkTree { claim: Some(claim), is_declined: false, proposed, crossroads };
        Ok(())
    }

    /// Records that work under `claim` is stamped on `branch`.
    pub fn keep_on(&mut self, branch: &str, claim: OwnClaim) {
        self.now
            .branches
            .insert(branch.to_owned(), OfBranch { claim, births: births(self.repo, branch), work_tree: self.name() });
    }

    /// The user has said which claim the work on the branch in hand belongs to.
    pub(super) fn leave_crossroads(&mut self) {
        self.now.work_tree.crossroads = None;
    }

    /// Stops stamping the claim `line` here and on every branch, because this clone has given it up.
    pub fn give_up(&mut self, line: &ClaimLine) {
        let is_over = |claim: &OwnClaim| claim.line.item == line.item && claim.line.generation <= line.generation;
        self.now.branches.retain(|_, record| !is_over(&record.claim));
        // An old branch still shows the claim in progress, and the hook must not guess it from there.
        self.now.work_tree.is_declined |= self.latest().is_none_or(is_over);
    }

    /// Stops stamping the item `id` here and on the branch in hand. Other branches still have their work on it.
    pub fn salvaged(&mut self, id: &str) -> Result<()> {
        if let Some(branch) = self.repo.branch_in_hand()?
            && self.of_branch(&branch).is_some_and(|claim| claim.line.item == id)
        {
            self.forget_on(&branch);
        }
        self.now.work_tree.is_declined |= self.latest().is_none_or(|claim| claim.line.item == id);
        Ok(())
    }

    pub fn forget_on(&mut self, branch: &str) {
        self.now.branches.remove(branch);
    }

    pub(super) fn forget_work_trees(&mut self) {
        self.now.work_tree = OfWorkTree { proposed: self.now.work_tree.proposed.take(), ..OfWorkTree::default() };
    }

    /// Stamps nothing in this work tree and on its branch, until the next claim.
    pub fn decline(&mut self) -> Result<()> {
        if let Some(branch) = self.repo.branch_in_hand()? {
            self.forget_on(&branch);
        }
        self.now.work_tree = OfWorkTree { is_declined: true, ..OfWorkTree::default() };
        Ok(())
    }

    pub fn forget_all(&mut self) {
        self.now = Remembered::default();
    }

    pub fn proposed(&self) -> Option<&OwnClaim> {
        self.now.work_tree.proposed.as_ref()
    }

    /// Records a claim before it is pushed, so that a command that is killed then does not lose it.
    pub fn propose(&mut self, claim: Option<OwnClaim>) {
        self.now.work_tree.proposed = claim;
    }

    pub(super) fn replace_work_trees(&mut self, work_tree: OfWorkTree) {
        self.now.work_tree = work_tree;
    }
}

fn switches(repo: &Repo) -> usize {
    let is_switch = |reason: &str| {
        let branches = reason.strip_prefix("checkout: moving from ").and_then(|rest| rest.split_once(" to "));
        branches.is_some_and(|(from, to)| from != to)
    };
    repo.moves_of("HEAD").iter().filter(|step| is_switch(&step.reason)).count()
}

fn births(repo: &Repo, branch: &str) -> usize {
    repo.moves_of(&format!("refs/heads/{branch}")).iter().filter(|step| step.reason.starts_with("branch: ")).count()
}

fn read(git_dir: &Path) -> Result<OfWorkTree> {
    let path = git_dir.join(FILE);
    match std::fs::read(&path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| {
            Error::usage(format!("the remembered claim in {} cannot be read", path.display()))
                .hint("set it again with `kanban-guard adopt ID` or `kanban-guard adopt --none`.")
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(OfWorkTree::default()),
        Err(error) => Err(Error::io("read the remembered claim", error)),
    }
}

fn write(git_dir: &Path, records: &OfWorkTree) -> std::io::Result<()> {
    if *records == OfWorkTree::default() {
        return std::fs::remove_file(git_dir.join(FILE))
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) });
    }
    files::replace(&git_dir.join(FILE), &serde_json::to_vec(records)?)
}
