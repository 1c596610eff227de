//! Moments in UTC. This is the only file that knows which date library is in use.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Invalid;

const MILLIS_PER_SECOND: i64 = 1000;
const MILLIS_PER_MINUTE: i64 = 60_000;
const MILLIS_PER_DAY: i64 = 86_400_000;

/// A moment, to the millisecond. Clocks disagree, so a timestamp never decides the order of events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp {
    unix_millis: i64,
}

impl Timestamp {
    /// The present moment, by the system's clock.
    pub fn now() -> Self {
        Self { unix_millis: Utc::now().timestamp_millis() }
    }

    /// The last instant of the day, minute or second that `text` names.
    pub fn end_of(text: &str) -> Result<Self, Invalid> {
        let Self { unix_millis } = text.parse()?;
        Ok(Self { unix_millis: unix_millis + precision_millis(text) - 1 })
    }

    /// The same moment without its fraction of a second, as generated files give it.
    pub fn to_second(self) -> Self {
        Self { unix_millis: self.unix_millis - self.unix_millis.rem_euclid(MILLIS_PER_SECOND) }
    }

    /// The moment that many seconds earlier.
    pub fn minus_seconds(self, seconds: u32) -> Self {
        Self { unix_millis: self.unix_millis - i64::from(seconds) * MILLIS_PER_SECOND }
    }

    /// The day in UTC, as `YYYY-MM-DD`.
    pub fn date(self) -> String {
        self.utc().date_naive().to_string()
    }

    /// Whole seconds since the start of 1970 in UTC.
    pub fn unix_seconds(self) -> i64 {
        self.unix_millis.div_euclid(MILLIS_PER_SECOND)
    }

    /// Whole days that have passed since `earlier`.
    pub fn days_since(self, earlier: Self) -> i64 {
        (self.unix_millis - earlier.unix_millis) / MILLIS_PER_DAY
    }

    /// Whole seconds that have passed since `earlier`, or 0 if `earlier` is in fact later.
    pub fn seconds_since(self, earlier: Self) -> u64 {
        u64::try_from((self.unix_millis - earlier.unix_millis) / MILLIS_PER_SECOND).unwrap_or(0)
    }

    fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.unix_millis).unwrap_or_default()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

/// Reads RFC 3339, and the year-first spellings that leave out the zone (UTC), the seconds or
/// the time. Day-first and month-first dates are ambiguous, so they are refused.
impl FromStr for Timestamp {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let time = match DateTime::parse_from_rfc3339(text) {
            Ok(time) => Some(time.naive_utc()),
            Err(_) => parse_year_first(text),
        };
        match time {
            Some(time) => Ok(Self { unix_millis: time.and_utc().timestamp_millis() }),
            None => Err(Invalid(format!("`{text}` is not a time such as 2027-01-31T09:30:00Z"))),
        }
    }
}

/// Reads the spellings other than RFC 3339, and gives the time in UTC.
fn parse_year_first(text: &str) -> Option<NaiveDateTime> {
    let text = text.trim().to_uppercase().replace('/', "-").replacen('T', " ", 1);
    let text = text.trim_end_matches(['Z', 'U', 'T', 'C', ' ']);
    let year = text.get(..4)?;
    if !year.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    for format_with_zone in ["%F %T%.f %#z", "%F %R %#z"] {
        if let Ok(time) = DateTime::parse_from_str(text, format_with_zone) {
            return Some(time.naive_utc());
        }
    }
    for format in ["%F %T%.f", "%F %R", "%Y%m%d %H%M%S"] {
        if let Ok(time) = NaiveDateTime::parse_from_str(text, format) {
            return Some(time);
        }
    }
    NaiveDate::parse_from_str(text, "%F").ok()?.and_hms_opt(0, 0, 0)
}

/// The length of the smallest unit that a valid time states: a day, a minute, a second or a
/// millisecond.
fn precision_millis(text: &str) -> i64 {
    let after_date = text.get("YYYY-MM-DD".len()..).unwrap_or_default();
    let time_of_day = match after_date.split_once(['+', '-']) {
        Some((before_zone, _)) => before_zone,
        None => after_date,
    };
    if time_of_day.contains('.') {
        1
    } else if time_of_day.is_empty() {
        MILLIS_PER_DAY
    } else if time_of_day.matches(':').count() == 1 {
        MILLIS_PER_MINUTE
    } else {
        MILLIS_PER_SECOND
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_i64(self.unix_millis)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            crate::parse_text(deserializer)
        } else {
            Ok(Self { unix_millis: i64::deserialize(deserializer)? })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn year_first_spellings_agree() {
        for text in [
            "2027-01-31T09:30:00Z",
            "2027-01-31T15:00:00+05:30",
            "2027-01-31T15:00:00+0530",
            "2027-01-31 09:30:00",
            "2027-01-31 09:30 UTC",
            "2027/01/31 09:30",
            "20270131T093000Z",
        ] {
            assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), "2027-01-31T09:30:00Z");
        }
        assert_eq!("2027-01-31".parse::<Timestamp>().unwrap().to_string(), "2027-01-31T00:00:00Z");
    }

    #[test]
    fn the_end_of_a_time_depends_on_the_smallest_unit_that_it_states() {
        for (text, end) in [
            ("2027-01-31", "2027-01-31T23:59:59.999Z"),
            ("2027-01-31 09:30", "2027-01-31T09:30:59.999Z"),
            ("2027-01-31 15:00 +05:30", "2027-01-31T09:30:59.999Z"),
            ("2027-01-31T09:30:00Z", "2027-01-31T09:30:00.999Z"),
            ("2027-01-31T09:30:00.250Z", "2027-01-31T09:30:00.250Z"),
        ] {
            assert_eq!(Timestamp::end_of(text).unwrap().to_string(), end, "{text}");
        }
    }

    #[test]
    fn ambiguous_dates_are_refused() {
        for text in ["01/02/2027", "01-02-03", "yesterday", ""] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
    }
}
