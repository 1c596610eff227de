//! The questions that one reading of a journal puts to git.

use std::cell::{OnceCell, RefCell};

use planlog_format::Timestamp;
use planlog_store::FORMAT_1_SEGMENT;

use super::segment_file::SegmentFile;
use crate::env::git::{GitFolder, Index, Versions};
use crate::error::{Error, Result};
use crate::log::{Journal, LEDGER, segment_path};

/// How many of a file's versions are tried, newest first.
const VERSIONS_TRIED: usize = 32;

/// Git's answers during one reading of a journal. A question that fails is answered as if git had
/// nothing, which leaves the trouble standing, and the failure is kept to be reported.
pub(super) struct GitLookup<'j> {
    journal: &'j Journal<'j>,
    /// No commit before this can hold any of the journal.
    pub since: Option<Timestamp>,
    history: OnceCell<Versions>,
    own_history: OnceCell<Versions>,
    pub failure: RefCell<Option<Error>>,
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
    pub fn has_version(&self, segment: &SegmentFile) -> bool {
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
