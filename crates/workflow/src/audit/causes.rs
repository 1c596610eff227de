//! What prompted what in a log. Events are named by their indexes.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::EventId;

use crate::event::{Action, Event};
use crate::model::RecordId;
use crate::replay::Timeline;
use crate::state::{Label, Plan};

/// The links of cause and effect between the events of one plan.
pub struct Causes<'a> {
    /// The plan after all events.
    pub plan: &'a Plan,
    /// The events, in replay order.
    pub events: &'a [Event],
    /// Which of the events still count.
    pub timeline: Timeline<'a>,
    indexes: HashMap<EventId, usize>,
    /// For each event, the events that name it as a cause.
    effects: HashMap<EventId, Vec<usize>>,
    /// For each finding or decision, the later events that are about it.
    mentions: HashMap<RecordId, Vec<usize>>,
    /// The events that changed the settled spec.
    spec_edits: HashSet<EventId>,
}

impl<'a> Causes<'a> {
    /// Indexes the links between `events`. `plan` is what they replay to.
    pub fn new(plan: &'a Plan, events: &'a [Event]) -> Self {
        let mut causes = Self {
            plan,
            events,
            timeline: Timeline::of_replayed(plan, events),
            indexes: events.iter().map(Event::id).zip(0..).collect(),
            effects: HashMap::new(),
            mentions: HashMap::new(),
            spec_edits: plan.spec.edits().map(|edit| edit.event).collect(),
        };
        for (index, event) in events.iter().enumerate() {
            let Some((envelope, action)) = event.known() else { continue };
            for cause in &envelope.causes {
                causes.effects.entry(*cause).or_default().push(index);
            }
            for id in action.subjects().into_iter().chain(action.superseded()) {
                causes.mentions.entry(id).or_default().push(index);
            }
        }
        causes
    }

    /// The index of the event with this id, if the log has it.
    pub fn index_of(&self, id: &EventId) -> Option<usize> {
        self.indexes.get(id).copied()
    }

    /// The events whose action `is_wanted` accepts.
    pub fn matching(&self, is_wanted: impl Fn(&Action) -> bool) -> impl Iterator<Item = usize> {
        (0..self.events.len())
            .filter(move |&index| self.events[index].action().is_some_and(&is_wanted))
    }

    /// The events that the event at `index` names as its causes.
    pub fn of(&self, index: usize) -> BTreeSet<usize> {
        let causes = self.events[index].entry.envelope().into_iter().flat_map(|e| &e.causes);
        causes.filter_map(|id| self.index_of(id)).collect()
    }

    /// The event that made a finding or a decision, and the events that followed from it.
    pub fn about(&self, id: RecordId) -> BTreeSet<usize> {
        let later = self.mentions.get(&id).into_iter().flatten().copied();
        self.with_rework(later.chain(self.index_of(&id.event)).collect())
    }

    /// Adds to `chain` the events that changed the spec because of a regression in it.
    pub fn with_rework(&self, chain: BTreeSet<usize>) -> BTreeSet<usize> {
        self.with_effects(chain, |cause, effect| {
            cause.action().and_then(Action::regression).is_some()
                && self.spec_edits.contains(&effect.id())
        })
    }

    /// Adds to `chain` the later saves that say which findings its changes fixed.
    pub fn with_fixes(&self, chain: BTreeSet<usize>) -> BTreeSet<usize> {
        self.with_effects(chain, |_, effect| {
            let Some(Action::Saved(saved)) = effect.action() else { return false };
            saved.amendment.is_none() && !saved.fixes.is_empty()
        })
    }

    /// Adds to `chain` each direct effect of its events for which `is_wanted(cause, effect)` holds.
    fn with_effects(
        &self,
        mut chain: BTreeSet<usize>,
        is_wanted: impl Fn(&Event, &Event) -> bool,
    ) -> BTreeSet<usize> {
        for cause in chain.clone().into_iter().map(|index| &self.events[index]) {
            let effects = self.effects.get(&cause.id()).into_iter().flatten();
            chain.extend(effects.filter(|&&effect| is_wanted(cause, &self.events[effect])));
        }
        chain
    }

    /// Adds to `chain` the causes of its events, and their causes, back to the start.
    pub fn with_causes(&self, mut chain: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut pending: Vec<_> = chain.iter().copied().collect();
        while let Some(index) = pending.pop() {
            for cause in self.of(index) {
                if chain.insert(cause) {
                    pending.push(cause);
                }
            }
        }
        chain
    }

    /// Why an event changed a document: the reasons given, and the findings behind them.
    /// `is_first` says that the event recorded the document's first version.
    pub fn of_change(&self, index: usize, is_first: bool) -> (String, Vec<Label>) {
        let mut reasons = Vec::new();
        let mut findings = BTreeSet::new();
        let change_and_fixes = self.with_fixes([index].into());
        for link in self.with_causes(change_and_fixes.clone()) {
            let Some(action) = self.events[link].action() else { continue };
            let regression = action.regression();
            if regression.is_none() && !change_and_fixes.contains(&link) {
                continue;
            }
            findings.extend(self.plan.labels(&action.subjects()));
            if let Some(back) = regression {
                reasons.push(format!("going back from {}: {}", back.from, back.reason));
            } else if let Action::Saved(saved) = action {
                reasons.extend(saved.note.clone());
            }
        }
        for effect in self.effects.get(&self.events[index].id()).into_iter().flatten() {
            let event = &self.events[*effect];
            if let Some(Action::Decided { choice, .. }) = event.action()
                && self.spec_edits.contains(&self.events[index].id())
                && let Some(place) =
                    self.plan.decisions.get_index_of(&RecordId { event: event.id(), index: 0 })
            {
                reasons.push(format!("{}, {choice}", Label::decision(place)));
            }
        }
        let why = if !reasons.is_empty() {
            &reasons.join("; ")
        } else if matches!(self.events[index].action(), Some(Action::Imported(_))) {
            "imported"
        } else if is_first {
            "the first version"
        } else if !findings.is_empty() {
            "a fix"
        } else {
            "no reason was recorded"
        };
        (why.into(), findings.into_iter().collect())
    }
}
