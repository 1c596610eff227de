//! The panel, in which each reviewer rules APPROVE, ADVISE or BLOCK.

use indexmap::IndexSet;

use crate::decide::{refuse, regression};
use crate::event::Action;
use crate::model::{Answer, Documents, Gate, GateKind, Purpose, Trigger, Vote};
use crate::refusal::Code;
use crate::seam::{Completion, Decided, Expected, StageRules, Step, Steps, WITHOUT_TEAMS};
use crate::state::{Plan, Position, Stage};
use crate::words::list;

const OBJECTIONS_FORM: &str =
    r#"{"findings": [{"id": "F1", "finding": "…", "severity": "critical|high|medium|low"}]}"#;

/// The stage in which all reviewers rule at once, and any BLOCK sends the plan back.
pub(crate) struct Panel;

impl StageRules for Panel {
    fn steps(&self, position: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let task = "Review this plan from your own field. Rule APPROVE if you have no concern, \
            ADVISE if your concerns can be dealt with along the way, and BLOCK if it must be \
            revised before work begins.";
        let panel: IndexSet<_> =
            stage.def.roles.iter().chain(position.roster(Purpose::Reviewers)).collect();
        let round =
            panel.into_iter().map(|name| Step::new(name, task, Expected::Vote(OBJECTIONS_FORM)));
        Some(Steps::Rounds(vec![round.collect()]))
    }

    fn instead_of_completing(
        &self,
        Completion { plan, index, .. }: &Completion,
    ) -> Decided<Option<Action>> {
        let blockers = blockers(plan, *index)?;
        if blockers.is_empty() {
            return Ok(None);
        }
        Ok(Some(revise_or_ask(&plan.position, *index, blockers)))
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
fn revise_or_ask(position: &Position, index: usize, blockers: Vec<String>) -> Action {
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
        ..Gate::new(GateKind::Impasse, options)
    };
    Action::Asked { stage, documents: Documents::new(), refreshed: None, gates: vec![gate] }
}
