//! A work graph.

use std::collections::{HashMap, HashSet};

use planlog_ledger::Graph;
use planlog_workflow::{Advice, Conflict, clip, count, list, list_some};
use serde_json::{Value, json};

use crate::screen::*;

pub fn json(Graph { units, schedule, advice }: &Graph) -> Value {
    let problem = |conflict| json!({ "kind": "shared_file", "message": shared_file(conflict) });
    json!({
        "units": units,
        "batches": schedule.batches,
        "width": schedule.width(),
        "critical_path": schedule.critical_path,
        "advice": advice,
        "problems": schedule.conflicts.iter().map(problem).collect::<Value>(),
    })
}

pub fn text(screen: &mut Screen, Graph { units, schedule, advice: strength }: &Graph) {
    let by_id: HashMap<_, _> = units.iter().map(|unit| (&unit.id, unit)).collect();
    let critical: HashSet<_> = schedule.critical_path.iter().collect();
    let width = units.iter().map(|unit| unit.id.chars().count()).max().unwrap_or(0).min(24);
    for (batch, number) in schedule.batches.iter().zip(1..) {
        screen.styled(BOLD, format!("Batch {number}")).end();
        for unit in batch.iter().map(|id| by_id[id]) {
            let (mark, style) =
                if critical.contains(&unit.id) { ('*', WARN) } else { (' ', PLAIN) };
            screen
                .styled(style, format!("  {mark} {:<width$}  ", unit.id))
                .text(clip(&unit.description, 70));
            if !unit.deps.is_empty() {
                screen.styled(DIM, format!("  ← {}", list_some(&unit.deps, 8)));
            }
            screen.end();
        }
    }
    let (units, length) = (count(units.len(), "unit"), schedule.critical_path.len());
    screen.blank().line(format!("{units}, width {}, critical path {length} (*)", schedule.width()));
    screen.line(format!("Parallelisation: {}", advice(*strength)));
    for conflict in &schedule.conflicts {
        screen.styled(WARN, "Problem: ").line(shared_file(conflict));
    }
}

fn shared_file(Conflict { file, units }: &Conflict) -> String {
    format!("{} run in one batch and each own {file}", list(units))
}

pub fn advice(advice: Advice) -> &'static str {
    match advice {
        Advice::None => "none; work through the units in order",
        Advice::Moderate => "moderate; a second worker would help",
        Advice::Strong => "strong; hand each batch to parallel workers, and review their work",
    }
}
