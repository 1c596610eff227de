//! Where a plan stands: `status` and `list`.

use anstyle::Style;
use planlog_ledger::PlanStatus;
use planlog_ledger::format::Timestamp;
use planlog_ledger::render::stage_status;
use planlog_ledger::workflow::{
    FindingSet, GateKind, Position, Severity, Stage, StageStatus, State, Summary, clip, count,
    list, list_some,
};
use serde_json::{Value, json};

use super::columns::{pad, widest};
use super::merged;
use crate::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen, WARN};

/// An open plan that has been idle this long is called stale.
const STALE_DAYS: i64 = 7;

/// The keys that every write, `status` and `list` promise.
pub fn fixed_keys(status: &PlanStatus) -> Value {
    let PlanStatus { name, summary, .. } = status;
    let position = &summary.position;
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
        "gate": gate_json(status),
        "signal": position.flow.signal(summary.state),
    })
}

/// The first open gate. A closed plan shows none.
fn gate_json(status: &PlanStatus) -> Option<Value> {
    let summary = &status.summary;
    if summary.state.is_closed() {
        return None;
    }
    let (first, others) = summary.position.gates.split_first()?;
    let gate = &first.gate;
    let meanings = first.choices().map(|(_, meaning)| meaning);
    let others =
        others.iter().map(|open| json!({ "kind": open.gate.kind, "on": open.gate.subject }));
    Some(json!({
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
    }))
}

pub fn json(status: &PlanStatus) -> Value {
    let summary = &status.summary;
    let position = &summary.position;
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
        "open_questions": summary.open_questions,
        "graph": summary.graph,
        "units": summary.work.as_ref().map(|work| &work.counts),
        "tasks": summary.tasks,
        "elsewhere": super::units::elsewhere(summary.work.as_ref()),
        "claims": super::units::claims(summary.work.as_ref()),
    });
    merged(fixed_keys(status), more)
}

/// All of `status` but its last line, which says what comes next.
pub fn text(screen: &mut Screen, status: &PlanStatus) {
    let summary = &status.summary;
    headline(screen, status);
    if summary.tasks.is_some() {
        screen.line(format!("File: {}", super::tasks::path(status)));
    } else {
        screen.text(figures_line(&summary.position)).end();
    }
    if let Some(about) = &summary.about {
        screen.line(about);
    }
    match &summary.tasks {
        Some(tasks) if tasks.open() == 0 => {}
        Some(tasks) => super::tasks::open(screen.blank(), tasks),
        None => stage_table(screen.blank(), summary),
    }
    if summary.findings + summary.decisions > 0 {
        let findings = count(summary.findings, "finding");
        let decisions = count(summary.decisions, "decision");
        screen.blank().line(format!("{findings}, {} open; {decisions}", summary.open.count));
    }
    super::units::progress(screen, summary, None);
    obstacles(screen, status);
    outdated_reviews(screen, status);
}

fn figures_line(position: &Position) -> String {
    let Position { mode, workflow, revision, regressions, budget, .. } = position;
    let mut line = if position.has_triage() {
        let path = position.path().map_or("not triaged", |path| path.as_str());
        format!("Path: {path} │ Mode: {mode}")
    } else {
        format!("Workflow: {workflow}")
    };
    line += &format!(" │ Revision: {revision} │ Regressions: {regressions}/{budget}");
    let complete = position.included_stages().filter(|stage| stage.status == StageStatus::Complete);
    if let Some(latest) = complete.filter_map(|stage| stage.confidence).last() {
        line += &format!(" │ Confidence: {latest}");
    }
    line
}

/// The plan's name, stage and state.
pub fn headline(screen: &mut Screen, PlanStatus { name, summary, .. }: &PlanStatus) {
    let position = &summary.position;
    screen.styled(BOLD, name);
    if let Some(tasks) = &summary.tasks {
        screen.text(format!(" │ {tasks}"));
        if let Some(review) = position.stage().filter(|stage| stage.def.purpose.is_review()) {
            screen.text(format!(" │ {}", review.def.title));
        }
    } else if let Some(stage) = position.stage() {
        let last = position.included_stages().last().map_or("", |stage| &stage.def.number);
        screen.text(format!(" │ Stage {} of {last}: {}", stage.def.number, stage.def.title));
    }
    screen.text(" │ ").styled(state_style(summary.state), summary.state).end();
}

fn stage_table(screen: &mut Screen, summary: &Summary) {
    let titles = summary.position.included_stages().map(|stage| &stage.def.title);
    let width = widest(titles).max(11);
    for stage in summary.position.included_stages() {
        let (mark, style) = match stage.status {
            StageStatus::Complete => ('✓', GOOD),
            StageStatus::InProgress => ('→', BOLD),
            StageStatus::Skipped => ('–', DIM),
            StageStatus::NeedsRevalidation => ('↻', WARN),
            StageStatus::Pending => ('○', PLAIN),
        };
        let number = &stage.def.number;
        let number = if number.contains('.') { number.clone() } else { format!("{number}.") };
        let line = format!("{} {}", pad(&stage.def.title, width), stage_note(summary, stage));
        screen.text("  ").styled(style, format!("{mark} {number:<3} ")).line(line.trim_end());
    }
}

fn stage_note(summary: &Summary, stage: &Stage) -> String {
    match stage.status {
        StageStatus::Complete => completion_note(stage),
        StageStatus::InProgress if !summary.state.is_closed() => "← you are here".into(),
        StageStatus::Skipped => {
            let reason = stage.skip_reason.as_deref().unwrap_or("no reason given");
            format!("skipped: {}", clip(reason, 70))
        }
        StageStatus::NeedsRevalidation => "needs revalidation".into(),
        StageStatus::InProgress | StageStatus::Pending => {
            let is_on_path = summary.position.is_on_path(&stage.def);
            if is_on_path { String::new() } else { "not on this path".into() }
        }
    }
}

fn completion_note(stage: &Stage) -> String {
    let mut notes = Vec::new();
    if let Some(at) = stage.completed {
        notes.push(at.to_second().to_string());
    }
    if let Some(confidence) = stage.confidence {
        notes.push(format!("confidence {confidence}"));
    }
    if let Some(revision) = stage.revision
        && revision > 1
    {
        notes.push(format!("rev {revision}"));
    }
    if stage.pass.carried {
        notes.push("carried".into());
    }
    notes.join(", ")
}

/// The open gate, and whatever else holds the plan or deserves a look.
pub fn obstacles(screen: &mut Screen, status: &PlanStatus) {
    let summary = &status.summary;
    if summary.state.is_closed() {
        return;
    }
    open_gate(screen, status);
    if summary.blocking.count > 0 {
        findings(screen.heading("Blocked by:"), &summary.blocking);
    }
    if summary.awaiting_amendment.count > 0 {
        findings(
            screen.heading("Execution waits for the spec to fix:"),
            &summary.awaiting_amendment,
        );
    }
    if let Some(problem) = &summary.graph_problem {
        screen.blank().styled(WARN, "The work graph is stale: ").line(problem);
    }
}

fn open_gate(screen: &mut Screen, status: &PlanStatus) {
    let summary = &status.summary;
    let Some((first, others)) = summary.position.gates.split_first() else { return };
    screen.blank();
    for line in status.gate_summary() {
        screen.line(line);
    }
    if first.gate.kind == GateKind::Approval {
        for question in &summary.open_questions {
            screen.line(format!("Left open in the spec: {question}"));
        }
    }
    screen.styled(WARN, first.gate.question()).end();
    findings(screen, &summary.at_gate);
    if summary.state == State::Halted {
        for (entry, number) in summary.position.regression_log.iter().zip(1..) {
            let reason = clip(&entry.reason, 100);
            screen.line(format!(
                "  Regression {number}, {} → {}: {reason}",
                entry.from_stage, entry.to_stage
            ));
        }
    }
    screen.end();
    for ((option, meaning), number) in first.choices().zip(1..) {
        screen.text(format!("  [{number}] ")).styled(BOLD, format!("{option:<10} ")).line(meaning);
    }
    let others = list_some(others.iter().flat_map(|open| &open.gate.subject), 20);
    if !others.is_empty() {
        screen.line(format!("  Also open, for `answer OPTION --on WHICH`: {others}"));
    }
}

/// The reviews that are older than the spec. They hold nothing up, so only `status` and the write
/// that outdates them say so.
pub fn outdated_reviews(screen: &mut Screen, PlanStatus { name, summary, .. }: &PlanStatus) {
    let position = &summary.position;
    // A list is edited all the time, and nobody promised that its challenge would keep up.
    if summary.state.is_closed() || position.is_task_list() {
        return;
    }
    let Some(first) = position.outdated_reviews().next() else { return };
    let reviews = list(position.outdated_reviews());
    screen.blank().styled(WARN, format!("The spec was amended after these reviews: {reviews}."));
    if position.index_of(first) < position.current {
        let recheck = name.command(&format!("recheck {first}"));
        screen.text(format!(" If the change is large, `{recheck}` runs one again."));
    }
    screen.end();
}

/// The worst findings of a set, and how many more the set has.
pub fn findings(screen: &mut Screen, findings: &FindingSet) {
    for line in &findings.worst {
        screen.text(format!("  {} ", line.label));
        screen.styled(severity_style(line.severity), line.severity).text(": ").line(&line.text);
    }
    if findings.count > findings.worst.len() {
        let more = findings.count - findings.worst.len();
        screen.line(format!("  and {more} more; `planlog finding list --open` has them all"));
    }
}

/// The text of `list`. `hidden` counts the closed plans that are not in `plans`.
pub fn plan_table(screen: &mut Screen, plans: &[PlanStatus], hidden: usize) {
    let width = widest(plans.iter().map(|plan| plan.name.as_str()));
    for PlanStatus { name, summary, .. } in plans {
        let position = &summary.position;
        let stage = match &summary.tasks {
            Some(tasks) => format!("{}/{} done", tasks.done, tasks.total),
            None => position.stage().map_or("-", |stage| stage.def.key.as_str()).into(),
        };
        screen.styled(BOLD, format!("{}  ", pad(name.as_str(), width)));
        screen.text(format!("{} ", pad(&stage, 12)));
        screen.styled(state_style(summary.state), format!("{:<10}", summary.state));
        screen.text(position.updated.date());
        let idle_days = Timestamp::now().days_since(position.updated);
        if !summary.state.is_closed() && idle_days >= STALE_DAYS {
            screen.styled(WARN, " stale");
        }
        if let Some(about) = &summary.about {
            screen.text("  ").text(clip(about, 60));
        }
        screen.end();
    }
    if hidden > 0 {
        let closed = count(hidden, "closed plan");
        screen.styled(DIM, format!("`planlog list --all` shows {closed} too.")).end();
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
