//! Taking the guard up and leaving it: on a laptop, on a server and in CI.

mod ci_events;
mod ci_formats;
mod doctor;
mod earlier_hooks;
mod format_two;
mod init;
mod init_forge;
mod install;
mod install_script;
mod released;
mod servers;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::llm::{ONE, TWO};
use crate::support::{BINARY, Checkout, Forge, Ran};

const JUMP: &[&str] = &["illegal-transition"];

impl Checkout<'_> {
    fn installed(self) -> Self {
        self.guard(&["install"]).ok();
        self
    }

    /// Moves a ready story straight to done.
    fn jump_to_done(&self) -> &Self {
        self.prove(ONE).close(ONE)
    }

    /// Commits everything with the hooks on.
    fn commit_hooked(&self) -> Ran {
        self.sh("git add -A; git commit -qm Change")
    }

    /// Makes sure that each of the three hooks runs the guard, and leaves the clone on the server's `main`.
    #[track_caller]
    fn assert_guarded(&self) {
        self.jump_to_done().git(&["commit", "-qam", "Jump"]).refused(JUMP);
        self.git(&["commit", "-qam", "Jump", "--no-verify"]).ok();
        self.forge.unguarded(|| self.git(&["push", "-q", "origin", "HEAD:main"]).refused(JUMP));
        self.run("git reset -q --hard HEAD~").note(TWO, "seen");
        self.git(&["commit", "-qam", "Kanban-Claim: WB-404 generation=1"]).refused(&["unknown-claim"]);
        self.run("git reset -q --hard");
    }

    /// Runs the commands in a message, which are the lines indented so far.
    #[track_caller]
    fn run_indented(&self, message: &str, spaces: usize) {
        let indent = " ".repeat(spaces);
        self.run(&message.lines().filter(|line| line.starts_with(&indent)).collect::<Vec<_>>().join("\n"));
    }

    fn guard_with(&self, variables: &[(&str, &str)], args: &[&str]) -> Ran {
        Ran::of(self.command(BINARY).envs(variables.iter().copied()).args(args))
    }
}

fn on_server(forge: &Forge, args: &[&str]) -> Ran {
    Ran::of(forge.command(BINARY, &forge.server, "admin").args(args))
}

/// Every file under `folder`, with its mode and its bytes or the target of its link.
fn contents(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let about = path.symlink_metadata().unwrap();
        if about.is_dir() {
            found.extend(contents(&path));
        } else {
            let link = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
            found.insert(path.clone(), (about.permissions().mode(), link.or_else(|_| fs::read(&path)).unwrap()));
        }
    }
    found
}
