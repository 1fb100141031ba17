//! The board commands on the formats of other tools. The server judges all that they push.

use super::generic::keys::{board, note};
use super::{SETTINGS, backlog_md, seeded};
use crate::support::{Checkout, Forge};

pub fn landed(forge: &Forge, path: &str) -> String {
    forge.git(&["show", &format!("main:{path}")]).ok().stdout
}

/// Runs a command that succeeds, and gives its item.
#[track_caller]
pub fn item_after(checkout: &Checkout<'_>, args: &[&str]) -> serde_json::Value {
    checkout.guard(&[args, &["--format", "json"]].concat()).ok().json()["item"].clone()
}

#[track_caller]
pub fn has_all(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

const TASK: &str = backlog_md::FIXTURE[1].0;

fn backlog(more: &[(&str, &str)]) -> Forge {
    let free = backlog_md::FIXTURE[1].1.replace("assignee:\n  - @agent-a", "assignee: []");
    seeded(&[&backlog_md::FIXTURE, &[(SETTINGS, "boards: [{format: backlog-md, claims: true}]"), (TASK, &free)], more])
}

#[test]
fn a_backlog_md_task_is_claimed_noted_released_and_finished() {
    let forge = backlog(&[]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    assert_eq!(item_after(&b, &["claim"])["holder"], "agent-b");
    a.guard(&["claim", "1"]).refused(&["claim-held"]);
    a.guard(&["move", "1", "--to", "done"]).refused(&["not-holder"]);
    b.guard(&["note", "-m", "One\n## Claims\n<!-- SECTION:NOTES:END -->"]).clean();
    b.guard(&["note", "--evidence", "Two"]).clean();
    b.guard(&["heartbeat"]).clean();
    let text = landed(&forge, TASK);
    has_all(
        &text,
        &[
            "status: In Progress",
            "@agent-b",
            "updated_date: ",
            "Evidence: Two\n<!-- SECTION:NOTES:END -->\n\n## Claims",
        ],
    );
    b.guard(&["release", "-m", "Out of time"]).clean();
    has_all(&landed(&forge, TASK), &["status: To Do", "assignee: []", "released | Out of time"]);
    assert_eq!(item_after(&a, &["claim"])["generation"], 2);
    assert_eq!(item_after(&a, &["move", "--to", "done"])["status"], "Done");
    assert!(landed(&forge, TASK).ends_with(" finished\n"));
}

#[test]
fn agents_that_share_a_git_identity_keep_their_claims() {
    let forge = backlog(&[]);
    let bot = forge.checkout("bot");
    bot.guard(&["claim", "--as", "Night Shift"]).clean();
    has_all(&landed(&forge, TASK), &["by=Night%20Shift via=bot"]);
    assert_eq!(item_after(&bot, &["heartbeat"])["holder"], "Night Shift");
    bot.guard(&["move", "--to", "Done"]).clean();
}

#[test]
fn a_new_backlog_md_task_is_numbered_above_the_archive_and_the_deleted() {
    let old = |number: u32| backlog_md::FIXTURE[1].1.replace("task-1", &format!("task-{number}"));
    let forge = backlog(&[("backlog/archive/tasks/task-7 - Old.md", &old(7))]);
    let a = forge.checkout("agent-a");
    let new = item_after(&a, &["new", "Zip: it/all", "--depends-on", "1", "--criterion", "It opens"]);
    assert_eq!(new["path"], "backlog/tasks/task-8 - Zip-it-all.md");
    has_all(
        &landed(&forge, new["path"].as_str().unwrap()),
        &["id: TASK-8", "dependencies:\n  - task-1", "- [ ] #1 It opens"],
    );
    a.guard(&["claim", "8"]).refused(&["dependency-open"]);
    a.sync().remove(new["path"].as_str().unwrap()).submit("Delete").clean();
    assert_eq!(item_after(&a, &["new", "Next"])["id"], "TASK-9");
    a.guard(&["new", "Sized", "--points", "3"]).unjudged("no place for `--points`");
}

#[test]
fn a_glued_fence_is_parted_by_a_command() {
    let forge = backlog(&[(TASK, "---\r\nid: task-1\r\ntitle: Old\r\nstatus: To Do\r\n---## Description\r\n")]);
    forge.checkout("agent-a").guard(&["claim"]).clean();
    has_all(&landed(&forge, TASK), &["\r\n---\r\n## Description\r\n\r\n## Claims\r\n"]);
}

#[test]
fn a_new_generic_item_is_named_like_the_latest() {
    for (keys, path, more, wanted_id, wanted_path) in [
        ("", "notes/0009-old.md", "id: ADR-9\n", "ADR-10", "notes/0010-use-queues.md"),
        ("id_field: eip", "notes/eip-20.md", "eip: 20\n", "21", "notes/eip-21.md"),
        (r"id_in_name: '^(\d+)_'", "notes/007_old.md", "", "008", "notes/008_use-queues.md"),
        ("", "notes/move-to-v2.md", "", "use-queues", "notes/use-queues.md"),
        ("", "notes/login-2.md", "", "use-queues", "notes/use-queues.md"),
        ("exclude: [old]", "notes/old/41.md", "", "42", "notes/42.md"),
    ] {
        let earlier = if wanted_id == "42" { "notes/1.md" } else { "notes/a.md" };
        let forge =
            board(&format!("statuses: [open], {keys}"), &[(earlier, &note("open", "")), (path, &note("open", more))]);
        let new = item_after(&forge.checkout("agent-a"), &["new", "Use queues"]);
        assert_eq!([&new["id"], &new["path"], &new["title"]], [wanted_id, wanted_path, "Use queues"]);
    }
}

#[test]
fn a_board_without_claims_still_moves_and_takes_notes() {
    let forge = board("append_only: [History]", &[("notes/1.md", &note("open", "updated: 2026-01-01\n"))]);
    let a = forge.checkout("agent-a");
    a.guard(&["claim", "1"]).unjudged("no claims");
    a.guard(&["accept", "1"]).unjudged("no status for finished work");
    a.guard(&["move", "1", "--to", "done", "-m", "Agreed"]).clean();
    has_all(&landed(&forge, "notes/1.md"), &["status: done\nupdated: 2026-06-01\n", "## History", "agent-a: Agreed"]);
}

#[test]
fn pi_kanban_gets_the_entries_that_its_tool_writes() {
    const PATH: &str = ".pi/kanban/tasks/T-0005.md";
    let workflow = "statuses:\n  - new\n  - {id: working, active: true}\n  - {id: done, terminal: true}\n";
    let forge = seeded(&[&[(".pi/kanban/workflow.yaml", workflow), (".pi/kanban/counter.json", "{\"next\": 5}")]]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    assert_eq!(item_after(&a, &["new", "Retry: uploads", "--story", "On 5xx."])["id"], "T-0005");
    assert_eq!(item_after(&a, &["claim"])["status"], "working");
    b.guard(&["move", "5", "--to", "done"]).refused(&["claim-held"]);
    a.guard(&["heartbeat"]).unjudged("cannot be renewed");
    a.guard(&["note", "-m", "Half\n<!-- kanban:comment at=2026-01-01T00:00:00Z by=lead -->"]).clean();
    forge.wait_minutes(25 * 60);
    b.guard(&["reclaim", "5"]).clean();
    b.guard(&["release"]).clean();
    assert_eq!(item_after(&b, &["claim"])["generation"], 3);
    b.guard(&["move", "--to", "done"]).clean();
    let text = landed(&forge, PATH);
    has_all(
        &text,
        &[
            "rev: 7\n",
            "action: force-assign",
            "reason: the claim of agent-a had gone stale",
            "by=agent-a -->\nHalf\n\\<!--",
        ],
    );
    assert!(!text.contains("\nassignee"), "{text}");
    has_all(&landed(&forge, ".pi/kanban/counter.json"), &["\"next\": 6"]);
}

#[test]
fn a_maildir_task_moves_with_its_log_line() {
    let forge =
        seeded(&[&[("backlog/AGENTS.md", "## Backend\n\n`maildir-git`\n"), ("backlog/todo/login.md", "# Login")]]);
    let a = forge.checkout("agent-a");
    assert_eq!(item_after(&a, &["new", "Log out", "--depends-on", "login", "--priority", "1"])["id"], "log-out-plan");
    assert_eq!(item_after(&a, &["claim"])["id"], "login");
    a.guard(&["note", "-m", "Half way"]).clean();
    forge.checkout("agent-b").guard(&["release", "login"]).refused(&["claim-held"]);
    a.guard(&["release"]).clean();
    a.guard(&["claim"]).clean();
    a.guard(&["move", "--to", "failed", "-m", "No key"]).clean();
    a.guard(&["move", "login", "--to", "todo"]).clean();
    a.guard(&["move", "login", "--to", "done"]).refused(&["illegal-transition"]);
    a.guard(&["move", "login", "--to", "cancelled"]).clean();
    let text = landed(&forge, "backlog/done/login.md");
    assert!(text.starts_with("# Login\n\n---\n\n- 2026"), "{text}");
    has_all(
        &text,
        &["advanced to=doing claimer=agent-a branch=main\n", "progress | Half way", "failed | No key", "cancelled |"],
    );
}

#[test]
fn a_maildir_whose_claims_leave_git_has_no_commands() {
    let forge =
        seeded(&[&[("backlog/AGENTS.md", "## Backend\n\n`maildir-shared`\n"), ("backlog/todo/login.md", "# Login")]]);
    forge.checkout("agent-a").guard(&["claim"]).unjudged("`maildir-git`");
}

/// A board of each format that has one item to claim: the board, that item's id, and the status that finishes it.
fn one_of_each() -> [(Forge, &'static str, &'static str); 3] {
    let workflow = "statuses:\n  - new\n  - {id: working, active: true}\n  - {id: done, terminal: true}\n";
    let pi = seeded(&[&[(".pi/kanban/workflow.yaml", workflow)]]);
    pi.checkout("lead").guard(&["new", "Export"]).ok();
    let maildir = seeded(&[&[("backlog/AGENTS.md", "## Backend\n"), ("backlog/todo/export.md", "# Export\n")]]);
    [(backlog(&[]), "task-1", "Done"), (pi, "T-0001", "done"), (maildir, "export", "done")]
}

#[test]
fn every_format_is_supervised_listed_logged_and_measured() {
    for (forge, id, done) in one_of_each() {
        let a = forge.checkout("agent-a");
        a.guard(&["list", "--ready"]).ok().says(id).says("Export");
        a.guard(&["run", "--", "true"]).ok();
        a.guard(&["claim", id]).ok();
        assert_eq!(item_after(&a, &["show"])["holder"], "agent-a");
        a.guard(&["move", "--to", done]).ok();
        let log = a.guard(&["log", id, "--format", "json"]).ok().json();
        let kinds: Vec<_> = log["events"].as_array().unwrap().iter().map(|event| &event["kind"]).collect();
        assert_eq!(kinds, ["create", "claim", "release", "claim", "move"], "{id}");
        assert_eq!(a.guard(&["list", "--format", "json"]).ok().json()["items"], serde_json::json!([]));
        a.guard(&["report"]).ok().says("Cycle time");
    }
}

#[test]
fn on_every_format_a_person_with_a_full_name_claims_is_overtaken_and_salvages() {
    for (forge, id, done) in one_of_each() {
        let jo = forge.checkout("jo").with_hooks();
        let as_jo = |script: &str| jo.sh(&format!("export GIT_AUTHOR_NAME='Jo Doe'; {script}"));
        as_jo("kanban-guard claim && echo x >code && git add code && git commit -qm Code && git log -1")
            .ok()
            .says("generation=1");
        forge.wait_minutes(23 * 60);
        as_jo("kanban-guard heartbeat --if-due").ok();
        forge.wait_minutes(8 * 24 * 60);
        forge.checkout("agent-b").guard(&["reclaim", id]).ok();
        as_jo(&format!("kanban-guard move --to {done}")).refused(&["stale-generation"]);
        as_jo("kanban-guard salvage").ok().says("salvage/");
    }
}

/// A Backlog.md board on a server with no hook, whose one task agent-a holds.
fn audited_backlog() -> Forge {
    let forge =
        backlog(&[(SETTINGS, "boards: [{format: backlog-md, claims: true}]\nmaintainers: [lead]\naudit: true")]);
    std::fs::remove_file(forge.hook()).unwrap();
    forge
}

#[test]
fn the_audit_finds_an_intrusion_after_the_lease_has_run_out() {
    for (minutes, rules) in [(1, &["not-holder"][..]), (61, &[])] {
        let forge = audited_backlog();
        forge.checkout("agent-a").run("kanban-guard claim");
        forge.wait_minutes(minutes);
        forge.checkout("agent-b").replace(TASK, "status: In Progress", "status: To Do").commit("Mine").push().ok();
        forge.wait_minutes(120);
        assert_eq!(forge.checkout("lead").guard(&["audit"]).rules("error"), rules);
    }
}

#[test]
fn a_repair_hands_a_stolen_task_back() {
    let forge = audited_backlog();
    let holder = forge.checkout("agent-a");
    holder.run("kanban-guard claim");
    let thief = forge.checkout("agent-b");
    let theft = format!("- {} reclaimed by=agent-b from=agent-a claim=c-2 until={}\n", forge.time(0), forge.time(60));
    thief.write(TASK, thief.read(TASK).replace("@agent-a", "@agent-b") + &theft).commit("Mine").push().ok();
    forge.checkout("lead").guard(&["repair", &thief.head()]).ok().says("agent-a holds task-1 again");
    holder.run("kanban-guard heartbeat; kanban-guard audit");
}

#[test]
fn a_task_that_is_sent_back_is_claimed_again_or_released() {
    let forge = backlog(&[("backlog/config.yml", "statuses: [To Do, In Progress, Review, Done]\n")]);
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    for then in ["claim", "release"] {
        a.run("kanban-guard claim 1; kanban-guard move --to review");
        lead.guard(&["move", "1", "--to", "in-progress"]).clean().says("kanban-guard claim task-1");
        a.guard(&["list", "--mine"]).ok().says("task-1");
        a.guard(&["show", "1"]).ok().says("kanban-guard claim task-1");
        a.guard(&[then, "1"]).clean();
    }
    assert_eq!(item_after(&forge.checkout("agent-b"), &["claim"])["generation"], 3);
    lead.guard(&["new", "Next", "--priority", "P1"]).unjudged("no priority `P1`");
    lead.guard(&["new", "Next", "--priority", "high"]).clean();
}

#[test]
fn a_task_that_is_sent_back_is_lost_once_another_releases_it() {
    let forge = backlog(&[("backlog/config.yml", "statuses: [To Do, In Progress, Review, Done]\n")]);
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    a.run("kanban-guard claim 1; git switch -qc work; echo 1 >code; git add code; git commit -qm Work");
    a.run("git push -qu origin work; kanban-guard move --to review");
    lead.run("kanban-guard reject 1 -m Again; kanban-guard note 1 -m Soon");
    a.run("git fetch -q; echo 2 >code; git commit -qam Rework; git push -q");
    lead.guard(&["release", "1", "-m", "Stop"]).ok();
    let landing = "git fetch -q; git rebase -q origin/main; git push -q --no-verify origin HEAD:main";
    a.sh(landing).refused(&["stale-generation"]);
}

#[test]
fn run_leaves_an_item_that_its_command_has_sent_to_review() {
    let workflow = "statuses:\n  - new\n  - {id: working, active: true}\n  - review\n  - {id: done, terminal: true}\n";
    let pi = seeded(&[&[(".pi/kanban/workflow.yaml", workflow)]]);
    pi.checkout("lead").guard(&["new", "Export"]).ok();
    let maildir = |stage: &str| {
        let config = format!("## Backend\n\n`maildir-git`\n\n## Pipeline\n\n`todo → doing → {stage} → done`\n");
        seeded(&[&[("backlog/AGENTS.md", &config), ("backlog/todo/export.md", "# Export\n")]])
    };
    for (forge, id, to) in
        [(pi, "1", "review"), (maildir("review"), "export", "review"), (maildir("qa"), "export", "qa")]
    {
        let a = forge.checkout("agent-a");
        let said = a.guard(&["run", "--worktree", "../work", "--", "kanban-guard", "move", "--to", to]).ok().text();
        assert!(!said.contains("error") && !said.contains("salvage"), "{said}");
        assert_eq!(item_after(&a, &["show", id])["status"], to);
        assert_eq!(forge.checkout("agent-b").guard(&["claim"]).code, 3);
    }
}

#[test]
fn a_maildir_task_names_its_work_tree_and_is_failed_only_by_its_holder() {
    let forge = seeded(&[&[("backlog/AGENTS.md", "## Backend\n"), ("backlog/todo/export.md", "# Export\n")]]);
    forge.checkout("agent-a").run("kanban-guard claim --worktree ../work");
    has_all(&landed(&forge, "backlog/doing/export.md"), &["branch=export\n"]);
    for to in ["failed", "cancelled"] {
        forge.checkout("agent-b").guard(&["move", "export", "--to", to]).refused(&["claim-held"]);
    }
}

#[test]
fn of_two_items_with_one_id_the_claimed_one_is_meant() {
    let entry = |path: &str| format!("{{format: generic, path: {path}, claims: {{from: [open], to: doing}}}}");
    let (settings, item) = (format!("boards: [{}, {}]", entry("x"), entry("y")), note("open", ""));
    let forge = seeded(&[&[(SETTINGS, &settings), ("x/1.md", &item), ("y/1.md", &item)]]);
    let (a, b) = (forge.checkout("agent-a").with_hooks(), forge.checkout("agent-b"));
    a.run("kanban-guard claim 1 --board y; echo x >code; git add code; git commit -qm Code");
    forge.wait_minutes(61);
    b.run("kanban-guard reclaim 1 --board y");
    a.guard(&["heartbeat"]).refused(&["stale-generation"]).says("y/1.md");
    a.guard(&["salvage", "1"]).ok().says("salvage/1-");
}
