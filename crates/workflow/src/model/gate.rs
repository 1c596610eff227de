//! Gates: questions with fixed options, at which a plan waits.

use serde::{Deserialize, Serialize};

use crate::model::{RecordId, StageKey};
use crate::words::{list, words};

words! {
    /// What a gate asks about. Open gates are asked in the order of these variants.
    GateKind {
        /// Merged histories moved the plan in ways that contradict each other.
        Merge = "merge",
        /// The regression budget is spent and confidence is still low.
        Halt = "halt",
        /// Something was found that suggests going back.
        Regression = "regression",
        /// A panel still blocks the plan after its revisions.
        Impasse = "impasse",
        /// A team to consult has been proposed.
        Team = "team",
        /// Further reviewers have been proposed.
        Reviewers = "reviewers",
        /// A stage's documents need approval.
        Approval = "approval",
        /// The workflow waits until a person asks to go on.
        Stop = "stop",
        /// A dual plan cannot go on by itself.
        Blocked = "blocked",
        /// A dual plan has passed validation, or has failed one that its operator asked for.
        Operator = "operator",
        /// Merged histories gave one unit to several workers.
        Claim = "claim",
        /// A finished task needs approval.
        Task = "task",
        /// Many tasks in a row were approved as they were.
        Calibration = "calibration",
    }
}

impl GateKind {
    /// Whether all work waits for the answer. Any other gate holds back one unit at most.
    pub fn holds_plan(self) -> bool {
        !matches!(self, Self::Claim | Self::Task | Self::Calibration)
    }

    /// Whether replay opens such a gate where histories meet. No event can open a derived gate.
    pub fn is_derived(self) -> bool {
        matches!(self, Self::Merge | Self::Claim)
    }

    /// Whether the plan's workflow decides what an answer does, and not the shared rules.
    pub fn is_own(self) -> bool {
        matches!(self, Self::Blocked | Self::Operator)
    }

    /// Whether the gate asks about a list of agents.
    pub(crate) fn is_roster(self) -> bool {
        matches!(self, Self::Team | Self::Reviewers)
    }

    /// Whether passing the gate completes the stage that opened it.
    pub(crate) fn ends_its_stage(self) -> bool {
        matches!(
            self,
            Self::Impasse
                | Self::Team
                | Self::Reviewers
                | Self::Approval
                | Self::Stop
                | Self::Blocked
                | Self::Operator
        )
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
        Approve = "approve",
        Adjust = "adjust",
        Changes = "changes",
        Reject = "reject",
        Skip = "skip",
        Direct = "direct",
        Finish = "finish",
        Fine = "fine",
        Fewer = "fewer",
        Yes = "yes",
        Edit = "edit",
        Show = "show",
        Revalidate = "revalidate",
        Retry = "retry",
        Abort = "abort",
        SideA = "a",
        SideB = "b",
        SideC = "c",
        SideD = "d",
    }
}

impl Answer {
    /// The options of a derived gate, which each choose one side of a merge.
    pub const SIDES: [Self; 4] = [Self::SideA, Self::SideB, Self::SideC, Self::SideD];

    /// What choosing this option does at a gate of the kind `at`.
    pub(crate) fn meaning(self, at: GateKind) -> &'static str {
        match self {
            Self::Continue if at == GateKind::Stop => "go on to the next stage",
            Self::Override if at == GateKind::Impasse => {
                "go on despite the blockers; needs --reason"
            }
            Self::Reject if at == GateKind::Task => "drop the task, and all that depend on it",
            Self::Skip if at == GateKind::Task => "decide later; its dependents wait",
            Self::Approve => "accept it as it is",
            Self::Adjust => "change it, with `planlog roster add NAME remove NAME`",
            Self::Changes => "send it back; --reason says what to change",
            Self::Direct => "send it back once more; --reason gives the direction",
            Self::Skip => "go on without a review",
            Self::Yes => "approve the plan, and hand over to execution",
            Self::Edit => "have it revised and validated again; --reason gives your corrections",
            Self::Show => "print the whole master plan",
            Self::Revalidate => "validate it again, after you have edited the file",
            Self::Retry => "ask the roles that failed once more",
            Self::Abort => "stop here; `planlog resume` comes back to this question",
            Self::Finish => "close the plan",
            Self::Fine => "the gates are where they should be",
            Self::Fewer => "later plans should have fewer gates",
            Self::Regress => "go back and rework; this spends one regression",
            Self::Continue => "keep the findings on record and go on",
            Self::Block => "stop the plan until the findings are resolved",
            Self::Amend => "fix the spec in place; execution waits until the findings are resolved",
            Self::Override => "go on despite the low confidence; needs --reason",
            Self::Restart => "set this plan aside and start a smaller one under its name",
            Self::Abandon | Self::Reject => "stop planning; every file is kept",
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
        Blocked = "blocked_by_review",
        ChangesAsked = "changes_asked",
        FailedValidation = "failed_validation",
    }
}

impl Trigger {
    /// The trigger as a clause, for a gate's question.
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::CriticalFinding => "a critical finding needs a spec change",
            Self::Convergence => "the reviewers agree on a critical finding",
            Self::Architecture => "an edge case implies a change of architecture",
            Self::NewFailure => "the pre-mortem found a new critical failure",
            Self::LowConfidence => "confidence is low after a critical finding or an invalid reply",
            Self::Blocked => "a reviewer ruled BLOCK",
            Self::FailedValidation => "the plan failed validation",
            Self::ChangesAsked => "changes were asked for",
            Self::AlarmingReply => {
                "a reply without valid JSON says REGRESS or speaks of a critical finding"
            }
        }
    }
}

/// A question, as the event that raised it records it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// What the gate asks about.
    pub kind: GateKind,
    /// The answers that may be given.
    pub options: Vec<Answer>,
    /// The stage that opened the gate or, at a halt, the stages whose confidence is too low.
    pub stages: Vec<StageKey>,
    /// The stage to which the plan goes back if the answer sends it back.
    pub target: Option<StageKey>,
    /// Why a regression is suggested, if one is.
    pub triggers: Vec<Trigger>,
    /// The findings at issue. In an event this lists only earlier findings; the event's own
    /// findings are at issue if they have a `trigger`.
    pub findings: Vec<RecordId>,
    /// The role or the unit that the gate is on, if any. This tells gates of one kind apart.
    pub subject: Option<String>,
    /// The roster that is proposed, or the reviewers who block.
    pub members: Vec<String>,
    /// The members of a proposed team for whom the meta-plan has no question.
    #[serde(default)]
    pub unasked: Vec<String>,
    /// What else the person should know. The question ends with this text.
    pub reason: Option<String>,
    /// A few lines on what is to be approved.
    pub summary: Vec<String>,
}

impl Gate {
    pub(crate) fn new(kind: GateKind, options: impl IntoIterator<Item = Answer>) -> Self {
        Self {
            kind,
            options: options.into_iter().collect(),
            stages: Vec::new(),
            target: None,
            triggers: Vec::new(),
            findings: Vec::new(),
            subject: None,
            members: Vec::new(),
            unasked: Vec::new(),
            reason: None,
            summary: Vec::new(),
        }
    }

    /// Whether this is the gate of `kind` on `subject`. Approvals also differ in their `stages`,
    /// since two stages may each ask the same role.
    pub(crate) fn has_identity(
        &self,
        kind: GateKind,
        subject: Option<&str>,
        stages: &[StageKey],
    ) -> bool {
        self.kind == kind
            && self.subject.as_deref() == subject
            && (kind != GateKind::Approval || self.stages == stages)
    }

    /// What the gate asks, as a sentence or two.
    pub fn question(&self) -> String {
        let stages = list(&self.stages);
        let members = list(&self.members);
        let subject = self.subject.as_deref().unwrap_or_default();
        let target = self.target.as_ref().map_or("", StageKey::as_str);
        let question = match self.kind {
            GateKind::Regression => {
                let why: Vec<_> = self.triggers.iter().map(|trigger| trigger.meaning()).collect();
                format!("Going back from {stages} to {target} is suggested: {}.", why.join("; "))
            }
            GateKind::Merge => {
                "The merged histories moved this plan in different ways. Which side holds? \
                 Findings, decisions and notes from all sides stay."
                    .into()
            }
            GateKind::Halt if stages.is_empty() => {
                "The plan was halted before it was imported.".into()
            }
            GateKind::Halt => {
                format!("Every regression is spent, and confidence is still under 0.5 in {stages}.")
            }
            GateKind::Impasse => {
                format!("The revisions are spent, and the plan is still blocked by {members}.")
            }
            GateKind::Team => format!("Is this the team to consult: {members}?"),
            GateKind::Reviewers if members.is_empty() => {
                "Is it right to have no further reviewers?".into()
            }
            GateKind::Reviewers => format!("Should these review as well: {members}?"),
            GateKind::Approval if subject.is_empty() => {
                format!("Do you approve the documents of {target}?")
            }
            GateKind::Approval => format!("Does {subject} approve the documents of {target}?"),
            GateKind::Blocked => "Planning is blocked.".into(),
            GateKind::Operator if !self.options.contains(&Answer::Yes) => {
                "The master plan cannot be approved yet.".into()
            }
            GateKind::Operator => "Do you approve the master plan?".into(),
            GateKind::Stop => "The work stops here, until a person asks for more.".into(),
            GateKind::Claim => {
                format!("The merged histories gave {subject} to several workers. Who keeps it?")
            }
            GateKind::Task => format!("Task {subject} is finished. Do you approve its result?"),
            GateKind::Calibration => "You have approved five tasks in a row as they were. \
                 Are the gates worth your time?"
                .into(),
        };
        match &self.reason {
            Some(reason) => format!("{question} {reason}"),
            None => question,
        }
    }
}
