//! `.kanban-guard.yaml`: its keys, where it is read from, and who may change it.

use super::{MAINTAINED, SCHEMA, held};
use crate::support::Forge;
use crate::support::llm::{FIXTURE, ONE, SETTINGS, TWO, path, story};

const ILLEGAL: [&str; 1] = ["illegal-transition"];
const POLICY: [&str; 1] = ["policy-change"];
const INVALID: [&str; 1] = ["config-invalid"];

#[test]
fn a_misspelt_setting_is_refused_with_the_right_spelling() {
    let forge = held();
    let lead = forge.checkout("lead");
    lead.append(SETTINGS, "rules: {claim-requierd: error}\n").attempt().refused(&INVALID).snapshot("config-invalid");
    for (text, says) in [
        ("sqash: true", "write `squash`"),
        ("rules: {body-layout: warn}", "write `warning`"),
        ("mode: lax", "`enforce` or `warn`"),
        ("since: main", "a commit id"),
        ("stamp: sometimes", "`true` or `false`"),
        ("boards: [{format: llm-kanbn}]", "write `llm-kanban`"),
        ("boards: [{format: llm-kanban, path: ../kanban}]", "inside the repository"),
        ("actors: [", "cannot be read"),
    ] {
        lead.append(SETTINGS, text).attempt().refused(&INVALID).says(says);
    }
}

#[test]
fn boards_may_stand_anywhere_and_only_listed_ones_count() {
    let other = "services/api/kanban/stories/API-1.md";
    let settings = "boards: [{format: llm-kanban, path: services/api/kanban/}]";
    let forge = Forge::llm(&[(other, &story("API-1", &[])), (SETTINGS, settings)]);
    let a = forge.checkout("agent-a");
    a.replace(other, "status: ready", "status: in-review").attempt().refused(&ILLEGAL).says(other);
    a.jump(ONE, "Jump").land().clean();
}

#[test]
fn a_rule_has_the_level_that_the_settings_give_it() {
    let forge = Forge::llm_with(&[], "rules: {illegal-transition: warning, item-deleted: off, body-layout: error}");
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("status", "in-review")]).attempt().warned(&ILLEGAL);
    a.remove(&path(ONE)).attempt().clean();
    a.append(&path(ONE), "- undated\n").attempt().refused(&["body-layout"]);
}

#[test]
fn warn_mode_reports_everything_and_refuses_nothing() {
    let forge = Forge::llm_with(&[], "mode: warn");
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("status", "in-review")]).remove(&path(TWO)).submit("Jump").warned(&[ILLEGAL[0], "item-deleted"]);
    a.push_to("+HEAD~:main").warned(&["board-rewound"]);
}

#[test]
fn unguarded_replaces_the_default_and_never_covers_the_board_branch() {
    let forge = Forge::llm_with(&[], "unguarded: [\"wip-*\", main]");
    let a = forge.checkout("agent-a");
    a.jump(ONE, "Jump").push_to("HEAD:refs/heads/wip-1").clean();
    a.push_to("HEAD:refs/heads/salvage/1").refused(&ILLEGAL);
    a.land().refused(&ILLEGAL);
}

#[test]
fn since_spares_old_history_but_not_in_the_push_that_sets_it() {
    let forge = held();
    let lead = forge.checkout("lead");
    let old = lead.jump(TWO, "Jump").head();
    lead.append(SETTINGS, &format!("since: {}\n", &old[..7])).commit("Start here").land().refused(&ILLEGAL);
    lead.guard(&["check-range", "HEAD"]).clean().says("Checked 1 commit ");
    lead.remove(&path(TWO)).commit("Delete").guard(&["check-range", "HEAD"]).refused(&["item-deleted"]);
}

#[test]
fn only_a_maintainer_changes_the_rules() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.append(SETTINGS, "rules: {claim-held: off}\n")
        .commit("Get green")
        .land()
        .refused(&POLICY)
        .snapshot("policy-change");
    a.sync().write(SETTINGS, "maintainers: [lead, agent-a]").attempt().refused(&POLICY);
    a.append(SETTINGS, "actors: {lead: [agent-a@example.com]}").attempt().refused(&POLICY);
    a.remove(SETTINGS).attempt().refused(&POLICY);
    for emptied in ["boards: []", "unguarded: []", "actors: {product: []}"] {
        a.append(SETTINGS, emptied).attempt().refused(&POLICY);
    }
    a.replace(SCHEMA, "claims: 1", "claims: 9").attempt().refused(&POLICY);
    a.append("kanban/agents.yaml", "  - agent-d\n").attempt().refused(&POLICY);
    a.append(SETTINGS, "# Ask before you change this.\n").append(SCHEMA, "theme: dark\n").attempt().clean();
    a.by("lead").append(SETTINGS, "squash: true").replace(SCHEMA, "claims: 1", "claims: 9").attempt().clean();
}

#[test]
fn the_local_hooks_do_not_let_a_commit_switch_off_its_own_refusal() {
    let forge = held();
    let a = forge.checkout("agent-a");
    for loosening in ["mode: warn", "rules: {policy-change: off}"] {
        a.append(SETTINGS, loosening).attempt().refused(&POLICY);
    }
}

#[test]
fn a_push_cannot_loosen_the_rules_it_is_judged_by() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    for loosening in ["mode: warn", "rules: {illegal-transition: off}", "boards: []", "unguarded: ['*']"] {
        a.sync().write(SETTINGS, loosening).commit("Get green").guard(&["check-range"]).warned(&POLICY);
        a.jump(ONE, "Jump").land().refused(&ILLEGAL);
        a.land_on("topic").refused(&ILLEGAL);
    }
}

#[test]
fn on_a_first_push_each_commits_parent_says_who_the_maintainers_are() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    FIXTURE.iter().for_each(|(file, text)| _ = lead.write(file, text));
    lead.write(SETTINGS, MAINTAINED).commit("Set up the board");
    lead.by("agent-a").write(SETTINGS, "maintainers: [agent-a]").commit("Take charge").land().refused(&POLICY);
    lead.run("git commit -q --amend --no-edit --reset-author").land().clean();
}

#[test]
fn the_administrators_file_wins_key_by_key() {
    let forge = Forge::llm_with(&[], "mode: warn\nrules: {item-deleted: off}");
    let (a, overlay) = (forge.checkout("agent-a"), forge.home().join("admin.yaml"));
    std::fs::write(&overlay, format!("mode: enforce\n{MAINTAINED}")).unwrap();
    let overlay = overlay.to_str().unwrap();
    forge.git(&["config", "kanban-guard.config", overlay]).ok();
    a.remove(&path(TWO)).commit("Delete").push().clean();
    a.jump(ONE, "Jump").push().refused(&ILLEGAL);
    a.guard(&["check-range"]).warned(&ILLEGAL);
    a.guard(&["check-range", "--config", overlay]).refused(&ILLEGAL);
    a.sync().append(SETTINGS, "\nmaintainers: [agent-a]").commit("Take charge").push().refused(&POLICY);
    a.guard(&["check-range", "--config", "absent.yaml"]).unjudged("absent.yaml");
}

#[test]
fn broken_settings_let_only_their_mending_pass() {
    let forge = Forge::llm_with(&[], "mode: warn\nsqash: true");
    let a = forge.checkout("agent-a");
    a.work("Code").land().refused(&INVALID);
    a.write(SETTINGS, "mode: warn").commit("Mend the settings").jump(ONE, "Jump").land().refused(&ILLEGAL);
    a.run("git reset -q --hard HEAD~").land().warned(&POLICY);
}

#[test]
fn a_misspelt_board_does_not_switch_the_guard_off_in_silence() {
    let forge = Forge::llm(&[(SETTINGS, MAINTAINED)]);
    let lead = forge.checkout("lead");
    let (real, other) = ("{format: llm-kanban, path: kanban}", "{format: llm-kanban, path: kanbn}");
    lead.append(SETTINGS, &format!("boards: [{real}, {other}]")).guard(&["check"]).warned(&["config-invalid"]);
    lead.attempt().clean();
    lead.append(SETTINGS, &format!("boards: [{other}]")).attempt().warned(&["config-invalid"]).says("at kanbn/");
}
