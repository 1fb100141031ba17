//! The repository that git would use here, with its configuration.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::sec::Trust;

use super::cache_file::CACHE_FOLDER;
use super::child::Launcher;
use super::objects::Stores;
use super::promisor::Promisor;
use super::refs::KnownRefs;
use super::{Objects, Oid, Person, parse_id};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip, shell};

/// What a remote is called unless a clone says otherwise.
pub const USUAL_REMOTE: &str = "origin";

pub struct Repo {
    pub(super) gix: gix::Repository,
    pub(super) refs: KnownRefs,
    pub(super) launcher: OnceCell<Launcher>,
    pub objects: Objects,
    pub environment: Environment,
}

impl Repo {
    /// Finds the repository that git would use in `environment`. Open it again to see refs and packs that are newer.
    pub fn open(environment: &Environment) -> Result<Self> {
        let mut found = discover(environment, None)?;
        // gix hides the configuration of another user's repository, and knows fewer ways to trust one than git does.
        if found.git_dir_trust() != Trust::Full {
            require_trust(environment, found.workdir().unwrap_or(found.git_dir()))?;
            found = discover(environment, Some(Trust::Full))?;
        }
        Self::over(found, environment)
    }

    fn over(mut gix: gix::Repository, environment: &Environment) -> Result<Self> {
        gix.objects.ignore_replacements = true;
        let own = gix.common_dir().join("objects");
        let mut folders: Vec<PathBuf> =
            environment.get("GIT_OBJECT_DIRECTORY").map(PathBuf::from).into_iter().collect();
        for folder in alternates(environment)?.into_iter().chain([own]).filter(|folder| folder.is_dir()) {
            let folder = folder.canonicalize().unwrap_or(folder);
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        let config = gix.config_snapshot();
        let promises =
            |name: &gix::bstr::BString| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true);
        let promising = gix.remote_names().into_iter().find(|name| promises(name));
        let promisor = promising.map(|name| Promisor::new(name.to_string(), Launcher::of(&gix, environment)));
        let has_cache = config.boolean("kanban-guard.cache") != Some(false);
        let stores = Stores {
            quarantined: environment.get("GIT_QUARANTINE_PATH").is_some() && folders.len() > 1,
            folders,
            hash: gix.object_hash(),
            shallow: gix.common_dir().join("shallow").exists() || environment.get("GIT_SHALLOW_FILE").is_some(),
            promisor,
            cache: has_cache.then(|| gix.common_dir().join(CACHE_FOLDER)),
            in_memory: Default::default(),
        };
        Ok(Self {
            objects: Objects::open(stores, &environment.here),
            refs: KnownRefs::default(),
            launcher: OnceCell::new(),
            gix,
            environment: environment.clone(),
        })
    }

    /// This work tree's own git directory.
    pub fn git_dir(&self) -> &Path {
        self.gix.git_dir()
    }

    /// The git directory that all work trees share.
    pub fn common_dir(&self) -> &Path {
        self.gix.common_dir()
    }

    pub fn work_dir(&self) -> Option<&Path> {
        self.gix.workdir()
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.gix.config_snapshot().string(key).map(|value| value.to_string()).filter(|value| !value.is_empty())
    }

    /// Every value of a key that may be given several times. An empty one clears those before it.
    pub fn config_list(&self, key: &str) -> Vec<String> {
        let all = self.gix.config_snapshot().plumbing().strings(key).unwrap_or_default();
        let start = all.iter().rposition(|value| value.is_empty()).map_or(0, |cleared| cleared + 1);
        all[start..].iter().map(ToString::to_string).collect()
    }

    pub fn config_flag(&self, key: &str) -> Result<bool> {
        let flag = self.gix.config_snapshot().try_boolean(key);
        flag.map(|flag| flag == Some(true))
            .map_err(|_| Error::usage(format!("git config `{key}` must be true or false")))
    }

    /// A path from the configuration, with `~` expanded.
    pub fn config_path(&self, key: &str) -> Option<PathBuf> {
        let value = self.config(key)?;
        Some(
            value
                .strip_prefix("~/")
                .zip(self.environment.home.as_ref())
                .map_or_else(|| value.clone().into(), |(rest, home)| home.join(rest)),
        )
    }

    pub fn remote_names(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// The remote that git config `kanban-guard.remote` names.
    pub fn configured_remote(&self) -> Result<Option<String>> {
        let Some(name) = self.config("kanban-guard.remote") else { return Ok(None) };
        let names = self.remote_names();
        if names.contains(&name) {
            return Ok(Some(name));
        }
        let advice = choose(&name, names.iter().map(String::as_str));
        Err(Error::usage(format!("git config `kanban-guard.remote` names `{}`, which is no remote", clip(&name)))
            .hint(if names.is_empty() { "unset it, or add that remote." } else { &advice }))
    }

    /// The configured remote, else the one that the current branch follows, else `origin`, else the only one.
    pub fn default_remote(&self) -> Result<Option<String>> {
        if let Some(configured) = self.configured_remote()? {
            return Ok(Some(configured));
        }
        let names = self.remote_names();
        let followed = self.current_branch()?.and_then(|branch| self.remote_of(&branch));
        let preferred = followed.into_iter().chain([USUAL_REMOTE.to_owned()]).find(|name| names.contains(name));
        Ok(preferred.or_else(|| names.first().filter(|_| names.len() == 1).cloned()))
    }

    /// The remote that a branch follows.
    pub fn remote_of(&self, branch: &str) -> Option<String> {
        let is_named = |remote: &String| self.gix.remote_names().iter().any(|name| name == remote);
        self.config(&format!("branch.{branch}.remote")).filter(is_named)
    }

    /// Whether a fetch from `remote` gets only branches that are named one by one.
    pub fn follows_single_branches(&self, remote: &str) -> bool {
        let refspecs = self.gix.config_snapshot().plumbing().strings(format!("remote.{remote}.fetch").as_str());
        refspecs.is_some_and(|refspecs| !refspecs.iter().any(|refspec| refspec.contains(&b'*')))
    }

    /// The default remote, if the clone follows only some of its branches.
    pub fn narrow_remote(&self) -> Result<Option<String>> {
        Ok(self.default_remote()?.filter(|remote| self.follows_single_branches(remote)))
    }

    /// How to get what a clone lacks of its remote's branches.
    pub fn fetch_advice(&self) -> Result<String> {
        let deepen = if self.objects.is_shallow() { " --unshallow" } else { "" };
        Ok(match self.narrow_remote()?.as_deref().map(shell) {
            Some(remote) => format!(
                "this clone follows only some branches. Get the others:\n    git remote set-branches {remote} '*'\n    \
                 git fetch{deepen} {remote}\n    git remote set-head {remote} --auto"
            ),
            None if self.objects.is_shallow() => super::graph::UNSHALLOW.into(),
            None => "check the spelling, or get it:\n    git fetch --all".into(),
        })
    }

    /// The remote with this address, for a push that names the address instead of the remote.
    pub fn remote_at(&self, address: &str) -> Option<String> {
        let has_address = |name: &String| {
            let addresses = ["url", "pushurl"].map(|key| self.config_list(&format!("remote.{name}.{key}")));
            addresses.iter().flatten().any(|known| known == address)
        };
        self.remote_names().into_iter().find(has_address)
    }

    /// Who a commit made now would be by.
    pub fn author(&self) -> Person {
        let part = |variable: &str, key: &str| {
            let given = self.environment.text(variable);
            given.or_else(|| self.config(&format!("author.{key}"))).or_else(|| self.config(&format!("user.{key}")))
        };
        let email = part("GIT_AUTHOR_EMAIL", "email").or_else(|| self.environment.text("EMAIL"));
        Person { name: part("GIT_AUTHOR_NAME", "name").unwrap_or_default(), email: email.unwrap_or_default() }
    }

    /// The commits being merged into HEAD.
    pub fn merge_heads(&self) -> Result<Vec<Oid>> {
        let listed = match std::fs::read_to_string(self.git_dir().join("MERGE_HEAD")) {
            Ok(listed) => listed,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(Error::io("read MERGE_HEAD", error)),
        };
        let commit = |line: &str| {
            let peeled = parse_id(line).map(|id| self.objects.peel_to_commit(id)).transpose()?.flatten();
            peeled.ok_or_else(|| Error::usage("MERGE_HEAD names no commit").hint("start again:\n    git merge --abort"))
        };
        listed.lines().map(commit).collect()
    }
}

fn discover(environment: &Environment, trust: Option<Trust>) -> Result<gix::Repository> {
    // Objects are never read through this handle, so it need not count the packs, of which there may be thousands.
    let lean = |options: gix::open::Options| options.object_store_slots(gix::odb::store::init::Slots::Given(1));
    let enforcing = || lean(gix::open::Options::default()).with_enforced_trust(trust);
    let options = |options: gix::open::Options, _: Trust| if trust.is_some() { enforcing() } else { lean(options) };
    let limits_of_search = || gix::discover::upwards::Options::default().apply_environment();
    // From a relative path, gix mistakes where it is when that is inside a git directory.
    let found = match dot_git_in_disguise(environment) {
        Some(git_dir) => gix::ThreadSafeRepository::open_opts(git_dir, enforcing()),
        // gix reads the real environment, which is not that of another work tree.
        None if environment.get("GIT_DIR").is_none() && environment.get("GIT_WORK_TREE").is_none() => {
            gix::ThreadSafeRepository::discover_opts(&environment.here, limits_of_search(), options)
        }
        None => gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
            &environment.here,
            Default::default(),
            options,
        ),
    };
    found.map(|found| found.to_thread_local()).map_err(|error| {
        Error::usage(format!("no git repository can be opened here: {error}"))
            .hint("run this inside the repository that holds the board.")
    })
}

/// Fails unless git itself would work in `folder`, which belongs to another user.
fn require_trust(environment: &Environment, folder: &Path) -> Result<()> {
    let asked =
        std::process::Command::new("git").args(["rev-parse", "--git-dir"]).current_dir(&environment.here).output();
    if asked.is_ok_and(|answer| answer.status.success()) {
        return Ok(());
    }
    let folder = environment.here.join(folder);
    let folder = folder.canonicalize().unwrap_or(folder).display().to_string();
    Err(Error::usage(format!("the repository at {folder} belongs to another user, so git does not trust it")).hint(
        format!("if you trust that user, say so:\n    git config --global --add safe.directory {}", shell(&folder)),
    ))
}

/// `GIT_DIR`, if it is a `.git` that is spelt `.`, as for a server's hooks. gix would look for `./.git`.
fn dot_git_in_disguise(environment: &Environment) -> Option<PathBuf> {
    let given = PathBuf::from(environment.get("GIT_DIR")?);
    given.file_name().is_none().then(|| given.canonicalize().ok())?.filter(|real| real.ends_with(".git"))
}

/// The folders in `GIT_ALTERNATE_OBJECT_DIRECTORIES`, where git quotes those that hold the separator.
fn alternates(environment: &Environment) -> Result<Vec<PathBuf>> {
    let malformed = || Error::usage("GIT_ALTERNATE_OBJECT_DIRECTORIES is malformed");
    let separator = if cfg!(windows) { b';' } else { b':' };
    let listed = environment.get("GIT_ALTERNATE_OBJECT_DIRECTORIES").unwrap_or_default();
    let (mut rest, mut folders) = (listed.as_encoded_bytes(), Vec::new());
    while !rest.is_empty() {
        let end = if rest.starts_with(b"\"") { rest.len() } else { rest.find_byte(separator).unwrap_or(rest.len()) };
        let (folder, used) = gix::quote::ansi_c::undo(rest[..end].as_bstr()).map_err(|_| malformed())?;
        folders.push(folder.to_path().map_err(|_| malformed())?.to_owned());
        rest = rest.get(used + 1..).unwrap_or_default();
    }
    Ok(folders)
}
