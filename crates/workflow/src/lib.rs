//! The rules of planlog's workflows, with no files, clock or environment.
//!
//! [`decide`] turns a [`Plan`], a [`Command`] and the [`Facts`] around it into an [`Action`] or a
//! [`Refusal`]. [`Plan::apply`] folds a stored [`Event`] into the plan, checking no rule.

mod audit;
mod decide;
mod definition;
mod event;
mod flows;
mod graph;
mod guidance;
mod model;
mod refusal;
mod registry;
mod replay;
mod seam;
mod state;
mod words;

pub use audit::*;
pub use decide::*;
pub use definition::{Rosters, Table};
pub use event::*;
pub use flows::{blueprint, checklist, kiln, shipyard};
pub use graph::*;
pub use model::*;
pub use refusal::{Code, Refusal};
pub use registry::{BUILT_IN, BuiltIn, Extension, Flow, OwnCommand, OwnDigest};
pub use replay::{Fate, Timeline, When};
pub use seam::*;
pub use state::*;
pub use words::{clip, count, list, list_some, quote, same_word};

/// Differs between any two builds whose [`Plan`] might be laid out or computed differently.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");
