//! What to do now, in words and as commands.

use crate::model::{AssessmentPhase, DocName, Mode, Purpose, TriagePath, Vector};
use crate::seam::{Due, Expected, Next, Step};
use crate::state::{Position, Stage, State, Summary, UnitStatus};
use crate::words::{count, list};

impl Next {
    /// `teams` says whether the host has agent teams turned on.
    pub fn of(summary: &Summary, teams: bool) -> Self {
        let position = &summary.position;
        match (summary.state, position.stage(), position.gate()) {
            (State::Paused, ..) => Self::new(Due::Resume, "The plan is paused.", "resume"),
            (State::Waiting | State::Halted | State::Blocked, _, Some(gate)) => {
                let instruction = format!(
                    "{} A person chooses one of: {}.",
                    gate.question(),
                    list(&gate.options)
                );
                let mut next = Self::new(Due::Answer, instruction, "answer OPTION --reason TEXT");
                let has_work =
                    summary.is_working && summary.work.iter().any(|work| !work.ready.is_empty());
                next.alternatives.extend(has_work.then(|| "unit claim".into()));
                next
            }
            (State::Blocked, ..) => {
                let command = format!("finding resolve {} --note TEXT", summary.blocking.labels());
                Self::new(Due::Resolve, "Deal with the findings that block the plan.", command)
            }
            (State::Active, Some(stage), _) => Self::at_stage(summary, stage, teams),
            (state, ..) => {
                let nothing = Self::new(Due::Nothing, format!("The plan is {state}."), "");
                Self { command: None, ..nothing }
            }
        }
    }

    /// The self-assessment that is due now. Each is asked for at one point only, and holds
    /// nothing up.
    pub fn assessment(summary: &Summary) -> Option<Self> {
        let position = &summary.position;
        let describing = position.stage().is_some_and(|s| s.def.purpose == Purpose::Describe);
        let (phase, when) = match summary.state {
            State::Active if describing && position.regressions == 0 => {
                (AssessmentPhase::Preflight, "begins")
            }
            State::Complete | State::Abandoned => (AssessmentPhase::Postflight, "has ended"),
            _ => return None,
        };
        let vectors: Vec<_> = Vector::WORDS.iter().map(|name| format!("{name}=V")).collect();
        let instruction = format!("Rate yourself from 0 to 1 on each vector, as the work {when}.");
        let mut next =
            Self::new(Due::Assess, instruction, format!("assess {phase} {}", vectors.join(" ")));
        next.alternatives.extend(Self::of(summary, false).command);
        (position.path()? != TriagePath::Light && !position.assessed.contains(&phase))
            .then_some(next)
    }

    fn at_stage(summary: &Summary, stage: &Stage, teams: bool) -> Self {
        if let Some(amendment) = Self::amendment(summary) {
            return amendment;
        }
        let position = &summary.position;
        match position.flow.stage_rules(&stage.def).next(summary, stage) {
            Some(own) => own,
            None => Self::stage_work(summary, stage, teams).with_shortcuts(position, stage),
        }
    }

    /// Offers the ways to leave the stage without doing its work, where it has any.
    pub(crate) fn with_shortcuts(mut self, position: &Position, stage: &Stage) -> Self {
        if stage.pass.can_carry && stage.def.purpose.may_carry() {
            let start =
                if stage.confidence.is_some() { "complete" } else { complete_command(position) };
            self.alternatives.push(format!("{start} --carry --reason TEXT"));
        }
        if stage.def.skippable {
            self.alternatives.push("skip --reason TEXT".into());
        }
        self
    }

    /// What holds execution back comes first, since later reviews should see the amended spec.
    fn amendment(summary: &Summary) -> Option<Self> {
        let mut next = match &summary.graph_problem {
            _ if !summary.position.is_specified() => return None,
            Some(problem) => {
                Self::new(Due::Amend, format!("Mend the work units: {problem}."), "save")
            }
            None if summary.awaiting_amendment.count == 0 => return None,
            None => {
                let command = format!("save --fixes {}", summary.awaiting_amendment.labels());
                Self::new(
                    Due::Amend,
                    "Amend the spec for the findings that execution waits on.",
                    command,
                )
            }
        };
        next.output = Some(summary.position.spec_file.clone());
        Some(next)
    }

    fn stage_work(summary: &Summary, stage: &Stage, teams: bool) -> Self {
        let (position, def) = (&summary.position, &stage.def);
        let mut steps = position.steps(teams);
        for step in &mut steps {
            step.inputs.retain(|name| {
                position.flow.habits().first_input == Some(name.as_str())
                    || summary.documents.contains(name)
                    || (name.as_str() == DocName::FINDINGS && summary.findings > 0)
            });
        }
        let mut next = match steps.first() {
            Some(Step {
                reply: Expected::Document(name),
                task,
                template,
                needs_own_agent: false,
                ..
            }) => Self {
                output: Some(name.clone()),
                template: *template,
                ..Self::new(Due::Write, task, complete_command(position))
            },
            Some(Step { role, mode, template, .. }) => {
                let roles = list(steps.iter().map(|step| &step.role));
                let mut instruction = format!(
                    "Have a fresh agent take each of these roles, and send its reply back: {roles}."
                );
                if position.mode == Mode::Team && *mode == Some(Mode::Debate) {
                    instruction += " Team mode needs CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1, so this is a debate.";
                }
                let mut next =
                    Self::new(Due::Review, instruction, format!("submit FILE --role {role}"));
                let whole =
                    if stage.pass.reviewed { complete_command(position) } else { "verdict FILE" };
                let takes_verdict = def.purpose.is_review() && def.purpose != Purpose::Panel;
                next.alternatives = ["run"]
                    .into_iter()
                    .chain(takes_verdict.then_some(whole))
                    .map(String::from)
                    .collect();
                Self { template: *template, ..next }
            }
            None if def.purpose == Purpose::Execute => Self::execution(summary),
            None if def.purpose == Purpose::Write && def.documents.is_empty() => {
                let task =
                    def.task.clone().unwrap_or_else(|| format!("Do the work of {}.", def.key));
                Self::new(Due::Work, task, complete_command(position))
            }
            None if !position.needs_confidence => Self::new(
                Due::Complete,
                format!("The work of {} is recorded.", def.key),
                "complete",
            ),
            None => {
                let stated = stage
                    .pass
                    .stated_confidence()
                    .map(|confidence| format!("complete --confidence {confidence}"));
                let instruction = format!(
                    "The work of {} is recorded. Say how far you trust it, from 0 to 1.",
                    def.key
                );
                Self::new(
                    Due::Complete,
                    instruction,
                    stated.as_deref().unwrap_or(complete_command(position)),
                )
            }
        };
        next.steps = steps;
        next
    }

    fn execution(summary: &Summary) -> Self {
        let (position, work) = (&summary.position, summary.work.clone().unwrap_or_default());

        let running = work.count(UnitStatus::Claimed);
        let unmerged = work.elsewhere.iter().find(|other| other.is_finished);
        let (instruction, command) = match (&work.ready[..], work.failed.first()) {
            ([_, ..], _) => (
                format!("Claim a unit, and do what its brief says. Ready: {}.", list(&work.ready)),
                "unit claim",
            ),
            _ if running > 0 && unmerged.is_none() => (
                format!(
                    "Nothing can start before the {} under way is done.",
                    count(running, "unit")
                ),
                "unit done ID",
            ),
            _ if let Some(other) = unmerged => {
                (format!("{} {other}. Bring it here with `git merge` first.", other.unit), "next")
            }
            (_, Some(failed)) => (
                format!(
                    "{failed} has failed. Claim it again, or change it in {}.",
                    position.spec_file
                ),
                "unit claim ID",
            ),
            _ if let Some(other) = work.elsewhere.first() => (
                format!("{} {other}. Wait until it is finished, and merge it.", other.unit),
                "next",
            ),
            _ if summary.work.is_none() => {
                ("Carry the plan out.".into(), complete_command(position))
            }
            _ if work.count(UnitStatus::Deferred) > 0 => (
                "Completing the stage asks the skipped gates again.".into(),
                complete_command(position),
            ),
            _ => ("No unit is left to do.".into(), complete_command(position)),
        };
        Self::new(Due::Execute, instruction, command)
    }
}

/// The arguments that complete a stage of this plan.
pub(crate) fn complete_command(position: &Position) -> &'static str {
    if position.needs_confidence { "complete --confidence C" } else { "complete" }
}
