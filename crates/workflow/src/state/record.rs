//! What a plan accumulates: findings and decisions, and the labels by which people name them.

use std::fmt;
use std::str::FromStr;

use planlog_format::{Actor, Invalid, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{
    Addressed, Choice, Convergence, Coverage, Likelihood, ReplyForm, Resolution, Severity, StageKey,
};
use crate::words::words;

/// How people name a record: its kind's letter and its place in the plan, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub letter: char,
    pub number: usize,
}

impl Label {
    pub fn finding(index: usize) -> Self {
        Self { letter: 'F', number: index + 1 }
    }

    pub fn decision(index: usize) -> Self {
        Self { letter: 'D', number: index + 1 }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.letter, self.number)
    }
}

impl FromStr for Label {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut chars = text.chars();
        match (chars.next().map(|c| c.to_ascii_uppercase()), chars.as_str().parse()) {
            (Some(letter), Ok(number @ 1..)) => Ok(Self { letter, number }),
            _ => Err(Invalid(format!("`{text}` is not a label such as F4"))),
        }
    }
}

planlog_format::serde_as_text!(Label);

words! {
    /// How a finding reached the ledger.
    FindingSource {
        /// `finding add`.
        Hand = "hand",
        /// A reply in valid JSON.
        Verdict = "verdict",
        /// A reply in Markdown.
        Markdown = "markdown",
        /// A reply that could not be read, so its severity is a placeholder.
        Fallback = "fallback",
        /// Written into a document, and taken up when a stage was completed.
        Document = "document",
        Import = "import",
        /// Advice from a plugin's agent, which never sets off a regression.
        Plugin = "plugin",
    }
}

impl From<ReplyForm> for FindingSource {
    fn from(form: ReplyForm) -> Self {
        match form {
            ReplyForm::Json => Self::Verdict,
            ReplyForm::Markdown => Self::Markdown,
            ReplyForm::Fallback => Self::Fallback,
        }
    }
}

words! {
    /// What waits while a finding is open.
    Hold {
        /// Every move forward.
        Plan = "blocking",
        /// Execution, until the spec has been amended.
        Execution = "amend",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub alias: Option<String>,
    pub text: String,
    pub severity: Severity,
    pub convergence: Option<Convergence>,
    pub addressed: Option<Addressed>,
    pub likelihood: Option<Likelihood>,
    pub architectural: bool,
    pub coverage: Option<Coverage>,
    pub source: FindingSource,
    pub stage: Option<StageKey>,
    pub revision: u32,
    /// How many versions of the spec had been recorded when it was raised.
    pub spec_versions: usize,
    pub hold: Option<Hold>,
    pub resolution: Option<Resolution>,
    pub remarks: Vec<Remark>,
}

impl Finding {
    pub fn is_open(&self) -> bool {
        self.resolution.is_none()
    }

    /// `open`, or how it was resolved.
    pub fn status(&self) -> &'static str {
        self.resolution.map_or("open", Resolution::as_str)
    }

    /// Whether it is open, and nobody has said that the spec or an earlier finding covers it.
    pub fn needs_spec_change(&self) -> bool {
        self.is_open()
            && self.coverage != Some(Coverage::Covered)
            && match self.addressed {
                Some(addressed) => addressed != Addressed::AlreadyInSpec,
                None => self.severity <= Severity::High || self.architectural,
            }
    }
}

/// Something said about a finding, such as why it was resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub at: Timestamp,
    pub actor: Actor,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub choice: Choice,
    pub at: Timestamp,
    pub actor: Actor,
    pub stage: Option<StageKey>,
    pub superseded_by: Option<Label>,
}
