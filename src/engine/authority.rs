//! Changes to the settings and to a board's configuration, which only a maintainer may make.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::commit::Context;
use super::merge::FactsMerge;
use super::reader::{BoardAt, Reader, Setup};
use super::scope::{invalid_settings, missing_boards};
use crate::actors::{Actor, Roster};
use crate::boards::{Facts, Format};
use crate::error::Result;
use crate::finding::{Finding, Remedy, Shown, Weight};
use crate::git::Oid;
use crate::rules::Rule;
use crate::settings::{SETTINGS_FILE, Settings};
use crate::words::{clip, list};

const FACTS_SHOWN: usize = 6;

impl Context<'_> {
    pub fn settings_change(&self, out: &mut Vec<Finding>) -> Result<()> {
        let file = |tree: Oid| self.reader.objects.file(tree, SETTINGS_FILE);
        let (own, parents) =
            (file(self.commit.tree)?, self.job.parents.iter().map(|tree| file(*tree)).collect::<Result<Vec<_>>>()?);
        if parents.iter().all(|parent| *parent == own) && (own.is_none() || !parents.is_empty()) {
            return Ok(());
        }
        if let Some(why) =
            self.reader.settings(self.commit.tree)?.as_ref().as_ref().err().filter(|_| !parents.contains(&own))
        {
            out.push(invalid_settings(why));
            if self.roster.settings.maintainers.is_empty() {
                return Ok(());
            }
        }
        if let Ok(settings) = self.reader.settings(self.commit.tree)?.as_ref() {
            out.extend(self.unguarded_boards(settings)?);
        }
        let facts =
            |tree: Oid| Ok(self.reader.settings(tree)?.as_ref().as_ref().map(Settings::facts).unwrap_or_default());
        self.facts_change(SETTINGS_FILE, &facts, self.job.parents.is_empty(), out)
    }

    /// A board may be listed before it exists. But if the same commit unlists one that does, the path is misspelt.
    fn unguarded_boards(&self, settings: &Settings) -> Result<Vec<Finding>> {
        let earlier = self.reader.settings(self.parent)?;
        let is_listed = |old: &Arc<dyn Format>| {
            settings.boards.iter().any(|new| (new.name(), new.root()) == (old.name(), old.root()))
        };
        let unlisted: Vec<_> =
            Settings::in_force(&earlier, None).boards.iter().filter(|old| !is_listed(old)).cloned().collect();
        if self.boards_present(&unlisted)?.is_empty() {
            return Ok(Vec::new());
        }
        Ok(missing_boards(settings, &self.boards_present(&settings.boards)?))
    }

    fn boards_present(&self, formats: &[Arc<dyn Format>]) -> Result<Vec<Arc<dyn Format>>> {
        let (reader, mut present) = (Reader::new(self.reader.objects, formats, Some(1)), Vec::new());
        for (board, format) in reader.boards(self.commit.tree).zip(formats) {
            present.extend(board?.setup()?.map(|_| Arc::clone(format)));
        }
        Ok(present)
    }

    pub fn configuration_change(
        &self,
        before: BoardAt<'_>,
        after: BoardAt<'_>,
        is_import: bool,
        out: &mut Vec<Finding>,
    ) -> Result<()> {
        let setup = |tree: Oid| self.reader.board(after.place, tree)?.setup();
        let own = after.setup()?;
        let parents = match self.job.merge {
            Some(_) => self.job.parents.iter().map(|tree| setup(*tree)).collect::<Result<_>>()?,
            None => vec![before.setup()?],
        };
        let is_same = |parent: &Option<std::rc::Rc<Setup>>| {
            parent.as_ref().map(|setup| &setup.files) == own.as_ref().map(|setup| &setup.files)
        };
        // A board that is recognised by its items ends with the last of them, and no rule has changed.
        let ran_empty = own.is_none() && before.config_entries()? == after.config_entries()?;
        if parents.iter().all(is_same) || ran_empty {
            return Ok(());
        }
        if let Some(own) = own.as_ref().filter(|_| !parents.iter().any(is_same)) {
            let is_new = |remark: &&Finding| {
                !parents.iter().flatten().flat_map(|setup| &setup.rules.remarks).any(|old| old.is_same_fault(remark))
            };
            out.extend(own.rules.faults.iter().chain(own.rules.remarks.iter().filter(is_new)).cloned());
            if !own.rules.faults.is_empty() && self.roster.settings.maintainers.is_empty() {
                return Ok(());
            }
        }
        for path in after.format().config_paths() {
            let facts =
                |tree: Oid| Ok(setup(tree)?.and_then(|setup| setup.rules.facts.get(path).cloned()).unwrap_or_default());
            self.facts_change(path, &facts, is_import, out)?;
        }
        Ok(())
    }

    /// Judges the change to what the file at `path` says. `is_first` if there were no rules to change before.
    fn facts_change(
        &self,
        path: &str,
        facts: &dyn Fn(Oid) -> Result<Facts>,
        is_first: bool,
        out: &mut Vec<Finding>,
    ) -> Result<()> {
        let own = facts(self.commit.tree)?;
        let expected = match self.job.merge.as_deref().map(|merge| FactsMerge::of(merge, &own, facts)).transpose()? {
            None => facts(self.parent)?,
            Some(FactsMerge::Whole) => return Ok(()),
            Some(FactsMerge::Differs(expected)) => expected,
            Some(FactsMerge::Dropped) => {
                let help = "if that was not meant, make the merge again and keep both sides' changes.";
                out.push(
                    Finding::new(Rule::MergeDropped, format!("the merge drops one side's change to {path}"), help)
                        .path(path),
                );
                return Ok(());
            }
        };
        if own != expected {
            let objection = self.policy_objection(path, is_first)?;
            out.extend(objection.map(|finding| Finding { excerpt: difference(&expected, &own), ..finding.path(path) }));
        }
        Ok(())
    }

    fn policy_objection(&self, path: &str, is_first: bool) -> Result<Option<Finding>> {
        // The local hooks go by the index's settings, but these must not make their own author a maintainer.
        let committed = self.scope.pending.map(|_| self.reader.settings(self.parent)).transpose()?;
        let committed = committed.as_deref().map(|read| Settings::in_force(read, self.scope.overlay));
        let roster = Roster {
            settings: committed.as_deref().unwrap_or(self.roster.settings),
            registry: self.roster.registry.clone(),
        };
        let actor = Actor { author: roster.author(&self.commit.author), ..self.actor };
        let (author, maintainers) = (actor.author, &roster.settings.maintainers);
        if maintainers.is_empty() {
            let message = format!("{} changes the rules in {path}, which no maintainers guard", author.label());
            let own = self.reader.settings(self.commit.tree)?;
            let help = match own.as_ref().as_ref().map(|own| &own.maintainers[..]).unwrap_or_default() {
                [] => format!("once {SETTINGS_FILE} names `maintainers`, only they can change the rules."),
                named => format!("once this has landed, only {} can change them.", list(named, "and")),
            };
            return Ok((!is_first).then(|| Finding::new(Rule::PolicyChange, message, help).weight(Weight::Capped)));
        }
        if let Some(handle) = author.handle.filter(|_| author.is_maintainer) {
            return Ok(actor.doubt_pusher(Rule::PolicyChange, handle, &format!("{path} is changed"), &[]));
        }
        let message = format!("{} changes the rules in {path}, but is not a maintainer", author.label());
        let mut help = format!("leave the rules as they are, or ask {} to change them.", list(maintainers, "or"));
        if author.handle.is_none() {
            help = format!("{help}\n{}", author.mapping_to(&maintainers[0]));
        }
        Ok(Some(Finding::new(Rule::PolicyChange, message, help).remedy(Remedy::Undo)))
    }
}

fn difference(old: &Facts, new: &Facts) -> Vec<Shown> {
    let line = |facts: &Facts, name: &String| {
        facts.get(name).map(|value| clip(&if value == "listed" { name.clone() } else { format!("{name}: {value}") }))
    };
    let names: BTreeSet<&String> =
        old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let lines =
        names.into_iter().flat_map(|name| [line(old, name).map(Shown::Removed), line(new, name).map(Shown::Added)]);
    lines.flatten().take(FACTS_SHOWN).collect()
}
