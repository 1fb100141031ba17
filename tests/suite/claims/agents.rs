//! An agent has an agent's rights, whoever's git identity it runs under.

use super::{HAND_IN, board};
use crate::support::llm::{ONE, SETTINGS};

#[test]
fn an_agent_under_the_leads_identity_has_no_authority() {
    let forge = board();
    let lead = forge.checkout("lead");
    lead.run("kanban-guard claim 1 --as agent-a --worktree ../tree");
    let in_tree = |script: &str| lead.sh(&format!("cd ../tree; {script}"));
    in_tree(HAND_IN).ok();
    forge.git(&["log", "-1", "main"]).says("Kanban-As: agent-a");
    for closing in ["accept 1", "move 1 --to done", "set 1 requires_acceptance=false"] {
        in_tree(&format!("kanban-guard {closing}")).refused(&["acceptance-required"]).says("act as agent-a");
    }
    let loosen = format!("echo 'mode: warn' >>{SETTINGS}; git commit -qam Loosen");
    in_tree(&loosen).refused(&["policy-change"]);
    in_tree("git commit -qanm Loosen; git pull -q --rebase origin main; git push -q --no-verify origin HEAD:main")
        .refused(&["policy-change"]);
    in_tree(&format!("GIT_EDITOR=\"sed -i 's/lead/agent-a/'\" kanban-guard edit {SETTINGS}"))
        .refused(&["policy-change"]);
    lead.guard(&["accept", "1", "--as", "agent-b"]).refused(&["acceptance-required"]);
    lead.guard(&["accept", "1"]).clean();
    lead.guard(&["log", "1", "--format", "json"]).says("\"actor\":\"agent-a\"");
}

#[test]
fn run_sets_the_authority_aside_even_without_a_handle() {
    let forge = crate::support::Forge::llm(&[
        (SETTINGS, "maintainers: [lead]\n"),
        ("kanban/agents.yaml", "agents: [{id: lead}]\n"),
    ]);
    let script = "echo 'mode: warn' >>.kanban-guard.yaml; git commit -qam Loosen";
    forge.checkout("lead").guard(&["run", "1", "--", "sh", "-c", script]).says("error[policy-change]");
}

#[test]
fn the_line_lets_a_shared_identity_act_for_an_agent_but_no_agent_for_another() {
    for (author, refusal) in [("shared-bot", &[][..]), ("agent-b", &["not-holder"])] {
        let forge = board();
        forge.checkout("agent-a").run("kanban-guard claim 1");
        forge.wait_minutes(5);
        let clone = forge.checkout(author);
        assert_eq!(clone.guard(&["note", "1", "-m", "Seen", "--as", "agent-a"]).rules("error"), refusal);
        assert_eq!(
            clone.sync().heartbeat(ONE).commit("Heartbeat\n\nKanban-As: agent-a").land().rules("error"),
            refusal
        );
    }
}
