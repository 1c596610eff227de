//! Gates: questions with fixed options, at which a plan waits.

use planlog_format::{EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::words::words;
use crate::{RecordId, StageKey};

words! {
    /// In the order in which open gates are asked.
    GateKind {
        /// Merged histories moved the plan in ways that contradict each other.
        Merge = "merge",
        /// The regression budget is spent and confidence is still low.
        Halt = "halt",
        /// Something was found that suggests going back.
        Regression = "regression",
    }
}

words! {
    /// An option at a gate.
    Answer {
        Regress = "regress",
        Continue = "continue",
        Block = "block",
        Amend = "amend",
        Override = "override",
        Restart = "restart",
        Abandon = "abandon",
        SideA = "a",
        SideB = "b",
        SideC = "c",
        SideD = "d",
    }
}

impl Answer {
    pub const SIDES: [Self; 4] = [Self::SideA, Self::SideB, Self::SideC, Self::SideD];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Regress => "go back and rework; this spends one regression",
            Self::Continue => "keep the findings on record and go on",
            Self::Block => "stop the plan until the findings are resolved",
            Self::Amend => "fix the spec in place; execution waits until the findings are resolved",
            Self::Override => "go on despite the low confidence; needs --reason",
            Self::Restart => "set this plan aside and start a smaller one under its name",
            Self::Abandon => "stop planning; every file is kept",
            Self::SideA | Self::SideB | Self::SideC | Self::SideD => "this side's moves hold",
        }
    }
}

words! {
    /// Why a regression is suggested.
    Trigger {
        CriticalFinding = "critical_finding",
        Convergence = "converged_critical_finding",
        Architecture = "edge_case_architectural_impact",
        NewFailure = "premortem_new_critical",
        LowConfidence = "low_confidence",
        AlarmingReply = "unreadable_critical_reply",
    }
}

impl Trigger {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::CriticalFinding => "a critical finding needs a spec change",
            Self::Convergence => "the reviewers agree on a critical finding",
            Self::Architecture => "an edge case implies a change of architecture",
            Self::NewFailure => "the pre-mortem found a new critical failure",
            Self::LowConfidence => "confidence is low after a critical finding or an invalid reply",
            Self::AlarmingReply => {
                "a reply without valid JSON says REGRESS or speaks of a critical finding"
            }
        }
    }
}

/// A question, as the event that raised it records it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub kind: GateKind,
    pub options: Vec<Answer>,
    /// The stage that raised a regression, or the stages whose confidence is too low.
    pub stages: Vec<StageKey>,
    /// Where `regress` leads.
    pub target: Option<StageKey>,
    pub triggers: Vec<Trigger>,
    /// The findings at issue. In an event this lists earlier ones; the event's own are those
    /// that have a `trigger`.
    pub findings: Vec<RecordId>,
}

/// A gate that waits for its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenGate {
    pub gate: Gate,
    pub since: Timestamp,
    pub raised_by: Vec<EventId>,
    /// For a merge gate, what each option's side did.
    pub sides: Vec<String>,
}

impl OpenGate {
    /// Each option, and what choosing it does.
    pub fn choices(&self) -> impl Iterator<Item = (Answer, &str)> {
        let meaning = |(index, option): (usize, &Answer)| {
            (*option, self.sides.get(index).map_or(option.meaning(), String::as_str))
        };
        self.gate.options.iter().enumerate().map(meaning)
    }
}
