//! Which steps of the current stage are due.

use super::roles;
use crate::flows::kiln;
use crate::model::{Mode, Turn};
use crate::seam::{Expected, Step};
use crate::state::{Position, Stage};

impl Position {
    /// The steps that are due in the current stage; several can be done at once. `teams` says
    /// whether the host has agent teams turned on.
    pub fn steps(&self, teams: bool) -> Vec<Step> {
        let Some(stage) = self.stage().filter(|stage| !stage.pass.judged) else {
            return Vec::new();
        };
        if self.kiln.is_some() {
            return kiln::steps(self, stage);
        }
        let (pass, mut seen) = (&stage.pass, Vec::new());
        let rounds = roles::rounds(self, stage, self.mode_in(stage, teams));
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

    /// A pass keeps the mode that it began in, until a round runs out of time.
    pub fn mode_in(&self, stage: &Stage, teams: bool) -> Mode {
        let turns = &stage.pass.turns;
        let timed_out =
            turns.iter().any(|turn| turn.failure.as_ref().is_some_and(|failure| failure.timed_out));
        match turns
            .iter()
            .find(|turn| turn.reply.is_some())
            .and_then(|turn| turn.mode)
            .unwrap_or(self.mode)
        {
            _ if timed_out => Mode::Vanilla,
            Mode::Team if teams || turns.iter().any(|turn| turn.reply.is_some()) => Mode::Team,
            Mode::Vanilla => Mode::Vanilla,
            _ => Mode::Debate,
        }
    }
}
