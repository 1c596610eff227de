//! The rules of planlog's workflows, with no files, clock or environment.
//!
//! [`decide`] turns a [`Plan`], a [`Command`] and the [`Facts`] around it into an [`Action`] or a
//! [`Refusal`]. [`Plan::apply`] folds a stored [`Event`] into the plan, checking no rule.

mod apply;
mod audit;
mod board;
mod causes;
mod command;
mod decide;
mod document;
mod elsewhere;
mod event;
mod gate;
mod graph;
pub mod kiln;
mod legacy;
mod next;
mod payload;
pub mod phases;
mod plan;
mod position;
mod record;
mod report;
mod roles;
mod roster;
mod running;
mod spec;
mod step;
mod summary;
mod table;
mod timeline;
mod triage;
mod violation;
mod words;
mod work;

pub use apply::When;
pub use audit::*;
pub use board::{Board, Hindrance, WorkFigures};
pub use causes::Causes;
pub use command::*;
pub use decide::{Proposal, amendment, check_executing, decide, due_step, is_retry};
pub use document::*;
pub use elsewhere::{Elsewhere, OtherWork};
pub use event::*;
pub use gate::*;
pub use graph::*;
pub use legacy::*;
pub use next::*;
pub use payload::*;
pub use plan::*;
pub use position::*;
pub use record::*;
pub use report::*;
pub use roles::{ReviewOption, review_choice, review_menu};
pub use roster::*;
pub use running::{Conclusion, Setback};
pub use spec::*;
pub use step::*;
pub use summary::*;
pub use table::*;
pub use timeline::*;
pub use triage::*;
pub use words::{Confidence, clip, count, list, list_some, same_word};
pub use work::*;

/// Differs between any two builds whose [`Plan`] might be laid out or computed differently.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");
