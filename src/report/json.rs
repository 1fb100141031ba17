//! One JSON object, whose keys scripts rely on.

use serde::Serialize;

use crate::base::error::Error;
use crate::document::edit::escape::is_hazard;
use crate::judge::Verdict;
use crate::model::finding::Finding;

pub const VERSION: u32 = 1;

#[derive(Serialize)]
struct VerdictJson<'a> {
    version: u32,
    ok: bool,
    findings: Vec<FindingJson<'a>>,
    summary: Option<String>,
    /// Why nothing could be judged.
    error: Option<JsonError<'a>>,
}

#[derive(Serialize)]
pub struct FindingJson<'a> {
    rule: &'static str,
    level: &'static str,
    commit: Option<String>,
    path: Option<&'a str>,
    line: Option<u32>,
    item: Option<&'a str>,
    message: &'a str,
    help: String,
}

impl<'a> FindingJson<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self {
            rule: finding.rule.name(),
            level: finding.level.name(),
            commit: finding.commit.as_ref().map(|commit| commit.id.to_string()),
            path: finding.path.as_deref(),
            line: finding.line,
            item: finding.item.as_deref(),
            message: &finding.message,
            help: super::remedy::help(finding),
        }
    }
}

#[derive(Serialize)]
pub struct JsonError<'a> {
    message: &'a str,
    help: Option<&'a str>,
}

impl<'a> JsonError<'a> {
    pub fn of(error: &'a Error) -> Self {
        Self { message: &error.cause, help: error.hint.as_deref() }
    }
}

pub fn render(verdict: &Verdict) -> String {
    let findings = verdict.findings.iter().map(FindingJson::of);
    let summary = Some(super::summary(verdict));
    to_line(&VerdictJson {
        version: VERSION,
        ok: verdict.is_accepted(),
        findings: findings.collect(),
        summary,
        error: None,
    })
}

pub fn render_failure(error: &Error) -> String {
    let error = Some(JsonError::of(error));
    to_line(&VerdictJson { version: VERSION, ok: false, findings: Vec::new(), summary: None, error })
}

/// JSON with the same meaning and nothing that a terminal or a CI runner would act on.
pub fn to_line(value: &impl Serialize) -> String {
    let mut line = String::new();
    for c in serde_json::to_string(value).unwrap_or_default().chars() {
        match c {
            '#' if line.ends_with('#') => line.push_str("\\u0023"),
            c if is_hazard(c) => line.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => line.push(c),
        }
    }
    line + "\n"
}
