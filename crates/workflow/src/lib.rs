//! The rules of planlog's workflows, with no files, clock or environment.
//!
//! [`decide`] turns a [`Plan`], a [`Command`] and the [`Facts`] around it into an [`Action`] or a
//! [`Refusal`]. [`Plan::apply`] folds a stored [`Event`] into the plan, checking no rule.

mod audit;
mod decide;
mod event;
mod flows;
mod graph;
mod guidance;
mod model;
mod replay;
mod state;

pub use audit::*;
pub use decide::*;
pub use event::*;
pub use flows::{kiln, phases};
pub use graph::*;
pub use guidance::*;
pub use model::*;
pub use replay::*;
pub use state::*;

/// Differs between any two builds whose [`Plan`] might be laid out or computed differently.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");
