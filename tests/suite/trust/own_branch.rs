use super::{LEAD, on_board, with_own_branch};
use crate::support::llm::{ONE, SETTINGS, TWO};
use crate::support::{Checkout, Forge};

const STALE: &[&str] = &["stale-generation"];
const LINE: &str = "Kanban-Claim: WB-001 generation=1";

fn claim(forge: &Forge, who: &str) {
    on_board(forge, who).claim(ONE).commit("Claim").push_to("kanban").clean();
}

fn overtake(forge: &Forge) {
    forge.wait_minutes(90);
    claim(forge, "agent-b");
}

/// Commits a file through the hooks, and gives the message.
fn hooked_work(checkout: &Checkout<'_>, name: &str) -> String {
    checkout.write(name, name).run("git add -A; git commit -qm Work").git(&["log", "-1", "--format=%B"]).stdout
}

#[test]
fn work_is_stamped_and_fenced_against_the_board_branch() {
    let forge = with_own_branch(LEAD);
    claim(&forge, "agent-a");
    let agent = forge.checkout("agent-a").with_hooks();
    assert!(hooked_work(agent.run("git checkout -qb topic"), "a.txt").contains(LINE));
    agent.land_on("topic").clean();
    agent.guard(&["check-range"]).clean().says("Checked 1 commit");
    overtake(&forge);
    agent.land().refused(STALE);
    let refusal = agent.write("b.txt", "b").sh("git add -A; git commit -qm Late").refused(STALE);
    assert!(!refusal.text().contains("origin/kanban"), "{}", refusal.text());
    agent.commit(&format!("Late\n\n{LINE}")).land_on("topic").refused(STALE);
    agent.push_to("HEAD:refs/heads/salvage/late").clean();
}

#[test]
fn work_that_has_arrived_stays_valid() {
    let forge = with_own_branch(LEAD);
    claim(&forge, "agent-a");
    forge.checkout("agent-a").work(&format!("Work\n\n{LINE}")).land().clean();
    overtake(&forge);
    let heir = forge.checkout("agent-b").with_hooks();
    assert!(hooked_work(&heir, "b.txt").contains("generation=2"));
    heir.land_on("topic").clean();
    heir.land().clean();
    heir.guard(&["check-range", "HEAD~2..HEAD"]).clean();
    heir.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn a_push_that_no_hook_stopped_is_fenced_on_arrival() {
    let forge = with_own_branch(LEAD);
    claim(&forge, "agent-a");
    overtake(&forge);
    let agent = forge.checkout("agent-a");
    forge.unguarded(|| agent.work(&format!("Late\n\n{LINE}")).push().ok());
    agent.guard(&["check-range", "--update", "HEAD~..HEAD"]).refused(STALE);
}

#[test]
fn the_board_branch_is_judged_and_gives_the_settings() {
    let forge = with_own_branch(&format!("{LEAD}rules: {{claim-required: error}}\n"));
    let agent = on_board(&forge, "agent-a");
    agent.set(TWO, &[("status", "in-review")]).prove(TWO).run("git add -A");
    assert_eq!(agent.guard(&["pre-commit"]).code, 1);
    agent.commit("Jump").push_to("kanban").says("error[illegal-transition]");
    agent.push_to("HEAD:refs/heads/proposal").says("error[illegal-transition]");
    agent.push_to(":kanban").refused(&["board-rewound"]);
    forge.checkout("agent-a").work("No claim").land().refused(&["claim-required"]);
    forge.checkout("lead").guard(&["check"]).clean().says("2 items");
}

#[test]
fn the_pointer_is_policy() {
    let forge = with_own_branch(LEAD);
    let agent = forge.checkout("agent-a");
    agent.run("git push -q origin origin/kanban:refs/heads/mine");
    agent.write(SETTINGS, "branch: mine\n").attempt().refused(&["policy-change"]);
    agent.remove(SETTINGS).attempt().refused(&["policy-change"]);
    let lead = forge.checkout("lead");
    lead.append(SETTINGS, "mode: warn\n").submit("Relax").warned(&["config-invalid"]).says("only a pointer");
    agent.sync().work("Work\n\nKanban-Claim: WB-009 generation=1").land().refused(&["unknown-claim"]);
    lead.write(SETTINGS, "branch: a..b\n").attempt().refused(&["config-invalid"]);
}

#[test]
fn a_judge_that_lacks_the_branch_gives_the_fetch() {
    let forge = with_own_branch(LEAD);
    let agent = forge.checkout("agent-a");
    agent.run("git remote set-branches origin main; git update-ref -d refs/remotes/origin/kanban").work("Work");
    agent.guard(&["pre-commit"]).unjudged("kanban");
    let hint = agent.guard(&["check-range", "origin/main..HEAD"]).unjudged("git fetch").text();
    agent.run(&hint.lines().filter(|line| line.trim_start().starts_with("git ")).collect::<Vec<_>>().join("\n"));
    agent.guard(&["check-range", "origin/main..HEAD"]).clean().says("llm-kanban");
}

#[test]
fn git_config_wins_over_the_pointer() {
    let forge = with_own_branch(LEAD);
    let agent = on_board(&forge, "agent-a");
    agent.claim(ONE).commit("Claim").push_to("HEAD:refs/heads/other").ok();
    agent.run("git checkout -q main").work(&format!("Work\n\n{LINE}")).push().refused(&["unknown-claim"]);
    forge.git(&["config", "kanban-guard.branch", "other"]).ok();
    agent.push().clean();
}

#[test]
fn the_board_leaves_the_default_branch_once_the_new_one_has_it_all() {
    let forge = Forge::llm(&[(SETTINGS, LEAD), ("src/app.txt", "app\n")]);
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-a").with_hooks());
    let leave = |who: &str| lead.by(who).sync().remove("kanban").write(SETTINGS, "branch: kanban\n").submit("Move");
    leave("lead").refused(&["board-rewound"]).says("is not there");
    lead.run("git push -q origin origin/main:refs/heads/kanban");
    agent.claim(ONE).run("git commit -qam Claim; git push -q");
    leave("lead").refused(&["board-rewound"]).says("init --branch kanban");
    lead.run("git push -q origin origin/main:refs/heads/kanban");
    leave("agent-b").refused(&["policy-change"]);
    leave("lead").clean();

    // A branch from before the move still has a board, and is a code branch all the same.
    overtake(&forge);
    let late =
        agent.run("git fetch -q; git checkout -qb topic").write("a.txt", "a").sh("git add -A; git commit -qm Late");
    assert!(!late.refused(STALE).text().contains("origin/kanban"));
}

#[test]
fn the_default_branch_only_moves_forward() {
    let forge = with_own_branch(LEAD);
    let lead = forge.checkout("lead");
    lead.work("Add a secret").push().clean();
    lead.run("git reset -q --hard HEAD~").push_to("+HEAD:main").refused(&["board-rewound"]).says("of main");
    lead.work("Purge\n\nKanban-Override: board-rewound a secret").push_to("+HEAD:main").warned(&["board-rewound"]);
}
