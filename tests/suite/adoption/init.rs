//! `init`, and the manual's procedure for changing its board by hand.

use super::{JUMP, contents, on_server};
use crate::support::llm::{HELD, ONE, SETTINGS, TWO, path, story};
use crate::support::{Checkout, Forge, Ran};

/// Runs `init` and the commands that it names as the next.
fn start(lead: &Checkout<'_>, args: &[&str]) -> Ran {
    let said = lead.guard(&[&["init"], args].concat()).ok();
    lead.run_indented(&said.stdout, 4);
    said
}

/// A server with a new board, on which agent-a and agent-b are registered as `agents.yaml` says.
fn new_board() -> Forge {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    start(&lead, &["--prefix", "wb"]);
    lead.git(&["push", "-q", "origin", "main"]).clean();
    lead.append("kanban/agents.yaml", "  - id: agent-a\n  - id: agent-b\n").submit("Register the agents").clean();
    forge
}

#[track_caller]
fn follow(agent: &Checkout<'_>, sections: &[&str]) -> Ran {
    follow_for(ONE, agent, sections)
}

/// Does what the code blocks in these sections of the manual say. Gives the outcome of the last commands.
#[track_caller]
fn follow_for(id: &str, agent: &Checkout<'_>, sections: &[&str]) -> Ran {
    let (forge, mut last) = (agent.forge, None);
    let generation = agent.field(id, "claim_generation").parse::<u32>().map_or(0, |number| number + 1);
    let values = [
        ("<id>", id.to_owned()),
        ("<free-id>", "WB-003".to_owned()),
        ("<me>", agent.who.clone()),
        ("<now>", forge.time(0)),
        ("<now+1h>", forge.time(60)),
        ("<now+4h>", forge.time(240)),
        ("<today>", forge.time(0)[..10].to_owned()),
        ("<generation+1>", generation.to_string()),
        ("<previous>", agent.field(id, "claimed_by")),
    ];
    let manual = values
        .iter()
        .fold(include_str!("../../../docs/llm-kanban.md").to_owned(), |text, (name, value)| text.replace(name, value));
    for title in sections {
        // `Claim:yaml` takes only that block of the section.
        let (title, only) = title.split_once(':').unwrap_or((title, ""));
        let section = manual.split("\n### ").find(|section| section.starts_with(&format!("{title}\n"))).expect(title);
        for block in section.split("```").skip(1).step_by(2).filter(|block| block.starts_with(only)) {
            match block.split_once('\n').unwrap() {
                ("yaml", fields) => {
                    agent.set(id, &fields.lines().map(|line| line.split_once(": ").unwrap()).collect::<Vec<_>>());
                }
                ("markdown", line) => _ = agent.append(&path(id), line),
                (_, commands) => last = Some(agent.sh(commands)),
            }
        }
    }
    last.unwrap()
}

fn started<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    let agent = forge.checkout(who);
    follow(&agent, &["Start"]).ok();
    agent
}

#[test]
fn a_new_board_is_clean_and_guarded() {
    let forge = new_board();
    let lead = forge.checkout("lead").installed();
    lead.guard(&["check"]).clean().says("Checked 1 item of llm-kanban at kanban/");
    assert!(!lead.guard(&["doctor"]).ok().says("is lead, a maintainer").stdout.contains("warning"));
    lead.run(
        "ls PROJECT_CHARTER.md; cd kanban; ls schema.md index.md backlog.md status.md sprints retros; ! grep -r '@[A-Z_]*@' .",
    );
    assert!(lead.read("kanban/board.md").contains("[WB-001](stories/WB-001.md) | Write the project charter"));
    lead.sh("kanban/kanban.py status").ok().says(ONE);
    lead.jump_to_done().submit("Jump").refused(JUMP);
    lead.sh("kanban/kanban.py no-such-command").unjudged("no-such-command");
}

#[test]
fn an_agent_that_follows_the_manual_finishes_a_story() {
    let forge = new_board();
    let agent = started(&forge, "agent-a");
    follow(&agent, &["Claim", "Publish"]).clean();
    agent.append("PROJECT_CHARTER.md", "\nSelling cars.\n");
    forge.checkout("lead").work("Meanwhile").push().ok();
    forge.wait_minutes(50);
    follow(&agent, &["Heartbeat", "Publish"]).clean();
    agent.commit_hooked().clean();
    follow(agent.prove(ONE), &["Review", "Publish"]).clean();
    follow(&agent, &["Finish", "Publish"]).clean();
    assert_eq!(forge.checkout("lead").field(ONE, "status"), "done");
}

#[test]
fn the_manual_covers_a_lost_race_a_reclaim_and_a_release() {
    let forge = new_board();
    let (winner, loser) = (started(&forge, "agent-a"), started(&forge, "agent-b"));
    follow(&winner, &["Claim", "Publish"]).clean();
    follow(&loser, &["Claim", "Publish"]).says("CONFLICT");
    follow(&loser, &["Lost race"]).ok();
    assert_eq!(loser.head(), winner.head());
    forge.wait_minutes(61);
    follow(&loser, &["Claim:yaml", "Reclaim", "Publish"]).clean();
    follow(&loser, &["Release", "Publish"]).clean();
    assert_eq!(forge.checkout("lead").field(ONE, "status"), "ready");
}

#[test]
fn an_agent_that_overslept_cannot_land_its_work_by_the_manual() {
    for is_committed in [false, true] {
        let forge = new_board();
        let sleeper = started(&forge, "agent-a");
        follow(&sleeper, &["Claim", "Publish"]).clean();
        sleeper.append("PROJECT_CHARTER.md", "\nSelling cars.\n");
        if is_committed {
            sleeper.commit_hooked().clean();
        }
        sleeper.write("new.txt", "untracked");
        forge.wait_minutes(61);
        follow(&started(&forge, "agent-b"), &["Claim:yaml", "Reclaim", "Publish"]).clean();
        follow(&sleeper, &["Heartbeat", "Publish"]).says("CONFLICT");
        follow(&sleeper, &["Taken over"]).refused(&["stale-generation"]).says("kanban-guard salvage WB-001");
    }
}

#[test]
fn the_manual_gets_a_review_past_a_note() {
    let forge = new_board();
    let agent = started(&forge, "agent-a");
    follow(&agent, &["Claim", "Publish"]).clean();
    forge.checkout("lead").note(ONE, "mind the dark theme").submit("Note").clean();
    follow(agent.prove(ONE), &["Review", "Publish"]).clean();
}

#[test]
fn the_manual_covers_two_new_stories_with_one_id() {
    let forge = new_board();
    let [first, second] = ["agent-a", "agent-b"].map(|who| started(&forge, who));
    for agent in [&first, &second] {
        agent.write(&path(TWO), agent.read(&path(ONE)).replace(ONE, TWO)).set(TWO, &[("title", &agent.who)]);
    }
    follow_for(TWO, &first, &["Publish"]).clean();
    follow_for(TWO, &second, &["Publish"]).says("CONFLICT");
    follow_for(TWO, &second, &["Id taken"]).ok();
    follow_for("WB-003", second.set("WB-003", &[("id", "WB-003")]), &["Publish"]).clean();
    assert_eq!([TWO, "WB-003"].map(|id| first.sync().field(id, "title")), ["agent-a", "agent-b"]);
}

#[test]
fn an_existing_board_is_completed_and_its_past_excused() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    let head = lead.jump_to_done().commit("Jump").head();
    lead.guard(&["check-range", "HEAD"]).refused(JUMP);
    start(&lead, &["--prefix", "XY"]).says("Found llm-kanban at kanban/").says("Ignored `--prefix`");
    assert_eq!(lead.git(&["diff", "--name-only", "--diff-filter=a", &head]).stdout, "");
    lead.run(
        "cd kanban; ls schema.md index.md backlog.md board.md status.md kanban.py sprints retros; ! ls stories/XY*",
    );
    assert!(lead.read(SETTINGS).contains(&head));
    lead.guard(&["check-range", "HEAD"]).ok();
    lead.guard(&["doctor"]).says("is lead, a maintainer");
}

#[test]
fn a_new_registry_has_everyone_who_holds_a_story() {
    let forge = Forge::new();
    forge.seed(&[(&path(ONE), &story(ONE, &HELD)), (&path(TWO), &story(TWO, &[]))]);
    let lead = forge.checkout("lead");
    start(&lead, &[]).says("It lists lead and agent-a; add every other agent.");
    assert!(lead.read("kanban/schema.yaml").contains("prefix: \"WB\"\n"));
    lead.push().ok();
    forge.checkout("agent-a").heartbeat(ONE).attempt().clean();
}

#[test]
fn files_that_are_not_checked_out_are_not_replaced() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.run("git sparse-checkout set src");
    start(&lead, &[]).says("Kept kanban/schema.yaml");
    assert_eq!(lead.git(&["diff", "--name-only", "--diff-filter=a", "origin/main"]).stdout, "");
    lead.run("git sparse-checkout disable; rm -r kanban").guard(&["init"]).unjudged("git checkout HEAD -- kanban");
}

#[test]
fn a_run_that_was_cut_short_is_finished_by_the_next() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    lead.guard(&["init", "--prefix", "WB"]).ok();
    let whole = contents(&lead.dir);
    for cut in
        ["rm kanban/schema.yaml kanban/board.md", "rm -r kanban/s*", ": >kanban/AGENTS.md; : >.kanban-guard.yaml"]
    {
        lead.run(cut).guard(&["init", "--prefix", "WB"]).ok().says("git add .kanban-guard.yaml");
        assert!(contents(&lead.dir) == whole, "{cut}");
    }
}

#[test]
fn a_board_below_the_top_is_listed_from_beside_it_or_inside_it() {
    for folder in ["svc/api", "svc/api/kanban/stories"] {
        let forge = Forge::llm(&[]);
        let lead = forge.checkout("lead");
        lead.run("mkdir -p svc/api; git mv kanban svc/api").commit("Move the board");
        let below = Checkout { dir: lead.dir.join(folder), ..lead.by("lead") };
        let said = start(&below, &[]).says("Found llm-kanban at svc/api/kanban/");
        said.says(&format!("Wrote {}", lead.dir.join(SETTINGS).display()));
        assert!(!lead.dir.join("kanban").exists());
        let api = Checkout { dir: lead.dir.join("svc/api"), ..below };
        api.guard(&["init"]).ok().says("Kept ");
        api.jump_to_done().commit_hooked().refused(JUMP);
    }
}

#[test]
fn listing_a_second_board_does_not_drop_the_first() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.run("mkdir svc; cp -R kanban svc; cd svc; kanban-guard init");
    lead.guard(&["check"]).ok().says("llm-kanban at kanban/ and llm-kanban at svc/kanban/");
    lead.write(SETTINGS, "squash: true\n").sh("cd svc; kanban-guard init").unjudged("does not list llm-kanban at svc/");
}

#[test]
fn nothing_is_overwritten() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    lead.write("PROJECT_CHARTER.md", "Ours").write(SETTINGS, "boards: [{format: llm-kanban, path: plan}]\n");
    let before = contents(&lead.dir);
    lead.guard(&["init"]).ok().says("Kept PROJECT_CHARTER.md").says("Wrote plan/stories/LEA-001.md");
    let after = contents(&lead.dir);
    assert!(before.iter().all(|(path, content)| after[path] == *content));
    lead.guard(&["init"]).ok().says("Kept .kanban-guard.yaml");
    assert!(contents(&lead.dir) == after);
}

#[test]
fn any_author_becomes_the_maintainer() {
    let forge = Forge::new();
    for (email, handle) in [("41+Lead@users.example.com", "lead"), ("null@example.com", "null"), ("", "zoë-a-b")] {
        let (lead, author) = (forge.checkout("x"), [("GIT_AUTHOR_NAME", "Zoë \"a\": #b"), ("GIT_AUTHOR_EMAIL", email)]);
        lead.guard_with(&author, &["init"]).ok();
        lead.guard(&["check"]).clean();
        lead.guard_with(&author, &["doctor"]).says(&format!("is {handle}, a maintainer"));
    }
}

#[test]
fn what_cannot_be_done_writes_nothing() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    on_server(&forge, &["init"]).unjudged("run this in a clone");
    lead.guard(&["init", "--prefix", "../x"]).unjudged("cannot start an id");
    lead.guard_with(&[("GIT_AUTHOR_NAME", ""), ("GIT_AUTHOR_EMAIL", "")], &["init"]).unjudged("user.name");
    assert_eq!(lead.git(&["status", "--porcelain"]).stdout, "");
    lead.write(SETTINGS, "boards: []\n").guard(&["init"]).unjudged("has no place for");
}
