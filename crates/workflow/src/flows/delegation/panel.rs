//! The panel, in which each reviewer rules APPROVE, ADVISE or BLOCK.

use indexmap::IndexSet;

use crate::decide::{refuse, regression};
use crate::event::Action;
use crate::model::{Answer, Documents, Gate, GateKind, Purpose, Trigger, Vote};
use crate::refusal::Code;
use crate::seam::{Completion, Decided, Expected, StageRules, Step, Steps, WITHOUT_TEAMS};
use crate::state::{Plan, Position, Stage};
use crate::words::{clip, count, list};

/// An example of a reviewer's reply, which is itself a valid reply.
const REVIEW_FORM: &str = r#"{"verdict": "ADVISE", "findings": [{"id": "F1", "finding": "The task, its fault, and what would mend it", "severity": "low"}]}"#;

/// How many open findings a gate shows, the most severe first.
const FINDINGS_SHOWN: usize = 8;
/// The most characters that a gate shows of one finding.
const FINDING_CHARS: usize = 160;

/// The stage in which all reviewers rule at once, and any BLOCK sends the plan back.
pub(crate) struct Panel;

impl StageRules for Panel {
    fn steps(&self, position: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let mut task = String::from(
            "Review this plan from your own field, and against the task that it is for. Rule \
             APPROVE if you have no concern, ADVISE if your concerns can be dealt with along the \
             way, and BLOCK if it must be revised before work begins.",
        );
        if stage.pass.cause.is_some() {
            task += " The plan has been revised. Check that the findings which are marked as fixed \
                really are, and raise again any that is not.";
        }
        let panel: IndexSet<_> =
            stage.def.roles.iter().chain(position.roster(Purpose::Reviewers)).collect();
        let round =
            panel.into_iter().map(|name| Step::new(name, &task, Expected::Vote(REVIEW_FORM)));
        Some(Steps::Rounds(vec![round.collect()]))
    }

    /// The rulings, and the concerns that are still open, so that nobody approves without them.
    fn report(&self, Completion { plan, stage, .. }: &Completion) -> Vec<String> {
        let mut lines = Vec::new();
        for vote in Vote::PANEL {
            let turns = stage.pass.turns.iter().filter(|turn| turn.vote == Some(*vote));
            let roles = list(turns.map(|turn| &turn.role));
            if !roles.is_empty() {
                lines.push(format!("{vote}: {roles}"));
            }
        }
        let mut open: Vec<_> = plan.findings.values().filter(|finding| finding.is_open()).collect();
        open.sort_by_key(|finding| finding.severity);
        if !open.is_empty() {
            let findings = count(open.len(), "open finding");
            lines.push(format!("{findings}; `planlog finding list --open` has the whole text:"));
        }
        for finding in open.into_iter().take(FINDINGS_SHOWN) {
            lines.push(format!("- {}: {}", finding.severity, clip(&finding.text, FINDING_CHARS)));
        }
        lines
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        let Completion { plan, index, .. } = *completion;
        let blockers = blockers(plan, index)?;
        if blockers.is_empty() {
            return Ok(None);
        }
        Ok(Some(revise_or_ask(completion, blockers)))
    }
}

/// How often a panel's BLOCK sends the plan back before a person must step in.
const MAX_PANEL_REVISIONS: usize = 2;

/// The reviewers who ruled BLOCK, once all have ruled.
fn blockers(plan: &Plan, index: usize) -> Decided<Vec<String>> {
    let due = list(plan.position.steps(WITHOUT_TEAMS).into_iter().map(|step| step.role));
    if !due.is_empty() {
        return refuse(plan, Code::NotReady, format!("a verdict is still due from {due}"));
    }
    let turns = plan.position.stages[index].pass.turns.iter();
    Ok(turns.filter(|turn| turn.vote == Some(Vote::Block)).map(|turn| turn.role.clone()).collect())
}

/// Sends a blocked plan back to be revised. Once the revisions are spent, a person is asked.
fn revise_or_ask(completion: &Completion, blockers: Vec<String>) -> Action {
    let Completion { plan: Plan { position, .. }, index, .. } = *completion;
    let stage = position.stages[index].def.key.clone();
    let source = position.source_of(index);
    let log = position.regression_log.iter();
    let revisions = log.filter(|entry| entry.trigger == Trigger::Blocked.as_str()).count();
    if let Some(source) = source
        && revisions < MAX_PANEL_REVISIONS
    {
        let reason = format!("{} ruled BLOCK", list(blockers));
        let revision = regression::revise(position, index, source, Trigger::Blocked, reason);
        return Action::Regressed(revision);
    }
    let options = [Answer::Override, Answer::Direct, Answer::Restart, Answer::Abandon];
    let gate = Gate {
        stages: vec![stage.clone()],
        target: source.map(|source| position.stages[source].def.key.clone()),
        members: blockers,
        summary: Panel.report(completion),
        ..Gate::new(GateKind::Impasse, options)
    };
    Action::Asked { stage, documents: Documents::new(), refreshed: None, gates: vec![gate] }
}
