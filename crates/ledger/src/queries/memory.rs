//! What earlier plans learnt about some files: the decisions that still stand, the dead ends, and the
//! risks that were accepted.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use planlog_format::EventId;
use planlog_workflow::{
    Action, Bearing, Evidence, Fate, NoteKind, Resolution, Timeline, Unit, clip,
};

use super::code_index::{Freshness, glob_hash};
use crate::code::hash;
use crate::error::Result;
use crate::log::Session;
use crate::open::Ledger;
use crate::queries::plans::Moment;

/// How many plans are read, the newest first, so that a file with a long past costs no more.
const MAX_PLANS: usize = 12;

/// One thing that an earlier plan learnt.
pub(crate) struct Lesson {
    bearing: Bearing,
    /// The event that recorded it, and its place among that event's records.
    id: (EventId, usize),
    /// The plan, what kind of thing it is, and the thing itself.
    text: String,
}

impl Lesson {
    /// The lesson on one line, in at most `limit` characters.
    pub fn line(&self, limit: usize) -> String {
        clip(&self.text, limit)
    }
}

impl Ledger {
    /// What the plans in this checkout, other than `own_plan`, learnt about the files at `paths`. What
    /// is about those very files comes first, and within that the newest.
    pub(crate) fn lessons<'a>(
        &self,
        session: &'a Session<'a>,
        paths: &BTreeSet<String>,
        own_plan: Option<&str>,
    ) -> Result<Vec<Lesson>> {
        // A unit may own a whole folder, or a glob below one.
        let mut hashes = HashSet::new();
        for path in paths {
            for owned in Path::new(path).ancestors().filter_map(Path::to_str) {
                hashes.extend([
                    hash(owned.as_bytes()),
                    glob_hash(owned, path),
                    glob_hash(owned, ""),
                ]);
            }
        }
        let mut entries = self.index_of_present(session, Freshness::Quick)?.entries;
        entries.retain(|entry| {
            Some(entry.name.as_str()) != own_plan && hashes.iter().any(|hash| entry.may_have(*hash))
        });
        entries.sort_by_key(|entry| Reverse(entry.updated));

        let mut lessons = Vec::new();
        for entry in entries.iter().take(MAX_PLANS) {
            for opened in self.open_indexed(session, &entry.name, &entry.source)? {
                lessons.extend(lessons_of(&opened.moment, paths));
            }
        }
        lessons.sort_by_key(|lesson| lesson.bearing);
        // A fork has its source's records too.
        let mut seen = HashSet::new();
        lessons.retain(|lesson| seen.insert(lesson.id));
        Ok(lessons)
    }
}

/// What one plan learnt about `paths`, newest first within each kind. Of a plan that was given up,
/// only the dead ends still hold.
fn lessons_of(moment: &Moment, paths: &BTreeSet<String>) -> Vec<Lesson> {
    let Moment { name, plan, events } = moment;
    let timeline = Timeline::of_replayed(plan, events);
    let standing = events.iter().filter(|event| timeline.fate(event) != Fate::Undone);
    let actions: Vec<_> =
        standing.filter_map(|event| Some((event.id(), event.action()?))).collect();
    let subjects = work_on(moment, actions.iter().map(|(_, action)| *action), paths);

    let mut lessons = Vec::new();
    let mut add = |id, belongs_to: &[String], kind: String, text: &str| {
        let bearing = subjects.iter().map(|unit| plan.bearing_on(unit, belongs_to, text)).min();
        if let Some(bearing) = bearing.filter(|bearing| *bearing != Bearing::None) {
            lessons.push(Lesson { bearing, id, text: format!("{name} {kind}: {text}") });
        }
    };
    let holds = !plan.position.abandoned;
    for (id, (label, decision)) in
        plan.decisions.keys().zip(plan.labelled_decisions()).collect::<Vec<_>>().into_iter().rev()
    {
        if holds && decision.superseded_by.is_none() {
            add(
                (id.event, id.index),
                &decision.units,
                format!("decided ({label})"),
                &decision.choice.to_string(),
            );
        }
    }
    for (id, action) in actions.iter().rev() {
        if let Action::Noted { kind: NoteKind::DeadEnd, text, units, .. } = action {
            add((*id, 0), units, "met a dead end".into(), text);
        }
    }
    for (id, (label, finding)) in plan.findings.keys().zip(plan.labelled_findings()) {
        if holds && finding.resolution == Some(Resolution::Accepted) {
            add(
                (id.event, id.index),
                &finding.units,
                format!("accepted a risk ({label})"),
                &finding.text,
            );
        }
    }
    lessons
}

/// Each unit that owns or has changed any of `paths`, with only those as its files. Work outside any
/// unit counts as a unit with no id.
fn work_on<'e>(
    moment: &Moment,
    actions: impl Iterator<Item = &'e Action>,
    paths: &BTreeSet<String>,
) -> Vec<Unit> {
    let mut subjects = Vec::new();
    let mut add = |id: &str, files: Vec<String>| {
        if !files.is_empty() {
            subjects.push(Unit { id: id.into(), files, ..Unit::default() });
        }
    };
    for unit in moment.plan.spec.units() {
        add(&unit.id, paths.iter().filter(|path| unit.owns(path)).cloned().collect());
    }
    for action in actions {
        let changed = action.evidence().into_iter().flat_map(Evidence::paths);
        add(
            action.unit().unwrap_or_default(),
            changed.filter(|path| paths.contains(*path)).cloned().collect(),
        );
    }
    subjects
}
