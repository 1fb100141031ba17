use std::path::PathBuf;
use std::process::Command;

use chrono::TimeDelta;

use super::{BINARY, Forge, Ran, ZERO, write_script};

/// One person's or agent's clone.
pub struct Checkout<'a> {
    pub forge: &'a Forge,
    pub dir: PathBuf,
    pub who: String,
}

impl Checkout<'_> {
    pub fn command(&self, program: &str) -> Command {
        self.forge.command(program, &self.dir, &self.who)
    }

    pub fn git(&self, args: &[&str]) -> Ran {
        Ran::of(self.command("git").args(args))
    }

    pub fn guard(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(BINARY).args(args))
    }

    /// Runs shell commands, stopping at the first that fails.
    pub fn sh(&self, script: &str) -> Ran {
        Ran::of(self.command("sh").args(["-ec", script]))
    }

    /// Runs shell commands that must succeed.
    #[track_caller]
    pub fn run(&self, script: &str) -> &Self {
        self.sh(script).ok();
        self
    }

    pub fn with_hooks(self) -> Self {
        for hook in ["pre-commit", "commit-msg", "pre-push"] {
            write_script(&self.dir.join(".git/hooks").join(hook), &format!("exec '{BINARY}' {hook} \"$@\""));
        }
        self
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "no {old:?} in:\n{text}");
        self.write(path, text.replacen(old, new, 1))
    }

    pub fn remove(&self, path: &str) -> &Self {
        self.git(&["rm", "-qrf", "--", path]).ok();
        self
    }

    pub fn rename(&self, old: &str, new: &str) -> &Self {
        std::fs::create_dir_all(self.dir.join(new).parent().unwrap()).unwrap();
        std::fs::rename(self.dir.join(old), self.dir.join(new)).unwrap();
        self
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"]).ok().stdout.trim().to_owned()
    }

    /// Commits everything, skipping the hooks as a hurried agent does.
    #[track_caller]
    pub fn commit(&self, message: &str) -> &Self {
        self.forge.wait(TimeDelta::seconds(1));
        self.git(&["add", "-A"]).ok();
        self.git(&["commit", "-q", "--no-verify", "--allow-empty", "-m", message]).ok();
        self
    }

    /// Commits a change outside the board.
    pub fn work(&self, message: &str) -> &Self {
        self.write(&format!("src/{}-{}.txt", self.who, self.forge.time(0).replace(':', "")), message).commit(message)
    }

    /// Stands on the server's `main`, dropping whatever else there was.
    pub fn sync(&self) -> &Self {
        self.run("git fetch -q; git checkout -qf -B main origin/main; git clean -qfd")
    }

    /// Merges `revision` after a fetch; `resolve` may change any file before the merge is committed.
    #[track_caller]
    pub fn merge(&self, revision: &str, resolve: impl FnOnce(&Self)) -> &Self {
        self.run("git fetch -q").git(&[
            "merge",
            "-q",
            "--no-ff",
            "--no-commit",
            "--allow-unrelated-histories",
            revision,
        ]);
        assert!(self.dir.join(".git/MERGE_HEAD").exists(), "there is nothing to merge");
        resolve(self);
        self.commit(&format!("Merge {revision}"))
    }

    /// Pushes HEAD to `main`, skipping the local hook.
    pub fn push(&self) -> Ran {
        self.push_to("HEAD:refs/heads/main")
    }

    pub fn push_to(&self, refspec: &str) -> Ran {
        self.git(&["push", "-q", "--no-verify", "origin", refspec])
    }

    /// Pushes HEAD to `main`, and makes sure that `check-range` and the server agree. Gives the output of `check-range`.
    #[track_caller]
    pub fn land(&self) -> Ran {
        let base = self.forge.tip("refs/heads/main");
        if base != ZERO {
            self.run("git fetch -q");
        }
        let (ci, server) = (self.guard(&["check-range", &base, "HEAD"]), self.push());
        assert_agree(&ci, &server);
        assert_eq!(self.forge.tip("refs/heads/main") == self.head(), ci.code == 0, "{}", server.text());
        ci
    }

    /// Pushes HEAD to a side branch, and makes sure that `pre-push` and the server agree. `check-range` must find at
    /// least their errors: it cannot know which commits another branch already holds. Gives the server's output.
    #[track_caller]
    pub fn land_on(&self, branch: &str) -> Ran {
        let name = format!("refs/heads/{branch}");
        let update = format!("HEAD {} {name} {}", self.run("git fetch -q").head(), self.forge.tip(&name));
        let hook = self.sh(&format!("echo '{update}' | '{BINARY}' pre-push origin"));
        let ci = self.guard(&["check-range", &self.forge.tip("refs/heads/main"), "HEAD"]);
        let server = self.push_to(&format!("HEAD:{name}"));
        assert_agree(&hook, &server);
        let is_found = |rule: &String| ci.rules("error").contains(rule);
        assert!(server.rules("error").iter().all(is_found), "CI misses an error:\n{}\n{}", ci.text(), server.text());
        server
    }

    /// The same clone in the hands of someone else.
    pub fn by(&self, who: &str) -> Self {
        Self { forge: self.forge, dir: self.dir.clone(), who: who.to_owned() }
    }

    /// Submits the work tree's change, then puts this clone and the server back, so that many cases can share them.
    #[track_caller]
    pub fn attempt(&self) -> Ran {
        let ran = self.submit("Change the board");
        self.run("git reset -q --hard HEAD~");
        if ran.code == 0 {
            self.forge.git(&["update-ref", "refs/heads/main", "main~"]).ok();
            self.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]).ok();
        }
        ran
    }

    /// Commits the work tree's change and pushes it to the branch in hand, and makes sure that every judge agrees.
    #[track_caller]
    pub fn submit(&self, message: &str) -> Ran {
        let local = self.run("git add -A").guard(&["pre-commit"]);
        let head = std::fs::read_to_string(self.dir.join(".git/HEAD")).unwrap_or_default();
        self.commit(message);
        match head.trim().strip_prefix("ref: refs/heads/").filter(|branch| *branch != "main") {
            None => {
                let landed = self.land();
                assert_agree(&local, &landed);
                landed
            }
            Some(branch) => {
                // Only a push tells where a commit goes, so a side branch may draw more warnings.
                let pushed = self.land_on(branch);
                assert_eq!(local.rules("error"), pushed.rules("error"), "{}\n{}", local.text(), pushed.text());
                pushed
            }
        }
    }
}

#[track_caller]
fn assert_agree(a: &Ran, b: &Ran) {
    assert_eq!(a.verdict(), b.verdict(), "two verdicts on one change:\n{}\n{}", a.text(), b.text());
}
