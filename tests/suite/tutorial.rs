//! The `console` blocks of `docs/tutorial.md`, run in one shell as a reader would.

use crate::support::{Forge, Ran};

const BETWEEN_COMMANDS: &str = "@@@\n";

/// Each command of the page, with the output that is shown under it.
fn steps(page: &str) -> Vec<(&str, &str)> {
    let blocks = page.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect()
}

/// `…` in what is shown stands for any text.
fn fits(shown: &str, said: &str) -> bool {
    let pattern = shown.trim().split('…').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
    regex_lite::Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(said.trim())
}

#[test]
fn every_command_prints_what_the_page_shows() {
    let (forge, steps) = (Forge::new(), steps(include_str!("../../docs/tutorial.md")));
    let folder = forge.home().join("tutorial");
    std::fs::create_dir(&folder).unwrap();
    let script: String = steps.iter().map(|(command, _)| format!("{command}\necho {BETWEEN_COMMANDS}")).collect();
    let mut shell = forge.command("sh", &folder, "nobody");
    // The page sets each clone's identity.
    for name in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"] {
        shell.env_remove(name);
    }
    let ran = Ran::of(shell.arg("-c").arg(format!("exec 2>&1\n{script}")));
    let outputs: Vec<&str> = ran.stdout.split_terminator(BETWEEN_COMMANDS).collect();
    assert!(steps.len() > 20 && outputs.len() == steps.len(), "{}", ran.stdout);
    for ((command, shown), said) in steps.into_iter().zip(outputs) {
        assert!(fits(shown, said), "`{command}` printed:\n{said}\nThe page shows:\n{shown}");
    }
}
