//! One table for each tool. Nothing else in the program tells the tools apart.

mod backlog_md;
mod beans;
mod kanban_md;
mod madr;
mod taskmd;
mod ticket;

use super::tool::Tool;

/// In the order in which `init` looks for them.
pub static PRESETS: [&Tool; 6] =
    [&backlog_md::TOOL, &kanban_md::TOOL, &beans::TOOL, &taskmd::TOOL, &ticket::TOOL, &madr::TOOL];

/// Those whose boards are guarded at their usual paths even without settings.
pub static FOUND_UNLISTED: [&Tool; 1] = [&backlog_md::TOOL];
