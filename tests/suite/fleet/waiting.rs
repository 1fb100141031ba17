//! `wait`.

use super::{Background, board_of};
use crate::support::BINARY;
use crate::support::llm::{ONE, path, story};

#[test]
fn it_returns_for_what_needs_me_and_not_for_what_i_merely_hold() {
    let forge = board_of(1, &[(&path(ONE), &story(ONE, &[("requires_acceptance", "true")]))]);
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-a"));
    lead.guard(&["wait", "--ready"]).ok().says(ONE);
    agent.guard(&["claim"]).ok();
    assert_eq!(lead.guard(&["wait", "--ready", "--for", "0.1s"]).says("nothing could be claimed within 0.1s").code, 3);
    assert_eq!(agent.guard(&["wait", "--for", "0.1s"]).code, 3);

    let mut waiting = Background::start(lead.command(BINARY).args(["wait", "--every", "0.1"]));
    agent.run("kanban-guard move --to in-review --tick all --evidence Tested");
    waiting.end().ok().says(ONE);
    let gave_up = agent.guard(&["wait", "--for", "0.1s", "--format", "json"]);
    assert_eq!((gave_up.code, &gave_up.json()["error"]["message"]), (3, &"nothing needed you within 0.1s".into()));
    lead.guard(&["reject", ONE, "-m", "More"]).ok();
    assert_eq!(agent.guard(&["wait", "--format", "json"]).ok().json()["items"][0]["id"], ONE);
}

#[test]
fn it_outlasts_the_network_and_does_not_go_by_an_old_board() {
    let forge = board_of(1, &[]);
    let lead = forge.checkout("lead");
    lead.run("git config remote.origin.uploadpack false");
    let mut waiting =
        Background::start(lead.command(BINARY).args(["wait", "--ready", "--every", "0.1", "--timeout", "1"]));
    waiting.await_text("cannot fetch");
    assert!(!waiting.text().contains(ONE));
    lead.run("git config --unset remote.origin.uploadpack");
    waiting.end().ok().says(ONE);
}
