//! `why`: the chain of events behind a finding, a decision, a work unit or a stage.

use std::collections::BTreeSet;

use planlog_format::{Actor, EventId, Timestamp};
use planlog_render::{SectionChange, Story, section_changes};
use planlog_workflow::{
    Action, Advance, Causes, Choice, Code, Difference, Fate, Label, Purpose, SpecEntry, Stage,
    StageStatus, list, log_actions, own_actions, record_actions, step_actions, unit_actions,
};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::log::{PlanLog, Reference};
use crate::name::PlanName;
use crate::open::{Ledger, Target};

/// How something in a plan came to be as it is.
#[derive(Debug, Serialize)]
pub struct Explanation {
    /// What was asked about, in words, such as a finding's label and text.
    pub subject: String,
    /// The events that are about the subject, and those that prompted them, oldest first.
    pub chain: Vec<Link>,
}

/// One event in a chain of causes.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    /// The plan that has the event.
    pub plan: PlanName,
    /// The event's number, counted from 1.
    pub n: usize,
    /// The event's id.
    pub id: EventId,
    /// When the event happened.
    pub at: Timestamp,
    /// Who made the event.
    pub actor: Actor,
    /// The git user behind the actor, if that is an agent.
    pub user: Option<String>,
    /// What happened, in one line.
    pub what: String,
    /// Further lines about what happened.
    pub details: Vec<String>,
    /// The numbers of the events that prompted this one.
    pub because: Vec<usize>,
    /// The sections of the spec that the event changed.
    pub sections: Vec<SectionChange>,
    /// Whether the event was undone, or overruled in a merge.
    pub void: bool,
}

impl Ledger {
    /// Explains `subject`, which may name a decision (`D1`), a finding (`F2`), a work unit (`W3`),
    /// a stage, or an event as a [`Reference`] does. They are tried in that order.
    pub fn why(&self, target: &Target, subject: &str) -> Result<Explanation> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            let events = reader.log.take_events()?;
            let causes = Causes::new(&plan, &events);
            let subject = Subject::find(&causes, subject)?;
            let indices = causes.with_causes(subject.events).into_iter();
            let chain = indices
                .filter_map(|index| link(&causes, reader.name(), Some(&reader.log), index))
                .collect();
            Ok(Explanation { subject: subject.description, chain })
        })
    }
}

/// The thing that is to be explained.
struct Subject {
    description: String,
    /// The indices of the events that are about it, without their causes.
    events: BTreeSet<usize>,
}

impl Subject {
    fn find(causes: &Causes, name: &str) -> Result<Self> {
        let plan = causes.plan;
        if let Ok(id) = plan.find_decision(name) {
            let label = list(plan.decisions.get_index_of(&id).map(Label::decision));
            let Choice { topic, chosen, .. } = &plan.decisions[&id].choice;
            let description = format!("{label}, {topic}: {chosen}");
            return Ok(Self { description, events: causes.about(id) });
        }
        let finding = plan.find_finding(name);
        if let Ok(id) = finding {
            let description = format!("{}: {}", list(plan.labels(&[id])), plan.findings[&id].text);
            return Ok(Self { description, events: causes.about(id) });
        }
        if let Some(unit) = plan.spec.units().iter().find(|unit| unit.id.eq_ignore_ascii_case(name))
        {
            let description = format!("{}: {}", unit.id, unit.description);
            return Ok(Self { description, events: about_unit(causes, &unit.id) });
        }
        let reference = name.parse::<Reference>().ok();
        // A bare number could name a stage too, but here it means an event.
        let is_number = matches!(reference, Some(Reference::Number(_)));
        let stage_name = name.strip_prefix("stage:").unwrap_or(name);
        if !is_number && let Some(index) = plan.position.find(stage_name) {
            let stage = &plan.position.stages[index];
            let description = format!("{} is {}", stage.def.key, stage.status);
            return Ok(Self { description, events: about_stage(causes, stage) });
        }
        if let Some(reference) = reference {
            let index = reference.find(causes.events)?;
            let description = format!("event {}", index + 1);
            return Ok(Self { description, events: causes.with_rework([index].into()) });
        }
        if let Err(refusal) = finding
            && refusal.code == Code::Ambiguous
        {
            return Err(refusal.into());
        }
        let hint = "Name a finding (F2), a decision (D1), a work unit (W3), a stage or an event.";
        Err(Error::new(Code::NotFound, format!("this plan has nothing called `{name}`"), hint))
    }
}

/// The events that put the unit in the spec or changed it there, and those of the work on it.
pub(super) fn about_unit(causes: &Causes, unit: &str) -> BTreeSet<usize> {
    let spec = &causes.plan.spec;
    // A task in a list gets another number or neighbour with most edits, which explains nothing.
    let counts = |change| change != Difference::Modified || !causes.plan.position.is_task_list();
    let mut events = BTreeSet::new();
    for entry in &spec.log {
        if let SpecEntry::Initial { event, .. } = entry {
            events.extend(causes.index_of(event));
        } else if let Some(edit) = entry.edit()
            && edit.units.iter().any(|(id, change)| id == unit && counts(*change))
        {
            events.extend(causes.index_of(&edit.event));
        }
    }
    // The spec's first version is no cause of a unit that was added later.
    let was_added_later =
        spec.edits().any(|edit| edit.units.contains(&(unit.into(), Difference::Added)));
    if was_added_later && events.len() > 1 {
        events.pop_first();
    }
    if events.is_empty() {
        events.extend(causes.matching(|action| matches!(action, Action::Imported(_))));
    }
    let mut events = causes.with_fixes(events);
    events.extend(causes.matching(|action| {
        action.unit() == Some(unit)
            || action.belongs_to().iter().any(|id| id == unit)
            || action.edited_tasks().iter().any(|(id, _)| *id == unit)
    }));
    events
}

fn about_stage(causes: &Causes, stage: &Stage) -> BTreeSet<usize> {
    let mut events: BTreeSet<_> = causes.matching(|action| bears_on(action, stage)).collect();
    // The event that creates a plan is what enters this stage.
    if stage.def.purpose == Purpose::Describe {
        events.insert(0);
    }
    causes.with_rework(events)
}

/// The event at `index` in the plan called `name`. Without a `log`, the spec cannot be compared.
pub(super) fn link(
    causes: &Causes,
    name: &PlanName,
    log: Option<&PlanLog>,
    index: usize,
) -> Option<Link> {
    let event = &causes.events[index];
    let envelope = event.entry.envelope()?;
    let Story { headline, details } = Story::of(event, causes.plan, causes.events);
    let edit = causes.plan.spec.edits().find(|edit| edit.event == event.id());
    let mut sections = Vec::new();
    if let (Some(edit), Some(log)) = (edit, log) {
        let before = log.text(Some(edit.from));
        let after = log.text(Some(edit.to));
        sections = section_changes(&before, &after);
        sections.retain(|section| section.change.is_some());
    }
    Some(Link {
        plan: name.clone(),
        n: index + 1,
        id: event.id(),
        at: envelope.at,
        actor: envelope.actor.clone(),
        user: envelope.user.clone(),
        what: headline,
        details,
        because: causes.of(index).into_iter().map(|cause| cause + 1).collect(),
        sections,
        void: causes.timeline.fate(event) != Fate::Stands,
    })
}

/// Whether an action entered, left, skipped or reopened the stage.
#[deny(clippy::wildcard_enum_match_arm)]
fn bears_on(action: &Action, stage: &Stage) -> bool {
    let key = &stage.def.key;
    let reaches =
        |advance: &Advance| advance.next.as_ref() == Some(key) || advance.passed.contains(key);
    if let Some(regression) = action.regression()
        && (regression.to == *key || regression.invalidated.contains(key))
    {
        return true;
    }
    match action {
        Action::Triaged { .. } => {
            stage.off_path
                || stage.def.purpose == Purpose::Describe
                || stage.status == StageStatus::Pending
        }
        Action::Completed(done) => done.stage == *key || reaches(&done.advance),
        Action::Skipped { stage, advance, .. } => stage == key || reaches(advance),
        Action::Rechecked { stage } | Action::Asked { stage, .. } => stage == key,
        Action::Reopened { stage } => stage.as_ref() == Some(key),
        Action::Verdict { review, .. } => review.stage.as_ref() == Some(key),
        Action::Answered(answered) => {
            answered.stages.contains(key) || answered.advance.as_ref().is_some_and(reaches)
        }
        Action::RosterAdjusted(adjustment) => adjustment.stage == *key,
        Action::Imported(imported) => {
            imported.state.as_ref().is_some_and(|state| state.stages.contains_key(key))
        }
        Action::Regressed(_)
        | Action::FindingAdded(_)
        | Action::Saved(_)
        | Action::Paused { .. }
        | Action::Resumed {}
        | Action::Abandoned { .. }
        | Action::Archived { .. }
        | record_actions!()
        | step_actions!()
        | unit_actions!()
        | log_actions!()
        | own_actions!() => false,
    }
}
