//! Force-pushes to the board branch, its deletion, and another branch taking its place.

use std::collections::{HashMap, HashSet};

use super::range::{judge_plan, plan_commits};
use crate::base::error::Result;
use crate::base::words::count;
use crate::git::{Commit, Graph, Oid, OidSet, Person, Tip};
use crate::judge::Guard;
use crate::judge::commit::Judged;
use crate::judge::plan::{Agenda, Extent, Job};
use crate::judge::run::judge_each;
use crate::judge::scope::Scope;
use crate::judge::verdict::RawFindings;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::{BoardRef, Remedy};
use crate::model::rules::Rule;
use crate::model::trailers;
use crate::model::trailers::{CLAIM_KEY, OVERRIDE_KEY};
use crate::snapshot::same_boards;

/// Judges a force-push of `head` over `old`. It passes only if the new history has a stand-in: a commit with the same
/// boards and settings as `old`. What comes after the stand-in is judged as an ordinary push. Where there are
/// maintainers, it needs an override as well.
///
/// ```text
/// o---A---B          old
///  \
///   A'--B'--C        head: B' has the boards of B, so only C is new
/// ```
pub fn judge_force_push(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    old: Tip,
    head: Tip,
) -> Result<RawFindings> {
    let split = graph.split(&[head.commit], &[old.commit])?;
    let fresh: OidSet = split.ours.iter().copied().collect();
    let rewritten = Agenda::new(graph, head.commit, &fresh, None, &|_| true)?.jobs;
    let oldest_first = split.bases.iter().copied().chain(rewritten.iter().map(|job| job.commit));
    let stand_in = first_with_boards_of(guard, old, oldest_first, scope)?;
    let mut dropped = Dropped::default();
    for commit in &split.theirs {
        dropped.add(guard.repo.objects.commit(*commit)?);
    }

    // Without a stand-in the push is refused. Its commits are still judged, in case an override lifts that.
    let landed = stand_in.or(split.bases.first().copied());
    let after = Scope { landed: landed.map(|commit| guard.tip(commit)).transpose()?, ..scope.clone() };
    let unlanded = graph.exclusive(&[head.commit], landed.as_slice())?;
    let mut to_judge = OidSet::default();
    let mut in_part = Vec::new();
    let needs_override = !scope.settings.maintainers.is_empty();
    for job in rewritten {
        let commit = guard.repo.objects.commit(job.commit)?;
        let is_replayed = stand_in.is_none() && commit.id != head.commit && dropped.had(&commit);
        let is_judged = unlanded.contains(&commit.id) && !is_replayed;
        if is_judged {
            to_judge.insert(commit.id);
        } else if needs_override && commit.id == head.commit {
            let (parents, forks) = (job.parents.clone(), job.forks.clone());
            in_part.push(Job { extent: Extent::Overrides, enclosing: None, merge: None, parents, forks, ..job });
        }
        // A claim line that the old history lacked is fenced against the old tip, unless judging does that anyway.
        if dropped.lacks_lines_of(&commit) && !(is_judged && stand_in.is_some()) {
            in_part.push(Job { extent: Extent::ClaimLines, enclosing: None, ..job });
        }
    }
    // An earlier force-push may have left commits below its stand-in that were never judged, so those are judged.
    let is_unproven = |commit: &Oid| stand_in.is_some() && !fresh.contains(commit);
    let wanted = |commit: Oid| to_judge.contains(&commit) || is_unproven(&commit);
    let mut plan = plan_commits(guard, &after, graph, head.commit, &unlanded, &wanted)?;
    plan.jobs.iter_mut().filter(|job| is_unproven(&job.commit)).for_each(|job| job.extent = Extent::AllButTheFence);
    let mut raw = judge_plan(guard, &after, head, plan)?;
    let in_part = Agenda { head: head.commit, head_forks: Vec::new(), jobs: in_part, merges: Vec::new() };
    raw.judged.splice(0..0, judge_each(guard, scope, &in_part)?);
    let dropped = split.theirs.len();
    let refusal = if stand_in.is_none() { Some(rewound(scope, dropped)) } else { backward(scope, None, dropped) };
    if let Some(finding) = refusal {
        raw.judged.insert(0, Judged::new(&guard.repo.objects.commit(head.commit)?, vec![finding], Vec::new()));
    }
    Ok(RawFindings { is_forced: true, ..raw })
}

/// The stand-in for `old`: the first of `commits` with the same boards and settings.
fn first_with_boards_of(
    guard: &Guard<'_>,
    old: Tip,
    commits: impl Iterator<Item = Oid>,
    scope: &Scope<'_>,
) -> Result<Option<Oid>> {
    let reader = guard.reader(&scope.formats);
    for commit in commits {
        if same_boards(&reader, old.tree, guard.tip(commit)?.tree)? {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

fn rewound(scope: &Scope<'_>, dropped: usize) -> Finding {
    let (dropped, branch) = (count(dropped, "commit"), scope.branch_label());
    let message =
        format!("this force-push drops {dropped} of {branch}, and with that changes to the board or its settings");
    let help = "what has landed stays. Put your commits on top of it, then push without force:";
    Finding::new(Rule::BoardRewound, message, help).remedy(Remedy::Rebase(scope.upstream()))
}

/// Where there are maintainers, the refusal of any force-push. It is to the board branch, unless `other` names one.
pub fn backward(scope: &Scope<'_>, other: Option<&str>, dropped: usize) -> Option<Finding> {
    if scope.settings.maintainers.is_empty() {
        return None;
    }
    let branch = other.unwrap_or(scope.branch_label());
    let message = format!("this force-push drops {} of {branch}, which only moves forward", count(dropped, "commit"));
    let help = format!(
        "to rewrite it, a maintainer puts `{OVERRIDE_KEY}: board-rewound the reason` on the new tip.\n\
         Otherwise put your commits on top of what has landed, then push without force:"
    );
    let upstream = BoardRef { branch: other.map(str::to_owned).or(scope.branch.clone()), ..scope.upstream() };
    Some(Finding::new(Rule::BoardRewound, message, help).remedy(Remedy::Rebase(upstream)).weight(Weight::OnArrival))
}

pub fn deletion(scope: &Scope<'_>) -> Finding {
    let message = format!("this push deletes {}, which holds the board", scope.branch_label());
    let help = "to move the board to another branch, an administrator first names that one in git config `kanban-guard.branch`.";
    Finding::new(Rule::BoardRewound, message, help).remedy(Remedy::None)
}

pub fn succession(former: &str, created: &str) -> Finding {
    let message =
        format!("creating {created} makes it the board branch in place of {former}, so it must carry on from there");
    let help = format!(
        "if the board belongs on {former}, push there, and have the server's administrator name that branch in git config `kanban-guard.branch`."
    );
    Finding::new(Rule::PolicyChange, message, help).weight(Weight::Capped).remedy(Remedy::None)
}

/// Enough of the commits that a force-push drops to recognise their rewritten copies.
#[derive(Default)]
struct Dropped {
    commits: HashSet<(Person, i64, String)>,
    /// How many of them had each claim line.
    lines: HashMap<String, usize>,
}

impl Dropped {
    fn add(&mut self, commit: Commit) {
        trailers::values(&commit.message, CLAIM_KEY)
            .for_each(|line| *self.lines.entry(line.to_owned()).or_default() += 1);
        self.commits.insert((commit.author.clone(), commit.author_date, commit.subject().to_owned()));
    }

    fn had(&self, commit: &Commit) -> bool {
        self.commits.contains(&(commit.author.clone(), commit.author_date, commit.subject().to_owned()))
    }

    /// True if `commit` has a claim line that the dropped commits lacked. Each old line is matched only once, so that
    /// more stale work cannot reuse the line of work that landed in time.
    fn lacks_lines_of(&mut self, commit: &Commit) -> bool {
        let mut is_vouched =
            |line: &str| self.lines.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        trailers::values(&commit.message, CLAIM_KEY).filter(|line| !is_vouched(line)).count() > 0
    }
}
