//! Task files that are not tidy Markdown.

use super::{FIXTURE, IN_FLIGHT, OPEN, Script, forge_at_work};
use crate::formats::seeded;

#[test]
fn the_longer_markers_of_a_rename_conflict_are_seen() {
    let forge = forge_at_work();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    a.append(IN_FLIGHT, ">>>>>>>>>>>> traceback >>>>>>>>>>>>\n<<<<<<<<<<<<\n").attempt().clean();
    Script(&a).advance("reviewing").0.submit("Review").clean();
    Script(&lead).fail().0.commit("Fail").merge("origin/main", |lead| _ = lead.remove("backlog/failed"));
    assert!(lead.read(&Script(&lead).path()).contains("\n<<<<<<<< "));
    lead.land().refused(&["unreadable"]).says("conflict marker");
}

#[test]
fn a_fence_that_a_note_leaves_open_hides_no_entry() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    let quote = format!("progress | as in\n```\n$ cat task.md\n- {} advanced to=done\n```", forge.time(-1));
    script.log(&quote).log("progress | tests fail:\n```\nboom").0.submit("Note").clean();
    script.rescue_at(0).0.attempt().refused(&["claim-held"]);
    a.append(IN_FLIGHT, "<<<<<<< HEAD\n").attempt().refused(&["unreadable"]);
    script.advance("reviewing").0.submit("Review").clean();
    for block in ["```sh\nmake\n```", "```\nok\n```", "```\nagain\n```"] {
        script.log(&format!("progress | then:\n{block}")).0.submit("Note").clean();
    }
    script.advance("done").0.submit("Finish").clean();
}

#[test]
fn an_entry_counts_however_the_file_ended() {
    let noted = "# T\n\n- 2026-05-30T09:00:00Z progress | a note";
    for text in ["# T\n\n```sh\nrun it\n\n---\n", "# T\n\n---", "# T\n\nNo divider.", noted] {
        let forge = seeded(&[&FIXTURE, &[(OPEN, text)]]);
        let a = forge.checkout("agent-a");
        Script(&a).log("advanced to=done").put("done").0.attempt().refused(&["illegal-transition"]);
        Script(&a).claim().0.submit("Claim").clean();
        Script(&a).log("progress | next is `- 2026-06-01T09:00:00Z advanced to=done`").0.submit("Note").clean();
    }
}
