//! The values that events are made of: documents, stage tables, gates, findings and units.
//!
//! Every type here is stored in logs. Its names in JSON are part of the format, and do not change.

mod byline;
mod confidence;
mod document;
mod gate;
mod legacy;
mod record;
mod report;
mod root;
mod roster;
mod table;
mod triage;
mod turn;
mod unit;
mod unread;
mod verification;

pub use self::byline::Byline;
pub use self::confidence::Confidence;
pub use self::document::{
    ChangeAction, DocName, Documents, PremortemDigest, SpecChange, SpecDigest, SpecReading, Version,
};
pub use self::gate::{Answer, Gate, GateKind, Trigger};
pub use self::legacy::{Extras, LegacyStage, LegacyState, Regression, TriggerType};
pub use self::record::{AssessmentPhase, Choice, NoteKind, RecordId, Vector};
pub use self::report::{
    Addressed, Convergence, Coverage, FindingReport, Likelihood, ReplyForm, Resolution, Ruling,
    Severity,
};
pub use self::root::PlanRoot;
pub use self::roster::{Adjustment, Handling, MAX_ROLES, Vote, is_role};
pub use self::table::{Purpose, StageDef, StageKey, StageStatus, TaskReader, Workflow, Writes};
pub use self::triage::{Mode, Preference, Risk, Triage, TriagePath};
pub use self::turn::{Failure, Turn, Usage};
pub(crate) use self::turn::{PROBE, plugin};
pub use self::unit::{Complexity, Unit, UnitAssignment, Verification};
pub use self::unread::{Likeness, Unread};
pub use self::verification::{Attainment, CriterionResult, SecondLook, Shortfall, Standing};
