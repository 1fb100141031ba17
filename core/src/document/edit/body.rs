//! The smallest changes of text that add to a Markdown body, or replace a part of it.

use std::ops::Range;

use super::fields::Splice;
use crate::document::markdown::{self, Line, Section};

/// A body cut into sections. Offsets count from the start of the body.
pub struct Body<'a> {
    text: &'a str,
    /// The headings of the file's format, in their order.
    known: &'a [&'a str],
    sections: Vec<Section<'a>>,
    /// Where each line starts, and then the end of the text.
    starts: Vec<usize>,
}

impl<'a> Body<'a> {
    /// `wanted` counts as known, so that it keeps its deeper headings.
    pub fn read(text: &'a str, known: &'a [&'a str], wanted: &str) -> Self {
        let titles = known.iter().chain([&wanted]).map(|name| markdown::title(name));
        let titles: Vec<String> = titles.filter(|title| !title.is_empty()).collect();
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        Self {
            text,
            known,
            sections: markdown::sections(text, 0, &titles),
            starts: [0].into_iter().chain(ends).collect(),
        }
    }

    /// The sections under `heading`. Readers join them if there are several.
    fn named(&self, heading: &str) -> impl DoubleEndedIterator<Item = (usize, &Section<'a>)> {
        let title = markdown::title(heading);
        self.sections.iter().enumerate().filter(move |(_, section)| section.title == title)
    }

    /// From the line under the first such heading to the end of the last line that is not blank.
    pub fn filled(&self, heading: &str) -> Option<Range<usize>> {
        self.named(heading).next().map(|(at, _)| self.filled_at(at))
    }

    fn filled_at(&self, at: usize) -> Range<usize> {
        let lines = &self.sections[at].lines;
        let start = lines.first().map_or_else(|| self.heading_start(at + 1), |first| self.start_of(first.number));
        start..lines.iter().rfind(|line| !is_blank(line)).map_or(start, |last| self.start_of(last.number + 1))
    }

    fn heading_start(&self, at: usize) -> usize {
        self.sections.get(at).map_or(self.text.len(), |section| self.start_of(section.line))
    }

    fn start_of(&self, line: u32) -> usize {
        self.starts.get(line as usize).copied().unwrap_or(self.text.len())
    }

    /// Where the mark of each checklist item under `heading` stands, and whether it is ticked.
    pub fn checklist(&self, heading: &str) -> Vec<(usize, bool)> {
        let mark = |line: &Line<'_>| {
            let is_ticked = if line.has_other_box { false } else { line.checkbox? };
            Some((self.start_of(line.number) + line.text.find('[')? + 1, is_ticked))
        };
        self.named(heading).flat_map(|(_, section)| &section.lines).filter_map(mark).collect()
    }

    pub fn append(&self, heading: &str, block: &str) -> Splice {
        match self.named(heading).next_back() {
            Some((at, section)) => self.append_at(self.filled_at(at).end, &section.lines, block),
            None => self.add(heading, block),
        }
    }

    pub fn append_to_end(&self, block: &str) -> Splice {
        let last = self.sections.len() - 1;
        self.append_at(self.filled_at(last).end, &self.sections[last].lines, block)
    }

    pub fn replace(&self, heading: &str, block: &str) -> Splice {
        match self.filled(heading) {
            Some(range) if block.is_empty() => (range, String::new()),
            Some(range) => self.spaced(range, block, true),
            None => self.add(heading, block),
        }
    }

    /// A list item joins the list that `lines` end with, and takes its bullet.
    fn append_at(&self, end: usize, lines: &[Line<'_>], block: &str) -> Splice {
        let last = lines.iter().rfind(|line| !is_blank(line) && !line.text.starts_with([' ', '\t']));
        let item = last.filter(|line| !line.fenced && markdown::list_item(line.text).is_some());
        let bullet = item.and_then(|line| line.text.get(..1)).filter(|mark| ["-", "*", "+"].contains(mark));
        match bullet.zip(block.strip_prefix("- ")) {
            Some((bullet, rest)) => self.spaced(end..end, &format!("{bullet} {rest}"), false),
            None => self.spaced(end..end, block, true),
        }
    }

    /// A new section goes before the first one that the format puts after it, at the level of its fellows.
    fn add(&self, heading: &str, block: &str) -> Splice {
        let first = |names: &[&str]| names.iter().filter_map(|name| Some(self.named(name).next()?.0)).min();
        let place = self.known.iter().position(|name| markdown::title(name) == markdown::title(heading));
        let next = place.and_then(|place| first(&self.known[place + 1..]));
        let end = self.filled_at(next.unwrap_or(self.sections.len()).saturating_sub(1)).end;
        let fellow = first(self.known).map_or("", |at| &self.text[self.heading_start(at)..]);
        let level = Some(fellow.len() - fellow.trim_start_matches('#').len()).filter(|level| *level > 0).unwrap_or(2);
        self.spaced(end..end, format!("{} {heading}\n\n{block}", "#".repeat(level)).trim_end(), true)
    }

    /// `block` on lines of its own, with a blank line before what follows, and if `apart` after what precedes.
    fn spaced(&self, range: Range<usize>, block: &str, apart: bool) -> Splice {
        let (before, after) = (&self.text[..range.start], &self.text[range.end..]);
        let unfinished = !before.is_empty() && !before.ends_with('\n');
        let is_crowded = after.lines().next().is_some_and(|line| !line.trim().is_empty());
        let breaks = |wanted: bool| if wanted { "\n" } else { "" };
        (range, [breaks(unfinished), breaks(apart), block, "\n", breaks(is_crowded)].concat())
    }
}

fn is_blank(line: &Line<'_>) -> bool {
    line.text.trim().is_empty()
}
