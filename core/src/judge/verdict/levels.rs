//! Each finding's level and place in the report.

use std::collections::HashSet;

use crate::model::finding::{Finding, Leniency, Weight};
use crate::model::rules::{Level, Rule};
use crate::settings::{Mode, Settings};

/// Gives the findings of one commit their levels and their order, and drops those that are off.
pub fn apply_levels(settings: &Settings, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        let is_soft = finding.weight == Weight::Capped
            || finding.weight == Weight::Light && !settings.rules.contains_key(&finding.rule);
        finding.level = settings.level(finding.rule).min(if is_soft { Level::Warning } else { Level::Error });
        if settings.mode == Mode::Warn && finding.level == Level::Error {
            finding.level = Level::Warning;
            finding.leniency = Some(Leniency::WarnMode);
        }
    }
    findings.retain(|finding| finding.level != Level::Off);
    // A finding that takes the file back comes first, because it makes the other advice for that file needless.
    let is_mendable = |finding: &Finding| !finding.remedy.takes_file_back();
    findings
        .sort_by(|a, b| (&a.path, b.level, is_mendable(a), a.line).cmp(&(&b.path, a.level, is_mendable(b), b.line)));
    findings
}

/// Keeps the first of the findings that report one fault in one commit. A warning never stands in for an error: two
/// refs of a push may judge one commit differently.
pub fn deduplicate(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        // These faults belong to several files at once.
        let path = finding
            .path
            .clone()
            .filter(|_| ![Rule::DependencyCycle, Rule::ClaimLimit, Rule::DuplicateId].contains(&finding.rule));
        let commit = finding.commit.as_ref().map(|commit| commit.id);
        seen.insert((
            commit,
            finding.rule,
            finding.level,
            path,
            finding.message.clone(),
            finding.excerpt.first().filter(|_| finding.path.is_none()).cloned(),
        ))
    });
}
