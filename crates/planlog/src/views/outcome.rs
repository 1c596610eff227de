//! What a write did.

use planlog_ledger::render::Story;
use planlog_ledger::workflow::{
    Action, Confidence, DocName, Event, Evidence, Flow, GraphFigures, Label, Plan, Position,
    Purpose, RecordId, ReplyForm, Resolution, Ruling, StageStatus, State, Summary, TriagePath,
    clip, count, kiln, list, list_some,
};
use planlog_ledger::{Ledger, Outcome, PlanStatus, SpecTaken};
use serde_json::{Value, json};

use super::{merged, records, status};
use crate::screen::{Screen, WARN};

/// How many of a write's events its text tells of.
const SHOWN_EVENTS: usize = 20;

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
    for action in events.iter().filter_map(Event::action) {
        if let Action::Verdict { form, problem, review, .. } = action {
            more["reply"] = json!({ "form": form, "problem": problem });
            more["criteria"] = json!(review.criteria);
        }
    }
    if let Some(event) = events.last() {
        let action = event.action();
        more["did"] = json!(Story::of(event, plan, &outcome.log).headline);
        if let Some(unit) = action.and_then(Action::unit) {
            more["unit"] = json!(unit);
        }
        if let Some(evidence) = action.and_then(Action::evidence) {
            // The fingerprints are for `why`, and would only fill the caller's screen.
            more = merged(more, json!(Evidence { changes: Vec::new(), ..evidence.clone() }));
        }
    }
    if let Some(taken) = &outcome.spec_taken {
        more["took"] = json!(taken);
    }
    if outcome.enters_execution() {
        let open = records::findings(plan).filter(|row| row.finding.needs_spec_change());
        more["needing_spec_change"] = open.map(|row| json!(row.label)).collect();
    }
    if let Some(unread) = outcome.unread() {
        more["unread"] = json!(unread);
    }
    merged(status::json(status), more)
}

/// What the write recorded. What comes next is for the caller to add.
pub fn text(screen: &mut Screen, ledger: &Ledger, outcome: &Outcome) {
    let Outcome { status, plan, events, log, .. } = outcome;
    let moves_plan =
        |action: &Action| !action.only_records() && !matches!(action, Action::Saved(_));
    if events.iter().filter_map(Event::action).any(moves_plan) {
        let approval = kiln::state(plan).and_then(|state| state.approved);
        signal(screen, approval.map(|(_, phases)| phases), status, ledger);
    }
    // One edit can tick hundreds of boxes. The last event is the command's own.
    let left_out = events.len().saturating_sub(SHOWN_EVENTS);
    for (index, event) in events.iter().enumerate() {
        let events_after = events.len() - 1 - index;
        if (1..=left_out).contains(&events_after) {
            if events_after == 1 {
                screen.line(format!("… and {left_out} more, which `planlog log` shows"));
            }
            continue;
        }
        let Story { headline, details } = Story::of(event, plan, log);
        screen.line(clip(&headline, 200));
        // An open gate is shown in full further down.
        for detail in details.iter().filter(|detail| !detail.starts_with("Gate: ")) {
            screen.text("  ").line(clip(detail, 200));
        }
        if let Some(action) = event.action() {
            remarks(screen, action, outcome);
        }
    }
    if let Some(taken) = &outcome.spec_taken {
        spec_taken(screen, taken, outcome);
    }
    let ends_plan = |action: &Action| {
        let ends_task = matches!(action, Action::UnitDone(_)) || action.spec().is_some();
        action.advance().is_some() || (ends_task && plan.position.is_task_list())
    };
    if status.summary.state == State::Complete
        && events.iter().filter_map(Event::action).any(ends_plan)
    {
        unmended_findings(screen, plan, &status.summary);
    }
    records::unread(screen, &outcome.unread_findings);
    if events.is_empty() {
        screen.line("Nothing needed recording.");
    }
    let amends =
        |action: &Action| matches!(action, Action::Saved(saved) if saved.amendment.is_some());
    if events.iter().filter_map(Event::action).any(amends) {
        status::outdated_reviews(screen, status);
    }
}

fn spec_taken(screen: &mut Screen, taken: &SpecTaken, Outcome { status, events, .. }: &Outcome) {
    let SpecTaken { file, units, dependencies, files, unread } = taken;
    if status.summary.tasks.is_none() {
        let units = count(*units, "unit");
        let noun = if *dependencies == 1 { "dependency" } else { "dependencies" };
        let files = count(*files, "file");
        screen.line(format!("Took {units}, {dependencies} {noun} and {files} from {file}."));
    }
    let lines: Vec<_> = unread.iter().map(|unread| unread.line.clone()).collect();
    super::graph::unread(screen, &lines);

    let is_new = matches!(events.first().and_then(Event::action), Some(Action::Created(_)));
    if is_new && let Some(tasks) = &status.summary.tasks {
        super::tasks::open(screen, tasks);
        let path = super::tasks::path(status);
        screen.blank().line(format!("From now on the plan is {path}. Edit and tick that copy."));
    }
}

/// The findings with which a plan ends: those that are open, and those that were let stand.
fn unmended_findings(screen: &mut Screen, plan: &Plan, summary: &Summary) {
    if summary.open.count > 0 {
        screen.line(format!("{} still open:", count(summary.open.count, "finding")));
        status::findings(screen, &summary.open);
    }
    for resolution in [Resolution::Accepted, Resolution::Deferred] {
        let rows = records::findings(plan).filter(|row| row.finding.resolution == Some(resolution));
        let labels = list_some(rows.map(|row| row.label), 20);
        if !labels.is_empty() {
            screen.line(format!("Not mended, but {resolution}: {labels}"));
        }
    }
}

/// Whether the write only made a note or a decision, and left the plan waiting for the same work.
pub fn is_aside(outcome: &Outcome) -> bool {
    let [only] = &outcome.events[..] else { return false };
    matches!(only.action(), Some(Action::Noted { .. } | Action::Decided { .. }))
        && !outcome.changes_what_is_due
}

/// What the user should know about a few types of action, beyond what their stories say.
fn remarks(screen: &mut Screen, action: &Action, Outcome { plan, status, .. }: &Outcome) {
    if let Action::Verdict { form, ruling, review, .. } = action {
        if *form == ReplyForm::Fallback && !review.findings.is_empty() {
            let warning = "These findings have a placeholder severity; a person should read them.";
            screen.styled(WARN, warning).end();
        } else if *ruling == Some(Ruling::Regress) && review.gate.is_none() {
            screen.line(
                "The reply says REGRESS, but none of its findings is a trigger, so no gate opened.",
            );
        }
    }
    if let Action::Verdict { .. } | Action::Completed(_) = action
        && let Some(review) = action.review()
    {
        let unsure = review.findings.iter().filter(|raised| raised.finding.unsure).count();
        if unsure > 0 {
            let unsure = count(unsure, "finding");
            let warning =
                format!("Kept {unsure} with no known severity as medium, for a person to read.");
            screen.styled(WARN, warning).end();
        }
    }
    if matches!(action, Action::FindingsResolved { .. } | Action::FindingsReopened { .. }) {
        for label in plan.labels(&action.subjects()).take(20) {
            let text = clip(&plan.findings[label.number - 1].text, 160);
            screen.line(format!("  {label}: {text}"));
        }
    }
    if let Action::Skipped { stage, .. } = action
        && let Some(index) = plan.position.index_of(stage)
        && let Some(missed) = plan.position.usually_caught_by(index)
    {
        screen.line(format!("  It usually catches {missed}."));
    }
    if matches!(action, Action::Reopened { .. }) && status.summary.state == State::Complete {
        screen.line("All of its stages are done. A second `reopen` takes up execute again.");
    }
}

/// The lines with which a dual plan's coordinator ends. `phases` is known once the plan is approved.
pub fn signal(screen: &mut Screen, phases: Option<usize>, status: &PlanStatus, ledger: &Ledger) {
    let Some(signal) = status.summary.position.flow.signal(status.summary.state) else {
        return;
    };
    screen.line(signal);
    if let Some(phases) = phases {
        let path = |file| ledger.display(&status.path_of(file));
        screen.line(format!("phase_total: {phases}"));
        screen.line(format!("Master plan: {}", path(kiln::MASTER_PLAN)));
        screen.line(format!("Validation: {}", path(kiln::VALIDATION)));
    }
}

/// The summary that ends planning.
pub fn planning_summary(screen: &mut Screen, status: &PlanStatus, folder: &str) {
    let summary = &status.summary;
    let position = &summary.position;
    screen.heading("Planning is complete");
    if position.has_triage() {
        let path = position.path().unwrap_or(TriagePath::Full);
        screen.line(format!("  Path: {path}, in {} mode", position.mode));
    }
    screen.line(stages_line(position));
    let regressions = count(position.regressions, "regression");
    screen.line(format!("  Revisions: {} ({regressions})", position.revision));
    if let Some((lowest, highest)) = confidence_range(position) {
        screen.line(format!("  Confidence: {lowest} to {highest}"));
    }
    screen.line(format!("  In {folder}: {}", list(files_to_read(summary))));
    if let Some(GraphFigures { units, width, critical_path, advice }) = summary.graph {
        let units = count(units, "unit");
        screen.line(format!("  Work: {units}, width {width}, critical path {critical_path}"));
        screen.line(format!("  Parallelisation: {}", super::graph::advice(advice)));
    }
    if summary.needing_spec_change.count > 0 {
        screen.heading("Open findings that still need a spec change");
        status::findings(screen, &summary.needing_spec_change);
    }
}

fn stages_line(position: &Position) -> String {
    let with_status =
        |status| position.included_stages().filter(move |stage| stage.status == status);
    let complete = with_status(StageStatus::Complete).count();
    let planning = position
        .included_stages()
        .take_while(|stage| stage.def.purpose != Purpose::Execute)
        .count();
    let mut line = format!("  Stages completed: {complete} of {planning}");
    let skipped = list(with_status(StageStatus::Skipped).map(|stage| &stage.def.key));
    if !skipped.is_empty() {
        line += &format!("; skipped: {skipped}");
    }
    line
}

/// The lowest and the highest confidence among the complete stages.
fn confidence_range(position: &Position) -> Option<(Confidence, Confidence)> {
    let complete = position.included_stages().filter(|stage| stage.status == StageStatus::Complete);
    let mut ratings = complete.filter_map(|stage| stage.confidence);
    let mut lowest = ratings.next()?;
    let mut highest = lowest;
    for rating in ratings {
        if rating < lowest {
            lowest = rating;
        }
        if rating > highest {
            highest = rating;
        }
    }
    Some((lowest, highest))
}

/// The documents, and the generated files that whoever carries the plan out needs.
fn files_to_read(summary: &Summary) -> Vec<&str> {
    let mut files: Vec<_> = summary.documents.iter().map(DocName::as_str).collect();
    if summary.position.flow == Flow::Blueprint {
        files.push("manifest.json");
    }
    if summary.graph.is_some() {
        files.push("work-graph.json");
    }
    if summary.findings > 0 && !files.contains(&DocName::FINDINGS) {
        files.push(DocName::FINDINGS);
    }
    files
}
