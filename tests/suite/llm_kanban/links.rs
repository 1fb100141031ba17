//! Rules that span stories.

use crate::support::Forge;
use crate::support::llm::{DONE, ONE, TWO, path, story};

#[test]
fn references_name_other_stories_that_exist() {
    let forge = Forge::llm(&[(&path("WB-003"), &story("WB-003", &[("type", "epic")]))]);
    let (a, rule) = (forge.checkout("agent-a"), ["dangling-reference"]);
    a.set(ONE, &[("depends_on", "[WB-002, WB-020]")]).attempt().refused(&rule).snapshot("dangling-reference");
    for field in [("depends_on", "[WB-001]"), ("epic", "WB-020"), ("epic", ONE), ("epic", TWO)] {
        a.set(ONE, &[field]).attempt().refused(&rule);
    }
    for successor in ["WB-020", ONE] {
        a.set(ONE, &DONE).set(ONE, &[("superseded_by", successor)]).attempt().refused(&rule);
    }
    a.write(&path("WB-004"), story("WB-004", &[])).set(ONE, &[("depends_on", "[WB-004]"), ("epic", "WB-003")]);
    a.submit("Plan").clean();
    a.set("WB-003", &[("type", "story")]).attempt().refused(&rule).says("not an epic");
}

#[test]
fn dependencies_form_no_cycle() {
    let forge = Forge::llm(&[(&path("WB-003"), &story("WB-003", &[("depends_on", "[WB-001]")]))]);
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("depends_on", "[WB-002]")]).set(TWO, &[("depends_on", "[WB-003]")]);
    a.attempt()
        .refused(&["dependency-cycle"])
        .says("WB-001 -> WB-002 -> WB-003 -> WB-001")
        .snapshot("dependency-cycle");
    a.set(TWO, &[("depends_on", "[WB-001, WB-003]")]).attempt().clean();
}

#[test]
fn a_claim_waits_for_its_dependencies() {
    let forge = Forge::llm_with(&[("depends_on", "[WB-002]")], "");
    let (a, rule) = (forge.checkout("agent-a"), ["dependency-open"]);
    a.claim(ONE).attempt().refused(&rule).snapshot("dependency-open");
    a.claim(ONE).set(ONE, &[("depends_on", "[]")]).attempt().refused(&rule);
    a.write(&path("WB-003"), story("WB-003", &[])).submit("Capture").clean();
    a.claim(TWO).set(TWO, &[("depends_on", "[WB-003]")]).attempt().refused(&rule);
    a.close(TWO).set(TWO, &[("superseded_by", "WB-003")]).submit("Drop WB-002").clean();
    a.claim(ONE).attempt().clean();
}

#[test]
fn a_long_chain_may_grow_but_not_close() {
    let id = |number: usize| format!("WB-{number:03}");
    let link = |number: usize| story(&id(number), &[("depends_on", &format!("[{}]", id(number + 1)))]);
    let files: Vec<_> = (2..40).map(|number| (path(&id(number)), link(number))).collect();
    let last = (path("WB-040"), story("WB-040", &[]));
    let forge = Forge::llm(&files.iter().chain([&last]).map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("depends_on", "[WB-002]")]).submit("Wait for all").clean();
    a.set("WB-040", &[("depends_on", "[WB-001]")]).attempt().refused(&["dependency-cycle"]);
    // The search from WB-001 stops short, and must not hide the cycle behind it.
    a.set("WB-040", &[("depends_on", "[WB-002]")]).guard(&["check"]).refused(&["dependency-cycle"]).says("1 error.");
}
