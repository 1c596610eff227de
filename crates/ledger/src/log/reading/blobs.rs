//! Whether a journal has the blobs that its events name, and taking them into the store.

use std::collections::{HashMap, HashSet};

use planlog_format::{BlobHash, EventId};
use planlog_store::Folder;
use planlog_workflow::{Action, Event, Plan};

use super::git_lookup::GitLookup;
use super::segment_file::SegmentFile;
use crate::error::Result;
use crate::log::blobs::{blob_in_segment, old_blob};
use crate::log::{Journal, last_replacement, old_blob_path, segment_path};

/// How a journal's blobs differ from those that its events name.
#[derive(Default)]
pub(super) struct BlobFaults {
    /// The store has these, and no file has.
    pub removed: Vec<BlobHash>,
    /// Those of them that belong in files of their own, as format 1 has them.
    pub removed_files: Vec<BlobHash>,
    /// Such files that hold text which was redacted.
    pub redacted_files: Vec<BlobHash>,
    /// No copy has these.
    pub missing: Vec<BlobHash>,
}

/// Gives the store every blob of `plan` that can be found, and marks the segments that lack one.
pub(super) fn take_in(
    journal: &Journal,
    git_lookup: &GitLookup,
    segments: &mut [SegmentFile],
    plan: &Plan,
    events: &[Event],
) -> Result<BlobFaults> {
    let (store, files) = (journal.session.store, &journal.site.files);
    let mut faults = BlobFaults::default();
    let mut in_segments = HashMap::new();
    for segment in segments.iter_mut() {
        for blob in std::mem::take(&mut segment.content.blobs) {
            if plan.redacted.contains_key(&blob.hash) {
                segment.other_problem = Some("it holds text that has been redacted".into());
            } else {
                in_segments.insert(blob.hash, blob.bytes);
            }
        }
    }
    let has_file = |hash: &&BlobHash| files.stamp(&old_blob_path(**hash)).is_some();
    faults.redacted_files = plan.redacted.keys().filter(has_file).copied().collect();

    for (&hash, &is_private) in &plan.blobs {
        let in_journal = in_segments.remove(&hash).or_else(|| old_blob(files, hash));
        let mut is_stored = store.blob(hash)?.is_some();
        let owner = match in_journal {
            None if !is_private => segment_naming(segments, events, plan, hash),
            _ => None,
        };
        if !is_stored {
            let from_git = || in_git(git_lookup, &segments[owner?], hash);
            if let Some(bytes) =
                in_journal.or_else(|| in_document(files, plan, hash)).or_else(from_git)
            {
                store.put_blob(hash, &bytes)?;
                is_stored = true;
            }
        }
        let Some(owner) = owner else { continue };
        if !is_stored {
            faults.missing.push(hash);
            continue;
        }
        faults.removed.push(hash);
        if segments[owner].is_format_1() {
            faults.removed_files.push(hash);
        } else {
            let problem = "it lacks a recorded version of a document";
            segments[owner].other_problem.get_or_insert(problem.into());
        }
    }
    // The rest belong to events that do not count now, and are needed if those are ever put back.
    for (hash, bytes) in in_segments {
        if store.blob(hash)?.is_none() {
            store.put_blob(hash, &bytes)?;
        }
    }
    Ok(faults)
}

/// The first segment with an event that shares this blob. Events that are still owed have none.
fn segment_naming(
    segments: &[SegmentFile],
    events: &[Event],
    plan: &Plan,
    hash: BlobHash,
) -> Option<usize> {
    let names_it = |event: &&Event| {
        let mut versions = event.action().into_iter().flat_map(Action::versions);
        versions.any(|version| {
            !version.private && last_replacement(&plan.redacted, version.blob) == hash
        })
    };
    let naming: HashSet<EventId> = events.iter().filter(names_it).map(Event::id).collect();
    segments.iter().position(|segment| segment.ids().any(|id| naming.contains(&id)))
}

fn in_git(git_lookup: &GitLookup, segment: &SegmentFile, hash: BlobHash) -> Option<Vec<u8>> {
    let file =
        if segment.is_format_1() { old_blob_path(hash) } else { segment_path(&segment.name) };
    let find = |bytes: Vec<u8>| {
        if segment.is_format_1() {
            (BlobHash::of(&bytes) == hash).then_some(bytes)
        } else {
            blob_in_segment(&bytes, hash)
        }
    };
    let staged = git_lookup.staged(&file).into_iter().find_map(find);
    staged.or_else(|| git_lookup.committed(&file).into_iter().find_map(find))
}

/// A document that is still as it was recorded is a copy of its blob.
fn in_document(files: &Folder, plan: &Plan, hash: BlobHash) -> Option<Vec<u8>> {
    let (name, _) = plan.documents.iter().find(|(_, (version, _))| version.blob == hash)?;
    files.read_document(name.as_str()).ok()?.filter(|bytes| BlobHash::of(bytes) == hash)
}
