//! The slow parts of one attempt, on a thread of its own: its work tree, its commands, and the salvage of its work.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::conclusion::{Cause, Exit};
use super::dossier::{Lock, SupervisedTree};
use super::events::FleetEvent;
use super::keeper::{KeeperHandle, glance};
use super::trees::{self, AttemptSite};
use super::{Crew, family};
use crate::act::claims::OwnClaim;
use crate::act::notes::{Note, SalvageNote};
use crate::act::review::VERIFY_VARIABLE;
use crate::act::salvage::{Published, publish_attempt, start_from};
use crate::act::{Ending, Landed, Outcome, Session, fetch_board};
use crate::base::error::{Error, Result};
use crate::model::journal::Journal;
use crate::query::brief::Brief;

const BRIEF_FILE: &str = "kanban-guard-brief.md";
/// How often a step may fail while the remote answers.
const TRIES: usize = 3;
const LONGEST_RETRY: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Attempt<'a> {
    pub crew: &'a Crew<'a>,
    pub claim: OwnClaim,
    /// `None` passes the output through.
    pub log: Option<PathBuf>,
    /// The supervisor sets it when the command must stop.
    pub is_halted: Arc<AtomicBool>,
}

impl Attempt<'_> {
    fn id(&self) -> &str {
        &self.claim.line.item
    }

    /// `on_start` is called when the agent's own command starts.
    pub fn work(&self, on_start: &dyn Fn()) -> Exit {
        self.run_commands(on_start).unwrap_or_else(|exit| exit)
    }

    fn run_commands(&self, on_start: &dyn Fn()) -> Result<Exit, Exit> {
        let (crew, job) = (self.crew, self.crew.job);
        self.await_earlier_command()?;
        let unless_stopped =
            |reason| move |error| self.cause_to_stop().map_or_else(|| Exit::never_ran(reason, error), stopped);
        let no_tree = unless_stopped("its work tree could not be made");
        let site = self.patiently(true, || trees::prepare(crew, &self.claim)).map_err(no_tree)?;
        let AttemptSite { tree, lacks_earlier_work, notes } = site;
        self.say(notes);
        let inside = tree.as_ref().map_or_else(|| crew.session.clone(), |tree| crew.session.moved_to(&tree.folder));
        let is_apart = tree.as_ref().is_some_and(|tree| crew.checkout.as_ref() != Some(&tree.folder));
        let _tree_lock =
            if is_apart { Some(inside.open().and_then(|it| Lock::of_work_tree(&it)).map_err(no_tree)?) } else { None };
        let brief = self.patiently(true, || self.write_brief(&inside, lacks_earlier_work));
        let brief = brief.map_err(unless_stopped("its earlier work could not be fetched"))?;

        if let Some(tree) = tree.as_ref().filter(|tree| !tree.is_ready) {
            if let Some(setup) = &job.setup {
                let exit = self.run(&inside, &brief, true, &[setup.into()])?;
                if matches!(exit.cause, Cause::Interrupted | Cause::Halted) {
                    return Err(exit);
                } else if exit.code != 0 {
                    let error = Error::usage(format!("the set-up command exited with status {}", exit.code));
                    return Err(Exit::never_ran("its set-up command failed", error));
                }
            }
            crew.dossiers.keep(&SupervisedTree { is_ready: true, ..tree.clone() }).map_err(no_tree)?;
        }
        on_start();
        let exit = self.run(&inside, &brief, false, &crew.command)?;
        if matches!(exit.cause, Cause::Exited) && tree.is_some_and(|tree| !tree.exists()) {
            return Ok(Exit { cause: Cause::WorkTreeGone, ..exit });
        }
        Ok(exit)
    }

    /// The command of a supervisor that was killed takes a few seconds to be stopped.
    fn await_earlier_command(&self) -> Result<(), Exit> {
        let start = Instant::now();
        let reason = "an earlier command was still running";
        loop {
            if let Some(cause) = self.cause_to_stop() {
                return Err(stopped(cause));
            }
            match Lock::try_take(&self.crew.dossiers.busy_file(self.id())) {
                Ok(Some(_)) => return Ok(()),
                Ok(None) if start.elapsed() < family::GRACE * 6 => std::thread::sleep(glance(start)),
                Ok(None) => {
                    let error = Error::usage(format!("a command of an earlier fleet still runs on {}", self.id()));
                    return Err(Exit::never_ran(reason, error.hint("its keeper was killed too, so end it yourself.")));
                }
                Err(error) => return Err(Exit::never_ran(reason, error)),
            }
        }
    }

    /// Brings in the earlier work first, so that the brief names only what is still to be fetched.
    fn write_brief(&self, inside: &Session, lacks_earlier_work: bool) -> Result<PathBuf> {
        let (crew, id) = (self.crew, self.id());
        let (mut brief, latest) = inside.with_guard(|guard| {
            Landed::with(guard, |landed| {
                let board = crew.board(landed)?;
                let story = board.claim_on(id)?.ok_or_else(|| Error::usage(format!("{id} is gone")))?;
                let may_have_branches =
                    self.claim.line.generation > 1 || Journal::of(&story.item).hand_ins().next().is_some();
                let code = landed.code().within(crew.options.timeout);
                if lacks_earlier_work {
                    // A brief makes do without the remote, but an attempt must not start from nothing for that.
                    code.shared_branches()?;
                }
                let brief = Brief::of(&code, &board, story.board_config.rules(), &story.item, may_have_branches)?;
                let latest =
                    if lacks_earlier_work { trees::latest_work(landed, &code, id, &brief.branches)? } else { None };
                Ok((brief, latest))
            })
        })?;
        if let Some(latest) = latest {
            let earlier = start_from(inside, &self.claim, Some(&crew.root), latest, &crew.options)?;
            if !earlier.has_conflict {
                brief.branches.clear();
            }
            self.say(vec![Note::Salvage(SalvageNote::Earlier(earlier))]);
        }
        let path = inside.environment.here.join(inside.open()?.git_dir()).join(BRIEF_FILE);
        std::fs::write(&path, (crew.job.word_brief)(&brief)).map_err(|error| Error::io("write the brief", error))?;
        Ok(path)
    }

    fn run(&self, inside: &Session, brief: &Path, shell: bool, words: &[OsString]) -> Result<Exit, Exit> {
        let (crew, job) = (self.crew, self.crew.job);
        let never_ran = |error| Exit::never_ran("its command could not be started", error);
        if let Some(cause) = self.cause_to_stop() {
            return Err(stopped(cause));
        }
        let keeper = self.keeper(inside, brief).map_err(never_ran)?;
        let busy_file = crew.dossiers.busy_file(self.id());
        let mut kept = KeeperHandle::start(keeper, &busy_file, job.input, shell, words).map_err(never_ran)?;
        let start = Instant::now();
        let mut passed_on = 0;
        let mut cause = None;
        loop {
            let cannot_start = |error| never_ran(Error::io(format_args!("start {}", words[0].display()), error));
            if let Some(code) = kept.exit_code().map_err(cannot_start)? {
                let was_told = crew.is_alone() && crew.interrupts.stops() > 0;
                let cause = cause.unwrap_or(if was_told { Cause::Interrupted } else { Cause::Exited });
                return Ok(Exit { code, cause });
            }
            if crew.is_alone() {
                for signal in crew.interrupts.after(passed_on) {
                    kept.pass_on(signal);
                    passed_on += 1;
                }
            }
            if cause.is_none() {
                let is_late = job.max_time.filter(|limit| start.elapsed() >= *limit).map(Cause::OutOfTime);
                // What `run` passes on is the command's to answer.
                let told = self.cause_to_stop().filter(|cause| !crew.is_alone() || matches!(cause, Cause::Halted));
                cause = told.or(is_late);
                if cause.is_some() {
                    kept.stop();
                }
            }
            std::thread::sleep(glance(start));
        }
    }

    fn keeper(&self, inside: &Session, brief: &Path) -> Result<Command> {
        let job = self.crew.job;
        let mut keeper = Command::new(&job.own_program);
        keeper.current_dir(&inside.environment.here).env_clear().envs(&inside.environment.variables);
        keeper.env("KANBAN_ITEM", self.id()).env("KANBAN_GUARD_AS", &self.claim.holder).env("KANBAN_BRIEF", brief);
        if let Some(verify) = &job.verify {
            keeper.env(VERIFY_VARIABLE, verify);
        }
        if let Some(log) = &self.log {
            let cannot = |error| Error::io(format_args!("write {}", log.display()), error);
            let file = File::options().create(true).append(true).open(log).map_err(cannot)?;
            keeper.stdout(file.try_clone().map_err(cannot)?).stderr(file);
        }
        Ok(keeper)
    }

    /// Publishes what was committed or staged in the claim's work tree, or on its branch if the tree is gone.
    pub fn salvage(&self) -> Result<Option<Published>> {
        let crew = self.crew;
        let Some(mut tree) = self.tree() else { return Ok(None) };
        // Whatever is left of the command may still be committing.
        let _ = self.await_earlier_command();
        let publish = |session: &Session, branch| {
            self.patiently(false, || publish_attempt(session, &self.claim, Some(&crew.root), branch, &crew.options))
        };
        let (published, repo) = if tree.exists() {
            let inside = crew.session.moved_to(&tree.folder);
            (publish(&inside, None)?, Some(inside.open()?))
        } else if crew.session.open()?.find_ref(&format!("refs/heads/{}", tree.branch))?.is_some() {
            (publish(&crew.session, Some(&tree.branch))?, None)
        } else {
            (None, None)
        };
        if let Some(published) = &published {
            let repo_of_branch = crew.session.open()?;
            let tip = repo_of_branch.find_ref(&format!("refs/heads/{}", tree.branch))?;
            if let Some((repo, tip)) = repo.as_ref().zip(tip)
                && let Ok(index) = repo.index_tree()
                && repo
                    .objects
                    .diff(repo.objects.commit(tip)?.tree, index)?
                    .iter()
                    .all(|it| published.paths.contains(&it.path))
            {
                tree.salvaged_index = Some(index.to_string());
            }
            // The agent may have left its branch, and then that is not what was published.
            if repo.map(|repo| repo.find_ref("HEAD")).transpose()?.is_none_or(|head| head == tip) {
                tree.salvaged_commit = tip.map(|tip| tip.to_string());
                crew.dossiers.keep(&tree)?;
            }
        }
        Ok(published)
    }

    pub fn tree(&self) -> Option<SupervisedTree> {
        self.crew.dossiers.read(self.id()).trees.into_iter().rfind(|tree| tree.claim.line == self.claim.line)
    }

    fn cause_to_stop(&self) -> Option<Cause> {
        if self.is_halted.load(Ordering::Relaxed) {
            return Some(Cause::Halted);
        }
        self.crew.must_stop().then_some(Cause::Interrupted)
    }

    /// A fleet sits out a dead network, until it is told to stop or, if `needs_claim`, the claim is lost.
    fn patiently<T>(&self, needs_claim: bool, step: impl Fn() -> Result<T>) -> Result<T> {
        let crew = self.crew;
        let gives_up = || crew.is_alone() || crew.must_stop() || needs_claim && self.cause_to_stop().is_some();
        let mut tries = 0;
        loop {
            let result = step();
            if result.is_ok() || gives_up() {
                return result;
            }
            let is_online = fetch_board(&crew.session, crew.options.timeout).is_ok();
            tries += usize::from(is_online);
            if tries == TRIES {
                return result;
            }
            let start = Instant::now();
            while !is_online && !gives_up() && start.elapsed() < crew.job.every.min(LONGEST_RETRY) {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    }

    fn say(&self, notes: Vec<Note>) {
        if !notes.is_empty() {
            self.crew.observer.tell(&FleetEvent::Step(&Outcome { notes, ..Outcome::of(Ending::AlreadySo) }));
        }
    }
}

fn stopped(cause: Cause) -> Exit {
    Exit { code: family::STOPPED, cause }
}
