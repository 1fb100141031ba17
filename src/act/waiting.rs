//! What `wait` waits for.

use super::claims::Workplace;
use super::reading::Reading;
use crate::base::error::Result;
use crate::boards::Stage;
use crate::query::cards::Listed;
use crate::query::list::Matches;

impl Reading<'_> {
    /// Leaves out of `mine` what whoever asks merely holds, and what someone is already trying again.
    pub fn keep_what_needs_me(&self, mine: &mut [Matches<'_>], handle: Option<&str>) -> Result<()> {
        Workplace::with(self.landed, handle, |place, memory| {
            let agent = place.agent(memory)?;
            let is_me = |other: &str| place.actor(agent.as_deref()).is(other);
            let needs_me = |item: &&Listed| {
                let (summary, card) = (&item.summary, &item.summary.card);
                let is_my_turn = match card.stage {
                    Stage::InReview => card.acceptance_owner.as_deref().is_some_and(is_me),
                    Stage::InProgress => {
                        let has_come_back = summary.work.is_sent_back && summary.holder.as_deref().is_none_or(is_me);
                        has_come_back || summary.has_expired(self.landed.guard.now)
                    }
                    _ => true,
                };
                is_my_turn || card.blocker.as_ref().and_then(|blocker| blocker.owner.as_deref()).is_some_and(is_me)
            };
            mine.iter_mut().for_each(|found| found.items.retain(needs_me));
            Ok(())
        })
    }
}
