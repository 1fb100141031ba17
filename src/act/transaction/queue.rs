//! Commands in one clone take turns. The system frees the lock when its holder ends, however it ends.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant, SystemTime};

use crate::base::error::{Error, Result};
use crate::git::{Repo, cannot_write, deadline_after};

/// In the git directory that all work trees share. It stays there, and means nothing unless it is locked.
const FILE: &str = "kanban-guard-queue";

/// Other commands wait until this is dropped.
pub struct Turn {
    _locked: File,
}

/// A queue that moves is no reason to give up: each new turn puts `deadline` off to `timeout` from then.
pub fn wait_for_turn(repo: &Repo, deadline: &mut Instant, timeout: Duration) -> Result<Turn> {
    // Windows locks no file that is open only for appending.
    let opened = File::options().create(true).truncate(false).write(true).open(repo.common_dir().join(FILE));
    let file = opened.map_err(|error| cannot_write(repo.common_dir(), &error))?;
    let turn_began = || file.metadata().and_then(|file| file.modified()).ok();
    let (start, mut turn) = (Instant::now(), turn_began());
    // A file system without locks gives another error. Commands then race, which the push makes safe.
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        let latest = turn_began();
        if std::mem::replace(&mut turn, latest) != latest {
            *deadline = deadline_after(timeout);
        }
        if Instant::now() >= *deadline {
            return Err(Error::io("start in time", "another kanban-guard command is still running in this clone")
                .hint("try again, or give a longer `--timeout`."));
        }
        // Whoever waits long is one of many, and together they still look often enough.
        let longest = (start.elapsed() / 20).clamp(Duration::from_millis(20), Duration::from_millis(200));
        std::thread::sleep(longest.mul_f64(fastrand::f64()).max(Duration::from_millis(2)));
    }
    // If this fails, those who wait count from their own start.
    let _ = file.set_modified(SystemTime::now());
    Ok(Turn { _locked: file })
}
