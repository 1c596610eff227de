//! Turns a plan into the bytes of its generated files.
//!
//! The result depends on the log, its blobs, the folder's name and [`LAYOUT`], and on nothing
//! else: no clock, time zone, locale, hash order or path.
//!
//! Each module imports only the modules before it in this list, and `registry`:
//!
//! - `text` escapes a user's text, and `compare` finds the differences between two texts.
//! - `story` puts an event into words.
//! - `delivery` says what each event of a plan's work delivered.
//! - `agents` writes the prompts and briefs that agents get.
//! - `files` says which generated files a plan has, and renders those that workflows share.
//! - `report` makes the HTML report.
//! - `pull_request` describes plans in Markdown, for a reviewer.
//! - `flows` renders the files that only one workflow has.

mod agents;
mod compare;
mod delivery;
mod files;
mod flows;
pub mod pull_request;
mod registry;
pub mod report;
mod story;
pub mod text;

pub use agents::{
    Material, Sources, background, brief, prompt, reply_form, rules_on_open_findings,
};
pub use compare::{SectionChange, line_diff, section_changes};
pub use files::{
    FileTable, Layout, Mark, OutsideFolder, OwnFile, Owner, Projection, Sharing, Update, View,
    overrides, region,
};
pub use flows::{kiln, shipyard};
pub use registry::{LAYOUTS, first_description, stage_status, vault};
pub use story::Story;

/// The version of the files' layout, which each of them states.
pub const LAYOUT: u32 = 1;
