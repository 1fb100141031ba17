//! The acceptance gate.

use crate::support::Forge;
use crate::support::llm::{ONE, TWO};

const RULE: [&str; 1] = ["acceptance-required"];
const GATED: [(&str, &str); 3] =
    [("status", "in-review"), ("requires_acceptance", "true"), ("acceptance_owner", "product")];
const STAMP: [(&str, &str); 1] = [("accepted_by", "product")];

#[test]
fn only_the_owner_closes_a_gated_story() {
    let forge = Forge::llm_with(&GATED, "maintainers: [lead]");
    let a = forge.checkout("agent-a");
    a.close(ONE).set(ONE, &STAMP).attempt().refused(&RULE).snapshot("acceptance-required");
    a.set(ONE, &STAMP).attempt().refused(&RULE);
    a.close(ONE).set(ONE, &[("superseded_by", TWO)]).attempt().refused(&RULE);
    a.close(ONE).set(ONE, &[("requires_acceptance", "false")]).attempt().refused(&RULE);
    a.close(ONE).set(ONE, &[("acceptance_owner", "agent-a"), ("accepted_by", "agent-a")]).attempt().refused(&RULE);
    a.by("lead").close(ONE).set(ONE, &STAMP).attempt().refused(&RULE);
    a.by("stranger")
        .close(ONE)
        .set(ONE, &STAMP)
        .attempt()
        .refused(&RULE)
        .says("actors: {product: [\"stranger@example.com\"]}");
    let owner = a.by("product");
    owner.close(ONE).attempt().refused(&RULE).says("`accepted_by: product`");
    owner.close(ONE).set(ONE, &[("accepted_by", "lead")]).attempt().refused(&RULE);
    owner.set(ONE, &STAMP).attempt().clean();
    owner.close(ONE).set(ONE, &STAMP).attempt().clean();
}

#[test]
fn only_the_owner_or_a_maintainer_changes_the_gate() {
    let forge = Forge::llm_with(&GATED, "maintainers: [lead]");
    let a = forge.checkout("agent-a");
    for change in [("requires_acceptance", "false"), ("requires_acceptance", "null"), ("acceptance_owner", "agent-a")] {
        a.set(ONE, &[change]).attempt().refused(&RULE);
        a.by("product").set(ONE, &[change]).attempt().clean();
        a.by("lead").set(ONE, &[change]).attempt().clean();
    }
    a.set(TWO, &GATED[1..]).attempt().warned(&["unknown-handle"]);
}

#[test]
fn a_gate_counts_in_the_commit_that_sets_it() {
    let forge = Forge::llm_with(&GATED[..1], "");
    let a = forge.checkout("agent-a");
    a.close(ONE).set(ONE, &[GATED[1], ("accepted_by", "lead")]).attempt().refused(&RULE);
    a.close(ONE).attempt().clean();
}
