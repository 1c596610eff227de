//! What a move does, as data. Two moves agree if this is equal, whoever made them and why.

use std::fmt;

use planlog_format::BlobHash;

use crate::event::{Action, Answered};
use crate::model::{
    Answer, Confidence, DocName, FindingReport, Gate, GateKind, Handling, LegacyState, Risk,
    StageKey, Triage, TriagePath, Unit,
};
use crate::words::{count, list};

#[derive(PartialEq)]
pub(super) struct Move<'a> {
    kind: Kind<'a>,
    /// The text hash of each document that it records or approves.
    texts: Vec<(&'a DocName, BlobHash)>,
    /// The stages that it passes over, and the one that it leads to.
    passed: Vec<&'a StageKey>,
    leads_to: Option<&'a StageKey>,
    gates: Vec<Opening<'a>>,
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
        /// The rules ask no more of a confidence than whether it is low.
        is_low: bool,
        units: Option<&'a [Unit]>,
        /// The findings that suggest a regression.
        alarms: Vec<&'a FindingReport>,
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
    /// The findings are left out: answers that agree each settle their own.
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
struct Opening<'a> {
    kind: GateKind,
    subject: Option<&'a str>,
    stages: &'a [StageKey],
    target: Option<&'a StageKey>,
    members: &'a [String],
    options: &'a [Answer],
}

impl<'a> Move<'a> {
    /// Nothing, if the action is no move: it then stands whatever other branches did.
    pub fn of(action: &'a Action) -> Option<Self> {
        let kind = Kind::of(action)?;
        let documents = action.documents().or(action.answer().map(|answered| &answered.approved));
        // These two list the findings and replies, which both sides are free to add to.
        let texts = (documents.into_iter().flatten())
            .filter(|(name, _)| ![DocName::FINDINGS, DocName::TRANSCRIPT].contains(&name.as_str()))
            .map(|(name, version)| (name, version.text))
            .collect();
        let advance = match action {
            Action::Imported(imported) => Some(&imported.advance),
            _ => action.advance(),
        };
        let passed = advance.into_iter().flat_map(|it| it.passed.iter().chain(&it.skipped));
        let leads_to = match action.regression() {
            Some(regressed) => Some(&regressed.to),
            None => advance.and_then(|advance| advance.next.as_ref()),
        };
        let gates = action.gates().map(Opening::of).collect();
        Some(Self { kind, texts, passed: passed.collect(), leads_to, gates })
    }
}

impl<'a> Kind<'a> {
    fn of(action: &'a Action) -> Option<Self> {
        Some(match action {
            Action::Triaged { triage: Triage { steps, risks, path, with, .. }, .. } => {
                Self::Triage { steps: *steps, risks, path: *path, with }
            }
            Action::Completed(done) => {
                let alarms = done.review.findings.iter().filter(|raised| raised.trigger.is_some());
                Self::Complete {
                    stage: &done.stage,
                    is_low: done.confidence.is_some_and(Confidence::is_low),
                    units: done.spec.as_ref().map(|spec| spec.units.as_slice()),
                    alarms: alarms.map(|raised| &raised.finding).collect(),
                }
            }
            Action::Skipped { stage, .. } => Self::Skip(stage),
            Action::Regressed(back) => Self::GoBack { to: &back.to, is_free: back.free },
            Action::Rechecked { stage } => Self::Recheck(stage),
            Action::Asked { stage, gates, .. } if gates.iter().any(|it| it.kind.holds_plan()) => {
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
            _ => return None,
        })
    }
}

/// An answer about one task, or one sign-off of several, leaves the plan where it is.
fn is_move(answered: &Answered) -> bool {
    let is_partial_approval = answered.option == Answer::Approve && answered.advance.is_none();
    answered.gate.holds_plan() && !is_partial_approval
}

impl<'a> Opening<'a> {
    fn of(Gate { kind, subject, stages, target, members, options, .. }: &'a Gate) -> Self {
        let (subject, target) = (subject.as_deref(), target.as_ref());
        Self { kind: *kind, subject, stages, target, members, options }
    }
}

/// The words with which a merge gate offers the move. Replay never reads them.
impl fmt::Display for Move<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.kind {
            Kind::Triage { steps, risks, path, with } => {
                write!(f, "triage to {path}")?;
                with.iter().try_for_each(|stage| write!(f, " with {stage}"))?;
                if let Some(steps) = steps {
                    write!(f, " for {}", count(*steps as usize, "step"))?;
                }
                risks.iter().try_for_each(|risk| write!(f, " and risk {risk}"))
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
                let mut members = self.gates.iter().flat_map(|gate| gate.members);
                members.try_for_each(|name| write!(f, " {name}"))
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
        }?;
        if !self.texts.is_empty() {
            let texts =
                self.texts.iter().map(|(name, text)| format!("{name} {}", &text.short()[..8]));
            write!(f, " ({})", list(texts))?;
        }
        self.gates.iter().try_for_each(|gate| write!(f, ", opening a {} gate", gate.kind))
    }
}
