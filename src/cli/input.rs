//! Text that an argument gives: itself, a file's, or standard input's for `-`.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{Error, Result};
use crate::base::limits::{FILE_BYTES, mebibytes};
use crate::document;

/// Text that says something.
pub fn text(given: &str) -> Result<String> {
    if given == "-" {
        return Ok(read(Path::new("-"), "the text")?.trim().to_owned());
    }
    if given.trim().is_empty() { Err(Error::usage("it is empty")) } else { Ok(given.trim().to_owned()) }
}

/// What messages call `file`.
pub fn name_of(file: &Path) -> String {
    if file == Path::new("-") { "standard input".to_owned() } else { file.display().to_string() }
}

/// The decoded text of `file`, which is not blank. `what` is what messages call it, as in "the retro".
pub fn read(file: &Path, what: &str) -> Result<String> {
    static HAS_READ_STANDARD_INPUT: AtomicBool = AtomicBool::new(false);
    let name = name_of(file);
    let unreadable = |error| Error::io(format_args!("read {what} in {name}"), error);
    let source: Box<dyn Read> = if file != Path::new("-") {
        Box::new(std::fs::File::open(file).map_err(unreadable)?)
    } else if HAS_READ_STANDARD_INPUT.swap(true, Ordering::Relaxed) {
        return Err(Error::usage("only one argument can read standard input"));
    } else {
        Box::new(std::io::stdin())
    };
    let mut bytes = Vec::new();
    if source.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)? > FILE_BYTES {
        return Err(Error::usage(format!("{what} in {name} is over {}", mebibytes(FILE_BYTES))));
    }
    match document::decode(&bytes) {
        Ok(text) if text.trim().is_empty() => Err(Error::usage(format!("{what} in {name} is empty"))),
        Ok(text) => Ok(text),
        Err(why) => Err(why.as_error(&name)),
    }
}
