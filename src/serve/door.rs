//! Who gets in. Any web page can send requests to 127.0.0.1, so listening only there is not enough.
//!
//! The key is in each request's address, and never in a cookie: browsers send a cookie to every port of its host, so any
//! other local server would get it.

use oxhttp::model::header::{HOST, HeaderName, ORIGIN};
use oxhttp::model::{Body, Method, Request};

use crate::base::error::{Error, Result};
use crate::report::desk::address::{Addresses, FormFields, KEY, Route};

pub struct Door {
    port: u16,
    key: String,
}

pub enum Admission {
    Granted,
    /// It is at the right door, so its browser may have kept the key.
    WithoutKey,
    Refused(&'static str),
}

impl Door {
    pub fn new(port: u16) -> Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| Error::io("draw a key", error))?;
        Ok(Self { port, key: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.links().to(&Route::Inbox))
    }

    pub fn links(&self) -> Addresses<'_> {
        Addresses { key: &self.key }
    }

    pub fn admit(&self, request: &Request<Body>, query: &FormFields) -> Admission {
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
        if query.get(KEY).is_some_and(|key| self.fits(key)) { Admission::Granted } else { Admission::WithoutKey }
    }

    /// It takes as long wherever the first difference is.
    fn fits(&self, key: &str) -> bool {
        key.len() == self.key.len() && key.bytes().zip(self.key.bytes()).fold(0, |all, (a, b)| all | a ^ b) == 0
    }
}
