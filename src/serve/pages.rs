//! From an address to the queries that its page needs.

use oxhttp::model::StatusCode;

use super::{Desk, Server};
use crate::act::Landed;
use crate::act::reading::Reading;
use crate::base::error::{Error, Result};
use crate::query::board::OpenBoard;
use crate::query::cards::Listed;
use crate::query::flow::flows;
use crate::query::history::Event;
use crate::query::offers::Offers;
use crate::query::review::Wanted;
use crate::report::desk::address::{FormFields, Route};
use crate::report::desk::{self, Frame, StoryView};
use crate::snapshot::only_board;

/// An open page keeps the board fresher than this many rounds, so only the first page after a pause waits for a fetch.
const ROUNDS_UNTIL_STALE: u32 = 3;

impl Desk {
    /// Shows `look` the board as it was last fetched. Offline, no work is fetched for it either.
    pub(super) fn read<T>(
        &self,
        is_offline: bool,
        look: impl FnOnce(&Reading<'_>, &OpenBoard<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut session = self.session.within(self.timeout);
        session.environment.is_offline = is_offline;
        Reading::with(&session, self.board.as_deref(), |reading| {
            let board = only_board(&reading.landed.boards(self.board.as_deref())?)?;
            look(reading, &reading.landed.open(board)?)
        })
    }
}

impl Server {
    /// A page from before this start has another key in its links and forms, so it is out of date too.
    fn version(&self, landed: &Landed<'_>) -> String {
        format!("{} {}", self.door.links().key, self.follower.version(landed))
    }
}

/// What an open page asks every few seconds. It also reads ahead, so that the next page is quick.
pub fn look_for_news(server: &Server) -> String {
    let Server { desk, follower, .. } = server;
    follower.fetch_if_older(desk, desk.every);
    let version = desk.session.with_guard(|guard| {
        Landed::with(guard, |landed| {
            follower.read_ahead(desk, landed.tip.commit)?;
            Ok(server.version(landed))
        })
    });
    version.unwrap_or_default()
}

pub fn page(server: &Server, path: &str, query: &FormFields) -> (StatusCode, String) {
    let Server { desk, follower, replies, .. } = server;
    if follower.outage().is_none() {
        follower.fetch_if_older(desk, desk.every.saturating_mul(ROUNDS_UNTIL_STALE));
    }
    let reply = query.get("reply").and_then(|token| replies.get(token));
    let page = desk.read(follower.outage().is_some(), |reading, board| {
        reading.landed.with_author(|author| {
            let landed = reading.landed;
            let frame = Frame {
                board,
                viewer: author,
                branch: &landed.branch.name,
                commit: landed.tip.commit,
                now: landed.guard.now,
                links: server.door.links(),
                version: server.version(landed),
                outage: follower.outage(),
                // No command changes a board whose claims lie outside git.
                is_read_only: desk.is_read_only || board.rules().capabilities().hides_claims,
                reply: reply.as_deref(),
            };
            let Some(place) = Route::at(path) else {
                return Ok((StatusCode::NOT_FOUND, frame.missing(&Error::usage("the desk has no such page"))));
            };
            fill(server, reading, &frame, &place, query)
        })
    });
    let failure = |error| desk::failure(server.door.links(), &error, reply.as_deref());
    page.unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, failure(error)))
}

fn fill(
    server: &Server,
    reading: &Reading<'_>,
    frame: &Frame<'_>,
    place: &Route,
    query: &FormFields,
) -> Result<(StatusCode, String)> {
    let (follower, board) = (&server.follower, frame.board);
    let page = match place {
        Route::Inbox => desk::inbox(frame, &follower.waits(reading.landed, board)?, query),
        Route::Board => desk::board(frame, query, &|item| offers(reading, frame, item)),
        Route::Flow => follower.with_history(reading.landed, board, |history| {
            Ok(desk::flow(frame, &flows(std::slice::from_ref(board), history, None, frame.now)?, history.is_partial))
        })?,
        Route::Story(typed) => match story(server, reading, frame, typed) {
            Ok(page) => page,
            Err(error) => return Ok((StatusCode::NOT_FOUND, frame.missing(&error))),
        },
    };
    Ok((StatusCode::OK, page))
}

fn offers(reading: &Reading<'_>, frame: &Frame<'_>, item: &Listed) -> Offers {
    if frame.is_read_only {
        return Offers::default();
    }
    Offers::of(frame.board, item, frame.viewer, reading.landed.settings, frame.now)
}

fn story(server: &Server, reading: &Reading<'_>, frame: &Frame<'_>, typed: &str) -> Result<String> {
    let board = frame.board;
    let (_, item) = reading.item(Some(typed))?;
    let listed = board.cards.iter().find(|listed| listed.file.path == item.path);
    let listed = listed.ok_or_else(|| Error::usage("this item is not read").hint("`kanban-guard check` says why."))?;
    let review = reading.review(Some(typed), Wanted::default()).transpose();
    let offers = offers(reading, frame, listed);
    server.follower.with_history(reading.landed, board, |history| {
        let all = || history.events.iter().map(|(_, event)| event);
        let life = all().rfind(|event| event.item == item.id).map(|event| event.life);
        let events: Vec<&Event> = all().filter(|event| Some(event.life) == life).collect();
        Ok(desk::story(frame, &StoryView { item: &item, listed, review: review.as_ref(), offers, events: &events }))
    })
}
