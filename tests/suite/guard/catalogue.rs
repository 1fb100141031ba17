//! The list of rules, its page in the docs, and its snapshots.

use std::path::Path;
use std::process::Command;

use crate::layers::rust_sources;
use crate::support::{BINARY, Ran};

fn explain(args: &[&str]) -> String {
    Ran::of(Command::new(BINARY).arg("explain").args(args)).ok().stdout
}

fn rule_names() -> Vec<String> {
    explain(&[]).lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect()
}

#[test]
fn the_rules_page_is_current() {
    let is_current = include_str!("../../../docs/rules.md") == explain(&["--all"]);
    assert!(is_current, "run `cargo run -q -- explain --all > docs/rules.md`");
}

/// Settings and overrides name rules, so a rename breaks boards in use.
#[test]
fn rule_names_are_stable() {
    insta::with_settings!({ snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("names-of-rules", rule_names().join("\n"));
    });
}

/// A snapshot that no test compares with would prove nothing, so the call must be there too.
#[test]
fn a_test_makes_every_rule_fire() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite");
    let code: String = rust_sources(&folder).into_iter().map(|(_, code)| code).collect();
    let is_shown = |rule: &String| {
        let snapshot = std::fs::read_to_string(folder.join(format!("snapshots/rule-{rule}.snap"))).unwrap_or_default();
        let shown = snapshot.split_once(&format!("[{rule}]: "));
        code.contains(&format!(".snapshot(\"{rule}\")")) && shown.is_some_and(|(_, rest)| rest.contains("help: "))
    };
    let mut lacking = rule_names();
    lacking.retain(|rule| !is_shown(rule));
    assert_eq!(lacking, [""; 0]);
}
