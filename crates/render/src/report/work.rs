//! The work graph over time: each unit's place in it, and how far it has come.

use std::collections::{HashMap, HashSet};

use planlog_workflow::{Plan, UnitStatus, WorkGraph, list};
use serde::Serialize;

use super::track::{Text, Texts, Track, Tracks};

#[derive(Default)]
pub(super) struct Work {
    /// The graph as last seen.
    graph: Option<WorkGraph>,
    shapes: Tracks<String, Shape>,
    progress: Tracks<String, Progress>,
    conflicts: Track<Vec<FileConflict>>,
}

/// What a unit is, and where it stands in the graph.
#[derive(PartialEq, Serialize)]
pub(super) struct Shape {
    description: Text,
    files: Vec<Text>,
    deps: Vec<Text>,
    batch: usize,
    critical: bool,
}

/// A file, and the units that could change it at once.
pub(super) type FileConflict = (Text, Vec<Text>);

/// A unit's status, and who holds the unit.
type Progress = (UnitStatus, Option<Text>);

#[derive(Serialize)]
pub(super) struct UnitRow {
    id: Text,
    shape: Track<Option<Shape>>,
    progress: Track<Option<Progress>>,
}

impl Work {
    /// Notes the units after event `n`. `only` names the one unit that may have moved, if that is known.
    pub(super) fn observe(
        &mut self,
        n: usize,
        plan: &Plan,
        only: Option<&String>,
        texts: &mut Texts,
    ) {
        if let Some(id) = only {
            self.note_progress(n, plan, id, texts);
            return;
        }
        if self.graph != plan.spec.graph {
            self.graph.clone_from(&plan.spec.graph);
            self.note_graph(n, texts);
        }
        for unit in plan.spec.units() {
            self.note_progress(n, plan, &unit.id, texts);
        }
    }

    fn note_progress(&mut self, n: usize, plan: &Plan, id: &String, texts: &mut Texts) {
        let claims = plan.work.units.get(id).into_iter().flat_map(|progress| &progress.claims);
        let holders = list(claims.map(|claim| &claim.holder));
        let holders = if holders.is_empty() { None } else { Some(texts.add(&holders)) };
        self.progress.set(n, id, (plan.unit_status(id), holders));
    }

    fn note_graph(&mut self, n: usize, texts: &mut Texts) {
        let mut shapes = Vec::new();
        let mut conflicts = Vec::new();
        if let Some(WorkGraph { units, schedule, .. }) = &self.graph {
            let mut batch_of = HashMap::new();
            for (batch, ids) in schedule.batches.iter().enumerate() {
                batch_of.extend(ids.iter().map(|id| (id, batch)));
            }
            let critical: HashSet<_> = schedule.critical_path.iter().collect();
            for unit in units {
                let shape = Shape {
                    description: texts.add(&unit.description),
                    files: texts.add_all(&unit.files),
                    deps: texts.add_all(&unit.deps),
                    batch: batch_of.get(&unit.id).copied().unwrap_or(0),
                    critical: critical.contains(&unit.id),
                };
                shapes.push((&unit.id, shape));
            }
            for conflict in &schedule.conflicts {
                conflicts.push((texts.add(&conflict.file), texts.add_all(&conflict.units)));
            }
        }
        self.shapes.set_all(n, shapes.into_iter());
        self.conflicts.set(n, conflicts);
    }

    /// A row for each unit that the plan ever had, and the conflicts between the units.
    pub(super) fn finish(mut self, texts: &mut Texts) -> (Vec<UnitRow>, Track<Vec<FileConflict>>) {
        let mut rows = Vec::new();
        for (id, shape) in self.shapes.0 {
            let progress = self.progress.0.swap_remove(&id).unwrap_or_default();
            rows.push(UnitRow { id: texts.add(&id), shape, progress });
        }
        (rows, self.conflicts)
    }
}
