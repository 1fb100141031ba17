//! The lines that git gives the push hooks on standard input.

use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::git::{Oid, name_to_text, parse_id};
use crate::judge::Update;

/// `OLD NEW REF`
pub fn pre_receive(input: &[u8]) -> Result<Vec<Update>> {
    parse(input, "OLD NEW REF", |line| match line.split(' ').collect::<Vec<_>>()[..] {
        [old, new, name] => update(name, old, new),
        _ => None,
    })
}

/// `LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID`, where the first is as the user wrote it and may hold spaces.
pub fn pre_push(input: &[u8]) -> Result<Vec<Update>> {
    parse(input, "LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID", |line| match line.rsplitn(4, ' ').collect::<Vec<_>>()[..] {
        [old, name, new, _] => update(name, old, new),
        _ => None,
    })
}

fn parse(input: &[u8], shape: &str, read: impl Fn(&str) -> Option<Update>) -> Result<Vec<Update>> {
    let malformed = |line: &str| {
        Error::usage(format!("standard input has a line that is not `{shape}`: \"{}\"", clip(line)))
            .hint("this command is a git hook. To judge commits by hand, use `kanban-guard check-range`.")
    };
    let text = name_to_text(input);
    text.lines().filter(|line| !line.is_empty()).map(|line| read(line).ok_or_else(|| malformed(line))).collect()
}

fn update(name: &str, old: &str, new: &str) -> Option<Update> {
    let (old, new) = (parse_id(old)?, parse_id(new)?);
    let existing = |id: Oid| (!id.is_null()).then_some(id);
    let is_ref = name.starts_with("refs/") || name == "HEAD";
    (is_ref && old.kind() == new.kind()).then(|| Update {
        name: name.to_owned(),
        old: existing(old),
        new: existing(new),
    })
}
