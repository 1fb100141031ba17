//! `board.md` and `status.md`.

use super::{ask, in_vain, landed};
use crate::support::Forge;
use crate::support::llm::{BLOCKED, DONE, HELD, ONE, TWO, path, proven, story};

fn forge_with(stories: impl IntoIterator<Item = (String, String)>) -> Forge {
    let files: Vec<(String, String)> = stories.into_iter().map(|(id, text)| (path(&id), text)).collect();
    Forge::llm(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

#[test]
fn the_pages_show_the_board() {
    let in_review = [&HELD[1..], &[("status", "in-review"), ("requires_acceptance", "true")]].concat();
    let fields: [&[(&str, &str)]; 7] = [
        &HELD,
        &BLOCKED,
        &[("priority", "P0"), ("depends_on", "[WB-001]"), ("type", "bug"), ("title", "Mend *a* | b")],
        &in_review,
        &DONE,
        &[DONE[0], DONE[1], ("superseded_by", ONE)],
        &[("title", "[")],
    ];
    let id = |number: usize| format!("WB-00{number}");
    let forge = forge_with(fields.iter().zip(1..).map(|(fields, number)| (id(number), proven(&id(number), fields))));
    let lead = forge.checkout("lead");
    ask(&lead, "sprint open S1 --goal Search --end 2026-06-12 --capacity-points 20 --capacity-actions 2 --story 3,4")
        .ok();
    forge.wait_minutes(60);
    ask(&lead, "render").clean();
    insta::assert_snapshot!("board-page", landed(&forge, "board.md"));
    insta::assert_snapshot!("status-page", landed(&forge, "status.md"));
}

#[test]
fn every_command_keeps_marked_pages_current() {
    let forge = Forge::llm(&[]);
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-a"));
    in_vain(&lead, "render --check").refused(&["render-stale"]);
    ask(&lead, "render").clean();
    for (line, commits) in [
        ("claim", 2),
        ("heartbeat", 1),
        ("block --owner lead --action Choose", 1),
        ("unblock", 1),
        ("release", 1),
        ("move 2 --to in-progress", 2),
        ("move --to in-review --tick all --evidence Seen", 1),
        ("new Third", 1),
    ] {
        let before = forge.tip("main");
        ask(&agent, line).clean();
        assert_eq!(forge.tip(&format!("main~{commits}")), before, "{line}");
        in_vain(&lead, "render --check").clean();
    }
    lead.sync().set(ONE, &[("points", "8")]).submit("By hand").clean();
    in_vain(&lead, "render --check").refused(&["render-stale"]).says("board.md");
    ask(&agent, "capture Idea").clean();
    in_vain(&lead, "render").clean().says("are current");
}

#[test]
fn only_render_replaces_another_generators_page() {
    let forge = Forge::llm(&[("kanban/board.md", "# Theirs\r\n")]);
    let lead = forge.checkout("lead");
    ask(&lead, "set 1 points=5").clean();
    assert_eq!(landed(&forge, "board.md"), "# Theirs\r\n");
    lead.run("test ! -e kanban/status.md");
    ask(&lead, "render").clean();
    assert!(landed(&forge, "board.md").contains("\r\n# Board\r\n"));
    lead.replace("kanban/board.md", "## ready", "## done").attempt().warned(&["render-stale"]).says(TWO);
}

#[test]
fn a_long_column_is_cut_short() {
    let text = |number: usize, id: &str| match number {
        ..=21 => proven(id, &[DONE[0], ("completed", if number == 1 { "2026-06-01" } else { "2026-05-31" })]),
        _ => story(id, &[]),
    };
    let forge = forge_with((1..=523).map(|n| (format!("WB-{n:03}"), text(n, &format!("WB-{n:03}")))));
    ask(&forge.checkout("lead"), "render").clean();
    let page = landed(&forge, "board.md");
    assert!(page.contains("And 2 more") && page.contains("21 stories, 63 points. These are the latest 20."));
    assert_eq!([ONE, TWO, "WB-521", "WB-522"].map(|id| page.contains(id)), [true, false, true, false]);
}
