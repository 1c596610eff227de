//! Checks that a journal has the blobs that its events name, and takes those blobs into the store.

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
    /// The blobs that the store has and no file of the journal has.
    pub removed: Vec<BlobHash>,
    /// The part of `removed` that belongs in files of their own, as format 1 has them.
    pub removed_files: Vec<BlobHash>,
    /// The redacted blobs that still have such a file.
    pub redacted_files: Vec<BlobHash>,
    /// The blobs that no copy has.
    pub missing: Vec<BlobHash>,
}

/// Gives the store every blob of `plan` that can be found, and marks the segments that lack one.
pub(super) fn record_outside_edits(
    journal: &Journal,
    git_lookup: &GitLookup,
    segments: &mut [SegmentFile],
    plan: &Plan,
    events: &[Event],
) -> Result<BlobFaults> {
    let store = journal.session.store;
    let files = &journal.site.files;
    let mut faults = BlobFaults::default();
    let mut in_segments = take_blobs_out(segments, plan);
    for &hash in plan.redacted.keys() {
        if files.stamp(&old_blob_path(hash)).is_some() {
            faults.redacted_files.push(hash);
        }
    }

    for (&hash, &is_private) in &plan.blobs {
        let in_journal = in_segments.remove(&hash).or_else(|| old_blob(files, hash));
        let mut is_stored = store.blob(hash)?.is_some();
        // A private blob belongs in no segment.
        let lacking_segment = if in_journal.is_none() && !is_private {
            segment_naming(segments, events, plan, hash)
        } else {
            None
        };
        if !is_stored {
            let copy = in_journal
                .or_else(|| in_document(files, plan, hash))
                .or_else(|| in_git(git_lookup, &segments[lacking_segment?], hash));
            if let Some(bytes) = copy {
                store.put_blob(hash, &bytes)?;
                is_stored = true;
            }
        }
        let Some(index) = lacking_segment else { continue };
        if is_stored {
            faults.note_removed(hash, &mut segments[index]);
        } else {
            faults.missing.push(hash);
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

impl BlobFaults {
    /// Notes that `segment` lacks a blob which the store has.
    fn note_removed(&mut self, hash: BlobHash, segment: &mut SegmentFile) {
        self.removed.push(hash);
        if segment.is_format_1() {
            self.removed_files.push(hash);
        } else {
            let problem = "it lacks a recorded version of a document";
            segment.other_problem.get_or_insert(problem.into());
        }
    }
}

/// Moves the blobs out of `segments`. A redacted blob is dropped, and its segment is marked.
fn take_blobs_out(segments: &mut [SegmentFile], plan: &Plan) -> HashMap<BlobHash, Vec<u8>> {
    let mut blobs = HashMap::new();
    for segment in segments {
        for blob in std::mem::take(&mut segment.content.blobs) {
            if plan.redacted.contains_key(&blob.hash) {
                segment.other_problem = Some("it holds text that has been redacted".into());
            } else {
                blobs.insert(blob.hash, blob.bytes);
            }
        }
    }
    blobs
}

/// The index of the first segment that should carry this blob, because one of its events names the
/// blob and not as private. Absent if only owed events name it.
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

/// Looks for a blob in what git has staged for `segment`, and then in what it has committed.
fn in_git(git_lookup: &GitLookup, segment: &SegmentFile, hash: BlobHash) -> Option<Vec<u8>> {
    if segment.is_format_1() {
        let file = old_blob_path(hash);
        let is_blob = |bytes: &Vec<u8>| BlobHash::of(bytes) == hash;
        let staged = git_lookup.staged(&file).into_iter().find(is_blob);
        return staged.or_else(|| git_lookup.committed(&file).into_iter().find(is_blob));
    }
    let file = segment_path(&segment.name);
    let search = |bytes: &Vec<u8>| blob_in_segment(bytes, hash);
    let staged = git_lookup.staged(&file).iter().find_map(search);
    staged.or_else(|| git_lookup.committed(&file).iter().find_map(search))
}

/// A document that is still as it was recorded is a copy of its blob.
fn in_document(files: &Folder, plan: &Plan, hash: BlobHash) -> Option<Vec<u8>> {
    let (name, _) = plan.documents.iter().find(|(_, (version, _))| version.blob == hash)?;
    files.read_document(name.as_str()).ok()?.filter(|bytes| BlobHash::of(bytes) == hash)
}
