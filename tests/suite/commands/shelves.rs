//! What salvage does not publish: what it leaves alone, what it shelves, and how that comes back.

use super::salvage::{overtake, salvaged_files};
use super::{checkout_state, commit_code, landed, salvage_branches};
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge, write_script};

/// agent-a, which ran `before`, claimed WB-001, ran `after` and was overtaken.
fn overtaken_after<'a>(forge: &'a Forge, before: &str, after: &str) -> Checkout<'a> {
    let agent = forge.checkout("agent-a").with_hooks();
    agent.run(&format!("mkdir -p .git/info\n{before}\nkanban-guard claim 1\n{after}"));
    overtake(forge);
    agent
}

fn shelved(agent: &Checkout<'_>, path: &str) -> String {
    agent.sh(&format!("cat .git/salvaged/*/{path}")).ok().stdout
}

fn on_server(forge: &Forge) -> String {
    forge.git(&["log", "--all", "-p"]).ok().stdout
}

fn holds_again(agent: &Checkout<'_>) {
    agent.forge.wait_minutes(61);
    agent.run("kanban-guard reclaim 1");
}

#[test]
fn drafts_and_stashes_stay_on_this_machine_and_come_back() {
    let forge = Forge::llm(&[("old", "old\n"), ("other", "old\n")]);
    let work = "echo STASHED >half; git stash -qu; echo staged >old; git add old; echo EDITED >old
                echo EDITED >other; mkdir dir; echo KEY >dir/id_rsa";
    let agent = overtaken_after(&forge, "", work);
    let before = checkout_state(&agent);
    agent.guard(&["salvage", "--dry-run"]).ok().says("this machine:\n  dir/id_rsa\n  old\n  other\n  1 stash");
    assert_eq!((checkout_state(&agent), salvage_branches(&forge)), (before, String::new()));

    agent.guard(&["salvage"]).ok().says(".git/salvaged/WB-001-").says(":\n  dir/id_rsa\n  old\n  other\n  1 stash");
    assert!(["STASHED", "EDITED", "KEY"].iter().all(|word| !on_server(&forge).contains(word)));
    assert_eq!(agent.sh("git status --porcelain; git stash list").stdout, "");
    assert_eq!(shelved(&agent, "files/old") + &shelved(&agent, "stashes/*/half"), "EDITED\nSTASHED\n");

    // The stash outlives git's own memory of it, and a file that has changed since is not overwritten.
    forge.checkout("lead").write("other", "newer\n").commit("Go on").push().ok();
    holds_again(agent.run("git reflog expire --expire=now --all; git gc -q --prune=now; git pull -q"));
    let adopted = agent.guard(&["adopt", ONE, "--from", &salvage_branches(&forge)]).ok();
    adopted.says("this machine:\n  dir/id_rsa\n  old\n  1 stash").says(":\n  other\n");
    assert_eq!(
        agent.sh("git stash pop >/dev/null; cat old dir/id_rsa half other").ok().stdout,
        "EDITED\nKEY\nSTASHED\nnewer\n"
    );
}

#[test]
fn with_nothing_to_publish_no_branch_is_made() {
    let forge = Forge::llm(&[]);
    let agent = overtaken_after(&forge, "", "echo half >draft");
    let said = agent.note(ONE, "a stale note").run("git add kanban").guard(&["salvage"]).ok().stdout;
    assert!(salvage_branches(&forge).is_empty() && !landed(&forge, ONE).contains("salvaged"));
    assert!(shelved(&agent, &format!("files/{}", path(ONE))).contains("a stale note"));
    holds_again(&agent);
    agent.run(said.split('`').nth(1).unwrap());
    assert_eq!(agent.sh("git status --porcelain").stdout, "?? draft\n");
}

#[test]
fn drafts_are_published_on_request_but_hidden_and_large_files_never() {
    let forge = Forge::llm(&[(".tracked", "old\n"), (".gitignore", "built\n")]);
    let work = "for f in draft built .env .tracked; do echo mine >$f; done; head -c 1048577 /dev/zero >large";
    let agent = overtaken_after(&forge, "", work);
    agent.guard(&["salvage", "--uncommitted"]).ok().says("left on disk: .env and large");
    assert_eq!((salvaged_files(&forge), shelved(&agent, "files/.tracked")), ("draft ".into(), "mine\n".into()));
    assert_eq!(agent.sh("git status --porcelain; cat built").stdout, "?? .env\n?? large\nmine\n");
}

#[test]
fn what_is_older_than_the_claim_is_not_touched() {
    let forge = Forge::llm(&[("readme", "old\n")]);
    let before = "seq 20 >private; echo SECRET >secret; git add -A; git commit -qm Private; echo SECRET >stashed
                  git stash -qu; echo SECRET >salaries.csv; echo SECRET >>readme; echo SECRET >staged; git add staged";
    let after = "echo more >>salaries.csv; echo 21 >>private; git commit -qm 'Build on it' private";
    let agent = overtaken_after(&forge, before, after);
    let state = || agent.sh("git status --porcelain; git stash list").stdout;
    let before = state();
    agent.guard(&["salvage", "--uncommitted"]).ok().says("left alone: readme, salaries.csv and staged");
    assert_eq!((state(), salvaged_files(&forge)), (before, "private ".into()));
    assert_eq!(agent.sh("git log --format=%s origin/main..").stdout, "Private\n");
    assert!(!on_server(&forge).contains("SECRET"));
}

#[test]
fn a_merged_private_branch_is_not_published() {
    let forge = Forge::llm(&[]);
    let before = "git switch -qc private; echo SECRET >secret; git add -A; git commit -qm Private; git switch -q main";
    let agent = overtaken_after(&forge, before, "git merge -q --no-ff --no-edit private");
    commit_code(agent.run("git config core.hooksPath nowhere"), "code");
    agent.guard(&["salvage"]).ok();
    assert!(salvaged_files(&forge) == "code " && agent.read("secret") == "SECRET\n");
}

#[test]
fn edits_to_other_items_stay_even_in_a_commit_of_the_work() {
    let forge = Forge::llm(&[]);
    let agent = overtaken_after(&forge, "", "echo x >first; git add first; git commit -qm First");
    agent.by("agent-c").claim(TWO).commit("Claim WB-002");
    agent.note(TWO, "in passing").write("second", "").commit("Both\n\nKanban-Claim: WB-001 generation=1");
    agent.note(TWO, "not committed").guard(&["salvage", ONE]).ok();
    assert_eq!(salvaged_files(&forge), "first second ");
    let left = agent.sh("git log --format=%B origin/main..; git status --porcelain").stdout;
    assert_eq!(left, format!("Both\n\nClaim WB-002\n\n M {}\n", path(TWO)));
}

#[test]
fn whatever_is_in_the_way_is_shelved() {
    let forge = Forge::llm(&[(".env", "example\n"), ("data", "file\n"), ("skipped", "old\n")]);
    let work = "git config filter.strip.clean 'sed /OUTPUT/d'; echo 'notebook filter=strip' >.git/info/attributes
                printf '.env\\nlocal.ini\\n' >.gitignore; git rm -q --cached .env; echo new >skipped
                printf 'code\\nOUTPUT\\n' >notebook; git add -A; git commit -qm Work
                echo KEY >.env; echo PASSWORD >local.ini; echo kept >>.git/info/exclude; echo x >kept
                git update-index --skip-worktree skipped; echo mine >skipped
                rm data; git init -q data; git -C data commit -q --allow-empty -m Nested";
    let agent = overtaken_after(&forge, "", work);
    agent.guard(&["salvage"]).ok().says(":\n  .env\n  data\n  local.ini\n  notebook\n  skipped\n");
    let kept = ["files/.env", "files/local.ini", "files/notebook", "files/skipped"].map(|it| shelved(&agent, it));
    assert_eq!(kept.concat(), "KEY\nPASSWORD\ncode\nOUTPUT\nmine\n");
    assert_eq!(agent.sh("git status --porcelain; cat .env data skipped kept").stdout, "example\nfile\nold\nx\n");

    holds_again(&agent);
    agent.guard(&["adopt", ONE, "--from", &salvage_branches(&forge)]).ok();
    assert_eq!(agent.sh("cat .env; git -C data log --format=%s; ls .git | grep salvaged").stdout, "KEY\nNested\n");
}

#[test]
fn another_work_trees_stash_stays() {
    let forge = Forge::llm(&[]);
    let other = "git worktree add -q ../other; cd ../other; echo x >theirs; git stash -qu";
    let agent = overtaken_after(&forge, "", &format!("echo x >ours; git stash -qu; {other}"));
    agent.guard(&["salvage"]).ok().says("1 stash");
    assert!(agent.sh("git stash list").stdout.starts_with("stash@{0}: WIP on other"));
}

#[test]
fn what_an_unfinished_merge_has_stashed_does_not_come_back_with_the_next_commit() {
    let forge = Forge::llm(&[("a", "old\n")]);
    let agent = overtaken_after(&forge, "", "echo x >code; git add code; git commit -qm Code; echo draft >a");
    agent
        .run("git fetch -q; git merge -q --autostash --no-commit origin/main")
        .guard(&["salvage"])
        .ok()
        .says("1 stash");
    agent.run("git commit -q --allow-empty -m Next");
    assert_eq!(agent.read("a") + &shelved(&agent, "stashes/*/a"), "old\ndraft\n");
}

#[test]
fn a_file_that_the_format_moves_is_still_the_items_own() {
    let forge = Forge::new();
    forge.seed(&[("backlog/AGENTS.md", "## Backend\n"), ("backlog/todo/export.md", "# Export\n")]);
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard claim; echo x >code; git add code; git commit -qm Code; mkdir backlog/done");
    agent.run("git mv backlog/doing/export.md backlog/done/").commit("Finish");
    forge.wait_minutes(30 * 24 * 60);
    forge.checkout("agent-b").run("kanban-guard reclaim export");
    agent.guard(&["salvage"]).ok();
    assert_eq!(agent.sh("git log --format=%s origin/main..; git status --porcelain").stdout, "");
}

#[test]
fn a_salvage_that_cannot_change_the_checkout_is_finished_by_the_next() {
    let forge = Forge::llm(&[("a", "old\n")]);
    let agent = overtaken_after(&forge, "", "echo work >a; git commit -qam Work; echo x >draft; touch .git/index.lock");
    let before = checkout_state(&agent);
    agent.guard(&["salvage"]).unjudged("index.lock exists");
    assert_eq!(checkout_state(&agent), before);
    agent.run("rm .git/index.lock; kanban-guard salvage; kanban-guard salvage 1");
    assert_eq!((salvaged_files(&forge), shelved(&agent, "files/draft")), ("a ".into(), "x\n".into()));
}

/// Git LFS need not be installed, so a script stands in for it.
#[test]
fn lfs_content_is_sent_before_its_pointer() {
    let forge = Forge::llm(&[]);
    let pointer = "echo 'version https://git-lfs.github.com/spec/v1' >m.bin; git add -A; git commit -qm Model";
    let agent = overtaken_after(&forge, "git config filter.lfs.clean cat", pointer);
    let lfs = forge.home().join("shim/git-lfs");
    write_script(&lfs, "echo 'over quota' >&2; exit 2");
    agent.sh("PATH=~/shim:$PATH kanban-guard salvage").unjudged("over quota");
    assert!(salvage_branches(&forge).is_empty() && agent.dir.join("m.bin").exists());
    write_script(&lfs, "echo \"$@\" >~/asked");
    let head = agent.head();
    agent.sh("PATH=~/shim:$PATH kanban-guard salvage; cat ~/asked").ok().says(&format!("push -- origin {head}"));
}
