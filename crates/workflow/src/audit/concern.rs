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
        UnknownCritical = "unknown_critical",
        Override = "override",
        Skip = "skip",
        Regression = "regression",
        UndoneRegression = "undone_regression",
        Carry = "carry",
        NothingBuilt = "nothing_built",
        Unverified = "unverified",
        UnmetCriteria = "unmet_criteria",
        AmendmentAfterReview = "amendment_after_review",
        TaskUnticked = "task_unticked",
        TaskDropped = "task_dropped",
        TaskReworded = "task_reworded",
        SpecChanged = "spec_changed",
        OpenTasks = "open_tasks",
        OutsideChange = "outside_change",
        OutsideOwnership = "outside_ownership",
        EmptyUnit = "empty_unit",
        TakeOver = "take_over",
        Clash = "clash",
        FailedCheck = "failed_check",
        LapsedApproval = "lapsed_approval",
        LowConfidence = "low_confidence",
        MissingConfidence = "missing_confidence",
        MissingAssessment = "missing_assessment",
        RelayedAnswer = "relayed_answer",
        Pause = "pause",
        Undo = "undo",
        Redaction = "redaction",
        Overruled = "overruled",
        NoEffect = "no_effect",
        AcceptedGap = "accepted_gap",
        SetAside = "set_aside",
        Deleted = "deleted",
        UnplannedFile = "unplanned_file",
        UnbuiltUnit = "unbuilt_unit",
        AgentClosedCritical = "agent_closed_critical",
        AgentAcceptedRisk = "agent_accepted_risk",
        AgentSkip = "agent_skip",
    }
}

impl Concern {
    /// Whether the concern is about a change to a list of tasks, or to what the list is for.
    pub fn is_about_tasks(self) -> bool {
        matches!(
            self,
            Self::TaskUnticked
                | Self::TaskDropped
                | Self::TaskReworded
                | Self::SpecChanged
                | Self::OpenTasks
        )
    }

    /// Whether the concern describes the plan as it stands, and not something that happened once.
    pub fn is_standing(self) -> bool {
        matches!(
            self,
            Self::OpenCritical
                | Self::UnknownCritical
                | Self::MissingAssessment
                | Self::Unsealed
                | Self::Damaged
                | Self::Deleted
        )
    }
}

/// A concern, and the words that tell a reader what happened.
pub(crate) type Flag = (Concern, String);

/// The reason that an event gives, or words for the lack of one.
pub(super) fn stated(reason: Option<&str>) -> &str {
    reason.unwrap_or("no reason given")
}
