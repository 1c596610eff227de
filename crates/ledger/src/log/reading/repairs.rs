//! What a reading finds out for `rebuild`: each segment as it should be.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use planlog_format::{BlobHash, DamagedLine, Entry, EventId};

use super::Reading;
use super::segment_file::SegmentFile;
use crate::error::Error;
use crate::log::{Trouble, segment_path};

/// What `rebuild` needs in order to put a journal right.
#[derive(Default)]
pub(crate) struct Repairs {
    /// The damaged segments that sound copies can make whole.
    pub damaged: Vec<Rewrite>,
    /// The segments that can be written only by leaving out their damaged lines.
    pub unreadable: Vec<Rewrite>,
    /// The lost segments. If a rewrite has no entries, the only copy is in git's index.
    pub lost: Vec<Rewrite>,
    /// The segments of a plan that git has taken away whole.
    pub departed: Vec<Rewrite>,
    /// The blobs of format 1 whose files must be written again.
    pub removed_blob_files: Vec<BlobHash>,
    /// The blobs of format 1 whose files must be deleted, because they hold redacted text.
    pub redacted_blob_files: Vec<BlobHash>,
    /// The events that no copy has, and that have not yet been accepted as a gap.
    pub missing_events: BTreeSet<EventId>,
    /// The blobs that no copy has, and that have not yet been accepted as a gap.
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
    /// The segment's file name.
    pub segment: String,
    /// Every event that the segment should hold.
    pub entries: Vec<Entry>,
    /// The ids of the `entries` that the file lacks.
    pub put_back: Vec<EventId>,
    /// The file's lines that are neither events nor blobs, and would be overwritten.
    pub junk: Vec<u8>,
    /// Whether the file is to end with a fence, if it is the journal of format 1.
    pub has_fence: bool,
}

impl Reading<'_> {
    /// Reports each segment whose file is not as it should be, and notes how to write it again.
    pub(super) fn list_damage(&mut self) {
        self.mark_unredacted_segments();
        for segment in &self.segments {
            let rewrite =
                || rewrite_of(segment, segment.current_entries(&self.redacted).cloned().collect());
            if let Some(problem) = segment.unmendable_problem() {
                self.trouble.push(Trouble::Unreadable { segment: segment.name.clone(), problem });
                self.repairs.unreadable.push(rewrite());
                let ids = segment.lines_without_copy.iter().filter_map(DamagedLine::stated_id);
                self.repairs.missing_events.extend(ids);
            } else if let Some(problem) = segment.mendable_problem() {
                let has_copy = !segment.put_back.is_empty() || segment.other_problem.is_some();
                let file = segment_path(&segment.name);
                self.trouble.push(Trouble::Damaged { file, problem, has_copy });
                self.repairs.damaged.push(rewrite());
            }
        }
    }

    /// Marks the segments that hold a version of an event which still shows redacted text.
    fn mark_unredacted_segments(&mut self) {
        let with_rival: HashSet<_> = self.repairs.rivals.iter().map(Entry::id).collect();
        for segment in &mut self.segments {
            let shows_redacted_text = segment.content.entries.iter().any(|entry| {
                let current = self.redacted.get(&entry.id());
                let is_replaced = current.is_some_and(|current| current.hash() != entry.hash());
                is_replaced || with_rival.contains(&entry.id())
            });
            if shows_redacted_text {
                segment.other_problem = Some("it holds text that has been redacted".into());
            }
        }
    }
}

/// How to write `file` again so that it holds `entries`.
pub(super) fn rewrite_of(file: &SegmentFile, entries: Vec<Entry>) -> Rewrite {
    let damaged: HashSet<_> = file.content.damaged.iter().map(|line| line.number).collect();
    let mut junk = Vec::new();
    for (number, line) in (1..).zip(file.bytes.split_inclusive(|byte| *byte == b'\n')) {
        if damaged.contains(&number) {
            junk.extend_from_slice(line);
        }
    }
    Rewrite {
        segment: file.name.clone(),
        entries,
        put_back: file.put_back.clone(),
        junk,
        has_fence: file.content.has_fence,
    }
}
