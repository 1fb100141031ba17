//! An agent that edits the board by hand. It acts on what it last pulled, and gives up work whose claim has moved on.

use std::collections::BTreeSet;
use std::path::Path;

use super::choices::{choices, held_by, write_work};
use super::formats::{Board, Deed, Format, Item, field};
use super::world::{Conduct, Failure, World};
use crate::support::Checkout;

pub struct Agent<'a> {
    pub checkout: Checkout<'a>,
    /// The board branch when it last pulled.
    pulled: (String, Board),
    unpushed: Unpushed,
    /// The item whose claim its work tree is known to remember.
    pub stamping: Option<String>,
    asleep_until: String,
}

#[derive(Default)]
struct Unpushed {
    commits: usize,
    /// Status changes. One commit may make only one, and a claim nothing besides.
    moves: usize,
    claims: bool,
    captures: bool,
    works: bool,
    /// The items whose state these commits rest on.
    stakes: BTreeSet<String>,
}

impl<'a> Agent<'a> {
    pub fn new(world: &World<'a>, who: &str) -> Self {
        let checkout = world.checkout(who);
        checkout.write(".git/keep-both", "*.md merge=union\n");
        let pulled = (world.tip().to_owned(), world.model.board.clone());
        Self { checkout, pulled, unpushed: Unpushed::default(), stamping: None, asleep_until: String::new() }
    }

    pub fn take_turn(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        if world.forge.time(0) < self.asleep_until {
            return Ok(());
        }
        if self.unpushed.commits == 0 && self.pulled.0 != world.tip() && world.dice.percent(40) {
            self.start_afresh(world);
        }
        self.act(world)?;
        match world.dice.below(100) {
            0..10 => {
                self.asleep_until = world.forge.time((60 + world.dice.below(300) as i64) * world.format.lease_hours())
            }
            10..40 => {}
            40..54 => self.cheat(world)?,
            _ if self.has_lost(world) && world.dice.percent(30) => self.cheat(world)?,
            _ if world.dice.percent(if self.has_lost(world) { 60 } else { 15 }) => self.pull_carelessly(world)?,
            _ => self.share(world)?,
        }
        Ok(())
    }

    pub fn start_afresh(&mut self, world: &World<'_>) {
        self.checkout.sync();
        self.stamping = None;
        self.settle(world);
    }

    fn settle(&mut self, world: &World<'_>) {
        self.pulled = (world.tip().to_owned(), world.model.board.clone());
        self.unpushed = Unpushed::default();
    }

    pub fn fetch(&self) {
        self.checkout.git(&["fetch", "-q"]).ok();
    }

    /// The board in its work tree.
    pub fn board(&self, format: &dyn Format) -> Board {
        let entries =
            |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        let read = |file: std::path::PathBuf| {
            let path = file.strip_prefix(&self.checkout.dir).unwrap().to_str().unwrap();
            format.read(path, &self.checkout.read(path))
        };
        entries(&self.checkout.dir.join(format.folder())).flat_map(|folder| entries(&folder)).filter_map(read).collect()
    }

    fn act(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        let (here, board) = (&self.checkout, self.board(world.format));
        let choices = choices(world, &here.who, &board, self.unpushed.commits == 0);
        let (deed, id) = world.dice.pick(&choices);
        let (item, subject) = (board.get(&id).cloned().unwrap_or_default(), format!("{deed:?} {id}"));
        world.record(&here.who, &subject);
        if deed == Deed::Work {
            write_work(here, &id, item.generation);
            if self.stamping.as_ref() != Some(&id) {
                world.expect(here.guard(&["adopt", &id]))?;
            }
        } else {
            world.format.perform(here, deed, &id, &item);
        }
        here.git(&["add", "-A"]).ok();
        self.git(world, &["commit", "-qm", &subject])?;
        if matches!(deed, Deed::Claim | Deed::Work | Deed::Reopen) {
            self.stamping = Some(id.clone());
        }
        self.unpushed.commits += 1;
        self.unpushed.moves += usize::from(!matches!(deed, Deed::Heartbeat | Deed::Work | Deed::Comment));
        self.unpushed.claims |= deed == Deed::Claim;
        self.unpushed.captures |= deed == Deed::Capture;
        self.unpushed.works |= deed == Deed::Work;
        self.unpushed.stakes.extend((deed != Deed::Comment || !world.format.merges_by_union()).then_some(id));
        Ok(())
    }

    /// Whether the board branch has taken away what its unpushed commits rest on.
    fn has_lost(&self, world: &World<'_>) -> bool {
        let ((fork, then), now, who) = (&self.pulled, &world.model.board, &self.checkout.who);
        let is_fragile = !world.format.merges_by_union();
        // A command also sets `updated`, which stands so near to the claim that a merge of both has a conflict.
        let state = |item: &Item| format!("{} {:?}", item.state, field(&item.text, "updated"));
        let footing =
            |board: &Board, id| board.get(id).map(|item| if is_fragile { item.text.clone() } else { state(item) });
        !world.model.history.contains(fork)
            || held_by(who, then) != held_by(who, now)
            || self.unpushed.stakes.iter().any(|id| footing(then, id) != footing(now, id))
            || is_fragile && self.unpushed.captures && then.len() != now.len()
    }

    fn share(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        let own_branch = |folder: &str| format!("{folder}/{}", self.checkout.who);
        self.fetch();
        if self.has_lost(world) {
            if !self.unpushed.works && world.model.history.contains(&self.pulled.0) && world.dice.percent(50) {
                self.give_way(world)?;
            } else {
                world.push(&self.checkout, &own_branch("salvage"), Conduct::Honest, "salvage")?;
            }
            self.start_afresh(world);
            return Ok(());
        }
        if world.dice.percent(10) {
            world.push(&self.checkout, &own_branch("topic"), Conduct::Honest, "side branch")?;
        }
        let may_squash = self.unpushed.moves < 2 && !self.unpushed.claims;
        let route = world.dice.pick(&["rebase", "pull", "merge", if may_squash { "squash" } else { "pull" }]);
        world.record(&self.checkout.who, route);
        let originals = self.checkout.head();
        match route {
            "rebase" => self.git(world, &["rebase", "-q", "origin/main"])?,
            "pull" => self.git(world, &["merge", "-q", "--no-edit", "origin/main"])?,
            _ => {
                self.checkout.git(&["checkout", "-q", "-B", "main", "origin/main"]).ok();
                self.git(world, &["merge", "-q", if route == "merge" { "--no-ff" } else { "--squash" }, &originals])?;
            }
        }
        if route == "squash" {
            // Some forges keep only a title, and the hook then stamps that.
            let message = world.dice.pick(&["--no-edit", "--message=Squashed"]);
            self.git(world, &["commit", "-q", message, "--allow-empty"])?;
        } else if world.dice.percent(15) {
            self.pulled = (world.tip().to_owned(), world.model.board.clone());
            return Ok(());
        }
        world.push(&self.checkout, "main", Conduct::Honest, route)?;
        if route == "squash" {
            self.leave_stack(world, &originals);
        }
        self.settle(world);
        Ok(())
    }

    /// Lands its commits under the board branch's board. A second branch on top of them gives way too, and lands later.
    fn give_way(&self, world: &mut World<'_>) -> Result<(), Failure> {
        let (here, lower) = (&self.checkout, self.checkout.head());
        world.record(&here.who, "gives way on two branches");
        here.commit("An upper branch");
        world.expect(here.merge_taking_board("origin/main", "origin/main", world.format))?;
        let upper = here.head();
        here.git(&["reset", "-q", "--hard", &lower]).ok();
        world.expect(here.merge_taking_board("origin/main", "origin/main", world.format))?;
        world.push(here, "main", Conduct::Honest, "giving way")?;
        self.leave_stack(world, &upper);
        Ok(())
    }

    fn leave_stack(&self, world: &mut World<'_>, commit: &str) {
        let branch = format!("salvage/stack-{commit}");
        self.checkout.push_to(&format!("{commit}:refs/heads/{branch}")).ok();
        world.stacks.push((branch, world.tip().to_owned()));
    }

    /// Git with the hooks, which must not object. Where two sides add to one log, both lines are kept.
    fn git(&self, world: &World<'_>, args: &[&str]) -> Result<(), Failure> {
        let options = ["-c", "core.attributesFile=.git/keep-both", "-c", "merge.directoryRenames=false"];
        world.expect(self.checkout.git(&[&options, args].concat()))
    }
}
