//! The `phases` workflow: Shipyard's position, history, notes and issues, as the log has them.

mod command;
mod commit;
mod course;
mod decide;
mod guidance;
mod job;
mod progress;
mod record;
mod routing;
mod settings;
mod state_file;
mod text;

use std::collections::BTreeMap;

use planlog_format::{EventId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::event::{Action, Created};
use crate::model::{RecordId, StageDef};
use crate::registry::{Extension, OwnDigest};
use crate::seam::{Due, Next, Rules, StageRules, Steps};
use crate::state::{Plan, Position, Stage, Summary};

pub use crate::event::shipyard::{
    ChangeKind, Job, Passage, PlanNumber, ShipyardChange, StepKind, StepTaken, TextEdit,
};
pub use command::{Fields, ShipyardCommand, StepReport};
pub use commit::commit_problems;
pub use course::{Course, Survey};
pub(crate) use decide::{decide, is_retry};
pub use job::{CONFIG, plan_number};
pub use progress::Progress;
pub use routing::{Model, Role, Scope, Tier};
pub use settings::Settings;
pub use state_file::{StateFile, Status, leading_number};
pub use text::with_ends_of;

/// The workflow's name.
pub const NAME: &str = "phases";
/// The name of a repository's one such plan.
pub const PLAN: &str = "shipyard";

/// The workflow's files, as replay leaves them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShipyardState {
    /// The text of `STATE.json`. Absent until a state has been written.
    pub state: Option<String>,
    /// The text that `STATE.json` had before its last change.
    pub backup: Option<String>,
    /// The text of `HISTORY.md`.
    pub history: String,
    /// The text of `NOTES.md`.
    pub notes: String,
    /// `ISSUES.md` as others last left it. Findings add and move its rows.
    pub issues: String,
    /// Who filed each issue, and when.
    pub filings: BTreeMap<RecordId, (String, Timestamp)>,
    /// The state and the notes at each checkpoint, by its tag.
    pub checkpoints: BTreeMap<String, (Option<String>, String)>,
    /// How far the current phase has come.
    pub progress: Box<Progress>,
}

/// The state of a `phases` plan. Any other plan has none.
pub fn state(plan: &Plan) -> Option<&ShipyardState> {
    if let Extension::Shipyard(state) = &plan.extension { Some(state) } else { None }
}

/// How far the current phase of a `phases` plan has come. Any other plan has no phases.
pub fn progress(summary: &Summary) -> Option<&Progress> {
    if let OwnDigest::Shipyard(progress) = &summary.own { Some(progress) } else { None }
}

/// The rules of a `phases` plan, and of its one stage.
pub(crate) struct Shipyard;

impl Rules for Shipyard {
    fn stage_rules(&self, _: &StageDef) -> Option<&'static dyn StageRules> {
        Some(&Shipyard)
    }

    fn begin(&self, _: &Created) -> Extension {
        Extension::Shipyard(ShipyardState::default())
    }

    fn record(&self, plan: &mut Plan, event: EventId, at: Timestamp, action: &Action) {
        if let (Extension::Shipyard(state), Action::Shipyard(change)) =
            (&mut plan.extension, action)
        {
            state.apply(event, at, change);
        }
    }

    /// Where the project stands, which its one stage does not say.
    fn about(&self, plan: &Plan) -> Option<String> {
        let file = StateFile::read(state(plan)?.state.as_deref()?)?;
        Some(format!("Phase {}: {} ({})", file.phase, file.position, file.status))
    }

    fn digest(&self, plan: &Plan) -> OwnDigest {
        match state(plan) {
            Some(state) => OwnDigest::Shipyard(state.progress.clone()),
            None => OwnDigest::None,
        }
    }
}

impl StageRules for Shipyard {
    /// No step is sent back with `submit`: each has a command of its own.
    fn steps(&self, _: &Position, _: &Stage, _teams: bool) -> Option<Steps> {
        Some(Steps::Due(Vec::new()))
    }

    /// The log alone does not tell which step is due. A reader that has the folder asks [`Course`].
    fn next(&self, summary: &Summary, _: &Stage) -> Option<Next> {
        if progress(summary)?.leg == progress::Leg::Shipped {
            return Some(guidance::after_shipping());
        }
        Some(Next::new(Due::Work, "Work through the roadmap's phases.", "next"))
    }
}

impl ShipyardState {
    fn apply(&mut self, event: EventId, at: Timestamp, change: &ShipyardChange) {
        if let Some(state) = &change.state {
            self.backup = self.state.replace(state.clone());
        }
        change.history.apply(&mut self.history);
        change.notes.apply(&mut self.notes);
        change.issues.apply(&mut self.issues);
        self.progress.apply(change);
        if let Some(source) = &change.source {
            for (index, _) in (0..).zip(&change.review.findings) {
                self.filings.insert(RecordId { event, index }, (source.clone(), at));
            }
        }
        if change.kind == ChangeKind::Checkpoint
            && let Some(tag) = &change.tag
        {
            self.checkpoints.insert(tag.clone(), (self.state.clone(), self.notes.clone()));
        }
    }
}
