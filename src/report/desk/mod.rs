//! The pages of `serve`. This file has what is around each of them.

pub mod address;
mod board;
pub mod forms;
mod inbox;
mod paging;
mod story;
mod work;

use maud::{Markup, PreEscaped, html};

use self::address::{Addresses, FormFields, Route};
pub use self::board::board;
pub use self::inbox::inbox;
pub use self::story::{StoryView, story};
use super::flow::ABOUT_TIMES;
use super::flow::page::Section;
use super::html::{STYLE, document, text};
use super::reading;
use super::table::board_label;
use crate::act::Outcome;
use crate::base::error::Error;
use crate::base::words::{count, duration};
use crate::document::Time;
use crate::git::{Oid, short};
use crate::model::identity::Identity;
use crate::query::board::OpenBoard;
use crate::query::flow::Flow;

pub const SCRIPT: &str = include_str!("desk.js");

pub fn style() -> String {
    [STYLE, include_str!("desk.css")].concat()
}

/// What every page is made from.
pub struct Frame<'a> {
    pub board: &'a OpenBoard<'a>,
    pub viewer: Identity<'a>,
    pub branch: &'a str,
    pub commit: Oid,
    pub now: Time,
    pub links: Addresses<'a>,
    /// The page is fetched again when the server tells of another.
    pub version: String,
    pub outage: Option<OutageNotice>,
    pub is_read_only: bool,
    pub reply: Option<&'a FormReply>,
}

/// The remote does not answer.
pub struct OutageNotice {
    pub cause: String,
    /// When it last did, unless that was before the desk started.
    pub fetched: Option<Time>,
}

/// A form that was sent, and what came of it.
pub struct FormReply {
    pub token: String,
    pub form: FormFields,
    pub outcome: Outcome,
    /// What a terminal would show of it, without colours.
    pub words: String,
}

impl FormReply {
    /// Of the page that tells how it went.
    pub fn address(&self, links: Addresses<'_>) -> String {
        let with_reply = |place: Route, query: FormFields| links.with_query(&place, &query.with("reply", &self.token));
        if let Some((query, card)) = board::origin_of(&self.form) {
            return format!("{}#{card}", with_reply(Route::Board, query));
        }
        let created = self.outcome.item().filter(|_| self.outcome.is_ok()).map(|item| item.view.id.as_str());
        let place = self.form.get("id").or(created).map_or(Route::Board, |id| Route::Story(id.to_owned()));
        with_reply(place, FormFields::default())
    }
}

impl Frame<'_> {
    fn href(&self, id: &str) -> Option<String> {
        Some(self.links.to(&Route::Story(id.to_owned())))
    }

    fn page(&self, place: Option<&Route>, title: &str, content: &Markup) -> String {
        let tabs = [(Route::Inbox, "Inbox"), (Route::Board, "Board"), (Route::Flow, "Flow")];
        let board = self.board;
        let body = html! {
            header.bar {
                nav aria-label="Pages" {
                    @for (tab, name) in &tabs {
                        a href=(self.links.to(tab)) aria-current=[(place == Some(tab)).then_some("page")] { (name) }
                    }
                }
                span.muted {
                    (board_label(board.at.format().name(), board.root())) " · " bdi { (text(self.viewer.label())) }
                    @if self.is_read_only { " · read-only" }
                }
            }
            (notices(self.reply))
            main data-version=(self.version) data-commit=(self.commit.to_string()) {
                @if let Some(outage) = &self.outage { (self.staleness(outage)) }
                @if !board.cards.unreadable.is_empty() {
                    p.notice { "This leaves out " (count(board.cards.unreadable.len(), "unreadable file")) ". " code { "kanban-guard check" } " says why." }
                }
                @if let Some(why) = board.note() { p.notice { "The board is not read: " (text(&why)) "." } }
                (content)
                footer.muted { (text(self.branch)) " at " code { (short(self.commit)) } ", " (reading::minute(self.now)) " UTC" }
            }
        };
        whole(self.links, title, &body)
    }

    fn staleness(&self, outage: &OutageNotice) -> Markup {
        let committed = || Time::from_timestamp(self.board.at.reader.objects.commit(self.commit).ok()?.date, 0);
        let ago = |time: Time| duration((self.now - time).max(chrono::TimeDelta::seconds(1)));
        html! {
            p.notice.bad {
                "The remote does not answer. "
                @if let Some(time) = outage.fetched {
                    "This is the board as it was " (ago(time)) " ago. "
                } @else if let Some(time) = committed() {
                    "This is the board as it was last fetched, whose last change was " (ago(time)) " ago. "
                }
                small { (text(&outage.cause)) }
            }
        }
    }

    pub fn missing(&self, error: &Error) -> String {
        self.page(None, "Not found", &complaint(error))
    }

    /// The form about the item `id`, or about none, if it has just been refused.
    fn refused(&self, id: Option<&str>) -> Option<&FormFields> {
        self.reply.filter(|reply| !reply.outcome.is_ok() && reply.form.get("id") == id).map(|reply| &reply.form)
    }

    /// What was typed into its field `name`.
    fn typed(&self, id: Option<&str>, name: &str) -> Option<&str> {
        self.refused(id)?.get(name)
    }
}

/// The page for a board that cannot be read at all. It goes on looking for one that can.
pub fn failure(links: Addresses<'_>, error: &Error, reply: Option<&FormReply>) -> String {
    whole(links, "Error", &html! { (notices(reply)) main data-version="" { (complaint(error)) } })
}

/// The page for a request that lacks the key.
pub fn outside() -> String {
    let head =
        html! { meta name="color-scheme" content="light dark"; script { (PreEscaped(include_str!("knock.js"))) } };
    let body = html! { p { "Open the address that " code { "kanban-guard serve" } " printed. Its key is new at each start." } };
    document("kanban-guard", &head, &body)
}

pub fn flow(frame: &Frame<'_>, flows: &[Flow], is_partial: bool) -> String {
    let content = html! {
        h1 { "Flow" }
        @if is_partial { p.notice { "This shallow clone lacks the older history. " code { "git fetch --unshallow" } " gets it." } }
        @for flow in flows {
            @let href = |id: &str| frame.board.cards.get(id).and_then(|_| frame.href(id));
            @let section = Section::new(frame.board, flow, &href);
            section.report { (section.tiles()) (section.charts("charts")) (section.figures("figures")) }
        }
        p.muted { (ABOUT_TIMES) }
    };
    frame.page(Some(&Route::Flow), "Flow", &content)
}

fn whole(links: Addresses<'_>, title: &str, body: &Markup) -> String {
    let (style, script) = (links.to_path(address::STYLE), links.to_path(address::SCRIPT));
    let head = html! { link rel="stylesheet" href=(style); script src=(script) defer {} };
    document(&format!("{title} · kanban-guard"), &head, body)
}

/// They stay while the rest of the page follows the board. The script shows the hidden ones.
fn notices(reply: Option<&FormReply>) -> Markup {
    html! {
        div #notices role="status" {
            @if let Some(reply) = reply {
                pre.notice.(if reply.outcome.is_ok() { "good" } else { "bad" }) { (reply.words.trim_end()) }
            }
            p #changed .notice hidden {
                "This story has changed since you opened it. " button type="button" { "I have read it again" }
            }
            p #gone .notice.bad hidden {
                "The desk does not answer. If it was started again, open the address that it printed."
            }
        }
    }
}

fn complaint(error: &Error) -> Markup {
    html! { p.notice.bad { (text(&error.cause)) @if let Some(hint) = &error.hint { small { (text(hint)) } } } }
}
