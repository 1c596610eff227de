//! The stage table: a workflow as data. A plan's first event holds its table, so a later change
//! to a workflow does not change how that plan replays.

use std::fmt;
use std::str::FromStr;

use planlog_format::Invalid;
use serde::{Deserialize, Serialize};

use crate::model::{DocName, Path};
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

words! {
    /// Where, in a checkout, a workflow keeps its plans: a folder of them, or the only one's own.
    #[derive(Default)]
    Shelf { #[default] Plans = ".claude/plans", Specs = ".gsd/specs", Shipyard = ".shipyard", Kiln = ".kiln" }
}

impl Shelf {
    /// The name of its plan, if it has room for one only.
    pub fn only_plan(self) -> Option<&'static str> {
        matches!(self, Self::Shipyard | Self::Kiln).then(|| &self.as_str()[1..])
    }

    /// Whether a plan of this name can be on it.
    pub fn holds(self, name: &str) -> bool {
        self.only_plan().is_none_or(|only| only == name)
    }

    /// A plan's folder, from the checkout's root. One that it cannot hold, as a fork, gets an
    /// ordinary folder.
    pub fn folder(self, name: &str) -> String {
        match self.only_plan() {
            None => format!("{self}/{name}"),
            Some(only) if only == name => self.to_string(),
            Some(_) => Self::Plans.folder(name),
        }
    }

    /// The plan in whose folder `path` lies, and the rest of the path.
    pub fn plan_of(path: &str) -> Option<(&str, &str)> {
        Self::ALL.iter().find_map(|shelf| {
            let rest = path.strip_prefix(shelf.as_str())?.strip_prefix('/')?;
            shelf.only_plan().map(|name| (name, rest)).or(rest.split_once('/'))
        })
    }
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
    pub paths: Vec<Path>,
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

/// A named stage table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    pub name: String,
    pub stages: Vec<StageDef>,
    /// How many regressions a plan may have.
    pub budget: usize,
    pub shelf: Shelf,
    /// A spec with no work units is advice, and ends the plan.
    pub may_be_advisory: bool,
}

impl Workflow {
    pub fn blueprint() -> Self {
        use Purpose::*;
        let (all, planned, full) = (Path::ALL, &Path::ALL[1..], &Path::ALL[2..]);
        let debate = ["adversarial.md", "debate-log.md"];
        let stage =
            |number: &str, key: &str, title: &str, purpose, paths: &[Path], docs: &[&str]| {
                let carries_out = purpose == Execute || paths.is_empty();
                StageDef {
                    key: StageKey(key.into()),
                    number: number.into(),
                    title: title.into(),
                    purpose,
                    paths: paths.into(),
                    skippable: !carries_out && purpose != Describe,
                    documents: docs.iter().map(|name| DocName::known(name)).collect(),
                    writes: if carries_out { Writes::Anything } else { Writes::Folder },
                    needs_document: matches!(purpose, Describe | Specify),
                    task: None,
                    roles: Vec::new(),
                    pool: Vec::new(),
                }
            };
        let stages = vec![
            stage("1", "describe", "Describe", Describe, all, &["describe.md"]),
            stage("2", "specify", "Specify", Specify, planned, &["spec.md"]),
            stage("3", "challenge", "Challenge", Challenge, full, &debate),
            stage("4", "edge_cases", "Edge Cases", EdgeCases, full, &debate),
            stage("4.5", "premortem", "Pre-Mortem", Premortem, full, &["premortem.md"]),
            stage("5", "review", "Review", Review, full, &["review.md"]),
            stage("6", "test", "Test", Write, full, &["tests.md"]),
            stage("7", "execute", "Execute", Execute, all, &["preflight.md"]),
            stage("8", "debrief", "Debrief", Write, &[], &["debrief.md"]),
        ];
        Self {
            name: "blueprint".into(),
            stages,
            budget: 3,
            shelf: Shelf::Plans,
            may_be_advisory: false,
        }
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
