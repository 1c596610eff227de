//! What a dual plan's roles are given to work from.

use std::collections::HashMap;
use std::path::Path;

use planlog_documents::{decode, final_plan, read_master_plan};
use planlog_render::Material;
use planlog_store::Folder;
use planlog_workflow::kiln::{
    DEBATE_LOG, MASTER_PLAN, SNAPSHOT, Side, VALIDATION, VISION, vision_is_due,
};
use planlog_workflow::{ChangeAction, DocName, Expected, Next, Step, count};

use crate::open::PlanStatus;
use crate::text::input::{lossy_text, read_input};

/// The inputs are their author's, and count even if they are not recorded yet.
pub(super) fn with_inputs_on_disk(status: &PlanStatus, mut next: Next) -> Next {
    if next.steps.is_empty() {
        return next;
    }
    let has = |file| status.path_of(file).metadata().is_ok_and(|file| file.len() > 0);
    if !has(VISION) {
        return vision_is_due();
    }
    let snapshot = DocName::known(SNAPSHOT);
    for step in &mut next.steps {
        if step.role.starts_with("planner") && !step.inputs.contains(&snapshot) && has(SNAPSHOT) {
            step.inputs.push(snapshot.clone());
        }
        follow_debate_log(status, &mut step.inputs);
    }
    next
}

/// A role that reads the debate's log works from the versions that it names as final.
fn follow_debate_log(status: &PlanStatus, inputs: &mut [DocName]) {
    let is_read = inputs.iter().any(|name| name.as_str() == DEBATE_LOG);
    let Some(Ok(log)) = is_read.then(|| read_input(&status.path_of(DEBATE_LOG))) else { return };
    for &side in Side::ALL {
        if let Some(last) = final_plan(&lossy_text(&log), side)
            && status.summary.documents.contains(&last)
            && let Some(input) = inputs.iter_mut().find(|name| side.wrote(name))
        {
            *input = last;
        }
    }
}

/// For the validator: what can be computed about the master plan.
pub(super) fn computed_checks(
    checkout: &Path,
    status: &PlanStatus,
    step: &Step,
) -> Option<Material> {
    (step.reply == Expected::Document(DocName::known(VALIDATION))).then_some(())?;
    let plan = read_master_plan(&decode(&read_input(&status.path_of(MASTER_PLAN)).ok()?).ok()?);
    let (tree, mut problems) = (Folder::new(checkout.into()), plan.problems);
    problems.extend(
        plan.outline
            .phases
            .is_empty()
            .then(|| "there is no `### Phase` or `### Milestone` heading".into()),
    );
    let mut planned = HashMap::new();
    for (phase, action, file) in &plan.files {
        let is_inside =
            Path::new(file).is_relative() && !file.contains("..") && !file.contains('*');
        let was_there = planned
            .insert(file, *action != ChangeAction::Delete)
            .unwrap_or_else(|| is_inside && tree.stamp(file).is_some());
        if is_inside && was_there == (*action == ChangeAction::Create) {
            let why = if was_there { "already exists" } else { "does not exist by then" };
            problems.push(format!("{phase} is to {action} {file}, which {why}"));
        }
    }
    let found: String = problems.iter().map(|problem| format!("- {problem}\n")).collect();
    let text = format!(
        "{}; {}.\n{found}",
        count(plan.outline.phases.len(), "phase"),
        count(problems.len(), "problem")
    );
    Some(Material::Text {
        title: "What planlog computed about dependencies, file actions, sizes and criteria".into(),
        text,
    })
}
