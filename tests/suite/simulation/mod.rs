//! Honest and cheating agents against one guarded server, watched by a model. `docs/testing.md` describes it.

mod agent;
mod cheats;
mod dice;
mod model;
mod world;

use std::collections::BTreeMap;

use self::agent::Agent;
use self::world::{Failure, Fault, Tally, World};
use crate::support::Forge;
use crate::support::llm::SETTINGS;

/// Many short histories reach more shapes than one long one, and a failure is quick to replay.
const PUSHES_PER_WORLD: usize = 100;

fn variable(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

fn simulate(seed: usize, settings: &str) -> Result<Tally, Failure> {
    let forge = Forge::llm(&[(SETTINGS, settings)]);
    let mut world = World::new(&forge, seed);
    let mut agents = ["agent-a", "agent-b", "agent-c"].map(|who| Agent::new(&world, who));
    while world.pushes() < PUSHES_PER_WORLD {
        world.tick();
        let agent = world.dice.below(agents.len());
        agents[agent].take_turn(&mut world)?;
    }
    world.audit()
}

#[test]
fn nothing_illegal_lands_and_nothing_honest_is_refused() {
    let first = variable("SIMULATION_SEED", 1);
    let seeds = first..first + variable("SIMULATION_PUSHES", PUSHES_PER_WORLD).div_ceil(PUSHES_PER_WORLD);
    let mut total = BTreeMap::<_, usize>::new();
    for seed in seeds {
        let tally = simulate(seed, "maintainers: [lead]\n").unwrap_or_else(|failure| panic!("{failure}"));
        tally.into_iter().for_each(|(kind, pushes)| *total.entry(kind).or_default() += pushes);
        println!("seed {seed} holds");
    }
    for ((conduct, route, landed), pushes) in &total {
        println!("{pushes:>6} {conduct:?} by {route}: {}", if *landed { "accepted" } else { "refused" });
    }
    println!("{:>6} pushes", total.values().sum::<usize>());
    assert!(total.keys().any(|(.., landed)| !landed), "no cheat was refused, so little was shown");
}

#[test]
fn without_the_merge_rules_the_model_finds_a_violation() {
    let settings = "rules: {stale-generation: off, claim-race: off}\n";
    let mut failures = (1..=20).filter_map(|seed| simulate(seed, settings).err());
    assert!(failures.any(|failure| matches!(failure.fault, Fault::Violation { route, .. } if route.contains("merge"))));
}
