//! The catalogue as text, for `explain` and for the rules page.

use crate::model::rules::Rule;

/// One line a rule.
pub fn table() -> String {
    let row = |rule: &Rule| format!("{:<23} {:<8} {}\n", rule.name(), rule.about().level.name(), rule.about().summary);
    Rule::ALL.iter().map(row).collect()
}

/// Markdown that reads well on a terminal too.
pub fn explanation(rule: Rule) -> String {
    let about = rule.about();
    format!(
        "## {}\n\n{}. Default level: {}. Formats: {}.\n\n{}\n\n{}\n\n- Breaks it: {}\n- Passes: {}\n",
        about.name,
        about.summary,
        about.level.name(),
        about.formats,
        wrap(about.when),
        wrap(about.why),
        about.bad,
        about.good,
    )
}

/// The whole of `docs/rules.md`.
pub fn reference_page() -> String {
    let mut page = String::from(
        "# Rules\n\n`kanban-guard explain --all` writes this page; `kanban-guard explain RULE` prints one entry. \
         The `rules`\n[setting](settings.md) changes a level.\n\n| Rule | Level | Meaning |\n|---|---|---|\n",
    );
    for about in Rule::ALL.iter().map(|rule| rule.about()) {
        page += &format!("| [`{0}`](#{0}) | {1} | {2} |\n", about.name, about.level.name(), about.summary);
    }
    page.extend(Rule::ALL.iter().map(|rule| format!("\n{}", explanation(*rule))));
    page
}

fn wrap(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < 100) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
