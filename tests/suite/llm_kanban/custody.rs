//! Who may end another's claim, and who may change what a gated story asks for.

use crate::support::Forge;
use crate::support::llm::{HELD, NO_CLAIM, ONE, SETTINGS, TWO, path, proven};

const RULE: [&str; 1] = ["not-holder"];
const LEAD: &str = "maintainers: [lead]\n";
const READY: [(&str, &str); 1] = [("status", "ready")];
const OWNED: (&str, &str) = ("acceptance_owner", "product");
const QA: &str = "statuses: [backlog, ready, in-progress, in-review, qa, done]\n\
                  transitions: {ready: [in-progress], in-progress: [in-review], in-review: [qa], \
                  qa: [done, ready, in-progress]}\nschema_version: 1\n";

fn at(status: &str, settings: &str) -> Forge {
    Forge::llm_with(&[&HELD[..], &[OWNED, ("status", status)]].concat(), settings)
}

#[test]
fn a_person_waits_for_the_lease_to_run_out() {
    let forge = at("in-progress", LEAD);
    let guest = forge.checkout("guest");
    guest.set(ONE, &NO_CLAIM).set(ONE, &READY).attempt().refused(&RULE).says("or ask product or a maintainer");
    guest.set(ONE, &NO_CLAIM).set(ONE, &[("status", "in-review")]).attempt().refused(&RULE);
    guest.set(ONE, &[("lease_until", &forge.time(1))]).attempt().refused(&RULE);
    guest.set(ONE, &[("acceptance_owner", "lead")]).attempt().refused(&RULE);
    guest.note(ONE, "a remark").attempt().clean();
    forge.wait_minutes(31);
    guest.close(ONE).set(ONE, &[("superseded_by", TWO)]).attempt().refused(&RULE).says("supersedes");
    guest.set(ONE, &NO_CLAIM).set(ONE, &READY).attempt().warned(&RULE);
}

#[test]
fn a_claim_in_review_outlasts_its_lease() {
    let forge = at("in-review", LEAD);
    forge.wait_minutes(300);
    let b = forge.checkout("agent-b");
    b.set(ONE, &NO_CLAIM).set(ONE, &READY).attempt().refused(&RULE).says("Anyone may send it back");
    b.set(ONE, &NO_CLAIM).attempt().refused(&RULE);
    b.claim(ONE).attempt().refused(&RULE).says("takes over");
    b.close(ONE).set(ONE, &[("superseded_by", TWO)]).attempt().refused(&RULE);
    b.set(ONE, &[("acceptance_owner", "agent-b")]).attempt().refused(&RULE);
    b.close(ONE).attempt().clean();
    for entitled in ["agent-a", "product", "lead"] {
        b.by(entitled).set(ONE, &NO_CLAIM).set(ONE, &READY).attempt().clean();
    }
    b.guard(&["move", ONE, "--to", "in-progress", "-m", "Again"]).ok();
}

#[test]
fn without_maintainers_anyone_takes_a_story_out_of_review() {
    let forge = at("in-review", "");
    forge.checkout("agent-b").set(ONE, &NO_CLAIM).set(ONE, &READY).attempt().clean();
}

#[test]
fn a_status_after_review_is_review() {
    let story = proven(ONE, &[&HELD[..], &[OWNED, ("requires_acceptance", "true"), ("status", "in-review")]].concat());
    let forge = Forge::llm(&[("kanban/schema.yaml", QA), (&path(ONE), &story), (SETTINGS, LEAD)]);
    let b = forge.checkout("agent-b");
    b.guard(&["move", ONE, "--to", "qa"]).ok();
    b.by("product").guard(&["list", "--mine"]).ok().says(ONE);
    assert_eq!(b.guard(&["report", "--format", "json"]).json()["boards"][0]["rework"]["times"], 0);
    b.guard(&["release", ONE]).refused(&RULE);
    b.guard(&["move", ONE, "--to", "in-progress", "-m", "Again"]).ok();
    assert_eq!(b.guard(&["report", "--format", "json"]).json()["boards"][0]["rework"]["times"], 1);
}

#[test]
fn an_old_fork_cannot_change_the_owner_of_a_story_in_review() {
    let forge = Forge::llm(&[(SETTINGS, LEAD)]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.set(ONE, &[("acceptance_owner", "agent-b")]).commit("Take it on");
    a.claim(ONE).commit("Claim").review(ONE).commit("Hand in").push().clean();
    b.land_on("topic").refused(&RULE);
}

#[test]
fn a_lease_that_ran_out_only_on_an_old_fork_still_runs() {
    let forge = at("in-progress", LEAD);
    let [a, guest] = ["agent-a", "guest"].map(|who| forge.checkout(who));
    a.heartbeat(ONE).submit("Heartbeat").clean();
    forge.wait_minutes(60);
    guest.set(ONE, &NO_CLAIM).set(ONE, &READY).commit("Release");
    guest.land_on("topic").refused(&RULE).says("has renewed the lease");
    forge.wait_minutes(240);
    guest.land_on("topic").warned(&RULE);
}

#[test]
fn what_has_landed_is_only_a_warning_and_puts_nothing_in_doubt() {
    let forge = at("in-review", &format!("{LEAD}audit: true\n"));
    let b = forge.checkout("agent-b");
    forge.unguarded(|| b.set(ONE, &NO_CLAIM).set(ONE, &READY).commit("Release").push().ok());
    b.guard(&["check-range", "HEAD~..HEAD"]).refused(&RULE);
    b.guard(&["check-range", "HEAD"]).warned(&RULE);
    b.guard(&["audit"]).warned(&RULE).says("puts nothing in doubt");
    b.guard(&["claim", ONE]).clean();
    b.guard(&["audit"]).warned(&RULE);
    let lead = forge.checkout("lead");
    lead.append(SETTINGS, &format!("since: {}\n", lead.head())).commit("Start anew").push().ok();
    b.guard(&["audit"]).clean();
}

#[test]
fn the_audit_repeats_no_warning_that_a_push_passed_with() {
    let forge = at("in-progress", &format!("{LEAD}audit: true\n"));
    forge.wait_minutes(31);
    let guest = forge.checkout("guest");
    guest.set(ONE, &NO_CLAIM).set(ONE, &READY).submit("Release").warned(&RULE);
    guest.guard(&["audit"]).clean();
}

#[test]
fn an_agent_adds_and_ticks_criteria_but_changes_none() {
    const OLD: &str = "- [x] Choosing a colour hides all other items\n";
    let forge = Forge::llm_with(&[&HELD[..], &[OWNED, ("requires_acceptance", "true")]].concat(), LEAD);
    let a = forge.checkout("agent-a");
    let edit = |who: &str, new: &str| a.by(who).replace(&path(ONE), OLD, new).attempt();
    let added = "- [ ] It is fast\n";
    for new in [added, &OLD.replace("all", "some"), &OLD.replace('\n', ", mostly\n"), &format!("<!--\n{OLD}-->\n")] {
        edit("agent-a", new).refused(&["acceptance-required"]).says("hides all other items");
    }
    for new in [
        &format!("{added}{OLD}"),
        &format!("{OLD}{added}\nSee the sketch.\n"),
        "- [ ] Choosing a colour hides all other items\n",
        "* [X] Choosing a colour\n  hides _all_ other items\n",
    ] {
        edit("agent-a", new).clean();
    }
    for who in ["product", "lead", "guest"] {
        edit(who, added).clean();
    }
    a.replace(&path(TWO), "survives", "may survive").attempt().clean();
}

#[test]
fn a_merge_that_mixes_two_lists_of_criteria_drops_none() {
    const OLD: &str = "- [x] Choosing a colour hides all other items\n";
    let forge = Forge::llm_with(&[&HELD[..], &[OWNED, ("requires_acceptance", "true")]].concat(), LEAD);
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    let (refunds, fast) = ("- [ ] It handles refunds\n", "- [ ] It is fast\n");
    lead.replace(&path(ONE), OLD, &format!("{OLD}{refunds}")).submit("Ask for more").clean();
    let ours =
        a.replace(&path(ONE), OLD, &format!("{OLD}{fast}")).commit("Add one").run("git branch ours").read(&path(ONE));
    let resolve = |list: &[&str]| {
        let text = ours.replace(&format!("{OLD}{fast}"), &list.concat());
        a.run("git reset -q --hard ours").merge("origin/main", |here| _ = here.write(&path(ONE), text)).land()
    };
    resolve(&[OLD, fast]).refused(&["acceptance-required"]).says("refunds");
    resolve(&[refunds, fast]).refused(&["acceptance-required"]).says("Choosing");
    resolve(&[OLD, refunds, fast]).clean();
}
