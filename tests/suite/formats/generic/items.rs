//! Each key of a board's description.

use super::{ACCEPTED, FIXTURE, PROPOSED, THIRD, forge, forge_with, record};
use crate::formats::{SETTINGS, paste, savings, seeded};

#[test]
fn statuses_and_moves_are_the_declared_ones_in_any_case() {
    let forge = forge();
    let lead = forge.checkout("lead");
    lead.replace(PROPOSED, "proposed", "superseded").attempt().refused(&["illegal-transition"]);
    lead.replace(PROPOSED, "proposed", "acepted").attempt().refused(&["invalid-field"]).says("write `accepted`");
    lead.replace(PROPOSED, "status: proposed\n", "").attempt().refused(&["invalid-field"]);
    lead.write(THIRD, record("ADR-3", "Queue").replace("proposed", "accepted"))
        .attempt()
        .refused(&["illegal-transition"]);
    lead.write(THIRD, record("ADR-3", "Queue"))
        .replace(ACCEPTED, "accepted", "ACCEPTED")
        .replace(ACCEPTED, "ADR", "adr");
    lead.replace(PROPOSED, "proposed", "Rejected").submit("Decide").clean();
    lead.replace(PROPOSED, "Rejected", "proposed").attempt().refused(&["illegal-transition"]).says("it is final");
}

#[test]
fn an_invalid_status_is_mended_to_one_that_is_not_final() {
    let forge = seeded(&[&FIXTURE, &[(PROPOSED, &FIXTURE[2].1.replacen("proposed", "draft", 1))]]);
    let lead = forge.checkout("lead");
    lead.replace(PROPOSED, "files", "CSV").attempt().warned(&["invalid-field"]);
    lead.replace(PROPOSED, "draft", "rejected").attempt().refused(&["illegal-transition"]);
    lead.replace(PROPOSED, "draft", "accepted").attempt().clean();
}

#[test]
fn what_is_left_out_of_the_description_is_not_checked() {
    let settings = "boards: [{format: generic, path: rfcs, files: 'rfc-*.md', id_field: number, status_field: stage}]";
    let forge = seeded(&[&[(SETTINGS, settings), ("rfcs/rfc-a.md", "---\nstage: final\n---\n")]]);
    let lead = forge.checkout("lead");
    lead.write("rfcs/index.md", "no item").write("rfcs/old/rfc-a.md", "no item");
    lead.replace("rfcs/rfc-a.md", "final", "anything")
        .write("rfcs/rfc-b.md", "---\nstage: x\n---\n")
        .submit("Edit")
        .clean();
    lead.write("rfcs/rfc-c.md", "---\nnumber: RFC-A\nstage: x\n---\n").attempt().refused(&["duplicate-id"]);
    lead.write("rfcs/rfc-c.md", "---\nnumber: [7]\nstage: x\n---\n").attempt().refused(&["invalid-field"]);
    lead.rename("rfcs/rfc-a.md", "rfcs/rfc-z.md").attempt().refused(&["item-deleted"]);
}

#[test]
fn required_and_immutable_fields_stay() {
    let forge = forge();
    let lead = forge.checkout("lead");
    lead.replace(ACCEPTED, "title: Keep orders in one database", "title: ~").attempt().refused(&["invalid-field"]);
    lead.replace(ACCEPTED, "created: 2026-05-04", "created: 2026-05-05").attempt().refused(&["immutable-field"]);
    lead.replace(ACCEPTED, "created: 2026-05-04\n", "").attempt().refused(&["immutable-field"]);
    lead.replace(ACCEPTED, "created: 2026-05-04", "created: '2026-05-04 09:30'").write(THIRD, record("ADR-3", "Queue"));
    lead.submit("Respell").clean();
    lead.replace(THIRD, "status", "created: 2026-06-01\nstatus").attempt().clean();
}

#[test]
fn references_name_existing_ids() {
    let forge = forge_with("allow_delete: true");
    let lead = forge.checkout("lead");
    lead.replace(ACCEPTED, "null", "[ADR-2, ADR-9]").attempt().refused(&["dangling-reference"]).says("names ADR-9");
    lead.replace(ACCEPTED, "null", "{id: ADR-2}").attempt().refused(&["invalid-field"]);
    lead.replace(ACCEPTED, "null", "adr-3").write(THIRD, record("ADR-3", "Queue")).submit("Supersede").clean();
    lead.remove(THIRD).attempt().refused(&["dangling-reference"]).says("ADR-3 is gone");
    lead.replace(THIRD, "ADR-3", "ADR-4").attempt().refused(&["dangling-reference"]);
    lead.remove(THIRD).remove(PROPOSED).replace(ACCEPTED, "adr-3", "null").attempt().clean();
}

#[test]
fn an_append_only_section_only_grows() {
    let forge = forge();
    let lead = forge.checkout("lead");
    lead.replace(ACCEPTED, "05-11", "05-12").attempt().refused(&["log-rewritten"]);
    lead.replace(ACCEPTED, "## History", "## Past").attempt().refused(&["log-rewritten"]);
    lead.replace(ACCEPTED, "## History", "# HISTORY").replace(ACCEPTED, "Reports", "Audits");
    lead.append(ACCEPTED, "* 2026-06-01 confirmed\n").attempt().clean();
}

#[test]
fn an_item_is_followed_by_its_id() {
    let forge = forge();
    let lead = forge.checkout("lead");
    let archived = "docs/decisions/archive/first one.md";
    lead.remove(ACCEPTED).attempt().refused(&["item-deleted"]);
    lead.rename(ACCEPTED, "docs/first.md").attempt().refused(&["item-deleted"]);
    lead.replace(ACCEPTED, "ADR-1", "ADR-7").attempt().refused(&["item-deleted"]).says("ADR-1 becomes ADR-7");
    lead.write(THIRD, record("adr-1", "Queue")).attempt().refused(&["duplicate-id"]);
    lead.write("docs/decisions/ReadMe.md", "no item").rename(ACCEPTED, archived).attempt().clean();
    lead.rename(ACCEPTED, archived).replace(archived, "accepted", "proposed");
    let refusal = lead.work("Reopen").land().refused(&["illegal-transition"]);
    paste(&lead, &refusal);
    lead.land().clean();
    assert_eq!(lead.read(ACCEPTED), FIXTURE[1].1);
}

#[test]
fn an_old_duplicate_is_mended_by_renumbering_it() {
    let forge = seeded(&[&FIXTURE, &[(THIRD, &record("ADR-1", "Queue").replace("proposed", "accepted"))]]);
    let lead = forge.checkout("lead");
    lead.guard(&["check"]).refused(&["duplicate-id"]).says("1 error");
    lead.append(THIRD, "More.\n").attempt().clean();
    lead.replace(THIRD, "ADR-1", "ADR-3").rename(THIRD, "docs/decisions/3.md").attempt().clean();
}

#[test]
fn a_schema_version_must_be_known() {
    let versioned = |version: &str| record("ADR-3", "Queue").replace("title", &format!("v: {version}\ntitle"));
    let forge = forge_with("schema_version: {field: v, known: [1, 2]}");
    let lead = forge.checkout("lead");
    lead.write(THIRD, versioned("0")).attempt().refused(&["unknown-schema-version"]);
    lead.write(THIRD, versioned("")).attempt().refused(&["invalid-field"]);
    lead.write(THIRD, versioned("'2'")).attempt().clean();
    lead.write(THIRD, versioned("3")).submit("Upgrade").refused(&["unknown-schema-version"]);
    forge.unguarded(|| lead.push().ok());
    lead.write(THIRD, versioned("2")).attempt().refused(&["unknown-schema-version"]);
}

#[test]
fn a_contradictory_description_is_refused_with_its_cause() {
    let forge = forge();
    let lead = forge.checkout("lead");
    for (old, new, cause) in [
        ("initial: [proposed]", "initial: [propsed]", "write `proposed`"),
        ("accepted: [superseded]", "accepted: [gone]", "names `gone`"),
        ("rejected, superseded]", "rejected, superseded, Rejected]", "twice"),
        ("required", "requierd", "write `required`"),
        ("    path: docs/decisions\n", "", "has no `path`"),
        ("required: [title]", "schema_version: {field: v}", "knows no version"),
    ] {
        lead.replace(SETTINGS, old, new).attempt().refused(&["config-invalid"]).says(cause);
    }
}

#[test]
fn a_broken_item_hides_no_other_and_can_be_mended() {
    let forge = seeded(&[&FIXTURE, &[(THIRD, "# Queue\n"), (PROPOSED, &record("ADR-2", "~"))]]);
    let lead = forge.checkout("lead");
    lead.guard(&["check"]).refused(&["invalid-field", "unreadable"]).says("0003-queue.md:1");
    lead.replace(ACCEPTED, "title: ", "title: a: ").attempt().refused(&["unreadable"]);
    lead.remove(THIRD).attempt().refused(&["item-deleted"]);
    lead.write(THIRD, record("ADR-3", "Queue").replace("proposed", "accepted")).attempt().clean();
}

#[test]
fn the_verdict_does_not_depend_on_how_an_item_is_saved() {
    let forge = forge();
    let lead = forge.checkout("lead");
    for text in savings(FIXTURE[1].1) {
        lead.write(ACCEPTED, text.replacen("accepted", "\"superseded\"", 1)).attempt().clean();
        lead.write(ACCEPTED, text.replacen("accepted", "rejected", 1)).attempt().refused(&["illegal-transition"]);
    }
}

#[test]
fn a_pattern_that_can_match_nothing_is_refused() {
    let forge = forge_with("files: './*.md'");
    let lead = forge.checkout("lead");
    lead.remove(ACCEPTED).attempt().refused(&["item-deleted"]);
    for files in ["'**/*.{md,mdx}'", "[]", "['*.md', '!x.md']", "old/", "'../*.md'"] {
        lead.replace(SETTINGS, "'./*.md'", files).attempt().refused(&["config-invalid"]).says("`files`");
    }
}

#[test]
fn a_required_id_may_be_filled_in() {
    let unnamed = "---\nstatus: a\n---\n";
    let board = |keys: &str| {
        let settings = format!("boards: [{{format: generic, path: d, transitions: {{}}, references: [see], {keys}}}]");
        let others = [("d/two.md", unnamed), ("d/3.md", "---\nid: 3\nstatus: a\nsee: two\n---\n")];
        seeded(&[&[(SETTINGS, &settings), ("d/one.md", unnamed)], &others])
    };
    let (strict, lax) = (board("required: [id]"), board(""));
    let lead = strict.checkout("lead");
    lead.replace("d/one.md", "status", "id: 1\nstatus").attempt().clean();
    lead.replace("d/one.md", "status: a", "id: 1\nstatus: b").attempt().refused(&["illegal-transition"]);
    lead.replace("d/two.md", "status", "id: 2\nstatus").attempt().refused(&["dangling-reference"]);
    lax.checkout("lead").replace("d/one.md", "status", "id: 1\nstatus").attempt().refused(&["item-deleted"]);
}

#[test]
fn an_old_unreadable_file_may_be_moved() {
    let forge = seeded(&[&FIXTURE, &[(THIRD, "# Queue\n")]]);
    let (lead, moved) = (forge.checkout("lead"), "docs/decisions/archive/queue.md");
    lead.rename(THIRD, moved).attempt().warned(&["unreadable"]);
    lead.remove(THIRD).write(moved, "# Other\n").attempt().refused(&["item-deleted", "unreadable"]);
}
