//! A forge's noreply address stands for its login.

use crate::support::llm::{HELD, NO_CLAIM, ONE, SETTINGS};
use crate::support::{Checkout, Forge, Ran};

const FORMS: [&str; 4] = [
    "777+LOGIN@users.noreply.github.com",
    "777-LOGIN@users.noreply.gitlab.com",
    "777-LOGIN@users.noreply.git.example.com",
    "777+LOGIN@noreply.gitea.example.com",
];

fn judged_as(checkout: &Checkout<'_>, email: &str) -> Ran {
    checkout.run("git add -A").git(&["commit", "-qm", "Change", &format!("--author=Some One <{email}>")]).ok();
    let ran = checkout.guard(&["check-range"]);
    checkout.run("git reset -q --hard origin/main");
    ran
}

#[test]
fn a_login_holds_an_agent_to_the_rules() {
    let forge = Forge::llm_with(&HELD, "");
    let clone = forge.checkout("someone");
    let release = |email: &str| judged_as(clone.set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]), email);
    for form in FORMS {
        release(&form.replace("LOGIN", "Agent-B")).refused(&["not-holder"]);
        release(&form.replace("LOGIN", "agent-a")).clean();
    }
    release("777+agent-b@example.com").warned(&["not-holder"]);
}

#[test]
fn a_login_has_authority_only_through_actors() {
    let gated = [("status", "in-review"), ("requires_acceptance", "true")];
    let forge = Forge::llm_with(&gated, "maintainers: [lead]\nactors: {lead: [forge-login]}\n");
    let clone = forge.checkout("someone");
    let change_rules = |email: &str| judged_as(clone.append(SETTINGS, "stamp: false\n"), email);
    let accept = |email: &str| judged_as(clone.by("lead").close(ONE).set(ONE, &[("accepted_by", "lead")]), email);
    for form in &FORMS[..2] {
        let (listed, namesake) = (form.replace("LOGIN", "forge-login"), form.replace("LOGIN", "lead"));
        change_rules(&listed).clean();
        accept(&listed).clean();
        change_rules(&namesake).refused(&["policy-change"]).says("actors:");
        accept(&namesake).refused(&["acceptance-required"]).says("actors:");
    }
}
