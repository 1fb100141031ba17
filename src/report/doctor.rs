//! What `doctor` found.

use owo_colors::{OwoColorize, Style};

use super::harmless;
use super::human::help;
use crate::install::doctor::{Check, Health};

pub fn render(checks: &[Check]) -> String {
    checks.iter().map(block).collect()
}

fn block(check: &Check) -> String {
    let (label, colour) = match check.health {
        Health::Sound => ("ok", Style::new().green()),
        Health::Weak => ("warning", Style::new().yellow()),
        Health::Broken => ("error", Style::new().red()),
    };
    let mut block = format!("{:<8}{}: {}\n", label.style(colour.bold()), check.topic.bold(), harmless(&check.found));
    block.extend(check.details.iter().map(|line| format!("          {}\n", harmless(line))));
    block.extend(check.help.as_deref().map(help).unwrap_or_default().lines().map(|line| format!("        {line}\n")));
    block
}
