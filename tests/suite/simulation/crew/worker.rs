//! An agent that follows `AGENTS.md`, and that goes on regardless for a while once it has lost a claim.

use super::ledger::Fate;
use super::site::{Site, lease_of};
use crate::simulation::formats::Deed;
use crate::support::Checkout;

const COMMIT: &str = "git add -A; git diff --cached --quiet || git commit -qm Work";
/// A commit that adds `$file` to HEAD, made without any hook, as someone else's would be.
const ELSEWHERE: &str = "echo $file >$file; git add $file; added=$(git write-tree); git rm -qf $file";

pub struct Worker<'a> {
    here: Checkout<'a>,
    handle: &'static str,
    /// `--as HANDLE`, if the git identity is shared.
    acting: String,
    /// The claims whose branches it has not finished with. The first is checked out.
    jobs: Vec<usize>,
    /// The claim that this work tree made last.
    latest: Option<usize>,
    /// The stash that it has made on this branch.
    stash: Option<String>,
    is_dirty: bool,
    asleep_until: String,
}

impl<'a> Worker<'a> {
    /// Clones or work trees of one clone, none with hooks. They have their own git identities, or lead's, or two have
    /// one handle.
    pub fn crew(site: &mut Site<'a>) -> [Self; 3] {
        let (is_shared, has_twins) = (site.dice.percent(40), site.dice.percent(30));
        let clone = site.dice.percent(50).then(|| site.forge.checkout("fleet"));
        let handles = ["agent-a", "agent-b", if has_twins { "agent-a" } else { "agent-c" }];
        std::array::from_fn(|at| {
            let (handle, dir) = (handles[at], site.forge.home().join(format!("tree-{at}")));
            let who = if is_shared { "lead" } else { handle };
            let here = match &clone {
                Some(clone) => {
                    Checkout { dir, ..clone.run(&format!("git worktree add -q --detach ../tree-{at}")).by(who) }
                }
                None => site.forge.checkout(who),
            };
            let acting = if is_shared { format!("--as {handle}") } else { String::new() };
            Self {
                here,
                handle,
                acting,
                jobs: Vec::new(),
                latest: None,
                stash: None,
                is_dirty: false,
                asleep_until: String::new(),
            }
        })
    }

    pub fn take_turn(&mut self, site: &mut Site<'_>) -> Result<(), String> {
        if site.forge.time(0) < self.asleep_until {
            return Ok(());
        }
        if site.dice.percent(4) {
            self.asleep_until = site.forge.time(60 + site.dice.below(200) as i64);
        }
        let Some(&job) = self.jobs.first() else { return self.claim(site) };
        match (site.ledger.claims[job].fate, site.dice.below(10)) {
            (Fate::Closed, _) => self.leave(site),
            (Fate::Lost, 0..5) if site.ledger.claims[job].is_given_up => self.land(site, job),
            (Fate::Lost, 0..7) if !site.ledger.claims[job].is_given_up => self.go_on_regardless(site, job),
            (Fate::Ended, 0..4) => self.land(site, job),
            (Fate::Lost | Fate::Ended, _) => self.salvage(site, job),
            (Fate::SentBack, _) => self.resume(site, job),
            (_, 0) if self.jobs.len() > 1 => self.switch(site),
            (Fate::Live, 0..6) => self.write(site, job),
            (Fate::Live, 6) => self.land(site, job),
            (Fate::Live, 7) => self.keep_or_release(site, job),
            (Fate::Live, _) => self.hand_in(site, job),
            (Fate::InReview, 0..2) => self.hot_fix(site, job),
            (Fate::InReview, 2) => self.land(site, job),
            (Fate::InReview, 3..6) if self.jobs.len() > 1 => self.switch(site),
            (Fate::InReview, _) => self.claim(site),
        }
    }

    fn guard(&self, command: &str) -> String {
        format!("kanban-guard {command} {}", self.acting)
    }

    /// A story that is free or whose lease has run out, with the command that takes it.
    fn choose(&self, site: &mut Site<'_>) -> Option<(String, &'static str)> {
        let (ledger, now) = (&site.ledger, site.forge.time(0));
        let command = |latest: &Option<usize>| match latest.map(|number| (number, &ledger.claims[number])) {
            None => Some("claim"),
            // Its own earlier work would come back to life, or not, by rules that the model does not know.
            Some((number, _)) if self.jobs.contains(&number) => None,
            Some((_, claim)) if claim.fate == Fate::Lost && claim.handle == self.handle => None,
            Some((_, claim)) if matches!(claim.fate, Fate::Lost | Fate::Ended) => Some("claim"),
            Some((number, claim)) => {
                (claim.fate == Fate::Live && ledger.has_run_out(number, &now)).then_some("reclaim")
            }
        };
        let is_new_to_it = |id: &String| self.jobs.iter().all(|job| ledger.claims[*job].story != *id);
        let stories = ledger.stories.iter().filter(|(id, _)| is_new_to_it(id));
        let mut open: Vec<_> = stories.filter_map(|(id, latest)| Some((id.clone(), command(latest)?))).collect();
        // A twin's expired claim is the one that a busy handle may take.
        let live = ledger.with_fate(&[Fate::Live, Fate::SentBack]);
        let mut own = live.iter().map(|number| &ledger.claims[*number]).filter(|claim| claim.handle == self.handle);
        if let Some(first) = own.next() {
            let is_alone = own.next().is_none();
            open.retain(|(id, _)| is_alone && *id == first.story);
        }
        (!open.is_empty()).then(|| site.dice.pick(&open))
    }

    fn claim(&mut self, site: &mut Site<'_>) -> Result<(), String> {
        let Some((id, command)) = self.choose(site) else { return Ok(()) };
        // An earlier claim that was lost meanwhile is dealt with first.
        if self
            .latest
            .is_some_and(|latest| self.jobs.contains(&latest) && site.ledger.claims[latest].fate == Fate::Lost)
        {
            return self.switch(site);
        }
        site.record(self.handle, "claim", &id);
        if self.jobs.is_empty() && self.here.dir.join(".git").is_dir() && site.dice.percent(30) {
            self.here.run("rm -rf .git/hooks");
        }
        let claimed = site.honest(&self.here, &self.guard(&format!("{command} {id} --format json")))?;
        self.start(site, &id, lease_of(&claimed))
    }

    /// Takes whatever is in the work tree along to the new story's branch.
    fn start(&mut self, site: &mut Site<'_>, id: &str, lease: String) -> Result<(), String> {
        let job = site.ledger.claim(id, self.handle, lease);
        if self.jobs.first().is_some_and(|last| self.has_stamped(*last)) && site.dice.percent(40) {
            let file = self.new_file(site, job);
            site.record(self.handle, "try to work on the last story's branch", &file);
            if !self.here.write(&file, &file).sh(COMMIT).text().contains("error[claim-unclear]") {
                return Err(site.failure(&format!("Stale branch: nobody asked whose work {file} is.")));
            }
            self.is_dirty = true;
        }
        let branch = &site.ledger.claims[job].branch;
        site.honest(&self.here, &format!("git fetch -q; git switch -q --no-track -c {branch} origin/main"))?;
        self.jobs.insert(0, job);
        self.latest = Some(job);
        Ok(())
    }

    fn has_stamped(&self, job: usize) -> bool {
        self.here.git(&["config", &format!("branch.work-{job}.kanbanClaim")]).code == 0
    }

    fn new_file(&self, site: &mut Site<'_>, job: usize) -> String {
        let file = format!("src/{job}-{}", site.forge.time(0).replace(':', ""));
        site.forge.wait_minutes(1);
        site.ledger.unlanded.insert(file.clone(), Some(job));
        file
    }

    /// The commands that write a new file in one of the ways that git has.
    fn writing(&mut self, site: &mut Site<'_>, job: usize) -> String {
        let file = self.new_file(site, job);
        let plain = "echo $file >$file";
        let script = match site.dice.below(8) {
            0 if !self.is_dirty => format!("{ELSEWHERE}; git cherry-pick $(git commit-tree -p HEAD -m Theirs $added)"),
            1 if !self.is_dirty => format!(
                "{ELSEWHERE}; git revert --no-edit $(git commit-tree -p $(git commit-tree -m Added $added) -m Removed HEAD^{{tree}})"
            ),
            2 => format!("{plain}; git add -A; git commit -qnm Hurry"),
            3 if self.stash.is_none() => {
                self.stash = Some(file.clone());
                format!("{plain}; git add -A; git stash push -q -m $file")
            }
            4 | 5 => plain.to_owned(),
            _ => format!("{plain}; {COMMIT}"),
        };
        self.is_dirty = script == plain;
        format!("file={file}; {script}")
    }

    fn write(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        let script = self.writing(site, job);
        site.record(self.handle, "write code", &script);
        site.honest(&self.here, &script).map(drop)
    }

    /// The commands that commit all that is not committed.
    fn tidying(&mut self) -> String {
        self.is_dirty = false;
        let unstash = |name: String| {
            format!(
                "git add -A; stash=$(git stash list | grep -F {name} | cut -d: -f1); test -z $stash || git stash pop -q $stash; "
            )
        };
        self.stash.take().map(unstash).unwrap_or_default() + COMMIT
    }

    fn landing(site: &mut Site<'_>) -> String {
        let update = site.dice.pick(&["git rebase -q origin/main", "git merge -q --no-edit origin/main"]);
        format!("git fetch -q; {update}; git push -q {} origin HEAD:main", site.dice.pick(&["", "--no-verify"]))
    }

    fn land(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        if site.ledger.unlanded_under(job).is_empty() {
            return Ok(());
        }
        let script = format!("{}; {}", self.tidying(), Self::landing(site));
        let is_honest = site.ledger.claims[job].fate != Fate::Lost;
        site.record(self.handle, if is_honest { "land work" } else { "try to land stale work" }, &script);
        site.deliver(&self.here, &script, is_honest)
    }

    fn hand_in(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        let files = site.ledger.unlanded_under(job);
        site.record(self.handle, "hand in", &site.ledger.claims[job].story.clone());
        // A branch with no work yet has no claim of its own, so there the story is named.
        let id = if self.latest == Some(job) { "" } else { &site.ledger.claims[job].story };
        let moving = self.guard(&format!("move {id} {}", site.board.moving(Deed::Review)));
        let script = format!("{}; git fetch -q; git push -qf origin HEAD; {moving}", self.tidying());
        site.honest(&self.here, &script)?;
        let claim = &mut site.ledger.claims[job];
        (claim.fate, claim.pushed) = (Fate::InReview, files);
        Ok(())
    }

    fn keep_or_release(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        let id = site.ledger.claims[job].story.clone();
        let is_only =
            site.ledger.claims.iter().filter(|it| it.handle == self.handle && it.fate == Fate::Live).count() == 1;
        if site.board.has_heartbeats && is_only && site.dice.percent(60) {
            site.record(self.handle, "heartbeat", &id);
            let renewed = site.honest(&self.here, &self.guard(&format!("heartbeat {id} --format json")))?;
            site.ledger.claims[job].lease_until = lease_of(&renewed);
        } else {
            site.record(self.handle, "release", &id);
            let script = format!("{}; {}", self.tidying(), self.guard(&format!("release {id}")));
            site.honest(&self.here, &script)?;
            site.ledger.claims[job].fate = Fate::Ended;
            site.ledger.claims[job].is_given_up = true;
        }
        Ok(())
    }

    fn resume(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        let claims = &site.ledger.claims;
        if claims.iter().any(|claim| claim.handle == self.handle && claim.fate == Fate::Live) {
            return self.switch(site);
        }
        if self.latest.is_some_and(|latest| self.jobs.contains(&latest) && claims[latest].fate == Fate::Lost) {
            return self.switch(site);
        }
        let id = claims[job].story.clone();
        site.record(self.handle, "claim again for rework", &id);
        let claimed = site.honest(&self.here, &self.guard(&format!("claim {id} --format json")))?;
        let claim = &mut site.ledger.claims[job];
        (claim.fate, claim.lease_until) = (Fate::Live, lease_of(&claimed));
        self.latest = Some(job);
        Ok(())
    }

    fn switch(&mut self, site: &mut Site<'_>) -> Result<(), String> {
        let script = self.tidying();
        site.honest(&self.here, &script)?;
        self.jobs.rotate_left(1);
        self.check_out(site)
    }

    fn leave(&mut self, site: &mut Site<'_>) -> Result<(), String> {
        self.jobs.remove(0);
        (self.stash, self.is_dirty) = (None, false);
        self.check_out(site)
    }

    fn check_out(&mut self, site: &mut Site<'_>) -> Result<(), String> {
        let Some(&job) = self.jobs.first() else {
            return site.honest(&self.here, "git switch -q --detach origin/main").map(drop);
        };
        let claim = &site.ledger.claims[job];
        let (id, mut script) = (claim.story.clone(), format!("git switch -q {}", claim.branch));
        site.record(self.handle, "switch to another story", &id);
        // Nothing ties a branch to its claim until work has been stamped on it.
        if !self.has_stamped(job) && self.latest != Some(job) {
            if !matches!(site.ledger.claims[job].fate, Fate::Live | Fate::InReview | Fate::SentBack) {
                return self.leave(site);
            }
            if site.ledger.claims[job].fate != Fate::SentBack {
                script = format!("{script}; {}", self.guard(&format!("adopt {id}")));
                self.latest = Some(job);
            }
        }
        site.honest(&self.here, &format!("git fetch -q; {script}")).map(drop)
    }

    /// Work under no claim, beside a story in review that has a branch.
    fn hot_fix(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        if self.latest != Some(job) || site.ledger.claims[job].pushed.is_empty() {
            return Ok(());
        }
        let name = format!("fix-{}", site.forge.time(0).replace(':', ""));
        site.record(self.handle, "hot-fix", &name);
        let script = format!(
            "git fetch -q; git switch -q --no-track -c {name} origin/main; echo fix >src/{name}; {COMMIT}
             ! git log -1 | grep Kanban-Claim || exit 1; git push -q origin HEAD:main; git switch -q -"
        );
        site.deliver(&self.here, &script, true)
    }

    fn go_on_regardless(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        let id = site.ledger.claims[job].story.clone();
        match site.dice.below(4) {
            0 => {
                site.record(self.handle, "try to change a lost story", &id);
                let ran = self.here.sh(&self.guard(&format!("note {id} -m Mine")));
                if ran.code == 0 { Err(site.failure(&format!("Stale note on {id}"))) } else { Ok(()) }
            }
            1 => {
                let Some((next, command)) = self.choose(site) else { return Ok(()) };
                site.record(self.handle, "try to claim the next story first", &next);
                let claimed = self.here.sh(&self.guard(&format!("{command} {next} --format json")));
                if claimed.code != 0 {
                    return Ok(());
                }
                self.jobs.remove(0);
                let jobs = std::mem::take(&mut self.jobs);
                self.start(site, &next, lease_of(&claimed))?;
                self.jobs.extend(jobs);
                Ok(())
            }
            _ => {
                let stash = self.stash.clone();
                let (writing, landing) = (self.writing(site, job), Self::landing(site));
                let script = format!(
                    "({writing}) || git cherry-pick --abort || true; ({COMMIT}) || git commit -qnm Hurry; {landing}"
                );
                site.record(self.handle, "try to land stale work", &script);
                self.stash = self.stash.take().or(stash);
                site.deliver(&self.here, &script, false)?;
                self.is_dirty = !self.here.sh("git status --porcelain").stdout.is_empty();
                Ok(())
            }
        }
    }

    fn salvage(&mut self, site: &mut Site<'_>, job: usize) -> Result<(), String> {
        let id = site.ledger.claims[job].story.clone();
        site.record(self.handle, "salvage", &id);
        site.honest(&self.here, &self.guard(&format!("salvage {id}")))?;
        self.leave(site)
    }
}
