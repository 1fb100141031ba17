//! A task's file: its place, its spec and its log.

use std::ops::Deref;

use chrono::TimeDelta;

use super::body;
use super::config::Config;
use super::entry::LogLine;
use super::pipeline::{DONE, FAILED, Phase, Pipeline, TODO};
use crate::base::files::is_debris;
use crate::boards::{HELD, Index};
use crate::document::{Document, Node, Time, Unreadable, Value};
use crate::git::EntryKind;
use crate::model::item::{Claim, Item, Log, State};

pub const LOG: &str = "log";
pub const DEPENDENCIES: &str = "dependencies";
pub const TIMEOUT_FORM: &str = "a whole number with `s`, `m`, `h`, `d` or `w`, as in `4h`";
/// Any longer timeout means the same, and could not be added to a date.
const NEVER: TimeDelta = TimeDelta::weeks(1_000_000);

pub static MAYBE_IN_FLIGHT: Index = Index {
    name: "in flight",
    prefilter: |path, _| ![TODO, DONE, FAILED].contains(&stage_of(path)),
    keys: |_| vec![HELD.to_owned()],
};

/// The slug in a file's name, unless the file is a symlink, hidden, or named in capitals like `STATE.md`.
pub fn slug_of(name: &str, kind: EntryKind) -> Option<&str> {
    let slug =
        name.strip_suffix(".md").filter(|slug| !slug.is_empty() && !slug.starts_with('.') && !is_debris(slug))?;
    let is_capitals = slug.contains(char::is_uppercase) && slug.chars().all(|c| c.is_uppercase() || !c.is_alphabetic());
    (!is_capitals && !matches!(kind, EntryKind::Symlink | EntryKind::Folder)).then_some(slug)
}

pub fn stage_and_slug(path: &str, kind: EntryKind) -> Option<(&str, &str)> {
    let (stage, name) = path.split_once('/').filter(|(stage, name)| !stage.starts_with('.') && !name.contains('/'))?;
    Some((stage, slug_of(name, kind)?))
}

pub fn stage_of(path: &str) -> &str {
    path.split_once('/').map_or("", |(stage, _)| stage)
}

pub fn parse_timeout(text: &str) -> Option<TimeDelta> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
    let (digits, unit) =
        units.into_iter().find_map(|(unit, length)| Some((text.trim().strip_suffix(unit)?, length)))?;
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let seconds = digits.parse::<i64>().ok().and_then(|count| count.checked_mul(unit));
    is_number.then(|| seconds.and_then(TimeDelta::try_seconds).map_or(NEVER, |timeout| timeout.min(NEVER)))
}

pub fn read(path: &str, text: &str) -> Result<Item, Unreadable> {
    let document = Document::split(text)?;
    let (spec, entries) = body::read(&document);
    Ok(Item {
        path: path.to_owned(),
        id: stage_and_slug(path, EntryKind::File).map_or(path, |(_, slug)| slug).to_owned(),
        fields: document.fields()?,
        prose: vec![spec],
        logs: vec![Log { name: LOG.into(), entries }],
        ..Item::default()
    })
}

/// What a log says of its task's claims.
#[derive(Default)]
pub struct LoggedClaims<'a> {
    pub count: u64,
    pub claimer: Option<&'a str>,
    /// When the timeout last started to run.
    pub since: Option<Time>,
}

/// An invalid value reads as absent; `content` reports it.
#[derive(Clone, Copy)]
pub struct Task<'a>(pub &'a Item);

impl Deref for Task<'_> {
    type Target = Item;

    fn deref(&self) -> &Item {
        self.0
    }
}

impl<'a> Task<'a> {
    pub fn stage(self) -> &'a str {
        stage_of(&self.0.path)
    }

    pub fn description(self) -> &'a str {
        self.0.prose.first().map_or("", |spec| &spec.text)
    }

    pub fn title(self) -> &'a str {
        let heading = self.description().lines().next().map(|line| line.trim_matches(['#', ' ']));
        self.0.fields.text("title").or(heading).unwrap_or_default()
    }

    pub fn timeout(self) -> Option<TimeDelta> {
        parse_timeout(self.fields.text("timeout")?)
    }

    /// The keys of a map, or the entries of a list, each of which may be a `slug: reason` pair.
    pub fn dependencies(self) -> Vec<&'a str> {
        let slugs = |node: &'a Node| match &node.value {
            Value::Map(reasons) => reasons.iter().map(|(slug, _)| slug).collect(),
            _ => Vec::from_iter(node.text()),
        };
        let declared = self.0.fields.get(DEPENDENCIES).filter(|node| node.text().is_none());
        declared.map(Node::entries).unwrap_or_default().iter().flat_map(slugs).collect()
    }

    pub fn claims(self, pipeline: &Pipeline) -> LoggedClaims<'a> {
        let (mut claims, mut is_held) = (LoggedClaims::default(), false);
        for entry in self.0.log(LOG).iter().filter_map(LogLine::read) {
            let is_claim = match (entry.kind, entry.key("to")) {
                // The first advance into flight is the claim, even if the pipeline has changed since.
                ("advanced", Some(to)) => {
                    pipeline.after(TODO) == Some(to) || !is_held && pipeline.phase(to) != Phase::Open
                }
                (kind, _) => kind == "rescued",
            };
            if let Some(claimer) = entry.key("claimer").filter(|_| is_claim) {
                (claims.count, claims.claimer, is_held) = (claims.count + 1, Some(claimer), true);
            }
            is_held &= entry.kind != "retried";
            if entry.restarts_clock() {
                claims.since = entry.time().or(claims.since);
            }
        }
        claims
    }

    pub fn state(self, config: &Config) -> State {
        let claims = self.claims(&config.pipeline);
        let in_progress = config.pipeline.phase(self.stage()) == Phase::InFlight;
        let claim = in_progress.then(|| Claim {
            holder: claims.claimer.unwrap_or("an unnamed worker").to_owned(),
            heartbeat: claims.since,
            expires: claims.since.and_then(|since| since.checked_add_signed(self.timeout().unwrap_or(config.timeout))),
        });
        State {
            status: self.stage().to_owned(),
            claim,
            generation: claims.count,
            claim_id: claims.claimer.map(str::to_owned),
            blocked: false,
            in_progress,
        }
    }
}
