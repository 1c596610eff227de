//! The one way into planlog. The command line and every other interface call [`Ledger`].
//!
//! It finds the repository, gathers the facts that the rules need, commits what they decide, and
//! keeps each plan's folder in line with its log. Every call opens the store, does one thing and
//! closes it again.

mod commands;
mod env;
mod error;
mod flows;
mod folder;
mod integrations;
mod log;
mod name;
mod open;
mod queries;
mod registry;
mod text;
mod write;

pub use commands::import::{ImportOutcome, ImportReport};
pub use commands::redact::Redacted;
pub use commands::repair::{Inspection, Remedies};
pub use commands::steps::{Assignment, Lease};
pub use env::identity::Writer;
pub use env::progress::Progress;
pub use env::settings::{WorkerChoice, home_folder, variable};
pub use error::{Error, Result};
pub use flows::shipyard;
pub use log::{Fault, Reference};
pub use name::{PlanName, quote};
pub use open::{Ledger, PlanStatus, Target};
pub use planlog_documents::legacy::Drift;
pub use queries::audit::{AuditItem, AuditReport, AuditScope, Calibration};
pub use queries::blame::BlameRow;
pub use queries::compare::{Comparison, Contrast};
pub use queries::graph::{CheckedGraph, Graph, InvalidGraph};
pub use queries::histories::Period;
pub use queries::overrides::OverrideRow;
pub use queries::query::Moment;
pub use queries::report::Reported;
pub use queries::seals::{SealCheck, VerifyOptions};
pub use queries::search::Filter;
pub use queries::why::{Explanation, Link};
pub use text::input::{read_input, text_of, within_limit};
pub use write::{Delivery, NewPlan, Outcome, Request};
