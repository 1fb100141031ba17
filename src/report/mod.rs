//! Verdicts as text. Each file is one output format.

pub mod brief;
mod ci;
pub mod desk;
pub mod doctor;
pub mod fleet;
pub mod flow;
mod github;
mod gitlab;
mod html;
mod human;
mod json;
mod notes;
pub mod outcome;
pub mod reading;
mod remedy;
pub mod review;
pub mod rules;
mod sarif;
pub mod status;
mod table;
pub mod warned;

use crate::base::error::Error;
use crate::base::words::{count, list};
use crate::document::edit::escape::is_hazard;
use crate::judge::Verdict;
use crate::model::rules::Level;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    /// For people and agents
    Human,
    /// One JSON object
    Json,
    /// The same as `human`, with annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0
    Sarif,
    /// GitLab's Code Quality report
    Gitlab,
}

/// Human output has colour codes, which the stream that it is written to removes where they are not wanted.
pub fn render(verdict: &Verdict, format: OutputFormat, with_summary: bool) -> String {
    match format {
        OutputFormat::Human => human::render(verdict, with_summary),
        OutputFormat::Json => json::render(verdict),
        OutputFormat::Github => github::render(verdict, with_summary),
        OutputFormat::Sarif => sarif::render(verdict),
        OutputFormat::Gitlab => gitlab::render(verdict),
    }
}

/// Why nothing could be judged, for stderr.
pub fn render_error(error: &Error) -> String {
    human::render_error(error)
}

/// What a program that asked for `format` reads on stdout when nothing could be judged.
pub fn render_failure(error: &Error, format: OutputFormat) -> String {
    match format {
        OutputFormat::Human => String::new(),
        OutputFormat::Json => json::render_failure(error),
        OutputFormat::Github => github::render_failure(error),
        OutputFormat::Sarif => sarif::render_failure(error),
        OutputFormat::Gitlab => gitlab::render_failure(error),
    }
}

/// What was looked at and how it fared, so that a missing board never looks like a clean one.
fn summary(verdict: &Verdict) -> String {
    let counts =
        [(Level::Error, "error"), (Level::Warning, "warning")].map(|(level, noun)| (verdict.count(level), noun));
    let counts: Vec<String> =
        counts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)).collect();
    let outcome = if counts.is_empty() { "no findings".to_owned() } else { counts.join(", ") };
    let looked_at =
        verdict.items.map_or_else(|| count(verdict.commits.unwrap_or(0), "commit"), |items| count(items, "item"));
    match verdict.boards.is_empty() {
        true if counts.is_empty() => "No board found; nothing was checked.".to_owned(),
        true => format!("No board was checked: {outcome}."),
        false => format!("Checked {looked_at} of {}: {outcome}.", list(&verdict.boards, "and")),
    }
}

/// Text from the repository on one line, with nothing that a terminal or a CI runner would act on.
pub fn harmless(text: &str) -> String {
    // A diff has thousands of lines, and most have nothing of the kind.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'#' | b':')) {
        return text.to_owned();
    }
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hazard(c) { plain.extend(c.escape_default()) } else { plain.push(c) }
    }
    // GitHub and Azure runners obey `##[command]` and `##vso[…]` anywhere in a line, and `::command::` at its start.
    let plain = plain.replace("##[", "# #[").replace("##vso[", "# #vso[");
    if plain.trim_start().starts_with("::") { plain.replacen("::", ": :", 1) } else { plain }
}
