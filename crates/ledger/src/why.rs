//! `why`: the chain of events behind a finding, a decision, a work unit or a stage.

use std::collections::{BTreeSet, HashMap};

use planlog_format::{Actor, EventId, Timestamp};
use planlog_render::{SectionChange, Story, section_changes};
use planlog_workflow::*;
use serde::Serialize;

use crate::open::Open;
use crate::{Error, Ledger, Reference, Result, Target};

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub subject: String,
    /// Oldest first.
    pub chain: Vec<Link>,
}

/// One event in a chain of causes.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    pub n: usize,
    pub id: EventId,
    pub at: Timestamp,
    pub actor: Actor,
    /// The git user behind an agent.
    pub user: Option<String>,
    pub what: String,
    pub details: Vec<String>,
    /// The numbers of the events that prompted it.
    pub because: Vec<usize>,
    /// The spec's sections that it changed.
    pub sections: Vec<SectionChange>,
    /// It was undone, or overruled in a merge.
    pub void: bool,
}

/// A log with its events' places, for following references.
pub(crate) struct Causes<'a> {
    pub plan: &'a Plan,
    pub events: &'a [Event],
    pub timeline: Timeline<'a>,
    places: HashMap<EventId, usize>,
}

impl Ledger {
    pub fn why(&self, target: &Target, subject: &str) -> Result<Explanation> {
        self.read(target, |open| {
            let (plan, events) = (open.load()?, open.take_events()?);
            let causes = Causes::new(&plan, &events);
            let (subject, seeds) = causes.seeds(subject)?;
            let chain =
                causes.with_causes(seeds).into_iter().filter_map(|index| causes.link(open, index));
            Ok(Explanation { subject, chain: chain.collect() })
        })
    }
}

impl<'a> Causes<'a> {
    pub fn new(plan: &'a Plan, events: &'a [Event]) -> Self {
        let timeline = Timeline::of(&events.iter().collect::<Vec<_>>());
        Self { plan, events, timeline, places: events.iter().map(Event::id).zip(0..).collect() }
    }

    /// What `name` is, and the events that are about it.
    fn seeds(&self, name: &str) -> Result<(String, BTreeSet<usize>)> {
        let plan = self.plan;
        let unit = plan.spec.units().iter().find(|unit| unit.id.eq_ignore_ascii_case(name));
        let stage = plan.position.find(name.strip_prefix("stage:").unwrap_or(name));
        let reference = name.parse::<Reference>().ok();
        let finding = plan.find_finding(name);
        Ok(if let Ok(id) = plan.find_decision(name) {
            let later = self.those(|action| {
                matches!(action, Action::Decided { supersedes: Some(old), .. } if *old == id)
                    || action.decisions().iter().any(|taken| taken.supersedes == Some(id))
            });
            let (label, choice) = (
                Label::decision(plan.decisions.get_index_of(&id).unwrap_or(0)),
                &plan.decisions[&id].choice,
            );
            (
                format!("{label}, {}: {}", choice.topic, choice.chosen),
                later.chain(self.place(&id.event)).collect(),
            )
        } else if let Ok(id) = finding {
            let seeds =
                self.those(|action| action.subjects().contains(&id)).chain(self.place(&id.event));
            (
                format!("{}: {}", list(plan.labels(&[id])), plan.findings[&id].text),
                self.with_rework(seeds.collect()),
            )
        } else if let Some(unit) = unit {
            let touched = plan.spec.log.iter().filter_map(|entry| match entry {
                SpecEntry::Initial { event, .. } => Some(event),
                entry => entry
                    .edit()
                    .filter(|edit| edit.units.iter().any(|(id, _)| *id == unit.id))
                    .map(|edit| &edit.event),
            });
            let mut seeds: BTreeSet<_> = touched.filter_map(|id| self.place(id)).collect();
            if self.edits().any(|edit| edit.units.contains(&(unit.id.clone(), Difference::Added)))
                && seeds.len() > 1
            {
                seeds.pop_first();
            }
            let seeds = if seeds.is_empty() {
                self.those(|action| matches!(action, Action::Imported(_))).collect()
            } else {
                seeds
            };
            let mut seeds = self.with_fixes(seeds);
            seeds.extend(self.those(|action| action.unit() == Some(&unit.id)));
            (format!("{}: {}", unit.id, unit.description), seeds)
        } else if let Some(stage) =
            stage.filter(|_| !matches!(reference, Some(Reference::Number(_))))
        {
            let stage = &plan.position.stages[stage];
            let seeds = self
                .those(|action| bears_on(action, stage))
                .chain((stage.def.purpose == Purpose::Describe).then_some(0));
            (format!("{} is {}", stage.def.key, stage.status), self.with_rework(seeds.collect()))
        } else if let Some(reference) = reference {
            let index = reference.find(self.events)?;
            (format!("event {}", index + 1), self.with_rework([index].into()))
        } else {
            let unknown = || {
                let hint =
                    "Name a finding (F2), a decision (D1), a work unit (W3), a stage or an event.";
                Code::NotFound.because(format!("this plan has nothing called `{name}`"), hint)
            };
            return Err(Error(
                finding
                    .err()
                    .filter(|refusal| refusal.code == Code::Ambiguous)
                    .unwrap_or_else(unknown),
            ));
        })
    }

    fn place(&self, id: &EventId) -> Option<usize> {
        self.places.get(id).copied()
    }

    fn edits(&self) -> impl Iterator<Item = &'a Edit> {
        self.plan.spec.log.iter().filter_map(SpecEntry::edit)
    }

    fn those(&self, is_wanted: impl Fn(&Action) -> bool) -> impl Iterator<Item = usize> {
        (0..self.events.len())
            .filter(move |&index| self.events[index].action().is_some_and(&is_wanted))
    }

    fn causes_of(&self, index: usize) -> impl Iterator<Item = usize> {
        let causes =
            self.events[index].entry.envelope().into_iter().flat_map(|envelope| &envelope.causes);
        causes.filter_map(|id| self.place(id))
    }

    /// Adds the events that changed the spec on account of these.
    fn with_rework(&self, mut chain: BTreeSet<usize>) -> BTreeSet<usize> {
        let edits = self.edits().filter_map(|edit| self.place(&edit.event));
        let went_back = |cause: usize| {
            chain.contains(&cause)
                && self.events[cause].action().is_some_and(|a| a.regression().is_some())
        };
        let rework: Vec<_> = edits.filter(|&edit| self.causes_of(edit).any(went_back)).collect();
        chain.extend(rework);
        chain
    }

    /// Adds the events that later said what these changes were for.
    pub fn with_fixes(&self, mut chain: BTreeSet<usize>) -> BTreeSet<usize> {
        let ties = self.those(|action| matches!(action, Action::Saved(saved) if saved.amendment.is_none() && !saved.fixes.is_empty()));
        let ties: Vec<_> =
            ties.filter(|&tie| self.causes_of(tie).any(|cause| chain.contains(&cause))).collect();
        chain.extend(ties);
        chain
    }

    /// Adds the causes of these events, and their causes, back to the start.
    pub fn with_causes(&self, mut chain: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut pending: Vec<_> = chain.iter().copied().collect();
        while let Some(index) = pending.pop() {
            pending.extend(self.causes_of(index).filter(|&cause| chain.insert(cause)));
        }
        chain
    }

    pub fn link(&self, open: &Open, index: usize) -> Option<Link> {
        let event = &self.events[index];
        let (envelope, Story { headline, details }) =
            (event.entry.envelope()?, Story::of(event, self.plan, self.events));
        let edit = self.edits().find(|edit| edit.event == event.id());
        let changes = edit
            .map(|edit| section_changes(&open.text(Some(edit.from)), &open.text(Some(edit.to))));
        let mut because: Vec<_> = self.causes_of(index).map(|cause| cause + 1).collect();
        because.sort_unstable();
        Some(Link {
            n: index + 1,
            id: event.id(),
            at: envelope.at,
            actor: envelope.actor.clone(),
            user: envelope.user.clone(),
            what: headline,
            details,
            because,
            sections: changes
                .into_iter()
                .flatten()
                .filter(|section| section.change.is_some())
                .collect(),
            void: self.timeline.fate(event) != Fate::Stands,
        })
    }
}

/// Whether an action entered, left, skipped or reopened the stage.
fn bears_on(action: &Action, stage: &Stage) -> bool {
    let key = &stage.def.key;
    let reaches =
        |advance: &Advance| advance.next.as_ref() == Some(key) || advance.passed.contains(key);
    let reopens =
        action.regression().is_some_and(|back| back.to == *key || back.invalidated.contains(key));
    reopens
        || match action {
            Action::Triaged { .. } => {
                stage.off_path
                    || stage.def.purpose == Purpose::Describe
                    || stage.status == StageStatus::Pending
            }
            Action::Completed(done) => done.stage == *key || reaches(&done.advance),
            Action::Skipped { stage, advance, .. } => stage == key || reaches(advance),
            Action::Rechecked { stage } | Action::Reopened { stage: Some(stage) } => stage == key,
            Action::Verdict { review, .. } => review.stage.as_ref() == Some(key),
            Action::Answered(answered) => {
                answered.stages.contains(key) || answered.advance.as_ref().is_some_and(reaches)
            }
            Action::Asked { stage, .. } => stage == key,
            Action::RosterAdjusted(adjustment) => adjustment.stage == *key,
            Action::Imported(imported) => {
                imported.state.as_ref().is_some_and(|state| state.stages.contains_key(key))
            }
            _ => false,
        }
}
