//! Who gets in. Any web page can send requests to 127.0.0.1, so listening only there is not enough.

use oxhttp::model::header::{COOKIE, HOST, HeaderName, ORIGIN};
use oxhttp::model::{Body, Method, Request};

use crate::base::error::{Error, Result};
use crate::report::desk::address::Fields;

pub struct Door {
    port: u16,
    key: String,
}

pub enum Admission {
    /// The cookie keeps the key out of every later address.
    ByKey {
        cookie: String,
    },
    ByCookie,
    Refused(&'static str),
}

impl Door {
    pub fn new(port: u16) -> Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| Error::io("draw a key", error))?;
        Ok(Self { port, key: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?key={}", self.port, self.key)
    }

    pub fn admit(&self, request: &Request<Body>, query: &Fields) -> Admission {
        let values = |name: HeaderName| request.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
        let is_own = |host: Option<&str>| {
            host.is_some_and(|host| {
                host == format!("127.0.0.1:{}", self.port) || self.port == 80 && host == "127.0.0.1"
            })
        };
        if !is_own(values(HOST).next()) {
            return Admission::Refused("The desk answers only at the address that `kanban-guard serve` printed.");
        }
        let origin = values(ORIGIN).next().and_then(|origin| origin.strip_prefix("http://"));
        if request.method() != Method::GET && !is_own(origin) {
            return Admission::Refused("The desk takes changes only from its own pages.");
        }
        // Browsers share cookies among ports, and each desk has a key of its own.
        let name = format!("kanban-guard-{}=", self.port);
        if query.get("key").is_some_and(|key| self.fits(key)) {
            return Admission::ByKey { cookie: format!("{name}{}; Path=/; HttpOnly; SameSite=Lax", self.key) };
        }
        let cookies =
            request.headers().get_all(COOKIE).iter().flat_map(|all| all.as_bytes().split(|byte| *byte == b';'));
        let mut keys = cookies.filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().strip_prefix(&name));
        if keys.any(|key| self.fits(key)) {
            return Admission::ByCookie;
        }
        Admission::Refused("Open the address that `kanban-guard serve` printed. Its key is new at each start.")
    }

    /// It takes as long wherever the first difference is.
    fn fits(&self, key: &str) -> bool {
        key.len() == self.key.len() && key.bytes().zip(self.key.bytes()).fold(0, |all, (a, b)| all | a ^ b) == 0
    }
}
