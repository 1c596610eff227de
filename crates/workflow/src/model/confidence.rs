//! How far someone trusts a result.

use std::fmt;
use std::str::FromStr;

use planlog_format::Invalid;
use serde::{Deserialize, Serialize};

/// A number from 0 to 1: a stage's confidence, or one vector of an assessment.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

impl Confidence {
    /// Under this, a trigger suggests going back and a spent budget halts the plan.
    pub(crate) const THRESHOLD: Self = Self(0.5);

    /// The confidence of a review made only by plugins' agents, which state none.
    pub(crate) const PLUGIN_REVIEW: Self = Self(0.8);
    /// The confidence of a review stage that was skipped because its time ran out.
    pub(crate) const OUT_OF_TIME: Self = Self(0.3);

    /// Whether this is under 0.5.
    pub fn is_low(self) -> bool {
        self < Self::THRESHOLD
    }
}

impl TryFrom<f64> for Confidence {
    type Error = Invalid;

    fn try_from(value: f64) -> Result<Self, Invalid> {
        if (0.0..=1.0).contains(&value) {
            // The range includes -0.0, which `abs` turns into 0.0.
            Ok(Self(value.abs()))
        } else {
            Err(Invalid(format!("{value} is not from 0 to 1; write 80% as 0.8")))
        }
    }
}

impl From<Confidence> for f64 {
    fn from(confidence: Confidence) -> Self {
        confidence.0
    }
}

impl FromStr for Confidence {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let not_a_number =
            |_| Invalid(format!("`{text}` is not a number from 0 to 1, such as 0.8"));
        text.trim().parse::<f64>().map_err(not_a_number)?.try_into()
    }
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
