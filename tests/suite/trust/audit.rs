use super::{LEAD, new_key, signing};
use crate::support::llm::{ONE, SETTINGS, TWO, path, story};
use crate::support::{Checkout, Forge, Ran};

const AUDITED: &str = "maintainers: [lead]\naudit: true\n";
const THREE: &str = "WB-003";
const SCHEMA: &str = "kanban/schema.yaml";
const JUMP: &[&str] = &["illegal-transition"];
const IN_DOUBT: &[&str] = &["unsettled-fault"];
const REWOUND: &[&str] = &["board-rewound"];

/// A server with no hook. WB-002 waits for WB-001, and WB-003 is the least urgent.
fn hosted() -> Forge {
    let (two, three) = (story(TWO, &[("depends_on", "[WB-001]")]), story(THREE, &[("priority", "P3")]));
    let forge = Forge::llm(&[(SETTINGS, AUDITED), (&path(TWO), &two), (&path(THREE), &three)]);
    std::fs::remove_file(forge.hook()).unwrap();
    forge
}

/// Lands the work tree's change, and gives the commit.
fn sneak(checkout: &Checkout<'_>) -> String {
    checkout.commit("Update").push().ok();
    checkout.head()
}

fn jump(forge: &Forge) -> String {
    sneak(forge.checkout("agent-a").prove(ONE).close(ONE))
}

fn fresh_audit(forge: &Forge) -> Ran {
    forge.checkout("agent-b").guard(&["audit"])
}

#[test]
fn nobody_builds_on_a_fault_until_it_is_repaired() {
    let forge = hosted();
    let (agent, lead) = (forge.checkout("agent-b"), forge.checkout("lead"));
    agent.guard(&["audit"]).clean().says("Checked 1 commit");
    let bad = jump(&forge);
    agent.guard(&["note", ONE, "-m", "odd"]).refused(IN_DOUBT).snapshot("unsettled-fault");
    agent.guard(&["claim", ONE]).refused(IN_DOUBT);
    agent.guard(&["claim", TWO]).refused(IN_DOUBT).says("waits for WB-001");
    assert!(!agent.guard(&["list", "--ready"]).ok().stdout.contains(TWO));
    agent.guard(&["claim"]).clean().says(THREE);
    assert_eq!(lead.guard(&["audit", "--format", "json"]).json()["findings"][0]["commit"], bad.as_str());

    agent.guard(&["repair", &bad]).refused(&["override-denied"]);
    lead.guard(&["repair", &bad]).clean();
    let text = lead.sync().read(&path(ONE));
    assert!(text.contains("status: ready") && text.contains("- [ ]") && text.contains("agent-a: closed"), "{text}");
    assert!(text.contains(&format!("put back what commit {} broke", &bad[..10])), "{text}");
    lead.guard(&["check-range", "HEAD~..HEAD"]).clean();
    lead.guard(&["repair", &bad]).clean().says("settled already");
    lead.guard(&["repair", "HEAD"]).unjudged("no unsettled fault");
    fresh_audit(&forge).clean();
    forge.checkout("agent-a").guard(&["claim", ONE]).clean();
}

#[test]
fn a_fault_may_be_kept_with_a_reason() {
    let forge = hosted();
    let (bad, lead) = (jump(&forge), forge.checkout("lead"));
    assert_eq!(lead.guard(&["repair", &bad, "--keep"]).code, 2);
    lead.guard(&["repair", &bad, "--keep", "-m", "Kanban-Override: it was done"]).clean();
    assert_eq!(lead.sync().field(ONE, "status"), "done");
    forge.checkout("agent-b").guard(&["claim", TWO]).clean();
}

#[test]
fn without_the_setting_commands_go_on_and_the_audit_still_tells() {
    let forge = Forge::llm(&[(SETTINGS, LEAD)]);
    let (bad, lead) = (forge.unguarded(|| jump(&forge)), forge.checkout("lead"));
    lead.guard(&["audit"]).refused(JUMP);
    lead.guard(&["note", ONE, "-m", "odd"]).clean();
    // The server's hook accepts the repair, though done is final.
    lead.guard(&["repair", &bad]).clean();
    lead.guard(&["audit"]).clean();
    lead.sync().write(SETTINGS, "audit: true\n").attempt().refused(&["config-invalid"]);
}

#[test]
fn no_commit_switches_off_its_own_audit() {
    let forge = hosted();
    let bad = jump(&forge);
    let since = format!("{AUDITED}since: \"{bad}\"\n");
    let warn = format!("{AUDITED}mode: warn\n");
    for settings in [LEAD, &since, &warn, "maintainers: [agent-a]\naudit: true\n", "boards: []\n", "[", ""] {
        let agent = forge.checkout("agent-a");
        sneak(if settings.is_empty() { agent.remove(SETTINGS) } else { agent.write(SETTINGS, settings) });
        let witness = forge.checkout("agent-a");
        witness.guard(&["note", ONE, "-m", "odd"]).refused(IN_DOUBT);
        witness.guard(&["repair", &bad, "--keep", "-m", "mine"]).refused(&["override-denied"]);
        witness.guard(&["audit", "--offline"]).says("error[illegal-transition]").says("error[policy-change]");
        forge.git(&["update-ref", "refs/heads/main", &bad]).ok();
    }
    sneak(forge.checkout("lead").write(SETTINGS, since));
    fresh_audit(&forge).clean();
}

#[test]
fn an_unsettled_change_to_the_rules_is_not_obeyed() {
    let forge = hosted();
    let (agent, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    let coup = sneak(agent.write(SETTINGS, "maintainers: [agent-a]\n"));
    let lease = sneak(agent.replace(SCHEMA, "first_lease_hours: 1", "first_lease_hours: 3"));
    agent.guard(&["claim", ONE]).clean().says("until 10:00");
    lead.guard(&["repair", &coup]).clean();
    assert_eq!(lead.sync().read(SETTINGS), AUDITED);
    lead.guard(&["repair", &lease, "--keep", "-m", "agreed"]).clean();
    forge.checkout("agent-b").guard(&["claim", THREE]).clean().says("until 12:00");
    fresh_audit(&forge).clean();
}

#[test]
fn a_repair_brings_back_files_and_log_lines_and_lowers_no_generation() {
    let forge = hosted();
    let (agent, lead) = (forge.checkout("agent-b"), forge.checkout("lead"));
    sneak(forge.checkout("agent-a").claim(ONE));
    let theft = sneak(agent.sync().claim(ONE));
    let deletion = sneak(agent.remove(&path(THREE)));
    let forged = sneak(agent.write(&path("WB-009"), story("WB-009", &[("status", "in-review")])));
    let erasure = sneak(agent.replace(&path(TWO), "lead: created", "lead: imagined"));
    sneak(agent.set(TWO, &[("priority", "P0")]).note(TWO, "an honest note"));
    for commit in [&theft, &deletion, &forged, &erasure] {
        lead.guard(&["repair", commit]).ok();
    }
    lead.sync();
    assert_eq!([lead.field(ONE, "claimed_by"), lead.field(ONE, "claim_generation")], ["agent-a", "2"]);
    assert_eq!([lead.field(TWO, "priority"), lead.field(THREE, "status")], ["P0", "ready"]);
    assert!(
        ["lead: created", "lead: imagined", "an honest note"].iter().all(|line| lead.read(&path(TWO)).contains(line))
    );
    assert_eq!(lead.field("WB-009", "status"), "backlog");
    fresh_audit(&forge).clean();
}

#[test]
fn faults_on_one_item_are_repaired_together() {
    let forge = hosted();
    let lead = forge.checkout("lead");
    jump(&forge);
    let second = sneak(forge.checkout("agent-a").write(&path(ONE), "not a story"));
    lead.guard(&["repair", &second]).clean();
    assert!(lead.sync().read(&path(ONE)).contains("agent-a: closed"));
    assert_eq!(lead.field(ONE, "status"), "ready");
    fresh_audit(&forge).clean();
}

#[test]
fn the_line_excuses_only_what_it_restores() {
    let forge = Forge::llm(&[(SETTINGS, LEAD)]);
    let line = format!("Repair\n\nKanban-Settles: {}", forge.unguarded(|| jump(&forge)));
    let reopen = |who: &str, status: &str, message: &str| {
        forge.checkout(who).set(ONE, &[("status", status), ("completed", "null")]).commit(message).land()
    };
    reopen("lead", "backlog", &line).refused(JUMP);
    reopen("agent-a", "ready", &line).refused(&[JUMP[0], "override-denied"]);
    reopen("lead", "ready", "Repair\n\nKanban-Settles: main").refused(&[JUMP[0], "override-denied"]);
    forge.checkout("lead").prove(TWO).close(TWO).commit(&line).land().refused(JUMP);
    reopen("lead", "ready", &line).clean();
}

#[test]
fn settling_takes_the_maintainers_signature() {
    let forge = hosted();
    sneak(
        forge.checkout("lead").append(SETTINGS, &format!("signers: {{lead: \"{}\"}}\n", new_key(&forge, "lead", &[]))),
    );
    let (bad, forger) = (jump(&forge), forge.checkout("lead"));
    forger.guard(&["repair", &bad]).refused(&["signature-required"]);
    forger.commit(&format!("Keep\n\nKanban-Settles: {bad}")).push().ok();
    fresh_audit(&forge).refused(&[JUMP[0], "signature-required"]);
    // A command signs with the key that git has, even if git signs nothing else.
    let lead = signing(&forge, "lead", "lead");
    lead.run("git config --unset commit.gpgSign; git config --unset gpg.format");
    for commit in [bad, forger.head()] {
        lead.guard(&["repair", &commit]).clean();
    }
    fresh_audit(&forge).clean();
}

#[test]
fn an_old_fork_is_no_way_round_a_new_key() {
    let forge = hosted();
    let (forger, lead) = (forge.checkout("lead"), forge.checkout("lead"));
    sneak(lead.append(SETTINGS, &format!("signers: {{lead: \"{}\"}}\n", new_key(&forge, "lead", &[]))));
    forger.remove(&path(THREE)).commit("Purge\n\nKanban-Override: item-deleted why not");
    forger.run("git fetch -q; git merge -q -m Update origin/main").push().ok();
    fresh_audit(&forge).refused(&["item-deleted", "signature-required"]);
}

#[test]
fn a_pull_that_undoes_a_claim_is_a_fault_and_giving_way_is_none() {
    for (kept, errors) in [("MERGE_HEAD", &[][..]), ("HEAD", &["claim-race"])] {
        let forge = hosted();
        let loser = forge.checkout("agent-b");
        sneak(forge.checkout("agent-a").claim(ONE));
        loser.claim(ONE).commit("Claim").merge("origin/main", |it| {
            it.run(&format!("git checkout -q {kept} -- kanban"));
        });
        loser.push().ok();
        let found = fresh_audit(&forge).rules("error");
        assert!(errors.iter().all(|rule| found.contains(&(*rule).to_owned())) && found.is_empty() == errors.is_empty());
    }
}

#[test]
fn a_slow_clock_makes_no_fault_of_a_legal_reclaim() {
    let forge = hosted();
    let lead = forge.checkout("lead");
    forge.checkout("agent-a").run("kanban-guard claim 1");
    forge.wait_minutes(61);
    forge.checkout("agent-b").run("kanban-guard reclaim 1");
    lead.guard(&["audit", "--now", &forge.time(-4)]).clean();
    lead.guard(&["note", ONE, "-m", "Seen"]).ok();
}

#[test]
fn a_clone_that_saw_an_early_reclaim_keeps_it() {
    let forge = hosted();
    sneak(forge.checkout("agent-a").claim(ONE));
    let (thief, lead, later) = (forge.checkout("agent-b"), forge.checkout("lead"), forge.time(61));
    let bad = sneak(
        thief
            .claim(ONE)
            .set(ONE, &[("claimed_at", &later), ("heartbeat_at", &later), ("lease_until", &forge.time(120))]),
    );
    assert_eq!(lead.guard(&["audit"]).code, 1);
    forge.wait_minutes(70);
    fresh_audit(&forge).clean();
    lead.guard(&["audit"]).says("error[claim-held]");
    lead.guard(&["repair", &bad]).ok();
    lead.guard(&["audit"]).clean();
}

#[test]
fn a_clone_that_saw_the_old_tip_notices_a_rewind_and_repairs_it() {
    let forge = hosted();
    let (start, agent) = (forge.tip("main"), forge.checkout("agent-a"));
    agent.guard(&["claim", ONE]).clean();
    agent.write("run.sh", "true\n").run("chmod +x run.sh");
    let (lost, lead, idle) = (sneak(&agent), forge.checkout("lead"), forge.checkout("agent-b"));
    forge.git(&["update-ref", "refs/heads/main", &start]).ok();
    let stranger = forge.checkout("agent-b");
    stranger.guard(&["audit"]).clean();
    stranger.guard(&["note", ONE, "-m", "after the rewind"]).clean();

    agent.guard(&["heartbeat"]).refused(IN_DOUBT).says("rewound");
    idle.run("git fetch -q").guard(&["claim", ONE]).refused(IN_DOUBT);
    idle.guard(&["note", THREE, "-m", "the rest works on"]).clean();
    let found = lead.guard(&["audit", "--format", "json"]).json()["findings"][0]["commit"].as_str().unwrap().to_owned();
    lead.guard(&["audit"]).refused(REWOUND);
    lead.guard(&["repair", &found]).clean();
    lead.sync().run(&format!("git merge-base --is-ancestor {lost} HEAD; test -x run.sh"));
    assert!(lead.field(ONE, "claimed_by") == "agent-a" && lead.read(&path(ONE)).contains("after the rewind"));
    agent.guard(&["heartbeat"]).clean();
    for checkout in [lead, idle, stranger, forge.checkout("lead")] {
        checkout.guard(&["audit"]).clean();
    }
}

#[test]
fn a_rewind_may_be_kept_or_overridden() {
    let forge = hosted();
    let (start, agent, lead) = (forge.tip("main"), forge.checkout("agent-a"), forge.checkout("lead"));
    agent.guard(&["claim", ONE]).clean();
    let lost = lead.guard(&["note", THREE, "-m", "a secret", "--format", "json"]).json()["commit"].clone();
    forge.git(&["update-ref", "refs/heads/main", &start]).ok();
    lead.guard(&["repair", lost.as_str().unwrap(), "--keep", "-m", "it held a secret"]).clean();
    agent.guard(&["audit"]).clean();

    lead.run(&format!("git reset -q --hard {start}")).commit("Purge\n\nKanban-Override: board-rewound a secret");
    lead.push_to("+HEAD:main").ok();
    sneak(lead.note(THREE, "afterwards"));
    agent.guard(&["audit"]).clean();
}

#[test]
fn a_shallow_clone_gets_the_history_and_a_damaged_ledger_is_rebuilt() {
    let forge = hosted();
    jump(&forge);
    sneak(forge.checkout("lead").note(THREE, "later"));
    let agent = forge.checkout("agent-b");
    agent.run(&format!("git clone -q --depth 1 'file://{}' shallow", forge.server.display()));
    let shallow = Checkout { dir: agent.dir.join("shallow"), ..agent.by("agent-b") };
    shallow.guard(&["audit", "--offline"]).unjudged("shallow");
    shallow.guard(&["claim", ONE]).refused(IN_DOUBT);
    shallow.write(".git/kanban-guard-audit", "{\"").guard(&["claim", ONE]).refused(IN_DOUBT);
}

#[test]
fn a_rewind_is_repaired_though_the_lost_commits_had_faults() {
    let forge = hosted();
    let (start, lead) = (forge.tip("main"), forge.checkout("lead"));
    let deletion = sneak(forge.checkout("agent-a").remove(&path(THREE)));
    lead.guard(&["claim", "3"]).refused(IN_DOUBT);
    lead.guard(&["repair", &deletion]).clean();
    let unsettled = jump(&forge);
    lead.guard(&["audit"]).refused(JUMP);
    forge.git(&["update-ref", "refs/heads/main", &start]).ok();
    lead.guard(&["repair", &unsettled]).ok();
    for auditor in [lead, forge.checkout("agent-b")] {
        auditor.guard(&["audit"]).refused(JUMP).says(&unsettled[..7]);
    }
}

#[test]
fn a_deleted_board_comes_back_whole() {
    let forge = hosted();
    let (before, lead) = (forge.tip("main"), forge.checkout("lead"));
    let bad = sneak(forge.checkout("agent-a").run("git rm -qr kanban"));
    lead.guard(&["claim"]).unjudged("kanban-guard audit");
    lead.guard(&["repair", &bad]).ok();
    assert_eq!(forge.git(&["diff", "--name-only", "--diff-filter=D", &before, "main"]).ok().stdout, "");
}

#[test]
fn the_views_show_what_is_in_doubt() {
    let forge = hosted();
    let lead = forge.checkout("lead").with_hooks();
    assert!(!lead.guard(&["status"]).ok().stdout.contains("doubt"));
    jump(&forge);
    lead.guard(&["list"]).ok().says("in doubt");
    lead.guard(&["status"]).ok().says("1 unsettled fault").says("In doubt");
    lead.guard(&["doctor"]).ok().says("1 unsettled fault");
}

#[test]
fn a_fault_that_only_another_clone_saw_can_be_settled() {
    let forge = hosted();
    let (commit, lead) = (sneak(forge.checkout("agent-a").claim(ONE)), forge.checkout("lead"));
    lead.guard(&["repair", &commit]).unjudged("--keep");
    lead.guard(&["repair", &commit, "--keep", "-m", "agent-b reports it"]).clean();
    lead.guard(&["repair", &commit]).clean().says("settled already");
}

fn hosted_with_own_branch() -> Forge {
    let forge = super::with_own_branch(AUDITED);
    std::fs::remove_file(forge.hook()).unwrap();
    forge
}

fn sneak_to_board(forge: &Forge, script: &str) -> String {
    let agent = super::on_board(forge, "agent-a");
    agent.run(script).commit("Update").push_to("kanban").ok();
    agent.head()
}

#[test]
fn the_pointer_copied_to_the_board_branch_is_repaired() {
    let forge = hosted_with_own_branch();
    let bad = sneak_to_board(&forge, "git checkout origin/main -- .kanban-guard.yaml");
    forge.checkout("agent-b").guard(&["claim", ONE]).clean();
    forge.checkout("lead").guard(&["repair", &bad]).clean();
    fresh_audit(&forge).clean();
}

#[test]
fn no_fault_turns_the_check_of_a_request_green() {
    let forge = hosted_with_own_branch();
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard claim 1").work("Work\n\nKanban-Claim: WB-001 generation=1");
    let check = || agent.run("git fetch -q").guard(&["check-range", "origin/main..HEAD"]);
    check().clean();
    forge.wait_minutes(61);
    forge.checkout("agent-b").run("kanban-guard reclaim 1");
    sneak_to_board(&forge, "echo 'rules: {stale-generation: off}' >>.kanban-guard.yaml");
    check().refused(&["stale-generation"]);
    sneak_to_board(&forge, "git rm -qr kanban");
    check().refused(IN_DOUBT);
}

#[test]
fn without_the_setting_a_repair_still_goes_by_the_rules_before_the_fault() {
    let forge = Forge::llm(&[(SETTINGS, LEAD)]);
    std::fs::remove_file(forge.hook()).unwrap();
    let coup = sneak(forge.checkout("agent-a").write(SETTINGS, "maintainers: [agent-a]\n"));
    forge.checkout("agent-a").guard(&["repair", &coup]).refused(&["override-denied"]);
    let lead = forge.checkout("lead");
    lead.guard(&["repair", &coup]).ok();
    assert_eq!(lead.sync().read(SETTINGS), LEAD);
}
