//! Commands in one clone take turns. The system frees the lock when its holder ends, however it ends.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};
use crate::git::{Repo, cannot_write};

/// In the git directory that all work trees share. It stays there, and means nothing unless it is locked.
const FILE: &str = "kanban-guard-queue";

/// Other commands wait until this is dropped.
pub struct Turn {
    _locked: File,
}

pub fn wait_for_turn(repo: &Repo, deadline: Instant) -> Result<Turn> {
    // Windows locks no file that is open only for appending.
    let opened = File::options().create(true).truncate(false).write(true).open(repo.common_dir().join(FILE));
    let file = opened.map_err(|error| cannot_write(repo.common_dir(), &error))?;
    // A file system without locks gives another error. Commands then race, which the push makes safe.
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if Instant::now() >= deadline {
            return Err(Error::io("start in time", "another kanban-guard command is still running in this clone")
                .hint("try again, or give a longer `--timeout`."));
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(2..20)));
    }
    Ok(Turn { _locked: file })
}
