//! The `delegation` workflow: a team is consulted, and a panel reviews the plan that comes of it. A
//! team's table may use these four kinds of stage too.

mod panel;
mod picking;
mod roster;

pub(crate) use self::panel::Panel;
pub(crate) use self::picking::{Reviewers, Team};
pub(crate) use self::roster::adjust_roster;

use crate::decide::stages::required_document;
use crate::model::{DocName, Purpose, StageDef};
use crate::seam::{Completion, Decided, Expected, StageRules, Step, Steps};
use crate::state::{Position, Stage};

/// The stage in which each member of the team writes a contribution.
pub(crate) struct Consult;

impl StageRules for Consult {
    fn documents(&self, position: &Position, _: &StageDef) -> Vec<DocName> {
        position.roster(Purpose::Team).filter_map(|name| contribution(name)).collect()
    }

    fn steps(&self, position: &Position, _: &Stage, _teams: bool) -> Option<Steps> {
        let task = "Answer the question that the meta-plan puts to you or, if it has none, the one \
            that your field raises. Recommend tasks, name their risks, and say who else should be \
            heard. Plan only; build nothing.";
        let mut round = Vec::new();
        for name in position.roster(Purpose::Team) {
            if let Some(file) = contribution(name) {
                round.push(Step {
                    needs_own_agent: true,
                    ..Step::new(name, task, Expected::Document(file))
                });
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

/// The file that a consulted agent writes.
fn contribution(agent: &str) -> Option<DocName> {
    format!("phase2-{agent}.md").parse().ok()
}
