//! The columns, narrowed by the filters in the address.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::address::{Fields, Place};
use super::{Frame, forms, href, paging};
use crate::base::words::count;
use crate::model::identity::same_handle;
use crate::query::cards::{Filter, Listed, by_number};
use crate::query::list::mentions;
use crate::report::html::columns::{Column, choice, face, stuck};

const FILTERS: [&str; 6] = ["text", "holder", "sprint", "epic", "type", "status"];
/// Beside other columns. By itself, a column shows all of its cards.
const CARDS_IN_A_COLUMN: usize = 30;

pub fn board(frame: &Frame<'_>, query: &Fields) -> String {
    let items = matching(frame, query);
    let all_columns = Column::all(frame.board);
    let status = query.get("status");
    let columns: Vec<&Column> =
        all_columns.iter().filter(|column| status.is_none_or(|status| column.is(status))).collect();
    let shown = items.iter().filter(|item| columns.iter().any(|column| column.is(&item.summary.status))).count();
    let summaries = || frame.board.cards.iter().map(|item| &*item.summary);
    let content = html! {
        div.bar { h1 { "Board" } span.muted { (count(shown, "item")) } }
        form.filters role="search" action=(Place::Board.address()) autocomplete="off" {
            label { "Text" input #text type="search" name="text" value=[query.get("text")]; }
            (choice("Holder", "holder", summaries().flat_map(|item| item.people()), query.get("holder")))
            (choice("Sprint", "sprint", summaries().filter_map(|item| item.card.sprint.as_deref()), query.get("sprint")))
            (choice("Epic", "epic", summaries().filter_map(|item| item.card.epic.as_deref()), query.get("epic")))
            (choice("Type", "type", summaries().filter_map(|item| item.card.kind.as_deref()), query.get("type")))
            (choice("Status", "status", all_columns.iter().map(|column| column.status.as_str()), status))
            button { "Filter" }
        }
        @if !frame.is_read_only { (forms::new_story(frame)) }
        div.columns { @for column in columns { (cards_in(frame, column, &items, query)) } }
    };
    frame.page(Some(&Place::Board), "Board", &content)
}

/// The open ones best first, and the closed ones latest first.
fn matching<'a>(frame: &Frame<'a>, query: &Fields) -> Vec<&'a Listed> {
    let given = |name: &str| query.get(name).map(str::to_owned);
    let filter = Filter { kind: given("type"), epic: given("epic"), sprint: given("sprint") };
    let words: Vec<String> = query.get("text").unwrap_or_default().split_whitespace().map(str::to_lowercase).collect();
    let holder = query.get("holder");
    let mut items = frame.board.cards.best_first(&filter);
    items.retain(|item| {
        mentions(item, &words) && holder.is_none_or(|holder| item.summary.people().any(|own| same_handle(own, holder)))
    });
    items.sort_by_key(|item| {
        let card = &item.summary.card;
        (!card.stage.is_open()).then(|| Reverse((card.completed.as_deref(), by_number(&item.summary.id))))
    });
    items
}

fn cards_in(frame: &Frame<'_>, column: &Column, items: &[&Listed], query: &Fields) -> Markup {
    let own: Vec<&Listed> = items.iter().copied().filter(|item| column.is(&item.summary.status)).collect();
    let (shown, more) = if query.get("status").is_some() {
        paging::part(&own, &Place::Board, &query.only(&[&FILTERS[..], &["page"]].concat()))
    } else {
        let alone = Place::Board.address_with(&query.only(&FILTERS).with("status", &column.status));
        let more = html! { @if own.len() > CARDS_IN_A_COLUMN { a href=(alone) { "Show all " (own.len()) } } };
        (&own[..own.len().min(CARDS_IN_A_COLUMN)], more)
    };
    let cards = html! {
        @for item in shown {
            a.card.(stuck(item, frame.now).unwrap_or_default()) href=[href(&item.summary.id)] {
                (face(&frame.board.cards, item, frame.now))
            }
        }
        (more)
    };
    column.render(own.len(), &cards)
}
