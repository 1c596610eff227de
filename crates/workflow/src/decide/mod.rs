//! The rules. Every interface reaches them through [`decide`], inside the write lock.

mod documents;
mod findings;
mod import;
mod lifecycle;
mod lookup;
mod records;
mod regression;
mod stages;

use planlog_format::EventId;

pub use documents::amendment;

use crate::*;

type Decided<T = Action> = Result<T, Refusal>;

/// An action that the rules allow, with the earlier events that prompted it.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub action: Action,
    pub causes: Vec<EventId>,
}

/// The event that `command` adds to `plan`, or nothing if the plan is already as asked.
pub fn decide(plan: &Plan, command: Command, facts: &Facts) -> Decided<Option<Proposal>> {
    let action = match command {
        Command::Triage { steps, risks, path, reason, with } => {
            Some(stages::triage(plan, facts, steps, risks, path, optional(reason), &with)?)
        }
        Command::Complete { stage, confidence, note, carry } => {
            Some(stages::complete(plan, facts, stage, confidence, optional(note), carry)?)
        }
        Command::Skip { stage, reason } => Some(stages::skip(plan, facts, stage, reason)?),
        Command::Regress { stage, reason } => Some(regression::regress(plan, stage, reason)?),
        Command::Recheck { stage } => Some(stages::recheck(plan, &stage)?),
        Command::Answer { option, reason } => {
            Some(regression::answer(plan, &option, optional(reason))?)
        }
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
        Command::Save { fixes, note } => documents::save(plan, facts, &fixes, optional(note))?,
        Command::Pause { reason } => lifecycle::pause(plan, optional(reason))?,
        Command::Resume => (plan.state() == State::Paused).then_some(Action::Resumed {}),
        Command::Abandon { reason } => Some(lifecycle::abandon(plan, reason)?),
        Command::Archive { reason } => {
            (!plan.position.archived).then_some(Action::Archived { reason: optional(reason) })
        }
        Command::Reopen => Some(lifecycle::reopen(plan)?),
        Command::Import(adoption) => import::adopt(plan, facts, *adoption)?,
    };
    Ok(action.map(|action| Proposal { causes: causes(plan, &action), action }))
}

fn causes(plan: &Plan, action: &Action) -> Vec<EventId> {
    let raisers = |ids: &[RecordId]| ids.iter().map(|id| id.event).collect();
    let position = &plan.position;
    let mut causes: Vec<_> = match action {
        Action::Answered { .. } => position.gates[0].raised_by.clone(),
        Action::Completed(_) => position.stage().and_then(|s| s.pass.cause).into_iter().collect(),
        Action::Saved(saved) => raisers(&saved.fixes),
        Action::FindingsResolved { findings, .. } | Action::FindingsReopened { findings, .. } => {
            raisers(findings)
        }
        Action::Decided { supersedes, .. } => raisers(supersedes.as_slice()),
        _ => Vec::new(),
    };
    causes.sort();
    causes.dedup();
    causes
}

/// Refuses with the plan's own next step as the hint.
fn refuse<T>(plan: &Plan, code: Code, message: impl Into<String>) -> Decided<T> {
    Err(code.because(message, Next::of(&plan.summary()).hint()))
}

fn optional(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn required(text: String, what: &str) -> Decided<String> {
    optional(Some(text)).ok_or_else(|| {
        let hint = format!("Run the command again with a few words for {what}.");
        Code::Invalid.because(format!("{what} is blank"), hint)
    })
}
