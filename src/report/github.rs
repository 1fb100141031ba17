//! GitHub Actions: the human report for the log, and a workflow command that annotates each finding.

use super::ci::standalone;
use super::{harmless, human};
use crate::base::error::Error;
use crate::judge::Verdict;
use crate::model::finding::Finding;

pub fn render(verdict: &Verdict, with_summary: bool) -> String {
    verdict.findings.iter().map(annotation).collect::<String>() + &human::render(verdict, with_summary)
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
