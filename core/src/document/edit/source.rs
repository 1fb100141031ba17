//! A file's text together with what decoding drops: the byte order mark, and how each line ends.

use std::ops::Range;

use crate::document::{Unreadable, decode};

const MARK: &str = "\u{feff}";

#[derive(Debug, Clone)]
pub struct Source {
    marks: usize,
    text: String,
    /// What stands in the file for each `\n` of `text`.
    line_ends: Vec<&'static str>,
}

impl Source {
    pub fn read(bytes: &[u8]) -> Result<Self, Unreadable> {
        let text = decode(bytes)?;
        let marks = bytes.chunks(MARK.len()).take_while(|chunk| *chunk == MARK.as_bytes()).count();
        let line_end = |at: usize| match (bytes[at], bytes.get(at + 1)) {
            (b'\r', Some(b'\n')) => Some("\r\n"),
            (b'\r', _) => Some("\r"),
            _ => (!bytes[..at].ends_with(b"\r")).then_some("\n"),
        };
        Ok(Self { marks, text, line_ends: memchr::memchr2_iter(b'\r', b'\n', bytes).filter_map(line_end).collect() })
    }

    /// Without the mark, and with `\n` line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// New lines end as the line before them does.
    pub fn splice(&mut self, range: Range<usize>, new: &str) {
        let breaks = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
        let first = breaks(&self.text[..range.start]);
        let line_end = self.line_ends.get(first.saturating_sub(1)).copied().unwrap_or("\n");
        let replaced = first..first + breaks(&self.text[range.clone()]);
        self.line_ends.splice(replaced, std::iter::repeat_n(line_end, breaks(new)));
        self.text.replace_range(range, new);
    }

    pub fn bytes(&self) -> Vec<u8> {
        let lines = self.text.split('\n').zip(self.line_ends.iter().copied().chain([""]));
        let mut file = MARK.repeat(self.marks);
        file.extend(lines.flat_map(|(line, end)| [line, end]));
        file.into_bytes()
    }

    /// Other text, saved the way this file is.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let line_end = self.line_ends.first().copied().unwrap_or("\n");
        (MARK.repeat(self.marks) + &text.replace('\n', line_end)).into_bytes()
    }
}

/// Where the line that holds `offset` starts.
pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

/// Where the line that holds `offset` ends, before its line break.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |at| offset + at)
}

/// The whole lines that `range` touches.
pub fn whole_lines(text: &str, range: &Range<usize>) -> Range<usize> {
    line_start(text, range.start)..(line_end(text, range.end) + 1).min(text.len())
}
