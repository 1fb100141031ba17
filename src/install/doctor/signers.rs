//! Whose authority rests on no more than an author's name.

use super::Check;
use crate::base::words::list;
use crate::git::{PublicKey, Repo};
use crate::model::SETTINGS_FILE;
use crate::model::identity::same_handle;
use crate::model::signing::has_keys;
use crate::query::overview::Overview;

const TOPIC: &str = "signers";

/// `owners` are the acceptance owners of the open items.
pub fn check(repo: &Repo, overview: &Overview, owners: &[String]) -> Vec<Check> {
    let signers = &overview.settings.signers;
    let mut keyless: Vec<&str> = Vec::new();
    for handle in overview.settings.maintainers.iter().chain(owners).filter(|handle| !has_keys(signers, handle)) {
        if !keyless.iter().any(|known| same_handle(known, handle)) {
            keyless.push(handle);
        }
    }
    let (person, roster) = (repo.author(), overview.roster());
    let user = roster.author(&person);
    let mut checks = Vec::new();
    if !keyless.is_empty() {
        let verb = if keyless.len() == 1 { "has" } else { "have" };
        let found = format!("{} {verb} no key, so an author's name is taken as proof", list(&keyless, "and"));
        let own = keyless.iter().find(|handle| user.is(handle));
        let key = own.and(signing_key(repo)).map_or_else(|| "THE LINE OF A .pub FILE".into(), |key| key.to_string());
        let handle = serde_json::Value::from(*own.unwrap_or(&keyless[0]));
        let help = format!("have a maintainer add SSH keys to {SETTINGS_FILE}:\nsigners:\n  {handle}: [\"{key}\"]");
        checks.push(Check::weak(TOPIC, found, help));
    }
    if let Some(own) = signers.iter().find(|signer| user.is(&signer.handle) && !signer.keys.is_empty()) {
        checks.push(match signing_key(repo) {
            Some(key) if own.keys.contains(&key) => Check::sound(TOPIC, format!("git has a key of {}", own.handle)),
            _ => Check::weak(
                TOPIC,
                format!("git config `user.signingKey` names none of the keys of {}", own.handle),
                "set it to the file of one that `signers` lists, and `gpg.format` to `ssh`.",
            ),
        });
    }
    checks
}

/// `user.signingKey` is a key itself, or the file of either half of one.
fn signing_key(repo: &Repo) -> Option<PublicKey> {
    let (value, path) = repo.config("user.signingKey").zip(repo.config_path("user.signingKey"))?;
    let public = if value.ends_with(".pub") { path } else { path.with_added_extension("pub") };
    let literal = value.strip_prefix("key::").unwrap_or(&value);
    PublicKey::parse(literal).ok().or_else(|| PublicKey::parse(&std::fs::read_to_string(public).ok()?).ok())
}
