//! Who is to write what in each stage of a dual plan, apart from the debate.

use super::{DEBATE_LOG, Debate, MASTER_PLAN, PLAN_FORM, RESOLUTION, SNAPSHOT, VALIDATION, VISION};
use crate::model::{DocName, Purpose};
use crate::seam::Step;
use crate::state::{Position, Stage};

/// The steps that are due. A role that has failed too often has none, so the stage can end.
pub(super) fn due(position: &Position, stage: &Stage) -> Vec<Step> {
    let Stage { def, pass, .. } = stage;
    let failures =
        |role: &str| pass.turns.iter().filter(|t| t.role == role && t.failure.is_some()).count();
    let drafts;
    let corrected = position.regression_log.last().filter(|last| last.to_stage == def.key);
    let mut inputs = vec![VISION];
    let (task, tries) = match def.purpose {
        Purpose::Draft => {
            inputs.extend([SNAPSHOT].into_iter().chain(pass.cause.map(|_| VALIDATION)));
            let guidance = pass
                .cause
                .map(|_| " The last plan failed validation; follow the guidance in its report.");
            let task = "Plan the whole project from its vision, in phases of one to four hours that can each be tested. \
                Another planner does the same, and you do not see their work.";
            (format!("{task}{}", guidance.unwrap_or_default()), 2)
        }
        Purpose::Debate => return Debate::of(position).due,
        Purpose::Synthesis if corrected.is_some() => {
            inputs.extend([MASTER_PLAN, VALIDATION]);
            ("Revise the master plan as the operator asks. Keep its structure and the numbers of its phases.".into(), 1)
        }
        Purpose::Synthesis => {
            drafts = Debate::of(position).plans;
            inputs.extend(drafts.iter().map(DocName::as_str).chain([RESOLUTION, DEBATE_LOG]));
            ("Make one master plan from the best of the two, following the debate's resolution where there is one.".into(), 1)
        }
        Purpose::Validate => {
            inputs.push(MASTER_PLAN);
            let task = "Score the master plan from 0 to 5 on each of: coverage of the vision's goals, one job to a task, file actions, \
                dependencies, size of phases, scope, and testable acceptance criteria. A score under 3 fails; say how to mend each \
                that does. Give a line `Verdict:` with PASS if none fails, WARN if one does, and otherwise FAIL.";
            (task.into(), usize::MAX)
        }
        _ => return Vec::new(),
    };
    let is_due = |role: &str| !pass.has_replied(role) && failures(role) < tries;
    let due = def.roles.iter().zip(&def.documents).filter(|(role, _)| is_due(role));
    let step = |(role, document): (&String, &DocName)| Step {
        inputs: inputs.iter().map(|name| DocName::known(name)).collect(),
        template: matches!(def.purpose, Purpose::Draft | Purpose::Synthesis).then_some(PLAN_FORM),
        ..super::step(role, &task, document)
    };
    due.map(step).collect()
}
