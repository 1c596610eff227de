//! The values that events are made of: documents, stage tables, gates, findings and units.
//!
//! Every type here is stored in logs. Its names in JSON are part of the format, and do not change.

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

pub use self::confidence::*;
pub use self::document::*;
pub use self::gate::*;
pub use self::legacy::*;
pub use self::record::*;
pub use self::report::*;
pub use self::root::*;
pub use self::roster::*;
pub use self::table::*;
pub use self::triage::*;
pub use self::turn::*;
pub use self::unit::*;
