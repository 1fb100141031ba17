//! The lead plans, takes stories away, sends them back, merges branches and accepts.

use super::ledger::Fate;
use super::site::{Site, lease_of};
use crate::simulation::formats::Deed;

pub fn take_turn(site: &mut Site<'_>) -> Result<(), String> {
    let under_way = site.ledger.with_fate(&[Fate::Live, Fate::InReview, Fate::SentBack]);
    if site.ledger.stories.len() < under_way.len() + 2 {
        return plan(site);
    }
    let claims = &site.ledger.claims;
    let has_news = |claim: &usize| claims[*claim].pushed.iter().any(|file| site.ledger.unlanded.contains_key(file));
    let unmerged: Vec<usize> = (claims.len().saturating_sub(6)..claims.len()).filter(has_news).collect();
    let in_review = site.ledger.with_fate(&[Fate::InReview]);
    match site.dice.below(10) {
        0..3 if !under_way.is_empty() => {
            let claim = site.dice.pick(&under_way);
            take_away(site, claim)
        }
        3..5 if !unmerged.is_empty() => {
            let claim = site.dice.pick(&unmerged);
            merge(site, claim)
        }
        turn if !in_review.is_empty() => {
            let claim = site.dice.pick(&in_review);
            if turn < 8 { send_back(site, claim) } else { accept(site, claim) }
        }
        _ => Ok(()),
    }
}

fn plan(site: &mut Site<'_>) -> Result<(), String> {
    let title = format!("Story at {}", site.forge.time(0).replace(':', ""));
    let made = site.honest(&site.lead, &format!("kanban-guard new '{title}' {} --format json", site.board.new))?;
    let id = made.json()["item"]["id"].as_str().unwrap().to_owned();
    site.record("lead", "plan", &id);
    site.ledger.stories.insert(id, None);
    Ok(())
}

fn take_away(site: &mut Site<'_>, number: usize) -> Result<(), String> {
    let claim = &site.ledger.claims[number];
    let (id, fate) = (claim.story.clone(), claim.fate);
    // Some formats have no way out of review but forward, and at the lease's very minute either answer would do.
    if fate != Fate::Live && site.board.rework.is_none() || claim.lease_until == site.forge.time(0) {
        return Ok(());
    }
    site.record("lead", "release another's story", &id);
    let by_move = fate == Fate::InReview && site.board.hand_in_ends_lease;
    let command = if by_move { format!("move {id} --to 'To Do'") } else { format!("release {id}") };
    site.honest(&site.lead, &format!("kanban-guard {command} -m Stop"))?;
    let has_lapsed = fate == Fate::Live && site.ledger.has_run_out(number, &site.forge.time(0));
    site.ledger.claims[number].fate = if has_lapsed { Fate::Ended } else { Fate::Lost };
    Ok(())
}

/// As a forge's button does, whatever has become of the claim.
fn merge(site: &mut Site<'_>, number: usize) -> Result<(), String> {
    let claim = &site.ledger.claims[number];
    let (branch, is_honest) = (format!("origin/{}", claim.branch), claim.fate != Fate::Lost);
    let author = format!("--author=\"$(git log -1 --no-merges --format='%an <%ae>' origin/main..{branch})\"");
    let how = site.dice.pick(&[
        format!("git merge -q --no-ff --no-edit {branch}"),
        format!("git merge -q --squash {branch}; git commit -q --no-edit {author}"),
        format!("git merge -q --squash {branch}; git commit -qm 'Only a title' {author}"),
    ]);
    site.record("lead", if is_honest { "merge a branch" } else { "try to merge a stale branch" }, &how);
    let script = format!("git fetch -q; git reset -q --hard origin/main; {how}; git push -q");
    site.deliver(&site.lead.by("lead"), &script, is_honest)
}

fn send_back(site: &mut Site<'_>, number: usize) -> Result<(), String> {
    let (id, Some(status)) = (site.ledger.claims[number].story.clone(), site.board.rework) else { return Ok(()) };
    site.record("lead", "send back", &id);
    let moved = site.honest(&site.lead, &format!("kanban-guard move {id} --to {status} -m Again --format json"))?;
    let claim = &mut site.ledger.claims[number];
    claim.lease_until = lease_of(&moved);
    claim.fate = if site.board.hand_in_ends_lease { Fate::SentBack } else { Fate::Live };
    Ok(())
}

fn accept(site: &mut Site<'_>, number: usize) -> Result<(), String> {
    let claim = &site.ledger.claims[number];
    if claim.pushed.iter().any(|file| site.ledger.unlanded.contains_key(file)) {
        return merge(site, number);
    }
    let id = claim.story.clone();
    site.record("lead", "accept", &id);
    site.honest(&site.lead, &format!("kanban-guard move {id} {}", site.board.moving(Deed::Close)))?;
    site.ledger.claims[number].fate = Fate::Closed;
    site.ledger.stories.remove(&id);
    Ok(())
}
