//! Judging the spine, one push after another.

use super::spine::{Link, spine};
use super::trail::{Trail, blame_changes, blame_deletions, obeying, rule_files};
use crate::base::error::{ErrorKind, Result};
use crate::base::words::clip;
use crate::boards::clock::CLOCK_SKEW;
use crate::git::{Entry, Graph, Oid, Tip};
use crate::judge::{Guard, Occasion, PastPush, Scope, check_past_push, scope_between};
use crate::model::fault::{Breach, Fault, names};
use crate::model::finding::Finding;
use crate::model::rules::Rule;
use crate::settings::Settings;
use crate::snapshot::Reader;

/// Audits `branch` up to `tip`. It goes on from `earlier` if `goes_on`, and otherwise starts from the first commit.
/// Either way the faults of `earlier` are kept while their commits are on the branch, because some show only for a time.
pub fn replay(guard: &Guard<'_>, branch: &str, tip: Oid, earlier: Option<&Trail>, goes_on: bool) -> Result<Trail> {
    let (objects, mut graph) = (&guard.repo.objects, Graph::new(&guard.repo.objects));
    let start = earlier.filter(|_| goes_on);
    let links = spine(objects, &mut graph, branch, start.map(|trail| trail.checked), tip)?;
    let (rewinds, seen): (Vec<Fault>, Vec<Fault>) =
        earlier.iter().flat_map(|trail| trail.faults.clone()).partition(|fault| fault.is_rewind);
    let mut run = |since: Option<Oid>| {
        let trail =
            Trail { faults: start.map(|it| it.faults.clone()).unwrap_or_default(), ..Trail::after(earlier, tip) };
        let landed = start.map(|trail| guard.tip(trail.checked)).transpose()?;
        let mut replay = SpineReplay { guard, branch, seen: &seen, trail, landed };
        replay.walk(&mut graph, &links, since).map(|obeyed| (replay.trail, obeyed))
    };
    // The tip's own `since` spares judging all that is older. If it turns out not to be obeyed, the work is done again.
    let written = Reader::new(objects, &[], None).settings(guard.tip(tip)?.tree)?;
    let written = written.as_ref().as_ref().ok().and_then(|settings| settings.since.as_ref());
    let assumed = written.filter(|_| start.is_none()).and_then(|since| objects.commit_by_prefix(since));
    let mut trail = match run(assumed)? {
        (_, obeyed) if assumed.is_some() && obeyed != assumed => run(obeyed)?.0,
        (trail, _) => trail,
    };
    if start.is_none() {
        trail.faults.splice(0..0, rewinds);
    }
    Ok(trail)
}

struct SpineReplay<'a> {
    guard: &'a Guard<'a>,
    branch: &'a str,
    /// The faults that earlier runs saw.
    seen: &'a [Fault],
    trail: Trail,
    landed: Option<Tip>,
}

impl SpineReplay<'_> {
    /// Up to `exempt`, only what bears on the rules is judged. Gives the `since` that is obeyed in the end.
    fn walk(&mut self, graph: &mut Graph<'_>, links: &[Link], exempt: Option<Oid>) -> Result<Option<Oid>> {
        let (guard, objects) = (self.guard, &self.guard.repo.objects);
        let exempt = links.iter().position(|link| Some(link.tip.commit) == exempt).map_or(0, |at| at + 1);
        let tree = |landed: Option<Tip>| landed.map_or(objects.empty_tree(), |tip| tip.tree);
        let (mut judge, mut settings) = obeying(guard, &self.trail.faults, tree(self.landed))?;
        let mut at = 0;
        while let Some(first) = links.get(at) {
            let files = rule_files(&settings);
            let entries =
                |tree: Oid| files.iter().map(|path| objects.file(tree, path)).collect::<Result<Vec<Option<Entry>>>>();
            let before = entries(tree(self.landed))?;
            // Plain commits under the same rules are one push, so that they are judged side by side.
            let (mut end, last) = (at, if at < exempt { exempt } else { links.len() });
            while end < last && links[end].is_plain && entries(links[end].tip.tree)? == before {
                end += 1;
            }
            let (is_plain, head) = (end > at, if end > at { links[end - 1].tip } else { first.tip });
            let after = entries(head.tree)?;
            let unchanged = files.iter().zip(before.iter().zip(&after)).filter(|(_, (old, new))| old == new);
            if at >= exempt || before != after || !is_plain && !self.trail.faults.is_empty() {
                self.push(&judge, graph, head, &unchanged.map(|(path, _)| path).collect::<Vec<_>>())?;
            }
            (self.landed, at) = (Some(head), end.max(at + 1));

            let former_since = settings.since.take();
            (judge, settings) = obeying(guard, &self.trail.faults, head.tree)?;
            if settings.since != former_since
                && let Some(since) = self.since(&settings)
            {
                let is_older = |fault: &Fault| graph.reaches(&[since], fault.commit);
                let mut is_older = self.trail.faults.iter().map(is_older).collect::<Result<Vec<_>>>()?.into_iter();
                self.trail.faults.retain(|fault| is_older.next() == Some(false) || fault.is_rewind);
                for warning in std::mem::take(&mut self.trail.warnings) {
                    if !graph.reaches(&[since], commit_of(&warning, head))? {
                        self.trail.warnings.push(warning);
                    }
                }
                (judge, settings) = obeying(guard, &self.trail.faults, head.tree)?;
            }
        }
        Ok(self.since(&settings))
    }

    fn since(&self, settings: &Settings) -> Option<Oid> {
        self.guard.repo.objects.commit_by_prefix(settings.since.as_ref()?)
    }

    /// Judges the push that takes the branch to `head`. `unchanged` are the rule files that it leaves alone.
    fn push(&mut self, judge: &Guard<'_>, graph: &mut Graph<'_>, head: Tip, unchanged: &[&String]) -> Result<()> {
        let branch = Some(self.branch.to_owned());
        // A fault is kept for good, so none may rest on this machine's clock being a little slow.
        let now = self.guard.now + CLOCK_SKEW;
        let scope = Scope { branch, now, occasion: Occasion::Audit, ..scope_between(judge, self.landed, head)? };
        if scope.is_idle() {
            return Ok(());
        }
        let PastPush { errors, tolerated, commits, settles: mut settled } =
            check_past_push(judge, &scope, graph, head)?;
        self.trail.warnings.extend(tolerated);
        let mut found = Vec::new();
        for findings in errors.chunk_by(|a, b| commit_of(a, head) == commit_of(b, head)) {
            let mut fault = self.fault(&scope, commit_of(&findings[0], head), head, findings)?;
            fault.paths.retain(|path| !unchanged.contains(&path));
            found.push(fault);
        }
        let is_missed =
            |seen: &&Fault| commits.contains(&seen.commit) && found.iter().all(|it| it.commit != seen.commit);
        let missed: Vec<Fault> = self.seen.iter().filter(is_missed).cloned().collect();
        self.trail.faults.extend(found.into_iter().chain(missed));
        // The merge that undoes a rewind names the lost tip, and does not settle a fault of that commit itself.
        let merged = self.guard.repo.objects.commit(head.commit)?.parents;
        settled.retain(|id| !merged.iter().skip(1).any(|parent| names(id, *parent)));
        self.trail.faults.retain(|fault| !settled.iter().any(|id| names(id, fault.id())));
        settled.retain(|id| !self.trail.settled.contains(id));
        self.trail.settled.extend(settled);
        self.trail.commits += commits.len();
        Ok(())
    }

    fn fault(&self, scope: &Scope<'_>, id: Oid, head: Tip, findings: &[Finding]) -> Result<Fault> {
        let commit = self.guard.repo.objects.commit(id)?;
        let landed = self.landed.map(|landed| landed.commit);
        let spine_parent = landed.filter(|_| id == head.commit && commit.parents.len() > 1);
        let good = spine_parent.or(commit.parents.first().copied()).unwrap_or(id);
        let paths = findings.iter().flat_map(|finding| finding.path.iter().chain(&finding.former_path));
        let mut fault = Fault {
            commit: id,
            subject: clip(commit.subject()),
            author: clip(if commit.author.name.is_empty() { &commit.author.email } else { &commit.author.name }),
            good,
            obeyed: landed.unwrap_or(id),
            is_rewind: false,
            breaches: findings.iter().map(Breach::from).collect(),
            paths: paths.cloned().collect(),
            items: findings.iter().filter_map(|finding| finding.item.clone()).collect(),
        };
        let (reader, old) = (scope.reader(&self.guard.repo.objects, self.guard.threads), self.guard.tip(good)?.tree);
        // A limit ends the judging of a commit early, so none of its changes can be trusted.
        let is_cut_short = findings.iter().any(|finding| finding.rule == Rule::LimitExceeded && finding.path.is_none());
        if is_cut_short {
            fault.paths.extend(rule_files(&scope.settings));
        }
        let blame = if is_cut_short { blame_changes } else { blame_deletions };
        match blame(&reader, old, commit.tree, &mut fault) {
            Err(error) if error.kind == ErrorKind::Limit => {}
            blamed => blamed?,
        }
        for names in [&mut fault.paths, &mut fault.items] {
            names.sort();
            names.dedup();
        }
        Ok(fault)
    }
}

fn commit_of(finding: &Finding, head: Tip) -> Oid {
    finding.commit.as_ref().map_or(head.commit, |label| label.id)
}
