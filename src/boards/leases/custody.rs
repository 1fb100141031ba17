//! Who may touch a claim that is not their own.

use crate::base::words::clip;
use crate::model::finding::Finding;
use crate::model::identity::Identity;
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

/// The people who have a say in a claim, besides the maintainers.
#[derive(Clone, Copy)]
pub struct Custody<'a> {
    pub holder: &'a str,
    /// The git author who claimed for the holder, where the format records that.
    pub via: Option<&'a str>,
    pub acceptance_owner: Option<&'a str>,
}

impl Custody<'_> {
    pub fn admits(&self, author: Identity<'_>) -> bool {
        author.is_maintainer
            || author.is(self.holder)
            || self.via.is_some_and(|via| author.is(via))
            || self.acceptance_owner.is_some_and(|owner| author.speaks_for(owner))
    }

    /// The finding for an author who is not admitted. `deed` completes "AUTHOR … ID", and `id` is the item's old one.
    pub fn intrusion(&self, author: Identity<'_>, deed: &str, id: &str, item: &Item, help: String) -> Finding {
        let message = format!("{} {deed} {id}, which {} holds", author.label(), clip(self.holder));
        item.finding(Rule::NotHolder, message, help).remedy(Remedy::Undo)
    }
}
