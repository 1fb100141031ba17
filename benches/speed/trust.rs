//! What the audit adds to a command, and what a signature adds to judging.

use std::path::Path;

use crate::Result;
use crate::boards::Format;
use crate::commands::Server;
use crate::measure::{Job, command, medians, output, succeed};

const MAINTAINED: &str = "maintainers: [agent-1]\n";

pub fn trust() -> Result<()> {
    let server = Server::new(Format::Llm, 2000)?;
    println!("| Work | With | Without | Added |\n|---|--:|--:|--:|");
    let row = |work: &str, [with, without]: [f64; 2]| {
        println!("| {work} | {with:.1} ms | {without:.1} ms | {:.1} ms |", with - without);
    };

    // The command is the same in both clones. Each keeps the tip that it fetched, because it stays offline.
    let show = "kanban-guard show 7 --offline";
    let plain = server.checkout("plain")?;
    land_settings(&plain, MAINTAINED)?;
    let audited = server.checkout("audited")?;
    land_settings(&audited, &format!("{MAINTAINED}audit: true\n"))?;
    Job::new(&audited, show).time()?;
    row("The audit, with nothing new to check", medians([Job::new(&audited, show), Job::new(&plain, show)])?);

    for kind in ["ed25519", "ecdsa", "rsa"] {
        let dir = server.checkout(kind)?;
        let mut keygen = command(&dir, &format!("ssh-keygen -q -t {kind} -f .git/key -N"));
        keygen.arg("");
        succeed(keygen)?;
        let key = std::fs::read_to_string(dir.join(".git/key.pub"))?;
        // The same change to the settings, by a maintainer who has a key and by one who has none.
        let mut lines = Vec::new();
        for signer in ["agent-1", "agent-0"] {
            let settings = format!("{MAINTAINED}signers: {{{signer}: \"{}\"}}\n", key.trim());
            commit_settings(&dir, &settings, "")?;
            commit_settings(
                &dir,
                &format!("{settings}squash: true\n"),
                "-c gpg.format=ssh -c user.signingKey=.git/key -c commit.gpgSign=true ",
            )?;
            lines.push(format!("kanban-guard check-range {0}~..{0}", output(&dir, "git rev-parse HEAD")?));
        }
        row(&format!("A step signed with {kind}"), medians([Job::new(&dir, &lines[0]), Job::new(&dir, &lines[1])])?);
    }
    Ok(())
}

fn commit_settings(dir: &Path, settings: &str, git_options: &str) -> Result<()> {
    std::fs::write(dir.join(".kanban-guard.yaml"), settings)?;
    succeed(command(dir, "git add .kanban-guard.yaml"))?;
    succeed(command(dir, &format!("git {git_options}commit -qm Settings")))
}

fn land_settings(dir: &Path, settings: &str) -> Result<()> {
    commit_settings(dir, settings, "")?;
    Job::new(dir, "git push -q").time().map(drop)
}
