//! One checkout's journal for one name, whether or not any event in it counts.
//!
//! The usual case costs three rows of the store and a `stat` of each segment. Only when a stamp has
//! changed are the segments read again.

mod succession;
mod tail;

use std::cell::OnceCell;

use planlog_format::{Blob, BlobHash, EventId};
use planlog_store::{CacheSlot, EventRow, Memo, Place};
use planlog_workflow::{Code, Summary};

use super::memory::{CACHE_VERSION, Cache, RowSet, Seen, Tail};
use super::{LEDGER, Listing, PlanLog, Repairs, Site, Trouble, blobs, reading, segment_path};
use crate::env::git::{GitFolder, Index};
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::error::{Error, Result};
use crate::log::{Session, last_replacement};
use crate::name::{PlanName, quote};

pub(super) use self::succession::MovedSegment;

/// The most troubles with one journal that a command warns of. `verify` names them all.
const MAX_WARNINGS: usize = 3;

/// How much of what the store remembers a command takes on trust.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    /// Believe stamps and cached states.
    Caches,
    /// Read and compare everything.
    Nothing,
}

/// What opening a journal finds.
#[expect(clippy::large_enum_variant, reason = "it is taken apart as soon as it is returned")]
pub(crate) enum Found<'a> {
    /// Some events count here, and make a plan.
    Plan(PlanLog<'a>),
    /// No event counts here, though some may be lost or stray.
    Nothing(Journal<'a>),
}

impl<'a> Found<'a> {
    pub fn into_log(self) -> Option<PlanLog<'a>> {
        match self {
            Self::Plan(log) => Some(log),
            Self::Nothing(_) => None,
        }
    }

    pub fn into_journal(self) -> Journal<'a> {
        match self {
            Self::Plan(log) => log.journal,
            Self::Nothing(journal) => journal,
        }
    }

    pub fn journal(&self) -> &Journal<'a> {
        match self {
            Self::Plan(log) => &log.journal,
            Self::Nothing(journal) => journal,
        }
    }
}

/// The `.ledger` folder of one name in one checkout, and what is known about it.
pub(crate) struct Journal<'a> {
    pub session: &'a Session<'a>,
    pub site: Site,
    /// The key under which the store remembers this journal.
    pub place: Place,
    /// The segments as they were when the journal was opened, with planlog's own writes since.
    pub listing: Listing,
    /// What would put the trouble right. It is known only if this command read the segments.
    pub repairs: Option<Box<Repairs>>,
    pub(super) tail: Tail,
    pub(super) cache: Cache,
    git: OnceCell<Result<Option<GitFolder>>>,
    index: OnceCell<Result<Option<Index>>>,
}

impl<'a> Journal<'a> {
    /// Opens the journal called `name`. Its segments are read only if they have changed since the
    /// last command, or if nothing is to be trusted.
    pub fn open(
        session: &'a Session<'a>,
        name: &PlanName,
        checkout: &Checkout,
        trust: Trust,
    ) -> Result<Found<'a>> {
        let tail = session.store.memo::<Tail>(&Site::place_of(name, checkout), Memo::Tail)?;
        let is_known_to_store = tail.is_some();
        let mut journal = Self::locate(session, name, checkout, tail.unwrap_or_default())?;
        let predecessors = journal.predecessors()?;
        let may_use_caches = trust == Trust::Caches && predecessors.is_empty();

        if !is_known_to_store && !session.has_folder(checkout, name)? {
            // A file system that ignores letter case has matched a folder of another spelling.
            if journal.site.files.exists() {
                journal.listing = Listing::default();
                return Ok(Found::Nothing(journal));
            }
            if may_use_caches {
                return Ok(Found::Nothing(journal));
            }
        }
        if may_use_caches && let Some((cache, summary)) = journal.current_cache()? {
            return journal.open_from_cache(cache, summary);
        }
        journal.open_by_reading(checkout, &predecessors)
    }

    fn open_from_cache(mut self, cache: Cache, summary: Option<Summary>) -> Result<Found<'a>> {
        self.cache = cache;
        if self.has_commit_to_check() {
            self.warn_if_commit_missed_segments()?;
            self.save_tail()?;
        }
        Ok(match summary {
            Some(summary) => Found::Plan(PlanLog::new(self, summary)),
            None => Found::Nothing(self),
        })
    }

    fn open_by_reading(mut self, checkout: &Checkout, predecessors: &[Place]) -> Result<Found<'a>> {
        self.session.store.require_writer()?;
        // A journal where there was none may be that of a renamed plan.
        if !self.listing.segments.is_empty() && self.seen()?.segments.is_empty() {
            self.session.follow_moves(checkout)?;
        }
        for predecessor in predecessors {
            self.take_over(predecessor)?;
        }
        if self.has_commit_to_check() {
            self.warn_if_commit_missed_segments()?;
        }
        reading::read(self)
    }

    /// Reads the journal again, after its files have been changed.
    pub fn reopen(self) -> Result<Found<'a>> {
        self.session.indexes.forget();
        Self::open(self.session, &self.site.name, &self.site.checkout, Trust::Nothing)
    }

    /// Finds the plan's folder and lists its segments. It looks first where the plan last was, and
    /// in another root only if there is no segment there.
    fn locate(
        session: &'a Session<'a>,
        name: &PlanName,
        checkout: &Checkout,
        tail: Tail,
    ) -> Result<Self> {
        let first_root = tail
            .root(checkout, name)
            .or_else(|| checkout.root_of(name.as_str()))
            .unwrap_or_else(|| checkout.roots.usual());
        let mut site = Site::new(session, name, checkout, first_root)?;
        let mut listing = Listing::of(&site.files)?;
        if listing.segments.is_empty()
            && let Some(other_root) = checkout.root_of(name.as_str())
            && other_root != site.root
        {
            let other_site = Site::new(session, name, checkout, other_root)?;
            let other_listing = Listing::of(&other_site.files)?;
            if !other_listing.segments.is_empty() {
                site = other_site;
                listing = other_listing;
            }
        }
        Ok(Self {
            session,
            place: Site::place_of(name, checkout),
            site,
            listing,
            repairs: None,
            tail,
            cache: Cache::default(),
            git: OnceCell::new(),
            index: OnceCell::new(),
        })
    }

    /// Makes this empty journal the place for a new plan in `root`. What an earlier plan of the
    /// name has lost stays in the store, and is no longer missed.
    pub fn start_afresh(&mut self, root: Root) -> Result<()> {
        self.forget_lost()?;
        self.repairs = None;
        self.site = Site::new(self.session, &self.site.name, &self.site.checkout, root)?;
        self.git = OnceCell::new();
        self.index = OnceCell::new();
        self.listing = Listing::of(&self.site.files)?;
        self.tail = Tail::default();
        self.cache = Cache { fingerprint: self.listing.fingerprint(), ..Cache::default() };
        Ok(self.session.store.set_place(&self.place, true)?)
    }

    /// The cached result of the last reading, if it still holds. There is a summary only if some
    /// event counted.
    fn current_cache(&self) -> Result<Option<(Cache, Option<Summary>)>> {
        let store = self.session.store;
        let cached = store.cached::<(Cache, _)>(&self.place, CacheSlot::Summary, CACHE_VERSION)?;
        match cached {
            Some((cache, summary)) if self.is_current(&cache)? => Ok(Some((cache, summary))),
            _ => Ok(None),
        }
    }

    fn is_current(&self, cache: &Cache) -> Result<bool> {
        if cache.is_provisional || cache.fingerprint != self.listing.fingerprint() {
            return Ok(false);
        }
        // Staging or committing can put trouble right without touching a segment.
        if !cache.trouble.is_empty() && cache.index != self.git()?.and_then(GitFolder::index_stamp)
        {
            return Ok(false);
        }
        // Dropping a stash loses the segments that only the stash had.
        if cache.stash.is_some() && cache.stash != self.git()?.and_then(GitFolder::stash_stamp) {
            return Ok(false);
        }
        Ok(true)
    }

    /// Whether these are the files of another checkout than the one in which the command was given.
    pub fn is_borrowed(&self) -> bool {
        self.site.checkout.root != self.session.env.repo.checkout
    }

    /// The plan's folder as git sees it. Absent outside a working tree.
    pub fn git(&self) -> Result<Option<&GitFolder>> {
        match self.git.get_or_init(|| GitFolder::around(self.site.files.path())) {
            Ok(folder) => Ok(folder.as_ref()),
            Err(error) => Err(error.clone()),
        }
    }

    /// What git's index said about the plan's folder when this command first asked. Absent outside
    /// a working tree.
    pub fn index(&self) -> Result<Option<&Index>> {
        match self.index.get_or_init(|| self.read_index()) {
            Ok(index) => Ok(index.as_ref()),
            Err(error) => Err(error.clone()),
        }
    }

    fn read_index(&self) -> Result<Option<Index>> {
        let Some(folder) = self.git()? else { return Ok(None) };
        Ok(Some(self.session.indexes.of(folder)?))
    }

    /// Whether git can give back the bytes that `file` holds. If git cannot say, the answer is no.
    pub fn git_has_copy_of(&self, file: &str) -> bool {
        matches!(self.index(), Ok(Some(index)) if index.holds(file))
    }

    /// Whether this command has read the segments, and not taken the cache's word for them.
    pub fn was_read_in_full(&self) -> bool {
        self.repairs.is_some()
    }

    /// Whether git tracks any segment, even one that is not in the folder.
    pub fn is_tracked(&self) -> Result<bool> {
        Ok(self.index()?.is_some_and(tracks_any_segment))
    }

    /// A hint on how to get the plan, if git tracks it and a sparse checkout leaves it out.
    pub fn outside_sparse_checkout(&self) -> Result<Option<String>> {
        for (root, path) in self.site.checkout.candidates(self.site.name.as_str()) {
            let Some(git) = GitFolder::around(&path)? else { continue };
            if git.tree.own.join("info/sparse-checkout").exists() {
                let journal = git.index()?.within(LEDGER);
                if journal.tracked().any(|file| journal.is_sparse(file)) {
                    let folder = quote(&root.folder(self.site.name.as_str()));
                    let add = format!("git sparse-checkout add {folder}");
                    return Ok(Some(format!("The sparse checkout leaves it out. Run `{add}`.")));
                }
            }
        }
        Ok(None)
    }

    /// What would put the trouble right. It panics unless the segments were read, which opening the
    /// journal with [`Trust::Nothing`] ensures.
    pub fn repairs(&self) -> &Repairs {
        self.repairs.as_ref().expect("the segments have been read")
    }

    pub fn trouble(&self) -> &[Trouble] {
        &self.cache.trouble
    }

    /// Whether the journal's bytes differ from the events that count.
    pub fn is_damaged(&self) -> bool {
        self.trouble().iter().any(Trouble::is_damage)
    }

    /// Refuses to copy a damaged journal. What only the store still has may be a secret that
    /// someone took out, and must not reach git by way of a copy.
    pub fn check_can_be_copied(&self) -> Result<()> {
        match self.trouble().iter().find(|trouble| matches!(trouble, Trouble::Damaged { .. })) {
            Some(damage) => Err(self.session.env.instead_of_warning(damage.error(self))),
            None => Ok(()),
        }
    }

    /// Warns of the journal's first few troubles.
    pub fn warn(&self) {
        let env = self.session.env;
        self.warn_of_unnamed_root();
        for trouble in self.trouble().iter().take(MAX_WARNINGS) {
            env.warn(&trouble.error(self));
        }
        let more = self.trouble().len().saturating_sub(MAX_WARNINGS);
        if more > 0 {
            let verify = self.site.name.command("verify");
            env.notice(format!("`{verify}` lists {more} more."));
        }
    }

    /// Warns of a plan in a root that `planlog.toml` no longer names, since only this clone's store
    /// knows to look there.
    fn warn_of_unnamed_root(&self) {
        let Site { name, checkout, root, .. } = &self.site;
        let roots = &checkout.roots;
        if self.listing.segments.is_empty()
            || roots.at(&root.path).is_some()
            || roots.check().is_err()
        {
            return;
        }
        let path = &root.path;
        let message = format!(
            "{name} is in {path}, which planlog.toml does not name, so a fresh clone will not find it"
        );
        let hint =
            format!("Make {path} a workflow's `folder` again, or move the plan to one that is.");
        self.session.env.warn(&Error::new(Code::NotFound, message, hint));
    }

    /// A blob, or what a redaction has put in its place, from whichever copy has it.
    pub fn blob(&self, hash: BlobHash) -> Option<Blob> {
        let hash = last_replacement(&self.cache.redacted, hash);
        // The store remembers its own failure, and fails the command with it at the end.
        let stored = self.session.store.blob(hash).ok()?;
        let bytes = stored.or_else(|| blobs::blob_in_files(&self.site.files, hash))?;
        Some(Blob { hash, bytes })
    }

    /// Whether someone has taken this blob out of the journal.
    pub fn has_removed(&self, blob: BlobHash) -> bool {
        self.cache.removed_blobs.contains(&blob)
    }

    pub(super) fn rows(&self, rows: &RowSet) -> Result<Vec<EventRow>> {
        let mut found = Vec::new();
        for run in rows.runs() {
            found.append(&mut self.session.store.events(&self.place.plan, run.clone())?);
        }
        Ok(found)
    }

    /// Stops expecting the lost segments. Their events stay in the store.
    pub fn forget_lost(&mut self) -> Result<()> {
        let mut seen = self.seen()?;
        for trouble in &self.cache.trouble {
            if let Trouble::Lost { segment, .. } = trouble {
                seen.segments.remove(segment);
                seen.forgotten.insert(segment.clone());
            }
        }
        self.set_seen(&seen)
    }

    /// Stops expecting the events that `has_moved` picks in the segments that are still here,
    /// because those events now have a folder of their own.
    pub fn disown(&self, has_moved: impl Fn(EventId) -> bool) -> Result<()> {
        let store = self.session.store;
        let rows = store.all_events(&self.place.plan)?;
        let mut disowned = Vec::new();
        for row in &rows {
            if has_moved(row.entry.id())
                && let Some(segment) = &row.segment
                && self.site.files.stamp(&segment_path(segment)).is_some()
            {
                disowned.push((row.number, &row.entry, None));
            }
        }
        Ok(store.put_events(&self.place.plan, disowned)?)
    }

    /// Whether `rebuild -p` could bring a plan back here.
    pub fn has_departed(&self) -> Result<bool> {
        Ok(!self.seen()?.departed.is_empty())
    }

    pub(super) fn seen(&self) -> Result<Seen> {
        Ok(self.session.store.memo(&self.place, Memo::Segments)?.unwrap_or_default())
    }

    pub(super) fn set_seen(&self, seen: &Seen) -> Result<()> {
        Ok(self.session.store.set_memo(&self.place, Memo::Segments, seen)?)
    }

    fn save_tail(&self) -> Result<()> {
        let tail = self.tail.clone().with_root(&self.site.root);
        Ok(self.session.store.set_memo(&self.place, Memo::Tail, &tail)?)
    }

    pub(super) fn save(&self, summary: Option<&Summary>) -> Result<()> {
        self.save_tail()?;
        let store = self.session.store;
        Ok(store.cache(&self.place, CacheSlot::Summary, CACHE_VERSION, &(&self.cache, summary))?)
    }
}

/// Whether the `index` of a plan's folder has any segment.
fn tracks_any_segment(index: &Index) -> bool {
    index.within(LEDGER).tracked().any(super::is_segment)
}
