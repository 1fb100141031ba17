//! `sprint`.

use super::{ask, in_vain, landed};
use crate::support::Forge;
use crate::support::llm::{DONE, HELD, ONE, TWO, path, proven, story};

const PLAN: &str = "--goal 'Search: fast' --end 2026-06-12 --capacity-points 20 --capacity-actions 1";
const RETRO: &str = "## What shipped\n\nSearch.\n\n## What the evidence shows\n\nUse.\n\n## What slowed the work\n\nReviews.\n\n\
                     ## Action items\n\n- [ ] Review <every>\n  morning\n- Finish WB-002\n- Known idea\n";

/// Done, in review, ready and superseded stories of 1, 2, 5 and 8 points.
fn board() -> Forge {
    let in_review = [&HELD[1..], &[("status", "in-review"), ("points", "2")]].concat();
    Forge::llm(&[
        (&path(ONE), &proven(ONE, &[DONE[0], DONE[1], ("points", "1"), ("sprint", "S1")])),
        (&path(TWO), &proven(TWO, &in_review)),
        (&path("WB-003"), &story("WB-003", &[("points", "5")])),
        (
            &path("WB-004"),
            &story("WB-004", &[DONE[0], DONE[1], ("points", "8"), ("superseded_by", ONE), ("sprint", "S1")]),
        ),
        ("kanban/backlog.md", "* Known idea\n"),
    ])
}

#[test]
fn a_sprint_goes_from_its_plan_to_its_retro() {
    let forge = board();
    let lead = forge.checkout("lead");
    let open = format!("sprint open S1 {PLAN} --story 1,2 --story 4");
    ask(&lead, &open).clean().says("holds 3 points");
    in_vain(&lead, &open).clean();
    ask(&lead, "sprint add s1 3 -m 'it is small'").clean();
    in_vain(&lead, "sprint add S1 3").clean();
    let before = forge.tip("main");
    lead.write("../retro.md", format!("\u{feff}{}", RETRO.replace('\n', "\r\n")));
    ask(&lead, "sprint close S1 --retro ../retro.md").clean();
    assert_eq!(forge.tip("main~"), before);
    insta::assert_snapshot!("closed-sprint", landed(&forge, "sprints/S1.md"));
    assert_eq!(landed(&forge, "retros/S1.md"), RETRO);
    assert_eq!(landed(&forge, "backlog.md"), "* Known idea\n* Review \\<every> morning (retro S1)\n");
    in_vain(&lead, "sprint close S1 --retro - <../retro.md").clean();
    in_vain(&lead, "sprint add S1 3").unjudged("is closed");
    // What is finished later belongs to no closed sprint.
    ask(&lead, "move 2 --to done").clean();
    lead.guard(&["check"]).clean();
}

#[test]
fn every_way_in_and_out_of_a_sprint_is_recorded() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for line in [
        &format!("sprint open S1 {PLAN} --story 1"),
        &format!("sprint open S2 {PLAN}"),
        "new Third --sprint s1",
        "set 2 sprint=S1",
        "sprint drop S1 2",
        "set 3 sprint=",
        "sprint add S2 1",
    ] {
        ask(&lead, line).clean();
    }
    let sprint = landed(&forge, "sprints/S1.md");
    let deeds: Vec<&str> = sprint.lines().filter_map(|line| Some(line.split_once(" lead: ")?.1)).skip(1).collect();
    assert_eq!(deeds, ["added WB-003", "added WB-002", "dropped WB-002", "dropped WB-003", "moved WB-001 on to S2"]);
    lead.write("../retro.md", RETRO);
    ask(&lead, "sprint close S1 --retro ../retro.md").clean();
    assert!(landed(&forge, "sprints/S1.md").contains("carried_points: 3\ncarried: [WB-001]\n"));
    assert_eq!([ONE, TWO].map(|id| lead.field(id, "sprint")), ["S2", "null"]);
}

#[test]
fn too_much_for_either_capacity_is_a_warning() {
    let gated = |id: &str| story(id, &[("requires_acceptance", "true")]);
    let forge = Forge::llm(&[(&path(ONE), &gated(ONE)), (&path(TWO), &gated(TWO))]);
    let (lead, rule) = (forge.checkout("lead"), ["sprint-record"]);
    ask(&lead, &format!("sprint open S1 {} --story 1", PLAN.replace("points 20", "points 3"))).clean();
    let said = ask(&lead, "sprint add S1 2").warned(&rule);
    said.says("6 points, over its capacity of 3").says("2 stakeholder actions, over its capacity of 1");
    ask(&lead, "sprint drop S1 2").clean();
}

#[test]
fn a_retro_starts_from_a_draft() {
    let forge = board();
    let lead = forge.checkout("lead");
    ask(&lead, &format!("sprint open S1 {PLAN}")).clean();
    in_vain(lead.run("git config core.editor true"), "sprint close S1").unjudged("stays open");
    in_vain(&lead, "sprint close S7").unjudged("there is no sprint");
    ask(lead.run("git config core.editor 'echo - Pair more >>'"), "sprint close S1").ok();
    let retro = landed(&forge, "retros/S1.md");
    assert!(retro.contains("- WB-001 Search") && !retro.contains("WB-004"), "{retro}");
    assert!(landed(&forge, "backlog.md").contains("Pair more"));
}

#[test]
fn what_makes_no_sense_is_said() {
    let forge = Forge::llm(&[("kanban/sprints/old.md", "Notes\n")]);
    let lead = forge.checkout("lead");
    for (line, words) in [
        ("open ../x", "cannot name"),
        ("open old", "exists already"),
        ("open S1 --end 2026-05-01", "before it starts"),
        ("open S1 --end soon", "write a date"),
        ("open S1 --story 9", "no story `9`"),
        ("add old 1", "no frontmatter"),
        ("close old --retro missing.md", "cannot read the retro"),
    ] {
        in_vain(&lead, &format!("sprint {line}")).unjudged(words);
    }
}

#[test]
fn a_status_after_review_counts_as_completed_and_one_before_work_does_not() {
    let schema = "schema_version: 1\nstatuses: [backlog, refined, ready, in-progress, in-review, qa, done]\n\
                  transitions: {refined: [ready], ready: [in-progress], in-progress: [in-review], in-review: [qa], qa: [done]}\n";
    let forge = Forge::llm(&[
        ("kanban/schema.yaml", schema),
        (&path(ONE), &proven(ONE, &[&HELD[1..], &[("status", "qa"), ("points", "2")]].concat())),
        (&path(TWO), &story(TWO, &[("status", "refined"), ("points", "5")])),
    ]);
    let lead = forge.checkout("lead");
    ask(&lead, &format!("sprint open S1 {PLAN} --story 1,2")).clean();
    lead.write("../retro.md", RETRO);
    ask(&lead, "sprint close S1 --retro ../retro.md").clean();
    let record = landed(&forge, "sprints/S1.md");
    assert!(record.contains("completed_points: 2\naccepted_points: 0\n"), "{record}");
}
