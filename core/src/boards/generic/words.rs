//! What a status means by its name, where neither the settings nor the tool say.

const FINISHED: [&str; 9] =
    ["done", "completed", "complete", "closed", "finished", "resolved", "accepted", "final", "archived"];
const WORKED_ON: [&str; 5] = ["progress", "doing", "active", "started", "wip"];
const TO_DO: [&str; 5] = ["todo", "open", "ready", "pending", "new"];

pub const BLOCKED: &str = "blocked";

pub fn sounds_finished(status: &str) -> bool {
    FINISHED.iter().any(|word| status.eq_ignore_ascii_case(word))
}

pub fn sounds_worked_on(status: &str) -> bool {
    has_word(status, &WORKED_ON) && !has_word(status, &["not"])
}

pub fn sounds_ready(status: &str) -> bool {
    ["todo", "notstarted"].contains(&&*letters(status)) || has_word(status, &TO_DO) && !has_word(status, &["not"])
}

/// Such a column may stand anywhere, even between work in progress and done.
pub fn sounds_paused(status: &str) -> bool {
    has_word(status, &[BLOCKED, "hold", "paused", "parked", "deferred", "stuck"])
}

pub fn sounds_blocked(status: &str) -> bool {
    has_word(status, &[BLOCKED])
}

/// In lower case, and without spaces or marks.
pub fn letters(status: &str) -> String {
    status.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn has_word(status: &str, words: &[&str]) -> bool {
    status.split(|c: char| !c.is_alphanumeric()).any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}
