//! Adding the work tree's claim to the message of a commit that is being made.

use super::remembered::{BranchClaims, RememberedClaim};
use crate::base::error::Result;
use crate::base::words::clip;
use crate::git::Repo;
use crate::judge::{Context, Guard, Invocation, PendingCommit, Verdict, within_limits};
use crate::model::rules::Level;
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine, OVERRIDE_KEY};

/// What a commit's work is stamped with.
#[derive(Default)]
struct Choice {
    claim: Option<ClaimLine>,
    /// Which claim was taken, where the branch and the work tree have different ones.
    note: Option<String>,
}

/// Stamps `message` and judges it. It also gives a note for the user, if it had two claims to choose from.
pub fn commit_msg(
    guard: &Guard<'_>,
    invocation: &Invocation,
    message: &mut Vec<u8>,
) -> Result<(Verdict, Option<String>)> {
    let mut note = None;
    let verdict = within_limits(|| {
        let Some(pending) = PendingCommit::for_message(guard, invocation)? else { return Ok(Verdict::default()) };
        let (repo, is_merge, has_work) = (guard.repo, pending.is_merge(), pending.has_work(guard)?);
        let (mut remembered, mut branches) = (RememberedClaim::load(repo)?, BranchClaims::load(repo)?);
        let choice = pending.inspect(guard, |context| {
            let is_claiming = remembered.follow(context, is_merge, has_work)?;
            let branch = repo.branch_in_hand()?.filter(|branch| Some(branch) != context.scope.branch.as_ref());
            if let Some(branch) = branch.as_ref().filter(|_| is_claiming) {
                branches.set(branch, None);
            }
            match has_work && pending.settings().stamp {
                true => choose(repo, context, branch, remembered.clone().into_claim(), &mut branches),
                false => Ok(Choice::default()),
            }
        })?;
        let choice = choice.unwrap_or_default();
        note = choice.note;
        stamp(repo, message, choice.claim, invocation);
        let mut verdict = pending.judge(guard, &String::from_utf8_lossy(message))?;
        // `pre-commit` has shown a merge's warnings already.
        verdict.findings.retain(|finding| finding.level == Level::Error || !(is_merge && invocation.ran_pre_commit));
        if verdict.is_accepted() {
            remembered.save(repo)?;
            branches.save(repo)?;
        }
        Ok(verdict)
    })?;
    Ok((verdict, note))
}

/// The branch's own claim while that is current, else the work tree's `latest`. `branch` is none on the board branch.
fn choose(
    repo: &Repo,
    context: &Context<'_>,
    branch: Option<String>,
    latest: Option<ClaimLine>,
    branches: &mut BranchClaims,
) -> Result<Choice> {
    let Some(branch) = branch else { return Ok(Choice { claim: latest, note: None }) };
    let choice = match (branches.differing(repo, context, &branch, latest.as_ref())?, latest) {
        (Some((own, true)), latest) => {
            let note = latest.map(|latest| {
                let (own, latest) = (clip(&own.item), clip(&latest.item));
                format!(
                    "stamped with {own}, the claim of the branch {branch}. \
                     For work on {latest}, start a new branch or run `kanban-guard adopt {latest}`."
                )
            });
            Choice { claim: Some(own), note }
        }
        (Some((own, false)), Some(latest)) if own.item != latest.item => {
            let (own, item) = (clip(&own.item), clip(&latest.item));
            let note = format!("stamped with {item}, because the claim of the branch {branch} on {own} is over.");
            Choice { claim: Some(latest), note: Some(note) }
        }
        (_, latest) => Choice { claim: latest, note: None },
    };
    branches.set(&branch, choice.claim.clone());
    Ok(choice)
}

fn stamp(repo: &Repo, message: &mut Vec<u8>, claim: Option<ClaimLine>, invocation: &Invocation) {
    let text = String::from_utf8_lossy(message).into_owned();
    let mark = repo.config("core.commentString").or_else(|| repo.config("core.commentChar"));
    let mark = mark.as_deref().filter(|mark| *mark != "auto").unwrap_or("#");
    // The text that git offers for editing starts with a blank line.
    let keeps_comments = invocation.is_unedited && !text.starts_with('\n');
    let mark = if keeps_comments { "" } else { mark };
    // Git aborts the commit if nothing was added to its template, and a stamp would count as an addition.
    if invocation.template.as_ref().is_some_and(|template| trailers::is_untouched(&text, template, mark)) {
        return;
    }
    let lines = || trailers::values(&text, CLAIM_KEY).filter_map(ClaimLine::parse);
    // An amend does not make one item's work another's.
    let is_named =
        |claim: &ClaimLine| lines().any(|line| line.names(claim) || invocation.amends && line.item != claim.item);
    let claim = claim.filter(|claim| !is_named(claim)).map(|claim| claim.to_string());
    let lifting = invocation
        .override_line
        .as_ref()
        .filter(|line| !trailers::values(&text, OVERRIDE_KEY).any(|known| known == *line));
    for trailer in claim.into_iter().chain(lifting.map(|line| format!("{OVERRIDE_KEY}: {line}"))) {
        let stamped = trailers::with_trailer(message, &trailer, mark);
        let stays_empty = stamped == *message && invocation.allows_empty_message;
        *message = if stays_empty { [trailer.as_bytes(), b"\n", message].concat() } else { stamped };
    }
}
