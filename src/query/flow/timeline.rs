//! Each item's life as a row of spans, made from the events.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::boards::Stage;
use crate::document::Time;
use crate::query::cards::{Cards, Summary};
use crate::query::history::{Event, Kind, state};

/// A stretch of time in which nothing that is measured changed.
#[derive(Debug, Clone)]
pub struct Span {
    pub time: Range<Time>,
    pub item: Arc<Summary>,
}

/// Its spans follow each other without a gap. The last ends now, or when the item left the board.
#[derive(Debug, Clone, Default)]
pub struct Timeline {
    pub spans: Vec<Span>,
    pub is_removed: bool,
}

/// By id. `cards` is the board as the events leave it.
pub fn timelines(events: &[&Event], cards: &Cards, now: Time) -> BTreeMap<String, Timeline> {
    let mut all: BTreeMap<String, Timeline> = BTreeMap::new();
    for event in events.iter().filter(|event| event.kind != Kind::Work) {
        let renumbered = event.before.as_ref().filter(|before| before.id != event.item);
        let earlier = renumbered.and_then(|before| all.remove(&before.id));
        let timeline = all.entry(event.item.clone()).or_insert_with(|| earlier.unwrap_or_default());
        let last = state(timeline.last());
        match &event.after {
            None => {
                timeline.end(event.time, now);
                timeline.is_removed = true;
            }
            Some(after) if timeline.is_removed => {
                *timeline = Timeline::default();
                timeline.begin(after, event.time, now);
            }
            // An edit on an old fork does not take the item back to where it was then.
            Some(after)
                if last.is_some()
                    && last != state(Some(after))
                    && state(event.before.as_deref()) == state(Some(after)) => {}
            Some(after) => timeline.begin(after, event.time, now),
        }
    }
    // A merge may have dropped the side that was told last.
    for (id, timeline) in &mut all {
        let Some(item) = cards.get(id).filter(|item| state(Some(&item.summary)) != state(timeline.last())) else {
            continue;
        };
        if !timeline.is_removed {
            timeline.begin(&Arc::new(Summary::clone(&item.summary)), Time::default(), now);
        }
    }
    all
}

impl Timeline {
    /// Ends the last span. A time before its start, or after now, is moved to the nearest that is possible.
    fn end(&mut self, time: Time, now: Time) -> Time {
        let Some(last) = self.spans.last_mut() else { return time.min(now) };
        last.time.end = time.min(now).max(last.time.start);
        last.time.end
    }

    fn begin(&mut self, item: &Arc<Summary>, time: Time, now: Time) {
        fn measured(item: &Summary) -> impl PartialEq {
            let card = &item.card;
            (
                state(Some(item)),
                card.stage,
                &card.sprint,
                card.points,
                &card.acceptance_owner,
                &card.superseded_by,
                &card.kind,
            )
        }
        if self.last().is_none_or(|last| measured(last) != measured(item)) {
            let start = self.end(time, now);
            self.spans.push(Span { time: start..now, item: Arc::clone(item) });
        }
    }

    pub fn last(&self) -> Option<&Summary> {
        self.spans.last().map(|span| &*span.item)
    }

    /// The item as it was at `time`, if it was on the board.
    pub fn at(&self, time: Time) -> Option<&Summary> {
        let span = self.spans.get(self.spans.partition_point(|span| span.time.start <= time).checked_sub(1)?)?;
        (!self.is_removed || time < span.time.end).then_some(&*span.item)
    }

    pub fn created(&self) -> Option<Time> {
        self.spans.first().map(|span| span.time.start)
    }

    /// When work on it first began.
    pub fn started(&self) -> Option<Time> {
        self.spans.iter().find(|span| span.item.card.stage.is_under_way()).map(|span| span.time.start)
    }

    /// When it last became done, if it still is. One that was done when it first appeared was finished at no known time.
    pub fn finished(&self) -> Option<Time> {
        self.last().filter(|last| last.is_delivered())?;
        let before = self.spans.iter().rfind(|span| span.item.card.stage != Stage::Done)?;
        Some(before.time.end)
    }

    /// The start of the unbroken run of spans at its end of which `holds` is true.
    pub fn since(&self, holds: impl Fn(&Summary) -> bool) -> Option<Time> {
        self.spans.iter().rev().take_while(|span| holds(&span.item)).last().map(|span| span.time.start)
    }

    /// The seconds within `window` for which `holds` was true, unless it never was.
    pub fn seconds(&self, window: &Range<Time>, holds: impl Fn(&Summary) -> bool) -> Option<i64> {
        let overlapping =
            self.spans.iter().filter(|span| span.time.end > window.start || span.time.start >= window.start);
        let seconds = |span: &Span| (span.time.end - span.time.start.max(window.start)).num_seconds();
        overlapping.filter(|span| holds(&span.item)).map(seconds).reduce(i64::saturating_add)
    }

    /// Each change from one span to the next, with its time.
    pub fn steps(&self) -> impl Iterator<Item = (Time, &Summary, &Summary)> {
        self.spans.windows(2).map(|pair| (pair[1].time.start, &*pair[0].item, &*pair[1].item))
    }
}
