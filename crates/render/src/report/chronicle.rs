//! One walk through a plan's log, which notes everything that the page can show of each moment.

use std::collections::BTreeSet;

use planlog_format::Timestamp;
use planlog_workflow::{
    Action, Causes, Confidence, Event, Fate, Label, Plan, Position, RecordId, StageStatus, When,
    lifecycle_actions, log_actions, own_actions, record_actions, step_actions, unit_actions,
};
use serde::Serialize;

use super::Subject;
use super::code::Code;
use super::criteria::{Criteria, Criterion};
use super::documents::{Document, Documents};
use super::lanes::{Lanes, Rail};
use super::records::{Records, Row, repeats_topic};
use super::status::{Status, Stops, Wait};
use super::track::{Text, Texts, Track};
use super::work::{Work, WorkHistory};
use crate::story::Story;

/// A plan's whole history. The page's script reads its tuples as JSON arrays.
#[derive(Default, Serialize)]
pub(super) struct Chronicle {
    events: Vec<EventRow>,
    standing: Track<Status>,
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
    work: WorkHistory,
    code: Code,
    criteria: Track<Vec<Criterion>>,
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
    mark: Option<TimelineMark>,
    /// The numbers of the events that caused this event.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    because: BTreeSet<usize>,
    /// Absent if the event's only parent is the previous event.
    #[serde(skip_serializing_if = "Option::is_none")]
    parents: Option<Vec<usize>>,
    /// Why the event no longer counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    void: Option<&'static str>,
}

/// How the timeline draws an event.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum TimelineMark {
    Fork,
    Import,
    Finding,
    Decision,
    Move,
}

/// What is gathered apart from the chronicle, until the walk ends.
struct Walk<'a> {
    subject: &'a Subject,
    lanes: &'a Lanes,
    chronicle: Chronicle,
    records: Records,
    documents: Documents,
    work: Work,
    criteria: Criteria,
    stops: Stops,
    /// The plan's position just before the current event.
    before: Option<Position>,
}

impl Chronicle {
    pub(super) fn of(subject: &Subject, lanes: &Lanes) -> Self {
        let Subject { plan, events, forks, .. } = subject;
        let causes = Causes::new(plan, events);
        let mut walk = Walk {
            subject,
            lanes,
            chronicle: Self::default(),
            records: Records::default(),
            documents: Documents::default(),
            work: Work::default(),
            criteria: Criteria::default(),
            stops: Stops::default(),
            before: None,
        };
        Plan::walk(events, |when, plan_then, index| match when {
            When::Before => {
                walk.before = Some(plan_then.position.clone());
                walk.documents.note_bases(&events[index], plan_then);
            }
            When::After => walk.note_event(&causes, index, plan_then),
        });
        let Walk { mut chronicle, records, documents, work, criteria, .. } = walk;
        let texts = &mut chronicle.texts;
        chronicle.events =
            (0..events.len()).map(|index| EventRow::of(&causes, index, texts)).collect();
        (chronicle.findings, chronicle.decisions) = records.finish(&causes);
        chronicle.work = work.finish(subject, texts);
        chronicle.code = Code::of(subject, texts);
        chronicle.criteria = criteria.track;
        chronicle.documents = documents.finish(subject, texts);
        for (id, name) in forks {
            if let Some(index) = causes.index_of(id) {
                chronicle.forks.push((index + 1, name.clone()));
            }
        }
        chronicle
    }

    /// Notes the stages that event `n` ended, and the regressions that it made.
    fn note_moves(&mut self, n: usize, before: &Position, after: &Position) {
        for (index, (old, new)) in before.stages.iter().zip(&after.stages).enumerate() {
            if new.status.is_done() && old.status != new.status {
                self.endings.push((n, index, new.status, new.confidence));
            }
        }
        for regression in after.regression_log.iter().skip(before.regression_log.len()) {
            if let Some(from) = after.index_of(&regression.from_stage)
                && let Some(to) = after.index_of(&regression.to_stage)
            {
                self.regressions.push((n, from, to));
            }
        }
    }
}

/// How much of a plan an event can have changed. In a long log most events change one record or
/// one unit, and looking at the whole plan after each would be slow.
enum Reach<'a> {
    /// These findings and decisions, and the gates.
    Records(Vec<RecordId>),
    /// This unit, and no other unit or record.
    Unit(&'a String),
    Anything,
}

impl Walk<'_> {
    /// Notes what the event at `index` changed. `plan_then` is as that event left it.
    fn note_event(&mut self, causes: &Causes, index: usize, plan_then: &Plan) {
        let event = &causes.events[index];
        let n = index + 1;
        let before = self.before.take();
        let action = event.action().filter(|action| !action.revises_history());
        if let Some(action) = event.action() {
            self.stops.note(event.id(), action);
            self.work.note_reading(action, plan_then);
        }
        if action.is_some()
            && self.lanes.are_stages()
            && let Some(before) = &before
        {
            self.chronicle.note_moves(n, before, &plan_then.position);
        }
        self.documents.add_versions(causes, index, plan_then, &mut self.chronicle.texts);

        // As with `--at`, the last event stands for the whole plan, even where there are several heads.
        let is_last = n == causes.events.len();
        let plan = if is_last { causes.plan } else { plan_then };
        let reach = match action {
            Some(action) if !is_last && follows_previous(causes.events, index) => {
                Reach::of(event, action, plan)
            }
            _ => Reach::Anything,
        };
        let texts = &mut self.chronicle.texts;
        match reach {
            Reach::Records(ids) => {
                self.records.observe(n, plan, Some(&ids), texts);
                if may_change_standing(&ids, before.as_ref(), plan) {
                    self.note_standing(n, plan, None);
                }
            }
            // What a list waits for names no task, so most ticks leave its standing as it is.
            Reach::Unit(unit)
                if plan.position.is_task_list()
                    && !may_change_standing(&[], before.as_ref(), plan) =>
            {
                self.work.observe(n, plan, Some(unit), texts);
            }
            Reach::Unit(unit) => self.note_standing(n, plan, Some(unit)),
            Reach::Anything => {
                self.records.observe(n, plan, None, texts);
                self.note_standing(n, plan, None);
            }
        }
    }

    /// Notes where the plan, its documents and its units stand after event `n`.
    fn note_standing(&mut self, n: usize, plan: &Plan, only_unit: Option<&String>) {
        let summary = plan.summary();
        let place = |label: Label| {
            let (id, _) = plan.findings.get_index(label.number - 1)?;
            self.records.place_of_finding(id)
        };
        self.chronicle.standing.set(n, Status::of(plan, &summary, self.lanes));
        self.chronicle.rail.set(n, self.lanes.rail(plan));
        self.chronicle.wait.set(n, Wait::of(plan, &summary, &self.stops, place));
        self.documents.observe(n, plan);
        self.criteria.observe(n, plan, self.subject, &mut self.chronicle.texts);
        self.work.observe(n, plan, only_unit, &mut self.chronicle.texts);
    }
}

/// Whether a change to these records may have changed where the plan stands or what it waits for.
fn may_change_standing(records: &[RecordId], before: Option<&Position>, plan: &Plan) -> bool {
    let holds_plan = |id| plan.findings.get(id).is_some_and(|finding| finding.hold.is_some());
    let after = &plan.position;
    records.iter().any(holds_plan)
        || before.is_none_or(|before| before.stages != after.stages || before.gates != after.gates)
}

/// Whether the only parent of the event at `index` is the previous event.
fn follows_previous(events: &[Event], index: usize) -> bool {
    index > 0 && events[index].entry.follows() == [events[index - 1].id()]
}

impl<'a> Reach<'a> {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn of(event: &Event, action: &Action, plan: &'a Plan) -> Self {
        match action {
            Action::FindingAdded(review) => Self::of_records(event, action, review.findings.len()),
            Action::Decided { .. } => Self::of_records(event, action, 1),
            Action::Noted { .. }
            | Action::FindingsResolved { .. }
            | Action::FindingsReopened { .. } => Self::of_records(event, action, 0),
            unit_actions!() => Self::of_unit(action, plan),
            Action::Imported(_)
            | Action::Triaged { .. }
            | Action::Completed(_)
            | Action::Skipped { .. }
            | Action::Regressed(_)
            | Action::Rechecked { .. }
            | Action::Answered(_)
            | Action::Asked { .. }
            | Action::RosterAdjusted(_)
            | Action::Verdict { .. }
            | Action::Saved(_)
            | record_actions!()
            | step_actions!()
            | lifecycle_actions!()
            | log_actions!()
            | own_actions!() => Self::Anything,
        }
    }

    /// The `new_records` that an event made, and the earlier records that it is about.
    fn of_records(event: &Event, action: &Action, new_records: usize) -> Self {
        let made = (0..new_records).map(|index| RecordId { event: event.id(), index });
        let earlier = action.subjects().into_iter().chain(action.superseded());
        Self::Records(made.chain(earlier).collect())
    }

    fn of_unit(action: &Action, plan: &'a Plan) -> Self {
        // Until a unit is touched, all units take their status from their stage, so the first touch
        // changes them all. A claim that replaces other claims may end them on other units.
        let may_change_others = plan.work.units.len() <= 1 || !action.ended_claims().is_empty();
        match action.unit().and_then(|unit| plan.work.units.get_key_value(unit)) {
            Some((unit, _)) if !may_change_others => Self::Unit(unit),
            _ => Self::Anything,
        }
    }
}

impl EventRow {
    fn of(causes: &Causes, index: usize, texts: &mut Texts) -> Self {
        let event = &causes.events[index];
        let envelope = event.entry.envelope();
        let by = envelope.map(|envelope| match &envelope.user {
            Some(user) => format!("{} for {user}", envelope.actor),
            None => envelope.actor.to_string(),
        });
        let Story { headline, details } = Story::of(event, causes.plan, causes.events);
        let mut lines = [vec![headline], details].concat();
        if let Some(action) = event.action() {
            drop_repeated_topics(action, &mut lines);
        }
        let parents = if index == 0 || follows_previous(causes.events, index) {
            None
        } else {
            let places = event.entry.follows().iter().filter_map(|id| causes.index_of(id));
            Some(places.map(|place| place + 1).collect())
        };
        Self {
            id: event.id().short(),
            at: envelope.map(|envelope| envelope.at.to_second()),
            by: texts.add(&by.unwrap_or_default()),
            lines: lines.iter().map(|line| texts.add_all(line.splitn(2, ": "))).collect(),
            mark: event.action().and_then(TimelineMark::of),
            because: causes.of(index).into_iter().map(|cause| cause + 1).collect(),
            parents,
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

/// Takes out of an event's `lines` the topic of each decision whose choice repeats it.
fn drop_repeated_topics(action: &Action, lines: &mut [String]) {
    let mut choices: Vec<_> = action.decisions().iter().map(|written| &written.choice).collect();
    if let Action::Decided { choice, .. } = action {
        choices.push(choice);
    }
    for choice in choices.into_iter().filter(|choice| repeats_topic(choice)) {
        let ending = format!(", {}: {}", choice.topic, choice.chosen);
        for line in &mut *lines {
            if let Some(start) = line.strip_suffix(&ending) {
                *line = format!("{start}: {}", choice.chosen);
            }
        }
    }
}

impl TimelineMark {
    #[deny(clippy::wildcard_enum_match_arm)]
    fn of(action: &Action) -> Option<Self> {
        match action {
            Action::Forked { .. } => Some(Self::Fork),
            Action::Imported(_) => Some(Self::Import),
            Action::Decided { .. } => Some(Self::Decision),
            Action::Created(_)
            | Action::Triaged { .. }
            | Action::Completed(_)
            | Action::Skipped { .. }
            | Action::Regressed(_)
            | Action::Rechecked { .. }
            | Action::Answered(_)
            | Action::Asked { .. }
            | Action::RosterAdjusted(_)
            | Action::FindingAdded(_)
            | Action::Verdict { .. }
            | record_actions!()
            | Action::Saved(_)
            | Action::Undone { .. }
            | Action::Redone { .. }
            | Action::Settled { .. }
            | Action::Sealed { .. }
            | Action::Redaction(_)
            | Action::GapsAccepted { .. }
            | unit_actions!()
            | step_actions!()
            | lifecycle_actions!()
            | own_actions!() => Self::by_effect(action),
        }
    }

    /// The mark of an action whose type has none of its own. Work on a unit is not marked.
    fn by_effect(action: &Action) -> Option<Self> {
        if action.unit().is_some() {
            None
        } else if !action.only_records() {
            Some(Self::Move)
        } else if action.review().is_some_and(|review| !review.findings.is_empty()) {
            Some(Self::Finding)
        } else {
            None
        }
    }
}
