//! A plan's generated files: which it has, who owns each, and the bytes of those that workflows share.

mod findings;
mod history;
pub(crate) mod json;
pub mod overrides;
mod projection;
pub mod region;
mod spec_diff;
mod table;
mod transcript;
pub(crate) mod work_graph;

pub use projection::{Mark, Projection, Update, View};
pub use table::{FileTable, Layout, OutsideFolder, OwnFile, Owner, Sharing};
