//! Editing a file so that every byte stays that need not change: comments, key order, quoting, line ends and the rest.
//!
//! Each change of a field is read back, and is made only if that field alone has changed.

mod body;
pub mod escape;
mod fields;
mod places;
mod source;
mod spell;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::body::Body;
use self::fields::{Fields, Splice};
use self::source::Source;
pub use self::spell::Yaml;
use super::{Document, Map, Node, Unreadable, Value};

/// A file that is being edited. An edit that fails leaves it as it was.
#[derive(Debug, Clone)]
pub struct Editor<'a> {
    source: Source,
    /// The whole file is fields.
    is_yaml: bool,
    keys: &'a [&'a str],
    headings: &'a [&'a str],
}

impl<'a> Editor<'a> {
    /// A Markdown file, with or without frontmatter. No bytes at all make a new one.
    pub fn open(bytes: &[u8]) -> Result<Self, Unreadable> {
        let source = Source::read(bytes)?;
        Document::split(source.text())?;
        Ok(Self { source, is_yaml: false, keys: &[], headings: &[] })
    }

    /// A new Markdown file with this frontmatter. It is much quicker than a [`Self::set`] for each field.
    pub fn create<'k>(fields: impl IntoIterator<Item = (&'k str, Yaml)>) -> Result<Self, Unreadable> {
        let lines: String = fields.into_iter().map(|(key, value)| value.field(key, 0) + "\n").collect();
        Self::open(format!("---\n{lines}---\n").as_bytes())
    }

    /// A YAML file.
    pub fn open_yaml(bytes: &[u8]) -> Result<Self, Unreadable> {
        Ok(Self { source: Source::read(bytes)?, is_yaml: true, keys: &[], headings: &[] })
    }

    /// The format's keys in their order, so that a missing one is added in its place.
    pub fn with_keys(self, keys: &'a [&'a str]) -> Self {
        Self { keys, ..self }
    }

    /// The format's headings in their order, as they are written, so that a missing section is added in its place.
    pub fn with_headings(self, headings: &'a [&'a str]) -> Self {
        Self { headings, ..self }
    }

    /// The file as it is to be saved.
    pub fn bytes(&self) -> Vec<u8> {
        self.source.bytes()
    }

    /// The file without a byte order mark, and with `\n` line ends.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// Other text, with this file's byte order mark and line ends.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        self.source.encode(text)
    }

    /// Gives `key` a value, in the quotes and list style that it has. A missing key is added, even for a null.
    pub fn set(&mut self, key: &str, value: impl Into<Yaml>) -> Result<(), Unreadable> {
        let (value, before) = (value.into(), self.keys_before(key));
        self.edit_fields(&[key], |fields| {
            let is_so = fields.written(key).is_some_and(|node| value.is(node));
            (if is_so { Vec::new() } else { fields.set(key, &value, before) }, Some(value.node()))
        })
    }

    /// Sets `key` to null if it has a value.
    pub fn clear(&mut self, key: &str) -> Result<(), Unreadable> {
        if self.fields()?.get(key).is_some() { self.set(key, Yaml::Null) } else { Ok(()) }
    }

    /// Adds an entry to the list under `key`, which is started if there is none.
    pub fn push(&mut self, key: &str, entry: impl Into<Yaml>) -> Result<(), Unreadable> {
        let (entry, before) = (entry.into(), self.keys_before(key));
        self.edit_fields(&[key], |fields| {
            let old = fields.written(key).map(Node::entries).unwrap_or_default();
            let list = Node { line: 1, value: Value::List(old.iter().cloned().chain([entry.node()]).collect()) };
            let anew = || Yaml::list(old.iter().map(|node| Yaml::from(node.text())).chain([entry.clone()]));
            (fields.push(key, &entry).map_or_else(|| fields.set(key, &anew(), before), |one| vec![one]), Some(list))
        })
    }

    pub fn remove(&mut self, key: &str) -> Result<(), Unreadable> {
        self.edit_fields(&[key], |fields| (fields.remove(key).into_iter().collect(), None))
    }

    /// Adds Markdown to the end of a section, which is added if it is missing. The empty heading names the text before
    /// the first section. A user's text goes through [`escape`] first.
    pub fn append(&mut self, heading: &str, markdown: &str) -> Result<(), Unreadable> {
        self.edit_section(heading, |body| body.append(heading, markdown.trim_end()))
    }

    /// Replaces the text of a section, which is added if it is missing.
    pub fn replace(&mut self, heading: &str, markdown: &str) -> Result<(), Unreadable> {
        self.edit_section(heading, |body| body.replace(heading, markdown.trim_end()))
    }

    /// Adds an empty section, unless there is one under this heading.
    pub fn ensure_section(&mut self, heading: &str) -> Result<(), Unreadable> {
        if self.section(heading).is_some() { Ok(()) } else { self.replace(heading, "") }
    }

    /// Adds Markdown to the end of the file. A list item joins a list that ends there.
    pub fn append_to_body(&mut self, markdown: &str) {
        let (range, text) = self.read_body("").append_to_end(markdown.trim_end());
        self.splice_body(range, &text);
    }

    /// All that follows the frontmatter.
    pub fn body(&self) -> &str {
        Document::split(self.text()).map_or(self.text(), |document| document.body)
    }

    /// Replaces a range of [`Self::body`], for a format whose body is more than sections.
    pub fn splice_body(&mut self, range: Range<usize>, text: &str) {
        let start = self.body_start();
        // The closing fence may be the file's last line, and have no line break.
        let is_unfinished = start > 0 && !self.text()[..start].ends_with('\n');
        let text = if is_unfinished { &format!("\n{text}") } else { text };
        let text = if self.text().is_empty() { text.trim_start_matches('\n') } else { text };
        self.source.splice(start + range.start..start + range.end, text);
    }

    /// Where in [`Self::text`] a section's lines stand, less its heading and the blank lines at its end.
    pub fn section(&self, heading: &str) -> Option<Range<usize>> {
        let start = self.body_start();
        self.read_body(heading).filled(heading).map(|range| start + range.start..start + range.end)
    }

    /// Whether each checklist item under `heading` is ticked.
    pub fn checklist(&self, heading: &str) -> Vec<bool> {
        self.read_body(heading).checklist(heading).into_iter().map(|(_, ticked)| ticked).collect()
    }

    /// Ticks the checklist items under `heading` whose number is chosen. The first is number 1.
    pub fn tick(&mut self, heading: &str, is_chosen: impl Fn(usize) -> bool) {
        let start = self.body_start();
        for ((mark, ticked), number) in self.read_body(heading).checklist(heading).into_iter().zip(1..) {
            if !ticked && is_chosen(number) {
                self.source.splice(start + mark..start + mark + 1, "x");
            }
        }
    }

    pub fn clear_ticks(&mut self, heading: &str) {
        let start = self.body_start();
        for (mark, ticked) in self.read_body(heading).checklist(heading) {
            if ticked && self.text()[start + mark..].starts_with(['x', 'X']) {
                self.source.splice(start + mark..start + mark + 1, " ");
            }
        }
    }

    /// The fields as they now stand.
    pub fn fields(&self) -> Result<Map, Unreadable> {
        Ok(self.read_fields()?.1.values)
    }

    fn keys_before(&self, key: &str) -> &'a [&'a str] {
        &self.keys[..self.keys.iter().position(|known| *known == key).unwrap_or(0)]
    }

    fn body_start(&self) -> usize {
        self.text().len() - self.body().len()
    }

    fn read_body(&self, heading: &str) -> Body<'_> {
        Body::read(self.body(), self.headings, heading)
    }

    /// The fields, and where they start if the file has a place for them.
    fn read_fields(&self) -> Result<(Option<usize>, Fields<'_>), Unreadable> {
        if self.is_yaml {
            return Ok((Some(0), Fields::read(self.text(), 1)?));
        }
        let document = Document::split(self.text())?;
        let start =
            document.frontmatter.and(self.text().find("---")).map(|fence| source::line_end(self.text(), fence) + 1);
        Ok((start, Fields::read(document.frontmatter.unwrap_or_default(), 2)?))
    }

    /// `plan` gives the changes in the order of the text, and the value that the first of `keys` is to have then.
    fn edit_fields(
        &mut self,
        keys: &[&str],
        plan: impl FnOnce(&Fields<'_>) -> (Vec<Splice>, Option<Node>),
    ) -> Result<(), Unreadable> {
        let (start, old) = self.read_fields()?;
        let (splices, wanted) = plan(&old);
        if splices.is_empty() {
            return Ok(());
        }
        let mut edited = self.clone();
        let start = start.unwrap_or_else(|| {
            edited.source.splice(0..0, "---\n---\n");
            "---\n".len()
        });
        for (range, text) in splices.into_iter().rev() {
            edited.source.splice(start + range.start..start + range.end, &text);
        }
        let spelt = |node: Option<&Node>| node.map(Node::canonical).unwrap_or_default();
        let others = |fields: &Map| {
            let others = fields.iter().filter(|(key, _)| !keys.contains(key));
            others.map(|(_, node)| spelt(Some(node))).collect::<Vec<_>>()
        };
        let key = keys.first().copied().unwrap_or_default();
        let is_right = |new: &Map| spelt(new.get(key)) == spelt(wanted.as_ref()) && others(new) == others(&old.values);
        if !edited.fields().is_ok_and(|new| is_right(&new)) {
            return Err(Unreadable::new(
                old.values.line(key).unwrap_or(1),
                format!("its `{key}` cannot be changed without changing another field"),
                "write the fields out as plain `key: value` lines, without anchors and aliases.",
            ));
        }
        *self = edited;
        Ok(())
    }

    /// A code fence or a comment that is never closed hides every heading below it. It is closed if that is in the way.
    fn edit_section(&mut self, heading: &str, plan: impl Fn(&Body<'_>) -> Splice) -> Result<(), Unreadable> {
        let fence = |mark: char| {
            let longest = self.body().split(|c| c != mark).map(str::len).max().unwrap_or(0);
            mark.to_string().repeat(longest.max(3))
        };
        for closer in ["", &fence('`'), &fence('~'), "-->", "</pre>"] {
            let mut edited = self.clone();
            if !closer.is_empty() {
                let (end, gap) = (self.body().len(), if self.body().ends_with('\n') { "" } else { "\n" });
                edited.splice_body(end..end, &format!("{gap}{closer}\n"));
            }
            let (range, text) = plan(&edited.read_body(heading));
            edited.splice_body(range, &text);
            if edited.section(heading).is_some() {
                *self = edited;
                return Ok(());
            }
        }
        Err(Unreadable::new(
            super::line_at(self.text().as_bytes(), self.text().trim_end().len()),
            format!("it ends inside a block of HTML, which hides its {heading} section"),
            "close that block.",
        ))
    }
}
