//! The brief that a worker gets for one work unit.

use planlog_workflow::{Label, Plan, Unit, clip, list, list_some};

/// How many decisions a brief lists at most, and how many open findings.
const RECORDS_SHOWN: usize = 12;

/// Tells a worker what to do for `unit`, and what the plan has decided and left open.
/// `spec` is the path of the document that the unit comes from.
pub fn brief(plan: &Plan, unit: &Unit, spec: &str) -> String {
    let mut out = format!("{}: {}\n\nThe whole plan is in {spec}.\n", unit.id, unit.description);
    let assignment = unit.assignment.as_deref().cloned().unwrap_or_default();
    let mut files = list(&unit.files);
    if files.is_empty() {
        files = "the plan does not say which files".into();
    }
    let dependencies = list_some(&unit.deps, 50);
    let approval = unit.gate.as_ref().map(|why| format!("a person approves the result. {why}"));
    let fields = [
        ("Agent", assignment.agent),
        ("Model", assignment.model),
        ("Change only", Some(files)),
        ("Builds on", if dependencies.is_empty() { None } else { Some(dependencies) }),
        ("Deliverables", assignment.deliverables),
        ("Success criteria", assignment.success_criteria),
        ("Verified by", unit.verification.as_ref().map(|check| check.command.clone())),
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
    let records = [("Decided", newest_decisions(plan)), ("Open findings", worst_findings(plan))];
    for (title, lines) in records {
        if !lines.is_empty() {
            out += &format!("\n{title}:\n{lines}");
        }
    }
    out
}

fn newest_decisions(plan: &Plan) -> String {
    let mut lines = String::new();
    for (label, made) in plan.standing_decisions().rev().take(RECORDS_SHOWN) {
        lines += &record_line(label, &format!("{}: {}", made.choice.topic, made.choice.chosen));
    }
    lines
}

fn worst_findings(plan: &Plan) -> String {
    let mut open: Vec<_> =
        plan.labelled_findings().filter(|(_, finding)| finding.is_open()).collect();
    open.sort_by_key(|(_, finding)| finding.severity);
    let mut lines = String::new();
    for (label, finding) in open.into_iter().take(RECORDS_SHOWN) {
        lines += &record_line(label, &format!("{}: {}", finding.severity, finding.text));
    }
    lines
}

fn record_line(label: Label, text: &str) -> String {
    format!("- {label}, {}\n", clip(text, 200))
}
