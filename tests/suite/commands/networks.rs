//! Mirrors, replicas, servers that stumble, and the user's own settings for fetching and pushing.

use serde_json::{Value, json};

use super::{beside, landed, landed_field};
use crate::support::llm::{ONE, TWO};
use crate::support::{Checkout, Forge, write_script};

const DROPPED: &str = "echo 'kex_exchange_identification: read: Connection reset by peer' >&2; exit 255";

/// Runs `script` before the server's `git upload-pack` or `git receive-pack`, with `$n` counting the connections.
fn before(clone: &Checkout<'_>, service: &str, script: &str) {
    let file = clone.forge.home().join(service);
    let count = "echo >>\"$0.count\"; n=$(($(wc -l <\"$0.count\")))";
    write_script(&file, &format!("{count}\n{script}\nexec git {service}-pack \"$1\""));
    clone.git(&["config", &format!("remote.origin.{service}pack"), file.to_str().unwrap()]).ok();
}

/// The server turns the first push down in these words, after running `script`, which knows `$old` and `$new`.
fn refuse_once(forge: &Forge, words: &str, script: &str) {
    let hook = format!(
        "line() {{ size=$(dd bs=1 count=4 2>/dev/null); [ \"$size\" = 0000 ] || dd bs=1 count=$((0x$size - 4)) 2>/dev/null; }}
         say() {{ printf '%04x%s0000' $((${{#1}} + 4)) \"$1\"; }}
         line >/dev/null; line; say version=1
         set -- $(line); line; old=$1 new=$2
         git config --unset receive.procReceiveRefs
         {script}
         say \"ng $3 {words}\""
    );
    write_script(&forge.server.join("hooks/proc-receive"), &hook);
    forge.git(&["config", "receive.procReceiveRefs", "refs/heads/main"]).ok();
}

fn note(clone: &Checkout<'_>, text: &str) -> Value {
    clone.guard(&["note", ONE, "-m", text, "--format", "json"]).ok().json()
}

/// A clone that fetches from a copy of the server, which stays as it is now, and pushes to the server.
fn behind_a_replica<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    let clone = forge.checkout(who);
    clone.run(
        "git clone -q --mirror ~/server.git ~/replica.git
         git config remote.origin.pushurl ~/server.git; git config remote.origin.url ~/replica.git",
    );
    clone
}

#[test]
fn a_push_goes_to_the_address_that_is_fetched_from_and_to_no_mirror() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let start = forge.tip("main");
    agent.run("git clone -q --mirror ~/server.git ~/mirror.git");
    before(&agent, "receive", "");
    let layouts = [
        "git remote set-url --add origin ~/mirror.git",
        "git remote set-url --add --push origin ~/mirror.git; git remote set-url --add --push origin ~/server.git",
    ];
    for layout in layouts {
        let report = note(agent.run(layout), "Seen");
        assert_eq!((&report["commit"], &report["attempts"]), (&json!(forge.tip("main")), &json!(1)));
        assert_eq!(agent.sh("git rev-parse origin/main").stdout.trim(), forge.tip("main"));
    }
    assert_eq!(agent.sh("git -C ~/mirror.git rev-parse main").stdout.trim(), start);
    assert_eq!(agent.read("../receive.count"), "\n\n", "the remote's own settings apply");
}

#[test]
fn twins_that_make_the_same_edit_in_the_same_second_do_not_both_win() {
    let forge = Forge::new();
    let task = "# Fix\n\nText.\n\n---\n";
    forge.seed(&[
        ("backlog/AGENTS.md", "## Backend\n\n`maildir-git`\n"),
        ("backlog/todo/a-plan.md", task),
        ("backlog/todo/b-plan.md", task),
    ]);
    let (worker, twin) = (forge.checkout("worker"), forge.checkout("worker"));
    let rival = format!("cd '{}' && kanban-guard claim --format json >~/twin.json", twin.dir.display());
    before(&worker, "receive", &format!("[ $n != 1 ] || ({rival})"));
    let own = worker.guard(&["claim", "--format", "json"]).json();
    let twins: Value = serde_json::from_str(&worker.read("../twin.json")).unwrap();
    assert!(twins["ok"] == true && (own["ok"] == false || own["item"]["id"] != twins["item"]["id"]), "{own}");
}

#[test]
fn the_branch_decides_what_a_refusal_meant() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    forge.checkout("lead").work("Code").push_to("HEAD:refs/heads/rival").ok();
    refuse_once(&forge, "TF401028: somebody was quicker", "git update-ref refs/heads/main rival");
    assert_eq!(note(&agent, "Lost a race")["attempts"], 2);

    refuse_once(&forge, "something went wrong", "git update-ref refs/heads/main $new");
    assert_eq!(note(&agent, "Landed anyway")["attempts"], 1);
    assert_eq!(landed(&forge, ONE).matches("Landed anyway").count(), 1);

    refuse_once(&forge, "Internal Server Error", "");
    assert_eq!(note(&agent, "Second try")["attempts"], 2);

    refuse_once(&forge, "the quota is used up", "");
    agent.guard(&["claim"]).unjudged("the quota is used up");
}

#[test]
fn dropped_connections_are_tried_again_until_the_timeout() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    before(&agent, "upload", &format!("[ $n != 1 ] || {{ {DROPPED}; }}"));
    before(&agent, "receive", &format!("[ $n != 1 ] || {{ {DROPPED}; }}"));
    assert_eq!(note(&agent, "Through")["attempts"], 2);

    before(&agent, "upload", DROPPED);
    agent.guard(&["claim", "--timeout", "1"]).unjudged("cannot fetch main from origin");
}

#[test]
fn a_push_that_was_never_sent_is_neither_repeated_nor_in_doubt() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    for words in ["Write access to repository not granted.", "This repository was archived."] {
        before(&agent, "receive", &format!("echo 'ERROR: {words}' >&2; exit 1"));
        let said = agent.guard(&["claim", "--format", "json"]).unjudged(words);
        assert!(said.json()["attempts"] == 1 && !said.text().contains("without an answer"), "{}", said.text());
    }
}

#[test]
fn a_replica_that_lags_undoes_nothing() {
    let forge = Forge::llm(&[(".kanban-guard.yaml", "maintainers: [lead]\naudit: true\n")]);
    let agent = behind_a_replica(&forge, "agent-a");
    agent.run("git config fetch.showForcedUpdates false; kanban-guard claim 1");
    for users_own in ["true", "git fetch -q --show-forced-updates"] {
        assert_eq!(note(agent.run(users_own), "Still mine")["item"]["holder"], "agent-a");
        agent.guard(&["audit"]).ok();
    }
}

#[test]
fn a_key_that_may_only_read_asks_again_before_it_believes_an_older_tip() {
    let forge = Forge::llm(&[]);
    let reader = forge.checkout("lead");
    reader.run("git clone -q --mirror ~/server.git ~/replica.git");
    forge.checkout("agent-a").run("kanban-guard claim 1");
    before(&reader, "receive", "echo 'ERROR: Permission denied' >&2; exit 1");
    before(&reader, "upload", "case $n in 2 | 3) set ~/replica.git ;; esac");
    for _ in 0..2 {
        reader.guard(&["list"]).ok().says("agent-a");
    }
    assert_eq!(reader.read("../upload.count").len(), 4);
}

#[test]
fn a_race_that_a_replica_does_not_show_yet_is_waited_out() {
    let forge = Forge::llm(&[]);
    let agent = behind_a_replica(&forge, "agent-a");
    forge.checkout("agent-b").run("kanban-guard claim 1");
    before(&agent, "upload", "[ $n != 5 ] || git -C ~/replica.git fetch -q");
    assert_eq!(agent.guard(&["claim", "--format", "json"]).ok().json()["item"]["id"], TWO);
}

#[test]
fn a_branch_that_was_really_rewound_is_believed() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    note(&agent, "Purged");
    forge.git(&["update-ref", "refs/heads/main", "main~"]).ok();
    note(&agent, "Afterwards");
    assert!(!landed(&forge, ONE).contains("Purged"));
}

#[test]
fn the_users_push_options_and_configured_hooks_stay_out() {
    let forge = Forge::llm(&[]);
    forge.git(&["config", "receive.advertisePushOptions", "true"]).ok();
    write_script(&forge.server.join("hooks/post-receive"), "echo \"$GIT_PUSH_OPTION_0\" >../option");
    let agent = forge.checkout("agent-a");
    // Only git 2.54 and newer would run this hook.
    agent.run(
        "git config push.pushOption ci.skip
         git config 'hook.a=b.command' 'touch ~/hook-ran #'; git config 'hook.a=b.event' reference-transaction
         kanban-guard claim; test ! -e ~/hook-ran",
    );
    assert_eq!(agent.read("../option"), "\n");
}

#[test]
fn a_lease_that_is_over_before_the_boards_last_change_draws_a_warning() {
    let forge = Forge::llm(&[]);
    let claim = |who: &str, minutes| forge.checkout(who).guard(&["claim", "--now", &forge.time(minutes)]).ok();
    assert!(!claim("agent-a", -50).text().contains("clock"));
    claim("agent-b", -120).says("If this machine's clock is slow");
}

#[test]
fn housekeeping_in_the_clone_fails_no_command() {
    let forge = Forge::llm(&[]);
    forge.checkout("lead").run(
        "trap 'touch ~/done; wait' EXIT
         while [ ! -e ~/done ]; do git gc -q 2>/dev/null || true; done &
         for number in 1 2 3 4 5; do kanban-guard note 1 -m \"Note $number\"; done",
    );
    assert_eq!(landed(&forge, ONE).matches(": Note ").count(), 5);
}

#[test]
fn a_partial_clone_keeps_to_the_timeout() {
    let forge = Forge::llm(&[]);
    forge.git(&["config", "uploadpack.allowFilter", "true"]).ok();
    let lead = forge.checkout("lead");
    lead.run("git clone -q --filter=blob:none \"file://$HOME/server.git\" ../thin; kanban-guard note 1 -m New");
    let thin = beside(&lead, "thin").by("agent-a");
    // The branch arrives, and the files that it needs never do.
    before(&thin, "upload", "[ $n = 1 ] || exec sleep 600");
    thin.guard(&["claim", ONE, "--timeout", "1"]).unjudged("did not finish in time");
    thin.guard(&["list", "--timeout", "0.3"]).unjudged("did not finish in time");
    assert_eq!(landed_field(&forge, ONE, "status"), "ready");
}
