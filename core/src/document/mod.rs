//! Bytes to fields with positions, sections and timestamps. The only place that parses YAML or Markdown.

#[cfg(test)]
mod agreement;
pub mod edit;
pub mod expect;
pub mod flat;
pub mod html;
pub mod markdown;
pub mod reading;
mod text;
pub mod time;
pub mod typed;
mod value;
pub mod yaml;

use crate::base::error::Error;
pub use text::{Document, decode};
pub use time::Time;
pub use value::{Field, Map, Node, Value};

/// Why a file cannot be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable {
    pub line: u32,
    pub cause: String,
    pub help: String,
    /// The file may be well formed, but is beyond a limit.
    pub over_limit: bool,
}

impl Unreadable {
    pub fn new(line: u32, cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), help: help.into(), over_limit: false }
    }

    pub fn limit(line: u32, cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { over_limit: true, ..Self::new(line, cause, help) }
    }

    /// `how` completes "it …".
    pub fn too_large(how: &str) -> Self {
        Self::limit(1, format!("it {how}"), "move the bulk into a file outside the board, and link to it.")
    }

    /// The error of a command that had to edit the file at `path`.
    pub fn in_file(self, path: &str) -> Error {
        Error::usage(format!("cannot edit {path}, line {}: {}", self.line, self.cause)).hint(self.help)
    }

    /// The error for a command that has to read the file at `path`.
    pub fn as_error(&self, path: &str) -> Error {
        Error::usage(format!("{path}:{} cannot be read: {}", self.line, self.cause)).hint(&self.help)
    }
}

/// The number of the line that holds byte `offset`, counting from 1.
fn line_at(bytes: &[u8], offset: usize) -> u32 {
    let breaks = memchr::memchr_iter(b'\n', bytes.get(..offset).unwrap_or(bytes)).count();
    u32::try_from(breaks).map_or(u32::MAX, |breaks| breaks.saturating_add(1))
}
