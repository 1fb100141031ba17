//! Legal boards of each format, and the five commits that take one item through its life.

use chrono::{DateTime, SecondsFormat};

/// A message, and each path's new content or its removal.
pub struct Commit {
    pub message: String,
    pub files: Vec<(String, Option<String>)>,
}

pub const COMMITS_PER_LIFE: usize = 5;
/// 2025-01-01, so that every lease has long run out.
pub const EPOCH: usize = 1_735_689_600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Llm,
    Pi,
    Maildir,
    Generic,
    BacklogMd,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Llm, Self::Pi, Self::Maildir, Self::Generic, Self::BacklogMd];

    pub fn name(self) -> &'static str {
        match self {
            Self::Llm => "llm-kanban",
            Self::Pi => "pi-kanban",
            Self::Maildir => "maildir",
            Self::Generic => "generic",
            Self::BacklogMd => "backlog-md",
        }
    }

    pub fn import(self, items: usize) -> Commit {
        let counter = format!("{{\"next\": {}}}\n", items + 1);
        let config: &[(&str, &str)] = match self {
            Self::Llm => {
                &[("kanban/schema.yaml", "schema_version: 1\n"), ("kanban/agents.yaml", "[agent-0, agent-1]\n")]
            }
            Self::Pi => &[(".pi/kanban/workflow.yaml", WORKFLOW), (".pi/kanban/counter.json", &counter)],
            Self::Maildir => &[("backlog/AGENTS.md", "## Backend\n\n`maildir-git`\n")],
            Self::Generic => &[(".kanban-guard.yaml", GENERIC)],
            Self::BacklogMd => &[("backlog/config.yml", "project_name: Shop\nstatuses: [open, doing, review, done]\n")],
        };
        let config = config.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned()));
        let files = config.chain((1..=items).map(|item| self.version(item, 0)));
        Commit { message: "Import the board".into(), files: files.map(|(path, text)| (path, Some(text))).collect() }
    }

    /// Claim, progress, work outside the board, review, close.
    pub fn life(self, item: usize) -> Vec<Commit> {
        let step = |stage: usize| {
            let ((old, _), (new, text)) = (self.version(item, stage - 1), self.version(item, stage));
            let removal = (old != new).then_some((old, None));
            Commit {
                message: format!("chore: move item {item} on"),
                files: removal.into_iter().chain([(new, Some(text))]).collect(),
            }
        };
        let line = match self {
            Self::Llm => format!("\n\nKanban-Claim: WB-{item} generation=1"),
            Self::Pi => format!("\n\nKanban-Claim: T-{item:04} generation=1"),
            Self::Maildir => format!("\n\nKanban-Claim: task-{item} generation=1"),
            Self::Generic | Self::BacklogMd => String::new(),
        };
        let code = (format!("src/part-{}.txt", item % 100), Some(format!("{item}\n")));
        vec![
            step(1),
            step(2),
            Commit { message: format!("feat: build item {item}{line}"), files: vec![code] },
            step(3),
            step(4),
        ]
    }

    /// An edit before the claim. Draft 0 is the item as it was imported.
    pub fn redraft(self, item: usize, draft: usize) -> Commit {
        let (path, text) = self.version(item, 0);
        let text = text.replacen("title: ", &format!("title: {}", "New ".repeat(draft)), 1);
        Commit { message: format!("chore: reword item {item}"), files: vec![(path, Some(text))] }
    }

    /// The item's file after `stage` steps.
    fn version(self, item: usize, stage: usize) -> (String, String) {
        match self {
            Self::Llm => (format!("kanban/stories/WB-{item}.md"), story(item, stage)),
            Self::Pi => (format!(".pi/kanban/tasks/T-{item:04}.md"), pi_task(item, stage)),
            Self::Maildir => (
                format!("backlog/{}/task-{item}.md", ["todo", "doing", "doing", "doing", "done"][stage]),
                maildir_task(item, stage),
            ),
            Self::Generic => (format!("records/{item}.md"), record(item, stage)),
            Self::BacklogMd => (
                format!("backlog/{}/task-{item} - Part.md", if stage < 4 { "tasks" } else { "completed" }),
                record(item, stage),
            ),
        }
    }
}

/// Neighbouring items are worked side by side, so they go to different agents.
pub fn agent(item: usize) -> String {
    format!("agent-{}", item % 2)
}

const WORKFLOW: &str = "statuses: [open, {id: doing, active: true}, review, {id: done, terminal: true}]\n";
const GENERIC: &str = "boards:\n  - format: generic\n    path: records\n    references: [dependencies]\n    append_only: [History]\n    \
                       transitions: {open: [doing], doing: [review], review: [done]}\n";
const STATUSES: [&str; 5] = ["open", "doing", "doing", "review", "done"];

fn time(item: usize, minutes: usize) -> String {
    let time = DateTime::from_timestamp((EPOCH + 600 * item + 60 * minutes) as i64, 0);
    time.unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn log(item: usize, stage: usize) -> String {
    (0..=stage).map(|step| format!("- {} {}: step {step}\n", time(item, step), agent(item))).collect()
}

fn story(item: usize, stage: usize) -> String {
    let claim = match stage {
        1..=3 => {
            let (beat, lease) = if stage == 1 { (0, 60) } else { (2, 242) };
            let times = [0, beat, lease].map(|minutes| time(item, minutes));
            format!(
                "claimed_by: {}\nclaim_id: c{item}\nclaimed_at: {}\nheartbeat_at: {}\nlease_until: {}",
                agent(item),
                times[0],
                times[1],
                times[2]
            )
        }
        _ => "claimed_by: null\nclaim_id: null\nclaimed_at: null\nheartbeat_at: null\nlease_until: null".into(),
    };
    let status = ["ready", "in-progress", "in-progress", "in-review", "done"][stage];
    let (tick, evidence) = if stage >= 3 { ('x', "The tests pass.\n\n") } else { (' ', "") };
    format!(
        "---\nschema_version: 1\nid: WB-{item}\ntitle: Build part {item}\ntype: story\nstatus: {status}\nblocked: false\n\
         blocked_owner: null\nblocked_since: null\naction_needed: null\nsprint: null\npoints: 3\npriority: P2\nowner: lead\n\
         acceptance_owner: lead\nrequires_acceptance: false\naccepted_by: null\nsuperseded_by: null\nepic: null\n\
         depends_on: []\ncreated: 2025-01-01\nupdated: 2025-01-01\ncompleted: {}\n{claim}\nclaim_generation: {}\n---\n\n\
         As a shopper, I want part {item}, so that I can use it.\n\n## Acceptance criteria\n\n- [{tick}] It works\n\n\
         ## Implementation notes\n\n## Evidence\n\n{evidence}## Activity\n\n{}",
        if stage == 4 { "2025-01-02" } else { "null" },
        stage.min(1),
        log(item, stage),
    )
}

fn pi_task(item: usize, stage: usize) -> String {
    let (who, at) = (agent(item), time(item, 0));
    let entries = [
        (0, "create\n    to: open".to_owned()),
        (1, "move\n    from: open\n    to: doing".to_owned()),
        (1, format!("assign\n    assignee: {who}")),
        (3, "move\n    from: doing\n    to: review".to_owned()),
        (4, "move\n    from: review\n    to: done".to_owned()),
        (4, format!("unassign\n    assignee: {who}")),
    ];
    let history: String = entries
        .iter()
        .filter(|(from, _)| *from <= stage)
        .map(|(_, entry)| format!("  - at: {at}\n    by: {who}\n    action: {entry}\n"))
        .collect();
    let assignee = if (1..4).contains(&stage) { format!("assignee: {who}\n") } else { String::new() };
    let comment =
        if stage >= 2 { format!("\n<!-- kanban:comment at={at} by={who} -->\nHalfway.\n") } else { String::new() };
    format!(
        "---\nid: T-{item:04}\ntitle: Build part {item}\nstatus: {}\n{assignee}created: {at}\nupdated: {at}\nrev: {}\nhistory:\n{history}---\n\nBuild it.\n{comment}",
        STATUSES[stage],
        stage + 1,
    )
}

fn maildir_task(item: usize, stage: usize) -> String {
    let claim = format!("advanced to=doing claimer={} branch=main", agent(item));
    let entries = [claim.as_str(), "progress | halfway", "progress | in review", "advanced to=done"];
    let log: String =
        entries.iter().take(stage).zip(0..).map(|(entry, step)| format!("- {} {entry}\n", time(item, step))).collect();
    format!("---\npriority: 2\n---\n\n# Build part {item}\n\nIt must work.\n\n---\n\n{log}")
}

fn record(item: usize, stage: usize) -> String {
    let dependencies = if stage >= 2 && item > 1 { format!("task-{}", item - 1) } else { String::new() };
    format!(
        "---\nid: task-{item}\ntitle: Part\nstatus: {}\ndependencies: [{dependencies}]\n---\n\nBuild it.\n\n## History\n\n{}",
        STATUSES[stage],
        log(item, stage)
    )
}
