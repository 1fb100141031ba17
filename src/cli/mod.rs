//! The command line: the only place that reads arguments and the environment, or prints.

mod adopt;
mod args;
mod audit;
mod caller;
mod change;
mod check;
mod check_range;
mod ci;
mod commit_hooks;
mod commit_options;
mod doctor;
mod explain;
mod fleet;
mod flow;
mod help;
mod init;
mod input;
mod install;
mod live;
mod manual;
mod mcp;
mod merge_file;
mod output;
mod pager;
mod planning;
mod progress;
mod push_hooks;
mod reading;
mod review;
mod run;
mod serve;
mod session;
mod status;
mod wait;
mod working;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use self::args::Command;
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::action::Action;

/// How a command ends, unless it fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum ExitOutcome {
    Accepted,
    Refused,
    /// It has reported its own ending.
    Exit(u8),
}

/// Runs the command that the process was started with. The code is 0 for accepted, 1 for refused and 2 for not judged.
pub fn run() -> ExitCode {
    let cli = help::parse();
    panic::set_hook(Box::new(|panic| {
        let error = Error::new(ErrorKind::Io, format!("internal error, so nothing is accepted: {panic}"));
        output::error(&error.hint("this is a bug in kanban-guard; please report it."));
    }));
    match panic::catch_unwind(AssertUnwindSafe(|| dispatch(cli.command))) {
        Ok(Ok(ExitOutcome::Accepted)) => ExitCode::SUCCESS,
        Ok(Ok(ExitOutcome::Refused)) => ExitCode::from(1),
        Ok(Ok(ExitOutcome::Exit(code))) => ExitCode::from(code),
        Ok(Err(error)) => {
            output::error(&error);
            ExitCode::from(2)
        }
        Err(_) => ExitCode::from(2),
    }
}

fn dispatch(command: Command) -> Result<ExitOutcome> {
    match command {
        Command::Claim(args) => working::claim(&args),
        Command::Reclaim(args) => working::reclaim(&args),
        Command::Heartbeat(args) => working::heartbeat(&args),
        Command::Note(args) => working::note(&args),
        Command::Move(args) => working::move_to(&args),
        Command::Accept(args) => working::accept(&args),
        Command::Reject(args) => working::reject(&args),
        Command::Review(args) => review::review(&args),
        Command::Release(args) => args.perform(Action::Release),
        Command::Block(args) => working::block(&args),
        Command::Unblock(args) => args.perform(Action::Unblock),
        Command::Salvage(args) => working::salvage(&args),
        Command::New(args) => planning::new(&args),
        Command::Set(args) => planning::set(&args),
        Command::Edit(args) => planning::edit(&args),
        Command::Capture(args) => planning::capture(&args),
        Command::Sprint(args) => planning::sprint(&args),
        Command::Render(args) => planning::render(&args),
        Command::Run(args) => run::run(&args),
        Command::Fleet(args) => fleet::fleet(&args),
        Command::Clean(args) => fleet::clean(&args),
        Command::Wait(args) => wait::run(&args),
        Command::Keep(keeping) => Ok(ExitOutcome::Exit(crate::act::fleet::keep(&keeping))),
        Command::Mcp(args) => mcp::run(args),
        Command::Install(args) => install::install(&args),
        Command::Uninstall => install::uninstall(),
        Command::Init(args) => init::run(&args),
        Command::Doctor(guard_args) => doctor::run(&guard_args),
        Command::Completions(args) => manual::completions(&args),
        Command::Man => manual::man(),
        Command::PreCommit(args) => commit_hooks::pre_commit(&args),
        Command::PrepareCommitMsg(args) => commit_hooks::prepare_commit_msg(&args),
        Command::CommitMsg(args) => commit_hooks::commit_msg(&args),
        Command::PrePush(args) => push_hooks::pre_push(&args),
        Command::PreReceive(args) => push_hooks::pre_receive(&args),
        Command::Audit(args) => audit::audit(&args),
        Command::Repair(args) => audit::repair(&args),
        Command::CheckRange(args) => check_range::run(&args),
        Command::Check(args) => check::run(&args),
        Command::List(args) => reading::list(&args),
        Command::Show(args) => reading::show(&args),
        Command::Log(args) => reading::log(&args),
        Command::Report(args) => flow::run(&args),
        Command::Serve(args) => serve::run(args),
        Command::Status(args) => status::run(&args),
        Command::MergeFile(args) => merge_file::run(&args),
        Command::Adopt(args) => adopt::run(&args),
        Command::Explain(args) => explain::run(&args),
    }
}
