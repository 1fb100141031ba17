//! Who may touch a claim that is not their own.

use crate::base::words::{clip, list};
use crate::boards::Step;
use crate::document::Time;
use crate::document::time::show;
use crate::model::finding::{Finding, Weight};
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

/// Where a claim stood before a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClaimPhase {
    /// With the end of its lease, if it has one.
    InProgress(Option<Time>),
    InReview,
}

/// A step that takes a claim from its holder, or gives someone else a say in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seizure {
    Release,
    ShortenLease,
    Supersede,
    /// The item is closed without being done, or leaves the board.
    Drop,
    /// A new claim. While the item is in progress, the lease decides instead.
    Reclaim,
    /// A new claim, in a format that lets it be forced while the lease runs.
    ForcedReclaim,
    ChangeOwner,
}

impl Custody<'_> {
    /// Where there are maintainers, objects unless the author has a say in the claim, or is a person who releases one
    /// whose lease has run out.
    pub fn check(&self, step: &Step<'_>, phase: ClaimPhase, seizure: Seizure) -> Option<Finding> {
        let author = step.actor.author;
        if !step.has_maintainers() || self.admits(author) {
            return None;
        }
        let holder = clip(self.holder);
        let entitled = self.acceptance_owner.into_iter().map(clip).chain(["a maintainer".to_owned()]);
        let ask = format!("leave it to {holder}, or ask {}.", list(entitled, "or"));
        let mut help = match (phase, seizure) {
            (ClaimPhase::InProgress(_), Seizure::Reclaim) => return None,
            (ClaimPhase::InProgress(end), Seizure::ForcedReclaim) => {
                format!("{ask} Its lease runs until {}.", show(end.filter(|end| *end > step.arrived)?))
            }
            (ClaimPhase::InProgress(Some(end)), Seizure::Release | Seizure::ShortenLease) if end <= step.arrived => {
                if !author.is_registered {
                    return None;
                }
                "its lease has run out, so reclaim it instead.".to_owned()
            }
            (ClaimPhase::InProgress(Some(end)), Seizure::Release | Seizure::ShortenLease) => {
                format!("{ask} Its lease runs until {}.", show(end))
            }
            (ClaimPhase::InReview, Seizure::Release | Seizure::Reclaim | Seizure::ForcedReclaim | Seizure::Drop) => {
                format!("{ask} Anyone may send it back.")
            }
            _ => ask,
        };
        if author.handle.is_none() {
            help = format!("{help}\n{}", author.mapping_to(&holder));
        }
        let deed = match seizure {
            Seizure::Release => "releases",
            Seizure::ShortenLease => "shortens the lease on",
            Seizure::Supersede => "supersedes",
            Seizure::Drop => "drops",
            Seizure::Reclaim | Seizure::ForcedReclaim => "takes over",
            Seizure::ChangeOwner => "changes the acceptance owner of",
        };
        Some(self.intrusion(author, deed, &step.old?.id, step.new.or(step.old)?, help).weight(Weight::OnArrival))
    }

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
