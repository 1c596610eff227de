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

    /// Whether `name` is this side's draft, or a later version of the draft.
    pub fn wrote(self, name: &DocName) -> bool {
        *name == self.draft() || name.as_str().starts_with(&format!("plans/plan_{self}_v"))
    }

    fn draft(self) -> DocName {
        DocName::known(&format!("plans/{self}_plan.md"))
    }

    /// The role that writes this side's plan.
    fn planner(self) -> &'static str {
        match self {
            Self::Claude => "planner-a",
            Self::Codex => "planner-b",
        }
    }

    fn opponent(self) -> Self {
        match self {
            Self::Claude => Self::Codex,
            Self::Codex => Self::Claude,
        }
    }
}

/// How far the debate has come. In each round the planners criticise each other's plan, and then
/// each that met with an objection revises its own.
pub struct Debate {
    /// The critiques and revisions that each round has produced.
    pub rounds: Vec<Vec<DocName>>,
    /// Each side's latest plan, in the order of [`Side::ALL`].
    pub plans: [DocName; 2],
    /// The steps that the debate is waiting for.
    pub(super) due: Vec<Step>,
    /// The limit on rounds as of the last turn that has been followed. A round that has begun is
    /// finished, even if the limit has been lowered since.
    max_rounds: usize,
}

impl Debate {
    /// Works out the debate's progress from the turns that its stage has recorded.
    pub fn of(position: &Position) -> Self {
        let plans = [Side::Claude.draft(), Side::Codex.draft()];
        let mut debate = Self { rounds: Vec::new(), plans, due: Vec::new(), max_rounds: 0 };
        let Some(index) = position.index_for(Purpose::Debate) else { return debate };
        let Some(settings) = super::settings(position) else { return debate };
        let mut turns: Vec<_> = position.stages[index].pass.turns.iter().collect();
        if settings.debates_in_rounds() {
            let drafting = position.stages[..index].iter().flat_map(|stage| &stage.pass.turns);
            let stated = drafting.filter_map(|turn| turn.max_rounds).next_back();
            debate.max_rounds = stated.unwrap_or(settings.max_rounds);
        }
        for round in 1.. {
            if round > debate.max_rounds {
                break;
            }
            let objections = debate.follow_critiques(round, &mut turns);
            if !debate.due.is_empty() {
                break;
            }
            let plans_before = debate.plans.clone();
            debate.follow_revisions(round, objections, &mut turns);
            if !debate.due.is_empty() || debate.plans == plans_before {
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

    /// Takes one round's critiques out of `turns`. Returns each side that met with an objection,
    /// with the file that holds the objection.
    fn follow_critiques(&mut self, round: usize, turns: &mut Vec<&Turn>) -> Vec<(Side, DocName)> {
        let limit = self.max_rounds;
        let task = format!(
            "This is round {round} of at most {limit} in a debate between two plans. \
             Criticise the other planner's: say where it misses the vision, cannot work or is in \
             the wrong order, and what would mend that. If you have no objection that matters, \
             end with a line `CONVERGED`."
        );
        let mut objections = Vec::new();
        for &side in Side::ALL {
            let file = DocName::known(&format!("plans/critique_of_{side}_r{round}.md"));
            let plan = &self.plans[side as usize];
            let step = debate_step(side.opponent().planner(), &task, [plan], &file);
            if let Some(turn) = self.take_reply(round, step, turns)
                && turn.vote != Some(Vote::Converged)
            {
                objections.push((side, file));
            }
        }
        objections
    }

    /// Takes out of `turns` the revisions that answer one round's `objections`.
    fn follow_revisions(
        &mut self,
        round: usize,
        objections: Vec<(Side, DocName)>,
        turns: &mut Vec<&Turn>,
    ) {
        let task = "Revise your plan in the light of the other planner's critique. \
                    Mend what it rightly objects to, and say briefly why you keep the rest.";
        for (side, critique) in objections {
            // The draft is version 1.
            let file = DocName::known(&format!("plans/plan_{side}_v{}.md", round + 1));
            let plan = &self.plans[side as usize];
            let mut step = debate_step(side.planner(), task, [plan, &critique], &file);
            step.template = Some(PLAN_FORM);
            if self.take_reply(round, step, turns).is_some() {
                self.plans[side as usize] = file;
            }
        }
    }

    /// Takes the role's next turn out of `turns` as the end of `step`, and returns that turn unless
    /// it failed. If the role has no turn left, the step is due.
    fn take_reply<'t>(
        &mut self,
        round: usize,
        step: Step,
        turns: &mut Vec<&'t Turn>,
    ) -> Option<&'t Turn> {
        let Some(index) = turns.iter().position(|turn| turn.role == step.role) else {
            self.due.push(step);
            return None;
        };
        let turn = turns.remove(index);
        self.max_rounds = turn.max_rounds.unwrap_or(self.max_rounds);
        if turn.failure.is_some() {
            return None;
        }
        self.rounds.resize(round, Vec::new());
        if let Expected::Document(file) = step.reply {
            self.rounds[round - 1].push(file);
        }
        Some(turn)
    }

    /// The step that ends the debate. It reads the final plans and the last round's critiques.
    fn resolution(&self) -> Step {
        let task = "Find where the two plans differ. Argue each point from both sides, and settle \
            it, with your reason.";
        let last = self.rounds.last().into_iter().flatten();
        let critiques = last.filter(|file| !self.plans.contains(file));
        debate_step(DEBATER, task, self.plans.iter().chain(critiques), &DocName::known(RESOLUTION))
    }
}

/// The role that resolves the debate.
const DEBATER: &str = "debater";

/// The step in which `role` writes `file` from the vision and from `inputs`.
fn debate_step<'a>(
    role: &str,
    task: &str,
    inputs: impl IntoIterator<Item = &'a DocName>,
    file: &DocName,
) -> Step {
    let inputs = [DocName::known(VISION)].into_iter().chain(inputs.into_iter().cloned()).collect();
    Step { inputs, ..super::writing_step(role, task, file) }
}
