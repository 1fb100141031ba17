//! The user's verify command. It may run for an hour, so it runs between two transactions and never inside one:
//!
//! ```text
//! dry run: would all else pass, and on which commit? -> the command -> the transaction, if that commit still holds
//! ```

use std::cell::RefCell;

use super::shell::{Failure, run_on};
use super::{Case, Ruling};
use crate::act::notes::{Note, WorkNote};
use crate::act::{Ending, Landed, Options, Outcome, Plan, Session, transact};
use crate::base::error::{Error, Result};
use crate::base::words::clip;
use crate::git::{Oid, short};
use crate::model::finding::ExcerptLine;
use crate::model::rules::{Level, Rule};
use crate::snapshot::differ_in_work;

pub const VERIFY_VARIABLE: &str = "KANBAN_GUARD_VERIFY";
/// How often the command is run again because the code has changed under it.
const MOST_ROUNDS: usize = 3;

/// A commit that must pass.
#[derive(Debug, Clone)]
pub struct Verification {
    pub item: String,
    pub commit: Oid,
    /// The work that it merges, if it is no hand-in.
    pub merges: Option<Oid>,
}

pub struct Verifier {
    command: Option<String>,
    done: RefCell<Vec<(Verification, Option<Failure>)>>,
    wanted: RefCell<Vec<Verification>>,
}

impl Verifier {
    pub fn new(command: Option<&str>) -> Self {
        Self { command: command.map(str::to_owned), done: RefCell::default(), wanted: RefCell::default() }
    }
}

/// As [`transact`], for a planner whose cases use `verifier`. `keep_lease` is called with an id while its command runs.
pub fn transact_verified(
    session: &Session,
    options: &Options,
    verifier: &Verifier,
    keep_lease: &dyn Fn(&str),
    planner: &mut dyn FnMut(&Landed<'_>) -> Result<Plan>,
) -> Outcome {
    let Some(command) = &verifier.command else { return transact(session, options, planner) };
    let mut attempts = 0;
    for round in 0..=MOST_ROUNDS {
        let dry_run = options.dry_run || round == 0;
        let mut outcome = transact(session, &Options { dry_run, ..*options }, &mut |landed| {
            verifier.wanted.take();
            let plan = planner(landed)?;
            Ok(if dry_run || verifier.wanted.borrow().is_empty() { plan } else { Plan::Refused(Vec::new()) })
        });
        attempts += outcome.attempts;
        let wanted = verifier.wanted.take();
        if options.dry_run && !wanted.is_empty() {
            outcome.notes.push(Note::Work(WorkNote::NotVerified));
        }
        let is_over =
            if dry_run { !outcome.is_ok() } else { wanted.is_empty() || !matches!(outcome.ending, Ending::Refused) };
        if options.dry_run {
            return outcome;
        }
        if is_over {
            return Outcome { attempts, diff: Vec::new(), ..outcome };
        }
        for check in wanted.into_iter().take_while(|_| round < MOST_ROUNDS) {
            match run_on(session, command, &check, &|| keep_lease(&check.item)) {
                Ok(failure) => verifier.done.borrow_mut().push((check, failure)),
                Err(error) => return Outcome { attempts, ..Outcome::failed(error) },
            }
        }
    }
    let error = Error::usage(format!("the code changed each of the {MOST_ROUNDS} times that it was being verified"));
    Outcome { attempts, ..Outcome::failed(error.hint("nothing has landed. Try again when it is quieter.")) }
}

impl Case<'_> {
    /// Takes the command's result into the ruling. If it has not run on this code yet, the verifier learns that it must.
    pub(super) fn verify(&self, check: Verification, ruling: &mut Ruling) -> Result<()> {
        let Some(command) = self.verifier.command.as_deref().map(without_values) else { return Ok(()) };
        let tree = |commit: Oid| self.landed.guard.tip(commit).map(|tip| tip.tree);
        for (done, failure) in self.verifier.done.borrow().iter() {
            // Heartbeats move the default branch all the time, and change no code.
            if done.merges != check.merges
                || differ_in_work(self.landed.reader, tree(done.commit)?, tree(check.commit)?)?
            {
                continue;
            }
            let code = match check.merges {
                Some(work) => format!("{} merged into {}", short(work), clip(self.code.branch)),
                None => short(check.commit),
            };
            let Some(Failure { how, last_lines }) = failure else {
                ruling.verified = Some(format!("Verified: `{command}` passed on {code}."));
                return Ok(());
            };
            let is_lenient = self.landed.settings.level(Rule::VerifyFailed) < Level::Error;
            let help = match check.merges {
                _ if is_lenient => "the settings let this pass, and the evidence does not say that it was verified.",
                Some(_) => "nothing has landed. If the work is at fault, send it back with `kanban-guard reject`.",
                None => "nothing has landed. Mend it, commit, push, and hand in again.",
            };
            let mut finding = self.finding(Rule::VerifyFailed, format!("`{command}` {how} on {code}"), help);
            finding.excerpt = last_lines.iter().cloned().map(ExcerptLine::Unchanged).collect();
            ruling.findings.push(finding);
            return Ok(());
        }
        self.verifier.wanted.borrow_mut().push(check);
        Ok(())
    }
}

/// The command as the board may show it. A variable that it sets may hold a key.
fn without_values(command: &str) -> String {
    let Some(words) = shlex::split(command) else { return clip(command.split_whitespace().next().unwrap_or_default()) };
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let mut shown = command.to_owned();
    for (name, value) in words.iter().filter_map(|word| word.split_once('=')) {
        if is_name(name) && !value.is_empty() {
            for quote in ["'", "\"", ""] {
                shown = shown.replace(&format!("{name}={quote}{value}{quote}"), &format!("{name}=…"));
            }
        }
    }
    clip(&shown.replace('`', "'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_of_variables_stay_off_the_board() {
        assert_eq!(without_values("KEY='a b' DB=x npm test --shard=1"), "KEY=… DB=… npm test --shard=1");
    }
}
