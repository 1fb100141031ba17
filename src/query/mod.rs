//! Questions about a board, answered as data. `report` turns the answers into text.

pub mod cards;
pub mod item;
pub mod overview;
pub mod pages;
pub mod status;
