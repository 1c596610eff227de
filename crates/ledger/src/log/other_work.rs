//! The same plan in the clone's other worktrees and on its unmerged branches, where units may be
//! claimed or finished by events that this checkout lacks.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use planlog_format::{Chain, Entry, EventId, ancestry};
use planlog_store::{CacheSlot, FORMAT_1_SEGMENT, Folder, Stamp};
use planlog_workflow::{Code, Event, OtherWork, Plan, Summary, WorkFigures};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::memory::CACHE_VERSION;
use super::trouble::StrayHome;
use super::{LEDGER, Listing, PlanLog, Trouble, chain_of, is_segment, segment_path};
use crate::env::repo::Checkout;
use crate::error::{Error, Result};

/// Segments, each with its name, that another place has and this checkout may lack.
struct Place {
    words: String,
    segments: Vec<(String, Vec<u8>)>,
}

/// The last answer, which holds while no ref and no worktree's journal has changed.
#[derive(Serialize, Deserialize)]
struct Remembered {
    stamps: u64,
    /// Absent if no other place has any event of its own. Otherwise the answer is for one head.
    beside: Option<(EventId, Option<WorkFigures>)>,
}

impl PlanLog<'_> {
    /// What is claimed or finished elsewhere at this moment. `plan` is this log's.
    pub fn other_work(&self, plan: &Plan) -> Result<OtherWork> {
        if plan.spec.graph.is_none() {
            return Ok(OtherWork::default());
        }
        Ok(self.compare(plan, &self.other_places()?)?.unwrap_or_default())
    }

    /// The summary, in which units that are taken elsewhere are not shown as ready. A
    /// caller that has this log's `plan` at hand spares it being loaded again.
    pub fn summary_beside_others(&self, plan: Option<&Plan>) -> Result<Summary> {
        let (session, mut summary) = (self.session(), self.summary.clone());
        if summary.work.is_none() || summary.state.is_closed() || self.is_rewound {
            return Ok(summary);
        }
        let Some(stamps) = self.stamps_elsewhere()? else { return Ok(summary) };
        let (place, head) = (&self.journal.place, summary.position.head_token());
        match session.store.cached(place, CacheSlot::OtherWork, CACHE_VERSION)? {
            Some(Remembered { stamps: known, beside: None }) if known == stamps => {
                return Ok(summary);
            }
            Some(Remembered { stamps: known, beside: Some((for_head, work)) })
                if known == stamps && for_head == head =>
            {
                return Ok(Summary { work, ..summary });
            }
            _ => session.store.require_writer()?,
        }
        let places = match self.other_places() {
            Ok(places) => places,
            Err(error) => {
                session.env.warn(&error);
                return Ok(summary);
            }
        };
        let mut beside = None;
        if !places.is_empty() {
            let plan =
                plan.map_or_else(|| self.load().map(Cow::Owned), |it| Ok(Cow::Borrowed(it)))?;
            if let Some(other) = self.compare(&plan, &places)? {
                summary.add_other_work(&plan, &other);
                beside = Some((head, summary.work.clone()));
            }
        }
        session.store.cache(
            place,
            CacheSlot::OtherWork,
            CACHE_VERSION,
            &Remembered { stamps, beside },
        )?;
        Ok(summary)
    }

    /// Changes with any branch, and with the segments of any checkout. Nothing without git.
    fn stamps_elsewhere(&self) -> Result<Option<u64>> {
        let repo = &self.session().env.repo;
        let Some((tree, common)) = repo.tree.as_ref().zip(repo.common()) else { return Ok(None) };
        let mut hasher = DefaultHasher::new();
        Vec::from_iter(self.journal.listing.segments.keys()).hash(&mut hasher);
        let files = [tree.own.join("HEAD"), common.join("packed-refs"), common.join("reftable")];
        files.map(|file| Stamp::of(&file)).hash(&mut hasher);
        // Git replaces a ref by a rename, which changes the stamp of its folder.
        let refs = WalkDir::new(common.join("refs/heads")).into_iter();
        for folder in refs.filter_entry(|entry| entry.file_type().is_dir()).flatten() {
            Stamp::of(folder.path()).hash(&mut hasher);
        }
        for (checkout, _, listing) in self.other_checkouts()? {
            (checkout.root, listing.fingerprint()).hash(&mut hasher);
        }
        Ok(Some(hasher.finish()))
    }

    fn other_checkouts(&self) -> Result<Vec<(Checkout, Folder, Listing)>> {
        let site = &self.journal.site;
        let mut others = Vec::new();
        for checkout in self.session().env.repo.checkouts()? {
            if checkout.root != site.checkout.root {
                let files = checkout.folder_in(&site.root, &site.name)?;
                let listing = Listing::of(&files)?;
                others.push((checkout, files, listing));
            }
        }
        Ok(others)
    }

    /// The places that have a segment which this checkout lacks.
    fn other_places(&self) -> Result<Vec<Place>> {
        let own = &self.journal.listing.segments;
        let mut places = Vec::new();
        for (checkout, mut files, mut listing) in self.other_checkouts()? {
            if listing.segments.is_empty()
                && let Some(renamed) = self.under_another_name(&checkout)?
            {
                (listing, files) = (Listing::of(&renamed)?, renamed);
            }
            listing
                .segments
                .retain(|name, stamp| own.get(name).is_none_or(|it| it.size != stamp.size));
            places.push(Place { words: checkout.description(), segments: listing.read(&files)? });
        }
        if let Some(git) = self.journal.git()?.filter(|git| git.tree.common.is_some()) {
            let mut branches = git.on_unmerged_branches(LEDGER)?;
            let mut contents = BTreeMap::new();
            for (_, files) in &mut branches {
                files.retain(|name, _| {
                    is_segment(name) && (name == FORMAT_1_SEGMENT || !own.contains_key(name))
                });
                contents.extend(files.values().map(|object| (object.clone(), None)));
            }
            let objects: Vec<_> = contents.keys().cloned().collect();
            contents = objects.iter().cloned().zip(git.git().contents(&objects)?).collect();
            for (branch, files) in branches {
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
                places.push(Place { words: format!("branch {branch}"), segments });
            }
        }
        places.retain(|place| !place.segments.is_empty());
        Ok(places)
    }

    /// This plan's folder in a checkout that has it under another name.
    fn under_another_name(&self, checkout: &Checkout) -> Result<Option<Folder>> {
        let mut names = self.journal.listing.segments.keys();
        let Some(first) = names.find(|name| *name != FORMAT_1_SEGMENT) else { return Ok(None) };
        let mut folders = checkout.folders()?.into_iter().map(|(_, it)| Folder::new(it));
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

    /// Nothing if no place has an event of its own.
    fn compare(&self, plan: &Plan, places: &[Place]) -> Result<Option<OtherWork>> {
        if places.is_empty() {
            return Ok(None);
        }
        let own = || Ok::<_, Error>(self.events()?.iter().map(|event| &event.entry));
        let here: HashSet<_> = own()?.map(Entry::id).collect();
        let mut plans = Vec::new();
        for Place { words, segments } in places {
            let Chain { mut entries, orphans, .. } = chain_of(segments);
            entries.extend(orphans);
            entries.retain(|entry| !here.contains(&entry.id()));
            if entries.is_empty() {
                continue;
            }
            // The place's plan is its own events, on top of those that it shares with this one.
            let parents: Vec<_> = entries.iter().flat_map(Entry::parents).copied().collect();
            let shared = ancestry(own()?, &parents);
            entries.extend(own()?.filter(|entry| shared.contains(&entry.id())).cloned());
            let events: Vec<_> = Chain::new(entries).entries.into_iter().map(Event::from).collect();
            if let Some(theirs) = Plan::replay(&events)
                && theirs.position.origin == plan.position.origin
            {
                plans.push((words.clone(), theirs));
            }
        }
        Ok((!plans.is_empty()).then(|| OtherWork::of(plan, &|id| here.contains(id), &plans)))
    }
}
