//! The report's figures on boards whose history is not a straight line.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{ask, board, column};
use crate::support::llm::{DONE, ONE, TWO};
use crate::support::{Checkout, Forge};

const RETRO: &str = "## What shipped\n\nx\n\n## Evidence\n\nx\n\n## What slowed the work\n\nx\n\n## Action items\n";
const PLAN: &str = "--goal Go --capacity-points 10 --capacity-actions 3";
const HAND_IN: &str = "move --to in-review --tick all --evidence Passes";

fn run(who: &Checkout<'_>, lines: &[&str]) {
    for line in lines {
        who.forge.wait_minutes(1);
        who.sh(&format!("kanban-guard {line}")).ok();
    }
}

fn flow(who: &Checkout<'_>) -> Value {
    ask(who, "report")["boards"][0].take()
}

fn generic(format: &str, files: &[(&str, &str)]) -> Forge {
    let forge = Forge::new();
    forge.seed(&[files, &[(".kanban-guard.yaml", format!("boards: [{{format: {format}}}]\n").as_str())]].concat());
    forge
}

#[test]
fn the_burn_up_has_each_days_scope_and_ends_at_the_velocity() {
    let forge = Forge::llm(&[]);
    let (lead, a) = (forge.checkout("lead"), forge.checkout("agent-a"));
    std::fs::write(forge.home().join("retro.md"), RETRO).unwrap();
    let earlier = format!("sprint open S9 {PLAN} --start 2026-05-01 --end 2026-05-02");
    let open = format!("sprint open S10 {PLAN} --end 2026-06-05 --story {ONE}");
    run(&lead, &[&earlier, "sprint close S9 --retro ../retro.md", &open]);
    forge.wait(TimeDelta::days(3));
    run(&lead, &["sprint add S10 2"]);
    // After the last day, and before the close.
    forge.wait(TimeDelta::days(4));
    run(&a, &["claim 1", HAND_IN, "move --to done"]);
    forge.wait(TimeDelta::days(1));
    run(&lead, &["sprint close S10 --retro ../retro.md"]);
    forge.wait(TimeDelta::days(1));
    run(&lead, &["set 2 points=8"]);

    let flow = flow(&lead);
    assert_eq!(column(&flow["sprints"], "sprint"), "S9 S10");
    let sprint = &flow["sprints"][1];
    assert_eq!([&sprint["points"], &sprint["done_points"], &sprint["carried_points"], &sprint["items"]], [6, 3, 3, 2]);
    let step =
        |step: &Value| format!("{} {}/{}", &step["time"].as_str().unwrap()[5..10], step["done_points"], step["points"]);
    let steps: Vec<String> = flow["burn_up"]["steps"].as_array().unwrap().iter().map(step).collect();
    assert_eq!(steps, ["06-01 0/0", "06-01 0/3", "06-04 0/6", "06-08 3/6", "06-09 3/6"]);
}

#[test]
fn a_holders_own_release_is_no_rework() {
    let forge = Forge::llm(&[]);
    let (lead, a) = (forge.checkout("lead"), forge.checkout("agent-a"));
    run(&a, &["claim 1", HAND_IN, "release", "claim 2", HAND_IN]);
    run(&lead, &["move 2 --to in-progress -m Again"]);
    assert_eq!(flow(&lead)["rework"], json!({"times": 1, "items": [TWO]}));
}

#[test]
fn what_was_archived_counts_only_if_it_was_finished() {
    let task = |id: u8, status: &str| format!("---\nid: {id}\ntitle: Task {id}\nstatus: {status}\n---\n");
    let forge = generic("kanban-md", &[("kanban/config.yml", "version: 11\nnext_id: 9\n")]);
    let a = forge.checkout("agent-a");
    for (id, status) in
        [(1, "todo"), (2, "todo"), (1, "archived"), (2, "done"), (2, "archived"), (1, "todo"), (1, "archived")]
    {
        a.write(&format!("kanban/tasks/00{id}-task.md"), task(id, status)).commit("Step");
    }
    a.push().ok();
    let flow = flow(&a);
    assert_eq!((column(&flow["finished"], "item").as_str(), &flow["rework"]["times"]), ("2", &json!(0)));
}

#[test]
fn a_scrapped_item_is_no_throughput() {
    let bean = |status: &str| format!("---\ntitle: A bean\nstatus: {status}\n---\n");
    let (kept, scrapped) = (".beans/shop-aaaa--kept.md", ".beans/shop-bbbb--scrapped.md");
    let forge = generic("beans", &[(kept, &bean("todo")), (scrapped, &bean("todo"))]);
    let a = forge.checkout("agent-a");
    a.write(kept, bean("completed")).write(scrapped, bean("scrapped")).commit("Close").push().ok();
    assert_eq!(column(&flow(&a)["finished"], "item"), "shop-aaaa");
}

#[test]
fn an_item_keeps_its_past_when_a_clash_of_ids_is_mended() {
    let write = |who: &Checkout<'_>, id: u8, title: &str, status: &str| {
        let text = format!("---\nid: TASK-{id}\ntitle: {title}\nstatus: {status}\nassignee: ['@ann']\n---\n");
        who.write(&format!("backlog/tasks/task-{id} - {title}.md"), text);
    };
    for in_the_merge in [false, true] {
        let forge = generic("backlog-md", &[("backlog/config.yml", "project_name: Shop\n")]);
        let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
        for (who, title) in [(&a, "Mine"), (&b, "Theirs")] {
            for status in ["To Do", "Done"] {
                write(who, 1, title, status);
                who.commit("Step");
            }
        }
        b.push().ok();
        a.run(if in_the_merge { "git pull -q --no-rebase --no-commit" } else { "git pull -q --rebase" });
        write(a.remove("backlog/tasks/task-1 - Mine.md"), 2, "Mine", "Done");
        forge.unguarded(|| a.commit("Renumber").push().ok());
        let flow = flow(&a);
        assert_eq!(
            (column(&flow["finished"], "item").as_str(), &flow["rework"]["times"]),
            ("TASK-2 TASK-1", &json!(0))
        );
        a.guard(&["report", "--html", "page.html"]).ok();
        assert!(a.read("page.html").contains("<small>ann</small>"));
    }
}

#[test]
fn a_card_lists_its_open_dependencies_first() {
    let forge = board(&[(ONE, &DONE), ("WB-003", &[("depends_on", "[WB-001, WB-002]")])], &[]);
    let lead = forge.checkout("lead");
    lead.guard(&["report", "--html", "page.html"]).ok();
    let links = r##"Depends on <a href="#item-WB-002">WB-002</a> <s><a href="#item-WB-001">"##;
    assert!(lead.read("page.html").contains(links));
}

#[test]
fn the_page_has_every_wait_whole_and_as_long_as_the_status_has_it() {
    let action = format!("{} and the end", "word ".repeat(40));
    let blocked =
        [("blocked", "true"), ("blocked_owner", "lead"), ("action_needed", &action), ("blocked_since", "2026-05-20")];
    let ids: Vec<String> = (1..=14).map(|number| format!("WB-{number:03}")).collect();
    let forge = board(&ids.iter().map(|id| (id.as_str(), &blocked[..])).collect::<Vec<_>>(), &[]);
    let lead = forge.checkout("lead");
    lead.guard(&["status"]).ok().says("12 days");
    lead.guard(&["report", "--html", "page.html"]).ok();
    let page = lead.read("page.html");
    assert_eq!(page.matches("and the end)</bdi></span><span class=\"muted\">12 days<").count(), 14);
    assert!(page.contains("id=\"item-WB-014\""));
}
