//! Whose work is this? What a clone remembers of its claims, and which of them a commit or a command is made under.
//!
//! Agents often share one git identity, so the author alone cannot tell.

mod adopt;
mod follow;
mod in_hand;
mod memory;
mod migration;

pub use self::adopt::{adopt, adoptable};
pub use self::follow::follow_commit;
pub use self::in_hand::{Held, InHand, Workplace};
pub use self::memory::{Memory, Origin, OwnClaim};
pub use self::migration::open_repository;
