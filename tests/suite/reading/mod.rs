//! The commands that read the landed board.

mod figures;
mod flow;
mod list;
mod log;

use serde_json::Value;

use crate::support::llm::{path, story};
use crate::support::{Checkout, Forge};

type Fields<'a> = &'a [(&'a str, &'a str)];

/// The fixture board, overlaid with these stories and other files.
fn board(stories: &[(&str, Fields<'_>)], others: Fields<'_>) -> Forge {
    let stories: Vec<(String, String)> = stories.iter().map(|(id, fields)| (path(id), story(id, fields))).collect();
    let files = stories.iter().map(|(path, text)| (path.as_str(), text.as_str())).chain(others.iter().copied());
    Forge::llm(&files.collect::<Vec<_>>())
}

#[track_caller]
fn ask(who: &Checkout<'_>, command: &str) -> Value {
    who.guard(&command.split(' ').chain(["--format=json"]).collect::<Vec<_>>()).ok().json()
}

/// The value under `key` in each entry of a list, with spaces between them.
fn column(list: &Value, key: &str) -> String {
    let texts = list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap_or("-"));
    texts.collect::<Vec<_>>().join(" ")
}
