//! Force-pushes to the board branch, its deletion, and another branch taking its place.

use std::collections::{HashMap, HashSet};

use super::Guard;
use super::commit::Judged;
use super::plan::{Extent, Job, Plan};
use super::reader::Reader;
use super::scope::{Scope, Tip};
use super::verdict::Draft;
use crate::error::Result;
use crate::finding::{Finding, Remedy, Weight};
use crate::git::{Commit, Graph, Oid, OidSet, Person};
use crate::message::{self, CLAIM_KEY};
use crate::rules::Rule;
use crate::words::count;

impl Guard<'_> {
    /// `head` replaces `old`, which is not its ancestor.
    pub(super) fn rewrite(&self, scope: &Scope<'_>, graph: &mut Graph<'_>, old: Tip, head: Tip) -> Result<Draft> {
        let split = graph.split(&[head.commit], &[old.commit])?;
        let fresh: OidSet = split.ours.iter().copied().collect();
        let rewritten = Plan::new(graph, head.commit, &fresh, None, &|_| true)?.jobs;
        let oldest_first = split.bases.iter().copied().chain(rewritten.iter().map(|job| job.commit));
        let stand_in = self.first_with_boards_of(old, oldest_first, scope)?;
        let mut dropped = Dropped::default();
        for commit in &split.theirs {
            dropped.add(self.repo.objects.commit(*commit)?);
        }

        // Without a stand-in the push is refused. What a maintainer's override would let through is still judged.
        let landed = stand_in.or(split.bases.first().copied());
        let after = Scope { landed: landed.map(|commit| self.tip(commit)).transpose()?, ..scope.clone() };
        let unlanded = graph.exclusive(&[head.commit], landed.as_slice())?;
        let (mut to_judge, mut to_fence) = (OidSet::default(), Vec::new());
        for job in rewritten {
            let commit = self.repo.objects.commit(job.commit)?;
            let is_replayed = stand_in.is_none() && commit.id != head.commit && dropped.had(&commit);
            let is_judged = unlanded.contains(&commit.id) && !is_replayed;
            to_judge.extend(is_judged.then_some(commit.id));
            // Judging fences a commit too, but against the old tip's claims only where there is a stand-in.
            if dropped.lacks_lines_of(&commit) && !(is_judged && stand_in.is_some()) {
                to_fence.push(Job { extent: Extent::ClaimLines, bringer: None, ..job });
            }
        }
        // The old history may have had commits under a stand-in of its own, which were never judged.
        let is_unproven = |commit: &Oid| stand_in.is_some() && !fresh.contains(commit);
        let wanted = |commit: Oid| to_judge.contains(&commit) || is_unproven(&commit);
        let mut plan = self.plan(&after, graph, head.commit, &unlanded, &wanted)?;
        plan.jobs.iter_mut().filter(|job| is_unproven(&job.commit)).for_each(|job| job.extent = Extent::AllButTheFence);
        let mut draft = self.draft(&after, head, plan)?;
        draft.judged.splice(0..0, self.run(scope, &Plan { head: head.commit, jobs: to_fence, bringers: Vec::new() })?);
        if stand_in.is_none() {
            let finding = rewound(scope, split.theirs.len());
            draft.judged.insert(0, Judged::new(&self.repo.objects.commit(head.commit)?, vec![finding], Vec::new()));
        }
        Ok(Draft { is_forced: true, ..draft })
    }

    /// The first of `commits` whose boards and settings are those of `old`, and which so stands in for it.
    fn first_with_boards_of(
        &self,
        old: Tip,
        commits: impl Iterator<Item = Oid>,
        scope: &Scope<'_>,
    ) -> Result<Option<Oid>> {
        let reader = Reader::new(&self.repo.objects, &scope.formats, self.threads);
        for commit in commits {
            if reader.same_boards(old.tree, self.tip(commit)?.tree)? {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }
}

fn rewound(scope: &Scope<'_>, dropped: usize) -> Finding {
    let (dropped, branch) = (count(dropped, "commit"), scope.branch_label());
    let message =
        format!("this force-push drops {dropped} of {branch}, and with that changes to the board or its settings");
    let help = "what has landed stays. Put your commits on top of it, then push without force:";
    Finding::new(Rule::BoardRewound, message, help)
        .run(&[scope.fetch_command(), format!("git rebase {}", scope.upstream())])
        .remedy(Remedy::None)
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

/// What the commits that a force-push drops were like.
#[derive(Default)]
struct Dropped {
    commits: HashSet<(Person, i64, String)>,
    /// How many of them had each claim line.
    lines: HashMap<String, usize>,
}

impl Dropped {
    fn add(&mut self, commit: Commit) {
        message::values(&commit.message, CLAIM_KEY)
            .for_each(|line| *self.lines.entry(line.to_owned()).or_default() += 1);
        self.commits.insert((commit.author.clone(), commit.author_date, commit.subject().to_owned()));
    }

    fn had(&self, commit: &Commit) -> bool {
        self.commits.contains(&(commit.author.clone(), commit.author_date, commit.subject().to_owned()))
    }

    /// Each old line vouches for one new one, so that more stale work cannot hide behind work that landed in time.
    fn lacks_lines_of(&mut self, commit: &Commit) -> bool {
        let mut is_vouched =
            |line: &str| self.lines.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        message::values(&commit.message, CLAIM_KEY).filter(|line| !is_vouched(line)).count() > 0
    }
}
