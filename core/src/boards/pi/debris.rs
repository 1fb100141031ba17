//! Locks and temporary files, which the tool makes beside the tasks and which must stay out of git.

use crate::base::error::Result;
use crate::base::words::clip;
use crate::boards::Records;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

pub fn is_debris(name: &str) -> bool {
    name.starts_with(".lock") || name.starts_with(".repair.") || name.ends_with(".tmp")
}

pub fn check(records: &Records<'_>, out: &mut Vec<Finding>) -> Result<()> {
    for path in records.changed.iter().filter(|path| path.split('/').any(is_debris)) {
        if records.after.text(path)?.is_none() {
            continue;
        }
        let is_old = records.before.first().map(|before| before.text(path)).transpose()?.flatten().is_some();
        let message = format!("`{}` is one of the tool's lock or temporary files", clip(path));
        let help = "keep it out of git: list `.lock*`, `*.tmp` and `.repair.*` in a `.gitignore` beside the workflow.";
        let finding = Finding::new(Rule::LockCommitted, message, help).path(*path);
        let remedy = if records.before.is_empty() { Remedy::Rearrange } else { Remedy::Undo };
        out.push(finding.remedy(remedy).weight(if is_old { Weight::Capped } else { Weight::Full }));
    }
    Ok(())
}
