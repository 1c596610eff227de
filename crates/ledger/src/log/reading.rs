//! Reads a journal whose files have changed, and works out which events count.
//!
//! A segment that is there is whole: what it has lost is supplied from a sound copy. A segment that
//! is gone is left out, whatever the store has.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use planlog_format::{Blob, BlobHash, Chain, Entry, EventId, Redaction, Segment};
use planlog_store::{EventRow, OLD_SEGMENT};
use planlog_workflow::{Action, Event, Plan};

use super::copies::{Asker, Mended, Stored, Vouched, take_from};
use super::gone::{self, Gone};
use super::memory::{Cache, RowSet, Seen, SeenSegment};
use super::{
    Found, Journal, LEDGER, PlanLog, Trouble, blobs, is_segment, newer_format, old_blob_path,
    segment_path, strays,
};
use crate::git::GitFolder;
use crate::{Error, Result, redact};

/// What `rebuild` needs in order to put a journal right.
#[derive(Default)]
pub(crate) struct Repairs {
    pub damaged: Vec<Rewrite>,
    /// These can only be written without their damaged lines.
    pub unreadable: Vec<Rewrite>,
    /// With no entries, the only copy is the one in git's index.
    pub lost: Vec<Rewrite>,
    /// The segments of a plan that git has taken away whole.
    pub departed: Vec<Rewrite>,
    /// Blobs of format 1 whose files must be written, and those whose files must go.
    pub removed_blob_files: Vec<BlobHash>,
    pub redacted_blob_files: Vec<BlobHash>,
    /// What the journal lacks for good, and has not yet been accepted as a gap.
    pub missing_events: BTreeSet<EventId>,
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
    pub segment: String,
    pub entries: Vec<Entry>,
    /// Those of them that its file lacks.
    pub put_back: Vec<EventId>,
    /// The file's lines that are neither events nor blobs, and would be overwritten.
    pub junk: Vec<u8>,
    pub has_fence: bool,
}

/// One reading, step by step.
struct Reading<'j> {
    journal: &'j Journal<'j>,
    asker: Asker<'j>,
    stored: Stored,
    seen: Seen,
    segments: Vec<Mended>,
    /// The owed events that no segment has.
    owed: Vec<Entry>,
    owed_rows: Vec<u64>,
    /// The ids in `segments` and `owed`.
    present: HashSet<EventId>,
    vouched: Vouched,
    /// Vouched versions of present events that the segments lack.
    other_versions: Vec<Entry>,
    /// The blobs of those that only git has.
    other_blobs: Vec<Blob>,
    /// The version that holds, for each present event that was redacted.
    redacted: HashMap<EventId, Entry>,
    gone: Vec<Gone>,
    trouble: Vec<Trouble>,
    repairs: Repairs,
}

pub(super) fn read(mut journal: Journal<'_>) -> Result<Found<'_>> {
    // Taken first, so that whatever git does during the reading makes the result stale.
    let index = journal.git()?.and_then(GitFolder::index_stamp);
    let mut reading = Reading::begin(&journal)?;
    reading.mend_from_store();
    reading.mend_from_git();
    reading.find_gone()?;
    let (events, superseded) = reading.choose_events()?;
    let plan = Plan::replay(&events);
    let rows = reading.take_in(&events, superseded)?;
    let mut cache =
        Cache { fingerprint: journal.listing.fingerprint(), index, rows, ..Cache::default() };
    if let Some(plan) = &plan {
        cache.redacted = plan.redacted.clone();
        cache.removed_blobs = reading.check_blobs(plan, &events)?;
    }
    reading.list_damage();
    cache.needs_fence = reading.needs_fence();
    reading.remember_segments();

    let Reading { asker, seen, owed_rows, mut trouble, mut repairs, .. } = reading;
    repairs.git_failure = asker.failure.into_inner();
    if let Some(failure) = &repairs.git_failure {
        journal.session.ledger.warn(failure);
    }
    trouble.sort_by_key(|trouble| !trouble.is_damage());
    cache.is_provisional = repairs.git_failure.is_some() && !trouble.is_empty();
    journal.cache = Cache { trouble, ..cache };
    journal.tail.owed = RowSet::of(owed_rows);
    journal.repairs = Some(Box::new(repairs));
    if plan.is_none() && !events.is_empty() {
        return Err(newer_format(&journal.site.name, 1));
    }

    // A name that was only mistyped leaves nothing in the store.
    let is_worth_keeping = journal.tail.shelf.is_some()
        || journal.site.files.exists()
        || !journal.trouble().is_empty()
        || !seen.departed.is_empty();
    if is_worth_keeping {
        journal.session.store.set_place(&journal.place, true)?;
        journal.set_seen(&seen)?;
    }
    let Some(plan) = plan else {
        if is_worth_keeping {
            journal.save(None)?;
        }
        return Ok(Found::Nothing(journal));
    };
    let mut log = PlanLog::new(journal, plan.summary());
    log.save_snapshot(&plan)?;
    log.save()?;
    Ok(Found::Plan(PlanLog { replayed: Some(Box::new(plan)).into(), events: events.into(), ..log }))
}

impl<'j> Reading<'j> {
    fn begin(journal: &'j Journal<'j>) -> Result<Self> {
        let files = journal.listing.read(&journal.site.files)?;
        let parsed = Segment::parse_all(&Vec::from_iter(files.iter().map(|(_, b)| &b[..])));
        let segments: Vec<_> = files
            .into_iter()
            .zip(parsed)
            .map(|((name, bytes), content)| Mended::new(name, bytes, content))
            .collect();
        let mut present: HashSet<_> = segments.iter().flat_map(Mended::ids).collect();

        let stored = Stored::new(journal.session.store.all_events(&journal.place.plan)?);
        let (mut owed, mut owed_rows) = (Vec::new(), Vec::new());
        for row in stored.rows.iter().filter(|row| journal.tail.owed.contains(row.number)) {
            if present.insert(row.entry.id()) {
                owed.push(row.entry.clone());
                owed_rows.push(row.number);
            }
        }
        let entries = || segments.iter().flat_map(|segment| &segment.content.entries).chain(&owed);
        // If the first event is the damaged one, nothing says when the plan began.
        let has_first = entries().any(|entry| entry.parents().is_empty());
        let since = if has_first { gone::earliest(entries()) } else { None };
        Ok(Self {
            journal,
            asker: Asker::new(journal, since),
            vouched: Vouched::by(entries()),
            seen: journal.seen()?,
            stored,
            segments,
            owed,
            owed_rows,
            present,
            other_versions: Vec::new(),
            other_blobs: Vec::new(),
            redacted: HashMap::new(),
            gone: Vec::new(),
            trouble: Vec::new(),
            repairs: Repairs::default(),
        })
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.segments.iter().flat_map(|segment| &segment.content.entries).chain(&self.owed)
    }

    fn mend_from_store(&mut self) {
        let has_damage = self.segments.iter().any(|segment| !segment.unexplained.is_empty());
        let known = if has_damage { self.stored.ids() } else { BTreeSet::new() };
        for segment in &mut self.segments {
            // The event of a torn append is still owed, or has gone into the next segment since.
            segment.unexplained.retain(|line| {
                let stored = self.stored.rows.iter().map(|row| &row.entry);
                !line.is_torn_from(stored.filter(|entry| self.present.contains(&entry.id())))
            });
            let seen = self.seen.segments.get(&segment.name).cloned().unwrap_or_default();
            let had = self.stored.ids_in(&segment.name, &seen.heads);
            let named: HashSet<_> =
                segment.unexplained.iter().filter_map(|line| line.identify(&known)).collect();
            let mut missing = had.clone();
            missing.retain(|id| !self.present.contains(id) && !named.contains(id));
            let copies = |ids: &mut dyn Iterator<Item = &EventId>| -> Vec<_> {
                ids.filter_map(|id| self.stored.copy_of(*id, &self.vouched)).collect()
            };
            // Any version of format 1's journal that git has is whole, so there the missing events
            // are gone, as those of a segment would be.
            if segment.is_old() && !missing.is_empty() && self.asker.has_version(segment) {
                let (name, entries) = (segment.name.clone(), copies(&mut had.iter()));
                self.gone.push(Gone { segment: name, seen, entries, missing });
                missing = Vec::new();
            }
            let lost = copies(&mut missing.iter().chain(&named));
            segment.restore(lost, &mut self.present);
        }
        self.vouched = Vouched::by(self.entries());
        for id in self.vouched.hashes.keys().filter(|id| self.present.contains(id)) {
            let versions = self.stored.rows_of(*id).map(|row| &row.entry);
            self.other_versions.extend(versions.filter(|it| self.vouched.covers(it)).cloned());
        }
    }

    fn mend_from_git(&mut self) {
        for segment in &mut self.segments {
            for bytes in self.asker.staged(&segment_path(&segment.name)) {
                let may_be_longer = !segment.is_old() || !self.asker.has_version(segment);
                let version = self.vouched.parse(&bytes);
                take_from(segment, version, may_be_longer, &self.vouched, &mut self.present);
            }
        }
        // A line that was taken out and committed looks like a gap.
        let has_gap = !self.missing_parents(self.entries()).is_empty();
        let elsewhere = self.versions_not_at_hand();
        for segment in &mut self.segments {
            let wants_versions = segment.ids().any(|id| elsewhere.contains(&id));
            let may_lack_lines = !segment.is_old() && (has_gap || segment.lacks_namesake());
            if segment.unexplained.is_empty() && !may_lack_lines && !wants_versions {
                continue;
            }
            for bytes in self.asker.committed(&segment_path(&segment.name)) {
                let version = self.vouched.parse(&bytes);
                let wanted = version.entries.iter().filter(|it| elsewhere.contains(&it.id()));
                self.other_versions.extend(wanted.filter(|it| self.vouched.covers(it)).cloned());
                let replacing =
                    version.blobs.iter().filter(|it| self.vouched.blobs.contains(&it.hash));
                self.other_blobs.extend(replacing.cloned());
                let may_be_longer = !segment.is_old();
                take_from(segment, version, may_be_longer, &self.vouched, &mut self.present);
            }
        }
    }

    /// The events of which a redaction names a version that neither the files nor the store has.
    fn versions_not_at_hand(&self) -> HashSet<EventId> {
        if self.vouched.hashes.is_empty() {
            return HashSet::new();
        }
        let at_hand: HashSet<_> =
            self.entries().chain(&self.other_versions).map(Entry::hash).collect();
        let mut events = HashSet::new();
        for (id, hashes) in &self.vouched.hashes {
            if self.present.contains(id) && !hashes.iter().all(|hash| at_hand.contains(hash)) {
                events.insert(*id);
            }
        }
        events
    }

    /// The events and blobs that the journal's users have agreed to do without.
    fn accepted(&self) -> (HashSet<EventId>, HashSet<BlobHash>) {
        let (mut all_events, mut all_blobs) = (HashSet::new(), HashSet::new());
        for entry in self.entries().filter(|entry| entry.is_of_type("gaps_accepted")) {
            if let Some(Action::GapsAccepted { events, blobs }) =
                Event::from(entry.clone()).action()
            {
                all_events.extend(events);
                all_blobs.extend(blobs);
            }
        }
        (all_events, all_blobs)
    }

    /// The parents of `entries` that are neither here nor accepted as missing.
    fn missing_parents<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> BTreeSet<EventId> {
        let parents = entries.flat_map(Entry::parents).copied();
        let mut missing: BTreeSet<_> = parents.filter(|id| !self.present.contains(id)).collect();
        if !missing.is_empty() {
            let (accepted, _) = self.accepted();
            missing.retain(|id| !accepted.contains(id));
        }
        missing
    }

    fn has_segment(&self, name: &str) -> bool {
        self.segments.iter().any(|segment| segment.name == name)
    }

    /// What a segment had, by the store's copy.
    fn gone_from(&self, segment: &str, seen: &SeenSegment) -> Gone {
        let mut missing = self.stored.ids_in(segment, &seen.heads);
        let entries = missing.iter().filter_map(|id| self.stored.copy_of(*id, &self.vouched));
        let entries = entries.collect();
        missing.retain(|id| !self.present.contains(id));
        Gone { segment: segment.into(), seen: seen.clone(), entries, missing }
    }

    fn find_gone(&mut self) -> Result<()> {
        let mut expected = std::mem::take(&mut self.seen.segments);
        expected.retain(|name, _| !self.has_segment(name));
        let mut gone = std::mem::take(&mut self.gone);
        gone.extend(expected.iter().map(|(name, seen)| self.gone_from(name, seen)));
        gone.retain(|each| !each.missing.is_empty());
        let verdicts = gone::judge(self.journal, &self.asker, gone)?;

        let journal = self.asker.index().map(|index| index.within(LEDGER)).unwrap_or_default();
        self.seen.forgotten.retain(|name| journal.is_deleted(name));
        let mut lost = verdicts.lost;
        for name in journal.tracked().filter(|name| is_segment(name) && journal.is_deleted(name)) {
            let is_judged = expected.contains_key(name) || self.seen.forgotten.contains(name);
            if !is_judged && !gone::has_moved(self.journal, name, &[])? {
                let (seen, entries, missing) = Default::default();
                lost.push(Gone { segment: name.into(), seen, entries, missing });
            }
        }
        for each in lost {
            let (segment, events) = (each.segment.clone(), each.missing.len());
            if events > 0 {
                self.seen.segments.insert(segment.clone(), each.seen.clone());
            }
            self.trouble.push(Trouble::Lost { segment, events });
            let missing = each.entries.iter().filter(|entry| !self.present.contains(&entry.id()));
            self.repairs.left_out.extend(missing.cloned());
            self.repairs.lost.push(self.restoration(each));
        }

        if !self.segments.is_empty() {
            self.seen.departed.clear();
        } else if !verdicts.with_git.is_empty() {
            let taken = verdicts.with_git.into_iter().map(|each| (each.segment, each.seen));
            self.seen.departed = taken.collect();
        }
        let departed = self.seen.departed.iter().map(|(name, seen)| self.gone_from(name, seen));
        self.repairs.departed = departed.map(|each| self.restoration(each)).collect();
        Ok(())
    }

    /// A segment with the events that are gone from it, and with what its file still has.
    fn restoration(&self, gone: Gone) -> Rewrite {
        let Some(file) = self.segments.iter().find(|segment| segment.name == gone.segment) else {
            let Gone { segment, entries, missing: put_back, .. } = gone;
            // Format 1's journal has had its fence since the first later segment was begun.
            let mut known = self.stored.rows.iter().filter_map(|row| row.segment.as_deref());
            let has_fence = known.any(|name| name != OLD_SEGMENT);
            return Rewrite { segment, entries, put_back, junk: Vec::new(), has_fence };
        };
        let mut rewrite = rewrite_of(file, file.content.entries.clone());
        rewrite.entries.extend(gone.entries.into_iter().filter(|e| gone.missing.contains(&e.id())));
        rewrite.put_back.extend(gone.missing);
        rewrite
    }

    /// The events that count, in replay order, and the versions of them that have lost to others.
    fn choose_events(&mut self) -> Result<(Vec<Event>, Vec<Entry>)> {
        let is_unreadable = self.segments.iter().any(|segment| segment.loss().is_some());
        let mut stray_ids = HashSet::new();
        if !is_unreadable && !self.missing_parents(self.entries()).is_empty() {
            let known = &self.present | &self.accepted().0;
            stray_ids = strays::find(&self.asker, &self.segments, &self.owed, &known);
        }
        let versions = self.entries().chain(&self.other_versions);
        let chain =
            Chain::new(versions.filter(|e| !stray_ids.contains(&e.id())).cloned().collect());
        let has_one_start = chain.entries.windows(2).all(|two| two[1].parents() == [two[0].id()]);
        let mut plans = if has_one_start { BTreeMap::new() } else { chain.plans() };
        let Chain { entries: mut counted, orphans, superseded } = chain;
        if let Some((_, own)) = plans.pop_first()
            && !plans.is_empty()
        {
            self.trouble.push(Trouble::OtherPlans);
            for (origin, ids) in plans {
                let entries = counted.iter().filter(|entry| ids.contains(&entry.id()));
                self.repairs.other_plans.insert(origin, entries.cloned().collect());
            }
            counted.retain(|entry| own.contains(&entry.id()));
        }

        stray_ids.extend(orphans.iter().map(Entry::id));
        let lost: HashSet<_> = self.repairs.left_out.iter().map(Entry::id).collect();
        // What only the index has is lost too, but its events are not known.
        let explains_all = is_unreadable || self.repairs.lost.iter().any(|l| l.entries.is_empty());
        if !explains_all {
            self.list_strays(&stray_ids, &lost)?;
        }
        self.repairs.missing_events = self.missing_parents(counted.iter());
        self.repairs.missing_events.retain(|id| !lost.contains(id));
        if !explains_all && !self.repairs.missing_events.is_empty() {
            let missing = self.repairs.missing_events.iter().copied().collect();
            self.trouble.push(Trouble::Gap { missing });
        }
        Ok((counted.into_iter().map(Event::from).collect(), superseded))
    }

    fn list_strays(&mut self, strays: &HashSet<EventId>, lost: &HashSet<EventId>) -> Result<()> {
        let entries: Vec<_> =
            self.entries().filter(|e| strays.contains(&e.id())).cloned().collect();
        let parents = entries.iter().flat_map(Entry::parents).copied();
        let missing: Vec<_> = parents.filter(|id| !self.present.contains(id)).collect();
        // Events that wait for lost ones count again when those are back.
        if !missing.iter().all(|id| lost.contains(id)) {
            let belongs = strays::home_of(self.journal, &self.asker, &self.stored, &missing)?;
            for segment in &self.segments {
                let events = segment.ids().filter(|id| strays.contains(id)).count();
                if events > 0 {
                    let (segment, belongs) = (segment.name.clone(), belongs.clone());
                    self.trouble.push(Trouble::Stray { segment, events, belongs });
                }
            }
        }
        self.repairs.left_out.extend(entries);
        Ok(())
    }

    /// Notes which version of each redacted event holds, and which are its rivals. It gives the
    /// hashes of the rest, which hide nothing that the one that holds does not.
    fn sort_out_versions(&mut self, events: &[Event], superseded: Vec<Entry>) -> HashSet<EventId> {
        let counted = events.iter().map(|event| &event.entry).filter(|it| it.is_replacement());
        for entry in self.other_versions.iter().chain(counted) {
            self.redacted.insert(entry.id(), entry.clone());
        }
        let mut replaced = HashSet::new();
        for loser in superseded {
            let Some(winner) = self.redacted.get(&loser.id()) else { continue };
            if winner.hash() == loser.hash() {
                continue;
            }
            if !loser.is_replacement() || redact::was_built_on(events, &loser, winner) {
                replaced.insert(loser.hash());
            } else {
                self.repairs.rivals.push(loser);
            }
        }
        // The store has these from a branch that lacks the redaction.
        for EventRow { entry, .. } in &self.stored.rows {
            let has_replacement = || {
                let mut versions = self.stored.rows_of(entry.id());
                self.redacted.contains_key(&entry.id())
                    || versions.any(|row| self.vouched.covers(&row.entry))
            };
            if !entry.is_replacement()
                && self.vouched.hashes.contains_key(&entry.id())
                && has_replacement()
            {
                replaced.insert(entry.hash());
            }
        }
        replaced
    }

    /// Gives the store each event with its segment, and drops the versions that a redaction has
    /// replaced. It gives the rows of the events that count.
    fn take_in(&mut self, events: &[Event], superseded: Vec<Entry>) -> Result<RowSet> {
        let replaced = self.sort_out_versions(events, superseded);
        let (store, name) = (self.journal.session.store, self.journal.place.plan.as_str());
        let mut next_row = store.next_row(name)?;
        let (mut new_rows, mut row_of) = (Vec::new(), HashMap::new());
        let mut assigned = HashSet::new();
        for segment in &self.segments {
            let mut placed = HashSet::new();
            for entry in segment.content.entries.iter().filter(|entry| placed.insert(entry.id())) {
                let entry = self.redacted.get(&entry.id()).unwrap_or(entry);
                let rows =
                    || self.stored.rows_of(entry.id()).filter(|r| r.entry.hash() == entry.hash());
                let number = match rows().find(|row| row.segment.as_ref() == Some(&segment.name)) {
                    Some(row) => row.number,
                    None => {
                        let owed =
                            rows().find(|r| r.segment.is_none() && assigned.insert(r.number));
                        let number = owed.map_or(next_row, |row| row.number);
                        next_row = next_row.max(number + 1);
                        new_rows.push((number, entry, Some(segment.name.as_str())));
                        number
                    }
                };
                row_of.insert(entry.id(), number);
            }
        }
        row_of.extend(self.owed.iter().map(Entry::id).zip(self.owed_rows.iter().copied()));
        store.put_events(name, new_rows)?;

        let redactions = events.iter().filter_map(|event| Redaction::of(&event.entry));
        let mut blobs = HashSet::new();
        for hash in redactions.flat_map(|made| made.blobs.into_keys()) {
            if store.blob(hash)?.is_some() {
                blobs.insert(hash);
            }
        }
        if !blobs.is_empty()
            || self.stored.rows.iter().any(|row| replaced.contains(&row.entry.hash()))
        {
            store.purge(&[name], &replaced, &blobs)?;
        }
        Ok(RowSet::of(events.iter().filter_map(|e| row_of.get(&e.id()).copied()).collect()))
    }

    /// Gives the blobs that only the store has.
    fn check_blobs(&mut self, plan: &Plan, events: &[Event]) -> Result<BTreeSet<BlobHash>> {
        for blob in self.other_blobs.iter().filter(|blob| !plan.redacted.contains_key(&blob.hash)) {
            self.journal.session.store.put_blob(blob.hash, &blob.bytes)?;
        }
        let mut faults =
            blobs::take_in(self.journal, &self.asker, &mut self.segments, plan, events)?;
        let mut note = |blobs: &[BlobHash], problem: &str| {
            let damage = |hash: &BlobHash| Trouble::Damaged {
                file: old_blob_path(*hash),
                problem: problem.into(),
            };
            self.trouble.extend(blobs.iter().map(damage));
        };
        note(&faults.removed_files, "it is missing or damaged");
        note(&faults.redacted_files, "it holds text that has been redacted");
        if !faults.missing.is_empty() {
            let (_, accepted) = self.accepted();
            faults.missing.retain(|hash| !accepted.contains(hash));
        }
        self.repairs.removed_blob_files = faults.removed_files;
        self.repairs.redacted_blob_files = faults.redacted_files;
        self.repairs.missing_blobs = faults.missing;
        Ok(faults.removed.into_iter().collect())
    }

    fn list_damage(&mut self) {
        let redacted = &self.redacted;
        let has_rival: HashSet<_> = self.repairs.rivals.iter().map(Entry::id).collect();
        for segment in &mut self.segments {
            let is_outdated = |entry: &Entry| {
                let current = redacted.get(&entry.id());
                current.is_some_and(|it| it.hash() != entry.hash())
                    || has_rival.contains(&entry.id())
            };
            if segment.content.entries.iter().any(is_outdated) {
                segment.other_problem = Some("it holds text that has been redacted".into());
            }
            let as_it_should_be = || {
                let mut placed = HashSet::new();
                let entries = segment.content.entries.iter().filter(|e| placed.insert(e.id()));
                let current = entries.map(|e| redacted.get(&e.id()).unwrap_or(e).clone());
                rewrite_of(segment, current.collect())
            };
            if let Some(problem) = segment.loss() {
                self.trouble.push(Trouble::Unreadable { segment: segment.name.clone(), problem });
                self.repairs.unreadable.push(as_it_should_be());
                let stated = segment.unexplained.iter().filter_map(|line| line.stated_id());
                self.repairs.missing_events.extend(stated);
            } else if let Some(problem) = segment.problem() {
                self.trouble.push(Trouble::Damaged { file: segment_path(&segment.name), problem });
                self.repairs.damaged.push(as_it_should_be());
            }
        }
    }

    /// A damaged file is left as it is until `rebuild` has mended it.
    fn needs_fence(&self) -> bool {
        let old = self.segments.iter().find(|segment| segment.is_old());
        old.is_some_and(|old| {
            !old.content.has_fence && old.problem().is_none() && old.loss().is_none()
        })
    }

    /// Expects the segments that are here, besides the lost ones.
    fn remember_segments(&mut self) {
        for segment in &self.segments {
            let file = segment_path(&segment.name);
            let was_tracked = self.asker.index().is_some_and(|index| index.holds(&file));
            let seen = self.seen.segments.entry(segment.name.clone()).or_default();
            seen.was_tracked = was_tracked && segment.put_back.is_empty();
            if segment.name == OLD_SEGMENT {
                let parents: HashSet<_> =
                    segment.content.entries.iter().flat_map(Entry::parents).collect();
                seen.heads.extend(segment.ids());
                seen.heads.retain(|id| !parents.contains(id));
                seen.heads.sort();
                seen.heads.dedup();
            }
        }
    }
}

fn rewrite_of(file: &Mended, entries: Vec<Entry>) -> Rewrite {
    let damaged: HashSet<_> = file.content.damaged.iter().map(|line| line.number).collect();
    let lines = (1..).zip(file.bytes.split_inclusive(|byte| *byte == b'\n'));
    let junk = lines.filter(|(number, _)| damaged.contains(number)).flat_map(|(_, line)| line);
    Rewrite {
        segment: file.name.clone(),
        entries,
        put_back: file.put_back.clone(),
        junk: junk.copied().collect(),
        has_fence: file.content.has_fence,
    }
}
