//! Moments in UTC. This is the only file that knows which date library is in use.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Invalid;

const MILLIS_PER_DAY: i64 = 86_400_000;

/// A moment, to the millisecond. It says when something happened and never decides an order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp {
    unix_millis: i64,
}

impl Timestamp {
    pub fn now() -> Self {
        Self { unix_millis: Utc::now().timestamp_millis() }
    }

    /// The last instant of the day, minute or second that `text` names.
    pub fn end_of(text: &str) -> Result<Self, Invalid> {
        let Self { unix_millis } = text.parse()?;
        let clock = text.get(10..).unwrap_or_default().split(['+', '-']).next().unwrap_or_default();
        let span = match clock.matches(':').count() {
            _ if clock.contains('.') => 1,
            _ if clock.is_empty() => MILLIS_PER_DAY,
            1 => 60_000,
            _ => 1000,
        };
        Ok(Self { unix_millis: unix_millis + span - 1 })
    }

    /// The same moment without its fraction of a second, as generated files give it.
    pub fn to_second(self) -> Self {
        Self { unix_millis: self.unix_millis - self.unix_millis.rem_euclid(1000) }
    }

    /// `YYYY-MM-DD`.
    pub fn date(self) -> String {
        self.utc().date_naive().to_string()
    }

    pub fn unix_seconds(self) -> i64 {
        self.unix_millis.div_euclid(1000)
    }

    /// Whole days that have passed since `earlier`.
    pub fn days_since(self, earlier: Self) -> i64 {
        (self.unix_millis - earlier.unix_millis) / MILLIS_PER_DAY
    }

    /// Whole seconds that have passed since `earlier`; 0 if it is later.
    pub fn seconds_since(self, earlier: Self) -> u64 {
        u64::try_from((self.unix_millis - earlier.unix_millis) / 1000).unwrap_or(0)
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
        let loosely = || {
            let text = text.trim().to_uppercase().replace('/', "-").replacen('T', " ", 1);
            let text = text.trim_end_matches(['Z', 'U', 'T', 'C', ' ']);
            if !text.get(..4)?.bytes().all(|digit| digit.is_ascii_digit()) {
                return None;
            }
            let zoned = |format| Some(DateTime::parse_from_str(text, format).ok()?.naive_utc());
            let plain = |format| NaiveDateTime::parse_from_str(text, format).ok();
            let time = zoned("%F %T%.f %#z").or_else(|| zoned("%F %R %#z"));
            time.or_else(|| ["%F %T%.f", "%F %R", "%Y%m%d %H%M%S"].into_iter().find_map(plain))
                .or_else(|| NaiveDate::parse_from_str(text, "%F").ok()?.and_hms_opt(0, 0, 0))
        };
        let exact = DateTime::parse_from_rfc3339(text).ok().map(|time| time.naive_utc());
        match exact.or_else(loosely) {
            Some(time) => Ok(Self { unix_millis: time.and_utc().timestamp_millis() }),
            None => Err(Invalid(format!("`{text}` is not a time such as 2027-01-31T09:30:00Z"))),
        }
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
    fn ambiguous_dates_are_refused() {
        for text in ["01/02/2027", "01-02-03", "yesterday", ""] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
    }
}
