//! `install.sh` with a binary that is already built, and the manual that it installs.

use super::JUMP;
use crate::support::{BINARY, Checkout, Forge, Ran};

fn install_sh(user: &Checkout<'_>, args: &[&str]) -> Ran {
    Ran::of(user.command("sh").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh")).args(args))
}

#[test]
fn it_sets_up_a_clone_from_the_home_folder() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    install_sh(&agent, &["--binary", BINARY, "--merge-driver", "."]).ok().says(".local/bin to PATH");
    agent.git(&["config", "merge.kanban-guard.driver"]).says(".local/bin/kanban-guard");
    agent.assert_guarded();
    assert_eq!(agent.sh("ls -A ~/.local/bin").ok().stdout, "kanban-guard\n");
    for file in
        ["bash-completion/completions/kanban-guard", "zsh/site-functions/_kanban-guard", "fish/*/kanban-guard.fish"]
    {
        agent
            .sh(&format!("cat ~/.local/share/{file}"))
            .ok()
            .says("check-range")
            .says("merge-driver")
            .says("claim-held");
    }
    agent
        .sh("cat ~/.local/share/man/man1/kanban-guard.1")
        .ok()
        .says(".SS check-range")
        .says(r"\-\-merge\-driver")
        .says("<TIME>]")
        .says(".SH ENVIRONMENT")
        .says(".SH FILES");
}

#[test]
fn it_sets_up_a_server_under_a_relative_prefix() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    std::fs::remove_file(forge.hook()).unwrap();
    install_sh(&agent, &["--prefix=../my tools", "--binary", BINARY, "--server", "../server.git"]).ok();
    assert!(std::fs::read_to_string(forge.hook()).unwrap().contains("/my tools/bin/kanban-guard"));
    agent.jump_to_done().commit("Jump").push().refused(JUMP);
}

#[test]
fn mistakes_are_named_and_install_nothing() {
    let forge = Forge::new();
    let agent = forge.checkout("agent-a");
    install_sh(&agent, &["--help"]).ok().says("--prefix DIR");
    install_sh(&agent, &["--sever"]).unjudged("no option --sever");
    install_sh(&agent, &["--prefix"]).unjudged("--prefix needs a value");
    install_sh(&agent, &["--server"]).unjudged("--server needs a repository");
    install_sh(&agent, &["nowhere"]).unjudged("nowhere is not a git repository");
    install_sh(&agent, &["--binary", "nowhere"]).unjudged("cannot read nowhere");
    install_sh(&agent, &["--binary", "/bin/true"]).unjudged("is not kanban-guard");
    agent.write("empty/README.md", "").run("tar -czf empty.tar.gz empty");
    install_sh(&agent, &["--package", "empty.tar.gz"]).unjudged("empty.tar.gz holds no kanban-guard");
    install_sh(&agent, &["--package", "empty/README.md", "--sha256=ABC"]).unjudged("is e3b0c442");
    install_sh(&agent, &["--package", "/bin/true"]).unjudged("is not a .tar.gz");
    install_sh(&agent, &["--package", "file:///nowhere.tar.gz"]).unjudged("a download needs its checksum");
    install_sh(&agent, &["--package=a", "--binary=b"]).unjudged("not both");
    install_sh(&agent, &["--sha256", "abc"]).unjudged("--sha256 needs --package");
    assert_eq!(agent.sh("ls -A ~/.local/bin").stdout, "");
}

#[test]
fn only_the_checks_say_that_github_changes_their_format() {
    let forge = Forge::new();
    let user = forge.checkout("lead");
    let says_so = |command: &str| user.guard(&[command, "--help"]).ok().stdout.contains("Under GitHub Actions");
    assert_eq!(["check", "check-range", "pre-commit", "pre-receive"].map(says_so), [true, true, false, false]);
}
