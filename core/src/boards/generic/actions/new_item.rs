//! A new item, with the fields and the body that the board's tool would give it.

use super::limits;
use super::naming::{self, Issued, Name};
use super::style::{holder_value, marked, time_value};
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip};
use crate::boards::generic::board::GenericBoard;
use crate::boards::generic::names::is_pattern;
use crate::boards::generic::read;
use crate::boards::generic::tool::{BodyStyle, IdForm, Setting, Title};
use crate::boards::{Acting, drafting};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml, escape};
use crate::model::action::{FileEdit, Proposal};
use crate::model::item::Item;
use crate::model::planning::NewItem;

pub fn create(board: &GenericBoard, acting: &Acting<'_>, new: &NewItem) -> Result<Proposal> {
    let description = &*board.description;
    let title = drafting::title(new)?;
    drafting::require_only(new, &options_taken(board))?;
    let issued = Issued::on(description, acting)?;
    let name = naming::name(board, &issued, &title, acting.now);
    if !description.is_item(&name.path) || (acting.bytes)(&name.path)?.is_some() {
        return Err(Error::usage(format!("cannot tell how this board names a new item: {} will not do", name.path))
            .hint("add the file by hand, then commit and push."));
    }
    let draft = ItemDraft { board, acting, new, title: &title, name: &name, model: issued.latest() };
    let unreadable = |why: Unreadable| why.in_file(&name.path);
    let editor = draft.write(draft.fields()?).map_err(unreadable)?;
    let item = read::item(description, &name.path, editor.text()).map_err(unreadable)?;
    if let Some(refusal) = limits::objection(board, acting.board, &item, draft.status()?)? {
        return Ok(Proposal::Refused(Box::new(refusal)));
    }
    let mut edits = vec![FileEdit::write(&name.path, editor.bytes())];
    edits.extend(raised_counter(board, acting, &name)?);
    Ok(Proposal::Edits { edits, subject: format!("Add {}: {title}", name.id), created: Some(name.id) })
}

/// The tool's configuration with the next number, if it keeps one.
fn raised_counter(board: &GenericBoard, acting: &Acting<'_>, name: &Name) -> Result<Option<FileEdit>> {
    let path = board.config.path;
    let Some((key, number)) = board.tool.keys_for(Setting::NextId).next().zip(name.number) else { return Ok(None) };
    let Some(bytes) = (acting.bytes)(path)? else { return Ok(None) };
    let mut config = Editor::open_yaml(&bytes).map_err(|why| why.in_file(path))?;
    config.set(key, number.saturating_add(1)).map_err(|why| why.in_file(path))?;
    Ok(Some(FileEdit::write(path, config.bytes())))
}

fn options_taken(board: &GenericBoard) -> Vec<&'static str> {
    let mut options: Vec<&str> = board.tool.writing.options.iter().map(|(option, _)| *option).collect();
    options.push("--status");
    if board.claims.holder.is_some() {
        options.push("--owner");
    }
    if board.description.depends_on.is_some() {
        options.push("--depends-on");
    }
    options
}

struct ItemDraft<'a> {
    board: &'a GenericBoard,
    acting: &'a Acting<'a>,
    new: &'a NewItem,
    title: &'a str,
    name: &'a Name,
    /// The latest item. On a board of no known tool, it shows which fields an item has.
    model: Option<&'a Item>,
}

impl<'a> ItemDraft<'a> {
    /// Of two with one key, the later counts.
    fn fields(&self) -> Result<Vec<(&'a str, Yaml)>> {
        let (board, new) = (self.board, self.new);
        let (description, writing) = (&*board.description, &board.tool.writing);
        let in_model = |key: &str| self.model.and_then(|model| model.fields.get(key));
        let mut fields: Vec<(&str, Yaml)> = Vec::new();
        if board.tool.naming.id != IdForm::Absent && self.is_usual(&description.id_field) {
            fields.push((&description.id_field, self.id_value(&self.name.id)));
        }
        if self.has_title_field() {
            fields.push(("title", self.title.into()));
        }
        fields.push((&description.status_field, self.status()?.into()));
        for (key, value) in board.config.defaults.iter().filter(|(key, _)| *key != "status") {
            if value == "[]" {
                fields.push((key, Yaml::List(Vec::new())));
            } else if let Ok(value) = self.known_value(key, value) {
                fields.push((key, value));
            }
        }
        for key in writing.created.iter().filter(|key| !writing.follows_latest || self.shows(key)) {
            fields.push((key, time_value(writing, in_model(key), self.acting.now)));
        }
        if let Some(versions) = &description.versions
            && let Some(latest) = versions.known.last().and_then(|version| version.text())
        {
            fields.push((&versions.field, number_or_text(latest)));
        }
        for (option, key) in writing.options {
            fields.extend(self.given(option, key)?.map(|value| (*key, value)));
        }
        if let Some((field, owner)) = board.claims.holder.as_deref().zip(new.owner.as_deref()) {
            fields.push((field, holder_value(writing, in_model(field), owner)));
        }
        if let Some(field) = &description.depends_on
            && !new.depends_on.is_empty()
        {
            let ids = new.depends_on.iter().map(|id| self.reference(id)).collect();
            fields.push((field, if writing.has_block_lists { Yaml::BlockList(ids) } else { Yaml::List(ids) }));
        }
        Ok(fields)
    }

    /// The value for the field `key` that the user gave with `option`.
    fn given(&self, option: &str, key: &str) -> Result<Option<Yaml>> {
        let new = self.new;
        let typed = match option {
            "--epic" => return Ok(new.epic.as_deref().map(|id| self.reference(id))),
            "--points" => return Ok(new.points.map(Yaml::from)),
            "--type" => &new.kind,
            "--priority" => &new.priority,
            _ => &new.sprint,
        };
        typed.as_deref().map(|typed| self.known_value(key, typed)).transpose()
    }

    /// `typed` as the tool spells it. One that the tool would reject is an error.
    fn known_value(&self, key: &str, typed: &str) -> Result<Yaml> {
        let value = match self.board.config.values(key) {
            Some(known) if known.has(typed) => known.spelling(typed),
            Some(known) => {
                let error = Error::usage(format!("the board has no {key} `{}`", clip(typed)));
                return Err(error.hint(choose(typed, known.iter())));
            }
            None => typed,
        };
        Ok(if key == "priority" { number_or_text(value) } else { value.into() })
    }

    fn write(&self, fields: Vec<(&str, Yaml)>) -> Result<Editor<'static>, Unreadable> {
        let writing = &self.board.tool.writing;
        let mut last: Vec<(&str, Yaml)> = Vec::new();
        for (key, value) in fields {
            match last.iter_mut().find(|(known, _)| *known == key) {
                Some((_, known)) => *known = value,
                None => last.push((key, value)),
            }
        }
        last.sort_by_key(|(key, _)| writing.key_order.iter().position(|known| known == key).unwrap_or(usize::MAX));
        let mut editor = Editor::open(b"")?;
        for (key, value) in last {
            editor.set(key, value)?;
        }
        if writing.title == Title::Both || !self.has_title_field() {
            editor.append_to_body(&format!("# {}", escape::line(self.title)));
        }
        let blocks = if writing.body == BodyStyle::Marked { marked_blocks } else { drafting::body_blocks };
        for block in blocks(self.new) {
            editor.append_to_body(&block);
        }
        Ok(editor)
    }

    fn has_title_field(&self) -> bool {
        self.board.tool.writing.title != Title::Heading && self.is_usual("title")
    }

    /// Whether the settings require `key`, or the model has it.
    fn shows(&self, key: &str) -> bool {
        let is_required = self.board.description.required.iter().any(|required| required == key);
        is_required || self.model.is_some_and(|model| model.fields.get(key).is_some())
    }

    /// The same, for a key that a tool's items and a board's first item get too.
    fn is_usual(&self, key: &str) -> bool {
        !self.board.tool.writing.follows_latest || self.model.is_none() || self.shows(key)
    }

    fn status(&self) -> Result<&'a str> {
        let (board, description) = (self.board, &*self.board.description);
        let given = self.new.status.as_deref().map(|typed| board.status_meant(typed));
        let initial = description.initial.iter().flat_map(|initial| initial.iter());
        let configured = board.config.default("status").map(|status| board.spelling(status));
        let configured = configured.filter(|status| board.statuses.as_ref().is_none_or(|known| known.has(status)));
        let mut usual = initial.chain(configured).chain(board.columns()).chain(board.claims.from.iter());
        given.or(usual.find(|status| !is_pattern(status))).or(description.default_status.as_deref()).ok_or_else(|| {
            Error::usage("the settings do not say in which status an item starts").hint("name one with `--status`.")
        })
    }

    fn reference(&self, typed: &str) -> Yaml {
        self.id_value(&(self.acting.whole_id)(typed))
    }

    fn id_value(&self, id: &str) -> Yaml {
        if self.board.tool.naming.id == IdForm::Text { id.into() } else { number_or_text(id) }
    }
}

/// A padded number is text, or some readers would take it for an octal one.
fn number_or_text(text: &str) -> Yaml {
    text.parse::<u64>().ok().filter(|number| number.to_string() == text).map_or_else(|| text.into(), Yaml::from)
}

fn marked_blocks(new: &NewItem) -> Vec<String> {
    let story = new.story.as_deref().map(escape::paragraphs);
    let story = story.map(|text| format!("## Description\n\n{}", marked("SECTION:DESCRIPTION", &text)));
    let criteria: Vec<String> =
        new.criteria.iter().zip(1..).map(|(text, number)| format!("- [ ] #{number} {}", escape::line(text))).collect();
    let criteria =
        (!criteria.is_empty()).then(|| format!("## {}\n{}", drafting::CRITERIA, marked("AC", &criteria.join("\n"))));
    story.into_iter().chain(criteria).collect()
}
