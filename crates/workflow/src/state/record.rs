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
    /// `F` for a finding, or `D` for a decision. A parsed label may have any character.
    pub letter: char,
    /// The place among the plan's findings or decisions, from 1.
    pub number: usize,
}

impl Label {
    /// The label of the finding at `index`, counted from 0.
    pub fn finding(index: usize) -> Self {
        Self { letter: 'F', number: index + 1 }
    }

    /// The label of the decision at `index`, counted from 0.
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
        /// Added by a command, such as `finding add`.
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

/// A finding as it stands in a plan. The reviewer's own fields are absent where the reviewer did
/// not state them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The id that the finding's source gave it, such as `E1`.
    pub alias: Option<String>,
    /// What was found.
    pub text: String,
    /// How much the finding matters. `medium` if the reviewer did not say.
    pub severity: Severity,
    /// Whether the sides of a debate agreed on the finding.
    pub convergence: Option<Convergence>,
    /// What the spec must do about the finding.
    pub addressed: Option<Addressed>,
    /// How often an edge case is expected to occur.
    pub likelihood: Option<Likelihood>,
    /// Whether the finding implies a change of architecture.
    pub architectural: bool,
    /// Whether an earlier review had already found a pre-mortem's failure.
    pub coverage: Option<Coverage>,
    /// How the finding reached the ledger.
    pub source: FindingSource,
    /// The stage that the finding belongs to, if any.
    pub stage: Option<StageKey>,
    /// The work units that it belongs to. Empty if it belongs to the whole plan.
    pub units: Vec<String>,
    /// The plan's revision when the finding was raised.
    pub revision: u32,
    /// How many versions of the spec had been recorded when the finding was raised.
    pub(crate) spec_versions: usize,
    /// What waits while the finding is open, if anything does.
    pub hold: Option<Hold>,
    /// A person has chosen, at a gate, to go on with the finding open.
    pub(crate) is_waved_through: bool,
    /// How the finding was closed. Absent while it is open.
    pub resolution: Option<Resolution>,
    /// What has been said about the finding, in replay order.
    pub remarks: Vec<Remark>,
}

impl Finding {
    /// Whether the finding has no resolution.
    pub fn is_open(&self) -> bool {
        self.resolution.is_none()
    }

    /// `open`, or the word of the finding's resolution.
    pub fn status(&self) -> &'static str {
        self.resolution.map_or("open", Resolution::as_str)
    }

    /// Whether the work should not go on past this finding: it is critical or high, it is more than a
    /// plugin's advice or a repeat, and no person has chosen to go on with it.
    pub(crate) fn is_pressing(&self) -> bool {
        self.severity.is_serious()
            && self.source != FindingSource::Plugin
            && self.coverage != Some(Coverage::Covered)
            && !self.is_waved_through
    }

    /// Whether the finding is open and calls for a change to the spec. If the reviewer did not say,
    /// a critical, high or architectural finding does.
    pub fn needs_spec_change(&self) -> bool {
        if !self.is_open() || self.coverage == Some(Coverage::Covered) {
            return false;
        }
        match self.addressed {
            Some(addressed) => addressed != Addressed::AlreadyInSpec,
            None => self.severity.is_serious() || self.architectural,
        }
    }
}

/// Something said about a finding, such as why it was resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// When the remark was made.
    pub at: Timestamp,
    /// Who made the remark.
    pub actor: Actor,
    /// What was said.
    pub text: String,
}

/// A decision as it stands in a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// What was decided, and why.
    pub choice: Choice,
    /// When the decision was recorded.
    pub at: Timestamp,
    /// Who recorded the decision.
    pub actor: Actor,
    /// The plan's stage at the time. Absent if the plan was complete.
    pub stage: Option<StageKey>,
    /// The work units that it belongs to. Empty if it belongs to the whole plan.
    pub units: Vec<String>,
    /// The later decision that replaces this decision, if any.
    pub superseded_by: Option<Label>,
}
