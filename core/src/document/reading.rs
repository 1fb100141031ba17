//! Markdown as it reads, so that text compares equal before and after a formatter.
//!
//! This is no parser. Formatters disagree with CommonMark about what is emphasis (Prettier turns `a/*.py b/*.rs` into
//! `a/_.py b/_.rs`), so the marks are made alike wherever they stand.

use super::markdown;

/// The fenced code that Prettier formats too.
const FORMATTED_CODE: [&str; 16] = [
    "css",
    "graphql",
    "javascript",
    "js",
    "json",
    "json5",
    "jsonc",
    "jsx",
    "less",
    "mjs",
    "scss",
    "ts",
    "tsx",
    "typescript",
    "yaml",
    "yml",
];

/// Whether two texts differ only in what a formatter changes. A real edit is found where it first changes a word.
pub fn read_alike(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        let bytes = text.lines().flat_map(|line| without_markers(line).1.bytes());
        bytes.filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).map(|byte| byte.to_ascii_lowercase())
    }
    let lines = a.split_inclusive('\n').zip(b.split_inclusive('\n'));
    let shared: usize = lines.take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum();
    letters(&a[shared..]).eq(letters(&b[shared..])) && reading(a.lines()) == reading(b.lines())
}

/// One spelling for all the ways to space, wrap, escape and mark up these lines.
pub fn reading<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let (mut read, mut block, mut language) = (String::new(), String::new(), None);
    let mut end_block = |block: &mut String, language: Option<&str>, mark: &str| {
        match language {
            None => prose(block, &mut read),
            Some(language) if FORMATTED_CODE.contains(&language) => formatted_code(block, &mut read),
            Some(_) => read.push_str(block),
        }
        block.clear();
        read.push_str(mark);
    };
    for line in lines.into_iter().map(str::trim) {
        if let Some(info) = fence(line) {
            end_block(&mut block, language, &format!("\n```{info}\n"));
            language = language.is_none().then_some(info);
        } else if language.is_some() {
            block.extend([line, "\n"]);
        } else if !is_rule(line) {
            let (is_item, text) = without_markers(line);
            if is_item {
                end_block(&mut block, None, "\n-");
            }
            let (checkbox, text) = text.strip_prefix("[X]").map_or(("", text), |rest| ("[x]", rest));
            block.extend([checkbox, without_hashes(text), " "]);
        }
    }
    end_block(&mut block, language, "");
    read
}

/// The language that a line of three backticks or tildes names. Any other line is no fence.
pub fn fence(line: &str) -> Option<&str> {
    let mark = ['`', '~'].into_iter().find(|mark| line.chars().take_while(|c| c == mark).count() >= 3)?;
    Some(line.trim_start_matches(mark).trim()).filter(|info| !info.contains('`'))
}

/// Whether a line starts a list item, and its text after the marks of quotes and lists.
fn without_markers(line: &str) -> (bool, &str) {
    let (mut is_item, mut text) = (false, line.trim_start_matches(['>', ' ']));
    while let Some(item) = markdown::list_item(text) {
        (is_item, text) = (true, item.trim_start());
    }
    (is_item, text)
}

/// A horizontal rule, a heading's underline, or the row under a table's head.
fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.chars().all(|c| "-=*_|: ".contains(c))
}

fn without_hashes(line: &str) -> &str {
    let heading = line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '));
    heading.map_or(line, |title| title.trim_end_matches('#').strip_suffix(' ').unwrap_or(title))
}

fn prose(text: &str, read: &mut String) {
    let mut words = Words { read, last: None, is_apart: false };
    let pieces: Vec<&str> = text.split('`').collect();
    for (at, piece) in pieces.iter().enumerate() {
        // Between two backticks, a star is a star.
        let is_code = at % 2 == 1 && at + 1 < pieces.len();
        let mut chars = piece.chars().peekable();
        while let Some(c) = chars.next() {
            let c = chars.next_if(|next| c == '\\' && !is_code && next.is_ascii_punctuation()).unwrap_or(c);
            match c {
                _ if c.is_whitespace() || c == '|' && !is_code => words.is_apart = true,
                '_' if !is_code => words.push('*'),
                // A link's title may have either.
                '\'' if !is_code => words.push('"'),
                _ => words.push(c),
            }
        }
        if at + 1 < pieces.len() && words.last != Some('`') {
            words.push('`');
        }
    }
}

fn formatted_code(code: &str, read: &mut String) {
    let mut words = Words { read, last: None, is_apart: false };
    for c in code.chars() {
        if c.is_whitespace() || "\"';,()".contains(c) {
            words.is_apart = true;
        } else {
            words.is_apart &= c.is_alphanumeric() && words.last.is_some_and(char::is_alphanumeric);
            words.push(c);
        }
    }
}

/// Text with one space wherever there were any.
struct Words<'a> {
    read: &'a mut String,
    last: Option<char>,
    is_apart: bool,
}

impl Words<'_> {
    fn push(&mut self, c: char) {
        // Chinese and Japanese have no spaces, and may be wrapped anywhere.
        let needs_spaces = |c: char| c < '\u{2e80}';
        if self.is_apart && self.last.is_some_and(needs_spaces) && needs_spaces(c) {
            self.read.push(' ');
        }
        self.read.push(c);
        (self.last, self.is_apart) = (Some(c), false);
    }
}
