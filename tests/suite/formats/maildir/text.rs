//! Task files that are not tidy Markdown.

use super::{IN_FLIGHT, Script, forge_at_work};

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
