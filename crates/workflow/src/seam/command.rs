//! What can be asked of a plan.

use std::collections::BTreeMap;

use crate::event::Evidence;
use crate::model::{
    AssessmentPhase, Attainment, Choice, Confidence, DocName, Documents, Extras, FindingReport,
    LegacyState, NoteKind, Purpose, ReplyForm, Resolution, Risk, Ruling, StageKey, Standing,
    TriagePath, Turn, Unit, Unread, Vector, Version,
};
use crate::registry::OwnCommand;
use crate::seam::Expected;
use crate::state::{Plan, Position};

/// A request to a plan. Stages, findings and decisions are named as a person typed them, and the
/// rules look them up.
#[derive(Clone, Debug)]
pub enum Command {
    /// Chooses the plan's path.
    Triage(TriageRequest),
    /// Ends the current stage, or opens the gate in which that stage ends.
    Complete {
        /// If given, the command is refused unless this is the current stage.
        stage: Option<String>,
        /// How far the author trusts the result. Only some workflows need it.
        confidence: Option<Confidence>,
        /// A remark to keep with the stage.
        note: Option<String>,
        /// The reason for keeping the stage's earlier result. Absent if the work was done anew.
        carry: Option<String>,
        /// The reason for ending execution with work that is not built, or not verified.
        reason: Option<String>,
    },
    /// Leaves the current stage without doing its work.
    Skip {
        /// If given, the command is refused unless this is the current stage.
        stage: Option<String>,
        /// Why the stage is not needed. It may not be blank.
        reason: String,
        /// Given when the stage is skipped because its time ran out.
        confidence: Option<Confidence>,
    },
    /// Records a role's reply to a step, or its failure to give one.
    Submit(Box<Submission>),
    /// Says who is to do the outside review.
    ChooseReviewers {
        /// A plugin's agent is written as `plugin:agent`.
        roles: Vec<String>,
    },
    /// Goes back to an earlier stage, which spends one regression.
    Regress {
        /// If absent, the plan returns to the nearest earlier stage that was not skipped.
        stage: Option<String>,
        /// Why the plan goes back. It may not be blank.
        reason: String,
    },
    /// Runs a review again, without spending a regression.
    Recheck {
        /// A review that the plan has passed.
        stage: String,
    },
    /// Adjusts the team or the reviewers that are up for approval.
    Roster {
        /// The agents to take in.
        add: Vec<String>,
        /// The agents to leave out.
        remove: Vec<String>,
    },
    /// Claims a work unit, or ends a claim.
    Unit(UnitCommand),
    /// Answers an open gate.
    Answer {
        /// The option's word, or its number counted from 1.
        option: String,
        /// The role or unit whose gate is meant. If absent, the first open gate is.
        on: Option<String>,
        /// Why this option was chosen. Some options need a reason.
        reason: Option<String>,
    },
    /// Records one finding that is given by hand.
    AddFinding {
        /// What was found.
        report: FindingReport,
        /// The work units that it belongs to. If there are none, they are those that the actor holds.
        units: Vec<String>,
    },
    /// Records a whole review that was made without planlog's steps.
    Verdict {
        /// What was read from the reviewer's text.
        reply: Reply,
        /// The text itself.
        version: Version,
    },
    /// Closes findings.
    Resolve {
        /// Labels, ranges of labels, ids or aliases.
        findings: Vec<String>,
        /// How the findings were closed.
        resolution: Resolution,
        /// What was done about them. It may not be blank.
        note: String,
    },
    /// Opens findings that were closed.
    ReopenFindings {
        /// Labels, ranges of labels, ids or aliases.
        findings: Vec<String>,
        /// Why they are open again.
        note: Option<String>,
    },
    /// Records a decision.
    Decide {
        /// What was chosen, and why.
        choice: Choice,
        /// The label or id of the decision that the new one replaces.
        supersedes: Option<String>,
        /// The work units that it belongs to. If there are none, they are those that the actor holds.
        units: Vec<String>,
    },
    /// Records something that was learnt on the way.
    Note {
        /// Whether it is an insight, a mistake or a dead end.
        kind: NoteKind,
        /// It may not be blank.
        text: String,
        /// The findings that the note is about.
        findings: Vec<String>,
        /// The work units that it belongs to. If there are none, they are those that the actor holds.
        units: Vec<String>,
    },
    /// Records a self-assessment.
    Assess {
        /// Whether it is made before the work or after.
        phase: AssessmentPhase,
        /// At least one rating, and at most one for each vector.
        vectors: Vec<(Vector, Confidence)>,
        /// A remark on the ratings.
        note: Option<String>,
    },
    /// Records the documents as they stand in the plan's folder.
    Save {
        /// The findings that the change to the spec resolves.
        fixes: Vec<String>,
        /// Documents that were removed on purpose, and are no longer to be restored.
        forget: Vec<DocName>,
        /// What the change was for.
        note: Option<String>,
    },
    /// Stops the plan until it is resumed, and lifts the guard meanwhile.
    Pause {
        /// Why the plan is paused.
        reason: Option<String>,
    },
    /// Ends a pause.
    Resume,
    /// Closes the plan unfinished.
    Abandon {
        /// Why the plan is given up. It may not be blank.
        reason: String,
    },
    /// Puts the plan away, whatever its state.
    Archive {
        /// Why the plan is put away.
        reason: Option<String>,
    },
    /// Takes up a plan that is complete, abandoned or archived.
    Reopen,
    /// Adopts what a hand-kept folder says.
    Import(Box<Adoption>),
    /// A command that only one workflow has.
    Own(Box<OwnCommand>),
    /// Takes back the event in [`Facts::undo_target`](crate::Facts::undo_target).
    Undo,
    /// Restores the event in [`Facts::undo_target`](crate::Facts::undo_target).
    Redo,
    /// Signs the history so far.
    Seal {
        /// An SSH signature over the plan's heads.
        signature: String,
    },
}

/// How large and risky a change is, in its author's view.
#[derive(Clone, Debug)]
pub struct TriageRequest {
    /// How many separate actions the change takes.
    pub steps: u32,
    /// The risks that apply, in any order.
    pub risks: Vec<Risk>,
    /// The path to take. If absent, the recommended path is taken.
    pub path: Option<TriagePath>,
    /// Why `path` is not the recommended one.
    pub reason: Option<String>,
    /// Stages to run although the path leaves them out.
    pub with: Vec<String>,
}

/// What a worker can do with a work unit.
#[derive(Clone, Debug)]
pub enum UnitCommand {
    /// Reserves a unit for the worker.
    Claim {
        /// If absent, the first unit that can be had is claimed.
        unit: Option<String>,
        /// The commit that the worker starts from.
        commit: Option<String>,
        /// Absent if another worker's claim must be left alone.
        take_over: Option<TakeOver>,
    },
    /// Reports a claimed unit as finished. If its check failed, the unit stays claimed.
    Done {
        /// The unit's name.
        unit: String,
        /// What the worker changed, and how the check went.
        evidence: Box<Evidence>,
        /// A remark on the result.
        note: Option<String>,
        /// Why the unit is finished although its last check failed.
        reason: Option<String>,
    },
    /// Reports that the worker could not finish a claimed unit.
    Fail {
        /// The unit's name.
        unit: String,
        /// What the next worker should know. It may not be blank.
        reason: String,
    },
    /// Makes a unit free to be claimed again.
    Release {
        /// The unit's name.
        unit: String,
        /// Needed to end another worker's claim, or to set aside work that is not merged.
        reason: Option<String>,
    },
}

/// Permission to take another worker's claim.
#[derive(Clone, Debug)]
pub struct TakeOver {
    /// Why the claim is taken. It may not be blank.
    pub reason: String,
    /// If given, only a claim that is at least this many seconds old may be taken.
    pub older_than: Option<u64>,
}

/// The end of a step.
#[derive(Clone, Debug)]
pub struct Submission {
    /// The role, and its reply or failure, as the event will record them.
    pub turn: Turn,
    /// What was read from the reply. Absent if the step failed.
    pub reply: Option<Reply>,
    /// Documents that planlog wrote to go with the reply, such as the log of a debate.
    pub companions: Documents,
    /// Where the plan stood when the step began. Known only if planlog gave it to a worker.
    pub pass: Option<Handout>,
}

/// Where a plan stood when a step was handed out.
#[derive(Clone, Debug)]
pub struct Handout {
    /// The stage that was current.
    pub stage: StageKey,
    /// The event that began the stage's pass. Absent in the first pass.
    pub cause: Option<planlog_format::EventId>,
    /// The kind of reply that the step asked for.
    pub reply: Expected,
    /// The text hash of each document that the prompt held.
    pub inputs: BTreeMap<DocName, planlog_format::BlobHash>,
}

/// What was read from a hand-kept folder, apart from its documents.
#[derive(Clone, Debug, Default)]
pub struct Adoption {
    /// What `state.json` says. Absent if the file is as planlog wrote it.
    pub state: Option<LegacyState>,
    /// What `state.json` said before it was edited. A value that is the same in both readings was
    /// not edited.
    pub unedited: Option<LegacyState>,
    /// The hand-kept files that generated files will replace.
    pub originals: Documents,
    /// The decisions that `manifest.json` lists.
    pub decisions: Vec<Choice>,
    /// The keys of `manifest.json` that planlog does not know.
    pub manifest_extras: Extras,
    /// The units of `work-graph.json`, for a spec that has none that can be read.
    pub graph_units: Vec<Unit>,
    /// The ids of the units that the files call finished.
    pub finished: Vec<String>,
}

/// The documents that a command looks at, besides a spec that has changed.
#[derive(Clone, Debug, PartialEq)]
pub enum Reads {
    /// Only these documents.
    Named(Vec<DocName>),
    /// Every document in the plan's folder.
    All,
}

impl Command {
    /// Records the documents as they are, and nothing more.
    pub const SAVE: Self = Self::Save { fixes: Vec::new(), forget: Vec::new(), note: None };

    /// Whether the rules for this command depend on the claims in other worktrees and branches.
    pub fn needs_other_work(&self, plan: &Plan) -> bool {
        match self {
            Self::Unit(_) => true,
            Self::Complete { .. } => plan.position.is_in(Purpose::Execute),
            _ => false,
        }
    }

    /// Whether the rules for this command depend on who gives it.
    pub fn needs_actor(&self, plan: &Plan) -> bool {
        match self {
            Self::Undo | Self::Redo | Self::Unit(_) => true,
            Self::AddFinding { .. } | Self::Decide { .. } | Self::Note { .. } => {
                plan.work.units.values().any(|progress| !progress.claims.is_empty())
            }
            _ => false,
        }
    }

    /// The documents that must be in the facts for this command.
    pub fn reads(&self, plan: &Plan) -> Reads {
        let position = &plan.position;
        if let Some(reads) = position.flow.rules().reads(self) {
            return reads;
        }
        let mut names = match (self, position.current) {
            (Self::Save { .. } | Self::Import(_), _) => return Reads::All,
            (Self::Triage(_), _) => vec![DocName::known(DocName::DESCRIPTION)],
            (Self::Complete { .. }, Some(index)) => read_on_completion(position, index),
            (
                Self::Skip { .. } | Self::Answer { .. } | Self::Unit(UnitCommand::Claim { .. }),
                _,
            ) => Vec::new(),
            _ => return Reads::Named(Vec::new()),
        };
        // These commands are refused if a document has changed since it was put up for approval.
        names.extend(position.guarded_documents().cloned());
        Reads::Named(names)
    }
}

/// The documents that completing the stage at `index` looks at.
fn read_on_completion(position: &Position, index: usize) -> Vec<DocName> {
    let def = &position.stages[index].def;
    let mut names = position.documents_of(index);
    if def.purpose.is_review() {
        names.push(DocName::known(DocName::FINDINGS));
    }
    names.extend(position.flow.stage_rules(def).also_reads(position));
    names
}

/// A reviewer's reply, as far as it could be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The form in which the reply could be read.
    pub form: ReplyForm,
    /// The reviewer's overall ruling, if the reply states one.
    pub ruling: Option<Ruling>,
    /// The findings, in the reply's order.
    pub findings: Vec<FindingReport>,
    /// Why the reply is not valid JSON of a known form.
    pub problem: Option<String>,
    /// The reply is not JSON, and speaks of trouble that none of its findings accounts for.
    pub alarming: bool,
    /// What the reply says of earlier findings, which it names by their labels.
    pub earlier: Vec<Stated<Standing>>,
    /// What the reply says of the success criteria, which it names as its prompt does.
    pub criteria: Vec<Stated<Attainment>>,
    /// The lines that look like findings, and were not taken. They are not stored.
    pub unread: Vec<Unread>,
}

impl Reply {
    /// A reply that could be read in `form`, and that holds nothing but `findings`.
    pub fn new(form: ReplyForm, findings: Vec<FindingReport>) -> Self {
        Self {
            form,
            ruling: None,
            findings,
            problem: None,
            alarming: false,
            earlier: Vec::new(),
            criteria: Vec::new(),
            unread: Vec::new(),
        }
    }
}

/// What a reply says of one finding or criterion.
#[derive(Clone, Debug, PartialEq)]
pub struct Stated<T> {
    /// The name that the reply uses for it.
    pub name: String,
    /// The reviewer's judgement.
    pub judgement: T,
    /// What shows it. Empty if the reply does not say.
    pub evidence: String,
}
