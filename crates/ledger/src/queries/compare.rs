//! `diff`: how two moments, or two plans, differ.

use std::fmt::Display;
use std::hash::Hash;

use indexmap::IndexMap;
use planlog_render::{SectionChange, line_diff, section_changes};
use planlog_workflow::{Difference, Plan, RecordId, StageKey, UnitStatus, differences, list};
use serde::Serialize;

use crate::error::Result;
use crate::open::{Ledger, Target};

/// The differences between two plans. Each list leaves out what is the same in both.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// The plan's state, stage, path, revision and number of regressions.
    pub plan: Vec<Contrast>,
    /// Each stage's status and confidence.
    pub stages: Vec<Contrast>,
    /// Each finding's status, severity and text.
    pub findings: Vec<Contrast>,
    /// Each decision's topic and choice, and whether it is superseded.
    pub decisions: Vec<Contrast>,
    /// Each work unit's description, dependencies, files and complexity.
    pub units: Vec<Contrast>,
    /// The sections of the spec.
    pub sections: Vec<SectionChange>,
    /// The spec's changes as a unified diff.
    pub spec_diff: String,
}

/// One thing that differs, as each side has it.
#[derive(Debug, Serialize)]
pub struct Contrast {
    /// What the thing is called, such as `F2`. If both sides have it, this is the later side's
    /// name.
    pub name: String,
    /// Whether it was added, changed or removed.
    pub change: Difference,
    /// Its description on the earlier side. It is absent if the thing was added.
    pub before: Option<String>,
    /// Its description on the later side. It is absent if the thing was removed.
    pub after: Option<String>,
}

impl Ledger {
    /// Compares two targets, which may be two moments of one plan or two plans. The specs are
    /// compared as they were recorded, and not as they are on disk.
    pub fn diff(&self, before: &Target, after: &Target) -> Result<Comparison> {
        let (old, old_spec) = self.plan_and_spec(before)?;
        let (new, new_spec) = self.plan_and_spec(after)?;
        let mut sections = section_changes(&old_spec, &new_spec);
        sections.retain(|section| section.change.is_some());
        Ok(Comparison {
            plan: contrast(&overview(&old), &overview(&new)),
            stages: contrast(&stages(&old), &stages(&new)),
            findings: contrast(&findings(&old), &findings(&new)),
            decisions: contrast(&decisions(&old), &decisions(&new)),
            units: contrast(&units(&old), &units(&new)),
            sections,
            spec_diff: line_diff(&old_spec, &new_spec),
        })
    }

    fn plan_and_spec(&self, target: &Target) -> Result<(Plan, String)> {
        self.read(target, |reader| {
            let plan = reader.log.load()?;
            let spec = reader.log.text(plan.document(plan.position.spec_file.as_str()));
            Ok((plan, spec))
        })
    }
}

/// One thing as one side has it.
struct Item {
    /// It is shown but not compared, since one finding may have different labels in two plans.
    name: String,
    description: String,
}

impl Item {
    fn new(name: impl Display, description: String) -> Self {
        Self { name: name.to_string(), description }
    }
}

/// One side's things of one kind, each under a key that is the same on both sides.
type Items<K> = IndexMap<K, Item>;

fn contrast<K: Clone + Eq + Hash>(old: &Items<K>, new: &Items<K>) -> Vec<Contrast> {
    let old_descriptions = old.iter().map(|(key, item)| (key, &item.description));
    let new_descriptions = new.iter().map(|(key, item)| (key, &item.description));
    let mut contrasts = Vec::new();
    for (key, change) in differences(old_descriptions, new_descriptions) {
        let latest = new.get(&key).unwrap_or_else(|| &old[&key]);
        contrasts.push(Contrast {
            name: latest.name.clone(),
            change,
            before: old.get(&key).map(|item| item.description.clone()),
            after: new.get(&key).map(|item| item.description.clone()),
        });
    }
    contrasts
}

fn overview(plan: &Plan) -> Items<&'static str> {
    let position = &plan.position;
    let fields = [
        ("state", plan.state().to_string()),
        ("stage", position.stage_key().map_or("none".into(), |key| key.to_string())),
        ("path", position.path().map_or("none".into(), |path| path.to_string())),
        ("revision", position.revision.to_string()),
        ("regressions", position.regressions.to_string()),
    ];
    fields.into_iter().map(|(name, value)| (name, Item::new(name, value))).collect()
}

fn stages(plan: &Plan) -> Items<&StageKey> {
    let mut items = Items::new();
    for stage in plan.position.included_stages() {
        let description = match stage.confidence {
            Some(confidence) => format!("{}, confidence {confidence}", stage.status),
            None => stage.status.to_string(),
        };
        items.insert(&stage.def.key, Item::new(&stage.def.key, description));
    }
    items
}

fn findings(plan: &Plan) -> Items<RecordId> {
    let mut items = Items::new();
    for (id, (label, finding)) in plan.findings.keys().zip(plan.labelled_findings()) {
        let description = format!("{}, {}: {}", finding.status(), finding.severity, finding.text);
        items.insert(*id, Item::new(label, description));
    }
    items
}

fn decisions(plan: &Plan) -> Items<RecordId> {
    let mut items = Items::new();
    for (id, (label, decision)) in plan.decisions.keys().zip(plan.labelled_decisions()) {
        let mut description = format!("{}: {}", decision.choice.topic, decision.choice.chosen);
        if decision.superseded_by.is_some() {
            description += " (superseded)";
        }
        items.insert(*id, Item::new(label, description));
    }
    items
}

fn units(plan: &Plan) -> Items<&str> {
    let mut items = Items::new();
    for unit in plan.spec.units() {
        let description = if plan.position.is_task_list() {
            let mark = if plan.unit_status(&unit.id) == UnitStatus::Done { 'x' } else { ' ' };
            format!("[{mark}] {}", unit.description)
        } else {
            format!(
                "{} [after: {}; files: {}; {}]",
                unit.description,
                list(&unit.deps),
                list(&unit.files),
                list(unit.complexity),
            )
        };
        items.insert(unit.id.as_str(), Item::new(&unit.id, description));
    }
    items
}
