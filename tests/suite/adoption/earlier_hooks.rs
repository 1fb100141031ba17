//! Hooks that were there before the guard.

use super::{JUMP, contents};
use crate::support::llm::ONE;
use crate::support::{Checkout, Forge, write_script};

fn with_hook<'a>(forge: &'a Forge, name: &str, body: &str) -> Checkout<'a> {
    let agent = forge.checkout("agent-a");
    write_script(&agent.dir.join(".git/hooks").join(name), body);
    agent
}

#[test]
fn it_gets_the_same_arguments_and_input_as_before() {
    let forge = Forge::llm(&[]);
    let agent = with_hook(&forge, "pre-push", "printf '[%s]' \"$@\"; cat; echo end");
    agent.note(ONE, "seen").commit("Note");
    let push = |refspecs: &str| agent.sh(&format!("git push -q --dry-run origin {refspecs}")).ok().stdout;
    let both = || [push("main main:other"), push("origin/main:main")];
    let before = both();
    assert_eq!(before.each_ref().map(|said| said.lines().count()), [3, 1]);
    agent.guard(&["install"]).ok();
    assert_eq!(both(), before);
    agent.assert_guarded();
}

#[test]
fn its_refusal_stands_and_its_changes_are_judged() {
    let forge = Forge::llm(&[]);
    let agent = with_hook(&forge, "pre-commit", "[ ! -e veto ] || exit 7; git add kanban").installed();
    assert_eq!(agent.write("veto", "").sh(".git/hooks/pre-commit").code, 7);
    agent.run("rm veto").jump_to_done().git(&["commit", "--allow-empty", "-m", "Nothing"]).refused(JUMP);
}

#[test]
fn a_linked_dispatcher_keeps_its_name_its_siblings_and_its_way_to_the_top() {
    let forge = Forge::llm(&[]);
    let body = "here=$(dirname \"$0\"); cat \"$here/../../motto\" \"$here/$(basename \"$0\")\".d/*";
    let agent = with_hook(&forge, "dispatch", body);
    agent.write("motto", "top;").write(".git/hooks/pre-commit.d/a", "first;");
    agent.run("cd .git/hooks; ln -s dispatch pre-commit; ln -s pre-commit commit-msg; kanban-guard install");
    agent.write(".git/hooks/commit-msg.d/a", "added later").commit_hooked().ok().says("top;first;top;added later");
}

#[test]
fn it_may_be_a_program_in_any_language_or_no_program_at_all() {
    let forge = Forge::llm(&[]);
    let agent = with_hook(&forge, "pre-push", "echo disabled; exit 1");
    agent.run("cd .git/hooks; chmod -x pre-push; echo 'echo no shebang' >pre-commit; chmod +x pre-commit");
    agent.run(
        "printf '#!%s\\nnot a shell\\n' \"$(command -v cat)\" >.git/hooks/commit-msg; chmod +x .git/hooks/commit-msg",
    );
    let agent = agent.installed();
    agent.note(ONE, "seen").commit_hooked().ok().says("no shebang").says("not a shell");
    assert_eq!(agent.git(&["push", "-q"]).ok().text(), "");
}

#[test]
fn it_comes_back_byte_for_byte_even_after_racing_installs() {
    let forge = Forge::llm(&[]);
    let agent = with_hook(&forge, "pre-commit", "true");
    agent.write(".git/hooks/commit-msg", b"\xff\0\r\n").write(".git/hooks/.gitignore", "*");
    agent.run("cd .git/hooks; chmod 750 pre-commit; ln -s ../../nowhere pre-push");
    let before = contents(&agent.dir);
    agent.run("for run in 1 2 3 4 5 6; do kanban-guard install || touch failed & done; wait");
    agent.guard(&["uninstall"]).ok().says("Restored");
    assert!(contents(&agent.dir) == before);
    assert!(!agent.dir.join(".git/hooks.before-kanban-guard").exists());
}

#[test]
fn one_that_calls_the_guards_hook_back_does_not_recurse() {
    let forge = Forge::llm(&[]);
    let body = "echo ran >>.git/runs; [ $(wc -l <.git/runs) -lt 5 ] || exit 9; .git/hooks/pre-commit";
    let agent = with_hook(&forge, "pre-commit", body).installed();
    agent.jump_to_done().commit_hooked().refused(JUMP);
    assert_eq!(agent.read(".git/runs"), "ran\n");
}

#[test]
fn one_that_overwrote_the_guards_is_never_lost() {
    let forge = Forge::llm(&[]);
    let agent = with_hook(&forge, "pre-push", "echo first").installed();
    write_script(&agent.dir.join(".git/hooks/pre-push"), "echo second");
    agent.run("rm .git/hooks/pre-commit");
    let before = contents(&agent.dir);
    agent.guard(&["install"]).unjudged("has replaced the guard's hook");
    assert!(contents(&agent.dir) == before);
    assert_eq!(agent.guard(&["uninstall"]).ok().stdout.matches("which is not the guard's").count(), 1);
    agent.sh(".git/hooks/pre-push; .git/hooks.before-kanban-guard/pre-push").ok().says("second\nfirst");
}

#[test]
fn another_hook_that_links_to_it_is_not_turned_into_the_guard() {
    let forge = Forge::llm(&[]);
    let agent = with_hook(&forge, "pre-commit", "true");
    agent
        .run("ln -s pre-commit .git/hooks/post-merge")
        .guard(&["install"])
        .unjudged("post-merge is a link to pre-commit");
}

#[test]
fn lines_added_to_the_guards_script_are_never_lost() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").installed();
    agent.replace(".git/hooks/commit-msg", "\nhook=", "\necho mine\nhook=");
    let before = contents(&agent.dir);
    for command in ["install", "uninstall"] {
        agent.guard(&[command]).unjudged("commit-msg has been edited").says("hooks.before-kanban-guard/commit-msg");
    }
    assert!(contents(&agent.dir) == before);
    agent.guard(&["doctor"]).ok().says("has been edited");

    agent.run("rm .git/hooks/commit-msg; kanban-guard install");
    write_script(&agent.dir.join(".git/hooks.before-kanban-guard/commit-msg"), "echo mine");
    agent.note(ONE, "seen").commit_hooked().ok().says("mine");
    agent.run("kanban-guard uninstall").note(ONE, "again").commit_hooked().ok().says("mine");
}

#[test]
fn the_pre_commit_frameworks_script_stays_and_runs_the_guard() {
    let forge = Forge::llm(&[]);
    let framework = "# File generated by pre-commit: hook-impl\n[ ! -x \"$0.legacy\" ] || \"$0.legacy\"";
    let agent = with_hook(&forge, "pre-commit", framework);
    write_script(&agent.dir.join(".git/hooks/pre-commit.legacy"), "echo the first hook");
    let before = contents(&agent.dir.join(".git/hooks"));
    let agent = agent.installed().installed();
    assert!(agent.read(".git/hooks/pre-commit").contains(framework));
    agent.guard(&["doctor"]).ok().says("pre-commit.legacy runs ");
    agent.jump_to_done().commit_hooked().refused(JUMP).says("the first hook");
    agent.guard(&["uninstall"]).ok();
    assert!(contents(&agent.dir.join(".git/hooks")) == before);
}
