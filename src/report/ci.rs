//! What the formats for CI services share.

use std::collections::HashMap;

use crate::git::{digest, short};
use crate::model::SETTINGS_FILE;
use crate::model::finding::Finding;

/// A finding as a text that is shown away from the rest of the report.
pub fn standalone(finding: &Finding) -> String {
    let commit = finding.commit.as_ref().map(|commit| format!(" (in {} \"{}\")", short(commit.id), commit.subject));
    format!("{}{}\nhelp: {}", finding.message, commit.unwrap_or_default(), super::remedy::help(finding))
}

/// A path and a line. Services drop a finding that has none, so one about a commit as a whole stands at the settings.
pub fn whereabouts(finding: &Finding) -> (&str, u32) {
    finding.path.as_deref().map_or((SETTINGS_FILE, 1), |path| (path, finding.line.unwrap_or(1).max(1)))
}

/// One for each finding, all different, because services show only one of several with the same. They leave out the
/// commit, the line and the wording, which a rebase or the clock would change.
pub fn fingerprints(findings: &[Finding]) -> Vec<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let fingerprint = |finding: &Finding| {
        let parts = [&finding.path, &finding.item, &finding.field].map(|part| part.as_deref().unwrap_or_default());
        let fault = format!("{}\0{}", finding.rule.name(), parts.join("\0"));
        let nth = seen.entry(fault.clone()).and_modify(|count| *count += 1).or_default();
        digest(format!("{fault}\0{nth}").as_bytes())
    };
    findings.iter().map(fingerprint).collect()
}
