//! What a dual plan's roles are given to work from.

use std::collections::HashMap;
use std::path::Path;

use planlog_documents::{decode, final_plan, read_master_plan};
use planlog_render::Material;
use planlog_store::Folder;
use planlog_workflow::kiln::{
    DEBATE_LOG, MASTER_PLAN, SNAPSHOT, Side, VALIDATION, VISION, vision_is_due,
};
use planlog_workflow::{ChangeAction, DocName, Expected, Next, Step, clip, count};

use crate::open::PlanStatus;
use crate::text::input::{lossy_text, read_input};

/// How much of the vision a prompt quotes in place of a summary.
const VISION_OPENING_CHARS: usize = 400;

/// Corrects what is due by the vision, the snapshot and the debate's log as they are on disk. Those
/// files count even if they are not recorded yet.
pub(super) fn with_inputs_on_disk(status: &PlanStatus, mut next: Next) -> Next {
    if next.steps.is_empty() {
        return next;
    }
    let has_text = |file| status.path_of(file).metadata().is_ok_and(|file| file.len() > 0);
    if !has_text(VISION) {
        return vision_is_due();
    }
    let snapshot = DocName::known(SNAPSHOT);
    let purpose = purpose_from_vision(status);
    for step in &mut next.steps {
        step.task.extend(purpose.as_deref());
        if step.role.starts_with("planner")
            && !step.inputs.contains(&snapshot)
            && has_text(SNAPSHOT)
        {
            step.inputs.push(snapshot.clone());
        }
        follow_debate_log(status, &mut step.inputs);
    }
    next
}

/// A paragraph for a prompt that says what the project is, if the plan has no summary to say so.
fn purpose_from_vision(status: &PlanStatus) -> Option<String> {
    if status.summary.position.summary.is_some() {
        return None;
    }
    let bytes = read_input(&status.path_of(VISION)).ok()?;
    let opening = clip(&decode(&bytes).ok()?, VISION_OPENING_CHARS);
    Some(format!("\n\nThe project's vision, which is among your material, begins:\n> {opening}"))
}

/// A role that reads the debate's log works from the versions that it names as final.
fn follow_debate_log(status: &PlanStatus, inputs: &mut [DocName]) {
    if !inputs.iter().any(|name| name.as_str() == DEBATE_LOG) {
        return;
    }
    let Ok(log) = read_input(&status.path_of(DEBATE_LOG)) else { return };
    for &side in Side::ALL {
        if let Some(last) = final_plan(&lossy_text(&log), side)
            && status.summary.documents.contains(&last)
            && let Some(input) = inputs.iter_mut().find(|name| side.wrote(name))
        {
            *input = last;
        }
    }
}

/// What can be computed about the master plan, if `step` is the validator's.
pub(super) fn computed_checks(
    checkout: &Path,
    status: &PlanStatus,
    step: &Step,
) -> Option<Material> {
    if step.reply != Expected::Document(DocName::known(VALIDATION)) {
        return None;
    }
    let bytes = read_input(&status.path_of(MASTER_PLAN)).ok()?;
    let plan = read_master_plan(&decode(&bytes).ok()?);
    let mut problems = plan.problems;
    if plan.outline.phases.is_empty() {
        problems.push("there is no `### Phase` or `### Milestone` heading".into());
    }
    problems.extend(impossible_file_actions(checkout, &plan.files));

    let phase_count = count(plan.outline.phases.len(), "phase");
    let mut text = format!("{phase_count}; {}.\n", count(problems.len(), "problem"));
    for problem in &problems {
        text += &format!("- {problem}\n");
    }
    let title = "What planlog computed about dependencies, file actions, sizes and criteria".into();
    Some(Material::Text { title, text })
}

/// Plays each phase's action on a file through in order, from the checkout as it is. It describes
/// those that create a file which exists by then, or change one which does not.
fn impossible_file_actions(
    checkout: &Path,
    actions: &[(String, ChangeAction, String)],
) -> Vec<String> {
    let tree = Folder::new(checkout.into());
    let mut will_exist = HashMap::new();
    let mut problems = Vec::new();
    for (phase, action, file) in actions {
        let can_be_checked =
            Path::new(file).is_relative() && !file.contains("..") && !file.contains('*');
        if !can_be_checked {
            continue;
        }
        let planned = will_exist.insert(file, *action != ChangeAction::Delete);
        let exists = planned.unwrap_or_else(|| tree.stamp(file).is_some());
        let creates = *action == ChangeAction::Create;
        if creates && exists {
            problems.push(format!("{phase} is to {action} {file}, which already exists"));
        } else if !creates && !exists {
            problems.push(format!("{phase} is to {action} {file}, which does not exist by then"));
        }
    }
    problems
}
