//! What to do now, in words and as commands.

use planlog_format::Actor;

use super::authoring;
use crate::model::{
    AssessmentPhase, DocName, Gate, GateKind, Mode, Purpose, TriagePath, Unit, Vector,
};
use crate::registry;
use crate::seam::{Due, Expected, Next, Step, WITHOUT_TEAMS};
use crate::state::{Claim, Position, Stage, State, Summary, UnitStatus};
use crate::words::{list, quote};

impl Next {
    /// What the holder of a unit is told about the note with which they finish it.
    pub const ADVICE_ON_NOTE: &str =
        "In the note, say what those who build on this unit should know.";

    /// What the plan is waiting for. `teams` says whether the host has agent teams turned on.
    pub fn of(summary: &Summary, teams: bool) -> Self {
        let position = &summary.position;
        match (summary.state, position.stage(), position.gate()) {
            (State::Paused, ..) => Self::new(Due::Resume, "The plan is paused.", "resume"),
            (State::Waiting | State::Halted | State::Blocked, _, Some(gate)) => {
                Self::at_gate(summary, gate)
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
        let is_describing = position.is_in(Purpose::Describe);
        let (phase, when) = match summary.state {
            State::Active if is_describing && position.regressions == 0 => {
                (AssessmentPhase::Preflight, "begins")
            }
            State::Complete | State::Abandoned => (AssessmentPhase::Postflight, "has ended"),
            _ => return None,
        };
        if position.path()? == TriagePath::Light || position.assessed.contains(&phase) {
            return None;
        }
        let vectors: Vec<_> = Vector::WORDS.iter().map(|name| format!("{name}=V")).collect();
        let mut instruction = format!(
            "Rate yourself from 0 to 1 on each vector, as the work {when}. The ratings are kept \
                 to compare before with after, and decide nothing.\n1 means:"
        );
        for vector in Vector::ALL {
            instruction += &format!("\n  {vector}: {}", vector.meaning());
        }
        let command = format!("assess {phase} {}", vectors.join(" "));
        let mut next = Self::new(Due::Assess, instruction, command);
        // A command that needs a document first would be no shortcut.
        let after = Self::of(summary, WITHOUT_TEAMS);
        if after.output.is_none() {
            next.alternatives.extend(after.command);
        }
        Some(next)
    }

    /// For the `holder` of `unit`, who is to finish it before claiming another. With `may_check`,
    /// the command that finishes it runs the unit's verification command, if it has one.
    pub fn for_holder(unit: &Unit, holder: &Actor, may_check: bool) -> Self {
        let instruction = format!(
            "You hold {}. Do what its brief in `next` says before you claim another; `unit done` is \
             for when that work is finished. {}",
            unit.id,
            Self::ADVICE_ON_NOTE
        );
        let id = quote(&unit.id);
        let actor = quote(&holder.to_string());
        let check = if may_check && unit.verification.is_some() { " --check" } else { "" };
        let done = format!("unit done {id}{check} --note TEXT --actor {actor}");
        let mut next = Self::new(Due::Execute, instruction, done);
        next.alternatives.push(format!("unit fail {id} --reason TEXT --actor {actor}"));
        next
    }

    /// For the `holder` of the unit `id`, which an amendment has changed since they claimed it.
    pub fn for_outdated_claim(id: &str, holder: &Actor) -> Self {
        let instruction =
            format!("You hold {id}, which has changed since. Claim it again for its new brief.");
        let command = format!("unit claim {} --actor {}", quote(id), quote(&holder.to_string()));
        Self::new(Due::Execute, instruction, command)
    }

    /// What is due in place of this while the settled spec has edits that are not recorded. They
    /// can get a completion, a claim, a verifier's pass or an approval refused, so `save` comes first.
    #[must_use]
    pub fn with_unsaved_spec(self, position: &Position) -> Self {
        let completes =
            self.command.as_ref().is_some_and(|command| command.starts_with("complete"));
        let is_at_risk = completes
            || matches!(self.due, Due::Execute | Due::Verify)
            || (self.due == Due::Answer && position.is_spec_up_for_approval());
        if is_at_risk { Self::for_unsaved_spec(position) } else { self }
    }

    /// Asks to record the edits to the settled spec.
    pub fn for_unsaved_spec(position: &Position) -> Self {
        let spec = &position.spec_file;
        let mut instruction = format!("{spec} has edits that are not recorded. Record them first.");
        if position.is_spec_up_for_approval() {
            instruction += " The new text is then put up for approval.";
        }
        Self::new(Due::Amend, instruction, "save")
    }

    /// For a caller who holds no unit, when nothing can start before the unit `id` is done.
    fn behind_claim(id: &str, Claim { holder, .. }: &Claim) -> Self {
        let instruction = format!(
            "{id} is held by {holder}, and no other unit can start yet. Wait for that worker. If \
             you are that worker under another name, or it has stopped, finish the unit in its \
             name or take the unit over."
        );
        let (id, actor) = (quote(id), quote(&holder.to_string()));
        let mut next = Self::new(Due::Execute, instruction, "next");
        next.alternatives = vec![
            format!("unit done {id} --note TEXT --actor {actor}"),
            format!("unit claim {id} --take-over --reason TEXT"),
        ];
        next
    }

    fn at_gate(summary: &Summary, gate: &Gate) -> Self {
        let mut instruction =
            format!("{} A person chooses one of: {}.", gate.question(), list(&gate.options));
        if gate.kind == GateKind::Approval {
            for question in &summary.open_questions {
                instruction += &format!("\nLeft open in the spec: {question}");
            }
        }
        let mut next = Self::new(Due::Answer, instruction, "answer OPTION --reason TEXT");
        let has_ready_units = summary.work.as_ref().is_some_and(|work| !work.ready.is_empty());
        if summary.is_working && has_ready_units {
            next.alternatives.push("unit claim".into());
        }
        next
    }

    fn at_stage(summary: &Summary, stage: &Stage, teams: bool) -> Self {
        // An amendment comes first, since later reviews should see the amended spec.
        if let Some(amendment) = Self::amendment(summary) {
            return amendment;
        }
        let position = &summary.position;
        if let Some(first) = position.flow.rules().before_stage_work(summary, stage) {
            return first;
        }
        if let Some(own) = position.flow.stage_rules(&stage.def).next(summary, stage) {
            return own;
        }
        let work = Self::stage_work(summary, stage, teams);
        authoring::each_document_in_turn(summary, stage, work).with_shortcuts(position, stage)
    }

    /// Offers the ways to leave the stage without doing its work, where it has any.
    pub(crate) fn with_shortcuts(mut self, position: &Position, stage: &Stage) -> Self {
        if stage.pass.can_carry && stage.def.purpose.may_carry() {
            let start =
                if stage.confidence.is_some() { "complete" } else { complete_command(position) };
            self.alternatives.push(format!("{start} --carry --reason TEXT"));
        }
        // The later stages work from the spec or the drafts, so leaving those out is never offered.
        if stage.def.skippable && !matches!(stage.def.purpose, Purpose::Specify | Purpose::Draft) {
            self.alternatives.push("skip --reason TEXT".into());
        }
        self
    }

    /// The change to a settled spec that execution is waiting for, if there is one.
    fn amendment(summary: &Summary) -> Option<Self> {
        if !summary.position.is_specified() {
            return None;
        }
        let mut next = if let Some(problem) = &summary.graph_problem {
            Self::new(Due::Amend, format!("Mend the work units: {problem}."), "save")
        } else if summary.awaiting_amendment.count > 0 {
            let instruction = "Amend the spec for the findings that execution waits on.";
            let command = format!("save --fixes {}", summary.awaiting_amendment.labels());
            Self::new(Due::Amend, instruction, command)
        } else {
            return None;
        };
        next.output = Some(summary.position.spec_file.clone());
        Some(next)
    }

    /// The steps that are due in `stage`, or else its completion.
    pub(crate) fn stage_work(summary: &Summary, stage: &Stage, teams: bool) -> Self {
        let position = &summary.position;
        let mut steps = position.steps(teams);
        for step in &mut steps {
            step.inputs.retain(|name| can_be_read(summary, name));
        }
        let Some(first) = steps.first() else { return Self::without_steps(summary, stage) };
        if let Some(state_the_task) = registry::ask_for_task(summary) {
            return state_the_task;
        }
        let is_revised = stage.def.purpose == Purpose::Specify && summary.has_newer_spec;
        if is_revised && first.by_author && summary.missing_from_spec.count == 0 {
            return Self::completion(position, stage);
        }
        let next = if let Expected::Document(name) = &first.reply
            && !first.needs_own_agent
        {
            Self { output: Some(name.clone()), ..Self::writing(summary, stage, &first.task) }
        } else {
            Self::for_agents(position, stage, &steps)
        };
        Self { template: first.template, steps, ..next }
    }

    /// Asks the author to do `task`. A spec that is revised for findings is saved before the stage
    /// is completed, since only that closes them.
    fn writing(summary: &Summary, stage: &Stage, task: &str) -> Self {
        let complete = complete_command(&summary.position);
        let unfixed = &summary.needing_spec_change;
        let is_revision = stage.def.purpose == Purpose::Specify && stage.pass.cause.is_some();
        if !is_revision || unfixed.count == 0 {
            return Self::new(Due::Write, task, complete);
        }
        let instruction =
            "Revise the spec for the open findings, and name those that it now fixes.";
        let mut next =
            Self::new(Due::Write, instruction, format!("save --fixes {}", unfixed.labels()));
        next.alternatives =
            vec!["finding resolve LABEL --as accepted --note TEXT".into(), complete.into()];
        next
    }

    /// Asks for an agent to take each of `steps`, of which there is at least one.
    fn for_agents(position: &Position, stage: &Stage, steps: &[Step]) -> Self {
        let first = &steps[0];
        let roles = list(steps.iter().map(|step| &step.role));
        let mut instruction = format!(
            "Have a fresh agent take each of these roles, and send its reply back: {roles}."
        );
        if position.mode == Mode::Team && first.mode == Some(Mode::Debate) {
            instruction +=
                " Team mode needs CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1, so this is a debate.";
        }
        if first.wants_other_family && stage.def.skippable {
            instruction += " It should be a model of another family than yours. If you can reach \
                            none, skip the stage and say so.";
        }
        let mut next = Self::new(Due::Review, instruction, first.submit_command(position));
        next.alternatives.push("run".into());
        let purpose = stage.def.purpose;
        if purpose.is_review() && purpose != Purpose::Panel {
            let without_agents =
                if stage.pass.reviewed { complete_command(position) } else { "verdict FILE" };
            next.alternatives.push(without_agents.into());
        }
        next
    }

    /// What to do in a stage that has no steps, or none left.
    fn without_steps(summary: &Summary, stage: &Stage) -> Self {
        let position = &summary.position;
        let def = &stage.def;
        if def.purpose == Purpose::Execute {
            return Self::execution(summary);
        }
        if def.purpose == Purpose::Write && def.documents.is_empty() {
            return authoring::work_without_document(position, stage);
        }
        Self::completion(position, stage)
    }

    /// Asks to complete `stage`, whose work is recorded.
    pub(crate) fn completion(position: &Position, stage: &Stage) -> Self {
        let mut instruction = format!("The work of {} is recorded.", stage.def.key);
        let mut command = complete_command(position).to_owned();
        if position.needs_confidence {
            instruction += " Say how far you trust it, from 0 to 1.";
            if let Some(confidence) = stage.pass.stated_confidence() {
                command = format!("complete --confidence {confidence}");
            }
        }
        Self::new(Due::Complete, instruction, command)
    }

    /// What to do next with the work units.
    pub(crate) fn execution(summary: &Summary) -> Self {
        let position = &summary.position;
        let complete = complete_command(position);
        let Some(work) = &summary.work else {
            return Self::new(Due::Execute, "Carry the plan out.", complete);
        };
        if !work.ready.is_empty() {
            let ready = list(&work.ready);
            let instruction = format!("Claim a unit, and do what its brief says. Ready: {ready}.");
            return Self::new(Due::Execute, instruction, "unit claim");
        }
        if let Some(other) = work.elsewhere.iter().find(|other| other.is_finished) {
            let instruction =
                format!("{} {other}. Bring it here with `git merge` first.", other.unit);
            return Self::new(Due::Execute, instruction, "next");
        }
        if let Some((id, claim)) = work.claims.first() {
            return Self::behind_claim(id, claim);
        }
        if let Some(failed) = work.failed.first() {
            let spec = &position.spec_file;
            let instruction =
                format!("{failed} has failed. Claim it again, or change it in {spec}.");
            return Self::new(Due::Execute, instruction, "unit claim ID");
        }
        if let Some(other) = work.elsewhere.first() {
            let instruction =
                format!("{} {other}. Wait until it is finished, and merge it.", other.unit);
            return Self::new(Due::Execute, instruction, "next");
        }
        if work.count(UnitStatus::Deferred) > 0 {
            let instruction = "Completing the stage asks the skipped gates again.";
            return Self::new(Due::Execute, instruction, complete);
        }
        Self::new(Due::Execute, "No unit is left to do.", complete)
    }
}

impl Step {
    /// The arguments that send this step's reply back. The last reply of a stage also completes it.
    pub fn submit_command(&self, position: &Position) -> String {
        if let Some(own) = &self.command {
            return own.clone();
        }
        let completes = self.concludes && !position.flow.habits().goes_on_by_itself;
        let flag = if completes { " --complete" } else { "" };
        format!("submit FILE --role {}{flag}", self.role)
    }
}

impl Position {
    /// What the stage at `index` usually finds, and so goes unnoticed if the stage is skipped.
    pub fn usually_caught_by(&self, index: usize) -> Option<&'static str> {
        let def = &self.stages[index].def;
        self.flow.stage_rules(def).usually_catches(def)
    }
}

/// The arguments that complete a stage of this plan.
pub(crate) fn complete_command(position: &Position) -> &'static str {
    if position.needs_confidence { "complete --confidence C" } else { "complete" }
}

/// Whether a step's input exists, so that a role can be sent to read it.
fn can_be_read(summary: &Summary, name: &DocName) -> bool {
    summary.position.flow.habits().first_input == Some(name.as_str())
        || summary.documents.contains(name)
        || (name.as_str() == DocName::FINDINGS && summary.findings > 0)
}
