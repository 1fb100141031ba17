//! Merges.

use super::{ACCEPTED, PROPOSED, THIRD, forge, forge_with, record};
use crate::formats::paste;

#[test]
fn a_rename_and_a_move_merge() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.replace(PROPOSED, "proposed", "accepted").submit("Accept").clean();
    b.rename(PROPOSED, "docs/decisions/export/0002.md").commit("File it").merge("origin/main", |_| {}).land().clean();
}

#[test]
fn the_first_decision_to_land_stands() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.replace(PROPOSED, "proposed", "accepted").submit("Accept").clean();
    let moved = "docs/decisions/rejected/0002.md";
    let ours = b.replace(PROPOSED, "proposed", "rejected").rename(PROPOSED, moved).commit("Reject").read(moved);
    let refusal = b.merge("origin/main", |b| _ = b.write(moved, ours)).land().refused(&["illegal-transition"]);
    paste(&b, &refusal);
    b.land().warned(&["merge-dropped"]);
}

#[test]
fn an_id_issued_twice_is_renumbered_in_the_merge() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    let ours = "docs/decisions/0003-cache.md";
    a.write(THIRD, record("ADR-3", "Queue")).submit("Propose").clean();
    b.write(ours, record("ADR-3", "Cache")).commit("Propose").replace(ours, "proposed", "accepted").commit("Accept");
    let refusal = b.merge("origin/main", |_| {}).land().refused(&["duplicate-id"]);
    paste(b.replace(ours, "ADR-3", "ADR-4").rename(ours, "docs/decisions/0004-cache.md"), &refusal);
    b.land().clean();
}

#[test]
fn a_reference_and_a_deletion_do_not_merge() {
    let forge = forge_with("allow_delete: true");
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.replace(ACCEPTED, "null", "ADR-2").submit("Refer").clean();
    b.remove(PROPOSED).commit("Delete").merge("origin/main", |_| {}).land().refused(&["dangling-reference"]);
}

#[test]
fn an_item_has_no_claim_to_name() {
    let forge = forge();
    let a = forge.checkout("agent-a").with_hooks();
    a.write("src/export.txt", "code").run("git add -A; git commit -qm Export; git push -q");
    assert_eq!(a.git(&["log", "-1", "--format=%B"]).text().trim(), "Export");
    a.work("Export\n\nKanban-Claim: ADR-2 generation=1").land().refused(&["unknown-claim"]);
}
