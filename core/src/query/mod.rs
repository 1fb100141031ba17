//! Questions about a board, answered as data. `report` turns the answers into text.

pub mod attention;
pub mod board;
pub mod brief;
pub mod cards;
pub mod flow;
pub mod history;
pub mod item;
pub mod list;
pub mod offers;
pub mod overview;
pub mod pages;
pub mod review;
pub mod show;
pub mod sprint;
pub mod status;
pub mod story;
pub mod work;
