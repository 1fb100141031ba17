//! The main job, end to end.

use crate::support::Forge;
use crate::support::llm::{ONE, path, story};

#[test]
fn an_honest_story_runs_from_backlog_to_done_without_a_word() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    let step = |message: &str| {
        let said = agent.sh(&format!("git add -A; git commit -qm '{message}'; git push -q")).ok();
        assert_eq!(said.text(), "", "{message}");
    };
    agent.write(&path("WB-003"), story("WB-003", &[("status", "backlog"), ("points", "null")]));
    step("Capture");
    agent.set("WB-003", &[("status", "ready"), ("points", "5")]);
    step("Refine");
    agent.claim("WB-003");
    step("Claim");
    forge.wait_minutes(30);
    agent.heartbeat("WB-003");
    step("Heartbeat");
    agent.write("src/filter.txt", "code").review("WB-003");
    step("Review");
    agent.close("WB-003");
    step("Close");
    agent
        .git(&["log", "-1", "--format=%(trailers)", "HEAD~"])
        .says("Kanban-Claim: WB-003 generation=1 claim=agent-a.1");
    agent.guard(&["check-range", "HEAD"]).clean().says("Checked 7 commits of llm-kanban at kanban/");
}

#[test]
fn a_jump_is_refused_everywhere() {
    let forge = Forge::llm(&[]);
    forge
        .checkout("agent-a")
        .prove(ONE)
        .close(ONE)
        .submit("Finish WB-001")
        .refused(&["illegal-transition"])
        .snapshot("illegal-transition");
}
