//! `doctor`.

use super::on_server;
use crate::support::llm::{ONE, SETTINGS};
use crate::support::{Forge, Ran, write_script};

#[track_caller]
fn broken(ran: Ran, words: &str) -> Ran {
    assert_eq!(ran.code, 1, "{}", ran.text());
    ran.says(words)
}

#[test]
fn a_sound_clone_shows_its_board_settings_author_and_claim() {
    let forge = Forge::llm(&[(SETTINGS, "maintainers: [lead]\nsquash: true\nstamp: false\n")]);
    let agent = forge.checkout("agent-a").installed();
    agent.write("../admin.yaml", "stamp: true\n").claim(ONE).commit_hooked().ok();
    let said = agent.guard(&["doctor", "--config", "../admin.yaml"]).ok();
    assert!(!said.stdout.lines().any(|line| line.starts_with("warning")), "{}", said.stdout);
    said.says(".git/hooks/commit-msg runs ")
        .says("board: llm-kanban at kanban/, with 2 items")
        .says("board branch: main of origin, at ")
        .says("squash: true (.kanban-guard.yaml)")
        .says("stamp: true (../admin.yaml)")
        .says("mode: enforce (default)")
        .says("agent-a <agent-a@example.com> is agent-a, a registered agent")
        .says("remembers Kanban-Claim: WB-001 generation=1");
}

#[test]
fn what_is_unprotected_is_a_warning() {
    let forge = Forge::llm(&[(SETTINGS, "mode: warn\n")]);
    let guest = forge.checkout("guest").installed();
    guest.remove("kanban/agents.yaml").set(ONE, &[("points", "4")]).write(SETTINGS, "squash: true\n");
    let said = guest.guard(&["doctor"]).ok();
    said.says("maintainers: there are none")
        .says("has no registry")
        .says("nothing is refused")
        .says("maps to no listed handle")
        .says("2 items and 1 error")
        .says("differs from the board branch's");
}

#[test]
fn hooks_that_would_not_run_the_guard_are_errors() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    broken(agent.guard(&["doctor"]), "pre-commit is not installed").says("    kanban-guard install");
    agent.run("cp \"$(command -v kanban-guard)\" ~/copy; ~/copy install --merge-driver; chmod -x .git/hooks/pre-push");
    write_script(&agent.dir.join(".git/hooks/commit-msg"), "# kanban-guard commit-msg");
    broken(agent.guard(&["doctor"]), "pre-push is not executable").says("commit-msg does not call the guard");
    let moved = agent.sh("mv ~/copy ~/moved; PATH=$(git --exec-path) ~/moved doctor");
    broken(moved, "pre-commit cannot find the binary").says("copy is gone");
    forge.checkout("agent-b").with_hooks().guard(&["doctor"]).ok().says("pre-push calls the guard");
}

#[test]
fn no_board_and_broken_settings_are_errors() {
    let forge = Forge::new();
    let lead = forge.checkout("lead").installed();
    broken(lead.guard(&["doctor"]), "board: none was found").says("main, which has no commits yet");
    broken(lead.write(SETTINGS, "sqash: true\n").guard(&["doctor"]), ".kanban-guard.yaml:1").says("write `squash`");
}

#[test]
fn a_server_is_examined_at_its_board_branch() {
    on_server(&Forge::new(), &["doctor"]).ok().says("nothing has been pushed yet");
    let forge = Forge::llm(&[]);
    forge.git(&["config", "kanban-guard.optIn", "true"]).ok();
    on_server(&forge, &["doctor"]).ok().says("with 2 items").says("pre-receive passes everything");
    forge.git(&["config", "kanban-guard.branch", "mian"]).ok();
    on_server(&forge, &["doctor"]).says("mian (git config kanban-guard.branch) does not exist");
}

#[test]
fn a_server_whose_head_names_no_branch_is_told_to_mend_it() {
    let forge = Forge::llm(&[]);
    let warns = || on_server(&forge, &["doctor"]).ok().stdout.contains("git symbolic-ref HEAD refs/heads/main");
    assert!(!warns());
    forge.git(&["symbolic-ref", "HEAD", "refs/heads/master"]).ok();
    assert!(warns());
    forge.git(&["config", "kanban-guard.branch", "main"]).ok();
    assert!(!warns());
}
