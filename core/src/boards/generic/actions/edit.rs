//! An item's file while a command changes it.

use super::style::{HEADINGS, note_into, time_value};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, shell};
use crate::boards::generic::board::{GenericBoard, UPDATED};
use crate::boards::generic::claims::{self, ClaimEntry, Lease};
use crate::boards::generic::frontmatter::{glued_fence, quoted};
use crate::boards::generic::tool::Reached;
use crate::boards::{Acting, Stage, drafting};
use crate::document::edit::{Editor, Yaml, escape};
use crate::document::time::show;
use crate::document::{Document, Unreadable};
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::item::Item;

pub struct ItemEdit<'a> {
    pub board: &'a GenericBoard,
    pub acting: &'a Acting<'a>,
    pub item: &'a Item,
    /// The claim that the item is held under.
    pub lease: Option<Lease>,
    editor: Editor<'static>,
    opened: Vec<u8>,
    /// The lines that are no YAML as the tool wrote them, each after the quoted form that the editor has instead.
    unquoted: Vec<(String, String)>,
    /// Until a note or an entry has taken it.
    remark: Option<&'a str>,
    /// The log has the records.
    is_recorded: bool,
}

impl<'a> ItemEdit<'a> {
    pub fn open(board: &'a GenericBoard, acting: &'a Acting<'a>) -> Result<Self> {
        let item = acting.subject()?;
        if board.description.is_page(item) {
            return Err(Error::usage(format!("{} is a page, not an item", clip(&item.path)))
                .hint("give it an `id` in its frontmatter to make it one."));
        }
        let mut bytes = acting.file(&item.path)?;
        if let Some((end, _)) = str::from_utf8(&bytes).ok().and_then(glued_fence) {
            let line_end: &[u8] = if bytes[..end].contains(&b'\r') { b"\r\n" } else { b"\n" };
            bytes.splice(end..end, line_end.iter().copied());
        }
        let open = |bytes: &[u8]| Editor::open(bytes).map_err(|why| why.in_file(&item.path));
        let mut editor = open(&bytes)?;
        let mut unquoted = Vec::new();
        if editor.fields().is_err() {
            let frontmatter = Document::split(editor.text()).ok().and_then(|document| document.frontmatter);
            let pair = |line: &str| (quoted(line, board.tool.reading.has_raw_values), line.to_owned());
            unquoted = frontmatter.unwrap_or_default().lines().map(pair).filter(|(new, old)| new != old).collect();
            editor = open(&with_lines_replaced(&editor, unquoted.iter().map(|(new, old)| (old, new))))?;
        }
        let mut editor = editor.with_keys(board.tool.writing.key_order).with_headings(&HEADINGS);
        let opened = editor.bytes();
        drafting::untick_if_sent_back(&mut editor, acting);
        let lease = claims::held(board, item);
        Ok(Self { board, acting, item, lease, editor, opened, unquoted, remark: acting.remark, is_recorded: false })
    }

    pub fn set(&mut self, key: &str, value: impl Into<Yaml>) -> Result<()> {
        self.change(|editor| editor.set(key, value))
    }

    pub fn remove(&mut self, key: &str) -> Result<()> {
        self.change(|editor| editor.remove(key))
    }

    pub fn set_status(&mut self, status: &str) -> Result<()> {
        let (board, writing) = (self.board, &self.board.tool.writing);
        if board.status_in_body(self.item).is_some() {
            return Err(Error::usage(format!("{} gives its status in its text, not in a field", clip(&self.item.id)))
                .hint(format!("change it there, with `kanban-guard edit {}`.", shell(&self.item.id))));
        }
        self.set(&board.description.status_field, board.spelling(status))?;
        let stage = board.stage(status);
        for (key, reached) in writing.stamps {
            let is_reached = match reached {
                Reached::Started if self.item.fields.get(key).is_some() => continue,
                Reached::Started => stage >= Stage::InProgress,
                Reached::Done => stage == Stage::Done,
                Reached::Dropped => stage == Stage::Dropped,
                Reached::DoneOrDropped => !stage.is_open(),
            };
            if is_reached {
                self.set(key, time_value(writing, None, self.acting.now))?;
            } else {
                self.remove(key)?;
            }
        }
        Ok(())
    }

    /// Writes the claim into the tool's own fields for one, so that the tool keeps others off.
    pub fn show_claim_to_tool(&mut self, holder: &str) -> Result<()> {
        let Some(fields) = self.board.tool.claim else { return Ok(()) };
        self.set(fields.holder, holder)?;
        self.set(fields.since, Yaml::time(self.acting.now))
    }

    /// Ends the claim as the item moves on. Its holder stays on it.
    pub fn finish(&mut self) -> Result<()> {
        self.clear_claim_of_tool()?;
        match self.lease {
            Some(_) => self.log(&ClaimEntry::Finished { at: self.acting.now }),
            None => Ok(()),
        }
    }

    /// Ends the claim, and takes its holder off the item.
    pub fn give_back(&mut self) -> Result<()> {
        self.clear_claim_of_tool()?;
        if let Some(field) = &self.board.claims.holder {
            match self.item.fields.get(field).and_then(|node| node.list()) {
                Some(_) => self.set(field, Yaml::List(Vec::new()))?,
                None => self.remove(field)?,
            }
        }
        match self.lease {
            Some(_) => self.log(&ClaimEntry::Released { at: self.acting.now }),
            None => self.note(&Proof::default()),
        }
    }

    pub fn clear_claim_of_tool(&mut self) -> Result<()> {
        let Some(fields) = self.board.tool.claim else { return Ok(()) };
        self.remove(fields.holder)?;
        self.remove(fields.since)
    }

    pub fn log(&mut self, event: &ClaimEntry) -> Result<()> {
        let line = event.written() + &self.take_remark().map(|remark| format!(" | {remark}")).unwrap_or_default();
        self.change(|editor| editor.append(claims::LOG, &line))
    }

    /// Records the proof, with the command's remark.
    pub fn note(&mut self, proof: &Proof) -> Result<()> {
        drafting::tick(&mut self.editor, &self.item.id, proof)?;
        self.remark = None;
        drafting::note_text(self.acting, proof).map_or(Ok(()), |text| self.add_note(&text))
    }

    pub fn add_note(&mut self, text: &str) -> Result<()> {
        let (description, acting) = (&*self.board.description, self.acting);
        self.change(|editor| note_into(editor, description, acting, text))
    }

    /// The commit's subject is `verb`, the id and `rest`.
    pub fn propose(mut self, verb: &str, rest: &str) -> Result<Proposal> {
        self.log_records()?;
        if self.editor.bytes() == self.opened {
            return Ok(Proposal::AlreadySo);
        }
        let (item, writing) = (self.item, &self.board.tool.writing);
        // A heartbeat that touched this would conflict with the holder's own edits.
        if *self.acting.action != Action::Heartbeat
            && let Some(key) = UPDATED.into_iter().find(|key| item.fields.get(key).is_some()).or(writing.updated)
        {
            self.set(key, time_value(writing, item.fields.get(key), self.acting.now))?;
        }
        let bytes = if self.unquoted.is_empty() {
            self.editor.bytes()
        } else {
            with_lines_replaced(&self.editor, self.unquoted.iter().map(|(new, old)| (new, old)))
        };
        Ok(Proposal::edits(format!("{verb} {}{rest}", item.id), vec![FileEdit::write(&item.path, bytes)]))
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

    fn change(&mut self, change: impl FnOnce(&mut Editor<'static>) -> Result<(), Unreadable>) -> Result<()> {
        change(&mut self.editor).map_err(|why| why.in_file(&self.item.path))
    }
}

/// The editor's file, with the first of each pair replaced by the second where it is a line of the frontmatter.
fn with_lines_replaced<'a>(editor: &Editor<'_>, pairs: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<u8> {
    let (head, body) = editor.text().split_at(editor.text().len() - editor.body().len());
    let mut head = head.to_owned();
    for (old, new) in pairs {
        head = head.replacen(&format!("\n{old}\n"), &format!("\n{new}\n"), 1);
    }
    editor.encode(&(head + body))
}
