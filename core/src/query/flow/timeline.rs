//! Each item's life as a row of spans, made from the events.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::document::Time;
use crate::query::cards::{Cards, Summary};
use crate::query::history::{Event, Kind, Life, state};

/// A stretch of time in which nothing that is measured changed.
#[derive(Debug, Clone)]
pub struct Span {
    pub time: Range<Time>,
    pub item: Arc<Summary>,
    /// The author of the commit that began it, if that is known.
    pub actor: Option<Arc<str>>,
}

/// Its spans follow each other without a gap. The last ends now, or when the item left the board.
#[derive(Debug, Clone, Default)]
pub struct Timeline {
    /// The last that the item had.
    pub id: String,
    pub spans: Vec<Span>,
    pub is_removed: bool,
}

/// Of every item that a board has or had.
#[derive(Debug, Default)]
pub struct Timelines {
    all: BTreeMap<Life, Timeline>,
    on_board: BTreeMap<String, Life>,
}

impl Timelines {
    /// `cards` is the board as the events leave it.
    pub fn of(events: &[&Event], cards: &Cards, now: Time) -> Self {
        let mut all: BTreeMap<Life, Timeline> = BTreeMap::new();
        for event in events.iter().filter(|event| event.kind != Kind::Work) {
            all.entry(event.life).or_default().take_in(event, now);
        }
        let mut on_board = BTreeMap::new();
        for (life, line) in all.iter().filter(|(_, line)| !line.is_removed) {
            let title = cards.get(&line.id).map(|item| &item.summary.card.title);
            if !on_board.contains_key(&line.id) || line.last().map(|last| &last.card.title) == title {
                on_board.insert(line.id.clone(), *life);
            }
        }
        // A merge may have dropped the side that was told last.
        for (id, life) in &on_board {
            if let Some((item, line)) = cards.get(id).zip(all.get_mut(life))
                && state(Some(&item.summary)) != state(line.last())
            {
                line.begin(&Arc::new(Summary::clone(&item.summary)), None, Time::default(), now);
            }
        }
        Self { all, on_board }
    }

    /// Of the item that has this id now.
    pub fn get(&self, id: &str) -> Option<&Timeline> {
        self.all.get(self.on_board.get(id)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Timeline> {
        self.all.values()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }
}

impl Timeline {
    fn take_in(&mut self, event: &Event, now: Time) {
        self.id.clone_from(&event.item);
        let Some(after) = &event.after else {
            self.end(event.time, now);
            self.is_removed = true;
            return;
        };
        // An edit on an old fork does not take the item back to where it was then.
        let is_edit = state(event.before.as_deref()) == state(Some(after));
        if !is_edit || self.last().is_none_or(|last| state(Some(last)) == state(Some(after))) {
            self.begin(after, Some(&event.actor), event.time, now);
        }
    }

    /// Ends the last span. A time before its start, or after now, is moved to the nearest that is possible.
    fn end(&mut self, time: Time, now: Time) -> Time {
        let Some(last) = self.spans.last_mut() else { return time.min(now) };
        last.time.end = time.min(now).max(last.time.start);
        last.time.end
    }

    fn begin(&mut self, item: &Arc<Summary>, actor: Option<&Arc<str>>, time: Time, now: Time) {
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
            self.spans.push(Span { time: start..now, item: Arc::clone(item), actor: actor.cloned() });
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
        // Archiving neither finishes an item nor undoes that.
        let last = self.spans.iter().rposition(|span| !span.item.is_archived())?;
        let before = self.spans[..=last].iter().rposition(|span| !span.item.is_delivered())?;
        (before < last).then(|| self.spans[before].time.end)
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
}
