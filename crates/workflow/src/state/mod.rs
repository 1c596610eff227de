//! A plan as replay leaves it, and the digests that everyday reads use.

mod bearing;
mod board;
mod elsewhere;
mod gate;
mod pass;
mod plan;
mod position;
mod record;
mod roster;
mod spec;
mod summary;
mod tasks;
mod work;

pub use self::bearing::Bearing;
pub use self::board::{Board, Hindrance, WorkFigures};
pub use self::elsewhere::{Elsewhere, OtherWork};
pub(crate) use self::gate::Question;
pub use self::gate::{Approval, OpenGate};
pub use self::pass::{Pass, Verified};
pub use self::plan::{FirstImport, Gap, Plan, PlanExtras, TranscriptEntry};
pub use self::position::{Override, Position, Stage, State};
pub use self::record::{Decision, Finding, FindingSource, Hold, Label, Remark};
pub use self::roster::{Rerun, Roster};
pub use self::spec::{Difference, Section, Spec, SpecEdit, SpecEntry, WorkGraph, differences};
pub use self::summary::{FindingSet, GraphFigures, Headline, Summary};
pub use self::tasks::{OpenTask, TaskFigures};
pub use self::work::{Claim, UnitProgress, UnitResult, UnitStatus, WorkProgress};
