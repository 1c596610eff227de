//! What a reviewer says of earlier findings, and what a verifier says of the success criteria.

use serde::{Deserialize, Serialize};

use crate::model::{RecordId, Resolution};
use crate::words::words;

words! {
    /// What a second look at an open finding showed.
    Standing {
        /// The fault has been mended.
        Fixed = "fixed",
        /// The fault is still there.
        Open = "open",
        /// There never was such a fault.
        Invalid = "invalid",
    }
}

impl Standing {
    /// How the finding is closed. Absent if it stays open.
    pub fn resolution(self) -> Option<Resolution> {
        match self {
            Self::Fixed => Some(Resolution::Fixed),
            Self::Invalid => Some(Resolution::Invalid),
            Self::Open => None,
        }
    }
}

/// A reviewer's second look at a finding that was open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SecondLook {
    /// The finding.
    pub finding: RecordId,
    /// What the reviewer saw.
    pub standing: Standing,
    /// What shows it. Empty if the reviewer did not say.
    pub evidence: String,
}

words! {
    /// Whether the work meets a success criterion.
    Attainment {
        Met = "met",
        Unmet = "unmet",
        /// The verifier could not tell, gave no evidence, or did not say.
        Unknown = "unknown",
    }
}

/// A verifier's result for one success criterion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CriterionResult {
    /// The criterion as the spec has it. Empty if git ignores the spec.
    pub criterion: String,
    /// Whether the work meets it.
    pub result: Attainment,
    /// What shows it. Empty if the verifier did not say.
    pub evidence: String,
}

impl CriterionResult {
    /// What a verifier is to rule on, given the criteria that the spec has `stated`.
    pub fn to_verify(stated: &[String]) -> Vec<String> {
        if stated.is_empty() {
            return vec!["The change does all that its plan describes, and breaks nothing.".into()];
        }
        stated.to_vec()
    }

    /// How a prompt and a reply name the criterion at `index` in the spec, counted from 0.
    pub fn name(index: usize) -> String {
        format!("SC{}", index + 1)
    }
}

words! {
    /// What was missing when execution was ended.
    Shortfall {
        /// No unit was done, and none of their files had changed.
        NothingBuilt = "nothing_built",
        /// No verifier had looked at the finished work.
        Unverified = "unverified",
        /// The last verifier had found the work wanting.
        Unmet = "unmet",
        /// A checklist had tasks that were not done.
        OpenTasks = "open_tasks",
    }
}
