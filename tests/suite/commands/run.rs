//! `run`, with real child processes.

use super::{landed, landed_field, salvage_branches};
use crate::support::llm::ONE;
use crate::support::{BINARY, Checkout, Forge, Ran};

/// Runs a script under supervision. It may call `await CONDITION`.
fn supervise(agent: &Checkout<'_>, options: &[&str], script: &str) -> Ran {
    Ran::of(&mut command(agent, options, script))
}

fn command(agent: &Checkout<'_>, options: &[&str], script: &str) -> std::process::Command {
    let wait = "await() { n=0; until eval \"$1\"; do n=$((n + 1)); [ $n -lt 900 ] || exit 99; sleep 0.1; done; }";
    let mut command = agent.command(BINARY);
    command.arg("run").args(options).args(["--", "sh", "-ec", &format!("{wait}\n{script}")]);
    command
}

/// A board whose first lease is this many seconds, for tests that use the real clock.
fn short_leases(seconds: u32) -> Forge {
    let hours = f64::from(seconds) / 3600.0;
    Forge::llm(&[("kanban/schema.yaml", &format!("schema_version: 1\nfirst_lease_hours: {hours}\n"))])
}

fn is_alive(agent: &Checkout<'_>, pid_file: &str) -> bool {
    agent.sh(&format!("test -s ~/{pid_file} || exit 0; kill -0 $(cat ~/{pid_file})")).code == 0
}

#[test]
fn a_crash_releases_the_story_and_leaves_no_process() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let ran = supervise(&agent, &[], "sleep 600 & echo $! >~/left; echo $KANBAN_ITEM; echo half >draft; exit 7");
    assert_eq!((ran.code, ran.stdout.as_str()), (7, "WB-001\n"), "{}", ran.text());
    ran.says("`kanban-guard salvage WB-001` hands it over");
    assert!(
        landed(&forge, ONE).ends_with("agent-a: released [work: failed]: its command exited with status 7\n"),
        "{}",
        landed(&forge, ONE)
    );
    assert!(!is_alive(&agent, "left") && agent.dir.join("draft").exists() && salvage_branches(&forge).is_empty());
    agent.guard(&["run", "--", "./no-such-agent"]).unjudged("cannot start ./no-such-agent");
    assert_eq!(landed_field(&forge, ONE, "status"), "ready");
}

#[test]
fn a_signal_is_passed_on_and_the_work_is_salvaged() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    let script = "echo half >draft; git add draft; echo KEY >id_rsa; kill -TERM $PPID; await false";
    assert_eq!(supervise(&lead, &["--as", "agent-a", "--worktree", "../tree"], script).code, 143);
    assert!(landed(&forge, ONE).contains("its command exited with status 143"));
    assert_eq!(forge.git(&["show", &format!("{}:draft", salvage_branches(&forge))]).stdout, "half\n");
    // No commit frees the story without naming its work, and the key stays where it is.
    let release = forge.git(&["log", "-1", "-p", "-Greleased", "main"]).ok();
    release.says(&format!("status 143; salvaged unfinished work to {}", salvage_branches(&forge)));
    assert_eq!(
        (super::salvage::salvaged_files(&forge), lead.read("../tree/id_rsa")),
        ("draft ".into(), "KEY\n".into())
    );

    let next = supervise(&lead, &[ONE, "--as", "agent-b", "--worktree", "../next"], "cat draft; git log -1; ls");
    assert!(!next.says("starts from the work on salvage/").says("half").says("generation=2").stdout.contains("id_rsa"));
}

#[test]
fn work_is_salvaged_from_the_middle_of_a_rebase() {
    let forge = Forge::llm(&[("code", "old\n")]);
    let script = "echo ours >code; git commit -qam Ours; git switch -qc other HEAD~; echo theirs >code
                  git commit -qam Theirs; git switch -q -; git rebase other";
    assert_eq!(supervise(&forge.checkout("agent-a"), &["--worktree", "../tree"], script).code, 1);
    assert_eq!(forge.git(&["show", &format!("{}:code", salvage_branches(&forge))]).stdout, "ours\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_hangup_that_is_ignored_stays_ignored() {
    Forge::llm(&[]).checkout("agent-a").run("trap '' HUP; kanban-guard run -- sh -c 'kill -HUP $PPID; sleep 0.3'");
}

#[test]
fn what_the_command_does_with_its_story_stands() {
    let forge = Forge::llm(&[]);
    let (lead, options) = (forge.checkout("lead"), ["--as", "agent-a", "--every", "0.1"]);
    supervise(&lead, &options, "kanban-guard release; sleep 1").ok();
    // That was a failure, so the other story comes first.
    supervise(&lead, &options, "kanban-guard move --to in-review --tick all --evidence Tested").ok();
    assert_eq!(landed_field(&forge, "WB-002", "status"), "in-review");
    supervise(&lead, &options, "kanban-guard block --owner lead --action Decide").ok();
    assert_eq!(["status", "blocked"].map(|key| landed_field(&forge, ONE, key)), ["ready", "true"]);
    assert_eq!(supervise(&forge.checkout("agent-b"), &[], "touch ~/ran").code, 3);
    assert!(!forge.home().join("ran").exists());
}

#[test]
fn a_takeover_stops_even_a_grandchild_that_ignores_sigterm() {
    let forge = Forge::llm(&[]);
    let (agent, rival) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    let script = format!(
        "echo half >draft; git add draft
         sh -c 'trap \"\" TERM; echo $$ >~/stubborn; exec sleep 600' &
         (setsid sleep 600 & echo $! >~/daemon)
         await 'test -s ~/stubborn'
         cd '{}'; KANBAN_GUARD_AS= GIT_AUTHOR_NAME=agent-b GIT_AUTHOR_EMAIL=b@x kanban-guard reclaim 1 --now {}
         await false",
        rival.dir.display(),
        forge.time(61),
    );
    let ran = forge.unguarded(|| supervise(&agent, &["--every", "0.2", "--worktree", "../tree"], &script));
    assert_eq!(ran.says("the claim on WB-001 is lost: agent-b holds it now").code, 1);
    assert!(!is_alive(&agent, "stubborn") && !is_alive(&agent, "daemon"));
    assert_eq!(forge.git(&["show", &format!("{}:draft", salvage_branches(&forge))]).stdout, "half\n");
    assert_eq!(landed_field(&forge, ONE, "claimed_by"), "agent-b");
}

#[test]
fn the_lease_is_renewed_when_the_network_returns() {
    let forge = short_leases(16);
    let agent = forge.checkout("agent-a");
    let script = "git config remote.origin.uploadpack 'echo Offline | tee ~/tries >&2; false'
                  await 'test -s ~/tries'
                  git config --unset remote.origin.uploadpack
                  await 'git log origin/main | grep -q Heartbeat'; sleep 1";
    Ran::of(command(&agent, &["--every", "0.5"], script).env_remove("KANBAN_GUARD_NOW")).ok().says("cannot fetch");
    assert_eq!(forge.git(&["log", "--format=%s"]).stdout.matches("Heartbeat").count(), 1);
}

#[test]
fn a_lease_that_cannot_be_renewed_stops_the_command() {
    let forge = short_leases(3);
    let agent = forge.checkout("agent-a");
    let script = "git config remote.origin.uploadpack false; echo half >draft; await false";
    let ran = Ran::of(command(&agent, &["--worktree", "../tree"], script).env_remove("KANBAN_GUARD_NOW"));
    assert_eq!(ran.says("could not be renewed").says("kanban-guard salvage WB-001").code, 1);
    assert_eq!(agent.read("../tree/draft"), "half\n");
}
