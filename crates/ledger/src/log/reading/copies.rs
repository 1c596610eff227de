//! Sound copies of damaged lines: the store's, or else git's.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{BlobHash, DamagedLine, Entry, EventId, Redaction, Segment, Timestamp};
use planlog_store::{EventRow, FORMAT_1_SEGMENT};
use planlog_workflow::count;

use crate::env::git::{GitFolder, Index, Versions};
use crate::error::{Error, Result};
use crate::log::{Journal, LEDGER, segment_path};

/// How many of a file's versions are tried, newest first.
const VERSIONS_TRIED: usize = 32;

/// A segment as it is on disk, and then as it should be.
pub(super) struct Mended {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Its sound lines, and after them those that a copy has supplied.
    pub content: Segment,
    /// The events that a copy has supplied.
    pub put_back: Vec<EventId>,
    /// The damaged lines of events of which no copy is known.
    pub unexplained: Vec<DamagedLine>,
    /// What is wrong with it besides its lines, such as text that was redacted.
    pub other_problem: Option<String>,
}

impl Mended {
    pub fn new(name: String, bytes: Vec<u8>, content: Segment) -> Self {
        let unexplained = content.damaged.iter().filter(|l| l.was_event()).cloned().collect();
        Self { name, bytes, content, put_back: Vec::new(), unexplained, other_problem: None }
    }

    pub fn is_old(&self) -> bool {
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
    pub fn loss(&self) -> Option<String> {
        match self.unexplained.first() {
            Some(line) => Some(format!("line {} is damaged: {}", line.number, line.error)),
            None if self.content.entries.is_empty() && self.lacks_namesake() => {
                Some("it holds no event".into())
            }
            None => None,
        }
    }

    /// Why it must be written again.
    pub fn problem(&self) -> Option<String> {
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
        self.unexplained.retain(|line| match line.identify(&ids) {
            Some(id) => {
                unclaimed.remove(&id);
                false
            }
            None => true,
        });
        // A line can be too damaged to tell which event it was, as after a power cut.
        if self.unexplained.len() <= unclaimed.len() {
            self.unexplained.clear();
        }
        for entry in lost {
            if present.insert(entry.id()) {
                self.put_back.push(entry.id());
                self.content.entries.push(entry);
            }
        }
    }
}

/// The versions that the journal's redactions vouch for.
#[derive(Default)]
pub(super) struct Vouched {
    pub hashes: HashMap<EventId, Vec<EventId>>,
    pub blobs: HashSet<BlobHash>,
    /// The redactions' own lines.
    lines: String,
}

impl Vouched {
    pub fn by<'e>(entries: impl Iterator<Item = &'e Entry>) -> Self {
        let mut vouched = Self::default();
        for entry in entries {
            let Some(redaction) = Redaction::of(entry) else { continue };
            vouched.lines += &entry.line();
            vouched.blobs.extend(redaction.blobs.into_values());
            for (id, hash) in redaction.events {
                vouched.hashes.entry(id).or_default().push(hash);
            }
        }
        vouched
    }

    pub fn covers(&self, entry: &Entry) -> bool {
        self.hashes.get(&entry.id()).is_some_and(|hashes| hashes.contains(&entry.hash()))
    }

    /// Whether this version may count: it is vouched for, or its event was never redacted.
    fn allows(&self, entry: &Entry) -> bool {
        !self.hashes.contains_key(&entry.id()) || self.covers(entry)
    }

    /// Reads another version of one of the journal's segments.
    pub fn parse(&self, bytes: &[u8]) -> Segment {
        Segment::parse_all(&[bytes, self.lines.as_bytes()]).swap_remove(0)
    }
}

/// Every event that the store has under one name.
pub(super) struct Stored {
    pub rows: Vec<EventRow>,
    by_id: HashMap<EventId, Vec<usize>>,
    by_segment: HashMap<String, Vec<usize>>,
}

impl Stored {
    pub fn new(rows: Vec<EventRow>) -> Self {
        let (mut by_id, mut by_segment) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, row) in rows.iter().enumerate() {
            by_id.entry(row.entry.id()).or_default().push(index);
            let Some(segment) = &row.segment else { continue };
            match by_segment.get_mut(segment) {
                Some(indexes) => indexes.push(index),
                None => _ = by_segment.insert(segment.clone(), vec![index]),
            }
        }
        Self { rows, by_id, by_segment }
    }

    pub fn rows_of(&self, id: EventId) -> impl DoubleEndedIterator<Item = &EventRow> {
        self.by_id.get(&id).into_iter().flatten().map(|index| &self.rows[*index])
    }

    /// The version of an event to put back. A redacted one comes before the original, so that no
    /// secret returns.
    pub fn copy_of(&self, id: EventId, vouched: &Vouched) -> Option<Entry> {
        let versions = self.rows_of(id).map(|row| &row.entry);
        versions.max_by_key(|entry| (vouched.covers(entry), entry.is_replacement())).cloned()
    }

    /// The events that a segment has had, in the order of arrival. For the journal of format 1,
    /// those are the ones that lead to `heads`.
    pub fn ids_in(&self, segment: &str, heads: &[EventId]) -> Vec<EventId> {
        let indexes = self.by_segment.get(segment).into_iter().flatten();
        let mut ids: Vec<_> = indexes.map(|index| self.rows[*index].entry.id()).collect();
        let mut wanted: HashSet<_> = if segment == FORMAT_1_SEGMENT {
            self.ancestry(heads)
        } else {
            ids.iter().copied().collect()
        };
        ids.retain(|id| wanted.remove(id));
        ids
    }

    fn ancestry(&self, heads: &[EventId]) -> HashSet<EventId> {
        let (mut found, mut next) = (HashSet::new(), heads.to_vec());
        while let Some(id) = next.pop() {
            if found.insert(id)
                && let Some(row) = self.rows_of(id).next()
            {
                next.extend(row.entry.parents());
            }
        }
        found
    }

    pub fn ids(&self) -> BTreeSet<EventId> {
        self.by_id.keys().copied().collect()
    }
}

/// Git's answers during one reading of a journal. A question that fails is answered as if git had
/// nothing, which leaves the trouble standing, and the failure is kept to be reported.
pub(super) struct Asker<'j> {
    journal: &'j Journal<'j>,
    /// No commit before this can hold any of the journal.
    pub since: Option<Timestamp>,
    history: OnceCell<Versions>,
    own_history: OnceCell<Versions>,
    pub failure: RefCell<Option<Error>>,
}

impl<'j> Asker<'j> {
    pub fn new(journal: &'j Journal<'j>, since: Option<Timestamp>) -> Self {
        Self {
            journal,
            since,
            history: OnceCell::new(),
            own_history: OnceCell::new(),
            failure: RefCell::new(None),
        }
    }

    pub fn ask<T: Default>(&self, question: impl FnOnce(&GitFolder) -> Result<T>) -> T {
        let answer = self.journal.git().and_then(|git| git.map(question).transpose());
        self.or_nothing(answer).unwrap_or_default()
    }

    pub fn index(&self) -> Option<&'j Index> {
        self.or_nothing(self.journal.index())
    }

    fn or_nothing<T>(&self, answer: Result<Option<T>>) -> Option<T> {
        answer.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            None
        })
    }

    pub fn tracks(&self, segment: &str) -> bool {
        self.index().is_some_and(|index| index.tracks(&segment_path(segment)))
    }

    /// Whether git has ever been given just these bytes as this segment.
    pub fn has_version(&self, segment: &Mended) -> bool {
        self.ask(|git| git.has_bytes(&segment_path(&segment.name), &segment.bytes))
    }

    /// The staged bytes of a file that has been changed since.
    pub fn staged(&self, file: &str) -> Vec<Vec<u8>> {
        match self.index() {
            Some(index) if index.is_modified(file) => self.contents(index.objects(file)),
            _ => Vec::new(),
        }
    }

    /// What commits have had in a file of the journal, other than what it holds now.
    pub fn committed(&self, file: &str) -> Vec<Vec<u8>> {
        // A segment's name is its own in any folder, so it is found after a rename too. The name of
        // format 1's journal is not.
        let history = if file == segment_path(FORMAT_1_SEGMENT) {
            let ask = || self.ask(|git| git.versions(&[git.path_of(LEDGER)], self.since));
            self.own_history.get_or_init(ask)
        } else {
            self.history
                .get_or_init(|| self.ask(|git| git.versions(&self.root_paths(git), self.since)))
        };
        let mut objects = history.of(file.rsplit('/').next().unwrap_or(file)).to_vec();
        if let Some(index) = self.index() {
            objects.retain(|object| !index.objects(file).contains(object));
        }
        objects.truncate(VERSIONS_TRIED);
        self.contents(&objects)
    }

    /// Whether a commit has changed this segment. Only `verify` and `rebuild` take the time to ask.
    pub fn was_changed_in_git(&self, segment: &str) -> bool {
        let session = self.journal.session;
        let ask = |git: &GitFolder| {
            let patterns: Vec<_> =
                self.root_paths(git).iter().map(|it| format!("{it}/*.jsonl")).collect();
            git.ever_modified(&patterns)
        };
        session.searches_history.get()
            && session.changed_segments.get_or_init(|| self.ask(ask)).contains(segment)
    }

    /// The folders that hold this checkout's plans, as git names them.
    fn root_paths(&self, git: &GitFolder) -> Vec<String> {
        let site = &self.journal.site;
        match git.path.strip_suffix(&site.root.folder(site.name.as_str())) {
            Some(above) => {
                site.checkout.roots.iter().map(|root| format!("{above}{}", root.path)).collect()
            }
            None => vec![git.path_of(LEDGER)],
        }
    }

    pub fn contents(&self, objects: &[String]) -> Vec<Vec<u8>> {
        self.ask(|git| git.git().contents(objects)).into_iter().flatten().collect()
    }
}

/// Mends a segment from another version of it. All of a version that has every sound line of the
/// file is believed if it `may_be_longer`. Of any other, only the damaged lines' events are taken.
pub(super) fn take_from(
    segment: &mut Mended,
    version: Segment,
    may_be_longer: bool,
    vouched: &Vouched,
    present: &mut HashSet<EventId>,
) {
    let theirs: BTreeSet<_> = version.entries.iter().map(Entry::id).collect();
    let is_whole = may_be_longer && segment.ids().all(|id| theirs.contains(&id));
    let named: HashSet<_> =
        segment.unexplained.iter().filter_map(|line| line.identify(&theirs)).collect();
    let mut lost = version.entries;
    lost.retain(|entry| {
        let is_missing = is_whole && !present.contains(&entry.id());
        vouched.allows(entry) && (is_missing || named.contains(&entry.id()))
    });
    if !lost.is_empty() {
        segment.restore(lost, present);
    }
}
