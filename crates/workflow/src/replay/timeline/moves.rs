//! Describes a move as data, so that the moves of two branches can be compared. Two moves are equal
//! if they do the same, whoever made them and why.

use std::fmt;

use planlog_format::BlobHash;

use crate::event::{Action, Advance, Answered};
use crate::model::{
    Answer, Confidence, DocName, FindingReport, Gate, GateKind, Handling, LegacyState, Risk,
    StageKey, Triage, TriagePath, Unit,
};
use crate::words::{count, list};
use crate::{log_actions, own_actions, record_actions, step_actions, unit_actions};

/// What an action does to where the plan stands.
#[derive(PartialEq)]
pub(super) struct Move<'a> {
    kind: Kind<'a>,
    /// The text hash of each document that it records or approves.
    texts: Vec<(&'a DocName, BlobHash)>,
    /// The stages that the move passes over.
    passed: Vec<&'a StageKey>,
    /// The stage that the move enters, if any.
    leads_to: Option<&'a StageKey>,
    gates: Vec<OpenedGate<'a>>,
}

#[derive(PartialEq)]
enum Kind<'a> {
    Triage {
        steps: Option<u32>,
        risks: &'a [Risk],
        path: TriagePath,
        with: &'a [StageKey],
    },
    Complete {
        stage: &'a StageKey,
        /// The rules ask only whether a confidence is low, so two low confidences agree.
        is_low: bool,
        units: Option<&'a [Unit]>,
        /// The findings that suggest a regression.
        triggering_findings: Vec<&'a FindingReport>,
    },
    Skip(&'a StageKey),
    GoBack {
        to: &'a StageKey,
        is_free: bool,
    },
    Recheck(&'a StageKey),
    Ask(&'a StageKey),
    Adjust {
        members: &'a [String],
        handling: Handling,
    },
    /// The gate's findings are left out, since answers that agree each settle their own findings.
    Answer {
        gate: GateKind,
        subject: Option<&'a str>,
        option: Answer,
    },
    Import(&'a LegacyState),
    Abandon,
    Archive,
    Reopen(Option<&'a StageKey>),
}

/// A gate that a move opens, without its explanations.
#[derive(PartialEq)]
struct OpenedGate<'a> {
    kind: GateKind,
    subject: Option<&'a str>,
    stages: &'a [StageKey],
    target: Option<&'a StageKey>,
    members: &'a [String],
    options: &'a [Answer],
}

impl<'a> Move<'a> {
    /// `None` if the action is no move. Such an action stands whatever other branches did.
    pub fn of(action: &'a Action) -> Option<Self> {
        let kind = Kind::of(action)?;
        let advance = advance_of(action);
        let passed = match advance {
            Some(advance) => advance.passed.iter().chain(&advance.skipped).collect(),
            None => Vec::new(),
        };
        let leads_to = match action.regression() {
            Some(regressed) => Some(&regressed.to),
            None => advance.and_then(|advance| advance.next.as_ref()),
        };
        let gates = action.gates().map(OpenedGate::of).collect();
        Some(Self { kind, texts: texts_of(action), passed, leads_to, gates })
    }
}

/// Where an action takes the plan. Unlike [`Action::advance`], this includes an import.
fn advance_of(action: &Action) -> Option<&Advance> {
    if let Action::Imported(imported) = action { Some(&imported.advance) } else { action.advance() }
}

/// The text hash of each document that `action` records or approves. The findings and the
/// transcript are left out, since every branch is free to add to them.
fn texts_of(action: &Action) -> Vec<(&DocName, BlobHash)> {
    let approved = action.answer().map(|answered| &answered.approved);
    let Some(documents) = action.documents().or(approved) else { return Vec::new() };
    documents
        .iter()
        .filter(|(name, _)| !matches!(name.as_str(), DocName::FINDINGS | DocName::TRANSCRIPT))
        .map(|(name, version)| (name, version.text))
        .collect()
}

impl<'a> Kind<'a> {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn of(action: &'a Action) -> Option<Self> {
        Some(match action {
            Action::Triaged { triage: Triage { steps, risks, path, with, .. }, .. } => {
                Self::Triage { steps: *steps, risks, path: *path, with }
            }
            Action::Completed(done) => {
                let triggering_findings =
                    done.review.findings.iter().filter(|raised| raised.trigger.is_some());
                Self::Complete {
                    stage: &done.stage,
                    is_low: done.confidence.is_some_and(Confidence::is_low),
                    units: done.spec.as_ref().map(|spec| spec.units.as_slice()),
                    triggering_findings: triggering_findings
                        .map(|raised| &raised.finding)
                        .collect(),
                }
            }
            Action::Skipped { stage, .. } => Self::Skip(stage),
            Action::Regressed(back) => Self::GoBack { to: &back.to, is_free: back.free },
            Action::Rechecked { stage } => Self::Recheck(stage),
            Action::Asked { stage, gates, .. }
                if gates.iter().any(|gate| gate.kind.holds_plan()) =>
            {
                Self::Ask(stage)
            }
            Action::RosterAdjusted(change) => {
                Self::Adjust { members: &change.members, handling: change.handling }
            }
            Action::Answered(answered) if is_move(answered) => Self::Answer {
                gate: answered.gate,
                subject: answered.subject.as_deref(),
                option: answered.option,
            },
            Action::Imported(imported) => Self::Import(imported.state.as_ref()?),
            Action::Abandoned { .. } => Self::Abandon,
            Action::Archived { .. } => Self::Archive,
            Action::Reopened { stage } => Self::Reopen(stage.as_ref()),
            // The first two come here if they leave the plan where it is.
            Action::Asked { .. }
            | Action::Answered(_)
            | Action::FindingAdded(_)
            | Action::Verdict { .. }
            | Action::Saved(_)
            | Action::Paused { .. }
            | Action::Resumed {}
            | record_actions!()
            | step_actions!()
            | unit_actions!()
            | log_actions!()
            | own_actions!() => return None,
        })
    }
}

/// Whether an answer moves the plan. An answer about one task does not, and nor does an approval
/// that leaves other roles still to approve.
fn is_move(answered: &Answered) -> bool {
    let is_partial_approval = answered.option == Answer::Approve && answered.advance.is_none();
    answered.gate.holds_plan() && !is_partial_approval
}

impl<'a> OpenedGate<'a> {
    fn of(gate: &'a Gate) -> Self {
        Self {
            kind: gate.kind,
            subject: gate.subject.as_deref(),
            stages: &gate.stages,
            target: gate.target.as_ref(),
            members: &gate.members,
            options: &gate.options,
        }
    }
}

/// The words with which a merge gate offers the move. Replay never reads them.
impl fmt::Display for Move<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write_kind(f)?;
        if !self.texts.is_empty() {
            let texts =
                self.texts.iter().map(|(name, text)| format!("{name} {}", &text.short()[..8]));
            write!(f, " ({})", list(texts))?;
        }
        for gate in &self.gates {
            write!(f, ", opening a {} gate", gate.kind)?;
        }
        Ok(())
    }
}

impl Move<'_> {
    fn write_kind(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            Kind::Triage { steps, risks, path, with } => {
                write!(f, "triage to {path}")?;
                for stage in *with {
                    write!(f, " with {stage}")?;
                }
                if let Some(steps) = steps {
                    write!(f, " for {}", count(*steps as usize, "step"))?;
                }
                for risk in *risks {
                    write!(f, " and risk {risk}")?;
                }
                Ok(())
            }
            Kind::Complete { stage, is_low: true, .. } => {
                write!(f, "complete {stage} with low confidence")
            }
            Kind::Complete { stage, .. } => write!(f, "complete {stage}"),
            Kind::Skip(stage) => write!(f, "skip {stage}"),
            Kind::GoBack { to, .. } => write!(f, "go back to {to}"),
            Kind::Recheck(stage) => write!(f, "recheck {stage}"),
            Kind::Ask(stage) => {
                write!(f, "finish {stage}")?;
                for name in self.gates.iter().flat_map(|gate| gate.members) {
                    write!(f, " {name}")?;
                }
                Ok(())
            }
            Kind::Adjust { members, .. } => write!(f, "make the roster {}", list(*members)),
            Kind::Answer { subject: Some(role), option, .. } => {
                write!(f, "answer {option} as {role}")
            }
            Kind::Answer { option, .. } => write!(f, "answer {option}"),
            Kind::Import(_) => {
                write!(f, "import at {}", self.leads_to.map_or("the end", StageKey::as_str))
            }
            Kind::Abandon => write!(f, "abandon"),
            Kind::Archive => write!(f, "archive"),
            Kind::Reopen(_) => write!(f, "reopen"),
        }
    }
}
