//! Our claims beside what the board's own tool does.

use super::super::commands::{has_all, item_after, landed};
use super::*;

fn pick<'a, 'f>(checkout: &'a Checkout<'f>, name: &str) -> &'a Checkout<'f> {
    let text = checkout.sync().read(CARD);
    let kept: String = text.split_inclusive('\n').filter(|line| !line.starts_with("claimed_")).collect();
    let claim = format!("claimed_by: {name}\nclaimed_at: {}\n---\n\n", checkout.forge.time(0));
    checkout.write(CARD, kept.replacen("---\n\n", &claim, 1))
}

#[test]
fn a_claim_made_with_kanban_md_holds_until_it_runs_out() {
    let forge = board("kanban-md", &[card(1, "todo", "")]);
    pick(&forge.checkout("agent-b"), "quiet-owl").submit("Pick").clean();
    let a = forge.checkout("agent-a");
    assert_eq!(a.guard(&["claim"]).says("1 is held").code, 3);
    a.guard(&["claim", "1"]).refused(&["claim-held"]).says("quiet-owl");
    a.guard(&["move", "1", "--to", "done"]).refused(&["claim-held"]);
    a.guard(&["release", "1"]).refused(&["claim-held"]);
    a.guard(&["claim", "1", "--as", "quiet-owl", "--dry-run"]).ok();
    forge.wait_minutes(61);
    assert_eq!(item_after(&a, &["claim"])["fields"]["claimed_by"], "agent-a");
}

#[test]
fn kanban_md_sees_our_claim_for_as_long_as_it_lasts() {
    let forge = board("kanban-md", &[card(1, "todo", "")]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.guard(&["claim"]).clean();
    forge.wait_minutes(40);
    a.guard(&["heartbeat"]).clean();
    let renewed = [format!("claimed_at: {}\n", forge.time(0)), format!("heartbeat until={}\n", forge.time(60))];
    has_all(&landed(&forge, CARD), &["claimed_by: agent-a\n", &renewed[0], &renewed[1]]);
    pick(&b, "agent-b").attempt().refused(&["not-holder"]);
    forge.wait_minutes(61);
    pick(&b, "agent-b").submit("Pick").clean();
    assert!(item_after(&b, &["show", "1"])["holder"].is_null());
    forge.checkout("agent-c").guard(&["claim", "1"]).refused(&["claim-held"]);
}

#[test]
fn a_claim_is_renewed_or_released_with_kanban_md() {
    let forge = board("kanban-md", &[card(1, "todo", "")]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.guard(&["claim"]).clean();
    forge.wait_minutes(50);
    pick(&a, "agent-a").submit("Renew").clean();
    forge.wait_minutes(20);
    b.guard(&["reclaim", "1"]).refused(&["claim-held"]);
    forge.wait_minutes(45);
    b.guard(&["reclaim", "1"]).clean();
    b.sync().replace(CARD, "claimed_by: agent-b\n", "").submit("Release").clean();
    pick(&a, "agent-a").attempt().clean();
}

#[test]
fn a_claim_that_ends_leaves_kanban_mds_fields() {
    let forge = board("kanban-md", &[card(1, "todo", "")]);
    let a = forge.checkout("agent-a");
    for end in [&["release"][..], &["move", "--to", "review"]] {
        a.guard(&["claim"]).clean();
        let fields = &item_after(&a, end)["fields"];
        assert!(fields["claimed_by"].is_null() && fields["claimed_at"].is_null(), "{fields}");
    }
}

#[test]
fn only_its_holder_moves_a_maildir_task_on_but_a_reviewer_finishes_it() {
    let agents = "## Backend\n\n`maildir-git`\n\n## Pipeline\n\ntodo → doing → review → done\n";
    let forge = super::super::seeded(&[&[("backlog/AGENTS.md", agents), ("backlog/todo/export.md", "# Export\n")]]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.guard(&["claim"]).clean();
    b.guard(&["move", "export", "--to", "review"]).refused(&["claim-held"]);
    b.guard(&["note", "export", "-m", "Mind the commas"]).clean();
    a.guard(&["move", "--to", "review"]).clean();
    b.guard(&["move", "export", "--to", "done"]).clean();
}
