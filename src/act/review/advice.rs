//! The judge's findings, as they suit whoever ran a command.

use crate::base::words::shell;
use crate::model::finding::Finding;
use crate::model::rules::{Level, Rule};

/// Each of these makes all else that is wrong with the step beside the point.
const DECISIVE: [Rule; 2] = [Rule::IllegalTransition, Rule::AcceptanceRequired];

/// Keeps only the cause among the findings about the item `id`.
pub fn keep_the_cause(findings: &mut Vec<Finding>, id: &str) {
    let is_about = |finding: &Finding| finding.item.as_deref() == Some(id);
    let refuses = |rule: &Rule| findings.iter().any(|it| is_about(it) && it.rule == *rule && it.level == Level::Error);
    if let Some(cause) = DECISIVE.into_iter().find(refuses) {
        findings.retain(|finding| !is_about(finding) || finding.rule == cause);
    }
}

/// Ticks and evidence are the worker's word, so a reviewer is not told to supply them.
pub fn advise_reviewer(findings: &mut [Finding], id: &str) {
    for finding in findings {
        if finding.item.as_deref() == Some(id) && finding.rule == Rule::NotDone && finding.field.is_none() {
            finding.help = format!("send it back with `kanban-guard reject {} -m WHY`.", shell(id));
        }
    }
}

/// Whoever accepts too early has no other move to make, since the next one is the worker's.
pub fn advise_to_wait(findings: &mut [Finding], id: &str) {
    for finding in findings {
        if finding.item.as_deref() == Some(id) && finding.rule == Rule::IllegalTransition {
            finding.help =
                "only an item in review can be accepted. `kanban-guard wait` returns when one needs you.".into();
        }
    }
}
