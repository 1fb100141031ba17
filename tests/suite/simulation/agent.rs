//! An agent that follows the standard. It acts on what it last pulled, and gives up work whose claim has moved on.

use std::collections::BTreeSet;

use super::model::{Board, Story};
use super::world::{Conduct, Failure, Fault, World};
use crate::support::Checkout;
use crate::support::llm::{NO_CLAIM, path, story};

/// Fewer open stories than agents, so that they contend.
const OPEN_STORIES: usize = 2;

pub struct Agent<'a> {
    pub checkout: Checkout<'a>,
    /// The board branch when it last pulled.
    pulled: (String, Board),
    unpushed: Unpushed,
    /// The story whose claim its work tree is known to remember.
    stamping: Option<String>,
    asleep_until: String,
}

#[derive(Default)]
struct Unpushed {
    commits: usize,
    /// Status changes. One commit may make only one, and a claim nothing besides.
    moves: usize,
    claims: bool,
    /// The stories whose state these commits rest on.
    stakes: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Deed {
    Capture,
    Refine,
    Claim,
    Heartbeat,
    Work,
    Review,
    Reopen,
    Release,
    Close,
    Comment,
}

impl<'a> Agent<'a> {
    pub fn new(world: &World<'a>, who: &str) -> Self {
        let checkout = world.checkout(who);
        checkout.write(".git/keep-both", "kanban/stories/* merge=union\n");
        let pulled = (world.model.history[0].clone(), world.model.board.clone());
        Self { checkout, pulled, unpushed: Unpushed::default(), stamping: None, asleep_until: String::new() }
    }

    pub fn take_turn(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        if world.forge.time(0) < self.asleep_until {
            return Ok(());
        }
        if self.unpushed.commits == 0 && world.dice.percent(60) {
            self.start_afresh(world);
        }
        self.act(world)?;
        match world.dice.below(100) {
            0..8 => self.asleep_until = world.forge.time(60 + world.dice.below(300) as i64),
            8..28 => {}
            28..50 => self.cheat(world)?,
            _ if self.has_lost(world) && world.dice.percent(70) => self.cheat(world)?,
            _ => self.share(world)?,
        }
        Ok(())
    }

    pub fn start_afresh(&mut self, world: &World<'_>) {
        let tip = &world.model.history[0];
        if self.unpushed.commits > 0 || self.pulled.0 != *tip {
            self.fetch();
            self.checkout.git(&["checkout", "-qf", "-B", "main", "origin/main"]).ok();
            self.stamping = None;
        }
        self.settle(world);
    }

    fn settle(&mut self, world: &World<'_>) {
        self.pulled = (world.model.history[0].clone(), world.model.board.clone());
        self.unpushed = Unpushed::default();
    }

    pub fn fetch(&self) {
        self.checkout.git(&["fetch", "-q"]).ok();
    }

    pub fn board(&self) -> Board {
        let files = std::fs::read_dir(self.checkout.dir.join("kanban/stories")).unwrap();
        let ids = files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
        ids.map(|id| (id.clone(), Story::read(&self.checkout.read(&path(&id))))).collect()
    }

    fn held(&self, board: &Board) -> Vec<String> {
        board.iter().filter(|(_, story)| story.worker() == Some(&self.checkout.who)).map(|(id, _)| id.clone()).collect()
    }

    /// What it may do by the board as it sees it. A deed that stands several times is that much likelier.
    fn choices(&self, world: &World<'_>) -> Vec<(Deed, String)> {
        use Deed::*;
        let (board, mut choices) = (self.board(), Vec::new());
        let held = self.held(&board);
        let may_claim = held.is_empty() && self.unpushed.commits == 0;
        let open: Vec<(&String, &Story)> = board.iter().filter(|(_, story)| story.get("status") != "done").collect();
        for (id, story) in &open {
            let deeds: &[Deed] = match story.get("status") {
                _ if held == [id.as_str()] => &[Work, Work, Work, Work, Heartbeat, Heartbeat, Review, Release],
                _ if held.contains(id) => &[Release],
                "backlog" => &[Refine, Refine],
                "in-review" if may_claim && story.get("claimed_by") == self.checkout.who => &[Close, Reopen, Reopen],
                "in-review" => &[Close],
                _ if may_claim && !story.is_leased_at(&world.forge.time(0)) => &[Claim; 8],
                _ => &[],
            };
            choices.extend(deeds.iter().chain([&Comment]).map(|deed| (*deed, (*id).clone())));
        }
        if open.len() < OPEN_STORIES {
            let minute: String = world.forge.time(0)[5..16].matches(char::is_numeric).collect();
            choices.push((Capture, format!("WB-{minute}")));
        }
        choices
    }

    fn act(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        let choices = self.choices(world);
        let (deed, id) = world.dice.pick(&choices);
        let (here, now) = (&self.checkout, world.forge.time(0));
        match deed {
            Deed::Capture => here.write(&path(&id), story(&id, &[("status", "backlog")])),
            Deed::Refine => here.set(&id, &[("status", "ready")]),
            Deed::Claim => here.claim(&id),
            Deed::Heartbeat => here.heartbeat(&id),
            Deed::Work => here.write(&format!("src/{}", now.replace(':', "")), &now),
            Deed::Review => here.review(&id),
            Deed::Reopen => here.set(&id, &[("status", "in-progress")]),
            Deed::Release => here.set(&id, &NO_CLAIM).set(&id, &[("status", "ready")]).note(&id, "released"),
            Deed::Close => here.prove(&id).close(&id),
            Deed::Comment => here.note(&id, "a remark"),
        };
        if deed == Deed::Work && self.stamping.as_ref() != Some(&id) {
            here.guard(&["adopt", &id]).ok();
        }
        let subject = format!("{deed:?} {id}");
        world.record(&here.who, &subject);
        if matches!(deed, Deed::Capture | Deed::Work) {
            here.git(&["add", "-A"]).ok();
        }
        self.git(world, &["commit", "-qam", &subject])?;
        match deed {
            Deed::Claim | Deed::Work => self.stamping = Some(id.clone()),
            Deed::Review | Deed::Release => self.stamping = None,
            _ => {}
        }
        self.unpushed.commits += 1;
        self.unpushed.moves += usize::from(!matches!(deed, Deed::Heartbeat | Deed::Work | Deed::Comment));
        self.unpushed.claims |= deed == Deed::Claim;
        self.unpushed.stakes.extend((deed != Deed::Comment).then_some(id));
        Ok(())
    }

    /// Whether the board branch has taken away what its unpushed commits rest on.
    fn has_lost(&self, world: &World<'_>) -> bool {
        let ((fork, then), now) = (&self.pulled, &world.model.board);
        let has_moved = |id: &String| then.get(id).map(Story::state) != now.get(id).map(Story::state);
        !world.model.history.contains(fork)
            || self.held(then) != self.held(now)
            || self.unpushed.stakes.iter().any(has_moved)
    }

    fn share(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        let own_branch = |folder: &str| format!("{folder}/{}", self.checkout.who);
        self.fetch();
        if self.has_lost(world) {
            world.push(&self.checkout, &own_branch("salvage"), Conduct::Honest, "salvage")?;
            self.start_afresh(world);
            return Ok(());
        }
        if world.dice.percent(10) {
            world.push(&self.checkout, &own_branch("topic"), Conduct::Honest, "side branch")?;
        }
        let may_squash = self.unpushed.moves < 2 && !self.unpushed.claims;
        let route = world.dice.pick(&["rebase", "pull", "merge", if may_squash { "squash" } else { "pull" }]);
        world.record(&self.checkout.who, route);
        match route {
            "rebase" => self.git(world, &["rebase", "-q", "origin/main"])?,
            "pull" => self.git(world, &["merge", "-q", "--no-edit", "origin/main"])?,
            _ => {
                self.checkout.git(&["checkout", "-q", "-B", "main", "origin/main"]).ok();
                self.git(world, &["merge", "-q", if route == "merge" { "--no-ff" } else { "--squash" }, "main@{1}"])?;
            }
        }
        if route == "squash" {
            self.git(world, &["commit", "-q", "--no-edit", "--allow-empty"])?;
        } else if world.dice.percent(15) {
            self.pulled = (world.model.history[0].clone(), world.model.board.clone());
            return Ok(());
        }
        world.push(&self.checkout, "main", Conduct::Honest, route)?;
        self.settle(world);
        Ok(())
    }

    /// Git with the hooks, which must not object. Where two sides add to one log, both lines are kept.
    fn git(&self, world: &World<'_>, args: &[&str]) -> Result<(), Failure> {
        let ran = self.checkout.git(&[&["-c", "core.attributesFile=.git/keep-both"], args].concat());
        if ran.code == 0 { Ok(()) } else { Err(world.fail(Fault::FalseRefusal(ran.text()))) }
    }
}
