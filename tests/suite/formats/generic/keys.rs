//! The keys that real boards need.

use crate::formats::{SETTINGS, seeded};
use crate::support::Forge;

pub fn note(status: &str, more: &str) -> String {
    format!("---\nstatus: {status}\n{more}---\n\nText.\n")
}

/// A board in `notes/`, whose maintainer is `lead`.
pub fn board(keys: &str, files: &[(&str, &str)]) -> Forge {
    let settings = format!("maintainers: [lead]\nboards:\n  - {{format: generic, path: notes, {keys}}}\n");
    seeded(&[&[(SETTINGS, &settings)], files])
}

#[test]
fn the_id_may_stand_in_the_name() {
    let forge = board(r"id_in_name: '^(\d+)-', references: [parent]", &[("notes/0001-cache.md", &note("open", ""))]);
    let a = forge.checkout("agent-a");
    a.rename("notes/0001-cache.md", "notes/0001-no-cache.md").attempt().clean();
    a.write("notes/0002-queue.md", note("open", "parent: 1\n")).attempt().clean();
    a.write("notes/01-queue.md", note("open", "")).attempt().refused(&["duplicate-id"]);
}

#[test]
fn a_reference_may_have_commas_or_be_a_link() {
    let files = [
        ("notes/1.md", note("open", "")),
        ("notes/a, b.md", note("open", "")),
        ("notes/Big plan.md", note("open", "id: 7\n")),
    ];
    let files: Vec<(&str, &str)> = files.iter().map(|(path, text)| (*path, text.as_str())).collect();
    let forge = board("references: [see], allow_delete: true", &files);
    let a = forge.checkout("agent-a");
    for good in ["1, 7", "a, b", "[[Big plan]]", "'[[1]], [[big plan|the plan]]'", "\n  - [[7]]\n  - \"[[1#Top]]\""] {
        a.write("notes/2.md", note("open", &format!("see: {good}\n"))).attempt().clean();
    }
    for bad in ["1, 9", "[[Small plan]]", "Big plan"] {
        a.write("notes/2.md", note("open", &format!("see: {bad}\n"))).attempt().refused(&["dangling-reference"]);
    }
    a.write("notes/2.md", note("open", "see: [[Big plan]]\n")).submit("Refer").clean();
    a.remove("notes/Big plan.md").attempt().refused(&["dangling-reference"]);
}

#[test]
fn hidden_and_excluded_files_are_not_judged() {
    let forge = board("exclude: ['old/**', drafts]", &[("notes/1.md", &note("open", ""))]);
    let a = forge.checkout("agent-a");
    a.write("notes/.logs/1.md", "-").write("notes/.2.md", "-").write("notes/old/x/1.md", "-");
    a.write("notes/drafts/1.md", "-").attempt().clean();
    a.write("notes/older/2.md", "-").attempt().refused(&["unreadable"]);
}

#[test]
fn a_status_may_be_implied_or_match_a_pattern() {
    let keys = "default_status: accepted, statuses: [accepted, 'superseded by *'], transitions: {accepted: ['superseded by *']}";
    let forge = board(keys, &[("notes/1.md", "# One\n"), ("notes/2.md", &note("Superseded by 1", ""))]);
    let a = forge.checkout("agent-a");
    a.write("notes/1.md", note("superseded by 3", ""))
        .write("notes/3.md", "---\ntitle: Three\n---\n")
        .attempt()
        .clean();
    a.replace("notes/2.md", "by 1", "by 3").attempt().clean();
    a.write("notes/2.md", "# Two\n").attempt().refused(&["illegal-transition"]);
    a.write("notes/3.md", note("superseded", "")).attempt().refused(&["invalid-field"]);
}

#[test]
fn fields_have_allowed_values_and_a_status_may_need_them() {
    let forge = board("values: {tags: [low, high]}, required_in: {review: [by]}", &[("notes/1.md", &note("open", ""))]);
    let a = forge.checkout("agent-a");
    a.write("notes/1.md", note("open", "tags: [low, hihg]\n"))
        .attempt()
        .refused(&["invalid-field"])
        .says("write `high`");
    a.write("notes/1.md", note("review", "by: []\n")).attempt().refused(&["invalid-field"]).says("needs in review");
    a.write("notes/1.md", note("review", "by: @lead\ntags: High\n")).attempt().clean();
}

#[test]
fn only_some_may_put_an_item_in_a_status() {
    let forge =
        board("who_may: {done: [lead]}", &[("notes/1.md", &note("open", "")), ("notes/2.md", &note("done", ""))]);
    let a = forge.checkout("agent-a");
    a.replace("notes/1.md", "open", "Done").attempt().refused(&["acceptance-required"]);
    a.write("notes/3.md", note("done", "")).attempt().refused(&["acceptance-required"]);
    a.append("notes/2.md", "More.\n").attempt().clean();
    forge.checkout("lead").replace("notes/1.md", "open", "done").attempt().clean();
}

#[test]
fn a_frozen_body_does_not_change_but_its_log_grows() {
    let done = note("done", "") + "\n## History\n\n- done\n";
    let forge = board("frozen_in: [done], append_only: [History]", &[("notes/1.md", &done)]);
    let a = forge.checkout("agent-a");
    a.replace("notes/1.md", "Text.", "Other text.").attempt().refused(&["spec-frozen"]);
    a.replace("notes/1.md", "done\n---", "done\ntags: [x]\n---").append("notes/1.md", "- tagged\n").attempt().clean();
    a.replace("notes/1.md", "Text.", "Other.").replace("notes/1.md", "status: done", "status: open").attempt().clean();
}

#[test]
fn a_status_has_a_limit_in_commits_and_in_merges() {
    let open = note("open", "");
    let forge = board("limits: {doing: 1}", &[("notes/1.md", &open), ("notes/2.md", &open)]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.replace("notes/1.md", "open", "doing").submit("Start").clean();
    a.replace("notes/2.md", "open", "Doing").attempt().refused(&["wip-limit"]).snapshot("wip-limit");
    a.replace("notes/2.md", "open", "doing").replace("notes/1.md", "doing", "done").attempt().clean();
    b.replace("notes/2.md", "open", "doing")
        .commit("Start")
        .merge("origin/main", |_| {})
        .land()
        .refused(&["wip-limit"]);
}

#[test]
fn dependencies_form_no_cycle_however_they_are_spelt() {
    let forge =
        board("depends_on: needs", &[("notes/A.md", &note("open", "needs: b\n")), ("notes/B.md", &note("open", ""))]);
    let a = forge.checkout("agent-a");
    a.write("notes/B.md", note("open", "needs: [a]\n")).attempt().refused(&["dependency-cycle"]).says("A -> B -> A");
    a.write("notes/B.md", note("open", "needs: [b]\n")).attempt().refused(&["dependency-cycle"]);
    a.write("notes/C.md", note("open", "needs: a, b\n")).attempt().clean();
    a.write("notes/C.md", note("open", "needs: d\n")).attempt().refused(&["dangling-reference"]);
}

#[test]
fn a_fixed_date_may_be_mended_but_not_moved() {
    let forge = board("immutable: [created, by]", &[("notes/1.md", &note("open", "created: 2021-4-8\nby: lead\n"))]);
    let a = forge.checkout("agent-a");
    a.replace("notes/1.md", "2021-4-8", "2021-04-08").attempt().clean();
    a.replace("notes/1.md", "2021-4-8", "2021-04-09").attempt().refused(&["immutable-field"]);
    a.replace("notes/1.md", "lead", "2021-04-08").attempt().refused(&["immutable-field"]);
}

#[test]
fn a_glued_fence_is_named() {
    let forge = board("", &[("notes/1.md", &note("open", ""))]);
    let a = forge.checkout("agent-a");
    a.write("notes/1.md", "---\nstatus: open\n---## Text\n").attempt().refused(&["unreadable"]).says("text after it");
}

#[test]
fn a_wrong_entry_has_its_line_and_the_nearest_spelling() {
    let forge = board("", &[("notes/1.md", &note("open", ""))]);
    let lead = forge.checkout("lead");
    for (keys, line, help) in [
        ("frozen: [done]", 5, "write `frozen_in`"),
        ("limits:\n      open: 1\n      dnoe: 2", 7, "write `done`"),
        ("finished:\n      - open\n      - doen", 7, "write `done`"),
        ("limits: {open: many}", 5, "a whole number"),
        ("id_in_name: '^(\\d+'", 5, "not a regular expression"),
        ("id_in_name: '^\\d+'", 5, "has no group"),
        ("claims:\n      form: [open]", 6, "write `from`"),
        ("claims: true", 5, "`from` and `to`"),
        ("claims: {from: open, to: done, lease_hours: 0}", 5, "hours above 0"),
    ] {
        let settings =
            format!("boards:\n  - format: generic\n    path: notes\n    statuses: [open, done]\n    {keys}\n");
        let ran = lead.write(SETTINGS, settings).guard(&["check"]);
        assert!(ran.rules("error").contains(&"config-invalid".to_owned()), "{}", ran.text());
        ran.says(&format!(".kanban-guard.yaml:{line}")).says(help);
    }
}

#[test]
fn a_merge_sees_a_body_that_no_rule_reads() {
    let text = note("open", "") + "\n## Plan\n\nOld.\n";
    let forge = board("", &[("notes/1.md", &text)]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.replace("notes/1.md", "Old.", "New.").submit("Plan").clean();
    let ours = b.replace("notes/1.md", "open", "done").commit("Finish").read("notes/1.md");
    b.merge("origin/main", |b| _ = b.write("notes/1.md", ours)).land().refused(&["board-rewound"]).says("\"plan\"");
}

#[test]
fn a_clash_that_the_same_push_mends_passes_unless_it_replaces_the_first() {
    let (first, second) = (note("open", "id: 1\ntitle: First\n"), note("open", "id: 1\ntitle: Second\n"));
    let forge = board("", &[("notes/first.md", &first)]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    b.write("notes/second.md", &second).commit("Add").remove("notes/first.md").commit("Swap");
    b.push().refused(&["duplicate-id"]);
    a.write("notes/second.md", &second).commit("Add").replace("notes/second.md", "id: 1", "id: 2").commit("Renumber");
    a.push().clean();
}

#[test]
fn a_long_cycle_is_found_where_its_last_link_is_spelt_otherwise() {
    let link = |number: usize| (format!("notes/N{number}.md"), note("open", &format!("needs: n{}\n", number + 1)));
    let mut files: Vec<_> = (1..30).map(link).collect();
    files.push(("notes/N30.md".into(), note("open", "needs: \"[[last]]\"\n")));
    files.push(("notes/Last.md".into(), note("open", "")));
    let forge = board("depends_on: needs", &files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let a = forge.checkout("agent-a");
    a.write("notes/First.md", note("open", "needs: n1\n")).attempt().clean();
    a.write("notes/Last.md", note("open", "needs: n1\n")).attempt().refused(&["dependency-cycle"]);
}
