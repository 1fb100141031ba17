//! What a clone records about its own branches: their settings, and the logs of where they and HEAD have been.

use std::time::Duration;

use super::{Oid, Repo, parse_id};
use crate::base::error::Result;

/// Git locks its configuration file for each change, and work trees share the file.
const TRIES_ON_A_LOCK: u32 = 20;

/// One move of a ref.
pub struct RefMove {
    pub to: Oid,
    /// As in "checkout: moving from main to topic".
    pub reason: String,
}

impl Repo {
    /// The moves of the ref with this full name, oldest first. It has none if git keeps no log of it.
    pub fn moves_of(&self, name: &str) -> Vec<RefMove> {
        let parse = |line: &str, place: usize| {
            let (head, reason) = line.split_once('\t')?;
            Some(RefMove { to: parse_id(head.split(' ').nth(place)?)?, reason: reason.to_owned() })
        };
        if self.uses_reftable() {
            let log = self.ask_git(&["log", "--walk-reflogs", "--format=%H%x09%gs", name, "--"]).ok().flatten();
            return log.unwrap_or_default().lines().rev().filter_map(|line| parse(line, 0)).collect();
        }
        let folder = if name == "HEAD" { self.git_dir() } else { self.common_dir() };
        let log = std::fs::read(folder.join("logs").join(name)).unwrap_or_default();
        String::from_utf8_lossy(&log).lines().filter_map(|line| parse(line, 1)).collect()
    }

    /// Whether git's configuration has the key at all, even with no value.
    pub fn has_config(&self, key: &str) -> bool {
        self.gix.config_snapshot().string(key).is_some()
    }

    /// Each branch that has the setting `branch.NAME.key`, with its value.
    pub fn branch_settings(&self, key: &str) -> Vec<(String, String)> {
        let config = self.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name("branch").into_iter().flatten();
        let setting = |section: gix::config::file::SectionRef<'_>| {
            Some((section.header().subsection_name()?.to_string(), section.value(key)?.to_string()))
        };
        sections.filter_map(setting).collect()
    }

    /// Git moves and deletes such a setting with its branch.
    pub fn set_branch_setting(&self, branch: &str, key: &str, value: Option<&str>) -> Result<()> {
        let key = format!("branch.{branch}.{key}");
        let change = match value {
            Some(value) => vec!["--replace-all", &key, value],
            None => vec!["--unset-all", &key],
        };
        let mut tries = 0;
        loop {
            let finished = self.git(["config", "--local"]).args(&change).finish()?;
            // Git fails without a word if there is nothing to unset.
            if finished.succeeded || value.is_none() && finished.stderr.is_empty() {
                return Ok(());
            }
            tries += 1;
            if tries == TRIES_ON_A_LOCK {
                return Err(finished.error("remember the branch's claim"));
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(5..50)));
        }
    }

    /// The commit that a file such as REBASE_HEAD names.
    pub fn commit_in_progress(&self, name: &str) -> Option<Oid> {
        if self.uses_reftable() {
            return parse_id(&self.ask_git(&["rev-parse", "-q", "--verify", name]).ok()??);
        }
        parse_id(std::fs::read_to_string(self.git_dir().join(name)).ok()?.trim())
    }
}
