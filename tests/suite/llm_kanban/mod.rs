//! Each rule of the llm-kanban format: every way to break it, and near misses that pass.

mod acceptance;
mod claims;
mod configuration;
mod content;
mod custody;
mod fix;
mod identity;
mod leases;
mod links;
mod moves;
mod overridden;
mod plausibility;
mod records;
