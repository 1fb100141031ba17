//! One request about several items, as in `3,4,7`.

use super::{Request, Target};
use crate::act::{Landed, Session};
use crate::model::action::Action;
use crate::snapshot::find_item;

/// A request for each id that `request` names.
pub fn one_for_each(session: &Session, request: &Request) -> Vec<Request> {
    let takes_several =
        matches!(request.action, Action::Set(_) | Action::Move { .. } | Action::Accept | Action::Reject { .. });
    let mut ids: Vec<&str> = Vec::new();
    if let Target::Named(typed) = &request.target
        && takes_several
        && typed.contains(',')
        && !is_one_id(session, request, typed)
    {
        for id in typed.split(',').map(str::trim) {
            if !id.is_empty() && !ids.contains(&id) {
                ids.push(id);
            }
        }
    }
    if ids.is_empty() {
        return vec![request.clone()];
    }
    ids.into_iter().map(|id| Request { target: Target::Named(id.to_owned()), ..request.clone() }).collect()
}

/// Where ids are file names, one may have a comma.
fn is_one_id(session: &Session, request: &Request, typed: &str) -> bool {
    let find = |landed: &Landed<'_>| find_item(&landed.boards(request.board.as_deref())?, typed).map(drop);
    session.with_guard(|guard| Landed::with(guard, find)).is_ok()
}
