//! `--format github`, `sarif` and `gitlab`.

use serde_json::{Value, json};

use super::JUMP;
use crate::support::llm::{ONE, path, story};
use crate::support::{Checkout, Forge};

const IN_ACTIONS: &[(&str, &str)] = &[("GITHUB_ACTIONS", "true")];

/// A commit with a jump, and with two findings that have no file.
fn faulty(forge: &Forge) -> Checkout<'_> {
    let agent = forge.checkout("agent-a");
    agent.jump_to_done().commit("[Jump](x)\n\nKanban-Claim: WB-404 generation=1\nKanban-Claim: WB-405 generation=1");
    agent
}

#[test]
fn checks_annotate_under_github_actions_and_hooks_do_not() {
    let forge = Forge::llm(&[]);
    let agent = faulty(&forge);
    let said = agent.guard_with(IN_ACTIONS, &["check-range"]).says("error[illegal-transition]: ");
    said.says("::error file=kanban/stories/WB-001.md,line=6,title=illegal-transition::")
        .says("::error title=unknown-claim::")
        .says("%0Ahelp: ");
    assert!(!agent.guard_with(IN_ACTIONS, &["check-range", "--format", "human"]).stdout.contains("::error"));
    agent.guard_with(IN_ACTIONS, &["check-range", "nothing"]).unjudged("::error title=kanban-guard::`nothing`");
    let hook = agent.sync().jump_to_done().run("git add -A").guard_with(IN_ACTIONS, &["pre-commit"]).refused(JUMP);
    assert!(!hook.text().contains("::error"));
}

#[test]
fn no_name_breaks_out_of_an_annotation_or_a_uri() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.write(&path("a,b: 5%\r\n::warning::é"), story(ONE, &[])).commit("##[error]Add");
    let said =
        agent.guard(&["check-range", "--format", "github"]).says("file=kanban/stories/a%2Cb%3A 5%25\\r%0A").stdout;
    let mut commands = said.lines().filter(|line| line.trim_start().starts_with("::"));
    assert!(commands.all(|line| line.starts_with("::error file=")) && !said.contains(['\r']) && !said.contains("##["));
    agent
        .guard(&["check-range", "--format", "sarif"])
        .says("kanban/stories/a%2Cb%3A%205%25%0D%0A%3A%3Awarning%3A%3A%C3%A9.md");
}

#[test]
fn sarif_describes_each_result_and_its_rule() {
    let forge = Forge::llm(&[]);
    let said = faulty(&forge).guard(&["check-range", "--format", "sarif"]);
    let run = &said.json()["runs"][0];
    let (results, rules) = (run["results"].as_array().unwrap(), run["tool"]["driver"]["rules"].as_array().unwrap());
    assert_eq!((said.code, results.len(), rules.len()), (1, 3, 2));
    assert!(results.iter().all(|result| rules.iter().any(|rule| rule["id"] == result["ruleId"])));
    let jump = results.iter().find(|result| result["ruleId"] == "illegal-transition").unwrap();
    let place = json!({"artifactLocation": {"uri": "kanban/stories/WB-001.md"}, "region": {"startLine": 6}});
    assert_eq!((&jump["level"], &jump["locations"][0]["physicalLocation"]), (&json!("error"), &place));
    assert!(jump["message"]["text"].as_str().unwrap().contains("[Jump] (x)"));
}

#[test]
fn gitlab_issues_have_a_place_and_a_fingerprint_of_their_own_that_survives_a_rebase() {
    let forge = Forge::llm(&[]);
    let agent = faulty(&forge);
    let report = || agent.guard(&["check-range", "--format", "gitlab"]).json().as_array().unwrap().clone();
    let fingerprints =
        |issues: &[Value]| issues.iter().map(|issue| issue["fingerprint"].to_string()).collect::<Vec<_>>();
    let (issues, first) = (report(), fingerprints(&report()));
    assert_eq!(first.iter().collect::<std::collections::BTreeSet<_>>().len(), 3);
    assert!(issues.iter().all(|issue| issue["location"]["path"].is_string() && issue["severity"] == "major"));
    let jump = issues.iter().find(|issue| issue["check_name"] == "illegal-transition").unwrap();
    assert_eq!(jump["location"], json!({"path": "kanban/stories/WB-001.md", "lines": {"begin": 6}}));
    forge.checkout("lead").work("Meanwhile").push().ok();
    agent.run("git pull -q --rebase");
    assert_eq!(fingerprints(&report()), first);
}

#[test]
fn a_report_that_could_not_be_made_does_not_look_clean() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let report = |format: &str, range: &str| agent.guard(&["check-range", "--format", format, range]).json();
    assert_eq!((report("gitlab", "HEAD"), &report("sarif", "HEAD")["runs"][0]["results"]), (json!([]), &json!([])));
    assert_eq!(report("gitlab", "nothing")[0]["severity"], "blocker");
    let run = &report("sarif", "nothing")["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!((&run["results"][0]["ruleId"], &run["results"][0]["level"]), (&json!("not-judged"), &json!("error")));
}

#[test]
fn the_tenth_annotation_tells_of_those_that_github_would_drop() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    for (faults, rest) in [(10, None), (12, Some("::error title=kanban-guard::3 more errors are in this step's log"))] {
        let lines: String = (0..faults).map(|n| format!("\nKanban-Claim: WB-4{n:02} generation=1")).collect();
        let said = agent.sync().work(&format!("Work\n{lines}")).guard_with(IN_ACTIONS, &["check-range"]).stdout;
        assert_eq!(said.lines().filter(|line| line.starts_with("::error ")).count(), 10);
        assert_eq!(said.lines().find(|line| line.contains("more errors")), rest);
        assert_eq!(said.matches("error[unknown-claim]").count(), faults);
    }
}
