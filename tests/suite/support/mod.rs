//! A guarded server and its clones, in a cleared environment with a private home and a clock that the test moves.

mod checkout;
mod forge;
pub mod llm;
mod ran;

pub use checkout::Checkout;
pub use forge::{BINARY, Forge, ZERO, write_script};
pub use ran::Ran;
