//! Small pieces of English and of shell for messages.

use std::fmt::Display;
use std::time::Duration;

use chrono::TimeDelta;

/// "a, b or c", cut short when there are many.
pub fn list(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let mut words: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        rest => words.push(format!("{rest} more")),
    }
    match words.pop() {
        None => "nothing".into(),
        Some(last) if words.is_empty() => last,
        Some(last) => format!("{} {conjunction} {last}", words.join(", ")),
    }
}

/// "1 commit", "2 commits".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "38 minutes", "2 hours 5 minutes", "3 days"; rounded up to the minute.
pub fn duration(span: TimeDelta) -> String {
    let minutes = usize::try_from(span.num_seconds().unsigned_abs().div_ceil(60)).unwrap_or(usize::MAX);
    match (minutes / 60, minutes % 60) {
        (0, minutes) => count(minutes, "minute"),
        (hours @ 48.., _) => count(hours / 24, "day"),
        (hours, 0) => count(hours, "hour"),
        (hours, minutes) => format!("{} {}", count(hours, "hour"), count(minutes, "minute")),
    }
}

/// As a command line gives it: "90s" is "1m 30s".
pub fn span(length: Duration) -> String {
    let seconds = length.as_secs();
    if seconds == 0 {
        return format!("{}s", length.as_secs_f32());
    }
    let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let parts = parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, unit)| format!("{number}{unit}"));
    parts.collect::<Vec<_>>().join(" ")
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = clip(word).to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::normalized_damerau_levenshtein(&word, &clip(candidate).to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.55)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Advice for a value outside its set: the nearest spelling, else the whole set.
pub fn choose<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match nearest(word, candidates.clone()) {
        Some(meant) => format!("write `{meant}`."),
        None => format!("use {}.", list(candidates.into_iter().map(|c| format!("`{c}`")), "or")),
    }
}

/// Text from the repository, short enough to quote and on one line.
pub fn clip(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
    .replace('\n', "\\n")
}

/// One word for a POSIX shell, on one line.
pub fn shell(word: &str) -> String {
    let one_line = word.replace(char::is_control, "?");
    shlex::try_quote(&one_line).map_or_else(|_| one_line.clone(), Into::into)
}

/// An id as part of a branch's name.
pub fn slug(id: &str) -> String {
    let slug = id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    Some(slug.trim_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("item").to_owned()
}

/// Commands as a help shows them, each on an indented line of its own.
pub fn indented(commands: &[impl AsRef<str>]) -> String {
    commands.iter().flat_map(|command| ["\n    ", command.as_ref()]).collect()
}

/// Commands of which each runs only if the one before it succeeded.
pub fn chained(mut commands: Vec<String>) -> Vec<String> {
    commands.iter_mut().rev().skip(1).for_each(|command| *command += " &&");
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_naturally() {
        let said = [1, 2280, 3600, 7500, 260_000].map(|seconds| duration(TimeDelta::seconds(seconds)));
        assert_eq!(said, ["1 minute", "38 minutes", "1 hour", "2 hours 5 minutes", "3 days"]);
    }

    #[test]
    fn suggests_only_what_is_near() {
        assert_eq!(choose("Done", ["ready", "done"]), "write `done`.");
        assert_eq!(choose("shipped", ["ready", "done"]), "use `ready` or `done`.");
    }

    #[test]
    fn shell_words_cannot_break_out() {
        assert_eq!(shlex::split(&shell("a b'; $(rm x)\n")).unwrap(), ["a b'; $(rm x)?"]);
    }
}
