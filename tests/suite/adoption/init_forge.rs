//! `init --forge`. CI lints the files that it writes, and runs their scripts.

use super::contents;
use crate::support::Forge;
use crate::support::llm::SETTINGS;

const WORKFLOW: &str = ".github/workflows/kanban-guard.yml";
const JOB: &str = ".gitlab/kanban-guard.yml";
const ARCHIVE: &str = "https://example.com/guard.tar.gz";

#[test]
fn github_gets_a_workflow_for_this_repositorys_branches() {
    let forge = Forge::with(&["-b", "c++"]);
    let lead = forge.checkout("lead");
    let said = lead.guard(&["init", "--forge", "github"]).ok().says(&format!("Wrote {WORKFLOW}"));
    said.says("set KANBAN_GUARD_SOURCE and KANBAN_GUARD_PIN")
        .says("For c++, require a pull request and the check `kanban-guard`")
        .says("kanban-guard init --branch kanban");
    assert!(lead.read(WORKFLOW).contains(r#"branches: ["c\\+\\+", "kanban"]"#));
}

#[test]
fn a_source_is_written_with_its_pin() {
    let forge = Forge::llm(&[]);
    for (source, pin, image) in
        [(ARCHIVE, "A".repeat(64), "buildpack-deps:scm"), ("https://example.com/guard.git", "1".repeat(40), "rust:1")]
    {
        let lead = forge.checkout("lead");
        let said = lead.guard(&["init", "--forge", "gitlab", "--source", source, "--pin", &pin]).ok();
        assert!(!said.stdout.contains("KANBAN_GUARD_PIN") && !said.stdout.contains("to `include`"));
        let pin = pin.to_lowercase();
        for line in [format!("SOURCE: \"{source}\"\n"), format!("PIN: \"{pin}\"\n"), format!("image: {image}\n")] {
            assert!(lead.read(JOB).contains(&line), "{line}");
        }
        assert_eq!(lead.read(".gitlab-ci.yml"), format!("include: {JOB}\n"));
    }
}

#[test]
fn gitlabs_job_knows_the_project_that_forks_are_judged_by() {
    let forge = Forge::llm(&[]);
    forge.checkout("lead").guard(&["init", "--forge", "gitlab"]).ok().says("Set KANBAN_GUARD_PROJECT");
    let lead = forge.checkout("lead");
    lead.run("git remote set-url origin git@gitlab.example:team/web/shop.git; kanban-guard init --forge gitlab");
    assert!(lead.read(JOB).contains("KANBAN_GUARD_PROJECT: \"team/web/shop\"\n"));
}

#[test]
fn a_source_that_is_not_pinned_or_not_a_url_writes_nothing() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    let (before, commit) = (contents(&lead.dir), "1".repeat(40));
    for (options, words) in [
        (&["--source", ARCHIVE][..], "--pin"),
        (&["--source", ARCHIVE, "--pin", &commit], "is not the archive's SHA-256"),
        (&["--source", "https://example.com/guard.git", "--pin", "main"], "is not a whole commit id"),
        (&["--source", "https://example.com/${{secrets.KEY}}", "--pin", &commit], "is not a URL"),
        (&["--source", "../guard", "--pin", &commit], "is not a URL"),
    ] {
        lead.guard(&[&["init", "--forge", "github"], options].concat()).unjudged(words);
    }
    assert!(contents(&lead.dir) == before);
}

#[test]
fn the_projects_own_files_stay() {
    let forge = Forge::llm(&[(".gitlab-ci.yml", "tests: {script: make}\n"), (WORKFLOW, "name: kanban-guard\n")]);
    let lead = forge.checkout("lead");
    lead.guard(&["init", "--forge", "gitlab"]).ok().says(&format!("Add {JOB} to `include`"));
    lead.guard(&["init", "--forge", "github"]).ok().says("is from an earlier version");
    lead.run("git diff --exit-code");
}

#[test]
fn a_board_branch_that_exists_gets_the_job_by_the_printed_commands() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.run("git push -q origin HEAD:refs/heads/board").remove("kanban").write(SETTINGS, "branch: board\n");
    forge.unguarded(|| lead.commit("Move the board").push().ok());
    let said = lead.guard(&["init", "--forge", "gitlab"]).ok().says("Protect board so that").stdout;
    assert!(lead.read(JOB).contains("BOARD_BRANCH: \"board\"\n") && !said.contains("init --branch"));
    assert!(!lead.dir.join("kanban").exists());
    lead.commit("Run the guard in CI").run_indented(said.split_once("on board too:").unwrap().1, 4);
    forge.git(&["show", "board:.gitlab-ci.yml", &format!("board:{JOB}")]).ok().says("kanban-guard:");
    assert!(!lead.guard(&["init", "--forge", "gitlab"]).ok().stdout.contains("on board too"));
}
