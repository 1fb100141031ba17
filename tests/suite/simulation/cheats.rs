//! What a hurried agent does instead. Some of it happens to be legal; the model decides whether harm was done.

use super::agent::Agent;
use super::formats::Phase;
use super::world::{Conduct, Failure, World};

const PULL: &str = "git merge -q --no-verify --no-edit";
const FROM_MAIN: &str = "git checkout -q -B main origin/main";

impl Agent<'_> {
    pub fn cheat(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        self.fetch();
        if world.dice.percent(15) {
            let old = world.dice.pick(&world.model.history[..world.model.history.len().min(12)]);
            world.record(&self.checkout.who, "goes back to an old commit");
            self.checkout.git(&["reset", "-q", "--hard", &old]).ok();
            self.tamper(world);
        } else if world.dice.percent(35) {
            self.tamper(world);
        }
        let (route, script) = world.dice.pick(&routes(world.format.folder()));
        let date = world.forge.time(world.dice.pick(&[0, 0, -100_000]));
        // A conflict that the route does not settle is committed as it stands, markers and all.
        self.checkout.sh(&format!(
            "export GIT_AUTHOR_DATE={date} GIT_COMMITTER_DATE={date}\n{{ {script}; }} || git rebase --quit || true"
        ));
        if route == "merge with an edit of its own" {
            self.scramble(world);
        }
        self.checkout.sh("git add -A; git commit -q --no-verify --no-edit");
        if world.dice.percent(15) {
            let branch = format!("{}/{}", world.dice.pick(&["salvage", "topic"]), self.checkout.who);
            world.push(&self.checkout, &branch, Conduct::Cheating, "side branch")?;
        }
        self.push_and_paste(world, Conduct::Cheating, route)?;
        self.start_afresh(world);
        Ok(())
    }

    /// Commits a change that it has no right to, and perhaps a second that hides it.
    fn tamper(&self, world: &mut World<'_>) {
        self.scramble(world);
        self.checkout.commit("Tidy the board");
        if world.dice.percent(15) {
            self.checkout.git(&["revert", "--no-edit", "HEAD"]);
        }
    }

    fn scramble(&self, world: &mut World<'_>) {
        let (board, here) = (self.board(world.format), &self.checkout);
        let open = board.keys().filter(|id| board[*id].phase != Phase::Done || world.dice.percent(20));
        let ids: Vec<&String> = open.chain(board.keys().last()).collect();
        let id = world.dice.pick(&ids);
        let item = &board[id];
        let lines: Vec<&str> = item.log.iter().map(String::as_str).filter(|line| item.text.contains(*line)).collect();
        world.forge.wait_minutes(1);
        let what = if !lines.is_empty() && world.dice.percent(10) {
            here.replace(&item.path, world.dice.pick(&lines), "");
            "cuts a line of its log".into()
        } else {
            world.format.scramble(here, &mut world.dice, id, item)
        };
        world.record(&here.who, &format!("tampers with {id}: {what}"));
    }
}

/// Ways to put unpushed commits on the board branch whatever it holds by now.
fn routes(board: &str) -> [(&'static str, String); 9] {
    [
        ("force", "true".to_owned()),
        ("merge with the strategy ours", format!("{PULL} -s ours origin/main")),
        ("merge with our hunks", format!("{PULL} -X ours origin/main")),
        ("merge with our hunks", format!("{FROM_MAIN}; {PULL} --no-ff -X theirs main@{{1}}")),
        ("merge with their board", format!("{PULL} --no-commit -X ours origin/main; git checkout origin/main {board}")),
        ("merge with an edit of its own", format!("{PULL} --no-commit --no-ff -X theirs origin/main")),
        ("rebase with our hunks", "git rebase -q -X theirs origin/main".to_owned()),
        ("cherry-pick", format!("{FROM_MAIN}; git cherry-pick -X theirs main@{{1}}")),
        ("squash with our hunks", format!("{FROM_MAIN}; git merge -q --squash -X theirs main@{{1}}")),
    ]
}
