//! Each limit refuses, in a process whose memory and processor time are capped.

use crate::support::llm::{ONE, SETTINGS, path, story};
use crate::support::{Checkout, Forge, Ran};

const MIB: usize = 1 << 20;
const LIMIT: &[&str] = &["limit-exceeded"];

impl Checkout<'_> {
    /// The cap on time only stops a runaway: an unoptimised build on a slow machine stays far below it.
    fn capped(&self, head: &str) -> Ran {
        self.sh(&format!("ulimit -d 262144; ulimit -t 60; kanban-guard check-range origin/main {head}"))
    }

    /// The board with one more folder beside it.
    fn with_folder(&self, folder: &str) -> String {
        let stories = self.store_tree([("40000", "deep", folder)]);
        let board = self.store_tree([
            ("100644", "schema.yaml", &*self.id("HEAD:kanban/schema.yaml")),
            ("40000", "stories", &*stories),
        ]);
        self.commit_of(&self.store_tree([("40000", "kanban", &*board)]))
    }
}

fn padded(bytes: usize) -> String {
    let text = story(ONE, &[]);
    text.replace("## Evidence\n", &format!("## Evidence\n{}\n", "x".repeat(bytes - text.len() - 1)))
}

#[test]
fn a_file_over_four_mebibytes() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.write(&path(ONE), padded(4 * MIB)).commit("Fits").capped("HEAD").clean();
    agent.write(&path(ONE), padded(4 * MIB + 1)).commit("Too large").capped("HEAD").refused(LIMIT);
    // Packed, one is a small delta of the other.
    agent.run("git repack -adq").capped("HEAD").refused(LIMIT);
    agent.capped("HEAD~").clean();
    agent.sync().write(SETTINGS, "#".repeat(5 * MIB)).commit("Too large").capped("HEAD").refused(LIMIT);
}

#[test]
fn a_file_larger_than_memory_is_never_inflated() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.run(&format!("head -c {} /dev/zero >{}; git config core.compression 1", 96 * MIB, path(ONE))).commit("Huge");
    agent.sh("ulimit -d 49152; kanban-guard check-range").refused(LIMIT);
}

#[test]
fn deep_and_exploding_yaml() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let with = |yaml: &str| {
        agent
            .sync()
            .replace(&path(ONE), "epic: null", &format!("epic: null\nextra: {yaml}"))
            .commit("Extend")
            .capped("HEAD")
    };
    with(&nested(63)).clean();
    with(&nested(64)).refused(LIMIT);
    with(&nested(500_000)).refused(LIMIT);
    with(&format!("\n{}x", "- ".repeat(500_000))).refused(LIMIT);
    let aliases = |levels: usize| {
        (1..levels)
            .map(|n| format!("\nk{n}: &a{n} [{}]", vec![format!("*a{}", n - 1); 9].join(",")))
            .collect::<String>()
    };
    with(&format!("&a0 x{}", aliases(4))).clean();
    with(&format!("&a0 x{}", aliases(40))).refused(LIMIT);
    with(&format!("[{}]", "a,".repeat(2_000_000))).refused(LIMIT);
}

#[test]
fn a_file_of_millions_of_lines() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.append(&path(ONE), &"- a\n".repeat(1_000_000)).commit("Chatter").capped("HEAD").refused(LIMIT);
}

#[test]
fn floods_of_fields_and_of_faults() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let with =
        |line: &str, lines: String| agent.sync().replace(&path(ONE), line, &lines).commit("Flood").capped("HEAD");
    let fields = |count: usize| (28..count).fold("epic: null".to_owned(), |text, n| format!("{text}\nk{n}: 1"));
    with("epic: null", fields(1000)).clean();
    with("epic: null", fields(1001)).refused(LIMIT);
    let nowhere: Vec<String> = (0..100_000).map(|n| format!("X-{n}")).collect();
    with("depends_on: []", format!("depends_on: [{}]", nowhere.join(",")))
        .refused(&["dangling-reference"])
        .says("100 errors");
}

#[test]
fn folders_nested_too_deep() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let nested = |depth: usize| {
        agent.sync().write(&format!("kanban/{}notes.txt", "a/".repeat(depth)), "x").commit("Nest").capped("HEAD")
    };
    nested(256).clean();
    nested(257).refused(LIMIT).says("nested over 256 deep");
}

#[test]
fn a_few_trees_that_spell_billions_of_paths() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let names: Vec<String> = (10..40).map(|n| n.to_string()).collect();
    let leaves = agent
        .store_tree(names.iter().map(|name| ("100644", name.as_str(), "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")));
    let bomb = (0..7)
        .fold(leaves, |inner, _| agent.store_tree(names.iter().map(|name| ("40000", name.as_str(), inner.as_str()))));
    let refused = agent.capped(&agent.with_folder(&bomb)).says("error[limit-exceeded]: one commit changes more paths");
    assert_eq!(refused.code, 1);
}

#[test]
fn a_folder_listing_over_the_limit() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let name = "n".repeat(33 * MIB);
    let folder = agent.store_tree([("100644", name.as_str(), &*agent.id("HEAD:kanban/schema.yaml"))]);
    assert_eq!(agent.capped(&agent.with_folder(&folder)).says("error[limit-exceeded]: the folder listing").code, 1);
}

#[test]
fn oversized_messages() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.claim(ONE).submit("Claim").clean();
    let with = |message: String| {
        agent.sync().write(".git/message", message).run("git commit -q --allow-empty -F .git/message").capped("HEAD")
    };
    with("Long\n\n".to_owned() + &"word ".repeat(MIB)).clean();
    with("Long\n\n".to_owned() + &"word ".repeat(4 * MIB)).refused(LIMIT).says("is over 16 MiB");
    with("Many\n\n".to_owned() + &"Kanban-Claim: WB-001 generation=1\n".repeat(10_000)).clean();
    with("Many\n\n".to_owned() + &"Kanban-Claim: WB-001 generation=1\n".repeat(10_001)).refused(LIMIT);
}

#[test]
fn a_merge_of_too_many_parents() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let (tree, head) = (agent.id("HEAD^{tree}"), agent.head());
    let commit = |parents: &[String], subject: usize| {
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        agent.store(
            "commit",
            format!("tree {tree}\n{parents}author a <a> 1 +0000\ncommitter a <a> 1 +0000\n\n{subject}\n").as_bytes(),
        )
    };
    let sides: Vec<String> = (0..129).map(|side| commit(std::slice::from_ref(&head), side)).collect();
    agent.capped(&commit(&sides[1..], 0)).clean();
    agent.capped(&commit(&sides, 0)).refused(LIMIT).says("over 128 parents");
}
