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
    admin.run(&format!("mkdir -m 755 ~/private; cp '{BINARY}' ~/private; rm ~/server.git/hooks/pre-receive"));
    // No mode keeps root out, so root gives the repository away. Any other user locks themselves out.
    admin.run("git config --global safe.directory '*'; [ \"$(id -u)\" != 0 ] || chown -R 4321 ~/server.git");
    let run = |command: &str| admin.sh(&format!("umask 022; cd ~/server.git; {command}")).ok();
    assert!(!run("~/private/kanban-guard install --server").stdout.contains("seems to keep them"));
    let closed = run("chmod 600 ~/private; kanban-guard doctor || true; chmod 755 ~/private");
    closed.says("owns this repository").says("/private seems to keep them");
    run("chmod 644 ~/private/kanban-guard; kanban-guard doctor").says("/private/kanban-guard seems to keep them");
    assert!(!run("chmod 755 ~/private/kanban-guard; kanban-guard doctor").stdout.contains("seems to keep them"));
    // Only root can run a binary that the owner cannot, and so hear of it from `install`.
    if run("id -u").stdout == "0\n" {
        run("chmod 700 ~/private; ~/private/kanban-guard install --server").says("warning: user 4321 owns this");
    }
}

#[test]
fn a_plain_server_is_told_that_it_names_no_pusher_and_allows_force_pushes() {
    let forge = Forge::llm(&[]);
    let admin = forge.checkout("admin");
    let said = on_server(&forge, &["doctor"]).ok().says("warning pusher: nothing here names the pusher");
    let said = said.says("warning force-pushes: are allowed").stdout;
    admin.write("../admin.yaml", "maintainers: [lead]\n");
    on_server(&forge, &["doctor", "--config", "../admin.yaml"]).ok().says("need a maintainer's override");
    let help = said.lines().find(|line| line.trim_start().starts_with("git config receive.")).unwrap();
    admin.run(&format!("cd ~/server.git; {help}"));
    let key = admin.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; cat ~/key.pub").ok().stdout;
    admin.write("../admin.yaml", format!("maintainers: [lead]\nsigners: {{lead: ['{}']}}\n", key.trim()));
    on_server(&forge, &["doctor", "--config", "../admin.yaml"]).ok().says("but every maintainer must sign");
    admin.write("../.ssh/authorized_keys", "environment=\"KANBAN_GUARD_PUSHER=lead\" ssh-ed25519 AAAA\n");
    on_server(&forge, &["doctor"]).ok().says("authorized_keys sets KANBAN_GUARD_PUSHER").says("git refuses them");
    assert!(!admin.installed().guard(&["doctor"]).ok().stdout.contains("force-pushes"));
}

#[test]
fn a_forge_is_known_to_name_the_pusher() {
    for (trace, words) in [
        ("hooks/pre-receive.d/gitea", "Gitea names the pusher in GITEA_PUSHER_NAME"),
        ("hooks/update", "gitolite names the pusher in GL_USER"),
        ("repository-config", "Bitbucket names the pusher in BB_USER_NAME"),
        ("custom_hooks/pre-receive.d/other", "a deploy key counts as the user who made it"),
    ] {
        let forge = Forge::new();
        write_script(&forge.server.join(trace), "# Gitolite");
        on_server(&forge, &["doctor"]).says(words).says("rules for the board branch, which cannot be seen from here");
    }
}

#[test]
fn a_jj_checkout_is_told_that_it_runs_no_hooks() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").installed();
    assert!(!agent.guard(&["doctor"]).ok().stdout.contains("jj"));
    agent.write(".jj/.gitignore", "/*").guard(&["doctor"]).ok().says("warning jj: jj runs no git hooks");
}

#[test]
fn hooks_in_gits_configuration_count_if_git_would_run_them() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").installed();
    agent.run("rm .git/hooks/pre-push; git config hook.my.guard.command 'kanban-guard pre-push'");
    broken(agent.guard(&["doctor"]), "pre-push is not installed");
    let said = agent.run("git config hook.my.guard.event pre-push").guard(&["doctor"]);
    let said = said.says("git config hook.my.guard.command calls the guard");
    let is_run = agent.jump_to_done().commit("Jump").git(&["push", "--dry-run"]).code != 0;
    assert_eq!((said.code == 0, said.stdout.contains("too old")), (is_run, !is_run));
    broken(agent.run("git config hook.my.guard.enabled no").guard(&["doctor"]), "hook.my.guard.enabled is false");
    broken(agent.run("git config --add hook.my.guard.event ''").guard(&["doctor"]), "pre-push is not installed");
}

#[test]
fn lefthook_must_run_pre_push_as_a_script_with_its_input() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    write_script(&agent.dir.join(".git/hooks/pre-push"), "lefthook run pre-push");
    agent.write("lefthook.yml", "pre-push: {commands: {guard: {run: kanban-guard pre-push, use_stdin: true}}}");
    agent.guard(&["doctor"]).ok().says("warning pre-push: lefthook calls the guard as a command");
    agent.write("lefthook.yml", "pre-push: {scripts: {guard.sh: {runner: sh}}}");
    broken(agent.write(".lefthook/pre-push/guard.sh", "kanban-guard pre-push").guard(&["doctor"]), "`use_stdin`");
    agent.replace("lefthook.yml", "sh}", "sh, use_stdin: true}");
    agent.guard(&["doctor"]).ok().says("calls the guard through .lefthook/pre-push/guard.sh");
}
