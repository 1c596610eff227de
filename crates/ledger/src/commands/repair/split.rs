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

/// Each other plan gets its own folder before it leaves this one, so that an interrupted split
/// loses nothing and starts again.
pub(super) fn move_other_plans_out(log: PlanLog<'_>) -> Result<Found<'_>> {
    let reader = PlanReader::new(log)?;
    let (journal, own) = (&reader.log.journal, reader.log.load()?);
    let (session, checkout) = (journal.session, &journal.site.checkout);
    let files = journal.listing.read(&journal.site.files)?;
    let parsed = Segment::parse_all(&Vec::from_iter(files.iter().map(|(_, bytes)| &bytes[..])));
    let segments: Vec<_> = files.iter().map(|(name, _)| name).zip(parsed).collect();
    let part = |name: &str, segment: &Segment, ids: &HashSet<EventId>| Rewrite {
        segment: name.into(),
        entries: segment.entries.iter().filter(|it| ids.contains(&it.id())).cloned().collect(),
        put_back: Vec::new(),
        junk: Vec::new(),
        has_fence: segment.has_fence,
    };

    let own_ids: HashSet<_> = reader.log.events()?.iter().map(Event::id).collect();
    let mut moved_ids = HashSet::new();
    for (origin, entries) in &journal.repairs().other_plans {
        let events: Vec<_> = entries.iter().cloned().map(Event::from).collect();
        let Some(other) = Plan::replay(&events) else { continue };
        let ids: HashSet<_> = entries.iter().map(Entry::id).collect();
        let name = name_for(&reader.log, *origin)?;
        let root = checkout.roots.for_plan(&other.position.root, name.as_str());
        let theirs = Site::new(session, &name, checkout, root)?.files;
        for rewrite in segments.iter().map(|(name, segment)| part(name, segment, &ids)) {
            if !rewrite.entries.is_empty() {
                folder::rewrite_segment(journal, &theirs, &rewrite)?;
            }
        }
        folder::write_attributes(&theirs)?;
        hand_over_files(&reader, &own, &other, &theirs)?;
        if let Found::Plan(moved) = Journal::open(session, &name, checkout, Trust::Nothing)? {
            Transaction::sync_in_full(PlanReader::new(moved)?)?;
        }
        let own_name = reader.name();
        session.env.notice(format!("Two plans were named {own_name}. One of them is now {name}."));
        moved_ids.extend(&ids - &own_ids);
    }

    for (name, segment) in &segments {
        let ids: HashSet<_> = segment.entries.iter().map(Entry::id).collect();
        if !ids.is_disjoint(&moved_ids) {
            let staying = part(name, segment, &(&ids - &moved_ids));
            folder::rewrite_segment(journal, &journal.site.files, &staying)?;
        }
    }
    journal.disown(|id| moved_ids.contains(&id))?;
    reader.log.journal.reopen()
}

/// `NAME-2` or the next free name, unless an earlier split gave this plan one already.
fn name_for(log: &PlanLog, origin: EventId) -> Result<PlanName> {
    let (session, own) = (log.session(), log.name());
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

/// Hands over the files that only `other` has. Where git mixed two plans' documents, each gets its
/// recorded one back.
fn hand_over_files(reader: &PlanReader, own: &Plan, other: &Plan, theirs: &Folder) -> Result<()> {
    let files = &reader.folder.files;
    for name in other.documents.keys().map(DocName::as_str) {
        let Some(bytes) = files.read_document(name)? else { continue };
        if is_conflicted(&bytes) {
            reader.folder.keep(&reader.log, name, &bytes)?;
        } else if own.document(name).is_none() {
            theirs.write(name, &bytes)?;
        } else {
            continue;
        }
        files.remove(name)?;
    }
    let only_theirs = other.blobs.keys().filter(|hash| !own.blobs.contains_key(hash));
    for file in only_theirs.map(|hash| old_blob_path(*hash)) {
        if files.stamp(&file).is_some() {
            files.remove(&file)?;
        }
    }
    Ok(())
}
