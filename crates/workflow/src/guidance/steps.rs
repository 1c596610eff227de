//! Which steps of the current stage are due.

use super::roles;
use crate::model::{Turn, Version};
use crate::seam::{Expected, Step, Steps};
use crate::state::{Pass, Position};

impl Position {
    /// The steps that are due in the current stage; several can be done at once. `teams` says
    /// whether the host has agent teams turned on.
    pub fn steps(&self, teams: bool) -> Vec<Step> {
        let Some(stage) = self.stage() else { return Vec::new() };
        if stage.pass.judged {
            return Vec::new();
        }
        let own_steps = self.flow.stage_rules(&stage.def).steps(self, stage, teams);
        match own_steps.unwrap_or_else(|| roles::default_steps(self, &stage.def)) {
            Steps::Due(steps) => steps,
            Steps::Rounds(mut rounds) => {
                roles::add_inputs(self, stage, &mut rounds);
                first_open_round(&stage.pass, rounds)
            }
        }
    }
}

/// The steps that are left of the first round that has any, each told the earlier rounds' notes.
fn first_open_round(pass: &Pass, rounds: Vec<Vec<Step>>) -> Vec<Step> {
    // A lone reviewer who takes over from a debate reads the rounds that were finished.
    let mut earlier_replies =
        replies(pass, |turn| rounds.iter().flatten().all(|step| step.role != turn.role));
    let last = rounds.len().saturating_sub(1);
    for (index, mut round) in rounds.into_iter().enumerate() {
        let notes = replies(pass, |turn| {
            round.iter().any(|step| step.role == turn.role && gives_notes(step))
        });
        round.retain(|step| is_open(pass, step));
        if !round.is_empty() {
            for step in &mut round {
                step.sees.clone_from(&earlier_replies);
                step.concludes = index == last && step.plugin().is_none();
            }
            return round;
        }
        earlier_replies.extend(notes);
    }
    Vec::new()
}

/// The role and the reply of each wanted turn that did not fail.
fn replies(pass: &Pass, is_wanted: impl Fn(&Turn) -> bool) -> Vec<(String, Version)> {
    let wanted = pass.turns.iter().filter(|turn| is_wanted(turn));
    wanted.filter_map(|turn| Some((turn.role.clone(), turn.reply?))).collect()
}

fn gives_notes(step: &Step) -> bool {
    step.reply == Expected::Notes && !step.is_probe()
}

/// A plugin's agent gets one try. Any other role is asked until it replies.
fn is_open(pass: &Pass, step: &Step) -> bool {
    match step.plugin() {
        Some(plugin) => {
            !pass.has_given_up_on(plugin) && pass.turns.iter().all(|turn| turn.role != step.role)
        }
        None => !pass.has_replied(&step.role),
    }
}
