//! Work under a lost claim is refused, and work under one that has only ended may land.

use super::{LAND, STALE, at_work, board, overtake};
use crate::support::Forge;
use crate::support::llm::SETTINGS;

const TASK: &str = "backlog/tasks/task-1 - Export.md";

fn backlog() -> Forge {
    let forge = Forge::new();
    forge.seed(&[
        ("backlog/config.yml", "statuses: [To Do, In Progress, Review, Done]\n"),
        (TASK, "---\nid: task-1\ntitle: Export\nstatus: To Do\nassignee: []\n---\n"),
        (SETTINGS, "maintainers: [lead]\nboards: [{format: backlog-md, claims: true}]\n"),
    ]);
    forge
}

#[test]
fn a_release_by_someone_else_loses_the_claim_only_while_its_lease_runs() {
    for (minutes, releaser, refusal) in [(30, "lead", STALE), (90, "lead", &[]), (30, "agent-a", &[])] {
        let forge = board();
        let a = at_work(&forge, "agent-a");
        a.add_file("x").ok();
        forge.wait_minutes(minutes);
        forge.checkout(releaser).run("kanban-guard release 1");
        forge.wait_minutes(600);
        assert_eq!(a.arrive().rules("error"), refusal, "{releaser} after {minutes} minutes");
    }
}

#[test]
fn an_ended_claim_is_stamped_until_the_next_one_stops_it() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    forge.wait_minutes(90);
    forge.checkout("lead").run("kanban-guard release 1");
    assert_eq!(a.run("git pull -q --rebase origin main").stamp_of("x"), "WB-001");
    a.guard(&["move", "--to", "backlog"]).refused(&["not-holder"]);
    forge.checkout("agent-b").run("kanban-guard claim 1");
    a.arrive().refused(STALE);
}

#[test]
fn work_is_lost_with_a_story_that_is_taken_out_of_review_or_superseded() {
    for (deed, said) in
        [("release 1", "lead released it"), ("move 1 --to done --superseded-by WB-002", "lead closed it")]
    {
        let forge = board();
        let a = at_work(&forge, "agent-a");
        a.add_file("x").ok();
        a.hand_in();
        forge.wait_minutes(600);
        forge.checkout("lead").run(&format!("kanban-guard {deed}"));
        a.arrive().refused(STALE).says(said);
        a.add_file("y").refused(STALE);
    }
}

#[test]
fn an_overtaken_agent_changes_nothing_on_its_story() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    overtake(&forge, "agent-b");
    for command in
        ["note --tick all", "note 1 --evidence Works", "block --owner lead --action Decide", "set 1 points=1"]
    {
        a.sh(&format!("kanban-guard {command}")).refused(STALE).says("kanban-guard salvage WB-001");
    }
    a.run("kanban-guard note 2 -m Seen; kanban-guard salvage; kanban-guard note 1 -m Sorry");
}

#[test]
fn a_task_that_is_sent_back_keeps_its_work_unless_another_claims_it() {
    for (between, refusal) in [(None, &[][..]), (Some("agent-b"), STALE)] {
        let forge = backlog();
        let a = at_work(&forge, "agent-a");
        a.add_file("x").ok();
        a.run("git push -q origin HEAD; kanban-guard move --to Review");
        forge.checkout("lead").run("kanban-guard move 1 --to 'In Progress' -m Again");
        if let Some(other) = between {
            forge.checkout("lead").run("kanban-guard release 1");
            forge.checkout(other).run("kanban-guard claim 1; kanban-guard release");
        }
        assert_eq!(a.guard(&["claim", "1"]).rules("error"), refusal);
        assert_eq!(a.add_file("fix").rules("error"), refusal);
        assert_eq!(a.run("git reset -q --hard").arrive().rules("error"), refusal);
    }
}

#[test]
fn a_task_that_was_taken_back_cannot_be_handed_in_even_after_someone_moves_it() {
    let forge = backlog();
    let (a, lead) = (at_work(&forge, "agent-a"), forge.checkout("lead"));
    a.add_file("x").ok();
    lead.run("kanban-guard move 1 --to 'To Do'");
    a.guard(&["move", "--to", "Review"]).refused(STALE);
    lead.sync().replace(TASK, "status: To Do", "status: Review").submit("Review").clean();
    a.arrive().refused(STALE);
}

#[test]
fn an_archived_task_answers_for_its_last_claim() {
    let forge = backlog();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    a.run("git push -q origin HEAD; kanban-guard move --to Review");
    let lead = forge.checkout("lead");
    lead.replace(TASK, "status: Review", "status: Done").submit("Done").clean();
    lead.rename(TASK, "backlog/archive/tasks/task-1 - Export.md").submit("Archive").clean();
    a.run(LAND);
    a.work("More\n\nKanban-Claim: task-1 generation=2").land().refused(&["unknown-claim"]);
}

#[test]
fn a_task_in_review_is_archived_by_another_only_once_it_is_finished() {
    const ARCHIVED: &str = "backlog/archive/tasks/task-1 - Export.md";
    let forge = backlog();
    at_work(&forge, "agent-a").run("kanban-guard move --to Review");
    let b = forge.checkout("agent-b");
    b.rename(TASK, ARCHIVED).attempt().refused(&["not-holder"]);
    b.replace(TASK, "status: Review", "status: Done").rename(TASK, ARCHIVED).attempt().clean();
}

#[test]
fn a_repair_gives_the_victim_of_a_theft_its_work_back() {
    let forge = Forge::llm(&[(SETTINGS, "maintainers: [lead]\naudit: true\n")]);
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    let thief = forge.checkout("agent-b").with_hooks();
    thief.claim("WB-001").commit("Steal");
    forge.unguarded(|| thief.push().ok());
    thief.work("Loot\n\nKanban-Claim: WB-001 generation=2 claim=agent-b.2");
    forge.checkout("lead").guard(&["repair", &forge.tip("main")]).ok();
    a.run("kanban-guard heartbeat").add_file("y").ok();
    a.arrive().clean();
    thief.arrive().refused(STALE);
}

#[test]
fn a_squash_that_drops_the_stamps_is_known_by_its_branch() {
    let squash =
        |branch: &str| format!("git fetch -q; git merge -q --squash origin/{branch}; git commit -qm 'Export (#1)'");
    let forge = board();
    let (a, lead) = (at_work(&forge, "agent-a"), forge.checkout("lead"));
    a.add_file("x").ok();
    a.run("git push -q origin HEAD");
    let b = overtake(&forge, "agent-b");
    lead.sync().run(&squash("one")).push().refused(STALE).says("kanban-guard adopt WB-001 --from one");
    lead.sync().work("Other work").push().clean();
    b.start("again").run("kanban-guard adopt 1 --from one; git push -q origin HEAD");
    lead.sync().run(&squash("again")).push().clean();
}

#[test]
fn a_squash_of_a_live_branch_needs_no_stamp() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    a.run("git push -q origin HEAD");
    forge.checkout("lead").run("git merge -q --squash origin/one; git commit -qm Export").push().clean();
}

/// Gives the server 40 more branches, each with a commit of its own.
fn crowd(forge: &Forge) {
    forge.checkout("lead").run(
        "for n in $(seq 40); do git branch old-$n $(git commit-tree -p HEAD -m \"Old $n\" 'HEAD^{tree}'); done; \
         git push -q origin 'refs/heads/old-*'",
    );
}

#[test]
fn a_squash_is_known_among_many_branches_however_its_claim_was_lost() {
    for (minutes, who, deed) in [
        (300, "agent-b", "reclaim 1"),
        (5, "lead", "release 1"),
        (5, "lead", "move 1 --to done --superseded-by WB-002"),
    ] {
        let forge = board();
        crowd(&forge);
        let a = at_work(&forge, "agent-a");
        a.add_file("x").ok();
        a.run("git push -q origin HEAD");
        forge.wait_minutes(minutes);
        forge.checkout(who).run(&format!("kanban-guard {deed}"));
        forge.checkout("lead").run("git merge -q --squash origin/one; git commit -qm Export").push().refused(STALE);
    }
}

#[test]
fn a_push_reads_no_branch_until_the_board_has_lost_a_claim() {
    for (deed, code) in [("note 1 -m Seen", 0), ("release 1", 2)] {
        let forge = board();
        crowd(&forge);
        at_work(&forge, "agent-a");
        let lead = forge.checkout("lead");
        lead.run(&format!("kanban-guard {deed}")).sync().work("Code").push_to("HEAD:refs/heads/code").clean();
        // Whatever reads this branch fails, because its tip is no commit.
        std::fs::write(forge.server.join("refs/heads/broken"), forge.tip("main^{tree}") + "\n").unwrap();
        let update = format!("{} {} refs/heads/main", forge.tip("main"), lead.head());
        let judged = lead.sh(&format!("cd ../server.git; echo {update} | kanban-guard pre-receive"));
        assert_eq!(judged.code, code, "{}", judged.text());
    }
}
