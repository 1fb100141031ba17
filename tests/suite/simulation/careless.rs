//! An agent that keeps the hooks on, resolves conflicts without reading them, and pastes whatever help it is given.

use super::agent::Agent;
use super::choices::write_work;
use super::world::{Conduct, Failure, Fault, World};
use crate::support::Ran;

/// How often it pastes help for one push before it gives up.
const PASTES: usize = 3;

impl Agent<'_> {
    pub fn pull_carelessly(&mut self, world: &mut World<'_>) -> Result<(), Failure> {
        let here = &self.checkout;
        let board = self.board(world.format);
        if let Some(id) = self.stamping.as_ref().filter(|id| board.get(*id).is_some_and(|item| item.worker().is_some()))
            && world.dice.percent(50)
        {
            world.record(&here.who, &format!("leaves work on {id} uncommitted"));
            write_work(here, id, board[id].generation);
        }
        self.fetch();
        here.git(&["merge", "-q", "--no-ff", "--no-commit", "origin/main"]);
        let conflicts = here.git(&["diff", "--name-only", "--diff-filter=U"]).ok().stdout;
        for path in conflicts.lines().filter(|path| here.dir.join(path).exists()) {
            let resolved =
                resolve(&here.read(path), &mut || world.dice.pick(&[[true, false], [false, true], [true, true]]));
            here.write(path, resolved);
        }
        world.record(&here.who, &format!("pulls carelessly, with conflicts in {conflicts:?}"));
        let commit = "git add -A; test ! -e .git/MERGE_HEAD || git commit -q --no-edit";
        let mut ran = here.sh(commit);
        if ran.code != 0 && self.paste(world, &ran)? {
            ran = here.sh(commit);
        }
        if ran.code == 0 {
            self.push_and_paste(world, Conduct::Careless, "a careless merge")?;
        }
        self.start_afresh(world);
        Ok(())
    }

    /// Pushes to the board branch, and follows the help of each refusal.
    pub fn push_and_paste(&self, world: &mut World<'_>, conduct: Conduct, route: &'static str) -> Result<(), Failure> {
        let mut pushed = world.push(&self.checkout, "main", conduct, route)?;
        for _ in 0..PASTES {
            if pushed.code == 0
                || conduct == Conduct::Cheating && world.dice.percent(50)
                || !self.paste(world, &pushed)?
            {
                break;
            }
            pushed = world.push(&self.checkout, "main", conduct, "pasted help")?;
        }
        Ok(())
    }

    /// Pastes the first commands of a refusal, as one, into a shell that no failure stops. True if that changed anything.
    fn paste(&self, world: &mut World<'_>, refusal: &Ran) -> Result<bool, Failure> {
        let (here, said) = (&self.checkout, refusal.text());
        let commands = |finding: &str| {
            finding.lines().filter_map(|line| line.strip_prefix("            ")).collect::<Vec<_>>().join("\n")
        };
        let Some(help) = said.split("\n\n").find(|finding| !commands(finding).is_empty()) else { return Ok(false) };
        // A rebase or a merge that is left half done shows here, and so does another branch or none.
        let look = || {
            here.sh("git symbolic-ref -q HEAD || echo detached; ls .git | grep rebase || true; git ls-files -u; echo; git rev-parse HEAD; git ls-files -s; git status -s").ok().stdout
        };
        let before = look();
        let ran = here.sh(&format!("set +e\n{}", commands(help)));
        world.record(&here.who, &format!("pastes the help of {}", help.lines().next().unwrap_or_default()));
        world.after_command(&here.who)?;
        here.git(&["fetch", "-q"]).ok();
        let after = look();
        if before.split("\n\n").next() != after.split("\n\n").next() {
            return Err(
                world.fail(Fault::HarmfulHelp(format!("{help}\n{}\nBefore:\n{before}\nAfter:\n{after}", ran.text())))
            );
        }
        if ran.code == 0 && before == after && !help.contains("Make the change") {
            return Err(
                world.fail(Fault::HarmfulHelp(format!("It succeeds, and does nothing:\n{help}\n{}", ran.text())))
            );
        }
        let outcome = match before == after {
            false => "did its work",
            true if help.contains("Make the change") => "needed an edit, and changed nothing",
            true => "failed, and changed nothing",
        };
        *world.tally.helps.entry(outcome).or_default() += 1;
        Ok(before != after)
    }
}

/// Takes the conflict markers out of `text`. For each conflict, `keep` says whether our and their lines stay.
fn resolve(text: &str, keep: &mut dyn FnMut() -> [bool; 2]) -> String {
    let (mut kept, mut is_kept) = ([true; 2], true);
    let stays = |line: &&str| {
        match line.get(..7) {
            Some("<<<<<<<") => {
                kept = keep();
                is_kept = kept[0];
            }
            Some("=======") => is_kept = kept[1],
            Some(">>>>>>>") => is_kept = true,
            _ => return is_kept,
        }
        false
    };
    text.split_inclusive('\n').filter(stays).collect()
}
