//! Which version of an item each field comes from, when several are made into one. The judge of merges, the merge
//! driver and `repair` all go by this, and differ only in what they do where two versions disagree.

/// Which fields must come from the same version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// An item's path goes with these.
    Status,
    Claim,
    /// A counter or date that every change touches, so that losing one side's value loses nothing.
    Bookkeeping,
    Alone,
}

/// The side that gives a whole group, where one has been settled on. Sides are told by their place.
#[derive(Clone, Copy, Default)]
pub struct FieldMerge {
    pub status: Option<usize>,
    pub claim: Option<usize>,
    pub bookkeeping: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum FieldSource {
    /// The side that gives the field's whole group.
    WithGroup(usize),
    /// The sides that changed the field, in their order.
    Changed(Vec<usize>),
}

impl FieldMerge {
    /// `sides` are the field's values, and `bases` what they started from. With no base, every side has changed it.
    pub fn source<V: PartialEq>(&self, group: Group, bases: &[V], sides: &[V]) -> FieldSource {
        let settled = match group {
            Group::Status => self.status,
            Group::Claim => self.claim,
            Group::Bookkeeping => self.bookkeeping,
            Group::Alone => None,
        };
        let has_changed = |side: &usize| bases.is_empty() || bases.iter().any(|base| *base != sides[*side]);
        settled.map_or_else(
            || FieldSource::Changed((0..sides.len()).filter(has_changed).collect()),
            FieldSource::WithGroup,
        )
    }
}
