//! Why something could not be judged. Every error ends in exit code 2 or a refusal, never in a pass.

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The command line, the environment or a hook's input makes no sense.
    Usage,
    /// The history that is needed lies beyond a shallow clone's boundary.
    Shallow,
    /// An object is missing or damaged.
    Object,
    /// Something a pusher controls is larger than any honest use.
    Limit,
    /// The connection broke, or the server is overloaded. Another try may work.
    Interrupted,
    /// No connection could be made.
    Offline,
    /// An item is no longer as whoever decides on it has seen it.
    Changed,
    Io,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    /// What mends it.
    pub hint: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), hint: None }
    }

    pub fn usage(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, cause)
    }

    /// `doing` completes "cannot …".
    pub fn io(doing: impl Display, source: impl Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {doing}: {source}"))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}
