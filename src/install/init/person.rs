//! The handle of whoever runs `init`.

use crate::base::error::{Error, Result};
use crate::git::Person;
use crate::query::overview::Overview;

/// The handle that the boards know `person` by, else a new one.
pub fn handle(overview: &Overview, person: &Person) -> Result<String> {
    overview.roster().author(person).handle.map_or_else(|| new_handle(person), |known| Ok(known.into()))
}

/// From the address, else from the name. Forges put a number and a plus sign before the login in private addresses.
fn new_handle(person: &Person) -> Result<String> {
    let local_part = person.email.split('@').next().unwrap_or_default();
    let login = local_part.split('+').find(|part| part.contains(char::is_alphabetic)).unwrap_or(&person.name);
    let words: Vec<&str> =
        login.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        return Err(Error::usage("git does not know who you are, so nobody can be made the maintainer")
            .hint("set `user.name` and `user.email` with `git config`, then run this again."));
    }
    Ok(words.join("-").to_lowercase())
}
