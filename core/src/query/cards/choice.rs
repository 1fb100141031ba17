//! Which items can be claimed, which of them is best, and why none is.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use super::{Cards, Listed, by_number};
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip, list, nearest};
use crate::boards::{Blocker, Stage};
use crate::document::Time;
use crate::snapshot::may_mean;

/// Narrows a choice. Names match in any case, and an epic also by its number alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub kind: Option<String>,
    pub epic: Option<String>,
    pub sprint: Option<String>,
}

impl Filter {
    /// Fails for a name that none of `boards` knows, which would otherwise look like a board with nothing to do.
    pub fn check<'a>(&self, boards: impl Iterator<Item = &'a Cards> + Clone) -> Result<()> {
        let cards = || boards.clone().flat_map(Cards::iter).map(|item| &item.summary.card);
        let is_used = |alone: Self| boards.clone().any(|board| board.iter().any(|item| alone.admits(board, item)));
        let unknown = |noun: &str, name: &str, hint: String| {
            Err(Error::usage(format!("the board has no {noun} `{}`", clip(name))).hint(hint))
        };
        if let Some(name) = &self.sprint {
            let planned = boards.clone().flat_map(|board| &board.sprints).map(|sprint| sprint.name.as_str());
            let known: BTreeSet<&str> = planned.chain(cards().filter_map(|card| card.sprint.as_deref())).collect();
            if !known.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                let hint = if known.is_empty() { "leave out `--sprint`.".into() } else { choose(name, known) };
                return unknown("sprint", name, hint);
            }
        }
        if let Some(name) = &self.epic
            && !is_used(Self { kind: None, sprint: None, ..self.clone() })
            && !boards.clone().flat_map(Cards::iter).any(|item| may_mean(name, &item.summary.id))
        {
            return unknown("epic", name, "`kanban-guard list --all` shows every id.".into());
        }
        // A type may be allowed though no item has it yet, so only a likely misspelling is an error.
        if let Some(name) = self.kind.as_ref().filter(|_| !is_used(Self { epic: None, sprint: None, ..self.clone() }))
            && let Some(meant) = nearest(name, cards().filter_map(|card| card.kind.as_deref()).collect::<BTreeSet<_>>())
        {
            return unknown("item of the type", name, format!("write `{}`.", clip(meant)));
        }
        Ok(())
    }

    /// An epic admits its children, and theirs.
    pub fn admits(&self, cards: &Cards, item: &Listed) -> bool {
        let card = &item.summary.card;
        let fits = |wanted: &Option<String>, own: &Option<String>| {
            wanted.as_ref().is_none_or(|wanted| own.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(wanted)))
        };
        let is_in = |wanted: &String| {
            let found = cards.epics_of(item).map(|epic| &epic.summary.id);
            card.epic.iter().chain(found).any(|id| may_mean(wanted, id))
        };
        fits(&self.kind, &card.kind) && fits(&self.sprint, &card.sprint) && self.epic.as_ref().is_none_or(is_in)
    }
}

impl Listed {
    /// Whether it is assigned, and not to whoever asks. A claim that names no item then passes over it.
    pub fn is_reserved_for_others(&self, is_me: &dyn Fn(&str) -> bool) -> bool {
        let card = &self.summary.card;
        card.is_reserved && !card.assignees.is_empty() && !card.assignees.iter().any(|handle| is_me(handle))
    }
}

/// Why an item is not offered.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle<'a> {
    InDoubt,
    /// Its status, which cannot be claimed.
    Status(&'a str),
    Held(&'a str),
    Blocked(&'a Blocker),
    Flaw(&'a str),
    /// The ids of its open children, which are the work.
    Epic(Vec<&'a str>),
    /// The ids of the dependencies that are not done, its epics' among them.
    Waiting(Vec<&'a str>),
}

impl fmt::Display for Obstacle<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InDoubt => write!(out, "it has a fault that is not settled"),
            Self::Status(status) => write!(out, "its status is {}", clip(status)),
            Self::Held(holder) => write!(out, "{} holds it", clip(holder)),
            Self::Blocked(Blocker { owner, action_needed, .. }) => {
                write!(out, "it is blocked")?;
                owner.iter().try_for_each(|owner| write!(out, " on {}", clip(owner)))?;
                action_needed.iter().try_for_each(|action| write!(out, ": {}", clip(action)))
            }
            Self::Flaw(flaw) => write!(out, "{flaw}"),
            Self::Epic(ids) => {
                write!(out, "it is an epic, whose work is in {}", list(ids.iter().map(|id| clip(id)), "and"))
            }
            Self::Waiting(ids) => write!(out, "it waits for {}", list(ids.iter().map(|id| clip(id)), "and")),
        }
    }
}

impl Cards {
    /// `None` if the item can be claimed now.
    pub fn obstacle<'a>(&'a self, item: &'a Listed) -> Option<Obstacle<'a>> {
        let (summary, card) = (&item.summary, &item.summary.card);
        let holder = summary.holder.as_ref().or(card.taken.as_ref().map(|taken| &taken.by));
        match (holder, &card.blocker, &card.flaw) {
            _ if item.is_in_doubt => Some(Obstacle::InDoubt),
            _ if card.stage >= Stage::InReview => Some(Obstacle::Status(&summary.status)),
            (Some(holder), ..) => Some(Obstacle::Held(holder)),
            (_, Some(blocker), _) => Some(Obstacle::Blocked(blocker)),
            _ if card.stage != Stage::Ready => Some(Obstacle::Status(&summary.status)),
            (.., Some(flaw)) => Some(Obstacle::Flaw(flaw)),
            _ => self.obstacle_among_items(item),
        }
    }

    fn obstacle_among_items<'a>(&'a self, item: &'a Listed) -> Option<Obstacle<'a>> {
        let open = self.children(item).map(|child| &child.summary).filter(|child| child.card.stage.is_open());
        let children: Vec<&str> = open.map(|child| child.id.as_str()).collect();
        if !children.is_empty() {
            return Some(Obstacle::Epic(children));
        }
        let awaited = self.awaited(item);
        if awaited.is_empty() { None } else { Some(Obstacle::Waiting(awaited)) }
    }

    /// The ids of the item's dependencies that are not done, and of its epics'.
    pub fn awaited<'a>(&'a self, item: &'a Listed) -> Vec<&'a str> {
        let all = self.dependencies(item).chain(self.inherited_dependencies(item));
        let mut ids: Vec<&str> = all.filter(|on| !on.is_met()).map(|on| on.id()).collect();
        ids.sort_by_key(|id| (by_number(id), *id));
        ids.dedup();
        ids
    }

    /// The items that `filter` admits, in the order of the board's tool. Where there is none, it is by priority, then
    /// in an open sprint, then most waited on. The rest is by number.
    pub fn best_first(&self, filter: &Filter) -> Vec<&Listed> {
        let mut items: Vec<&Listed> = self.iter().filter(|item| filter.admits(self, item)).collect();
        items.sort_by_key(|item| {
            let card = &item.summary.card;
            let rank = card.priority.as_ref().map_or(i64::MAX, |priority| priority.rank);
            match &card.place {
                Some(place) => (-place.score, place.key.as_str(), false, Reverse(0)),
                None => (rank, "", !item.is_in_open_sprint, Reverse(item.waiting_on_it)),
            }
        });
        items
    }

    /// Those of [`Self::best_first`] that can be claimed now.
    pub fn claimable(&self, filter: &Filter) -> Vec<&Listed> {
        let mut items = self.best_first(filter);
        items.retain(|item| self.obstacle(item).is_none());
        items
    }

    /// What keeps each open item that `filter` admits from being claimed.
    pub fn nothing_to_claim(&self, filter: &Filter, now: Time) -> NothingToClaim {
        let mut why = NothingToClaim { is_filtered: *filter != Filter::default(), ..NothingToClaim::default() };
        for item in self.iter().filter(|item| item.summary.card.stage.is_open() && filter.admits(self, item)) {
            let group = match self.obstacle(item) {
                None if item.is_reserved_for_others(&|_| false) => &mut why.assigned,
                None => continue,
                Some(Obstacle::InDoubt) => &mut why.in_doubt,
                Some(Obstacle::Held(_)) if item.summary.has_expired(now) => &mut why.expired,
                Some(Obstacle::Held(_)) => &mut why.held,
                Some(Obstacle::Status(_)) if item.summary.card.stage.is_under_way() => &mut why.under_way,
                Some(Obstacle::Status(_) | Obstacle::Flaw(_)) => &mut why.not_ready,
                Some(Obstacle::Blocked(_)) => &mut why.blocked,
                Some(Obstacle::Epic(_)) => &mut why.epics,
                Some(Obstacle::Waiting(ids)) => {
                    why.awaited.extend(ids.into_iter().map(clip));
                    &mut why.waiting
                }
            };
            group.push(clip(&item.summary.id));
        }
        why.awaited.sort_by(|a, b| (by_number(a), a).cmp(&(by_number(b), b)));
        why.awaited.dedup();
        why
    }
}

/// The ids of the open items, by what is in their way. It displays as "WB-001 is held; WB-002 is waiting for WB-001".
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NothingToClaim {
    pub held: Vec<String>,
    /// Held under a lease that has run out, so that `reclaim` can take them.
    pub expired: Vec<String>,
    /// In review, or in progress without a claim.
    pub under_way: Vec<String>,
    pub blocked: Vec<String>,
    pub waiting: Vec<String>,
    /// What those are waiting for.
    pub awaited: Vec<String>,
    pub epics: Vec<String>,
    pub assigned: Vec<String>,
    pub not_ready: Vec<String>,
    pub in_doubt: Vec<String>,
    pub is_filtered: bool,
}

impl fmt::Display for NothingToClaim {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waiting = format!("waiting for {}", list(&self.awaited, "and"));
        let groups = [
            (&self.held, "held"),
            (&self.expired, "held under a lease that has run out"),
            (&self.under_way, "in review or under way"),
            (&self.blocked, "blocked"),
            (&self.waiting, &waiting),
            (&self.epics, "split into other items"),
            (&self.assigned, "assigned to someone else"),
            (&self.not_ready, "not ready"),
            (&self.in_doubt, "in doubt"),
        ];
        let clause = |(ids, how): &(&Vec<String>, &str)| {
            format!("{} {} {how}", list(*ids, "and"), if ids.len() == 1 { "is" } else { "are" })
        };
        let clauses: Vec<String> = groups.iter().filter(|(ids, _)| !ids.is_empty()).map(clause).collect();
        if !clauses.is_empty() {
            write!(out, "{}", clauses.join("; "))
        } else if self.is_filtered {
            write!(out, "no open item matches")
        } else {
            write!(out, "the board has no open item")
        }
    }
}
