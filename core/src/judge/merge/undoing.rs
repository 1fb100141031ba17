//! A merge that leaves out a side's change: an error if that side binds, and otherwise a warning.

use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::judge::commit::item::ItemJudge;
use crate::model::finding::Finding;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const KEEP_WHAT_LANDED: &str = "a merge keeps what has landed; never resolve a board's conflict with \"ours\".";

/// Reports that the merge undoes a binding side's change: by the rule that a plain commit doing so would break, or else
/// as `board-rewound`.
pub fn check_undoing(
    items: &ItemJudge<'_>,
    old: Option<&Item>,
    new: Option<&Item>,
    what: &[String],
    out: &mut Vec<Finding>,
) -> Result<()> {
    let start = out.len();
    items.step(old, new, out)?;
    match new.or(old) {
        Some(item) if !out[start..].iter().any(Finding::refuses) => {
            out.push(rewound(items, &item.path, &item.id, what))
        }
        _ => out[start..].iter_mut().for_each(insist_on_landed),
    }
    Ok(())
}

pub fn rewound(items: &ItemJudge<'_>, path: &str, id: &str, what: &[String]) -> Finding {
    let branch = items.context.scope.branch_label();
    let message = format!("the merge undoes what {branch} has of {}: {}", clip(id), list(what, "and"));
    let field = what.first().and_then(|name| name.strip_prefix('`')?.strip_suffix('`')).map(str::to_owned);
    Finding {
        field,
        ..Finding::new(Rule::BoardRewound, message, KEEP_WHAT_LANDED).path(path).item(id).remedy(Remedy::Undo)
    }
}

/// The advice for a plain commit, such as to write a newer value, would not bring back what a merge has undone.
pub fn insist_on_landed(fault: &mut Finding) {
    if fault.refuses() {
        (fault.help, fault.remedy) = (KEEP_WHAT_LANDED.into(), Remedy::Undo);
    }
}

pub fn dropped(item: &Item, what: &[String]) -> Finding {
    let message = format!("the merge drops one side's change to {}: {}", item.id, list(what, "and"));
    item.finding(Rule::MergeDropped, message, "if that was not meant, make the change again in a new commit.")
}
