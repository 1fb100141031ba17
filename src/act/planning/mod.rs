//! The planning commands that are more than one action.

mod edit;
mod render;
mod sprint;
mod text_editor;

pub use self::edit::{EditRequest, edit};
pub use self::render::render;
pub use self::sprint::{close_sprint, plan};
