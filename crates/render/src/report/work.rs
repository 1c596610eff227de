//! The work graph over time: each unit's place in it, and how far it has come.

use std::collections::{HashMap, HashSet};

use planlog_workflow::{Conflict, Plan, UnitStatus, WorkGraph, list};
use serde::Serialize;

use super::track::{Text, Texts, Track, Tracks};

#[derive(Default)]
pub struct Work {
    /// The graph as last seen.
    graph: Option<WorkGraph>,
    shapes: Tracks<String, Shape>,
    progress: Tracks<String, (UnitStatus, Option<Text>)>,
    conflicts: Track<Vec<Clash>>,
}

#[derive(PartialEq, Serialize)]
pub struct Shape {
    description: Text,
    files: Vec<Text>,
    deps: Vec<Text>,
    batch: usize,
    critical: bool,
}

/// A file, and the units that could change it at once.
pub type Clash = (Text, Vec<Text>);

#[derive(Serialize)]
pub struct UnitRow {
    id: Text,
    shape: Track<Option<Shape>>,
    /// Its status, and who holds it.
    progress: Track<Option<(UnitStatus, Option<Text>)>>,
}

impl Work {
    /// `only` names the one unit that may have moved, if that is known.
    pub fn observe(&mut self, n: usize, plan: &Plan, only: Option<&String>, texts: &mut Texts) {
        if only.is_none() && self.graph != plan.spec.graph {
            self.graph = plan.spec.graph.clone();
            self.reshape(n, texts);
        }
        for id in
            only.map_or_else(|| plan.spec.units().iter().map(|u| &u.id).collect(), |id| vec![id])
        {
            let claims = plan.work.units.get(id).into_iter().flat_map(|progress| &progress.claims);
            let holders = Some(list(claims.map(|claim| &claim.holder))).filter(|h| !h.is_empty());
            self.progress.set(n, id, (plan.unit_status(id), holders.map(|h| texts.add(&h))));
        }
    }

    fn reshape(&mut self, n: usize, texts: &mut Texts) {
        let schedule = self.graph.iter().map(|graph| &graph.schedule);
        let batches = schedule.clone().flat_map(|schedule| schedule.batches.iter().enumerate());
        let batches: HashMap<_, _> =
            batches.flat_map(|(batch, ids)| ids.iter().map(move |id| (id, batch))).collect();
        let critical: HashSet<_> = schedule.clone().flat_map(|s| &s.critical_path).collect();
        let units = self.graph.iter().flat_map(|graph| &graph.units);
        self.shapes.set_all(
            n,
            units.map(|unit| {
                let shape = Shape {
                    description: texts.add(&unit.description),
                    files: texts.all(&unit.files),
                    deps: texts.all(&unit.deps),
                    batch: batches.get(&unit.id).copied().unwrap_or(0),
                    critical: critical.contains(&unit.id),
                };
                (&unit.id, shape)
            }),
        );
        let clash = |Conflict { file, units, .. }: &Conflict| (texts.add(file), texts.all(units));
        self.conflicts.set(n, schedule.flat_map(|s| &s.conflicts).map(clash).collect());
    }

    pub fn finish(mut self, texts: &mut Texts) -> (Vec<UnitRow>, Track<Vec<Clash>>) {
        let row = |(id, shape): (String, _)| {
            let progress = self.progress.0.swap_remove(&id).unwrap_or_default();
            UnitRow { id: texts.add(&id), shape, progress }
        };
        (self.shapes.0.into_iter().map(row).collect(), self.conflicts)
    }
}
