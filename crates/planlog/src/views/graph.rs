//! A work graph: as a picture for the terminal, as Mermaid and as JSON.

use std::collections::{HashMap, HashSet};

use planlog_ledger::workflow::{
    ASSUMED_MINUTES, Advice, Forecast, GraphProblem, Unit, Unread, Workers, clip, count, list_some,
};
use planlog_ledger::{Graph, InvalidGraph};
use serde::Serialize;
use serde_json::{Value, json};

use super::columns::{pad, widest};
use crate::screen::{BOLD, COMMAND, DIM, PLAIN, Screen, WARN};

const MAX_UNREAD: usize = 20;

/// The units are borrowed, since a tree of values for each would double a large graph's memory.
#[derive(Serialize)]
pub struct Json<'a> {
    units: Vec<UnitWithLine<'a>>,
    batches: &'a [Vec<String>],
    #[serde(flatten)]
    rest: Value,
}

#[derive(Serialize)]
struct UnitWithLine<'a> {
    #[serde(flatten)]
    unit: &'a Unit,
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    done: Option<bool>,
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
        "problems": problems_json(&graph.problems, file),
        "more_problems": graph.unlisted,
        "unread": graph.unread,
        "file": file,
        "format": source.as_ref().map(|(_, format)| format),
    });
    if with_mermaid {
        let mut screen = Screen::default();
        mermaid(&mut screen, graph);
        rest["mermaid"] = screen.plain().into();
    }
    let with_line = |(index, unit)| UnitWithLine {
        unit,
        line: graph.lines.get(index).copied(),
        done: graph.done.get(index).copied(),
    };
    Json {
        units: units.iter().enumerate().map(with_line).collect(),
        batches: &schedule.batches,
        rest,
    }
}

/// The JSON for units that cannot be put into batches.
pub fn invalid_json(invalid: &InvalidGraph) -> Value {
    json!({
        "problems": problems_json(&invalid.problems, invalid.file.as_ref()),
        "more_problems": invalid.unlisted,
        "error": crate::hints::explain(&invalid.error()),
    })
}

fn problems_json(problems: &[GraphProblem], file: Option<&String>) -> Value {
    let entries = problems.iter().map(|GraphProblem { kind, message, line }| {
        json!({ "kind": kind, "message": message, "file": file, "line": line })
    });
    entries.collect()
}

pub fn text(screen: &mut Screen, graph: &Graph) {
    batches(screen, graph);
    figures(screen.blank(), graph);
    if !graph.problems.is_empty() || !graph.unread.is_empty() {
        screen.blank();
    }
    for problem in problem_lines(graph) {
        screen.styled(WARN, "Problem: ").line(problem);
    }
    unread(screen, &graph.unread);
}

/// The first of the lines that a reader did not take.
pub fn unread(screen: &mut Screen, lines: &[Unread]) {
    for line in unread_lines(lines) {
        screen.styled(WARN, "Unread: ").line(line);
    }
}

fn unread_lines(unread: &[Unread]) -> Vec<String> {
    let mut lines: Vec<_> = unread.iter().take(MAX_UNREAD).map(Unread::to_string).collect();
    if unread.len() > MAX_UNREAD {
        lines.push(format!(
            "and {} more, which `planlog graph --json` lists",
            unread.len() - MAX_UNREAD
        ));
    }
    lines
}

fn batches(screen: &mut Screen, Graph { units, done, schedule, .. }: &Graph) {
    let ticked = units.iter().zip(done).filter(|(_, is_done)| **is_done);
    let ticked: HashSet<_> = ticked.map(|(unit, _)| &unit.id).collect();
    let by_id: HashMap<_, _> = units.iter().map(|unit| (&unit.id, unit)).collect();
    let critical: HashSet<_> = schedule.critical_path.iter().collect();
    let width = widest(units.iter().map(|unit| &unit.id)).min(24);
    for (batch, number) in schedule.batches.iter().zip(1..) {
        screen.styled(BOLD, format!("Batch {number}")).end();
        for (index, unit) in batch.iter().map(|id| by_id[id]).enumerate() {
            let (mark, style) =
                if critical.contains(&unit.id) { ('*', WARN) } else { (' ', PLAIN) };
            screen
                .styled(DIM, if index + 1 == batch.len() { "└─" } else { "├─" })
                .styled(style, format!("{mark} {}  ", pad(&one_line(&unit.id), width)))
                .text(clip(&unit.description, 70));
            if let Some(minutes) = unit.minutes {
                screen.styled(DIM, format!("  {}", hours_and_minutes(minutes.into())));
            }
            if !unit.deps.is_empty() {
                screen.styled(DIM, format!("  ← {}", one_line(&list_some(&unit.deps, 8))));
            }
            if ticked.contains(&unit.id) {
                screen.styled(COMMAND, "  ✓ done");
            }
            if unit.gate.is_some() {
                screen.styled(COMMAND, "  ◆ approval gate");
            }
            screen.end();
        }
    }
}

fn figures(screen: &mut Screen, graph: &Graph) {
    let units = count(graph.units.len(), "unit");
    let schedule = &graph.schedule;
    let length = schedule.critical_path.len();
    screen.line(format!("{units}, width {}, critical path {length} (*)", schedule.width()));
    let Workers { minimum, best, maximum } = graph.workers;
    screen.line(format!("Workers: at least {minimum}, best {best}, at most {maximum}"));
    if let Some(Forecast { serial_minutes, minutes, speedup, assumed, .. }) = graph.forecast {
        let duration = hours_and_minutes(minutes);
        screen.text(format!("Duration: {duration} with {}", count(best, "worker")));
        if best > 1 {
            let serial = hours_and_minutes(serial_minutes);
            screen.text(format!(", {serial} with one; speed-up {speedup:.1}×"));
        }
        if assumed > 0 {
            screen.text(format!(" ({ASSUMED_MINUTES} min assumed for {})", count(assumed, "unit")));
        }
        screen.end();
    }
    screen.line(format!("Parallelisation: {}", advice(graph.advice)));
}

fn problem_lines(graph: &Graph) -> Vec<String> {
    let mut lines = Vec::new();
    for GraphProblem { message, line, .. } in &graph.problems {
        lines.push(match (&graph.source, line) {
            (Some((file, _)), Some(line)) => format!("{file}:{line}: {message}"),
            _ => message.clone(),
        });
    }
    if graph.unlisted > 0 {
        lines.push(format!("and {} more", graph.unlisted));
    }
    lines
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
        let number = node[&unit.id];
        let label = escaped(&label);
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
    for problem in problem_lines(graph) {
        screen.line(format!("    %% Problem: {}", escaped(&problem)));
    }
    for line in unread_lines(&graph.unread) {
        screen.line(format!("    %% Unread: {}", escaped(&line)));
    }
}

/// Whatever Mermaid, HTML or Markdown might act on becomes an entity.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let text = one_line(text);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        // A colon with no space after it could name an icon, as in `fa:fa-user`.
        let is_plain_colon = c == ':' && chars.peek() == Some(&' ');
        if is_plain_colon || c.is_alphanumeric() || " .,-/()'+=?!…".contains(c) {
            escaped.push(c);
        } else {
            escaped += &format!("#{};", u32::from(c));
        }
    }
    escaped
}

fn one_line(text: &str) -> String {
    clip(text, usize::MAX)
}

fn hours_and_minutes(minutes: u64) -> String {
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
