//! Who did it: authors as handles, and the pusher that a forge has authenticated.

use super::MAINTAINED;
use crate::support::llm::{ONE, SETTINGS};
use crate::support::{Checkout, Forge, Ran};

const GATE: [&str; 1] = ["acceptance-required"];
const OWN_VARIABLE: &str = "KANBAN_GUARD_PUSHER";

fn gated(settings: &str) -> Forge {
    let fields = [("status", "in-review"), ("requires_acceptance", "true"), ("acceptance_owner", "product")];
    Forge::llm_with(&fields, &format!("{MAINTAINED}{settings}"))
}

impl Checkout<'_> {
    fn accept(&self) -> &Self {
        self.close(ONE).set(ONE, &[("accepted_by", "product")])
    }

    /// A server on the same machine inherits the environment of the push.
    fn push_as(&self, variable: &str, login: &str, branch: &str) -> Ran {
        self.sh(&format!("{variable}={login} git push -q origin HEAD:refs/heads/{branch}"))
    }
}

#[test]
fn an_author_maps_by_the_settings_by_name_or_by_address() {
    let forge = gated("actors: {product: [po@example.org, The Owner]}");
    let clone = forge.checkout("anyone");
    clone.accept().commit("Accept WB-001");
    let by = |author: &str| {
        clone.run(&format!("git commit -q --amend --no-edit --author '{author}'")).guard(&["check-range"])
    };
    for author in
        ["X <PO@example.org>", "the owner <x@example.org>", "Product <x@example.org>", "X <product@example.net>"]
    {
        by(author).clean();
    }
    for author in ["X <po@example.net>", "Products <x@product>", "agent-a <product@example.net>"] {
        by(author).refused(&GATE);
    }
}

#[test]
fn each_forge_names_the_pusher() {
    let forge = gated("");
    let forger = forge.checkout("product");
    forger.accept().commit("Accept WB-001");
    for variable in [OWN_VARIABLE, "GITEA_PUSHER_NAME", "GL_USERNAME", "GITHUB_USER_LOGIN", "BB_USER_NAME", "GL_USER"] {
        forger.push_as(variable, "agent-a", "main").refused(&GATE).says("agent-a pushed it");
    }
    forger.push_as("GL_USERNAME=agent-a KANBAN_GUARD_PUSHER", "product", "main").clean();
}

#[test]
fn an_unmapped_pusher_proves_nothing_unless_the_settings_are_strict() {
    for (settings, pusher, passes) in [
        ("", "lead", true),
        ("", "deploy-key", true),
        ("strict_pusher: true", "deploy-key", false),
        ("strict_pusher: true\nactors: {product: [po-login]}", "po-login", true),
    ] {
        let forge = gated(settings);
        let owner = forge.checkout("product");
        owner.work("Code needs no authority").push_as(OWN_VARIABLE, pusher, "main").clean();
        let ran = owner.accept().commit("Accept WB-001").push_as(OWN_VARIABLE, pusher, "main");
        if passes {
            ran.clean()
        } else {
            ran.refused(&GATE).says("actors:")
        };
    }
}

#[test]
fn the_pusher_answers_only_for_commits_that_no_guarded_branch_held() {
    let forge = gated("");
    let owner = forge.checkout("product");
    owner.accept().commit("Accept WB-001").push_as(OWN_VARIABLE, "agent-a", "salvage/forged").clean();
    for branch in ["main", "topic"] {
        owner.push_as(OWN_VARIABLE, "agent-a", branch).refused(&GATE);
    }
    owner.push_as(OWN_VARIABLE, "product", "topic").clean();
    forge.checkout("agent-a").merge("origin/topic", |_| ()).push_as(OWN_VARIABLE, "agent-a", "main").clean();
}

#[test]
fn policy_changes_and_overrides_need_a_maintainers_push() {
    let forge = gated("");
    let lead = forge.checkout("lead");
    lead.append(SETTINGS, "mode: warn")
        .commit("Relax")
        .push_as(OWN_VARIABLE, "agent-a", "main")
        .refused(&["policy-change"]);
    lead.sync().remove("kanban/stories/WB-002.md").commit("Purge\n\nKanban-Override: item-deleted it held a password");
    lead.push_as(OWN_VARIABLE, "agent-a", "main").refused(&["item-deleted", "override-denied"]);
    lead.push_as(OWN_VARIABLE, "lead", "main").warned(&["item-deleted"]);
}

#[test]
fn lifting_a_gate_needs_the_owners_or_a_maintainers_push() {
    let forge = gated("");
    let owner = forge.checkout("product");
    owner.set(ONE, &[("requires_acceptance", "false")]).commit("Lift the gate");
    owner.push_as(OWN_VARIABLE, "agent-a", "main").refused(&GATE);
    owner.push_as(OWN_VARIABLE, "lead", "main").clean();
}

#[test]
fn a_flood_of_findings_does_not_hide_the_pusher() {
    let forge = gated("");
    let lines = ["x"; 100].into_iter().chain(["override-denied because", "policy-change because"]);
    let lines: String = lines.map(|line| format!("\nKanban-Override: {line}")).collect();
    let lead = forge.checkout("lead");
    lead.append(SETTINGS, "mode: warn").commit(&format!("Relax\n{lines}"));
    assert_eq!(lead.push_as(OWN_VARIABLE, "agent-a", "main").code, 1);
}

#[test]
fn a_force_push_that_git_turns_down_vouches_for_no_other_branch() {
    let forge = gated("");
    let lead = forge.checkout("lead");
    forge.checkout("agent-a").note(ONE, "a remark").submit("Remark").clean();
    forge.git(&["config", "receive.denyNonFastForwards", "true"]).ok();
    lead.append(SETTINGS, "mode: warn").commit("Relax").run("git branch forged");
    lead.run("git fetch -q; git read-tree -u --reset origin/main").commit("Put it all back");
    lead.sh(&format!("{OWN_VARIABLE}=agent-a git push -q origin +HEAD:main forged"))
        .refused(&["board-rewound", "policy-change"]);
}

#[test]
fn an_old_override_is_not_replayed_from_a_side_branch() {
    let forge = gated("");
    let lead = forge.checkout("lead");
    lead.commit("Purge\n\nKanban-Override: board-rewound it held a password")
        .push_as(OWN_VARIABLE, "lead", "kept")
        .ok();
    forge.checkout("agent-a").note(ONE, "a remark").submit("Remark").clean();
    let force = |pusher: &str| lead.sh(&format!("{OWN_VARIABLE}={pusher} git push -q --force origin HEAD:main"));
    force("agent-a").refused(&["board-rewound", "override-denied"]);
    force("lead").warned(&["board-rewound"]);
}
