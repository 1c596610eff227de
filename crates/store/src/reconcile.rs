//! Which events count, when the journal and the store differ.
//!
//! New events in the journal are taken in. Events that it has lost were either set aside with
//! git, and stop counting, or lost by accident, and count still.

use std::collections::HashSet;
use std::path::Path;

use planlog_format::{Chain, Entry, EventId, Journal, is_conflict_marker};
use serde::{Deserialize, Serialize};

use crate::{Folder, JOURNAL, Record, Result, Stamp, Store};

/// What version control knows about a journal. It is asked only when events have been lost.
pub trait Committed {
    /// Those of `lost` that some commit holds, but the current commit does not.
    fn set_aside(&self, lost: &HashSet<EventId>) -> HashSet<EventId>;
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
    let Journal { entries: written, damaged } = Journal::parse(&bytes);
    let mut journal =
        JournalState { stamp, has_stray_bytes: !damaged.is_empty(), ..JournalState::default() };

    let named = store.record(name)?.map(|record| record.origin);
    let roots: Vec<_> = written.iter().filter(|e| e.parents().is_empty()).map(Entry::id).collect();
    let origin = roots.iter().min().copied().or(named);
    let mut record = origin.map(|id| store.record_for(name, id, home.into())).transpose()?;
    let (stored, rows) = match &record {
        Some(record) => store.entries(record, 0)?,
        None => (Vec::new(), 0),
    };

    let in_journal: HashSet<_> = written.iter().map(Entry::id).collect();
    let mut in_store = HashSet::with_capacity(stored.len());
    let mut all: Vec<_> = stored.into_iter().filter(|entry| in_store.insert(entry.id())).collect();
    all.extend(written.into_iter().filter(|entry| !in_store.contains(&entry.id())));
    let known: HashSet<_> = all.iter().map(Entry::id).collect();
    let Chain { mut entries, mut orphans } = Chain::new(all);

    orphans.retain(|orphan| in_journal.contains(&orphan.id()));
    for line in damaged {
        let fault = format!("line {} is damaged: {}", line.number, line.error);
        if line.is_only_copy(&known) {
            journal.loss.get_or_insert(fault);
        } else {
            journal.faults.push(fault);
        }
    }
    journal.loss = journal.loss.or_else(|| gap(&bytes, &orphans, &known));
    if roots.len() > 1 {
        journal.loss = Some("it holds two unrelated plans".into());
        return Ok(Counted { record: None, entries: Vec::new(), rows, journal });
    }
    let Some(found) = &mut record else {
        return Ok(Counted { record, entries, rows, journal });
    };
    let rows = store.append(found, rows, entries.iter().filter(|e| !in_store.contains(&e.id())))?;

    found.set_aside.retain(|id| !in_journal.contains(id));
    let is_lost = |id: &EventId| !in_journal.contains(id) && !found.set_aside.contains(id);
    let lost: HashSet<_> = in_store.into_iter().filter(is_lost).collect();
    if !lost.is_empty() {
        found.set_aside.extend(committed.set_aside(&lost));
    }
    if !found.set_aside.is_empty() {
        entries.retain(|entry| !found.set_aside.contains(&entry.id()));
        entries = Chain::new(entries).entries;
    }
    store.set_record(found)?;

    let missing = entries.iter().enumerate().filter(|(_, e)| !in_journal.contains(&e.id()));
    if let Some((first, _)) = missing.clone().next() {
        let (count, number) = (missing.count(), first + 1);
        journal.faults.push(format!("it lacks {count} of the plan's events, from event {number}"));
    }
    if let Some(number) = line_where(&bytes, is_conflict_marker) {
        journal.faults.push(format!("line {number} is a merge-conflict marker"));
    }
    let rest =
        entries.iter().try_fold(&bytes[..], |rest, e| rest.strip_prefix(e.line().as_bytes()));
    journal.exact = rest.is_some_and(<[u8]>::is_empty);
    Ok(Counted { record, entries, rows, journal })
}

/// Names a line whose parent is nowhere to be found.
fn gap(bytes: &[u8], orphans: &[Entry], known: &HashSet<EventId>) -> Option<String> {
    let (orphan, parent) = orphans.iter().find_map(|orphan| {
        Some((orphan, orphan.parents().iter().find(|parent| !known.contains(parent))?))
    })?;
    let number = line_where(bytes, |line| line.trim_ascii() == orphan.line().trim_end().as_bytes());
    Some(format!("line {} follows event {}, which is missing", number.unwrap_or(1), parent.short()))
}

fn line_where(bytes: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Option<usize> {
    bytes.split(|&byte| byte == b'\n').position(is_wanted).map(|index| index + 1)
}
