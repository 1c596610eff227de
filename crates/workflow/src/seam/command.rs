//! What can be asked of a plan.

use std::collections::BTreeMap;

use crate::event::Evidence;
use crate::model::{
    AssessmentPhase, Choice, Confidence, DocName, Documents, Extras, FindingReport, LegacyState,
    NoteKind, Purpose, ReplyForm, Resolution, Risk, Ruling, StageKey, TriagePath, Turn, Unit,
    Vector, Version,
};
use crate::registry::OwnCommand;
use crate::seam::Expected;
use crate::state::Plan;

/// Stages, findings and decisions are named as a person typed them; `decide` looks them up.
#[derive(Clone, Debug)]
pub enum Command {
    Triage(TriageRequest),
    /// `carry` is the reason for keeping the stage's earlier result.
    Complete {
        stage: Option<String>,
        confidence: Option<Confidence>,
        note: Option<String>,
        carry: Option<String>,
    },
    Skip {
        stage: Option<String>,
        reason: String,
        confidence: Option<Confidence>,
    },
    Submit(Box<Submission>),
    ChooseReviewers {
        roles: Vec<String>,
    },
    /// With no stage, the previous one that was not skipped.
    Regress {
        stage: Option<String>,
        reason: String,
    },
    Recheck {
        stage: String,
    },
    Roster {
        add: Vec<String>,
        remove: Vec<String>,
    },
    Unit(UnitCommand),
    /// `on` names a role or a unit, where several gates are open.
    Answer {
        option: String,
        on: Option<String>,
        reason: Option<String>,
    },
    AddFinding(FindingReport),
    Verdict {
        reply: Reply,
        version: Version,
    },
    Resolve {
        findings: Vec<String>,
        resolution: Resolution,
        note: String,
    },
    ReopenFindings {
        findings: Vec<String>,
        note: Option<String>,
    },
    Decide {
        choice: Choice,
        supersedes: Option<String>,
    },
    Note {
        kind: NoteKind,
        text: String,
        findings: Vec<String>,
    },
    Assess {
        phase: AssessmentPhase,
        vectors: Vec<(Vector, Confidence)>,
        note: Option<String>,
    },
    Save {
        fixes: Vec<String>,
        forget: Vec<DocName>,
        note: Option<String>,
    },
    Pause {
        reason: Option<String>,
    },
    Resume,
    Abandon {
        reason: String,
    },
    Archive {
        reason: Option<String>,
    },
    Reopen,
    Import(Box<Adoption>),
    /// A command that only one workflow has.
    Own(Box<OwnCommand>),
    Undo,
    Redo,
    Seal {
        signature: String,
    },
}

/// How large and risky a change is, in its author's view.
#[derive(Clone, Debug)]
pub struct TriageRequest {
    /// How many separate actions the change takes.
    pub steps: u32,
    /// In any order.
    pub risks: Vec<Risk>,
    /// Absent to take the recommended one.
    pub path: Option<TriagePath>,
    /// Why `path` is not the recommended one.
    pub reason: Option<String>,
    /// Stages to run although the path leaves them out.
    pub with: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum UnitCommand {
    /// With no unit, the first that can be had.
    Claim {
        unit: Option<String>,
        commit: Option<String>,
        take_over: Option<TakeOver>,
    },
    Done {
        unit: String,
        evidence: Evidence,
        note: Option<String>,
    },
    Fail {
        unit: String,
        reason: String,
    },
    Release {
        unit: String,
        reason: Option<String>,
    },
}

/// Leave to take another worker's claim.
#[derive(Clone, Debug)]
pub struct TakeOver {
    pub reason: String,
    /// Only a claim of at least this many seconds.
    pub older_than: Option<u64>,
}

/// The end of a step.
#[derive(Clone, Debug)]
pub struct Submission {
    pub turn: Turn,
    /// Absent if the step failed.
    pub reply: Option<Reply>,
    /// Documents that planlog wrote to go with the reply, such as the log of a debate.
    pub companions: Documents,
    /// Known only if planlog gave the step to a worker.
    pub pass: Option<Handout>,
}

/// Where a plan stood when a step was handed out.
#[derive(Clone, Debug)]
pub struct Handout {
    pub stage: StageKey,
    /// The cause of the stage's pass.
    pub cause: Option<planlog_format::EventId>,
    pub reply: Expected,
    /// The text hash of each document that the prompt held.
    pub inputs: BTreeMap<DocName, planlog_format::BlobHash>,
}

/// What was read from a hand-kept folder, apart from its documents.
#[derive(Clone, Debug, Default)]
pub struct Adoption {
    /// Absent if `state.json` is as planlog wrote it.
    pub state: Option<LegacyState>,
    /// The same reading of the `state.json` that was edited. What agrees was not edited.
    pub unedited: Option<LegacyState>,
    pub originals: Documents,
    pub decisions: Vec<Choice>,
    pub manifest_extras: Extras,
    /// The units of `work-graph.json`, for a spec that has none that can be read.
    pub graph_units: Vec<Unit>,
}

/// The documents that a command looks at, besides a spec that has changed.
#[derive(Clone, Debug, PartialEq)]
pub enum Reads {
    Named(Vec<DocName>),
    All,
}

impl Command {
    /// Records the documents as they are, and nothing more.
    pub const SAVE: Self = Self::Save { fixes: Vec::new(), forget: Vec::new(), note: None };

    /// Whether the rules for it depend on the claims in other worktrees and branches.
    pub fn needs_other_work(&self, plan: &Plan) -> bool {
        match self {
            Self::Unit(_) => true,
            Self::Complete { .. } => {
                plan.position.stage().is_some_and(|stage| stage.def.purpose == Purpose::Execute)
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
            (Self::Complete { .. }, Some(index)) => {
                let def = &position.stages[index].def;
                let mut names = position.documents_of(index);
                if def.purpose.is_review() {
                    names.push(DocName::known(DocName::FINDINGS));
                }
                names.extend(position.flow.stage_rules(def).also_reads(position));
                names
            }
            (
                Self::Skip { .. } | Self::Answer { .. } | Self::Unit(UnitCommand::Claim { .. }),
                _,
            ) => Vec::new(),
            _ => return Reads::Named(Vec::new()),
        };
        names.extend(position.guarded_documents().cloned());
        Reads::Named(names)
    }
}

/// A reviewer's reply, as far as it could be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub form: ReplyForm,
    pub ruling: Option<Ruling>,
    pub findings: Vec<FindingReport>,
    /// Why the reply is not valid JSON of a known form.
    pub problem: Option<String>,
    /// It is not JSON, and speaks of trouble that none of the findings as read accounts for.
    pub alarming: bool,
}
