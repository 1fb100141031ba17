//! What an agent may honestly do, going by the board that it sees.

use super::formats::{Board, Deed, Item, Phase};
use super::model::WORK;
use super::world::World;
use crate::support::Checkout;

/// Fewer open items than agents, so that they contend.
const OPEN_ITEMS: usize = 2;

pub fn held_by(who: &str, board: &Board) -> Vec<String> {
    board.iter().filter(|(_, item)| item.worker() == Some(who)).map(|(id, _)| id.clone()).collect()
}

/// A deed that stands several times is that much likelier.
pub fn choices(world: &World<'_>, who: &str, board: &Board, is_free: bool) -> Vec<(Deed, String)> {
    use Deed::*;
    let (held, now, mut choices) = (held_by(who, board), world.forge.time(0), Vec::new());
    let may_claim = held.is_empty() && is_free;
    let open: Vec<_> = board.iter().filter(|(_, item)| item.phase != Phase::Done).collect();
    for (id, item) in &open {
        let deeds: &[Deed] = match item.phase {
            _ if held == [id.as_str()] => &[Work, Work, Work, Work, Heartbeat, Heartbeat, Review, Release],
            _ if held.contains(id) => &[Release],
            Phase::Backlog => &[Refine, Refine],
            Phase::InReview if may_claim && item.holder.as_deref() == Some(who) => &[Close, Reopen, Reopen, Work],
            Phase::InReview => &[Close],
            _ if is_stuck(item) => &[],
            _ if may_claim && !item.is_leased_at(&now) => &[Claim; 8],
            _ => &[],
        };
        choices.extend(deeds.iter().chain([&Comment]).map(|deed| (*deed, (*id).clone())));
    }
    if open.iter().filter(|(_, item)| !is_stuck(item)).count() < OPEN_ITEMS {
        choices.push((Capture, world.format.id(&now[5..16].matches(char::is_numeric).collect::<String>())));
    }
    choices.retain(|(deed, _)| world.format.has(*deed));
    choices
}

/// A cheat may legally leave an item in progress with no claim, or assigned before it has started. Nobody takes it then.
fn is_stuck(item: &Item) -> bool {
    matches!((item.phase, &item.holder), (Phase::Ready, Some(_)) | (Phase::InProgress, None))
}

/// Writes a new file of work on the item `id`.
pub fn write_work(here: &Checkout<'_>, id: &str, generation: u64) {
    let name = format!("{WORK}{id}@{generation}@{}", here.forge.time(0).replace(':', ""));
    here.write(&name, &name);
}
