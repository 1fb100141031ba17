//! One item's change: its content, its logs, its step and its links.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::Context;
use super::default_gate::missing_gate;
use super::gates::under_newer_gates;
use super::passing_duplicates::is_mended_later;
use super::respelling::respelt;
use super::signed_claims::check_signed_claims;
use crate::base::error::Result;
use crate::base::limits::FINDINGS_PER_FILE;
use crate::base::words::{clip, count};
use crate::boards::{Board, Cycles, Links, Step, Values, Version, View};
use crate::git::join;
use crate::judge::commit::board::{EffectiveConfig, may_take_version_back};
use crate::judge::scope::Occasion;
use crate::model::finding::{ExcerptLine, Finding, FindingKey, Weight};
use crate::model::item::{Item, Log, LogEntry};
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::snapshot::{BoardAt, Pair, Past};

/// How many of a commit's other paths are worth naming.
const PATHS_NAMED: usize = 100;

pub struct ItemJudge<'a> {
    pub context: Context<'a>,
    pub config: &'a EffectiveConfig,
    pub board: &'a dyn Board,
    pub before: BoardAt<'a>,
    pub after: BoardAt<'a>,
    pub cycles: Cycles,
}

impl<'a> ItemJudge<'a> {
    pub fn new(context: Context<'a>, config: &'a EffectiveConfig, before: BoardAt<'a>, after: BoardAt<'a>) -> Self {
        let past = Past { commit: context.commit.id, seeks_dropped_logs: !context.scope.is_hindsight() };
        let after = BoardAt { past: Some(past), ..after };
        Self { context, config, board: config.in_force.rules(), before, after, cycles: Cycles::default() }
    }

    pub fn pair(&self, pair: &Pair, out: &mut Vec<Finding>) -> Result<()> {
        let (old, new) = (self.before.read_some(pair.old.as_ref())?, self.after.read_some(pair.new.as_ref())?);
        let start = out.len();
        self.versions(old.as_ref(), new.as_ref(), out)?;
        decorate(&mut out[start..], old.as_ref(), new.as_ref());
        Ok(())
    }

    fn versions(&self, old: Option<&Version>, new: Option<&Version>, out: &mut Vec<Finding>) -> Result<()> {
        let (before, after) = (old.and_then(Version::readable), new.and_then(Version::readable));
        if !self.content(old.as_slice(), new, out) {
            return Ok(());
        }
        let respelt = before.zip(after).and_then(|(old, new)| respelt(self.board, old, new));
        let before = respelt.as_ref().or(before);
        match old.filter(|_| before.is_none()) {
            Some(unreadable) if after.is_none() => out.extend(self.unreadable_deleted(unreadable)),
            // An unreadable file may be replaced by any valid one.
            Some(_) => {}
            None if self.config.is_import => {}
            None => self.step(before, after, out)?,
        }
        if let Some(new) = after {
            let Context { roster, actor, scope, .. } = self.context;
            let values =
                Values { old: before, new, board: &self.after, roster, author: Some(actor.author), now: scope.now };
            self.board.plausibility(&values, out)?;
        }
        let now = Some(self.context.scope.now).filter(|_| !self.config.is_import);
        let start = out.len();
        self.board.links(&Links { old: before, new: after, board: &self.after, now, cycles: &self.cycles }, out)?;
        if let Some((at, new)) = (start..out.len()).find(|at| out[*at].rule == Rule::DuplicateId).zip(after)
            && is_mended_later(self, new)?
        {
            out.remove(at);
        }
        Ok(())
    }

    /// Reports the faults of `new` by itself. One that any of `olds` had too is at most a warning. False if `new`
    /// cannot be judged further.
    pub fn content(&self, olds: &[&Version], new: Option<&Version>, out: &mut Vec<Finding>) -> bool {
        let readable = || olds.iter().filter_map(|old| old.readable());
        if let Some(fault) = new.and_then(Version::fault) {
            let is_old = olds.iter().any(|old| old.fault().is_some_and(|known| known.rule == fault.rule));
            out.push(if is_old { as_old_fault(fault) } else { fault });
            return false;
        }
        let new = new.and_then(Version::readable);
        if let Some(fault) = self.board.version_fault(readable().next(), new) {
            let returns = new.filter(|new| self.board.version_fault(None, Some(new)).is_none());
            match returns.filter(|_| may_take_version_back(&self.context)) {
                // The old version cannot be understood, so it is replaced like an unreadable one.
                Some(new) => self.board.content(new, out),
                None => out.push(fault),
            }
            return false;
        }
        if let Some(new) = new {
            out.extend(content_faults(self.board, readable(), new));
        }
        true
    }

    pub fn unreadable_deleted(&self, old: &Version) -> Option<Finding> {
        (!self.board.may_delete_unreadable(&old.path)).then(|| {
            let help = "an item that cannot be read is mended, not deleted.";
            Finding::new(Rule::ItemDeleted, format!("{} is deleted", old.path), help)
                .path(&old.path)
                .remedy(Remedy::Undo)
        })
    }

    /// Judges a change from `old` to `new` as the commit's author's own.
    pub fn step(&self, old: Option<&Item>, new: Option<&Item>, out: &mut Vec<Finding>) -> Result<()> {
        let start = out.len();
        match (old, new) {
            // Deleting one of two files with the same id mends the board.
            (Some(old), None) if !self.after.find(&old.id)?.is_empty() => return Ok(()),
            (Some(old), Some(new)) => {
                let capabilities = self.board.capabilities();
                let dropped = new.logs.iter().find(|log| capabilities.allows_loss_of(log)).map(|log| &log.name);
                let kept = old.logs.iter().filter(|log| Some(&log.name) != dropped);
                out.extend(kept.filter_map(|log| rewritten_log(log, log.entries.iter(), new)));
                // Where the generation is counted from the log, lost entries have been reported already.
                if out.len() == start && dropped.is_none() || !capabilities.replays_log() {
                    out.extend(self.fallen_generation(self.board.state(old).generation, new));
                }
            }
            (None, Some(new)) => out.extend(missing_gate(self, new)?),
            _ => {}
        }
        self.format_step(self.board, old, new, None, out)?;
        if let Some(new) = new.filter(|_| self.context.actor.proof.has_signers()) {
            let unsigned = check_signed_claims(self, old, new, &out[start..])?;
            out.extend(unsigned);
        }
        let gated = under_newer_gates(self, old, new)?;
        let is_news =
            |finding: &Finding| !out[start..].iter().any(|known| known.rule == finding.rule && known.refuses());
        let news: Vec<Finding> = gated.into_iter().filter(is_news).collect();
        out.extend(news);
        Ok(())
    }

    pub fn fallen_generation(&self, before: u64, new: &Item) -> Option<Finding> {
        let after = self.board.state(new).generation;
        (after < before).then(|| {
            let message = format!("the generation of {} falls from {before} to {after}", new.id);
            let help = "a generation never falls, not even in a release: it is what tells old work from current work.";
            new.at(
                self.board.capabilities().generation.field().unwrap_or_default(),
                Rule::StaleGeneration,
                message,
                help,
            )
            .remedy(Remedy::Undo)
        })
    }

    pub fn format_step(
        &self,
        board: &dyn Board,
        old: Option<&Item>,
        new: Option<&Item>,
        landed: Option<&dyn View>,
        out: &mut Vec<Finding>,
    ) -> Result<()> {
        let scope = self.context.scope;
        let step = Step {
            old,
            new,
            actor: &self.context.actor,
            roster: self.context.roster,
            now: scope.now,
            arrived: self.context.arrived(),
            after: &self.after,
            landed,
            bypassed_branch: (scope.occasion == Occasion::SideBranch).then_some(scope.branch_label()),
            other_paths: &|path| self.other_paths(path),
            is_claimed_by_another_author: &|| {
                old.map_or(Ok(false), |old| self.is_claimed_by_another_author(board, old))
            },
        };
        board.step(&step, out)
    }

    fn is_claimed_by_another_author(&self, board: &dyn Board, old: &Item) -> Result<bool> {
        let (context, state) = (&self.context, board.state(old));
        let Some(claim) = &state.claim else { return Ok(false) };
        let claiming =
            context.claim_history().claiming_commit(self.after.id, context.commit.id, &state.line(&old.id))?;
        // An agent's commit by hand under a shared git identity may lack the line that names the agent.
        let is_another = claiming.author != context.commit.author || context.actor.author.is_agent;
        Ok(is_another && context.roster.actor_of(&claiming).is(&claim.holder))
    }

    fn other_paths(&self, own: &str) -> Result<Vec<String>> {
        let (own, mut others) = (join(self.after.format().root(), own), Vec::new());
        self.context.reader.objects.visit_diff(
            self.context.parent,
            self.context.commit.tree,
            &|_| true,
            &mut |change| {
                others.extend(Some(change.path).filter(|path| *path != own));
                Ok(if others.len() < PATHS_NAMED { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            },
        )?;
        Ok(others)
    }
}

/// The faults of `new`. Errors that one of `olds` had become warnings, and warnings are not repeated.
pub fn content_faults<'a>(board: &dyn Board, olds: impl Iterator<Item = &'a Item>, new: &Item) -> Vec<Finding> {
    let (mut faults, mut known) = (Vec::new(), Vec::new());
    board.content(new, &mut faults);
    if !faults.is_empty() {
        // A renamed item's messages name it differently, so the old version is read under the new name.
        for old in olds {
            if old.id == new.id {
                board.content(old, &mut known);
            } else {
                board.content(&Item { id: new.id.clone(), ..old.clone() }, &mut known);
            }
        }
    }
    let known: HashSet<FindingKey<'_>> = known.iter().map(Finding::key).collect();
    let soften = |fault: Finding| {
        if !known.contains(&fault.key()) {
            return Some(fault);
        }
        (fault.level == Level::Error).then(|| as_old_fault(fault))
    };
    faults.into_iter().filter_map(soften).collect()
}

fn as_old_fault(fault: Finding) -> Finding {
    let help = format!("{}\nThis fault is older than the commit, so it does not block it.", fault.help);
    Finding { help, ..fault }.weight(Weight::Capped)
}

/// A finding unless `new` has every one of `required`, which are entries of `log`, in order.
pub fn rewritten_log<'a>(
    log: &Log,
    required: impl Iterator<Item = &'a LogEntry> + Clone,
    new: &Item,
) -> Option<Finding> {
    let entries = new.log(&log.name);
    let lost = LogEntry::first_lost(required.clone(), entries)?;
    let kept: HashSet<&str> = entries.iter().map(|entry| entry.text.as_str()).collect();
    let missing: Vec<&LogEntry> = required.filter(|entry| !kept.contains(entry.text.as_str())).collect();
    let (what, shown) = match missing.first() {
        Some(first) => (format!("changes or loses {}", count(missing.len(), "old line")), *first),
        None => ("has its old lines reordered or thinned out".to_owned(), lost),
    };
    let help =
        format!("{} only grows. Put the old lines back as they were, and add a new one to correct them.", log.name);
    let near = entries.iter().find(|entry| entry.line >= shown.line).or(entries.last()).map_or(1, |entry| entry.line);
    let finding = new.finding(Rule::LogRewritten, format!("the {} of {} {what}", log.name, new.id), help);
    Some(finding.line(near).show(ExcerptLine::Removed(clip(&shown.text))))
}

/// Gives an item's findings the lines that changed.
pub fn decorate(findings: &mut [Finding], old: Option<&Version>, new: Option<&Version>) {
    fn line(version: Option<&Version>, number: impl Fn(&Item) -> Option<u32>) -> Option<&str> {
        let item = version?.readable()?;
        item.text.lines().nth((number(item)? as usize).checked_sub(1)?)
    }
    let own_path = new.or(old).map(|version| &version.path);
    for (place, finding) in findings.iter_mut().filter(|finding| finding.path.as_ref() == own_path).enumerate() {
        finding.former_path = old.map(|old| old.path.clone()).filter(|path| Some(path) != own_path);
        if !finding.excerpt.is_empty() || new.is_none() || place >= FINDINGS_PER_FILE {
            continue;
        }
        let (before, after) = match &finding.field {
            Some(key) => (line(old, |item| item.fields.line(key)), line(new, |item| item.fields.line(key))),
            None => {
                let after = line(new, |_| finding.line.filter(|line| *line > 1)).filter(|text| !text.trim().is_empty());
                let old_lines = old.and_then(Version::readable).map(|old| old.text.lines());
                (old_lines.and_then(|mut lines| lines.find(|line| Some(*line) == after)), after)
            }
        };
        finding.excerpt = match (before.map(clip), after.map(clip)) {
            (Some(before), Some(after)) if before == after => vec![ExcerptLine::Unchanged(after)],
            (before, after) => {
                before.map(ExcerptLine::Removed).into_iter().chain(after.map(ExcerptLine::Added)).collect()
            }
        };
    }
}
