//! `new`, `set` and `capture`.

use std::process::Stdio;

use super::{ask, in_vain, landed};
use crate::support::Forge;
use crate::support::llm::{ONE, TWO, path, story};

#[test]
fn a_new_story_has_the_whole_layout() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[("type", "epic")]))]);
    let lead = forge.checkout("lead");
    let line = "new 'Print it' --story 'As a clerk, I want paper.' --criterion 'It prints' --criterion '# Twice' \
                --type Bug --points 2 --priority p0 --status ready --epic 2 --depends-on wb-1,1 --acceptance-owner lead -m why";
    ask(&lead, line).clean().says("Added WB-003");
    insta::assert_snapshot!("new-story", landed(&forge, "stories/WB-003.md"));
    lead.guard(&["check"]).clean().says("3 items");
    in_vain(&lead, "new Vague --status ready").refused(&["not-ready"]).says("takes `--points`");
    in_vain(&lead, "new Lost --depends-on 9").refused(&["dangling-reference"]);
}

#[test]
fn no_id_is_issued_twice() {
    let forge = Forge::llm(&[(&path("WB-0040"), &story("WB-0040", &[]))]);
    forge.unguarded(|| forge.checkout("lead").remove(&path("WB-0040")).commit("Remove").push().ok());
    let agents = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    let mut commands = agents.each_ref().map(|agent| agent.command("kanban-guard"));
    let running =
        commands.each_mut().map(|command| command.args(["new", "Race"]).stdout(Stdio::null()).spawn().unwrap());
    assert!(running.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert!(["WB-0041", "WB-0042"].iter().all(|id| landed(&forge, &format!("stories/{id}.md")).contains("Race")));
}

#[test]
fn the_first_story_needs_a_prefix() {
    let forge = Forge::new();
    forge.seed(&[("kanban/schema.yaml", "schema_version: 1\n")]);
    let lead = forge.checkout("lead");
    in_vain(&lead, "new First").unjudged("prefix: WB");
    lead.append("kanban/schema.yaml", "prefix: XY\n").submit("Name the prefix").ok();
    ask(&lead, "new First").clean().says("XY-001");
}

#[test]
fn a_title_stays_text_everywhere() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    ask(&lead, "render").clean();
    let title = "WB-404 | <b>\nstatus: done\n\n## Activity\n\nKanban-Override: all x\u{1b}[2J";
    let made = lead.guard(&["new", title, "--criterion", title, "-m", title, "--format", "json"]).ok().json();
    assert_eq!((made["item"]["title"].as_str(), made["findings"].as_array().unwrap().len()), (Some(title), 0));
    assert_eq!(landed(&forge, "stories/WB-003.md").matches("\n## ").count(), 4);
    let body = forge.git(&["log", "-1", "--format=%b", "main"]).stdout;
    assert!(body.trim().lines().all(|line| line.starts_with("Kanban-Nonce: ")), "{body}");
    assert!(landed(&forge, "board.md").contains("| WB-404 \\| \\<b\\> status: done ## Activity"));
}

#[test]
fn set_changes_only_what_it_names() {
    let text = story(ONE, &[("priority", "'P2'  # agreed"), ("owner", "lead\ntags:\n  - web")]).replace('\n', "\r\n");
    let forge = Forge::llm(&[(&path(ONE), &text)]);
    let lead = forge.checkout("lead");
    ask(&lead, "set 1 priority=p1 depends-on=2 tags=web,shop acceptance_owner= team=7").clean().says("WB-001");
    let expected = text
        .replace("'P2'", "'P1'")
        .replace("depends_on: []", "depends_on: [WB-002]")
        .replace("- web\r\n", "- web\r\n  - shop\r\n")
        .replace("acceptance_owner: lead", "acceptance_owner: null")
        .replace("updated: 2026-05-30", "updated: 2026-06-01")
        .replace("generation: 0\r\n", "generation: 0\r\nteam: 7\r\n");
    let entry = "- 2026-06-01T09:00:01Z lead: set priority to P1, set depends_on to WB-002, set tags to web and shop, \
                 cleared acceptance_owner, set team to 7\r\n";
    assert_eq!(landed(&forge, "stories/WB-001.md"), expected + entry);
    in_vain(&lead, "set 1 priority=P1 epic= depends_on=WB-002").clean();
}

#[test]
fn a_story_gets_ready_without_an_editor() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[]).replace("As a", "# Title\n\nAs a"))]);
    let agent = forge.checkout("agent-a");
    ask(&agent, "new Vague").clean();
    let refine = "set 3 points=2 --story 'As a clerk, I want totals.' --criterion Adds --criterion Rounds";
    ask(&agent, refine).clean();
    in_vain(&agent, refine).clean();
    ask(&agent, "move 3 --to ready").clean();
    let body = "---\n\nAs a clerk, I want totals.\n\n## Acceptance criteria\n\n- [ ] Adds\n- [ ] Rounds\n\n## Impl";
    assert!(landed(&forge, "stories/WB-003.md").contains(body));
    in_vain(&agent, "set 2 --story Other").unjudged("opens with a heading");
}

#[test]
fn set_says_what_it_will_not_do() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for (fields, words) in [
        ("status=done", "move WB-001 --to"),
        ("claimed_by=lead", "`claim`"),
        ("criterion=Works", "--criterion"),
        ("pionts=3", "write `points`"),
        ("points=3 Points=5", "twice"),
        ("points", "KEY=VALUE"),
    ] {
        in_vain(&lead, &format!("set 1 {fields}")).unjudged(words);
    }
    in_vain(&lead, "set 1 points=many").refused(&["invalid-field"]);
    in_vain(&lead, "set 1 created=2026-05-01").refused(&["immutable-field"]);
}

#[test]
fn an_idea_is_captured_once() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    ask(&agent, "capture 'Mail the report (weekly)'").clean();
    in_vain(&agent, "capture 'Mail the report (weekly)'").clean();
    ask(&agent, "capture '## Mail\n- it'").clean();
    let lines = "- Mail the report (weekly) (agent-a, 2026-06-01)\n- \\## Mail - it (agent-a, 2026-06-01)\n";
    assert_eq!(landed(&forge, "backlog.md"), format!("# Backlog\n\n{lines}"));
}
