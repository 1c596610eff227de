//! The rules. Every interface reaches them through [`decide`], inside the write lock.

mod answers;
mod approvals;
mod asking;
mod claims;
pub(crate) mod documents;
mod findings;
mod history;
mod import;
pub(crate) mod lifecycle;
mod lookup;
pub(crate) mod records;
pub(crate) mod regression;
mod retry;
mod running;
pub(crate) mod stages;
mod steps;
mod units;
mod wording;

pub use self::running::{Conclusion, Setback};
pub(crate) use self::wording::Wording;

use planlog_format::EventId;

use crate::event::Action;
use crate::model::RecordId;
use crate::refusal::{Code, Refusal};
use crate::registry;
use crate::seam::{Command, Decided, Facts, Next};
use crate::state::{OpenGate, Plan, SpecEntry, State};

pub use documents::amendment;
pub use retry::is_retry;
pub use steps::due_step;
pub use units::check_executing;

/// An action that the rules allow, with the earlier events that prompted it.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub action: Action,
    pub causes: Vec<EventId>,
}

/// The event that `command` adds to `plan`, or nothing if the plan is already as asked.
pub fn decide(plan: &Plan, command: Command, facts: &Facts) -> Decided<Option<Proposal>> {
    history::check_merge_gate(plan, &command)?;
    plan.position.flow.rules().check(plan, &command, facts)?;
    let action = match command {
        Command::Triage(request) => Some(registry::triage(plan, facts, request)?),
        Command::Complete { stage, confidence, note, carry } => {
            Some(stages::complete(plan, facts, stage, confidence, optional(note), carry)?)
        }
        Command::Skip { stage, reason, confidence } => {
            Some(stages::skip(plan, facts, stage, reason, confidence)?)
        }
        Command::Submit(submission) => Some(steps::submit(plan, facts, *submission)?),
        Command::ChooseReviewers { roles } => registry::choose_reviewers(plan, roles)?,
        Command::Regress { stage, reason } => Some(regression::regress(plan, stage, reason)?),
        Command::Recheck { stage } => Some(stages::recheck(plan, &stage)?),
        Command::Answer { option, on, reason } => {
            answers::answer(plan, facts, &option, on, optional(reason))?
        }
        Command::Roster { add, remove } => registry::adjust_roster(plan, &add, &remove)?,
        Command::Unit(command) => units::decide(plan, facts, command)?,
        Command::AddFinding(report) => Some(findings::add(plan, report)?),
        Command::Verdict { reply, version } => Some(findings::verdict(plan, reply, version)?),
        Command::Resolve { findings, resolution, note } => Some(Action::FindingsResolved {
            findings: lookup::findings(plan, &findings)?,
            resolution,
            note: required(note, "--note")?,
        }),
        Command::ReopenFindings { findings, note } => {
            findings::reopen(plan, &findings, optional(note))?
        }
        Command::Decide { choice, supersedes } => Some(records::choose(plan, choice, supersedes)?),
        Command::Note { kind, text, findings } => Some(Action::Noted {
            kind,
            text: required(text, "the note")?,
            findings: lookup::findings(plan, &findings)?,
        }),
        Command::Assess { phase, vectors, note } => {
            Some(records::assess(phase, vectors, optional(note))?)
        }
        Command::Save { fixes, forget, note } => {
            documents::save(plan, facts, &fixes, forget, optional(note))?
        }
        Command::Pause { reason } => lifecycle::pause(plan, optional(reason))?,
        Command::Resume => (plan.state() == State::Paused).then_some(Action::Resumed {}),
        Command::Abandon { reason } => Some(lifecycle::abandon(plan, reason)?),
        Command::Archive { reason } => {
            (!plan.position.archived).then_some(Action::Archived { reason: optional(reason) })
        }
        Command::Reopen => Some(lifecycle::reopen(plan)?),
        Command::Undo => Some(Action::Undone { event: history::top(plan, facts, "undo")? }),
        Command::Redo => Some(Action::Redone { event: history::top(plan, facts, "redo")? }),
        Command::Seal { signature } => Some(Action::Sealed { signature }),
        Command::Own(own) => Some(own.decide(plan, facts)?),
        Command::Import(adoption) => import::adopt(plan, facts, *adoption)?,
    };
    Ok(action.map(|action| Proposal { causes: causes(plan, &action), action }))
}

fn causes(plan: &Plan, action: &Action) -> Vec<EventId> {
    let raisers = |ids: &[RecordId]| ids.iter().map(|id| id.event).collect::<Vec<_>>();
    let position = &plan.position;
    let pass = position.stage().and_then(|stage| stage.pass.cause);
    let mut causes: Vec<_> = match action {
        Action::Settled { .. } => position.gates[0].raised_by.clone(),
        Action::Answered(answered) => {
            let is_it = |open: &&OpenGate| {
                (open.gate.kind, &open.gate.subject) == (answered.gate, &answered.subject)
            };
            position.gates.iter().filter(is_it).flat_map(|open| open.raised_by.clone()).collect()
        }
        Action::UnitDone(done) => vec![done.claim],
        Action::UnitClaimed { .. } | Action::UnitFailed { .. } | Action::UnitReleased { .. } => {
            action.ended_claims().to_vec()
        }
        Action::Regressed(regressed) if regressed.free => {
            let before = position.stage().map_or(0, |stage| stage.pass.findings_before);
            let of_pass =
                plan.findings.iter().skip(before).filter(|(_, f)| f.stage == position.stage_key());
            of_pass.map(|(id, _)| id.event).collect()
        }
        Action::Completed(_) | Action::Replied { .. } => Vec::from_iter(pass),
        Action::Saved(saved) if !position.is_specified() => {
            [raisers(&saved.fixes), Vec::from_iter(pass)].concat()
        }
        // Fixes that come without a change of their own are tied to the one before.
        Action::Saved(saved) if saved.amendment.is_none() && !saved.fixes.is_empty() => {
            let last = plan.spec.log.iter().rev().find_map(SpecEntry::edit).map(|edit| edit.event);
            [raisers(&saved.fixes), Vec::from_iter(last)].concat()
        }
        Action::Saved(_) | Action::FindingsResolved { .. } | Action::FindingsReopened { .. } => {
            raisers(action.subjects())
        }
        Action::Decided { supersedes, .. } => {
            [raisers(supersedes.as_slice()), Vec::from_iter(pass)].concat()
        }
        _ => Vec::new(),
    };
    causes.sort();
    causes.dedup();
    causes
}

/// Refuses with the plan's own next step as the hint.
pub(crate) fn refuse<T>(plan: &Plan, code: Code, message: impl Into<String>) -> Decided<T> {
    Err(refusal(plan, code, message))
}

fn refusal(plan: &Plan, code: Code, message: impl Into<String>) -> Refusal {
    code.because(message, Next::of(&plan.summary(), false).hint())
}

pub(crate) fn optional(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(crate) fn required(text: String, what: &str) -> Decided<String> {
    optional(Some(text)).ok_or_else(|| {
        let hint = format!("Run the command again with a few words for {what}.");
        Code::Invalid.because(format!("{what} is blank"), hint)
    })
}
