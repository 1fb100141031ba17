//! The commands. Each one's own arguments stand in its file.

use clap::{Parser, Subcommand};

use super::planning::{CaptureArgs, EditArgs, NewArgs, RenderArgs, SetArgs, SprintArgs};
use super::reading::{ListArgs, LogArgs, ShowArgs};
use super::review::ReviewArgs;
use super::session::{GuardArgs, JudgeArgs};
use super::working::{
    AcceptArgs, BlockArgs, ClaimArgs, HeartbeatArgs, ItemArgs, MoveArgs, NoteArgs, ReclaimArgs, RejectArgs,
};
use super::{
    adopt, check, check_range, commit_hooks, explain, flow, init, install, manual, mcp, merge_file, push_hooks, status,
};

const EXIT_CODES: &str = "Exit codes: 0 accepted or done, 1 refused, 2 could not judge or act, 3 nothing to claim.";
const UNDER_GITHUB: &str = "Under GitHub Actions, the default format is github.";

/// Enforces the rules of a kanban board kept as Markdown files in git
#[derive(Parser)]
#[command(name = "kanban-guard", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

// Only the command in hand has its arguments built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Claim an item, or the best one that is free
    Claim(ClaimArgs),
    /// Take over a claim whose lease has run out
    Reclaim(ReclaimArgs),
    /// Renew the lease
    Heartbeat(HeartbeatArgs),
    /// Add a line to an item's log, add evidence, or tick criteria
    Note(NoteArgs),
    /// Move an item to another status
    Move(MoveArgs),
    /// Show an item in review: its criteria, its evidence and its diff
    Review(ReviewArgs),
    /// Close an item in review, once its work is merged or by merging it
    Accept(AcceptArgs),
    /// Send an item in review back, with the reason
    Reject(RejectArgs),
    /// Give an item up
    Release(ItemArgs),
    /// Mark an item as waiting for someone
    Block(BlockArgs),
    /// Clear an item's blocker
    Unblock(ItemArgs),
    /// Hand over the work done under a claim that has ended
    Salvage(super::working::SalvageArgs),
    /// Claim an item, run a command, and keep the lease alive while it runs
    Run(super::run::Args),
    /// Have several agents work through the board, each in a work tree of its own
    Fleet(super::fleet::Args),
    /// Remove the work trees and branches of stories that are closed and merged
    Clean(super::fleet::CleanArgs),
    /// Wait until something needs me, or can be claimed
    Wait(super::wait::Args),
    /// Run a command for `run` or `fleet`, and end all that it starts
    #[command(hide = true)]
    Keep(crate::act::fleet::Keeping),
    /// Offer the board commands to an agent over the Model Context Protocol
    Mcp(mcp::Args),
    /// Create an item under the next number
    New(NewArgs),
    /// Set an item's fields, other than its status and its claim
    Set(SetArgs),
    /// Change an item, or another file of the board, in git's editor
    Edit(EditArgs),
    /// Jot down an idea that is no story yet
    Capture(CaptureArgs),
    /// Open a sprint, change its scope, or close it with a retro
    Sprint(SprintArgs),
    /// Write board.md and status.md
    Render(RenderArgs),
    /// Start a board, or write the settings for one that exists
    Init(init::Args),
    /// Set up this repository's hooks; those that are there already keep running
    Install(install::Args),
    /// Take away what `install` set up, and put earlier hooks back
    Uninstall,
    /// Show what is guarded here, by which settings, and what is not
    Doctor(GuardArgs),
    /// Judge the board as it stands, without history
    #[command(after_help = UNDER_GITHUB)]
    Check(check::Args),
    /// Judge a range of commits as a proposal for the board branch
    #[command(after_help = UNDER_GITHUB)]
    CheckRange(check_range::Args),
    /// List the open items, best first
    List(ListArgs),
    /// Show an item, what is in its way, and what may come next
    Show(ShowArgs),
    /// Tell what happened to an item, or to all, from git history
    Log(LogArgs),
    /// Measure how work flows, as text or as a page with charts
    Report(flow::Args),
    /// Review, accept and plan in a browser
    Serve(super::serve::Args),
    /// List the faults that have landed on the board branch and are not settled
    #[command(after_help = UNDER_GITHUB)]
    Audit(super::audit::AuditArgs),
    /// Settle a fault that the audit has found, as a maintainer
    Repair(super::audit::RepairArgs),
    /// Show the sprint, who holds what, what waits, and what can be claimed
    Status(status::Args),
    /// Set the claim that this work tree stamps, or bring in salvaged work
    Adopt(adopt::Args),
    /// Explain a rule, or list them all
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man,
    /// Hook: judge the index as the commit about to be made
    PreCommit(JudgeArgs),
    /// Hook: stamp the commits for which git runs no commit-msg
    PrepareCommitMsg(commit_hooks::PrepareArgs),
    /// Hook: stamp the claim in hand on a message, and judge its claims
    CommitMsg(commit_hooks::MessageArgs),
    /// Hook: judge a push as the server would, from what has been fetched
    PrePush(push_hooks::PrePushArgs),
    /// Hook: judge the `old new ref` lines on standard input
    PreReceive(JudgeArgs),
    /// Merge driver: merge two versions of a story, field by field
    MergeFile(merge_file::Args),
}
