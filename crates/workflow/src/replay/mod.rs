//! From events to a plan. Nothing here checks a rule or fails.

pub(crate) mod apply;
pub(crate) mod timeline;

pub use self::apply::When;
pub use self::timeline::{Fate, Timeline};
