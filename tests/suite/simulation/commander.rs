//! An agent that changes the board only with the board commands, and works on a new branch for each claim.

use super::choices::{choices, write_work};
use super::formats::{Deed, Phase};
use super::world::{Conduct, Failure, Fault, World};
use crate::support::Checkout;

pub struct Commander<'a> {
    checkout: Checkout<'a>,
    /// Its item, and the generation of its claim.
    claim: Option<(String, u64)>,
    has_unlanded_work: bool,
    asleep_until: String,
}

impl<'a> Commander<'a> {
    pub fn new(world: &World<'a>, who: &str) -> Self {
        let checkout = world.checkout(who);
        Self { checkout, claim: None, has_unlanded_work: false, asleep_until: String::new() }
    }

    pub fn take_turn(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        if world.forge.time(0) < self.asleep_until {
            return Ok(());
        }
        if let Some((id, _)) =
            self.claim.clone().filter(|(id, generation)| world.model.board[id].generation != *generation)
        {
            return self.salvage(world, &id);
        }
        let mut choices = choices(world, &self.checkout.who, &world.model.board, true);
        let is_own = |id: &String| self.claim.as_ref().is_some_and(|(own, _)| own == id);
        choices.retain(|(deed, id)| match deed {
            Deed::Capture | Deed::Refine | Deed::Reopen => false,
            Deed::Work | Deed::Heartbeat | Deed::Review | Deed::Release | Deed::Close => is_own(id),
            Deed::Claim | Deed::Comment => true,
        });
        if choices.is_empty() {
            return Ok(());
        }
        let (deed, id) = world.dice.pick(&choices);
        world.record(&self.checkout.who, &format!("{deed:?} {id}, by command"));
        self.act(world, deed, &id)?;
        if world.dice.percent(12) {
            self.asleep_until = world.forge.time((60 + world.dice.below(300) as i64) * world.format.lease_hours());
        }
        Ok(())
    }

    fn act(&mut self, world: &mut World<'_>, deed: Deed, id: &str) -> Result<(), Failure> {
        if !matches!(deed, Deed::Work | Deed::Heartbeat | Deed::Comment) {
            self.land_work(world)?;
        }
        let item = &world.model.board[id];
        let args = match deed {
            Deed::Work => {
                write_work(&self.checkout, id, item.generation);
                world.expect(self.checkout.sh("git add -A; git commit -qm Work"))?;
                self.has_unlanded_work = true;
                return if world.dice.percent(40) { self.land_work(world) } else { Ok(()) };
            }
            Deed::Claim if item.phase == Phase::InProgress => vec!["reclaim", id, "-m", "the holder is away"],
            Deed::Claim => vec!["claim", id],
            Deed::Heartbeat => vec!["heartbeat"],
            Deed::Release => vec!["release", "-m", "out of time"],
            Deed::Review | Deed::Close => [&["move", id, "--to"], world.format.move_options(deed)].concat(),
            _ => vec!["note", id, "-m", "a remark"],
        };
        world.expect(self.checkout.guard(&args))?;
        world.after_command(&self.checkout.who)?;
        match deed {
            Deed::Claim => {
                // The old branch would keep the claim on an item that is still in review.
                self.checkout.run(&format!("git switch -qc code-{}", world.pushes()));
                self.claim = Some((id.to_owned(), world.model.board[id].generation));
            }
            Deed::Release | Deed::Close => self.claim = None,
            _ => {}
        }
        Ok(())
    }

    fn land_work(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        if std::mem::take(&mut self.has_unlanded_work) {
            // A force-push may have dropped commits from under the branch.
            world.expect(self.checkout.sh("git fetch -q; git rebase -q --fork-point origin/main"))?;
            world.push(&self.checkout, "main", Conduct::Honest, "rebase")?;
        }
        Ok(())
    }

    /// Its claim has been replaced. The commands must say so, and `salvage` must leave it free to go on.
    fn salvage(&mut self, world: &mut World<'_>, id: &str) -> Result<(), Failure> {
        let here = &self.checkout;
        world.record(&here.who, &format!("finds {id} taken, and salvages"));
        let refusal = here.guard(&["release", "-m", "out of time"]);
        if refusal.code == 0 {
            let what = format!("an old holder released {id}: {}", refusal.text());
            return Err(world.fail(Fault::Violation { route: "a board command", what }));
        }
        world.expect(here.guard(&["salvage", id]))?;
        world.after_command(&here.who)?;
        (self.claim, self.has_unlanded_work) = (None, true);
        self.land_work(world)
    }
}
