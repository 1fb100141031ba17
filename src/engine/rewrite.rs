//! Force-pushes to the board branch, and its deletion.

use std::collections::{HashMap, HashSet};

use super::Guard;
use super::commit::Judged;
use super::plan::{Job, Plan};
use super::reader::Reader;
use super::scope::{Scope, Tip};
use super::verdict::Draft;
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::{Commit, Graph, Oid, OidSet, Person, short};
use crate::message::{self, CLAIM_KEY};
use crate::rules::Rule;
use crate::words::{count, shell};

impl Guard<'_> {
    /// `head` replaces `old`, which is not its ancestor.
    pub(super) fn rewrite(&self, scope: &Scope<'_>, graph: &mut Graph<'_>, old: Tip, head: Tip) -> Result<Draft> {
        let split = graph.split(&[head.commit], &[old.commit])?;
        let range: OidSet = split.ours.iter().copied().collect();
        let whole = Plan::new(graph, head.commit, &range, None, &|_| true)?;
        let reader = Reader::new(&self.repo.objects, &scope.formats, self.threads);
        let mut stand_in = None;
        for commit in split.bases.iter().copied().chain(whole.jobs.iter().map(|job| job.commit)) {
            if stand_in.is_none() && reader.same_boards(old.tree, graph.tree(commit)?)? {
                stand_in = Some(self.tip(commit)?);
            }
        }
        let mut dropped = Dropped::default();
        for commit in &split.theirs {
            dropped.add(self.repo.objects.commit(*commit)?);
        }

        // Without a stand-in the push is refused. What a maintainer's override would let through is still judged.
        let landed = stand_in
            .map_or_else(|| split.bases.first().map(|base| self.tip(*base)).transpose(), |tip| Ok(Some(tip)))?;
        let after = Scope { landed, ..scope.clone() };
        let unjudged = graph.exclusive(&[head.commit], landed.map(|tip| tip.commit).as_slice())?;
        let (mut to_judge, mut to_fence) = (OidSet::default(), Vec::new());
        for job in whole.jobs {
            let commit = self.repo.objects.commit(job.commit)?;
            let has_new_lines = dropped.lacks_lines_of(&commit);
            if unjudged.contains(&commit.id)
                && (stand_in.is_some() || commit.id == head.commit || !dropped.had(&commit))
            {
                to_judge.insert(commit.id);
            }
            if has_new_lines && (stand_in.is_none() || !to_judge.contains(&commit.id)) {
                to_fence.push(Job { fence_only: true, bringer: None, ..job });
            }
        }
        let plan = self.plan(&after, graph, head.commit, &unjudged, &|commit| to_judge.contains(&commit))?;
        let mut draft = self.draft(&after, head, plan)?;
        draft.judged.splice(0..0, self.run(scope, &Plan { jobs: to_fence, bringers: Vec::new() })?);
        if stand_in.is_none() {
            let branch = scope.branch_label();
            let message = format!(
                "this force-push drops {} of {branch}, and with them changes to the board or its settings",
                count(split.theirs.len(), "commit")
            );
            let help = format!(
                "what has landed stays. Put your commits on top of it, and push without force:\n    git fetch origin\n    git rebase {}",
                upstream(scope, old.commit)
            );
            let finding = Finding::new(Rule::BoardRewound, message, help).remedy(Remedy::None);
            draft.judged.insert(0, Judged::new(&self.repo.objects.commit(head.commit)?, vec![finding], Vec::new()));
        }
        Ok(draft)
    }
}

fn upstream(scope: &Scope<'_>, old: Oid) -> String {
    scope.branch.as_ref().map_or_else(|| short(old), |branch| shell(&format!("origin/{branch}")))
}

pub fn deletion(scope: &Scope<'_>) -> Finding {
    let message = format!("this push deletes {}, which holds the board", scope.branch_label());
    let help = "to move the board to another branch, an administrator first names that one in git config `kanban-guard.branch`.";
    Finding::new(Rule::BoardRewound, message, help).remedy(Remedy::None)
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
