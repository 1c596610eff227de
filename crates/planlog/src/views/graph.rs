//! A work graph: as a picture for the terminal, as Mermaid and as JSON.

use std::collections::{HashMap, HashSet};

use planlog_ledger::workflow::{
    ASSUMED_MINUTES, Advice, Forecast, GraphProblem, Unit, Workers, clip, count, list_some,
};
use planlog_ledger::{Graph, InvalidGraph};
use serde::Serialize;
use serde_json::{Value, json};

use crate::screen::*;

/// The units are borrowed, since a tree of values for each would double a large graph's memory.
#[derive(Serialize)]
pub struct Json<'a> {
    units: Vec<Located<'a>>,
    batches: &'a [Vec<String>],
    #[serde(flatten)]
    rest: Value,
}

#[derive(Serialize)]
struct Located<'a> {
    #[serde(flatten)]
    unit: &'a Unit,
    line: Option<usize>,
}

pub fn json(graph: &Graph, with_mermaid: bool) -> Json<'_> {
    let Graph { units, schedule, source, .. } = graph;
    let file = source.as_ref().map(|(name, _)| name);
    let gates = units.iter().filter(|unit| unit.gate.is_some()).map(|unit| &unit.id);
    let mut rest = json!({
        "width": schedule.width(),
        "critical_path": schedule.critical_path,
        "gates": gates.collect::<Vec<_>>(),
        "workers": graph.workers,
        "duration": graph.forecast,
        "advice": graph.advice,
        "problems": listed(&graph.problems, file),
        "more_problems": graph.unlisted,
        "file": file,
        "format": source.as_ref().map(|(_, format)| format),
    });
    if with_mermaid {
        let mut screen = Screen::default();
        mermaid(&mut screen, graph);
        rest["mermaid"] = screen.plain().into();
    }
    let located = |(index, unit)| Located { unit, line: graph.lines.get(index).copied() };
    Json {
        units: units.iter().enumerate().map(located).collect(),
        batches: &schedule.batches,
        rest,
    }
}

pub fn disorder(disorder: &InvalidGraph) -> Value {
    json!({
        "problems": listed(&disorder.problems, disorder.file.as_ref()),
        "more_problems": disorder.unlisted,
        "error": crate::hints::explain(&disorder.error()),
    })
}

fn listed(all: &[GraphProblem], file: Option<&String>) -> Value {
    let each = all.iter().map(|GraphProblem { kind, message, line }| {
        json!({ "kind": kind, "message": message, "file": file, "line": line })
    });
    each.collect()
}

pub fn text(screen: &mut Screen, graph: &Graph) {
    let Graph { units, schedule, .. } = graph;
    let by_id: HashMap<_, _> = units.iter().map(|unit| (&unit.id, unit)).collect();
    let critical: HashSet<_> = schedule.critical_path.iter().collect();
    let width = units.iter().map(|unit| unit.id.chars().count()).max().unwrap_or(0).min(24);
    for (batch, number) in schedule.batches.iter().zip(1..) {
        screen.styled(BOLD, format!("Batch {number}")).end();
        for (index, unit) in batch.iter().map(|id| by_id[id]).enumerate() {
            let (mark, style) =
                if critical.contains(&unit.id) { ('*', WARN) } else { (' ', PLAIN) };
            screen
                .styled(DIM, if index + 1 == batch.len() { "└─" } else { "├─" })
                .styled(style, format!("{mark} {:<width$}  ", one_line(&unit.id)))
                .text(clip(&unit.description, 70));
            if let Some(minutes) = unit.minutes {
                screen.styled(DIM, format!("  {}", time(minutes.into())));
            }
            if !unit.deps.is_empty() {
                screen.styled(DIM, format!("  ← {}", one_line(&list_some(&unit.deps, 8))));
            }
            if unit.gate.is_some() {
                screen.styled(COMMAND, "  ◆ approval gate");
            }
            screen.end();
        }
    }
    figures(screen.blank(), graph);
    if !graph.problems.is_empty() {
        screen.blank();
    }
    for problem in problems(graph) {
        screen.styled(WARN, "Problem: ").line(problem);
    }
}

fn figures(screen: &mut Screen, graph: &Graph) {
    let (units, schedule) = (count(graph.units.len(), "unit"), &graph.schedule);
    let length = schedule.critical_path.len();
    screen.line(format!("{units}, width {}, critical path {length} (*)", schedule.width()));
    let Workers { minimum, best, maximum } = graph.workers;
    screen.line(format!("Workers: at least {minimum}, best {best}, at most {maximum}"));
    if let Some(Forecast { serial_minutes, minutes, speedup, assumed, .. }) = graph.forecast {
        screen.text(format!("Duration: {} with {}", time(minutes), count(best, "worker")));
        if best > 1 {
            screen.text(format!(", {} with one; speed-up {speedup:.1}×", time(serial_minutes)));
        }
        if assumed > 0 {
            screen.text(format!(" ({ASSUMED_MINUTES} min assumed for {})", count(assumed, "unit")));
        }
        screen.end();
    }
    screen.line(format!("Parallelisation: {}", advice(graph.advice)));
}

fn problems(graph: &Graph) -> impl Iterator<Item = String> {
    let located = |GraphProblem { message, line, .. }: &GraphProblem| match (&graph.source, line) {
        (Some((file, _)), Some(line)) => format!("{file}:{line}: {message}"),
        _ => message.clone(),
    };
    let more = (graph.unlisted > 0).then(|| format!("and {} more", graph.unlisted));
    graph.problems.iter().map(located).chain(more)
}

/// Nodes are numbered, so that no id can be taken for Mermaid's own syntax.
pub fn mermaid(screen: &mut Screen, graph: &Graph) {
    let node: HashMap<_, _> = graph.units.iter().map(|unit| &unit.id).zip(1..).collect();
    screen.line("flowchart TD");
    for unit in &graph.units {
        let mut label = unit.id.clone();
        if !unit.description.is_empty() {
            label += &format!(": {}", clip(&unit.description, 60));
        }
        let (number, label) = (node[&unit.id], escaped(&label));
        screen.line(match unit.gate {
            Some(_) => format!("    u{number}{{{{\"{label} (approval gate)\"}}}}"),
            None => format!("    u{number}[\"{label}\"]"),
        });
    }
    for unit in &graph.units {
        for dependency in &unit.deps {
            screen.line(format!("    u{} --> u{}", node[dependency], node[&unit.id]));
        }
    }
    let critical = graph.schedule.critical_path.iter().map(|id| format!("u{}", node[id]));
    screen.line("    classDef critical stroke-width:3px");
    screen.line(format!("    class {} critical", critical.collect::<Vec<_>>().join(",")));
    for problem in problems(graph) {
        screen.line(format!("    %% Problem: {}", escaped(&problem)));
    }
}

/// Whatever Mermaid, HTML or Markdown might act on becomes an entity.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).replace(": ", "\n").chars() {
        match c {
            // A colon with no space after it could name an icon, as in `fa:fa-user`.
            '\n' => escaped.push_str(": "),
            _ if c.is_alphanumeric() || " .,-/()'+=?!…".contains(c) => escaped.push(c),
            _ => escaped.push_str(&format!("#{};", u32::from(c))),
        }
    }
    escaped
}

fn one_line(text: &str) -> String {
    clip(text, usize::MAX)
}

fn time(minutes: u64) -> String {
    match (minutes / 60, minutes % 60) {
        (0, minutes) => format!("{minutes} min"),
        (hours, 0) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}

pub fn advice(advice: Advice) -> &'static str {
    match advice {
        Advice::None => "none; work through the units in order",
        Advice::Moderate => "moderate; a second worker would help",
        Advice::Strong => "strong; hand each batch to parallel workers, and review their work",
    }
}
