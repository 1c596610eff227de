//! Turns a plan into the bytes of its generated files.
//!
//! The result depends on the log, its blobs, the folder's name and [`LAYOUT`], and on nothing
//! else: no clock, time zone, locale, hash order or path.

mod brief;
mod compare;
mod findings;
mod flows;
mod history;
mod json;
pub mod overrides;
mod projection;
mod prompt;
pub mod region;
mod registry;
pub mod report;
mod spec_diff;
mod story;
mod table;
pub mod text;
mod transcript;
mod work_graph;

pub use brief::brief;
pub use compare::{SectionChange, line_diff, section_changes};
pub use flows::{kiln, shipyard};
pub use projection::{Mark, Projection, Update, View};
pub use prompt::{Material, prompt};
pub use registry::{LAYOUTS, first_description, stage_status, vault};
pub use story::Story;
pub use table::{FileTable, Layout, OutsideFolder, OwnFile, Owner, Sharing};

/// The version of the files' layout, which each of them states.
pub const LAYOUT: u32 = 1;
