//! The answer when a command may not be carried out.

use crate::words::words;

words! {
    /// Why something was not done. The words are the `code` of a JSON error.
    Code {
        Usage = "usage",
        NotFound = "not_found",
        Ambiguous = "ambiguous",
        Exists = "exists",
        Invalid = "invalid",
        TooLarge = "too_large",
        Credential = "credential",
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
        Drift = "drift",
        Locked = "locked",
        Busy = "busy",
        Worker = "worker",
        Io = "io",
        /// The event is in the log, but a file could not be written afterwards.
        Stored = "stored",
        Held = "held",
    }
}

/// A no, with its cause and what to do next. A hint never suggests destroying anything.
#[derive(Clone, Debug, PartialEq, serde::Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Code {
    pub fn because(self, message: impl Into<String>, hint: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into(), hint: hint.into() }
    }
}
