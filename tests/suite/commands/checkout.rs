//! A change to a checkout completes or is put back.

use super::checkout_state;
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge, write_script};

/// agent-a holds WB-001 and stands on `main`. The branch `other` has what `script` did.
fn with_other_branch<'a>(forge: &'a Forge, script: &str) -> Checkout<'a> {
    let agent = forge.checkout("agent-a");
    agent.run(&format!("kanban-guard claim 1; git switch -qc other; {script}"));
    agent.commit("Other work").run("git switch -q main");
    agent
}

const ADOPT: &[&str] = &["adopt", ONE, "--from", "other"];

fn leaves_no_trace(agent: &Checkout<'_>) {
    agent.run("test ! -e .git/index.lock; test ! -e .git/kanban-guard-move; git diff-index --quiet HEAD");
}

#[test]
fn every_kind_of_change_arrives_as_git_would_make_it() {
    let forge = Forge::llm(&[("file", "f"), ("folder/inner", "i"), ("gone/deep/file", "g"), ("tool", "t")]);
    let script = "rm -r file folder gone; mkdir file; echo a >file/inner; ln -s tool folder; chmod +x tool
                  echo '*.txt eol=crlf' >.gitattributes; echo b >'a b.txt'";
    let agent = with_other_branch(&forge, script);
    agent.guard(ADOPT).ok();
    agent.run("git diff --exit-code other; test -x tool; test -L folder; test ! -e gone");
    assert_eq!(agent.read("a b.txt"), "b\r\n");
    leaves_no_trace(&agent);
}

#[test]
fn a_failing_filter_or_a_lock_changes_nothing_and_is_named() {
    let forge = Forge::llm(&[("a", "old")]);
    let agent = with_other_branch(&forge, "echo new >a; echo new >b; echo pointer >m.bin");
    let filter = "git config filter.x.smudge false; git config filter.x.required true
                  echo '*.bin filter=x' >.git/info/attributes";
    for (trouble, cause, mend) in [
        (filter, "smudge filter x failed", "rm .git/info/attributes"),
        ("touch .git/index.lock", "index.lock exists", "rm .git/index.lock"),
        ("touch .git/refs/heads/main.lock", "main.lock", "rm .git/refs/heads/main.lock"),
    ] {
        let before = checkout_state(agent.run("mkdir -p .git/info").run(trouble));
        let said = agent.guard(ADOPT).unjudged(cause).text();
        assert!(!said.contains("local edits"), "{said}");
        assert_eq!(checkout_state(&agent), before);
        leaves_no_trace(agent.run(mend));
    }
    agent.guard(ADOPT).ok();
}

#[test]
fn a_fast_forward_that_fails_is_a_warning_and_local_edits_are_none() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    let before = checkout_state(lead.run("touch .git/refs/heads/main.lock"));
    lead.guard(&["note", ONE, "-m", "Seen"]).ok().says("warning: the checkout was not fast-forwarded");
    assert_eq!(checkout_state(&lead), before);
    lead.run("rm .git/refs/heads/main.lock").note(ONE, "mine");
    assert_eq!(lead.guard(&["note", ONE, "-m", "Again"]).ok().stderr, "");
}

#[test]
fn nothing_that_git_has_no_copy_of_is_overwritten() {
    let forge = Forge::llm(&[("a", "old"), ("notebook", "code\n"), ("skipped", "old")]);
    let agent =
        with_other_branch(&forge, "mkdir dir; for f in a .env dir/file notebook skipped; do echo new >$f; done");
    agent.write(".git/info/exclude", ".env\ndir\n").write(".git/info/attributes", "notebook filter=strip\n");
    agent.run("git config filter.strip.clean 'sed /mine/d'; git update-index --skip-worktree skipped");
    for (file, cause) in [
        (".env", ".env is in the way"),
        ("dir", "dir is in the way"),
        ("notebook", "notebook has local edits"),
        ("skipped", "skipped has local edits"),
    ] {
        let before = checkout_state(agent.run(&format!("echo mine >>{file}")));
        agent.guard(ADOPT).unjudged(cause);
        assert_eq!(checkout_state(&agent), before);
        agent.run(&format!("grep -q mine {file}; git show HEAD:{file} >{file} || rm {file}"));
    }
    agent.guard(ADOPT).ok();
}

#[test]
fn line_ends_that_git_would_not_commit_are_no_local_edit() {
    let forge = Forge::llm(&[(".gitattributes", "*.md text\n")]);
    let lead = forge.checkout("lead");
    lead.write(&path(ONE), lead.read(&path(ONE)).replace('\n', "\r\n"));
    assert!(lead.run("kanban-guard note 1 -m Seen").read(&path(ONE)).contains("Seen"));
    lead.run("git config core.autocrlf true; rm -r kanban; git checkout -q .; kanban-guard note 2 -m Seen");
    assert!(lead.read(&path(TWO)).ends_with("Seen\r\n"));
}

#[test]
fn a_sparse_checkout_gets_only_its_own_files() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let forge = Forge::llm(&[("far/old", "old"), ("near/far/old", "old")]);
        let script =
            "mkdir near/here; for f in far/old far/new near/new near/far/old near/here/new; do echo x >$f; done";
        let agent = with_other_branch(&forge, script);
        agent.run(&format!("git sparse-checkout set --cone {index} kanban near/here")).guard(ADOPT).ok();
        agent.run("test -e near/new; test -e near/here/new; test ! -e far; test ! -e near/far");
        assert_eq!(agent.sh("git diff other; git status --porcelain").ok().stdout, "");
    }
}

#[test]
fn a_partial_clone_fetches_the_files_that_it_needs() {
    let forge = Forge::llm(&[]);
    forge.git(&["config", "uploadpack.allowFilter", "true"]).ok();
    with_other_branch(&forge, "echo new >a; echo new >b").run("git push -q origin other");
    let clone = "git clone -q --filter=blob:none \"file://$HOME/server.git\" ../partial";
    let partial = super::beside(forge.checkout("agent-a").run(clone), "partial");
    partial.guard(ADOPT).ok();
    assert_eq!(partial.read("a") + &partial.read("b"), "new\nnew\n");
}

#[test]
fn the_next_command_puts_back_what_a_killed_one_began() {
    let forge = Forge::llm(&[("a", "old"), ("b", "old")]);
    let agent = with_other_branch(&forge, "echo new >a; echo new >b; mkdir dir; echo new >dir/c");
    let before = checkout_state(&agent);
    // The files and the index have changed by then, and HEAD has not.
    let shim = "case \"$*\" in *'update-ref'*' HEAD '*) kill -9 $PPID; exit 1;; esac; PATH=${PATH#*:} exec git \"$@\"";
    write_script(&forge.home().join("shim/git"), shim);
    let killed = || agent.sh("PATH=~/shim:$PATH exec kanban-guard adopt 1 --from other").code;
    assert_eq!((killed(), agent.read("a").as_str()), (-1, "new\n"));
    agent.run("git status; kanban-guard heartbeat");
    assert_eq!(checkout_state(&agent), before);
    leaves_no_trace(&agent);

    killed();
    agent.run("echo 'typed since' >b; kanban-guard heartbeat");
    assert_eq!(agent.sh("git status --porcelain; cat b").stdout, " M b\ntyped since\n");
}
