//! One segment during a reading: its lines on disk, and the events that sound copies put back.

use std::collections::{BTreeSet, HashSet};

use planlog_format::{DamagedLine, Entry, EventId, Segment};
use planlog_store::FORMAT_1_SEGMENT;
use planlog_workflow::count;

use super::vouched::VouchedVersions;

/// A segment as it is on disk, and then as it should be.
pub(super) struct SegmentFile {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Its sound lines, and after them those that a copy has supplied.
    pub content: Segment,
    /// The events that a copy has supplied.
    pub put_back: Vec<EventId>,
    /// The damaged lines of events of which no copy is known.
    pub lines_without_copy: Vec<DamagedLine>,
    /// What is wrong with it besides its lines, such as text that was redacted.
    pub other_problem: Option<String>,
}

impl SegmentFile {
    pub fn new(name: String, bytes: Vec<u8>, content: Segment) -> Self {
        let lines_without_copy =
            content.damaged.iter().filter(|l| l.was_event()).cloned().collect();
        Self { name, bytes, content, put_back: Vec::new(), lines_without_copy, other_problem: None }
    }

    pub fn is_format_1(&self) -> bool {
        self.name == FORMAT_1_SEGMENT
    }

    pub fn ids(&self) -> impl Iterator<Item = EventId> {
        self.content.entries.iter().map(Entry::id)
    }

    /// Whether it is named for an event that it lacks.
    pub fn lacks_namesake(&self) -> bool {
        let id = self.name.strip_suffix(".jsonl").and_then(|stem| Some(stem.split_once('-')?.1));
        let is_id = |id: &str| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        id.is_some_and(is_id) && !self.content.entries.iter().any(|e| e.gave_name_to(&self.name))
    }

    /// Why it cannot be mended.
    pub fn unmendable_problem(&self) -> Option<String> {
        match self.lines_without_copy.first() {
            Some(line) => Some(format!("line {} is damaged: {}", line.number, line.error)),
            None if self.content.entries.is_empty() && self.lacks_namesake() => {
                Some("it holds no event".into())
            }
            None => None,
        }
    }

    /// Why it must be written again.
    pub fn mendable_problem(&self) -> Option<String> {
        if let Some(line) = self.content.damaged.first() {
            return Some(format!("line {} is damaged: {}", line.number, line.error));
        }
        if !self.put_back.is_empty() {
            return Some(format!("it lacks {}", count(self.put_back.len(), "event")));
        }
        let conflict = self.content.conflict;
        let conflict = conflict.map(|number| format!("line {number} is a merge-conflict marker"));
        self.other_problem.clone().or(conflict)
    }

    /// Takes the events that it has lost, and strikes off the damaged lines that they account for.
    pub fn restore(&mut self, lost: Vec<Entry>, present: &mut HashSet<EventId>) {
        let ids: BTreeSet<_> = lost.iter().map(Entry::id).collect();
        let mut unclaimed = ids.clone();
        self.lines_without_copy.retain(|line| match line.identify(&ids) {
            Some(id) => {
                unclaimed.remove(&id);
                false
            }
            None => true,
        });
        // A line can be too damaged to tell which event it was, as after a power cut.
        if self.lines_without_copy.len() <= unclaimed.len() {
            self.lines_without_copy.clear();
        }
        for entry in lost {
            if present.insert(entry.id()) {
                self.put_back.push(entry.id());
                self.content.entries.push(entry);
            }
        }
    }
}

/// Mends a segment from another version of it. All of a version that has every sound line of the
/// file is believed if it `may_be_longer`. Of any other, only the damaged lines' events are taken.
pub(super) fn mend_from_version(
    segment: &mut SegmentFile,
    version: Segment,
    may_be_longer: bool,
    vouched: &VouchedVersions,
    present: &mut HashSet<EventId>,
) {
    let theirs: BTreeSet<_> = version.entries.iter().map(Entry::id).collect();
    let is_whole = may_be_longer && segment.ids().all(|id| theirs.contains(&id));
    let named: HashSet<_> =
        segment.lines_without_copy.iter().filter_map(|line| line.identify(&theirs)).collect();
    let mut lost = version.entries;
    lost.retain(|entry| {
        let is_missing = is_whole && !present.contains(&entry.id());
        vouched.allows(entry) && (is_missing || named.contains(&entry.id()))
    });
    if !lost.is_empty() {
        segment.restore(lost, present);
    }
}
