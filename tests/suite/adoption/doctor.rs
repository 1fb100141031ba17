//! `doctor`.

use super::on_server;
use crate::support::llm::{ONE, SETTINGS};
use crate::support::{BINARY, Forge, Ran, write_script};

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
    on_server(&forge, &["doctor"])
        .says("mian (git config kanban-guard.branch) does not exist")
        .says("the board branch is not among main");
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

#[test]
fn a_since_that_excuses_nothing_is_a_warning() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead").installed();
    let (first, aside) = (lead.head(), lead.work("Aside").head());
    let set = |since: &str| lead.sync().write(SETTINGS, format!("since: '{since}'\n"));
    set("1234567").guard(&["doctor"]).ok().says("`since: 1234567` names no commit");
    set(&aside).commit("Excuse the past").push().ok();
    lead.guard(&["doctor"]).ok().says("names a commit that the board branch lacks");
    on_server(&forge, &["doctor"]).ok().says("names no commit");
    set(&first).commit("Excuse the past").push().ok();
    assert!(!lead.guard(&["doctor"]).ok().stdout.contains("`since"));
}

#[test]
fn each_listed_board_that_is_not_found_is_a_warning() {
    let forge = Forge::llm(&[(SETTINGS, "boards: [{format: llm-kanban}, {format: llm-kanban, path: svc/kanbn}]\n")]);
    let said = on_server(&forge, &["doctor"]).ok().says("lists llm-kanban at svc/kanbn/, but none is there");
    assert_eq!(said.stdout.matches("none is there").count(), 1);
}

#[test]
fn a_fault_of_the_administrators_is_an_error_in_a_whole_report() {
    let forge = Forge::llm(&[]);
    forge.git(&["config", "kanban-guard.config", "admin.yaml"]).ok();
    broken(on_server(&forge, &["doctor"]), "cannot read the settings in").says("mend the path").says("with 2 items");
    on_server(&forge, &["check"]).unjudged("cannot read the settings in");
    std::fs::write(forge.server.join("admin.yaml"), "mdoe: warn\n").unwrap();
    forge.git(&["config", "kanban-guard.optIn", "perhaps"]).ok();
    broken(on_server(&forge, &["doctor"]), "admin.yaml:1").says("write `mode`").says("must be true or false");
}

#[test]
fn a_binary_that_the_servers_owner_cannot_run_is_a_warning() {
    let forge = Forge::llm(&[]);
    let admin = forge.checkout("admin");
    admin.run(&format!("mkdir -m 700 ~/private; cp '{BINARY}' ~/private; rm ~/server.git/hooks/pre-receive"));
    // Only root can give a repository away.
    if admin.sh("git config --global safe.directory '*'; chown -R 4321 ~/server.git").code != 0 {
        return;
    }
    let run = |command: &str| admin.sh(&format!("umask 022; cd ~/server.git; ~/private/kanban-guard {command}")).ok();
    run("install --server").says("warning: user 4321 owns this repository").says("/private seems to keep them");
    admin.run("chmod 755 ~/private; chmod 700 ~/private/kanban-guard");
    run("doctor").says("/private/kanban-guard seems to keep them");
    admin.run("chmod 755 ~/private/kanban-guard");
    assert!(!run("doctor").stdout.contains("user 4321"));
}
