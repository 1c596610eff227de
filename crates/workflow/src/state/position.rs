//! Where a plan stands: the part of its state whose size does not grow with its log.

use planlog_format::{EventId, Timestamp, Tip};
use serde::{Deserialize, Serialize};

use crate::model::{
    AssessmentPhase, Confidence, DocName, Extras, Gate, GateKind, Mode, PlanRoot, Preference,
    Purpose, Regression, Ruling, StageDef, StageKey, StageStatus, TaskReader, Triage, TriagePath,
    Workflow,
};
use crate::registry::Flow;
use crate::state::{OpenGate, Pass};
use crate::words::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub workflow: String,
    pub budget: usize,
    /// Where the plan began. It may have been moved since.
    pub root: PlanRoot,
    pub may_be_advisory: bool,
    /// Whether completing a stage needs a confidence.
    pub needs_confidence: bool,
    /// How the spec is read.
    pub reader: TaskReader,
    /// Whose code the plan follows, besides its stage table.
    pub flow: Flow,
    /// The document that holds the work units.
    pub spec_file: DocName,
    /// The event that identifies the plan.
    pub origin: EventId,
    pub forked: bool,
    pub events: usize,
    /// The last event in replay order.
    pub head: EventId,
    /// The last event that did more than add to the record.
    pub last_move: EventId,
    /// The parents of the next event.
    pub heads: Vec<EventId>,
    /// The depth of the deepest of them.
    pub depth: u64,
    /// The number of the first event that this version cannot read.
    pub unknown_event: Option<usize>,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub summary: Option<String>,
    pub mode: Mode,
    pub stated_preference: Option<Preference>,
    pub triage: Option<Triage>,
    pub stages: Vec<Stage>,
    /// An index into `stages`.
    pub current: Option<usize>,
    pub revision: u32,
    /// How much of the budget is spent.
    pub regressions: usize,
    pub regression_log: Vec<Regression>,
    /// The first is the one that `answer` answers.
    pub gates: Vec<OpenGate>,
    pub overrides: Vec<Override>,
    pub assessed: Vec<AssessmentPhase>,
    /// What the workflow's readers know as the Empirica session. An imported plan keeps its own.
    pub session: Option<String>,
    pub redactions: usize,
    pub paused: bool,
    pub abandoned: bool,
    pub archived: bool,
}

/// A row of the stage table, and what has become of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub def: StageDef,
    pub status: StageStatus,
    pub started: Option<Timestamp>,
    pub completed: Option<Timestamp>,
    /// The revision in which it was last completed.
    pub revision: Option<u32>,
    /// As last stated; it stays while the stage is revalidated.
    pub confidence: Option<Confidence>,
    pub note: Option<String>,
    pub skipped: Option<Timestamp>,
    pub skip_reason: Option<String>,
    /// It was skipped because the path leaves it out, not by a choice.
    pub off_path: bool,
    pub ruling: Option<Ruling>,
    pub pass: Pass,
    pub extras: Extras,
}

/// A choice against the workflow's recommendation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Override {
    pub event: EventId,
    pub at: Timestamp,
    /// The recommended and the chosen path. Absent for an override of HALT.
    pub paths: Option<(TriagePath, TriagePath)>,
    pub reason: String,
    pub stage: Option<StageKey>,
}

impl Override {
    /// What was recommended and what was chosen.
    pub fn words(&self) -> (&'static str, &'static str) {
        self.paths.map_or(("halt", "continue"), |(from, to)| (from.as_str(), to.as_str()))
    }
}

words! {
    /// A plan's condition, in one word.
    State {
        Active = "active",
        Waiting = "waiting",
        Blocked = "blocked",
        Halted = "halted",
        Paused = "paused",
        Complete = "complete",
        Abandoned = "abandoned",
        Archived = "archived",
    }
}

impl State {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Complete | Self::Abandoned | Self::Archived)
    }
}

impl Position {
    /// Where the next event goes.
    pub fn tip(&self) -> Tip {
        Tip { heads: self.heads.clone(), depth: self.depth, plan: Some(self.origin) }
    }

    /// What `--expect` compares: the id of the only head, or after a merge, a hash of all of them.
    pub fn head_token(&self) -> EventId {
        match self.heads[..] {
            [only] => only,
            _ => EventId::of(&self.heads.iter().flat_map(|id| *id.as_bytes()).collect::<Vec<_>>()),
        }
    }

    pub fn stage(&self) -> Option<&Stage> {
        self.stages.get(self.current?)
    }

    pub fn stage_key(&self) -> Option<StageKey> {
        self.stage().map(|stage| stage.def.key.clone())
    }

    pub fn index_of(&self, key: &StageKey) -> Option<usize> {
        self.stages.iter().position(|stage| stage.def.key == *key)
    }

    pub fn index_for(&self, purpose: Purpose) -> Option<usize> {
        self.stages.iter().position(|stage| stage.def.purpose == purpose)
    }

    /// The stage that a person means by a key, in any spelling, or by its number.
    pub fn find(&self, text: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.def.is_called(text))
    }

    pub fn gate(&self) -> Option<&Gate> {
        self.gates.first().map(|open| &open.gate)
    }

    /// Whether merged histories disagree about where the plan stands.
    pub fn is_contested(&self) -> bool {
        self.gate().is_some_and(|gate| gate.kind == GateKind::Merge)
    }

    /// Whether the plan begins with a triage, which chooses its path.
    pub fn has_triage(&self) -> bool {
        self.index_for(Purpose::Describe).is_some()
    }

    /// The stage table that the plan began with.
    pub fn table(&self) -> Workflow {
        Workflow {
            name: self.workflow.clone(),
            stages: self.stages.iter().map(|stage| stage.def.clone()).collect(),
            budget: self.budget,
            root: self.root.clone(),
            may_be_advisory: self.may_be_advisory,
            needs_confidence: Some(self.needs_confidence),
            reader: Some(self.reader),
        }
    }

    /// The documents that completing the stage at `index` records.
    pub fn documents_of(&self, index: usize) -> Vec<DocName> {
        let def = &self.stages[index].def;
        self.flow.stage_rules(def).documents(self, def)
    }

    /// The documents that could hold the work units. The last of them that exists does.
    pub fn spec_files(&self) -> &[DocName] {
        self.index_for(Purpose::Specify).map_or(&[], |index| &self.stages[index].def.documents)
    }

    pub fn path(&self) -> Option<TriagePath> {
        self.triage.as_ref().map(|triage| triage.path)
    }

    pub fn preference(&self) -> Preference {
        let light = self.path() == Some(TriagePath::Light);
        self.stated_preference.unwrap_or(if light {
            Preference::Simplicity
        } else {
            Preference::Auto
        })
    }

    /// Whether the plan's path, or its triage by name, calls for this stage.
    pub fn is_on_path(&self, def: &StageDef) -> bool {
        match &self.triage {
            Some(triage) => def.paths.contains(&triage.path) || triage.with.contains(&def.key),
            None => !def.paths.is_empty(),
        }
    }

    /// Whether the stage is part of this plan at all, even as a skipped one.
    pub fn has(&self, stage: &Stage) -> bool {
        !stage.def.paths.is_empty()
            || stage.status != StageStatus::Pending
            || self.is_on_path(&stage.def)
    }

    /// The stages that are part of this plan, in order.
    pub fn included_stages(&self) -> impl Iterator<Item = &Stage> {
        self.stages.iter().filter(|stage| self.has(stage))
    }

    /// The reviews that were made before the spec's last amendment.
    pub fn outdated_reviews(&self) -> impl Iterator<Item = &StageKey> {
        self.stages.iter().filter(|stage| stage.pass.outdated).map(|stage| &stage.def.key)
    }

    /// Whether the spec is settled, so that a change to it is an amendment.
    pub fn is_specified(&self) -> bool {
        self.index_for(Purpose::Specify).is_some_and(|index| self.stages[index].status.is_done())
    }
}

impl Position {
    /// The stage whose documents the stage at `index` passes judgement on.
    pub fn source_of(&self, index: usize) -> Option<usize> {
        self.stages[..index].iter().rposition(|stage| stage.def.is_approvable())
    }

    pub(crate) fn under_approval(&self, index: usize) -> &[DocName] {
        self.source_of(index).map_or(&[], |source| &self.stages[source].def.documents)
    }

    /// Whether the stage at `index` has asked for approval, answered or not.
    pub(crate) fn is_asked(&self, index: usize) -> bool {
        let stage = &self.stages[index];
        stage.def.purpose == Purpose::Approve
            && (stage.status == StageStatus::Complete
                || !stage.pass.approvals.is_empty()
                || self.gates.iter().any(|open| open.gate.stages.contains(&stage.def.key)))
    }

    pub(crate) fn asked(&self) -> impl Iterator<Item = usize> {
        (0..self.stages.len()).filter(|&index| self.is_asked(index))
    }

    /// The documents that have been put to someone for approval.
    pub fn guarded_documents(&self) -> impl Iterator<Item = &DocName> {
        self.asked().flat_map(|index| self.under_approval(index))
    }
}
