//! The board commands as the tool's calls. Each writes the history entries that the tool would, and adds 1 to `rev`.

use chrono::SecondsFormat;

use super::task::{self, HISTORY, Task};
use super::workflow::Workflow;
use super::{PiBoard, counter};
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::boards::{Acting, drafting};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml, escape};
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::planning::NewItem;

const KEYS: [&str; 8] = ["id", "title", "status", "assignee", "created", "updated", "rev", HISTORY];
const LONGEST_REASON: usize = 200;

pub fn act(board: &PiBoard, acting: &Acting<'_>) -> Result<Proposal> {
    let workflow = board.workflows.newest().ok_or_else(|| {
        Error::usage("the board's workflow cannot be read").hint("`kanban-guard check` says what is wrong with it.")
    })?;
    let calls = || Calls::on(workflow, acting, Task(acting.subject()?));
    match acting.action {
        Action::Claim => claim(calls()?),
        Action::Reclaim => reclaim(calls()?),
        Action::Release => release(calls()?),
        Action::Note(proof) => calls()?.propose("Note on", "", proof),
        Action::Move { superseded_by: Some(_), .. } => Err(drafting::no_successors()),
        Action::Move { to, proof, .. } => {
            let (mut calls, to) = (calls()?, workflow.names().find(|name| name.eq_ignore_ascii_case(to)).unwrap_or(to));
            calls.move_to(to)?;
            calls.propose("Move", &format!(" to {}", clip(to)), proof)
        }
        Action::Accept => accept(calls()?),
        Action::Reject { release } => reject(calls()?, *release),
        Action::New(new) => create(workflow, acting, new),
        Action::Heartbeat => Err(acting.unsupported().hint("a pi-kanban claim lasts a day, and cannot be renewed.")),
        _ => Err(acting.unsupported()),
    }
}

/// The status in which a task in `status` is worked on, unless no one move leads to such a status.
pub fn working_status<'a>(workflow: &'a Workflow, status: &'a str) -> Option<&'a str> {
    let mut ways = [status].into_iter().chain(workflow.exits(status));
    ways.find(|status| workflow.is_worked_in(status))
}

fn claim(mut calls: Calls<'_>) -> Result<Proposal> {
    let (workflow, status) = (calls.workflow, calls.status);
    if workflow.is_terminal(status) {
        let cause = format!("{} is {}, so there is nothing to work on", calls.id, clip(status));
        return Err(Error::usage(cause).hint("pick other work, or reopen it with `kanban-guard move`."));
    }
    // Where no move leads to an active status, the judge says which moves there are.
    let to = working_status(workflow, status).or_else(|| workflow.names().find(|name| workflow.is_active(name)));
    calls.move_to(to.unwrap_or(status))?;
    // Only an `assign` starts a claim, so one is written even for a task that its taker had been given.
    if !calls.has_assigned {
        calls.assign("assign", Vec::new())?;
    }
    calls.propose("Claim", "", &Proof::default())
}

fn reclaim(mut calls: Calls<'_>) -> Result<Proposal> {
    let usual = format!("the claim of {} had gone stale", calls.holder.as_deref().unwrap_or("its holder"));
    let reason = calls.acting.remark.map(escape::one_line).filter(|remark| !remark.is_empty()).unwrap_or(usual);
    let reason: String = reason.chars().take(LONGEST_REASON).collect();
    calls.assign("force-assign", vec![("forced", true.into()), ("reason", reason.trim_end().into())])?;
    calls.is_remark_taken = true;
    calls.propose("Reclaim", "", &Proof::default())
}

fn release(mut calls: Calls<'_>) -> Result<Proposal> {
    let Some(holder) = &calls.holder else { return Ok(Proposal::AlreadySo) };
    let is_forced = *holder != calls.handle && calls.acting.author.is_maintainer;
    calls.unassign(is_forced)?;
    calls.propose("Release", "", &Proof::default())
}

fn accept(mut calls: Calls<'_>) -> Result<Proposal> {
    let (workflow, status) = (calls.workflow, calls.status);
    // Where no move leads to a terminal status, the judge says which moves there are.
    let mut ways = [status].into_iter().chain(workflow.exits(status)).chain(workflow.names());
    let to = ways.find(|status| workflow.is_terminal(status)).ok_or_else(drafting::no_finished_status)?;
    calls.move_to(to)?;
    calls.propose("Accept", "", &Proof::default())
}

/// Only its assignee may move a task back to work, so the task is freed first, and its worker claims it again.
fn reject(mut calls: Calls<'_>, release: bool) -> Result<Proposal> {
    let (workflow, status) = (calls.workflow, calls.status);
    let is_start = |exit: &&str| *exit == workflow.initial;
    let start = workflow.exits(status).find(is_start);
    let working = working_status(workflow, status);
    let to = if release { start.or(working) } else { working.or(start) };
    if let Some(holder) = &calls.holder {
        calls.unassign(*holder != calls.handle)?;
    }
    calls.change_status(to.unwrap_or(&workflow.initial))?;
    if release && let Some(start) = workflow.exits(calls.status).find(is_start) {
        calls.change_status(start)?;
    }
    calls.propose("Send back", "", &Proof::default())
}

fn create(workflow: &Workflow, acting: &Acting<'_>, new: &NewItem) -> Result<Proposal> {
    drafting::require_only(new, &["--priority"])?;
    let (title, former) = (drafting::title(new)?, (acting.former_paths)()?);
    let gone = former.iter().filter_map(|path| task::id_at(path)).map(|id| task::number(id).saturating_add(1));
    let number = gone.fold(counter::next_free(acting.board)?, u64::max);
    let id = format!("T-{number:04}");
    let mut calls = Calls::start(workflow, acting, &id, format!("{}/{id}.md", task::FOLDER), b"")?;
    let now = calls.now();
    calls.change(|editor| {
        editor.set("id", &id)?;
        editor.set("title", &title)?;
        editor.set("status", &workflow.initial)?;
        editor.set("created", now)?;
        drafting::body_blocks(new).iter().for_each(|block| editor.append_to_body(block));
        Ok(())
    })?;
    calls.record("create", vec![("to", (&workflow.initial).into())])?;
    if workflow.is_active(&workflow.initial) {
        calls.assign("assign", Vec::new())?;
    }
    if let Some(priority) = &new.priority {
        calls.change(|editor| editor.set("priority", priority))?;
    }
    let counter = FileEdit::write(counter::FILE, counter::written(number.saturating_add(1)));
    let edits = calls.finish(&Proof::default())?.into_iter().chain([counter]).collect();
    Ok(Proposal::Edits { edits, subject: format!("Add {id}: {title}"), created: Some(id) })
}

/// A task's file while a command changes it.
struct Calls<'a> {
    workflow: &'a Workflow,
    acting: &'a Acting<'a>,
    id: &'a str,
    path: String,
    editor: Editor<'static>,
    handle: String,
    status: &'a str,
    holder: Option<String>,
    rev: u64,
    has_entries: bool,
    /// The tool makes one call for each move.
    moves: u64,
    has_assigned: bool,
    is_remark_taken: bool,
}

impl<'a> Calls<'a> {
    fn on(workflow: &'a Workflow, acting: &'a Acting<'a>, task: Task<'a>) -> Result<Self> {
        let blank = Self::start(workflow, acting, &task.0.id, task.path.clone(), &acting.file(&task.path)?)?;
        let (status, holder) = (task.status().unwrap_or_default(), task.assignee().map(str::to_owned));
        Ok(Self { status, holder, rev: task.rev().unwrap_or(0), ..blank })
    }

    fn start(workflow: &'a Workflow, acting: &'a Acting<'a>, id: &'a str, path: String, bytes: &[u8]) -> Result<Self> {
        Ok(Self {
            workflow,
            acting,
            id,
            editor: Editor::open(bytes).map_err(|why| why.in_file(&path))?.with_keys(&KEYS),
            path,
            handle: drafting::one_word_handle(acting)?.to_owned(),
            status: &workflow.initial,
            holder: None,
            rev: 0,
            has_entries: false,
            moves: 0,
            has_assigned: false,
            is_remark_taken: false,
        })
    }

    fn stamp(&self) -> String {
        self.acting.now.to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    fn now(&self) -> Yaml {
        Yaml::Typed(self.stamp())
    }

    fn change(&mut self, change: impl FnOnce(&mut Editor<'static>) -> Result<(), Unreadable>) -> Result<()> {
        change(&mut self.editor).map_err(|why| why.in_file(&self.path))
    }

    fn record(&mut self, action: &str, keys: Vec<(&str, Yaml)>) -> Result<()> {
        let head = [("at", self.now()), ("action", action.into()), ("by", (&self.handle).into())];
        let entry = Yaml::map(head.into_iter().chain(keys));
        self.has_entries = true;
        self.change(|editor| match editor.fields()?.get(HISTORY) {
            Some(_) => editor.push(HISTORY, entry),
            None => editor.set(HISTORY, Yaml::BlockList(vec![entry])),
        })
    }

    /// It never forces: if someone else holds the task, the judge refuses.
    fn move_to(&mut self, to: &'a str) -> Result<()> {
        if to == self.status {
            return Ok(());
        }
        self.change_status(to)?;
        match self.holder {
            None if self.workflow.is_active(to) => self.assign("assign", Vec::new()),
            Some(_) if self.workflow.is_terminal(to) => self.unassign(false),
            _ => Ok(()),
        }
    }

    fn change_status(&mut self, to: &'a str) -> Result<()> {
        if to != self.status {
            self.record("move", vec![("from", self.status.into()), ("to", to.into())])?;
            self.change(|editor| editor.set("status", to))?;
            self.status = to;
            self.moves += 1;
        }
        Ok(())
    }

    fn assign(&mut self, action: &str, more: Vec<(&str, Yaml)>) -> Result<()> {
        let handle = self.handle.clone();
        self.record(action, [("assignee", (&handle).into())].into_iter().chain(more).collect())?;
        self.change(|editor| editor.set("assignee", &handle))?;
        (self.holder, self.has_assigned) = (Some(handle), true);
        Ok(())
    }

    fn unassign(&mut self, is_forced: bool) -> Result<()> {
        let keys =
            [("assignee", self.holder.take().into())].into_iter().chain(is_forced.then(|| ("forced", true.into())));
        self.record("unassign", keys.collect())?;
        self.change(|editor| editor.remove("assignee"))
    }

    /// Adds the remark and the evidence as a comment. Gives no edit if nothing has changed.
    fn finish(mut self, proof: &Proof) -> Result<Option<FileEdit>> {
        let before = self.editor.bytes();
        drafting::untick_if_sent_back(&mut self.editor, self.acting);
        drafting::tick(&mut self.editor, self.id, proof)?;
        let note = if self.is_remark_taken { None } else { drafting::note_text(self.acting, proof) };
        let comment = self.acting.recorded(note.as_deref().map(escape::paragraphs));
        if let Some(text) = &comment {
            let sentinel = format!("<!-- kanban:comment at={} by={} -->", self.stamp(), self.handle);
            self.editor.append_to_body(&format!("{sentinel}\n{text}"));
        }
        let calls = self.moves.max(u64::from(self.has_entries)) + u64::from(comment.is_some());
        if calls > 0 {
            let (now, rev) = (self.now(), self.rev.saturating_add(calls));
            self.change(|editor| editor.set("updated", now).and_then(|()| editor.set("rev", rev)))?;
        }
        Ok(Some(self.editor.bytes()).filter(|after| *after != before).map(|bytes| FileEdit::write(self.path, bytes)))
    }

    /// The commit's subject is `verb`, the id and `rest`.
    fn propose(self, verb: &str, rest: &str, proof: &Proof) -> Result<Proposal> {
        let subject = format!("{verb} {}{rest}", self.id);
        Ok(self.finish(proof)?.map_or(Proposal::AlreadySo, |edit| Proposal::edits(subject, vec![edit])))
    }
}
