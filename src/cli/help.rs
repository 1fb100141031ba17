//! `--help`: the commands in groups, and an example for each. It is put together only when help is asked for.

use clap::error::ErrorKind;
use clap::{Command, CommandFactory, Parser};

use super::args::Cli;

/// Each command, as the line that is its example.
const GROUPS: [(&str, &[&str]); 7] = [
    (
        "Work on an item",
        &[
            "claim --type bug",
            "heartbeat --if-due",
            "note -m 'The parser is done' --tick 1,2",
            "move --to in-review --tick all --evidence '12 tests pass'",
            "review WB-014 --stat",
            "accept WB-014 --merge",
            "reject WB-014 -m 'Sunday is missing'",
            "release -m 'Out of time'",
            "block --owner lead --action 'Choose CSV or PDF'",
            "unblock WB-014 -m CSV",
            "reclaim WB-014",
            "salvage WB-014",
            "adopt WB-014 --from salvage/WB-014-3f9c2ab410",
        ],
    ),
    (
        "Plan",
        &[
            "new 'Export the weekly report' --points 3 --criterion 'It lists every order' --status ready",
            "set WB-014 priority=P1 depends_on=WB-009",
            "edit WB-014",
            "capture 'Reports could go out by mail'",
            "sprint add 2026-S01 WB-014",
            "render --check",
        ],
    ),
    (
        "Read",
        &["list --ready", "show WB-014", "log WB-014", "status", "wait --for 2h", "report --html flow.html", "serve"],
    ),
    (
        "Run agents",
        &[
            "fleet --agents agent-a,agent-b --max-time 2h -- ./agent.sh",
            "run --as agent-a --worktree ../agent-a -- ./agent.sh",
            "clean --remote",
            "mcp",
        ],
    ),
    ("Check", &["check", "check-range origin/main..HEAD", "audit", "repair 3f9c2ab", "explain stale-generation"]),
    ("Set up", &["init", "install", "uninstall", "doctor", "completions bash", "man"]),
    (
        "Called by git",
        &[
            "pre-commit",
            "prepare-commit-msg .git/COMMIT_EDITMSG",
            "commit-msg .git/COMMIT_EDITMSG",
            "pre-push origin",
            "pre-receive",
            "merge-file %O %A %B",
        ],
    ),
];

/// Reads the command line. For help or bad usage, it prints and exits.
pub fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            with_groups_and_examples().try_get_matches().err().unwrap_or(error).exit()
        }
        _ => error.exit(),
    })
}

fn with_groups_and_examples() -> Command {
    let mut top = Cli::command();
    top.build();
    let (heading, literal) = (*top.get_styles().get_header(), *top.get_styles().get_literal());
    let mut listing = String::new();
    for (group, examples) in GROUPS {
        let mut lines = String::new();
        for example in examples {
            let name = name_in(example);
            let Some(command) = top.find_subcommand(name) else { continue };
            lines +=
                &format!("  {literal}{name:<12}{literal:#} {}\n", command.get_about().cloned().unwrap_or_default());
            let remark = command.get_after_help().map(|text| format!("\n\n{text}")).unwrap_or_default();
            let after = format!("{heading}Example:{heading:#}\n  kanban-guard {example}{remark}");
            top = top.mut_subcommand(name, |command| command.after_help(after));
        }
        listing.extend((!lines.is_empty()).then(|| format!("{heading}{group}:{heading:#}\n{lines}\n")));
    }
    top.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}\n\n\
         `kanban-guard COMMAND --help` gives a command's options and an example.{{after-help}}"
    ))
}

fn name_in(example: &str) -> &str {
    example.split(' ').next().unwrap_or(example)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_do_not_replace_the_summary_of_their_command() {
        let built = with_groups_and_examples();
        for command in Cli::command().get_subcommands() {
            assert_eq!(built.find_subcommand(command.get_name()).unwrap().get_about(), command.get_about());
        }
    }

    #[test]
    fn every_command_has_a_group_and_an_example_that_parses() {
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let mut examples = GROUPS.iter().flat_map(|(_, examples)| *examples);
            let example = examples
                .find(|example| name_in(example) == command.get_name())
                .unwrap_or_else(|| panic!("{command} has no example"));
            let words = shlex::split(&format!("kanban-guard {example}")).unwrap();
            assert_eq!(Cli::try_parse_from(words).err().map(|error| error.to_string()), None);
        }
    }
}
