//! Signals, kills and lost claims.

use super::{Background, board_of, branches, field, fleet, is_alive, landed, night, noted, soon};
use crate::support::Forge;
use crate::support::llm::{ONE, TWO};

/// It commits, leaves a daemon behind, and then waits.
const SLOW: &str =
    "commit half; (setsid sleep 600 & echo $! >~/daemon) || true; echo $$ >~/pid; await 'test -e ~/go'; hand_in";

fn await_start(forge: &Forge) {
    soon("the agent has started", || noted(forge, "pid").ends_with('\n'));
}

fn await_no_process(forge: &Forge) {
    soon("its processes are gone", || !is_alive(&noted(forge, "pid")) && !is_alive(&noted(forge, "daemon")));
}

#[test]
fn the_first_signal_lets_attempts_finish() {
    let forge = board_of(2, &[]);
    let lead = forge.checkout("lead");
    let mut running = Background::start(&mut fleet(&lead, "--agents agent-a", SLOW));
    await_start(&forge);
    running.signal("TERM");
    running.await_text("Stopping once");
    lead.run("touch ~/go");
    running.end().ok().says("1 handed in");
    assert_eq!([ONE, TWO].map(|id| field(&forge, id, "status")), ["in-review", "ready"]);
    await_no_process(&forge);
}

#[test]
fn the_second_signal_stops_salvages_and_releases_without_blame() {
    let forge = board_of(1, &[]);
    let mut running = Background::start(&mut fleet(&forge.checkout("lead"), "", SLOW));
    await_start(&forge);
    running.signal("TERM");
    running.await_text("Stopping once");
    running.signal("TERM");
    running.end().ok().says("0 failed");
    let story = landed(&forge, ONE);
    assert!(story.contains("told to stop; salvaged unfinished work") && !story.contains("[work: failed]"), "{story}");
    assert!(field(&forge, ONE, "status") == "ready" && !is_alive(&noted(&forge, "pid")));
}

#[test]
fn after_a_kill_no_agent_runs_on_and_the_same_command_goes_on() {
    let forge = board_of(1, &[]);
    let lead = forge.checkout("lead");
    let running = Background::start(&mut fleet(&lead, "", SLOW));
    await_start(&forge);
    drop(running);
    await_no_process(&forge);
    night(&lead, "", "test -f half; hand_in").ok().says("resumed").says("1 handed in");
    assert_eq!(field(&forge, ONE, "claim_generation"), "1");
}

#[test]
fn work_is_salvaged_when_the_claim_is_lost_even_while_the_fleet_is_dead() {
    for is_killed in [false, true] {
        let forge = board_of(1, &[]);
        let lead = forge.checkout("lead");
        let mut running = Background::start(&mut fleet(&lead, "--until-idle --every 0.2", SLOW));
        await_start(&forge);
        if is_killed {
            running.signal("KILL");
        }
        forge.wait_minutes(61);
        forge.checkout("agent-b").guard(&["reclaim", ONE]).ok();
        let ran = if is_killed { night(&lead, "", "true") } else { running.end() };
        ran.ok().says("agent-b holds it now");
        await_no_process(&forge);
        let salvaged = branches(&forge).pop().unwrap();
        forge.git(&["show", &format!("{salvaged}:half")]).ok();
        assert!(landed(&forge, ONE).contains(&salvaged) && field(&forge, ONE, "claimed_by") == "agent-b");
    }
}
