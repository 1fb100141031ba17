//! `install --server`, in the layouts of bare git and of forges.

use std::path::PathBuf;

use super::{JUMP, contents, on_server};
use crate::support::llm::{ONE, SETTINGS};
use crate::support::{BINARY, Checkout, Forge, Ran, write_script};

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

/// Has git run one hook from a folder outside the repository, which runs the repository's drop-ins. Gives the folder.
fn serve_as_forgejo(forge: &Forge, agent: &Checkout<'_>) -> PathBuf {
    let central = forge.home().join("data/home/hooks");
    write_script(&central.join("pre-receive"), &dispatcher("./hooks/pre-receive.d"));
    write_script(&central.join("pre-receive.d/gitea"), "true");
    let receive = format!("git -c core.hooksPath='{}' receive-pack", central.display());
    agent.git(&["config", "remote.origin.receivepack", &receive]).ok();
    central
}

#[test]
fn forgejo_runs_the_hook_though_nothing_showed_that_it_serves_the_repository() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    std::fs::remove_file(forge.hook()).unwrap();
    on_server(&forge, &["install", "--server"]).ok().says("which Forgejo runs instead");
    serve_as_forgejo(&forge, &agent);
    agent.jump_to_done().commit("Jump").push().refused(JUMP);
    on_server(&forge, &["doctor"]).ok().says("pre-receive.d/kanban-guard runs ").says("Forgejo names the pusher");
    on_server(&forge, &["uninstall"]).ok();
    assert!(!forge.server.join("hooks/pre-receive.d").exists());
}

#[test]
fn a_hook_that_forgejo_never_runs_is_an_error() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let central = serve_as_forgejo(&forge, &agent);
    assert_eq!(on_server(&forge, &["doctor"]).says("pre-receive.d/kanban-guard is not installed").code, 1);
    // As for an administrator who has Forgejo's own git configuration.
    agent.git(&["config", "--global", "core.hooksPath", central.to_str().unwrap()]).ok();
    on_server(&forge, &["install", "--server"]).ok().says("server.git/hooks/pre-receive.d/kanban-guard");
    agent.jump_to_done().commit("Jump").push().refused(JUMP);
}

#[test]
fn giteas_deploy_key_is_not_the_owner() {
    let forge = Forge::llm(&[(SETTINGS, "maintainers: [lead]\nstrict_pusher: true\n")]);
    let lead = forge.checkout("lead");
    let push = |key: u32| lead.sh(&format!("GITEA_PUSHER_NAME=lead GITEA_DEPLOY_KEY_ID={key} git push -q"));
    lead.append(SETTINGS, "actors: {lead: [deploy-key-8]}\n").commit("Trust a key");
    push(7).refused(&["policy-change"]).says("deploy-key-7 pushed it");
    // Gitea gives 0 for a user's own key.
    push(0).clean();
    lead.append(SETTINGS, "mode: warn\n").commit("Relax");
    push(8).clean();
}

#[test]
fn a_hook_without_its_spare_is_a_warning_until_it_is_installed_again() {
    let forge = Forge::llm(&[]);
    forge
        .checkout("admin")
        .run("cd ~/server.git; rm hooks/*; kanban-guard install --server; rm -r hooks/pre-receive.d");
    on_server(&forge, &["doctor"]).ok().says("pre-receive runs ").says("Forgejo would run no other hook");
    on_server(&forge, &["install", "--server"]).ok();
    assert!(!on_server(&forge, &["doctor"]).ok().stdout.contains("Forgejo"));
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
