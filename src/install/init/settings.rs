//! The first `.kanban-guard.yaml`.

use super::quoted;
use crate::git::{Oid, Person};

/// Settings that make `person` the maintainer. `boards` is that setting, where the guard needs it.
pub fn text(handle: &str, person: &Person, since: Option<Oid>, boards: Option<String>) -> String {
    let boards = boards.map(|boards| format!("\n# Where the boards are, from the top of the repository.\n{boards}\n"));
    let (handle, alias) = (quoted(handle), quoted(if person.email.is_empty() { &person.name } else { &person.email }));
    let since = since.map(|head| {
        format!("\n# This commit and its ancestors are older than the guard, and are not judged.\nsince: \"{head}\"\n")
    });
    format!(
        "# Only a maintainer may change this file or the board's configuration, or override a rule.\n\
         maintainers: [{handle}]\n\n\
         # The e-mail addresses, names and forge logins that stand for each handle.\n\
         actors:\n  {handle}: [{alias}]\n{}{}",
        boards.unwrap_or_default(),
        since.unwrap_or_default()
    )
}
