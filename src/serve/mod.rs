//! The desk: the board in a browser, for whoever reviews and plans. It calls the same queries and actions as the commands.

mod actions;
mod door;
mod following;
mod pages;

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use oxhttp::model::header::{self, HeaderName};
use oxhttp::model::{Body, HeaderValue, Method, Request, Response, StatusCode};

use self::actions::Replies;
use self::door::{Admission, Door};
use self::following::Follower;
use crate::act::Session;
use crate::act::reading::Reading;
use crate::base::error::{Error, Result};
use crate::base::limits::mebibytes;
use crate::report::desk::address::{self, FormFields};
use crate::report::desk::{self, SCRIPT};

const FORM_BYTES: usize = 1 << 20;
const MOST_CONNECTIONS: usize = 256;
/// A browser holds a spare connection for less than this.
const PATIENCE: Duration = Duration::from_secs(600);
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The page for a request without the key has nothing of the board or of the request, and can load nothing.
const POLICY_OUTSIDE: &str = "default-src 'none'; script-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

pub struct Desk {
    pub session: Session,
    /// The board's folder, where there are several.
    pub board: Option<String>,
    pub is_read_only: bool,
    /// A shell command that merged code must pass.
    pub verify: Option<String>,
    /// How often to fetch while a page is open.
    pub every: Duration,
    /// For a fetch or a change.
    pub timeout: Duration,
}

/// Tells `announce` the address once it listens, and then never returns but for an error.
pub fn serve(desk: Desk, port: u16, announce: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    let follower = Follower::default();
    follower.fetch_if_older(&desk, Duration::ZERO);
    desk.read(false, |reading, _| refuse_agents(reading))?;
    let unusable = |error: std::io::Error| {
        Error::io(format_args!("listen on port {port}"), error).hint("name another with `--port`; 0 takes a free one.")
    };
    // The server does not tell which port it was given.
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|free| free.local_addr()).map_err(unusable)?;
    let door = Door::new(socket.port())?;
    let address = door.address();
    let server = Server { desk, door, follower, replies: Replies::default() };
    let listening = oxhttp::Server::new(move |request| server.answer(request))
        .bind(socket)
        .with_global_timeout(PATIENCE)
        .with_max_concurrent_connections(MOST_CONNECTIONS)
        .spawn()
        .map_err(unusable)?;
    announce(&address)?;
    listening.join().map_err(|error| Error::io("go on serving", error))
}

fn refuse_agents(reading: &Reading<'_>) -> Result<()> {
    reading.landed.with_author(|author| {
        if author.is_only_an_agent() {
            return Err(Error::usage(format!("the desk is for people, and {} is a registered agent", author.label()))
                .hint(
                    "start it under your own git identity. If this is yours, add it to `maintainers` in the settings.",
                ));
        }
        Ok(())
    })
}

struct Server {
    desk: Desk,
    door: Door,
    follower: Follower,
    replies: Replies,
}

impl Server {
    fn answer(&self, request: &mut Request<Body>) -> Response<Body> {
        let mut answer = catch_unwind(AssertUnwindSafe(|| self.route(request))).unwrap_or_else(|_| {
            plain(StatusCode::INTERNAL_SERVER_ERROR, "This is a bug in kanban-guard; please report it.")
        });
        let headers = [
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // An address has the key, so no other origin may hear of it.
            (header::REFERRER_POLICY, "same-origin"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        for (name, value) in headers {
            answer.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        }
        answer
    }

    fn route(&self, request: &mut Request<Body>) -> Response<Body> {
        let query = FormFields::parse(request.uri().query().unwrap_or_default().as_bytes());
        let path = request.uri().path().to_owned();
        match self.door.admit(request, &query) {
            Admission::Refused(why) => return plain(StatusCode::FORBIDDEN, why),
            Admission::WithoutKey => {
                let page = typed(StatusCode::FORBIDDEN, "text/html", desk::outside());
                return with_header(page, header::CONTENT_SECURITY_POLICY, POLICY_OUTSIDE);
            }
            Admission::Granted => {}
        }
        match (request.method(), path.as_str()) {
            (&Method::GET, address::STYLE) => typed(StatusCode::OK, "text/css", desk::style()),
            (&Method::GET, address::SCRIPT) => typed(StatusCode::OK, "text/javascript", SCRIPT.to_owned()),
            (&Method::GET, address::VERSION) => plain(StatusCode::OK, &pages::look_for_news(self)),
            (&Method::GET, _) => {
                let (status, page) = pages::page(self, &path, &query);
                typed(status, "text/html", page)
            }
            (&Method::POST, address::ACT) if self.desk.is_read_only => {
                plain(StatusCode::FORBIDDEN, "This desk is read-only.")
            }
            (&Method::POST, address::ACT) => self.act(request.body_mut()),
            _ => plain(StatusCode::METHOD_NOT_ALLOWED, "The desk has no such request."),
        }
    }

    fn act(&self, body: &mut Body) -> Response<Body> {
        let mut form = Vec::new();
        match body.take(FORM_BYTES as u64 + 1).read_to_end(&mut form) {
            Err(error) => plain(StatusCode::BAD_REQUEST, &format!("The form cannot be read: {error}.")),
            Ok(length) if length > FORM_BYTES => {
                plain(StatusCode::PAYLOAD_TOO_LARGE, &format!("The form is over {}.", mebibytes(FORM_BYTES)))
            }
            Ok(_) => match self.replies.perform_once(&self.desk, FormFields::parse(&form)) {
                Ok(reply) => {
                    with_header(plain(StatusCode::SEE_OTHER, ""), header::LOCATION, &reply.address(self.door.links()))
                }
                Err(error) => plain(StatusCode::BAD_REQUEST, &error.cause),
            },
        }
    }
}

fn plain(status: StatusCode, text: &str) -> Response<Body> {
    typed(status, "text/plain", text.to_owned())
}

fn typed(status: StatusCode, kind: &str, content: String) -> Response<Body> {
    let mut answer = Response::new(Body::from(content));
    *answer.status_mut() = status;
    with_header(answer, header::CONTENT_TYPE, &format!("{kind}; charset=utf-8"))
}

fn with_header(mut answer: Response<Body>, name: HeaderName, value: &str) -> Response<Body> {
    if let Ok(value) = HeaderValue::from_str(value) {
        answer.headers_mut().insert(name, value);
    }
    answer
}

/// One request's panic must not end the desk.
fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
