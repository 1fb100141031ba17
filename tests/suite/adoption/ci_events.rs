//! `check-range` without a range, in the jobs of GitHub and GitLab.

use serde_json::{Value, json};

use super::JUMP;
use crate::support::llm::{ONE, SETTINGS};
use crate::support::{Checkout, Forge, Ran, ZERO};

const STALE: &[&str] = &["stale-generation"];
const WORK: &str = "Filter\n\nKanban-Claim: WB-001 generation=1";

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
    let (base, head) = (job.head(), job.work(WORK).head());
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

#[test]
fn a_merge_group_is_judged_from_its_branch_and_never_as_one_squash() {
    let forge = Forge::llm(&[(SETTINGS, "squash: true\n")]);
    let (job, _, ahead) = jumped(&forge);
    let group = |ahead: &str, head: String| {
        let group = json!({"base_ref": "refs/heads/main", "base_sha": ahead, "head_sha": head});
        github(&job, "merge_group", json!({"merge_group": group}))
    };
    group(&ahead, job.work("Carry on").head()).refused(JUMP);
    let ahead = job.sync().claim(ONE).commit("Claim").head();
    group(&ahead, job.work(WORK).head()).clean();
}

#[test]
fn a_squash_is_by_whoever_opened_the_request() {
    let forge = Forge::llm(&[(SETTINGS, "squash: true\nmaintainers: [lead]\nactors: {lead: [the-lead]}\n")]);
    let job = forge.checkout("lead");
    let head = job.append(SETTINGS, "stamp: false\n").commit("Change the rules").head();
    let opened_by = |login: &str| {
        let request = json!({"base": {"ref": "main"}, "head": {"sha": head}, "user": {"login": login, "id": 7}});
        github(&job, "pull_request_target", json!({"pull_request": request}))
    };
    opened_by("the-lead").clean();
    opened_by("agent-a").refused(&["policy-change"]).says("once squashed").says("by agent-a, who opened the request");
    let started_by = |name: &str| {
        let user = [("GITLAB_USER_NAME", name), ("GITLAB_USER_EMAIL", "someone@example.com")];
        gitlab(&job, &[&user[..], &[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")]].concat())
    };
    started_by("lead").clean();
    started_by("agent-a").refused(&["policy-change"]);
}

#[test]
fn a_squash_on_gitlab_has_only_the_title_unless_the_job_says_otherwise() {
    let forge = Forge::llm(&[(SETTINGS, "squash: true\nrules: {claim-required: error}\n")]);
    let job = forge.checkout("agent-a");
    job.claim(ONE).submit("Claim").clean();
    let request = json!({"pull_request": {"base": {"ref": "main"}, "head": {"sha": job.work(WORK).head()}}});
    github(&job, "pull_request", request).clean();
    let with = |variable| gitlab(&job, &[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"), variable]);
    with(("CI_MERGE_REQUEST_TITLE", "Filter")).refused(&["claim-required"]).says("--squash-message commits");
    with(("KANBAN_GUARD_SQUASH_MESSAGE", "commits")).clean();
}

#[test]
fn a_squash_of_one_signed_commit_is_known_to_drop_the_signature() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    lead.run("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key");
    let signers = format!("maintainers: [lead]\nsigners: {{lead: ['{}']}}\n", lead.read("../key.pub").trim());
    lead.run("git config commit.gpgSign true; kanban-guard init").write(SETTINGS, signers).commit("Start").push().ok();
    lead.append(SETTINGS, "squash: true\n").commit("Squash").land().clean();
    let said = lead.append(SETTINGS, "stamp: false\n").commit("Change the rules").guard(&["check-range"]);
    said.refused(&["signature-required"]).says("a squash on the forge drops the signature");
}

#[test]
fn an_unguarded_branch_is_judged_where_its_result_may_let_it_merge() {
    let forge = Forge::llm(&[]);
    let (job, ..) = jumped(&forge);
    let variables = [("CI_COMMIT_BEFORE_SHA", ZERO), ("CI_COMMIT_BRANCH", "salvage/x")];
    job.guard_with(&variables, &["check-range"]).clean();
    job.guard_with(&variables, &["check-range", "--unguarded-too"]).refused(JUMP);
}

#[test]
fn beside_a_board_branch_of_its_own_work_is_headed_for_the_default_branch() {
    let forge = Forge::llm(&[]);
    let (holder, job) = (forge.checkout("agent-a"), forge.checkout("agent-a"));
    let unclaimed = holder.head();
    let claimed = holder.claim(ONE).commit("Claim").head();
    let moved = job.remove("kanban").write(SETTINGS, "branch: kanban\n").commit("Move the board").head();
    let work = job.work(WORK).head();
    forge.unguarded(|| holder.push_to("HEAD:refs/heads/kanban").ok());
    forge.unguarded(|| job.push_to("HEAD~:main").ok());
    job.run("git fetch -q");
    github(&job, "push", push("refs/heads/side", ZERO, &work)).clean().says("Checked 1 commit ");
    github(&job, "push", push("refs/heads/kanban", &claimed, &unclaimed)).refused(&["board-rewound"]);
    forge.wait_minutes(61);
    holder.by("agent-b").claim(ONE).commit("Reclaim").push_to("HEAD:kanban").clean();
    job.run("git fetch -q");
    github(&job, "push", push("refs/heads/side", ZERO, &work)).refused(STALE);
    gitlab(&job, &[("CI_COMMIT_BRANCH", "main"), ("CI_COMMIT_BEFORE_SHA", &moved)]).refused(STALE);
}
