//! What a reading finds out for `rebuild`: each segment as it should be.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use planlog_format::{BlobHash, Entry, EventId};

use super::Reading;
use super::segment_file::SegmentFile;
use crate::error::Error;
use crate::log::{Trouble, segment_path};

/// What `rebuild` needs in order to put a journal right.
#[derive(Default)]
pub(crate) struct Repairs {
    pub damaged: Vec<Rewrite>,
    /// These can only be written without their damaged lines.
    pub unreadable: Vec<Rewrite>,
    /// With no entries, the only copy is the one in git's index.
    pub lost: Vec<Rewrite>,
    /// The segments of a plan that git has taken away whole.
    pub departed: Vec<Rewrite>,
    /// Blobs of format 1 whose files must be written, and those whose files must go.
    pub removed_blob_files: Vec<BlobHash>,
    pub redacted_blob_files: Vec<BlobHash>,
    /// What the journal lacks for good, and has not yet been accepted as a gap.
    pub missing_events: BTreeSet<EventId>,
    pub missing_blobs: Vec<BlobHash>,
    /// Versions of events that count, in which another clone has redacted something else.
    pub rivals: Vec<Entry>,
    /// The events of each other plan in the folder, in replay order, by its origin.
    pub other_plans: BTreeMap<EventId, Vec<Entry>>,
    /// The events that are lost or stray.
    pub left_out: Vec<Entry>,
    /// A question that git failed to answer. The trouble may then be less than it seems.
    pub git_failure: Option<Error>,
}

/// A segment as it should be.
pub(crate) struct Rewrite {
    pub segment: String,
    pub entries: Vec<Entry>,
    /// Those of them that its file lacks.
    pub put_back: Vec<EventId>,
    /// The file's lines that are neither events nor blobs, and would be overwritten.
    pub junk: Vec<u8>,
    pub has_fence: bool,
}

impl Reading<'_> {
    pub(super) fn list_damage(&mut self) {
        let redacted = &self.redacted;
        let has_rival: HashSet<_> = self.repairs.rivals.iter().map(Entry::id).collect();
        for segment in &mut self.segments {
            let is_outdated = |entry: &Entry| {
                let current = redacted.get(&entry.id());
                current.is_some_and(|it| it.hash() != entry.hash())
                    || has_rival.contains(&entry.id())
            };
            if segment.content.entries.iter().any(is_outdated) {
                segment.other_problem = Some("it holds text that has been redacted".into());
            }
            let as_it_should_be = || {
                let mut placed = HashSet::new();
                let entries = segment.content.entries.iter().filter(|e| placed.insert(e.id()));
                let current = entries.map(|e| redacted.get(&e.id()).unwrap_or(e).clone());
                rewrite_of(segment, current.collect())
            };
            if let Some(problem) = segment.unmendable_problem() {
                self.trouble.push(Trouble::Unreadable { segment: segment.name.clone(), problem });
                self.repairs.unreadable.push(as_it_should_be());
                let stated = segment.lines_without_copy.iter().filter_map(|line| line.stated_id());
                self.repairs.missing_events.extend(stated);
            } else if let Some(problem) = segment.mendable_problem() {
                let has_copy = !segment.put_back.is_empty() || segment.other_problem.is_some();
                let file = segment_path(&segment.name);
                self.trouble.push(Trouble::Damaged { file, problem, has_copy });
                self.repairs.damaged.push(as_it_should_be());
            }
        }
    }
}

pub(super) fn rewrite_of(file: &SegmentFile, entries: Vec<Entry>) -> Rewrite {
    let damaged: HashSet<_> = file.content.damaged.iter().map(|line| line.number).collect();
    let lines = (1..).zip(file.bytes.split_inclusive(|byte| *byte == b'\n'));
    let junk = lines.filter(|(number, _)| damaged.contains(number)).flat_map(|(_, line)| line);
    Rewrite {
        segment: file.name.clone(),
        entries,
        put_back: file.put_back.clone(),
        junk: junk.copied().collect(),
        has_fence: file.content.has_fence,
    }
}
