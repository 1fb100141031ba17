//! Honest, careless and cheating agents against one guarded server, watched by a model.
//! `docs/architecture.md` describes it.

mod agent;
mod careless;
mod cheats;
mod choices;
mod commander;
mod crew;
mod dice;
mod formats;
mod lead;
mod model;
mod world;

use self::agent::Agent;
use self::commander::Commander;
pub use self::dice::Dice;
use self::formats::Format;
use self::lead::Lead;
use self::world::{Failure, Fault, Tally, World};
use crate::support::Forge;
use crate::support::llm::SETTINGS;

/// Many short histories reach more shapes than one long one, and a failure is quick to replay.
const PUSHES_PER_WORLD: usize = 100;
/// What `cargo test` runs on each format: the start of one world.
const QUICK_PUSHES: usize = 25;

fn variable(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|value| value.parse().expect(name))
}

fn simulate(format: &'static dyn Format, seed: usize, pushes: usize, settings: &str) -> Result<Tally, Failure> {
    let (forge, files, settings) = (Forge::new(), format.files(), format.settings() + settings);
    let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
    forge.seed(&[(SETTINGS, settings.as_str())].into_iter().chain(files).collect::<Vec<_>>());
    let mut world = World::new(&forge, format, seed);
    let mut agents = ["agent-a", "agent-b", "agent-c"].map(|who| Agent::new(&world, who));
    let (mut commander, mut lead) = (Commander::new(&world, "agent-d"), Lead::new(&world));
    while world.pushes() < pushes {
        world.tick();
        match world.dice.below(13) {
            0 => lead.take_turn(&mut world)?,
            1..4 => commander.take_turn(&mut world)?,
            turn => agents[turn % agents.len()].take_turn(&mut world)?,
        }
    }
    world.audit()
}

#[test]
fn nothing_illegal_lands_and_nothing_honest_is_refused() {
    let wanted = std::env::var("SIMULATION_FORMAT").ok();
    let formats: Vec<_> =
        formats::ALL.into_iter().filter(|format| wanted.as_ref().is_none_or(|name| name == format.name())).collect();
    assert!(!formats.is_empty(), "SIMULATION_FORMAT names no format");
    let (first, pushes) = (variable("SIMULATION_SEED"), variable("SIMULATION_PUSHES"));
    let per_world = if first.or(pushes).is_some() { PUSHES_PER_WORLD } else { QUICK_PUSHES };
    let seeds = (first.unwrap_or(1)..).take(pushes.map_or(1, |pushes| pushes.div_ceil(per_world * formats.len())));
    let (mut total, mut failures) = (Tally::default(), 0);
    for (seed, format) in seeds.flat_map(|seed| formats.iter().map(move |format| (seed, *format))) {
        match simulate(format, seed, per_world, "maintainers: [lead]\n") {
            Ok(tally) => {
                tally.pushes.into_iter().for_each(|(kind, pushes)| *total.pushes.entry(kind).or_default() += pushes);
                tally.helps.into_iter().for_each(|(kind, helps)| *total.helps.entry(kind).or_default() += helps);
                println!("seed {seed} holds on {}", format.name());
            }
            Err(failure) => {
                println!("{failure}");
                failures += 1;
            }
        }
    }
    for ((conduct, route, landed), pushes) in &total.pushes {
        println!("{pushes:>6} {conduct:?} by {route}: {}", if *landed { "accepted" } else { "refused" });
    }
    total.helps.iter().for_each(|(outcome, helps)| println!("{helps:>6} times, pasted help {outcome}"));
    println!("{:>6} pushes", total.pushes.values().sum::<usize>());
    assert_eq!(failures, 0, "worlds failed");
    assert!(total.pushes.keys().any(|(.., landed)| !landed), "no cheat was refused, so little was shown");
}

#[test]
fn without_the_merge_rules_the_model_finds_a_violation() {
    let settings = "rules: {stale-generation: off, claim-race: off}\n";
    let mut failures = (2..=20).filter_map(|seed| simulate(formats::ALL[0], seed, PUSHES_PER_WORLD, settings).err());
    assert!(failures.any(|failure| matches!(failure.fault, Fault::Violation { route, .. } if route.contains("merge"))));
}
