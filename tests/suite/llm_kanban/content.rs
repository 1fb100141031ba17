//! Faults that a story has by itself.

use crate::support::Forge;
use crate::support::llm::{BLOCKED, DONE, ONE, TWO, path, proven, story};

const IN_REVIEW: [(&str, &str); 1] = [("status", "in-review")];

#[test]
fn only_schema_version_one_is_known() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[("schema_version", "2")]))]);
    let a = forge.checkout("agent-a");
    let rule = ["unknown-schema-version"];
    a.set(ONE, &[("schema_version", "2"), ("status", "shipped")])
        .attempt()
        .refused(&rule)
        .snapshot("unknown-schema-version");
    for version in ["0", "null", "one"] {
        a.set(ONE, &[("schema_version", version)]).attempt().refused(&rule);
    }
    a.set(TWO, &[("schema_version", "1")]).attempt().refused(&rule);
    a.note(TWO, "a remark").attempt().refused(&rule);
    a.remove(&path(TWO)).attempt().refused(&rule);
    a.set(ONE, &[("schema_version", "\"1\"")]).attempt().clean();
}

#[test]
fn values_keep_to_their_type_and_set() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("status", "Done")]).attempt().refused(&["invalid-field"]).snapshot("invalid-field");
    for (key, value, says) in [
        ("id", "null", "has no `id`"),
        ("title", "null", "has no `title`"),
        ("type", "null", "has no `type`"),
        ("status", "null", "has no `status`"),
        ("status", "blocked", "blocked is not a status"),
        ("type", "storey", "write `story`"),
        ("points", "4", "1, 2, 3, 5, 8 or 13"),
        ("priority", "P7", "`P0`"),
        ("blocked", "maybe", "`true` or `false`"),
        ("updated", "yesterday", "write a date"),
        ("depends_on", "{a: b}", "a list of ids"),
        ("title", "[a, b]", "a single value"),
        ("claim_generation", "-1", "0 or more"),
        ("superseded_by", TWO, "is not done"),
    ] {
        a.set(ONE, &[(key, value)]).attempt().refused(&["invalid-field"]).says(says);
    }
    a.set(ONE, &[("requires_acceptance", "true"), ("acceptance_owner", "null")]).attempt().refused(&["invalid-field"]);
    for id in ["XY-003", "WB3"] {
        a.write(&path(id), story(id, &[])).attempt().refused(&["invalid-field"]).says("`WB-123`");
    }
    a.set(ONE, &[("points", "8"), ("priority", "P0"), ("type", "spike"), ("owner", "null")]).attempt().clean();
}

#[test]
fn a_story_is_the_file_of_its_id() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.write(&path("WB-003"), story("WB-004", &[])).attempt().refused(&["id-mismatch"]).snapshot("id-mismatch");
    a.write(&path("old/WB-003"), story("WB-003", &[])).attempt().refused(&["id-mismatch"]);
    a.set(ONE, &[("id", "WB-009")]).attempt().refused(&["id-mismatch"]);
    for aside in ["README.md", "TEMPLATE.md", "_draft.md", ".hidden.md", "sketch.png"] {
        a.write(&format!("kanban/stories/{aside}"), "Not a story.");
    }
    a.attempt().clean();
}

#[test]
fn a_blocker_says_who_since_when_and_what() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.set(ONE, &BLOCKED[..1]).attempt().refused(&["blocked-incomplete"]).snapshot("blocked-incomplete");
    for (key, _) in &BLOCKED[1..] {
        a.set(ONE, &BLOCKED).set(ONE, &[(key, "null")]).attempt().refused(&["blocked-incomplete"]);
    }
    a.set(ONE, &BLOCKED).attempt().clean();
    a.set(ONE, &BLOCKED[1..]).attempt().clean();
}

#[test]
fn ready_means_estimated_small_and_testable() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[("status", "backlog"), ("points", "13")]))]);
    let a = forge.checkout("agent-a");
    let rule = ["not-ready"];
    a.set(TWO, &[("status", "ready")]).attempt().refused(&rule).snapshot("not-ready");
    a.set(ONE, &[("points", "null")]).attempt().refused(&rule);
    a.replace(&path(ONE), "- [ ] ", "").attempt().refused(&rule).says("no acceptance criteria");
    a.claim(ONE).set(ONE, &[("points", "13")]).attempt().refused(&rule);
    a.write(&path("WB-003"), story("WB-003", &BLOCKED)).attempt().refused(&rule);
    a.set(TWO, &[("status", "ready"), ("points", "8")]).set(TWO, &BLOCKED).attempt().refused(&rule);
    a.set(TWO, &[("status", "ready"), ("points", "8")]).attempt().clean();
    a.set(ONE, &BLOCKED).submit("Block WB-001").clean();
    a.claim(ONE).attempt().refused(&rule).says("is blocked");
}

#[test]
fn done_means_dated_met_and_shown() {
    let forge = Forge::llm(&[(&path(ONE), &proven(ONE, &IN_REVIEW)), (&path(TWO), &story(TWO, &IN_REVIEW))]);
    let a = forge.checkout("agent-a");
    let rule = ["not-done"];
    a.close(TWO).attempt().refused(&rule).says("unticked").says("no evidence").snapshot("not-done");
    for fields in [&[("completed", "null")][..], &[("points", "null")], &BLOCKED] {
        a.close(ONE).set(ONE, fields).attempt().refused(&rule);
    }
    a.set(TWO, &[("status", "done"), ("superseded_by", ONE)]).attempt().refused(&rule).says("`completed`");
    a.close(ONE).attempt().clean();
    for excuse in [("superseded_by", ONE), ("type", "epic")] {
        a.set(TWO, &DONE).set(TWO, &[excuse, ("points", "null")]).attempt().clean();
    }
}

#[test]
fn the_body_has_its_layout_or_a_warning() {
    let forge = Forge::llm(&[]);
    let (a, file, rule) = (forge.checkout("agent-a"), path(ONE), ["body-layout"]);
    a.replace(&file, "## Evidence\n", "").attempt().warned(&rule).snapshot("body-layout");
    a.replace(&file, "## Implementation notes\n\n## Evidence", "## Evidence\n\n## Implementation notes");
    a.attempt().warned(&rule).says("Evidence before Implementation notes");
    a.replace(&file, "As a shopper, I want to filter by colour, so that I find what matches my room.", "");
    a.attempt().warned(&rule).says("no user story");
    a.append(&file, "- looked at it\n").attempt().warned(&rule).says("no timestamp");
    a.append(&file, "- 2026-06-01T09:00:00Z\n").attempt().warned(&rule).says("nothing after");
    a.note(ONE, "two findings").append(&file, "  - a detail\n").attempt().clean();
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let forge = Forge::llm(&[]);
    let (a, file, rule) = (forge.checkout("agent-a"), path(ONE), ["unreadable"]);
    a.replace(&file, "points: 3\n", "points: 3\nstatus: done\n").attempt().refused(&rule).snapshot("unreadable");
    a.write(&file, "No frontmatter.\n").attempt().refused(&rule);
    a.replace(&file, "\n---\n", "\n").attempt().refused(&rule);
    a.set(ONE, &[("title", "\"open")]).attempt().refused(&rule);
    a.write(&file, b"\xff\xfe-\0-\0-\0").attempt().refused(&rule).says("UTF-16");
    a.run(&format!("ln -sf WB-002.md {file}")).attempt().refused(&rule).says("symlink");
    let conflict = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n";
    a.append(&file, conflict).attempt().refused(&rule).says("conflict");
    a.replace(&file, "## Evidence\n", &format!("## Evidence\n```\n{conflict}```\n")).attempt().clean();
    a.append(&file, &"x".repeat(4 << 20)).attempt().refused(&["limit-exceeded"]).snapshot("limit-exceeded");
}

#[test]
fn old_faults_do_not_block_and_can_be_mended() {
    let faulty = story(ONE, &[("priority", "urgent"), ("status", "doing"), ("created", "null")]);
    let misnamed = story("WB-004", &[]);
    let forge = Forge::llm(&[(&path(ONE), &faulty), (&path(TWO), "Garbled."), (&path("search"), &misnamed)]);
    let a = forge.checkout("agent-a");
    a.write("src/code", "code").attempt().clean();
    a.note(ONE, "a remark").attempt().warned(&["invalid-field"]).says("older than the commit");
    a.set(ONE, &[("priority", "soon")]).attempt().refused(&["invalid-field"]);
    a.set(ONE, &[("priority", "P1"), ("status", "in-review"), ("created", "2026-05-01")]).attempt().clean();
    a.prove(ONE).close(ONE).attempt().refused(&["illegal-transition"]);
    a.append(&path(TWO), " More.").attempt().warned(&["unreadable"]);
    a.write(&path(TWO), story(TWO, &[])).attempt().clean();
    a.remove(&path(TWO)).attempt().refused(&["item-deleted"]);
    a.rename(&path("search"), &path("WB-004")).attempt().clean();
    a.guard(&["check"]).refused(&["id-mismatch", "invalid-field", "unreadable"]);
}

#[test]
fn a_heading_may_carry_a_remark_or_follow_html() {
    let forge = Forge::llm(&[]);
    let (a, file) = (forge.checkout("agent-a"), path(ONE));
    a.replace(&file, "criteria", "criteria (checklist)").replace(&file, "Activity", "Activity (append-only)");
    a.attempt().clean();
    a.replace(&file, "criteria", "criteria to come").attempt().refused(&["not-ready"]);
    for html in ["<img src=\"x.png\">", "<details>\n```\n# a comment\n```\n</details>", "<pre>\n<b>x</b></pre>\n<hr>"] {
        a.replace(&file, "## Activity", &format!("{html}\n## Activity")).attempt().clean();
    }
    a.replace(&file, "## Activity", "<details>\n```\n## Activity\n```").attempt().refused(&["log-rewritten"]);
}

#[test]
fn a_comment_under_activity_is_no_entry() {
    let comments = "<!-- append-only -->\n<!--\n- TIME handle: what happened\n-->\n";
    let forge = Forge::llm(&[(&path(ONE), &(story(ONE, &[]) + comments))]);
    let (a, file) = (forge.checkout("agent-a"), path(ONE));
    a.replace(&file, comments, "").note(ONE, "a remark").attempt().clean();
    a.replace(&file, "## Activity\n", "## Activity\n<!--\n").attempt().refused(&["log-rewritten"]);
}

#[test]
fn an_entry_may_start_with_its_handle_and_quote_a_diff() {
    let forge = Forge::llm(&[]);
    let (a, file, rule) = (forge.checkout("agent-a"), path(ONE), ["body-layout"]);
    a.append(&file, "- **agent-a** (2026-06-01T09:00Z): looked\n\n```\n- old\n+ new\n```\n").attempt().clean();
    a.append(&file, "- agent-a (2026-06-01T09:00Z)\n").attempt().warned(&rule).says("nothing after");
    a.append(&file, "- put off until 2026-07-01 or so\n").attempt().warned(&rule).says("no timestamp");
}
