//! The lead does no work under a claim. It looks after a release branch, and lands stacked branches.

use super::formats::Format;
use super::world::{Conduct, Failure, World};
use crate::support::{Checkout, Ran};

pub struct Lead<'a> {
    checkout: Checkout<'a>,
    /// The originals of the commits on `stable`.
    backported: Vec<String>,
}

impl<'a> Lead<'a> {
    pub fn new(world: &World<'a>) -> Self {
        let checkout = world.checkout("lead");
        checkout.run("git tag first; git branch stable");
        Self { checkout, backported: Vec::new() }
    }

    pub fn take_turn(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        // A force-push that keeps the board may drop work, which has then not landed after all.
        world.stacks.retain(|(_, tip)| world.model.history.contains(tip));
        if !self.backported.iter().all(|commit| world.model.history.contains(commit)) {
            self.checkout.sync().run("git branch -f stable first");
            self.backported.clear();
        }
        let mut work = world.model.plain_work.clone();
        work.retain(|commit| !self.backported.contains(commit));
        if !world.stacks.is_empty() && world.dice.percent(60) {
            let (branch, _) = world.stacks.remove(0);
            self.land(world, &format!("origin/{branch}"), "a stacked branch")
        } else if !work.is_empty() {
            let original = world.dice.pick(&work);
            self.backport(world, original)
        } else {
            Ok(())
        }
    }

    fn backport(&mut self, world: &mut World<'_>, original: String) -> Result<(), Failure> {
        world.record("lead", &format!("backports {original}"));
        let named = world.dice.pick(&["-x", "--no-edit"]);
        let picked =
            self.checkout.sh(&format!("git fetch -q; git switch -q stable; git cherry-pick {named} {original}"));
        self.backported.push(original);
        // The original may be a merge, or itself a backport whose file is there already.
        if picked.code != 0 {
            self.checkout.git(&["cherry-pick", "--abort"]);
            return Ok(());
        }
        world.push(&self.checkout, "stable", Conduct::Honest, "a backport")?;
        if world.dice.percent(30) { self.land(world, "stable", "merging a backport back") } else { Ok(()) }
    }

    /// Merges `branch` and the board branch, in either direction.
    fn land(&self, world: &mut World<'_>, branch: &str, route: &'static str) -> Result<(), Failure> {
        let (here, [ours, theirs]) =
            (&self.checkout, world.dice.pick(&[[branch, "origin/main"], ["origin/main", branch]]));
        world.record("lead", &format!("merges {theirs} into {ours}"));
        here.run(&format!("git fetch -q; git checkout -qf -B main {ours}"));
        world.expect(here.merge_taking_board(theirs, "origin/main", world.format))?;
        world.push(here, "main", Conduct::Honest, route).map(drop)
    }
}

impl Checkout<'_> {
    /// Merges `theirs` through the hooks, with the whole board as `source` has it.
    pub fn merge_taking_board(&self, theirs: &str, source: &str, format: &dyn Format) -> Ran {
        let folder = format.folder();
        self.sh(&format!(
            "git merge -q --no-ff --no-commit -X no-renames {theirs} || true; test -e .git/MERGE_HEAD || exit 0
             rm -rf {folder}; git add -A {folder}; git checkout -q {source} -- {folder}; git commit -q --no-edit"
        ))
    }
}
