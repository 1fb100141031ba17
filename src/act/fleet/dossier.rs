//! What a clone's supervisors know of each story, kept in the git directory so that it outlasts a kill.
//!
//! A handle may be at work in several clones, so the board alone cannot tell whose claim it is.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::act::claims::OwnClaim;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::git::{Repo, cannot_write};

const FOLDER: &str = "kanban-guard-fleet";
const UNSAFE_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dossier {
    pub id: String,
    /// The latest that a supervisor made here, or was about to push.
    pub claim: Option<OwnClaim>,
    /// The user's own checkout, if `claim` is worked on there.
    pub checkout: Option<PathBuf>,
    /// The mark under which this clone last took the story up after it was sent back.
    pub mark: Option<String>,
    /// Oldest first.
    pub trees: Vec<SupervisedTree>,
}

/// A work tree that a supervisor made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SupervisedTree {
    pub folder: PathBuf,
    pub branch: String,
    pub claim: OwnClaim,
    /// It has the earlier work, and its set-up has run.
    pub is_ready: bool,
    /// An attempt has begun in it, whose end has not been seen to.
    pub is_open: bool,
    /// The commit that a salvage has published.
    pub salvaged_commit: Option<String>,
    /// The index's tree, if that salvage took all that was staged.
    pub salvaged_index: Option<String>,
}

impl SupervisedTree {
    pub fn new(folder: PathBuf, branch: String, claim: OwnClaim) -> Self {
        Self { folder, branch, claim, is_ready: false, is_open: true, salvaged_commit: None, salvaged_index: None }
    }

    pub fn exists(&self) -> bool {
        self.folder.join(".git").exists()
    }
}

/// Those of one board. Only whoever has a story's lock changes its dossier.
pub struct Dossiers {
    folder: PathBuf,
}

impl Dossiers {
    /// `root` is the board's folder.
    pub fn of(repo: &Repo, root: &str) -> Self {
        let common = repo.environment.here.join(repo.common_dir());
        Self { folder: common.join(FOLDER).join(file_name("board", root)) }
    }

    /// A damaged one counts as empty: its claim then runs out, and its work tree stays.
    pub fn read(&self, id: &str) -> Dossier {
        read(&self.path(id, "json")).unwrap_or_else(|| Dossier { id: id.to_owned(), ..Dossier::default() })
    }

    pub fn all(&self) -> Vec<Dossier> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<PathBuf> = paths.filter(|path| path.extension().is_some_and(|end| end == "json")).collect();
        paths.sort();
        paths.iter().filter_map(|path| read(path)).collect()
    }

    pub fn update(&self, id: &str, change: impl FnOnce(&mut Dossier)) -> Result<()> {
        let mut dossier = self.read(id);
        change(&mut dossier);
        let write = || files::replace(&self.path(id, "json"), &serde_json::to_vec(&dossier)?);
        write().map_err(|error| cannot_write(&self.folder, &error))
    }

    /// Records `tree`, in place of what was known of its branch.
    pub fn keep(&self, tree: &SupervisedTree) -> Result<()> {
        self.update(&tree.claim.line.item, |dossier| {
            dossier.trees.retain(|other| other.branch != tree.branch);
            dossier.trees.push(tree.clone());
        })
    }

    pub fn discard(&self, id: &str) {
        for kind in ["json", "busy", "lock"] {
            // One that stays does no harm.
            let _ = std::fs::remove_file(self.path(id, kind));
        }
    }

    /// `None` if another supervisor has the story.
    pub fn lock_story(&self, id: &str) -> Result<Option<Lock>> {
        Lock::try_take(&self.path(id, "lock"))
    }

    pub fn lock_worker(&self, handle: &str) -> Result<Option<Lock>> {
        Lock::try_take(&self.folder.join(file_name("worker", &handle.to_lowercase())))
    }

    /// The file that is locked while any command runs on the story, even one whose supervisor is gone.
    pub fn busy_file(&self, id: &str) -> PathBuf {
        self.path(id, "busy")
    }

    fn path(&self, id: &str, kind: &str) -> PathBuf {
        self.folder.join(file_name("story", id)).with_extension(kind)
    }
}

fn file_name(kind: &str, name: &str) -> String {
    format!("{kind}-{}", utf8_percent_encode(name, UNSAFE_IN_A_NAME))
}

fn read(path: &Path) -> Option<Dossier> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// The system frees it when its holder ends, however it ends.
pub struct Lock(File);

impl Lock {
    /// `None` if it is held. On a file system without locks it never is.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let open = || File::options().create(true).truncate(false).read(true).write(true).open(path);
        let folder = path.parent().unwrap_or(path);
        let opened = match open() {
            Err(error) if error.kind() == ErrorKind::NotFound => std::fs::create_dir_all(folder).and_then(|()| open()),
            opened => opened,
        };
        let file = opened.map_err(|error| cannot_write(folder, &error))?;
        Ok(if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) { None } else { Some(Self(file)) })
    }

    /// Keeps other supervisors out of a work tree.
    pub fn of_work_tree(repo: &Repo) -> Result<Self> {
        Self::try_take(&repo.environment.here.join(repo.git_dir()).join("kanban-guard-supervisor"))?.ok_or_else(|| {
            Error::usage("another `run` or `fleet` works in this work tree")
                .hint("wait for it, or give `run` a work tree of its own with `--worktree DIR`.")
        })
    }

    /// A process that is given this keeps the lock if its holder is killed.
    pub fn heirloom(&self) -> std::io::Result<File> {
        self.0.try_clone()
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child that is being started has the file too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
