//! A new item, with the fields and the body that the board's tool would give it.

use super::naming::{self, Issued, Name};
use super::status_meant;
use super::style::{created_field, holder_value, key_order, marked, time_value, updated_field};
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip};
use crate::boards::generic::board::{GenericBoard, UPDATED};
use crate::boards::generic::names::{Names, is_pattern};
use crate::boards::generic::presets::{KANBAN_MD_CONFIG, Tool};
use crate::boards::{Acting, drafting};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml, escape};
use crate::model::action::{FileEdit, Proposal};
use crate::model::item::Item;
use crate::model::planning::NewItem;

const NEXT_ID: &str = "next_id";

pub fn create(board: &GenericBoard, acting: &Acting<'_>, new: &NewItem) -> Result<Proposal> {
    let (description, title) = (&*board.description, drafting::title(new)?);
    drafting::require_only(new, &options_taken(board))?;
    new.priority.iter().try_for_each(|priority| require_known_priority(description.tool, acting, priority))?;
    let issued = Issued::on(description, acting)?;
    let mut counter = match description.tool {
        Tool::KanbanMd => (acting.bytes)(KANBAN_MD_CONFIG)?.and_then(|bytes| Editor::open_yaml(&bytes).ok()),
        _ => None,
    };
    let least = counter.as_ref().and_then(|config| u64::try_from(config.fields().ok()?.get(NEXT_ID)?.integer()?).ok());
    let name = naming::name(board, &issued, &title, least.unwrap_or(0));
    if !description.is_item(&name.path) || (acting.bytes)(&name.path)?.is_some() {
        return Err(Error::usage(format!("cannot tell how this board names a new item: {} will not do", name.path))
            .hint("add the file by hand, then commit and push."));
    }
    let draft = Draft { board, acting, new, title: &title, name: &name, model: issued.latest() };
    let text = draft.text(draft.fields()?).map_err(|why| why.in_file(&name.path))?;
    let mut edits = vec![FileEdit::write(&name.path, text)];
    if let Some((config, number)) = counter.as_mut().zip(name.number) {
        config.set(NEXT_ID, number.saturating_add(1)).map_err(|why| why.in_file(KANBAN_MD_CONFIG))?;
        edits.push(FileEdit::write(KANBAN_MD_CONFIG, config.bytes()));
    }
    Ok(Proposal::Edits { edits, subject: format!("Add {}: {title}", name.id), created: Some(name.id) })
}

/// Two tools keep a `config.yml` in the board's folder, and know only the priorities that it lists, or their usual ones.
fn require_known_priority(tool: Tool, acting: &Acting<'_>, priority: &str) -> Result<()> {
    let usual: &[&str] = match tool {
        Tool::KanbanMd => &["low", "medium", "high", "critical"],
        Tool::BacklogMd => &["low", "medium", "high"],
        _ => return Ok(()),
    };
    let config = (acting.bytes)(KANBAN_MD_CONFIG)?.and_then(|bytes| Editor::open_yaml(&bytes).ok()?.fields().ok());
    let Some(config) = config else { return Ok(()) };
    let listed: Vec<&str> = config.texts("priorities").collect();
    let known = if listed.is_empty() { usual } else { &listed };
    match known.iter().any(|known| known.eq_ignore_ascii_case(priority)) {
        true => Ok(()),
        false => Err(Error::usage(format!("the board has no priority `{}`", clip(priority)))
            .hint(choose(priority, known.iter().copied()))),
    }
}

fn options_taken(board: &GenericBoard) -> Vec<&'static str> {
    let own: &[&str] = match board.description.tool {
        Tool::BacklogMd => &["--priority", "--type", "--sprint"],
        Tool::KanbanMd => &["--priority", "--epic"],
        Tool::Beans | Tool::Taskmd | Tool::Ticket => &["--priority", "--type", "--epic"],
        Tool::Madr => &[],
        Tool::Unknown => &["--priority", "--type", "--points", "--epic", "--sprint"],
    };
    let described = [("--owner", &board.claims.holder), ("--depends-on", &board.description.depends_on)];
    let described = described.into_iter().filter_map(|(option, field)| field.as_ref().map(|_| option));
    own.iter().copied().chain(described).chain(["--status"]).collect()
}

struct Draft<'a> {
    board: &'a GenericBoard,
    acting: &'a Acting<'a>,
    new: &'a NewItem,
    title: &'a str,
    name: &'a Name,
    /// The latest item. On a board of no known tool, it shows which fields an item has.
    model: Option<&'a Item>,
}

impl<'a> Draft<'a> {
    fn fields(&self) -> Result<Vec<(&'a str, Yaml)>> {
        let (description, new, now) = (&*self.board.description, self.new, self.acting.now);
        let (tool, none) = (description.tool, || Yaml::List(Vec::new()));
        let mut fields: Vec<(&str, Yaml)> = Vec::new();
        let has_id = match tool {
            Tool::Beans | Tool::Madr => false,
            Tool::Unknown => self.is_usual(&description.id_field),
            _ => true,
        };
        fields.extend(has_id.then(|| (&*description.id_field, self.id_value(&self.name.id))));
        fields.extend(self.has_title_field().then(|| ("title", self.title.into())));
        fields.push((&description.status_field, self.status()?.into()));
        match tool {
            Tool::BacklogMd => fields.extend([("assignee", none()), ("labels", none()), ("dependencies", none())]),
            Tool::KanbanMd | Tool::Taskmd => fields.push(("priority", "medium".into())),
            Tool::Beans => fields.push(("type", "task".into())),
            Tool::Ticket => fields.extend([
                ("deps", none()),
                ("links", none()),
                ("type", "task".into()),
                ("priority", 2_u64.into()),
            ]),
            Tool::Madr | Tool::Unknown => {}
        }
        let times: Vec<&str> = match tool {
            Tool::Unknown => ["created", "created_date", "created_at", "date"]
                .into_iter()
                .chain(UPDATED)
                .filter(|key| self.shows(key))
                .collect(),
            Tool::BacklogMd => created_field(tool).into_iter().collect(),
            _ => created_field(tool).into_iter().chain(updated_field(tool)).collect(),
        };
        fields.extend(
            times.into_iter().map(|key| (key, time_value(tool, self.model.and_then(|it| it.fields.get(key)), now))),
        );
        if let Some(versions) = &description.versions {
            fields.extend(
                versions.known.last().and_then(|it| it.text()).map(|it| (&*versions.field, number_or_text(it))),
            );
        }
        let (parent, sprint) = (
            if tool == Tool::Unknown { "epic" } else { "parent" },
            if tool == Tool::BacklogMd { "milestone" } else { "sprint" },
        );
        fields.extend(new.kind.as_ref().map(|kind| ("type", kind.into())));
        fields.extend(new.priority.as_deref().map(|priority| ("priority", number_or_text(priority))));
        fields.extend(new.points.map(|points| ("points", points.into())));
        fields.extend(new.sprint.as_ref().map(|name| (sprint, name.into())));
        fields.extend(new.epic.as_deref().map(|id| (parent, self.reference(id))));
        if let Some((field, owner)) = self.board.claims.holder.as_deref().zip(new.owner.as_deref()) {
            fields.push((field, holder_value(tool, self.model.and_then(|it| it.fields.get(field)), owner)));
        }
        if let Some(field) = description.depends_on.as_deref().filter(|_| !new.depends_on.is_empty()) {
            let ids = new.depends_on.iter().map(|id| self.reference(id)).collect();
            fields.push((field, if tool == Tool::BacklogMd { Yaml::BlockList(ids) } else { Yaml::List(ids) }));
        }
        Ok(fields)
    }

    /// Of two `fields` with one key, the later counts.
    fn text(&self, fields: Vec<(&str, Yaml)>) -> Result<Vec<u8>, Unreadable> {
        let (tool, mut editor) = (self.board.description.tool, Editor::open(b"")?);
        let mut last: Vec<(&str, Yaml)> = Vec::new();
        for (key, value) in fields {
            match last.iter_mut().find(|(known, _)| *known == key) {
                Some((_, known)) => *known = value,
                None => last.push((key, value)),
            }
        }
        last.sort_by_key(|(key, _)| key_order(tool).iter().position(|known| known == key).unwrap_or(usize::MAX));
        last.into_iter().try_for_each(|(key, value)| editor.set(key, value))?;
        let has_heading = tool == Tool::Taskmd || !self.has_title_field();
        let heading = has_heading.then(|| format!("# {}", escape::line(self.title)));
        let blocks =
            if tool == Tool::BacklogMd { backlog_md_blocks(self.new) } else { drafting::body_blocks(self.new) };
        heading.into_iter().chain(blocks).for_each(|block| editor.append_to_body(&block));
        Ok(editor.bytes())
    }

    fn has_title_field(&self) -> bool {
        match self.board.description.tool {
            Tool::Ticket | Tool::Madr => false,
            Tool::Unknown => self.is_usual("title"),
            _ => true,
        }
    }

    /// Whether the settings require `key`, or the model has it.
    fn shows(&self, key: &str) -> bool {
        let is_required = self.board.description.required.iter().any(|required| required == key);
        is_required || self.model.is_some_and(|model| model.fields.get(key).is_some())
    }

    /// The same, for a key that a board's first item gets too.
    fn is_usual(&self, key: &str) -> bool {
        self.model.is_none() || self.shows(key)
    }

    fn status(&self) -> Result<&'a str> {
        let (board, description) = (self.board, &*self.board.description);
        let first = |names: &'a Names| names.iter().find(|status| !is_pattern(status));
        let usual = match description.tool {
            Tool::Madr => Some("proposed"),
            Tool::KanbanMd | Tool::Unknown => board.statuses.as_ref().and_then(first),
            _ => None,
        };
        let given = self.new.status.as_deref().map(|typed| status_meant(board, typed));
        let status = given.or(description.initial.as_ref().and_then(first)).or(usual).or(first(&board.claims.from));
        status.or(description.default_status.as_deref()).ok_or_else(|| {
            Error::usage("the settings do not say in which status an item starts").hint("name one with `--status`.")
        })
    }

    fn reference(&self, typed: &str) -> Yaml {
        self.id_value(&(self.acting.whole_id)(typed))
    }

    fn id_value(&self, id: &str) -> Yaml {
        if self.board.description.tool == Tool::Taskmd { id.into() } else { number_or_text(id) }
    }
}

/// A padded number is text, or some readers would take it for an octal one.
fn number_or_text(text: &str) -> Yaml {
    text.parse::<u64>().ok().filter(|number| number.to_string() == text).map_or_else(|| text.into(), Yaml::from)
}

fn backlog_md_blocks(new: &NewItem) -> Vec<String> {
    let story = new.story.as_deref().map(escape::paragraphs);
    let story = story.map(|text| format!("## Description\n\n{}", marked("SECTION:DESCRIPTION", &text)));
    let criteria: Vec<String> =
        new.criteria.iter().zip(1..).map(|(text, number)| format!("- [ ] #{number} {}", escape::line(text))).collect();
    let criteria =
        (!criteria.is_empty()).then(|| format!("## {}\n{}", drafting::CRITERIA, marked("AC", &criteria.join("\n"))));
    story.into_iter().chain(criteria).collect()
}
