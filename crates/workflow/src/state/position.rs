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

/// A plan's settings, stages and open gates, and the end of its log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent of each other")]
pub struct Position {
    /// The name of the plan's workflow.
    pub workflow: String,
    /// How many regressions the plan may have.
    pub budget: usize,
    /// The folder of plans in which the plan began. The plan may have been moved since.
    pub root: PlanRoot,
    /// Whether a spec with no work units counts as advice, and ends the plan.
    pub may_be_advisory: bool,
    /// Whether completing a stage needs a confidence.
    pub needs_confidence: bool,
    /// How the spec is read.
    pub reader: TaskReader,
    /// Whose code the plan follows, besides its stage table.
    pub flow: Flow,
    /// The document that holds the work units.
    pub spec_file: DocName,
    /// The event that identifies the plan: its first event, or its last fork.
    pub origin: EventId,
    /// Whether the plan was forked from another.
    pub forked: bool,
    /// How many events the log has.
    pub events: usize,
    /// The last event in replay order.
    pub head: EventId,
    /// The last event that did more than add to the record.
    pub last_move: EventId,
    /// The parents of the next event, lowest id first.
    pub heads: Vec<EventId>,
    /// The depth of the deepest head.
    pub depth: u64,
    /// The number, from 1, of the first event that this version cannot read.
    pub unknown_event: Option<usize>,
    /// When the plan began.
    pub created: Timestamp,
    /// The latest time of any event. The first import may set an earlier time.
    pub updated: Timestamp,
    /// What the plan is about, if the author or an import said.
    pub summary: Option<String>,
    /// How the adversarial stages are run.
    pub mode: Mode,
    /// What the author wants from execution, if stated. See [`Self::preference`].
    pub stated_preference: Option<Preference>,
    /// The last triage, if there has been one.
    pub triage: Option<Triage>,
    /// Every row of the stage table, whether or not the plan's path includes it.
    pub stages: Vec<Stage>,
    /// The index in `stages` of the stage in progress. Absent once the plan is complete.
    pub current: Option<usize>,
    /// Starts at 1, and rises with each regression.
    pub revision: u32,
    /// How much of the budget is spent.
    pub regressions: usize,
    /// Every regression, oldest first, whether or not it spent budget.
    pub regression_log: Vec<Regression>,
    /// The open gates, in the order in which they are asked. `answer` answers the first.
    pub gates: Vec<OpenGate>,
    /// The choices made against the workflow's recommendation.
    pub overrides: Vec<Override>,
    /// The phases in which a self-assessment was made.
    pub assessed: Vec<AssessmentPhase>,
    /// What the workflow's readers know as the Empirica session. An imported plan keeps its own.
    pub session: Option<String>,
    /// How many redactions the log has.
    pub redactions: usize,
    /// Whether the plan is paused.
    pub paused: bool,
    /// Whether the plan was given up.
    pub abandoned: bool,
    /// Whether the plan is archived.
    pub archived: bool,
}

/// A row of the stage table, and what has become of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    /// The stage's row in the table.
    pub def: StageDef,
    /// Where the stage stands.
    pub status: StageStatus,
    /// When the stage was last entered, if known.
    pub started: Option<Timestamp>,
    /// When the stage was completed. A new pass clears this.
    pub completed: Option<Timestamp>,
    /// The revision in which the stage was last completed.
    pub revision: Option<u32>,
    /// The confidence as last stated, which stays while the stage is revalidated.
    pub confidence: Option<Confidence>,
    /// The note given with that confidence.
    pub note: Option<String>,
    /// When a command last skipped the stage.
    pub skipped: Option<Timestamp>,
    /// Why the stage is skipped, if it is.
    pub skip_reason: Option<String>,
    /// Whether the stage was passed over by the rules, as when the path leaves it out, and not
    /// skipped by choice.
    pub off_path: bool,
    /// The last ruling of a reviewer at this stage.
    pub ruling: Option<Ruling>,
    /// The current run through the stage.
    pub pass: Pass,
    /// The unknown keys of the stage's entry in an imported `state.json`.
    pub extras: Extras,
}

/// A choice against the workflow's recommendation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Override {
    /// The event that made the choice.
    pub event: EventId,
    /// When the choice was made.
    pub at: Timestamp,
    /// The recommended and the chosen path. Absent for an override of a halt.
    pub paths: Option<(TriagePath, TriagePath)>,
    /// Why the author chose so.
    pub reason: String,
    /// The plan's stage at the time.
    pub stage: Option<StageKey>,
}

impl Override {
    /// What was recommended and what was chosen.
    pub fn words(&self) -> (&'static str, &'static str) {
        match self.paths {
            Some((recommended, chosen)) => (recommended.as_str(), chosen.as_str()),
            None => ("halt", "continue"),
        }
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
    /// Whether the plan is complete, abandoned or archived.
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
        if let [only] = self.heads[..] {
            return only;
        }
        let bytes: Vec<u8> = self.heads.iter().flat_map(|id| *id.as_bytes()).collect();
        EventId::of(&bytes)
    }

    /// The stage in progress. `None` once the plan is complete.
    pub fn stage(&self) -> Option<&Stage> {
        self.stages.get(self.current?)
    }

    /// Whether the stage in progress has this purpose.
    pub fn is_in(&self, purpose: Purpose) -> bool {
        self.stage().is_some_and(|stage| stage.def.purpose == purpose)
    }

    /// The key of the stage in progress.
    pub fn stage_key(&self) -> Option<StageKey> {
        self.stage().map(|stage| stage.def.key.clone())
    }

    /// The index of the stage with exactly this key.
    pub fn index_of(&self, key: &StageKey) -> Option<usize> {
        self.stages.iter().position(|stage| stage.def.key == *key)
    }

    /// The index of the first stage with this purpose.
    pub fn index_for(&self, purpose: Purpose) -> Option<usize> {
        self.stages.iter().position(|stage| stage.def.purpose == purpose)
    }

    /// The index of the stage that a person means by a key, in any spelling, or by its number.
    pub fn find(&self, text: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.def.is_called(text))
    }

    /// The open gate that is asked first.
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

    /// The documents that could hold the work units. The last of them that is recorded is the spec.
    pub fn spec_files(&self) -> &[DocName] {
        self.index_for(Purpose::Specify).map_or(&[], |index| &self.stages[index].def.documents)
    }

    /// The path that the triage chose, if there has been a triage.
    pub fn path(&self) -> Option<TriagePath> {
        self.triage.as_ref().map(|triage| triage.path)
    }

    /// The stated preference. If there is none, the light path prefers simplicity.
    pub fn preference(&self) -> Preference {
        match self.stated_preference {
            Some(stated) => stated,
            None if self.path() == Some(TriagePath::Light) => Preference::Simplicity,
            None => Preference::Auto,
        }
    }

    /// Whether the plan's path, or its triage by name, calls for this stage.
    pub fn is_on_path(&self, def: &StageDef) -> bool {
        match &self.triage {
            Some(triage) => def.paths.contains(&triage.path) || triage.with.contains(&def.key),
            None => !def.paths.is_empty(),
        }
    }

    /// Whether the plan is a list of tasks that shows its own progress. Its stages then say little.
    pub fn is_task_list(&self) -> bool {
        self.flow.habits().spec_shows_progress
    }

    /// Whether `stage` is part of this plan at all, even as a skipped stage.
    pub fn includes(&self, stage: &Stage) -> bool {
        !stage.def.paths.is_empty()
            || stage.status != StageStatus::Pending
            || self.is_on_path(&stage.def)
    }

    /// The stages that are part of this plan, in order.
    pub fn included_stages(&self) -> impl Iterator<Item = &Stage> {
        self.stages.iter().filter(|stage| self.includes(stage))
    }

    /// The reviews that were made before the spec's last amendment.
    pub fn outdated_reviews(&self) -> impl Iterator<Item = &StageKey> {
        self.stages.iter().filter(|stage| stage.pass.outdated).map(|stage| &stage.def.key)
    }

    /// Whether the spec is settled, so that a change to it is an amendment.
    pub fn is_specified(&self) -> bool {
        self.index_for(Purpose::Specify).is_some_and(|index| self.stages[index].status.is_done())
    }

    /// The index of the stage whose documents the stage at `index` reviews or approves.
    pub fn source_of(&self, index: usize) -> Option<usize> {
        let only_the_spec = self.flow.habits().approves_only_the_spec;
        self.stages[..index].iter().rposition(|stage| {
            if !only_the_spec {
                return stage.def.is_approvable();
            }
            matches!(stage.def.purpose, Purpose::Describe | Purpose::Specify)
                && self.is_on_path(&stage.def)
                && stage.status != StageStatus::Skipped
        })
    }

    /// The documents that the stage at `index` reviews or approves.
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

    /// The index of each stage that has asked for approval.
    pub(crate) fn stages_asking_approval(&self) -> impl Iterator<Item = usize> {
        (0..self.stages.len()).filter(|&index| self.is_asked(index))
    }

    /// The documents that have been put to someone for approval.
    pub(crate) fn guarded_documents(&self) -> impl Iterator<Item = &DocName> {
        self.stages_asking_approval().flat_map(|index| self.under_approval(index))
    }

    /// Whether the spec has been put up for approval, so that a change would end that approval.
    pub fn is_spec_up_for_approval(&self) -> bool {
        self.guarded_documents().any(|name| *name == self.spec_file)
    }
}
