//! Adopting the boards of other tools with `init`.

use super::commands::{has_all, item_after, landed};
use super::generic::keys::note;
use super::{SETTINGS, seeded};
use crate::support::{Checkout, Forge};

/// Runs `init`, which must write nothing but the settings, and gives those.
#[track_caller]
fn adopt(lead: &Checkout<'_>, args: &[&str]) -> String {
    lead.guard(&[&["init"], args].concat()).ok();
    assert_eq!(lead.git(&["status", "--porcelain"]).stdout, format!("?? {SETTINGS}\n"));
    lead.guard(&["check"]).clean();
    lead.read(SETTINGS)
}

/// Adopts a board with claims, then adds an item that waits for `first` and claims `first`. Gives the new file.
fn adopt_and_work(forge: &Forge, format: &str, first: &str, status: &str) -> (String, String) {
    let lead = forge.checkout("lead");
    let entry = format!("  - format: {format}\n");
    has_all(&adopt(&lead, &[]), &[&entry]);
    lead.replace(SETTINGS, &entry, &format!("{entry}    claims: true\n")).commit("Guard").push().ok();
    let a = forge.checkout("agent-a");
    let new = item_after(&a, &["new", "Zip it", "--depends-on", first, "--status", status]);
    assert_eq!(item_after(&a, &["claim"])["id"], first);
    a.guard(&["note", "-m", "Begun"]).clean();
    forge.checkout("agent-b").guard(&["claim", new["id"].as_str().unwrap()]).refused(&["dependency-open"]);
    let path = new["path"].as_str().unwrap();
    (path.to_owned(), landed(forge, path))
}

#[test]
fn kanban_md() {
    let config = "version: 10\ntasks_dir: cards\nstatuses:\n  - todo\n  - name: in-progress\n  - shipped\nnext_id: 4\n";
    let forge =
        seeded(&[&[("kanban/config.yml", config), ("kanban/cards/001-one.md", &note("todo", "id: 1\ntitle: One\n"))]]);
    let (path, text) = adopt_and_work(&forge, "kanban-md", "1", "todo");
    assert_eq!(path, "kanban/cards/004-zip-it.md");
    has_all(&text, &["id: 4\ntitle: Zip it\nstatus: todo\npriority: medium\ncreated: 2026", "depends_on: [1]"]);
    has_all(&landed(&forge, "kanban/config.yml"), &["next_id: 5"]);
    assert_eq!(item_after(&forge.checkout("agent-a"), &["accept", "1"])["status"], "shipped");
}

#[test]
fn beans() {
    let bean = note("todo", "title: One\n");
    let forge = seeded(&[&[
        (".beans.yml", "beans:\n  path: work\n"),
        ("work/shop-01a2--one.md", &bean),
        ("work/archive/shop-1a02.md", &bean.replace("todo", "completed")),
    ]]);
    let (path, text) = adopt_and_work(&forge, "beans", "shop-01a2", "todo");
    assert!(path.starts_with("work/shop-") && path.ends_with("--zip-it.md"), "{path}");
    has_all(&text, &["type: task", "blocked_by: [shop-01a2]"]);
    forge.checkout("lead").rename("work/shop-01a2--one.md", "work/shop-01a2--uno.md").attempt().clean();
}

#[test]
fn taskmd() {
    let forge = seeded(&[&[
        (".taskmd.yaml", "dir: ./plan\n"),
        ("plan/cli/009-one.md", "---\nid: \"009\"\ntitle: One\nstatus: pending\n---\n"),
        ("plan/CLAUDE.md", "-"),
    ]]);
    let (path, text) = adopt_and_work(&forge, "taskmd", "009", "pending");
    assert_eq!(path, "plan/010-zip-it.md");
    has_all(&text.replace('\'', "\""), &["id: \"010\"", "dependencies: [\"009\"]", "# Zip it"]);
}

#[test]
fn ticket() {
    let forge = seeded(&[&[(".tickets/sh-5c46.md", "---\nid: sh-5c46\nstatus: open\ndeps: []\n---\n# One\n")]]);
    let (path, text) = adopt_and_work(&forge, "ticket", "sh-5c46", "open");
    assert!(path.starts_with(".tickets/sh-"), "{path}");
    has_all(&text, &["deps: [sh-5c46]\nlinks: []", "# Zip it"]);
}

#[test]
fn madr() {
    let forge = seeded(&[&[("docs/adr/0001-one.md", "# One\n"), ("docs/adr/index.md", "---\ndate: {a b\n---\n")]]);
    let lead = forge.checkout("lead");
    has_all(&adopt(&lead, &[]), &["format: madr\n    path: \"docs/adr\""]);
    lead.commit("Guard").push().ok();
    assert_eq!(item_after(&lead, &["new", "Use queues"])["path"], "docs/adr/0002-use-queues.md");
    lead.sync().write("docs/adr/0001-twin.md", "# Twin\n").attempt().refused(&["duplicate-id"]);
}

#[test]
fn backlog_md_in_a_folder_of_its_own_choosing() {
    let config = "project_name: Shop\nbacklog_directory: \"docs/work\"\nstatuses: [Open, Shut]\n";
    let task = "docs/work/tasks/task-1 - One.md";
    let forge = seeded(&[&[("backlog.config.yml", config), (task, &note("Open", "id: task-1\ntitle: One\n"))]]);
    let lead = forge.checkout("lead");
    has_all(&adopt(&lead, &[]), &["path: \"docs/work\""]);
    lead.replace(task, "Open", "Done").guard(&["check"]).refused(&["invalid-field"]);
}

#[test]
fn no_board_is_written_beside_or_inside_an_unknown_one() {
    let item = note("open", "");
    let beside = seeded(&[&[("rfcs/a.md", &item), ("rfcs/b.md", &item), ("rfcs/c.md", &item)]]);
    let lead = beside.checkout("lead");
    lead.guard(&["init"]).unjudged("kanban-guard init --from rfcs");
    lead.guard(&["init", "--prefix", "WB"]).ok().says("kanban/schema.yaml");
    let inside = seeded(&[&[("kanban/cards/a.md", &item)]]);
    inside.checkout("lead").guard(&["init", "--prefix", "WB"]).unjudged("--from kanban/cards");
}

#[test]
fn settings_are_proposed_from_the_files_and_their_history() {
    let rfc = |number: u32, more: &str| note("Draft", &format!("rfc: {number}\ntitle: T\n{more}"));
    let forge =
        seeded(&[&[("rfcs/rfc-1.md", &rfc(1, "")), ("rfcs/rfc-2.md", &rfc(2, "")), ("rfcs/how to.md", "# How\n")]]);
    let lead = forge.checkout("lead");
    lead.write("rfcs/rfc-3.md", rfc(3, "requires: 1, 2\n"))
        .replace("rfcs/rfc-1.md", "Draft", "Review")
        .commit("Review");
    lead.replace("rfcs/rfc-1.md", "Review", "Final").commit("Agree");
    let settings = adopt(&lead, &["--from", "rfcs"]);
    has_all(
        &settings,
        &["id_field: rfc", "exclude: [how to.md]", "statuses: [Draft, Review, Final]", "references: [requires]"],
    );
    has_all(&settings, &["      Draft: [Review]\n      Review: [Final]\n"]);
    assert!(!settings.contains("since"), "{settings}");

    lead.run("rm .kanban-guard.yaml").replace("rfcs/rfc-2.md", "title: T", "title: a: b").commit("Break");
    lead.replace("rfcs/rfc-2.md", "title: a: b", "title: T").commit("Mend");
    has_all(&adopt(&lead, &["--from", "rfcs"]), &[&format!("since: \"{}\"", lead.head())]);
    lead.guard(&["init", "--from", "nowhere"]).unjudged("not a folder");
}

#[test]
fn settings_that_exist_are_kept_and_the_advice_unlists_no_board() {
    let others = [(SETTINGS, "maintainers: [lead]\n"), ("docs/adr/0001-one.md", "# One\n")];
    let forge = seeded(&[&super::backlog_md::FIXTURE, &others]);
    let lead = forge.checkout("lead");
    let advice = lead.guard(&["init"]).ok().text();
    assert_eq!(lead.read(SETTINGS), others[0].1);
    lead.append(SETTINGS, &advice[advice.find("boards:").unwrap()..]);
    lead.guard(&["check"]).clean().says("backlog-md at backlog/").says("madr at docs/adr/");
}

#[test]
fn a_bean_waits_for_those_that_say_they_block_it() {
    let (first, second) = (note("todo", "title: A\n"), note("todo", "title: B\nblocking: [app-1]\n"));
    let beans = [(".beans/app-1--a.md", &*first), (".beans/app-2--b.md", &*second)];
    let forge = seeded(&[&beans, &[(SETTINGS, "boards: [{format: beans, claims: true}]")]]);
    assert_eq!(item_after(&forge.checkout("agent-a"), &["claim"])["id"], "app-2");
    forge.checkout("agent-b").guard(&["claim"]).says("app-1 is waiting for app-2");
}

#[test]
fn a_decision_record_may_give_its_status_in_its_text() {
    let texts = [
        ("# A\n\n* Status: proposed\n* Date: 2026-01-01\n\n## Context\n", "proposed"),
        ("# A\n\nDate: 2026-01-01\n\n## Status\n\nRejected\n", "rejected"),
        ("# A\n\n## Context\n\nStatus: a column that we need\n", "accepted"),
    ];
    for (text, status) in texts {
        let forge = seeded(&[&[("docs/decisions/0001-a.md", text), (SETTINGS, "boards: [{format: madr}]")]]);
        let lead = forge.checkout("lead");
        assert_eq!(item_after(&lead, &["show", "1"])["status"], status);
        assert_eq!(lead.guard(&["move", "1", "--to", "deprecated"]).code, if status == "accepted" { 0 } else { 2 });
    }
}
