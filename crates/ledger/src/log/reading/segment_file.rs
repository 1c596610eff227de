//! One segment during a reading: its lines on disk, and the events that sound copies put back.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{DamagedLine, Entry, EventId, Segment};
use planlog_store::FORMAT_1_SEGMENT;
use planlog_workflow::count;

use super::vouched::VouchedVersions;

/// How many digits of an event's id are in the name of its segment.
const ID_DIGITS_IN_NAME: usize = 16;

/// A segment's file, and the events that it should hold. Mending changes only this value, and never
/// the file.
pub(super) struct SegmentFile {
    pub name: String,
    /// The file's bytes as they are on disk.
    pub bytes: Vec<u8>,
    /// The file's sound lines, and after them the events that a copy has supplied.
    pub content: Segment,
    /// The events that a copy has supplied.
    pub put_back: Vec<EventId>,
    /// The damaged lines that were events, and for which no sound copy has been found yet.
    pub lines_without_copy: Vec<DamagedLine>,
    /// What is wrong with the file apart from damaged lines, such as text that was redacted.
    pub other_problem: Option<String>,
}

impl SegmentFile {
    pub fn new(name: String, bytes: Vec<u8>, content: Segment) -> Self {
        let lines_without_copy =
            content.damaged.iter().filter(|line| line.was_event()).cloned().collect();
        Self { name, bytes, content, put_back: Vec::new(), lines_without_copy, other_problem: None }
    }

    pub fn is_format_1(&self) -> bool {
        self.name == FORMAT_1_SEGMENT
    }

    pub fn ids(&self) -> impl Iterator<Item = EventId> {
        self.content.entries.iter().map(Entry::id)
    }

    /// Each event once, in the version that counts. `redacted` has the versions that replace others.
    pub fn current_entries<'e>(
        &'e self,
        redacted: &'e HashMap<EventId, Entry>,
    ) -> impl Iterator<Item = &'e Entry> {
        let mut listed = HashSet::new();
        let unique = self.content.entries.iter().filter(move |entry| listed.insert(entry.id()));
        unique.map(|entry| redacted.get(&entry.id()).unwrap_or(entry))
    }

    /// The events among `ids` whose lines in this file are damaged and still without a copy.
    pub fn damaged_among(&self, ids: &BTreeSet<EventId>) -> HashSet<EventId> {
        self.lines_without_copy.iter().filter_map(|line| line.identify(ids)).collect()
    }

    /// Whether the file is named for an event that it lacks.
    pub fn lacks_namesake(&self) -> bool {
        let Some(stem) = self.name.strip_suffix(".jsonl") else { return false };
        let Some((_, id)) = stem.split_once('-') else { return false };
        let is_id =
            id.len() == ID_DIGITS_IN_NAME && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id && !self.content.entries.iter().any(|entry| entry.gave_name_to(&self.name))
    }

    /// What is wrong with the file that no copy can put right.
    pub fn unmendable_problem(&self) -> Option<String> {
        if let Some(line) = self.lines_without_copy.first() {
            return Some(describe(line));
        }
        if self.content.entries.is_empty() && self.lacks_namesake() {
            return Some("it holds no event".into());
        }
        None
    }

    /// Why the file must be written again, if it must.
    pub fn mendable_problem(&self) -> Option<String> {
        if let Some(line) = self.content.damaged.first() {
            return Some(describe(line));
        }
        if !self.put_back.is_empty() {
            return Some(format!("it lacks {}", count(self.put_back.len(), "event")));
        }
        if let Some(problem) = &self.other_problem {
            return Some(problem.clone());
        }
        let number = self.content.conflict?;
        Some(format!("line {number} is a merge-conflict marker"))
    }

    /// Takes lost events from another `version` of this segment.
    ///
    /// If the segment `may_be_longer` than its file, and the version has every sound event of the
    /// file, then all of the version's missing events are taken. Otherwise only the events of
    /// damaged lines are.
    pub fn mend_from_version(
        &mut self,
        version: Segment,
        may_be_longer: bool,
        vouched: &VouchedVersions,
        present: &mut HashSet<EventId>,
    ) {
        let version_ids: BTreeSet<_> = version.entries.iter().map(Entry::id).collect();
        let takes_all = may_be_longer && self.ids().all(|id| version_ids.contains(&id));
        let damaged = self.damaged_among(&version_ids);
        let mut lost = version.entries;
        lost.retain(|entry| {
            let is_missing = takes_all && !present.contains(&entry.id());
            vouched.allows(entry) && (is_missing || damaged.contains(&entry.id()))
        });
        if !lost.is_empty() {
            self.restore(lost, present);
        }
    }

    /// Adds copies of the events that the file has `lost`, and strikes off the damaged lines that
    /// those copies account for. `present` gains their ids.
    pub fn restore(&mut self, lost: Vec<Entry>, present: &mut HashSet<EventId>) {
        let ids: BTreeSet<_> = lost.iter().map(Entry::id).collect();
        let mut unmatched = ids.clone();
        self.lines_without_copy.retain(|line| match line.identify(&ids) {
            Some(id) => {
                unmatched.remove(&id);
                false
            }
            None => true,
        });
        // A line can be too damaged to tell which event it was, as after a power cut. Such lines
        // are accounted for if there are enough copies that match no other line.
        if self.lines_without_copy.len() <= unmatched.len() {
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

fn describe(line: &DamagedLine) -> String {
    format!("line {} is damaged: {}", line.number, line.error)
}
