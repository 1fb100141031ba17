//! Ordinary files read the same here as in gray_matter, the frontmatter crate that other Rust tools use.

use gray_matter::engine::YAML;
use gray_matter::{Matter, Pod};
use proptest::prelude::*;

use super::{Document, Node, Value, decode};

fn agree(ours: &Node, theirs: &Pod) -> bool {
    match (&ours.value, theirs) {
        (Value::Null, Pod::Null) => true,
        (Value::Text(text), Pod::String(other)) => text == other,
        (_, Pod::Integer(number)) => ours.integer() == Some(*number),
        (_, Pod::Boolean(flag)) => ours.flag() == Some(*flag),
        (Value::List(nodes), Pod::Array(pods)) => {
            nodes.len() == pods.len() && nodes.iter().zip(pods).all(|(a, b)| agree(a, b))
        }
        (Value::Map(map), Pod::Hash(pods)) => {
            map.0.len() == pods.len() && map.iter().all(|(key, node)| pods.get(key).is_some_and(|pod| agree(node, pod)))
        }
        _ => false,
    }
}

fn scalar() -> impl Strategy<Value = String> {
    prop_oneof![
        "[A-Z][a-z]{5,8}( [a-zé色]{1,6}){0,3}",
        "-?[1-9][0-9]{0,5}",
        "null|~|true|false|WB-[0-9]{3}|2026-06-01|2026-06-01T09:00:00Z",
        r#""[a-z:#', ]{1,10}(\\n|\\"|\\u00e9)?""#,
        r#"'[a-z:#", ]{1,10}('')?'"#,
    ]
}

/// What follows a key's colon.
fn value() -> impl Strategy<Value = String> {
    let scalars = || prop::collection::vec(scalar(), 0..4);
    prop_oneof![
        4 => (scalar(), "(  # note)?").prop_map(|(scalar, comment)| format!(" {scalar}{comment}")),
        1 => scalars().prop_map(|list| format!(" [{}]", list.join(", "))),
        1 => scalars().prop_map(|list| list.iter().map(|entry| format!("\n  - {entry}")).collect()),
        1 => scalars().prop_map(|list| list.iter().map(|entry| format!("\n  - at: {entry}\n    by: lead")).collect()),
        1 => " [|>]-\n  [a-z]{1,8}: [a-z]{1,8}\n  [a-z]{1,8}",
    ]
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn ordinary_files_read_the_same_as_in_gray_matter(
        fields in prop::collection::btree_map("k[a-z_]{1,8}", value(), 1..12),
        body in "(\n(## [A-Z][a-z]{3}|- \\[ \\] [a-z]{4}|[a-z]{5}|---))*\n?",
        line_end in "\n|\r\n",
    ) {
        let frontmatter: String = fields.iter().map(|(key, value)| format!("{key}:{value}\n")).collect();
        let file = format!("---\n{frontmatter}---\n{body}").replace('\n', &line_end);
        let theirs = Matter::<YAML>::new().parse::<Pod>(&file).unwrap();
        let text = decode(file.as_bytes()).unwrap();
        let ours = Document::with_frontmatter(&text).unwrap();
        let fields = Node { line: 1, value: Value::Map(ours.fields().unwrap()) };
        prop_assert!(agree(&fields, &theirs.data.clone().unwrap()), "{:?}\n{:?}", fields, theirs.data);
        prop_assert_eq!(ours.body.trim(), theirs.content.trim());
    }
}
