//! Which events count, when the journal and the store differ.
//!
//! New events in the journal are taken in. Events that it has lost were either set aside with
//! git, and stop counting, or lost by accident, and count still.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use planlog_format::{
    Chain, DamagedLine, Entry, EventId, Redaction, Segment, ancestry, is_conflict_marker,
};
use serde::{Deserialize, Serialize};

use crate::{Error, Folder, JOURNAL, Record, Result, Stamp, Store};

/// What version control knows about a journal. It is asked only when events have been lost.
pub trait Committed {
    /// Those of `lost` that some commit holds, but the current commit does not.
    fn set_aside(&self, lost: &HashSet<EventId>) -> std::io::Result<HashSet<EventId>>;
}

/// The events of a plan that count.
pub struct Counted {
    /// Absent if no event at all could be read.
    pub record: Option<Record>,
    /// In replay order.
    pub entries: Vec<Entry>,
    /// The number of the log's next free row.
    pub rows: u64,
    pub journal: JournalState,
}

/// How the journal stood when it was last read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JournalState {
    pub stamp: Option<Stamp>,
    /// It is exactly the events that count, in replay order, so it can be appended to.
    pub exact: bool,
    /// It holds bytes that are no event, and that writing it afresh would destroy.
    pub has_stray_bytes: bool,
    /// What is wrong with it that the store can put right.
    pub faults: Vec<String>,
    /// What is wrong with it that nothing here can put right.
    pub loss: Option<String>,
    /// It lacks events that still count. A commit may yet change that, so it is not to be cached.
    pub is_short: bool,
    /// It also holds other plans, which took the same name in another clone.
    pub has_strangers: bool,
}

/// Compares the journal in `folder` with the store, and takes in what is new.
pub fn reconcile(
    store: &mut Store,
    name: &str,
    home: &Path,
    folder: &Folder,
    committed: &dyn Committed,
) -> Result<Counted> {
    store.require_writer()?;
    let stamp = folder.stamp(JOURNAL);
    let bytes = folder.read(JOURNAL)?.unwrap_or_default();
    let Segment { entries: written, damaged, .. } = Segment::parse(&bytes);
    let mut journal =
        JournalState { stamp, has_stray_bytes: !damaged.is_empty(), ..JournalState::default() };

    let in_journal: HashSet<_> = written.iter().map(Entry::id).collect();
    let (written, origin) = own_plan(store, name, written, &mut journal)?;
    let mut record = origin.map(|id| store.record_for(name, id, home.into())).transpose()?;
    let (stored, mut rows) = match &record {
        Some(record) => store.entries(record)?,
        None => (Vec::new(), 0),
    };
    let in_store: HashSet<_> = stored.iter().map(Entry::hash).collect();
    let mut lost: HashSet<_> =
        stored.iter().map(Entry::id).filter(|id| !in_journal.contains(id)).collect();
    let known: HashSet<_> = lost.iter().chain(&in_journal).copied().collect();
    let mut all = stored;
    all.extend(written.into_iter().filter(|entry| !in_store.contains(&entry.hash())));
    let is_short = !lost.is_empty();
    journal.assess(
        &bytes,
        damaged,
        is_short,
        all.iter().filter(|e| in_journal.contains(&e.id())),
        &known,
    );
    let Some(found) = &mut record else {
        if journal.has_stray_bytes {
            journal.loss.get_or_insert("no line of it is an event".into());
        }
        return Ok(Counted { record, entries: Vec::new(), rows, journal });
    };

    found.set_aside.retain(|id| !in_journal.contains(id));
    found.just_set_aside.retain(|id| !in_journal.contains(id));
    lost.retain(|id| !found.set_aside.contains(id));
    if !lost.is_empty() {
        let set_aside =
            committed.set_aside(&lost).map_err(Error::at(&folder.path().join(JOURNAL)))?;
        found.set_aside.extend(&set_aside);
        found.just_set_aside.extend(set_aside);
    }
    let aside: Vec<_> = all.extract_if(.., |entry| found.set_aside.contains(&entry.id())).collect();
    let Chain { entries, orphans, superseded } = Chain::new(all);
    // An orphan is kept if it only waits for events that are set aside.
    let sound = entries.iter().chain(orphans.iter().filter(|_| journal.loss.is_none()));
    rows = store.append(found, rows, sound.filter(|entry| !in_store.contains(&entry.hash())))?;
    store.set_record(found)?;

    let unwanted = redacted_versions(&entries, superseded.iter().chain(&aside).chain(&orphans));
    if !unwanted.is_disjoint(&in_store) {
        let blobs =
            entries.iter().filter_map(Redaction::of).flat_map(|made| made.blobs.into_keys());
        store.purge(&unwanted, &blobs.collect())?;
        rows = store.entries(found)?.1;
    }
    if !unwanted.is_empty()
        && line_where(&bytes, |line| {
            superseded.iter().any(|old| {
                unwanted.contains(&old.hash()) && old.line().trim().as_bytes() == line.trim_ascii()
            })
        })
        .is_some()
    {
        journal.faults.push("it holds text that has been redacted".into());
    }
    let missing = entries.iter().enumerate().filter(|(_, e)| !in_journal.contains(&e.id()));
    if let Some((first, _)) = missing.clone().next() {
        journal.is_short = true;
        let (count, number) = (missing.count(), first + 1);
        journal.faults.push(format!("it lacks {count} of the plan's events, from event {number}"));
    }
    let rest =
        entries.iter().try_fold(&bytes[..], |rest, e| rest.strip_prefix(e.line().as_bytes()));
    journal.exact = rest.is_some_and(<[u8]>::is_empty);
    Ok(Counted { record, entries, rows, journal })
}

/// The hashes of those of `others` whose replacement is at hand, by a redaction that counts.
fn redacted_versions<'a>(
    counted: &'a [Entry],
    others: impl Iterator<Item = &'a Entry> + Clone,
) -> HashSet<EventId> {
    let mapped: HashMap<_, _> =
        counted.iter().filter_map(Redaction::of).flat_map(|made| made.events).collect();
    let at_hand: HashSet<_> = counted
        .iter()
        .chain(others.clone())
        .filter(|e| e.is_replacement())
        .map(Entry::hash)
        .collect();
    let is_replaced = |old: &&Entry| {
        mapped.get(&old.id()).is_some_and(|new| *new != old.hash() && at_hand.contains(new))
    };
    others.filter(is_replaced).map(Entry::hash).collect()
}

/// The entries of the plan that has this name, and the event that identifies it. Of several
/// plans in one journal, the one with the lowest id keeps the name.
fn own_plan(
    store: &mut Store,
    name: &str,
    written: Vec<Entry>,
    journal: &mut JournalState,
) -> Result<(Vec<Entry>, Option<EventId>)> {
    let chain = Chain::new(written);
    let mut plans = chain.plans();
    let mut entries =
        [chain.entries, chain.orphans, chain.superseded].into_iter().flatten().collect::<Vec<_>>();
    let named = store.record(name)?;
    let Some((origin, own)) = plans.pop_first() else {
        return Ok((entries, named.map(|record| record.origin)));
    };
    if !plans.is_empty() {
        journal.has_strangers = true;
        journal.faults.push("it also holds another plan that took this name".into());
        entries.retain(|entry| {
            own.contains(&entry.id()) || !plans.values().any(|ids| ids.contains(&entry.id()))
        });
    }
    // A fork's journal that was cut short looks like the plan that it was forked from.
    if let Some(fork) = named.filter(|record| record.origin != origin) {
        let shared = ancestry(store.entries(&fork)?.0.iter(), &[fork.origin]);
        if own.is_subset(&shared) {
            return Ok((entries, Some(fork.origin)));
        }
    }
    Ok((entries, Some(origin)))
}

impl JournalState {
    /// Sorts out what is wrong with the file's lines.
    fn assess<'a>(
        &mut self,
        bytes: &[u8],
        damaged: Vec<DamagedLine>,
        is_short: bool,
        written: impl Iterator<Item = &'a Entry>,
        known: &HashSet<EventId>,
    ) {
        let sorted = known.iter().copied().take_while(|_| !damaged.is_empty()).collect();
        // A power cut leaves holes of zeros in lines that the store has and the journal now lacks.
        let lines = (1..).zip(bytes.split(|&byte| byte == b'\n'));
        let lines = lines.take_while(|_| is_short && !damaged.is_empty());
        let torn: HashSet<usize> =
            lines.filter(|(_, line)| line.contains(&0)).map(|(n, _)| n).collect();
        for line in damaged {
            let fault = format!("line {} is damaged: {}", line.number, line.error);
            if line.was_event() && line.identify(&sorted).is_none() && !torn.contains(&line.number)
            {
                self.loss.get_or_insert(fault);
            } else {
                self.faults.push(fault);
            }
        }
        self.loss = self.loss.take().or_else(|| gap(bytes, written, known));
        if let Some(number) = line_where(bytes, is_conflict_marker) {
            self.faults.push(format!("line {number} is a merge-conflict marker"));
        }
    }
}

/// Names a line whose parent is nowhere to be found.
fn gap<'a>(
    bytes: &[u8],
    mut written: impl Iterator<Item = &'a Entry>,
    known: &HashSet<EventId>,
) -> Option<String> {
    let (orphan, parent) = written.find_map(|orphan| {
        Some((orphan, orphan.parents().iter().find(|parent| !known.contains(parent))?))
    })?;
    let number = line_where(bytes, |line| orphan.line().trim().as_bytes() == line.trim_ascii());
    Some(format!("line {} follows event {}, which is missing", number.unwrap_or(1), parent.short()))
}

fn line_where(bytes: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Option<usize> {
    bytes.split(|&byte| byte == b'\n').position(is_wanted).map(|index| index + 1)
}
