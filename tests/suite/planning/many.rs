//! Many changes at once, the default gate, and text from standard input.

use super::{ask, in_vain, landed};
use crate::support::Forge;
use crate::support::llm::{ONE, path, story};

#[test]
fn every_new_story_is_gated_unless_someone_entitled_says_otherwise() {
    let forge = Forge::llm_with(&[], "maintainers: [lead]\n");
    let (lead, a) = (forge.checkout("lead"), forge.checkout("agent-a"));
    ask(&a, "new Older").clean();
    lead.sync().append(".kanban-guard.yaml", "acceptance_owner: owner\n").commit("Gate").push().ok();
    a.sync().write(&path("WB-009"), story("WB-009", &[])).submit("By hand").refused(&["acceptance-required"]);
    lead.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn an_attachment_does_not_set_the_next_id() {
    let forge = Forge::llm(&[("kanban/stories/screenshot-20260601.png", "x"), ("kanban/stories/_notes-77.md", "x")]);
    ask(&forge.checkout("lead"), "new Print").ok().says("Added WB-003");
}

#[test]
fn a_dash_reads_standard_input_once() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.sh("printf '\\357\\273\\277As a clerk,\\r\\nI print.\\r\\n' | kanban-guard new Print --story -").clean();
    assert!(landed(&forge, "stories/WB-003.md").contains("\nAs a clerk,\nI print.\n"));
    in_vain(&lead, "note 1 -m -").unjudged("the text in standard input is empty");
    in_vain(&lead, "note 1 -m - --evidence - <kanban/schema.yaml")
        .unjudged("only one argument can read standard input");
}

#[test]
fn criteria_are_numbered_as_a_reader_counts_them() {
    let boxes = "- [ ] First\n- [~] Second\n  - [-] Third\n- [a] link\n\n```\n- [~] Quoted\n```\n\n- [ ] ";
    let forge = Forge::llm(&[(&path(ONE), &story(ONE, &[]).replacen("- [ ] ", boxes, 1))]);
    ask(&forge.checkout("lead"), "note 1 --tick 3,4").ok();
    let ticked = boxes.replace("[-]", "[x]").replace("\n\n- [ ] ", "\n\n- [x] ");
    assert!(landed(&forge, "stories/WB-001.md").contains(&ticked));
}
