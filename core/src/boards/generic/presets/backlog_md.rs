use crate::boards::generic::ids::NUMBERED_IDS;
use crate::boards::generic::tool::*;

pub static TOOL: Tool = Tool {
    name: "backlog-md",
    // The tool reads `PREFIX-*.md`. A file's role cannot hang on the configuration, so other prefixes go by shape.
    keys: "
files: ['tasks/task-*.md', 'tasks/*-[0-9]* - *.md', 'completed/task-*.md', 'completed/*-[0-9]* - *.md']
required: [id, title]
depends_on: dependencies
claims: {holder: assignee}
allow_delete: true",
    ids: Some(&NUMBERED_IDS),
    values: &[
        ("priority", &["high", "medium", "low"]),
        ("type", &["bug", "feature", "enhancement", "task", "chore", "docs", "spike"]),
    ],
    layout: FileLayout {
        paths: &["backlog", ".backlog"],
        owns_folder: true,
        shelved: &["drafts", "archive"],
        finished: &["completed"],
        dropped: &["archive"],
        ..Tool::NONE.layout
    },
    config: ConfigFile {
        paths: &["/backlog.config.yml", "config.yml", "config.yaml"],
        mark: Some("project_name"),
        keys: &[
            ("backlog_directory", Setting::Folder),
            ("backlogDirectory", Setting::Folder),
            ("statuses", Setting::Statuses),
            ("default_status", Setting::Default("status")),
            ("priorities", Setting::Values("priority")),
            ("types", Setting::Values("type")),
            ("task_prefix", Setting::IdPrefix),
            ("zero_padded_ids", Setting::IdWidth),
        ],
        usual_statuses: &["To Do", "In Progress", "Done"],
    },
    // Older versions wrote glued fences, and left `Draft` on a draft that they made a task.
    reading: FileQuirks { has_glued_fences: true, leftover_status: Some("Draft"), ..Tool::NONE.reading },
    choosing: Choosing {
        new_items_are_ready: true,
        order: &[By::Value { field: "priority", otherwise: None }, By::IdNumbers],
        ..Tool::NONE.choosing
    },
    naming: Naming {
        strategy: Strategy::Counted,
        prefix: "task-",
        prefix_end: "-",
        width: 0,
        id: IdForm::Capitals,
        joint: Some(" - "),
        keeps_case_of_title: true,
        ..Tool::NONE.naming
    },
    writing: Writing {
        key_order: &[
            "id",
            "title",
            "status",
            "assignee",
            "created_date",
            "updated_date",
            "labels",
            "milestone",
            "dependencies",
            "parent_task_id",
            "priority",
        ],
        defaults: &[("assignee", "[]"), ("labels", "[]"), ("dependencies", "[]")],
        options: &[("--type", "type"), ("--priority", "priority"), ("--sprint", "milestone")],
        created: &["created_date"],
        updated: Some("updated_date"),
        times: Times::Minute,
        has_block_lists: true,
        body: BodyStyle::Marked,
        ..Writing::OF_A_TOOL
    },
    blocking: Blocking::StatusOrLabel("labels"),
    claim: None,
};
