//! Questions about a board, answered as data. `report` turns the answers into text.

pub mod overview;
pub mod status;
