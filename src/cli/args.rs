//! The commands. Each one's own arguments stand in its file.

use clap::{Parser, Subcommand};

use super::session::{GuardArgs, JudgeArgs};
use super::{adopt, check, check_range, commit_hooks, explain, init, install, manual, merge_file, push_hooks, status};

const UNDER_GITHUB: &str = "Under GitHub Actions, the default format is github.";

/// Enforces the rules of a kanban board kept as Markdown files in git
#[derive(Parser)]
#[command(name = "kanban-guard", version, after_help = "Exit codes: 0 accepted, 1 refused, 2 could not judge.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

// Only the command in hand has its arguments built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start an llm-kanban board, or write the settings for a board that exists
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
    /// Show the columns, who holds what, and what can be claimed now
    Status(status::Args),
    /// Set the claim that this work tree stamps on its commits
    Adopt(adopt::Args),
    /// Explain a rule, or list them all
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man,
    /// Hook: judge the index as the commit about to be made
    PreCommit(JudgeArgs),
    /// Hook: stamp the author's claim on a message, and judge its claims
    CommitMsg(commit_hooks::MessageArgs),
    /// Hook: judge a push as the server would, from what has been fetched
    PrePush(push_hooks::PrePushArgs),
    /// Hook: judge the `old new ref` lines on standard input
    PreReceive(JudgeArgs),
    /// Merge driver: merge two versions of an llm-kanban story
    MergeFile(merge_file::Args),
}
