//! However a story is saved, its verdict is the same.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge};

type Habit = fn(&str) -> String;

/// Changes the value of every field. The habits that do come before those that change the layout.
fn values(text: &str, change: impl Fn(&str, &str) -> Option<String>) -> String {
    let (front, body) = text.split_once("\n---\n").unwrap();
    let line = |line: &str| match line.split_once(": ") {
        Some((key, value)) => change(key, value).map(|value| format!("{key}: {value}\n")),
        None => Some(format!("{line}\n")),
    };
    format!("{}---\n{body}", front.lines().filter_map(line).collect::<String>())
}

fn only(text: &str, wanted: impl Fn(&str, &str) -> bool, change: impl Fn(&str) -> String) -> String {
    values(text, |key, value| Some(if wanted(key, value) { change(value) } else { value.to_owned() }))
}

fn is_timestamp(_: &str, value: &str) -> bool {
    value.starts_with("2026-") && value.ends_with('Z')
}

const HABITS: [Habit; 23] = [
    |text| only(text, |_, value| value == "false", |_| "No".into()),
    |text| only(text, |_, value| value == "true", |_| "True".into()),
    |text| only(text, |key, _| key == "created", |date| format!("{date} 14:00")),
    |text| {
        let in_delhi = |time: &str| {
            chrono::DateTime::parse_from_rfc3339(time)
                .unwrap()
                .with_timezone(&chrono::FixedOffset::east_opt(19_800).unwrap())
        };
        only(text, |key, value| key == "lease_until" && is_timestamp(key, value), |time| in_delhi(time).to_rfc3339())
    },
    |text| only(text, is_timestamp, |time| time.replace('Z', ".000Z")),
    |text| only(text, is_timestamp, |time| time.replace('T', " ").replace('Z', "")),
    |text| only(text, |key, _| key == "title", |title| format!("{title} 色 — صورة")),
    |text| only(text, |_, value| value.starts_with(char::is_numeric), |number| format!("\"{number}\"")),
    |text| only(text, |key, _| ["status", "id", "owner"].contains(&key), |word| format!("'{word}'")),
    |text| values(text, |key, value| (value != "null" || key.len() % 2 == 0).then(|| value.to_owned())),
    |text| only(text, |key, value| value == "null" && key.contains('_'), |_| "~".into()),
    |text| only(text, |_, value| value == "null", |_| String::new()),
    |text| {
        let (front, body) = text.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
        format!("---\n{}\n---\n{body}", front.lines().rev().collect::<Vec<_>>().join("\n"))
    },
    |text| text.replace("depends_on: [WB-002]", "depends_on:\n  - WB-002"),
    |text| {
        text.replacen("---\n", "---\n# kept by hand\nteam: {name: web}\n", 1)
            .replace("type: story", "type: story  # not an epic")
    },
    |text| text.replace("## Activity", "### ACTIVITY").replace("## Evidence", "# evidence"),
    |text| {
        text.replace("## Implementation notes\n", "## Implementation notes\n\n```\n## Activity\n<<<<<<< ours\n```\n")
    },
    |text| text.replace("\n- 2026", "\n\n* 2026").replace("\n- [", "\n+ ["),
    |text| text.replace("created\n", "created  \n"),
    |text| text.replace("---\n", "---  \n"),
    |text| text.trim_end().to_owned(),
    |text| text.replace('\n', "\r\n"),
    |text| format!("\u{feff}{text}"),
];

fn saved(text: &str, habits: &[bool]) -> String {
    HABITS.iter().zip(habits).filter(|(_, has)| **has).fold(text.to_owned(), |text, (habit, _)| habit(&text))
}

/// A story's versions from ready to done, with a gate and a dependency so that every kind of value is read.
fn life(agent: &Checkout<'_>) -> Vec<String> {
    let mut versions = Vec::new();
    let mut keep = |checkout: &Checkout<'_>| versions.push(checkout.read(&path(ONE)));
    keep(
        agent.set(ONE, &[("depends_on", "[WB-002]"), ("requires_acceptance", "true"), ("acceptance_owner", "agent-a")]),
    );
    keep(agent.claim(ONE));
    agent.forge.wait_minutes(20);
    keep(agent.heartbeat(ONE));
    keep(agent.review(ONE));
    keep(agent.close(ONE).set(ONE, &[("accepted_by", "agent-a")]));
    versions
}

#[test]
fn ordinary_ways_of_saving_never_change_the_verdict() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent
        .set(TWO, &[("status", "done"), ("completed", "2026-06-01"), ("superseded_by", ONE)])
        .submit("Supersede")
        .clean();
    let versions = life(&agent);
    let habits =
        prop::collection::vec(prop::collection::vec(prop::bool::weighted(0.35), HABITS.len()), versions.len() + 1);
    let config = Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&habits, |habits| {
        agent.run("git reset -q --hard origin/main");
        // The last step reopens the story, which no way of saving may hide.
        for (version, habits) in versions.iter().chain([&versions[3]]).zip(&habits) {
            agent.write(&path(ONE), saved(version, habits)).run("git commit -qam Step");
        }
        agent.guard(&["check-range", "origin/main..HEAD~"]).clean();
        agent.guard(&["check-range", "HEAD~..HEAD"]).refused(&[
            "bad-generation",
            "claim-incomplete",
            "illegal-transition",
            "lease-invalid",
            "log-rewritten",
        ]);
        Ok(())
    });
    outcome.unwrap();
}
