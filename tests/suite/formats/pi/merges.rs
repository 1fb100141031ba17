//! Merges and the fence.

use super::{COUNTER, FIXTURE, TASK, Tool, WORKFLOW, forge, forge_at_work, path};
use crate::formats::paste;
use crate::support::Forge;

#[test]
fn a_comment_and_a_move_merge() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Tool(&a).start().0.submit("Start").clean();
    let ours = Tool(&b).comment("Mind the empty page.").0.commit("Comment").read(TASK);
    let comment = ours.split_once("Fifty orders a page.\n").unwrap().1;
    b.merge("origin/main", |b| _ = b.write(TASK, a.read(TASK) + comment)).land().clean();
}

#[test]
fn a_branch_goes_on_after_its_first_calls_were_squashed() {
    let forge = forge();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    lead.write(TASK, Tool(&a).start().0.commit("Start").read(TASK)).submit("Squash").clean();
    let ours = Tool(&a).comment("Done.").finish().0.commit("Finish").read(TASK);
    a.merge("origin/main", |a| _ = a.write(TASK, ours)).land().clean();
}

#[test]
fn the_first_claim_to_land_wins() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Tool(&a).start().0.submit("Start").clean();
    let ours = Tool(&b).start().0.commit("Start too").read(TASK);
    b.run("git fetch -q").land_on("topic").refused(&["claim-race"]);
    let refusal = b.merge("origin/main", |b| _ = b.write(TASK, ours)).land().refused(&["claim-race"]);
    paste(&b, &refusal);
    b.land().warned(&["merge-dropped"]);
}

#[test]
fn a_merge_keeps_the_comments_that_have_landed() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Tool(&a).comment("Landed.").0.submit("Comment").clean();
    let ours = Tool(&b).comment("Late.").0.commit("Comment").read(TASK);
    b.merge("origin/main", |b| _ = b.write(TASK, ours)).land().refused(&["log-rewritten"]);
}

#[test]
fn an_id_issued_twice_is_renumbered_in_the_merge() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Tool(&a).create(2, "Sort").0.submit("Add").clean();
    let ours = Tool(&b).create(2, "Filter").0.commit("Add too").read(&path(2));
    b.merge("origin/main", |b| _ = b.write(&path(2), &ours)).land().refused(&["duplicate-id"]);
    b.run("git reset -q --hard HEAD~").merge("origin/main", |b| {
        b.write(&path(2), a.read(&path(2))).write(&path(3), ours.replace("T-0002", "T-0003"));
    });
    b.land().refused(&["counter-low"]);
    b.write(COUNTER, "{\"next\": 4}").run("git commit -qa --amend --no-edit").land().clean();
}

#[test]
fn a_merge_neither_lowers_the_counter_nor_revives_an_id() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Tool(&a).create(2, "Sort").create(3, "Group").0.commit("Add").remove(&path(2)).submit("Delete").clean();
    Tool(&b).create(2, "Filter").0.commit("Add too");
    b.merge("origin/main", |b| _ = b.write(COUNTER, "{\"next\": 3}")).land().refused(&["counter-low", "id-reused"]);
}

#[test]
fn an_old_fork_follows_the_newer_workflow() {
    let forge = forge();
    let (lead, b) = (forge.checkout("lead"), forge.checkout("agent-b"));
    lead.write(WORKFLOW, FIXTURE[0].1.replace("blocked, dropped", "blocked")).submit("Drop nothing").ok();
    Tool(&b).move_to("dropped").0.commit("Drop").merge("origin/main", |_| {}).land().refused(&["illegal-transition"]);
    Tool(b.run("git reset -q --hard HEAD~2")).start().0.commit("Start").merge("origin/main", |_| {}).land().clean();
}

#[test]
fn work_is_stamped_and_goes_stale_with_a_takeover() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a").with_hooks();
    a.write("src/page.txt", "one").run("git add -A; git commit -qm Page; git push -q");
    a.git(&["log", "-1"]).says("Kanban-Claim: T-0001 generation=1 claim=agent-a");
    let b = forge.checkout("agent-b");
    Tool(&b).take_over().0.submit("Take over").clean();
    a.run("git pull -q").write("src/page.txt", "two").sh("git commit -qam More").refused(&["stale-generation"]);
    b.work("Page\n\nKanban-Claim: T-0001 generation=2 claim=agent-b").land().clean();
    b.work("Page\n\nKanban-Claim: T-0001 generation=3").land().refused(&["unknown-claim"]);
}

#[test]
fn unstamped_work_from_a_replaced_claim_is_refused() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    Tool(&forge.checkout("agent-b")).take_over().0.submit("Take over").clean();
    a.work("Page").merge("origin/main", |_| {}).land().refused(&["stale-generation"]);
}

#[test]
fn a_branch_hands_a_task_on_after_its_claim_was_squashed() {
    let forge = forge();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    lead.write(TASK, Tool(&a).start().0.commit("Start").read(TASK)).submit("Squash").clean();
    let b = a.by("agent-b");
    let ours = Tool(&b).take_over().0.commit("Take over").work("Page\n\nKanban-Claim: T-0001 generation=2").read(TASK);
    b.land_on("topic").clean();
    b.merge("origin/main", |b| _ = b.write(TASK, ours)).land().clean();
}

#[test]
fn one_commit_may_hold_work_and_the_handing_over_that_follows_it() {
    let forge = forge_at_work();
    let (a, line) = (forge.checkout("agent-a"), "Page\n\nKanban-Claim: T-0001 generation=1 claim=agent-a");
    Tool(&a).release("");
    Tool(&a.by("reviewer")).take("assign");
    a.work(line).land().clean();
    Tool(&a).take_over().0.work(line).land().refused(&["stale-generation"]);
}

#[test]
fn work_follows_its_task_through_a_renumbering() {
    let forge = Forge::new();
    forge.seed(&[FIXTURE[0], (COUNTER, "{\"next\": 1}")]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b").with_hooks());
    Tool(&a).create(1, "Sort").start().0.submit("Start").clean();
    let ours = Tool(&b).create(1, "Filter").start().0.read(TASK);
    b.write("code", "one")
        .run("git add -A; git commit -qm Filter; git fetch -q; git push -q origin HEAD:refs/heads/topic");
    b.run("git merge -q --no-commit -X theirs origin/main; git checkout -q origin/main .pi");
    b.write(&path(2), ours.replace("T-0001", "T-0002")).write(COUNTER, "{\"next\": 3}");
    b.sh("git add -A; git commit -q --no-edit; git push -q").clean();
    b.write("code", "two")
        .sh("git commit -qam More; git push -q; git log -1")
        .says("Kanban-Claim: T-0002 generation=1");
    b.guard(&["check-range", "HEAD"]).ok();
}

#[test]
fn several_newcomers_may_all_move_up() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Tool(&a).create(2, "Sort").0.submit("Add").clean();
    Tool(&b).create(2, "Filter").0.commit("Add");
    Tool(&b).create(3, "Group").0.commit("Add");
    let [filter, group] = [2, 3].map(|number| b.read(&path(number)));
    b.merge("origin/main", |b| {
        b.write(&path(2), a.read(&path(2))).write(&path(3), filter.replace("T-0002", "T-0003"));
        b.write(&path(4), group.replace("T-0003", "T-0004")).write(COUNTER, "{\"next\": 5}");
    });
    b.land().clean();
}

#[test]
fn a_merge_does_not_keep_a_move_without_its_entry() {
    let forge = super::forge();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    Tool(&lead).comment("any news?").0.submit("Comment").clean();
    Tool(&a).move_to("blocked").0.commit("Block");
    a.merge("origin/main", |a| _ = Tool(a.run("git checkout -q origin/main .pi")).set("status", "blocked"));
    a.land().refused(&["illegal-transition"]);
}

#[test]
fn a_workflow_without_an_active_status_is_fenced_too() {
    let forge = crate::formats::seeded(&[&super::FIXTURE, &[(super::WORKFLOW, "statuses: [new, working, done]\n")]]);
    let a = forge.checkout("agent-a").with_hooks();
    Tool(&a).start().0.run("git commit -qam Start; git push -q");
    forge.wait_minutes(3000);
    a.guard(&["check"]).clean();
    Tool(&forge.checkout("agent-b")).take_over().0.submit("Take over").clean();
    a.run("git pull -q").write("code", "code").sh("git add -A; git commit -qm Code").refused(&["stale-generation"]);
}

#[test]
fn a_counter_that_the_board_branch_dropped_binds_nobody() {
    let forge = forge();
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    let give_way = "git fetch -q; git merge -q -s ours --no-commit origin/main; git rm -qrf .pi; \
                    git checkout origin/main .pi; git commit -qm 'Give way'";
    Tool(&a).create(2, "Sort").0.commit("Add T-0002").run("git branch lower");
    Tool(&b).start().0.submit("Start").clean();
    a.work("Upper").run(give_way).run("git branch upper; git reset -q --hard lower").run(give_way).land().ok();
    Tool(&a).create(2, "Sort again").0.commit("Add T-0002").land().ok();
    a.run("git merge -q -s ours --no-commit upper; git checkout upper .pi/kanban/counter.json").commit("Merge");
    a.land().refused(&["counter-low"]);
    a.sync().run("git merge -q -s ours --no-edit upper").land().ok();
    a.guard(&["check-range", "HEAD"]).ok();
}
