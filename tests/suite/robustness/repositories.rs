//! Every way that git stores a repository gives the same verdict.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use crate::support::llm::{FIXTURE, ONE, TWO, path, story};
use crate::support::{BINARY, Checkout, Forge, Ran};

const JUMP: &[&str] = &["illegal-transition"];

/// With the hooks installed: an honest claim and its stamped work land, and a jump is refused at every gate.
fn assert_guarded(agent: &Checkout<'_>) {
    agent.claim(ONE).sh("git commit -qam Claim; git push -q").clean();
    agent
        .write("work.txt", "code")
        .sh("git add work.txt; git commit -qm Work; git push -q origin HEAD HEAD:refs/heads/topic")
        .clean();
    agent.git(&["log", "-1"]).says("Kanban-Claim: WB-001 generation=1");
    agent.set(TWO, &[("status", "in-review")]).git(&["commit", "-am", "Jump"]).refused(JUMP);
    agent.run("git commit -qam Jump --no-verify").git(&["push"]).refused(JUMP);
    agent.guard(&["check-range"]).refused(JUMP);
    agent.guard(&["check-range", "main~2..main~1"]).clean();
    agent.push().refused(JUMP);
    agent.land_on("topic").refused(JUMP);
}

fn git_has_reftable() -> bool {
    let forge = Forge::new();
    forge.git(&["init", "-q", "--ref-format=reftable", "../probe"]).code == 0
}

#[test]
fn sha256() {
    let forge = Forge::with(&["--object-format=sha256"]);
    let lead = forge.checkout("lead");
    // Before 2.41, git gives the clone of an empty repository the wrong hash.
    lead.run("rm -rf .git; git init -q --object-format=sha256; git remote add origin ../server.git");
    for (path, text) in FIXTURE {
        lead.write(path, text);
    }
    lead.commit("Start").push().clean();
    assert_eq!(lead.head().len(), 64);
    assert_guarded(&forge.checkout("agent-a").with_hooks());
}

#[test]
fn reftable() {
    // It came with git 2.45; an older one cannot make such a repository.
    if git_has_reftable() {
        let forge = Forge::with(&["--ref-format=reftable"]);
        forge.seed(&FIXTURE);
        let agent = forge.checkout("agent-a");
        agent.run("rm -rf .git kanban; git clone -q --ref-format=reftable ../server.git .; test -d .git/reftable");
        assert_guarded(&agent.with_hooks());
    }
}

#[test]
fn split_and_compressed_indexes() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    agent.run(
        "git config core.splitIndex true; git update-index --index-version 4; git update-index --split-index; ls .git/sharedindex.*",
    );
    assert_guarded(&agent);
}

#[test]
fn a_sparse_index_that_holds_the_board_as_one_entry() {
    let forge = Forge::llm(&[("src/lib.txt", "code")]);
    forge.checkout("agent-a").claim(ONE).submit("Claim").clean();
    let agent = forge.checkout("agent-a").with_hooks();
    agent.run("git sparse-checkout set --cone --sparse-index src").git(&["ls-files", "--sparse"]).says("kanban/\n");
    agent.write("src/lib.txt", "more").run("git add src").guard(&["pre-commit"]).clean();
    agent.git(&["commit", "-qm", "Work"]).clean();
    agent.git(&["log", "-1"]).says("Kanban-Claim: WB-001 generation=1");
    agent
        .run("git sparse-checkout set kanban")
        .set(TWO, &[("status", "in-review")])
        .git(&["commit", "-am", "Jump"])
        .refused(JUMP);
}

#[test]
fn a_file_that_is_only_meant_to_be_added_is_not_in_the_commit() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    agent.write("later/idea.txt", "x").write(&path("WB-003"), "unfinished").run("git add -N .").claim(ONE);
    agent.run("git add kanban/stories/WB-001.md").git(&["commit", "-qm", "Claim"]).clean();
}

#[test]
fn alternates_and_packs_under_a_path_with_a_colon() {
    let forge = Forge::llm(&[]);
    let home = forge.checkout("admin");
    home.run(
        "cd ..; mkdir 'pool: a'; git -C server.git repack -adq; mv server.git 'pool: a/s.git'; ln -s 'pool: a/s.git' server.git
         mkdir -p lent/pack; mv server.git/objects/pack/* lent/pack; echo \"$PWD/lent\" >server.git/objects/info/alternates
         git -C server.git config receive.unpackLimit 1",
    );
    let agent = forge.checkout("agent-a").with_hooks();
    agent.run("test -s .git/objects/info/alternates");
    assert_guarded(&agent);
}

#[test]
fn replace_refs_hide_nothing() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let honest = agent.work("Innocent").head();
    let jump = agent.sync().set(TWO, &[("status", "in-review")]).commit("Jump").head();
    agent.git(&["replace", &jump, &honest]).ok();
    agent.git(&["--no-replace-objects", "push", "-q", "origin", "refs/replace/*", "HEAD:refs/tags/jump"]).clean();
    agent.guard(&["check-range", "HEAD~..HEAD"]).refused(JUMP);
    agent.push().refused(JUMP);
}

#[test]
fn a_tag_named_like_the_board_branch_is_not_that_branch() {
    let forge = Forge::with(&["--initial-branch=trunk"]);
    let lead = forge.checkout("lead");
    for (path, text) in FIXTURE {
        lead.write(path, text);
    }
    lead.commit("Start").push_to("HEAD:refs/heads/master").clean();
    lead.set(TWO, &[("status", "in-review")]).commit("Jump").push_to("HEAD:refs/tags/refs/heads/main").clean();
    lead.push_to("HEAD:refs/heads/master").refused(JUMP);
}

#[test]
fn names_and_messages_that_are_not_utf8() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a").with_hooks();
    agent.claim(ONE).sh("git commit -qam Claim").clean();
    std::fs::write(agent.dir.join(OsStr::from_bytes(b"caf\xe9.txt")), "code").unwrap();
    agent
        .write(".git/message", b"Caf\xe9\n")
        .run("git add -A; git -c i18n.commitEncoding=latin1 commit -qF .git/message");
    agent.sh("git push -q origin HEAD \"HEAD:refs/heads/$(printf 'caf\\351')\"").clean();
    let stored = agent.command("git").args(["cat-file", "commit", "HEAD"]).output().unwrap().stdout;
    assert!(stored.ends_with(b"Caf\xe9\n\nKanban-Claim: WB-001 generation=1 claim=agent-a.1\n"));

    std::fs::write(agent.dir.join(OsStr::from_bytes(b"kanban/stories/WB-\xff.md")), story("WB-003", &[])).unwrap();
    agent.guard(&["check"]).refused(&["id-mismatch"]).says("WB-\\xff.md");
    agent.submit("Add").refused(&["id-mismatch"]).says("WB-\\xff.md");
}

#[test]
fn a_closed_output_pipe_changes_no_verdict() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.set(TWO, &[("status", "in-review")]).commit("Jump");
    for (args, code) in
        [(&["check-range"][..], 1), (&["check"], 0), (&["explain", "--all"], 0), (&["check-range", "nothing"], 2)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = agent.command(BINARY);
        let status =
            command.args(args).stdout(Stdio::from(writer.try_clone().unwrap())).stderr(Stdio::from(writer)).status();
        assert_eq!(status.unwrap().code(), Some(code), "{args:?}");
    }
}

#[test]
fn judging_writes_nothing() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.claim(ONE).commit("Claim").write("new/file.txt", "code").run("git add -A").heartbeat(ONE);
    let contents = || Ran::of(agent.command("sh").args(["-c", "find . -type f -exec cksum {} + | sort"])).ok().stdout;
    let before = contents();
    for command in ["pre-commit", "check", "check-range", "status"] {
        agent.guard(&[command]).ok();
    }
    assert_eq!(contents(), before);
}
