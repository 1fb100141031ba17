//! Judging the commits of a plan.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Guard;
use super::commit::{Judged, judge};
use super::fence::excuse_copies;
use super::plan::{Agenda, Job};
use super::scope::Scope;
use crate::base::error::Result;
use crate::base::parallel::{in_parallel, thread_count};
use crate::git::Objects;
use crate::snapshot::Reader;

/// Long enough that a thread's caches pay, short enough that the threads finish together.
const COMMITS_PER_TASK: usize = 128;

/// What was found in each commit that has anything to report, parents first.
pub fn judge_each(guard: &Guard<'_>, scope: &Scope<'_>, plan: &Agenda) -> Result<Vec<Judged>> {
    if guard.repo.objects.is_partial() && plan.jobs.len() > 1 {
        prefetch(&guard.reader(&scope.formats), plan)?;
    }
    let tasks: Vec<&[Job]> = plan.jobs.chunks(COMMITS_PER_TASK).collect();
    let (progress, finished) = (guard.progress, AtomicUsize::new(0));
    let judge_all = |reader: &Reader<'_>, jobs: &[Job]| {
        // Packs store old versions as deltas against new ones, so newest first reads fastest.
        let mut judged: Vec<Result<Judged>> = jobs.iter().rev().map(|job| judge(scope, plan, reader, job)).collect();
        judged.retain(|judged| !judged.as_ref().is_ok_and(Judged::is_silent));
        progress(finished.fetch_add(jobs.len(), Ordering::Relaxed) + jobs.len(), plan.jobs.len());
        judged.into_iter().rev().collect::<Result<Vec<Judged>>>()
    };
    let judged = match thread_count(guard.threads, tasks.len()) {
        1 => {
            let reader = scope.reader(&guard.repo.objects, guard.threads);
            tasks.iter().map(|jobs| judge_all(&reader, jobs)).collect::<Result<Vec<_>>>()?
        }
        threads => in_parallel(
            (0..threads).map(|_| guard.repo.objects.clone()).collect(),
            &tasks,
            |objects: Objects, share| {
                let reader = scope.reader(&objects, Some(1));
                share.work(|jobs| judge_all(&reader, jobs));
            },
        )?,
    };
    let mut judged: Vec<Judged> = judged.into_iter().flatten().collect();
    excuse_copies(&scope.reader(&guard.repo.objects, guard.threads), scope, plan, &mut judged)?;
    Ok(judged)
}

/// Spares a partial clone a fetch for each commit.
fn prefetch(reader: &Reader<'_>, plan: &Agenda) -> Result<()> {
    let objects = reader.objects;
    let trees = plan.jobs.iter().map(|job| Ok(objects.commit(job.commit)?.tree)).collect::<Result<Vec<_>>>()?;
    objects.prefetch(trees.iter().copied().filter(|tree| *tree != objects.empty_tree()))?;
    let mut wanted = Vec::new();
    for (job, tree) in plan.jobs.iter().zip(trees) {
        for after in reader.boards(tree) {
            let after = after?;
            let before = job.parents.first().map_or(Ok(after.emptied()), |parent| reader.board(after.id, *parent))?;
            wanted.extend(after.texts_in(&objects.diff(before.tree, after.tree)?));
        }
    }
    objects.prefetch(wanted)
}
