use crate::boards::generic::tool::*;

pub static TOOL: Tool = Tool {
    name: "kanban-md",
    // Its `delete` only sets the status `archived`.
    keys: r"
files: 'tasks/*.md'
id_in_name: '^(\d+)'
required: [id, title]
references: [parent]
depends_on: depends_on
dropped: [archived]
claims: {from: [todo], to: in-progress, holder: assignee}
allow_delete: true",
    values: &[
        ("priority", &["critical", "high", "medium", "low"]),
        ("class", &["expedite", "fixed-date", "standard", "intangible"]),
    ],
    layout: FileLayout { paths: &["kanban", ".kanban", ""], owns_folder: true, ..Tool::NONE.layout },
    config: ConfigFile {
        paths: &["config.yml"],
        mark: Some("tasks_dir"),
        keys: &[
            ("tasks_dir", Setting::ItemsFolder),
            ("statuses", Setting::Statuses),
            ("priorities", Setting::ValuesWorstFirst("priority")),
            ("classes", Setting::Values("class")),
            ("classes", Setting::Unlimited { field: "class", flag: "bypass_column_wip" }),
            ("defaults.status", Setting::Default("status")),
            ("defaults.priority", Setting::Default("priority")),
            ("defaults.class", Setting::Default("class")),
            ("wip_limits", Setting::Limits),
            ("claim_timeout", Setting::ClaimTimeout),
            ("next_id", Setting::NextId),
        ],
        usual_statuses: &["backlog", "todo", "in-progress", "review", "done"],
    },
    reading: FileQuirks { replaces_bodies: true, ..Tool::NONE.reading },
    choosing: Choosing {
        waits_for_missing: false,
        order: &[
            By::Value { field: "class", otherwise: Some("standard") },
            By::Text { field: "due", only: Some(("class", "fixed-date")) },
            By::Value { field: "priority", otherwise: None },
            By::IdNumbers,
        ],
        ..Tool::NONE.choosing
    },
    naming: Naming { strategy: Strategy::Counted, id: IdForm::Unpadded, ..Tool::NONE.naming },
    writing: Writing {
        key_order: &[
            "id",
            "title",
            "status",
            "priority",
            "created",
            "updated",
            "started",
            "completed",
            "assignee",
            "parent",
            "depends_on",
            "blocked",
            "block_reason",
            "claimed_by",
            "claimed_at",
            "class",
        ],
        defaults: &[("priority", "medium")],
        options: &[("--priority", "priority"), ("--epic", "parent")],
        created: &["created", "updated"],
        updated: Some("updated"),
        stamps: &[("started", Reached::Started), ("completed", Reached::DoneOrDropped)],
        ..Writing::OF_A_TOOL
    },
    blocking: Blocking::Fields { flag: "blocked", reason: "block_reason" },
    claim: Some(ClaimFields { holder: "claimed_by", since: "claimed_at" }),
    ..Tool::NONE
};
