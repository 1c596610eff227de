//! `state.json`, in Blueprint's version 2 schema. Other workflows leave Blueprint's own keys out.

use planlog_format::Timestamp;
use planlog_workflow::*;
use serde_json::{Value, json};

use crate::files::json::{file, with_extras, without_nulls};
use crate::{LAYOUT, View};

/// The last value that the schema allows for `current_stage`.
const LAST_STAGE: u32 = 7;
/// Other spellings of the number of regressions, kept true in an imported file.
const COUNTERS: [&str; 3] = ["regression_count", "regressions_used", "regressions"];
/// Keys that describe a stage's present trouble, so that an imported value must not outlive it.
const PASSING: [&str; 3] = ["halted_reason", "halted_at", "blocking_finding"];

const BLUEPRINT_ONLY: [&str; 7] = [
    "blueprint_version",
    "recommended_path",
    "chosen_path",
    "current_stage",
    "empirica_session_id",
    "empirica_preflight_complete",
    "manifest_stale",
];

pub(crate) fn render(View { name, plan, .. }: View) -> String {
    let (position, now) = (&plan.position, plan.state());
    let stages = position
        .included_stages()
        .map(|stage| (stage.def.key.to_string(), stage_entry(plan, now, stage)));
    let skipped = position.included_stages().filter(|stage| stage.status == StageStatus::Skipped);
    let whole_number = |stage: &Stage| stage.def.number.split('.').next()?.parse::<u32>().ok();
    let number = position.stage().and_then(whole_number).unwrap_or(LAST_STAGE).min(LAST_STAGE);
    let mut state = json!({
        "name": name,
        "blueprint_version": 2,
        "created": position.created.to_second(),
        "updated": position.updated.to_second(),
        // The key is required, and until the triage no stage has been ruled out.
        "recommended_path": position.triage.as_ref().map_or(TriagePath::Full, |t| t.recommended),
        "chosen_path": position.path().unwrap_or(TriagePath::Full),
        "current_stage": if position.archived { json!("archived") } else { json!(number) },
        "stage": position.stage_key(),
        "challenge_mode": position.mode,
        "execution_preference": position.preference(),
        "revision": position.revision,
        "empirica_session_id": position.session,
        "empirica_preflight_complete": position.assessed.contains(&AssessmentPhase::Preflight),
        "manifest_stale": false,
        "work_graph_stale": plan.is_graph_stale(),
        "stages": with_extras(stages.collect(), &plan.extras.stages),
        "skipped": skipped.map(|stage| &stage.def.key).collect::<Vec<_>>(),
        "regression_log": position.regression_log.iter().map(regression).collect::<Value>(),
    });
    if plan.has_high_overlap() {
        state["premortem_overlap"] = json!("high");
    }
    if let Some(keys) = state.as_object_mut().filter(|_| position.flow != Flow::Blueprint) {
        keys.retain(|key, _| !BLUEPRINT_ONLY.contains(&key.as_str()));
        keys.shift_insert(1, "workflow".into(), json!(position.workflow));
    }
    let mut state = with_extras(state, &plan.extras.state);
    let is_held = |word: &str| word.starts_with("blocked") || word == "halted";
    if state["status"].as_str().is_some_and(is_held)
        && !matches!(now, State::Blocked | State::Halted)
    {
        state["status"] = json!(now);
        state["blocking_finding"] = Value::Null;
    }
    for counter in COUNTERS {
        if state[counter].is_u64() {
            state[counter] = json!(position.regressions);
        }
    }
    state["planlog"] =
        json!({ "layout": LAYOUT, "state": now, "last_move": position.last_move.short() });
    file(&state)
}

/// A stage's status in the schema's words, which put a halt on `execute` and a block on the
/// current stage.
pub fn stage_status(position: &Position, state: State, stage: &Stage) -> &'static str {
    let is_halted = position.gate().is_some_and(|gate| gate.kind == GateKind::Halt);
    match stage.status {
        _ if is_halted && stage.def.purpose == Purpose::Execute => "halted",
        StageStatus::InProgress if state == State::Blocked => "blocked_pending_resolution",
        status => status.as_str(),
    }
}

fn stage_entry(plan: &Plan, state: State, stage: &Stage) -> Value {
    let position = &plan.position;
    let status = stage_status(position, state, stage);
    let debated = stage.def.purpose.needs_verdict() && stage.pass.reviewed;
    let halt = position.gates.first().filter(|_| status == "halted");
    let blocker =
        (status == "blocked_pending_resolution").then(|| plan.findings_holding(Hold::Plan).next());
    let entry = without_nulls(json!({
        "status": status,
        "started": stage.started.map(Timestamp::to_second),
        "completed": stage.completed.map(Timestamp::to_second),
        "skippable": stage.def.skippable,
        "skip_reason": stage.skip_reason,
        "confidence": stage.confidence,
        "confidence_note": stage.note,
        "mode": debated.then_some(position.mode),
        "verdict": stage.ruling,
        "roster": Some(&stage.pass.roster.members).filter(|members| !members.is_empty()),
        "approved_by": approved_by(stage),
        "debate_progress": (stage.def.purpose.needs_verdict() && !stage.pass.turns.is_empty()).then(|| {
            let replied = stage.pass.turns.iter().filter(|turn| turn.reply.is_some());
            let due = position.steps(true).into_iter().find(|_| stage.status == StageStatus::InProgress);
            json!({ "rounds_completed": replied.map(|turn| &turn.role).collect::<Vec<_>>(), "current_round": due.map(|step| step.role) })
        }),
        "findings_summary": findings_summary(plan, stage),
        "blocking_finding": blocker,
        "halted_reason": halt.map(|open| open.gate.question()),
        "halted_at": halt.map(|open| open.since.to_second()),
    }));
    let mut extras = stage.extras.clone();
    extras.0.retain(|key, value| value.is_null() || !PASSING.contains(&key.as_str()));
    with_extras(entry, &extras)
}

fn findings_summary(plan: &Plan, stage: &Stage) -> Option<Value> {
    if !stage.def.purpose.needs_verdict() {
        return None;
    }
    let mut counts = [0; 4];
    for finding in plan.findings.values().filter(|f| f.stage.as_ref() == Some(&stage.def.key)) {
        counts[finding.severity as usize] += 1;
    }
    (counts != [0; 4]).then(|| Severity::WORDS.iter().copied().zip(counts).collect())
}

fn regression(entry: &Regression) -> Value {
    let known = json!({
        "from_stage": entry.from_stage,
        "to_stage": entry.to_stage,
        "trigger_type": entry.trigger_type,
        "trigger": entry.trigger,
        "reason": entry.reason,
        "timestamp": entry.timestamp.map(Timestamp::to_second),
        "revision": entry.revision,
    });
    with_extras(without_nulls(known), &entry.extras)
}

/// The roles whose sign-off holds, if there are any.
fn approved_by(stage: &Stage) -> Option<Vec<&String>> {
    let roles: Vec<_> = stage.pass.approvals.iter().flat_map(|given| &given.gate.subject).collect();
    if roles.is_empty() { None } else { Some(roles) }
}
