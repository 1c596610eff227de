//! Decisions and assessments, which may be recorded at any time.

use std::collections::BTreeMap;

use super::{required, trimmed};
use crate::event::Action;
use crate::model::{AssessmentPhase, Choice, Confidence, Vector};
use crate::refusal::Code;
use crate::seam::Decided;
use crate::state::Plan;
use crate::words::list;

/// Records a decision, which may replace an earlier one that still stands.
pub(super) fn choose(
    plan: &Plan,
    choice: &Choice,
    supersedes: Option<&str>,
    units: Vec<String>,
) -> Decided {
    let supersedes = supersedes.map(|name| plan.find_decision(name)).transpose()?;
    if let Some(later) = supersedes.and_then(|id| plan.decisions[&id].superseded_by) {
        let message = format!("{later} already supersedes that decision");
        let hint = format!("Run the command again with `--supersedes {later}`.");
        return Err(Code::Invalid.because(message, hint));
    }
    Ok(Action::Decided { choice: checked_choice(choice)?, supersedes, units })
}

/// `choice` with its texts trimmed. It is refused if the topic, the choice or the reason is blank.
pub(crate) fn checked_choice(choice: &Choice) -> Decided<Choice> {
    Ok(Choice {
        topic: required(&choice.topic, "the topic")?,
        chosen: required(&choice.chosen, "--chosen")?,
        reason: required(&choice.reason, "--reason")?,
        rejected: choice.rejected.iter().filter_map(|text| trimmed(text)).collect(),
    })
}

pub(super) fn assess(
    phase: AssessmentPhase,
    given: Vec<(Vector, Confidence)>,
    note: Option<String>,
) -> Decided {
    let invalid = |message: String| {
        let names = list(Vector::WORDS);
        Code::Invalid
            .because(message, format!("Give each of these at most once, as know=0.7: {names}."))
    };
    let mut vectors = BTreeMap::new();
    for (vector, value) in given {
        if vectors.insert(vector, value).is_some() {
            return Err(invalid(format!("`{vector}` is rated twice")));
        }
    }
    if vectors.is_empty() {
        return Err(invalid("the assessment rates nothing".into()));
    }
    Ok(Action::Assessed { phase, vectors, note })
}
