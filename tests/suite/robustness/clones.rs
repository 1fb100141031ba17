//! Clones that lack files, belong to someone else or lag behind, and machines that run out of room.

use std::os::unix::fs::MetadataExt;

use crate::support::llm::{HELD, ONE, TWO, path, story};
use crate::support::{BINARY, Checkout, Forge, Ran};

const JUMP: &[&str] = &["illegal-transition"];

fn partial<'a>(forge: &'a Forge, options: &str) -> Checkout<'a> {
    forge.git(&["config", "uploadpack.allowFilter", "true"]).ok();
    let agent = forge.checkout("agent-a");
    agent.run(&format!("rm -rf .git ./*; git clone -q {options} \"file://$HOME/server.git\" ."));
    agent.with_hooks()
}

#[test]
fn a_partial_clone_fetches_the_board_and_nothing_else() {
    let forge = Forge::llm(&[(&path(ONE), &story(ONE, &HELD)), ("src/lib.txt", "code"), ("assets/big.bin", "large")]);
    for filter in ["blob:none", "tree:0"] {
        let agent = partial(&forge, &format!("--filter={filter} --sparse"));
        let refs = || agent.sh("git for-each-ref refs/remotes refs/tags; cat .git/config; ls .git/*HEAD").ok().stdout;
        agent.run("git sparse-checkout set src; git commit -q --no-verify --allow-empty -m Start");
        let before = refs();
        agent.write("src/lib.txt", filter).git(&["commit", "-qam", "Work"]).clean();
        agent.git(&["log", "-1"]).says("Kanban-Claim: WB-001 generation=1");
        agent.guard(&["check"]).ok().says("Checked 2 items");
        assert_eq!(refs(), before);
        let big = forge.git(&["rev-parse", "main:assets/big.bin"]).stdout;
        agent.git(&["rev-list", "--objects", "--missing=print", "HEAD"]).says(&format!("?{big}"));
    }
}

#[test]
fn a_partial_clone_gets_a_history_in_a_few_fetches_or_says_why_not() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    (0..12).for_each(|_| _ = lead.note(ONE, "a remark").commit("Note"));
    lead.push().clean();
    let ci = partial(&forge, "--filter=blob:none");
    ci.sh("GIT_NO_LAZY_FETCH=1 kanban-guard check-range HEAD").unjudged("GIT_NO_LAZY_FETCH");
    ci.sh("mv ../server.git ../away; kanban-guard check-range HEAD").unjudged("git cannot fetch them");
    ci.run("mv ../away ../server.git").guard(&["check-range", "HEAD"]).clean();
    assert_eq!(ci.sh("ls .git/objects/pack/*.pack").stdout.lines().count(), 3, "the clone, its checkout, and one more");
}

#[test]
fn check_sees_what_a_sparse_checkout_leaves_out() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[("points", "4")])), ("src/lib.txt", "code")]);
    let agent = forge.checkout("agent-a");
    for index in ["--no-sparse-index", "--sparse-index"] {
        agent.run(&format!("git sparse-checkout set --cone {index} src; test ! -e kanban"));
        agent.guard(&["check"]).refused(&["invalid-field"]).says("Checked 2 items");
        agent.guard(&["check", &path(ONE)]).clean().says("Checked 1 item");
    }
    agent.run("git sparse-checkout disable; rm kanban/stories/WB-002.md").guard(&["check"]).clean();
}

/// A clone whose `origin` is a fork from before agent-b's claim.
fn forked(forge: &Forge) -> Checkout<'_> {
    let agent = forge.checkout("agent-a").with_hooks();
    agent.run("git clone -q --bare ../server.git ../fork.git; git remote set-url origin ../fork.git");
    forge.checkout("agent-b").claim(TWO).submit("Claim").clean();
    agent.run("git remote add upstream ../server.git; git fetch -q upstream");
    agent
}

#[test]
fn a_branch_is_judged_against_its_upstream_when_the_fork_lags() {
    let forge = Forge::llm(&[]);
    let agent = forked(&forge);
    agent.run("git checkout -qb topic upstream/main").work("Work").guard(&["check-range"]).clean().says("1 commit ");
    agent.git(&["push", "-q", "origin", "topic"]).clean();
    agent.set(ONE, &[("status", "in-review")]).commit("Jump").git(&["push", "-q", "origin", "topic"]).refused(JUMP);
}

#[test]
fn git_config_names_the_remote_of_the_board() {
    let forge = Forge::llm(&[]);
    let agent = forked(&forge);
    agent.run("git checkout -q --no-track -b topic upstream/main").work("Work");
    agent.run("git config kanban-guard.remote origin").guard(&["check-range"]).clean().says("2 commits");
    agent.run("git config kanban-guard.remote upstream").guard(&["check-range"]).clean().says("1 commit ");
    agent.git(&["push", "-q", "origin", "topic"]).clean();
    agent.run("git config kanban-guard.remote upsteam").guard(&["check-range"]).unjudged("write `upstream`");
}

#[test]
fn another_users_checkout_is_trusted_just_when_git_trusts_it() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.set(TWO, &[("status", "in-review")]).commit("Jump");
    // Only root can give files away.
    if agent.dir.metadata().unwrap().uid() == 0 {
        agent.run("chown -R 4321 .").guard(&["check-range"]).unjudged("belongs to another user").says("safe.directory");
        let trust = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("GIT_CONFIG_VALUE_0", "*")];
        Ran::of(agent.command(BINARY).arg("check-range").envs(trust)).refused(JUMP);
        agent.sh("git -c safe.directory='*' -c alias.guard='!kanban-guard' guard check-range").refused(JUMP);
    }
}

#[test]
fn a_write_that_fails_leaves_the_users_file_whole() {
    let forge = Forge::llm_with(&HELD, "");
    let agent = forge.checkout("agent-a");
    let cramped = |command: &str| agent.sh(&format!("trap '' XFSZ; ulimit -f 1; kanban-guard {command}"));
    let message = "A long message\n".repeat(200);
    agent.write("src/lib.txt", "code").run("git add -A").write(".git/message", &message);
    cramped("commit-msg .git/message").unjudged("cannot stamp the message");
    assert_eq!(agent.read(".git/message"), message);

    let ours = story(ONE, &[]) + &"- 2026-06-01T09:00:00Z agent-a: a remark\n".repeat(50);
    agent.write("base", story(ONE, &[])).write("ours", &ours).write("theirs", story(ONE, &[("points", "5")]));
    cramped("merge-file base ours theirs").unjudged("cannot write");
    assert_eq!(agent.read("ours"), ours);
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_not_called_damage() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let (base, head) = (agent.head(), agent.work("Work").head());
    // A hole makes the pack too large to map, without taking room on the disk.
    agent.run("git repack -adq; chmod +w .git/objects/pack/*; truncate -s 8G .git/objects/pack/*.pack");
    for range in ["HEAD~..HEAD".to_owned(), format!("{base}..{head}")] {
        agent.sh(&format!("ulimit -v 2000000; kanban-guard check-range {range}")).unjudged("not enough memory");
    }
}
