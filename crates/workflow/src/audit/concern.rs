//! The kinds of thing that an audit reports.

use crate::words::words;

words! {
    /// A kind of thing that an audit reports, and that a policy can forbid.
    Concern {
        RuleViolation = "rule_violation",
        Damaged = "damaged",
        BadSeal = "bad_seal",
        Unsealed = "unsealed",
        OpenCritical = "open_critical",
        Override = "override",
        Skip = "skip",
        Regression = "regression",
        UndoneRegression = "undone_regression",
        Carry = "carry",
        AmendmentAfterReview = "amendment_after_review",
        OutsideChange = "outside_change",
        OutsideOwnership = "outside_ownership",
        TakeOver = "take_over",
        Clash = "clash",
        FailedCheck = "failed_check",
        LapsedApproval = "lapsed_approval",
        LowConfidence = "low_confidence",
        MissingConfidence = "missing_confidence",
        MissingAssessment = "missing_assessment",
        RelayedAnswer = "relayed_answer",
        Undo = "undo",
        Redaction = "redaction",
        Overruled = "overruled",
        NoEffect = "no_effect",
        AcceptedGap = "accepted_gap",
        SetAside = "set_aside",
        Deleted = "deleted",
    }
}

impl Concern {
    /// Whether it describes the plan as it stands, and not something that happened once.
    pub fn is_standing(self) -> bool {
        matches!(
            self,
            Self::OpenCritical
                | Self::MissingAssessment
                | Self::Unsealed
                | Self::Damaged
                | Self::Deleted
        )
    }
}
