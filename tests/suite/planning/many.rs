//! Many changes at once, the default gate, and text from standard input.

use serde_json::json;

use super::{ask, in_vain, landed};
use crate::support::llm::{ONE, path, story};
use crate::support::{Checkout, Forge};

const PLAN: &str = "\
- {title: Export, epic: shop, depends_on: [list, 2], sprint: s1}
- key: list
  title: List the orders
  points: 3
  status: ready
  sprint: S1
  criteria: [It shows open orders]
- {key: shop, title: The shop, type: epic}
";

#[test]
fn a_plan_lands_in_one_commit_and_in_its_order() {
    let forge = Forge::llm(&[("kanban/sprints/S1.md", "---\ncapacity_points: 2\ncommitted: []\n---\n")]);
    let (lead, before) = (forge.checkout("lead"), forge.tip("main"));
    lead.write("plan.yaml", format!("\u{feff}{}", PLAN.replace('\n', "\r\n")));
    in_vain(&lead, "new --from plan.yaml --dry-run").ok().says("This would land for WB-003, WB-004 and WB-005.");
    let answer = ask(&lead, "new --from plan.yaml --format json").ok().says("over its capacity").json();
    let export = &answer["items"][0]["fields"];
    assert_eq!(json!([export["epic"], export["depends_on"]]), json!(["WB-005", ["WB-004", "WB-002"]]));
    assert_eq!([&answer["items"][2]["title"], &answer["items"][1]["status"]], ["The shop", "ready"]);
    assert!(landed(&forge, "sprints/S1.md").contains("committed: [WB-003, WB-004]"));
    assert_eq!(forge.tip("main~"), before);
}

#[test]
fn a_faulty_plan_lands_nothing_and_names_its_line() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for (old, new, line, words) in [
        ("points", "pionts", 4, "write `points`."),
        ("points: 3", "points: three", 4, "a whole number"),
        ("points: 3", "points: 4", 4, "use 1, 2, 3, 5, 8 or 13."),
        ("status: ready", "status: redy", 5, "write `ready`."),
        ("[list, 2]", "[lsit]", 1, "write `list`."),
        ("[list, 2]", "[WB-009]", 1, "no key and no item"),
        ("key: shop", "key: list", 8, "is taken by line 2"),
        ("type: epic", "type: epic, depends_on: shop", 8, "a cycle through `shop`"),
        ("  title: List the orders\n", "", 2, "`title` is missing"),
        ("It shows open orders", "Totals: per day", 7, "in quotes"),
        ("[It shows open orders]", "[]", 2, "\"List the orders\""),
        ("- key: list", "- Just a title\n- key: list", 2, "write `- title: TEXT`."),
        (PLAN, "title: One", 1, "is no list"),
    ] {
        lead.write("plan.yaml", PLAN.replace(old, new));
        let ran = in_vain(&lead, "new --from plan.yaml").says(&format!("plan.yaml:{line}")).says(words);
        assert_ne!(ran.code, 0);
    }
    lead.write("plan.yaml", "- title: One\n".repeat(2001));
    in_vain(&lead, "new --from plan.yaml").unjudged("plan.yaml:2001: the plan has over 2000 items");
    in_vain(&lead, "new --from plan.yaml --points 3").unjudged("cannot be used with");
}

#[test]
fn a_plan_works_on_the_boards_of_other_tools() {
    let forge = Forge::new();
    forge.seed(&[("backlog/config.yml", "project_name: Shop\n")]);
    let lead = forge.checkout("lead");
    lead.write("plan.yaml", "- {title: Second, depends_on: first}\n- {key: first, title: First}\n");
    let items = &ask(&lead, "new --from plan.yaml --format json").ok().json()["items"];
    assert_eq!([&items[0]["title"], &items[0]["fields"]["dependencies"][0]], [&json!("Second"), &items[1]["id"]]);
    lead.write("plan.yaml", "- title: Fine\n- {title: Sized, points: 3}\n");
    in_vain(&lead, "new --from plan.yaml").unjudged("plan.yaml:2: this board has no place");
}

#[test]
fn several_ids_land_together_or_not_at_all() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    let answer = ask(&lead, "set 1,wb-2, priority=P0 --format json").ok().json();
    assert_eq!([&answer["attempts"], &answer["items"][1]["fields"]["priority"]], [&json!(1), &json!("P0")]);
    ask(&lead, "move 1,2 --to backlog").clean().says("WB-001 is at backlog.\nWB-002 is at backlog.");
    ask(&lead, "set 2 points=").ok();
    in_vain(&lead, "move 1,2 --to ready").refused(&["not-ready"]);
    in_vain(&lead, "set 1,9 priority=P3").unjudged("there is no item `9`");
}

#[test]
fn closing_an_item_before_its_dependency_warns() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    for id in [1, 2] {
        a.run(&format!("kanban-guard claim {id}; kanban-guard move {id} --to in-review --tick all --evidence Passes"));
    }
    ask(&a, "set 1 depends_on=2").ok();
    ask(&a, "move 1 --to done --dry-run")
        .warned(&["dependency-open"])
        .says("WB-001 is closed while it waits for WB-002");
    let lead = forge.checkout("lead");
    ask(&lead, "reject 1,2 -m Again --dry-run").clean().says("This would land for WB-001 and WB-002.");
    ask(&lead, "accept 1,2").clean().says("Accepted WB-001.\nAccepted WB-002.");
}

#[test]
fn every_new_story_is_gated_unless_someone_entitled_says_otherwise() {
    let forge = Forge::llm_with(&[], "maintainers: [lead]\n");
    let (lead, a) = (forge.checkout("lead"), forge.checkout("agent-a"));
    ask(&a, "new Older").clean();
    lead.sync()
        .append(".kanban-guard.yaml", "acceptance_owner: owner\nactors: {owner: []}\n")
        .commit("Gate")
        .push()
        .ok();
    a.sync().write(&path("WB-009"), story("WB-009", &[])).submit("By hand").refused(&["acceptance-required"]);
    a.run("git reset -q --hard origin/main");
    let gate = |who: &Checkout<'_>, flags: &str| {
        let fields = &ask(who, &format!("new Print {flags} --format json")).ok().json()["item"]["fields"];
        json!([fields["requires_acceptance"], fields["acceptance_owner"]])
    };
    assert_eq!(gate(&a, ""), json!([true, "owner"]));
    for flags in ["--no-acceptance", "--acceptance-owner agent-a"] {
        in_vain(&a, &format!("new Print {flags}")).refused(&["acceptance-required"]);
    }
    in_vain(&lead, "new Print --no-acceptance --as agent-a").refused(&["acceptance-required"]);
    assert_eq!(gate(&lead, "--no-acceptance"), json!([false, null]));
    assert_eq!(gate(&forge.checkout("owner"), "--no-acceptance"), json!([false, null]));
    a.sh("echo '- title: Planned' | kanban-guard new --from - --format json")
        .ok()
        .says(r#""acceptance_owner":"owner""#);
    lead.sync().guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn an_attachment_does_not_set_the_next_id() {
    let forge = Forge::llm(&[("kanban/stories/screenshot-20260601.png", "x"), ("kanban/stories/_notes-77.md", "x")]);
    ask(&forge.checkout("lead"), "new Print").ok().says("Added WB-003");
}

#[test]
fn a_dash_reads_standard_input_once() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.sh("printf '\\357\\273\\277As a clerk,\\r\\nI print.\\r\\n' | kanban-guard new Print --story -").clean();
    assert!(landed(&forge, "stories/WB-003.md").contains("\nAs a clerk,\nI print.\n"));
    in_vain(&lead, "note 1 -m -").unjudged("the text in standard input is empty");
    in_vain(&lead, "note 1 -m - --evidence - <kanban/schema.yaml")
        .unjudged("only one argument can read standard input");
}

#[test]
fn criteria_are_numbered_as_a_reader_counts_them() {
    let boxes = "- [ ] First\n- [~] Second\n  - [-] Third\n- [a] link\n\n```\n- [~] Quoted\n```\n\n- [ ] ";
    let forge = Forge::llm(&[(&path(ONE), &story(ONE, &[]).replacen("- [ ] ", boxes, 1))]);
    ask(&forge.checkout("lead"), "note 1 --tick 3,4").ok();
    let ticked = boxes.replace("[-]", "[x]").replace("\n\n- [ ] ", "\n\n- [x] ");
    assert!(landed(&forge, "stories/WB-001.md").contains(&ticked));
}
