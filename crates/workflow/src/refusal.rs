//! The answer when a command may not be carried out.

use crate::words::words;

words! {
    /// Why something was not done. The words are the `code` of a JSON error.
    Code {
        Usage = "usage",
        NotFound = "not_found",
        /// No plan accounts for the code that was asked about.
        Unplanned = "unplanned",
        Ambiguous = "ambiguous",
        Exists = "exists",
        Invalid = "invalid",
        TooLarge = "too_large",
        Credential = "credential",
        /// The plan has changed since the head that the caller expected.
        Moved = "moved",
        NotAllowed = "not_allowed",
        /// What a unit builds on was finished on a branch that this checkout has not merged.
        NeedsMerge = "needs_merge",
        Forbidden = "forbidden",
        WrongStage = "wrong_stage",
        NotReady = "not_ready",
        AtGate = "at_gate",
        Blocked = "blocked",
        Paused = "paused",
        Closed = "closed",
        BudgetSpent = "budget_spent",
        NoGraph = "no_graph",
        Claimed = "claimed",
        NoneLeft = "none_left",
        CheckFailed = "check_failed",
        NewerFormat = "newer_format",
        Damaged = "damaged",
        /// The plan's files disagree with its log.
        Drift = "drift",
        Locked = "locked",
        Busy = "busy",
        Worker = "worker",
        Io = "io",
        /// The event is in the log, but a file could not be written afterwards.
        Stored = "stored",
        /// A file still cannot be written after an earlier event, so no event was added.
        Held = "held",
    }
}

/// Why a command was not carried out, and what to do next.
#[derive(Clone, Debug, PartialEq, serde::Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The kind of refusal, for programs.
    pub code: Code,
    /// What is wrong, for people.
    pub message: String,
    /// What to do next. A hint never suggests destroying anything.
    pub hint: String,
}

impl Code {
    /// A refusal with this code.
    pub fn because(self, message: impl Into<String>, hint: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into(), hint: hint.into() }
    }
}
