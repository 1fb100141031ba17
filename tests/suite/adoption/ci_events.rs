//! `check-range` without a range, in the jobs of GitHub and GitLab.

use serde_json::{Value, json};

use super::JUMP;
use crate::support::llm::ONE;
use crate::support::{Checkout, Forge, Ran, ZERO};

const STALE: &[&str] = &["stale-generation"];

fn github(job: &Checkout<'_>, event: &str, mut payload: Value) -> Ran {
    payload["repository"] = json!({"default_branch": "main"});
    job.write("../event.json", payload.to_string());
    job.guard_with(&[("GITHUB_EVENT_NAME", event), ("GITHUB_EVENT_PATH", "../event.json")], &["check-range"])
}

fn push(name: &str, before: &str, after: &str) -> Value {
    json!({"ref": name, "before": before, "after": after})
}

fn gitlab(job: &Checkout<'_>, variables: &[(&str, &str)]) -> Ran {
    let head = job.head();
    let always = [("CI_DEFAULT_BRANCH", "main"), ("CI_COMMIT_BEFORE_SHA", ZERO), ("CI_COMMIT_SHA", &head)];
    job.guard_with(&[&always, variables].concat(), &["check-range"])
}

/// A clone with a jump on top of `main`, and the commits before and after it.
fn jumped(forge: &Forge) -> (Checkout<'_>, String, String) {
    let job = forge.checkout("agent-a");
    let (base, head) = (job.head(), job.jump_to_done().commit("Jump").head());
    (job, base, head)
}

/// A clone with agent-a's work, forked before agent-b reclaimed the story, and the fork and the work.
fn overtaken(forge: &Forge) -> (Checkout<'_>, String, String) {
    let job = forge.checkout("agent-a");
    job.claim(ONE).submit("Claim").clean();
    let (base, head) = (job.head(), job.work("Filter\n\nKanban-Claim: WB-001 generation=1").head());
    forge.wait_minutes(61);
    forge.checkout("agent-b").claim(ONE).submit("Reclaim").clean();
    (job, base, head)
}

/// Runs the command in the help.
fn mend(job: &Checkout<'_>, said: Ran) {
    job.run(said.unjudged("which the checkout lacks").stderr.lines().last().unwrap());
}

#[test]
fn a_push_to_the_board_branch_is_judged_from_its_old_tip_or_from_the_root() {
    let forge = Forge::llm(&[]);
    let (job, base, head) = jumped(&forge);
    forge.unguarded(|| job.push().ok());
    github(&job, "push", push("refs/heads/main", &base, &head)).refused(JUMP).says("Checked 1 commit ");
    github(&job, "push", push("refs/heads/main", ZERO, &head)).refused(JUMP).says("Checked 2 commits");
    gitlab(&job, &[("CI_COMMIT_BRANCH", "main"), ("CI_COMMIT_BEFORE_SHA", &base)]).refused(JUMP).says("1 commit ");
    gitlab(&job, &[("CI_COMMIT_BRANCH", "main")]).refused(JUMP).says("Checked 2 commits");
}

#[test]
fn a_force_push_needs_the_old_tip_and_then_counts_as_one() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let (first, job) = (agent.head(), forge.checkout("ci"));
    agent.claim(ONE).submit("Claim").clean();
    let event = push("refs/heads/main", &agent.head(), &first);
    mend(&job, github(&job, "push", event.clone()));
    github(&job, "push", event).refused(&["board-rewound"]);
    gitlab(&job, &[("CI_COMMIT_BRANCH", "main"), ("CI_COMMIT_BEFORE_SHA", &agent.head())]).refused(&["board-rewound"]);
}

#[test]
fn another_branch_is_a_proposal_whatever_it_held_before() {
    let forge = Forge::llm(&[]);
    let (job, _, head) = jumped(&forge);
    let later = job.work("Carry on").head();
    for before in [ZERO, &head, &"1".repeat(40)] {
        github(&job, "push", push("refs/heads/side", before, &later)).refused(JUMP).says("Checked 2 commits");
        gitlab(&job, &[("CI_COMMIT_BRANCH", "side"), ("CI_COMMIT_BEFORE_SHA", before)]).refused(JUMP).says("2 commits");
    }
    github(&job, "workflow_dispatch", json!({})).refused(JUMP);
}

#[test]
fn tags_deletions_and_unguarded_branches_are_not_judged() {
    let forge = Forge::llm(&[]);
    let (job, _, head) = jumped(&forge);
    for (event, why) in [
        (push("refs/tags/v1", ZERO, &head), "for a tag"),
        (push("refs/heads/salvage/x", ZERO, &head), "salvage/x as `unguarded`"),
        (push("refs/heads/x", &head, ZERO), "for a deletion"),
    ] {
        github(&job, "push", event).clean().says("Checked 0 commits").says(why);
    }
    gitlab(&job, &[("CI_COMMIT_TAG", "v1")]).clean().says("for a tag");
}

#[test]
fn a_pull_request_is_its_own_head_and_not_the_checkout() {
    let forge = Forge::llm(&[]);
    let (job, base, head) = jumped(&forge);
    job.sync();
    github(&job, "pull_request", json!({"pull_request": {"base": {"sha": base}, "head": {"sha": head}}})).refused(JUMP);
    github(&job, "merge_group", json!({"merge_group": {"base_sha": base, "head_sha": head}})).refused(JUMP);
    gitlab(&job, &[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &base), ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &head)])
        .refused(JUMP);
}

#[test]
fn a_pull_request_is_judged_against_its_target_as_it_stands_now() {
    let forge = Forge::llm(&[]);
    let (job, base, head) = overtaken(&forge);
    let event = json!({"pull_request": {"base": {"ref": "main", "sha": base}, "head": {"sha": head}}});
    let variables = [("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base)];
    github(&job, "pull_request", event.clone()).clean();
    job.run("git fetch -q");
    github(&job, "pull_request", event).refused(STALE);
    gitlab(&job, &variables).refused(STALE);
    gitlab(&job, &variables[..1]).refused(STALE);
}

#[test]
fn a_shallow_checkout_of_one_branch_is_told_what_to_fetch() {
    let forge = Forge::llm(&[]);
    let (agent, _, head) = jumped(&forge);
    forge.unguarded(|| agent.push_to("HEAD:refs/heads/side").ok());
    agent.run("git clone -q --depth 1 -b side \"file://$HOME/server.git\" ~/job");
    let job = Checkout { dir: forge.home().join("job"), ..agent };
    mend(&job, github(&job, "push", push("refs/heads/side", ZERO, &head)));
    gitlab(&job, &[("CI_COMMIT_BRANCH", "side")]).refused(JUMP);
}

#[test]
fn git_config_names_the_board_branch_before_the_event_does() {
    let forge = Forge::llm(&[]);
    let (job, base, head) = jumped(&forge);
    job.run("git config kanban-guard.branch board");
    github(&job, "push", push("refs/heads/board", &head, &base)).refused(&["board-rewound"]);
}

#[test]
fn a_broken_event_never_passes_and_a_given_range_ignores_it() {
    let forge = Forge::llm(&[]);
    let job = forge.checkout("ci");
    github(&job, "pull_request", json!({})).unjudged("it has no /pull_request/head/sha");
    let variables = [("GITHUB_EVENT_NAME", "push"), ("GITHUB_EVENT_PATH", "kanban/AGENTS.md")];
    job.guard_with(&variables, &["check-range"]).unjudged("cannot read the push event");
    job.guard_with(&variables, &["check-range", "HEAD"]).clean();
}
