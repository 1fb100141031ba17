//! One commit: who made it, its message, and each board that it changes.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::items::ItemJudge;
use super::plan::{Extent, Job, Plan};
use super::reader::{BoardAt, Reader, Setup};
use super::scope::{Pending, Scope};
use crate::actors::{Actor, Member, Roster, same_handle};
use crate::boards::{Records, View};
use crate::error::{Error, ErrorKind, Result};
use crate::finding::{CommitLabel, Finding, Remedy};
use crate::git::{Commit, Oid, join};
use crate::limits::FINDINGS_PER_FILE;
use crate::rules::Rule;
use crate::settings::Settings;
use crate::words::clip;

pub struct Judged {
    pub commit: Oid,
    pub findings: Vec<Finding>,
    /// The rules that a maintainer's override lifts.
    pub lifts: Vec<Rule>,
}

impl Judged {
    pub fn new(commit: &Commit, mut findings: Vec<Finding>, lifts: Vec<Rule>) -> Self {
        if findings.len() > FINDINGS_PER_FILE {
            let mut counts = HashMap::new();
            findings.retain(|finding| {
                let kind = (finding.path.clone(), finding.rule, finding.weight, finding.blames_pusher);
                let count = counts.entry(kind).or_insert(0);
                *count += 1;
                *count <= FINDINGS_PER_FILE
            });
            findings.shrink_to_fit();
        }
        for finding in &mut findings {
            finding.commit = Some(CommitLabel { id: commit.id, subject: clip(commit.subject()) });
        }
        Self { commit: commit.id, findings, lifts }
    }

    pub fn is_silent(&self) -> bool {
        self.findings.is_empty() && self.lifts.is_empty()
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub scope: &'a Scope<'a>,
    pub plan: &'a Plan,
    pub reader: &'a Reader<'a>,
    pub job: &'a Job,
    pub commit: &'a Commit,
    /// The tree that the commit is measured against: its parent's, or that of a merge's leading parent.
    pub parent: Oid,
    pub roster: &'a Roster<'a>,
    pub actor: Actor<'a>,
}

pub fn judge(scope: &Scope<'_>, plan: &Plan, reader: &Reader<'_>, job: &Job) -> Result<Judged> {
    let commit = reader.objects.commit(job.commit)?;
    let (mut findings, mut lifts) = (Vec::new(), Vec::new());
    match in_context(scope, plan, reader, job, &commit, |context| context.judge(&mut findings, &mut lifts)) {
        Err(error) if error.kind == ErrorKind::Limit => findings.push(beyond_limit(error)),
        other => other?,
    }
    Ok(Judged::new(&commit, findings, lifts))
}

pub fn beyond_limit(error: Error) -> Finding {
    Finding::new(Rule::LimitExceeded, error.cause, "make the commit again without that, or split it into smaller ones.")
        .remedy(Remedy::None)
}

pub fn in_context<T>(
    scope: &Scope<'_>,
    plan: &Plan,
    reader: &Reader<'_>,
    job: &Job,
    commit: &Commit,
    act: impl FnOnce(&Context<'_>) -> Result<T>,
) -> Result<T> {
    let parent = match &job.merge {
        Some(merge) => super::merge::leading_parent(reader, merge, commit.tree)?,
        None => job.parents.first().copied().unwrap_or_else(|| reader.objects.empty_tree()),
    };
    let parental = scope.authority_from_parents.then(|| reader.settings(parent)).transpose()?;
    let parental = parental.as_deref().map(|read| Settings::in_force(read, scope.overlay));
    let settings = parental.as_deref().unwrap_or(&scope.settings);
    let setups = |trees: &[Oid]| -> Result<Vec<Rc<Setup>>> {
        let boards = trees.iter().flat_map(|tree| reader.boards(*tree));
        boards.filter_map(|board| board.and_then(|board| board.setup()).transpose()).collect()
    };
    let landed = scope.landed.filter(|_| scope.pusher.is_some() || job.forks.is_some()).map(|tip| tip.tree);
    let (own, landed) = (setups(&[parent])?, setups(landed.as_slice())?);
    let forked = setups(job.forks.as_deref().unwrap_or_default())?;
    let (mut registry, landed, forked) = (members(&own), members(&landed), members(&forked));
    if job.forks.is_some() && landed != forked {
        bring_up_to_date(&mut registry, forked, &landed, settings);
    }
    let roster = Roster { settings, registry };
    // A pusher stays known even if its own commits take it out of the registry.
    let everyone = Roster { settings, registry: [&landed[..], &roster.registry].concat() };
    let pusher = scope.pusher.map(|login| everyone.pusher(login));
    let actor = Actor { author: roster.author(&commit.author), pusher, strict_pusher: scope.settings.strict_pusher };
    act(&Context { scope, plan, reader, job, commit, parent, roster: &roster, actor })
}

/// An old fork knows whom the board branch has registered since, and no alias that it has withdrawn.
fn bring_up_to_date<'a>(
    registry: &mut Vec<&'a Member>,
    forked: Vec<&'a Member>,
    landed: &[&'a Member],
    settings: &Settings,
) {
    let withdrawn: HashSet<&Member> = &HashSet::from_iter(forked) - &landed.iter().copied().collect();
    let listed: HashSet<&String> = landed.iter().map(|member| &member.handle).collect();
    // An agent that has left is still held to what it did as one.
    let is_retired = |member: &Member| {
        !listed.contains(&member.handle) && !settings.maintainers.iter().any(|lead| same_handle(lead, &member.handle))
    };
    registry.retain(|member| !withdrawn.contains(member) || is_retired(member));
    registry.extend(landed);
}

fn members(setups: &[Rc<Setup>]) -> Vec<&Member> {
    setups.iter().flat_map(|setup| setup.rules.board.registry()).collect()
}

/// The rules that a commit's changes to one board are judged by.
pub struct Law {
    pub setup: Rc<Setup>,
    /// The board first appears here, so only content is judged.
    pub is_import: bool,
}

impl<'a> Context<'a> {
    fn judge(&self, out: &mut Vec<Finding>, lifts: &mut Vec<Rule>) -> Result<()> {
        if self.job.extent == Extent::ClaimLines {
            return self.fence_lines(out);
        }
        self.overrides(out, lifts)?;
        if self.scope.pending != Some(Pending::Files) && self.job.extent == Extent::Whole {
            self.fence(out)?;
        }
        if self.scope.pending == Some(Pending::Message) {
            return Ok(());
        }
        self.settings_change(out)?;
        for after in self.reader.boards(self.commit.tree) {
            let after = after?;
            let mut findings = Vec::new();
            match &self.job.merge {
                Some(merge) => self.merged_board(merge, after, &mut findings)?,
                None => self.changed_board(after, &mut findings)?,
            }
            out.extend(findings.into_iter().map(|finding| after.place(finding)));
        }
        Ok(())
    }

    pub fn landed_board(&self, place: usize) -> Result<Option<BoardAt<'a>>> {
        self.scope.landed.map(|landed| self.reader.board(place, landed.tree)).transpose()
    }

    fn changed_board(&self, after: BoardAt<'a>, out: &mut Vec<Finding>) -> Result<()> {
        let before = self.reader.board(after.place, self.parent)?;
        if before.tree == after.tree {
            return Ok(());
        }
        let Some(law) = self.law(before, after)? else { return Ok(()) };
        self.configuration_change(before, after, law.is_import, out)?;
        let before = if law.is_import { before.emptied() } else { before };
        let changes = before.changes_to(&after)?;
        if !self.can_judge(&law, after, !changes.items.is_empty(), out)? {
            return Ok(());
        }
        let items = ItemJudge::new(*self, &law, before, after);
        for pair in after.pair(changes.items)? {
            items.pair(&pair, out)?;
        }
        let changed: Vec<&str> = changes.paths.iter().map(String::as_str).collect();
        let parents: &[&dyn View] = if law.is_import { &[] } else { &[&before] };
        law.setup.rules.board.records(
            &Records { changed: &changed, arriving: &changed, before: parents, after: &after, standing: false },
            out,
        )
    }

    /// A commit cannot permit itself, so the configuration is its parent's, unless the commit mends or brings it.
    pub fn law(&self, before: BoardAt<'_>, after: BoardAt<'_>) -> Result<Option<Law>> {
        let own = after.setup()?;
        // A fork from before the board, or from before its items were kept in git, goes by the board branch.
        let is_outdated = |setup: &Setup| self.job.forks.is_some() && setup.rules.board.not_judged().is_some();
        let inherited = match before.setup()? {
            Some(parental) if !is_outdated(&parental) => Some(parental),
            parental => {
                self.landed_board(after.place)?.map(|landed| landed.setup()).transpose()?.flatten().or(parental)
            }
        };
        Ok(match (inherited, own) {
            (None, own) => own.map(|setup| Law { setup, is_import: true }),
            (Some(old), Some(new)) if old.files != new.files && !old.rules.from_future => {
                let is_mend = !old.rules.faults.is_empty() && new.rules.faults.is_empty();
                let setup = if is_mend { new } else { Setup::new(after.format(), old.files.clone(), Some(&new)) };
                Some(Law { setup, is_import: false })
            }
            (Some(setup), _) => Some(Law { setup, is_import: false }),
        })
    }

    /// Refuses to guess how a configuration that cannot be read would judge a change to the items.
    pub fn can_judge(&self, law: &Law, after: BoardAt<'_>, items_change: bool, out: &mut Vec<Finding>) -> Result<bool> {
        let rules = &law.setup.rules;
        let is_rewritten = rules.from_future && after.setup()?.is_none_or(|own| own.files != law.setup.files);
        if items_change || is_rewritten {
            let unreported = rules.faults.iter().filter(|fault| !out.iter().any(|known| known.is_same_fault(fault)));
            let faults: Vec<Finding> = unreported.cloned().map(mend_first).collect();
            out.extend(faults);
        }
        Ok(!rules.from_future && rules.board.not_judged().is_none())
    }
}

fn mend_first(fault: Finding) -> Finding {
    let help = format!("{}\nNo change to the board can be judged until that has landed.", fault.help);
    Finding { help, ..fault }.remedy(Remedy::None)
}

impl BoardAt<'_> {
    /// Makes a format's finding relative to the repository.
    pub fn place(&self, finding: Finding) -> Finding {
        let rooted = |path: Option<String>| path.map(|path| join(self.format().root(), &path));
        Finding { path: rooted(finding.path), former_path: rooted(finding.former_path), ..finding }
    }
}
