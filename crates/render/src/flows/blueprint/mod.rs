//! The files whose formats come from Blueprint. A plain workflow has its `state.json` too.

pub(crate) mod description;
mod manifest;
mod revision;
pub(crate) mod state;
pub mod vault;

use crate::files::{Layout, OwnFile};

/// What the history says of a plan that was imported from before version 2 of the schema.
pub(crate) const MIGRATED: &str = "Migrated to Blueprint v2";

pub(crate) const STATE: OwnFile =
    OwnFile::generated("state.json", "next", |view| Some(state::render(view)));
const MANIFEST: OwnFile =
    OwnFile::generated("manifest.json", "next", |view| Some(manifest::render(view)));
const REVISION: OwnFile = OwnFile {
    exists: revision::exists,
    ..OwnFile::generated("spec.revision.md", "regress", revision::render)
};

pub(crate) const LAYOUT: Layout =
    Layout { own_files: &[STATE, MANIFEST, REVISION], ..Layout::PLAIN };
