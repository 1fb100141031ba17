use crate::boards::generic::tool::*;

pub static TOOL: Tool = Tool {
    name: "beans",
    // It has no field for a holder, and drops those that it does not know.
    keys: r"
id_in_name: '^(.+?)--|^([^.]+)\.'
statuses: [draft, todo, in-progress, completed, scrapped]
required: [title]
references: [parent, blocking]
depends_on: blocked_by
finished: [completed, scrapped]
claims: {from: [todo], to: in-progress}
allow_delete: true",
    values: &[
        ("priority", &["critical", "high", "normal", "low", "deferred"]),
        ("type", &["milestone", "epic", "bug", "feature", "task"]),
    ],
    layout: FileLayout { paths: &[".beans"], sign: Sign::Folder, ..Tool::NONE.layout },
    config: ConfigFile {
        paths: &["/.beans.yml"],
        keys: &[
            ("beans.path", Setting::Folder),
            ("beans.prefix", Setting::IdPrefix),
            ("beans.id_length", Setting::IdLength),
            ("beans.default_status", Setting::Default("status")),
            ("beans.default_type", Setting::Default("type")),
        ],
        ..Tool::NONE.config
    },
    reading: FileQuirks { replaces_bodies: true, ..Tool::NONE.reading },
    choosing: Choosing {
        blocks: Some("blocking"),
        waits_for_missing: false,
        closes_children: true,
        order: &[
            By::Text { field: "order", only: None },
            By::Value { field: "priority", otherwise: Some("normal") },
            By::Value { field: "type", otherwise: Some("task") },
            By::Title,
        ],
        ..Tool::NONE.choosing
    },
    naming: Naming {
        strategy: Strategy::PrefixedRandom,
        prefix: "beans-",
        id: IdForm::Absent,
        joint: Some("--"),
        ..Tool::NONE.naming
    },
    writing: Writing {
        key_order: &["title", "status", "type", "priority", "tags", "created_at", "updated_at"],
        defaults: &[("status", "todo"), ("type", "task")],
        created: &["created_at", "updated_at"],
        updated: Some("updated_at"),
        ..Writing::OF_A_TOOL
    },
    blocking: Blocking::StatusOrLabel("tags"),
    ..Tool::NONE
};
