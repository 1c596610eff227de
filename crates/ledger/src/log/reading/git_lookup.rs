//! The questions that one reading of a journal puts to git.

use std::cell::{OnceCell, RefCell};

use planlog_format::Timestamp;
use planlog_store::FORMAT_1_SEGMENT;

use super::segment_file::SegmentFile;
use crate::env::git::{GitFolder, Index, Versions, file_name};
use crate::error::{Error, Result};
use crate::log::{Journal, LEDGER, segment_path};

/// How many of a file's versions are tried, newest first.
const VERSIONS_TRIED: usize = 32;

/// Git's answers during one reading of a journal. A question that fails is answered as if git had
/// nothing, which leaves the trouble standing, and the failure is kept to be reported.
pub(super) struct GitLookup<'j> {
    journal: &'j Journal<'j>,
    /// When the plan began, if that is known. No earlier commit can hold any of the journal.
    since: Option<Timestamp>,
    /// The committed versions of the files of all plans in the checkout.
    history: OnceCell<Versions>,
    /// The committed versions of the files in this journal's own folder.
    own_history: OnceCell<Versions>,
    /// The first question that git failed to answer.
    failure: RefCell<Option<Error>>,
}

impl<'j> GitLookup<'j> {
    pub fn new(journal: &'j Journal<'j>, since: Option<Timestamp>) -> Self {
        Self {
            journal,
            since,
            history: OnceCell::new(),
            own_history: OnceCell::new(),
            failure: RefCell::new(None),
        }
    }

    /// Git's answer to `question`. It is empty if git fails, or if the plan is in no working tree.
    pub fn ask<T: Default>(&self, question: impl FnOnce(&GitFolder) -> Result<T>) -> T {
        let answer = self.journal.git().and_then(|git| git.map(question).transpose());
        self.note_failure(answer).unwrap_or_default()
    }

    /// The first failure of git during the reading.
    pub fn into_failure(self) -> Option<Error> {
        self.failure.into_inner()
    }

    pub fn index(&self) -> Option<&'j Index> {
        self.note_failure(self.journal.index())
    }

    fn note_failure<T>(&self, answer: Result<Option<T>>) -> Option<T> {
        answer.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            None
        })
    }

    pub fn tracks(&self, segment: &str) -> bool {
        self.index().is_some_and(|index| index.tracks(&segment_path(segment)))
    }

    /// Whether git has ever been given just these bytes as this segment.
    pub fn has_version(&self, segment: &SegmentFile) -> bool {
        self.ask(|git| git.has_bytes(&segment_path(&segment.name), &segment.bytes))
    }

    /// The staged versions of a file, if the file has been changed since it was staged.
    pub fn staged(&self, file: &str) -> Vec<Vec<u8>> {
        match self.index() {
            Some(index) if index.is_modified(file) => self.contents(index.objects(file)),
            _ => Vec::new(),
        }
    }

    /// The versions that commits have had of a file in the journal, newest first, apart from those
    /// that are staged.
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
        let mut objects = history.of(file_name(file)).to_vec();
        if let Some(index) = self.index() {
            objects.retain(|object| !index.objects(file).contains(object));
        }
        objects.truncate(VERSIONS_TRIED);
        self.contents(&objects)
    }

    /// Whether a commit has changed this segment. Only `verify` and `rebuild` take the time to ask,
    /// and for other commands the answer is no.
    pub fn was_changed_in_git(&self, segment: &str) -> bool {
        let session = self.journal.session;
        if !session.searches_history.get() {
            return false;
        }
        let changed = session.changed_segments.get_or_init(|| {
            self.ask(|git| {
                let roots = self.root_paths(git);
                let patterns: Vec<_> = roots.iter().map(|root| format!("{root}/*.jsonl")).collect();
                git.ever_modified(&patterns)
            })
        });
        changed.contains(segment)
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

    /// The bytes of those `objects` that the clone has.
    pub fn contents(&self, objects: &[String]) -> Vec<Vec<u8>> {
        self.ask(|git| git.git().contents(objects)).into_iter().flatten().collect()
    }
}
