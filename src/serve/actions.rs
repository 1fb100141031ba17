//! From a form to an action, and what came of it for the page that follows.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use anstream::adapter::strip_str;

use super::{Desk, locked};
use crate::act::review::{Closing, WorkOptions};
use crate::act::{self, Ending, Options, Outcome, Request, Target};
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::action::{Action, Proof};
use crate::model::planning::{Assignment, FieldEdits, NewItem};
use crate::report::desk::FormReply;
use crate::report::desk::address::FormFields;
use crate::report::desk::forms::Button;
use crate::report::outcome::{complaints, result};

const REPLIES_KEPT: usize = 64;

#[derive(Default)]
pub struct Replies {
    /// Held while an action runs, so that the second of a double click finds the reply to the first.
    acting: Mutex<()>,
    latest: Mutex<VecDeque<Arc<FormReply>>>,
}

impl Replies {
    pub fn get(&self, token: &str) -> Option<Arc<FormReply>> {
        self.find(|reply| reply.token == token)
    }

    /// An error means that no page of the desk sent this form.
    pub fn perform_once(&self, desk: &Desk, form: FormFields) -> Result<Arc<FormReply>> {
        let button = form.get("do").and_then(Button::named).ok_or_else(|| missing("do"))?;
        let _turn = locked(&self.acting);
        if let Some(reply) = self.find(|reply| reply.form == form) {
            return Ok(reply);
        }
        let (target, expect) = match button {
            Button::New => (Target::Board, None),
            _ => (Target::Named(required(&form, "id")?), Some(required(&form, "expect")?)),
        };
        let mut outcome = match action(button, &form) {
            Ok(action) => {
                let remark = form.get("remark").map(str::to_owned);
                let request = Request { action, target, board: desk.board.clone(), handle: None, remark };
                // The person's checkout is not what they are looking at.
                let options = Options { timeout: desk.timeout, updates_checkout: false, ..Options::default() };
                let closing = match button {
                    Button::Merge => Some(Closing::Merge),
                    Button::MergeLater => Some(Closing::MergeLater),
                    _ => None,
                };
                let work = WorkOptions { verify: desk.verify.clone(), expect, closing, record: None };
                act::plan_with(&desk.session, &request, &work, &options)
            }
            Err(error) => Outcome::failed(error),
        };
        if let Ending::Failed(error) = &mut outcome.ending
            && error.kind == ErrorKind::Changed
        {
            *error = Error::new(error.kind, "the story has changed since you read it")
                .hint("nothing was done. Here it is as it stands now.");
        }
        let words = strip_str(&(result(&outcome) + &complaints(&outcome))).to_string();
        let reply = Arc::new(FormReply { token: format!("{:016x}", fastrand::u64(..)), form, outcome, words });
        let mut latest = locked(&self.latest);
        latest.truncate(REPLIES_KEPT - 1);
        latest.push_front(Arc::clone(&reply));
        Ok(reply)
    }

    fn find(&self, is_it: impl Fn(&FormReply) -> bool) -> Option<Arc<FormReply>> {
        locked(&self.latest).iter().find(|reply| is_it(reply)).cloned()
    }
}

fn action(button: Button, form: &FormFields) -> Result<Action> {
    let owned = |name: &str| form.get(name).map(str::to_owned);
    Ok(match button {
        Button::Accept | Button::Merge | Button::MergeLater => Action::Accept,
        Button::Reject if form.get("remark").is_none() => return Err(Error::usage("whoever goes on needs a reason")),
        Button::Reject => Action::Reject { release: false },
        Button::Unblock => Action::Unblock,
        Button::Release => Action::Release,
        Button::Move => Action::Move { to: required(form, "to")?, proof: Proof::default(), superseded_by: None },
        Button::Set => {
            let assignment = |key: &str| Assignment { key: key.to_owned(), value: owned(key).unwrap_or_default() };
            Action::Set(FieldEdits {
                fields: vec![assignment("priority"), assignment("points")],
                ..FieldEdits::default()
            })
        }
        Button::New => {
            let points = form.get("points").map(str::parse).transpose();
            let criteria = form.get("criteria").unwrap_or_default().lines().map(str::trim);
            Action::New(Box::new(NewItem {
                title: required(form, "title")?,
                story: owned("story"),
                criteria: criteria.filter(|line| !line.is_empty()).map(str::to_owned).collect(),
                priority: owned("priority"),
                points: points.map_err(|_| Error::usage("the points are no whole number"))?,
                ..NewItem::default()
            }))
        }
    })
}

fn required(form: &FormFields, name: &str) -> Result<String> {
    form.get(name).map(str::to_owned).ok_or_else(|| missing(name))
}

fn missing(name: &str) -> Error {
    Error::usage(format!("the form has no `{name}`"))
}
