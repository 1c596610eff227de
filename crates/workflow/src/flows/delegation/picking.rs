//! The two stages that pick agents and put the pick to a person: the team, and the reviewers.

use super::{gate, roster, task};
use crate::decide::{refuse, stages};
use crate::event::Action;
use crate::guidance::writing_round;
use crate::model::{DocName, Gate, StageDef};
use crate::refusal::Code;
use crate::seam::Expected::{Document, Notes};
use crate::seam::{Arrival, Completion, Decided, Pick, StageRules, Step, Steps};
use crate::state::{Position, Rerun, Roster, Stage};
use crate::words::list;

const META_PLAN_FORM: &str = include_str!("metaplan.md");

/// The stage that proposes whom to consult. Its two documents are the meta-plan and its re-run.
pub(crate) struct Team;

impl StageRules for Team {
    fn documents(&self, _: &Position, def: &StageDef) -> Vec<DocName> {
        [&def.documents[..], &[task::document()]].concat()
    }

    fn results(&self, position: &Position, stage: &Stage) -> Vec<DocName> {
        // An imported plan has no roster, and no record of whether its meta-plan was written again.
        if stage.pass.roster.members.is_empty() {
            return self.documents(position, &stage.def);
        }
        meta_plan(stage).cloned().into_iter().chain([task::document()]).collect()
    }

    fn note_for_spec(&self, def: &StageDef) -> Option<String> {
        let agents = list(&def.pool);
        (!agents.is_empty()).then(|| format!("The agents that a task can be given to: {agents}."))
    }

    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let mut steps = if stage.pass.roster.rerun == Rerun::Due {
            Steps::Rounds(vec![vec![replanning_step(stage, meta_plan(stage)?)]])
        } else {
            let task = format!(
                "Decide which specialists should be consulted before the task is planned, and \
                 what to ask each. Choose few, from: {}.",
                list(&stage.def.pool)
            );
            writing_round(&stage.def, "meta-planner", &task, Some(META_PLAN_FORM))
        };
        if let Steps::Rounds(rounds) = &mut steps {
            for step in rounds.iter_mut().flatten() {
                step.inputs.push(task::document());
            }
        }
        Some(steps)
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        let Completion { plan, facts, stage, .. } = *completion;
        let def = &stage.def;
        let Some(name) = meta_plan(stage) else {
            return refuse(plan, Code::Invalid, format!("{} has no document for a team", def.key));
        };
        let picks = &stages::required_document(facts, name.as_str(), &def.key)?.picks;
        // A re-run writes new questions for the team that a person chose, and changes no member.
        let members = if stage.pass.roster.rerun == Rerun::Due {
            stage.pass.roster.members.clone()
        } else {
            roster::proposed(def, picks)
        };
        if members.is_empty() {
            let hint = "Give each specialist a line `- **Agent**: NAME`; `planlog roster` lists \
                        the names.";
            return Err(Code::NotReady.because(format!("{name} names nobody to consult"), hint));
        }
        Ok(Some(ask(completion, gate::on_proposal(stage, members, picks))))
    }
}

/// The meta-plan that counts. A re-run supersedes the original.
fn meta_plan(stage: &Stage) -> Option<&DocName> {
    let documents = &stage.def.documents;
    if stage.pass.roster.rerun == Rerun::Unused { documents.first() } else { documents.get(1) }
}

/// The step that writes the meta-plan again as `file`, after a person has adjusted the team.
fn replanning_step(stage: &Stage, file: &DocName) -> Step {
    let task = format!(
        "{} The team is now {}. Write the meta-plan again for this team, with a question for each \
         member and for nobody else. Keep its scope and its depth.",
        settled_change(&stage.pass.roster),
        list(&stage.pass.roster.members)
    );
    Step {
        template: Some(META_PLAN_FORM),
        ..Step::new("re-planner", &task, Document(file.clone()))
    }
}

/// The gate on the reviewers that the spec picks.
pub(crate) struct Reviewers;

impl StageRules for Reviewers {
    fn note_for_spec(&self, def: &StageDef) -> Option<String> {
        let mut note = String::new();
        if !def.roles.is_empty() {
            note += &format!("These review every plan, and need no pick: {}. ", list(&def.roles));
        }
        if def.pool.is_empty() {
            note += "There are no others, so the discretionary picks are `none`.";
        } else {
            note += &format!(
                "Further reviewers can be picked from: {}. List each under `Discretionary picks` \
                 with its reason, or write `none` there.",
                list(&def.pool)
            );
        }
        Some(note)
    }

    fn also_reads(&self, position: &Position) -> Option<DocName> {
        Some(position.spec_file.clone())
    }

    fn arrive(&self, position: &Position, index: usize, picks: &[Pick]) -> Option<Arrival> {
        let stage = &position.stages[index];
        let members = roster::proposed(&stage.def, picks);
        if members.is_empty() {
            return Some(Arrival::PassOver("no further reviewer was picked"));
        }
        Some(Arrival::Begin(vec![gate::on_proposal(stage, members, picks)]))
    }

    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        if stage.pass.roster.rerun != Rerun::Due {
            return None;
        }
        Some(Steps::Rounds(vec![vec![repicking_step(stage)]]))
    }

    fn instead_of_completing(&self, completion: &Completion) -> Decided<Option<Action>> {
        let Completion { plan, facts, stage, .. } = *completion;
        if stage.pass.roster.rerun != Rerun::Due {
            let spec = facts.document(plan.position.spec_file.as_str());
            let picks = spec.map_or(&[][..], |spec| &spec.picks);
            let members = roster::proposed(&stage.def, picks);
            return Ok(Some(ask(completion, gate::on_proposal(stage, members, picks))));
        }
        let Some(turn) = stage.pass.turns.iter().rfind(|turn| turn.reply.is_some()) else {
            return refuse(plan, Code::NotReady, "the reviewers have not been picked afresh yet");
        };
        let with_reason =
            |name| Pick { reason: turn.reasons.get(name).cloned(), ..Pick::named(name) };
        let picks: Vec<_> = turn.picks.iter().map(with_reason).collect();
        let members = roster::refreshed_reviewers(stage, &picks);
        Ok(Some(ask(completion, gate::on_proposal(stage, members, &picks))))
    }
}

/// The step that picks the reviewers afresh, after a person has adjusted them.
fn repicking_step(stage: &Stage) -> Step {
    let roster = &stage.pass.roster;
    let task = format!(
        "{} Weigh each of these afresh as a further reviewer of the plan: {}. List only those \
         that should review, and those whom the person added, each with its reason.",
        settled_change(roster),
        list(stage.def.pool.iter().filter(|name| !roster.removed.contains(name)))
    );
    Step {
        template: Some(include_str!("reviewers.md")),
        ..Step::new("reviewer-picker", &task, Notes)
    }
}

/// Tells a re-run what the person has changed.
fn settled_change(Roster { added, removed, .. }: &Roster) -> String {
    let or_nobody = |names: &[String]| if names.is_empty() { "nobody".into() } else { list(names) };
    format!(
        "A person has added {} and removed {}; that is settled.",
        or_nobody(added),
        or_nobody(removed)
    )
}

/// Opens the gate on the roster. Only an answer there completes the stage.
fn ask(Completion { stage, documents, .. }: &Completion, gate: Gate) -> Action {
    let roster = &stage.pass.roster;
    Action::Asked {
        stage: stage.def.key.clone(),
        documents: (*documents).clone(),
        refreshed: if roster.rerun == Rerun::Due { Some(roster.last_change) } else { None },
        gates: vec![gate],
    }
}
