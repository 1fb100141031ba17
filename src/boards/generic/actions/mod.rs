//! The edits that each board command makes, in the style of the board's own tool. The judge says what is legal.

mod naming;
mod new_item;
mod style;

use self::style::{HEADINGS, holder_value, key_order, note_into, time_value};
use super::board::{GenericBoard, UPDATED};
use super::claims::{self, Event, Lease};
use super::names::same_name;
use super::presets::Tool;
use super::read::glued_fence;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::boards::{Acting, Board, drafting};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml, escape};
use crate::document::time::show;
use crate::model::SETTINGS_FILE;
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::item::Item;

const SUPERSEDED_BY: &str = "superseded_by";

pub fn act(board: &GenericBoard, acting: &Acting<'_>) -> Result<Proposal> {
    let edit = || ItemEdit::open(board, acting);
    match acting.action {
        Action::Claim | Action::Reclaim | Action::Heartbeat | Action::Release if !board.claims.is_on => {
            let hint = format!("a maintainer turns them on with `claims` in the board's entry in {SETTINGS_FILE}.");
            Err(Error::usage("this board has no claims").hint(hint))
        }
        Action::Claim | Action::Reclaim => claim(edit()?),
        Action::Heartbeat => heartbeat(edit()?),
        Action::Release => release(edit()?),
        Action::Note(proof) => note(edit()?, proof),
        Action::Move { to, proof, superseded_by } => move_to(edit()?, to, proof, superseded_by.as_deref()),
        Action::Accept => accept(edit()?),
        Action::Reject { release } => reject(edit()?, *release),
        Action::New(new) => new_item::create(board, acting, new),
        _ => Err(acting.unsupported()),
    }
}

fn claim(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    let (claims, acting) = (&edit.board.claims, edit.acting);
    let to = claims.to.as_deref().ok_or_else(|| {
        let hint = format!("name one in {SETTINGS_FILE}, as in `claims: {{to: Doing}}`.");
        Error::usage("the board has no status for work in progress").hint(hint)
    })?;
    let lease = Lease {
        holder: acting.handle.to_owned(),
        via: (!acting.author.is(acting.handle)).then(|| acting.author.label().to_owned()),
        id: acting.claim_id.to_owned(),
        since: acting.now,
        heartbeat: acting.now,
        until: acting.now + claims.terms.first_lease,
    };
    let from = edit.lease.as_ref().map(|old| old.holder.clone());
    let verb = if from.is_some() { "Reclaim" } else { "Claim" };
    edit.set_status(to)?;
    if let Some(field) = &claims.holder {
        let value = holder_value(edit.board.description.tool, edit.item.fields.get(field), acting.handle);
        edit.change(|editor| editor.set(field, value))?;
    }
    edit.log(&Event::Claimed { lease, from })?;
    edit.propose(verb, "")
}

fn heartbeat(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    let (now, span) = (edit.acting.now, edit.board.claims.terms.lease);
    // The last heartbeat may have come from a faster clock.
    let at = edit.lease.as_ref().map_or(now, |lease| lease.heartbeat.max(now));
    if edit.lease.as_ref().is_some_and(|lease| lease.until >= now + span) {
        return Ok(Proposal::AlreadySo);
    }
    edit.log(&Event::Heartbeat { at, until: now + span })?;
    edit.propose("Heartbeat on", "")
}

fn release(mut edit: ItemEdit<'_>) -> Result<Proposal> {
    // An item that was sent back from review, or started with the board's own tool, is in progress with no claim.
    let is_started = claims::has_claimed_status(edit.board, edit.item);
    let Some(to) = edit.board.claims.from.iter().next().filter(|_| is_started) else {
        return Ok(Proposal::AlreadySo);
    };
    edit.set_status(to)?;
    edit.give_back()?;
    edit.propose("Release", "")
}

fn note(mut edit: ItemEdit<'_>, proof: &Proof) -> Result<Proposal> {
    edit.note(proof)?;
    edit.propose("Note on", "")
}

fn move_to(mut edit: ItemEdit<'_>, to: &str, proof: &Proof, superseded_by: Option<&str>) -> Result<Proposal> {
    let (board, now) = (edit.board, edit.acting.now);
    let to = status_meant(board, to);
    let moves = !board.written_status(edit.item).is_some_and(|status| same_name(status, to));
    if let Some(id) = superseded_by {
        let is_recorded = board.description.references.iter().any(|reference| reference.field == SUPERSEDED_BY);
        is_recorded.then_some(()).ok_or_else(drafting::no_successors)?;
        let id = (edit.acting.whole_id)(id);
        edit.change(|editor| editor.set(SUPERSEDED_BY, id))?;
    }
    if moves {
        edit.set_status(to)?;
    }
    edit.note(proof)?;
    match edit.lease.as_ref().filter(|_| moves) {
        Some(_) if board.claims.from.has(to) => edit.give_back()?,
        Some(_) => edit.log(&Event::Finished { at: now })?,
        None => {}
    }
    edit.propose("Move", &format!(" to {}", clip(to)))
}

fn accept(edit: ItemEdit<'_>) -> Result<Proposal> {
    let board = edit.board;
    let statuses = board.written_status(edit.item).map(str::to_owned).into_iter().chain(board.columns());
    let finished = statuses.into_iter().find(|status| board.is_finished(status));
    move_to(edit, &finished.ok_or_else(drafting::no_finished_status)?, &Proof::default(), None)
}

fn reject(mut edit: ItemEdit<'_>, release: bool) -> Result<Proposal> {
    let claims = &edit.board.claims;
    let to = if release { claims.from.iter().next() } else { claims.to.as_deref() };
    edit.set_status(to.ok_or_else(|| edit.acting.unsupported())?)?;
    if release {
        edit.give_back()?;
    }
    edit.propose("Send back", "")
}

/// The board's status that `typed` stands for, so that `in-progress` will do for `In Progress`.
fn status_meant<'a>(board: &'a GenericBoard, typed: &'a str) -> &'a str {
    let letters = |status: &str| status.replace([' ', '-', '_'], "").to_lowercase();
    let alike = |statuses: &'a super::names::Names| statuses.iter().find(|status| letters(status) == letters(typed));
    board.statuses.as_ref().filter(|statuses| !statuses.has(typed)).and_then(alike).unwrap_or(board.spelling(typed))
}

/// An item's file while a command changes it.
struct ItemEdit<'a> {
    board: &'a GenericBoard,
    acting: &'a Acting<'a>,
    item: &'a Item,
    /// The claim that the item is held under.
    lease: Option<Lease>,
    editor: Editor<'static>,
    opened: Vec<u8>,
    /// Until a note or an entry has taken it.
    remark: Option<&'a str>,
    /// The log has the records.
    is_recorded: bool,
}

impl<'a> ItemEdit<'a> {
    fn open(board: &'a GenericBoard, acting: &'a Acting<'a>) -> Result<Self> {
        let item = acting.subject()?;
        let mut opened = acting.file(&item.path)?;
        if let Some((end, _)) = str::from_utf8(&opened).ok().and_then(glued_fence) {
            let line_end: &[u8] = if opened[..end].contains(&b'\r') { b"\r\n" } else { b"\n" };
            opened.splice(end..end, line_end.iter().copied());
        }
        let editor = Editor::open(&opened).map_err(|why| why.in_file(&item.path))?;
        let mut editor = editor.with_keys(key_order(board.description.tool)).with_headings(&HEADINGS);
        drafting::untick_if_sent_back(&mut editor, acting);
        let lease = claims::held(board, item);
        Ok(Self { board, acting, item, lease, editor, opened, remark: acting.remark, is_recorded: false })
    }

    fn change(&mut self, change: impl FnOnce(&mut Editor<'static>) -> Result<(), Unreadable>) -> Result<()> {
        change(&mut self.editor).map_err(|why| why.in_file(&self.item.path))
    }

    fn set_status(&mut self, status: &str) -> Result<()> {
        let (board, now) = (self.board, self.acting.now);
        if board.status_in_body(self.item).is_some() {
            return Err(Error::usage(format!("{} gives its status in its text, not in a field", clip(&self.item.id)))
                .hint(format!("change it there, with `kanban-guard edit {}`.", shell(&self.item.id))));
        }
        self.change(|editor| editor.set(&board.description.status_field, board.spelling(status)))?;
        // kanban-md's metrics go by these two.
        if board.description.tool == Tool::KanbanMd {
            let is_finished = board.is_finished(status);
            let has_started = is_finished || board.claims.to.as_deref().is_some_and(|to| same_name(to, status));
            if has_started && self.item.fields.get("started").is_none() {
                self.change(|editor| editor.set("started", Yaml::time(now)))?;
            }
            self.change(|it| if is_finished { it.set("completed", Yaml::time(now)) } else { it.remove("completed") })?;
        }
        Ok(())
    }

    /// Ends the claim, and takes its holder off the item.
    fn give_back(&mut self) -> Result<()> {
        if let Some(field) = &self.board.claims.holder {
            let is_list = self.item.fields.get(field).is_some_and(|node| node.list().is_some());
            self.change(
                |editor| if is_list { editor.set(field, Yaml::List(Vec::new())) } else { editor.remove(field) },
            )?;
        }
        match self.lease {
            Some(_) => self.log(&Event::Released { at: self.acting.now }),
            None => self.note(&Proof::default()),
        }
    }

    fn log(&mut self, event: &Event) -> Result<()> {
        let line = event.written() + &self.take_remark().map(|remark| format!(" | {remark}")).unwrap_or_default();
        self.change(|editor| editor.append(claims::LOG, &line))
    }

    /// The records and the remark. A record's reason stands beside it, though a note may have it too.
    fn take_remark(&mut self) -> Option<String> {
        let untaken = self.remark.take();
        let remark = if self.acting.records.is_empty() { untaken } else { self.acting.remark };
        self.is_recorded = true;
        self.acting.recorded(remark.map(escape::line).filter(|remark| !remark.is_empty()))
    }

    /// An entry needs a claim. Without one, the records keep their place among the entries as a line of prose.
    fn log_records(&mut self) -> Result<()> {
        if self.is_recorded || self.acting.records.is_empty() {
            return Ok(());
        }
        let (who, time) = (escape::literal(self.acting.handle), show(self.acting.now));
        let line = format!("- by {who} at {time}: {}", self.take_remark().unwrap_or_default());
        self.change(|editor| editor.append(claims::LOG, &line))
    }

    fn note(&mut self, proof: &Proof) -> Result<()> {
        drafting::tick(&mut self.editor, &self.item.id, proof)?;
        let (description, acting) = (&*self.board.description, self.acting);
        let Some(text) = drafting::note_text(acting, proof) else { return Ok(()) };
        self.remark = None;
        self.change(|editor| note_into(editor, description, acting, &text))
    }

    /// The commit's subject is `verb`, the id and `rest`.
    fn propose(mut self, verb: &str, rest: &str) -> Result<Proposal> {
        self.log_records()?;
        if self.editor.bytes() == self.opened {
            return Ok(Proposal::AlreadySo);
        }
        let (item, tool) = (self.item, self.board.description.tool);
        let updated = UPDATED.into_iter().find(|key| item.fields.get(key).is_some()).or(style::updated_field(tool));
        // A heartbeat that touched the frontmatter would conflict with the holder's own edits.
        if let Some(key) = updated.filter(|_| *self.acting.action != Action::Heartbeat) {
            let value = time_value(tool, item.fields.get(key), self.acting.now);
            self.change(|editor| editor.set(key, value))?;
        }
        Ok(Proposal::edits(format!("{verb} {}{rest}", item.id), vec![FileEdit::write(&item.path, self.editor.bytes())]))
    }
}
