//! `state.json`, in Blueprint's version 2 schema. Other workflows leave Blueprint's own keys out.

use planlog_format::Timestamp;
use planlog_workflow::{
    AssessmentPhase, Flow, GateKind, Hold, Override, Plan, Position, Purpose, Regression, Severity,
    Stage, StageStatus, State, TriagePath,
};
use serde_json::{Value, json};

use crate::LAYOUT;
use crate::files::View;
use crate::files::json::{file_text, with_extras, without_nulls};

/// The last value that the schema allows for `current_stage`.
const LAST_STAGE: u32 = 7;
/// Other spellings of the number of regressions, which are kept true in an imported file.
const REGRESSION_COUNT_KEYS: [&str; 3] = ["regression_count", "regressions_used", "regressions"];
/// Keys that describe a stage's present trouble. An imported value must not outlive that trouble.
const TROUBLE_KEYS: [&str; 3] = ["halted_reason", "halted_at", "blocking_finding"];

const HALTED: &str = "halted";
const BLOCKED: &str = "blocked_pending_resolution";

const BLUEPRINT_ONLY: [&str; 7] = [
    "blueprint_version",
    "recommended_path",
    "chosen_path",
    "current_stage",
    "empirica_session_id",
    "empirica_preflight_complete",
    "manifest_stale",
];

pub(super) fn render(View { name, plan, .. }: View) -> String {
    let position = &plan.position;
    let plan_state = plan.state();
    let stages = position
        .included_stages()
        .map(|stage| (stage.def.key.to_string(), stage_entry(plan, plan_state, stage)));
    let skipped = position.included_stages().filter(|stage| stage.status == StageStatus::Skipped);
    let recommended = position.triage.as_ref().map(|triage| triage.recommended);
    let mut file = json!({
        "name": name,
        "blueprint_version": 2,
        "created": position.created.to_second(),
        "updated": position.updated.to_second(),
        // The key is required, and until the triage no stage has been ruled out.
        "recommended_path": recommended.unwrap_or(TriagePath::Full),
        "chosen_path": position.path().unwrap_or(TriagePath::Full),
        "current_stage": current_stage(position),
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
        "regression_log": position.regression_log.iter().map(regression_entry).collect::<Value>(),
    });
    if plan.has_high_overlap() {
        file["premortem_overlap"] = json!("high");
    }
    let halt_overrides = halt_overrides(position);
    if !halt_overrides.is_empty() {
        file["halt_overrides"] = halt_overrides.into();
    }
    if position.flow != Flow::Blueprint
        && let Some(keys) = file.as_object_mut()
    {
        keys.retain(|key, _| !BLUEPRINT_ONLY.contains(&key.as_str()));
        keys.shift_insert(1, "workflow".into(), json!(position.workflow));
    }
    let mut file = with_extras(file, &plan.extras.state);
    refresh_imported_keys(&mut file, position, plan_state);
    file["planlog"] =
        json!({ "layout": LAYOUT, "state": plan_state, "last_move": position.last_move.short() });
    file_text(&file)
}

/// Each time that a person chose to go on from a halt.
fn halt_overrides(position: &Position) -> Vec<Value> {
    let of_halts = position.overrides.iter().filter(|choice| choice.paths.is_none());
    let entries = of_halts.map(|Override { at, stage, reason, .. }| {
        json!({ "stage": stage, "reason": reason, "timestamp": at.to_second() })
    });
    entries.collect()
}

/// The whole part of the current stage's number, since the schema has no stage such as 4.5.
fn current_stage(position: &Position) -> Value {
    if position.archived {
        return json!("archived");
    }
    let whole_number = |stage: &Stage| stage.def.number.split('.').next()?.parse::<u32>().ok();
    json!(position.stage().and_then(whole_number).unwrap_or(LAST_STAGE).min(LAST_STAGE))
}

/// Corrects the keys from a hand-kept file that the plan's later events have made untrue.
fn refresh_imported_keys(file: &mut Value, position: &Position, plan_state: State) {
    let says_held =
        file["status"].as_str().is_some_and(|word| word.starts_with("blocked") || word == HALTED);
    if says_held && !matches!(plan_state, State::Blocked | State::Halted) {
        file["status"] = json!(plan_state);
        file["blocking_finding"] = Value::Null;
    }
    for key in REGRESSION_COUNT_KEYS {
        if file[key].is_u64() {
            file[key] = json!(position.regressions);
        }
    }
}

/// A stage's status in the schema's words, which put a halt on `execute` and a block on the
/// current stage.
pub fn stage_status(position: &Position, plan_state: State, stage: &Stage) -> &'static str {
    let is_halted = position.gate().is_some_and(|gate| gate.kind == GateKind::Halt);
    if is_halted && stage.def.purpose == Purpose::Execute {
        HALTED
    } else if plan_state == State::Blocked && stage.status == StageStatus::InProgress {
        BLOCKED
    } else {
        stage.status.as_str()
    }
}

fn stage_entry(plan: &Plan, plan_state: State, stage: &Stage) -> Value {
    let position = &plan.position;
    let status = stage_status(position, plan_state, stage);
    let was_debated = stage.def.purpose.needs_verdict() && stage.pass.reviewed;
    let members = &stage.pass.roster.members;
    let halt = if status == HALTED { position.gates.first() } else { None };
    let blocker = if status == BLOCKED { plan.findings_holding(Hold::Plan).next() } else { None };
    let entry = without_nulls(json!({
        "status": status,
        "started": stage.started.map(Timestamp::to_second),
        "completed": stage.completed.map(Timestamp::to_second),
        "skippable": stage.def.skippable,
        "skip_reason": stage.skip_reason,
        "confidence": stage.confidence,
        "confidence_note": stage.note,
        "mode": if was_debated { Some(position.mode) } else { None },
        "verdict": stage.ruling,
        "roster": if members.is_empty() { None } else { Some(members) },
        "approved_by": approved_by(stage),
        "debate_progress": debate_progress(position, stage),
        "findings_summary": findings_summary(plan, stage),
        "blocking_finding": blocker,
        "halted_reason": halt.map(|open| open.gate.question()),
        "halted_at": halt.map(|open| open.since.to_second()),
    }));
    let mut extras = stage.extras.clone();
    extras.0.retain(|key, value| value.is_null() || !TROUBLE_KEYS.contains(&key.as_str()));
    with_extras(entry, &extras)
}

/// The roles that have replied and the role that is due, once a debate has begun.
fn debate_progress(position: &Position, stage: &Stage) -> Option<Value> {
    if !stage.def.purpose.needs_verdict() || stage.pass.turns.is_empty() {
        return None;
    }
    let answered_turns = stage.pass.turns.iter().filter(|turn| turn.reply.is_some());
    let replied: Vec<_> = answered_turns.map(|turn| &turn.role).collect();
    let due = if stage.status == StageStatus::InProgress {
        position.steps(true).into_iter().next()
    } else {
        None
    };
    Some(json!({ "rounds_completed": replied, "current_round": due.map(|step| step.role) }))
}

/// How many findings of each severity a debate raised, if it raised any.
fn findings_summary(plan: &Plan, stage: &Stage) -> Option<Value> {
    if !stage.def.purpose.needs_verdict() {
        return None;
    }
    let mut counts = [0; 4];
    for finding in plan.findings.values() {
        if finding.stage.as_ref() == Some(&stage.def.key) {
            counts[finding.severity as usize] += 1;
        }
    }
    if counts == [0; 4] {
        return None;
    }
    Some(Severity::WORDS.iter().copied().zip(counts).collect())
}

fn regression_entry(entry: &Regression) -> Value {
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
