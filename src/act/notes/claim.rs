use std::path::PathBuf;

use crate::document::Time;
use crate::model::trailers::ClaimLine;

#[derive(Debug, Clone)]
pub enum ClaimNote {
    WorkTreeMade {
        folder: PathBuf,
        branch: String,
    },
    /// An earlier holder's work is on this branch.
    Salvaged {
        id: String,
        branch: String,
        is_latest: bool,
    },
    Adopted {
        claim: ClaimLine,
        holder: String,
    },
    /// The lease that has just been written ends before the date of the commit before it.
    SlowClock {
        id: String,
        board_time: Time,
    },
    StampsNothing,
    HooksInstalled(PathBuf),
    /// The agent that a refused command acted as.
    ActsAs(String),
    /// `run` goes on with a story of its own.
    Resumed {
        id: String,
        is_rework: bool,
    },
    /// `run` could not release the item of the work tree at `folder`.
    NotReleased {
        id: String,
        folder: PathBuf,
    },
    /// `run` salvages nothing in the user's own checkout.
    NotSalvaged {
        id: String,
    },
}
