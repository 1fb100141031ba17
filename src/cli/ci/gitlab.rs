//! The variables of a GitLab CI job.

use super::{CiEvent, SquashMessage, SquashSource, Trigger, commit_id};
use crate::cli::session::variable;
use crate::git::Person;

pub fn event() -> Option<Trigger> {
    let commit = |name: &str| commit_id(variable(name));
    let target = variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
    let base = commit("CI_MERGE_REQUEST_TARGET_BRANCH_SHA").or_else(|| commit("CI_MERGE_REQUEST_DIFF_BASE_SHA"));
    let change = if target.is_some() || base.is_some() {
        CiEvent::Proposal { target, base }
    } else if variable("CI_COMMIT_BEFORE_SHA").is_none() {
        return None;
    } else if variable("CI_COMMIT_TAG").is_some() {
        CiEvent::Tag
    } else {
        let branch = variable("CI_COMMIT_BRANCH").or_else(|| variable("CI_COMMIT_REF_NAME"));
        CiEvent::Push { branch, before: commit("CI_COMMIT_BEFORE_SHA") }
    };
    // In a merged-results pipeline, the job's own commit is a trial merge by GitLab.
    let head = commit("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|| commit("CI_COMMIT_SHA"));
    // No variable names who opened the request. Whoever started the pipeline is the nearest, and usually the same.
    let starter = variable("GITLAB_USER_NAME").zip(variable("GITLAB_USER_EMAIL"));
    let request = SquashSource {
        opener: starter.map(|(name, email)| Person { name, email }),
        title: variable("CI_MERGE_REQUEST_TITLE").unwrap_or_default(),
        usual_message: SquashMessage::Title,
    };
    Some(Trigger { change, head, default_branch: variable("CI_DEFAULT_BRANCH"), request: Some(request) })
}
