//! planlog as a library. The command line and every other interface call [`Ledger`].
//!
//! It finds the repository, gathers the facts that the rules need, commits what they decide, and
//! keeps each plan's folder in line with its log. Every call opens the store, does one thing and
//! closes it again.
//!
//! This is the only crate that a program needs. Commands, events and a plan's state are in
//! [`workflow`], and ids, actors and times in [`format`](mod@format).
//!
//! ```
//! use planlog_ledger::format::{Channel, Timestamp};
//! use planlog_ledger::workflow::{Choice, Code, Command};
//! use planlog_ledger::{Ledger, NewPlan, PlanName, Request, Target, Writer};
//!
//! # let project = tempfile::tempdir()?;
//! # let project = project.path();
//! let noon: Timestamp = "2027-01-04T12:00:00Z".parse()?;
//! let ledger = Ledger::at(project)?.with_clock(move || noon);
//! let writer = Writer { actor: Some("agent:docs".parse()?), ..Writer::new(Channel::Terminal) };
//!
//! let name: PlanName = "login".parse()?;
//! ledger.create(&name, &writer, &NewPlan::default())?;
//!
//! let choice = Choice {
//!     topic: "Sessions".into(),
//!     chosen: "Signed cookies".into(),
//!     reason: "They need no shared store".into(),
//!     rejected: vec!["Redis".into()],
//! };
//! let decide = Command::Decide { choice, supersedes: None, units: Vec::new() };
//! let decide = Request::Command(decide);
//! ledger.write(Some(&name), &writer, &decide)?;
//!
//! // The rules refuse what the workflow does not allow, and store nothing.
//! let skip = Command::Skip { stage: None, reason: "No time".into(), confidence: None };
//! let refused = ledger.write(Some(&name), &writer, &Request::Command(skip));
//! assert_eq!(refused.err().map(|error| error.code()), Some(Code::Invalid));
//!
//! let (_, plan) = ledger.plan(&Target::now(Some(name)))?;
//! assert_eq!(plan.decisions[0].choice.chosen, "Signed cookies");
//! assert_eq!((plan.position.events, plan.position.updated), (2, noon));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code;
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

pub use commands::import::{Followed, ImportCounts, ImportOutcome, ImportReport, SharedFile};
pub use commands::redact::Redacted;
pub use commands::repair::{Inspection, Remedies};
pub use commands::steps::{Assignment, Lease};
pub use env::identity::Writer;
pub use env::notices::Notice;
pub use env::progress::Progress;
pub use env::settings::{WorkerChoice, home_folder, variable};
pub use error::{Error, ErrorKind, Result};
pub use flows::checklist::capture;
pub use flows::shipyard;
pub use log::{Fault, Reference};
pub use name::{PlanName, quote};
pub use open::{Ledger, PlanStatus, Target};
pub use planlog_documents::legacy::Drift;
pub use planlog_format as format;
pub use planlog_render as render;
pub use planlog_store::{Error as StorageError, real_path};
pub use planlog_workflow as workflow;
pub use queries::audit::{AuditItem, AuditReport, AuditScope, Calibration};
pub use queries::blame::BlameRow;
pub use queries::compare::{Comparison, Contrast};
pub use queries::description::Described;
pub use queries::graph::{CheckedGraph, Graph, InvalidGraph};
pub use queries::guidance::HeldUnit;
pub use queries::histories::Period;
pub use queries::origins::{CodeExplanation, DecisionBehind, FindingBehind, Origin};
pub use queries::overrides::OverrideRow;
pub use queries::plans::Moment;
pub use queries::report::{Reported, is_markdown_name};
pub use queries::seals::{SealCheck, VerifyOptions};
pub use queries::search::Filter;
pub use queries::sharing::Unshared;
pub use queries::why::{Explanation, Link};
pub use queries::why_code::{CodeSubject, Why};
pub use text::input::{read_input, text_of, within_limit};
pub use write::{Delivery, NewPlan, Outcome, Request, SpecTaken, UnreadLine};
