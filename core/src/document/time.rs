//! Timestamps in the ways people and tools write them.

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

/// A date and a time of day, joined by `T` or spaces. Seconds, fractions and the offset (UTC) are optional.
pub fn timestamp(text: &str) -> Option<Time> {
    let (day, rest) = leading_date(text.trim())?;
    let rest = rest.strip_prefix(['T', 't', ' '])?.trim_start();
    let (clock, zone) = rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(rest.len()));
    day.and_time(time_of_day(clock)?).and_utc().checked_sub_signed(offset(zone.trim_start())?)
}

/// A timestamp, or a date, which stands for its midnight in UTC.
pub fn date_or_timestamp(text: &str) -> Option<Time> {
    match leading_date(text.trim())? {
        (day, "") => Some(day.and_time(NaiveTime::MIN).and_utc()),
        _ => timestamp(text),
    }
}

/// Whether two valid dates or timestamps agree. A timestamp serves as the date it is written with.
pub fn same_date(a: &str, b: &str) -> bool {
    match (leading_date(a.trim()), leading_date(b.trim())) {
        (Some((a, "")), Some((b, _))) | (Some((a, _)), Some((b, ""))) => a == b,
        _ => timestamp(a) == timestamp(b),
    }
}

/// The date that `text` starts with, and the rest. With the year first, `2026/5/30` can be only one day.
pub fn leading_date(text: &str) -> Option<(NaiveDate, &str)> {
    let (year, rest) = text.split_at_checked(4)?;
    let mark = rest.chars().next().filter(|mark| matches!(mark, '-' | '/' | '.'))?;
    let (month, rest) = short_number(rest.strip_prefix(mark)?)?;
    let (day, rest) = short_number(rest.strip_prefix(mark)?)?;
    Some((NaiveDate::from_ymd_opt(i32::try_from(digits(year)?).ok()?, month, day)?, rest))
}

fn short_number(text: &str) -> Option<(u32, &str)> {
    let (number, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).take(2).count());
    Some((number.parse().ok()?, rest))
}

pub fn show(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

fn time_of_day(clock: &str) -> Option<NaiveTime> {
    let (whole, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let mut parts = whole.splitn(3, ':');
    let (hour, minute) = (digits(parts.next()?)?, digits(parts.next()?)?);
    let second = parts.next().map_or(Some(0), digits)?;
    let fraction = fraction.get(..9).unwrap_or(fraction);
    let nanos = digits(fraction)? * 10_u32.pow(9 - u32::try_from(fraction.len()).ok()?);
    NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
}

fn offset(zone: &str) -> Option<TimeDelta> {
    if matches!(zone, "" | "Z" | "z" | "UTC" | "GMT") {
        return Some(TimeDelta::zero());
    }
    let amount = zone.strip_prefix(['+', '-'])?;
    let (hours, minutes) = match amount.split_once(':') {
        Some(parts) => parts,
        None if amount.len() == 4 => amount.split_at_checked(2)?,
        None => (amount, "0"),
    };
    let (hours, minutes) = (digits(hours).filter(|h| *h < 24)?, digits(minutes).filter(|m| *m < 60)?);
    let east = TimeDelta::minutes(i64::from(hours * 60 + minutes));
    Some(if zone.starts_with('-') { -east } else { east })
}

fn digits(text: &str) -> Option<u32> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant() {
        for text in [
            "2026-06-01T09:00:00Z",
            "2026-06-01 09:00",
            "2026-06-01t09:00:00.000z",
            "2026-06-01T11:00:00+02:00",
            "2026-06-01 03:30:00 -0530",
            "2026-06-01T10:00+01",
            "2026-06-01 09:00:00.0000000001 UTC",
        ] {
            assert_eq!(timestamp(text).map(show).as_deref(), Some("2026-06-01T09:00:00Z"), "{text}");
        }
    }

    #[test]
    fn what_is_no_timestamp() {
        for text in
            ["2026-06-01", "2026-02-30T09:00", "2026-06-01T25:00", "01/06/2026 09:00", "2026-06-01T09:00+é1", ""]
        {
            assert_eq!(timestamp(text), None, "{text}");
        }
    }

    #[test]
    fn a_timestamp_serves_as_a_date() {
        assert!(same_date("2026-06-01", "2026-06-01T23:00:00-05:00"));
        assert!(!same_date("2026-06-01", "2026-06-02"));
        assert!(!same_date("2026-06-01T09:00", "2026-06-01T10:00"));
    }
}
