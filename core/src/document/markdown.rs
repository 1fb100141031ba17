//! The structure of a Markdown body: lines, code fences, sections and checklists.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub number: u32,
    pub text: &'a str,
    /// Inside a code fence, or one of its two fence lines. A fence that is never closed is none.
    pub fenced: bool,
    /// It holds nothing but an HTML comment, or a part of one.
    pub commented: bool,
    /// Whether the checklist item that starts on this line is ticked.
    pub checkbox: Option<bool>,
    /// A list item with a box such as `[~]` starts on it. It has a number, but no rule looks at it.
    pub has_other_box: bool,
}

/// A heading and the lines under it. The text before the first heading has an empty title.
#[derive(Debug)]
pub struct Section<'a> {
    /// In lower case, without markup or a final colon.
    pub title: String,
    pub line: u32,
    pub lines: Vec<Line<'a>>,
}

struct Heading {
    /// Indices of its first and last line; an underlined heading has two.
    first: usize,
    last: usize,
    level: usize,
    title: String,
}

struct Outline<'a> {
    lines: Vec<Line<'a>>,
    headings: Vec<Heading>,
    /// An HTML tag has taken the lines below it for HTML too.
    has_tag_block: bool,
}

pub fn lines(body: &str, first_line: u32) -> Vec<Line<'_>> {
    scan(body, first_line).lines
}

/// Cuts `body` at its headings. A section named in `known` keeps its deeper headings, unless they are known too.
/// Where no heading is just that name, one with a remark serves: "Acceptance criteria (checklist)".
pub fn sections<'a>(body: &'a str, first_line: u32, known: &[impl AsRef<str>]) -> Vec<Section<'a>> {
    let is_known = |title: &str| known.iter().any(|name| name.as_ref() == title);
    let Outline { lines, mut headings, .. } = scan(body, first_line);
    if headings.iter().any(|heading| heading.title.ends_with(')')) {
        for name in known.iter().map(AsRef::as_ref) {
            if headings.iter().all(|heading| heading.title != name) {
                let remarked = headings
                    .iter_mut()
                    .filter(|heading| heading.title.starts_with(name) && without_remarks(&heading.title) == name);
                remarked.for_each(|heading| name.clone_into(&mut heading.title));
            }
        }
    }
    let mut sections = Vec::with_capacity(headings.len() + 1);
    let (mut title, mut line, mut level, mut start) = (String::new(), first_line, 0, 0);
    for heading in headings {
        if is_known(&title) && heading.level > level && !is_known(&heading.title) {
            continue;
        }
        sections.push(Section { title, line, lines: lines.get(start..heading.first).unwrap_or_default().to_vec() });
        line = lines.get(heading.first).map_or(line, |first| first.number);
        (title, level, start) = (heading.title, heading.level, heading.last + 1);
    }
    sections.push(Section { title, line, lines: lines.get(start..).unwrap_or_default().to_vec() });
    sections
}

/// A heading's words in the form that [`Section::title`] has.
pub fn title(words: &str) -> String {
    words.trim().trim_end_matches(':').trim_end().to_lowercase()
}

/// `text` less the remarks in parentheses that it ends with.
pub fn without_remarks(mut text: &str) -> &str {
    while let Some((start, _)) = text.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) {
        text = start.trim_end();
    }
    text
}

/// A line as logs compare it: without trailing space, and with `-` for any bullet. `None` if it is blank.
pub fn comparable(line: &str) -> Option<String> {
    let line = line.trim_end();
    let text = line.trim_start();
    match text.strip_prefix(['-', '*', '+']).filter(|rest| rest.starts_with([' ', '\t'])) {
        Some(rest) => Some(["- ", rest.trim_start()].concat()),
        None => (!text.is_empty()).then(|| text.to_owned()),
    }
}

/// What follows the bullet or number of an unindented list item.
pub fn list_item(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest =
        if unnumbered == line { line.strip_prefix(['-', '*', '+']) } else { unnumbered.strip_prefix(['.', ')']) };
    rest?.strip_prefix([' ', '\t'])
}

/// Whether a list item starts with a box that Markdown does not know, such as `[~]`. A reader counts it all the same.
fn has_other_box(item: &str) -> bool {
    let text = list_item(item.trim_start()).unwrap_or_default().trim_start_matches([' ', '\t']);
    matches!(text.as_bytes(), [b'[', mark, b']', b' ' | b'\t', ..] if b"~-/?!>*".contains(mark))
}

/// Whether `text` says nothing: it is blank but for HTML comments, as in a template.
pub fn is_placeholder(mut text: &str) -> bool {
    while let Some((_, rest)) = text.trim_start().strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        text = rest;
    }
    text.trim().is_empty()
}

/// CommonMark lets a tag swallow all up to a blank line, but a heading right under `<img>` is meant as one.
fn scan(body: &str, first_line: u32) -> Outline<'_> {
    let markup = with_fewer_marks(body);
    let outline = parse(body, &markup, first_line);
    if outline.has_tag_block { parse(body, &blank_tags(&markup), first_line) } else { outline }
}

/// The parser keeps a node of some 50 bytes for every punctuation mark. Where there are very many, those in the middle
/// of each line become letters; the structure is told by the marks at a line's ends.
fn with_fewer_marks(body: &str) -> Cow<'_, str> {
    const MOST_MARKS: usize = 500_000;
    const KEPT_AT_THE_END: usize = "</pre>\n".len();
    if body.len() <= MOST_MARKS || body.bytes().filter(u8::is_ascii_punctuation).count() <= MOST_MARKS {
        return body.into();
    }
    let kept_at_the_start = (MOST_MARKS / body.lines().count()).clamp(6, 200);
    let thinned = body.split_inclusive('\n').flat_map(|line| {
        let mut marks = 0;
        line.char_indices().map(move |(at, c)| {
            marks += usize::from(c.is_ascii_punctuation());
            let is_kept = marks <= kept_at_the_start || at + KEPT_AT_THE_END >= line.len();
            if c.is_ascii_punctuation() && !is_kept { 'x' } else { c }
        })
    });
    thinned.collect()
}

/// Comments and `<pre>` do not count: they end where their author ends them.
fn starts_with_tag(text: &str) -> bool {
    let tag = text.trim_start_matches(' ').strip_prefix('<').map(|tag| tag.trim_start_matches('/'));
    tag.is_some_and(|tag| tag.starts_with(|c: char| c.is_ascii_alphabetic()) && !tag.starts_with("pre"))
}

/// Spaces in place of each line that starts with a tag, up to where it ends a comment or a `<pre>`.
fn blank_tags(body: &str) -> String {
    let mut blanked = String::with_capacity(body.len());
    for line in body.split_inclusive('\n') {
        let end = || ["-->", "</pre", "\n"].iter().find_map(|kept| line.find(kept)).unwrap_or(line.len());
        let (tags, rest) = line.split_at(if starts_with_tag(line) { end() } else { 0 });
        blanked.extend(std::iter::repeat_n(" ", tags.len()).chain([rest]));
    }
    blanked
}

/// Whether a fenced block ends with a fence, and not with the file.
fn is_closed(block: &str) -> bool {
    let block = block.trim();
    let mark = if block.starts_with('~') { '~' } else { '`' };
    let length = block.len() - block.trim_start_matches(mark).len();
    let last = block.rsplit_once('\n').map_or("", |(_, last)| last.trim_start_matches([' ', '\t', '>']));
    last.len() >= length && last.chars().all(|c| c == mark)
}

/// The lines of `body` with the structure of `markup`, which has the same length and line breaks.
fn parse<'a>(body: &'a str, markup: &str, first_line: u32) -> Outline<'a> {
    let source = |range: &Range<usize>| markup.get(range.clone()).unwrap_or_default();
    let starts: Vec<usize> = memchr::memchr_iter(b'\n', body.as_bytes()).map(|at| at + 1).collect();
    let index_of = |offset: usize| starts.partition_point(|start| *start <= offset);
    let numbered = body.lines().zip(first_line..);
    let mut lines: Vec<Line<'_>> = numbered
        .map(|(text, number)| Line {
            number,
            text,
            fenced: false,
            commented: false,
            checkbox: None,
            has_other_box: false,
        })
        .collect();
    let (mut headings, mut has_tag_block) = (Vec::new(), false);
    let mut open: Option<Heading> = None;
    let mut containers = 0_usize;
    for (event, range) in Parser::new_ext(markup, Options::ENABLE_TASKLISTS).into_offset_iter() {
        let span = || (index_of(range.start), index_of(range.end.saturating_sub(1)));
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::List(_)) => containers += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::List(_)) => containers = containers.saturating_sub(1),
            // A heading quoted in a list item or a block quote does not start a section.
            Event::Start(Tag::Heading { level, .. }) if containers == 0 => {
                let (first, last) = span();
                open = Some(Heading { first, last, level: level as usize, title: String::new() });
            }
            Event::Text(words) | Event::Code(words) => open.iter_mut().for_each(|open| open.title.push_str(&words)),
            Event::End(TagEnd::Heading(_)) => {
                headings.extend(open.take().map(|heading| Heading { title: title(&heading.title), ..heading }));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if is_closed(source(&range)) => {
                let (first, last) = span();
                lines.get_mut(first..=last).into_iter().flatten().for_each(|line| line.fenced = true);
            }
            Event::Start(Tag::HtmlBlock) => {
                let (first, last) = span();
                has_tag_block |= first < last && starts_with_tag(source(&range));
                if containers == 0 && is_placeholder(body.get(range.clone()).unwrap_or_default()) {
                    lines.get_mut(first..=last).into_iter().flatten().for_each(|line| line.commented = true);
                }
            }
            Event::Start(Tag::Item) if has_other_box(source(&range)) => {
                let marker = range.end - source(&range).trim_start().len();
                lines.get_mut(index_of(marker)).into_iter().for_each(|line| line.has_other_box = true);
            }
            Event::TaskListMarker(ticked) => {
                lines.get_mut(span().1).into_iter().for_each(|line| line.checkbox = Some(ticked));
            }
            _ => {}
        }
    }
    Outline { lines, headings, has_tag_block }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(body: &str) -> Vec<(String, u32, usize)> {
        let found = sections(body, 1, &["evidence", "activity"]);
        found.into_iter().map(|section| (section.title, section.line, section.lines.len())).collect()
    }

    #[test]
    fn headings_match_at_any_level_and_case() {
        let expected = [(String::new(), 1, 1), ("evidence".into(), 2, 1), ("activity".into(), 4, 1)];
        assert_eq!(outline("intro\n#### **EVIDENCE:**\n\nActivity\n---\n- x"), expected);
    }

    #[test]
    fn fenced_and_deeper_headings_stay_in_their_section() {
        let expected = [(String::new(), 1, 0), ("evidence".into(), 1, 4), ("other".into(), 6, 0)];
        assert_eq!(outline("## Evidence\n```\n## Activity\n```\n### Logs\n## Other\n"), expected);
    }

    #[test]
    fn a_flood_of_punctuation_leaves_the_structure_as_it_is() {
        let body = |flood: &str| format!("{flood}\n## Evidence\n<!-- {flood} -->\n- [x] {flood}\n## Activity\n");
        let flooded = body(&"[".repeat(200_000));
        assert!(with_fewer_marks(&flooded).matches('[').count() < 1000);
        assert_eq!(outline(&flooded), outline(&body("[")));
        let marked = |line: &Line<'_>| (line.commented, line.checkbox);
        assert_eq!(
            lines(&flooded, 1)[2..4].iter().map(marked).collect::<Vec<_>>(),
            [(true, None), (false, Some(true))]
        );
    }

    #[test]
    fn checkboxes_outside_fences_count() {
        let boxes: Vec<_> =
            lines("* [X] a\n  - [ ] b\n\n```\n- [ ] c\n```\n", 1).iter().filter_map(|l| l.checkbox).collect();
        assert_eq!(boxes, [true, false]);
    }

    #[test]
    fn bullets_and_trailing_space_do_not_matter() {
        assert_eq!(comparable("*   done  "), comparable("- done"));
        assert_eq!(comparable("  "), None);
    }
}
