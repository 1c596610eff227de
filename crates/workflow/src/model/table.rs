//! The stage table: a workflow as data. A plan's first event holds its table, so a later change
//! to a workflow does not change how that plan replays.

use std::fmt;
use std::str::FromStr;

use planlog_format::Invalid;
use serde::{Deserialize, Serialize};

use crate::model::{DocName, PlanRoot, TriagePath};
use crate::words::{same_word, words};

/// A stage's name in commands and files, such as `edge_cases`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StageKey(smol_str::SmolStr);

impl StageKey {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for StageKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let allowed = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | ' ');
        if (1..=64).contains(&text.len()) && text.chars().all(allowed) {
            Ok(Self(text.into()))
        } else {
            Err(Invalid(format!("`{text}` is not a stage's key, such as edge_cases")))
        }
    }
}

impl fmt::Display for StageKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

planlog_format::serde_as_text!(StageKey);

words! {
    /// What a stage is for, which selects the rules that apply to it.
    Purpose {
        /// Needs a triage.
        Describe = "describe",
        /// Needs a spec with work units. Suggested regressions lead here.
        Specify = "specify",
        /// Attacks the design. Needs a verdict or a finding.
        Challenge = "challenge",
        /// Probes boundaries. Needs a verdict or a finding.
        EdgeCases = "edge_cases",
        /// Looks for operational failures, each new or already covered.
        Premortem = "premortem",
        /// An outside opinion, whose findings are advice.
        Review = "review",
        /// Produces documents and has no rule of its own.
        Write = "write",
        /// Proposes whom to consult, and ends in the team gate.
        Team = "team",
        /// Each member of the team writes a contribution.
        Consult = "consult",
        /// The gate on the reviewers that the spec picks.
        Reviewers = "reviewers",
        /// Each reviewer rules APPROVE, ADVISE or BLOCK.
        Panel = "panel",
        /// Each of its roles approves the documents of the stage before.
        Approve = "approve",
        /// Waits until a person asks to go on.
        Stop = "stop",
        /// These five are the stages of dual-plan.
        Draft = "draft",
        Debate = "debate",
        Synthesis = "synthesis",
        Validate = "validate",
        Operator = "operator",
        /// Carries the plan out. Waits for amendments and a sound work graph.
        Execute = "execute",
    }
}

impl Purpose {
    pub fn is_review(self) -> bool {
        matches!(
            self,
            Self::Challenge | Self::EdgeCases | Self::Premortem | Self::Review | Self::Panel
        )
    }

    /// Whether an earlier result may stand for it. A person's or a panel's answer may not.
    pub fn may_carry(self) -> bool {
        !matches!(self, Self::Team | Self::Reviewers | Self::Panel | Self::Approve | Self::Stop)
            && !self.is_dual_plan()
    }

    pub fn is_dual_plan(self) -> bool {
        (Self::Draft..=Self::Operator).contains(&self)
    }

    pub fn needs_verdict(self) -> bool {
        matches!(self, Self::Challenge | Self::EdgeCases)
    }
}

words! {
    /// What may be edited while a stage is under way.
    Writes { Nothing = "nothing", Folder = "folder", Anything = "anything" }
}

/// One row of the stage table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageDef {
    pub key: StageKey,
    /// As people count it. It is text, so that `4.5` is never rounded.
    pub number: String,
    pub title: String,
    pub purpose: Purpose,
    /// The paths that include it. With none, it exists only where a triage names it.
    pub paths: Vec<TriagePath>,
    pub skippable: bool,
    /// The documents that completing it records.
    pub documents: Vec<DocName>,
    /// It cannot be completed without its first document.
    pub needs_document: bool,
    pub writes: Writes,
    /// What is to be done, if its purpose does not say.
    pub task: Option<String>,
    /// Who writes its document, who must approve, or who always reviews.
    pub roles: Vec<String>,
    /// The names that a roster may take in.
    pub pool: Vec<String>,
}

impl StageDef {
    /// Whether its documents are what a later panel or approval is about.
    pub fn is_approvable(&self) -> bool {
        matches!(self.purpose, Purpose::Describe | Purpose::Specify | Purpose::Write)
            && !self.documents.is_empty()
    }
    pub fn is_called(&self, text: &str) -> bool {
        same_word(self.key.as_str(), text) || self.number == text
    }
}

/// A named stage table, and what else is fixed when a plan begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    /// The name that `new --workflow` takes.
    pub name: String,
    /// In the order in which a plan goes through them.
    pub stages: Vec<StageDef>,
    /// How many regressions a plan may have.
    pub budget: usize,
    /// Where the plan began. It may have been moved since.
    #[serde(rename = "shelf")]
    pub root: PlanRoot,
    /// A spec with no work units is advice, and ends the plan.
    pub may_be_advisory: bool,
    /// Whether completing a stage needs a confidence. If absent, it does in a table with a triage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_confidence: Option<bool>,
    /// How the spec is read. If absent, it is `spec` in a table with a triage, and else `plan`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reader: Option<TaskReader>,
}

words! {
    /// What is taken from the document that holds the work units.
    TaskReader {
        /// The units and the gist.
        Spec = "spec",
        /// Those, and also its decisions and the reviewers that it picks.
        Plan = "plan",
    }
}

impl Workflow {
    /// Whether a plan begins with a triage, which chooses its path.
    pub fn has_triage(&self) -> bool {
        self.stages.iter().any(|def| def.purpose == Purpose::Describe)
    }

    /// The stage that a person means by a key, in any spelling, or by its number.
    pub fn find(&self, text: &str) -> Option<&StageDef> {
        self.stages.iter().find(|def| def.is_called(text))
    }
}

words! {
    /// Where one stage stands.
    #[derive(Default)]
    StageStatus {
        #[default]
        Pending = "pending",
        InProgress = "in_progress",
        Complete = "complete",
        Skipped = "skipped",
        NeedsRevalidation = "needs_revalidation",
    }
}

impl StageStatus {
    pub fn is_done(self) -> bool {
        matches!(self, Self::Complete | Self::Skipped)
    }
}
