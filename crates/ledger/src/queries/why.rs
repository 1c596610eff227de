//! `why`: the chain of events behind a finding, a decision, a work unit or a stage.

use std::collections::BTreeSet;

use planlog_format::{Actor, EventId, Timestamp};
use planlog_render::{SectionChange, Story, section_changes};
use planlog_workflow::*;
use serde::Serialize;

use crate::error::Result;
use crate::log::Reference;
use crate::open::{Ledger, PlanReader, Target};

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

impl Ledger {
    pub fn why(&self, target: &Target, subject: &str) -> Result<Explanation> {
        self.read(target, |reader| {
            let (plan, events) = (reader.log.load()?, reader.log.take_events()?);
            let causes = Causes::new(&plan, &events);
            let (subject, seeds) = seeds(&causes, subject)?;
            let chain = causes.with_causes(seeds).into_iter();
            let chain = chain.filter_map(|index| link(&causes, reader, index));
            Ok(Explanation { subject, chain: chain.collect() })
        })
    }
}

/// What `name` is, and the events that are about it.
fn seeds(causes: &Causes, name: &str) -> Result<(String, BTreeSet<usize>)> {
    let plan = causes.plan;
    if let Ok(id) = plan.find_decision(name) {
        let label = list(plan.decisions.get_index_of(&id).map(Label::decision));
        let Choice { topic, chosen, .. } = &plan.decisions[&id].choice;
        return Ok((format!("{label}, {topic}: {chosen}"), causes.about(id)));
    }
    let finding = plan.find_finding(name);
    if let Ok(id) = finding {
        let subject = format!("{}: {}", list(plan.labels(&[id])), plan.findings[&id].text);
        return Ok((subject, causes.about(id)));
    }
    if let Some(unit) = plan.spec.units().iter().find(|unit| unit.id.eq_ignore_ascii_case(name)) {
        return Ok((format!("{}: {}", unit.id, unit.description), about_unit(causes, &unit.id)));
    }
    let reference = name.parse::<Reference>().ok();
    let stage = plan.position.find(name.strip_prefix("stage:").unwrap_or(name));
    if let Some(index) = stage.filter(|_| !matches!(reference, Some(Reference::Number(_)))) {
        let stage = &plan.position.stages[index];
        let first = (stage.def.purpose == Purpose::Describe).then_some(0);
        let seeds = causes.those(|action| bears_on(action, stage)).chain(first).collect();
        return Ok((format!("{} is {}", stage.def.key, stage.status), causes.with_rework(seeds)));
    }
    if let Some(reference) = reference {
        let index = reference.find(causes.events)?;
        return Ok((format!("event {}", index + 1), causes.with_rework([index].into())));
    }
    let ambiguity = finding.err().filter(|refusal| refusal.code == Code::Ambiguous);
    let hint = "Name a finding (F2), a decision (D1), a work unit (W3), a stage or an event.";
    let unknown = || Code::NotFound.because(format!("this plan has nothing called `{name}`"), hint);
    Err(ambiguity.unwrap_or_else(unknown).into())
}

fn about_unit(causes: &Causes, unit: &str) -> BTreeSet<usize> {
    let spec = &causes.plan.spec;
    let touched = spec.log.iter().filter_map(|entry| match entry {
        SpecEntry::Initial { event, .. } => Some(event),
        entry => entry
            .edit()
            .filter(|edit| edit.units.iter().any(|(id, _)| id == unit))
            .map(|edit| &edit.event),
    });
    let mut seeds: BTreeSet<_> = touched.filter_map(|id| causes.place(id)).collect();
    let came_later =
        spec.edits().any(|edit| edit.units.contains(&(unit.into(), Difference::Added)));
    if came_later && seeds.len() > 1 {
        seeds.pop_first();
    }
    if seeds.is_empty() {
        seeds.extend(causes.those(|action| matches!(action, Action::Imported(_))));
    }
    let mut seeds = causes.with_fixes(seeds);
    seeds.extend(causes.those(|action| action.unit() == Some(unit)));
    seeds
}

fn link(causes: &Causes, reader: &PlanReader, index: usize) -> Option<Link> {
    let event = &causes.events[index];
    let envelope = event.entry.envelope()?;
    let Story { headline, details } = Story::of(event, causes.plan, causes.events);
    let edit = causes.plan.spec.edits().find(|edit| edit.event == event.id());
    let changes = edit.into_iter().flat_map(|edit| {
        section_changes(&reader.log.text(Some(edit.from)), &reader.log.text(Some(edit.to)))
    });
    Some(Link {
        n: index + 1,
        id: event.id(),
        at: envelope.at,
        actor: envelope.actor.clone(),
        user: envelope.user.clone(),
        what: headline,
        details,
        because: causes.of(index).into_iter().map(|cause| cause + 1).collect(),
        sections: changes.filter(|section| section.change.is_some()).collect(),
        void: causes.timeline.fate(event) != Fate::Stands,
    })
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
