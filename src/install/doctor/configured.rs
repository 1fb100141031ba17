//! Hooks that are set in git's configuration, which git runs from version 2.54:
//!
//! ```text
//! [hook "guard"]
//!     event = pre-commit
//!     command = kanban-guard pre-commit
//! ```

use std::collections::BTreeMap;

use super::Check;
use crate::base::error::Result;
use crate::git::Repo;

#[derive(Default)]
struct ConfiguredHook<'a> {
    command: &'a str,
    events: Vec<&'a str>,
}

/// The state of the configured hook that calls the guard on `event`, if there is one.
pub fn check(repo: &Repo, event: &'static str) -> Result<Option<Check>> {
    let listed = repo.ask_git(&["config", "-z", "--get-regexp", r"^hook\."])?.unwrap_or_default();
    let calls_guard = |entry: &ConfiguredHook<'_>| {
        entry.events.contains(&event) && entry.command.contains("kanban-guard") && entry.command.contains(event)
    };
    let mut disabled = None;
    for (name, _) in entries(&listed).into_iter().filter(|(_, entry)| calls_guard(entry)) {
        let found = format!("git config hook.{name}.command calls the guard");
        if let Some(switch) = [name, event].into_iter().find_map(|name| switched_off(repo, name)) {
            disabled = Some(Check::broken(event, format!("{found}, but {switch} is false"), "unset that key."));
        } else if repo.ask_git(&["hook", "list", event]).is_err() {
            let found = format!("{found}, but this git is too old to run it");
            return Ok(Some(Check::broken(event, found, "get git 2.54 or later, or run `kanban-guard install`.")));
        } else {
            return Ok(Some(Check::sound(event, found)));
        }
    }
    Ok(disabled)
}

/// By name, from the output of `git config -z`. The last command wins, and an empty event clears those before it.
fn entries(listed: &str) -> BTreeMap<&str, ConfiguredHook<'_>> {
    let mut entries = BTreeMap::<_, ConfiguredHook<'_>>::new();
    for (key, value) in listed.split('\0').filter_map(|pair| pair.split_once('\n')) {
        match key.strip_prefix("hook.").and_then(|rest| rest.rsplit_once('.')) {
            Some((name, "command")) => entries.entry(name).or_default().command = value,
            Some((name, "event")) if value.is_empty() => entries.entry(name).or_default().events.clear(),
            Some((name, "event")) => entries.entry(name).or_default().events.push(value),
            _ => {}
        }
    }
    entries
}

/// The key that turns off the hook, or the event, of this name.
fn switched_off(repo: &Repo, name: &str) -> Option<String> {
    let key = format!("hook.{name}.enabled");
    let value = repo.ask_git(&["config", "--type=bool", "--get", &key]).ok()??;
    (value == "false").then_some(key)
}
