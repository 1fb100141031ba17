//! Generated pages, sprints and retros, whose faults are warnings.

use crate::support::Forge;
use crate::support::llm::{DONE, ONE, TWO, path, proven};

const SPRINT: &str = "kanban/sprints/2026-22.md";
const RETRO: &str = "kanban/retros/2026-22.md";
const PLAN: &str = "---\ngoal: Search\nstart: 2026-05-25\nend: 2026-06-05\ncapacity_points: 20\ncapacity_actions: 4\n\
                    committed: [WB-001, WB-002]\n---\n";

#[test]
fn a_generated_page_agrees_with_the_stories() {
    let forge = Forge::llm(&[]);
    let (a, rule) = (forge.checkout("agent-a"), ["render-stale"]);
    a.write("kanban/board.md", "## In progress (1)\n\n- WB-001 Search\n")
        .attempt()
        .warned(&rule)
        .snapshot("render-stale");
    a.write("kanban/status.md", "Next up is WB-020.\n").attempt().warned(&rule);
    a.write("kanban/board.md", "## Ready\n\n- WB-001 in UTF-8\n\n## Done\n\n## Notes\n\nWB-002\n")
        .submit("Render")
        .clean();
    a.claim(ONE).attempt().clean();
}

#[test]
fn a_sprint_has_its_plan() {
    let forge = Forge::llm(&[]);
    let (a, rule) = (forge.checkout("agent-a"), ["sprint-record"]);
    a.set(ONE, &[("sprint", "2026-22")]).attempt().warned(&rule).snapshot("sprint-record");
    for key in ["goal", "start", "end", "capacity_points", "capacity_actions"] {
        a.write(SPRINT, PLAN.replace(&format!("{key}:"), "other:")).attempt().warned(&rule).says(key);
    }
    a.write(SPRINT, PLAN.replace(TWO, "WB-020")).attempt().warned(&rule).says("WB-020");
    a.write(SPRINT, PLAN.replace("06-05", "05-24")).attempt().warned(&rule).says("before it starts");
    a.write(SPRINT, PLAN.replace("06-05", "05-25")).attempt().clean();
    a.write(SPRINT, "We do WB-020.\n").attempt().warned(&rule).says("WB-020");
    a.write(SPRINT, "We do WB-001.\n").attempt().clean();
    a.write(SPRINT, PLAN).set(ONE, &[("sprint", "2026-22")]).attempt().clean();
}

#[test]
fn a_closed_sprint_adds_up() {
    let done = |id: &str, successor: &str| {
        proven(id, &[DONE[0], DONE[1], ("sprint", "2026-22"), ("superseded_by", successor)])
    };
    let forge = Forge::llm(&[(&path(ONE), &done(ONE, "null")), (&path(TWO), &done(TWO, ONE)), (RETRO, "# Retro\n")]);
    let (a, rule) = (forge.checkout("agent-a"), ["sprint-record"]);
    let outcome =
        "status: closed\ncompleted_points: 3\naccepted_points: 3\ncarried_points: 0\nretro: retros/2026-22.md\ngoal";
    let close = |old: &str, new: &str| a.write(SPRINT, PLAN.replace("goal", &outcome.replace(old, new))).attempt();
    close("", "").clean();
    for key in ["completed_points", "accepted_points", "carried_points", "retro"] {
        close(&format!("{key}:"), "other:").warned(&rule).says(key);
    }
    close("22.md", "21.md").warned(&rule).says("does not exist");
    close("accepted_points: 3", "accepted_points: 6").warned(&rule).says("add up to 3");
    close("completed_points: 3", "completed_points: 6").warned(&rule).says("finished stories add up to 3");
    close("carried_points: 0", "carried_points: 3").warned(&rule).says("unfinished stories add up to 0");
}

#[test]
fn a_story_in_review_is_completed_or_carried_or_both() {
    let forge = Forge::llm(&[(&path(ONE), &proven(ONE, &[("status", "in-review"), ("points", "5")])), (RETRO, "")]);
    let (a, rule) = (forge.checkout("agent-a"), ["sprint-record"]);
    let close = |completed: u8, carried: u8, list: &str| {
        let totals = format!("completed_points: {completed}\naccepted_points: 0\ncarried_points: {carried}\n{list}");
        a.write(SPRINT, PLAN.replace("goal", &format!("status: closed\n{totals}retro: 2026-22\ngoal"))).attempt()
    };
    close(5, 3, "").clean();
    close(0, 8, "").clean();
    close(8, 8, "").warned(&rule).says("between 0 and 5");
    close(5, 0, "").warned(&rule).says("between 3 and 8");
    close(5, 8, "carried: [WB-001, WB-002]\n").clean();
    close(5, 3, "carried: [WB-001, WB-002]\n").warned(&rule).says("add up to 8");
}

#[test]
fn a_retro_action_is_on_a_list() {
    let forge = Forge::llm(&[("kanban/backlog.md", "- Speed up the *build*\n")]);
    let (a, rule) = (forge.checkout("agent-a"), ["retro-action"]);
    a.write(RETRO, "## Shipped\n\n## Action items\n").attempt().warned(&rule).says("evidence shows\" or \"What slowed");
    let retro = |actions: &str| {
        let review = "## Shipped\n\n- Search\n\n## Evidence\n\n## What slowed us";
        a.write(RETRO, format!("{review}\n\n## Action items\n\n{actions}")).attempt()
    };
    retro("- [ ] Write smaller stories\n").warned(&rule).snapshot("retro-action");
    retro("- Speed up the tests (owner: lead)\n").warned(&rule);
    retro("- Speed up the build (owner: lead) (by June).\n- Speed up the build. Owner: lead\n").clean();
    retro("1. See WB-020\n").warned(&rule);
    retro("- [ ] Speed up the build.\n- Keep the basket\n  (WB-002)\n").clean();
}
