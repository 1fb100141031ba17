use crate::boards::generic::tool::*;

pub static TOOL: Tool = Tool {
    name: "ticket",
    keys: "
files: '*.md'
statuses: [open, in_progress, closed]
references: [parent, links]
depends_on: deps
finished: [closed]
claims: {from: [open], to: in_progress, holder: assignee}
allow_delete: true",
    values: &[("priority", &["0", "1", "2", "3", "4"])],
    layout: FileLayout { paths: &[".tickets"], sign: Sign::Folder, ..Tool::NONE.layout },
    reading: FileQuirks { has_raw_values: true, ..Tool::NONE.reading },
    choosing: Choosing {
        assigns_author: true,
        order: &[By::Value { field: "priority", otherwise: Some("2") }, By::IdText],
        ..Tool::NONE.choosing
    },
    naming: Naming { strategy: Strategy::PrefixedRandom, prefix: "tk-", joint: None, ..Tool::NONE.naming },
    writing: Writing {
        key_order: &["id", "status", "deps", "links", "created", "type", "priority", "assignee"],
        defaults: &[("status", "open"), ("deps", "[]"), ("links", "[]"), ("type", "task"), ("priority", "2")],
        title: Title::Heading,
        created: &["created"],
        body: BodyStyle::TimedNotes,
        ..Writing::OF_A_TOOL
    },
    blocking: Blocking::StatusOrLabel("tags"),
    ..Tool::NONE
};
