//! Finds stray events, whose history is not in this checkout, and looks for where that history is.

use std::collections::HashSet;

use planlog_format::{Entry, EventId};
use planlog_store::Folder;

use super::entries_of;
use super::git_lookup::GitLookup;
use super::gone::has_lines_for;
use super::segment_file::SegmentFile;
use super::stored::StoredEvents;
use crate::env::walk;
use crate::error::Result;
use crate::log::trouble::StrayHome;
use crate::log::{Journal, LEDGER, Listing};

/// The untracked events that follow an event which is not `known`, and their descendants. They were
/// written on another branch, and git left their file in place when it switched.
///
/// A journal of which git tracks nothing has been through no switch, and so has no strays.
pub(super) fn find(
    git_lookup: &GitLookup,
    segments: &[SegmentFile],
    owed: &[Entry],
    known: &HashSet<EventId>,
) -> HashSet<EventId> {
    let follows_unknown = |entry: &Entry| !entry.parents().iter().all(|id| known.contains(id));
    let all = || entries_of(segments, owed);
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
    if let Some(branch) = branch_with_any(git_lookup, stored, missing) {
        return Ok(StrayHome::Branch(branch));
    }
    if let Some(folder) = other_plan_with_any(journal, missing)? {
        return Ok(StrayHome::Folder(folder));
    }
    Ok(StrayHome::Unknown)
}

/// The first unmerged branch that has a segment in which the store has seen any of `events`.
fn branch_with_any(
    git_lookup: &GitLookup,
    stored: &StoredEvents,
    events: &[EventId],
) -> Option<String> {
    let rows = events.iter().flat_map(|id| stored.rows_of(*id));
    let segments: HashSet<_> = rows.filter_map(|row| row.segment.as_ref()).collect();
    if segments.is_empty() {
        return None;
    }
    for branch in git_lookup.ask(|git| git.on_unmerged_branches(LEDGER)) {
        if segments.iter().any(|segment| branch.files.contains_key(*segment)) {
            return Some(branch.name);
        }
    }
    None
}

/// The folder of the first other plan that has any of `events`, from the top of the checkout.
fn other_plan_with_any(journal: &Journal, events: &[EventId]) -> Result<Option<String>> {
    let checkout = &journal.site.checkout;
    let mut folders = checkout.folders()?;
    folders.sort();
    for (_, path) in folders {
        if path == journal.site.files.path() {
            continue;
        }
        let files = Folder::new(path);
        let Ok(segments) = Listing::of(&files).and_then(|listing| listing.read(&files)) else {
            continue;
        };
        let holds = |id: &EventId| segments.iter().any(|(_, bytes)| has_lines_for(bytes, &[*id]));
        if events.iter().any(holds) {
            return Ok(Some(walk::name(&checkout.root, files.path())));
        }
    }
    Ok(None)
}
