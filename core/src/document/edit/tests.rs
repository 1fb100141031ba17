use gray_matter::engine::YAML;
use gray_matter::{Matter, Pod};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{Editor, Yaml, escape};
use crate::document::markdown;

const HEADINGS: [&str; 3] = ["Criteria", "Evidence", "Activity"];

fn edited(file: &str, edit: impl FnOnce(&mut Editor<'_>)) -> String {
    let mut editor = Editor::open(file.as_bytes()).unwrap().with_keys(&["a", "b", "k"]).with_headings(&HEADINGS);
    edit(&mut editor);
    String::from_utf8(editor.bytes()).unwrap()
}

/// The frontmatter `yaml` after an edit. The field that follows it must stay.
fn fields(yaml: &str, edit: impl FnOnce(&mut Editor<'_>)) -> String {
    let file = edited(&format!("---\n{yaml}\n# next\nz: 1\n---\n"), edit);
    let kept = file.strip_prefix("---").and_then(|rest| rest.strip_suffix("\n# next\nz: 1\n---\n"));
    kept.unwrap_or_else(|| panic!("{file}")).trim_start_matches('\n').to_owned()
}

fn set(yaml: &str, value: impl Into<Yaml>) -> String {
    fields(yaml, |editor| editor.set("k", value).unwrap_or_else(|why| panic!("{yaml}: {why:?}")))
}

#[test]
fn a_scalar_keeps_its_quotes_spacing_and_comment() {
    for (old, new) in [
        ("k: old", "k: new"),
        ("k:   'old'   # why", "k:   'new'   # why"),
        ("\"k\" : \"é # old\" # why", "\"k\" : \"new\" # why"),
        ("k:", "k: new"),
        ("k: # why", "k: new # why"),
        ("k: ''", "k: new"),
        ("k: !!str old", "k: new"),
        ("k: one\n  two", "k: new"),
        ("k: >-\n  one\n  # two", "k: new"),
        ("k: # why\n  - one\n  - two", "k: new # why"),
        ("k: [one, two]  # why", "k: new  # why"),
        ("k:\n  x:\n  y:", "k: new"),
        ("a: @name\nk: @other", "a: @name\nk: new"),
        ("a: \"\u{9b}\"\nk: old", "a: \"\u{9b}\"\nk: new"),
    ] {
        assert_eq!(set(old, "new"), new);
    }
    assert_eq!(set("k: '2026-05-30'", Yaml::Typed("2026-06-01".into())), "k: '2026-06-01'");
    assert_eq!(set("k: 'old'", Yaml::Null), "k: null");
}

#[test]
fn a_value_that_is_so_already_is_not_respelt() {
    assert_eq!([set("k: ~", Yaml::Null), set("k: Yes", true), set("k: 3.0", 3)], ["k: ~", "k: Yes", "k: 3.0"]);
    assert_eq!([set("k: @a", "@a"), set("k: @a", "aa")], ["k: @a", "k: aa"]);
    assert_eq!(set("k: Yes", "true"), "k: \"true\"");
}

#[test]
fn a_list_keeps_its_style_and_the_entries_that_stay() {
    for (old, new) in [
        ("k: []", "k: [b, c]"),
        ("k: [ 'b' ] # why", "k: [ 'b', 'c' ] # why"),
        ("k: [a,\"b\"]", "k: [\"b\",\"c\"]"),
        ("k: [\n  b, # why\n]", "k: [\n  b, c, # why\n]"),
        ("k:\n- a\n# why\n- b # so", "k:\n# why\n- b # so\n- c"),
        ("k:\n    - c\n    - a", "k:\n    - b\n    - c"),
    ] {
        assert_eq!(set(old, Yaml::list(["b", "c"])), new);
    }
    assert_eq!(set("k:\n  - a", Yaml::List(Vec::new())), "k: []");
    assert_eq!(set("k: [] # why", Yaml::BlockList(vec!["@a".into()])), "k: # why\n  - \"@a\"");
}

#[test]
fn a_map_joins_a_list() {
    let push =
        |yaml| fields(yaml, |editor| editor.push("k", Yaml::map([("at", 1.into()), ("by", "b".into())])).unwrap());
    assert_eq!(push("k:\n- at: 0\n  by: a # why"), "k:\n- at: 0\n  by: a # why\n- at: 1\n  by: b");
    assert_eq!(push("k:\n  -\n    at:"), "k:\n  -\n    at:\n  - at: 1\n    by: b");
    assert_eq!(push("k: []"), "k:\n  - at: 1\n    by: b");
    assert_eq!(push("k: [{at: 0}]"), "k: [{at: 0}, {at: 1, by: b}]");
    assert_eq!(fields("k: a", |editor| editor.push("k", "b").unwrap()), "k: [a, b]");
}

#[test]
fn keys_come_and_go() {
    assert_eq!(set("a:\n  - 1 # why", 2), "a:\n  - 1 # why\nk: 2");
    assert_eq!(fields("a: 1\nk:\n  - 1 # why", |editor| editor.remove("k").unwrap()), "a: 1");
    assert_eq!(fields("a: 1", |editor| editor.clear("k").unwrap()), "a: 1");
    let add = |file| edited(file, |editor| editor.set("new", 1).unwrap());
    assert_eq!(add("# Title\r\n"), "---\r\nnew: 1\r\n---\r\n# Title\r\n");
    assert_eq!(add("---\n  a: 0\n---"), "---\n  a: 0\n  new: 1\n---");
    assert_eq!(add("---\n{\"a\": 0}\n---\n"), "---\n{\"a\": 0, new: 1}\n---\n");
    let mut settings = Editor::open_yaml(b"# ours\nsince: abc").unwrap();
    settings.set("branch", "board").unwrap();
    assert_eq!(settings.text(), "# ours\nsince: abc\nbranch: board\n");
}

#[test]
fn a_value_that_another_field_shares_is_left_alone() {
    let file = "---\na: &shared 1\nb: *shared\n---\n";
    assert_eq!(edited(file, |editor| assert_eq!(editor.set("a", 2).unwrap_err().line, 2)), file);
    assert_eq!(edited(file, |editor| editor.set("b", 2).unwrap()), "---\na: &shared 1\nb: 2\n---\n");
}

#[test]
fn sections_grow_at_their_end() {
    for (old, new) in [
        ("## Evidence\n\n* a\n  more\n\n## Activity\n", "## Evidence\n\n* a\n  more\n* new\n\n## Activity\n"),
        ("## Evidence\nActivity\n---\n", "## Evidence\n\n- new\n\nActivity\n---\n"),
        ("## evidence:\nText\n### Logs\nMore", "## evidence:\nText\n### Logs\nMore\n\n- new\n"),
        ("Text\n\n### Activity\n", "Text\n\n### Evidence\n\n- new\n\n### Activity\n"),
        ("```\n## Evidence\n```\n", "```\n## Evidence\n```\n\n## Evidence\n\n- new\n"),
        ("---\n---", "---\n---\n\n## Evidence\n\n- new\n"),
    ] {
        assert_eq!(edited(old, |editor| editor.append("Evidence", "- new").unwrap()), new);
    }
    assert_eq!(edited("", |editor| editor.append_to_body("- new")), "- new\n");
    assert_eq!(edited("# List\n\n- a\n\n", |editor| editor.append_to_body("- new")), "# List\n\n- a\n- new\n\n");
}

#[test]
fn a_block_that_would_hide_a_new_section_is_closed() {
    for (open, closer) in [("````sh", "````"), ("~~~", "~~~"), ("<!-- note", "-->")] {
        let file = edited(&format!("{open}\n## Evidence"), |editor| editor.append("Evidence", "- new").unwrap());
        assert_eq!(file, format!("{open}\n## Evidence\n{closer}\n\n## Evidence\n\n- new\n"));
    }
    assert!(Editor::open(b"<?php\n").unwrap().append("Evidence", "- new").unwrap_err().cause.contains("HTML"));
}

#[test]
fn a_section_is_replaced_and_its_boxes_ticked() {
    let file = "## Criteria\n- [ ] a [ ]\n  1. [X] b\n```\n- [ ] code\n```\n- [ ] c\n- [ ] d\n\n## Evidence\n- [ ] e\n";
    assert_eq!(
        edited(file, |editor| editor.tick("Criteria", |number| number != 3)),
        file.replace("[ ] a", "[x] a").replace("[ ] d", "[x] d")
    );
    let replaced = edited(file, |editor| editor.replace("Criteria", "None").unwrap());
    assert_eq!(replaced, "## Criteria\n\nNone\n\n## Evidence\n- [ ] e\n");
}

#[test]
fn ordinary_text_is_not_escaped() {
    let note = "agent_a ran `Vec<u8>` *twice*, see <https://example.com/a_b> & [this](x.md); 1 < 2";
    assert_eq!(escape::line(note), note);
    assert_eq!(escape::paragraphs("Ran:\r\n\r\n- one\n  # two <b>"), "Ran:\n\n- one\n\\# two \\<b>");
    assert_eq!(escape::literal("Q & A for agent_a"), "Q & A for agent_a");
    assert_eq!(escape::subject("Add WB-1: fix #12\n[skip ci]\u{1b}"), "Add WB-1: fix # 12 (skip ci)\\u{1b}");
}

/// Mostly the pieces that mean something to YAML, Markdown, git or a terminal.
fn any_text() -> impl Strategy<Value = String> {
    let pieces = "\n|\r|\t| |    |: | #|# |## Activity|- |* |1. |[ ] |[a]:|[|]|(|)|{|}|,|'|\"|\\|`|```|~~~|---|===|<!--|-->|<b>|<|\
        <<<<<<< a|>|&amp;|&|*|_|@|%|!|?|:|null|No|0x1F|1e3|2026-06-01|a|word|é|导|\u{1b}[2J|\u{85}|\u{2028}|\u{feff}|\u{a0}|\0|\
        Kanban-Claim: a";
    let piece = prop::sample::select(pieces.split('|').chain(["|"]).map(String::from).collect::<Vec<_>>());
    prop::collection::vec(prop_oneof![9 => piece, 1 => any::<char>().prop_map(String::from)], 0..8)
        .prop_map(|pieces| pieces.concat())
}

fn any_value() -> impl Strategy<Value = &'static str> {
    let values = [
        "",
        " a",
        " 'a'",
        " \"a\"",
        " ~",
        " []",
        " [a, 'b']",
        " {a: 1}",
        "\n  - a\n  - b",
        "\n- a: 1\n  b:",
        " |-\n  a\n  b",
    ];
    prop::sample::select(values.to_vec())
}

fn events(markdown: &str) -> Vec<Event<'_>> {
    Parser::new_ext(markdown, Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..crate::seeded() })]

    #[test]
    fn any_text_survives_in_a_field_and_no_other_byte_changes(
        text in any_text(),
        as_list in any::<bool>(),
        [first, old, last] in [any_value(), any_value(), any_value()],
        mark in "\u{feff}?",
        line_end in "\n|\r\n|\r",
    ) {
        let before = format!("{mark}---\n# top\na:{first}\nk:").replace('\n', &line_end);
        let after = format!("\n\n# next\nz:{last}\n---\nBody").replace('\n', &line_end) + "\r\nmixed\n";
        let value = if as_list { Yaml::list(["a", &text]) } else { Yaml::from(&text) };
        let file = edited(&[&before, &old.replace('\n', &line_end), &after].map(String::as_str).concat(), |editor| {
            editor.set("k", value.clone()).unwrap();
        });
        prop_assert!(file.starts_with(&before) && file.ends_with(&after), "{:?}", file);

        let saved = Editor::open(file.as_bytes()).unwrap();
        let fields = saved.fields().unwrap();
        prop_assert_eq!(fields.iter().map(|(key, _)| key).collect::<Vec<_>>(), ["a", "k", "z"]);
        prop_assume!(!text.is_empty());
        prop_assert_eq!(fields.texts("k").last(), Some(text.as_str()));
        let theirs = Matter::<YAML>::new().parse::<Pod>(saved.text()).unwrap().data.unwrap();
        prop_assert_eq!(if as_list { &theirs["k"][1] } else { &theirs["k"] }, &Pod::String(text));
    }

    #[test]
    fn no_text_adds_a_heading_an_entry_or_a_checkbox(text in any_text()) {
        let old = "---\n---\n## Evidence\n\n## Activity\n\n- first\n";
        let file = edited(old, |editor| {
            editor.append("Evidence", &escape::paragraphs(&text)).unwrap();
            editor.append("Activity", &format!("- {}", escape::line(&format!("{text}.")))).unwrap();
        });
        prop_assert!(!file.replace('\n', "").contains(escape::is_hazard));
        let saved = Editor::open(file.as_bytes()).unwrap();
        let sections = markdown::sections(saved.body(), 1, &["none"]);
        let titles: Vec<&str> = sections.iter().map(|section| section.title.as_str()).collect();
        prop_assert_eq!(titles, ["", "evidence", "activity"]);
        prop_assert_eq!(sections[2].lines.len(), 3);
        let is_structure = |event: &Event<'_>| {
            matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::TaskListMarker(_) | Event::Rule)
                || matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Table(_)))
        };
        prop_assert!(!events(saved.body()).iter().any(is_structure), "{:?}", file);
    }

    #[test]
    fn a_cell_shows_its_text_and_a_subject_is_one_line(text in any_text()) {
        let table = format!("| a |\n|---|\n| {} |\n", escape::literal(&text));
        let shown = events(&table).into_iter().filter_map(|event| match event {
            Event::Text(words) => Some(words.into_string()),
            _ => None,
        });
        prop_assert_eq!(shown.collect::<String>(), format!("a{}", escape::one_line(&text)));
        let subject = escape::subject(&text);
        prop_assert!(!subject.contains(escape::is_hazard) && !subject.starts_with("Kanban-Claim"));
    }
}
