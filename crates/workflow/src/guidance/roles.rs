//! The steps of stages that have no rules of their own, and the inputs of any step.

use crate::model::{DocName, Purpose, StageDef, StageStatus};
use crate::registry;
use crate::seam::{Expected, Step, Steps};
use crate::state::{Position, Rerun, Stage};

/// The one round in which `role` writes the stage's first document. `role` and `task` apply unless
/// the table names its own, and `form` applies unless that document has its own.
pub(crate) fn writing_round(
    def: &StageDef,
    role: &str,
    task: &str,
    form: Option<&'static str>,
) -> Steps {
    let Some(name) = def.documents.first() else { return Steps::Rounds(Vec::new()) };
    let role = def.roles.first().map_or(role, String::as_str);
    let task = def.task.as_deref().unwrap_or(task);
    let step = Step {
        template: registry::form_of(name).or(form),
        by_author: role == "author",
        ..Step::new(role, task, Expected::Document(name.clone()))
    };
    Steps::Rounds(vec![vec![step]])
}

/// The steps of a stage whose rules name none.
pub(super) fn default_steps(position: &Position, def: &StageDef) -> Steps {
    match def.purpose {
        Purpose::Specify => {
            let task =
                "Write a spec that someone else could build from, and divide the work into units.";
            let def = with_notes_for_spec(position, def, task);
            writing_round(&def, "author", task, Some(include_str!("spec.md")))
        }
        Purpose::Write => {
            writing_round(def, "author", &format!("Write up the {} stage.", def.title), None)
        }
        _ => Steps::Rounds(Vec::new()),
    }
}

/// The stage that specifies, with the other stages' notes for its writer added to its task.
fn with_notes_for_spec(position: &Position, def: &StageDef, usual_task: &str) -> StageDef {
    let mut task = def.task.as_deref().unwrap_or(usual_task).to_owned();
    for other in &position.stages {
        if let Some(note) = position.flow.stage_rules(&other.def).note_for_spec(&other.def) {
            task += &format!("\n\n{note}");
        }
    }
    StageDef { task: Some(task), ..def.clone() }
}

/// Gives each step the documents that its stage works from. A tester sees only the spec, or
/// what stands in for it.
pub(super) fn add_inputs(position: &Position, stage: &Stage, rounds: &mut [Vec<Step>]) {
    let purpose = stage.def.purpose;
    let description = description_in_place_of_spec(position);
    let inputs = [description.clone(), inputs(position, stage)].concat();
    for step in rounds.iter_mut().flatten() {
        step.inputs.extend_from_slice(&inputs);
        step.rates_findings = purpose.is_review();
        step.blind = step.role == "tester";
        if step.blind {
            // The author has seen the code.
            step.needs_own_agent = true;
            step.inputs.retain(|name| {
                name.as_str() == DocName::SPEC
                    || stage.def.documents.contains(name)
                    || description.contains(name)
            });
        }
    }
}

/// The documents that describe the change, if the stage that would have specified it was skipped.
fn description_in_place_of_spec(position: &Position) -> Vec<DocName> {
    let is_skipped = |index: usize| position.stages[index].status == StageStatus::Skipped;
    match position.index_for(Purpose::Describe) {
        Some(index) if position.index_for(Purpose::Specify).is_some_and(is_skipped) => {
            position.documents_of(index)
        }
        _ => Vec::new(),
    }
}

/// The documents that a stage works from, the spec first.
fn inputs(position: &Position, stage: &Stage) -> Vec<DocName> {
    let def = &stage.def;
    let earlier = position.stages.iter().take_while(|other| other.def.key != def.key);
    let mut inputs = Vec::new();
    for other in earlier {
        let documents = position.flow.stage_rules(&other.def).results(position, other);
        match other.def.purpose {
            // The spec takes up what these say, so only its writer needs them.
            Purpose::Describe | Purpose::Consult if def.purpose != Purpose::Specify => {}
            Purpose::Team | Purpose::Consult | Purpose::Specify | Purpose::Write => {
                inputs.extend(documents);
            }
            _ => inputs.extend(documents.into_iter().next()),
        }
    }
    let is_later_pass = stage.pass.cause.is_some();
    if is_later_pass || stage.pass.roster.rerun == Rerun::Due {
        inputs.extend(def.documents.first().cloned());
    }
    if is_later_pass && matches!(def.purpose, Purpose::Write | Purpose::Specify) {
        inputs.extend(def.documents.iter().cloned());
    }
    if is_later_pass {
        inputs.push(DocName::known(DocName::FINDINGS));
    }
    inputs.sort_by_key(|name| (*name != position.spec_file, name.clone()));
    inputs.dedup();
    inputs
}
