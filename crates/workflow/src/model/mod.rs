//! The things that a plan is made of: documents, stage tables, gates, findings and steps.

pub(crate) mod document;
pub(crate) mod gate;
pub(crate) mod legacy;
pub(crate) mod record;
pub(crate) mod report;
pub(crate) mod roster;
pub(crate) mod step;
pub(crate) mod table;
pub(crate) mod triage;
pub(crate) mod words;

pub use self::document::*;
pub use self::gate::*;
pub use self::legacy::*;
pub use self::record::*;
pub use self::report::*;
pub use self::roster::*;
pub use self::step::*;
pub use self::table::*;
pub use self::triage::*;
pub use self::words::{Confidence, clip, count, list, list_some, same_word};
