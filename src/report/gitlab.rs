//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::ci::{fingerprints, standalone, whereabouts};
use super::json::to_line;
use crate::base::error::Error;
use crate::judge::Verdict;
use crate::model::SETTINGS_FILE;
use crate::model::rules::Level;

pub fn render(verdict: &Verdict) -> String {
    let issues = verdict.findings.iter().zip(fingerprints(&verdict.findings)).map(|(finding, fingerprint)| {
        let severity = if finding.level == Level::Error { "major" } else { "minor" };
        issue(finding.rule.name(), &standalone(finding), &fingerprint, severity, whereabouts(finding))
    });
    to_line(&issues.collect::<Vec<Value>>())
}

/// An empty report would read as a clean one.
pub fn render_failure(error: &Error) -> String {
    to_line(&[issue("not-judged", &error.cause, "kanban-guard-not-judged", "blocker", (SETTINGS_FILE, 1))])
}

fn issue(name: &str, description: &str, fingerprint: &str, severity: &str, (path, line): (&str, u32)) -> Value {
    json!({
        "check_name": name,
        "description": description,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": path, "lines": {"begin": line}},
    })
}
