//! The brief that a worker gets for one work unit.

use std::cmp::Reverse;

use planlog_workflow::{Bearing, Coverage, Finding, Label, Plan, Unit, clip, list, list_some};

/// How many lines each list in a brief has at most.
const LINES_SHOWN: usize = 12;
/// How many characters such a line has at most.
const LINE_CHARS: usize = 600;

/// What the plan's documents hold for a brief.
#[derive(Default)]
pub struct Sources {
    /// The path of the document that the units come from.
    pub spec: String,
    /// All of the spec's success criteria.
    pub criteria: Vec<String>,
    /// The path of the document that has the test cases, if there is one.
    pub tests: Option<String>,
    /// All of the test cases.
    pub test_cases: Vec<String>,
}

/// Tells a worker what to do for `unit`, how the result is judged, and what is known that bears on
/// it.
pub fn brief(plan: &Plan, unit: &Unit, sources: &Sources) -> String {
    let spec = &sources.spec;
    let mut out = format!("{}: {}\n\nThe whole plan is in {spec}.\n", unit.id, unit.description);
    let assignment = unit.assignment.as_deref().cloned().unwrap_or_default();
    // The paths in a list's task are only intentions, and bind nobody.
    let files = match (plan.position.is_task_list(), unit.files.is_empty()) {
        (true, true) => ("Files", None),
        (true, false) => ("Files that it names", Some(list(&unit.files))),
        (false, true) => ("Change only", Some("the plan does not say which files".into())),
        (false, false) => ("Change only", Some(list(&unit.files))),
    };
    let dependencies = list_some(&unit.deps, 50);
    let approval = unit.gate.as_ref().map(|why| format!("a person approves the result. {why}"));
    let fields = [
        ("Agent", assignment.agent),
        ("Model", assignment.model),
        ("Numbered there", unit.label.clone()),
        files,
        ("Builds on", if dependencies.is_empty() { None } else { Some(dependencies) }),
        ("Deliverables", assignment.deliverables),
        ("Success criteria", assignment.success_criteria),
        ("Verified by", unit.verification.as_ref().map(|check| check.command.clone())),
        ("All test cases", sources.tests.clone()),
        ("Estimate", unit.minutes.map(|minutes| format!("{minutes} minutes"))),
        ("Afterwards", approval),
    ];
    for (label, value) in fields {
        if let Some(value) = value {
            out += &format!("{label}: {}\n", value.trim_end());
        }
    }
    let feedback = plan.work.units.get(&unit.id).and_then(|progress| progress.feedback.clone());
    for text in [assignment.prompt, feedback].into_iter().flatten() {
        out += &format!("\n{}\n", text.trim_end());
    }
    let criteria =
        sources.criteria.iter().filter(|text| plan.bearing_on(unit, &[], text) != Bearing::None);
    let test_cases = sources.test_cases.iter().filter(|case| unit.is_named_in(case));
    let lists = [
        ("The plan succeeds if", criteria.cloned().collect()),
        ("Test cases of this unit", test_cases.cloned().collect()),
        ("Notes from finished units", notes_of_finished_units(plan, unit)),
        ("Last dead end", plan.last_dead_end.iter().cloned().collect()),
        ("Decided", newest_decisions(plan)),
        ("Open findings that bear on it", findings_for(plan, unit)),
    ];
    for (title, lines) in lists {
        out += &titled_list(title, &lines);
    }
    out
}

/// The notes of the units that `unit` builds on come first.
fn notes_of_finished_units(plan: &Plan, unit: &Unit) -> Vec<String> {
    let mut finished: Vec<_> = plan.work.units.iter().filter(|(id, _)| **id != unit.id).collect();
    finished.sort_by_key(|(id, progress)| (!unit.deps.contains(id), Reverse(progress.finished)));
    let mut lines = Vec::new();
    for (id, progress) in finished {
        if let Some(note) = &progress.note {
            lines.push(format!("{id}: {note}"));
        }
    }
    lines
}

fn newest_decisions(plan: &Plan) -> Vec<String> {
    let newest_first = plan.standing_decisions().rev();
    newest_first
        .map(|(label, made)| format!("{label}, {}: {}", made.choice.topic, made.choice.chosen))
        .collect()
}

/// The open findings that name the unit or its files, and the serious ones that name no unit at all.
/// The most severe come first.
fn findings_for(plan: &Plan, unit: &Unit) -> Vec<String> {
    let mut relevant: Vec<(Label, &Finding)> = Vec::new();
    for (label, finding) in plan.labelled_findings().filter(|(_, finding)| finding.is_open()) {
        let bearing = plan.bearing_on(unit, &finding.units, &finding.text);
        let is_weighty =
            finding.severity.is_serious() && finding.coverage != Some(Coverage::Covered);
        if bearing == Bearing::Direct || (bearing == Bearing::General && is_weighty) {
            relevant.push((label, finding));
        }
    }
    relevant.sort_by_key(|(_, finding)| finding.severity);
    let lines = relevant.into_iter();
    lines
        .map(|(label, finding)| format!("{label}, {}: {}", finding.severity, finding.text))
        .collect()
}

/// A list with no lines is left out, title and all.
fn titled_list(title: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut out = format!("\n{title}:\n");
    for line in lines.iter().take(LINES_SHOWN) {
        out += &format!("- {}\n", clip(line, LINE_CHARS));
    }
    if lines.len() > LINES_SHOWN {
        out += &format!("- and {} more\n", lines.len() - LINES_SHOWN);
    }
    out
}
