//! A claim in the fields of a tool that has claims of its own.

use super::board::GenericBoard;
use crate::base::words::clip;
use crate::document::Time;
use crate::document::time::show;
use crate::model::finding::Finding;
use crate::model::identity::same_handle;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ToolClaim<'a> {
    pub holder: &'a str,
    pub since: Option<Time>,
    /// `None` if it never runs out.
    pub until: Option<Time>,
}

impl<'a> ToolClaim<'a> {
    pub fn on(board: &GenericBoard, item: &'a Item) -> Option<Self> {
        let fields = board.tool.claim?;
        let holder = item.fields.text(fields.holder)?.trim();
        let since = item.fields.get(fields.since).and_then(|node| node.timestamp());
        let until = since.zip(board.config.claim_timeout).and_then(|(since, span)| since.checked_add_signed(span));
        Some(Self { holder, since, until })
    }

    pub fn is_live(&self, now: Time) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    pub fn is_by(&self, handle: &str) -> bool {
        same_handle(self.holder.trim_start_matches('@'), handle.trim_start_matches('@'))
    }

    /// Says that `item` is taken.
    pub fn refusal(&self, board: &GenericBoard, item: &Item) -> Finding {
        let message = format!("{} is held by {}, who claimed it with {}", item.id, clip(self.holder), board.tool.name);
        let end = self.until.map(|until| format!(", or it runs out at {}", show(until))).unwrap_or_default();
        let help = format!("pick other work until that claim is released{end}.");
        item.finding(Rule::ClaimHeld, message, help).remedy(Remedy::Undo)
    }
}
