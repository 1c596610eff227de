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
    /// The key as text.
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
        /// In a dual plan, two planners each write a draft.
        Draft = "draft",
        /// In a dual plan, the planners criticise and revise the drafts.
        Debate = "debate",
        /// In a dual plan, the drafts become one master plan.
        Synthesis = "synthesis",
        /// In a dual plan, the master plan is checked.
        Validate = "validate",
        /// In a dual plan, a person approves the master plan.
        Operator = "operator",
        /// Carries the plan out. Waits for amendments and a sound work graph.
        Execute = "execute",
    }
}

impl Purpose {
    /// Whether the stage reviews the spec, so that an amendment makes its result outdated.
    pub fn is_review(self) -> bool {
        matches!(
            self,
            Self::Challenge | Self::EdgeCases | Self::Premortem | Self::Review | Self::Panel
        )
    }

    /// Whether the result of an earlier pass may be kept for the stage. The answer of a person or a
    /// panel may not.
    pub(crate) fn may_carry(self) -> bool {
        !matches!(self, Self::Team | Self::Reviewers | Self::Panel | Self::Approve | Self::Stop)
            && !self.is_dual_plan()
    }

    /// Whether this is one of the five stages of a dual plan.
    pub(crate) fn is_dual_plan(self) -> bool {
        matches!(
            self,
            Self::Draft | Self::Debate | Self::Synthesis | Self::Validate | Self::Operator
        )
    }

    /// Whether the stage needs a verdict or a finding before it is completed.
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
    /// The stage's name in commands and files.
    pub key: StageKey,
    /// The number by which people know the stage. It is text, so that `4.5` is never rounded.
    pub number: String,
    /// The stage's name for people.
    pub title: String,
    /// What the stage is for.
    pub purpose: Purpose,
    /// The triage paths that include the stage. A stage with no path is part of a plan only if the
    /// triage names it.
    pub paths: Vec<TriagePath>,
    /// Whether the stage may be skipped.
    pub skippable: bool,
    /// The documents that completing the stage records.
    pub documents: Vec<DocName>,
    /// Whether the stage cannot be completed without the first of `documents`.
    pub needs_document: bool,
    /// What may be edited during the stage.
    pub writes: Writes,
    /// What is to be done, if the stage's purpose does not say.
    pub task: Option<String>,
    /// Who writes the stage's document, who must approve, or who always reviews.
    pub roles: Vec<String>,
    /// The names that a roster may take in.
    pub pool: Vec<String>,
}

impl StageDef {
    /// Whether a later panel or approval can be about this stage's documents.
    pub(crate) fn is_approvable(&self) -> bool {
        matches!(self.purpose, Purpose::Describe | Purpose::Specify | Purpose::Write)
            && !self.documents.is_empty()
    }

    /// Whether `text` is the stage's key, in any spelling, or its number.
    pub(crate) fn is_called(&self, text: &str) -> bool {
        same_word(self.key.as_str(), text) || self.number == text
    }
}

/// A named stage table, and what else is fixed when a plan begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    /// The name that `new --workflow` takes.
    pub name: String,
    /// The stages, in the order in which a plan goes through them.
    pub stages: Vec<StageDef>,
    /// How many regressions a plan may have.
    pub budget: usize,
    /// The folder of plans in which the plan began. The plan may have been moved since.
    #[serde(rename = "shelf")]
    pub root: PlanRoot,
    /// Whether a spec with no work units counts as advice, and ends the plan.
    pub may_be_advisory: bool,
    /// Whether completing a stage needs a confidence. If absent, a table with a triage needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_confidence: Option<bool>,
    /// How the spec is read. If absent, a table with a triage uses `spec`, and any other uses
    /// `plan`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reader: Option<TaskReader>,
}

words! {
    /// What is taken from the document that holds the work units.
    TaskReader {
        /// The units and the gist.
        Spec = "spec",
        /// The units and the gist, and also the document's decisions and the reviewers that it
        /// picks.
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
    /// Whether the stage is complete or skipped.
    pub fn is_done(self) -> bool {
        matches!(self, Self::Complete | Self::Skipped)
    }
}
