//! The verifier, who checks the finished work against the spec's success criteria.

use crate::decide::{findings, refuse, second_looks};
use crate::event::Action;
use crate::model::{Attainment, CriterionResult, DocName, Purpose, StageStatus};
use crate::refusal::Code;
use crate::seam::{Decided, Expected, Facts, Stated, Step, Submission};
use crate::state::{Board, Plan, Position};
use crate::words::same_word;

const TASK: &str = "This plan has been built. Find out whether the work does what was promised. \
    Take nobody's word for it, neither the plan's nor a worker's: read the changes, and where you \
    can, run the tests and try the feature. Give a result for each success criterion, with evidence \
    that another person could check: a command and what it printed, or PATH:LINE. A criterion is \
    `unknown` if you could not establish it. Check that the test cases have been written and pass. \
    Report as a finding any other fault that the changes bring.";

const FORM: &str = r#"{"criteria": [{"id": "SC1", "result": "met|unmet|unknown", "evidence": "…"}], "findings": [{"id": "V1", "finding": "…", "severity": "critical|high|medium|low"}], "confidence": "0 to 1"}"#;

pub(super) fn step(position: &Position) -> Step {
    let specify = position.index_for(Purpose::Specify);
    let has_spec =
        specify.is_some_and(|index| position.stages[index].status != StageStatus::Skipped);
    let plan = if has_spec { DocName::SPEC } else { DocName::DESCRIPTION };
    Step {
        inputs: [plan, DocName::TESTS, DocName::FINDINGS].map(DocName::known).into(),
        concludes: true,
        ..Step::new("verifier", TASK, Expected::Criteria(FORM))
    }
}

/// The action for a verifier's reply. There is none for another step, or for a failure.
pub(super) fn submit(
    plan: &Plan,
    facts: &Facts,
    step: &Step,
    Submission { turn, reply, .. }: &Submission,
) -> Decided<Option<Action>> {
    let (Expected::Criteria(_), Some(reply), Some(version)) = (&step.reply, reply, turn.reply)
    else {
        return Ok(None);
    };
    if Board::alone(plan).figures().is_some_and(|work| !work.is_finished()) {
        return refuse(plan, Code::NotReady, "the verifier comes after the last unit");
    }
    let criteria = CriterionResult::to_verify(&facts.criteria);
    let names: Vec<_> = (0..criteria.len()).map(CriterionResult::name).collect();
    let (known, added): (Vec<_>, Vec<_>) = reply
        .criteria
        .iter()
        .partition(|stated| names.iter().any(|name| same_word(&stated.name, name)));
    if known.is_empty() {
        let problem = reply.problem.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let message = format!("the verifier's reply has a result for no criterion{problem}");
        let hint =
            "Have it end its reply with the JSON that `planlog next` shows, and submit that.";
        return Err(Code::Invalid.because(message, hint));
    }

    let mut results = Vec::new();
    for (criterion, name) in criteria.into_iter().zip(&names) {
        let stated = known.iter().copied().filter(|stated| same_word(&stated.name, name));
        results.push(result(criterion, stated.max_by_key(|stated| gravity(stated))));
    }
    // The spec has no such criterion, but the verifier has still seen the work fall short.
    for stated in added.into_iter().filter(|stated| stated.judgement == Attainment::Unmet) {
        results.push(result(format!("Added by the verifier: {}", stated.name), Some(stated)));
    }

    let mut reply = reply.clone();
    second_looks::count_silence_as_open(plan, step, &mut reply);
    let index = plan.position.current;
    let mut action = findings::record_reply(plan, index, reply, version, Some(turn.clone()));
    if let Action::Verdict { review, .. } = &mut action {
        review.criteria = results;
    }
    Ok(Some(action))
}

/// Of several results for one criterion the worst counts, and of equal ones, one with evidence.
fn gravity(stated: &Stated<Attainment>) -> (bool, bool, bool) {
    let Stated { judgement, evidence, .. } = stated;
    (*judgement == Attainment::Unmet, *judgement == Attainment::Unknown, !evidence.is_empty())
}

/// A criterion counts as met only with evidence.
fn result(criterion: String, stated: Option<&Stated<Attainment>>) -> CriterionResult {
    let (result, evidence) = match stated {
        None => (Attainment::Unknown, "The verifier gave no result."),
        Some(Stated { judgement: Attainment::Met, evidence, .. }) if evidence.is_empty() => {
            (Attainment::Unknown, "The verifier gave no evidence.")
        }
        Some(stated) => (stated.judgement, stated.evidence.as_str()),
    };
    CriterionResult { criterion, result, evidence: evidence.into() }
}
