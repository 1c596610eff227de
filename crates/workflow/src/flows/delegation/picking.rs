//! The two stages that pick agents and put the pick to a person: the team, and the reviewers.

use super::roster;
use crate::decide::{refuse, stages};
use crate::event::Action;
use crate::guidance::writing_round;
use crate::model::{DocName, Purpose};
use crate::refusal::Code;
use crate::seam::Expected::{Document, Notes};
use crate::seam::{Arrival, Completion, Decided, Facts, StageRules, Step, Steps};
use crate::state::{Plan, Position, Rerun, Roster, Stage};
use crate::words::list;

/// The stage that proposes whom to consult.
pub(crate) struct Team;

impl StageRules for Team {
    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        if stage.pass.roster.rerun == Rerun::Due {
            return Some(Steps::Rounds(vec![vec![rerun_step(stage)]]));
        }
        let task = format!(
            "Decide which specialists should be consulted before this is planned, and what to ask \
             each. Choose few, from: {}.",
            list(&stage.def.pool)
        );
        Some(writing_round(&stage.def, "meta-planner", &task, Some(include_str!("metaplan.md"))))
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        ask_for_approval(completion).map(Some)
    }
}

/// The gate on the reviewers that the spec picks.
pub(crate) struct Reviewers;

impl StageRules for Reviewers {
    fn also_reads(&self, position: &Position) -> Option<DocName> {
        Some(position.spec_file.clone())
    }

    fn arrive(&self, position: &Position, index: usize, picks: &[String]) -> Option<Arrival> {
        let members = roster::proposed(&position.stages[index].def, picks);
        if members.is_empty() {
            return Some(Arrival::PassOver("no further reviewer was picked"));
        }
        Some(Arrival::Begin(vec![roster::gate(position, index, members, 0)]))
    }

    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        if stage.pass.roster.rerun != Rerun::Due {
            return None;
        }
        Some(Steps::Rounds(vec![vec![rerun_step(stage)]]))
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        ask_for_approval(completion).map(Some)
    }
}

/// Opens the gate on the roster. Only an answer there completes the stage.
fn ask_for_approval(completion: &Completion) -> Decided {
    let Completion { plan, facts, index, stage, documents, .. } = *completion;
    let roster = &stage.pass.roster;
    let members = if stage.def.purpose == Purpose::Reviewers {
        picked_reviewers(plan, facts, stage)?
    } else {
        picked_team(plan, facts, stage)?
    };
    let gate = roster::gate(&plan.position, index, members, roster.rounds);
    Ok(Action::Asked {
        stage: stage.def.key.clone(),
        documents: documents.clone(),
        refreshed: if roster.rerun == Rerun::Due { Some(roster.last_change) } else { None },
        gates: vec![gate],
    })
}

/// The reviewers that the spec picks, or after a re-run, those that the re-run picked.
fn picked_reviewers(plan: &Plan, facts: &Facts, stage: &Stage) -> Decided<Vec<String>> {
    if stage.pass.roster.rerun != Rerun::Due {
        let spec = facts.document(plan.position.spec_file.as_str());
        return Ok(roster::proposed(&stage.def, spec.map_or(&[], |spec| &spec.picks)));
    }
    match stage.pass.turns.iter().rfind(|turn| turn.reply.is_some()) {
        Some(turn) => Ok(roster::refreshed(stage, &turn.picks)),
        None => refuse(plan, Code::NotReady, "the reviewers have not been picked afresh yet"),
    }
}

/// The team that the meta-plan picks. A re-run writes the stage's second document.
fn picked_team(plan: &Plan, facts: &Facts, stage: &Stage) -> Decided<Vec<String>> {
    let def = &stage.def;
    let is_rerun = stage.pass.roster.rerun == Rerun::Due;
    let meta_plan = if is_rerun { def.documents.get(1) } else { def.documents.first() };
    let Some(name) = meta_plan else {
        return refuse(plan, Code::Invalid, format!("{} has no document for a team", def.key));
    };
    let picks = &stages::required_document(facts, name.as_str(), &def.key)?.picks;
    let members =
        if is_rerun { roster::refreshed(stage, picks) } else { roster::proposed(def, picks) };
    if members.is_empty() {
        let hint =
            "Give each specialist a line `- **Agent**: NAME`; `planlog roster` lists the names.";
        return Err(Code::NotReady.because(format!("{name} names nobody to consult"), hint));
    }
    Ok(members)
}

/// The step that proposes a roster afresh, after a person has adjusted it.
fn rerun_step(stage: &Stage) -> Step {
    let Roster { members, added, removed, .. } = &stage.pass.roster;
    let or_nobody = |names: &[String]| if names.is_empty() { "nobody".into() } else { list(names) };
    let change = format!(
        "A person has added {} and removed {}; that is settled.",
        or_nobody(added),
        or_nobody(removed)
    );
    // Only a team has a document for its re-run.
    let Some(meta_plan) = stage.def.documents.get(1) else {
        let task = format!(
            "{change} Weigh each of these afresh as a further reviewer of the plan: {}. \
             For each that should review, write a line `Agent: NAME`, \
             and below it the part of the plan that calls for them.",
            list(&stage.def.pool)
        );
        return Step::new("reviewer-picker", &task, Notes);
    };
    let task = format!(
        "{change} The team is now {}. Write the meta-plan again for this team, \
         with a question for each member. Keep its scope and its depth.",
        list(members)
    );
    Step {
        template: Some(include_str!("metaplan.md")),
        ..Step::new("re-planner", &task, Document(meta_plan.clone()))
    }
}
