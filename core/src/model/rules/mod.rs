//! The catalogue of rules: names, default levels and explanations.

mod catalogue;

pub use catalogue::Rule;

use crate::base::words::clip;
use crate::document::typed::objection;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warning,
    Error,
}

impl Level {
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
        match crate::base::words::nearest(name, Self::ALL.iter().map(|rule| rule.name())) {
            Some(meant) => format!("write `{meant}`."),
            None => "`kanban-guard explain` lists the rules.".into(),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Rule {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let name = String::deserialize(source)?;
        let unknown = || objection(format_args!("there is no rule `{}`", clip(&name)), Self::advice_for_unknown(&name));
        Self::named(&name).ok_or_else(|| serde::de::Error::custom(unknown()))
    }
}
