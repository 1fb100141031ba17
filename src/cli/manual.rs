//! `completions` and `man`.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Cli;
use super::{ExitOutcome, output};
use crate::base::error::{Error, Result};
use crate::model::rules::Rule;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

pub fn completions(args: &CompletionsArgs) -> Result<ExitOutcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "kanban-guard", &mut script);
    // For fish, clap_complete offers nothing for an argument that is not an option.
    if args.shell == Shell::Fish {
        let names: Vec<&str> = Rule::ALL.iter().map(|rule| rule.name()).collect();
        let condition = "__fish_seen_subcommand_from explain";
        script.extend(format!("complete -c kanban-guard -n '{condition}' -f -a '{}'\n", names.join(" ")).bytes());
    }
    // For bash, clap_complete 4.6 spells the hyphen in a binary's name in two ways, so no command's options complete.
    output::to_stdout(&String::from_utf8_lossy(&script).replace("kanban__subcmd__guard", "kanban__guard"))?;
    Ok(ExitOutcome::Accepted)
}

pub fn man() -> Result<ExitOutcome> {
    output::to_stdout(&page().map_err(|error| Error::io("write the man page", error))?)?;
    Ok(ExitOutcome::Accepted)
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
    page.extend(include_bytes!("manual.roff"));
    man.render_version_section(&mut page)?;
    Ok(String::from_utf8_lossy(&page).into_owned())
}

fn subsection(command: &Command) -> io::Result<String> {
    let (man, mut body) = (Man::new(command.clone().override_usage(synopsis(command))), Vec::new());
    man.render_synopsis_section(&mut body)?;
    man.render_description_section(&mut body)?;
    man.render_options_section(&mut body)?;
    let unheaded = |line: &str| format!("{}\n", if line.starts_with(".SH") { ".PP" } else { line });
    let body: String = String::from_utf8_lossy(&body).lines().map(unheaded).collect();
    Ok(format!(".SS {}\n{body}", command.get_name()))
}

/// clap_mangen's own leaves out the options' values.
fn synopsis(command: &Command) -> String {
    let options = command.get_arguments().filter(|arg| !arg.is_positional() && arg.get_id() != "help");
    let words =
        options.map(|option| format!(" [{option}]")).chain(command.get_positionals().map(|arg| format!(" {arg}")));
    format!("kanban-guard {}{}", command.get_name(), words.collect::<String>())
}
