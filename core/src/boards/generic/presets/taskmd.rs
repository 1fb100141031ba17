use crate::boards::generic::tool::*;

const STRATEGIES: &[(&str, Strategy)] =
    &[("prefixed", Strategy::Counted), ("random", Strategy::Random), ("ulid", Strategy::Ulid)];

pub static TOOL: Tool = Tool {
    name: "taskmd",
    // A name may start with a UUID, a digit, a prefixed number or a random id.
    keys: r"
id_in_name: '^(?:([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(\d[^-]*)|([a-z]+-\d+)|([a-z]{1,7}\d[a-z0-9]{0,6}))-'
default_status: pending
statuses: [pending, in-progress, in-review, blocked, completed, cancelled]
references: [parent]
depends_on: dependencies
finished: [completed]
claims: {from: [pending], to: in-progress, holder: owner}
allow_delete: true",
    values: &[
        ("priority", &["critical", "high", "medium", "low"]),
        ("type", &["feature", "bug", "improvement", "chore", "docs"]),
        ("effort", &["small", "medium", "large"]),
    ],
    layout: FileLayout {
        paths: &["tasks"],
        ignored: &[
            "**/AGENTS.md",
            "**/CLAUDE.md",
            "**/GEMINI.md",
            "**/TASKMD_SPEC.md",
            "**/__pycache__",
            "**/build",
            "**/dist",
            "**/node_modules",
            "**/out",
            "**/target",
            "**/vendor",
        ],
        shelved: &["**/archive"],
        ..Tool::NONE.layout
    },
    config: ConfigFile {
        paths: &["/.taskmd.yaml"],
        keys: &[
            ("task-dir", Setting::Folder),
            ("dir", Setting::Folder),
            ("ignore", Setting::IgnoredFolders),
            ("phases", Setting::Values("phase")),
            ("id.strategy", Setting::IdStrategy(STRATEGIES)),
            ("id.prefix", Setting::IdPrefix),
            ("id.padding", Setting::IdWidth),
            ("id.length", Setting::IdLength),
        ],
        ..Tool::NONE.config
    },
    reading: FileQuirks { has_pages: true, replaces_bodies: true, ..Tool::NONE.reading },
    choosing: Choosing {
        score: Some(Score {
            values: &[("priority", &[30, 20, 10]), ("effort", &[5, 2]), ("phase", &[25, 20, 15, 10, 5])],
            longest_chain: 15,
            per_waiter: 3,
            for_all_waiters: 15,
            shares: &[100, 100, 50, 25],
        }),
        order: &[By::IdText],
        ..Tool::NONE.choosing
    },
    naming: Naming { length: 6, id: IdForm::Text, ..Tool::NONE.naming },
    writing: Writing {
        defaults: &[("status", "pending"), ("priority", "medium")],
        options: &[("--type", "type"), ("--priority", "priority"), ("--epic", "parent"), ("--sprint", "phase")],
        title: Title::Both,
        created: &["created_at"],
        stamps: &[("completed_at", Reached::Done), ("cancelled_at", Reached::Dropped)],
        times: Times::Date,
        ..Writing::OF_A_TOOL
    },
    blocking: Blocking::StatusOrLabel("tags"),
    ..Tool::NONE
};
