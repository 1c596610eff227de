//! Findings and verdicts as a reviewer reports them, before the ledger gives them labels.

use serde::{Deserialize, Serialize};

use crate::model::Byline;
use crate::words::words;

words! {
    /// How much a finding matters. The most severe compares as the least.
    Severity { Critical = "critical", High = "high", Medium = "medium", Low = "low" }
}

impl Severity {
    /// Whether this is `critical` or `high`.
    pub fn is_serious(self) -> bool {
        self <= Self::High
    }
}

words! {
    /// Whether the sides of a debate agreed on a finding.
    Convergence {
        BothAgreed = "both-agreed",
        Disputed = "disputed",
        NewlyIdentified = "newly-identified",
    }
}

words! {
    /// What the spec must do about a finding.
    Addressed {
        AlreadyInSpec = "already-in-spec",
        NeedsSpecUpdate = "needs-spec-update",
        NeedsNewSection = "needs-new-section",
    }
}

words! {
    /// How often an edge case is expected to occur.
    Likelihood {
        Common = "common",
        Uncommon = "uncommon",
        Rare = "rare",
        Theoretical = "theoretical",
    }
}

words! {
    /// Whether an earlier review had already found a pre-mortem's failure.
    Coverage { New = "new", Covered = "covered" }
}

words! {
    /// How a finding was closed.
    Resolution {
        Fixed = "fixed",
        Accepted = "accepted",
        Deferred = "deferred",
        Duplicate = "duplicate",
        Invalid = "invalid",
        /// An import found no status for it. It does not count as open, and can still be resolved.
        Unknown = "unknown",
    }
}

impl Resolution {
    /// The words of the resolutions that someone can choose.
    pub const CHOICES: &[&str] = Self::WORDS.split_at(Self::Unknown as usize).0;
}

/// One finding. Every optional field is absent where the reviewer did not state it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FindingReport {
    /// The id that the finding's source gave it, such as `E1` or `PM-1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// What was found.
    pub text: String,
    /// How much the finding matters. For an edge case, this is its impact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Whether the sides of a debate agreed on the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub convergence: Option<Convergence>,
    /// What the spec must do about the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addressed: Option<Addressed>,
    /// How often an edge case is expected to occur.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<Likelihood>,
    /// Whether the finding implies a change of architecture.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub architectural: bool,
    /// Whether an earlier review had already found a pre-mortem's failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// How the finding was closed, if its source says plainly that it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Resolution>,
    /// Its source neither rates it nor puts it under a known severity, so a person should read it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    /// Whether its source says plainly that the finding is open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub still_open: bool,
    /// The date and the author that an imported document gives above the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub byline: Option<Byline>,
}

words! {
    /// A reviewer's overall ruling. It is kept as said; the findings decide what follows.
    Ruling {
        Pass = "PASS",
        PassWithNotes = "PASS_WITH_NOTES",
        Regress = "REGRESS",
        NoRegression = "NO_REGRESSION",
    }
}

words! {
    /// How a reply could be read.
    ReplyForm {
        /// JSON that fits the debate, edge-case or pre-mortem form.
        Json = "json",
        /// Markdown findings that state their severities, or a review that plainly has none.
        Markdown = "markdown",
        /// Anything else: list items, or the whole text, for a person to review.
        Fallback = "fallback",
    }
}
