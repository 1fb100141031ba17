//! A file as people save it: its encoding, line ends and frontmatter fences.

use super::{Map, Unreadable, line_at, markdown, yaml};
use crate::base::limits::{FIELDS, FILE_LINES};

/// The text of a file, without a byte order mark and with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Result<String, Unreadable> {
    let refuse = |line: u32, what: &str| Unreadable::new(line, what, "save the file as UTF-8.");
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => return Err(refuse(1, "it is UTF-32, not UTF-8")),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => {
            return Err(refuse(1, "it is UTF-16, not UTF-8"));
        }
        _ => {}
    }
    let text = str::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to();
        let byte = bytes.get(at).copied().unwrap_or_default();
        refuse(line_at(bytes, at), &format!("byte 0x{byte:02X} is not UTF-8 (it may be Windows-1252 or Latin-1)"))
    })?;
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
    if text.len() > FILE_LINES && memchr::memchr_iter(b'\n', text.as_bytes()).count() > FILE_LINES {
        return Err(Unreadable::too_large(&format!("has over {FILE_LINES} lines")));
    }
    Ok(text)
}

/// Decoded text, cut at its frontmatter fences.
#[derive(Debug)]
pub struct Document<'a> {
    /// The YAML between the fences. It starts on line 2.
    pub frontmatter: Option<&'a str>,
    pub body: &'a str,
    pub body_line: u32,
}

impl<'a> Document<'a> {
    /// Splits a file that need not have frontmatter.
    pub fn split(text: &'a str) -> Result<Self, Unreadable> {
        let document = Self::at_fences(text)?;
        // Most files have no such run, and are passed over without a look at their lines.
        let is_run = |at: usize| ["<<<<<<<", ">>>>>>>"].iter().any(|run| text[at..].starts_with(run));
        if !memchr::memchr2_iter(b'<', b'>', text.as_bytes()).any(is_run) {
            return Ok(document);
        }
        let marker = document
            .frontmatter
            .and_then(|yaml| conflict_marker(yaml.lines().zip(2..)))
            .or_else(|| document.conflict_in_body());
        match marker {
            Some(line) => Err(conflict(line)),
            None => Ok(document),
        }
    }

    /// Splits a file that must have frontmatter.
    pub fn with_frontmatter(text: &'a str) -> Result<Self, Unreadable> {
        let document = Self::split(text)?;
        match document.frontmatter {
            Some(_) => Ok(document),
            None => Err(Unreadable::new(
                1,
                "it has no frontmatter",
                "make `---` the very first line, followed by the fields and another `---` line.",
            )),
        }
    }

    pub fn fields(&self) -> Result<Map, Unreadable> {
        let fields = yaml::parse_map(self.frontmatter.unwrap_or_default(), 2)?;
        if fields.0.len() > FIELDS {
            Err(Unreadable::too_large(&format!("has over {FIELDS} fields")))
        } else {
            Ok(fields)
        }
    }

    fn at_fences(text: &'a str) -> Result<Self, Unreadable> {
        let is_fence = |line: &str| line.starts_with("---") && line.trim_end() == "---";
        let line_from = |start: usize| text[start..].split_inclusive('\n').next().unwrap_or_default();
        let Some(opening) = Some(line_from(0)).filter(|line| is_fence(line)) else {
            // The board's own tool would take these fields for text, and silently do without them.
            let shifted = Some(text.trim_start()).filter(|rest| rest.len() < text.len()).map(Document::at_fences);
            if shifted.and_then(|document| document.ok()?.fields().ok()).is_some_and(|fields| !fields.0.is_empty()) {
                let help = "make `---` the very first line, with nothing above or before it.";
                return Err(Unreadable::new(1, "it has blank space before its frontmatter", help));
            }
            return Ok(Self { frontmatter: None, body: text, body_line: 1 });
        };
        for (start, body_line) in memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).zip(3..) {
            if text[start..].starts_with('-') && is_fence(line_from(start)) {
                let frontmatter = Some(&text[opening.len()..start]);
                return Ok(Self { frontmatter, body: &text[start + line_from(start).len()..], body_line });
            }
        }
        Err(Unreadable::new(1, "its frontmatter is never closed", "add a `---` line after the last field."))
    }

    fn conflict_in_body(&self) -> Option<u32> {
        conflict_marker(self.body.lines().zip(self.body_line..))?;
        let prose = markdown::lines(self.body, self.body_line).into_iter().filter(|line| !line.fenced);
        conflict_marker(prose.map(|line| (line.text, line.number)))
    }
}

/// A line of equals signs alone is no marker: it also underlines a heading.
pub(super) fn conflict_marker<'a>(mut lines: impl Iterator<Item = (&'a str, u32)>) -> Option<u32> {
    lines.find(|(line, _)| is_marker(line)).map(|(_, number)| number)
}

/// Git lengthens its markers in nested conflicts and on request. It labels them, which tells them from a banner.
fn is_marker(line: &str) -> bool {
    const USUAL_LENGTH: usize = 7;
    let Some(mark) = line.chars().next().filter(|mark| matches!(mark, '<' | '>')) else { return false };
    let label = line.trim_start_matches(mark);
    match line.len() - label.len() {
        ..USUAL_LENGTH => false,
        USUAL_LENGTH => label.is_empty() || label.starts_with(' '),
        _ => label.starts_with(' ') && label.trim_end().ends_with(|last| !matches!(last, '<' | '>')),
    }
}

pub(super) fn conflict(line: u32) -> Unreadable {
    Unreadable::new(line, "it holds a conflict marker", "finish resolving the conflict, and remove the markers.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_files_decode_like_any_other() {
        assert_eq!(decode("\u{feff}---\r\na: 1\r\n".as_bytes()).unwrap(), "---\na: 1\n");
    }

    #[test]
    fn other_encodings_are_named() {
        assert!(decode(b"\xFF\xFE-\0-\0").unwrap_err().cause.contains("UTF-16"));
        assert!(decode(b"-\0-\0-\0").unwrap_err().cause.contains("UTF-16"));
        assert_eq!(decode(b"---\ntitle: caf\xE9\n").unwrap_err().line, 2);
    }

    #[test]
    fn fences_may_trail_spaces_and_end_the_file() {
        let document = Document::split("--- \na: 1\n---\t").unwrap();
        assert_eq!((document.frontmatter, document.body, document.body_line), (Some("a: 1\n"), "", 4));
    }

    #[test]
    fn conflict_markers_count_only_outside_code_fences() {
        assert_eq!(Document::split("---\n---\nx\n<<<<<<< HEAD\n").unwrap_err().line, 4);
        assert!(Document::split("---\n---\n```\n<<<<<<< HEAD\n```\nTitle\n=======\n").is_ok());
    }
}
