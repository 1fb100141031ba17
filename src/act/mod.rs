//! What changes something for the user: so far, the claim that a work tree remembers and stamps.

mod remembered;
mod stamp;

pub use remembered::{RememberedClaim, adopt};
pub use stamp::commit_msg;
