//! The rules of planlog's workflows.

mod document;
mod graph;
mod legacy;
mod report;
mod table;
mod triage;
mod words;

pub use document::*;
pub use graph::*;
pub use legacy::*;
pub use report::*;
pub use table::*;
pub use triage::*;
pub use words::{Confidence, clip, count, list, list_some};
