//! The list of rules, its page in the docs, and its snapshots.

use std::path::Path;
use std::process::Command;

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

#[test]
fn every_rule_has_a_snapshot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/snapshots");
    let mut lacking = rule_names();
    lacking.retain(|rule| !folder.join(format!("rule-{rule}.snap")).exists());
    assert_eq!(lacking, [""; 0]);
}
