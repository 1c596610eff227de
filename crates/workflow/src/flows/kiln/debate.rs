//! The debate between the two drafts: its rounds in mode 3, and its resolution.

use super::{PLAN_FORM, RESOLUTION, VISION};
use crate::model::{DocName, Purpose, Turn, Vote};
use crate::seam::{Expected, Step};
use crate::state::Position;
use crate::words::words;

words! {
    /// A planner, as Kiln's files name it.
    Side { Claude = "claude", Codex = "codex" }
}

impl Side {
    /// What the debate's log calls the plan with which this side ended.
    pub fn final_label(self) -> &'static str {
        match self {
            Self::Claude => "Final Claude version",
            Self::Codex => "Final Codex version",
        }
    }

    /// Whether this is the side's draft, or a later version of it.
    pub fn wrote(self, name: &DocName) -> bool {
        *name == self.draft() || name.as_str().starts_with(&format!("plans/plan_{self}_v"))
    }

    fn draft(self) -> DocName {
        DocName::known(&format!("plans/{self}_plan.md"))
    }

    /// The planner of this side, and then its opponent.
    fn roles(self) -> (&'static str, &'static str) {
        match self {
            Self::Claude => ("planner-a", "planner-b"),
            Self::Codex => ("planner-b", "planner-a"),
        }
    }
}

/// How far the debate has come. In each round the planners criticise each other's plan, and then
/// each that met with an objection revises its own.
pub struct Debate {
    /// The critiques and revisions that each round has produced.
    pub rounds: Vec<Vec<DocName>>,
    /// Each side's latest plan.
    pub plans: [DocName; 2],
    pub(super) due: Vec<Step>,
}

impl Debate {
    pub fn of(position: &Position) -> Self {
        let plans = [Side::Claude.draft(), Side::Codex.draft()];
        let mut debate = Self { rounds: Vec::new(), plans, due: Vec::new() };
        let stage = position.index_for(Purpose::Debate).map(|index| &position.stages[index]);
        let Some((stage, settings)) = stage.zip(super::settings(position)) else { return debate };
        let mut turns = Vec::from_iter(&stage.pass.turns);
        let limit = if settings.debate_mode == 3 { settings.max_rounds } else { 0 };
        for round in 1..=limit {
            if !debate.round(round, limit, &mut turns) {
                break;
            }
        }
        if turns.iter().any(|turn| turn.role == DEBATER) {
            debate.due.clear();
        } else if debate.due.is_empty() {
            debate.due.push(debate.resolution());
        }
        debate
    }

    /// Follows one round through the `turns` that are left. Another follows if it changed a plan.
    fn round(&mut self, round: usize, limit: usize, turns: &mut Vec<&Turn>) -> bool {
        let mut objections = Vec::new();
        for &side in Side::ALL {
            let task = format!(
                "This is round {round} of at most {limit} in a debate between two plans. Criticise the other planner's: say \
                 where it misses the vision, cannot work or is in the wrong order, and what would mend that. If you have \
                 no objection that matters, end with a line `CONVERGED`."
            );
            let file = DocName::known(&format!("plans/critique_of_{side}_r{round}.md"));
            let step = step(side.roles().1, &task, [&self.plans[side as usize]], &file);
            if self.reply(round, step, turns).is_some_and(|turn| turn.vote != Some(Vote::Converged))
            {
                objections.push((side, file));
            }
        }
        if !self.due.is_empty() {
            return false;
        }
        let before = self.plans.clone();
        for (side, critique) in objections {
            let task = "Revise your plan in the light of the other planner's critique. Mend what it rightly objects to, \
                and say briefly why you keep the rest.";
            // The draft is version 1.
            let file = DocName::known(&format!("plans/plan_{side}_v{}.md", round + 1));
            let step = step(side.roles().0, task, [&before[side as usize], &critique], &file);
            if self.reply(round, Step { template: Some(PLAN_FORM), ..step }, turns).is_some() {
                self.plans[side as usize] = file;
            }
        }
        self.due.is_empty() && self.plans != before
    }

    /// Takes the role's next turn as the end of `step`, and gives it unless it failed. With no
    /// turn left, the step is due.
    fn reply<'t>(
        &mut self,
        round: usize,
        step: Step,
        turns: &mut Vec<&'t Turn>,
    ) -> Option<&'t Turn> {
        let Some(place) = turns.iter().position(|turn| turn.role == step.role) else {
            self.due.push(step);
            return None;
        };
        let turn = Some(turns.remove(place)).filter(|turn| turn.failure.is_none())?;
        self.rounds.resize(round, Vec::new());
        if let Expected::Document(file) = step.reply {
            self.rounds[round - 1].push(file);
        }
        Some(turn)
    }

    fn resolution(&self) -> Step {
        let task = "Find where the two plans differ. Argue each point from both sides, and settle it, with your reason.";
        let last = self.rounds.last().into_iter().flatten();
        let critiques = last.filter(|file| !self.plans.contains(file));
        step(DEBATER, task, self.plans.iter().chain(critiques), &DocName::known(RESOLUTION))
    }
}

const DEBATER: &str = "debater";

fn step<'a>(
    role: &str,
    task: &str,
    inputs: impl IntoIterator<Item = &'a DocName>,
    file: &DocName,
) -> Step {
    let inputs = [DocName::known(VISION)].into_iter().chain(inputs.into_iter().cloned()).collect();
    Step { inputs, ..super::step(role, task, file) }
}
