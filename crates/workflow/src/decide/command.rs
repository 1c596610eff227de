//! What can be asked of a plan, the facts that come with it, and the answer when it is no.

use std::collections::BTreeMap;

use crate::event::{Documents, Event};
use crate::flows::{kiln, phases};
use crate::graph::Unit;
use crate::model::words::words;
use crate::model::{
    Choice, Confidence, DocName, Expected, Extras, LegacyState, NoteKind, Path, Phase,
    PremortemDigest, Purpose, Reply, Report, Resolution, Risk, SpecReading, StageKey, Turn, Vector,
    Version,
};
use crate::state::{Evidence, OtherWork, Plan};

/// Stages, findings and decisions are named as a person typed them; `decide` looks them up.
#[derive(Clone, Debug)]
pub enum Command {
    Triage {
        steps: u32,
        risks: Vec<Risk>,
        path: Option<Path>,
        reason: Option<String>,
        with: Vec<String>,
    },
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
    AddFinding(Report),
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
        phase: Phase,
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
    Phases(Box<phases::Order>),
    Undo,
    Redo,
    Seal {
        signature: String,
    },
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
    /// The log of the debate that this reply resolves.
    pub log: Option<Version>,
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

    pub fn reads(&self, plan: &Plan) -> Reads {
        let position = &plan.position;
        let mut names = match (self, position.current) {
            (Self::Save { .. } | Self::Import(_), _) => return Reads::All,
            (Self::Submit(_) | Self::Answer { .. } | Self::Resume, _)
                if position.kiln.is_some() =>
            {
                kiln::JUDGED.map(DocName::known).into()
            }
            (Self::Complete { .. }, _) if position.kiln.is_some() => return Reads::All,
            (Self::Triage { .. }, _) => vec![DocName::known(DocName::DESCRIPTION)],
            (Self::Complete { .. }, Some(index)) => {
                let purpose = position.stages[index].def.purpose;
                let mut names = position.documents_of(index);
                names.extend(purpose.is_review().then(|| DocName::known(DocName::FINDINGS)));
                names.extend((purpose == Purpose::Reviewers).then(|| position.spec_file.clone()));
                names
            }
            (Self::Skip { .. } | Self::Answer { .. }, _) => Vec::new(),
            (Self::Unit(UnitCommand::Claim { .. }), _) => Vec::new(),
            _ => return Reads::Named(Vec::new()),
        };
        names.extend(position.guarded_documents().cloned());
        Reads::Named(names)
    }
}

/// What the world outside the log looks like, as far as a command needs to know.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Each document that was read, or why it cannot be recorded.
    pub documents: BTreeMap<DocName, Result<Draft, Refusal>>,
    /// For `undo` and `redo`, the event that is next in turn.
    pub top: Option<Event>,
    /// The person who gave that event's answer, in this clone or a merged one.
    pub answered_by: Option<planlog_format::Actor>,
    /// Who gives the command, and when. Only rules that need them are told.
    pub actor: Option<planlog_format::Actor>,
    pub now: Option<planlog_format::Timestamp>,
    /// The agent host has its teams feature turned on.
    pub teams: bool,
    /// Tracked files outside the plan's folder that changed during the current stage.
    pub outside: Vec<String>,
    /// How many other questions a phase's `CONTEXT` file answers already.
    pub questions: usize,
    /// Needed only where [`Command::needs_other_work`] says so.
    pub other_work: OtherWork,
}

/// A document as it stands now, with what its reader found in it.
#[derive(Clone, Debug)]
pub struct Draft {
    pub version: Version,
    pub blank: bool,
    pub spec: Option<SpecReading>,
    pub findings: Vec<Report>,
    pub premortem: Option<PremortemDigest>,
    pub decisions: Vec<Choice>,
    /// The agents that it proposes for a roster.
    pub picks: Vec<String>,
    pub outline: Option<kiln::Outline>,
}

impl Draft {
    pub fn new(version: Version) -> Self {
        let (blank, spec, findings, premortem, decisions, picks, outline) = Default::default();
        Self { version, blank, spec, findings, premortem, decisions, picks, outline }
    }
}

words! {
    /// Why something was not done. The words are the `code` of a JSON error.
    Code {
        Usage = "usage",
        NotFound = "not_found",
        Ambiguous = "ambiguous",
        Exists = "exists",
        Invalid = "invalid",
        TooLarge = "too_large",
        Credential = "credential",
        Moved = "moved",
        NotAllowed = "not_allowed",
        /// What a unit builds on was finished on a branch that this checkout has not merged.
        NeedsMerge = "needs_merge",
        Forbidden = "forbidden",
        WrongStage = "wrong_stage",
        NotReady = "not_ready",
        AtGate = "at_gate",
        Blocked = "blocked",
        Paused = "paused",
        Closed = "closed",
        BudgetSpent = "budget_spent",
        NoGraph = "no_graph",
        Claimed = "claimed",
        NoneLeft = "none_left",
        CheckFailed = "check_failed",
        NewerFormat = "newer_format",
        Damaged = "damaged",
        Drift = "drift",
        Locked = "locked",
        Busy = "busy",
        Worker = "worker",
        Io = "io",
        /// The event is in the log, but a file could not be written afterwards.
        Stored = "stored",
        Held = "held",
    }
}

/// A no, with its cause and what to do next. A hint never suggests destroying anything.
#[derive(Clone, Debug, PartialEq, serde::Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Code {
    pub fn because(self, message: impl Into<String>, hint: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into(), hint: hint.into() }
    }
}
