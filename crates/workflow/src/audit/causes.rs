//! What prompted what in a log. Events are named by their indexes.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::EventId;

use crate::event::{Action, Event};
use crate::model::RecordId;
use crate::replay::Timeline;
use crate::state::{Label, Plan};

pub struct Causes<'a> {
    pub plan: &'a Plan,
    pub events: &'a [Event],
    pub timeline: Timeline<'a>,
    places: HashMap<EventId, usize>,
    /// For each event, those that name it as a cause.
    effects: HashMap<EventId, Vec<usize>>,
    /// For each finding or decision, the later events that are about it.
    mentions: HashMap<RecordId, Vec<usize>>,
    /// The events that changed the settled spec.
    edits: HashSet<EventId>,
}

impl<'a> Causes<'a> {
    /// `plan` is what `events` replay to.
    pub fn new(plan: &'a Plan, events: &'a [Event]) -> Self {
        let mut causes = Self {
            plan,
            events,
            timeline: Timeline::of_replayed(plan, events),
            places: events.iter().map(Event::id).zip(0..).collect(),
            effects: HashMap::new(),
            mentions: HashMap::new(),
            edits: plan.spec.edits().map(|edit| edit.event).collect(),
        };
        for (index, event) in events.iter().enumerate() {
            let Some((envelope, action)) = event.known() else { continue };
            for cause in &envelope.causes {
                causes.effects.entry(*cause).or_default().push(index);
            }
            for id in action.subjects().iter().copied().chain(action.superseded()) {
                causes.mentions.entry(id).or_default().push(index);
            }
        }
        causes
    }

    pub fn place(&self, id: &EventId) -> Option<usize> {
        self.places.get(id).copied()
    }

    pub fn those(&self, is_wanted: impl Fn(&Action) -> bool) -> impl Iterator<Item = usize> {
        (0..self.events.len())
            .filter(move |&index| self.events[index].action().is_some_and(&is_wanted))
    }

    /// The events that this one names as its causes.
    pub fn of(&self, index: usize) -> BTreeSet<usize> {
        let causes = self.events[index].entry.envelope().into_iter().flat_map(|e| &e.causes);
        causes.filter_map(|id| self.place(id)).collect()
    }

    /// The event that made a finding or a decision, and those that followed from it.
    pub fn about(&self, id: RecordId) -> BTreeSet<usize> {
        let later = self.mentions.get(&id).into_iter().flatten().copied();
        self.with_rework(later.chain(self.place(&id.event)).collect())
    }

    /// Adds the events that changed the spec on account of these.
    pub fn with_rework(&self, chain: BTreeSet<usize>) -> BTreeSet<usize> {
        self.with_effects(chain, |cause, effect| {
            cause.action().and_then(Action::regression).is_some()
                && self.edits.contains(&effect.id())
        })
    }

    /// Adds the events that later said what these changes were for.
    pub fn with_fixes(&self, chain: BTreeSet<usize>) -> BTreeSet<usize> {
        self.with_effects(chain, |_, effect| {
            matches!(effect.action(), Some(Action::Saved(saved)) if saved.amendment.is_none() && !saved.fixes.is_empty())
        })
    }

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

    /// Adds the causes of these events, and their causes, back to the start.
    pub fn with_causes(&self, mut chain: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut pending: Vec<_> = chain.iter().copied().collect();
        while let Some(index) = pending.pop() {
            pending.extend(self.of(index).into_iter().filter(|&cause| chain.insert(cause)));
        }
        chain
    }

    /// Why an event changed a document: the reasons given, and the findings behind them.
    pub fn of_change(&self, index: usize, is_first: bool) -> (String, Vec<Label>) {
        let (mut reasons, mut findings) = (Vec::new(), BTreeSet::new());
        let own = self.with_fixes([index].into());
        for link in self.with_causes(own.clone()) {
            let Some(action) = self.events[link].action() else { continue };
            let reason = match action {
                Action::Saved(saved) if own.contains(&link) => saved.note.clone(),
                action => action
                    .regression()
                    .map(|back| format!("going back from {}: {}", back.from, back.reason)),
            };
            if reason.is_some() || own.contains(&link) {
                findings.extend(self.plan.labels(action.subjects()));
            }
            reasons.extend(reason);
        }
        let why = match self.events[index].action() {
            _ if !reasons.is_empty() => &reasons.join("; "),
            Some(Action::Imported(_)) => "imported",
            _ if is_first => "the first version",
            _ if !findings.is_empty() => "a fix",
            _ => "no reason was recorded",
        };
        (why.into(), findings.into_iter().collect())
    }
}
