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

/// agent-a has claimed the bean `a` and put it back with the tool, and agent-b has started it with the tool.
fn restarted() -> Forge {
    let forge = board("beans", &[bean("a", "todo", ""), bean("b", "todo", "")]);
    let a = forge.checkout("agent-a");
    a.guard(&["claim", "shop-a"]).clean();
    forge.checkout("agent-b").replace(BEAN, "in-progress", "completed").attempt().refused(&["not-holder"]);
    a.sync().replace(BEAN, "in-progress", "todo").submit("Put back").clean();
    let b = forge.checkout("agent-b");
    b.replace(BEAN, "todo", "in-progress").submit("Start").clean();
    b.rename(BEAN, ".beans/shop-a--renamed.md").submit("Rename").clean();
    b.rename(".beans/shop-a--renamed.md", BEAN).submit("Rename").clean();
    forge
}

#[test]
fn a_claim_that_ended_without_an_entry_stays_ended() {
    let forge = restarted();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    b.replace(BEAN, "in-progress", "completed").attempt().clean();
    assert!(item_after(&b, &["show", "shop-a"])["holder"].is_null());
    assert_eq!(listed(&a, "--mine"), "");
    assert!(!b.guard(&["status"]).ok().stdout.contains("agent-a"));
    let list = a.guard(&["list", "--status", "in-progress", "--format", "json"]).ok().json();
    assert!(list["items"][0]["holder"].is_null(), "{list}");
    a.guard(&["heartbeat", "shop-a"]).refused(&["not-holder"]);
    a.guard(&["claim", "shop-b"]).clean();
    assert_eq!(item_after(&b, &["claim", "shop-a"])["generation"], 2);
}

#[test]
fn a_claim_that_was_taken_away_stays_lost() {
    let settings = file(SETTINGS, "maintainers: [lead]\nboards: [{format: beans, claims: true}]");
    let forge = board("beans", &[settings, bean("a", "todo", "")]);
    let a = forge.checkout("agent-a");
    a.guard(&["claim"]).clean();
    a.run("git switch -qc work; echo 1 >code; git add code; git commit -qm Work");
    forge.checkout("lead").replace(BEAN, "in-progress", "todo").submit("Take away").clean();
    forge.checkout("agent-b").replace(BEAN, "todo", "in-progress").submit("Start").clean();
    a.run("git pull -q --rebase origin main").push().refused(&["stale-generation"]);
}

fn replace_body<'a, 'f>(checkout: &'a Checkout<'f>) -> &'a Checkout<'f> {
    let text = checkout.read(BEAN);
    checkout.write(BEAN, format!("{}\n---\n\nBetter text.", text.split("\n---\n").next().unwrap()))
}

#[test]
fn a_body_may_be_replaced_once_no_claim_is_live_and_the_generation_goes_on() {
    let forge = board("beans", &[bean("a", "todo", "")]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.guard(&["claim"]).clean();
    a.run("git switch -qc work; echo 1 >code; git add code; git commit -qm Work");
    let own = forge.checkout("agent-a");
    replace_body(&own).replace(BEAN, "in-progress", "todo").submit("Put back, with a summary").clean();
    assert_eq!(item_after(&b, &["show", "shop-a"])["generation"], 1);
    a.run("git pull -q --rebase origin main").land().clean();
    a.run("echo 2 >code; git commit -qam More");

    let entry = format!("\n\n## Claims\n\n- {} claimed by=agent-b claim=c-1 until={}\n", forge.time(0), forge.time(30));
    let by_hand = b.sync().replace(BEAN, "todo", "in-progress").append(BEAN, &entry).attempt();
    by_hand.refused(&["bad-generation"]).says("generation=2");
    assert_eq!(item_after(&b, &["claim"])["generation"], 2);
    a.run("git pull -q --rebase origin main").push().refused(&["stale-generation"]);
    b.guard(&["release"]).clean();
    assert_eq!(item_after(&b, &["claim"])["generation"], 3);
    b.sync().guard(&["check-range", "HEAD"]).ok();
}

#[test]
fn a_live_claims_log_is_put_back_by_the_help() {
    let forge = board("beans", &[bean("a", "todo", "")]);
    forge.checkout("agent-a").guard(&["claim", "-m", "It's 100% mine"]).clean();
    let b = forge.checkout("agent-b");
    let refusal = replace_body(&b).run("git add -A").guard(&["pre-commit"]).refused(&["log-rewritten"]);
    super::super::paste(&b, &refusal);
    b.guard(&["pre-commit"]).clean();
    let refusal = replace_body(&b).commit("Reword").land().refused(&["log-rewritten"]);
    super::super::paste(&b, &refusal);
    b.land().clean();
    has_all(&landed(&forge, BEAN), &["Better text.\n", "claimed by=agent-a"]);
    forge.wait_minutes(61);
    replace_body(&b).attempt().clean();
}

#[test]
fn a_log_goes_whole_or_not_at_all_and_only_where_the_tool_replaces_bodies() {
    for (format, (path, text), done) in
        [("beans", bean("a", "todo", ""), "completed"), ("ticket", ticket("a", "open", ""), "closed")]
    {
        let forge = board(format, &[file(&path, &text)]);
        let a = forge.checkout("agent-a");
        a.guard(&["claim"]).clean();
        a.guard(&["move", "--to", done]).clean();
        a.sync().replace(&path, " claimed ", " heartbeat ").attempt().refused(&["log-rewritten"]);
        let without_log = a.read(&path).split("## Claims").next().unwrap().to_owned();
        assert_eq!(a.write(&path, without_log).attempt().code, i32::from(format == "ticket"));
    }
}

#[test]
fn a_replaced_body_merges_with_an_edit_of_the_fields() {
    let forge = board("beans", &[bean("a", "todo", "")]);
    let a = forge.checkout("agent-a");
    a.guard(&["claim"]).clean();
    a.guard(&["move", "--to", "completed"]).clean();
    forge.checkout("lead").replace(BEAN, "Bean a", "Renamed").submit("Rename").clean();
    replace_body(&a).commit("Reword").merge("origin/main", |_| {}).land().clean();
    has_all(&landed(&forge, BEAN), &["Renamed", "Better text."]);
}

#[test]
fn work_that_was_handed_in_and_sent_back_with_the_tool_stays_valid() {
    let forge = board("taskmd", &[md_task("001", "pending", "")]);
    let (path, a) = ("tasks/001-task.md", forge.checkout("agent-a"));
    a.guard(&["claim"]).clean();
    a.run("git switch -qc work; echo 1 >code; git add code; git commit -qm Work");
    forge.checkout("agent-a").replace(path, "in-progress", "in-review").submit("Hand in").clean();
    forge.checkout("lead").replace(path, "in-review", "in-progress").submit("Send back").clean();
    assert_eq!(item_after(&a, &["claim", "1"])["generation"], 2);
    a.run("git pull -q --rebase origin main").land().clean();
}

#[test]
fn a_dropped_log_neither_frees_stale_work_nor_spoils_the_last_holders() {
    let forge = board("beans", &[bean("a", "todo", "")]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    let work = "git switch -qc work; echo 1 >code; git add code; git commit -qm Work";
    a.guard(&["claim"]).clean();
    a.run(work);
    forge.wait_minutes(61);
    b.guard(&["reclaim", "shop-a"]).clean();
    b.run(work);
    replace_body(&forge.checkout("agent-b")).replace(BEAN, "in-progress", "completed").submit("Finish").clean();
    a.merge("origin/main", |_| {}).land().refused(&["stale-generation"]);
    b.land_on("work").ok();
    b.merge("origin/main", |_| {}).land().ok();
}
