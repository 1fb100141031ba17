//! The catalogue of rules: names, default levels and explanations.

mod catalogue;
mod explain;

pub use catalogue::Rule;
pub use explain::{explanation, reference_page, table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Off,
    Warning,
    Error,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Off];

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

pub struct About {
    pub name: &'static str,
    pub level: Level,
    /// The formats it applies to.
    pub formats: &'static str,
    /// One line, for tables.
    pub summary: &'static str,
    pub when: &'static str,
    pub why: &'static str,
    pub bad: &'static str,
    pub good: &'static str,
}

impl Rule {
    pub fn name(self) -> &'static str {
        self.about().name
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }

    /// What to tell someone who wrote `name` for a rule.
    pub fn advice_for_unknown(name: &str) -> String {
        match crate::words::nearest(name, Self::ALL.iter().map(|rule| rule.name())) {
            Some(meant) => format!("write `{meant}`."),
            None => "`kanban-guard explain` lists the rules.".into(),
        }
    }
}
