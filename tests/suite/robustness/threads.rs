//! Threads, packs and shortcuts change no verdict.

use super::fed;
use crate::support::llm::{ONE, TWO, path, story};
use crate::support::{BINARY, Checkout, Forge, Ran};

/// So many stories, then commits that each edit one; every seventh edit is a fault.
fn long_history(lead: &Checkout<'_>, stories: usize, edits: usize) {
    let file = |n: usize, fields: &[(&str, &str)]| {
        let id = format!("WB-{}", 100 + n);
        let text = story(&id, fields);
        format!("M 100644 inline {}\ndata {}\n{text}\n", path(&id), text.len())
    };
    let commit = |n: usize| {
        format!("commit refs/heads/main\ncommitter lead <lead@example.com> {} +0000\ndata 4\nEdit\n", 1_800_000_000 + n)
    };
    let mut stream = format!("{}from {}\n", commit(0), lead.head());
    stream.extend((0..stories).map(|n| file(n, &[])));
    stream.extend((0..edits).map(|n| commit(n + 1) + &file(n, &[("points", if n % 7 == 0 { "4" } else { "5" })])));
    fed(lead.command("git").args(["fast-import", "--quiet"]), stream.as_bytes()).ok();
    lead.run("git reset -q --hard");
}

fn judged(lead: &Checkout<'_>, threads: &str, range: &str) -> Ran {
    Ran::of(lead.command(BINARY).args(["check-range", "--format", "json", range]).env("KANBAN_GUARD_THREADS", threads))
}

#[test]
fn a_long_range_reads_the_same_on_any_number_of_threads_and_however_it_is_packed() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    long_history(&lead, 600, 600);
    let alone = judged(&lead, "1", "HEAD");
    assert_eq!(alone.json()["findings"].as_array().unwrap().len(), 86);
    for repack in ["true", "git repack -adfq", "git -c repack.useDeltaBaseOffset=false repack -adfq --depth=400"] {
        assert_eq!(judged(lead.run(repack), "3", "HEAD").stdout, alone.stdout, "{repack}");
    }
    let human = lead.guard(&["check-range", "HEAD"]).refused(&["invalid-field"]).says("and 36 more findings");
    assert_eq!(human.stdout.matches("error[").count(), 50);
}

#[test]
fn a_status_spelt_with_escapes_still_counts_against_the_claim_limit() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    long_history(&agent, 2500, 0);
    agent.claim(ONE).set(ONE, &[("status", r#""in-\x70rog\u0072ess""#)]).commit("Claim").claim(TWO).commit("Claim");
    for threads in ["1", "2"] {
        assert_eq!(judged(&agent, threads, "HEAD~..HEAD").json()["findings"][0]["rule"], "claim-limit");
    }
}

#[test]
fn a_deep_chain_of_dependencies_is_followed_to_its_end() {
    let stories: Vec<(String, String)> = (3..1500)
        .map(|n| format!("WB-{n:03}"))
        .zip(2..)
        .map(|(id, last)| (path(&id), story(&id, &[("depends_on", &format!("[WB-{last:03}]"))])))
        .collect();
    let forge = Forge::llm(&stories.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    let lead = forge.checkout("lead");
    lead.guard(&["check"]).clean();
    lead.set(TWO, &[("depends_on", "[WB-1499]")]).guard(&["check"]).refused(&["dependency-cycle"]).says("1 error.");
}
