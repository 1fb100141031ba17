//! `install` and `uninstall` in a clone.

use super::{JUMP, contents, on_server};
use crate::support::llm::{ONE, SETTINGS};
use crate::support::{BINARY, Checkout, Forge, write_script};

/// Takes the binary off `PATH`, and everything else but git.
const BARE_PATH: &str = "git=$(command -v git); PATH=/nowhere;";

#[test]
fn the_hooks_refuse_a_jump_and_say_nothing_to_honest_work() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").installed();
    agent.assert_guarded();
    assert_eq!(agent.claim(ONE).sh("git commit -qam Claim; git push -q").ok().text(), "");
    agent.write("src/filter.txt", "code").commit_hooked().ok();
    agent.git(&["log", "-1", "--format=%(trailers)"]).says("Kanban-Claim: WB-001 generation=1");
}

#[test]
fn an_amend_is_seen_through_the_script_and_an_earlier_hook() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    write_script(&agent.dir.join(".git/hooks/pre-commit"), "true");
    let agent = agent.installed();
    agent.note(ONE, "fuond it").commit_hooked().ok();
    agent.replace("kanban/stories/WB-001.md", "fuond", "found").git(&["commit", "-qa", "--amend", "--no-edit"]).clean();
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_leaves_nothing() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.write(".git/info/attributes", "*.png binary");
    let before = contents(&agent.dir);
    agent.guard(&["install", "--merge-driver"]).ok().says("Installed ");
    let installed = contents(&agent.dir);
    agent.guard(&["install", "--merge-driver"]).ok().says("Already installed");
    assert!(contents(&agent.dir) == installed);
    agent.guard(&["uninstall"]).ok().says("Removed the merge driver");
    assert!(contents(&agent.dir) == before);
    agent.guard(&["uninstall"]).ok().says("Nothing of kanban-guard is installed");
}

#[test]
fn the_hooks_need_no_path_and_refuse_once_the_binary_is_gone() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run(&format!(
        "mkdir \"$HOME/it's 100% here\"; cp '{BINARY}' \"$HOME\"/it*; \"$HOME\"/it*/kanban-guard install"
    ));
    let commit = format!("{BARE_PATH} $git commit -qam Change");
    agent.jump_to_done().sh(&commit).refused(JUMP);
    agent.run("git reset -q --hard; rm \"$HOME\"/it*/kanban-guard").note(ONE, "seen");
    assert_eq!(agent.sh(&commit).says("cannot find kanban-guard").says("run 'kanban-guard install'").code, 1);
    agent.installed().sh(&commit).clean();
}

#[test]
fn a_link_on_the_path_is_preferred_to_the_file_behind_it() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run(&format!("mkdir ~/bin; ln -s '{BINARY}' ~/bin; PATH=~/bin:$PATH; kanban-guard install"));
    assert!(agent.read(".git/hooks/pre-commit").contains(&format!("{}/bin/kanban-guard", forge.home().display())));
}

#[test]
fn one_install_serves_every_linked_work_tree() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git worktree add -q -b side ../linked; cd ../linked/kanban; kanban-guard install");
    agent.assert_guarded();
    Checkout { dir: forge.home().join("linked"), ..agent }.assert_guarded();
}

#[test]
fn a_tracked_hooks_folder_gets_no_path_of_this_machine_and_works_in_other_clones() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    write_script(&lead.dir.join(".githooks/pre-commit"), ". \"${0%/*}/greeting\"");
    lead.write(".githooks/greeting", "echo hello").commit("Add a hook").run("git config core.hooksPath .githooks");
    let said = lead.sh("cd kanban; kanban-guard install").ok().says("is in the work tree");
    lead.sh(&format!("git add -A; {BARE_PATH} $git commit -qm 'Guard the board'")).ok().says("hello");
    let added = lead.git(&["show"]).ok().stdout;
    assert!(!added.contains(BINARY) && !added.contains(forge.home().to_str().unwrap()), "{added}");
    lead.push().ok();

    let agent = forge.checkout("agent-a");
    agent.run_indented(&said.stdout, 4);
    agent.assert_guarded();
    agent.guard(&["install"]).ok();
    assert_eq!(agent.git(&["status", "--porcelain"]).stdout, "");
    agent.run("kanban-guard uninstall; git add -A; git diff --cached --exit-code HEAD~");
    assert!(!agent.read(".git/config").contains("kanban-guard"));
}

#[test]
fn committed_hooks_are_known_with_either_line_end() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.run("git config core.hooksPath .githooks; kanban-guard install").commit("Guard the board").push().ok();
    for autocrlf in [false, true] {
        let agent = forge.checkout("agent-a");
        let check_out = format!("rm -f .githooks/*; git -c core.autocrlf={autocrlf} checkout -q .githooks");
        let said = agent.run(&check_out).run("git config core.hooksPath .githooks").guard(&["doctor"]);
        assert_eq!((said.code == 1, said.stdout.contains("has CRLF line ends")), (autocrlf, autocrlf));
        assert!(!agent.guard(&["install"]).ok().stdout.contains("runs first"));
        agent.assert_guarded();
        agent.run(&check_out).guard(&["uninstall"]).ok();
        assert!(contents(&agent.dir.join(".githooks")).is_empty());
    }
}

#[test]
fn an_ignored_hooks_folder_is_not_said_to_reach_other_clones() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.write(".husky/_/.gitignore", "*").run("git config core.hooksPath .husky/_");
    lead.sh("cd kanban; kanban-guard install").ok().says("each clone needs `kanban-guard install`");
}

#[test]
fn a_hooks_folder_that_is_a_link_into_the_work_tree_counts_as_tracked() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    write_script(&agent.dir.join("tools/git/pre-commit"), "echo earlier hook");
    let agent = agent.run("ln -s ../tools/git .git/hooks; kanban-guard install");
    assert!(!agent.read("tools/git/pre-commit").contains(BINARY));
    agent.jump_to_done().commit_hooked().refused(JUMP).says("earlier hook");
}

#[test]
fn a_global_hooks_folder_is_left_alone_and_the_help_works() {
    let forge = Forge::llm(&[]);
    let (agent, shared) = (forge.checkout("agent-a"), forge.home().join("shared"));
    write_script(&shared.join("pre-commit"), "true");
    let before = contents(&shared);
    agent.run("git config --global core.hooksPath '~/shared'");
    let said = agent.guard(&["install"]).unjudged("other repositories use too").text();
    agent.run("git config core.hooksPath ~/shared").guard(&["install"]).unjudged("other repositories use too");
    agent.guard(&["uninstall"]).ok();
    agent.run_indented(&said, 12);
    agent.assert_guarded();
    assert!(contents(&shared) == before);
}

#[test]
fn hooks_that_are_turned_off_stay_off() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git config core.hooksPath /dev/null").guard(&["install"]).unjudged("/dev/null, which is not a folder");
    agent.guard(&["uninstall"]).ok();
}

#[test]
fn the_merge_driver_is_set_for_the_stories_of_each_listed_board() {
    let boards = "boards: [{format: llm-kanban, path: kanban}, {format: llm-kanban, path: 'my [new] board'}]\n";
    let forge = Forge::llm(&[(SETTINGS, boards)]);
    let agent = forge.checkout("agent-a");
    agent.guard(&["install", "--merge-driver"]).ok();
    agent.git(&["config", "merge.kanban-guard.driver"]).says("kanban-guard merge-file %O %A %B %P");
    for story in ["kanban/stories/WB-001.md", "my [new] board/stories/A-1.md"] {
        agent.git(&["check-attr", "merge", story]).says("merge: kanban-guard");
    }
    for other in ["kanban/index.md", "docs/kanban/stories/WB-001.md"] {
        agent.git(&["check-attr", "merge", other]).says("merge: unspecified");
    }
    assert_eq!(agent.git(&["status", "--porcelain"]).stdout, "");
    agent.write(SETTINGS, "boards: []\n").guard(&["install", "--merge-driver"]).unjudged("no llm-kanban board");
}

#[test]
fn the_merge_driver_follows_a_binary_that_has_moved() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run(&format!("cp '{BINARY}' ~/old; ~/old install --merge-driver; mv ~/old ~/new; ~/new install"));
    agent.guard(&["doctor"]).ok().says("/new merge-file");
}

#[test]
fn the_wrong_place_gets_the_right_command() {
    let forge = Forge::new();
    on_server(&forge, &["install"]).unjudged("kanban-guard install --server");
    forge.checkout("lead").sh("cd; kanban-guard install").unjudged("no git repository");
}

#[test]
fn the_scripts_work_when_copied_by_hand() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let hooks = concat!(env!("CARGO_MANIFEST_DIR"), "/hooks");
    agent.run(&format!("mkdir .git/hooks; cp '{hooks}'/pre-* '{hooks}/commit-msg' .git/hooks")).assert_guarded();
}

#[test]
fn pre_push_reads_the_variables_of_the_pre_commit_framework() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let (base, head) = (agent.head(), agent.jump_to_done().commit("Jump").head());
    let to = |remote: &str, branch: &str, commits: &[(&str, &str)]| {
        let names = [("PRE_COMMIT_REMOTE_NAME", remote), ("PRE_COMMIT_REMOTE_BRANCH", branch)];
        agent.guard_with(&[&names, commits].concat(), &["pre-push"])
    };
    let commits = [("PRE_COMMIT_FROM_REF", base.as_str()), ("PRE_COMMIT_TO_REF", head.as_str())];
    to("origin", "refs/heads/main", &commits).refused(JUMP);
    to("origin", "refs/heads/side", &commits).refused(JUMP);
    to("origin", "refs/heads/salvage/x", &commits).clean();
    to("empty", "refs/heads/main", &[("PRE_COMMIT_LOCAL_BRANCH", "refs/heads/main")]).refused(JUMP);
}
