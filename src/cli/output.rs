//! Writing to the standard streams. Colour is kept only on a terminal that wants it.

use std::borrow::Cow;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};

use crate::base::error::{Error, Result};
use crate::report;

/// What each line on stderr starts with. It is global so that errors and panics get it too.
static STDERR_PREFIX: OnceLock<&str> = OnceLock::new();

pub fn prefix_stderr(prefix: &'static str) {
    STDERR_PREFIX.get_or_init(|| prefix);
}

pub fn to_stdout(text: &str) -> Result<()> {
    if text.is_empty() { Ok(()) } else { show(&as_shown(text)) }
}

/// Writes what [`as_shown`] gave.
pub fn show(text: &str) -> Result<()> {
    if has_colour() { write(anstream::stdout(), text) } else { write(std::io::stdout(), text) }
}

pub fn has_colour() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// `text` with colour only if stdout wants it. Left to the stream, stripping costs a system call for each coloured line.
pub fn as_shown(text: &str) -> Cow<'_, str> {
    if has_colour() || !text.contains('\x1b') {
        text.into()
    } else {
        anstream::adapter::strip_str(text).to_string().into()
    }
}

pub fn to_stderr(text: &str) -> Result<()> {
    let prefix = STDERR_PREFIX.get().copied().unwrap_or_default();
    let text: String = text.split_inclusive('\n').flat_map(|line| [prefix, line]).collect();
    if text.is_empty() { Ok(()) } else { write(anstream::stderr(), &text) }
}

/// Lines that may quote the repository, for stdout.
pub fn lines(lines: &[String]) -> Result<()> {
    to_stdout(&lines.iter().map(|line| report::harmless(line) + "\n").collect::<String>())
}

pub fn error(error: &Error) {
    // There is nowhere left to report a failure to report.
    let _ = to_stderr(&report::render_error(error));
}

/// A reader that has gone away, as after `| head`, changes no verdict.
fn write(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::io("write the output", error)),
        _ => Ok(()),
    }
}
