//! Who did it: authors and pushers as the handles that boards use.

use super::SETTINGS_FILE;
use super::finding::Finding;
use super::remedy::Remedy;
use super::rules::Rule;
use super::signing::Attestation;
use super::trailers;
use crate::git::{Commit, Person};

/// A handle, and the names, e-mail addresses and forge logins that stand for it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Member {
    pub handle: String,
    pub aliases: Vec<String>,
}

/// Handles are compared without regard to case.
pub fn same_handle(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || !(a.is_ascii() && b.is_ascii()) && a.to_lowercase() == b.to_lowercase()
}

/// Everyone that the settings and the boards' registries name.
#[derive(Clone)]
pub struct Roster<'a> {
    /// The `actors` setting.
    pub actors: &'a [Member],
    pub maintainers: &'a [String],
    pub registry: Vec<&'a Member>,
}

impl<'a> Roster<'a> {
    pub fn author(&self, person: &'a Person) -> Identity<'a> {
        self.identify(&person.name, &person.email)
    }

    /// Who made `commit`: the agent that it names, else its author.
    pub fn actor_of(&self, commit: &'a Commit) -> Identity<'a> {
        self.actor(&commit.author, trailers::agent(&commit.message))
    }

    /// `person`, acting as `agent` if one is named. An agent has no authority, and cannot act as another.
    pub fn actor(&self, person: &'a Person, agent: Option<&'a str>) -> Identity<'a> {
        let author = self.author(person);
        let Some(agent) = agent else { return author };
        let handle = if author.is_only_an_agent() { author.handle } else { Some(agent) };
        Identity { handle, is_agent: true, ..Identity::OTHER_AGENT }
    }

    pub fn pusher(&self, login: &'a str) -> Identity<'a> {
        self.identify(login, login)
    }

    /// The agent or person with this very handle, whatever the aliases say.
    pub fn agent(&self, handle: &'a str) -> Identity<'a> {
        let is_maintainer = self.maintainers.iter().any(|maintainer| same_handle(maintainer, handle));
        Identity { handle: Some(handle), is_maintainer, ..Identity::OTHER_AGENT }
    }

    fn identify(&self, name: &'a str, email: &'a str) -> Identity<'a> {
        let members = || self.actors.iter().chain(self.registry.iter().copied());
        let local_part = email.split('@').next().unwrap_or_default();
        let by_alias =
            |word: &str| members().find(|member| member.aliases.iter().any(|alias| same_handle(alias, word)));
        let handles = || members().map(|member| &member.handle).chain(self.maintainers);
        let by_spelling = |word: &str| handles().find(|handle| same_handle(handle, word));
        let handle = by_alias(email).or_else(|| by_alias(name)).map(|member| &member.handle);
        let login = noreply_login(email);
        let by_actors = || {
            let lists = |actor: &&Member| {
                actor.aliases.iter().any(|alias| login.is_some_and(|login| same_handle(alias, login)))
            };
            self.actors.iter().find(lists).map(|actor| &actor.handle)
        };
        let vouched = handle.or_else(by_actors).or_else(|| by_spelling(name)).or_else(|| by_spelling(local_part));
        let by_registry = || {
            let login = login?;
            let names =
                |agent: &&&Member| agent.aliases.iter().chain([&agent.handle]).any(|name| same_handle(name, login));
            self.registry.iter().find(names).map(|agent| &agent.handle)
        };
        let handle = vouched.or_else(by_registry).map(String::as_str);
        let is = |other: &String| handle.is_some_and(|handle| same_handle(handle, other));
        Identity {
            name,
            email,
            local_part,
            login,
            handle,
            is_namesake: vouched.is_none() && handle.is_some(),
            is_agent: false,
            is_maintainer: vouched.is_some() && self.maintainers.iter().any(is),
            is_registered: self.registry.iter().any(|agent| is(&agent.handle)),
        }
    }
}

/// The login in a forge's private address: `123+login@users.noreply.github.com`, `123-login@users.noreply.gitlab.com`.
fn noreply_login(email: &str) -> Option<&str> {
    let (local_part, host) = email.rsplit_once('@')?;
    host.split('.').take(2).find(|label| label.eq_ignore_ascii_case("noreply"))?;
    let unnumbered = local_part.trim_start_matches(|c: char| c.is_ascii_digit());
    // GitHub's older addresses have no number, and a login there may itself be like `123-login`.
    let joints: &[char] = if host.eq_ignore_ascii_case("users.noreply.github.com") { &['+'] } else { &['+', '-'] };
    Some(unnumbered.strip_prefix(joints).filter(|_| unnumbered != local_part).unwrap_or(local_part))
}

#[derive(Debug, Clone, Copy)]
pub struct Identity<'a> {
    name: &'a str,
    email: &'a str,
    local_part: &'a str,
    login: Option<&'a str>,
    /// The handle, if the settings or a registry list it.
    pub handle: Option<&'a str>,
    /// Only a forge login links it to that handle. Anyone may have taken the login, so it carries no authority.
    is_namesake: bool,
    /// It acts under a handle that it was given, so the git identity's authority is not its own.
    pub is_agent: bool,
    pub is_maintainer: bool,
    pub is_registered: bool,
}

impl<'a> Identity<'a> {
    /// A registered agent that no item names.
    pub const OTHER_AGENT: Self = Self {
        name: "",
        email: "",
        local_part: "",
        login: None,
        handle: Some("\0"),
        is_namesake: false,
        is_agent: false,
        is_maintainer: false,
        is_registered: true,
    };

    /// A maintainer may be in the registry too, and keeps a maintainer's rights.
    pub fn is_only_an_agent(&self) -> bool {
        self.is_registered && !self.is_maintainer
    }

    /// Items name handles that no list has; a name or an address spelt the same maps to those too.
    pub fn is(&self, handle: &str) -> bool {
        match self.handle {
            Some(own) => same_handle(own, handle),
            None => self.speaks_for(handle) || self.login.is_some_and(|login| same_handle(login, handle)),
        }
    }

    /// Whether this is `handle` surely enough to use its authority, as in accepting a story.
    pub fn speaks_for(&self, handle: &str) -> bool {
        match self.handle {
            _ if self.is_agent => false,
            Some(own) if !self.is_namesake => same_handle(own, handle),
            _ => same_handle(self.name, handle) || same_handle(self.local_part, handle),
        }
    }

    /// Whether this is a listed handle or one of `others`.
    pub fn has_handle(&self, others: &[&str]) -> bool {
        self.handle.is_some() && !self.is_namesake || others.iter().any(|handle| self.speaks_for(handle))
    }

    pub fn label(&self) -> &'a str {
        self.handle.unwrap_or(if self.name.is_empty() { self.email } else { self.name })
    }

    /// Like [`Self::label`], but a name with spaces gives way to the address's first part, which maps back just as well.
    pub fn short_label(&self) -> &'a str {
        let is_unfit = self.handle.is_none() && self.name.contains(char::is_whitespace) && !self.local_part.is_empty();
        if is_unfit { self.login.unwrap_or(self.local_part) } else { self.label() }
    }

    /// The settings line that would map this identity to `handle`.
    pub fn mapping_to(&self, handle: &str) -> String {
        let alias = if self.email.is_empty() { self.name } else { self.email };
        format!(
            "If {alias} is {handle}, have a maintainer land `actors: {{{handle}: [{alias:?}]}}` in {SETTINGS_FILE} first."
        )
    }
}

/// The author of a commit, whoever signed it and, on a server, whoever pushed it.
#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub author: Identity<'a>,
    pub pusher: Option<Identity<'a>>,
    pub strict_pusher: bool,
    pub proof: &'a Attestation<'a>,
}

impl Actor<'_> {
    /// Objects if a commit that rests on the authority of `handle` may be forged. `deed` is what it does. Where the
    /// handle has keys, the signature decides; otherwise the pusher does.
    pub fn doubt(&self, rule: Rule, handle: &str, deed: &str, other_handles: &[&str]) -> Option<Finding> {
        let pusher = || self.doubt_pusher(rule, handle, deed, other_handles);
        if !self.proof.is_needed_for(handle) {
            return pusher();
        }
        let unsigned = self.proof.require(handle, deed)?;
        Some(if self.proof.is_enforced { unsigned } else { pusher().unwrap_or(unsigned) })
    }

    fn doubt_pusher(&self, rule: Rule, handle: &str, deed: &str, other_handles: &[&str]) -> Option<Finding> {
        let pusher = self.pusher.filter(|pusher| !pusher.is(handle) && !pusher.is_maintainer)?;
        let mut help = format!("authors can be forged, so {handle} or a maintainer must push this commit.");
        if !pusher.has_handle(other_handles) {
            if !self.strict_pusher {
                return None;
            }
            help = format!("{help}\n{}", pusher.mapping_to(handle));
        }
        let message = format!("{deed} in the name of {handle}, but {} pushed it", pusher.label());
        Some(Finding { blames_pusher: true, ..Finding::new(rule, message, help).remedy(Remedy::None) })
    }
}
