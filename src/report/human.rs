//! Findings for people and agents to read, after rustc's.

use std::collections::HashMap;

use owo_colors::{OwoColorize, Style};

use super::{harmless, summary};
use crate::base::error::Error;
use crate::base::words::count;
use crate::judge::Verdict;
use crate::model::finding::{ExcerptLine, Finding};
use crate::model::rules::Level;

const FINDINGS_SHOWN: usize = 50;

pub fn render(verdict: &Verdict, with_summary: bool) -> String {
    // Warnings give way to errors, so that a refusal always shows its cause.
    let mut warnings_left = FINDINGS_SHOWN.saturating_sub(verdict.count(Level::Error));
    let fits = |(finding, _): &&(&Finding, usize)| {
        finding.level == Level::Error || warnings_left.checked_sub(1).map(|left| warnings_left = left).is_some()
    };
    let findings = without_repeats(&verdict.findings);
    let mut blocks: Vec<String> =
        findings.iter().filter(fits).take(FINDINGS_SHOWN).map(|(finding, repeats)| block(finding, *repeats)).collect();
    if let hidden @ 1.. = findings.len() - blocks.len() {
        blocks.push(format!("… and {}; `--format json` lists them all.\n", count(hidden, "more finding")));
    }
    if with_summary {
        blocks.push(format!("{}\n", harmless(&summary(verdict))));
    }
    blocks.join("\n")
}

pub fn render_error(error: &Error) -> String {
    let title = format!("{}: {}\n", "error".red().bold(), harmless(&format!("kanban-guard: {}", error.cause)).bold());
    title + &error.hint.as_deref().map(help).unwrap_or_default()
}

/// Each finding, with the number of later commits that draw the very same warning.
fn without_repeats(findings: &[Finding]) -> Vec<(&Finding, usize)> {
    let (mut distinct, mut places) = (Vec::<(&Finding, usize)>::new(), HashMap::new());
    for finding in findings {
        let key = (finding.rule, &finding.path, &finding.message);
        let is_repeatable = finding.level == Level::Warning && finding.commit.is_some() && finding.path.is_some();
        let place = if is_repeatable { *places.entry(key).or_insert(distinct.len()) } else { distinct.len() };
        match distinct.get_mut(place) {
            Some((_, repeats)) => *repeats += 1,
            None => distinct.push((finding, 0)),
        }
    }
    distinct
}

fn block(finding: &Finding, repeats: usize) -> String {
    let colour = if finding.level == Level::Error { Style::new().red() } else { Style::new().yellow() };
    let label = format!("{}[{}]", finding.level.name(), finding.rule.name());
    let mut block = format!("{}: {}\n", label.style(colour.bold()), harmless(&finding.message).bold());
    let place =
        finding.path.as_ref().map(|path| finding.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")));
    let more = if repeats > 0 { format!(" and {}", count(repeats, "later commit")) } else { String::new() };
    let commit =
        finding.commit.as_ref().map(|commit| format!("{} \"{}\"{more}", commit.id.to_hex_with_len(7), commit.subject));
    let whereabouts: Vec<String> = place.into_iter().chain(commit).collect();
    if !whereabouts.is_empty() {
        block += &format!("  {} {}\n", "-->".blue().bold(), harmless(&whereabouts.join(" in ")));
    }
    for shown in &finding.excerpt {
        block += &match shown {
            ExcerptLine::Removed(line) => format!("   {}\n", harmless(&format!("- {line}")).red()),
            ExcerptLine::Added(line) => format!("   {}\n", harmless(&format!("+ {line}")).green()),
            ExcerptLine::Unchanged(line) => format!("   {}\n", harmless(&format!("| {line}"))),
        };
    }
    block + &help(&super::remedy::help(finding))
}

pub fn help(text: &str) -> String {
    let lines: Vec<String> = text.split('\n').map(harmless).collect();
    format!("  {}: {}\n", "help".cyan().bold(), lines.join("\n        "))
}
