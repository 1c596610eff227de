//! Which steps of the current stage are due.

use super::roles;
use crate::model::Turn;
use crate::seam::{Expected, Step, Steps};
use crate::state::Position;

impl Position {
    /// The steps that are due in the current stage; several can be done at once. `teams` says
    /// whether the host has agent teams turned on.
    pub fn steps(&self, teams: bool) -> Vec<Step> {
        let Some(stage) = self.stage().filter(|stage| !stage.pass.judged) else {
            return Vec::new();
        };
        let own_steps = self.flow.stage_rules(&stage.def).steps(self, stage, teams);
        let mut rounds = match own_steps.unwrap_or_else(|| roles::usual_steps(&stage.def)) {
            Steps::Due(steps) => return steps,
            Steps::Rounds(rounds) => rounds,
        };
        roles::add_inputs(self, stage, &mut rounds);
        let (pass, mut seen) = (&stage.pass, Vec::new());
        // A lone reviewer who takes over from a debate reads the rounds that were finished.
        let is_planned = |turn: &&Turn| rounds.iter().flatten().any(|step| step.role == turn.role);
        seen.extend(
            pass.turns
                .iter()
                .filter(|turn| !is_planned(turn))
                .filter_map(|turn| Some((turn.role.clone(), turn.reply?))),
        );
        let last = rounds.len().saturating_sub(1);
        for (number, mut round) in rounds.into_iter().enumerate() {
            let replies = pass.turns.iter().filter(|turn| {
                round.iter().any(|step| {
                    step.role == turn.role && step.reply == Expected::Notes && !step.is_probe()
                })
            });
            let replies: Vec<_> =
                replies.filter_map(|turn| Some((turn.role.clone(), turn.reply?))).collect();
            round.retain(|step| match step.plugin() {
                Some(name) => {
                    !pass.has_given_up_on(name)
                        && pass.turns.iter().all(|turn| turn.role != step.role)
                }
                None => !pass.has_replied(&step.role),
            });
            for step in &mut round {
                (step.sees, step.concludes) =
                    (seen.clone(), number == last && step.plugin().is_none());
            }
            if !round.is_empty() {
                return round;
            }
            seen.extend(replies);
        }
        Vec::new()
    }
}
