//! The settings that a push is judged by, and where each comes from.

use std::path::Path;

use super::{Check, Health, Overlay};
use crate::base::words::count;
use crate::git::{Graph, Oid, Repo};
use crate::install::access::Permission;
use crate::install::{HookSide, access};
use crate::judge::Guard;
use crate::model::SETTINGS_FILE;
use crate::query::overview::Overview;
use crate::settings::{Mode, Settings};

const TOPIC: &str = "settings";

/// `landed` is the board branch, which rules once it exists.
pub fn check(guard: &Guard<'_>, here: &Overview, landed: Option<&Overview>, overlay: Option<&Path>) -> Vec<Check> {
    let ruling = landed.unwrap_or(here);
    let (settings, place) = (&ruling.settings, if landed.is_some() { "on the board branch" } else { "here" });
    let mut checks = vec![Check { details: values(guard, settings, overlay), ..file(ruling, place) }];
    let is_pending = here.settings.policy() != settings.policy();
    if here.broken_settings.is_some() && ruling.broken_settings.is_none() {
        checks.push(file(here, "here"));
    } else if is_pending {
        let found = format!("{SETTINGS_FILE} here differs from the board branch's, which the server goes by");
        checks.push(Check::weak(TOPIC, found, "if the change is yours, commit and push it. Otherwise pull."));
    }
    if settings.mode == Mode::Warn {
        checks.push(Check::weak(
            TOPIC,
            "`mode` is `warn`, so nothing is refused",
            "remove it once the warnings have stopped.",
        ));
    }
    match guard.repo.config_flag("kanban-guard.optIn") {
        Ok(true) if !ruling.has_settings => {
            let found =
                "git config kanban-guard.optIn is set and there are no settings, so pre-receive passes everything";
            checks.push(Check::weak(TOPIC, found, "run `kanban-guard init` in a clone, then commit and push."));
        }
        Ok(_) => {}
        Err(error) => checks.push(Check::of_error(Health::Broken, TOPIC, error)),
    }
    if settings.maintainers.is_empty() && (!is_pending || here.settings.maintainers.is_empty()) {
        let help = if here.has_settings {
            format!("add `maintainers: [HANDLE]` to {SETTINGS_FILE}.")
        } else {
            "run `kanban-guard init` in a clone to become one, then commit and push.".into()
        };
        checks.push(Check::weak("maintainers", "there are none, so anyone may loosen the rules", help));
    }
    checks
}

pub fn overlay(repo: &Repo, side: HookSide, overlay: &Overlay) -> Option<Check> {
    let fault = overlay.fault.clone().map(|fault| Check::of_error(Health::Broken, TOPIC, fault));
    let doubt = || access::doubt(repo, &overlay.path, Permission::Read).filter(|_| side == HookSide::Server);
    fault.or_else(|| doubt().map(|doubt| Check::of_error(Health::Weak, TOPIC, doubt)))
}

/// The guard ignores a `since` that it cannot find. `landed` is the board branch, with its tip.
pub fn since(repo: &Repo, here: &Overview, landed: Option<(&Overview, Oid)>) -> Option<Check> {
    let fault = |overview: &Overview, tip: Option<Oid>| {
        let since = overview.settings.since.as_ref()?;
        let what = match repo.objects.commit_by_prefix(since) {
            None => "names no commit in this repository",
            Some(commit) if Graph::new(&repo.objects).reaches(&[tip?], commit).ok()? => {
                return None;
            }
            Some(_) => "names a commit that the board branch lacks",
        };
        let help = if repo.objects.is_shallow() {
            "this clone is shallow, so look again after:\n    git fetch --unshallow"
        } else {
            "set it to the last commit of the board branch that is not to be judged."
        };
        Some(Check::weak(TOPIC, format!("`since: {since}` {what}"), help))
    };
    // A value that has not landed may name a commit that has not either.
    landed.and_then(|(overview, tip)| fault(overview, Some(tip))).or_else(|| fault(here, None))
}

fn file(overview: &Overview, place: &str) -> Check {
    match &overview.broken_settings {
        Some(why) => {
            let found = format!("{SETTINGS_FILE}:{} {place} cannot be read: {}", why.line, why.cause);
            Check::broken(TOPIC, found, &why.help)
        }
        None if overview.has_settings => Check::sound(TOPIC, format!("{SETTINGS_FILE} {place}")),
        None => Check::sound(TOPIC, format!("there is no {SETTINGS_FILE} {place}")),
    }
}

fn values(guard: &Guard<'_>, settings: &Settings, overlay: Option<&Path>) -> Vec<String> {
    let sets = |settings: &Settings, key: &str| settings.written.line(key).is_some();
    let line = |(key, words): (&str, Vec<String>)| {
        let origin = match overlay.filter(|_| guard.overlay.as_ref().is_some_and(|overlay| sets(overlay, key))) {
            Some(path) => path.display().to_string(),
            None if sets(settings, key) => SETTINGS_FILE.into(),
            None => "default".into(),
        };
        format!("{key}: {} ({origin})", if words.is_empty() { "none".into() } else { words.join(", ") })
    };
    in_words(settings).into_iter().map(line).collect()
}

/// Each key with its values. It takes the struct apart, so that a new key cannot be forgotten here.
fn in_words(settings: &Settings) -> Vec<(&'static str, Vec<String>)> {
    let Settings {
        boards,
        rules,
        mode,
        since,
        maintainers,
        actors,
        acceptance_owner,
        unguarded,
        stamp,
        squash,
        strict_pusher,
        signers,
        branch: _,
        audit,
        written: _,
    } = settings;
    vec![
        ("boards", boards.iter().map(|board| format!("{} at {}/", board.name(), board.root())).collect()),
        ("rules", rules.iter().map(|(rule, level)| format!("{} {}", rule.name(), level.name())).collect()),
        ("mode", vec![if *mode == Mode::Warn { "warn" } else { "enforce" }.into()]),
        ("since", since.iter().cloned().collect()),
        ("maintainers", maintainers.clone()),
        ("actors", actors.iter().map(|actor| format!("{} is {}", actor.handle, actor.aliases.join(" or "))).collect()),
        ("acceptance_owner", acceptance_owner.iter().cloned().collect()),
        ("unguarded", unguarded.clone()),
        ("stamp", vec![stamp.to_string()]),
        ("squash", vec![squash.to_string()]),
        ("strict_pusher", vec![strict_pusher.to_string()]),
        (
            "signers",
            signers.iter().map(|signer| format!("{} has {}", signer.handle, count(signer.keys.len(), "key"))).collect(),
        ),
        ("audit", vec![audit.to_string()]),
    ]
}
