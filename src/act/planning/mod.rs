//! The planning commands that are more than one action.

mod action;
mod edit;
mod render;
mod retro;
mod text_editor;

pub use self::action::{plan, plan_with};
pub use self::edit::{EditRequest, edit};
pub use self::render::render;
pub use self::retro::close_sprint;
