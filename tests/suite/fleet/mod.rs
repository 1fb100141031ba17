//! `fleet`, `clean` and `wait`, with scripts for agents.

mod attempts;
mod cleaning;
mod sharing;
mod soak;
mod stopping;
mod waiting;

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::llm::{path, story};
use crate::support::{BINARY, Checkout, Forge, Ran};

/// What every agent's script may call.
const PRELUDE: &str = r#"
await() { n=0; until eval "$1"; do n=$((n + 1)); [ $n -lt 1200 ] || exit 99; sleep 0.1; done; }
commit() { echo "$1" >>"$1"; git add "$1"; git commit -qm "Add $1"; }
hand_in() { git push -q; kanban-guard move --to in-review --tick all --evidence Tested; }
"#;

/// A server on which the first so many stories are ready, and no other.
fn board_of(stories: usize, more: &[(&str, &str)]) -> Forge {
    let story = |number: usize| {
        let id = format!("WB-{number:03}");
        (path(&id), story(&id, &[("status", if number <= stories { "ready" } else { "backlog" })]))
    };
    let files: Vec<_> = (1..=stories.max(2)).map(story).collect();
    Forge::llm(&files.iter().map(|(path, text)| (&**path, &**text)).chain(more.iter().copied()).collect::<Vec<_>>())
}

/// `options` are separated by spaces.
fn fleet(clone: &Checkout<'_>, options: &str, script: &str) -> Command {
    let mut command = clone.command(BINARY);
    command.arg("fleet").args(options.split_whitespace()).args(["--", "sh", "-ec", &format!("{PRELUDE}{script}")]);
    command
}

/// A fleet, until it has nothing to do.
fn night(clone: &Checkout<'_>, options: &str, script: &str) -> Ran {
    Ran::of(&mut fleet(clone, &format!("--until-idle {options}"), script))
}

/// Where a clone's fleet has its work trees.
fn work_folder(clone: &Checkout<'_>) -> PathBuf {
    format!("{}-work", clone.dir.display()).into()
}

fn landed(forge: &Forge, id: &str) -> String {
    forge.git(&["show", &format!("main:{}", path(id))]).ok().stdout
}

fn field(forge: &Forge, id: &str, key: &str) -> String {
    landed(forge, id).lines().find_map(|line| line.strip_prefix(&format!("{key}: "))).expect(key).to_owned()
}

fn branches(forge: &Forge) -> Vec<String> {
    forge.git(&["branch", "--format=%(refname:short)"]).ok().stdout.lines().map(str::to_owned).collect()
}

/// A file in the home folder, or nothing.
fn noted(forge: &Forge, name: &str) -> String {
    std::fs::read_to_string(forge.home().join(name)).unwrap_or_default()
}

/// A process that has ended is not alive, even where nobody collects it.
fn is_alive(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    !stat.contains(") Z ") && Ran::of(Command::new("sh").args(["-c", &format!("kill -0 {pid}")])).code == 0
}

#[track_caller]
fn soon(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// A command that runs beside the test, and no longer than it.
struct Background {
    child: Child,
    output: tempfile::NamedTempFile,
}

impl Background {
    fn start(command: &mut Command) -> Self {
        let output = tempfile::NamedTempFile::new().unwrap();
        let stream = || File::options().append(true).open(output.path()).unwrap();
        Self { child: command.stdin(Stdio::null()).stdout(stream()).stderr(stream()).spawn().unwrap(), output }
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.output.path()).unwrap()
    }

    fn events(&self) -> Vec<Value> {
        self.text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn signal(&self, name: &str) {
        Ran::of(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())])).ok();
    }

    #[track_caller]
    fn await_text(&self, words: &str) {
        soon(&format!("it says {words:?}"), || self.text().contains(words));
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    fn end(&mut self) -> Ran {
        soon("it ends", || self.has_ended());
        Ran { code: self.child.wait().unwrap().code().unwrap_or(-1), stdout: self.text(), stderr: String::new() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
