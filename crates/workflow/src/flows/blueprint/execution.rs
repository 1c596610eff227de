//! Execution: a preflight check, the units, and then a verifier. It does not end unnoticed with
//! nothing built, or with work that nobody has checked.

use super::verifier;
use crate::guidance::complete_command;
use crate::model::{DocName, Purpose, Shortfall, StageStatus, TriagePath};
use crate::refusal::Code;
use crate::seam::{Completion, Decided, Due, Next, StageRules, Steps, WITHOUT_TEAMS};
use crate::state::{Headline, Position, Stage, Summary, Verified, WorkFigures};
use crate::words::list;

/// The arguments that end execution short of verified work.
const END_AS_IT_IS: &str = "complete --confidence C --reason TEXT";

/// The rules of the stage that carries the plan out.
pub(super) struct Execution;

impl StageRules for Execution {
    fn steps(&self, position: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let is_due = has_verifier(position) && stage.pass.verified != Verified::Passed;
        Some(Steps::Due(if is_due { vec![verifier::step(position)] } else { Vec::new() }))
    }

    fn next(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        Some(match &summary.work {
            Some(work) if !work.has_begun() => first_claim(summary, work),
            Some(work) if !work.is_finished() => Next::execution(summary),
            _ if !has_verifier(&summary.position) => without_verifier(summary),
            _ => verification(summary, stage),
        })
    }

    fn shortfall(&self, completion: &Completion) -> Decided<Option<Shortfall>> {
        let Completion { plan, facts, stage, has_reason, .. } = *completion;
        let (shortfall, message, remedy) =
            if plan.has_units_and_none_done() && facts.unit_files_are_untouched {
                let message = "no unit is done, and no change to their files was seen";
                (Shortfall::NothingBuilt, message, "Run `planlog unit claim` to begin")
            } else if !has_verifier(&plan.position) || stage.pass.verified == Verified::Passed {
                return Ok(None);
            } else if stage.pass.verified == Verified::Wanting {
                let message = "the last verifier found the work wanting";
                (Shortfall::Unmet, message, "`planlog next` says what to mend")
            } else if facts.criteria.is_empty() {
                // A spec with no success criteria has promised nothing that a reason would excuse.
                return Ok(Some(Shortfall::Unverified));
            } else {
                let message = "no verifier has checked the work against the success criteria";
                (Shortfall::Unverified, message, "`planlog next` leads to the verifier")
            };
        if has_reason {
            return Ok(Some(shortfall));
        }
        let hint = format!("{remedy}. To end the plan as it is, run `planlog {END_AS_IT_IS}`.");
        Err(Code::NotReady.because(message, hint))
    }
}

fn has_verifier(position: &Position) -> bool {
    position.path() != Some(TriagePath::Light)
}

fn first_claim(summary: &Summary, work: &WorkFigures) -> Next {
    let instruction = format!(
        "Planning is done. Go through the preflight check below, and write down the result. \
         Then claim a unit, and implement what its brief says. Commit whenever you like. Ready: {}.",
        list(&work.ready)
    );
    let mut next = Next::new(Due::Execute, instruction, "unit claim");
    next.output = Some(DocName::known("preflight.md"));
    next.template = Some(include_str!("preflight.md"));
    next.alternatives.push("graph".into());
    if let Some(key) = premortem_to_suggest(&summary.position) {
        next.instruction +=
            " If this could fail in operation, a pre-mortem first is worth its time.";
        next.alternatives.push(format!("recheck {key}"));
    }
    next
}

/// The pre-mortem's key, if the standard path has passed over it.
fn premortem_to_suggest(position: &Position) -> Option<&str> {
    let stage = &position.stages[position.index_for(Purpose::Premortem)?];
    let is_passed_over = stage.status == StageStatus::Skipped && stage.off_path;
    if is_passed_over && position.path() == Some(TriagePath::Standard) {
        Some(stage.def.key.as_str())
    } else {
        None
    }
}

fn without_verifier(summary: &Summary) -> Next {
    if summary.work.is_some() {
        return Next::execution(summary);
    }
    let instruction =
        "Make the change, and run the tests. Then say how far you trust it, from 0 to 1.";
    Next::new(Due::Execute, instruction, complete_command(&summary.position))
}

/// What to do once no unit is left: have the work verified, and then complete the stage.
fn verification(summary: &Summary, stage: &Stage) -> Next {
    let mut next = Next::stage_work(summary, stage, WITHOUT_TEAMS);
    let first = match stage.pass.verified {
        Verified::Passed => return Next::completion(&summary.position, stage),
        Verified::NotYet if summary.work.is_some() => "Every unit is done.".into(),
        Verified::NotYet => "Carry the plan out, and run the tests.".into(),
        Verified::Wanting => what_to_mend(summary),
    };
    next.due = Due::Verify;
    next.instruction = format!(
        "{first}\nThen have a fresh agent, which has not seen this work, take the role of verifier, \
         and send its reply back. To complete the stage without its pass ends the plan unverified, \
         which takes a reason and shows in the audit."
    );
    next.alternatives.push(END_AS_IT_IS.into());
    next
}

fn what_to_mend(summary: &Summary) -> String {
    let mut text = String::from(
        "The verifier found the work wanting. Mend it first, which needs no new claim:",
    );
    for criterion in &summary.unmet_criteria {
        text += &format!("\n  {criterion}");
    }
    let serious: Vec<_> =
        summary.open.worst.iter().filter(|finding| finding.severity.is_serious()).collect();
    for finding in &serious {
        text += &format!("\n  {finding}");
    }
    if !serious.is_empty() {
        text += &format!("\n{}", Headline::IN_FULL);
    }
    text
}
