//! The columns, narrowed by the filters in the address.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::address::{FormFields, KEY, Route, encoded};
use super::{Frame, forms, paging};
use crate::base::words::count;
use crate::boards::Stage;
use crate::model::identity::same_handle;
use crate::query::cards::{Filter, Listed, by_number};
use crate::query::list::mentions;
use crate::query::offers::Offers;
use crate::report::html::columns::{Column, choice, face, stuck};
use crate::report::html::text;

/// The fields of an address that say which cards it shows.
const VIEW: [&str; 7] = ["text", "holder", "sprint", "epic", "type", "status", "page"];
/// The field by which a card's form leads back to those cards.
const BACK: &str = "back";
/// Beside other columns. By itself, a column shows all of its cards.
const CARDS_IN_A_COLUMN: usize = 30;

type Offering<'a> = &'a dyn Fn(&Listed) -> Offers;

pub fn board(frame: &Frame<'_>, query: &FormFields, offers: Offering<'_>) -> String {
    let query = &query.only(&VIEW);
    let items = matching(frame, query);
    let all_columns = Column::all(frame.board);
    let status = query.get("status");
    let columns: Vec<&Column> =
        all_columns.iter().filter(|column| status.is_none_or(|status| column.is(status))).collect();
    let shown = items.iter().filter(|item| columns.iter().any(|column| column.is(&item.summary.status))).count();
    let summaries = || frame.board.cards.iter().map(|item| &*item.summary);
    let content = html! {
        div.bar { h1 { "Board" } span.muted { (count(shown, "item")) } }
        form.filters role="search" action=(Route::Board.path()) autocomplete="off" {
            label { "Text" input #text type="search" name="text" value=[query.get("text")]; }
            (choice("Holder", "holder", summaries().flat_map(|item| item.people()), query.get("holder")))
            (choice("Sprint", "sprint", summaries().filter_map(|item| item.card.sprint.as_deref()), query.get("sprint")))
            (choice("Epic", "epic", summaries().filter_map(|item| item.card.epic.as_deref()), query.get("epic")))
            (choice("Type", "type", summaries().filter_map(|item| item.card.kind.as_deref()), query.get("type")))
            (choice("Status", "status", all_columns.iter().map(|column| column.status.as_str()), status))
            input type="hidden" name=(KEY) value=(frame.links.key);
            button { "Filter" }
        }
        @if !frame.is_read_only { (forms::new_story(frame)) }
        div.columns { @for column in columns { (cards_in(frame, column, &items, query, offers)) } }
    };
    frame.page(Some(&Route::Board), "Board", &content)
}

/// The open ones best first, and the closed ones latest first.
fn matching<'a>(frame: &Frame<'a>, query: &FormFields) -> Vec<&'a Listed> {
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

fn cards_in(frame: &Frame<'_>, column: &Column, items: &[&Listed], query: &FormFields, offers: Offering<'_>) -> Markup {
    let own: Vec<&Listed> = items.iter().copied().filter(|item| column.is(&item.summary.status)).collect();
    let (shown, more) = if query.get("status").is_some() {
        paging::part(&own, frame.links, &Route::Board, query)
    } else {
        let alone = frame.links.with_query(&Route::Board, &query.clone().with("status", &column.status));
        let more = html! { @if own.len() > CARDS_IN_A_COLUMN { a href=(alone) { "Show all " (own.len()) } } };
        (&own[..own.len().min(CARDS_IN_A_COLUMN)], more)
    };
    column.render(own.len(), &html! { @for item in shown { (card(frame, item, query, offers)) } (more) })
}

/// One that nobody has started can be planned where it lies.
fn card(frame: &Frame<'_>, item: &Listed, query: &FormFields, offers: Offering<'_>) -> Markup {
    let id = item.summary.id.as_str();
    let offers = if item.summary.card.stage < Stage::InProgress { offers(item) } else { Offers::default() };
    let back = html! { input type="hidden" name=(BACK) value={ "?" (query.encoded()) }; };
    let planning = forms::planning(frame, item, &offers, &back);
    html! {
        div.card.(stuck(item, frame.now).unwrap_or_default()) id=(anchor(id)) {
            a href=[frame.href(id)] { (face(&frame.board.cards, item, frame.now)) }
            @if !planning.0.is_empty() {
                details open[frame.refused(Some(id)).is_some()] {
                    summary aria-label={ "Plan " (text(id)) } { "Plan" }
                    (planning)
                }
            }
        }
    }
}

fn anchor(id: &str) -> String {
    format!("card-{}", encoded(id))
}

/// The query and the anchor of the card that sent `form`, if a card did.
pub(super) fn origin_of(form: &FormFields) -> Option<(FormFields, String)> {
    let query = FormFields::parse(form.get(BACK)?.strip_prefix('?')?.as_bytes());
    Some((query.only(&VIEW), anchor(form.get("id")?)))
}
