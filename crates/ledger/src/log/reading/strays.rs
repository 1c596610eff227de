//! Events whose history is not in this checkout, and where that history is.

use std::collections::HashSet;

use planlog_format::{Entry, EventId};
use planlog_store::Folder;

use super::git_lookup::GitLookup;
use super::gone::has_lines_for;
use super::segment_file::SegmentFile;
use super::stored::StoredEvents;
use crate::env::walk;
use crate::error::Result;
use crate::log::trouble::StrayHome;
use crate::log::{Journal, LEDGER, Listing};

/// The untracked events that follow one which is not `known`, with those that follow them in turn.
/// They were written on another branch, and git left their file in place when it switched.
///
/// In a journal of which git tracks nothing, no switch has happened, and so there are none.
pub(super) fn find(
    git_lookup: &GitLookup,
    segments: &[SegmentFile],
    owed: &[Entry],
    known: &HashSet<EventId>,
) -> HashSet<EventId> {
    let follows_unknown = |entry: &Entry| !entry.parents().iter().all(|id| known.contains(id));
    let all = || segments.iter().flat_map(|segment| &segment.content.entries).chain(owed);
    let mut strays = HashSet::new();
    if !all().any(follows_unknown)
        || !segments.iter().any(|segment| git_lookup.tracks(&segment.name))
    {
        return strays;
    }
    let in_git = segments.iter().filter(|segment| git_lookup.tracks(&segment.name));
    let tracked: HashSet<_> = in_git.flat_map(SegmentFile::ids).collect();
    let mut untracked: Vec<_> = all().filter(|entry| !tracked.contains(&entry.id())).collect();
    untracked.sort_by_key(|entry| entry.depth());
    for entry in untracked {
        if follows_unknown(entry) || entry.parents().iter().any(|id| strays.contains(id)) {
            strays.insert(entry.id());
        }
    }
    strays
}

/// Looks for one of the `missing` events on the other branches, and then in the other plans.
pub(super) fn home_of(
    journal: &Journal,
    git_lookup: &GitLookup,
    stored: &StoredEvents,
    missing: &[EventId],
) -> Result<StrayHome> {
    let rows = missing.iter().flat_map(|id| stored.rows_of(*id));
    let segments: HashSet<_> = rows.filter_map(|row| row.segment.as_ref()).collect();
    if !segments.is_empty() {
        for (branch, files) in git_lookup.ask(|git| git.on_unmerged_branches(LEDGER)) {
            if segments.iter().any(|segment| files.contains_key(*segment)) {
                return Ok(StrayHome::Branch(branch));
            }
        }
    }
    let root = &journal.site.checkout.root;
    let mut folders = journal.site.checkout.folders()?;
    folders.sort();
    for (_, path) in folders.into_iter().filter(|(_, path)| path != journal.site.files.path()) {
        let files = Folder::new(path);
        let Ok(segments) = Listing::of(&files).and_then(|listing| listing.read(&files)) else {
            continue;
        };
        let holds = |id: &EventId| segments.iter().any(|(_, bytes)| has_lines_for(bytes, &[*id]));
        if missing.iter().any(holds) {
            return Ok(StrayHome::Folder(walk::name(root, files.path())));
        }
    }
    Ok(StrayHome::Unknown)
}
