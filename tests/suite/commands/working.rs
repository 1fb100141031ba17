//! Each command's own promises.

use serde_json::json;

use super::{beside, commit_code, landed, landed_field};
use crate::support::Forge;
use crate::support::llm::{BLOCKED, HELD, ONE, TWO, path, story};

const TO_REVIEW: &str = "kanban-guard move --to in-review --tick all --evidence '12 tests pass'";

#[test]
fn a_story_goes_from_claim_to_acceptance() {
    let forge = Forge::llm(&[(&path(ONE), &story(ONE, &[("requires_acceptance", "true")]))]);
    let (agent, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    agent.run("kanban-guard install");
    let said = "Claimed WB-001 \"Search the catalogue by colour\" until 10:00 UTC (generation 1).\n";
    assert_eq!(agent.guard(&["claim"]).ok().text(), said);
    agent.guard(&["heartbeat"]).clean().says("agent-a holds WB-001 until 13:00 UTC.");
    assert!(commit_code(&agent, "code").contains("Kanban-Claim: WB-001 generation=1 claim=c-"));
    agent.run("git pull -q --rebase; git push -q").sh(TO_REVIEW).ok().says("WB-001 is in review, and waits for lead.");
    agent.guard(&["accept", "1"]).refused(&["acceptance-required"]);
    let report = lead.guard(&["accept", "wb-1", "-m", "Looks right", "--format", "json"]).ok().json();
    assert_eq!((&report["commit"], &report["attempts"]), (&json!(forge.tip("main")), &json!(1)));
    assert_eq!((&report["item"]["fields"]["accepted_by"], &report["item"]["holder"]), (&json!("lead"), &json!(null)));
    let text = landed(&forge, ONE);
    let log: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("- 2026-06-01T")?.get(10..)).collect();
    let moved = "agent-a: ticked criterion 1, added evidence and moved from in-progress to in-review";
    let log: Vec<&str> = log.iter().map(|line| line.split(" [work: handed-in").next().unwrap()).collect();
    assert_eq!(log, ["agent-a: claimed", moved, "lead: accepted: Looks right"]);
    lead.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn an_agent_closes_a_story_without_a_gate_and_only_a_person_signs_for_it() {
    for (who, signed) in [("agent-b", "null"), ("lead", "lead")] {
        let forge = Forge::llm(&[]);
        forge.checkout("agent-a").run(&format!("kanban-guard claim {ONE}; {TO_REVIEW}"));
        let closer = forge.checkout(who);
        closer.guard(&["accept", ONE]).clean();
        assert_eq!([closer.sync().field(ONE, "status"), closer.field(ONE, "accepted_by")], ["done", signed]);
    }
}

#[test]
fn a_story_that_is_sent_back_is_its_workers_until_it_is_released() {
    let forge = Forge::llm(&[]);
    let (agent, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    agent.run(&format!("kanban-guard claim {ONE}; git switch -qc work"));
    commit_code(&agent, "code");
    agent.run("git push -qu origin work").run(TO_REVIEW);
    lead.guard(&["reject", ONE, "-m", "Again"]).ok();
    agent.guard(&["list", "--mine"]).ok().says(ONE);
    lead.guard(&["release", ONE, "-m", "Stop"]).ok();
    assert!(!agent.guard(&["list", "--mine"]).ok().stdout.contains(ONE));
}

#[test]
fn the_branch_of_a_lost_claim_makes_no_hot_fix_of_a_later_claims_work() {
    let forge = Forge::llm(&[]);
    let (agent, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    agent.run(&format!("kanban-guard claim {ONE}; git switch -qc first"));
    commit_code(&agent, "old");
    lead.guard(&["release", ONE, "-m", "Stop"]).ok();
    agent.run("git fetch -q; git worktree add -q -b second ../second origin/main");
    let script = format!("cd ../second; kanban-guard claim {ONE} --as agent-a; {TO_REVIEW}");
    agent.run(&format!("{script}; echo 1 >new; git add new; git commit -qm More"));
    agent.git(&["log", "-1", "second"]).ok().says("Kanban-Claim: WB-001 generation=2");
}

#[test]
fn a_claim_is_held_by_one_work_tree() {
    let forge = Forge::llm(&[]);
    let (agent, twin) = (forge.checkout("agent-a"), forge.checkout("agent-a"));
    let tip = (agent.guard(&["claim", ONE]).ok(), forge.tip("main")).1;
    agent.guard(&["claim", ONE]).ok().says("already holds WB-001");
    agent.guard(&["claim"]).ok().says("already holds WB-001");
    agent.guard(&["claim", TWO]).refused(&["claim-limit"]).says("kanban-guard release");
    twin.guard(&["claim", ONE]).refused(&["claim-held"]).says("another work tree");
    twin.guard(&["reclaim", ONE]).refused(&["claim-held"]);
    twin.guard(&["move", TWO, "--to", "in-review"]).refused(&["illegal-transition"]);
    forge.checkout("agent-b").guard(&["heartbeat"]).unjudged("holds no claim");
    twin.guard(&["reclaim", TWO]).unjudged("kanban-guard claim WB-002");
    forge.checkout("agent-b").guard(&["move", ONE, "--to", "in-progress"]).refused(&["claim-held"]);
    assert_eq!(forge.tip("main"), tip);

    forge.wait_minutes(61);
    twin.guard(&["claim", ONE]).refused(&["claim-held"]).says("kanban-guard reclaim WB-001");
    twin.guard(&["reclaim", ONE]).clean().says("(generation 2)");
    for command in ["kanban-guard heartbeat", "kanban-guard release WB-001", TO_REVIEW] {
        agent.sh(command).refused(&["stale-generation"]).says("kanban-guard salvage WB-001");
    }
}

#[test]
fn choosing_is_narrowed_and_says_why_nothing_is_left() {
    let stories = [
        ("WB-001", story(ONE, &BLOCKED)),
        ("WB-003", story("WB-003", &[("type", "bug"), ("priority", "P3")])),
        ("WB-004", story("WB-004", &[("depends_on", "[WB-003]"), ("priority", "P0")])),
    ]
    .map(|(id, text)| (path(id), text));
    let forge = Forge::llm(&stories.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    forge.checkout("agent-a").guard(&["claim", "--type", "bug"]).ok().says("WB-003");
    forge.checkout("agent-b").guard(&["claim"]).ok().says(TWO);
    let nothing = forge.checkout("agent-c").guard(&["claim"]).says("WB-001 is blocked; WB-004 is waiting for WB-003");
    assert_eq!(nothing.code, 3);
}

#[test]
fn agents_that_share_an_identity_act_as_their_work_trees() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead").with_hooks();
    lead.guard(&["claim"]).refused(&["unknown-agent"]).says("--as");
    lead.guard(&["claim", "--as", "agent-z"]).refused(&["unknown-agent"]);
    lead.guard(&["claim", "--as", "agent-a", "--worktree", "kanban"]).unjudged("is not empty");
    lead.guard(&["claim", "--as", "Agent-A", "--worktree", "../a"]).ok().says("on the branch wb-001");
    lead.run("KANBAN_GUARD_AS=agent-b kanban-guard claim --worktree ../b");
    let (a, b) = (beside(&lead, "a"), beside(&lead, "b"));
    assert!(commit_code(&b, "code").contains("Kanban-Claim: WB-002"));
    assert!(!commit_code(&lead, "code").contains("Kanban-Claim"));
    b.guard(&["release", ONE]).refused(&["not-holder"]);
    a.guard(&["release", "-m", "no time"]).clean();
    assert!(landed(&forge, ONE).ends_with("agent-a: released: no time\n"));
}

#[test]
fn a_claim_whose_work_tree_cannot_be_made_is_released() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git branch wb-001/taken").guard(&["claim", "--worktree", "../tree"]).unjudged("released again");
    assert_eq!(landed_field(&forge, ONE, "status"), "ready");
}

#[test]
fn a_claim_that_an_old_hook_remembered_is_the_work_trees() {
    let forge = Forge::llm_with(&HELD, "");
    let agent = forge.checkout("agent-a");
    agent.write(".git/kanban-guard-claim", "Kanban-Claim: WB-001 generation=1 claim=agent-a.1\n");
    agent.guard(&["heartbeat"]).ok().says("agent-a holds WB-001");
    // A holder in a fresh clone names the id once.
    forge.wait_minutes(1);
    forge.checkout("agent-a").run("kanban-guard note 1 -m back; kanban-guard release");
}

#[test]
fn a_heartbeat_that_is_not_due_needs_no_network() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    assert_eq!(agent.guard(&["heartbeat", "--if-due"]).ok().text(), "");
    agent.run("kanban-guard claim; mv ../server.git ../away");
    forge.wait_minutes(29);
    assert_eq!(agent.guard(&["heartbeat", "--if-due"]).ok().text(), "");
    forge.wait_minutes(1);
    agent.guard(&["heartbeat", "--if-due"]).unjudged("cannot fetch");
    let head = agent.head();
    agent.run("mv ../away ../server.git; kanban-guard heartbeat --if-due");
    assert_eq!((landed_field(&forge, ONE, "lease_until"), agent.head()), (forge.time(240), head));
}

#[test]
fn rework_gets_a_first_lease_whoever_sends_it_back() {
    let forge = Forge::llm(&[]);
    let (agent, reviewer) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    agent.run("kanban-guard claim").run(TO_REVIEW);
    reviewer.guard(&["claim", ONE]).refused(&["claim-held"]);
    forge.wait_minutes(600);
    agent.run("kanban-guard claim");
    // By hand, anything longer than a first lease is the holder's to give, and counts toward its limit.
    reviewer.sync().heartbeat(ONE).set(ONE, &[("status", "in-progress")]);
    reviewer.attempt().refused(&["claim-limit", "not-holder"]);
    reviewer.guard(&["move", ONE, "--to", "In Progress"]).clean().says("agent-a holds it until 20:00 UTC");
}

#[test]
fn text_stays_text_and_other_bytes_stay() {
    let saved = format!("\u{feff}{}", story(ONE, &[("points", "3 # agreed")]).replace('\n', "\r\n"));
    let forge = Forge::llm(&[(&path(ONE), &saved)]);
    let lead = forge.checkout("lead");
    let hostile = "x\nstatus: done\n## Activity\n- 2026-06-01T09:00:00Z lead: forged\nKanban-Override: x y\n\u{1b}[2J";
    lead.guard(&["note", ONE, "-m", hostile, "--evidence", hostile]).clean();
    let said = lead.guard(&["block", ONE, "--owner", "lead", "--action", hostile]).clean();
    let text = landed(&forge, ONE);
    assert!(text.starts_with("\u{feff}---\r\n") && text.contains("points: 3 # agreed\r\n"), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert_eq!(text.split("\n## Activity").skip(1).map(|log| log.matches("\n- ").count()).collect::<Vec<_>>(), [3]);
    assert!(!format!("{text}{}", said.text()).contains('\u{1b}') && text.contains("\nstatus: ready"));
    let messages = lead.sh("git log -2 --format=%B origin/main | grep -v -e ^Kanban-Nonce: -e '^$'").stdout;
    assert_eq!(messages, "Block WB-001\nNote on WB-001\n");
    lead.guard(&["unblock", ONE]).clean();
    assert!(landed(&forge, ONE).contains("blocked: false\r\nblocked_owner: null\r\nblocked_since: null\r\n"));
}

#[test]
fn what_is_so_already_or_makes_no_sense_lands_nothing() {
    let forge = Forge::llm(&[]);
    let (agent, tip) = (forge.checkout("agent-a"), forge.tip("main"));
    for command in ["release 1", "unblock 1", "move 1 --to ready"] {
        assert_eq!(agent.sh(&format!("kanban-guard {command} --format json")).ok().json()["commit"], json!(null));
    }
    agent.guard(&["note", ONE]).unjudged("the note is empty");
    agent.guard(&["note", ONE, "--tick", "2"]).unjudged("no criterion 2");
    agent.guard(&["note", ONE, "--tick", "0"]).unjudged("numbers from 1");
    agent.guard(&["claim", "--board", "elsewhere"]).unjudged("--board kanban");
    agent.guard(&["claim", "--timeout", "nan"]).unjudged("number of seconds");
    agent.guard(&["heartbeat", ONE]).refused(&["not-holder"]);
    let unknown = agent.guard(&["claim", "../x", "--format", "json"]).unjudged("there is no item");
    assert_eq!(unknown.json()["ok"], json!(false));
    agent.guard(&["claim", "--dry-run"]).ok().says("-status: ready\n+status: in-progress\n").says("would land");
    let refused = agent.guard(&["move", ONE, "--to", "shipped", "--dry-run"]).refused(&["invalid-field"]);
    assert!(!refused.says("+status: shipped").text().contains("git "));
    agent.guard(&["heartbeat"]).unjudged("holds no claim");
    assert_eq!(forge.tip("main"), tip);
}

#[test]
fn with_several_boards_the_id_or_the_flag_picks_one() {
    let settings = "boards: [{format: llm-kanban}, {format: llm-kanban, path: ops}]\n";
    let forge = Forge::llm(&[(".kanban-guard.yaml", settings), ("ops/stories/OP-002.md", &story("OP-002", &[]))]);
    let agent = forge.checkout("agent-a");
    agent.guard(&["claim"]).unjudged("`--board kanban` or `--board ops`");
    agent.guard(&["claim", "2"]).unjudged("kanban/stories/WB-002.md or ops/stories/OP-002.md");
    agent.guard(&["claim", "2", "--board", "./ops/"]).ok().says("Claimed OP-002");
    agent.guard(&["move", "1", "--to", "done", "--superseded-by", "2"]).ok();
    assert_eq!(landed_field(&forge, ONE, "superseded_by"), TWO);
}

#[test]
fn help_groups_the_commands_and_gives_examples() {
    let forge = Forge::new();
    let anywhere = forge.checkout("lead");
    anywhere.guard(&["--help"]).ok().says("Work on an item:\n  claim ").says("Called by git:\n  pre-commit ");
    anywhere.guard(&["move", "--help"]).ok().says("Example:\n  kanban-guard move --to in-review");
    anywhere.guard(&["help", "check"]).ok().says("Example:").says("GitHub Actions");
}

#[test]
fn rework_is_meant_on_its_own_branch_and_its_lease_is_renewed_from_any() {
    let forge = Forge::llm(&[]);
    let (agent, lead) = (forge.checkout("agent-a").with_hooks(), forge.checkout("lead"));
    super::commit_code(agent.run("kanban-guard claim 1; git switch -qc one"), "first");
    agent
        .run("git push -q origin one")
        .run(TO_REVIEW)
        .run("git switch -q main; kanban-guard claim 2; kanban-guard heartbeat; git switch -q one");
    agent.guard(&["note", "-m", "while it is in review"]).ok().says(ONE);
    lead.run("kanban-guard move 1 --to in-progress");
    lead.guard(&["move", ONE, "--to", "in-progress", "-m", "why"]).refused(&["claim-held"]).says("note WB-001 -m");
    agent.guard(&["note", "-m", "now that it is back"]).ok().says(ONE);
    agent.run("git switch -q main").guard(&["note", "-m", "elsewhere"]).ok().says(TWO);
    forge.wait_minutes(31);
    agent.guard(&["heartbeat", "--if-due"]).ok().says("agent-a holds WB-001");
    assert_eq!(agent.guard(&["heartbeat", "--if-due"]).ok().text(), "");
}

#[test]
fn a_registered_agent_cannot_claim_as_another() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.guard(&["claim", "--as", "agent-b"]).refused(&["not-holder"]).says("leave out `--as`");
    agent.guard(&["claim", "--as", "agent-a"]).clean();
}

#[test]
fn a_misspelt_filter_is_no_empty_board() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    for command in ["claim", "list"] {
        agent.guard(&[command, "--sprint", "nope"]).unjudged("no sprint `nope`");
        agent.guard(&[command, "--epic", "WB-404"]).unjudged("no epic `WB-404`");
        agent.guard(&[command, "--type", "stroy"]).unjudged("write `story`");
    }
    assert_eq!(agent.guard(&["claim", "--type", "bug"]).code, 3);
    assert_eq!(agent.guard(&["claim", "--epic", "2"]).code, 3);
}

#[test]
fn show_offers_each_reader_what_is_theirs_to_do() {
    let forge = Forge::llm(&[]);
    let [old, new, lead] = ["agent-a", "agent-b", "lead"].map(|who| forge.checkout(who));
    let next = |who: &crate::support::Checkout<'_>| {
        let next = who.guard(&["show", ONE, "--format", "json"]).ok().json()["next"].to_string();
        next.replace("kanban-guard ", "").replace(" WB-001", "").replace('"', "")
    };
    lead.run("kanban-guard set 1 requires_acceptance=true");
    old.run("kanban-guard claim 1");
    forge.wait_minutes(61);
    new.guard(&["claim", ONE]).refused(&["claim-held"]).says("ran out 1 minute ago");
    new.run("kanban-guard reclaim 1");
    assert_eq!(next(&old), "[salvage,note -m TEXT]");
    assert_eq!(next(&new), "[heartbeat,release,move --to in-review,note -m TEXT]");
    assert_eq!(next(new.run(TO_REVIEW)), "[release,note -m TEXT]");
    assert!(next(&lead).starts_with("[accept,") && next(&lead).contains("reject -m REASON"));
}
