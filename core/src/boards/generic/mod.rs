//! Any Markdown files with a status in their frontmatter, as the settings describe them, and presets for other tools.
//!
//! Each group of modules uses only those above it.

// Words and tables.
mod frontmatter;
mod ids;
mod names;
mod presets;
mod tool;
mod words;

// What the settings and a tool's configuration say.
mod config;
mod description;
mod entry;
mod recognition;

// A board, and what its items mean.
mod blocking;
mod board;
mod dependencies;
mod references;
mod tool_claim;

// The rules, the cards and the commands.
mod actions;
mod card;
mod claims;
mod content;
mod links;
mod read;
mod relations;
mod step;

// What the rest of the program calls.
mod format;
mod rules;

pub use self::description::{file_stem, folder_of, is_never_an_item};
pub use self::format::place;
pub use self::frontmatter::frontmatter_of;
pub use self::presets::{FOUND_UNLISTED, PRESETS};
pub use self::recognition::{Project, recognise};
pub use self::tool::Tool;
