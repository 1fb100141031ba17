//! `report`, against a history whose figures are worked out here.

use chrono::TimeDelta;
use serde_json::{Value, json};

use super::{ask, board, column};
use crate::support::llm::{BLOCKED, DONE, ONE, TWO, path, story};
use crate::support::{Checkout, Forge};

const THREE: &str = "WB-003";
const HOUR: i64 = 3600;

/// The hours count from the commit that makes the board.
///
/// | Hour | WB-001, 3 points, gated | WB-002, 2 points | WB-003, 3 points | Others |
/// |---|---|---|---|---|
/// | 0 | ready | ready | | WB-004 arrives done; WB-005 is ready |
/// | 2 | agent-a claims | | | |
/// | 4 | | | created ready | |
/// | 5 | in review | | | |
/// | 6 | | agent-b claims | | |
/// | 8 | sent back | blocked | | |
/// | 9 | in review | | | |
/// | 13 | done | unblocked | | |
/// | 20 | | agent-a reclaims | | WB-005 is superseded |
/// | 24 | | in review | | |
/// | 26 | | done | | |
/// | 40 | | | agent-b claims | |
/// | 48 | now | | | |
fn two_days(forge: &Forge) -> Checkout<'_> {
    let a = forge.checkout("agent-a");
    let (b, mut last) = (a.by("agent-b"), 0);
    let mut at = |hour: i64, change: &dyn Fn()| {
        // A commit takes a second.
        forge.wait(TimeDelta::seconds((hour - last) * HOUR - 1));
        change();
        a.commit("Step");
        last = hour;
    };
    at(2, &|| _ = a.claim(ONE));
    at(4, &|| _ = a.write(&path(THREE), story(THREE, &[("sprint", "S1")])));
    at(5, &|| _ = a.review(ONE));
    at(6, &|| _ = b.claim(TWO));
    at(8, &|| _ = a.set(ONE, &[("status", "in-progress")]).set(TWO, &BLOCKED));
    at(9, &|| _ = a.review(ONE));
    at(13, &|| _ = a.close(ONE).set(TWO, &[("blocked", "false")]));
    at(20, &|| _ = a.claim(TWO).set("WB-005", &DONE).set("WB-005", &[("superseded_by", THREE)]));
    at(24, &|| _ = a.review(TWO));
    at(26, &|| _ = a.close(TWO));
    at(40, &|| _ = b.claim(THREE));
    at(48, &|| {});
    a.run("git remote remove origin");
    a
}

fn start() -> Forge {
    board(
        &[
            (ONE, &[("requires_acceptance", "true"), ("sprint", "S1")]),
            (TWO, &[("points", "2")]),
            ("WB-004", &DONE),
            ("WB-005", &[("sprint", "S1")]),
        ],
        &[(
            "kanban/sprints/S1.md",
            "---\nstart: 2026-06-01\nend: 2026-06-05\ncapacity_points: 10\ncommitted: [WB-002]\n---\n",
        )],
    )
}

/// The items, and the median, 85th percentile and total in hours.
fn hours(spread: &Value) -> (i64, [f64; 3]) {
    let hours = |key: &str| spread[key].as_f64().unwrap() / HOUR as f64;
    (spread["items"].as_i64().unwrap(), ["median_seconds", "p85_seconds", "total_seconds"].map(hours))
}

#[test]
fn each_figure_is_what_the_table_gives() {
    let forge = start();
    let a = two_days(&forge);
    let flow = &ask(&a, "report")["boards"][0];
    let weeks = json!([{"start": "2026-06-01", "items": 2}]);
    assert_eq!(flow["throughput"], json!({"items": 2, "points": 5, "items_per_week": 7.0, "weeks": weeks}));
    // 13 and 26 hours.
    assert_eq!(hours(&flow["lead_time"]), (2, [19.5, 26.0, 39.0]));
    // 13 - 2 and 26 - 6.
    assert_eq!(hours(&flow["cycle_time"]), (2, [15.5, 20.0, 31.0]));
    assert_eq!(column(&flow["time_in_status"], "status"), "ready in-progress in-review");
    // 2, 6, 36 and 20.
    assert_eq!(hours(&flow["time_in_status"][0]), (4, [13.0, 36.0, 64.0]));
    // 3 + 1, 18 and 8.
    assert_eq!(hours(&flow["time_in_status"][1]), (3, [8.0, 18.0, 30.0]));
    // 3 + 4 and 2.
    assert_eq!(hours(&flow["time_in_status"][2]), (2, [4.5, 7.0, 9.0]));
    assert_eq!(hours(&flow["time_blocked"]), (1, [5.0; 3]));
    assert_eq!(hours(&flow["time_awaiting_acceptance"]), (1, [7.0; 3]));
    assert_eq!(flow["rework"], json!({"times": 1, "items": [ONE]}));
    let agents = json!([
        {"agent": "agent-a", "claims": 1, "reclaims": 1, "overtaken": 0},
        {"agent": "agent-b", "claims": 2, "reclaims": 0, "overtaken": 1},
    ]);
    assert_eq!(flow["agents"], agents);
    assert_eq!([&flow["sprints"][0]["done_points"], &flow["sprints"][0]["points"]], [5, 8]);
    insta::assert_snapshot!("report", a.guard(&["report"]).ok().stdout);

    // From hour 15 on.
    let flow = &ask(&a, "report --since 2026-06-02T00:00:01Z")["boards"][0];
    assert_eq!((column(&flow["finished"], "item"), hours(&flow["cycle_time"])), (TWO.to_owned(), (1, [20.0; 3])));
    // 24 - 15 and 8.
    assert_eq!(hours(&flow["time_in_status"][1]), (2, [8.5, 9.0, 17.0]));
    assert_eq!([&flow["time_blocked"]["items"], &flow["rework"]["times"], &flow["agents"][1]["claims"]], [0, 0, 1]);
    a.guard(&["report", "--since", "2027-01-01"]).unjudged("lies in the future");
    a.guard(&["report", "--since", "yesterday"]).unjudged("as in 2026-06-01");
}

#[test]
fn dates_that_run_backwards_or_ahead_give_no_negative_time() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.claim(ONE).run("git commit -qam Claim --date 2099-01-01T00:00:00Z");
    a.close(ONE).run("git commit -qam Close --date 1999-01-01T00:00:00Z; git remote remove origin");
    forge.wait_minutes(60);
    let flow = &ask(&a, "report --html page.html")["boards"][0];
    assert_eq!([&flow["cycle_time"]["total_seconds"], &flow["lead_time"]["total_seconds"]], [0, HOUR]);
    assert!(!a.read("page.html").contains("NaN"));
}

#[test]
fn the_page_keeps_text_as_text() {
    let hostile = r#"'</script><img src=x onerror="alert(1)">'"#;
    let forge = board(&[(ONE, &[("title", hostile), ("sprint", hostile), ("depends_on", "[WB-002]")])], &[]);
    let lead = forge.checkout("lead");
    lead.guard(&["report", "--html", "public/index.html"]).ok().says("Wrote public/index.html.");
    let page = lead.read("public/index.html");
    assert!(page.contains("&lt;/script&gt;&lt;img src=x onerror=&quot;alert(1)&quot;&gt;") && !page.contains("<img"));
    lead.guard(&["report", "--html", "public"]).unjudged("cannot write public");
}
