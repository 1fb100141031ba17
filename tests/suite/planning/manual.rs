//! The commands that AGENTS.md and the manual show, run as they stand there.

use super::{ask, landed};
use crate::support::Forge;

fn first_script(page: &str) -> &str {
    page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap()
}

#[test]
fn a_lead_and_an_agent_get_through_a_sprint() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    ask(&lead, "init --prefix WB").ok();
    lead.append("kanban/agents.yaml", "  - id: agent-a\n").commit("Start the board").push().ok();
    let (planning, closing) = first_script(include_str!("../../../docs/planning.md")).trim().rsplit_once('\n').unwrap();
    lead.sh(planning).clean();

    let agent = forge.checkout("agent-a");
    ask(&agent, "install").ok();
    let script =
        first_script(&agent.read("kanban/AGENTS.md")).replace("<branch>", "export").replace("<the tests>", "true");
    agent.write("export.txt", "done").sh(&script).clean().says("WB-002 is in review");
    assert!(forge.git(&["log", "-1", "export"]).stdout.contains("Kanban-Claim: WB-002 generation=1"));

    lead.sh("git pull -q --no-rebase --no-edit origin main; git pull -q --no-rebase --no-edit origin export").ok();
    lead.push().clean();
    ask(&lead, "move 2 --to done").clean();
    lead.run("git config core.editor 'echo - Pair more >>'").sh(&format!("unset GIT_EDITOR; {closing}")).ok();
    assert!(landed(&forge, "sprints/2026-S01.md").contains("accepted_points: 3\n"));
    ask(&lead, "render --check").clean();
}
