//! Checking plans against their logs, and putting them right. `verify` and `rebuild` trust no
//! cache.

mod inspection;
mod mend;
mod rebuild;
mod restore;
mod split;
mod verify;

pub use self::inspection::Inspection;
pub(super) use self::mend::{Mending, UnreadableLines};
pub use self::rebuild::Remedies;
