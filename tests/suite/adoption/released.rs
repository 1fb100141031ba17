//! What users stored with release 0.1.0 keeps working. That binary wrote the fixtures, so they must never be updated.

use super::{JUMP, contents, on_server};
use crate::support::llm::{HELD, ONE, SETTINGS, TWO, path};
use crate::support::{BINARY, Checkout, Forge, write_script};

macro_rules! released {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/release-0.1.0/", $name))
    };
}

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/release-0.1.0");
/// Where the old hooks look first. The binary is gone from there, as after an upgrade.
const OLD_BINARY: &str = "/opt/kanban-guard-0.1.0/kanban-guard";
const OWN_HOOK: &str = "echo my own hook ran";
const EVERY_SETTING: &str = "boards:
  - {format: llm-kanban, path: kanban}
rules: {claim-required: error, body-layout: off}
mode: enforce
since: 4f2a9c1
maintainers: [lead]
actors: {lead: [lead@example.com, forge-login]}
unguarded: [\"salvage/*\", \"release/*\"]
stamp: true
squash: false
strict_pusher: false
";

/// A clone as `install --merge-driver` left it, where there had been a `pre-commit` hook.
fn with_old_hooks(forge: &Forge) -> Checkout<'_> {
    let agent = forge.checkout("agent-a");
    write_script(&agent.dir.join(".git/hooks.before-kanban-guard/pre-commit"), OWN_HOOK);
    agent.run(&format!(
        "mkdir .git/hooks; cd '{FIXTURES}/hooks'; cp pre-commit commit-msg pre-push \"$OLDPWD/.git/hooks\""
    ));
    agent.run("chmod +x .git/hooks/*").write(".git/info/attributes", released!("attributes"));
    agent.git(&["config", "merge.kanban-guard.driver", &format!("{OLD_BINARY} merge-file %O %A %B %P")]).ok();
    agent
}

#[test]
fn old_hooks_guard_and_are_upgraded() {
    let forge = Forge::llm(&[(SETTINGS, released!("settings.yaml"))]);
    let agent = with_old_hooks(&forge);
    agent.assert_guarded();
    agent.guard(&["install", "--merge-driver"]).ok();
    for hook in ["pre-commit", "commit-msg", "pre-push"] {
        assert!(agent.read(&format!(".git/hooks/{hook}")).contains(BINARY), "{hook}");
    }
    assert_eq!(contents(&agent.dir.join(".git/hooks.before-kanban-guard")).len(), 1);
    agent.git(&["config", "merge.kanban-guard.driver"]).says(BINARY);
    agent.assert_guarded();
    agent.note(ONE, "seen").commit_hooked().ok().says("my own hook ran");
}

#[test]
fn old_hooks_are_uninstalled() {
    let forge = Forge::llm(&[]);
    let agent = with_old_hooks(&forge);
    agent.guard(&["uninstall"]).ok();
    assert_eq!(agent.sh("ls .git/hooks*").ok().stdout, "pre-commit\n");
    agent.run("! git config merge.kanban-guard.driver && ! grep -s kanban-guard .git/info/attributes");
    agent.jump_to_done().commit_hooked().ok().says("my own hook ran");
}

#[test]
fn an_old_server_hook_guards_and_is_upgraded_and_uninstalled() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let put_old_hook =
        || agent.run(&format!("cp '{FIXTURES}/hooks/pre-receive' ../server.git/hooks; chmod +x ../server.git/hooks/*"));
    put_old_hook().jump_to_done().commit("Jump").push().refused(JUMP);
    on_server(&forge, &["install", "--server"]).ok();
    assert!(std::fs::read_to_string(forge.hook()).unwrap().contains(BINARY));
    agent.push().refused(JUMP);
    put_old_hook();
    on_server(&forge, &["uninstall"]).ok();
    agent.push().clean();
}

#[test]
fn old_settings_claim_lines_and_overrides_count() {
    for settings in [released!("settings.yaml"), EVERY_SETTING] {
        let forge = Forge::llm_with(&HELD, settings);
        let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
        a.work(released!("work-message")).land().clean();
        lead.sync().remove(&path(TWO)).commit(released!("override-message")).land().warned(&["item-deleted"]);
        forge.wait_minutes(60);
        lead.by("agent-b").claim(ONE).submit("Reclaim").clean();
        a.sync().work(released!("work-message")).land().refused(&["stale-generation"]);
    }
}

#[test]
fn an_old_remembered_claim_is_stamped_and_fenced() {
    let forge = Forge::llm_with(&HELD, "");
    // This author holds nothing, so only the work tree's memory can name the claim.
    let clone = forge.checkout("fleet").with_hooks();
    let work =
        |memory: &str| clone.write(".git/kanban-guard-claim", memory).write("src/x", forge.time(0)).commit_hooked();
    work(released!("remembered-claim")).clean();
    clone.git(&["log", "-1"]).says("Kanban-Claim: WB-001 generation=1 claim=agent-a.1");

    let holder = clone.by("agent-a");
    holder
        .write(".git/kanban-guard-claim", released!("remembered-none"))
        .write("src/y", "code")
        .commit_hooked()
        .clean();
    assert!(!holder.git(&["log", "-1"]).stdout.contains("Kanban-Claim"));

    forge.wait_minutes(60);
    forge.checkout("agent-b").claim(ONE).submit("Reclaim").clean();
    clone.sync();
    work(released!("remembered-claim")).refused(&["stale-generation"]);
}
