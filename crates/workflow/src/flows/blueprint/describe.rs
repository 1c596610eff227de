//! The first stage: a description of the change, and the triage that chooses its path.

use crate::decide::lifecycle::{Movement, current_stage};
use crate::decide::stages::changed_by_stage;
use crate::decide::{optional, refuse};
use crate::event::Action;
use crate::guidance::{complete_command, writing_round};
use crate::model::{Purpose, Risk, Triage, TriagePath};
use crate::refusal::Code;
use crate::seam::{Completion, Decided, Due, Facts, Next, StageRules, Steps, TriageRequest};
use crate::state::{Plan, Position, Stage, Summary};
use crate::words::list;

/// The stage that needs a triage and a description.
pub(crate) struct Describe;

impl StageRules for Describe {
    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let task = "Say what is to change, why, and what is left out.";
        Some(writing_round(&stage.def, "author", task, Some(include_str!("describe.md"))))
    }

    fn next(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        let position = &summary.position;
        match position.path() {
            None => Some(ask_for_triage()),
            // The description that the triage wrote is enough for a small change.
            Some(TriagePath::Light) if position.summary.is_some() && stage.pass.cause.is_none() => {
                let instruction = "A change this small needs no spec. Say how far you trust your \
                                   grasp of it, from 0 to 1.";
                Some(Next::new(Due::Complete, instruction, complete_command(position)))
            }
            Some(_) => None,
        }
    }

    fn check_done(&self, Completion { plan, stage, .. }: &Completion) -> Decided<()> {
        if plan.position.triage.is_none() {
            return refuse(plan, Code::NotReady, format!("{} needs a triage", stage.def.key));
        }
        Ok(())
    }
}

fn ask_for_triage() -> Next {
    let instruction = format!(
        "Count the steps of the change, and name each risk that applies: {}.\n\
         Add `--with approval` if a person is to approve the spec before any code is written.\n\
         If the idea is still too vague to count its steps, begin with \
         `planlog new NAME --workflow brainstorm`.",
        list(Risk::WORDS)
    );
    Next::new(Due::Triage, instruction, "triage --steps N [--risk FLAG]...")
}

/// Chooses the plan's path. Any path but the recommended one needs a reason.
pub(crate) fn triage(plan: &Plan, facts: &Facts, request: TriageRequest) -> Decided {
    let TriageRequest { steps, mut risks, path, reason, with } = request;
    let reason = optional(reason);
    let position = &plan.position;
    let index = current_stage(plan, Movement::BackOrStay)?;
    if position.stages[index].def.purpose != Purpose::Describe {
        let hint = "Run `planlog recheck STAGE` for a review that was skipped, or \
                    `planlog regress describe --reason TEXT` to triage again.";
        return Err(Code::WrongStage.because("the triage is settled: describe is complete", hint));
    }
    if steps == 0 {
        let hint = "Count each action of the change, and run `planlog triage --steps N`.";
        return Err(Code::Invalid.because("a change has at least one step", hint));
    }
    risks.sort();
    risks.dedup();
    let recommended = TriagePath::recommended(steps, &risks);
    let path = path.unwrap_or(recommended);
    if path != recommended && reason.is_none() {
        let message =
            format!("the triage recommends the {recommended} path, so {path} needs a reason");
        return Err(Code::NotReady.because(message, "Run it again with `--reason TEXT`."));
    }
    let mut added_stages = Vec::new();
    for name in &with {
        added_stages.push(position.stages[position.named(name)?].def.key.clone());
    }
    let triage =
        Triage { steps: Some(steps), risks, recommended, path, reason, with: added_stages };
    Ok(Action::Triaged { triage, documents: changed_by_stage(plan, facts)? })
}
