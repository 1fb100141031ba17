use crate::boards::generic::tool::*;

pub static TOOL: Tool = Tool {
    name: "madr",
    // Its status is optional and free text.
    keys: r"
files: '**/[0-9][0-9][0-9][0-9]-*.md'
id_in_name: '^(\d+)-'
default_status: accepted
finished: [accepted]",
    layout: FileLayout {
        paths: &["docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions", "decisions", "adr"],
        sign: Sign::File("[0-9][0-9][0-9][0-9]-*.md"),
        holds_tasks: false,
        ..Tool::NONE.layout
    },
    reading: FileQuirks { has_status_in_body: true, ..Tool::NONE.reading },
    naming: Naming { strategy: Strategy::Counted, width: 4, id: IdForm::Absent, ..Tool::NONE.naming },
    writing: Writing {
        defaults: &[("status", "proposed")],
        options: &[],
        title: Title::Heading,
        created: &["date"],
        times: Times::Date,
        ..Writing::OF_A_TOOL
    },
    blocking: Blocking::None,
    ..Tool::NONE
};
