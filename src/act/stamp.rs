//! Adding the work tree's claim to the message of a commit that is being made.

use super::RememberedClaim;
use crate::base::error::Result;
use crate::judge::{Guard, Invocation, PendingCommit, Verdict, within_limits};
use crate::model::rules::Level;
use crate::model::trailers::{self, CLAIM_KEY, ClaimLine, OVERRIDE_KEY};

/// Stamps `message` and judges it.
pub fn commit_msg(guard: &Guard<'_>, invocation: &Invocation, message: &mut Vec<u8>) -> Result<Verdict> {
    within_limits(|| {
        let Some(pending) = PendingCommit::for_message(guard, invocation)? else { return Ok(Verdict::default()) };
        let (is_merge, mut remembered) = (pending.is_merge(), RememberedClaim::load(guard.repo)?);
        let claim = pending.inspect(guard, |context| remembered.follow(context, is_merge))?.flatten();
        stamp(guard, message, claim.filter(|_| pending.settings().stamp && !is_merge), invocation);
        let mut verdict = pending.judge(guard, &String::from_utf8_lossy(message))?;
        // `pre-commit` has shown a merge's warnings already.
        verdict.findings.retain(|finding| finding.level == Level::Error || !(is_merge && invocation.ran_pre_commit));
        if verdict.is_accepted() {
            remembered.save(guard.repo)?;
        }
        Ok(verdict)
    })
}

fn stamp(guard: &Guard<'_>, message: &mut Vec<u8>, claim: Option<ClaimLine>, invocation: &Invocation) {
    let text = String::from_utf8_lossy(message).into_owned();
    let is_named = |claim: &ClaimLine| {
        trailers::values(&text, CLAIM_KEY).filter_map(ClaimLine::parse).any(|line| {
            let is_same_claim =
                line.generation == claim.generation && (line.claim.is_none() || line.claim == claim.claim);
            // An amend does not make one item's work another's.
            if line.item == claim.item { is_same_claim } else { invocation.amends }
        })
    };
    let claim = claim.filter(|claim| !is_named(claim)).map(|claim| claim.to_string());
    let lifting = invocation
        .override_line
        .as_ref()
        .filter(|line| !trailers::values(&text, OVERRIDE_KEY).any(|known| known == *line));
    let mark = guard
        .repo
        .config("core.commentString")
        .or_else(|| guard.repo.config("core.commentChar"))
        .filter(|mark| mark != "auto");
    // The text that git offers for editing starts with a blank line.
    let keeps_comments = invocation.is_unedited && !text.starts_with('\n');
    let mark = if keeps_comments { "" } else { mark.as_deref().unwrap_or("#") };
    for trailer in claim.into_iter().chain(lifting.map(|line| format!("{OVERRIDE_KEY}: {line}"))) {
        *message = trailers::with_trailer(message, &trailer, mark);
    }
}
