//! The desk's addresses, and the fields of a query or a form.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub const STYLE: &str = "/desk.css";
pub const SCRIPT: &str = "/desk.js";
pub const VERSION: &str = "/version";
/// Every form is posted here.
pub const ACT: &str = "/act";
/// The field of every address that has the key.
pub const KEY: &str = "key";

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// An id as a part of an address.
pub fn encoded(id: &str) -> String {
    utf8_percent_encode(id, ENCODED).to_string()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    Inbox,
    Board,
    Flow,
    /// By its id.
    Story(String),
}

impl Route {
    pub fn at(path: &str) -> Option<Self> {
        Some(match path {
            "/" => Self::Inbox,
            "/board" => Self::Board,
            "/flow" => Self::Flow,
            _ => Self::Story(percent_decode_str(path.strip_prefix("/story/")?).decode_utf8().ok()?.into_owned()),
        })
    }

    pub fn path(&self) -> String {
        match self {
            Self::Inbox => "/".to_owned(),
            Self::Board => "/board".to_owned(),
            Self::Flow => "/flow".to_owned(),
            Self::Story(id) => format!("/story/{}", encoded(id)),
        }
    }
}

/// Makes addresses that have the key.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub key: &'a str,
}

impl Addresses<'_> {
    pub fn to(self, place: &Route) -> String {
        self.to_path(&place.path())
    }

    pub fn to_path(self, path: &str) -> String {
        format!("{path}?{KEY}={}", self.key)
    }

    pub fn with_query(self, place: &Route, query: &FormFields) -> String {
        format!("{}?{}", place.path(), query.clone().with(KEY, self.key).encoded())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FormFields(Vec<(String, String)>);

impl FormFields {
    pub fn parse(encoded: &[u8]) -> Self {
        // Browsers send every line break as CR LF.
        let pairs =
            form_urlencoded::parse(encoded).map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n")));
        Self(pairs.collect())
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }

    /// A field that is blank counts as absent.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|(own, _)| own != name);
        self.0.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn only(&self, names: &[&str]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(name, value)| names.contains(&name.as_str()) && !value.is_empty())
                .cloned()
                .collect(),
        )
    }
}
