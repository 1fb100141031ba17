//! `completions` and `man`.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Cli;
use super::{Outcome, output};
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

pub fn completions(args: &CompletionsArgs) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "kanban-guard", &mut script);
    // For bash, clap_complete 4.6 spells the hyphen in a binary's name in two ways, so no command's options complete.
    output::to_stdout(&String::from_utf8_lossy(&script).replace("kanban__subcmd__guard", "kanban__guard"))?;
    Ok(Outcome::Accepted)
}

pub fn man() -> Result<Outcome> {
    output::to_stdout(&page().map_err(|error| Error::io("write the man page", error))?)?;
    Ok(Outcome::Accepted)
}

/// One page for all commands, where clap_mangen would refer to a page for each.
fn page() -> io::Result<String> {
    let mut top = Cli::command().disable_help_subcommand(true);
    top.build();
    let (man, mut page) = (Man::new(top.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for command in top.get_subcommands() {
        write!(page, "{}", subsection(command)?)?;
    }
    writeln!(page, ".SH EXIT STATUS\n0 accepted, 1 refused, 2 could not judge.")?;
    man.render_version_section(&mut page)?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

fn subsection(command: &Command) -> io::Result<String> {
    let (man, mut body) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut body)?;
    man.render_description_section(&mut body)?;
    man.render_options_section(&mut body)?;
    let unheaded = |line: &str| format!("{}\n", if line.starts_with(".SH") { ".PP" } else { line });
    let body: String = String::from_utf8_lossy(&body).lines().map(unheaded).collect();
    Ok(format!(".SS {}\n{body}", command.get_name()))
}
