//! Looks at the same plan in the clone's other worktrees and on its unmerged branches, where units
//! may be claimed or finished by events that this checkout lacks.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use planlog_format::{Chain, Entry, EventId, ancestry};
use planlog_store::{CacheSlot, FORMAT_1_SEGMENT, Folder, Stamp};
use planlog_workflow::{Code, Event, OtherWork, Plan, Summary, WorkFigures};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::memory::CACHE_VERSION;
use super::trouble::StrayHome;
use super::{LEDGER, Listing, PlanLog, Trouble, chain_of, is_segment, segment_path};
use crate::env::git::{BranchFiles, GitFolder};
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::error::{Error, Result};

/// The plan as another worktree or branch has it.
struct OtherCopy {
    /// How a message names the worktree or the branch.
    description: String,
    /// The names and bytes of the segments there that this checkout may lack.
    segments: Vec<(String, Vec<u8>)>,
}

/// The plan's folder in another checkout. The folder need not exist.
struct OtherFolder {
    checkout: Checkout,
    files: Folder,
    listing: Listing,
}

/// The last answer, which holds while no ref and no worktree's journal has changed.
#[derive(Serialize, Deserialize)]
struct CachedAnswer {
    /// The value of [`PlanLog::fingerprint_of_other_copies`] when the answer was worked out.
    fingerprint: u64,
    /// Absent if no other copy has an event of its own, which stays true as this plan moves on.
    combined: Option<CombinedWork>,
}

/// The figures of a plan's work, with the work done elsewhere taken into account.
#[derive(Serialize, Deserialize)]
struct CombinedWork {
    /// The head of this checkout's plan for which the figures hold.
    head: EventId,
    work: Option<WorkFigures>,
}

impl PlanLog<'_> {
    /// What is claimed or finished elsewhere at this moment. `plan` is this log's state.
    pub fn other_work(&self, plan: &Plan) -> Result<OtherWork> {
        if plan.spec.graph.is_none() {
            return Ok(OtherWork::default());
        }
        Ok(self.work_in(&self.other_copies()?, plan)?.unwrap_or_default())
    }

    /// The summary, in which units that are taken elsewhere are not shown as ready. A caller that
    /// has this log's state at hand passes it as `plan`, so that it is not loaded again.
    pub fn summary_beside_others(&self, plan: Option<&Plan>) -> Result<Summary> {
        let session = self.session();
        let mut summary = self.summary.clone();
        if summary.work.is_none() || summary.state.is_closed() || self.is_rewound {
            return Ok(summary);
        }
        let Some(fingerprint) = self.fingerprint_of_other_copies()? else { return Ok(summary) };

        let place = &self.journal.place;
        let head = summary.position.head_token();
        let cached: Option<CachedAnswer> =
            session.store.cached(place, CacheSlot::OtherWork, CACHE_VERSION)?;
        if let Some(cached) = cached
            && cached.fingerprint == fingerprint
        {
            let Some(combined) = cached.combined else { return Ok(summary) };
            if combined.head == head {
                return Ok(Summary { work: combined.work, ..summary });
            }
        }

        session.store.require_writer()?;
        let copies = match self.other_copies() {
            Ok(copies) => copies,
            Err(error) => {
                session.env.warn(&error);
                return Ok(summary);
            }
        };
        let mut combined = None;
        if !copies.is_empty() {
            let plan = match plan {
                Some(plan) => plan,
                None => &self.load()?,
            };
            if let Some(other_work) = self.work_in(&copies, plan)? {
                summary.add_other_work(plan, &other_work);
                combined = Some(CombinedWork { head, work: summary.work.clone() });
            }
        }
        let answer = CachedAnswer { fingerprint, combined };
        session.store.cache(place, CacheSlot::OtherWork, CACHE_VERSION, &answer)?;
        Ok(summary)
    }

    /// A number that changes with any branch, and with the segments of any checkout. Absent without
    /// git.
    fn fingerprint_of_other_copies(&self) -> Result<Option<u64>> {
        let repo = &self.session().env.repo;
        let Some(tree) = &repo.tree else { return Ok(None) };
        let Some(common) = repo.common() else { return Ok(None) };
        let mut hasher = DefaultHasher::new();
        let own_segments: Vec<_> = self.journal.listing.segments.keys().collect();
        own_segments.hash(&mut hasher);
        let files = [tree.own.join("HEAD"), common.join("packed-refs"), common.join("reftable")];
        files.map(|file| Stamp::of(&file)).hash(&mut hasher);
        // Git replaces a ref by a rename, which changes the stamp of its folder.
        let refs = WalkDir::new(common.join("refs/heads")).into_iter();
        for folder in refs.filter_entry(|entry| entry.file_type().is_dir()).flatten() {
            Stamp::of(folder.path()).hash(&mut hasher);
        }
        for OtherFolder { checkout, listing, .. } in self.other_folders()? {
            (checkout.root, listing.fingerprint()).hash(&mut hasher);
        }
        Ok(Some(hasher.finish()))
    }

    fn other_folders(&self) -> Result<Vec<OtherFolder>> {
        let site = &self.journal.site;
        let mut others = Vec::new();
        for checkout in self.session().env.repo.checkouts()? {
            if checkout.root != site.checkout.root {
                let files = checkout.folder_in(&site.root, &site.name)?;
                let listing = Listing::of(&files)?;
                others.push(OtherFolder { checkout, files, listing });
            }
        }
        Ok(others)
    }

    /// The worktrees and unmerged branches that have a segment which this checkout lacks.
    fn other_copies(&self) -> Result<Vec<OtherCopy>> {
        let mut copies = Vec::new();
        for folder in self.other_folders()? {
            copies.push(self.copy_in_worktree(folder)?);
        }
        if let Some(git) = self.journal.git()?
            && git.tree.common.is_some()
        {
            copies.append(&mut self.copies_on_branches(git)?);
            if let Some(first) = self.folder_before_move()? {
                copies.append(&mut self.copies_on_branches(&first)?);
            }
        }
        copies.retain(|copy| !copy.segments.is_empty());
        Ok(copies)
    }

    /// The folder in which the plan began, if it has been moved to another root. Branches that were
    /// cut before the move still have it there.
    fn folder_before_move(&self) -> Result<Option<GitFolder>> {
        let (site, position) = (&self.journal.site, &self.summary.position);
        if position.root == site.root.path {
            return Ok(None);
        }
        let first = Root { path: position.root.clone(), ..site.root.clone() };
        GitFolder::around(&site.checkout.root.join(first.folder(site.name.as_str())))
    }

    fn copy_in_worktree(&self, folder: OtherFolder) -> Result<OtherCopy> {
        let OtherFolder { checkout, mut files, mut listing } = folder;
        if listing.segments.is_empty()
            && let Some(renamed) = self.under_another_name(&checkout)?
        {
            listing = Listing::of(&renamed)?;
            files = renamed;
        }
        // A segment with the name and size of one here has nothing new.
        let here = &self.journal.listing.segments;
        listing
            .segments
            .retain(|name, stamp| here.get(name).is_none_or(|own| own.size != stamp.size));
        Ok(OtherCopy { description: checkout.description(), segments: listing.read(&files)? })
    }

    fn copies_on_branches(&self, git: &GitFolder) -> Result<Vec<OtherCopy>> {
        // A committed segment never changes, except for the journal of format 1.
        let here = &self.journal.listing.segments;
        let mut branches = git.on_unmerged_branches(LEDGER)?;
        let mut objects = BTreeSet::new();
        for branch in &mut branches {
            branch.files.retain(|name, _| {
                is_segment(name) && (name == FORMAT_1_SEGMENT || !here.contains_key(name))
            });
            objects.extend(branch.files.values().cloned());
        }

        // Branches share many segments, and one run of git reads each of them once.
        let objects: Vec<_> = objects.into_iter().collect();
        let contents: BTreeMap<_, _> = objects.iter().zip(git.git().contents(&objects)?).collect();

        let mut copies = Vec::new();
        for BranchFiles { name: branch, files } in branches {
            let mut segments = Vec::new();
            for (name, object) in files {
                let Some(bytes) = contents[&object].clone() else {
                    let path = git.path_of(&segment_path(&name));
                    let message = format!("git could not read {path} on the branch {branch}");
                    let hint = "A partial clone gets it when that branch is checked out once.";
                    return Err(Error::new(Code::Io, message, hint));
                };
                segments.push((name, bytes));
            }
            segments.append(&mut self.strays_of(&branch)?);
            copies.push(OtherCopy { description: format!("branch {branch}"), segments });
        }
        Ok(copies)
    }

    /// This plan's folder in a checkout that has it under another name.
    fn under_another_name(&self, checkout: &Checkout) -> Result<Option<Folder>> {
        let mut names = self.journal.listing.segments.keys();
        let Some(first) = names.find(|name| *name != FORMAT_1_SEGMENT) else { return Ok(None) };
        let mut folders = checkout.folders()?.into_iter().map(|(_, path)| Folder::new(path));
        Ok(folders.find(|files| files.stamp(&segment_path(first)).is_some()))
    }

    /// The segments that were written on a branch and never committed, and that lie here now.
    fn strays_of(&self, branch: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let mut strays = Vec::new();
        for trouble in self.journal.trouble() {
            if let Trouble::Stray { segment, belongs: StrayHome::Branch(own), .. } = trouble
                && own == branch
                && let Some(bytes) = self.journal.site.files.read(&segment_path(segment))?
            {
                strays.push((segment.clone(), bytes));
            }
        }
        Ok(strays)
    }

    /// The work that `copies` have and `plan` lacks. Absent if no copy has an event of its own.
    fn work_in(&self, copies: &[OtherCopy], plan: &Plan) -> Result<Option<OtherWork>> {
        if copies.is_empty() {
            return Ok(None);
        }
        let events = self.events()?;
        let ids_here: HashSet<_> = events.iter().map(Event::id).collect();
        let mut other_plans = Vec::new();
        for copy in copies {
            // An unrelated plan may have taken the same name there.
            if let Some(other) = copy.replay(events, &ids_here)
                && other.position.origin == plan.position.origin
            {
                other_plans.push((copy.description.clone(), other));
            }
        }
        if other_plans.is_empty() {
            return Ok(None);
        }
        Ok(Some(OtherWork::of(plan, &|id| ids_here.contains(id), &other_plans)))
    }
}

impl OtherCopy {
    /// The plan there: the copy's own events, on top of those that it shares with this checkout.
    /// Absent if the copy has no event of its own.
    fn replay(&self, events_here: &[Event], ids_here: &HashSet<EventId>) -> Option<Plan> {
        let Chain { mut entries, orphans, .. } = chain_of(&self.segments);
        entries.extend(orphans);
        entries.retain(|entry| !ids_here.contains(&entry.id()));
        if entries.is_empty() {
            return None;
        }
        let entries_here = events_here.iter().map(|event| &event.entry);
        let parents: Vec<_> = entries.iter().flat_map(Entry::parents).copied().collect();
        let shared = ancestry(entries_here.clone(), &parents);
        entries.extend(entries_here.filter(|entry| shared.contains(&entry.id())).cloned());
        let events: Vec<_> = Chain::new(entries).entries.into_iter().map(Event::from).collect();
        Plan::replay(&events)
    }
}
