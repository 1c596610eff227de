//! The data of the larger events.

use planlog_format::{BlobHash, EventId};
use serde::{Deserialize, Serialize};

use crate::event::kiln;
use crate::model::{
    Answer, Choice, Confidence, DocName, Documents, Extras, FindingReport, Gate, GateKind,
    LegacyState, Mode, Preference, PremortemDigest, RecordId, SpecReading, StageKey, Trigger,
    Workflow,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Created {
    /// The name at the time. A plan goes by its folder's name, which may change.
    pub name: String,
    pub summary: Option<String>,
    pub mode: Mode,
    /// Absent unless the author stated one.
    pub preference: Option<Preference>,
    pub workflow: Workflow,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kiln: Option<kiln::KilnSettings>,
}

impl Created {
    /// The start of a plan with no summary, and with the usual settings.
    pub fn new(name: String, workflow: Workflow) -> Self {
        Self { name, summary: None, mode: Mode::default(), preference: None, workflow, kiln: None }
    }
}

/// The state of a hand-kept folder, adopted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// Absent if only documents had changed. It lists only the stages that differ from the plan's.
    pub state: Option<LegacyState>,
    pub advance: Advance,
    /// The gates that are open afterwards, if that changes.
    pub gates: Option<Vec<Gate>>,
    pub documents: Documents,
    /// The files that generated ones replace.
    pub originals: Documents,
    pub spec: Option<SpecReading>,
    pub premortem: Option<PremortemDigest>,
    pub review: Review,
    /// The place, among all of the plan's findings, of the one that blocks it.
    pub blocking: Option<usize>,
    pub decisions: Vec<Choice>,
    pub manifest_extras: Extras,
}

/// Where a plan goes after a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advance {
    /// Stages skipped because the path leaves them out.
    pub passed: Vec<StageKey>,
    /// Why they were, if it was not the path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
    /// Stages that the person chose to skip.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<StageKey>,
    /// Absent when no stage is left.
    pub next: Option<StageKey>,
    /// The gates with which the next stage begins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub gate: GateKind,
    /// The role or the unit that the gate was on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub option: Answer,
    pub reason: Option<String>,
    /// The findings that the gate was about.
    pub findings: Vec<RecordId>,
    /// The stages that the gate was about.
    pub stages: Vec<StageKey>,
    /// The versions that an approval is of.
    #[serde(default, skip_serializing_if = "Documents::is_empty")]
    pub approved: Documents,
    pub regression: Option<Box<Regressed>>,
    /// Present if the answer completes the stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advance: Option<Advance>,
    /// How many phases an approved master plan has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phases: Option<usize>,
    /// The dependents of a rejected task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
}

impl Answered {
    pub(crate) fn new(gate: &Gate, option: Answer, reason: Option<String>) -> Self {
        let Gate { kind: gate, subject, findings, stages, .. } = gate.clone();
        let (approved, regression, advance, phases, dropped, gates) = Default::default();
        Self {
            gate,
            subject,
            option,
            reason,
            findings,
            stages,
            approved,
            regression,
            advance,
            phases,
            dropped,
            gates,
        }
    }

    /// Whether it accepts the versions in `approved`.
    pub fn approves_documents(&self) -> bool {
        match self.gate {
            GateKind::Approval => self.option == Answer::Approve,
            GateKind::Operator => !self.approved.is_empty(),
            _ => false,
        }
    }

    /// The task that the gate was on, if it was a task's gate.
    pub fn unit(&self) -> Option<&str> {
        if self.gate == GateKind::Task { self.subject.as_deref() } else { None }
    }

    /// Whether it closes the plan.
    pub fn gives_up(&self) -> bool {
        matches!(self.option, Answer::Abandon | Answer::Restart | Answer::Reject)
            && self.gate.holds_plan()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitDone {
    pub unit: String,
    pub claim: EventId,
    pub evidence: Evidence,
    pub note: Option<String>,
    pub gate: Option<Gate>,
}

/// A decision that stands in a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenDecision {
    pub choice: Choice,
    /// An earlier decision on its topic.
    pub supersedes: Option<RecordId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completed {
    pub stage: StageKey,
    /// Absent only in a workflow that needs none.
    pub confidence: Option<Confidence>,
    pub note: Option<String>,
    /// Why the stage's earlier result was kept, instead of doing it again.
    pub carried: Option<String>,
    pub documents: Documents,
    pub spec: Option<SpecReading>,
    pub premortem: Option<PremortemDigest>,
    /// Findings taken up from the documents, and the regression that the completion suggests.
    pub review: Review,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<WrittenDecision>,
    pub halt: Option<Gate>,
    /// Tracked files outside the plan's folder that changed during a planning stage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
    pub advance: Advance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regressed {
    pub from: StageKey,
    pub to: StageKey,
    /// Empty for a manual regression.
    pub triggers: Vec<Trigger>,
    pub reason: String,
    /// The stages that now need revalidation.
    pub invalidated: Vec<StageKey>,
    /// It is a revision that a panel or an approver asked for, and spends no budget.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub free: bool,
    /// Drafts that leave the folder. Their versions stay in the log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<DocName>,
    pub halt: Option<Gate>,
}

/// New findings, and the gate that they open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub stage: Option<StageKey>,
    /// The text hash of the spec that was reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<BlobHash>,
    pub findings: Vec<RaisedFinding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RaisedFinding {
    pub finding: FindingReport,
    /// Why this finding suggests a regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub documents: Documents,
    /// Present if this changes a spec that had been completed.
    pub amendment: Option<SpecReading>,
    /// The findings that the spec's change resolves.
    pub fixes: Vec<RecordId>,
    /// Documents that were deleted on purpose, and are no longer to be restored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forgotten: Vec<DocName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<WrittenDecision>,
    /// The approvals that lapse, to be asked for again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
    pub note: Option<String>,
}

/// What a worker leaves behind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub commit: Option<String>,
    /// The files changed since the claim, up to a limit.
    pub files: Vec<String>,
    /// Those that the unit does not own, up to the same limit.
    pub outside: Vec<String>,
    /// How many files the limit left out.
    pub unlisted: usize,
    pub check: Option<Check>,
}

/// A run of a unit's verification command. Its output is not kept, since it may hold anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    /// Absent if it passed.
    pub failure: Option<String>,
    pub millis: u64,
}
