//! `install --server`, in the layouts of bare git and of forges.

use super::{JUMP, contents, on_server};
use crate::support::llm::ONE;
use crate::support::{BINARY, Forge, Ran, write_script};

/// Runs every hook in a folder, as forges do.
fn dispatcher(folder: &str) -> String {
    format!("input=$(cat); for hook in {folder}/*; do [ ! -x \"$hook\" ] || echo \"$input\" | \"$hook\" || exit; done")
}

/// Installs on a server whose own hook is `body`, tries a good and a bad push, and uninstalls. Gives the refusal.
#[track_caller]
fn round_trip(body: Option<&str>, folder: &str, place: &str) -> Ran {
    let forge = Forge::llm(&[]);
    std::fs::remove_file(forge.hook()).unwrap();
    body.inspect(|body| write_script(&forge.hook(), body));
    std::fs::create_dir_all(forge.server.join(folder)).unwrap();
    let before = contents(&forge.server);
    on_server(&forge, &["install", "--server"]).ok().says(&format!("server.git/{place}"));
    on_server(&forge, &["install", "--server"]).ok().says("Already installed");
    on_server(&forge, &["doctor"]).ok().says(&format!("{place} runs "));
    let agent = forge.checkout("agent-a");
    let refusal = agent.jump_to_done().commit("Jump").push();
    assert_eq!(refusal.code, 1);
    on_server(&forge, &["uninstall"]).ok();
    assert!(contents(&forge.server) == before);
    on_server(&forge, &["install", "--server"]).ok();
    agent.sync().claim(ONE).commit("Claim").push().clean();
    refusal
}

#[test]
fn a_bare_repository() {
    round_trip(None, "hooks", "hooks/pre-receive").refused(JUMP);
}

#[test]
fn an_earlier_hook_still_reads_the_push() {
    let body = "read -r old new name; echo \"$name is a $(git cat-file -t \"$new\")\"";
    round_trip(Some(body), "hooks", "hooks/pre-receive").refused(JUMP).says("refs/heads/main is a commit");
}

#[test]
fn a_forge_with_a_folder_of_hooks() {
    let folder = "hooks/pre-receive.d";
    round_trip(Some(&dispatcher(folder)), folder, "hooks/pre-receive.d/kanban-guard").refused(JUMP);
}

#[test]
fn a_folder_of_hooks_that_nothing_runs_is_not_trusted() {
    round_trip(Some("echo 'runs build.dat only'"), "hooks/pre-receive.d", "hooks/pre-receive").refused(JUMP);
}

#[test]
fn gitlab_gets_its_folder_and_its_prefix_on_every_line() {
    let body = format!("export GL_ID=user-7; {}", dispatcher("custom_hooks/pre-receive.d"));
    let said = round_trip(Some(&body), "custom_hooks", "custom_hooks/pre-receive.d/kanban-guard");
    let said = said.says("GL-HOOK-ERR: error[illegal-transition]").stderr;
    assert!(said.lines().filter_map(|line| line.strip_prefix("remote: ")).all(|line| line.starts_with("GL-HOOK-ERR:")));
}

#[test]
fn gitlab_also_shows_why_nothing_could_be_judged() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.sh("echo nonsense | GL_ID=key-1 kanban-guard pre-receive").unjudged("GL-HOOK-ERR: error: kanban-guard");
    agent.run(&format!(
        "cp '{BINARY}' ~/copy; cd ../server.git; rm hooks/pre-receive; ~/copy install --server; rm ~/copy"
    ));
    let gone = agent.sh("GL_ID=key-1 PATH=/nowhere ../server.git/hooks/pre-receive");
    gone.unjudged("GL-HOOK-ERR: error: the pre-receive hook cannot find").says("install --server");
}

#[test]
fn a_git_directory_named_dot_git_serves_too() {
    for kind in
        ["--bare ~/server.git ~/project/.git", "-c receive.denyCurrentBranch=updateInstead ~/server.git ~/project"]
    {
        let forge = Forge::llm(&[]);
        let agent = forge.checkout("agent-a");
        agent.run(&format!("git clone -q {kind}; git remote set-url origin ~/project/.git"));
        agent.run("cd ~/project/.git; kanban-guard install --server");
        agent.jump_to_done().commit("Jump").push().refused(JUMP);
        agent.sync().claim(ONE).commit("Claim").push().clean();
        agent.sh("cd ~/project/.git; kanban-guard doctor").says("hooks/pre-receive runs ");
    }
}

#[test]
fn commands_work_anywhere_inside_a_git_directory() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    for folder in [".git", ".git/refs/heads", "~/server.git/hooks", "~/server.git/refs/heads"] {
        agent.sh(&format!("cd {folder}; kanban-guard status")).ok().says("WB-001");
    }
    agent.sh("cd .git/refs; GIT_DIR=.. kanban-guard status").ok().says("WB-001");
}
