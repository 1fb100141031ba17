//! The commands for planning, from `new` to `render`.

use std::path::PathBuf;

use super::change::{ChangeArgs, text};
use super::{ExitOutcome, input};
use crate::act::{self, EditRequest, Target};
use crate::base::error::Result;
use crate::document::{Time, time};
use crate::model::action::Action;
use crate::model::plan_file::PlanFile;
use crate::model::planning::{Assignment, FieldEdits, NewItem, SprintChange, SprintPlan};

#[derive(clap::Args)]
pub struct NewArgs {
    /// The outcome, in a few words
    #[arg(value_parser = text, required_unless_present = "from")]
    title: Option<String>,
    /// Create all the items of this YAML list instead, or of standard input for -
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "title", "story", "criterion", "kind", "status", "points", "priority", "owner", "acceptance_owner", "epic",
        "sprint", "depends_on",
    ])]
    from: Option<PathBuf>,
    /// The user story: who wants what, and why [default: the title]
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    story: Option<String>,
    /// An acceptance criterion; give it once for each
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// epic, story, task, bug or spike [default: story]
    #[arg(long = "type", value_name = "TYPE", value_parser = text)]
    kind: Option<String>,
    /// backlog, or ready if it has points and a criterion [default: backlog]
    #[arg(long, value_parser = text)]
    status: Option<String>,
    /// 1, 2, 3, 5, 8 or 13
    #[arg(long)]
    points: Option<i64>,
    /// P0 to P3 [default: P2]
    #[arg(long, value_parser = text)]
    priority: Option<String>,
    /// Who is accountable [default: you]
    #[arg(long, value_name = "HANDLE", value_parser = text)]
    owner: Option<String>,
    /// Let only this person close it
    #[arg(long, value_name = "HANDLE", value_parser = text)]
    acceptance_owner: Option<String>,
    /// Do without the gate that the `acceptance_owner` setting gives every new story
    #[arg(long, conflicts_with = "acceptance_owner")]
    no_acceptance: bool,
    /// The epic that it belongs to
    #[arg(long, value_name = "ID", value_parser = text)]
    epic: Option<String>,
    /// The sprint that it joins
    #[arg(long, value_name = "NAME", value_parser = text)]
    sprint: Option<String>,
    /// An item that must be done first; give it once for each
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    depends_on: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn new(args: &NewArgs) -> Result<ExitOutcome> {
    if let Some(file) = &args.from {
        return args.change.run(|session| {
            let mut plan = PlanFile::read(&input::name_of(file), &input::read(file, "the plan")?)?;
            plan.items.iter_mut().for_each(|item| item.is_ungated = args.no_acceptance);
            let request = args.change.request(Action::NewAll(plan.into()), Target::Board);
            Ok(act::plan(session, &request, &args.change.options()))
        });
    }
    let item = NewItem {
        title: args.title.clone().unwrap_or_default(),
        kind: args.kind.clone(),
        status: args.status.clone(),
        points: args.points,
        priority: args.priority.clone(),
        owner: args.owner.clone(),
        epic: args.epic.clone(),
        sprint: args.sprint.clone(),
        story: args.story.clone(),
        acceptance_owner: args.acceptance_owner.clone(),
        criteria: args.criterion.clone(),
        depends_on: args.depends_on.clone(),
        is_ungated: args.no_acceptance,
        key: None,
    };
    plan(&args.change, Action::New(Box::new(item)), Target::Board)
}

#[derive(clap::Args)]
pub struct SetArgs {
    /// The item, or several as in 3,4,7
    id: String,
    /// A list is comma-separated, and nothing after `=` clears the field
    #[arg(required_unless_present_any = ["story", "criterion"], value_name = "KEY=VALUE")]
    fields: Vec<Assignment>,
    /// Replace the user story
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    story: Option<String>,
    /// Add an acceptance criterion; give it once for each
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    criterion: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn set(args: &SetArgs) -> Result<ExitOutcome> {
    let changes =
        FieldEdits { fields: args.fields.clone(), story: args.story.clone(), criteria: args.criterion.clone() };
    plan(&args.change, Action::Set(changes), Target::Named(args.id.clone()))
}

#[derive(clap::Args)]
pub struct EditArgs {
    /// An item, another file of the board, or .kanban-guard.yaml
    #[arg(value_name = "ID|PATH", value_parser = text)]
    what: String,
    /// Go on with an edit that was kept because it did not land
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn edit(EditArgs { what, resume, change }: &EditArgs) -> Result<ExitOutcome> {
    let (board, handle, remark) = (change.board.clone(), change.handle(), change.message.clone());
    let asked = EditRequest { typed: what, resume: resume.as_deref(), board, handle, remark };
    change.run(|session| act::edit(session, &asked, &change.options()))
}

#[derive(clap::Args)]
pub struct CaptureArgs {
    /// The idea, in one line
    #[arg(value_parser = text)]
    text: String,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn capture(args: &CaptureArgs) -> Result<ExitOutcome> {
    args.change.perform(Action::Capture(args.text.clone()), Target::Board)
}

#[derive(clap::Args)]
pub struct RenderArgs {
    /// Only say whether the pages are current, and exit with 1 if they are not
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn render(RenderArgs { check, change }: &RenderArgs) -> Result<ExitOutcome> {
    change.run(|session| Ok(act::render(session, change.board.as_deref(), *check, &change.options())))
}

#[derive(clap::Args)]
pub struct SprintArgs {
    #[command(subcommand)]
    command: SprintCommand,
}

#[derive(clap::Subcommand)]
enum SprintCommand {
    /// Start a sprint, and commit to its stories
    #[command(after_help = "Example:\n  kanban-guard sprint open 2026-S01 --goal Reports --end 2026-06-12 \
                            --capacity-points 20 --capacity-actions 3 --story WB-014")]
    Open(OpenArgs),
    /// Add stories to an open sprint
    #[command(after_help = "Example:\n  kanban-guard sprint add 2026-S01 WB-014 WB-015")]
    Add(ScopeArgs),
    /// Take stories out of an open sprint
    #[command(after_help = "Example:\n  kanban-guard sprint drop 2026-S01 WB-015 -m 'The customer can wait'")]
    Drop(ScopeArgs),
    /// Add up a sprint's points, file its retro, and capture the action items
    #[command(after_help = "Example:\n  kanban-guard sprint close 2026-S01 --retro retro.md")]
    Close(CloseArgs),
}

#[derive(clap::Args)]
struct OpenArgs {
    /// As in 2026-S01
    #[arg(value_parser = text)]
    name: String,
    /// What the sprint is for
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    goal: Option<String>,
    /// Its first day [default: today]
    #[arg(long, value_name = "DATE", value_parser = date)]
    start: Option<Time>,
    /// Its last day
    #[arg(long, value_name = "DATE", value_parser = date)]
    end: Option<Time>,
    /// How many points it can take
    #[arg(long, value_name = "NUMBER")]
    capacity_points: Option<u32>,
    /// How many stories its acceptance owners can accept
    #[arg(long, value_name = "NUMBER")]
    capacity_actions: Option<u32>,
    /// A story to commit to; give it once for each
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    story: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
struct ScopeArgs {
    /// The sprint
    name: String,
    /// The stories
    #[arg(required = true, value_name = "ID", value_delimiter = ',')]
    ids: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
struct CloseArgs {
    /// The sprint
    name: String,
    /// The retro in Markdown, or - for standard input [default: write it in git's editor, from a draft]
    #[arg(long, value_name = "FILE")]
    retro: Option<PathBuf>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn sprint(args: &SprintArgs) -> Result<ExitOutcome> {
    let action = |name: &str, change: SprintChange| Action::Sprint { name: name.to_owned(), change };
    match &args.command {
        SprintCommand::Open(OpenArgs { name, goal, start, end, capacity_points, capacity_actions, story, change }) => {
            let sprint = SprintPlan {
                goal: goal.clone(),
                start: *start,
                end: *end,
                capacity_points: *capacity_points,
                capacity_actions: *capacity_actions,
                stories: story.clone(),
            };
            plan(change, action(name, SprintChange::Open(sprint)), Target::Board)
        }
        SprintCommand::Add(ScopeArgs { name, ids, change }) => {
            plan(change, action(name, SprintChange::Add(ids.clone())), Target::Board)
        }
        SprintCommand::Drop(ScopeArgs { name, ids, change }) => {
            plan(change, action(name, SprintChange::Drop(ids.clone())), Target::Board)
        }
        SprintCommand::Close(CloseArgs { name, retro, change }) => change.run(|session| {
            let request = |action: Action| change.request(action, Target::Board);
            let Some(file) = retro else { return act::close_sprint(session, name, &request, &change.options()) };
            let close = action(name, SprintChange::Close(input::read(file, "the retro")?));
            Ok(act::plan(session, &request(close), &change.options()))
        }),
    }
}

fn plan(change: &ChangeArgs, action: Action, target: Target) -> Result<ExitOutcome> {
    change.run(|session| Ok(act::plan(session, &change.request(action, target), &change.options())))
}

fn date(given: &str) -> Result<Time, &'static str> {
    time::date_or_timestamp(given).ok_or("write a date like 2026-06-01")
}
