//! The event of a GitHub Actions job.

use serde_json::Value;

use super::{CiEvent, SquashMessage, SquashSource, Trigger, commit_id};
use crate::base::error::{Error, Result};
use crate::cli::session::variable;
use crate::git::Person;

pub fn event() -> Result<Option<Trigger>> {
    let Some((name, path)) = variable("GITHUB_EVENT_NAME").zip(variable("GITHUB_EVENT_PATH")) else { return Ok(None) };
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::io(format_args!("read the {name} event in {path}"), cause).hint("name a range, such as `main..HEAD`.")
    };
    let bytes = std::fs::read(&path).map_err(|error| unreadable(&error))?;
    let payload: Value = serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
    let text = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let required = |pointer: &str| text(pointer).ok_or_else(|| unreadable(&format_args!("it has no {pointer}")));
    let (change, head) = match name.as_str() {
        "push" => {
            let (pushed, after) = (text("/ref"), commit_id(Some(required("/after")?)));
            let branch = pushed.as_ref().and_then(|name| name.strip_prefix("refs/heads/")).map(str::to_owned);
            if after.is_none() {
                (CiEvent::Deletion, None)
            } else if pushed.is_some() && branch.is_none() {
                (CiEvent::Tag, None)
            } else {
                (CiEvent::Push { branch, before: commit_id(text("/before")) }, after)
            }
        }
        // The job checks out a trial merge by GitHub, which is nobody's work.
        _ if name.starts_with("pull_request") => (
            CiEvent::Proposal {
                target: text("/pull_request/base/ref"),
                base: commit_id(text("/pull_request/base/sha")),
            },
            Some(required("/pull_request/head/sha")?),
        ),
        // `base_sha` is only the entry ahead in the queue, which has not landed and may never be judged by itself.
        "merge_group" => {
            let target = text("/merge_group/base_ref").map(|name| name.trim_start_matches("refs/heads/").to_owned());
            let base = commit_id(text("/merge_group/base_sha")).filter(|_| target.is_none());
            (CiEvent::Proposal { target, base }, Some(required("/merge_group/head_sha")?))
        }
        _ => (CiEvent::None, None),
    };
    let request = (name != "merge_group").then(|| SquashSource {
        opener: payload.pointer("/pull_request/user").and_then(person),
        title: text("/pull_request/title").unwrap_or_default(),
        usual_message: SquashMessage::Commits,
    });
    Ok(Some(Trigger { change, head, default_branch: text("/repository/default_branch"), request }))
}

/// An event has no name or address for a user, so the login and the private address stand in.
fn person(user: &Value) -> Option<Person> {
    let login = user.get("login")?.as_str()?;
    let number = user.get("id").and_then(Value::as_u64).map(|id| format!("{id}+")).unwrap_or_default();
    Some(Person { name: login.to_owned(), email: format!("{number}{login}@users.noreply.github.com") })
}
