//! Who is to write what in each stage of a dual plan, apart from the debate.

use super::{
    DEBATE_LOG, Debate, MASTER_PLAN, PLAN_FORM, RESOLUTION, SNAPSHOT, VALIDATION, VISION,
    writing_step,
};
use crate::model::{DocName, Purpose};
use crate::seam::Step;
use crate::state::{Position, Stage};

/// What each role of a stage is asked.
struct Assignment {
    task: String,
    inputs: Vec<DocName>,
    template: Option<&'static str>,
    /// How often a role may fail before it is no longer asked.
    tries: usize,
}

/// The steps that are due. A role that has failed too often has none, so the stage can end.
pub(super) fn due(position: &Position, stage: &Stage) -> Vec<Step> {
    let Stage { def, pass, .. } = stage;
    let was_sent_back_here =
        position.regression_log.last().is_some_and(|last| last.to_stage == def.key);
    let assignment = match def.purpose {
        Purpose::Draft => draft(stage),
        Purpose::Debate => return Debate::of(position).due,
        Purpose::Synthesis if was_sent_back_here => correction(),
        Purpose::Synthesis => synthesis(position, stage),
        Purpose::Validate => validation(),
        _ => return Vec::new(),
    };
    let mut steps = Vec::new();
    for (role, document) in def.roles.iter().zip(&def.documents) {
        let failures =
            pass.turns.iter().filter(|turn| turn.role == *role && turn.failure.is_some());
        if !pass.has_replied(role) && failures.count() < assignment.tries {
            steps.push(Step {
                inputs: assignment.inputs.clone(),
                template: assignment.template,
                ..writing_step(role, &assignment.task, document)
            });
        }
    }
    steps
}

fn draft(stage: &Stage) -> Assignment {
    let mut task = String::from(
        "Plan the whole project from its vision, in phases of one to four hours that can each be \
         tested. Another planner does the same, and you do not see their work.",
    );
    let mut inputs = names(&[VISION, SNAPSHOT]);
    if stage.pass.cause.is_some() {
        task += " The last plan failed validation; follow the guidance in its report.";
        inputs.push(DocName::known(VALIDATION));
    }
    Assignment { task, inputs, template: Some(PLAN_FORM), tries: 2 }
}

fn synthesis(position: &Position, stage: &Stage) -> Assignment {
    let mut task = String::from(
        "Make one master plan from the best of the two planners' plans, following the debate's \
         resolution where there is one. Every goal of the vision needs a phase.",
    );
    let mut inputs = names(&[VISION]);
    inputs.extend(Debate::of(position).plans);
    inputs.extend(names(&[RESOLUTION, DEBATE_LOG]));
    if stage.pass.cause.is_some() {
        task += " Leave in none of the faults that the last validation reports.";
        inputs.push(DocName::known(VALIDATION));
    }
    Assignment { task, inputs, template: Some(PLAN_FORM), tries: 1 }
}

fn correction() -> Assignment {
    let task = "Revise the master plan as the operator asks. Keep its structure and the numbers \
                of its phases.";
    let inputs = names(&[VISION, MASTER_PLAN, VALIDATION]);
    Assignment { task: task.into(), inputs, template: Some(PLAN_FORM), tries: 1 }
}

fn validation() -> Assignment {
    let task = "Score the master plan from 0 to 5 on each of: coverage of the vision's goals, \
                one job to a task, file actions, dependencies, size of phases, scope, and testable \
                acceptance criteria. A score under 3 fails; say how to mend each that does. \
                Give a line `Verdict:` with PASS if none fails, WARN if one does, and otherwise \
                FAIL. The form's scores and verdict are only an example.";
    let inputs = names(&[VISION, MASTER_PLAN]);
    let template = Some(include_str!("validation.md"));
    Assignment { task: task.into(), inputs, template, tries: usize::MAX }
}

fn names(files: &[&str]) -> Vec<DocName> {
    files.iter().map(|file| DocName::known(file)).collect()
}
