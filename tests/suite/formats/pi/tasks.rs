//! Changes to one task.

use super::{FIXTURE, TASK, Tool, WORKFLOW, forge, forge_at_work, path};
use crate::formats::{paste, savings, seeded};

#[test]
fn one_commit_may_hold_many_calls_by_many_handles() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let b = a.by("agent-b");
    Tool(&a).move_to("blocked").move_to("new").start().comment("Halfway.");
    Tool(&b).take_over().finish().start().release("");
    a.by("lead").submit("Sync the board").clean();
}

#[test]
fn moves_follow_the_workflow_and_the_history() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let tool = Tool(&a);
    let illegal = |words: &str| a.attempt().refused(&["illegal-transition"]).says(words);
    tool.move_to("done");
    illegal("cannot move from new to done, only to blocked, working or dropped");
    tool.move_to("nowhere");
    illegal("cannot move from new to nowhere");
    tool.take_over().move_to("done").release("");
    illegal("cannot move from new to done");
    tool.set("status", "working");
    illegal("is in working, but its history leaves it in new");
    tool.move_to("blocked").set("status", "new");
    illegal("is in new, but its history leaves it in blocked");
    tool.set("status", "working").move_to("done");
    illegal("is moved from working, but it was in new");
    tool.entry("action: create, to: new").count_call();
    illegal("created a second time");
    tool.move_to("dropped");
    a.attempt().clean();
}

#[test]
fn a_new_task_is_replayed_from_nothing() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let second = path(2);
    Tool(&a)
        .create(2, "Sort")
        .0
        .replace(&second, "status: new", "status: done")
        .replace(&second, "to: new", "to: done");
    a.attempt().refused(&["illegal-transition"]).says("tasks start in new");
    Tool(&a).create(2, "Sort").0.replace(&second, "action: create", "action: move\n    from: blocked");
    a.attempt().refused(&["illegal-transition"]).says("does not start with `create`");
    Tool(&a).create(2, "Sort").0.replace(&second, "rev: 1", "rev: 1\nassignee: agent-a");
    a.attempt().refused(&["claim-held"]);
    Tool(&a).create(2, "Sort").0.attempt().clean();
}

#[test]
fn a_held_task_is_its_holders_unless_force_is_used() {
    let forge = forge_at_work();
    let b = forge.checkout("agent-b");
    let tool = Tool(&b);
    let held = |words: &str| b.attempt().refused(&["claim-held"]).says(words);
    tool.take("assign");
    held("held by agent-a, but agent-b assigns it");
    tool.release("");
    held("agent-b releases it");
    tool.move_to("new");
    held("agent-b moves it");
    tool.finish();
    held("agent-b moves it");
    tool.set("assignee", "agent-b");
    held("its history leaves it with agent-a");
    tool.set("assignee", "");
    held("assigned to nobody");
    tool.set("assignee", "agent-c").release(", forced: true");
    held("agent-b releases agent-c from it");
    tool.release(", forced: true").0.attempt().clean();
    tool.comment("Looks right.").0.attempt().clean();
    tool.take_over().finish().0.attempt().clean();
    tool.take("force-assign, forced: true");
    b.submit("Take T-0001").warned(&["unannotated-forced"]).snapshot("unannotated-forced");
}

#[test]
fn anyone_may_move_a_held_task_between_idle_statuses_and_end_it() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    Tool(&a).entry("action: assign, assignee: agent-c, reason: knows it").set("assignee", "agent-c").count_call();
    a.submit("Assign").clean();
    Tool(&a).move_to("blocked").release("").0.attempt().refused(&["claim-held"]);
    Tool(&a).move_to("blocked").move_to("new").move_to("dropped").release("").0.attempt().clean();
}

#[test]
fn a_finished_task_has_no_assignee() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    Tool(&a).move_to("done").0.submit("Finish T-0001").refused(&["terminal-assigned"]).snapshot("terminal-assigned");
    forge.unguarded(|| a.push().ok());
    Tool(&a).comment("Shipped.").0.attempt().warned(&["terminal-assigned"]);
    Tool(&a).set("assignee", "").0.attempt().clean();
    Tool(&a.by("agent-b")).release("").0.attempt().clean();
}

#[test]
fn rev_counts_moves_and_comments() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let tool = Tool(&a);
    tool.take("assign").set("rev", "1").0.attempt().refused(&["bad-rev"]);
    tool.set("rev", "0").0.attempt().refused(&["bad-rev"]).says("falls from 1 to 0");
    tool.start().comment("Begun.").set("rev", "3").0.attempt().clean();
    tool.set("title", "Page all lists").set("team", "shop").0.replace(TASK, "Fifty", "Sixty").attempt().clean();
    tool.start().comment("Begun.").set("rev", "2").0.submit("Start T-0001").refused(&["bad-rev"]).snapshot("bad-rev");
}

#[test]
fn history_and_comments_only_grow() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    Tool(&a).comment("First.").comment("Second.").0.submit("Comment").clean();
    let sentinel = a.read(TASK).lines().find(|line| line.starts_with("<!--")).unwrap().to_owned();
    let last = format!("\n{sentinel}\nSecond.\n");
    for (old, new) in [("by: lead", "by: boss"), ("First.", "1st."), ("Second.", "Second.\nAnd more."), (&last, "")] {
        a.replace(TASK, old, new).attempt().refused(&["log-rewritten"]);
    }
    a.replace(TASK, "Second.", "First.").replace(TASK, "First.", "Second.").attempt().refused(&["log-rewritten"]);
    let tight = format!("  {}\r\n\n", sentinel.replace("<!-- ", "<!--").replace(" -->", "-->"));
    a.replace(TASK, &sentinel, &tight).replace(TASK, "at: 2026-06-01T08:00:00.000Z", "at: '2026-06-01 10:00+02:00'");
    a.attempt().clean();
    a.replace(TASK, "Fifty", &format!("```\n{tight}```\nFifty")).attempt().refused(&["bad-rev"]);
}

#[test]
fn fields_have_their_types() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let tool = Tool(&a);
    let long = "x".repeat(201);
    let missing = ["id", "title", "status", "created", "updated", "rev"].map(|key| (key, ""));
    let mistyped =
        [("title", &*long), ("title", "\"a\\nb\""), ("rev", "two"), ("updated", "noon"), ("assignee", "[a]")];
    for (key, value) in missing.into_iter().chain(mistyped) {
        tool.set(key, value).0.attempt().refused(&["invalid-field"]).says(&format!("`{key}`"));
    }
    for keys in ["action: steal", "action: move, to: blocked", "action: assign"] {
        tool.entry(keys).count_call().0.attempt().refused(&["invalid-field"]).says("history entry 2 of T-0001");
    }
    for reason in [&*long, "\"a\\nb\"", "''"] {
        tool.take(&format!("assign, reason: {reason}")).0.attempt().refused(&["invalid-field"]).says("`reason`");
    }
    tool.set("id", "T-0009").0.attempt().refused(&["id-mismatch"]);
    tool.set("created", "2026-06-01T08:00:01Z").0.attempt().refused(&["immutable-field"]);
    tool.set("created", "2026-06-01T10:00:00+02:00").set("updated", "2020-01-01T00:00:00Z");
    tool.set("title", &"é".repeat(200)).take("assign, reason: null").0.attempt().clean();
    tool.set("title", "\"a\u{2028}b\u{7f}\"").0.attempt().clean();
}

#[test]
fn handles_that_look_like_other_types_are_text() {
    let forge = forge();
    let no = forge.checkout("no");
    Tool(&no).start().0.submit("Start").clean();
    Tool(&no.by("off")).move_to("new").0.attempt().refused(&["claim-held"]);
    no.replace(TASK, "by: no", "by: off").attempt().refused(&["log-rewritten"]);
}

#[test]
fn a_drifted_task_may_move_anywhere() {
    let forge = forge();
    let lead = forge.checkout("lead");
    Tool(&lead).move_to("blocked").0.submit("Hold").clean();
    lead.write(WORKFLOW, FIXTURE[0].1.replace("blocked", "waiting"))
        .submit("Rename a status")
        .warned(&["policy-change"]);
    lead.guard(&["check"]).warned(&["drifted"]).snapshot("drifted");
    Tool(&lead).move_to("done").0.attempt().clean();
    Tool(&lead).set("status", "waiting").0.attempt().clean();
    Tool(&lead).set("status", "done").0.attempt().refused(&["illegal-transition"]);
}

#[test]
fn a_claim_in_an_active_status_goes_stale_after_a_day() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    forge.wait_minutes(24 * 60 - 1);
    a.guard(&["check"]).clean();
    forge.wait_minutes(2);
    a.guard(&["check"]).warned(&["lease-expired"]);
    Tool(&a).move_to("new").0.guard(&["check"]).clean();
}

#[test]
fn the_verdict_does_not_depend_on_how_a_task_is_saved() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    let finished = Tool(&a).comment("Done.").finish().0.read(TASK);
    for text in savings(&finished) {
        a.write(TASK, &text).attempt().clean();
        a.write(TASK, text.replace("status: done", "status: 'dropped'")).attempt().refused(&["illegal-transition"]);
    }
}

#[test]
fn a_broken_task_hides_no_other_and_can_be_mended() {
    let forge =
        seeded(&[&FIXTURE, &[(&path(2), "---\nid: T-0002\ntitle: a: b\n---\n"), (FIXTURE[1].0, "{\"next\": 3}")]]);
    let a = forge.checkout("agent-a");
    Tool(&a).set("rev", "x").0.guard(&["check"]).refused(&["invalid-field", "unreadable"]).says("tasks/T-0002.md:3");
    Tool(&a).set("rev", "1").start().create(2, "Sort").0.submit("Mend").clean();
}

#[test]
fn the_printed_remedy_takes_a_bad_move_back() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let refusal = Tool(&a).move_to("done").0.work("Finish").land().refused(&["illegal-transition"]);
    paste(&a, &refusal);
    a.land().clean();
}

#[test]
fn a_new_assignment_stands_below_the_old_ones() {
    let forge = forge_at_work();
    let b = forge.checkout("agent-b");
    let take_over_above = |action: &str| {
        let text = Tool(&b).take_over().0.read(TASK);
        let line = |action: &str| text.split_inclusive('\n').find(|line| line.contains(action)).unwrap();
        let (new, old) = (line("force-assign"), line(action));
        b.replace(TASK, new, "").replace(TASK, old, &format!("{new}{old}")).attempt()
    };
    take_over_above("action: assign").refused(&["log-rewritten"]).says("to the end");
    Tool(&forge.checkout("agent-a")).move_to("new").0.submit("Put back").clean();
    b.sync();
    take_over_above("from: working").clean();
}

#[test]
fn where_there_are_maintainers_a_forced_release_waits_for_the_claim_to_lapse() {
    let forge = super::seeded(&[&super::FIXTURE, &[(crate::formats::SETTINGS, "maintainers: [lead]")]]);
    Tool(&forge.checkout("agent-a")).start().0.commit("Start").push().clean();
    let b = forge.checkout("agent-b");
    Tool(&b).release(", forced: true").0.attempt().refused(&["not-holder"]);
    Tool(&b.by("lead")).release(", forced: true").0.attempt().clean();
    // The holder's own release, committed by whoever owns the checkout.
    Tool(&b.by("agent-a")).release("");
    b.attempt().clean();
    forge.wait_minutes(25 * 60);
    Tool(&b).release(", forced: true").0.attempt().clean();
}

/// agent-a is working on the task, and lead is a maintainer. `review` is the status between `working` and `done`.
fn maintained(review: &str) -> crate::support::Forge {
    let workflow = format!("statuses: [new, {{id: working, active: true}}, {review}, {{id: done, terminal: true}}]\n");
    let files = [(super::WORKFLOW, workflow.as_str()), (crate::formats::SETTINGS, "maintainers: [lead]")];
    let forge = super::seeded(&[&super::FIXTURE, &files]);
    Tool(&forge.checkout("agent-a")).start().0.commit("Start").push().clean();
    forge
}

#[test]
fn where_there_are_maintainers_a_forced_takeover_waits_for_the_claim_to_lapse() {
    let forge = maintained("review");
    let b = forge.checkout("agent-b");
    Tool(&b).take_over().0.attempt().refused(&["not-holder"]).says("agent-b takes over T-0001");
    Tool(&b.by("lead")).take_over().0.attempt().clean();
    let gift = "action: force-assign, assignee: agent-b, forced: true, reason: it is yours";
    Tool(&b.by("agent-a")).entry(gift).set("assignee", "agent-b").count_call();
    b.attempt().clean();
    forge.wait_minutes(25 * 60);
    b.guard(&["reclaim", "1"]).clean();
}

#[test]
fn anyone_sends_a_task_back_from_review_but_nobody_just_takes_it() {
    let forge = maintained("review");
    let b = forge.checkout("agent-b");
    // One commit may have both the hand-in and the reviewer's answer.
    Tool(&b.by("agent-a")).move_to("review");
    Tool(&b).take_over().move_to("working").0.attempt().clean();
    Tool(&b.by("agent-a")).move_to("review").0.submit("Hand in").clean();
    forge.wait_minutes(25 * 60);
    Tool(&b).take_over().0.attempt().refused(&["not-holder"]);
    Tool(&b).release(", forced: true").0.attempt().refused(&["not-holder"]);
    Tool(&b).finish().0.attempt().clean();
    b.guard(&["reject", "1", "-m", "Again", "--release"]).refused(&["not-holder"]);
    b.by("lead").guard(&["reject", "1", "-m", "Again", "--release", "--dry-run"]).clean();
    b.guard(&["reject", "1", "-m", "Again"]).clean();
}

#[test]
fn a_reviewer_takes_a_task_whose_review_is_an_active_status() {
    let forge = maintained("{id: review, active: true}");
    Tool(&forge.checkout("agent-a")).move_to("review").0.submit("Hand in").clean();
    Tool(&forge.checkout("agent-b")).take_over().0.submit("Review").clean();
}
