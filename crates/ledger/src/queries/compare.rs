//! `diff`: how two moments, or two plans, differ.

use std::fmt::Display;

use indexmap::IndexMap;
use planlog_render::{SectionChange, line_diff, section_changes};
use planlog_workflow::{Difference, Plan, differences, list};
use serde::Serialize;

use crate::error::Result;
use crate::open::{Ledger, PlanReader, Target};

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub plan: Vec<Contrast>,
    pub stages: Vec<Contrast>,
    pub findings: Vec<Contrast>,
    pub decisions: Vec<Contrast>,
    pub units: Vec<Contrast>,
    pub sections: Vec<SectionChange>,
    /// The spec's changes as a unified diff.
    pub spec_diff: String,
}

/// One thing, as each side has it.
#[derive(Debug, Serialize)]
pub struct Contrast {
    pub name: String,
    pub change: Difference,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Ledger {
    pub fn diff(&self, before: &Target, after: &Target) -> Result<Comparison> {
        let side = |reader: &mut PlanReader| {
            let plan = reader.log.load()?;
            Ok((reader.log.text(plan.document(plan.position.spec_file.as_str())), plan))
        };
        let ((old_spec, old), (new_spec, new)) =
            (self.read(before, side)?, self.read(after, side)?);
        let both = [&old, &new];
        let mut sections = section_changes(&old_spec, &new_spec);
        sections.retain(|section| section.change.is_some());
        Ok(Comparison {
            plan: contrast(
                both.map(|plan| overview(plan).map(|(name, value)| (name, (name, value)))),
            ),
            stages: contrast(both.map(|plan| {
                plan.position.included_stages().map(|stage| {
                    let confidence =
                        stage.confidence.map(|confidence| format!(", confidence {confidence}"));
                    (
                        &stage.def.key,
                        (
                            &stage.def.key,
                            format!("{}{}", stage.status, confidence.unwrap_or_default()),
                        ),
                    )
                })
            })),
            findings: contrast(both.map(|plan| {
                plan.findings.keys().zip(plan.labelled_findings()).map(|(id, (label, finding))| {
                    let status = finding.status();
                    (id, (label, format!("{status}, {}: {}", finding.severity, finding.text)))
                })
            })),
            decisions: contrast(both.map(|plan| {
                plan.decisions.keys().zip(plan.labelled_decisions()).map(|(id, (label, made))| {
                    let fate = if made.superseded_by.is_some() { " (superseded)" } else { "" };
                    (id, (label, format!("{}: {}{fate}", made.choice.topic, made.choice.chosen)))
                })
            })),
            units: contrast(both.map(|plan| {
                plan.spec.units().iter().map(|unit| {
                    let (deps, files, size) =
                        (list(&unit.deps), list(&unit.files), list(unit.complexity));
                    (
                        &unit.id,
                        (
                            &unit.id,
                            format!("{} [after: {deps}; files: {files}; {size}]", unit.description),
                        ),
                    )
                })
            })),
            sections,
            spec_diff: line_diff(&old_spec, &new_spec),
        })
    }
}

fn overview(plan: &Plan) -> [(&'static str, String); 5] {
    let position = &plan.position;
    [
        ("state", plan.state().to_string()),
        ("stage", position.stage_key().map_or("none".into(), |key| key.to_string())),
        ("path", position.path().map_or("none".into(), |path| path.to_string())),
        ("revision", position.revision.to_string()),
        ("regressions", position.regressions.to_string()),
    ]
}

/// Each side lists its things by a lasting key, with a name and a description. Names are not
/// compared, since a label may differ between two plans.
fn contrast<K, N>(sides: [impl IntoIterator<Item = (K, (N, String))>; 2]) -> Vec<Contrast>
where
    K: Clone + Eq + std::hash::Hash,
    N: Display,
{
    let [old, new] = sides.map(|side| side.into_iter().collect::<IndexMap<_, _>>());
    let [was, is] =
        [&old, &new].map(|side| side.iter().map(|(key, (_, description))| (key, description)));
    let describe =
        |side: &IndexMap<K, (N, String)>, key: &K| side.get(key).map(|(_, text)| text.clone());
    let each = differences(was, is).into_iter().map(|(key, change)| Contrast {
        name: new.get(&key).unwrap_or_else(|| &old[&key]).0.to_string(),
        change,
        before: describe(&old, &key),
        after: describe(&new, &key),
    });
    each.collect()
}
