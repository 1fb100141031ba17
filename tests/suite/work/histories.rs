//! Merged or not, over seeded histories that real git makes.
//!
//! The work changes the top half of `shared.txt` and files in `own/`. Others change the bottom half. So the work is
//! truly merged if some commit of the default branch has that part just as the work has it, which needs no guard to tell.

use fastrand::Rng;

use super::work;
use crate::support::Forge;
use crate::support::llm::{HELD, ONE, path, story};

const SEEDS: u64 = 60;
const PART: &str = "part() { git show $1:shared.txt | sed '/^middle$/q'; git ls-tree -r $1 own; }
                    edit() { sed \"$1\" shared.txt >next; mv next shared.txt; }
                    save() { git add -A; git commit -q --allow-empty -m \"$1\"; }";

/// One commit of the work. Later ones often take back or redo what earlier ones did.
fn step(dice: &mut Rng, number: usize) -> String {
    let line = 3 * dice.usize(1..5);
    let change = match dice.usize(..8) {
        0 | 1 => format!("edit 's/^top {line}.*/top {line} v{number}/'"),
        2 => format!("edit 's/^top {line}$/&\\\nextra/'"),
        3 => "edit '/^extra$/d'".into(),
        4 => format!("edit '/^top {}$/d'", line + 1),
        5 => format!("mkdir -p own; echo {number} >own/{}", dice.usize(..2)),
        6 => "rm -rf own".into(),
        _ => "mkdir -p own; echo x >>own/0; chmod +x own/0".into(),
    };
    format!("{change}; save 'Step {number}'")
}

/// How the work reaches the default branch, and whether all of it surely does.
fn landing(dice: &mut Rng, steps: usize) -> (String, bool) {
    let pick = |back: usize| format!("git cherry-pick --keep-redundant-commits work~{back} || git cherry-pick --abort");
    let picks = |backs: Vec<usize>| backs.into_iter().map(pick).collect::<Vec<_>>().join("\n");
    let skipped = dice.usize(..steps);
    match dice.usize(..9) {
        0 => ("git merge -q --no-edit work".into(), true),
        1 => (picks((0..steps).rev().collect()), true),
        2 => ("git merge -q --squash work; save 'Only a title'".into(), true),
        3 => (
            format!("git merge -q --squash work~{skipped}; save Squash\n{}", picks((0..skipped).rev().collect())),
            true,
        ),
        4 => (picks((0..steps).rev().filter(|back| *back != skipped).collect()), false),
        5 => (
            "git merge -q --squash work~; save 'An earlier version\n\nKanban-Claim: WB-001 generation=1'".into(),
            false,
        ),
        6 => ("git merge -q --no-edit -s ours work".into(), false),
        7 => (
            "git diff work~ work -- shared.txt | sed -n 's/^+\\([a-z]\\)/\\1/p' >>shared.txt; save 'The same lines'"
                .into(),
            false,
        ),
        _ => ("git merge -q --squash work; git checkout -q HEAD -- shared.txt; save 'A part'".into(), false),
    }
}

#[test]
fn nothing_unmerged_is_ever_called_merged_and_what_arrived_whole_is() {
    let half = |name: &str| (1..=15).map(|line| format!("{name} {line}\n")).collect::<String>();
    let text = format!("{}middle\n{}", half("top"), half("bottom"));
    let forge = Forge::llm(&[("shared.txt", &text)]);
    let clone = forge.checkout("lead");
    let start = clone.run("git remote remove origin").head();
    let mut verdicts = [0, 0];
    for seed in 0..SEEDS {
        let mut dice = Rng::with_seed(seed);
        let steps = dice.usize(1..5);
        let commits: Vec<String> = (0..steps).map(|number| step(&mut dice, number)).collect();
        let (landing, is_whole) = landing(&mut dice, steps + 1);
        let before = if dice.bool() { "edit 's/^bottom 9$/bottom nine/'; save Others" } else { "" };
        let after = if dice.bool() { "edit 's/^top.*/rewritten/'; rm -rf own; save Later" } else { "" };
        let script = format!(
            "{PART}\ngit checkout -qf -B work {start}; edit 's/^top 1$/top one/'; save First\n{}\n\
             git checkout -q -B main {start}\n{before}\n{landing}\n{after}\n\
             for commit in $(git rev-list --first-parent main); do [ \"$(part $commit)\" != \"$(part work)\" ] || echo has-it; done\n\
             git rev-parse work",
            commits.join("\n")
        );
        let said = clone.sh(&script).ok().stdout;
        let record = format!(
            "[work: handed-in branch=gone commit={} base={} generation=1]",
            said.lines().last().unwrap(),
            &start[..10]
        );
        let handed_in = story(ONE, &[&HELD[..], &[("status", "in-review")]].concat());
        clone
            .write(&path(ONE), format!("{handed_in}- 2026-06-01T09:00:00Z agent-a: moved {record}\n"))
            .commit("Hand in");
        let is_called_merged = work(&clone)["state"] == "merged";
        assert!(!is_called_merged || said.contains("has-it"), "seed {seed} is not merged:\n{script}");
        assert!(is_called_merged || !is_whole, "seed {seed} is merged:\n{script}");
        verdicts[usize::from(is_called_merged)] += 1;
    }
    assert!(verdicts.iter().all(|count| *count >= SEEDS / 4), "{verdicts:?}");
}

#[test]
fn a_copy_that_had_to_differ_is_merged_only_if_it_is_the_same_work() {
    let forge = super::gated(&[]);
    let agent = super::at_work(&forge);
    agent.run("echo ours >>app.txt; git commit -qam Append; git push -q origin topic").guard(&super::HAND_IN).clean();
    let lead = forge.checkout("lead");
    let start = lead.run("git branch topic origin/topic; git remote remove origin").head();
    let clash = "echo theirs >>app.txt; git commit -qam Clash; git merge -q --squash topic || true";
    for (landing, state) in [
        (format!("{clash}; printf 'old\\ntheirs\\nours\\n' >app.txt; git commit -qam Title"), "merged"),
        (format!("{clash}; printf 'old\\nboth\\n' >app.txt; git commit -qa --no-edit"), "merged"),
        (format!("{clash}; printf 'old\\nboth\\n' >app.txt; git commit -qam Title"), "conflicts"),
        (
            "git mv app.txt main.txt; git commit -qm Rename; git merge -q --squash topic; git commit -qm Title".into(),
            "merged",
        ),
    ] {
        lead.run(&format!("git reset -q --hard {start}; {landing}"));
        assert_eq!(work(&lead)["state"], state, "{landing}");
    }
}
