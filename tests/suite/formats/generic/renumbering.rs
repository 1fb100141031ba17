//! Records whose heading carries their number.

use super::{THIRD, forge_with};
use crate::formats::SETTINGS;

#[test]
fn a_record_is_recognised_under_its_new_number() {
    let record = |number: u32, heading: &str| format!("---\nid: ADR-{number}\nstatus: proposed\n---\n# {heading}\n");
    for (before, after, is_same) in [
        ("3. Cache", "4. Cache", true),
        ("ADR-0003: Cache", "ADR-0004: Cache", true),
        ("3. Cache", "3. Cache", true),
        ("3. Cache", "4. Shard", false),
        ("Use HTTP 3 now", "Use HTTP 4 now", false),
    ] {
        let forge = forge_with("");
        forge.checkout("lead").replace(SETTINGS, "required: [title]", "").commit("Loosen").push().ok();
        let (a, b, ours) = (forge.checkout("agent-a"), forge.checkout("agent-b"), "docs/decisions/ours.md");
        a.write(THIRD, record(3, "3. Queue")).commit("Propose").push().clean();
        b.write(ours, record(3, before)).commit("Propose").replace(ours, "proposed", "accepted").commit("Accept");
        let landed =
            b.merge("origin/main", |b| _ = b.write(ours, record(4, after).replace("proposed", "accepted"))).land();
        if is_same {
            landed.clean()
        } else {
            landed.refused(&["illegal-transition"])
        };
    }
}
