//! Work shared among threads, with the same result on any number of them.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::error::Result;

/// Each thread has caches of its own, so memory grows with their number.
const MOST_THREADS: usize = 4;

/// How many threads to use for work that `useful` threads could share.
pub fn thread_count(limit: Option<usize>, useful: usize) -> usize {
    let cores = || thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    if useful < 2 { 1 } else { limit.unwrap_or_else(cores).clamp(1, useful) }
}

/// One thread's share of the tasks.
pub struct Share<'a, Task, Done> {
    tasks: &'a [Task],
    next: &'a AtomicUsize,
    done: Vec<(usize, Result<Done>)>,
}

impl<Task, Done> Share<'_, Task, Done> {
    /// Takes tasks until there are none left.
    pub fn work(&mut self, mut worker: impl FnMut(&Task) -> Result<Done>) {
        loop {
            let at = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(task) = self.tasks.get(at) else { return };
            let result = worker(task);
            if result.is_err() {
                self.next.fetch_max(self.tasks.len(), Ordering::Relaxed);
            }
            self.done.push((at, result));
        }
    }
}

/// Does every task, running `thread` once for each of `seeds`.
/// Results are in the order of the tasks, and an error is that of the first task to have one.
pub fn in_parallel<Seed: Send, Task: Sync, Done: Send>(
    mut seeds: Vec<Seed>,
    tasks: &[Task],
    thread: impl Fn(Seed, &mut Share<'_, Task, Done>) + Sync,
) -> Result<Vec<Done>> {
    let next = AtomicUsize::new(0);
    let work = |seed: Seed| {
        let mut share = Share { tasks, next: &next, done: Vec::new() };
        thread(seed, &mut share);
        share.done
    };
    let own = seeds.pop();
    let mut done = thread::scope(|scope| {
        // Where no thread can be started, this one does all the work.
        let others: Vec<_> = seeds
            .into_iter()
            .filter_map(|seed| thread::Builder::new().spawn_scoped(scope, || work(seed)).ok())
            .collect();
        let mut done = own.map(work).unwrap_or_default();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
