//! A crew that works by the board commands, and a model that knows under which claim each file was really written.
//! `docs/architecture.md` describes it.

mod lead;
mod ledger;
mod site;
mod worker;

use self::site::{BOARDS, Site, Tally};
use self::worker::Worker;
use super::variable;
use crate::support::Forge;

const STEPS_PER_WORLD: usize = 200;
/// What `cargo test` runs of each of the first worlds.
const QUICK_STEPS: usize = 40;

fn simulate(seed: usize, steps: usize, settings: &str) -> Result<Tally, String> {
    let forge = Forge::new();
    let mut site = Site::new(&forge, seed, settings);
    let mut workers = Worker::crew(&mut site);
    while site.tally.values().sum::<usize>() < steps {
        site.forge.wait_minutes(1 + site.dice.below(8) as i64);
        match site.dice.below(10) {
            0..3 => lead::take_turn(&mut site)?,
            turn => workers[turn % 3].take_turn(&mut site)?,
        }
    }
    Ok(site.tally)
}

#[test]
fn no_stale_code_lands_and_no_honest_step_is_refused() {
    let (first, steps) = (variable("SIMULATION_SEED"), variable("SIMULATION_STEPS"));
    let (worlds, per_world) = match (first, steps) {
        (None, None) => (BOARDS.len(), QUICK_STEPS),
        (_, steps) => (steps.map_or(1, |steps| steps.div_ceil(STEPS_PER_WORLD)), STEPS_PER_WORLD),
    };
    let (mut total, mut failures) = (Tally::new(), 0);
    for seed in (first.unwrap_or(1)..).take(worlds) {
        match simulate(seed, per_world, "") {
            Ok(tally) => tally.into_iter().for_each(|(deed, times)| *total.entry(deed).or_insert(0) += times),
            Err(failure) => {
                println!("{failure}\nReplay it with SIMULATION_SEED={seed}.\n");
                failures += 1;
            }
        }
    }
    total.iter().for_each(|(deed, times)| println!("{times:>6} {deed}"));
    println!("{:>6} steps", total.values().sum::<usize>());
    assert_eq!(failures, 0, "worlds failed");
}

#[test]
fn without_the_fence_the_model_finds_stale_code() {
    let mut failures =
        (1..=10).filter_map(|seed| simulate(seed, STEPS_PER_WORLD, "rules: {stale-generation: off}\n").err());
    assert!(failures.any(|failure| failure.contains("Stale")));
}
