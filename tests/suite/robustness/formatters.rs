//! Logs and frozen text compare as they read. `.ci/checks/prettier.sh` runs a real formatter.

use crate::support::llm::{ONE, path, story};
use crate::support::{Checkout, Forge};

/// As written, as a formatter respells it, and as an edit changes it.
const TEXTS: [[&str; 3]; 9] = [
    [
        "ran tests/*.py and *all* pass.  Next",
        r"ran tests/\*.py and _all_ pass. Next",
        "ran tests/*.py and all pass.  Next",
    ],
    ["see a/*.py and b/*.rs, __init__", "see a/_.py and b/_.rs, **init**", "see a/*.py or b/*.rs, __init__"],
    ["one two\nthree four", "one\n  two three\n  four", "one two\nthreefour"],
    ["got 3 of 4", "got 3\n  of 4", "got 4 of 4"],
    ["run `a*b`", "run  `a*b`", "run `a_b`"],
    ["全部のテスト", "全部の\n  テスト", "一部のテスト"],
    ["steps\n  1) a\n  1) b\n  * [X] c", "steps\n  1. a\n  2. b\n  - [x] c", "steps\n  1) a\n  1) b\n  * [ ] c"],
    ["sums\n\n  a|b\n  -|-\n  1|2", "sums\n\n  | a | b |\n  | --- | --- |\n  | 1 | 2 |", "sums\n\n  a|b\n  -|-\n  12"],
    ["as\n~~~json\n{\"a\":[1,\n2]}\n~~~", "as\n\n```json\n{ \"a\": [1, 2] }\n```", "as\n~~~json\n{\"a\":[12]}\n~~~"],
];
const TASK: &str = "backlog/doing/export-plan.md";

fn entries() -> String {
    TEXTS.map(|[text, ..]| format!("- 2026-05-31T09:00:00Z lead: {text}\n")).concat()
}

fn format<'a>(checkout: &'a Checkout<'a>, file: &str) -> &'a Checkout<'a> {
    TEXTS.iter().fold(checkout, |checkout, [text, formatted, _]| checkout.replace(file, text, formatted))
}

fn maildir() -> Forge {
    let claim = "- 2026-06-01T08:00:00Z advanced to=doing claimer=agent_a branch=main\n";
    let task = format!("Export\n======\n\n{}\n---\n{claim}", entries().replace("2026-05-31T09:00:00Z ", ""));
    let forge = Forge::new();
    forge.seed(&[("backlog/AGENTS.md", "## Backend\n\n`maildir-git`\n"), (TASK, &task)]);
    forge
}

#[test]
fn a_log_may_be_respelt_but_not_edited() {
    let forge = Forge::llm(&[(&path(ONE), &(story(ONE, &[]) + &entries()))]);
    let lead = forge.checkout("lead");
    format(&lead, &path(ONE)).note(ONE, "formatted").attempt().clean();
    for [text, _, edited] in TEXTS {
        lead.replace(&path(ONE), text, edited).run("git add -A").guard(&["pre-commit"]).refused(&["log-rewritten"]);
        lead.run("git reset -q --hard");
    }
    lead.replace(&path(ONE), "*all* pass.  Next", "_all_ pass. Next\n  is the index").attempt().clean();
}

#[test]
fn a_frozen_spec_may_be_respelt_but_not_edited() {
    let forge = maildir();
    let lead = forge.checkout("lead");
    format(&lead, TASK).replace(TASK, "Export\n======", "# Export").attempt().clean();
    for [text, _, edited] in TEXTS {
        lead.replace(TASK, text, edited).run("git add -A").guard(&["pre-commit"]).refused(&["spec-frozen"]);
        lead.run("git reset -q --hard");
    }
}

#[test]
fn no_respelling_changes_a_claim() {
    let forge = maildir();
    let lead = forge.checkout("lead");
    lead.replace(TASK, " claimer=", "\n  claimer=").attempt().clean();
    for (old, new) in [("claimer=", r"claimer\="), ("agent_a", "agent*a")] {
        lead.replace(TASK, old, new).attempt().refused(&["log-rewritten"]);
    }
}

#[test]
fn a_merge_may_take_either_sides_spelling() {
    let forge = Forge::llm(&[(&path(ONE), &(story(ONE, &[]) + &entries()))]);
    let (lead, a) = (forge.checkout("lead"), forge.checkout("agent-a"));
    format(&lead, &path(ONE)).submit("Format").clean();
    a.note(ONE, "a *remark*").commit("Note");
    a.merge("origin/main", |a| _ = a.run("git checkout -q HEAD -- kanban")).guard(&["check-range"]).clean();
    a.run("git reset -q --hard HEAD~").merge("origin/main", |a| {
        format(a.run("git checkout -q HEAD -- kanban"), &path(ONE)).replace(&path(ONE), "*remark*", "_remark_");
    });
    a.land().clean();
}
