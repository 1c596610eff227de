//! The data of the larger events.

use planlog_format::{BlobHash, EventId};
use serde::{Deserialize, Serialize};

use crate::event::{Evidence, checklist, kiln};
use crate::model::{
    Answer, Choice, Confidence, CriterionResult, DocName, Documents, Extras, FindingReport, Gate,
    GateKind, LegacyState, Mode, Preference, PremortemDigest, RecordId, Resolution, SecondLook,
    Shortfall, SpecReading, StageKey, Trigger, Unit, Workflow,
};
use crate::words::clip;

/// The data of a plan's first event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Created {
    /// The plan's name at the time. A plan goes by its folder's name, which may change.
    pub name: String,
    /// What the plan is about, if the author said.
    pub summary: Option<String>,
    /// How the adversarial stages are run.
    pub mode: Mode,
    /// What the author wants from execution. Absent unless stated.
    pub preference: Option<Preference>,
    /// The stage table, which the plan keeps for good.
    pub workflow: Workflow,
    /// The settings of a dual plan. Absent in any other plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kiln: Option<kiln::KilnSettings>,
    /// Whose folder a checklist is kept in. Absent in any other plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checklist: Option<checklist::Keeper>,
}

impl Created {
    /// The start of a plan with no summary, and with the usual settings.
    pub fn new(name: String, workflow: Workflow) -> Self {
        Self {
            name,
            summary: None,
            mode: Mode::default(),
            preference: None,
            workflow,
            kiln: None,
            checklist: None,
        }
    }
}

/// What an import takes over from a hand-kept folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// The reading of `state.json`, with only the stages that differ from the plan's. Absent if
    /// only documents had changed.
    pub state: Option<LegacyState>,
    /// The stage at which the plan stands afterwards. Replay uses this only with a `state`.
    pub advance: Advance,
    /// The gates that are open afterwards. Absent if the open gates stay as they are.
    pub gates: Option<Vec<Gate>>,
    /// The documents that the import records.
    pub documents: Documents,
    /// The hand-written files that generated files replace.
    pub originals: Documents,
    /// The reading of the spec, if the import settles or amends the spec.
    pub spec: Option<SpecReading>,
    /// The gist of the pre-mortem, if the import read one.
    pub premortem: Option<PremortemDigest>,
    /// The findings that the import brings.
    pub review: Review,
    /// The index, among all of the plan's findings, of the finding that blocks the plan.
    pub blocking: Option<usize>,
    /// The decisions that the import brings.
    pub decisions: Vec<Choice>,
    /// The keys of `manifest.json` that planlog does not know.
    pub manifest_extras: Extras,
    /// What the files say is over and done with. Absent in format 1, whose imports did not ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statuses: Option<Statuses>,
}

/// The statuses that an import takes from a plan's files, apart from those of its own findings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statuses {
    /// The ids of the units that were finished outside the ledger.
    pub finished: Vec<String>,
    /// The findings that an earlier import wrongly left open.
    pub closed: Vec<ClosedFinding>,
}

/// A finding, and how it is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClosedFinding {
    /// The finding.
    pub finding: RecordId,
    /// The status that its file gives, or `unknown`.
    pub resolution: Resolution,
}

/// Where a plan goes after a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advance {
    /// Stages skipped because the path leaves them out.
    pub passed: Vec<StageKey>,
    /// Why the `passed` stages were skipped, if the path was not the reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
    /// Stages that the person chose to skip.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<StageKey>,
    /// The stage that the plan enters. Absent when no stage is left.
    pub next: Option<StageKey>,
    /// The gates with which the next stage begins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
}

/// An answer at a gate, and what follows from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The kind of gate that was answered.
    pub gate: GateKind,
    /// The role or the unit that the gate was on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The option that was chosen.
    pub option: Answer,
    /// The reason or the instructions given with the answer, if any.
    pub reason: Option<String>,
    /// The findings that the gate was about.
    pub findings: Vec<RecordId>,
    /// The stages that the gate was about.
    pub stages: Vec<StageKey>,
    /// The versions that an approval is of.
    #[serde(default, skip_serializing_if = "Documents::is_empty")]
    pub approved: Documents,
    /// Present if the answer sends the plan back.
    pub regression: Option<Box<Regressed>>,
    /// Where the plan goes next, if the answer completes the stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advance: Option<Advance>,
    /// How many phases an approved master plan has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phases: Option<usize>,
    /// The dependents of a rejected task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// The gates that the answer opens.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
}

impl Answered {
    /// An answer to `gate` from which nothing follows yet.
    pub(crate) fn new(gate: &Gate, option: Answer, reason: Option<String>) -> Self {
        Self {
            gate: gate.kind,
            subject: gate.subject.clone(),
            option,
            reason,
            findings: gate.findings.clone(),
            stages: gate.stages.clone(),
            approved: Documents::new(),
            regression: None,
            advance: None,
            phases: None,
            dropped: Vec::new(),
            gates: Vec::new(),
        }
    }

    /// Whether the answer accepts the versions in `approved`.
    pub(crate) fn approves_documents(&self) -> bool {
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

    /// Whether the answer closes the plan.
    pub(crate) fn gives_up(&self) -> bool {
        matches!(self.option, Answer::Abandon | Answer::Restart | Answer::Reject)
            && self.gate.holds_plan()
    }
}

/// A worker's report that a unit is finished.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitDone {
    /// The unit's id.
    pub unit: String,
    /// The claim under which the work was done. Only a checklist's task may have none.
    pub claim: Option<EventId>,
    /// What the work changed, and how it was checked.
    pub evidence: Evidence,
    /// The worker's comment, if any.
    pub note: Option<String>,
    /// Why the unit counts as finished although its last check failed. Absent if none had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The gate that asks for approval of the result, if the unit needs that.
    pub gate: Option<Gate>,
    /// In a checklist, the task's words at the time, shortened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The marks in the task's boxes, if they were ticked by hand and not by a command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticked: Option<String>,
}

impl UnitDone {
    /// How much of a task's words an event repeats.
    pub(crate) const TASK_CHARS: usize = 200;

    /// The value of [`Self::task`] for a checklist's `unit`.
    pub(crate) fn words_of(unit: &Unit) -> Option<String> {
        Some(clip(&unit.description, Self::TASK_CHARS)).filter(|words| !words.is_empty())
    }
}

/// A decision that was taken up from a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenDecision {
    /// What was decided, and why.
    pub choice: Choice,
    /// The earlier decision on the same topic, which this decision replaces.
    pub supersedes: Option<RecordId>,
}

/// The completion of a stage, and what follows from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completed {
    /// The stage that was completed.
    pub stage: StageKey,
    /// How far the author trusts the result. Absent only in a workflow that needs no confidence.
    pub confidence: Option<Confidence>,
    /// The author's comment, if any.
    pub note: Option<String>,
    /// Why the stage's earlier result was kept. Absent if the stage's work was done afresh.
    pub carried: Option<String>,
    /// What was missing, if this ends execution short of verified work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Shortfall>,
    /// Why execution ends in spite of the `shortfall`, if stated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The documents that the completion records.
    pub documents: Documents,
    /// The reading of the spec, if this stage settles the spec.
    pub spec: Option<SpecReading>,
    /// The gist of the pre-mortem, if this stage wrote one.
    pub premortem: Option<PremortemDigest>,
    /// Findings taken up from the documents, and the regression that the completion suggests.
    pub review: Review,
    /// Decisions taken up from the documents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<WrittenDecision>,
    /// The halt gate, if the budget is spent and confidence is still low.
    pub halt: Option<Gate>,
    /// Tracked files outside the plan's folder that changed during a planning stage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
    /// What execution changed outside any unit. Absent for another stage, or if there was nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<Evidence>>,
    /// Where the plan goes next.
    pub advance: Advance,
}

/// A return to an earlier stage, which begins a new revision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regressed {
    /// The stage that the plan leaves.
    pub from: StageKey,
    /// The stage that the plan goes back to.
    pub to: StageKey,
    /// What suggested the regression. Empty for a manual regression.
    pub triggers: Vec<Trigger>,
    /// Why the plan goes back.
    pub reason: String,
    /// The stages that now need revalidation.
    pub invalidated: Vec<StageKey>,
    /// Whether the regression spends no budget, as when a panel or an approver asks for a revision.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub free: bool,
    /// Drafts that leave the folder. Their versions stay in the log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<DocName>,
    /// The halt gate, if the budget is now spent and confidence is still low.
    pub halt: Option<Gate>,
}

/// New findings, and the gate that they open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The stage that the findings belong to, if any.
    pub stage: Option<StageKey>,
    /// The text hash of the spec that was reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<BlobHash>,
    /// The new findings. A finding's index here is the index in its [`RecordId`].
    pub findings: Vec<RaisedFinding>,
    /// The work units that the findings belong to. Empty if they belong to the whole plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub units: Vec<String>,
    /// What the reviewer made of findings that were open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<SecondLook>,
    /// A result for each success criterion, in the spec's order. Empty unless a verifier replied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<CriterionResult>,
    /// The gate that the findings open, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
}

/// A new finding, and what the rules made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RaisedFinding {
    /// The finding as it was reported.
    pub finding: FindingReport,
    /// Why this finding suggests a regression. Absent if it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
}

/// New versions of documents, and what follows from the change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// The versions that are recorded.
    pub documents: Documents,
    /// The new reading of the spec, if a spec that had been completed is changed.
    pub amendment: Option<SpecReading>,
    /// The findings that the spec's change resolves.
    pub fixes: Vec<RecordId>,
    /// Documents that were deleted on purpose, and are no longer to be restored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forgotten: Vec<DocName>,
    /// Decisions taken up from the documents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<WrittenDecision>,
    /// The approvals that lapse, to be asked for again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Gate>,
    /// What the change was for, if stated.
    pub note: Option<String>,
}
