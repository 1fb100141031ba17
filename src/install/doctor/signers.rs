//! Whose authority rests on no more than an author's name.

use super::{Check, Health};
use crate::audit::Audit;
use crate::base::error::Result;
use crate::base::words::list;
use crate::boards::Stage;
use crate::git::PublicKey;
use crate::judge::{CheckSource, Guard, load_source};
use crate::model::SETTINGS_FILE;
use crate::model::identity::same_handle;
use crate::model::signing::has_keys;
use crate::query::board::OpenBoard;
use crate::query::overview::Overview;

const TOPIC: &str = "signers";

/// `overview` is that of `source`.
pub fn check(guard: &Guard<'_>, overview: &Overview, source: CheckSource) -> Result<Vec<Check>> {
    let (repo, signers, owners) = (guard.repo, &overview.settings.signers, acceptance_owners(guard, source)?);
    let mut keyless: Vec<&str> = Vec::new();
    for handle in overview.settings.maintainers.iter().chain(&owners).filter(|handle| !has_keys(signers, handle)) {
        if !keyless.iter().any(|known| same_handle(known, handle)) {
            keyless.push(handle);
        }
    }
    let (person, roster) = (repo.author(), overview.roster());
    let user = roster.author(&person);
    let mut checks = Vec::new();
    if !keyless.is_empty() {
        let verb = if keyless.len() == 1 { "has" } else { "have" };
        let found = format!("{} {verb} no key, so no signature is asked for", list(&keyless, "and"));
        let own = keyless.iter().find(|handle| user.is(handle));
        let key =
            own.and(PublicKey::of_user(repo)).map_or_else(|| "THE LINE OF A .pub FILE".into(), |key| key.to_string());
        let handle = serde_json::Value::from(*own.unwrap_or(&keyless[0]));
        let help = format!("have a maintainer add SSH keys to {SETTINGS_FILE}:\nsigners:\n  {handle}: [\"{key}\"]");
        // On a server with a hook, the pusher's name may be proof enough.
        let health = if overview.settings.audit || !signers.is_empty() { Health::Weak } else { Health::Sound };
        checks.push(Check { health, ..Check::weak(TOPIC, found, help) });
    }
    if let Some(own) = signers.iter().find(|signer| user.is(&signer.handle) && !signer.keys.is_empty()) {
        checks.push(match PublicKey::of_user(repo) {
            Some(key) if own.keys.contains(&key) => Check::sound(TOPIC, format!("git has a key of {}", own.handle)),
            _ => Check::weak(
                TOPIC,
                format!("git config `user.signingKey` names none of the keys of {}", own.handle),
                "set it to the file of one that `signers` lists, and `gpg.format` to `ssh`.",
            ),
        });
    }
    Ok(checks)
}

/// Those who alone may accept some open item.
fn acceptance_owners(guard: &Guard<'_>, source: CheckSource) -> Result<Vec<String>> {
    let ((scope, tree), mut owners) = (load_source(guard, source)?, Vec::new());
    for board in scope.reader(&guard.repo.objects, guard.threads).boards(tree) {
        let Some(board) = OpenBoard::read(guard.repo, board?, &Audit::default())? else { continue };
        let open = board
            .cards
            .iter()
            .map(|item| &item.summary.card)
            .filter(|card| ![Stage::Done, Stage::Dropped].contains(&card.stage));
        owners.extend(open.filter_map(|card| card.acceptance_owner.clone()));
    }
    Ok(owners)
}
