//! Times against the judge's clock, worded the same for every format. Each gives a message and its help.

use chrono::TimeDelta;

use crate::base::words::duration;
use crate::document::Time;
use crate::document::time::show;

/// How far apart two honest clocks may be.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(5);

pub fn in_future(what: &str, time: Time, now: Time) -> Option<(String, String)> {
    (time - now > CLOCK_SKEW).then(|| {
        let help = format!("write the current time in UTC, which is {}, and check this machine's clock.", show(now));
        (format!("{what} is {} in the future", duration(time - now)), help)
    })
}

/// Objects to a takeover, dated `taken`, of a lease that ends at `end`.
pub fn still_held(id: &str, holder: &str, end: Time, taken: Option<Time>, now: Time) -> Option<(String, String)> {
    let message = match taken {
        _ if now < end => format!("{id} is held by {holder} for another {}", duration(end - now)),
        Some(taken) if taken < end => {
            format!("{id} was held by {holder} for another {} when it was taken", duration(end - taken))
        }
        _ => return None,
    };
    Some((message, format!("pick other work. It can be taken over after {}, in a commit made then.", show(end))))
}
