//! Steps: work that needs judgement, handed to a role and recorded when its reply comes back.
//! `next` prints them and `run` gives them to workers; both record the same events.

use serde::{Deserialize, Serialize};

use crate::flows::kiln;
use crate::guidance::roles;
use crate::model::{Confidence, DocName, Mode, Version, Vote};
use crate::state::{Pass, Position, Stage};

/// How many failures in a row end a plugin's part in a review.
const BREAKER_FAILURES: usize = 3;
/// The role that only finds out whether a plugin answers.
pub const PROBE: &str = "probe";
/// The reviewer of another model family.
pub const OUTSIDER: &str = "external-reviewer";

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub role: String,
    pub task: String,
    pub inputs: Vec<DocName>,
    /// Earlier replies in this pass that the role is to read.
    pub sees: Vec<(String, Version)>,
    pub reply: Expected,
    pub template: Option<&'static str>,
    /// The way of reviewing that this step belongs to.
    pub mode: Option<Mode>,
    /// It is the author's own work, so `run` stops at it.
    pub by_author: bool,
    /// The role must not see the implementation.
    pub blind: bool,
    /// It is the last of its stage, and so is asked for a confidence.
    pub concludes: bool,
}

/// What a step's reply is.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    /// Free text, for the roles after it.
    Notes,
    /// Findings, in this JSON form.
    Findings(&'static str),
    /// A [`Vote`], and findings in this JSON form.
    Vote(&'static str),
    Document(DocName),
}

/// One role's reply, or its failure to give one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub role: String,
    pub mode: Option<Mode>,
    pub reply: Option<Version>,
    pub confidence: Option<Confidence>,
    /// The verdict of a role that is asked for one.
    pub vote: Option<Vote>,
    /// The agents that it proposes for a roster.
    pub picks: Vec<String>,
    pub failure: Option<Failure>,
    /// Absent if the reply was submitted and not run.
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub timed_out: bool,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// A preset's name, or `command`.
    pub worker: String,
    pub model: Option<String>,
    pub millis: u64,
    /// As the worker reported them.
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
}

impl Step {
    pub(crate) fn new(role: &str, task: &str, reply: Expected) -> Self {
        Self {
            role: role.into(),
            task: task.into(),
            inputs: Vec::new(),
            sees: Vec::new(),
            reply,
            template: None,
            mode: None,
            by_author: false,
            blind: false,
            concludes: false,
        }
    }

    /// The plugin whose agent this role is, as in `plugin:agent`.
    pub fn plugin(&self) -> Option<&str> {
        plugin(&self.role)
    }

    pub fn is_probe(&self) -> bool {
        self.role.split_once(':').is_some_and(|(_, agent)| agent == PROBE)
    }
}

pub(crate) fn plugin(role: &str) -> Option<&str> {
    Some(role.split_once(':')?.0)
}

impl Pass {
    pub fn has_replied(&self, role: &str) -> bool {
        self.turns.iter().any(|turn| turn.role == role && turn.failure.is_none())
    }

    /// The confidence that the last role stated. Plugins' agents give advice and no confidence,
    /// so a review by them alone gets a fixed one.
    pub fn stated_confidence(&self) -> Option<Confidence> {
        let mut replies =
            self.turns.iter().filter(|turn| turn.reply.is_some() && !turn.role.ends_with(PROBE));
        match replies.clone().rfind(|turn| plugin(&turn.role).is_none()) {
            Some(last) => last.confidence,
            None => replies.next().map(|_| Confidence::PLUGIN_REVIEW),
        }
    }

    /// Whether a plugin's probe failed, or its agents failed too often in a row.
    pub fn has_given_up_on(&self, name: &str) -> bool {
        let turns: Vec<_> =
            self.turns.iter().filter(|turn| plugin(&turn.role) == Some(name)).collect();
        turns.iter().any(|turn| turn.role.ends_with(PROBE) && turn.failure.is_some())
            || turns
                .windows(BREAKER_FAILURES)
                .any(|run| run.iter().all(|turn| turn.failure.is_some()))
    }
}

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
