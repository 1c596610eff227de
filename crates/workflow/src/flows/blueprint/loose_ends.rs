//! What a settled spec still lacks, and is to be given before others work from it.

use super::TEST;
use crate::model::Purpose;
use crate::seam::{Due, Next};
use crate::state::{Headline, Stage, Summary, WorkFigures};
use crate::words::{list, quote};

/// The first loose end that comes before the work of `stage`, if there is one.
pub(super) fn first(summary: &Summary, stage: &Stage) -> Option<Next> {
    let is_built_on = summary.work.as_ref().is_some_and(WorkFigures::has_begun);
    let position = &summary.position;
    let is_past_execution = position.current > position.index_for(Purpose::Execute);
    if summary.settled_spec.is_none() || is_built_on || is_past_execution {
        return None;
    }
    let mut next = open_question(summary).or_else(|| unmended_findings(summary, stage))?;
    next.output = Some(position.spec_file.clone());
    Some(next)
}

/// A question that was open at an approval has been before the person already.
fn open_question(summary: &Summary) -> Option<Next> {
    let question = summary.open_questions.first()?;
    if summary.position.stages_asking_approval().next().is_some() {
        return None;
    }
    let mut instruction =
        String::from("The spec leaves this to the person. Ask them, and do not guess:");
    for question in &summary.open_questions {
        instruction += &format!("\n  {question}");
    }
    instruction += "\nWrite each answer into the spec in place of its question, and record it. \
                    If nobody can say yet, record that it stays open, and why.";
    let command = format!("decide {} --chosen TEXT --reason TEXT", quote(question));
    Some(Next::new(Due::Ask, instruction, command))
}

/// The tester and the workers go by the spec, so a serious finding has to get into it first.
fn unmended_findings(summary: &Summary, stage: &Stage) -> Option<Next> {
    let findings = &summary.missing_from_spec;
    let readers = if stage.def.key.as_str() == TEST && stage.pass.turns.is_empty() {
        "The tester sees only the spec"
    } else if stage.def.purpose == Purpose::Execute && !stage.pass.reviewed {
        "The work is built from the spec"
    } else {
        return None;
    };
    if findings.count == 0 {
        return None;
    }
    let mut instruction = format!("{readers}, and it does not cover these findings:");
    for finding in &findings.worst {
        instruction += &format!("\n  {finding}");
    }
    let is_lesser = |finding: &&Headline| !findings.worst.contains(finding);
    let lesser = summary.needing_spec_change.worst.iter().filter(is_lesser);
    let lesser = list(lesser.map(|finding| finding.label));
    if !lesser.is_empty() {
        instruction +=
            &format!("\nThese ask for a change too, and are worth making now: {lesser}.");
    }
    instruction += "\nRevise it for them, and name those that it now fixes. ";
    instruction += Headline::IN_FULL;
    let mut next =
        Next::new(Due::Amend, instruction, format!("save --fixes {}", findings.labels()));
    next.alternatives.push("finding resolve LABEL --as accepted --note TEXT".into());
    Some(next)
}
