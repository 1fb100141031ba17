//! Nobody builds on an unsettled fault.

use super::Landed;
use crate::audit::rule_files;
use crate::base::error::Result;
use crate::git::Oid;
use crate::judge::apply_levels;
use crate::model::finding::Finding;
use crate::model::rules::Level;
use crate::snapshot::BoardAt;

/// The refusal of any command on the item `id`, if it is in doubt.
pub fn in_doubt(landed: &Landed<'_>, id: &str) -> Option<Finding> {
    landed.audit.doubting(id).map(|fault| fault.refusal(id, "is in doubt").item(id))
}

/// Why the board may not go from its tip to `tree`: that changes an item in doubt or a rule file that is not obeyed, or
/// claims an item that waits for one in doubt.
pub fn objections(landed: &Landed<'_>, tree: Oid) -> Result<Vec<Finding>> {
    let (objects, mut found) = (landed.reader.objects, Vec::new());
    if landed.audit.faults.is_empty() {
        return Ok(found);
    }
    for path in rule_files(landed.settings) {
        if let Some(fault) = landed.audit.faults.iter().find(|fault| fault.paths.contains(&path))
            && objects.file(tree, &path)? != objects.file(landed.tip.tree, &path)?
        {
            found.push(fault.refusal(&path, "is in doubt").path(path));
        }
    }
    for after in landed.reader.boards(tree) {
        found.extend(on_board(landed, after?)?);
    }
    let mut found = apply_levels(landed.settings, found);
    found.retain(|finding| finding.level == Level::Error);
    Ok(found)
}

fn on_board(landed: &Landed<'_>, after: BoardAt<'_>) -> Result<Vec<Finding>> {
    let (before, mut found) = (landed.reader.board(after.id, landed.tip.tree)?, Vec::new());
    let Some(config) = after.config()? else { return Ok(found) };
    for pair in after.pair(before.changes_to(&after)?.items)? {
        let old = before.read_some(pair.old.as_ref())?.and_then(|version| version.item.ok());
        let new = after.read_some(pair.new.as_ref())?.and_then(|version| version.item.ok());
        found.extend(old.iter().chain(&new).find_map(|item| in_doubt(landed, &item.id)));
        let rules = config.rules();
        let generation = old.map_or(0, |old| rules.state(&old).generation);
        if let Some(claimed) = new.filter(|new| rules.state(new).generation > generation) {
            for id in rules.card(&claimed).depends_on {
                let how = format!("waits for {id}, which is in doubt");
                found
                    .extend(landed.audit.doubting(&id).map(|fault| fault.refusal(&claimed.id, &how).item(&claimed.id)));
            }
        }
    }
    Ok(found)
}
