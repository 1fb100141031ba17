//! What follows a maintainer's override: a deleted id, and a schema version from the future.

use crate::support::llm::{DONE, ONE, TWO, path, story};
use crate::support::{Checkout, Forge};

const LED: &str = "maintainers: [lead]\n";
const SCHEMA: &str = "kanban/schema.yaml";

fn delete(lead: &Checkout<'_>, id: &str) {
    lead.remove(&path(id)).commit("Remove\n\nKanban-Override: item-deleted it held a password");
}

#[test]
fn a_deleted_id_is_not_issued_again() {
    let forge = Forge::llm_with(&DONE, LED);
    let (lead, rule) = (forge.checkout("lead"), ["id-reused"]);
    let other = |id: &str| story(id, &[("title", "Something else")]);
    let stale = forge.checkout("agent-a");
    lead.write(&path("WB-003"), story("WB-003", &[])).commit("Add");
    [TWO, "WB-003"].into_iter().for_each(|id| delete(&lead, id));
    lead.write(&path(TWO), other(TWO)).commit("Add").land().refused(&rule);
    lead.run("git reset -q --hard HEAD~").work("Work").land().ok();

    lead.write(&path(TWO), other(TWO)).attempt().refused(&rule).says("Remember the basket");
    lead.write(&path(TWO), story(TWO, &[("title", "Remember the basket"), ("points", "5")])).attempt().clean();
    lead.write(&path("WB-004"), other("WB-004")).attempt().clean();
    stale.write(&path("WB-003"), other("WB-003")).commit("Add").push_to("HEAD:refs/heads/topic").refused(&rule);

    lead.guard(&["check-range", "HEAD"]).warned(&["item-deleted"]);
    lead.write(&path(TWO), other(TWO)).commit("Add").guard(&["check-range", "HEAD"]).refused(&rule);
}

#[test]
fn a_deleted_story_may_return_as_it_was() {
    let forge = Forge::llm_with(&DONE, LED);
    let lead = forge.checkout("lead");
    delete(&lead, ONE);
    lead.land().ok();
    let restored = || lead.run("git checkout -q HEAD~ -- kanban");
    restored().attempt().clean();
    restored().set(ONE, &[("points", "8")]).attempt().refused(&["illegal-transition"]);
}

#[test]
fn a_maintainer_can_take_a_future_version_back() {
    let forge = Forge::llm_with(&[], LED);
    let (lead, rule) = (forge.checkout("lead"), ["unknown-schema-version"]);
    let set_version = |checkout: &Checkout<'_>, files: &[&str], old: u8, new: u8| {
        let line = |version: u8| format!("schema_version: {version}");
        files.iter().for_each(|file| _ = checkout.replace(file, &line(old), &line(new)));
    };
    for files in [&[SCHEMA, &path(ONE)][..], &[&path(ONE)]] {
        set_version(&lead, files, 1, 2);
        let migration = lead.commit("Migrate\n\nKanban-Override: unknown-schema-version the new standard");
        migration.land().warned(&rule).says("until kanban-guard is upgraded");
        lead.note(ONE, "a remark").attempt().refused(&rule);
        set_version(&lead, files, 2, 1);
        lead.by("agent-a").attempt().says("error[unknown-schema-version]");
        set_version(&lead, files, 2, 1);
        lead.submit("Take it back").clean();
    }
    lead.by("agent-a").claim(ONE).submit("Claim").clean();
}
