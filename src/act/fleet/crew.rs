//! A job that has been checked against the board and this machine, with all that its threads share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::dossier::{Dossiers, Lock};
use super::events::{FleetEvent, Observer};
use super::family::{self, Signals};
use super::{FleetJob, FleetMode, program, trees};
use crate::act::claims::Workplace;
use crate::act::perform::{ActingAs, board_with_claims};
use crate::act::{Effort, Landed, Options, Outcome, Session, fetch_board, fetch_board_to_read};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::words::{clip, nearest};
use crate::boards::Board;
use crate::git::Repo;
use crate::model::identity::same_handle;
use crate::snapshot::{BoardAt, find_item, only_board};

pub struct Crew<'a> {
    pub session: Session,
    pub job: &'a FleetJob,
    pub options: Options,
    pub observer: &'a dyn Observer,
    pub workers: Vec<Worker>,
    /// The board's folder.
    pub root: String,
    pub dossiers: Dossiers,
    /// The one story that is wanted.
    pub only: Option<String>,
    /// The top of the user's checkout, if commands run there.
    pub checkout: Option<PathBuf>,
    /// A fleet's folder, or the work tree that `run` is to make.
    pub folder: PathBuf,
    /// With the program as it is to be started.
    pub command: Vec<OsString>,
    pub interrupts: Arc<Interrupts>,
    /// Whether the first fetch worked.
    pub is_online: bool,
    /// They keep a second supervisor out.
    _locks: Vec<Lock>,
}

pub struct Worker {
    pub name: String,
    /// `None` if it acts as the git identity.
    pub agent: Option<String>,
}

impl Worker {
    pub fn is(&self, handle: &str, place: &Workplace<'_>) -> bool {
        self.agent.as_ref().map_or_else(|| place.actor(None).is(handle), |agent| same_handle(agent, handle))
    }
}

impl<'a> Crew<'a> {
    pub fn muster(session: &Session, job: &'a FleetJob, options: &Options, observer: &'a dyn Observer) -> Result<Self> {
        let is_fleet = matches!(job.mode, FleetMode::Fleet { .. });
        // A fleet tries again by itself.
        let fetch = if is_fleet { fetch_board_to_read } else { fetch_board };
        let fetched = fetch(session, options.timeout);
        let is_online = fetched.is_ok();
        match fetched {
            Err(error) if is_fleet && error.kind != ErrorKind::Usage => {
                observer.tell(&FleetEvent::Trouble(&Outcome::failed(error)));
            }
            fetched => fetched?,
        }
        let mut session = session.clone();
        if is_fleet {
            // Each worker has its own handle, and nobody is there to give a password.
            session.agent = None;
            session.environment.has_terminal = false;
        }
        let options = Options { updates_checkout: false, ..*options };
        let crew = session.with_guard(|guard| {
            Landed::with(guard, |landed| Self::check(session.clone(), landed, job, options, observer))
        })?;
        // From here on a signal cannot come between a claim and its release.
        let interrupts = Arc::clone(&crew.interrupts);
        Signals::catch().map_err(|error| Error::io("catch signals", error))?.listen(move |it| interrupts.add(it));
        Ok(Self { is_online, ..crew })
    }

    fn check(
        session: Session,
        landed: &Landed<'_>,
        job: &'a FleetJob,
        options: Options,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let repo = landed.guard.repo;
        let boards = landed.boards(job.board.as_deref())?;
        let named = match &job.mode {
            FleetMode::Run { id: Some(id), .. } => Some(find_item(&boards, id)?),
            _ => None,
        };
        let board = landed.open(board_with_claims(&named.as_ref().map_or(boards, |(board, _)| vec![*board]))?)?;
        job.filter.check(std::iter::once(&board.cards))?;
        let mut command = job.command.clone();
        if let Some(program) = command.first_mut() {
            *program = program::resolve(landed, program)?;
        }
        let top = top_of(repo)?;
        let dossiers = Dossiers::of(repo, board.root());
        let mut locks = Vec::new();
        let mut checkout = None;
        let (workers, folder) = match &job.mode {
            FleetMode::Run { work_tree, .. } => {
                if work_tree.is_none() {
                    locks.push(Lock::of_work_tree(repo)?);
                    checkout = Some(top.clone());
                }
                let agent = landed.agent()?;
                let name = landed.with_author(|author| Ok(agent.clone().unwrap_or_else(|| author.label().into())))?;
                let folder = work_tree.as_ref().map_or(top, |folder| session.environment.here.join(folder));
                (vec![Worker { name, agent }], folder)
            }
            FleetMode::Fleet { agents, folder, .. } => {
                let workers = enlist(landed, board.rules(), agents)?;
                if landed.settings.stamp {
                    (session.keep_hooks)(landed.guard, Effort::Check)?;
                }
                for Worker { name, .. } in &workers {
                    locks.push(dossiers.lock_worker(name)?.ok_or_else(|| {
                        Error::usage(format!("another fleet in this clone works as {}", clip(name)))
                            .hint("stop that one, or name other agents with `--agents`.")
                    })?);
                }
                let folder = folder.as_ref().map_or_else(|| beside(top), |it| session.environment.here.join(it));
                (workers, trees::make_room(&folder)?)
            }
        };
        Ok(Self {
            session,
            job,
            options,
            observer,
            workers,
            root: board.root().to_owned(),
            dossiers,
            only: named.map(|(_, item)| item.id.clone()),
            checkout,
            folder,
            command,
            interrupts: Arc::default(),
            is_online: true,
            _locks: locks,
        })
    }

    /// True for `run`.
    pub fn is_alone(&self) -> bool {
        matches!(self.job.mode, FleetMode::Run { .. })
    }

    /// A fleet lets its attempts finish after the first signal.
    pub fn must_stop(&self) -> bool {
        self.interrupts.stops() > usize::from(!self.is_alone())
    }

    /// Shows `look` the board branch as it was last fetched.
    pub fn landed<T>(&self, look: impl FnOnce(&Landed<'_>) -> Result<T>) -> Result<T> {
        self.session.within(self.options.timeout).with_guard(|guard| Landed::with(guard, look))
    }

    pub fn board<'b>(&self, landed: &Landed<'b>) -> Result<BoardAt<'b>> {
        only_board(&landed.boards(Some(&self.root))?)
    }

    /// Where a new work tree on `branch` goes.
    pub fn folder_for(&self, branch: &str) -> PathBuf {
        if self.is_alone() { self.folder.clone() } else { trees::vacant_path(&self.folder, branch, "") }
    }
}

fn top_of(repo: &Repo) -> Result<PathBuf> {
    let top = repo.work_dir().ok_or_else(|| Error::usage("this clone is bare").hint("run this in a work tree."))?;
    dunce::canonicalize(repo.environment.here.join(top)).map_err(|error| Error::io("find the work tree", error))
}

fn beside(clone: PathBuf) -> PathBuf {
    let mut name = clone.into_os_string();
    name.push("-work");
    name.into()
}

fn enlist(landed: &Landed<'_>, rules: &dyn Board, named: &[String]) -> Result<Vec<Worker>> {
    let registered = || rules.registry().iter().map(|member| member.handle.as_str());
    let is_maintainer = |handle: &str| landed.settings.maintainers.iter().any(|other| same_handle(handle, other));
    let handles: Vec<&str> = if named.is_empty() {
        registered().filter(|handle| !is_maintainer(handle)).collect()
    } else {
        named.iter().map(String::as_str).collect()
    };
    if handles.is_empty() && !rules.registry().is_empty() {
        let file = rules.capabilities().registry_file;
        return Err(Error::usage("the board has no registered agents besides its maintainers")
            .hint(format!("register one for each worker, with `kanban-guard edit {file}`.")));
    }
    if handles.is_empty() {
        return Err(Error::usage("the board has no registered agents")
            .hint("name the workers, as in `--agents agent-a,agent-b`."));
    }
    let mut workers: Vec<Worker> = Vec::new();
    for handle in handles {
        let (acting_as, objection) = landed.with_author(|author| Ok(ActingAs::of(author, Some(handle), rules)))?;
        if let Some(objection) = objection {
            let hint = match nearest(handle, registered()) {
                Some(meant) if same_handle(meant, handle) => {
                    "run the fleet under a git identity that is no registered agent, or name only that agent.".into()
                }
                Some(meant) => format!("write `{}`, or {}", clip(meant), objection.help),
                None => objection.help,
            };
            return Err(Error::usage(objection.message).hint(hint));
        }
        if workers.iter().any(|worker| acting_as.is(&worker.name)) {
            return Err(Error::usage(format!("{} is named twice", clip(handle)))
                .hint("an agent takes one story at a time, so give each worker a handle of its own."));
        }
        workers.push(Worker { name: acting_as.handle.clone(), agent: Some(acting_as.handle) });
    }
    Ok(workers)
}

/// The signals that have come.
#[derive(Default)]
pub struct Interrupts {
    signals: Mutex<Vec<i32>>,
    listener: Mutex<Option<Box<dyn Fn() + Send>>>,
}

impl Interrupts {
    fn add(&self, signal: i32) {
        self.signals.lock().unwrap_or_else(PoisonError::into_inner).push(signal);
        if let Some(listener) = &*self.listener.lock().unwrap_or_else(PoisonError::into_inner) {
            listener();
        }
    }

    pub fn on_each(&self, listener: impl Fn() + Send + 'static) {
        *self.listener.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(listener));
    }

    /// Those after the first so many.
    pub fn after(&self, seen: usize) -> Vec<i32> {
        self.signals.lock().unwrap_or_else(PoisonError::into_inner).iter().skip(seen).copied().collect()
    }

    /// How many of them ask for an end.
    pub fn stops(&self) -> usize {
        self.after(0).into_iter().filter(|signal| family::asks_to_stop(*signal)).count()
    }
}
