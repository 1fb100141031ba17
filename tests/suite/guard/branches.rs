//! Which commits are judged: the board branch, other refs, old forks and imports.

use super::{FIRST_CLAIM, MAINTAINED, SCHEMA, held, take_over};
use crate::support::Forge;
use crate::support::llm::{BLOCKED, DONE, FIXTURE, HELD, ONE, SETTINGS, TWO, path, proven, story};

const ILLEGAL: [&str; 1] = ["illegal-transition"];

#[test]
fn the_board_branch_is_configured_else_the_default_else_main() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.sh("git push -q origin main:trunk main:board main:master").clean();
    a.claim(ONE).commit("Claim WB-001");
    let board_is = |branch: &str| {
        a.land_on("topic").warned(&["claim-off-branch"]).says(&format!("is not on {branch},"));
        a.push_to(":topic").clean();
    };
    forge.git(&["symbolic-ref", "HEAD", "refs/heads/unborn"]).ok();
    board_is("main");
    forge.git(&["update-ref", "-d", "refs/heads/main"]).ok();
    board_is("master");
    forge.git(&["symbolic-ref", "HEAD", "refs/heads/trunk"]).ok();
    board_is("trunk");
    forge.git(&["config", "kanban-guard.branch", "board"]).ok();
    board_is("board");
}

#[test]
fn a_claim_on_another_branch_locks_nothing() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.claim(ONE).commit("Claim WB-001").land_on("topic").warned(&["claim-off-branch"]).snapshot("claim-off-branch");
    a.sh("git push -q origin main main:other").clean();
}

#[test]
fn unguarded_refs_take_anything_but_launder_nothing() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.jump(ONE, "Jump");
    for name in ["heads/salvage/a/b", "tags/v1", "pull/1/head", "notes/x"] {
        a.push_to(&format!("HEAD:refs/{name}")).clean();
    }
    a.land_on("release/1").refused(&ILLEGAL);
    a.land().refused(&ILLEGAL);
    a.shelve().merge("topic", |_| ()).land().refused(&ILLEGAL);
}

#[test]
fn what_a_guarded_branch_holds_is_judged_again_only_for_the_board_branch() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    forge.unguarded(|| a.jump(ONE, "Jump").push_to("HEAD:refs/heads/old").ok());
    a.work("Code").land_on("old").clean();
    a.work("More code").land_on("new").clean();
    a.land().refused(&ILLEGAL);
    a.push_to(":old").clean();
}

#[test]
fn a_later_commit_does_not_excuse_a_bad_step() {
    let forge = Forge::llm(&[]);
    forge.checkout("agent-a").jump(ONE, "Jump").run("git revert --no-edit HEAD").land().refused(&ILLEGAL);
}

#[test]
fn an_unmerged_branch_is_held_against_the_board_branch() {
    let forge = held();
    let [a, c, lead] = ["agent-a", "agent-c", "lead"].map(|who| forge.checkout(who));
    a.set(ONE, &[("status", "in-review")]).commit("Review WB-001").land_on("early").clean();
    take_over(&forge);
    a.commit("Go on").land_on("early").refused(&["stale-generation"]);
    a.run("git fetch -q").guard(&["check-range"]).refused(&["stale-generation"]);
    c.claim(ONE).commit("Reclaim WB-001").land_on("rival").refused(&["claim-race"]);
    lead.note(ONE, "a remark").set(ONE, &BLOCKED).commit("Block WB-001").land_on("block").clean();
}

#[test]
fn an_old_fork_must_pass_newer_gates() {
    let in_review = [("status", "in-review")];
    let forge = Forge::llm(&[(&path("WB-003"), &proven("WB-003", &in_review)), (SETTINGS, MAINTAINED)]);
    let [closer, waiter, long, honest, lead] =
        ["agent-a", "agent-b", "agent-c", "agent-c", "lead"].map(|who| forge.checkout(who));
    closer.close("WB-003").commit("Close WB-003");
    waiter.claim(TWO).set(TWO, &[("lease_until", &forge.time(20))]).commit("Claim WB-002");
    long.claim(ONE).commit("Claim WB-001");
    honest.claim(ONE).set(ONE, &[("lease_until", &forge.time(20))]).commit("Claim WB-001");
    lead.set("WB-003", &[("requires_acceptance", "true")]).set(TWO, &[("depends_on", "[WB-003]")]);
    lead.replace(SCHEMA, "first_lease_hours: 1", "first_lease_hours: 0.5").submit("Tighten the gates").clean();
    for (agent, rule) in [(closer, "acceptance-required"), (waiter, "dependency-open"), (long, "lease-invalid")] {
        agent.land_on("topic").refused(&[rule]);
        agent.pull().land().refused(&[rule]).says("since this commit forked");
    }
    honest.pull().land().clean();
}

#[test]
fn an_old_fork_must_pass_a_newer_owner_and_registry() {
    let gated = [("status", "in-review"), ("requires_acceptance", "true"), ("acceptance_owner", "product")];
    let forge = Forge::llm_with(&gated, MAINTAINED);
    let [former, c, lead] = ["product", "agent-c", "lead"].map(|who| forge.checkout(who));
    former.close(ONE).set(ONE, &[("accepted_by", "product")]).commit("Accept WB-001");
    c.claim(TWO).commit("Claim WB-002");
    lead.set(ONE, &[("acceptance_owner", "lead")])
        .replace("kanban/agents.yaml", "  - agent-c\n", "")
        .submit("Reorganise")
        .clean();
    former.pull().land().refused(&["acceptance-required"]);
    c.pull().land().refused(&["unknown-agent"]);
}

#[test]
fn an_import_may_hold_any_state_but_only_valid_content() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    lead.work("Code").land().clean();
    lead.write(&path(ONE), story(ONE, &HELD)).write(&path(TWO), story(TWO, &DONE)).attempt().refused(&["not-done"]);
    lead.write(&path(ONE), story(ONE, &HELD))
        .write(&path(TWO), proven(TWO, &DONE))
        .write("code", "code")
        .attempt()
        .clean();
}

#[test]
fn a_new_board_branch_is_judged_from_its_root() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    FIXTURE.iter().for_each(|(file, text)| _ = lead.write(file, text));
    lead.commit("Set up the board").jump(ONE, "Jump").work("Code").land().refused(&ILLEGAL);
}

#[test]
fn there_is_no_second_import() {
    let forge = Forge::new();
    let (lead, finished) = (forge.checkout("lead"), proven("WB-003", &DONE));
    lead.work("Code").land().clean();
    let [older, unrelated] = [forge.checkout("agent-a"), forge.checkout("agent-a")];
    lead.write(&path(ONE), story(ONE, &[])).submit("Set up the board").clean();
    unrelated.run("git switch -q --orphan other");
    for agent in [older, unrelated] {
        agent.write(&path("WB-003"), &finished).commit("Import").merge("origin/main", |_| ()).land().refused(&ILLEGAL);
    }
}

#[test]
fn a_symbolic_ref_to_the_board_branch_is_the_board_branch() {
    let forge = held();
    let a = forge.checkout("agent-a");
    forge.git(&["symbolic-ref", "refs/heads/salvage/latest", "refs/heads/main"]).ok();
    a.jump(TWO, "Jump").push_to("HEAD:refs/heads/salvage/latest").refused(&ILLEGAL);
}

#[test]
fn a_gate_does_not_miss_a_close_from_a_fork_older_than_the_story() {
    let forge = Forge::llm(&[]);
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    lead.write(&path("WB-003"), story("WB-003", &[("requires_acceptance", "true")])).submit("Capture").clean();
    a.write(&path("WB-003"), story("WB-003", &[])).commit("Capture");
    a.close("WB-003").set("WB-003", &[("superseded_by", ONE)]).commit("Drop WB-003");
    a.pull_taking("HEAD").land().refused(&["acceptance-required"]);
}

#[test]
fn a_default_branch_that_is_created_late_carries_on_from_the_board_branch() {
    let forge = held();
    let [loosener, stranger, honest] = ["agent-a"; 3].map(|who| forge.checkout(who));
    forge.git(&["symbolic-ref", "HEAD", "refs/heads/master"]).ok();
    let master = "HEAD:refs/heads/master";
    loosener.write(SETTINGS, "mode: warn").commit("Get green").push_to(master).refused(&["policy-change"]);
    stranger.run("git switch -q --orphan other").work("Code").push_to(master).refused(&["board-rewound"]);
    honest.work("Code").push_to(master).warned(&["policy-change"]).says("in place of main");
    honest.work("More code").push_to(master).clean();
}

#[test]
fn a_branch_without_a_board_has_nothing_to_hand_on() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    forge.git(&["symbolic-ref", "HEAD", "refs/heads/trunk"]).ok();
    lead.work("Code").push().clean();
    lead.run("git switch -q --orphan trunk").write(&path(ONE), story(ONE, &HELD)).commit("Set up the board");
    lead.push_to("trunk").clean();
}

#[test]
fn an_old_fork_has_the_aliases_and_agents_of_today() {
    let (agents, aliased) = ("kanban/agents.yaml", "agents: [agent-a, {id: lead, aliases: [agent-b]}]\n");
    let forge = Forge::llm(&[(agents, aliased), (SETTINGS, "maintainers: [lead]\nrules: {claim-required: error}\n")]);
    let [b, c, lead] = ["agent-b", "agent-c", "lead"].map(|who| forge.checkout(who));
    b.append(SETTINGS, "stamp: false\n").commit("Loosen").land_on("early").clean();
    c.work("Code").land_on("code").clean();
    lead.write(agents, "agents: [agent-a, agent-c]\n").submit("Reorganise").clean();
    b.pull().land().refused(&["policy-change"]);
    c.pull().land().refused(&["claim-required"]);
}

#[test]
fn a_clone_of_one_branch_does_not_take_it_for_the_board_branch() {
    let forge = held();
    forge.unguarded(|| forge.checkout("agent-a").jump(TWO, "Jump").push_to("HEAD:refs/heads/topic").ok());
    let a = forge.checkout("agent-a");
    let a = a
        .run("rm -rf .git kanban .kanban-guard.yaml; git clone -q --single-branch -b topic ../server.git .")
        .by("agent-a")
        .with_hooks();
    a.sh("git reset -q --hard HEAD~; git push -q --force").clean();
    a.jump(TWO, "Jump").sh("git push -q").refused(&ILLEGAL);
    let said = a.guard(&["check-range"]).unjudged("only some branches").text();
    a.run(&said[said.find("git remote").unwrap()..]).guard(&["check-range"]).refused(&ILLEGAL);
}

#[test]
fn a_fork_that_lags_is_not_the_board() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.run("git clone -q --bare . ../fork.git; git remote rename origin upstream; git remote add origin ../fork.git");
    a.run("git fetch -q origin; git branch topic").claim(ONE).run("git commit -qam Claim; git push -q");
    a.run("git switch -q topic")
        .write("code", "code")
        .sh("git add -A; git commit -qm Code; git log -1")
        .says(FIRST_CLAIM);
}

#[test]
fn a_remote_that_was_never_fetched_is_taken_to_be_like_the_usual_one() {
    let forge = held();
    forge.unguarded(|| forge.checkout("agent-a").jump(TWO, "Jump").push().ok());
    let a = forge.checkout("agent-a").with_hooks();
    a.run("git clone -q --bare . ../fork.git; git remote add fork ../fork.git");
    a.work("Code").sh("git push -q fork HEAD:refs/heads/topic").clean();
}

#[test]
fn a_branch_is_unguarded_while_it_is_rebased_too() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.run("git switch -qc salvage/1").jump(TWO, "Jump").work("Code");
    a.sh("GIT_SEQUENCE_EDITOR='sed -i 1s/pick/reword/' git rebase -qi HEAD~2").clean();
}

#[test]
fn an_agent_that_has_left_answers_for_what_it_did_on_a_fork() {
    let (agents, listed) = ("kanban/agents.yaml", "agents: [agent-a, {id: agent-b, email: bot@example.com}]\n");
    let forge = Forge::llm(&[(agents, listed), (&path(ONE), &proven(ONE, &HELD)), (SETTINGS, MAINTAINED)]);
    let [bot, lead] = ["bot", "lead"].map(|who| forge.checkout(who));
    lead.write(agents, "agents: [agent-a]\n").submit("Retire agent-b").clean();
    bot.review(ONE).commit("Review WB-001").pull().land().refused(&["not-holder"]);
}
