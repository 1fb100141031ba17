//! The command line of the git that called a hook, which is the only sign of an amend.

use std::path::Path;

/// Hook managers and shells may stand between git and the guard.
const ANCESTORS_SEARCHED: usize = 12;

/// The options of `git commit` whose value is the next word.
const TAKES_VALUE: [&str; 14] = [
    "--message",
    "--file",
    "--reuse-message",
    "--reedit-message",
    "--fixup",
    "--squash",
    "--author",
    "--date",
    "--template",
    "--cleanup",
    "--trailer",
    "--pathspec-from-file",
    "--unified",
    "--inter-hunk-context",
];
/// The same for git's own options, before the command.
const GIT_TAKES_VALUE: [&str; 7] =
    ["-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];

/// `None` unless the nearest git among this process's ancestors is `git commit`; else whether it amends.
pub fn commit_amends(repo: &crate::git::Repo) -> Option<bool> {
    let mut pid = parent_of(std::process::id())?;
    for _ in 0..ANCESTORS_SEARCHED {
        let words = command_line(pid)?;
        let program = words.first().and_then(|program| Path::new(program).file_stem()?.to_str());
        match program {
            Some("git") => return amends(&words[1..], &|name| repo.config(&format!("alias.{name}"))),
            Some("git-commit") => return Some(has_amend(&words[1..])),
            _ => pid = parent_of(pid).filter(|pid| *pid > 1)?,
        }
    }
    None
}

/// Some versions of git run an alias in the same process, so the command line may still show its name.
fn amends(words: &[String], alias: &dyn Fn(&str) -> Option<String>) -> Option<bool> {
    let mut words = words.to_vec();
    for _ in 0..ANCESTORS_SEARCHED {
        let mut at = 0;
        while words.get(at)?.starts_with('-') {
            at += if GIT_TAKES_VALUE.contains(&words[at].as_str()) { 2 } else { 1 };
        }
        if words[at] == "commit" {
            return Some(has_amend(&words[at + 1..]));
        }
        words.splice(..=at, shlex::split(&alias(&words[at])?)?);
    }
    None
}

fn has_amend(options: &[String]) -> bool {
    let abbreviates = |word: &str, option: &str, shortest: usize| word.len() >= shortest && option.starts_with(word);
    let (mut words, mut amends) = (options.iter().map(String::as_str), false);
    while let Some(word) = words.next().filter(|word| *word != "--") {
        let takes_value = match word.strip_prefix('-') {
            Some(long) if long.starts_with('-') => TAKES_VALUE.iter().any(|option| abbreviates(word, option, 4)),
            Some(letters) => letters
                .find(['m', 'F', 'C', 'c', 't', 'S', 'u'])
                .is_some_and(|at| ["m", "F", "C", "c", "t"].contains(&&letters[at..])),
            None => false,
        };
        if takes_value {
            words.next();
        } else if abbreviates(word, "--amend", 4) || abbreviates(word, "--no-amend", 7) {
            amends = !word.starts_with("--no-");
        }
    }
    amends
}

#[cfg(target_os = "linux")]
fn parent_of(pid: u32) -> Option<u32> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

#[cfg(target_os = "linux")]
fn command_line(pid: u32) -> Option<Vec<String>> {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect())
}

#[cfg(not(target_os = "linux"))]
fn parent_of(pid: u32) -> Option<u32> {
    ps("ppid=", pid)?.trim().parse().ok()
}

/// `ps` does not show where an argument ends, so a message that holds ` --amend ` reads as an amend.
#[cfg(not(target_os = "linux"))]
fn command_line(pid: u32) -> Option<Vec<String>> {
    Some(ps("args=", pid)?.split_whitespace().map(str::to_owned).collect())
}

#[cfg(not(target_os = "linux"))]
fn ps(column: &str, pid: u32) -> Option<String> {
    let output =
        std::process::Command::new("/bin/ps").args(["-ww", "-o", column, "-p", &pid.to_string()]).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<bool> {
        amends(&shlex::split(line).unwrap(), &|name| (name == "fix").then(|| "commit --amen".to_owned()))
    }

    #[test]
    fn amends_are_seen_however_written() {
        for line in
            ["commit --amend", "-c a=b -C . commit -a --am", "commit -mtext --amend", "fix -a", "commit -Sm --amend"]
        {
            assert_eq!(read(line), Some(true), "{line}");
        }
    }

    #[test]
    fn look_alikes_are_no_amends() {
        for line in [
            "commit -m --amend",
            "commit -am --amend",
            "commit --mess --amend",
            "commit -- --amend",
            "commit --amend --no-amend",
        ] {
            assert_eq!(read(line), Some(false), "{line}");
        }
        assert_eq!(read("merge --amend"), None);
    }
}
