//! What cannot be judged exits 2 with its cause, and never passes.

use super::fed;
use crate::support::llm::{ONE, SETTINGS, TWO, path};
use crate::support::{BINARY, Checkout, Forge, ZERO};

fn with_history() -> Forge {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.claim(ONE).commit("Claim").review(ONE).commit("Review").close(ONE).commit("Close").land().clean();
    forge.git(&["config", "uploadpack.allowFilter", "true"]).ok();
    forge
}

fn cloned_with<'a>(forge: &'a Forge, options: &str) -> Checkout<'a> {
    let checkout = forge.checkout("agent-b");
    checkout.run(&format!("rm -rf .git kanban; git clone -q {options} \"file://$HOME/server.git\" ."));
    checkout
}

/// Runs the commands of an error's help.
fn follow_hint(checkout: &Checkout<'_>, args: &[&str]) {
    let report = checkout.guard(&[args, &["--format", "json"]].concat()).json();
    assert_eq!(report["ok"], false);
    let commands: Vec<&str> =
        report["error"]["help"].as_str().unwrap().lines().filter(|line| line.starts_with("    ")).collect();
    checkout.run(&commands.join("\n")).guard(args).clean();
}

#[test]
fn a_shallow_clone_is_no_import() {
    let forge = with_history();
    let ci = cloned_with(&forge, "--depth=2");
    ci.guard(&["check-range", "HEAD~..HEAD"]).clean();
    ci.guard(&["check-range", "HEAD~3..HEAD"]).unjudged("git fetch --unshallow");
    ci.guard(&["check-range", "HEAD"]).unjudged("this shallow clone ends at");
    follow_hint(&ci, &["check-range", "HEAD"]);
}

#[test]
fn a_shallow_clone_still_commits_and_pushes() {
    let forge = with_history();
    let agent = cloned_with(&forge, "--depth=1").with_hooks();
    agent.claim(TWO).sh("git commit -qam Claim; git push -q").clean();
}

#[test]
fn a_blobless_clone_that_may_not_fetch() {
    let forge = with_history();
    let ci = cloned_with(&forge, "--filter=blob:none");
    let judge = || ci.sh("GIT_NO_LAZY_FETCH=1 kanban-guard check-range HEAD");
    let said = judge().unjudged("partial clone").text();
    said.lines().filter(|line| line.trim_start().starts_with("git ")).for_each(|command| _ = ci.run(command));
    judge().ok();
}

#[test]
fn corrupt_and_missing_objects() {
    for revision in ["HEAD~", "HEAD~:kanban/stories", &format!("HEAD~:{}", path(ONE))] {
        let forge = with_history();
        let clone = forge.checkout("lead");
        let id = clone.id(revision);
        let file = format!(".git/objects/{}/{}", &id[..2], &id[2..]);
        clone
            .run(&format!("rm -f {file}"))
            .guard(&["check-range", "HEAD"])
            .unjudged(&format!("object {id} is not in this repository"));
        clone
            .write(&file, "x\u{1}garbage")
            .guard(&["check-range", "HEAD"])
            .unjudged(&format!("object {id} is corrupt"));
    }
}

#[test]
fn a_damaged_pack_never_passes_for_another_history() {
    let forge = with_history();
    let clone = forge.checkout("lead");
    clone.set(TWO, &[("status", "in-review")]).commit("Jump").run("git repack -adq; chmod u+w .git/objects/pack/*");
    let pack = clone.sh("ls .git/objects/pack/*.pack").ok().stdout.trim().to_owned();
    let whole = std::fs::read(clone.dir.join(&pack)).unwrap();
    let mut unjudged = 0;
    for at in (12..whole.len() - 20).step_by(37) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x55;
        let ran = clone.write(&pack, damaged).guard(&["check-range", "HEAD"]);
        assert!([1, 2].contains(&ran.code) && !ran.stderr.contains("internal error"), "byte {at}: {ran:?}");
        unjudged += usize::from(ran.code == 2);
    }
    assert!(unjudged > 20, "{unjudged}");
}

#[test]
fn a_tree_that_names_the_board_twice() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let honest = agent.id("HEAD:kanban");
    let jumped = agent.set(ONE, &[("status", "in-review")]).commit("Jump").id("HEAD:kanban");
    let tree = agent.sync().store_tree([("40000", "kanban", &*honest), ("40000", "kanban", &*jumped)]);
    let pushed = agent.push_to(&format!("{}:refs/heads/main", agent.commit_of(&tree))).says("two entries of one name");
    assert_eq!(pushed.code, 1);
}

#[test]
fn malformed_standard_input() {
    let forge = Forge::llm(&[]);
    let clone = forge.checkout("lead");
    let (tip, absent) = (clone.head(), "1".repeat(40));
    let receive = |input: &str| fed(forge.command(BINARY, &forge.server, "admin").arg("pre-receive"), input.as_bytes());
    for input in [
        "nonsense\n",
        &format!("{tip} {tip}\n"),
        &format!("{tip} 123 refs/heads/main\n"),
        &format!("{tip} {tip} main\n"),
    ] {
        receive(input).unjudged("not `OLD NEW REF`");
    }
    receive(&format!("{tip} {absent} refs/heads/main\n")).unjudged(&absent);
    receive(&format!("{ZERO} {} refs/heads/topic\n", "1".repeat(64))).unjudged("not `OLD NEW REF`");
    receive(&format!("{0} {0} refs/heads/main\n", "1".repeat(64))).unjudged("is not in this repository");
    receive("").clean();
    fed(clone.command(BINARY).args(["pre-push", "origin", "url"]), b"HEAD \xff\n").unjudged("standard input");
}

#[test]
fn a_false_old_value_for_the_board_branch_shields_no_other_branch() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let jump = agent.write(SETTINGS, "mode: warn").set(TWO, &[("status", "in-review")]).commit("Jump").head();
    agent.push_to("HEAD:refs/tags/jump").clean();
    let input = format!("{ZERO} {jump} refs/heads/main\n{ZERO} {jump} refs/heads/topic\n");
    fed(forge.command(BINARY, &forge.server, "admin").arg("pre-receive"), input.as_bytes())
        .refused(&["illegal-transition"]);
}

#[test]
fn outside_a_repository() {
    let forge = Forge::new();
    let mut command = forge.command(BINARY, forge.home(), "lead");
    crate::support::Ran::of(command.arg("check").env("GIT_CEILING_DIRECTORIES", forge.home().parent().unwrap()))
        .unjudged("no git repository");
}
