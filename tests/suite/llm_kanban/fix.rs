//! `check --fix`.

use crate::support::Forge;
use crate::support::llm::{DONE, ONE, SETTINGS, TWO, path, proven, story};

const KEYS: &str = "schema_version: 1\nid: WB-001\n";
const NOTES: &str = "## Implementation notes\n\n";

#[test]
fn it_mends_what_is_mechanical_and_the_mend_lands() {
    let saved = |text: String| format!("\u{feff}{}", text.replace("type: ", "# by hand\ntype: ").replace('\n', "\r\n"));
    let worn = story(ONE, &[("status", "'Ready'"), ("type", "Story"), ("priority", "p2")]);
    let worn = worn.replace(KEYS, "").replace(NOTES, "");
    let forge = Forge::llm(&[(&path(ONE), &saved(worn)), (&path(TWO), &proven(TWO, &[("status", "DONE"), DONE[1]]))]);
    let a = forge.checkout("agent-a");
    let said =
        a.guard(&["check", "--fix"]).clean().says("+++ b/kanban/stories/WB-001.md\n").says("\n+schema_version: 1\n");
    said.says("\n-status: DONE\n+status: done\n").says("Mended 2 files");
    let mended = story(ONE, &[("status", "'ready'")]).replace(KEYS, "").replace("\n---\n", &format!("\n{KEYS}---\n"));
    assert_eq!(a.read(&path(ONE)), saved(mended));
    assert!(!a.guard(&["check", "--fix"]).clean().stdout.contains("+++"));
    a.submit("Mend the board").clean();
}

#[test]
fn it_guesses_nothing_and_touches_only_what_was_asked() {
    let future = story("WB-003", &[("schema_version", "2"), ("status", "Ready")]);
    let vague = story(TWO, &[("status", "finished")]).replace(NOTES, "");
    let forge = Forge::llm(&[
        (&path(ONE), &story(ONE, &[("status", "Back log")])),
        (&path(TWO), &vague),
        (&path("WB-003"), &future),
        (SETTINGS, "rules: {body-layout: off}\n"),
    ]);
    let a = forge.checkout("agent-a");
    a.guard(&["check", "--fix", &path(TWO), &path("WB-003")]).refused(&["invalid-field", "unknown-schema-version"]);
    a.run("git diff --quiet").guard(&["check", "--fix", "--rev", "HEAD"]).unjudged("--rev");
    assert_eq!(a.guard(&["check", "--fix", "--format", "json"]).says("+status: backlog").json()["ok"], false);
    assert_eq!(a.git(&["diff", "--name-only"]).stdout, format!("{}\n", path(ONE)));
}
