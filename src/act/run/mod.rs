//! `run`: claim an item, run a command, and keep the lease alive for as long as the command runs.

#[cfg_attr(not(unix), path = "family_windows.rs")]
mod family;
mod watch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use self::family::{Family, Signals};
use self::watch::{Watch, Watched};
use super::claims::Memory;
use super::salvage::{name_published, publish_attempt, start_from_earlier_work};
use super::{Options, Outcome, Request, Session, claim_in_new_work_tree, perform};
use crate::act::notes::{ClaimNote, Note, SalvageNote};
use crate::base::error::{Error, Result};
use crate::model::action::Action;

/// How often the command is asked whether it has ended.
const GLANCE: Duration = Duration::from_millis(25);

pub struct Job {
    pub claim: Request,
    /// Where to make a work tree for the command. Without one, it runs in this checkout.
    pub work_tree: Option<PathBuf>,
    /// How often the board is looked at.
    pub every: Duration,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// The command may read the terminal, so it must stay in the foreground.
    pub shares_terminal: bool,
}

/// Gives the exit code. Each step's outcome goes to `tell` as it happens.
pub fn run(session: &Session, job: &Job, options: &Options, tell: &dyn Fn(&Outcome)) -> Result<u8> {
    // From here on a signal waits for the command, and cannot come between the claim and its release.
    let signals = Signals::catch().map_err(|error| Error::io("catch signals", error))?;
    let claimed = match &job.work_tree {
        Some(folder) => claim_in_new_work_tree(session, &job.claim, options, folder.clone()),
        None => perform(session, &job.claim, options),
    };
    tell(&claimed);
    if !claimed.is_ok() || options.dry_run {
        return Ok(claimed.exit_code());
    }
    let inside = job.work_tree.as_ref().map_or_else(|| session.clone(), |folder| session.moved_to(folder));
    let claim = Memory::load(&inside.open()?)?.of_work_tree().cloned();
    let claim = claim.ok_or_else(|| Error::usage("the claim has not been remembered"))?;
    let board = job.claim.board.as_deref();
    let watch = Watch { session: &inside, claim: &claim, board, options, tell, last_read: Default::default() };
    let supervisor = Supervisor { job, watch: &watch };
    if job.work_tree.is_some() {
        match start_from_earlier_work(&inside, &claim, board, options) {
            Ok(None) => {}
            Ok(Some(earlier)) => tell(&Outcome::noting(Note::Salvage(SalvageNote::Earlier(earlier)))),
            Err(error) => tell(&Outcome::failed(error)),
        }
    }

    let mut command = command_for(job, &session.environment.here, &inside);
    command.env("KANBAN_ITEM", &claim.line.item).env("KANBAN_GUARD_AS", &claim.holder);
    let mut family = match Family::start(command, signals, job.shares_terminal) {
        Ok(family) => family,
        Err(error) => {
            supervisor.hand_back(&watch.look(), "its command could not be started");
            return Err(Error::io(format_args!("start {}", job.program.display()), error));
        }
    };
    let ended = supervisor.wait(&mut family);
    family.stop();
    let standing = watch.look();
    let (code, why) = match (ended, &standing) {
        (Ok(Err(lost)), _) => (1, supervisor.report_loss(&lost)),
        (_, Watched::Lost(lost)) => (1, supervisor.report_loss(lost)),
        (Ok(Ok(code)), _) => (code, format!("its command exited with status {code}")),
        (Err(error), _) => {
            tell(&Outcome::failed(error));
            (2, "its command could not be watched".into())
        }
    };
    // Some formats have several statuses for work. A command that has moved its item on and succeeded has done its part.
    let first_status = claimed.item().map(|item| &item.view.status);
    if code != 0 || !matches!(&standing, Watched::Held { status, .. } if Some(status) != first_status) {
        supervisor.hand_back(&standing, &why);
    }
    Ok(code)
}

fn command_for(job: &Job, typed_in: &Path, inside: &Session) -> Command {
    // `./agent.sh` means the file that the user sees, which a new work tree may lack.
    let seen = typed_in.join(&job.program);
    let is_path = Path::new(&job.program).components().count() > 1 && seen.exists();
    let mut command = Command::new(if is_path { seen.as_os_str() } else { &job.program });
    command.args(&job.arguments).current_dir(&inside.environment.here);
    command.env_clear().envs(&inside.environment.variables);
    command
}

struct Supervisor<'a> {
    job: &'a Job,
    watch: &'a Watch<'a>,
}

impl Supervisor<'_> {
    /// The command's exit status, or how the claim was lost while it ran.
    fn wait(&self, family: &mut Family) -> Result<Result<u8, String>> {
        let mut standing = self.watch.as_fetched();
        loop {
            let next_look = super::transaction::deadline_after(self.watch.pause(&standing, self.job.every));
            while Instant::now() < next_look {
                if let Some(code) = family.exit_code().map_err(|error| Error::io("wait for the command", error))? {
                    return Ok(Ok(code));
                }
                std::thread::sleep(GLANCE);
            }
            family.reap_orphans();
            // Whatever others do with the item afterwards is no loss.
            if !matches!(standing, Watched::GivenUp | Watched::Finished) {
                standing = self.watch.keep_alive();
            }
            if let Watched::Lost(how) = standing {
                return Ok(Err(how));
            }
        }
    }

    fn report_loss(&self, how: &str) -> String {
        let cause = format!("the claim on {} is lost: {how}", self.watch.claim.line.item);
        (self.watch.tell)(&Outcome::failed(Error::usage(cause)));
        "its command was stopped, because the lease could not be renewed".into()
    }

    /// Sees to the work that is left over, and releases the item if it is still in progress.
    fn hand_back(&self, standing: &Watched, why: &str) {
        if matches!(standing, Watched::Waiting | Watched::Finished | Watched::Held { is_blocked: true, .. }) {
            return;
        }
        let Watch { session, claim, board, options, tell, .. } = *self.watch;
        let id = claim.line.item.clone();
        let folder = session.environment.here.clone();
        let has_own_tree = self.job.work_tree.is_some();
        let options = Options { updates_checkout: !has_own_tree, ..*options };

        // The work goes first, so that whoever claims the item next is told of it.
        let salvaged = if has_own_tree { publish_attempt(session, claim, board, None, &options) } else { Ok(None) };
        let published = salvaged.as_ref().ok().and_then(Option::as_ref);
        if let Some(published) = published {
            tell(&Outcome::noting(Note::Salvage(published.note(&id, false))));
        }
        if let Watched::Held { .. } = standing {
            let remark = published.map_or_else(|| why.to_owned(), |it| format!("{why}; {}", it.remark()));
            let release = Request { remark: Some(remark), ..self.watch.request(Action::Release) };
            let released = perform(session, &release, &options);
            tell(&released);
            if !released.is_ok() {
                return tell(&Outcome::noting(Note::Claim(ClaimNote::NotReleased { id, folder })));
            }
        } else if let Some(published) = published {
            let named = name_published(session, claim, board, published, &options);
            if !named.is_ok() {
                tell(&named);
            }
        }
        let note = match salvaged {
            Ok(_) if has_own_tree => Note::Salvage(SalvageNote::LeftInWorkTree(folder)),
            Ok(_) => Note::Claim(ClaimNote::NotSalvaged { id }),
            Err(error) => {
                tell(&Outcome::failed(error));
                Note::Salvage(SalvageNote::NotPublished { id, folder })
            }
        };
        tell(&Outcome::noting(note));
    }
}
