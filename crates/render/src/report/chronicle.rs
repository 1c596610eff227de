//! One walk through a plan's log, which notes everything that the page can show of each moment.

use std::collections::BTreeSet;

use planlog_format::Timestamp;
use planlog_workflow::*;
use serde::Serialize;

use super::Subject;
use super::documents::{Document, Documents};
use super::records::{Records, Row};
use super::standing::{Rail, Standing, Wait, rail};
use super::track::{Text, Texts, Track};
use super::work::{Clash, UnitRow, Work};
use crate::Story;

#[derive(Default, Serialize)]
pub struct Chronicle {
    events: Vec<EventRow>,
    standing: Track<Standing>,
    rail: Track<Rail>,
    wait: Track<Wait>,
    /// Each time that a stage ended: the event's number, the stage, its status and confidence.
    endings: Vec<(usize, usize, StageStatus, Option<Confidence>)>,
    /// The event's number, and the stages from and to which it went.
    regressions: Vec<(usize, usize, usize)>,
    /// The event after which another plan was forked from this one, and its name.
    forks: Vec<(usize, String)>,
    findings: Vec<Row>,
    decisions: Vec<Row>,
    documents: Vec<Document>,
    units: Vec<UnitRow>,
    conflicts: Track<Vec<Clash>>,
    texts: Texts,
}

#[derive(Serialize)]
struct EventRow {
    id: String,
    at: Option<Timestamp>,
    by: Text,
    /// The headline and the details, each cut at its first colon. What follows that is most often
    /// a record's own text, which is then written once.
    lines: Vec<Vec<Text>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    because: BTreeSet<usize>,
    /// Absent if it follows only the event before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    parents: Option<Vec<usize>>,
    /// Why it no longer counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    void: Option<&'static str>,
}

/// How the timeline draws an event.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Fork,
    Import,
    Finding,
    Decision,
    Move,
}

/// What is gathered apart from the chronicle, until the walk ends.
#[derive(Default)]
struct Walk {
    chronicle: Chronicle,
    records: Records,
    documents: Documents,
    work: Work,
    /// The plan's position just before the event at hand.
    before: Option<Position>,
}

impl Chronicle {
    pub fn of(subject @ Subject { plan, events, forks, .. }: &Subject) -> Self {
        let (causes, mut walk) = (Causes::new(plan, events), Walk::default());
        Plan::walk(events, |when, then, index| match when {
            When::Before => {
                walk.before = Some(then.position.clone());
                walk.documents.prepare(&events[index], then);
            }
            When::After => walk.step(&causes, index, then),
        });
        let Walk { mut chronicle, records, documents, work, .. } = walk;
        let texts = &mut chronicle.texts;
        chronicle.events = (0..events.len()).map(|i| EventRow::of(&causes, i, texts)).collect();
        (chronicle.findings, chronicle.decisions) = records.finish(&causes);
        (chronicle.units, chronicle.conflicts) = work.finish(texts);
        chronicle.documents = documents.finish(subject, texts);
        let fork = |(id, name): &(_, String)| Some((causes.place(id)? + 1, name.clone()));
        chronicle.forks = forks.iter().filter_map(fork).collect();
        chronicle
    }
}

impl Walk {
    fn step(&mut self, causes: &Causes, index: usize, then: &Plan) {
        let (event, n) = (&causes.events[index], index + 1);
        let before = self.before.take();
        let action = event.action().filter(|action| !action.revises_history());
        if let Some(before) = before.as_ref().filter(|_| action.is_some()) {
            self.chronicle.note_moves(n, before, &then.position);
        }
        self.documents.record(causes, index, then, &mut self.chronicle.texts);

        // As with `--at`, the last event stands for the whole plan, even where there are several heads.
        let is_last = n == causes.events.len();
        let plan = if is_last { causes.plan } else { then };
        // In a long log most events change one record or unit, and looking at all would be slow.
        let action = action.filter(|_| !is_last && follows(causes.events, index));
        let records = action.and_then(|action| records_touched(event, action));
        let unit = action.and_then(|action| unit_touched(plan, action));
        let Chronicle { texts, standing, rail: rails, wait, .. } = &mut self.chronicle;
        self.records.observe(n, plan, unit.map(|_| &[][..]).or(records.as_deref()), texts);
        let is_held = |id| plan.findings.get(id).is_some_and(|finding| finding.hold.is_some());
        let is_still = |before: Position| {
            (&before.stages, &before.gates) == (&plan.position.stages, &plan.position.gates)
        };
        if records.as_ref().is_some_and(|ids| !ids.iter().any(is_held))
            && before.is_some_and(is_still)
        {
            return;
        }
        let summary = plan.summary();
        let place = |label: Label| {
            self.records.place_of_finding(plan.findings.get_index(label.number - 1)?.0)
        };
        standing.set(n, Standing::of(&summary));
        rails.set(n, rail(&plan.position));
        wait.set(n, Wait::of(&summary, place));
        self.documents.observe(n, plan);
        self.work.observe(n, plan, unit, texts);
    }
}

impl Chronicle {
    fn note_moves(&mut self, n: usize, before: &Position, after: &Position) {
        for (index, (was, is)) in before.stages.iter().zip(&after.stages).enumerate() {
            if is.status.is_done() && was.status != is.status {
                self.endings.push((n, index, is.status, is.confidence));
            }
        }
        for back in after.regression_log.iter().skip(before.regression_log.len()) {
            let stages = after.index_of(&back.from_stage).zip(after.index_of(&back.to_stage));
            self.regressions.extend(stages.map(|(from, to)| (n, from, to)));
        }
    }
}

/// Whether the event at `index` follows the one before it, and no other.
fn follows(events: &[Event], index: usize) -> bool {
    index > 0 && events[index].entry.follows() == [events[index - 1].id()]
}

/// The records that an action can have changed, if it can have changed nothing else but gates.
fn records_touched(event: &Event, action: &Action) -> Option<Vec<RecordId>> {
    let made = match action {
        Action::FindingAdded(review) => review.findings.len(),
        Action::Decided { .. } => 1,
        Action::Noted { .. }
        | Action::FindingsResolved { .. }
        | Action::FindingsReopened { .. } => 0,
        _ => return None,
    };
    let made = (0..made).map(|index| RecordId { event: event.id(), index });
    Some(made.chain(action.subjects().iter().copied()).chain(action.superseded()).collect())
}

/// The unit that an action moved, if it can have moved no other.
fn unit_touched<'a>(plan: &'a Plan, action: &Action) -> Option<&'a String> {
    // The first unit to be touched ends the time in which all went by their stage.
    // A claim that replaces others may end them on other units.
    let is_alone =
        action.answer().is_none() && action.ended_claims().is_empty() && plan.work.units.len() > 1;
    Some(plan.work.units.get_key_value(action.unit().filter(|_| is_alone)?)?.0)
}

impl EventRow {
    fn of(causes: &Causes, index: usize, texts: &mut Texts) -> Self {
        let event = &causes.events[index];
        let envelope = event.entry.envelope();
        let by = envelope.map(|envelope| {
            let user = envelope.user.as_ref().map(|user| format!(" for {user}"));
            format!("{}{}", envelope.actor, user.unwrap_or_default())
        });
        let Story { headline, details } = Story::of(event, causes.plan, causes.events);
        let lines = [headline].into_iter().chain(details);
        let parents = event.entry.follows().iter().filter_map(|id| Some(causes.place(id)? + 1));
        Self {
            id: event.id().short(),
            at: envelope.map(|envelope| envelope.at.to_second()),
            by: texts.add(&by.unwrap_or_default()),
            lines: lines.map(|line| texts.all(line.splitn(2, ": "))).collect(),
            mark: event.action().and_then(|action| match action {
                Action::Forked { .. } => Some(Mark::Fork),
                Action::Imported(_) => Some(Mark::Import),
                Action::Decided { .. } => Some(Mark::Decision),
                _ if action.unit().is_some() => None,
                _ if !action.only_records() => Some(Mark::Move),
                _ => action.review().filter(|r| !r.findings.is_empty()).map(|_| Mark::Finding),
            }),
            because: causes.of(index).into_iter().map(|cause| cause + 1).collect(),
            parents: (index > 0 && !follows(causes.events, index)).then(|| parents.collect()),
            void: match causes.timeline.fate(event) {
                Fate::Stands => None,
                Fate::Repeated => Some("made on another branch too"),
                Fate::Stranded => Some("without effect after a gap"),
                Fate::Overruled => Some("overruled in a merge"),
                Fate::Undone => Some("undone"),
            },
        }
    }
}
