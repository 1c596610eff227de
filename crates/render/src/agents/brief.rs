//! A work unit as the brief for its worker.

use std::fmt::Write;

use planlog_workflow::{Finding, Plan, Unit, clip, list, list_some};

const SHOWN: usize = 12;

/// `spec` is the path of the document that the unit comes from.
pub fn brief(plan: &Plan, unit: &Unit, spec: &str) -> String {
    let mut out = format!("{}: {}\n\nThe whole plan is in {spec}.\n", unit.id, unit.description);
    let assignment = unit.assignment.as_deref().cloned().unwrap_or_default();
    let some = |text: String| Some(text).filter(|text| !text.is_empty());
    let fields = [
        ("Agent", assignment.agent),
        ("Model", assignment.model),
        (
            "Change only",
            some(list(&unit.files)).or(Some("the plan does not say which files".into())),
        ),
        ("Builds on", some(list_some(&unit.deps, 50))),
        ("Deliverables", assignment.deliverables),
        ("Success criteria", assignment.success_criteria),
        ("Verified by", unit.verification.as_ref().map(|check| check.command.clone())),
        ("Estimate", unit.minutes.map(|minutes| format!("{minutes} minutes"))),
        (
            "Afterwards",
            unit.gate.as_ref().map(|why| format!("a person approves the result. {why}")),
        ),
    ];
    for (label, value) in fields.into_iter().filter_map(|(label, value)| Some((label, value?))) {
        let _ = writeln!(out, "{label}: {}", value.trim_end());
    }
    let feedback = plan.work.units.get(&unit.id).and_then(|progress| progress.feedback.clone());
    for text in [assignment.prompt, feedback].into_iter().flatten() {
        let _ = writeln!(out, "\n{}", text.trim_end());
    }
    let standing = plan.standing_decisions().rev();
    let decisions = standing
        .map(|(label, made)| (label, format!("{}: {}", made.choice.topic, made.choice.chosen)));
    let mut open: Vec<_> =
        plan.labelled_findings().filter(|(_, finding)| Finding::is_open(finding)).collect();
    open.sort_by_key(|(_, finding)| finding.severity);
    let findings = open
        .into_iter()
        .map(|(label, found)| (label, format!("{}: {}", found.severity, found.text)));
    let line = |(label, text): (_, String)| format!("- {label}, {}\n", clip(&text, 200));
    let decisions: String = decisions.take(SHOWN).map(line).collect();
    for (title, lines) in
        [("Decided", decisions), ("Open findings", findings.take(SHOWN).map(line).collect())]
    {
        if !lines.is_empty() {
            let _ = write!(out, "\n{title}:\n{lines}");
        }
    }
    out
}
