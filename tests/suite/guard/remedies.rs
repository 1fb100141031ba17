//! Help that gives commands works when they are run as they stand, with the local hooks installed.

use super::{FIRST_CLAIM, MAINTAINED, SCHEMA, SECOND_CLAIM, held, take_over};
use crate::support::llm::{FIXTURE, HELD, ONE, SETTINGS, TWO, path, story};
use crate::support::{Checkout, Forge, Ran};

/// Where the commit at fault stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Depth {
    BeingMade,
    Tip,
    Deeper,
}

const DEPTHS: [Depth; 3] = [Depth::BeingMade, Depth::Tip, Depth::Deeper];

impl Checkout<'_> {
    /// Commits the work tree so that it stands at `depth`, and gives the refusal by a local hook.
    pub fn offend(&self, depth: Depth, message: &str) -> Ran {
        match depth {
            Depth::BeingMade => self.run("git add -A").git(&["commit", "-q", "-m", message]),
            Depth::Tip => self.commit(message).sh("git push -q"),
            Depth::Deeper => self.commit(message).by("lead").write("later", "code").commit("Later").sh("git push -q"),
        }
    }

    /// Follows the help of the first error. `by_hand` is the change that it asks for in words.
    #[track_caller]
    pub fn follow(&self, refusal: &Ran, by_hand: impl Fn()) -> &Self {
        let said = refusal.text();
        assert!(!said.contains("--no-verify"), "{said}");
        let finding = said.split_once("error[").expect("nothing was refused").1;
        let help =
            finding.split_once("  help: ").unwrap().1.lines().skip(1).map_while(|line| line.strip_prefix("        "));
        let mut commands = String::new();
        for line in help.chain([""]) {
            if let Some(command) = line.strip_prefix("    ") {
                commands.extend([command, "\n"]);
                continue;
            }
            if !commands.is_empty() {
                let ran = self.sh(&std::mem::take(&mut commands));
                assert_eq!(ran.code, 0, "a command failed:\n{}\nIt comes from:\n{said}", ran.text());
            }
            if line.contains("Make the change") {
                by_hand();
            }
        }
        self
    }

    /// Commits what is left of a commit that was being made, pushes, and makes sure that no later commit was lost.
    #[track_caller]
    pub fn finish(&self, depth: Depth) -> &Self {
        if depth == Depth::BeingMade {
            self.run("git add -A; git commit -q --allow-empty -m Again");
        }
        assert_eq!(self.sh("git push -q; git status --porcelain").ok().stdout, "");
        assert_eq!(self.forge.tip("refs/heads/main"), self.head());
        assert_eq!(self.dir.join("later").exists(), depth == Depth::Deeper);
        self
    }
}

/// Plays the scene at each depth, as agent-a on a server of its own.
fn at_each_depth(forge: impl Fn() -> Forge, scene: impl Fn(&Checkout<'_>, Depth)) {
    for depth in DEPTHS {
        scene(&forge().checkout("agent-a").with_hooks(), depth);
    }
}

#[test]
fn a_commit_that_is_all_wrong_is_dropped() {
    at_each_depth(held, |a, depth| {
        a.follow(&a.set(TWO, &[("status", "in-review")]).offend(depth, "Jump"), || ()).finish(depth);
    });
}

#[test]
fn one_file_is_taken_back_and_the_rest_kept() {
    at_each_depth(held, |a, depth| {
        a.follow(&a.remove(&path(TWO)).write("code", "kept").offend(depth, "Tidy up"), || ()).finish(depth);
        assert_eq!(a.read("code"), "kept");
    });
}

#[test]
fn a_change_to_the_rules_is_taken_back() {
    at_each_depth(held, |a, depth| {
        a.append(SETTINGS, "mode: warn").write("code", "kept");
        a.follow(&a.offend(depth, "Get green"), || ()).finish(depth);
    });
}

#[test]
fn a_wrong_value_is_mended_in_its_commit() {
    at_each_depth(held, |a, depth| {
        let mend = || _ = a.set(TWO, &[("points", "5")]);
        a.follow(&a.set(TWO, &[("points", "4")]).offend(depth, "Estimate"), mend).finish(depth);
        assert_eq!(a.field(TWO, "points"), "5");
    });
}

#[test]
fn a_misnamed_story_is_renamed_in_its_commit() {
    at_each_depth(held, |a, depth| {
        let refusal = a.write(&path("WB-004"), story("WB-003", &[])).offend(depth, "Capture");
        a.follow(&refusal, || _ = a.rename(&path("WB-004"), &path("WB-003"))).finish(depth);
    });
}

#[test]
fn a_claim_is_split_from_its_work() {
    at_each_depth(
        || Forge::llm(&[]),
        |a, depth| {
            a.follow(&a.claim(ONE).write("code", "kept").offend(depth, "Start"), || ()).finish(depth);
            a.sh("git log -1 --format=%B code").says(FIRST_CLAIM);
        },
    );
}

#[test]
fn a_claim_is_split_from_work_that_names_it() {
    let forge = Forge::llm_with(&[], "rules: {claim-required: error}");
    let a = forge.checkout("agent-a");
    a.claim(ONE).work_under(FIRST_CLAIM);
    a.follow(&a.push(), || ()).finish(Depth::Tip);
}

#[test]
fn a_message_is_reworded() {
    at_each_depth(held, |a, depth| {
        let refusal = a.write("code", "kept").offend(depth, "Code\n\nKanban-Claim: mine");
        let editing =
            Ran { stderr: refusal.stderr.replace("git commit", "GIT_EDITOR='echo Code >' git commit"), ..refusal };
        a.follow(&editing, || ()).finish(depth);
    });
}

#[test]
fn a_missing_claim_line_is_added() {
    for depth in [Depth::Tip, Depth::Deeper] {
        let forge = Forge::llm_with(&HELD, "rules: {claim-required: error}");
        let a = forge.checkout("agent-a").with_hooks();
        a.follow(&a.write("code", "kept").offend(depth, "Code"), || ()).finish(depth);
    }
}

#[test]
fn a_revert_leaves_only_the_refused_files_alone() {
    at_each_depth(held, |a, depth| {
        a.review(ONE).set(TWO, &[("priority", "P0")]).write("code", "faulty").submit("Finish WB-001").clean();
        let refusal = a.run("git revert --no-commit HEAD").offend(depth, "Revert \"Finish WB-001\"");
        a.follow(&refusal.says("To revert the code alone"), || ()).finish(depth);
        assert!(!a.dir.join("code").exists() && a.field(ONE, "status") == "in-review");
        assert_ne!(a.field(TWO, "priority"), "P0");
    });
}

#[test]
fn stale_work_is_salvaged_and_the_new_holder_adopts_it() {
    at_each_depth(held, |a, depth| {
        a.guard(&["adopt", ONE]).ok();
        let heir = take_over(a.forge).with_hooks();
        let refusal = a.pull().write("code", "kept").offend(depth, &format!("Code\n\n{FIRST_CLAIM}"));
        a.follow(&refusal.refused(&["stale-generation"]), || ());
        a.write("other", "code").sh("git add -A; git commit -qm Other; git pull -q --rebase; git push -q").clean();
        heir.pull().run("kanban-guard adopt WB-001 --from $(git branch -r --list 'origin/salvage/*')");
        heir.sh("git push -q; git log -1").clean().says(SECOND_CLAIM);
        assert_eq!(heir.read("code"), "kept");
    });
}

#[test]
fn salvage_in_a_linked_work_tree_leaves_other_branches_alone() {
    let forge = held();
    let first = forge.checkout("agent-a").with_hooks();
    let unpushed =
        first.note(TWO, "a remark").commit("Remark").run("git worktree add -q --detach ../second origin/main").head();
    let second = Checkout { dir: forge.home().join("second"), ..first.by("agent-a") };
    take_over(&forge);
    let refusal = second.run("git fetch -q").write("code", "kept").offend(Depth::BeingMade, "Code");
    assert!(!second.follow(&refusal, || ()).dir.join("code").exists());
    assert_eq!(first.head(), unpushed);
}

#[test]
fn an_agent_that_holds_the_story_again_adopts_its_own_work() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    forge.wait_minutes(60);
    a.claim(ONE).run("git commit -qam 'Reclaim WB-001'; git push -q");
    let refusal = a.work_under(FIRST_CLAIM).sh("git push -q").refused(&["stale-generation"]);
    a.follow(&refusal, || ()).sh("git push -q; git log -1").ok().says("generation=2");
}

#[test]
fn a_merge_is_mended_whatever_it_undid() {
    type Change = for<'a> fn(&'a Checkout<'a>) -> &'a Checkout<'a>;
    let changes: [Change; 4] = [
        |lead| lead.note(TWO, "a remark"),
        |lead| lead.write(&path("WB-003"), story("WB-003", &[])),
        |lead| lead.replace(SCHEMA, "lease_hours: 4", "lease_hours: 2"),
        |lead| lead.heartbeat(ONE),
    ];
    for change in changes {
        at_each_depth(held, |a, depth| {
            change(&a.forge.checkout("lead")).commit("Change the board").push().clean();
            a.work("Code").run("git pull -q --no-rebase --no-commit -s ours");
            a.follow(&a.offend(depth, "Merge main"), || ()).finish(depth);
        });
    }
}

#[test]
fn a_merge_gives_up_a_claim_that_lost_or_is_one_too_many() {
    for (rival, id) in [("agent-b", ONE), ("agent-a", TWO)] {
        at_each_depth(
            || Forge::llm(&[]),
            |a, depth| {
                a.forge.checkout(rival).claim(id).commit("Claim").push().clean();
                a.claim(ONE).commit("Claim WB-001").run("git pull -q --no-rebase --no-commit -X ours");
                a.follow(&a.offend(depth, "Merge main"), || ()).finish(depth);
                assert_eq!(a.field(id, "claimed_by"), rival);
            },
        );
    }
}

#[test]
fn a_branch_yields_to_the_board_branch() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.run("git switch -qc topic").heartbeat(ONE).note(TWO, "a remark").commit("Heartbeat");
    take_over(&forge);
    a.follow(&a.sh("git push -q origin topic"), || ()).sh("git push -q origin topic topic:main").ok();
    assert!(a.read(&path(TWO)).contains("a remark"));
}

#[test]
fn a_force_push_becomes_a_rebase() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    forge.checkout("lead").note(TWO, "a remark").submit("Remark").clean();
    a.follow(&a.work("Code").sh("git push -q --force"), || ()).finish(Depth::Tip);
}

#[test]
fn an_old_history_is_let_in_by_since() {
    let forge = Forge::new();
    let lead = forge.checkout("lead").with_hooks();
    FIXTURE.iter().for_each(|(file, text)| _ = lead.write(file, text));
    let said = lead.write(SETTINGS, MAINTAINED).commit("Set up the board").jump(ONE, "Jump").sh("git push -q").text();
    let setting = said.split('`').find(|quoted| quoted.starts_with("since: ")).expect(&said);
    lead.append(SETTINGS, setting).finish(Depth::BeingMade);
}

#[test]
fn work_that_is_amended_into_a_claim_is_split_off_again() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    let refusal =
        a.claim(ONE).commit("Claim WB-001").write("code", "kept").sh("git add -A; git commit -q --amend --no-edit");
    a.follow(&refusal, || ()).finish(Depth::BeingMade).sh("git log -1 code").says(FIRST_CLAIM);
}

#[test]
fn a_commit_is_dropped_or_mended_under_a_merge_from_either_side() {
    for (field, is_pull) in
        [("status", "in-review"), ("points", "4")].into_iter().flat_map(|field| [(field, true), (field, false)])
    {
        let forge = held();
        let a = forge.checkout("agent-a");
        forge.checkout("lead").note(ONE, "a remark").commit("Remark").work("Code").push().clean();
        a.set(TWO, &[field]).commit("Change WB-002").write("later", "code").commit("Later");
        if is_pull {
            a.pull()
        } else {
            a.shelve().merge("topic", |_| ())
        };
        let a = a.with_hooks();
        a.follow(&a.sh("git push -q"), || _ = a.set(TWO, &[("points", "5")])).finish(Depth::Deeper);
    }
}

#[test]
fn a_commit_is_mended_on_a_detached_head() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.run("git switch -q --detach")
        .set(TWO, &[("points", "4")])
        .commit("Estimate")
        .write("later", "code")
        .commit("Later");
    a.follow(&a.push(), || _ = a.set(TWO, &[("points", "5")])).land().clean();
    assert_eq!(a.read("later"), "code");
}

#[test]
fn a_newcomer_is_renumbered_in_its_merge() {
    let newcomer = |id: &str| story(id, &[("title", "Print the invoice")]);
    at_each_depth(held, |a, depth| {
        a.forge.checkout("lead").write(&path("WB-003"), story("WB-003", &[])).commit("Capture").push().clean();
        a.write(&path("WB-003"), newcomer("WB-003"))
            .commit("Capture")
            .run("git pull -q --no-rebase --no-commit -X ours");
        let renumber = || _ = a.take_board("origin/main").write(&path("WB-004"), newcomer("WB-004"));
        a.follow(&a.offend(depth, "Merge main"), renumber).finish(depth);
    });
}

#[test]
fn a_merge_takes_back_what_it_slipped_in_and_keeps_both_sides() {
    at_each_depth(held, |a, depth| {
        a.forge.checkout("lead").work("Code").push().clean();
        a.set(TWO, &[("priority", "P0")]).commit("Hurry").run("git pull -q --no-rebase --no-commit");
        a.follow(&a.set(TWO, &[("status", "in-review")]).offend(depth, "Merge main"), || ()).finish(depth);
        assert_eq!(a.field(TWO, "priority"), "P0");
    });
}

#[test]
fn commands_name_the_remote_as_the_clone_does() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.run("git remote rename origin forge; git switch -qc topic").heartbeat(ONE).commit("Heartbeat");
    take_over(&forge);
    let refusal = a.sh("git fetch -q forge; git push -q forge topic").says("git fetch forge");
    a.follow(&refusal, || ()).sh("git push -q forge topic").ok();
}

#[test]
fn all_the_errors_of_a_commit_are_mended_at_once() {
    at_each_depth(
        || Forge::llm(&[]),
        |a, depth| {
            a.claim(ONE).remove(&path(TWO)).write(&path("WB-003"), story("WB-003", &[("points", "4")]));
            let refusal = a.write("code", "kept").offend(depth, "Start");
            a.follow(&refusal, || _ = a.set("WB-003", &[("points", "5")])).finish(depth);
            assert_eq!(
                [a.field(ONE, "status"), a.field(TWO, "status"), a.read("code")],
                ["in-progress", "ready", "kept"]
            );
        },
    );
}

#[test]
fn the_new_holder_adopts_another_agents_commit() {
    for bring in ["git cherry-pick origin/handed-over", "git merge -q --no-edit origin/handed-over"] {
        let forge = held();
        forge.checkout("agent-a").work_under(FIRST_CLAIM).land_on("handed-over").clean();
        let heir = take_over(&forge).with_hooks();
        let refusal = heir.run("kanban-guard adopt WB-001").run(bring).sh("git push -q").refused(&["stale-generation"]);
        heir.follow(&refusal, || ()).sh("git push -q; git log").clean().says(SECOND_CLAIM);
    }
}
