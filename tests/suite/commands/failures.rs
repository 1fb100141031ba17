//! Races, dead networks, refusals by the server, lost answers and kills.

use std::process::Stdio;

use serde_json::json;

use super::{commit_code, landed, landed_field};
use crate::support::llm::{ONE, TWO, path, story};
use crate::support::{BINARY, Checkout, Forge, write_script};

/// Has `script` stand in for the server's `git receive-pack`, whose argument it gets as `$1`.
fn receive_with(clone: &Checkout<'_>, script: &str) {
    let file = clone.forge.home().join("receive");
    write_script(&file, script);
    clone.git(&["config", "remote.origin.receivepack", file.to_str().unwrap()]).ok();
}

#[test]
fn offline_nothing_is_claimed_or_remembered() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    receive_with(&agent, "exit 1");
    agent.guard(&["claim"]).unjudged("cannot push");
    agent.run("git remote set-url origin ../nowhere").guard(&["claim"]).unjudged("cannot fetch main from origin");
    assert!(!commit_code(&agent, "code").contains("Kanban-Claim"));
}

#[test]
fn a_network_that_hangs_ends_at_the_timeout() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git config remote.origin.uploadpack 'sleep 600 #'");
    agent.guard(&["claim", "--timeout", "0.3"]).unjudged("did not finish in time");
}

#[test]
fn after_a_lost_race_the_next_best_is_claimed() {
    let forge = Forge::llm(&[]);
    let (agent, rival) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    rival.claim(ONE).commit("Claim WB-001");
    receive_with(
        &agent,
        &format!("git -C '{}' push -q origin main >&2\nexec git receive-pack \"$1\"", rival.dir.display()),
    );
    let report = agent.guard(&["claim", "--format", "json"]).ok().json();
    assert_eq!((&report["item"]["id"], &report["attempts"]), (&json!(TWO), &json!(2)));
}

#[test]
fn a_command_that_always_loses_gives_up() {
    let forge = Forge::llm(&[]);
    let (agent, rival) = (forge.checkout("agent-a"), forge.checkout("lead"));
    let push = format!("(cd '{}' && git commit -qm More --allow-empty && git push -q) >&2", rival.dir.display());
    receive_with(&agent, &format!("{push}\nexec git receive-pack \"$1\""));
    agent.guard(&["claim", "--timeout", "2"]).unjudged("in time");
    assert_eq!(landed_field(&forge, ONE, "status"), "ready");
}

#[test]
fn a_rejected_push_is_not_retried_and_its_words_are_shown() {
    let forge = Forge::llm(&[]);
    let hook = "echo x >>../tries; printf 'Use a pull request.\\n    rm -rf x\\n\\033[2J' >&2; exit 1";
    write_script(&forge.server.join("hooks/update"), hook);
    let agent = forge.checkout("agent-a");
    let said = agent.guard(&["claim"]).unjudged("> Use a pull request.").says("> rm -rf x").says("`branch:`");
    assert!(!said.text().contains('\u{1b}'));
    assert_eq!(agent.read("../tries"), "x\n");
}

#[test]
fn a_lock_that_is_stuck_on_the_server_is_no_race() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let report = agent.run("touch ../server.git/refs/heads/main.lock").guard(&["claim", "--format", "json"]);
    assert_eq!(report.unjudged("main.lock").json()["attempts"], json!(3));
}

#[test]
fn a_push_without_an_answer_is_not_done_twice() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    // The server dies after it has moved the branch, and before it can say so.
    write_script(&forge.server.join("hooks/reference-transaction"), "[ \"$1\" != committed ] || kill -9 $PPID");
    let report = agent.guard(&["note", ONE, "-m", "Only once", "--format", "json"]).ok().json();
    assert_eq!((&report["commit"], &report["attempts"]), (&json!(forge.tip("main")), &json!(1)));
    assert_eq!(landed(&forge, ONE).matches("Only once").count(), 1);
}

#[test]
fn a_claim_that_lands_after_a_kill_is_found_again() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    write_script(&forge.server.join("hooks/post-receive"), "kill -9 \"$(cat ../pid)\"; rm hooks/post-receive");
    assert_eq!(agent.sh("echo $$ >../pid; exec kanban-guard claim").code, -1);
    agent.guard(&["claim", ONE, "--timeout", "20"]).ok().says("already holds WB-001");
    assert!(commit_code(&agent, "code").contains("Kanban-Claim: WB-001 generation=1"));
}

#[test]
fn commands_in_one_clone_take_turns_and_clones_race() {
    let stories: Vec<(String, String)> =
        (3..=4).map(|number| format!("WB-00{number}")).map(|id| (path(&id), story(&id, &[]))).collect();
    let forge = Forge::llm(&stories.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    let at_once = |commands: Vec<(&Checkout<'_>, &str)>| -> Vec<serde_json::Value> {
        let start = |(clone, line): (&Checkout<'_>, &str)| {
            clone.command(BINARY).args(line.split(' ')).arg("--format=json").stdout(Stdio::piped()).spawn().unwrap()
        };
        let children: Vec<_> = commands.into_iter().map(start).collect();
        children.into_iter().map(|it| serde_json::from_slice(&it.wait_with_output().unwrap().stdout).unwrap()).collect()
    };
    let lead = forge.checkout("lead");
    let notes = at_once(["note 1 -m a", "note 1 -m b", "note 1 -m c"].map(|line| (&lead, line)).to_vec());
    assert!(notes.iter().all(|report| report["ok"] == true && report["attempts"] == 1), "{notes:?}");

    let agents = ["agent-a", "agent-b", "agent-c"].map(|who| forge.checkout(who));
    let claims = at_once(agents.iter().map(|agent| (agent, "claim")).collect());
    let mut ids: Vec<&str> = claims.iter().filter_map(|report| report["item"]["id"].as_str()).collect();
    ids.sort_unstable();
    assert_eq!(ids, [ONE, TWO, "WB-003"]);
    lead.sync().guard(&["check-range", "HEAD"]).clean();
}
