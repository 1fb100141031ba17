//! Handing stale work over, and taking it up.

use super::{checkout_state, commit_code, landed, salvage_branches};
use crate::support::llm::{ONE, TWO};
use crate::support::{Checkout, Forge, write_script};

/// agent-a on `branch` with one commit of work on WB-001, and agent-b, which has reclaimed that story.
fn overtaken<'a>(forge: &'a Forge, branch: &str) -> (Checkout<'a>, Checkout<'a>) {
    let old = forge.checkout("agent-a").with_hooks();
    commit_code(old.run(&format!("kanban-guard claim 1; git checkout -qB {branch}")), "first");
    (old, overtake(forge))
}

/// agent-b, which has reclaimed WB-001.
pub fn overtake(forge: &Forge) -> Checkout<'_> {
    forge.wait_minutes(61);
    let new = forge.checkout("agent-b").with_hooks();
    new.run("kanban-guard reclaim 1");
    new
}

pub fn salvaged_files(forge: &Forge) -> String {
    forge.git(&["diff", "--name-only", &format!("main...{}", salvage_branches(forge))]).ok().stdout.replace('\n', " ")
}

#[test]
fn stale_work_reaches_the_new_holder_and_secrets_stay_home() {
    let forge = Forge::llm(&[("old", "old\n"), (".gitignore", "built\n")]);
    let (old, new) = overtaken(&forge, "main");
    old.run("echo staged >old; git add old; echo edited >old; echo x >built; echo secret >.env");
    old.write("dir/new file", "half\n").write("large", vec![0; (1 << 20) + 1]).note(ONE, "a stale note");
    let before = checkout_state(&old);
    old.guard(&["salvage", "--uncommitted", "--dry-run"]).ok().says("  dir/new file\n");
    assert_eq!((checkout_state(&old), salvage_branches(&forge)), (before, String::new()));

    old.guard(&["salvage", "--uncommitted"]).ok().says("with 3 changed files:").says("left on disk: .env and large");
    let branch = salvage_branches(&forge);
    assert!(landed(&forge, ONE).ends_with(&format!("agent-a: salvaged unfinished work to {branch}\n")));
    assert_eq!(forge.git(&["show", &format!("{branch}~:old")]).stdout, "staged\n");
    assert_eq!(old.sh("git status --porcelain; cat old built").stdout, "?? .env\n?? large\nold\nx\n");
    old.run("kanban-guard claim");
    assert!(commit_code(&old, "next").contains(TWO));
    old.run("git pull -q --rebase; git push -q");

    new.guard(&["salvage", ONE]).unjudged("kanban-guard adopt WB-001 --from");
    old.guard(&["adopt", ONE, "--from", &branch]).unjudged("you do not hold WB-001");
    new.write("old", "mine\n").guard(&["adopt", ONE, "--from", &branch]).unjudged("old has local edits");
    new.run("git checkout -q old").guard(&["adopt", "1", "--from", &branch]).ok().says("changes 3 files");
    new.guard(&["adopt", ONE, "--from", &branch]).ok().says("has all the work");
    new.git(&["log", "-1", "--format=%B"]).says("- Add first (agent-a)").says("Kanban-Claim: WB-001 generation=2");
    new.run("git pull -q --rebase; git push -q; grep -q edited old");
    assert!(!landed(&forge, ONE).contains("a stale note"));
}

#[test]
fn work_under_another_claim_stays() {
    let forge = Forge::llm(&[]);
    let (old, _) = overtaken(&forge, "main");
    commit_code(old.run("kanban-guard adopt --none; kanban-guard claim 2"), "second");
    old.write("third", "").commit("Late\n\nKanban-Claim: WB-001 generation=1").write("second", "in hand");
    old.guard(&["salvage", ONE]).ok();
    assert_eq!(salvaged_files(&forge), "first third ");
    assert_eq!(old.sh("git log --format=%s origin/main..; git status --porcelain").stdout, "Add second\n M second\n");
    old.run("kanban-guard heartbeat; git commit -qam More; git pull -q --rebase; git push -q");
}

#[test]
fn a_branch_is_not_rewound_below_what_it_has_pushed() {
    let forge = Forge::llm(&[]);
    let (old, _) = overtaken(&forge, "topic");
    let pushed = forge.unguarded(|| old.run("git push -q --no-verify -u origin topic").head());
    old.write("second", "").commit("Unstamped");
    old.guard(&["salvage"]).ok().says("Start a new one");
    assert_eq!((old.head(), salvaged_files(&forge)), (pushed, "first second ".into()));
}

#[test]
fn a_merge_of_the_board_branch_is_kept() {
    let forge = Forge::llm(&[]);
    let (old, _) = overtaken(&forge, "topic");
    let merged = forge.tip("main");
    old.merge("origin/main", |_| {}).guard(&["salvage"]).ok();
    assert_eq!((old.head(), salvaged_files(&forge)), (merged, "first ".into()));
}

#[test]
fn an_unfinished_merge_goes_along() {
    let forge = Forge::llm(&[]);
    let (old, _) = overtaken(&forge, "topic");
    old.run("git fetch -q; git merge -q --no-commit origin/main")
        .run("echo half >draft; git add draft; kanban-guard salvage");
    assert_eq!(salvaged_files(&forge), "draft first ");
    old.run("test ! -e .git/MERGE_HEAD; test ! -e first; test -z \"$(git status --porcelain)\"");
}

#[test]
fn nothing_leaves_the_checkout_until_all_has_landed() {
    let forge = Forge::llm(&[]);
    let (old, new) = overtaken(&forge, "topic");
    let before = checkout_state(old.run("echo half >draft; git add draft"));
    for refused in ["refs/heads/salvage/*", "refs/heads/main"] {
        write_script(&forge.server.join("hooks/update"), &format!("case $1 in {refused}) exit 1;; esac"));
        old.guard(&["salvage"]).unjudged("hook declined");
        assert_eq!(checkout_state(&old), before);
    }
    forge.wait_minutes(1);
    old.run("rm ../server.git/hooks/update; kanban-guard salvage");
    assert_eq!(salvaged_files(&forge), "draft first ");
    old.guard(&["salvage", ONE]).ok().says("no work on WB-001");

    let branch = salvage_branches(&forge);
    commit_code(&new, "draft");
    let before = checkout_state(&new);
    new.guard(&["adopt", ONE, "--from", &branch]).unjudged("git merge --squash");
    assert_eq!(checkout_state(&new), before);
    forge.wait_minutes(61);
    forge.checkout("agent-c").guard(&["reclaim", ONE]).ok().says(&format!("adopt WB-001 --from {branch}"));
}

#[test]
fn whoever_never_held_the_item_loses_only_the_stale_merge() {
    let forge = Forge::llm(&[]);
    let (old, _) = overtaken(&forge, "topic");
    forge.unguarded(|| old.run("git push -q --no-verify origin topic"));
    let lead = forge.checkout("lead").with_hooks();
    commit_code(&lead, "own");
    let before = checkout_state(lead.write("notes", "mine"));
    for id in [ONE, TWO] {
        lead.guard(&["salvage", id]).ok().says("You never held it");
        assert_eq!((checkout_state(&lead), salvage_branches(&forge)), (before.clone(), String::new()));
    }
    lead.run("git merge -q --no-verify --no-edit origin/topic").guard(&["salvage", ONE]).ok();
    assert_eq!(salvaged_files(&forge), "first ");
    assert_eq!(lead.sh("git log --format=%s origin/main..; git status --porcelain").stdout, "Add own\n?? notes\n");
}

#[test]
fn a_former_holder_is_known_from_history_once_the_claim_is_forgotten() {
    let forge = Forge::llm(&[]);
    let (old, new) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    old.run("kanban-guard claim 1; kanban-guard release");
    new.run("kanban-guard claim 1");
    old.run("echo half >draft; git add draft; kanban-guard salvage 1");
    assert_eq!(salvaged_files(&forge), "draft ");
}

#[test]
fn salvaging_again_makes_no_poorer_copy_and_names_the_branch_with_the_work() {
    let forge = Forge::llm(&[]);
    let (old, _) = overtaken(&forge, "topic");
    forge.unguarded(|| old.run("git push -q --no-verify -u origin topic"));
    old.write("second", "").commit("Unstamped");
    old.run("git switch -q main; kanban-guard claim 2").guard(&["salvage", ONE]).ok().says("git switch topic");
    old.run("kanban-guard release; git switch -q topic; kanban-guard salvage 1; kanban-guard salvage 1");
    assert_eq!(salvaged_files(&forge), "first second ");
}
