//! The program that serves a repository, and what it leaves open that no hook can close.

use std::path::Path;

use super::{Check, Health};
use crate::base::error::Result;
use crate::git::Repo;
use crate::install::HookSide;
use crate::install::files::{mentions, real};
use crate::install::site::{HookSite, is_gitlab};
use crate::model::signing::has_keys;
use crate::settings::Settings;

const PUSHER: &str = "KANBAN_GUARD_PUSHER";

/// Told by the files that each leaves in or near a repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    PlainGit,
    /// Or a Forgejo that still writes its hooks into each repository.
    Gitea,
    /// With one folder of hooks for all repositories.
    Forgejo,
    GitLab,
    Gitolite,
    Bitbucket,
}

impl Host {
    pub fn of(repo: &Repo) -> Self {
        let git_dir = real(repo.common_dir());
        let has_own_hook = |folder: &Path| folder.join("hooks/pre-receive.d/gitea").is_file();
        let has_forgejos_home = |folder: &Path| {
            folder.ends_with("forgejo-repositories")
                || ["home", "data/home", "gitea/home"].iter().any(|home| has_own_hook(&folder.join(home)))
        };
        if is_gitlab(&git_dir) {
            Self::GitLab
        } else if has_own_hook(&git_dir) {
            Self::Gitea
        } else if git_dir.ancestors().any(has_forgejos_home) {
            Self::Forgejo
        } else if mentions(&git_dir.join("hooks/update"), "Gitolite") {
            Self::Gitolite
        } else if git_dir.join("repository-config").is_file() {
            Self::Bitbucket
        } else {
            Self::PlainGit
        }
    }

    /// Its name, and the variable in which it names the pusher.
    fn forge(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::PlainGit => None,
            Self::Gitea => Some(("Gitea", "GITEA_PUSHER_NAME")),
            Self::Forgejo => Some(("Forgejo", "GITEA_PUSHER_NAME")),
            Self::GitLab => Some(("GitLab", "GL_USERNAME")),
            Self::Gitolite => Some(("gitolite", "GL_USER")),
            Self::Bitbucket => Some(("Bitbucket", "BB_USER_NAME")),
        }
    }
}

pub fn check_server(repo: &Repo, settings: &Settings) -> Result<[Check; 2]> {
    let host = Host::of(repo);
    Ok([pusher(repo, host, settings)?, force_pushes(repo, host, settings)])
}

fn pusher(repo: &Repo, host: Host, settings: &Settings) -> Result<Check> {
    let topic = "pusher";
    if let Some((forge, variable)) = host.forge() {
        let found = format!("{forge} names the pusher in {variable}");
        return Ok(match host {
            Host::GitLab => Check {
                details: vec!["a deploy key counts as the user who made it, so no maintainer should make one".into()],
                ..Check::sound(topic, found)
            },
            _ => Check::sound(topic, found),
        });
    }
    let hooks = HookSite::of(repo, HookSide::Server)?.hooks(HookSide::Server).into_iter().map(|hook| hook.path);
    let keys = repo.environment.home.iter().map(|home| home.join(".ssh/authorized_keys"));
    let Settings { maintainers, signers, .. } = settings;
    let all_sign = !maintainers.is_empty() && maintainers.iter().all(|handle| has_keys(signers, handle));
    Ok(match keys.chain(hooks).find(|file| mentions(file, PUSHER)) {
        Some(file) => Check::sound(topic, format!("{} sets {PUSHER}", file.display())),
        None if all_sign => Check::sound(topic, "nothing here names the pusher, but every maintainer must sign"),
        None => Check::weak(
            topic,
            "nothing here names the pusher, so anyone can accept a story or change the rules in another's name",
            format!(
                "have sshd set {PUSHER} for each key, as docs/servers.md shows.\n\
                 Or give the maintainers and acceptance owners keys under `signers` in the settings."
            ),
        ),
    })
}

fn force_pushes(repo: &Repo, host: Host, settings: &Settings) -> Check {
    let topic = "force-pushes";
    match (repo.config_flag("receive.denyNonFastForwards"), host.forge()) {
        (Err(error), _) => Check::of_error(Health::Broken, topic, error),
        (Ok(true), _) => Check::sound(topic, "git refuses them"),
        (Ok(false), _) if !settings.maintainers.is_empty() => {
            Check::sound(topic, "need a maintainer's override, on the board branch and the default branch")
        }
        (Ok(false), Some((forge, _))) => Check::sound(
            topic,
            format!("are up to {forge}'s rules for the board branch, which cannot be seen from here"),
        ),
        (Ok(false), None) => Check::weak(
            topic,
            "are allowed, and one that keeps the board may still rewrite the rest of the history",
            "name `maintainers` in the settings, or deny them on every branch:\n    git config receive.denyNonFastForwards true",
        ),
    }
}

/// Jujutsu writes its commits into the git repository itself.
pub fn check_jj(repo: &Repo) -> Option<Check> {
    repo.work_dir()?.join(".jj").is_dir().then(|| {
        Check::weak(
            "jj",
            "jj runs no git hooks, so its commits are not judged here, and its work is not stamped with a claim",
            "put the claim's `Kanban-Claim:` line in the description yourself, and before `jj git push` run:\n    \
             kanban-guard check-range",
        )
    })
}
