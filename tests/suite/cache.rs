//! What is kept in the git directory spares reading, and changes no result.

use std::fmt::Write;

use crate::support::llm::{DONE, FIXTURE, HELD, ONE, SETTINGS, path, story};
use crate::support::{Checkout, Forge};

const CACHE: &str = ".git/kanban-guard-cache";
const COMMITS: usize = 240;

/// A repository with no remote and a tangled history, whose commits are tagged `c1` and up. Three lines of work change,
/// add and delete stories, and merge each other. Their dates are often equal, and sometimes run backwards.
fn tangled(forge: &Forge, seed: u64) -> Checkout<'_> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let (mut stream, mut lines) = (String::new(), [1; 3]);
    let put = |path: &str, text: &str| format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
    for mark in 1..=COMMITS {
        let id = format!("WB-{:03}", dice.usize(2..=2 + mark / 8));
        let (message, change) = match dice.u8(..8) {
            _ if mark == 1 => ("Start".to_owned(), FIXTURE.iter().map(|(path, text)| put(path, text)).collect()),
            0 => ("Delete".to_owned(), format!("D {}\n", path(&id))),
            1 => (format!("Work\n\nKanban-Claim: {id} generation=1"), put("code", &mark.to_string())),
            2 => ("Tidy".to_owned(), put("code", &mark.to_string())),
            _ => {
                let fields = dice.choice([&[][..], &HELD, &DONE, &[("points", "8")]]).unwrap();
                (format!("Change {mark}"), put(&path(&id), &story(&id, fields)))
            }
        };
        let date = 1_780_000_000 + 600 * (mark / 3) - 9000 * usize::from(dice.u8(..10) == 0);
        let (own, other) = (dice.usize(..3), dice.usize(..3));
        let header = format!("commit refs/tags/c{mark}\nmark :{mark}\ncommitter lead <lead@example.com> {date} +0000");
        writeln!(stream, "{header}\ndata {}\n{message}", message.len()).unwrap();
        if mark > 1 {
            writeln!(stream, "from :{}", lines[own]).unwrap();
        }
        if lines[other] != lines[own] && dice.u8(..4) == 0 {
            writeln!(stream, "merge :{}", lines[other]).unwrap();
        }
        stream += &change;
        lines[own] = mark;
    }
    let lead = forge.checkout("lead");
    lead.write(".git/stream", stream);
    lead.run("git remote remove origin; git -c fastimport.unpackLimit=100000 fast-import --quiet <.git/stream");
    lead
}

/// All that is told from the history.
fn answers(lead: &Checkout<'_>, has_cache: bool) -> String {
    let script = format!(
        "git config kanban-guard.cache {has_cache}
         for question in log 'log 1' report; do kanban-guard $question --format=json; done
         kanban-guard new Another --dry-run | grep '^+id'"
    );
    lead.sh(&script).ok().stdout
}

#[test]
fn the_index_follows_a_branch_wherever_it_goes() {
    let forge = Forge::new();
    let lead = tangled(&forge, 1);
    for commit in [150, 151, 155, COMMITS, 239, 238, 100, 200] {
        lead.run(&format!("git update-ref refs/heads/main c{commit}"));
        assert_eq!(answers(&lead, true), answers(&lead, false), "at c{commit}");
    }
    assert!(lead.dir.join(CACHE).join("history").exists());
}

#[test]
fn a_damaged_or_orphaned_index_is_made_again() {
    let forge = Forge::new();
    let lead = tangled(&forge, 3);
    lead.run("git update-ref refs/heads/main c240");
    let right = answers(&lead, true);
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |bytes| bytes.truncate(bytes.len() - 9), |bytes| bytes[40] ^= 1];
    for damage in damages {
        for file in lead.dir.join(CACHE).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let mut bytes = std::fs::read(&file).unwrap();
            damage(&mut bytes);
            std::fs::write(file, bytes).unwrap();
        }
        assert_eq!(answers(&lead, true), right);
    }
    lead.run(
        "git update-ref refs/heads/main c150; git tag -d $(git tag); git reflog expire --expire=all --all; git prune",
    );
    assert_eq!(answers(&lead, true), answers(&lead, false));
    lead.run(&format!("rm -r {CACHE}; echo 'in the way' >{CACHE}"));
    assert_eq!(answers(&lead, true), answers(&lead, false));
}

#[test]
fn commits_that_are_indexed_are_not_read_again() {
    let forge = Forge::new();
    let lead = tangled(&forge, 4);
    lead.run("git update-ref refs/heads/main c240");
    answers(&lead, true);
    lead.run("git reset -q --hard; kanban-guard note 1 -m Later");
    let right = answers(&lead, false);
    lead.run("rm .git/objects/$(git rev-parse c1^{tree} | sed 's|..|&/|')");
    assert_eq!(answers(&lead, true), right);
    lead.run("git config kanban-guard.cache false").guard(&["log"]).unjudged("is not in this repository");
}

#[test]
fn other_rules_are_another_index() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    let settings = |field: &str| format!("boards: [{{format: generic, path: notes, status_field: {field}}}]\n");
    lead.run("git remote remove origin").write(SETTINGS, settings("status"));
    lead.write("notes/1.md", "---\nid: 1\nstatus: open\nphase: early\n---\n").commit("Start");
    lead.run("for n in $(seq 70); do git commit -q --allow-empty -m $n; done");
    lead.guard(&["log"]).ok().says("open");
    lead.write(SETTINGS, settings("phase")).commit("Read another field").guard(&["log"]).ok().says("early");
}

#[test]
fn a_wait_is_dated_however_many_commits_ago_it_began() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git remote remove origin").claim(ONE).commit("Claim");
    forge.wait_minutes(10);
    agent.prove(ONE).review(ONE).commit("Hand in");
    forge.wait_minutes(20);
    let waiting = || agent.guard(&["status", "--format=json"]).ok().json()["boards"].clone();
    let near = waiting();
    let commit = "commit refs/heads/main\ncommitter lead <lead@example.com> 1780305600 +0000\ndata 0\n";
    agent.write(".git/stream", format!("{commit}from {}\n{}", agent.head(), commit.repeat(1100)));
    agent.run("git fast-import --quiet <.git/stream");
    assert!(near.to_string().contains(":1200"), "{near}");
    assert_eq!(waiting(), near);
}

/// A board that is large enough for a look-up across it to be kept.
fn large_board() -> Forge {
    let stories: Vec<_> = (3..40).map(|n| format!("WB-{n:03}")).map(|id| (path(&id), story(&id, &[]))).collect();
    Forge::llm(&stories.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

#[test]
fn a_server_counts_claims_as_they_are_now() {
    let forge = large_board();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.run("kanban-guard claim 10").sync();
    let kept = forge.server.join("kanban-guard-cache/in-progress-0");
    assert!(kept.exists());
    a.claim("WB-011").attempt().refused(&["claim-limit"]);
    a.run("kanban-guard release 10").sync().claim("WB-011").submit("Claim").clean();
    // What a refused push leaves in the cache describes a tree that the server has thrown away.
    std::fs::remove_file(&kept).unwrap();
    b.sync().claim("WB-020").commit("Claim").claim("WB-021").commit("Claim more").push().refused(&["claim-limit"]);
    b.run("git reset -q --hard origin/main").claim("WB-022").submit("Claim").clean();
    a.sync().claim("WB-012").attempt().refused(&["claim-limit"]);
}

#[test]
fn a_server_remembers_deleted_ids() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.remove(&path("WB-002")).commit("Remove").run("for n in $(seq 70); do git commit -q --allow-empty -m $n; done");
    forge.unguarded(|| lead.push().ok());
    lead.guard(&["new", "Another"]).ok().says("WB-003");
    assert!(forge.server.join("kanban-guard-cache/removals-0").exists());
    let reissued = story("WB-002", &[("title", "Something else")]);
    lead.sync().write(&path("WB-002"), reissued).commit("Add").push().refused(&["id-reused"]);
}

#[test]
fn a_server_can_do_without_a_cache() {
    let forge = large_board();
    forge.git(&["config", "kanban-guard.cache", "false"]).ok();
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard claim 10").sync().claim("WB-011").attempt().refused(&["claim-limit"]);
    assert!(!forge.server.join("kanban-guard-cache").exists());
}
