//! Keeping a user's text text, in Markdown and in commit messages. For YAML, [`super::Yaml`] does it.

use std::fmt::Write;

use pulldown_cmark::{Event, Options, Parser, Tag};

/// How a record of an item's work begins. After a backslash it is text.
pub const RECORD_START: &str = "[work:";

/// Whether `c` can start a line, command a terminal or reorder the text round it.
pub fn is_hazard(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line. Line breaks and tabs become spaces, and other control characters are spelt out.
pub fn one_line(text: &str) -> String {
    let pieces = text.split(|c: char| c.is_whitespace() && is_hazard(c)).map(str::trim);
    let mut line = String::with_capacity(text.len());
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        line.extend((!line.is_empty()).then_some(' '));
        for c in piece.chars() {
            match is_hazard(c) {
                true => _ = write!(line, "{}", c.escape_unicode()),
                false => line.push(c),
            }
        }
    }
    line
}

/// One line of Markdown, for a log entry or a list item. Code spans, links and emphasis work; blocks and HTML do not.
pub fn line(text: &str) -> String {
    without_records(&without_html(without_block(one_line(text))))
}

/// As [`line()`], for text that keeps its lines, its paragraphs and its plain bullets.
pub fn paragraphs(text: &str) -> String {
    let escaped = |text: &str| {
        let text = one_line(text);
        match text.strip_prefix("- ").filter(|item| !item.starts_with('-')) {
            Some(item) => format!("- {}", without_block(item.trim_start().to_owned())),
            None => without_block(text),
        }
    };
    let lines: Vec<String> = text.lines().map(escaped).collect();
    without_records(&without_html(lines.join("\n").trim().to_owned()))
}

/// One line of Markdown that shows every character as itself, for a link's text or a table's cell.
pub fn literal(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let is_markup = match c {
            // Inside a word it emphasises nothing, and handles and file names are full of it.
            '_' => !(text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric)),
            '&' => !text[at + 1..].starts_with(' '),
            _ => "\\`*[]<>|~$".contains(c),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    without_block(escaped)
}

/// A commit's subject. It is no trailer, and forges take none of it for an order such as `[skip ci]` or `fixes #1`.
pub fn subject(text: &str) -> String {
    const LONGEST: usize = 72;
    let text = one_line(text).replace('[', "(").replace(']', ")");
    let mut subject = String::with_capacity(text.len());
    for c in text.chars() {
        subject.extend((c.is_ascii_digit() && subject.ends_with('#')).then_some(' ').into_iter().chain([c]));
    }
    if subject.get(.."kanban-".len()).is_some_and(|start| start.eq_ignore_ascii_case("kanban-")) {
        subject.insert_str(0, "Board: ");
    }
    match subject.chars().count() > LONGEST {
        true => subject.chars().take(LONGEST - 1).chain(['…']).collect(),
        false => subject,
    }
}

/// Puts a backslash where a line would start anything but a paragraph, or make a heading or table of the line above.
fn without_block(mut line: String) -> String {
    let at = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    if !line[at..].starts_with(|c: char| c.is_ascii_punctuation() && c != '\\') {
        return line;
    }
    let is_paragraph = matches!(Parser::new(&line).next(), Some(Event::Start(Tag::Paragraph)));
    let is_rule = line.chars().all(|c| "=-|: ".contains(c));
    // A checkbox, a footnote, and a link's definition that goes on in the next line.
    let is_label = line.starts_with('[') && !line.split_once(']').is_some_and(|(_, rest)| rest.starts_with('('));
    if !is_paragraph || is_rule || is_label || line.starts_with("<<") {
        line.insert(at, '\\');
    }
    line
}

fn without_records(text: &str) -> String {
    let mut pieces = text.split(RECORD_START);
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.extend([RECORD_START, piece]);
    }
    escaped
}

/// Escaping one tag can lay another bare, so it goes on until none is left.
fn without_html(mut text: String) -> String {
    while text.contains('<') {
        let events = Parser::new_ext(&text, Options::empty()).into_offset_iter();
        let tags = events.filter(|(event, _)| matches!(event, Event::InlineHtml(_) | Event::Html(_)));
        let is_bare = |at: &usize| text[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
        let brackets = tags.flat_map(|(_, tag)| tag).filter(|at| text.as_bytes()[*at] == b'<');
        let brackets: Vec<usize> = brackets.filter(is_bare).collect();
        if brackets.is_empty() {
            break;
        }
        brackets.into_iter().rev().for_each(|at| text.insert(at, '\\'));
    }
    text
}
