//! Hosted forges: a board branch of its own, signatures and the audit.

mod audit;
mod moving;
mod new_items;
mod own_branch;
mod signatures;

use crate::support::llm::{FIXTURE, SETTINGS};
use crate::support::{Checkout, Forge, Ran};

const LEAD: &str = "maintainers: [lead]\n";

/// Makes a key with ssh-keygen, and gives the line of its `.pub` file.
fn new_key(forge: &Forge, name: &str, options: &[&str]) -> String {
    let mut keygen = forge.command("ssh-keygen", forge.home(), "lead");
    Ran::of(keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", "laptop", "-f", name]).args(options)).ok();
    std::fs::read_to_string(forge.home().join(format!("{name}.pub"))).unwrap().trim().to_owned()
}

/// A clone by `who`, in which git signs with the key `name`.
fn signing<'a>(forge: &'a Forge, who: &str, name: &str) -> Checkout<'a> {
    let checkout = forge.checkout(who);
    checkout.run(&format!(
        "git config gpg.format ssh; git config user.signingKey \"$HOME/{name}\"; git config commit.gpgSign true"
    ));
    checkout
}

/// Code on `main`, and the board with these settings on `kanban`.
fn with_own_branch(settings: &str) -> Forge {
    let forge = Forge::new();
    forge.seed(&[("src/app.txt", "app\n"), (SETTINGS, "branch: kanban\n")]);
    let lead = forge.checkout("lead");
    lead.run("git checkout -q --orphan kanban; git rm -qrf .");
    for (path, text) in FIXTURE {
        lead.write(path, text);
    }
    lead.write(SETTINGS, settings).commit("Start the board").push_to("kanban").ok();
    forge
}

fn on_board<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    let checkout = forge.checkout(who);
    checkout.run("git checkout -q kanban");
    checkout
}
