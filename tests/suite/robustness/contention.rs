//! A fleet that goes for the same stories at the same moment.

use std::collections::BTreeMap;
use std::process::{Child, Stdio};

use crate::support::llm::{path, story};
use crate::support::{Checkout, Forge};

const AGENTS: usize = 32;
const STORIES: [&str; 4] = ["WB-001", "WB-002", "WB-003", "WB-004"];

/// Pushes until the claim lands or the guard refuses it, settling every conflict in its own favour in between.
const PUSH_UNTIL_JUDGED: &str = r#"
    for attempt in $(seq 200); do
        said=$(git push -q origin main 2>&1) && exit 0
        case $said in *'error['*) exit 1 ;; esac
        git pull -q $0 origin main >/dev/null 2>&1 || exit 3
    done
    exit 4"#;

#[test]
fn thirty_two_clones_race_and_each_story_has_one_winner() {
    let agents: Vec<String> = (0..AGENTS).map(|n| format!("agent-{n}")).collect();
    let more = ["WB-003", "WB-004"].map(|id| (path(id), story(id, &[])));
    let forge = Forge::llm(&[
        ("kanban/agents.yaml", &format!("[{}]", agents.join(", "))),
        (&more[0].0, &more[0].1),
        (&more[1].0, &more[1].1),
    ]);
    let clones: Vec<(Checkout<'_>, &str)> =
        agents.iter().map(|who| forge.checkout(who)).zip(STORIES.into_iter().cycle()).collect();
    for (clone, id) in &clones {
        clone.claim(id).commit("Claim");
    }
    let race = |(n, (clone, _)): (usize, &(Checkout<'_>, &str))| {
        let pull = if n % 3 == 0 { "--rebase -Xtheirs" } else { "--no-rebase -Xours" };
        clone.command("sh").args(["-c", PUSH_UNTIL_JUDGED, pull]).stdin(Stdio::null()).spawn().unwrap()
    };
    let racing: Vec<Child> = clones.iter().enumerate().map(race).collect();
    let mut winners: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (mut push, (clone, id)) in racing.into_iter().zip(&clones) {
        let code = push.wait().unwrap().code();
        assert!(matches!(code, Some(0 | 1)), "{} ended with {code:?}", clone.who);
        winners.entry(id).or_default().extend((code == Some(0)).then_some(clone.who.as_str()));
    }
    let auditor = forge.checkout("lead");
    for (id, winners) in winners {
        assert_eq!(
            (winners, auditor.field(id, "claim_generation")),
            (vec![auditor.field(id, "claimed_by").as_str()], "1".to_owned())
        );
    }
    auditor.guard(&["check-range", "HEAD"]).clean();
}
