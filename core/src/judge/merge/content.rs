//! Faults of a merged item's content. One that a parent had already is not the merge's.

use super::item_versions::ItemVersions;
use super::undoing::rewound;
use crate::boards::Version;
use crate::judge::commit::item::{ItemJudge, content_faults};
use crate::model::finding::{Finding, Weight};

/// Reports the content faults that no parent had, and tells whether to go on.
pub fn check_content(
    items: &ItemJudge<'_>,
    versions: &ItemVersions,
    olds: &[&Version],
    out: &mut Vec<Finding>,
) -> bool {
    let mut faults = Vec::new();
    let goes_on = items.content(olds, versions.merged.as_ref(), &mut faults);
    faults.retain(|fault| fault.weight != Weight::Capped);
    let was_mended =
        versions.binding_change().is_some_and(|side| side.value.as_ref().is_none_or(|theirs| theirs.item.is_ok()));
    if let Some(broken) = versions.merged.as_ref().filter(|_| !goes_on && faults.is_empty() && was_mended) {
        faults.push(rewound(items, &broken.path, &broken.path, &["its mending".into()]));
    }
    let revived = if goes_on { revived_faults(items, versions) } else { Vec::new() };
    out.extend(faults.into_iter().chain(revived));
    goes_on
}

/// The faults of the fork that a binding side has mended, and that the merge has again.
fn revived_faults(items: &ItemJudge<'_>, versions: &ItemVersions) -> Vec<Finding> {
    let mended = versions.binding_change().and_then(|side| side.value.as_ref()?.readable());
    let Some((mended, merged)) = mended.zip(versions.merged.as_ref().and_then(Version::readable)) else {
        return Vec::new();
    };
    let mut faults = content_faults(items.board, [mended].into_iter(), merged);
    faults.retain(Finding::refuses);
    let mut forked = Vec::new();
    for item in versions.fork.values.iter().flatten().filter(|_| !faults.is_empty()) {
        items.board.content(item, &mut forked);
    }
    faults.retain(|fault| forked.iter().any(|old| old.is_same_fault(fault)));
    faults
}
