//! Salvage over random odd checkouts: every byte is afterwards on disk or in a named place, and nothing that was
//! neither committed nor staged is on the server.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::salvage_branches;
use crate::simulation::Dice;
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge, write_script};

/// As words of the shell. Several are each other's folders.
const PATHS: [&str; 11] = [
    "a",
    "a/inner",
    "dir",
    "dir/b",
    "dir/new",
    ".env",
    "out.log",
    "n.ipynb",
    "'with space'",
    "\"$(printf 'latin\\351')\"",
    "':(odd)\nname'",
];

/// Each acts on the path `$p`, and may write the word `$t`, which nothing else writes. One that cannot be done fails.
const DEEDS: [&str; 19] = [
    "put",
    "put; git add -f -- \"$p\"",
    "put; git add -f -- \"$p\"; git commit -qm Work",
    "put; git add -f -- \"$p\"; git commit -qm Work --no-verify",
    "put; git add -f -- \"$p\"; echo ${t}0 >\"$p\"",
    "put; git add -f -- \"$p\"; rm \"$p\"",
    "put; git add -fN -- \"$p\"",
    "put; git stash push -qu -- \"$p\"",
    "put; printf 'OUTPUT %s0\\n' $t >>\"$p\"; git add -f -- \"$p\"",
    "put; chmod +x \"$p\"",
    "git update-index --skip-worktree -- \"$p\"; put",
    "git update-index --assume-unchanged -- \"$p\"; put",
    "rm -rf -- \"$p\"",
    "git rm -rqf -- \"$p\"; git commit -qm Remove",
    "git rm -rq --cached -- \"$p\"; echo \"/$p\" >>.gitignore; git add .gitignore; git commit -qm Ignore; put",
    "git mv -k -- \"$p\" moved-$n",
    "room; ln -s ../$t \"$p\"",
    "room; git init -q ./\"$p\"; cd ./\"$p\"; echo $t >f; git add f; git commit -qm Nested",
    "room; head -c 1100000 /dev/zero >\"$p\"; echo $t >>\"$p\"",
];
const HELPERS: &str = "export GIT_LITERAL_PATHSPECS=1
    room() { d=$(dirname -- \"$p\"); [ -d \"$d\" ] && [ ! -L \"$d\" ] || { rm -f \"$d\"; mkdir \"$d\"; }; rm -rf -- \"$p\"; }
    put() { room; echo $t >\"$p\"; }";

/// What the user had before the claim, in files that no later deed touches.
const OLDER: [&str; 4] = [
    "echo older-untracked >salaries.csv",
    "echo older-committed >private; git add private; git commit -qm Private",
    "echo older-edit >>readme",
    "echo older-stash >stashed; git stash push -qu -- stashed",
];

#[test]
fn nothing_is_lost_and_nothing_leaks() {
    let seeds = std::env::var("SALVAGE_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    (1..=seeds).for_each(play);
}

fn play(seed: u64) {
    let mut dice = Dice(seed);
    let forge = Forge::llm(&[("a", "a"), ("dir/b", "b"), (".env", "e"), ("readme", "r\n"), (".gitignore", "*.log\n")]);
    let agent = forge.checkout("agent-a").with_hooks();
    agent.write(".git/info/attributes", "* filter=strip\n").run("git config filter.strip.clean 'sed /^OUTPUT/d'");
    let older: Vec<&str> = OLDER.into_iter().filter(|_| dice.percent(50)).collect();
    let mut story = format!("{}\nkanban-guard claim 1\n", older.join("\n"));
    if dice.percent(50) {
        story += "git switch -qc topic\n";
    }
    agent.run(&story);
    let mut deeds = HELPERS.to_owned();
    for n in 0..4 + dice.below(8) {
        deeds += &format!("\n(n={n} t=word{n}x p={}; set -e; {})", dice.pick(&PATHS), dice.pick(&DEEDS));
    }
    agent.sh(&format!("set +e\n{deeds}"));
    agent.note(TWO, "older-than-nothing, but another item's");
    story = format!("seed {seed}:\n{story}{deeds}\n");
    forge.wait_minutes(61);
    forge.checkout("agent-b").run("kanban-guard reclaim 1");

    let files = files_under(&agent.dir);
    let shown = words(&agent.sh("git log -p --text HEAD; git diff --cached --text").stdout);
    let in_git = words(&agent.sh(IN_GIT).stdout);
    if dice.percent(50) {
        let kill =
            format!("echo >>~/calls; [ $(wc -l <~/calls) != {} ] || {{ kill -9 $PPID; exit 1; }}", 1 + dice.below(36));
        write_script(&forge.home().join("shim/git"), &format!("{kill}\nPATH=${{PATH#*:}} exec git \"$@\""));
        agent.sh("PATH=~/shim:$PATH exec kanban-guard salvage 1");
        story += &kill;
    }
    let salvaged = agent.guard(&["salvage", ONE]);
    story += &salvaged.text();
    assert_eq!(salvaged.code, 0, "{story}");

    let on_server = forge.git(&["log", "--all", "-p", "--text"]).stdout;
    assert!(words(&on_server).is_subset(&shown) && !on_server.contains("older-"), "a leak. {story}");
    let named = salvaged.stdout.lines().filter_map(|line| line.split_once("kept in ")?.1.strip_suffix(':'));
    let mut places: Vec<PathBuf> = named.map(|shelf| Path::new(shelf).join("files")).collect();
    let shelved: String = places.iter().flat_map(|files| files_under(files.parent().unwrap()).into_values()).collect();
    places.push(agent.dir.clone());
    places.extend(salvage_branches(&forge).lines().map(|branch| published(&forge, branch)));
    let places: Vec<_> = places.iter().map(|place| files_under(place)).collect();
    for (path, bytes) in &files {
        assert!(places.iter().any(|place| place.get(path) == Some(bytes)), "{path:?} is lost. {story}");
    }
    let on_disk: String = files_under(&agent.dir).into_values().collect();
    let anywhere = words(&[on_server, shelved, on_disk, agent.sh(IN_GIT).stdout].concat());
    assert!(in_git.is_subset(&anywhere), "{:?} is lost. {story}", in_git.difference(&anywhere));

    assert_untouched(&agent, &older, &story);
    let left = agent.sh("git log -p --text HEAD; git diff --text HEAD; git diff --cached --text").stdout;
    assert!(words(&left).is_empty(), "stale work is left:\n{left}\n{story}");
}

/// The staged files and the stashes.
const IN_GIT: &str = "git diff --cached --text; for s in $(git stash list --format=%H); do git stash show -p --include-untracked --text $s; done";

fn assert_untouched(agent: &Checkout<'_>, older: &[&str], story: &str) {
    let kept = agent.sh(&format!("set +e; cat salaries.csv readme; git show HEAD:private; {IN_GIT}")).stdout;
    for word in older.iter().filter_map(|deed| deed.split(' ').nth(1)) {
        assert!(kept.contains(word), "{word} has gone. {story}");
    }
    assert!(agent.read(&path(TWO)).contains("another item's"), "{story}");
}

/// A checkout of a branch of the server.
fn published(forge: &Forge, branch: &str) -> PathBuf {
    let clone = forge.checkout("lead");
    clone.git(&["switch", "-q", branch]).ok();
    clone.dir
}

fn words(text: &str) -> BTreeSet<String> {
    let all = text.split(|c: char| !c.is_ascii_alphanumeric());
    all.filter(|word| word.starts_with("word")).map(str::to_owned).collect()
}

/// Each file's content and each link's target as lines, also in nested repositories, but not in the clone's own `.git`.
fn files_under(top: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()) {
            let relative = path.strip_prefix(top).unwrap().to_owned();
            if let Ok(target) = path.read_link() {
                files.insert(relative, format!("-> {}\n", target.display()));
            } else if !path.is_dir() {
                files.insert(
                    relative,
                    std::fs::read(&path).unwrap().into_iter().map(char::from).chain(['\n']).collect(),
                );
            } else if relative != Path::new(".git") {
                folders.push(path);
            }
        }
    }
    files
}
