//! The same way from claim to merge on the formats of other tools.

use super::{add, has};
use crate::support::Forge;

fn seeded(files: &[(&str, &str)]) -> Forge {
    let forge = Forge::new();
    forge.seed(files);
    forge
}

fn with_an_item(forge: Forge) -> Forge {
    forge.checkout("lead").guard(&["new", "Export", "--criterion", "It lists orders"]).ok();
    forge
}

fn backlog_md() -> Forge {
    with_an_item(seeded(&[
        (".kanban-guard.yaml", "boards: [{format: backlog-md, claims: true}]\n"),
        ("backlog/config.yml", "project_name: Shop\nstatuses: [To Do, In Progress, Review, Done]\n"),
    ]))
}

/// Boards with a status `review`, each with one item to claim and its id.
fn boards() -> Vec<(Forge, &'static str)> {
    let workflow = "statuses:\n  - new\n  - {id: working, active: true}\n  - review\n  - {id: done, terminal: true}\n";
    let pi = seeded(&[(".pi/kanban/workflow.yaml", workflow)]);
    let pipeline = "## Backend\n\n`maildir-git`\n\n## Pipeline\n\n`todo → doing → review → done`\n";
    let maildir = seeded(&[("backlog/AGENTS.md", pipeline), ("backlog/todo/export.md", "# Export\n")]);
    vec![(with_an_item(pi), "1"), (maildir, "export"), (backlog_md(), "1")]
}

#[test]
fn work_is_handed_in_sent_back_and_merged_on_every_format() {
    for (forge, id) in boards() {
        let (agent, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
        let hand_in = ["move", id, "--to", "review", "--evidence", "It works"];
        agent.run("kanban-guard install; kanban-guard claim; git switch -qc topic");
        add(&agent, "report.txt");
        agent.guard(&hand_in).refused(&["work-unpushed"]);
        agent.run("git push -qu origin topic").guard(&hand_in).ok().says("Its work is topic at");
        lead.guard(&["review"]).ok().says("It works").says("+report.txt");
        lead.guard(&["reject", id, "-m", "Sunday is missing"]).ok().says("Its worker runs `kanban-guard claim");
        agent.guard(&["list", "--mine"]).ok().says("sent back");
        add(&agent, "sunday.txt");
        agent.guard(&["claim", id]).ok().says("topic");
        agent.guard(&["show", "--brief"]).ok().says("Why it was sent back\n\nSunday is missing\n").says("Go on there");
        agent.run("git push -q").guard(&hand_in).ok();
        add(&agent, "monday.txt");
        agent.run("git push -q").guard(&hand_in[..4]).ok().says(&agent.head()[..7]);
        lead.guard(&["review", "--since-review", "--stat"]).ok().says("sunday.txt").says("monday.txt");
        lead.guard(&["accept", id]).refused(&["work-unmerged"]);
        lead.guard(&["accept", id, "--merge", "--verify", "test -f sunday.txt"]).ok();
        assert!(has(&forge, "main:report.txt"));
        lead.guard(&["show", id]).ok().says(", merged (3 files").says("passed on");
    }
}

#[test]
fn a_task_that_is_sent_back_and_then_released_is_no_longer_its_workers() {
    let by_hand = "git pull -q; for task in backlog/tasks/*; do
                       sed 's/^status:.*/status: To Do/' \"$task\" >next; mv next \"$task\"
                   done; git commit -qam Release; git push -q";
    for release in ["kanban-guard release 1", "kanban-guard move 1 --to 'To Do'", by_hand] {
        let forge = backlog_md();
        let (agent, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
        agent.run("kanban-guard claim; kanban-guard move 1 --to review");
        lead.guard(&["reject", "1", "-m", "Sunday is missing"]).ok();
        agent.guard(&["list", "--mine"]).ok().says("sent back");
        lead.run(release);
        assert_eq!(agent.guard(&["list", "--mine"]).ok().stdout, "", "{release}");
    }
}

#[test]
fn a_holder_who_closes_an_item_hands_it_in_too() {
    let forge = Forge::new();
    forge.seed(&[("backlog/AGENTS.md", "## Backend\n"), ("backlog/todo/export.md", "# Export\n")]);
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard install; kanban-guard claim; git switch -qc topic");
    add(&agent, "report.txt");
    agent.guard(&["move", "--to", "done", "--merge"]).refused(&["work-unpushed"]);
    agent.run("git push -q origin topic").guard(&["move", "--to", "done"]).refused(&["work-unmerged"]);
    agent.guard(&["move", "--to", "done", "--merge-later"]).clean();
    agent.guard(&["list"]).ok().says("not merged");
    agent.guard(&["accept", "export", "--merge"]).clean();
    assert!(has(&forge, "main:report.txt"));
}
