//! Adding the claim in hand, and the agent that acts, to the message of a commit that is being made.
//!
//! Git runs `commit-msg` for no revert, cherry-pick, rebase or `commit --no-verify`, so `prepare-commit-msg` stamps those.

use std::collections::HashSet;

use super::claims::{InHand, Memory, Workplace, follow_commit};
use crate::base::error::Result;
use crate::git::{Oid, Repo};
use crate::judge::{Guard, Invocation, PendingCommit, Verdict, apply_levels, within_limits};
use crate::model::finding::Finding;
use crate::model::rules::Level;
use crate::model::trailers::{self, AGENT_KEY, ClaimLine, OVERRIDE_KEY};

/// Judges the index, as the agent that acts here.
pub fn pre_commit(guard: &Guard<'_>, invocation: &Invocation) -> Result<Verdict> {
    within_limits(|| {
        let Some(pending) = PendingCommit::for_files(guard, invocation)? else { return Ok(Verdict::default()) };
        // `commit-msg` reports a damaged file.
        let memory = Memory::load(guard.repo).ok().filter(Memory::has_agent);
        let agent = match memory {
            Some(memory) => pending
                .inspect(guard, "", |context| Workplace::of_commit(guard.repo, context, guard.agent)?.agent(&memory))?
                .flatten(),
            None => guard.agent.map(str::to_owned),
        };
        // A revert's message is ready before the hook runs, and its remedy differs.
        let subject = if guard.repo.commit_in_progress("REVERT_HEAD").is_some() { "Revert \"\"" } else { "" };
        let lines: Vec<String> = other_lines(agent.as_deref(), invocation).collect();
        pending.judge(guard, &format!("{subject}\n\n{}\n", lines.join("\n")))
    })
}

/// Stamps `message` if `commit-msg` may not get to. It refuses nothing.
pub fn prepare_commit_msg(guard: &Guard<'_>, invocation: &Invocation, message: &mut Vec<u8>) -> Result<()> {
    let Some(pending) = PendingCommit::for_message(guard, invocation)? else { return Ok(()) };
    let mut memory = Memory::load(guard.repo)?;
    stamp(guard, &pending, invocation, &mut memory, message)?;
    memory.save()
}

/// Stamps `message` and judges it.
pub fn commit_msg(guard: &Guard<'_>, invocation: &Invocation, message: &mut Vec<u8>) -> Result<Verdict> {
    within_limits(|| {
        let Some(pending) = PendingCommit::for_message(guard, invocation)? else { return Ok(Verdict::default()) };
        let mut memory = Memory::load(guard.repo)?;
        let objection = stamp(guard, &pending, invocation, &mut memory, message)?;
        let mut verdict =
            Verdict { findings: apply_levels(pending.settings(), Vec::from_iter(objection)), ..Verdict::default() };
        if verdict.is_accepted() {
            let unclear = std::mem::take(&mut verdict.findings);
            verdict = pending.judge(guard, &String::from_utf8_lossy(message))?;
            verdict.findings.extend(unclear);
        }
        if pending.is_merge() && invocation.runs_hooks {
            // `pre-commit` has shown a merge's warnings already.
            verdict.findings.retain(|finding| finding.level == Level::Error);
        }
        if verdict.is_accepted() {
            memory.save()?;
        }
        Ok(verdict)
    })
}

/// Gives the objection if the guard cannot tell which claim the work belongs to. It then stamps both.
fn stamp(
    guard: &Guard<'_>,
    pending: &PendingCommit<'_>,
    invocation: &Invocation,
    memory: &mut Memory<'_>,
    message: &mut Vec<u8>,
) -> Result<Option<Finding>> {
    let repo = guard.repo;
    let written: Vec<ClaimLine> = trailers::claim_lines(&String::from_utf8_lossy(message)).collect();
    let is_copy = match Remake::of(repo, invocation) {
        Remake::No => false,
        Remake::CherryPick => !written.is_empty(),
        Remake::Rebase(original) => !written.is_empty() || !has_more_files_than(guard, original)?,
    };
    if is_copy {
        add_lines(repo, message, other_lines(None, invocation), invocation);
        return Ok(None);
    }
    let has_work = pending.has_work(guard)?;
    let agent_line = trailers::with_agent("Commit", guard.agent);
    let looked = pending.inspect(guard, &agent_line, |context| {
        let place = Workplace::of_commit(repo, context, guard.agent)?;
        follow_commit(&place, memory, context, pending.is_merge(), has_work)?;
        let agent = place.agent(memory)?;
        if !has_work || !pending.settings().stamp {
            return Ok((agent, InHand::Nothing));
        }
        let in_hand = place.claim_in_hand(memory)?;
        if let InHand::Claim(held) = &in_hand {
            if held.is_guess {
                memory.remember(held.own.clone())?;
            }
            if let Some(branch) = &place.topic {
                memory.keep_on(branch, held.own.clone());
            }
        }
        Ok((agent, in_hand))
    })?;
    let (agent, in_hand) = looked.unwrap_or((None, InHand::Nothing));
    let mut claims = match &in_hand {
        InHand::Nothing => Vec::new(),
        InHand::Claim(held) => vec![held.line()],
        InHand::Unclear { of_branch, latest, .. } => vec![of_branch.line(), latest.line()],
    };
    // An amend does not make one item's work another's.
    let keeps_its_lines = |claim: &ClaimLine| invocation.amends && written.iter().any(|line| line.item != claim.item);
    claims.retain(|claim| !written.iter().any(|line| line.names(claim)) && !keeps_its_lines(claim));
    let lines = claims.iter().map(ClaimLine::to_string).chain(other_lines(agent.as_deref(), invocation));
    add_lines(repo, message, lines, invocation);
    Ok(if invocation.amends && !written.is_empty() { None } else { in_hand.objection() })
}

/// Whether git is making a commit again.
enum Remake {
    No,
    CherryPick,
    /// With the commit at which it stopped. Where it did not stop, nobody could add anything.
    Rebase(Option<Oid>),
}

impl Remake {
    fn of(repo: &Repo, invocation: &Invocation) -> Self {
        let has = |path: &str| repo.git_dir().join(path).exists();
        if !has("rebase-merge") && !has("rebase-apply") {
            return if repo.commit_in_progress("CHERRY_PICK_HEAD").is_some() { Self::CherryPick } else { Self::No };
        }
        let original = repo.commit_in_progress("REBASE_HEAD");
        // After `edit` or `break`, the user's own commits are new ones.
        let is_paused = original.is_none() || has("rebase-merge/amend");
        if invocation.runs_hooks && is_paused { Self::No } else { Self::Rebase(original) }
    }
}

/// True if the index changes a file that the commit `original` did not.
fn has_more_files_than(guard: &Guard<'_>, original: Option<Oid>) -> Result<bool> {
    let objects = &guard.repo.objects;
    let Some((original, head)) = original.zip(guard.repo.find_ref("HEAD")?) else { return Ok(false) };
    let original = objects.commit(original)?;
    let parent = original.parents.first().map_or(Ok(objects.empty_tree()), |id| guard.tip(*id).map(|tip| tip.tree))?;
    let own: HashSet<String> = objects.diff(parent, original.tree)?.into_iter().map(|change| change.path).collect();
    Ok(objects.diff(guard.tip(head)?.tree, guard.repo.index_tree()?)?.iter().any(|change| !own.contains(&change.path)))
}

fn other_lines(agent: Option<&str>, invocation: &Invocation) -> impl Iterator<Item = String> {
    let agent = agent.map(|handle| format!("{AGENT_KEY}: {handle}"));
    agent.into_iter().chain(invocation.override_line.as_ref().map(|line| format!("{OVERRIDE_KEY}: {line}")))
}

/// Adds those of `lines` that the message lacks.
fn add_lines(repo: &Repo, message: &mut Vec<u8>, lines: impl Iterator<Item = String>, invocation: &Invocation) {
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
    for trailer in lines.filter(|line| !text.lines().any(|known| known.trim_end() == line)) {
        let stamped = trailers::with_trailer(message, &trailer, mark);
        let stays_empty = stamped == *message && invocation.allows_empty_message;
        *message = if stays_empty { [trailer.as_bytes(), b"\n", message].concat() } else { stamped };
    }
}
