//! The seam between the shared rules and a workflow's own: two traits, and the types that cross it.

mod command;
mod facts;
mod next;
mod rules;
mod step;

pub use self::command::{
    Adoption, Command, Handout, Reads, Reply, Stated, Submission, TakeOver, TriageRequest,
    UnitCommand,
};
pub use self::facts::{DocumentFacts, Facts, Outline, Pick, WrittenTask};
pub use self::next::{Due, Next};
pub use self::rules::Habits;
pub(crate) use self::rules::{Arrival, Completion, Decided, Rules, StageRules, Steps};
pub(crate) use self::step::WITHOUT_TEAMS;
pub use self::step::{Expected, Step};
