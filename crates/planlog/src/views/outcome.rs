//! What a write did.

use planlog_ledger::render::Story;
use planlog_ledger::workflow::*;
use planlog_ledger::{Ledger, Outcome, PlanStatus};
use serde_json::{Value, json};

use super::{merged, records, status};
use crate::screen::*;

pub fn json(outcome: &Outcome) -> Value {
    let Outcome { status, plan, events, .. } = outcome;
    let is_new = |id: &RecordId| events.iter().any(|event| event.id() == id.event);
    let mut raised: Vec<_> =
        records::findings(plan).rev().take_while(|row| is_new(&row.id)).collect();
    raised.reverse();
    let decided = plan.decisions.last().filter(|(id, _)| is_new(id));
    let mut more = json!({
        "added": events.iter().map(Event::id).collect::<Vec<_>>(),
        "findings": raised,
        "decision": decided.map(|_| Label::decision(plan.decisions.len() - 1)),
    });
    if let Some(Action::Verdict { form, problem, .. }) = events.last().and_then(Event::action) {
        more["reply"] = json!({ "form": form, "problem": problem });
    }
    if let Some(event) = events.last() {
        more["did"] = json!(Story::of(event, plan, &outcome.log).headline);
    }
    match events.last().and_then(Event::action) {
        Some(Action::UnitDone(done)) => {
            more = merged(more, merged(json!({ "unit": done.unit }), json!(done.evidence)))
        }
        Some(action) if action.unit().is_some() => more["unit"] = json!(action.unit()),
        _ => {}
    }
    if outcome.enters_execution() {
        let open = records::findings(plan).filter(|row| row.finding.needs_spec_change());
        more["needing_spec_change"] = open.map(|row| json!(row.label)).collect();
    }
    merged(status::json(status), more)
}

pub fn text(screen: &mut Screen, ledger: &Ledger, outcome: &Outcome) {
    let Outcome { status, plan, events, log, .. } = outcome;
    if events
        .iter()
        .filter_map(Event::action)
        .any(|action| !action.only_records() && !matches!(action, Action::Saved(_)))
    {
        signal(
            screen,
            kiln::state(plan).and_then(|record| record.approved).map(|(_, phases)| phases),
            status,
            ledger,
        );
    }
    for event in events {
        let Story { headline, details } = Story::of(event, plan, log);
        screen.line(clip(&headline, 200));
        let details = details.iter().filter(|detail| !detail.starts_with("Gate: "));
        details.for_each(|detail| screen.text("  ").line(clip(detail, 200)));
    }
    let action = events.last().and_then(Event::action);
    match action {
        None => screen.line("Nothing needed recording."),
        Some(Action::Noted { .. } | Action::Decided { .. }) if events.len() == 1 => return,
        Some(Action::Verdict { form: ReplyForm::Fallback, review, .. })
            if !review.findings.is_empty() =>
        {
            screen
                .styled(
                    WARN,
                    "These findings have a placeholder severity; a person should read them.",
                )
                .end();
        }
        Some(Action::Verdict { ruling: Some(Ruling::Regress), review, .. })
            if review.gate.is_none() =>
        {
            screen.line(
                "The reply says REGRESS, but none of its findings is a trigger, so no gate opened.",
            );
        }
        Some(action @ (Action::FindingsResolved { .. } | Action::FindingsReopened { .. })) => {
            for label in plan.labels(action.subjects()).take(20) {
                screen.line(format!(
                    "  {label}: {}",
                    clip(&plan.findings[label.number - 1].text, 160)
                ));
            }
        }
        Some(Action::Reopened { .. }) if status.summary.state == State::Complete => {
            screen.line("All of its stages are done. A second `reopen` takes up execute again.");
        }
        Some(_) => {}
    }
    self::status(screen.blank(), ledger, status, outcome.enters_execution());
}

/// The lines with which a dual plan's coordinator ends.
pub fn signal(screen: &mut Screen, phases: Option<usize>, status: &PlanStatus, ledger: &Ledger) {
    let Some(signal) = status.summary.position.flow.signal(status.summary.state) else {
        return;
    };
    screen.line(signal);
    if let Some(phases) = phases {
        screen.line(format!("phase_total: {phases}"));
        for (title, file) in [("Master plan", kiln::MASTER_PLAN), ("Validation", kiln::VALIDATION)]
        {
            screen.line(format!("{title}: {}", ledger.display(&status.path_of(file))));
        }
    }
}

/// Where a write has left the plan, and what comes next.
pub fn status(screen: &mut Screen, ledger: &Ledger, status: &PlanStatus, planning_has_ended: bool) {
    status::headline(screen, status);
    status::obstacles(screen, status);
    if planning_has_ended {
        planning_summary(screen, status, &ledger.display(&status.folder));
        screen.end();
    }
    status::next_line(screen, status);
}

/// The summary that ends planning.
pub fn planning_summary(
    screen: &mut Screen,
    PlanStatus { summary, .. }: &PlanStatus,
    folder: &str,
) {
    let position = &summary.position;
    let with = |status| position.included_stages().filter(move |stage| stage.status == status);
    let skipped = list(with(StageStatus::Skipped).map(|stage| &stage.def.key));
    let skipped = if skipped.is_empty() { skipped } else { format!("; skipped: {skipped}") };
    let planning = position
        .included_stages()
        .take_while(|stage| stage.def.purpose != Purpose::Execute)
        .count();
    let path = position.path().unwrap_or(TriagePath::Full);
    screen.heading("Planning is complete");
    if position.has_triage() {
        screen.line(format!("  Path: {path}, in {} mode", position.mode));
    }
    screen.line(format!(
        "  Stages completed: {} of {planning}{skipped}",
        with(StageStatus::Complete).count()
    ));
    screen.line(format!(
        "  Revisions: {} ({})",
        position.revision,
        count(position.regressions, "regression")
    ));
    let ratings = || with(StageStatus::Complete).filter_map(|stage| stage.confidence);
    let (lowest, highest) = (
        ratings().reduce(|a, b| if b < a { b } else { a }),
        ratings().reduce(|a, b| if b > a { b } else { a }),
    );
    if let Some((lowest, highest)) = lowest.zip(highest) {
        screen.line(format!("  Confidence: {lowest} to {highest}"));
    }
    let generated = (position.flow == Flow::Blueprint)
        .then_some("manifest.json")
        .into_iter()
        .chain(summary.graph.map(|_| "work-graph.json"));
    let mut files: Vec<_> =
        summary.documents.iter().map(DocName::as_str).chain(generated).collect();
    if summary.findings > 0 && !files.contains(&DocName::FINDINGS) {
        files.push(DocName::FINDINGS);
    }
    screen.line(format!("  In {folder}: {}", list(files)));
    if let Some(GraphFigures { units, width, critical_path, advice }) = summary.graph {
        screen.line(format!(
            "  Work: {}, width {width}, critical path {critical_path}",
            count(units, "unit")
        ));
        screen.line(format!("  Parallelisation: {}", super::graph::advice(advice)));
    }
    if summary.needing_spec_change.count > 0 {
        status::findings(
            screen.heading("Open findings that still need a spec change"),
            &summary.needing_spec_change,
        );
    }
}
