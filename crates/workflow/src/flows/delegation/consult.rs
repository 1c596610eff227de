//! The stage in which each member of the team answers a question.

use crate::decide::stages::required_document;
use crate::model::{DocName, Purpose, StageDef};
use crate::seam::{Completion, Decided, Expected, StageRules, Step, Steps};
use crate::state::{Position, Stage};
use crate::words::list;

/// The role that writes the questions which the meta-plan lacks.
const QUESTION_WRITER: &str = "question-writer";
/// The document that holds those questions.
const QUESTIONS: &str = "phase1-questions.md";

/// The stage in which each member of the team writes a contribution.
pub(crate) struct Consult;

impl StageRules for Consult {
    fn documents(&self, position: &Position, _: &StageDef) -> Vec<DocName> {
        position.roster(Purpose::Team).filter_map(|name| contribution(name)).collect()
    }

    fn results(&self, position: &Position, stage: &Stage) -> Vec<DocName> {
        let mut results = self.documents(position, &stage.def);
        if !unasked(position).is_empty() {
            results.push(DocName::known(QUESTIONS));
        }
        results
    }

    /// A member who has no question waits until it is written. The others need not.
    fn steps(&self, position: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        let unasked = unasked(position);
        let mut round = Vec::new();
        if !unasked.is_empty() {
            round.push(question_step(unasked));
        }
        for name in position.roster(Purpose::Team) {
            if !unasked.contains(name) {
                round.extend(contribution_step(name, "the meta-plan"));
            } else if stage.pass.has_replied(QUESTION_WRITER)
                && let Some(step) = contribution_step(name, QUESTIONS)
            {
                round.push(Step { inputs: vec![DocName::known(QUESTIONS)], ..step });
            }
        }
        Some(Steps::Rounds(vec![round]))
    }

    fn check_done(&self, Completion { plan, facts, stage, .. }: &Completion) -> Decided<()> {
        for name in self.documents(&plan.position, &stage.def) {
            required_document(facts, name.as_str(), &stage.def.key)?;
        }
        Ok(())
    }
}

/// The members of the team for whom the meta-plan has no question.
fn unasked(position: &Position) -> &[String] {
    let team = position.index_for(Purpose::Team);
    team.map_or(&[], |index| &position.stages[index].pass.roster.unasked)
}

fn question_step(unasked: &[String]) -> Step {
    let task = format!(
        "A person has put these specialists on the team, and the meta-plan asks them nothing: {}. \
         Write one question for each, about this task and from that specialist's field. Ask what \
         the meta-plan's other questions leave open. Add nobody, and keep the scope as it is.",
        list(unasked)
    );
    Step {
        needs_own_agent: true,
        template: Some(include_str!("questions.md")),
        ..Step::new(QUESTION_WRITER, &task, Expected::Document(DocName::known(QUESTIONS)))
    }
}

/// The step in which `agent` answers the question that stands in `source`.
fn contribution_step(agent: &str, source: &str) -> Option<Step> {
    let task = format!(
        "Answer the question that {source} puts to you, and add whatever else your field has to \
         say about the task. Read the code that it concerns, if you can. Plan only; build nothing."
    );
    Some(Step {
        needs_own_agent: true,
        template: Some(include_str!("contribution.md")),
        ..Step::new(agent, &task, Expected::Document(contribution(agent)?))
    })
}

/// The file that a consulted agent writes.
fn contribution(agent: &str) -> Option<DocName> {
    format!("phase2-{agent}.md").parse().ok()
}
