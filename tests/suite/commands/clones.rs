//! A command works from any checkout, sends nothing else, and leaves that checkout alone.

use super::{beside, checkout_state, commit_code, landed, landed_field};
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Forge, write_script};

#[test]
fn a_busy_checkout_is_left_alone_and_nothing_of_it_is_sent() {
    let forge = Forge::llm(&[("src/old", "old\n")]);
    let agent = forge.checkout("agent-a");
    agent.run(
        "git config push.followTags true; git config remote.origin.mirror true; git config fetch.prune true
         git tag -am Draft draft; echo stashed >src/old; git stash -q; git fetch -q origin main",
    );
    for hook in ["pre-push", "reference-transaction", "post-index-change"] {
        let body = "[ -z \"$WATCHED\" ] || { touch \"$HOME/hook-ran\"; exit 1; }";
        write_script(&agent.dir.join(".git/hooks").join(hook), body);
    }
    let steps = [
        "echo mine >src/old; git commit -qam Unpushed; echo new >staged; git add staged; echo more >>src/old",
        "git commit -qam More; git switch -qc topic",
        "git switch -q --detach",
        "git switch -q main; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD~",
    ];
    for (number, step) in steps.into_iter().enumerate() {
        let (before, tip) = (checkout_state(agent.run(step)), forge.tip("main"));
        agent.run(&format!("cd src; WATCHED=1 kanban-guard note 1 -m 'Note {number}'"));
        assert_eq!(checkout_state(&agent), before, "{step}");
        assert_eq!(forge.git(&["log", "--format=", "--name-only", &format!("{tip}..main")]).stdout.trim(), path(ONE));
    }
    assert_eq!(forge.git(&["for-each-ref", "--format=%(refname)"]).stdout, "refs/heads/main\n");
    assert!(!forge.home().join("hook-ran").exists());
}

#[test]
fn the_board_branch_is_fast_forwarded_only_when_that_is_harmless() {
    let forge = Forge::llm(&[("code", "old\n")]);
    let lead = forge.checkout("lead");
    let follows = |script: &str| lead.run(script).run("kanban-guard note 1 -m Seen").head() == forge.tip("main");
    assert!(follows("echo edited >code; touch -t 203001010000 kanban/stories/*"));
    assert_eq!(lead.sh("git status --porcelain; ls .git/*_HEAD || true").stdout, " M code\n");
    assert!(!follows("echo '- mine' >>kanban/stories/WB-001.md"));
    assert!(!follows("rm kanban/stories/WB-001.md"));
    assert!(follows("git checkout -q ."));
    forge.checkout("lead").work("New code").push().ok();
    assert!(!follows("true"));
}

#[test]
fn a_command_works_inside_a_hook() {
    let forge = Forge::llm(&[("code", "old\n")]);
    let agent = forge.checkout("agent-a");
    write_script(&agent.dir.join(".git/hooks/pre-commit"), "kanban-guard note 2 -m 'From a hook'");
    agent.run("echo new >code; git commit -qam Code; git worktree add -q ../linked");
    assert_eq!(agent.sh("git show --format= --name-only; git status --porcelain").stdout, "code\n");
    // In a linked work tree, git gives its hooks GIT_DIR too.
    write_script(&agent.dir.join(".git/hooks/pre-commit"), "kanban-guard claim 1 --worktree ../third");
    beside(&agent, "linked").run("echo newer >code; git commit -qam More; test -z \"$(git status --porcelain)\"");
    beside(&agent, "third").run("kanban-guard heartbeat; test -z \"$(git status --porcelain)\"");
    agent.guard(&["claim", "1"]).refused(&["claim-held"]);
    assert!(landed(&forge, TWO).contains("From a hook"));
}

#[test]
fn thin_clones_claim_and_stamp() {
    let forge = Forge::llm(&[("src/code", "old\n")]);
    forge.git(&["config", "uploadpack.allowFilter", "true"]).ok();
    let lead = forge.checkout("lead");
    lead.run("git push -q origin HEAD:topic").work("More code").push().ok();
    let options = ["--depth=1 -b topic", "--single-branch -b topic", "--filter=blob:none --sparse", "--filter=tree:0"];
    for (number, options) in options.into_iter().enumerate() {
        lead.run(&format!("git clone -q {options} \"file://$HOME/server.git\" ../thin-{number}"));
        let thin = beside(&lead, &format!("thin-{number}")).by("agent-a").with_hooks();
        thin.guard(&["claim", ONE]).ok();
        assert!(commit_code(&thin, "new").contains(&format!("WB-001 generation={}", number + 1)), "{options}");
        thin.run("kanban-guard release; test -z \"$(git status --porcelain)\"");
    }
}

#[test]
fn modes_survive_in_a_sha256_repository() {
    let forge = Forge::with(&["--object-format=sha256"]);
    forge.seed(&crate::support::llm::FIXTURE);
    let agent = forge.checkout("agent-a");
    agent.run("echo x >run.sh; ln -s run.sh kanban/link; echo x >kanban.py; chmod +x run.sh kanban/stories/WB-001.md");
    agent.commit("Add modes").push().ok();
    let modes = || forge.git(&["ls-tree", "-r", "--format=%(objectmode) %(path)", "main"]).ok().stdout;
    let before = modes();
    agent.guard(&["claim", ONE]).ok();
    assert_eq!(modes(), before);
    forge.git(&["fsck", "--strict"]).ok();
}

#[test]
fn the_remote_is_the_board_branchs_unless_git_config_names_another() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git clone -q --bare . ../fork.git; git remote add fork ../fork.git; git fetch -q fork");
    agent.run("git switch -qc topic fork/main; kanban-guard note 1 -m Upstream");
    agent.run("git config kanban-guard.remote fork; kanban-guard claim 1");
    assert!(landed(&forge, ONE).contains("Upstream") && landed_field(&forge, ONE, "status") == "ready");
    agent.run("git -C ../fork.git grep -q in-progress main");
}

#[test]
fn commits_are_signed_as_git_is_set_to() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true");
    agent.guard(&["claim"]).unjudged("cannot make a signed commit");
    agent.run("ssh-keygen -q -t ed25519 -N '' -f ~/key; kanban-guard claim");
    forge.git(&["cat-file", "commit", "main"]).ok().says("BEGIN SSH SIGNATURE");
}

#[test]
fn a_new_file_is_not_named_after_a_device_of_windows() {
    let settings = "boards:\n  - format: generic\n    path: notes\n    statuses: [open, done]\n";
    let forge = Forge::new();
    forge.seed(&[(".kanban-guard.yaml", settings), ("notes/one.md", "---\ntitle: One\nstatus: open\n---\n")]);
    let lead = forge.checkout("lead");
    for (title, path) in [("Aux", "notes/aux-item.md"), ("Auxin", "notes/auxin.md"), ("COM1", "notes/com1-item.md")] {
        assert_eq!(lead.guard(&["new", title, "--format", "json"]).ok().json()["item"]["path"], path);
    }
    Forge::llm(&[]).checkout("lead").guard(&["sprint", "open", "nul.1"]).unjudged("cannot name a sprint's file");
}
