//! What every layer needs and that knows nothing of boards or git.

pub mod cache;
pub mod environment;
pub mod error;
pub mod files;
pub mod limits;
pub mod parallel;
pub mod processes;
pub mod words;
