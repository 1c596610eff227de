//! The two traits behind which a workflow's own rules stand. Each method's default is what a plain
//! stage table does, so a workflow implements only those in which it differs.

use planlog_format::{EventId, Timestamp};

use crate::event::{Action, Advance, Answered, Created};
use crate::model::{DocName, Documents, Gate, Shortfall, StageDef, Version};
use crate::refusal::Refusal;
use crate::registry::{Extension, OwnDigest};
use crate::seam::{Command, Facts, Next, Pick, Reads, Step, Submission};
use crate::state::{Plan, Position, Stage, State, Summary};

/// The result of a rule: by default, the action that is to be stored.
pub(crate) type Decided<T = Action> = Result<T, Refusal>;

/// The ways in which a workflow differs that need no code.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each habit is independent of the others")]
pub struct Habits {
    /// The document that counts as the spec, if no stage has the purpose `specify`.
    pub(crate) spec_file: &'static str,
    /// A document that steps name as an input even before it is recorded.
    pub(crate) first_input: Option<&'static str>,
    /// Whether each regression keeps a copy of the spec.
    pub(crate) keeps_backups: bool,
    /// Whether replies that are no document are shown in a transcript.
    pub(crate) keeps_transcript: bool,
    /// Whether an approval is of the spec, or of what stands in for it, and not of the stage just
    /// before.
    pub(crate) approves_only_the_spec: bool,
    /// Whether going back discards the earlier work, so that there is nothing to revise.
    pub starts_passes_afresh: bool,
    /// Whether the plan takes up files and ends stages without being told to.
    pub goes_on_by_itself: bool,
    /// Whether the spec itself shows which units are done. A unit then keeps its progress when it is
    /// edited, can be finished in any order and without a claim, and may be left open at the end.
    pub spec_shows_progress: bool,
}

impl Habits {
    /// The habits of a workflow that has only a table.
    pub(crate) const PLAIN: Self = Self {
        spec_file: DocName::SPEC,
        first_input: None,
        keeps_backups: false,
        keeps_transcript: true,
        approves_only_the_spec: false,
        starts_passes_afresh: false,
        goes_on_by_itself: false,
        spec_shows_progress: false,
    };
}

/// What one workflow adds to the shared rules, for a whole plan.
///
/// The methods that replay calls must not fail or check a rule, like the rest of replay.
pub(crate) trait Rules {
    /// The ways in which the workflow differs that need no code.
    fn habits(&self) -> Habits {
        Habits::PLAIN
    }

    /// Rules for a stage that hold instead of those of its purpose.
    fn stage_rules(&self, _def: &StageDef) -> Option<&'static dyn StageRules> {
        None
    }

    // Called by `decide`.

    /// The documents that a command looks at, if they are not the usual ones.
    fn reads(&self, _command: &Command) -> Option<Reads> {
        None
    }

    /// The actions that record what has been edited in the documents, which come before the
    /// command's own. Nothing leaves that to the shared rule for amendments.
    fn edits(&self, _plan: &Plan, _command: &Command, _facts: &Facts) -> Option<Vec<Action>> {
        None
    }

    /// May refuse any command, before the shared rules see it.
    fn check(&self, _plan: &Plan, _command: &Command, _facts: &Facts) -> Decided<()> {
        Ok(())
    }

    /// Whether this document is left for a later stage to record, and not for the current stage.
    fn is_for_later(&self, _position: &Position, _name: &DocName) -> bool {
        false
    }

    /// May change where the plan goes after a stage is completed.
    fn adjust_advance(&self, _plan: &Plan, _facts: &Facts, _advance: &mut Advance) {}

    /// The action for the end of a step, or nothing to leave that to the shared rules.
    fn submit(
        &self,
        _plan: &Plan,
        _facts: &Facts,
        _step: &Step,
        _submission: &Submission,
    ) -> Decided<Option<Action>> {
        Ok(None)
    }

    /// The action for an answer at a gate that only this workflow has. There is none if the answer
    /// changes nothing.
    fn answer(&self, _plan: &Plan, _facts: &Facts, answered: Answered) -> Decided<Option<Action>> {
        Ok(Some(Action::Answered(Box::new(answered))))
    }

    /// For an audit: adds the facts that these rules saw when they made `action`.
    fn recall_facts(&self, _before: &Plan, _action: &Action, _facts: &mut Facts) {}

    // Called by replay.

    /// The workflow's own state in a new plan.
    fn begin(&self, _created: &Created) -> Extension {
        Extension::None
    }

    /// Updates the workflow's own state after any action that is not undone, even one whose move
    /// lost in a merge.
    fn record(&self, _plan: &mut Plan, _event: EventId, _at: Timestamp, _action: &Action) {}

    /// Updates the workflow's own state after an action that stands. The shared state has been
    /// updated already.
    fn apply(&self, _plan: &mut Plan, _at: Timestamp, _action: &Action) {}

    /// The version of a document that an approval would be of.
    fn up_for_approval(&self, plan: &Plan, name: &DocName) -> Option<Version> {
        plan.document(name.as_str())
    }

    // Called by reads.

    /// What comes before the work of the current stage, if anything does.
    fn before_stage_work(&self, _summary: &Summary, _stage: &Stage) -> Option<Next> {
        None
    }

    /// A line on where the plan stands, if its stages do not tell.
    fn about(&self, _plan: &Plan) -> Option<String> {
        None
    }

    /// What everyday reads need of the workflow's own state.
    fn digest(&self, _plan: &Plan) -> OwnDigest {
        OwnDigest::None
    }

    /// The word with which the plan tells its caller that it has ended.
    fn signal(&self, _state: State) -> Option<&'static str> {
        None
    }
}

/// The rules of one kind of stage. The stage's purpose selects them, so they hold in a team's own
/// table too.
pub(crate) trait StageRules {
    /// The documents that completing the stage records.
    fn documents(&self, _position: &Position, def: &StageDef) -> Vec<DocName> {
        def.documents.clone()
    }

    /// The documents that the finished stage hands on to the steps of later stages.
    fn results(&self, position: &Position, stage: &Stage) -> Vec<DocName> {
        self.documents(position, &stage.def)
    }

    /// What the spec's writer must be told for the sake of this stage.
    fn note_for_spec(&self, _def: &StageDef) -> Option<String> {
        None
    }

    /// A further document that completing the stage looks at.
    fn also_reads(&self, _position: &Position) -> Option<DocName> {
        None
    }

    /// What happens when the plan reaches the stage at `index`, or nothing to leave that to the
    /// shared rules. `picks` are the agents that the documents propose.
    fn arrive(&self, _position: &Position, _index: usize, _picks: &[Pick]) -> Option<Arrival> {
        None
    }

    /// Who does what in the stage, or nothing if one author writes its document. `teams` says
    /// whether the host has agent teams turned on.
    fn steps(&self, _position: &Position, _stage: &Stage, _teams: bool) -> Option<Steps> {
        None
    }

    /// What to do now, or nothing to leave that to the shared guidance.
    fn next(&self, _summary: &Summary, _stage: &Stage) -> Option<Next> {
        None
    }

    /// Refuses a completion while the stage's work is not done.
    fn check_done(&self, _completion: &Completion) -> Decided<()> {
        Ok(())
    }

    /// What the work lacks, if the stage can be completed all the same. A shortfall that needs a
    /// reason is refused if the completion gives none.
    fn shortfall(&self, _completion: &Completion) -> Decided<Option<Shortfall>> {
        Ok(None)
    }

    /// What the stage usually finds, and so goes unnoticed if the stage is skipped.
    fn usually_catches(&self, _def: &StageDef) -> Option<&'static str> {
        None
    }

    /// What a person should know of the finished stage, at the gates that its completion opens.
    fn report(&self, _completion: &Completion) -> Vec<String> {
        Vec::new()
    }

    /// What `complete` does instead of completing the stage, such as opening a gate.
    fn instead_of_completing(&self, _completion: &Completion) -> Decided<Option<Action>> {
        Ok(None)
    }
}

/// An attempt to complete the current stage.
pub(crate) struct Completion<'a> {
    pub plan: &'a Plan,
    pub facts: &'a Facts,
    /// The stage's place in the table.
    pub index: usize,
    pub stage: &'a Stage,
    /// The documents that have changed, which the completion would record.
    pub documents: &'a Documents,
    /// A review was recorded in this pass, stands in the documents, or is carried over.
    pub is_reviewed: bool,
    /// The author has given a reason for ending the stage short of its work.
    pub has_reason: bool,
}

/// What happens when a plan reaches a stage.
pub(crate) enum Arrival {
    /// The stage begins, with these gates open.
    Begin(Vec<Gate>),
    /// There is nothing to do in the stage, for this reason.
    PassOver(&'static str),
}

/// The steps of a stage.
pub(crate) enum Steps {
    /// Every step, round by round. The shared rules give each step its inputs, and find the round
    /// that is due. The steps of one round can be done at once.
    Rounds(Vec<Vec<Step>>),
    /// Only the steps that are due now, ready to be handed out.
    Due(Vec<Step>),
}
