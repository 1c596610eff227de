//! The rules. Every interface reaches them through [`decide`], inside the write lock.

mod answers;
mod approvals;
mod asking;
mod causes;
mod claims;
pub(crate) mod documents;
pub(crate) mod findings;
mod history;
mod import;
mod imported_statuses;
pub(crate) mod lifecycle;
mod lookup;
pub(crate) mod records;
pub(crate) mod regression;
mod retry;
mod running;
pub(crate) mod second_looks;
pub(crate) mod stages;
mod steps;
mod units;
mod wording;
mod written_findings;

pub use self::documents::edits;
pub use self::retry::is_retry;
pub use self::running::{Conclusion, Setback};
pub use self::steps::due_step;
pub use self::units::check_executing;
pub(crate) use self::wording::Wording;

use planlog_format::EventId;

use crate::event::Action;
use crate::refusal::{Code, Refusal};
use crate::registry;
use crate::seam::{Command, Decided, Facts, Next, WITHOUT_TEAMS};
use crate::state::Plan;

/// An action that the rules allow, with the earlier events that prompted it.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// What the new event does.
    pub action: Action,
    /// The events that prompted it, sorted by id.
    pub causes: Vec<EventId>,
}

/// The event that `command` adds to `plan`, or nothing if the plan is already as asked.
pub fn decide(plan: &Plan, command: Command, facts: &Facts) -> Decided<Option<Proposal>> {
    history::check_merge_gate(plan, &command)?;
    plan.position.flow.rules().check(plan, &command, facts)?;
    let Some(action) = action_for(plan, command, facts)? else { return Ok(None) };
    let causes = causes::of(plan, &action);
    Ok(Some(Proposal { action, causes }))
}

/// Hands `command` to the rule for it.
fn action_for(plan: &Plan, command: Command, facts: &Facts) -> Decided<Option<Action>> {
    let action = match command {
        Command::Triage(request) => Some(registry::triage(plan, facts, request)?),
        Command::Complete { stage, confidence, note, carry, reason } => {
            let remarks = stages::Remarks { note: optional(note), carry, reason };
            Some(stages::complete(plan, facts, stage.as_deref(), confidence, remarks)?)
        }
        Command::Skip { stage, reason, confidence } => {
            Some(stages::skip(plan, facts, stage.as_deref(), &reason, confidence)?)
        }
        Command::Submit(submission) => Some(steps::submit(plan, facts, *submission)?),
        Command::ChooseReviewers { roles } => registry::choose_reviewers(plan, roles)?,
        Command::Regress { stage, reason } => {
            Some(regression::regress(plan, stage.as_deref(), &reason)?)
        }
        Command::Recheck { stage } => Some(stages::recheck(plan, &stage)?),
        Command::Answer { option, on, reason } => {
            answers::answer(plan, facts, &option, on.as_deref(), optional(reason))?
        }
        Command::Roster { add, remove } => registry::adjust_roster(plan, &add, &remove)?,
        Command::Unit(command) => units::decide(plan, facts, command)?,
        Command::AddFinding { report, units } => {
            Some(findings::add(plan, report, lookup::owning_units(plan, facts, &units)?)?)
        }
        Command::Verdict { reply, version } => findings::verdict(plan, reply, version)?,
        Command::Resolve { findings, resolution, note } => {
            Some(findings::resolve(plan, &findings, resolution, &note)?)
        }
        Command::ReopenFindings { findings, note } => {
            findings::reopen(plan, &findings, optional(note))?
        }
        Command::Decide { choice, supersedes, units } => {
            let units = lookup::owning_units(plan, facts, &units)?;
            Some(records::choose(plan, &choice, supersedes.as_deref(), units)?)
        }
        Command::Note { kind, text, findings, units } => Some(Action::Noted {
            kind,
            text: required(&text, "the note")?,
            units: lookup::owning_units(plan, facts, &units)?,
            findings: lookup::findings(plan, &findings)?,
        }),
        Command::Assess { phase, vectors, note } => {
            Some(records::assess(phase, vectors, optional(note))?)
        }
        Command::Save { fixes, forget, note } => {
            documents::save(plan, facts, &fixes, forget, optional(note))?
        }
        Command::Pause { reason } => lifecycle::pause(plan, optional(reason))?,
        Command::Resume => lifecycle::resume(plan),
        Command::Abandon { reason } => Some(lifecycle::abandon(plan, &reason)?),
        Command::Archive { reason } => lifecycle::archive(plan, optional(reason)),
        Command::Reopen => Some(lifecycle::reopen(plan)?),
        Command::Undo => Some(Action::Undone { event: history::target(plan, facts, "undo")? }),
        Command::Redo => Some(Action::Redone { event: history::target(plan, facts, "redo")? }),
        Command::Seal { signature } => Some(Action::Sealed { signature }),
        Command::Own(own) => Some(own.decide(plan, facts)?),
        Command::Import(adoption) => import::adopt(plan, facts, *adoption)?,
    };
    Ok(action)
}

/// Refuses with the plan's own next step as the hint.
pub(crate) fn refuse<T>(plan: &Plan, code: Code, message: impl Into<String>) -> Decided<T> {
    Err(refusal(plan, code, message))
}

fn refusal(plan: &Plan, code: Code, message: impl Into<String>) -> Refusal {
    code.because(message, Next::of(&plan.summary(), WITHOUT_TEAMS).hint())
}

/// `text` without the space around it, or nothing if it is blank.
pub(crate) fn optional(text: Option<String>) -> Option<String> {
    trimmed(&text?)
}

fn trimmed(text: &str) -> Option<String> {
    let text = text.trim();
    if text.is_empty() { None } else { Some(text.to_owned()) }
}

/// `text` without the space around it. A blank text is refused, and the refusal calls it `what`.
pub(crate) fn required(text: &str, what: &str) -> Decided<String> {
    trimmed(text).ok_or_else(|| {
        let hint = format!("Run the command again with a few words for {what}.");
        Code::Invalid.because(format!("{what} is blank"), hint)
    })
}
