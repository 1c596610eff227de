//! The two stages that pick agents and put the pick to a person: the team, and the reviewers.

use super::roster;
use crate::decide::{refuse, stages};
use crate::event::Action;
use crate::guidance::writing;
use crate::model::{DocName, Purpose};
use crate::refusal::Code;
use crate::seam::Expected::{Document, Notes};
use crate::seam::{Arrival, Completion, Decided, Facts, StageRules, Step, Steps};
use crate::state::{Plan, Position, Rerun, Roster, Stage};
use crate::words::list;

/// The stage that proposes whom to consult.
pub(crate) struct Team;

impl StageRules for Team {
    fn steps(&self, _: &Position, stage: &Stage, _: bool) -> Option<Steps> {
        if stage.pass.roster.rerun == Rerun::Due {
            return Some(Steps::Rounds(vec![vec![rerun(stage)]]));
        }
        let task = format!(
            "Decide which specialists should be consulted before this is planned, and what to ask each. Choose few, from: {}.",
            list(&stage.def.pool)
        );
        Some(writing(&stage.def, "meta-planner", &task, Some(include_str!("metaplan.md"))))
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

    fn steps(&self, _: &Position, stage: &Stage, _: bool) -> Option<Steps> {
        if stage.pass.roster.rerun != Rerun::Due {
            return None;
        }
        Some(Steps::Rounds(vec![vec![rerun(stage)]]))
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        ask_for_approval(completion).map(Some)
    }
}

/// Opens the gate on the roster. Only an answer there completes the stage.
fn ask_for_approval(completion: &Completion) -> Decided {
    let Completion { plan, facts, index, stage, documents, .. } = *completion;
    let roster = &stage.pass.roster;
    let gate = roster::gate(&plan.position, index, members(plan, facts, index)?, roster.rounds);
    Ok(Action::Asked {
        stage: stage.def.key.clone(),
        documents: documents.clone(),
        refreshed: if roster.rerun == Rerun::Due { Some(roster.last_change) } else { None },
        gates: vec![gate],
    })
}

/// The roster to put up for approval.
fn members(plan: &Plan, facts: &Facts, index: usize) -> Decided<Vec<String>> {
    let stage = &plan.position.stages[index];
    let (def, is_rerun) = (&stage.def, stage.pass.roster.rerun == Rerun::Due);
    if def.purpose == Purpose::Reviewers {
        return match stage.pass.turns.iter().rfind(|turn| turn.reply.is_some()) {
            _ if !is_rerun => {
                let spec = facts.draft(plan.position.spec_file.as_str());
                Ok(roster::proposed(def, spec.map_or(&[], |draft| &draft.picks)))
            }
            Some(turn) => Ok(roster::refreshed(stage, &turn.picks)),
            None => refuse(plan, Code::NotReady, "the reviewers have not been picked afresh yet"),
        };
    }
    let Some(name) = def.documents.get(usize::from(is_rerun)) else {
        return refuse(plan, Code::Invalid, format!("{} has no document for a team", def.key));
    };
    let picks = &stages::needed(facts, name.as_str(), &def.key)?.picks;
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
fn rerun(stage: &Stage) -> Step {
    let Roster { members, added, removed, .. } = &stage.pass.roster;
    let or_nobody = |names: &[String]| if names.is_empty() { "nobody".into() } else { list(names) };
    let change = format!(
        "A person has added {} and removed {}; that is settled.",
        or_nobody(added),
        or_nobody(removed)
    );
    match stage.def.documents.get(1) {
        Some(name) => {
            let task = format!(
                "{change} The team is now {}. Write the meta-plan again for this team, with a question for each member. \
                 Keep its scope and its depth.",
                list(members)
            );
            Step {
                template: Some(include_str!("metaplan.md")),
                ..Step::new("re-planner", &task, Document(name.clone()))
            }
        }
        None => {
            let task = format!(
                "{change} Weigh each of these afresh as a further reviewer of the plan: {}. For each that should review, \
                 write a line `Agent: NAME`, and below it the part of the plan that calls for them.",
                list(&stage.def.pool)
            );
            Step::new("reviewer-picker", &task, Notes)
        }
    }
}
