//! The branches that whoever takes an item up should know of.

use super::{Code, Stamps, is_salvage_of, salvage_prefix};
use crate::base::error::Result;
use crate::boards::Board;
use crate::model::item::Item;
use crate::model::journal::Journal;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EarlierWork {
    pub branch: String,
    /// It was done under the claim that holds now, so its holder goes on there. Any other work has to be adopted.
    pub is_current: bool,
}

impl Code<'_> {
    /// The branches with unmerged work for the item, latest first. If the remote does not answer, the log's.
    pub fn earlier_work(&self, rules: &dyn Board, item: &Item) -> Vec<EarlierWork> {
        let stamps = Stamps::of(rules, item);
        let is_under_way = rules.card(item).stage.is_under_way();
        let mut work = self.on_branches(&stamps).unwrap_or_else(|_| {
            let journal = Journal::of(item);
            let is_current =
                |branch: &str| journal.hand_ins().any(|it| it.branch == branch && stamps.has(it.generation));
            let logged = journal.branches().filter(|branch| *branch != self.branch);
            logged.map(|branch| EarlierWork { branch: branch.to_owned(), is_current: is_current(branch) }).collect()
        });
        work.dedup_by(|a, b| a.branch == b.branch);
        for earlier in &mut work {
            earlier.is_current &= is_under_way;
        }
        work
    }

    fn on_branches(&self, stamps: &Stamps) -> Result<Vec<EarlierWork>> {
        if stamps.generation == 0 {
            return Ok(Vec::new());
        }
        let current = self.find_shared(stamps)?;
        let found = self.find_shared(&stamps.with_all_earlier())?;
        let mut work = Vec::new();
        for it in found.iter().filter(|it| it.tip == it.commit || found.iter().all(|other| other.tip != it.commit)) {
            if !self.has_merged(it.commit)? {
                let is_current = current.iter().any(|own| own.branch == it.branch);
                work.push(EarlierWork { branch: it.branch.clone(), is_current });
            }
        }
        let prefix = salvage_prefix(&stamps.item);
        for (branch, _) in self.shared_branches()? {
            if is_salvage_of(branch, &prefix) {
                work.push(EarlierWork { branch: branch.clone(), is_current: false });
            }
        }
        Ok(work)
    }
}
