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

/// How many kinds of trouble with one journal a command names. `verify` names them all.
const WARNINGS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    /// Believe stamps and cached states.
    Caches,
    /// Read and compare everything.
    Nothing,
}

#[expect(clippy::large_enum_variant, reason = "it is taken apart as soon as it is returned")]
pub(crate) enum Found<'a> {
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

pub(crate) struct Journal<'a> {
    pub session: &'a Session<'a>,
    pub site: Site,
    pub place: Place,
    pub listing: Listing,
    /// What would put the trouble right. It is known only if this command read the segments.
    pub repairs: Option<Box<Repairs>>,
    pub(super) tail: Tail,
    pub(super) cache: Cache,
    git: OnceCell<Result<Option<GitFolder>>>,
    index: OnceCell<Result<Option<Index>>>,
}

impl<'a> Journal<'a> {
    pub fn open(
        session: &'a Session<'a>,
        name: &PlanName,
        checkout: &Checkout,
        trust: Trust,
    ) -> Result<Found<'a>> {
        let place = Site::place_of(name, checkout);
        let tail = session.store.memo::<Tail>(&place, Memo::Tail)?;
        let is_known = tail.is_some();
        let mut journal = Self::locate(session, name, checkout, tail.unwrap_or_default())?;
        let predecessors = journal.predecessors()?;
        if !is_known {
            // A file system that ignores letter case would otherwise match another spelling.
            let has_folder = session.has_folder(checkout, name)?;
            if !has_folder && journal.site.files.exists() {
                journal.listing = Listing::default();
                return Ok(Found::Nothing(journal));
            }
            if !has_folder && predecessors.is_empty() && trust == Trust::Caches {
                return Ok(Found::Nothing(journal));
            }
        }
        if trust == Trust::Caches
            && predecessors.is_empty()
            && let Some((cache, summary)) = journal.current_cache()?
        {
            journal.cache = cache;
            if journal.warn_if_commit_missed_segments()? {
                journal.save_tail()?;
            }
            return Ok(match summary {
                Some(summary) => Found::Plan(PlanLog::new(journal, summary)),
                None => Found::Nothing(journal),
            });
        }
        session.store.require_writer()?;
        // A journal where there was none may be that of a renamed plan.
        if !journal.listing.segments.is_empty() && journal.seen()?.segments.is_empty() {
            session.follow_moves(checkout)?;
        }
        for predecessor in &predecessors {
            journal.take_over(predecessor)?;
        }
        journal.warn_if_commit_missed_segments()?;
        reading::read(journal)
    }

    /// Reads the journal again, after its files have been changed.
    pub fn reopen(self) -> Result<Found<'a>> {
        self.session.indexes.forget();
        Self::open(self.session, &self.site.name, &self.site.checkout, Trust::Nothing)
    }

    fn locate(
        session: &'a Session<'a>,
        name: &PlanName,
        checkout: &Checkout,
        tail: Tail,
    ) -> Result<Self> {
        let at = |root| -> Result<_> {
            let site = Site::new(session, name, checkout, root)?;
            Ok((Listing::of(&site.files)?, site))
        };
        let last = tail.root(checkout, name).or_else(|| checkout.root_of(name.as_str()));
        let (mut listing, mut site) = at(last.unwrap_or_else(|| checkout.roots.usual()))?;
        if listing.segments.is_empty()
            && let Some(other) = checkout.root_of(name.as_str())
            && other != site.root
        {
            let (other_listing, other_site) = at(other)?;
            if !other_listing.segments.is_empty() {
                (listing, site) = (other_listing, other_site);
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
        (self.git, self.index) = Default::default();
        self.listing = Listing::of(&self.site.files)?;
        self.tail = Tail::default();
        self.cache = Cache { fingerprint: self.listing.fingerprint(), ..Cache::default() };
        Ok(self.session.store.set_place(&self.place, true)?)
    }

    fn current_cache(&self) -> Result<Option<(Cache, Option<Summary>)>> {
        let store = self.session.store;
        let cached = store.cached::<(Cache, _)>(&self.place, CacheSlot::Summary, CACHE_VERSION)?;
        let Some((cache, summary)) = cached else { return Ok(None) };
        let mut is_current =
            !cache.is_provisional && cache.fingerprint == self.listing.fingerprint();
        if is_current && !cache.trouble.is_empty() {
            is_current = cache.index == self.git()?.and_then(GitFolder::index_stamp);
        }
        if is_current && cache.stash.is_some() {
            is_current = cache.stash == self.git()?.and_then(GitFolder::stash_stamp);
        }
        Ok(is_current.then_some((cache, summary)))
    }

    /// Whether these are the files of another checkout than the one in which the command was given.
    pub fn is_borrowed(&self) -> bool {
        self.site.checkout.root != self.session.env.repo.checkout
    }

    /// The folder as git sees it. Nothing outside a working tree.
    pub fn git(&self) -> Result<Option<&GitFolder>> {
        let found = self.git.get_or_init(|| GitFolder::around(self.site.files.path()));
        found.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// What git's index said about the folder when this command first asked.
    pub fn index(&self) -> Result<Option<&Index>> {
        let ask = || self.git()?.map(|folder| self.session.indexes.of(folder)).transpose();
        self.index.get_or_init(ask).as_ref().map(Option::as_ref).map_err(Clone::clone)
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
        Ok(self.index()?.is_some_and(|index| self.is_tracked_in(index)))
    }

    fn is_tracked_in(&self, index: &Index) -> bool {
        index.within(LEDGER).tracked().any(super::is_segment)
    }

    /// How to get a plan that git tracks, if a sparse checkout leaves it out.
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

    /// What would put the trouble right, for a journal that was opened with [`Trust::Nothing`].
    pub fn repairs(&self) -> &Repairs {
        self.repairs.as_ref().expect("the segments have been read")
    }

    pub fn trouble(&self) -> &[Trouble] {
        &self.cache.trouble
    }

    pub fn is_damaged(&self) -> bool {
        self.trouble().iter().any(Trouble::is_damage)
    }

    /// What only the store still has of a damaged journal must not reach git by way of a copy.
    pub fn check_can_be_copied(&self) -> Result<()> {
        match self.trouble().iter().find(|it| matches!(it, Trouble::Damaged { .. })) {
            Some(damage) => Err(self.session.env.instead_of_warning(damage.error(self))),
            None => Ok(()),
        }
    }

    pub fn warn(&self) {
        let env = self.session.env;
        self.warn_of_unnamed_root();
        for trouble in self.trouble().iter().take(WARNINGS) {
            env.warn(&trouble.error(self));
        }
        if self.trouble().len() > WARNINGS {
            let (more, verify) =
                (self.trouble().len() - WARNINGS, self.site.name.command("verify"));
            env.notice(format!("`{verify}` lists {more} more."));
        }
    }

    /// Only this clone's store knows of a plan in a root that `planlog.toml` no longer names.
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
        // A failure of the store stays with it, and fails the command when that ends.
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

    /// Stops missing the lost segments. Their events stay in the store.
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

    /// Stops expecting these events in any segment, as they now have a folder of their own.
    pub fn disown(&self, is_gone: impl Fn(EventId) -> bool) -> Result<()> {
        let store = self.session.store;
        let rows = store.all_events(&self.place.plan)?;
        let in_kept_file = |row: &&EventRow| {
            let segment = row.segment.as_deref();
            segment.is_some_and(|name| self.site.files.stamp(&segment_path(name)).is_some())
        };
        let gone = rows.iter().filter(|row| is_gone(row.entry.id())).filter(in_kept_file);
        Ok(store.put_events(&self.place.plan, gone.map(|row| (row.number, &row.entry, None)))?)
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
