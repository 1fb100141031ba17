//! `edit`.

use super::{ask, in_vain, landed};
use crate::support::llm::SETTINGS;
use crate::support::{Checkout, Forge, Ran, write_script};

/// Makes the editor a script that runs `meanwhile` and then this sed program.
fn editor<'a, 'b>(who: &'a Checkout<'b>, meanwhile: &str, sed: &str) -> &'a Checkout<'b> {
    let script = who.forge.home().join("my editor");
    write_script(&script, &format!("{meanwhile}\nsed '{sed}' \"$1\" >\"$1.tmp\" && mv \"$1.tmp\" \"$1\""));
    who.git(&["config", "core.editor", &format!("'{}'", script.display())]).ok();
    who
}

/// The words after `kanban-guard` of the command that takes a kept edit up again.
fn resume(ran: &Ran) -> String {
    let text = ran.text();
    text.split("kanban-guard ")
        .find(|rest| rest.contains("--resume"))
        .unwrap()
        .split(['`', '\n'])
        .next()
        .unwrap()
        .into()
}

#[test]
fn an_edit_is_merged_with_what_landed_meanwhile() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    editor(&lead, "kanban-guard set 1 points=5", "s/^priority: P2/priority: P0/");
    assert_eq!(ask(&lead, "edit wb-1 -m urgent --format json").clean().json()["item"]["fields"]["points"], 5);
    let story = landed(&forge, "stories/WB-001.md");
    assert!(story.contains("priority: P0") && story.ends_with("lead: edited: urgent\n"), "{story}");
    lead.run("test -z \"$(ls .git/kanban-guard-edits)\"");
    in_vain(editor(&lead, "", ""), "edit 1").clean();
}

#[test]
fn a_refused_edit_is_kept_and_taken_up_again() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    let refused = in_vain(editor(&lead, "", "s/^points: 3/points: 4/; s/shopper/buyer/"), "edit 1");
    let again = resume(&refused.refused(&["invalid-field"]));
    in_vain(&lead, &again.replace("edit 1", "edit 2")).unjudged("is no edit of");
    in_vain(editor(&lead, "exit 1", ""), &again).unjudged("Your text is kept");
    ask(editor(&lead, "", "s/^points: 4/points: 5/"), &again).clean();
    assert!(landed(&forge, "stories/WB-001.md").contains("As a buyer"));
    in_vain(editor(&lead, "", "s/^title: /title: [/"), "edit 1").refused(&["unreadable"]).says("--resume");
}

#[test]
fn a_conflict_is_marked_when_the_edit_is_resumed() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    editor(&lead, "kanban-guard set 1 points=5", "s/^points: 3/points: 8/");
    let again = resume(&ask(&lead, "edit 1").unjudged("changed the same part of WB-001"));
    in_vain(editor(&lead, "", ""), &again).unjudged("conflict marker");
    ask(editor(&lead, "", "/^<<<<<<</d; /^=======/,/^>>>>>>>/d"), &again).clean();
    assert!(landed(&forge, "stories/WB-001.md").contains("\npoints: 8\n"));
}

#[test]
fn other_files_go_by_their_path() {
    let forge =
        Forge::llm(&[(SETTINGS, "maintainers: [lead]\nactors: {lead: [lead@example.com]}\n"), ("src/a.md", "")]);
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-a"));
    ask(editor(&lead, "echo '# ours' >>\"$1\"", ""), "edit .kanban-guard.yaml").clean();
    for line in ["kanban-guard edit kanban/agents.yaml", "cd kanban/stories; kanban-guard edit ../agents.yaml"] {
        lead.sh(&format!("unset GIT_EDITOR; {line}")).clean();
    }
    ask(&lead, "edit notes.md").clean();
    assert_eq!(landed(&forge, "agents.yaml").matches("# ours").count(), 2);
    assert_eq!(landed(&forge, "notes.md"), "# ours\n");
    for path in ["../elsewhere.md", "/etc/x.md", "kanban/nowhere/x.md", "kanban/stories"] {
        in_vain(&lead, &format!("edit {path}")).unjudged("is no file of the board");
    }
    in_vain(&lead, "edit src/a.md").unjudged("is no file of the board");
    in_vain(&agent, "edit 1").unjudged("no terminal");
    in_vain(editor(&agent, "", "s/agent-b/agent-z/"), "edit agents.yaml").refused(&["policy-change"]);
}
