//! Where a plan stands: `status` and `list`.

use anstyle::Style;
use planlog_ledger::PlanStatus;
use planlog_ledger::format::Timestamp;
use planlog_ledger::render::stage_status;
use planlog_ledger::workflow::{
    FindingSet, Next, Severity, Stage, StageStatus, State, Summary, clip, count, list_some,
};
use serde_json::{Value, json};

use super::merged;
use crate::screen::*;

/// An open plan that has been idle this long is called stale.
const STALE_DAYS: i64 = 7;

/// The keys that every write, `status` and `list` promise.
pub fn fixed_keys(status: &PlanStatus) -> Value {
    let PlanStatus { name, summary, .. } = status;
    let position = &summary.position;
    let gate = position.gate().filter(|_| !summary.state.is_closed()).map(|gate| {
        let meanings = position.gates[0].choices().map(|(_, meaning)| meaning);
        let others = position.gates[1..].iter();
        let others = others.map(|open| json!({ "kind": open.gate.kind, "on": open.gate.subject }));
        json!({
            "kind": gate.kind,
            "options": gate.options,
            "question": gate.question(),
            "meanings": meanings.collect::<Vec<_>>(),
            "target": gate.target,
            "on": gate.subject,
            "summary": status.gate_summary(),
            "members": gate.members,
            "also_open": others.collect::<Value>(),
            "triggers": gate.triggers,
            "findings": summary.at_gate.worst.iter().map(|line| line.label).collect::<Vec<_>>(),
        })
    });
    json!({
        "plan": name,
        "workflow": position.workflow,
        "stage": position.stage_key(),
        "state": summary.state,
        "revision": position.revision,
        "regressions": position.regressions,
        "events": position.events,
        "head": position.head_token(),
        "heads": position.heads,
        "gate": gate,
        "signal": position.flow.signal(summary.state),
    })
}

pub fn json(status: &PlanStatus) -> Value {
    let (summary, position) = (&status.summary, &status.summary.position);
    let stages = position.included_stages().map(|stage| {
        let status = stage_status(position, summary.state, stage);
        json!({ "key": stage.def.key, "status": status, "confidence": stage.confidence })
    });
    let more = json!({
        "summary": summary.about,
        "path": position.path(),
        "mode": position.mode,
        "updated": position.updated,
        "stages": stages.collect::<Value>(),
        "open_findings": summary.open.count,
        "outdated_reviews": position.outdated_reviews().collect::<Vec<_>>(),
        "graph": summary.graph,
        "units": summary.work.as_ref().map(|work| &work.counts),
        "elsewhere": super::units::elsewhere(summary.work.as_ref()),
        "claims": super::units::claims(summary.work.as_ref()),
    });
    merged(fixed_keys(status), more)
}

pub fn text(screen: &mut Screen, status: &PlanStatus) {
    let (summary, position) = (&status.summary, &status.summary.position);
    headline(screen, status);
    let path = position.path().map_or("not triaged".into(), |path| path.to_string());
    let (mode, revision, spent, budget) =
        (position.mode, position.revision, position.regressions, position.budget);
    let kind = if position.has_triage() {
        format!("Path: {path} │ Mode: {mode}")
    } else {
        format!("Workflow: {}", position.workflow)
    };
    screen.text(format!("{kind} │ Revision: {revision} │ Regressions: {spent}/{budget}"));
    let latest = position
        .included_stages()
        .filter(|s| s.status == StageStatus::Complete)
        .filter_map(|s| s.confidence)
        .last();
    screen
        .line(latest.map(|confidence| format!(" │ Confidence: {confidence}")).unwrap_or_default());
    summary.about.iter().for_each(|about| screen.line(about));
    screen.end();
    position.included_stages().for_each(|stage| rail_line(screen, summary, stage));

    if summary.findings + summary.decisions > 0 {
        let (findings, decisions) =
            (count(summary.findings, "finding"), count(summary.decisions, "decision"));
        screen.blank().line(format!("{findings}, {} open; {decisions}", summary.open.count));
    }
    summary.work.iter().for_each(|work| super::units::progress(screen, work));
    obstacles(screen, status);
    next_line(screen.blank(), status);
}

/// The plan's name, stage and state.
pub fn headline(screen: &mut Screen, PlanStatus { name, summary, .. }: &PlanStatus) {
    let position = &summary.position;
    screen.styled(BOLD, name);
    if let Some(stage) = position.stage() {
        let last = position.included_stages().last().map_or("", |stage| &stage.def.number);
        screen.text(format!(" │ Stage {} of {last}: {}", stage.def.number, stage.def.title));
    }
    screen.text(" │ ").styled(state_style(summary.state), summary.state).end();
}

pub fn next_line(screen: &mut Screen, status: &PlanStatus) {
    let Next { command, output, .. } = status.due();
    if let Some(command) = command {
        let first = output.map(|file| format!("write {file}, then ")).unwrap_or_default();
        screen.text("Next: ").text(first).styled(COMMAND, status.name.command(&command));
        screen.styled(DIM, "  (`planlog next` explains)").end();
    }
}

fn rail_line(screen: &mut Screen, summary: &Summary, stage: &Stage) {
    let (mark, style) = match stage.status {
        StageStatus::Complete => ('✓', GOOD),
        StageStatus::InProgress => ('→', BOLD),
        StageStatus::Skipped => ('–', DIM),
        StageStatus::NeedsRevalidation => ('↻', WARN),
        StageStatus::Pending => ('○', PLAIN),
    };
    let number = &stage.def.number;
    let number = if number.contains('.') { number.clone() } else { format!("{number}.") };
    let mut notes = Vec::new();
    match stage.status {
        StageStatus::Complete => {
            notes.extend(stage.completed.map(|at| at.to_second().to_string()));
            notes.extend(stage.confidence.map(|confidence| format!("confidence {confidence}")));
            notes.extend(
                stage.revision.filter(|revision| *revision > 1).map(|n| format!("rev {n}")),
            );
            notes.extend(stage.pass.carried.then(|| "carried".into()));
        }
        StageStatus::InProgress if !summary.state.is_closed() => {
            notes.push("← you are here".into())
        }
        StageStatus::Skipped => {
            notes.push(format!(
                "skipped: {}",
                clip(stage.skip_reason.as_deref().unwrap_or("no reason given"), 70)
            ));
        }
        StageStatus::NeedsRevalidation => notes.push("needs revalidation".into()),
        _ if !summary.position.is_on_path(&stage.def) => notes.push("not on this path".into()),
        _ => {}
    }
    let width = summary
        .position
        .included_stages()
        .map(|stage| stage.def.title.chars().count())
        .max()
        .unwrap_or(0)
        .max(11);
    let line = format!("{:<width$} {}", stage.def.title, notes.join(", "));
    screen.text("  ").styled(style, format!("{mark} {number:<3} ")).line(line.trim_end());
}

/// The open gate, and whatever else holds the plan or deserves a look.
pub fn obstacles(screen: &mut Screen, status: &PlanStatus) {
    let PlanStatus { name, summary, .. } = status;
    let position = &summary.position;
    if summary.state.is_closed() {
        return;
    }
    if let Some(gate) = position.gate() {
        screen.blank();
        status.gate_summary().iter().for_each(|line| screen.line(line));
        screen.styled(WARN, gate.question()).end();
        findings(screen, &summary.at_gate);
        if summary.state == State::Halted {
            for (entry, number) in position.regression_log.iter().zip(1..) {
                let reason = clip(&entry.reason, 100);
                screen.line(format!(
                    "  Regression {number}, {} → {}: {reason}",
                    entry.from_stage, entry.to_stage
                ));
            }
        }
        screen.end();
        for ((option, meaning), number) in position.gates[0].choices().zip(1..) {
            screen
                .text(format!("  [{number}] "))
                .styled(BOLD, format!("{option:<10} "))
                .line(meaning);
        }
        let others = list_some(position.gates[1..].iter().flat_map(|open| &open.gate.subject), 20);
        if !others.is_empty() {
            screen.line(format!("  Also open, for `answer OPTION --on WHICH`: {others}"));
        }
    }
    for (title, held) in [
        ("Blocked by:", &summary.blocking),
        ("Execution waits for the spec to fix:", &summary.awaiting_amendment),
    ] {
        if held.count > 0 {
            findings(screen.heading(title), held);
        }
    }
    if let Some(problem) = &summary.graph_problem {
        screen.blank().styled(WARN, "The work graph is stale: ").line(problem);
    }
    if let Some(first) = position.outdated_reviews().next() {
        let reviews = planlog_ledger::workflow::list(position.outdated_reviews());
        screen
            .blank()
            .styled(WARN, format!("The spec was amended after these reviews: {reviews}."));
        let is_past = position.index_of(first) < position.current;
        let recheck = is_past
            .then(|| format!(" `{}` runs one again.", name.command(&format!("recheck {first}"))));
        screen.line(recheck.unwrap_or_default());
    }
}

pub fn findings(screen: &mut Screen, findings: &FindingSet) {
    for line in &findings.worst {
        screen
            .text(format!("  {} ", line.label))
            .styled(severity_style(line.severity), line.severity);
        screen.text(": ").line(&line.text);
    }
    if findings.count > findings.worst.len() {
        screen.line(format!(
            "  and {} more; `planlog finding list --open` has them all",
            findings.count - findings.worst.len()
        ));
    }
}

pub fn list(screen: &mut Screen, plans: &[PlanStatus], hidden: usize) {
    let width = plans.iter().map(|plan| plan.name.as_str().chars().count()).max().unwrap_or(0);
    for PlanStatus { name, summary, .. } in plans {
        let position = &summary.position;
        let stage = position.stage().map_or("-", |stage| stage.def.key.as_str());
        screen.styled(BOLD, format!("{name:<width$}  ")).text(format!("{stage:<12} "));
        screen
            .styled(state_style(summary.state), format!("{:<10}", summary.state))
            .text(position.updated.date());
        if !summary.state.is_closed() && Timestamp::now().days_since(position.updated) >= STALE_DAYS
        {
            screen.styled(WARN, " stale");
        }
        screen.line(
            summary
                .about
                .as_ref()
                .map(|about| format!("  {}", clip(about, 60)))
                .unwrap_or_default(),
        );
    }
    if hidden > 0 {
        screen
            .styled(
                DIM,
                format!("`planlog list --all` shows {} too.", count(hidden, "closed plan")),
            )
            .end();
    } else if plans.is_empty() {
        screen.line(
            "No plans. `planlog new NAME` starts one; \
             `planlog import` brings in hand-kept folders.",
        );
    }
}

fn state_style(state: State) -> Style {
    match state {
        State::Active | State::Complete => GOOD,
        State::Waiting | State::Paused => WARN,
        State::Blocked | State::Halted => BAD,
        State::Abandoned | State::Archived => DIM,
    }
}

pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => BAD,
        Severity::High => WARN,
        Severity::Medium | Severity::Low => PLAIN,
    }
}
