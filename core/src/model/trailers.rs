//! The lines of a commit message that speak to the guard: claims, overrides and the agent that acted.

use std::fmt;

use super::rules::Rule;
use crate::base::words::clip;

pub const CLAIM_KEY: &str = "Kanban-Claim";
pub const OVERRIDE_KEY: &str = "Kanban-Override";
pub const AGENT_KEY: &str = "Kanban-As";
const SCISSORS: &str = " ------------------------ >8 ------------------------";

/// `Kanban-Claim: WB-001 generation=2 claim=c-91f2`
#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ClaimLine {
    pub item: String,
    pub generation: u64,
    pub claim: Option<String>,
}

impl ClaimLine {
    /// Parses what follows the key. An item's id may hold spaces.
    pub fn parse(value: &str) -> Option<Self> {
        let lower = value.to_ascii_lowercase();
        let key =
            |key: &str| lower.rmatch_indices(key).map(|(at, _)| at).find(|at| lower[..*at].ends_with([' ', '\t']));
        let (generation, claim) = (key("generation=")?, key("claim="));
        let text = |start: usize| {
            let end = [Some(generation), claim].into_iter().flatten().filter(|at| *at > start).min();
            value[start..end.unwrap_or(value.len())].trim()
        };
        let setting =
            |start: usize| text(start).split_once('=').map(|(_, value)| value).filter(|value| !value.is_empty());
        Some(Self {
            item: Some(text(0)).filter(|item| !item.is_empty())?.to_owned(),
            generation: setting(generation)?.parse().ok()?,
            claim: match claim {
                Some(at) => Some(setting(at)?.to_owned()),
                None => None,
            },
        })
    }

    /// True if this line stands for `claim`, with or without its id.
    pub fn names(&self, claim: &Self) -> bool {
        (&self.item, self.generation) == (&claim.item, claim.generation)
            && (self.claim.is_none() || self.claim == claim.claim)
    }
}

impl fmt::Display for ClaimLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{CLAIM_KEY}: {} generation={}", self.item, self.generation)?;
        // An id that would not read back the same is left out; the generation alone still fences.
        let fits = |id: &&String| !id.contains(|c: char| c.is_whitespace() || c.is_control());
        self.claim.as_ref().filter(fits).map_or(Ok(()), |id| write!(out, " claim={id}"))
    }
}

/// The well-formed claim lines of a message.
pub fn claim_lines(message: &str) -> impl Iterator<Item = ClaimLine> {
    values(message, CLAIM_KEY).filter_map(ClaimLine::parse)
}

/// The handle in `Kanban-As: agent-a`. An indented line does not count: a squash quotes it from someone else's commit.
pub fn agent(message: &str) -> Option<&str> {
    let own =
        message.lines().take_while(|line| !is_scissors(line.as_bytes())).filter(|line| !line.starts_with([' ', '\t']));
    own.filter_map(|line| values(line, AGENT_KEY).next()).filter(|handle| !handle.is_empty()).last()
}

/// `message` with a line that says which agent acted, unless it has one.
pub fn with_agent(message: &str, handle: Option<&str>) -> String {
    match handle {
        Some(handle) if agent(message).is_none() => {
            String::from_utf8_lossy(&with_trailer(message.as_bytes(), &format!("{AGENT_KEY}: {handle}"), ""))
                .into_owned()
        }
        _ => message.to_owned(),
    }
}

/// `Kanban-Override: item-deleted it held a password`. The error completes "the override …".
pub fn parse_override(value: &str) -> Result<Rule, String> {
    let (name, reason) = value.trim().split_once(char::is_whitespace).unwrap_or((value.trim(), ""));
    match Rule::named(name.trim_end_matches([':', ','])) {
        None => Err(format!("names no rule: `{}`", clip(name))),
        Some(rule) if !reason.contains(char::is_alphanumeric) => Err(format!("of {} gives no reason", rule.name())),
        Some(rule) => Ok(rule),
    }
}

/// What follows `key:` on each line that starts with it, in any case and however indented.
pub fn values<'a>(message: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    message.lines().take_while(|line| !is_scissors(line.as_bytes())).filter_map(move |line| {
        let (start, rest) = line.trim_start().split_at_checked(key.len())?;
        start.eq_ignore_ascii_case(key).then(|| rest.trim_start().strip_prefix(':'))?.map(str::trim)
    })
}

/// A comment mark, whichever is configured, and the scissors.
fn is_scissors(line: &[u8]) -> bool {
    let mark = line.trim_ascii_end().strip_suffix(SCISSORS.as_bytes());
    mark.is_some_and(|mark| !mark.is_empty() && !mark.iter().any(u8::is_ascii_whitespace))
}

/// Adds a git trailer after the last line of the message proper, leaving every other byte as it is.
/// An empty message stays empty, so that git still aborts the commit.
pub fn with_trailer(message: &[u8], trailer: &str, comment_mark: &str) -> Vec<u8> {
    let all: Vec<&[u8]> = message.split_inclusive(|byte| *byte == b'\n').collect();
    let written = &all[..all.iter().position(|line| is_scissors(line)).unwrap_or(all.len())];
    let is_comment = |line: &[u8]| !comment_mark.is_empty() && line.starts_with(comment_mark.as_bytes());
    let is_blank = |line: &[u8]| line.trim_ascii().is_empty();
    let is_text = |line: &&[u8]| !is_blank(line) && !is_comment(line);
    let says_something = written.iter().any(|line| is_text(line) && !line.starts_with(b"Signed-off-by: "));
    let Some(last) = written.iter().rposition(is_text).filter(|_| says_something) else { return message.to_vec() };
    let gap = written[..last].iter().rposition(|line| is_blank(line));
    let subject = written.iter().position(is_text);
    let joins_trailers = gap.filter(|gap| Some(*gap) > subject).is_some_and(|gap| {
        let paragraph = &written[gap + 1..=last];
        is_trailer(paragraph[0])
            && paragraph.iter().all(|line| is_trailer(line) || line.starts_with(b" ") || is_comment(line))
    });
    let mut stamped = all[..=last].concat();
    stamped.extend(if stamped.ends_with(b"\n") { "" } else { "\n" }.bytes());
    stamped.extend([if joins_trailers { "" } else { "\n" }, trailer, "\n"].concat().bytes());
    stamped.extend(all[last + 1..].concat());
    stamped
}

/// True if `message` adds nothing to git's commit `template` but a sign-off, once git has cleaned both up.
pub fn is_untouched(message: &str, template: &str, comment_mark: &str) -> bool {
    let cleaned = |text: &str| {
        let written = text.lines().take_while(|line| !is_scissors(line.as_bytes()));
        let mut lines: Vec<&str> = written
            .filter(|line| comment_mark.is_empty() || !line.starts_with(comment_mark))
            .map(str::trim_ascii_end)
            .collect();
        lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
        lines.join("\n").trim_matches('\n').to_owned() + "\n"
    };
    let adds_nothing = |rest: &str| rest.lines().all(|line| line.is_empty() || line.starts_with("Signed-off-by: "));
    cleaned(message).strip_prefix(&cleaned(template)).is_some_and(adds_nothing)
}

fn is_trailer(line: &[u8]) -> bool {
    let token = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    token > 0 && line[token..].starts_with(b": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(item: &str, generation: u64, claim: Option<&str>) -> Option<ClaimLine> {
        Some(ClaimLine { item: item.into(), generation, claim: claim.map(Into::into) })
    }

    #[test]
    fn claim_lines_parse() {
        assert_eq!(ClaimLine::parse("WB-1 generation=2 claim=c-9"), line("WB-1", 2, Some("c-9")));
        assert_eq!(ClaimLine::parse("WB-1 claim=c:9  Generation=2"), line("WB-1", 2, Some("c:9")));
        assert_eq!(ClaimLine::parse("fix the login generation=1"), line("fix the login", 1, None));
        for malformed in [
            "WB-1",
            "generation=1",
            "WB-1 generation=",
            "WB-1 generation=-1",
            "WB-1 generation=1 claim=",
            "WB-1 generation=1 x",
        ] {
            assert_eq!(ClaimLine::parse(malformed), None, "{malformed}");
        }
    }

    #[test]
    fn lines_count_anywhere_but_in_comments_and_below_the_scissors() {
        let message = format!("Subject\n\n    kanban-claim: a\n# Kanban-Claim: b\n#{SCISSORS}\n Kanban-Claim: c\n");
        assert_eq!(values(&message, CLAIM_KEY).collect::<Vec<_>>(), ["a"]);
    }

    #[test]
    fn what_only_resembles_the_scissors_hides_nothing() {
        for line in [format!("Cut{SCISSORS}--- here"), format!("Two words{SCISSORS}")] {
            let stamped = with_trailer(format!("{line}\n\nBody\n").as_bytes(), "Kanban-Claim: a", "#");
            assert_eq!(values(str::from_utf8(&stamped).unwrap(), CLAIM_KEY).collect::<Vec<_>>(), ["a"], "{line}");
        }
    }

    #[test]
    fn trailers_go_where_git_looks_for_them() {
        let stamp = |message: &str| String::from_utf8(with_trailer(message.as_bytes(), "K: v", "#")).unwrap();
        assert_eq!(stamp("fix: subject"), "fix: subject\n\nK: v\n");
        assert_eq!(stamp("S\n\nSigned-off-by: A\n\n# note\n"), "S\n\nSigned-off-by: A\nK: v\n\n# note\n");
        assert_eq!(stamp(&format!("S\n#{SCISSORS}\ndiff\n")), format!("S\n\nK: v\n#{SCISSORS}\ndiff\n"));
        assert_eq!(stamp("\n# only comments\n"), "\n# only comments\n");
        assert_eq!(stamp("\nSigned-off-by: A\n"), "\nSigned-off-by: A\n");
    }

    #[test]
    fn overrides_need_a_rule_and_a_reason() {
        assert_eq!(parse_override("item-deleted it held a password"), Ok(Rule::ItemDeleted));
        assert!(parse_override("item-deleted -").is_err() && parse_override("all because").is_err());
    }
}
