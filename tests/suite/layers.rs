//! The architecture of `docs/architecture.md`, checked on the source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A layer may use only itself and those before it.
const LAYERS: [&str; 16] = [
    "base", "document", "git", "model", "boards", "settings", "snapshot", "judge", "audit", "query", "act", "install",
    "report", "mcp", "serve", "cli",
];
const OUTERMOST: [&str; 3] = ["mcp", "serve", "cli"];
const SURROUNDINGS: [&str; 13] = [
    "std::env",
    "env::var",
    "env::args",
    "current_dir()",
    "io::stdin",
    "io::stdout",
    "io::stderr",
    "print!(",
    "println!(",
    "IsTerminal",
    "anstream",
    "console::",
    "process::exit",
];
/// The names of formats and tools, and of the files that only one of them has.
const FORMATS: [&str; 14] = [
    "llm-",
    "llm_",
    "llm::",
    "pi-kanban",
    "maildir",
    "backlog-md",
    "backlog_md",
    "backlog.md",
    "generic::",
    "\"generic\"",
    "kanban-md",
    "taskmd",
    "agents.yaml",
    "schema.yaml",
];
/// The catalogue is the manual's page of rules, and says which formats each is for.
const MAY_NAME_FORMATS: [&str; 3] = ["boards", "install", "model/rules/catalogue.rs"];

/// Each Rust file under `folder`, by its path from there, without its comment lines. The doc comments under `cli` stay,
/// because they are the text of `--help`.
pub fn rust_sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for path in next.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|end| end == "rs") {
                let text = std::fs::read_to_string(&path).unwrap();
                let path = path.strip_prefix(folder).unwrap();
                found.push((path.to_owned(), without_comments(path, &text)));
            }
        }
    }
    found
}

fn without_comments(path: &Path, text: &str) -> String {
    let is_comment = |line: &str| line.starts_with("//") && !(path.starts_with("cli") && line.starts_with("///"));
    text.split_inclusive('\n').filter(|line| !is_comment(line.trim_start())).collect()
}

/// The files of both crates, each by its path from its `src`.
pub fn product_sources() -> Vec<(PathBuf, String)> {
    ["core/src", "src"].iter().flat_map(|src| rust_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(src))).collect()
}

/// The modules at the top of the crate that `code` names. Its file lies `depth` modules deep.
fn modules_used(code: &str, depth: usize) -> Vec<&str> {
    let up_to_the_top = "super::".repeat(depth);
    let paths = ["crate::", &up_to_the_top].into_iter().flat_map(|top| code.split(top).skip(1));
    let groups = paths.flat_map(|path| match path.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').collect(),
        None => vec![path],
    });
    groups.filter_map(|path| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()).collect()
}

/// How the file at `path` under `src` breaks the architecture.
fn faults(path: &Path, code: &str) -> Vec<String> {
    let layer = path.iter().next().unwrap().to_str().unwrap();
    let Some(rank) = LAYERS.iter().position(|known| *known == layer) else {
        let is_root = ["lib.rs", "main.rs", "fuzzing.rs", "fuzzing"].contains(&layer);
        return Vec::from_iter((!is_root).then(|| "is in no layer".to_owned()));
    };
    let code = code.split("#[cfg(test)]\nmod tests").next().unwrap();
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let mut banned: Vec<&str> = Vec::new();
    if layer != "git" {
        banned.push("gix::");
    }
    if !OUTERMOST.contains(&layer) {
        banned.extend(SURROUNDINGS);
    }
    if !MAY_NAME_FORMATS.iter().any(|place| path.starts_with(place)) {
        banned.extend(FORMATS);
    }
    let lower_case = code.to_lowercase();
    let named = banned.into_iter().filter(|word| lower_case.contains(&word.to_lowercase()));
    let above = modules_used(code, depth).into_iter().filter(|used| LAYERS[rank + 1..].contains(used));
    above.chain(named).map(|name| format!("uses {name}")).collect()
}

#[test]
fn the_source_keeps_to_its_layers() {
    let sources = product_sources();
    assert!(sources.iter().any(|(path, _)| path.ends_with("judge/mod.rs")));
    let found = sources.iter().flat_map(|(path, code)| faults(path, code).into_iter().map(move |fault| (path, fault)));
    assert_eq!(found.collect::<Vec<_>>(), []);
}

/// Each of these means one thing, and has a version for each command, format or system.
const NAMES_OF_VERSIONS: [&str; 5] = ["Args", "Family", "Replay", "Signals", "Task"];

#[test]
fn a_types_name_has_one_meaning() {
    let definition = regex_lite::Regex::new(r"(?m)^(?:pub\S* )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut places: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for (path, code) in product_sources() {
        for found in definition.captures_iter(&code) {
            places.entry(found[1].to_owned()).or_default().push(path.clone());
        }
    }
    assert!(places.contains_key("Standing"));
    places.retain(|name, paths| paths.len() > 1 && !NAMES_OF_VERSIONS.contains(&name.as_str()));
    assert_eq!(places, BTreeMap::new());
}

#[test]
fn each_kind_of_breach_is_seen() {
    for (path, code, fault) in [
        ("model/item.rs", "use crate::judge::Guard;", "uses judge"),
        ("model/item.rs", "use crate::{base, report::harmless};", "uses report"),
        ("model/mod.rs", "use super::settings::Settings;", "uses settings"),
        ("judge/run.rs", "gix::open(path)", "uses gix::"),
        ("git/repo.rs", "use std::env;", "uses std::env"),
        ("act/mod.rs", "eprintln!()", "uses println!("),
        ("judge/scope.rs", "name == LLM_KANBAN", "uses llm_"),
        ("query/pages/mod.rs", "name == LLM_KANBAN", "uses llm_"),
        ("cli/init.rs", "\"a maildir board\"", "uses maildir"),
        ("cli/args.rs", "/// Start an llm-kanban board", "uses llm-"),
        ("judge/scope.rs", "use crate::audit::Audit;", "uses audit"),
        ("audit/mod.rs", "use crate::query::status;", "uses query"),
        ("engine/mod.rs", "", "is in no layer"),
    ] {
        assert_eq!(faults(Path::new(path), &without_comments(Path::new(path), code)), [fault]);
    }
    for (path, code) in [
        ("judge/run.rs", "use crate::git::Oid; use super::report;"),
        ("cli/mod.rs", "use std::env;"),
        ("report/table.rs", "/// As in llm-kanban at kanban/"),
        ("install/mod.rs", "name == LLM_KANBAN"),
    ] {
        assert_eq!(faults(Path::new(path), &without_comments(Path::new(path), code)), [""; 0]);
    }
}

/// The files of `boards/generic`, each by its module there.
fn generic_sources() -> Vec<(String, String)> {
    let sources = rust_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("core/src/boards/generic"));
    let module = |path: &Path| Path::new(path.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap().to_owned();
    sources.into_iter().map(|(path, code)| (module(&path), code)).filter(|(module, _)| module != "mod").collect()
}

#[test]
fn only_its_table_names_a_tool() {
    for (module, code) in generic_sources().iter().filter(|(module, _)| module != "presets") {
        let letters = code.to_lowercase().replace(['_', '-', '.'], "");
        let named = ["backlogmd", "kanbanmd", "beans", "taskmd", "ticket", "madr"].into_iter();
        assert_eq!(named.filter(|tool| letters.contains(tool)).collect::<Vec<_>>(), [""; 0], "in {module}");
    }
}

#[test]
fn the_modules_of_generic_boards_form_no_circle() {
    let mut left = generic_sources();
    let uses = |code: &str, module: &str| {
        let paths = ["super::", "generic::"].into_iter().flat_map(|start| code.split(start).skip(1));
        let mut names = paths.flat_map(|path| match path.strip_prefix('{') {
            Some(group) => group.split('}').next().unwrap().split(',').collect(),
            None => vec![path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()],
        });
        names.any(|name| name.trim() == module)
    };
    while !left.is_empty() {
        let is_unused = |module: &&String| !left.iter().any(|(other, code)| other != *module && uses(code, module));
        let names: Vec<&String> = left.iter().map(|(module, _)| module).collect();
        let top = names.iter().copied().find(is_unused).unwrap_or_else(|| panic!("a circle among {names:?}")).clone();
        left.retain(|(module, _)| *module != top);
    }
}
