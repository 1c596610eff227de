//! Two clones gave one name to different plans, and a merge put both in one folder. The plan
//! with the lower id keeps the name, and the other becomes `NAME-2`.

use std::collections::HashSet;

use planlog_format::{Entry, EventId, Segment};
use planlog_store::Folder;
use planlog_workflow::{DocName, Event, Plan};

use crate::error::Result;
use crate::folder;
use crate::log::{Found, Journal, PlanLog, Rewrite, Site, Trust, old_blob_path};
use crate::name::PlanName;
use crate::open::PlanReader;
use crate::text::input::is_conflicted;
use crate::write::Transaction;

/// Moves every other plan in the journal to a folder of its own. Each is written there before it is
/// removed here, so an interrupted split loses nothing and can be run again.
pub(super) fn move_other_plans_out(log: PlanLog<'_>) -> Result<Found<'_>> {
    let reader = PlanReader::new(log)?;
    let journal = &reader.log.journal;
    let own_plan = reader.log.load()?;
    let files = journal.listing.read(&journal.site.files)?;
    let contents: Vec<_> = files.iter().map(|(_, bytes)| bytes.as_slice()).collect();
    let names = files.iter().map(|(name, _)| name.as_str());
    let segments: Vec<_> = names.zip(Segment::parse_all(&contents)).collect();

    let own_ids: HashSet<_> = reader.log.events()?.iter().map(Event::id).collect();
    let mut moved_ids = HashSet::new();
    for (origin, entries) in &journal.repairs().other_plans {
        let events: Vec<_> = entries.iter().cloned().map(Event::from).collect();
        let Some(plan) = Plan::replay(&events) else { continue };
        let ids = entries.iter().map(Entry::id).collect();
        let other = OtherPlan { name: name_for(&reader.log, *origin)?, plan, ids };
        copy_to_own_folder(&reader, &own_plan, &other, &segments)?;
        moved_ids.extend(other.ids.difference(&own_ids).copied());
    }

    for (name, segment) in &segments {
        if segment.entries.iter().any(|entry| moved_ids.contains(&entry.id())) {
            let staying = part_of(name, segment, |id| !moved_ids.contains(&id));
            folder::rewrite_segment(journal, &journal.site.files, &staying)?;
        }
    }
    journal.disown(|id| moved_ids.contains(&id))?;
    reader.log.journal.reopen()
}

/// A plan that must leave the folder.
struct OtherPlan {
    /// The name that it is to have.
    name: PlanName,
    plan: Plan,
    /// The ids of its events, some of which the plan that stays may share.
    ids: HashSet<EventId>,
}

/// Makes the folder of `other`, with its events from `segments` and the documents that only it has.
fn copy_to_own_folder(
    reader: &PlanReader,
    own_plan: &Plan,
    other: &OtherPlan,
    segments: &[(&str, Segment)],
) -> Result<()> {
    let journal = &reader.log.journal;
    let session = journal.session;
    let checkout = &journal.site.checkout;
    let name = &other.name;
    let root = checkout.roots.for_new_folder(&other.plan.position.root, name.as_str());
    let new_folder = Site::new(session, name, checkout, root)?.files;
    for (segment_name, segment) in segments {
        let part = part_of(segment_name, segment, |id| other.ids.contains(&id));
        if !part.entries.is_empty() {
            folder::rewrite_segment(journal, &new_folder, &part)?;
        }
    }
    folder::write_attributes(&new_folder)?;
    hand_over_files(reader, own_plan, &other.plan, &new_folder)?;
    if let Found::Plan(moved) = Journal::open(session, name, checkout, Trust::Nothing)? {
        Transaction::sync_in_full(PlanReader::new(moved)?)?;
    }
    let own_name = reader.name();
    session.env.notice(format!("Two plans were named {own_name}. One of them is now {name}."));
    Ok(())
}

/// A segment of the same name that has only the wanted events.
fn part_of(name: &str, segment: &Segment, is_wanted: impl Fn(EventId) -> bool) -> Rewrite {
    Rewrite {
        segment: name.into(),
        entries: segment.entries.iter().filter(|entry| is_wanted(entry.id())).cloned().collect(),
        put_back: Vec::new(),
        junk: Vec::new(),
        has_fence: segment.has_fence,
    }
}

/// `NAME-2` or the next free name, unless an earlier split gave this plan one already.
fn name_for(log: &PlanLog, origin: EventId) -> Result<PlanName> {
    let session = log.session();
    let own = log.name();
    for name in session.names()? {
        if name != *own
            && name.as_str().starts_with(own.as_str())
            && session.find(&name)?.is_some_and(|other| other.summary.position.origin == origin)
        {
            return Ok(name);
        }
    }
    session.free_name(own, "")
}

/// Moves the documents that only `other` has to its folder, `theirs`. A document in which git mixed
/// the two plans is salvaged and removed, so that each plan gets its recorded version back.
fn hand_over_files(reader: &PlanReader, own: &Plan, other: &Plan, theirs: &Folder) -> Result<()> {
    let files = &reader.folder.files;
    for name in other.documents.keys().map(DocName::as_str) {
        let Some(bytes) = files.read_document(name)? else { continue };
        if is_conflicted(&bytes) {
            reader.folder.salvage(&reader.log, name, &bytes)?;
            files.remove(name)?;
        } else if own.document(name).is_none() {
            theirs.write(name, &bytes)?;
            files.remove(name)?;
        }
    }
    let only_theirs = other.blobs.keys().filter(|hash| !own.blobs.contains_key(hash));
    for file in only_theirs.map(|hash| old_blob_path(*hash)) {
        if files.stamp(&file).is_some() {
            files.remove(&file)?;
        }
    }
    Ok(())
}
