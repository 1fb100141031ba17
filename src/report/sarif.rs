//! SARIF 2.1.0, for code-scanning services.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::ci::{fingerprints, standalone, whereabouts};
use super::json::to_line;
use super::rules;
use crate::base::error::Error;
use crate::judge::Verdict;
use crate::model::SETTINGS_FILE;
use crate::model::finding::Finding;
use crate::model::rules::Rule;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn render(verdict: &Verdict) -> String {
    let rules: BTreeSet<Rule> = verdict.findings.iter().map(|finding| finding.rule).collect();
    let results: Vec<Value> = verdict.findings.iter().zip(fingerprints(&verdict.findings)).map(result).collect();
    log(json!({"tool": tool(&rules), "invocations": [{"executionSuccessful": true}], "results": results}))
}

/// GitHub rejects a run without `results`, and an empty list would read as clean, so the failure is a result too.
pub fn render_failure(error: &Error) -> String {
    let notifications = json!([{"level": "error", "message": message(&error.cause)}]);
    let invocation = json!({"executionSuccessful": false, "toolExecutionNotifications": notifications});
    let failure = located("not-judged", "error", &error.cause, (SETTINGS_FILE, 1), "not-judged");
    log(json!({"tool": tool(&BTreeSet::new()), "invocations": [invocation], "results": [failure]}))
}

fn log(run: Value) -> String {
    to_line(&json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}))
}

fn tool(rules: &BTreeSet<Rule>) -> Value {
    let describe = |rule: &Rule| {
        let about = rule.about();
        json!({
            "id": about.name,
            "shortDescription": {"text": about.summary},
            "fullDescription": {"text": about.when},
            "help": {"text": about.why, "markdown": rules::explanation(*rule)},
        })
    };
    let rules: Vec<Value> = rules.iter().map(describe).collect();
    json!({"driver": {"name": "kanban-guard", "version": env!("CARGO_PKG_VERSION"), "rules": rules}})
}

fn result((finding, fingerprint): (&Finding, String)) -> Value {
    located(finding.rule.name(), finding.level.name(), &standalone(finding), whereabouts(finding), &fingerprint)
}

fn located(rule: &str, level: &str, text: &str, (path, line): (&str, u32), fingerprint: &str) -> Value {
    json!({
        "ruleId": rule,
        "level": level,
        "message": message(text),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string()},
            "region": {"startLine": line},
        }}],
        "partialFingerprints": {"kanbanGuard/v1": fingerprint},
    })
}

/// Text from the repository must not become a link, which SARIF writes as Markdown does.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}
