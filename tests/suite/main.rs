//! The binary as its users run it: with real git, real hooks and real pushes.

// A test that cannot set itself up should stop there.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

mod adoption;
mod cache;
mod claims;
mod commands;
mod desk;
mod fleet;
mod formats;
mod guard;
mod layers;
mod lifecycle;
mod llm_kanban;
mod manual;
mod mcp;
mod merge_driver;
mod planning;
mod reading;
mod robustness;
mod simulation;
mod status;
mod trust;
mod tutorial;
mod work;
