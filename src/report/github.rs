//! GitHub Actions: the human report for the log, and workflow commands that annotate the findings.

use super::ci::standalone;
use super::{harmless, human};
use crate::base::error::Error;
use crate::judge::Verdict;
use crate::model::finding::Finding;
use crate::model::rules::Level;

/// GitHub shows so many errors of a step, and as many warnings, and drops the rest without a word.
const SHOWN: usize = 10;

pub fn render(verdict: &Verdict, with_summary: bool) -> String {
    annotations(verdict, Level::Error) + &annotations(verdict, Level::Warning) + &human::render(verdict, with_summary)
}

/// If there are too many, the last one tells of the rest.
fn annotations(verdict: &Verdict, level: Level) -> String {
    let findings = verdict.findings.iter().filter(|finding| finding.level == level);
    let (total, name) = (verdict.count(level), level.name());
    if total <= SHOWN {
        return findings.map(annotation).collect();
    }
    let rest = format!("::{name} title=kanban-guard::{} more {name}s are in this step's log\n", total - (SHOWN - 1));
    findings.take(SHOWN - 1).map(annotation).chain([rest]).collect()
}

pub fn render_failure(error: &Error) -> String {
    let text = error.hint.as_ref().map_or_else(|| error.cause.clone(), |hint| format!("{}\nhelp: {hint}", error.cause));
    format!("::error title=kanban-guard::{}\n", data(&text))
}

fn annotation(finding: &Finding) -> String {
    let file = finding.path.as_ref().map(|path| format!("file={}", property(path)));
    let line = finding.line.filter(|_| file.is_some()).map(|line| format!("line={line}"));
    let properties: Vec<String> =
        file.into_iter().chain(line).chain([format!("title={}", finding.rule.name())]).collect();
    format!("::{} {}::{}\n", finding.level.name(), properties.join(","), data(&standalone(finding)))
}

fn data(text: &str) -> String {
    text.split('\n').map(|line| harmless(line).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
