//! One item as the merge, each parent and the merge bases have it.

use std::sync::Arc;

use super::files::DivergentItem;
use super::fork::Fork;
use super::three_way::Side;
use crate::base::error::Result;
use crate::boards::Version;
use crate::judge::commit::respelling::respelt;
use crate::model::item::Item;
use crate::snapshot::{BoardAt, File};

pub struct ItemVersions {
    pub merged: Option<Version>,
    pub sides: Vec<Side<Option<Version>>>,
    /// The places in `sides` of those that changed it.
    pub changed: Vec<usize>,
    pub fork: Fork<Option<Arc<Item>>>,
    /// No merge base has it.
    pub is_new: bool,
}

impl ItemVersions {
    pub fn read(board: BoardAt<'_>, DivergentItem { merged, three_way }: &DivergentItem) -> Result<Self> {
        let (merged, config) = (board.read_some(merged.as_ref())?, board.config()?);
        // A formatter may have run on any side, or on the result.
        let version = |file: &Option<File>| -> Result<Option<Version>> {
            let Some(version) = board.read_some(file.as_ref())? else { return Ok(None) };
            let alike = || respelt(config.as_ref()?.rules(), version.readable()?, merged.as_ref()?.readable()?);
            Ok(Some(match alike() {
                Some(item) => Version { item: Ok(Arc::new(item)), ..version },
                None => version,
            }))
        };
        let read =
            |side: &Side<_>| Ok(Side { parent: side.parent, binding: side.binding, value: version(&side.value)? });
        let changed: Vec<usize> = three_way.changed().map(|side| side.parent).collect();
        Ok(Self {
            sides: three_way.sides.iter().map(read).collect::<Result<_>>()?,
            changed: (0..three_way.sides.len()).filter(|at| changed.contains(&three_way.sides[*at].parent)).collect(),
            fork: three_way.fork.try_map(&|file| Ok(version(file)?.and_then(|version| version.item.ok())))?,
            is_new: three_way.fork.values.iter().all(Option::is_none),
            merged,
        })
    }

    pub fn versions(&self) -> Vec<&Version> {
        self.sides.iter().filter_map(|side| side.value.as_ref()).collect()
    }

    pub fn readable(&self) -> Vec<Side<Arc<Item>>> {
        let read = |side: &Side<Option<Version>>| {
            Some(Side { parent: side.parent, binding: side.binding, value: side.value.clone()?.item.ok()? })
        };
        self.sides.iter().filter_map(read).collect()
    }

    /// The binding side that changed it, if one did.
    pub fn binding_change(&self) -> Option<&Side<Option<Version>>> {
        self.changed.iter().map(|at| &self.sides[*at]).find(|side| side.binding)
    }

    /// The only side that changed it. Going back to that side loses nothing.
    pub fn sole_change(&self) -> Option<&Side<Option<Version>>> {
        let [only] = self.changed[..] else { return None };
        Some(&self.sides[only]).filter(|side| side.value.is_some())
    }

    /// The side that findings are shown against and that remedies go back to: a binding one if there is one.
    pub fn leader(&self) -> Option<&Side<Option<Version>>> {
        self.binding_change().or_else(|| {
            self.sides.iter().max_by_key(|side| (side.binding, side.value.is_some(), std::cmp::Reverse(side.parent)))
        })
    }
}
