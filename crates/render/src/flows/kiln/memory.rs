//! The values that planning gives to its fields in `MEMORY.md`.

use planlog_workflow::kiln::{self, MASTER_PLAN, MEMORY, RESOLUTION, VALIDATION};
use planlog_workflow::{GateKind, Plan, Purpose, StageStatus, State, clip, list};

use super::fields::{field, with_fields};
use crate::files::View;

/// `MEMORY.md`, with the author's part as it was last recorded.
pub(super) fn render(View { plan, blob, .. }: View) -> Option<String> {
    let recorded = plan.document(MEMORY).and_then(|version| blob(version.blob));
    let text = recorded.as_deref().map(String::from_utf8_lossy);
    fill(plan, text.as_deref(), ".")
}

/// `MEMORY.md`, given the `text` that the file holds now, if it exists. Every line but planning's
/// own fields is kept. A file that shows the approval is left alone, since Kiln then takes it over.
pub(super) fn fill(plan: &Plan, text: Option<&str>, project_path: &str) -> Option<String> {
    let settings = kiln::settings(&plan.position)?;
    let approval = kiln::state(plan)?.approved;
    let Handoff { status, note } = Handoff::of(plan);
    let mut values = vec![
        ("last_updated", plan.position.updated.to_second().to_string()),
        ("status", status.into()),
        ("planning_sub_stage", sub_stage(plan).into()),
        ("debate_mode", settings.debate_mode.to_string()),
        ("phase_number", "null".into()),
        ("phase_name", "null".into()),
        ("handoff_note", note),
    ];
    if let Some((at, phases)) = approval {
        let approved_at = at.to_second().to_string();
        if let Some(text) = text
            && field(text, "plan_approved_at") == Some(&approved_at)
        {
            return Some(text.into());
        }
        let context =
            format!("|\n  phase_total: {phases}\n  next: execute phase 1 of {MASTER_PLAN}");
        values.extend([
            ("stage", "execution".into()),
            ("phase_total", phases.to_string()),
            ("plan_approved_at", approved_at),
            ("handoff_context", context),
        ]);
    } else {
        let mut context = format!(
            "|\n  planlog keeps this plan; `planlog next` says what is due.\n  \
             Its files include {MASTER_PLAN} and {VALIDATION}."
        );
        if lacks_resolution(plan) {
            context += &format!("\n  {RESOLUTION} is missing, and planning went on without it.");
        }
        values.extend([
            ("stage", "planning".into()),
            ("phase_total", "null".into()),
            ("handoff_context", context),
        ]);
    }
    Some(match text {
        Some(text) => with_fields(text, &values),
        None => with_fields(&new_file(plan, &settings.project, project_path), &values),
    })
}

/// The author's part of a `MEMORY.md` that planlog has to start.
fn new_file(plan: &Plan, project: &str, project_path: &str) -> String {
    format!(
        "# Kiln Project Memory\n\n\
         ## Metadata\nproject_name: {}\nproject_path: {project_path}\nproject_mode: greenfield\ndate_started: {}\n\n\
         ## Runtime\nbrainstorm_depth: standard\n\n## Handoff\n\n## Phase Statuses\n\n## Resume Log\n",
        clip(project, 100),
        plan.position.created.date(),
    )
}

fn sub_stage(plan: &Plan) -> &'static str {
    match plan.position.stage().map(|stage| stage.def.purpose) {
        None => "null",
        Some(Purpose::Draft) => "dual_plan",
        Some(Purpose::Debate) => "debate",
        Some(_) => "synthesis",
    }
}

/// What whoever takes the project up next is told about planning.
struct Handoff {
    status: &'static str,
    /// One line, of under 120 characters.
    note: String,
}

impl Handoff {
    fn of(plan: &Plan) -> Self {
        let in_progress = |note: &str| Self { status: "in_progress", note: note.into() };
        let paused = |note: &str| Self { status: "paused", note: note.into() };
        let Some(stage) = plan.position.stage() else {
            return in_progress("Plan approved; execution starting.");
        };
        let purpose = stage.def.purpose;
        let is_at_operator_gate =
            plan.position.gate().is_some_and(|gate| gate.kind == GateKind::Operator);
        match plan.state() {
            State::Blocked | State::Halted => Self {
                status: "blocked",
                note: format!("Planning is blocked: {}.", obstacle(plan)),
            },
            State::Waiting if is_at_operator_gate && purpose == Purpose::Validate => {
                paused(&format!(
                    "The master plan failed validation; the operator is to mend it from {VALIDATION}."
                ))
            }
            State::Waiting => paused("The master plan is waiting for the operator."),
            State::Active => in_progress(match purpose {
                Purpose::Draft => "The two planners are drafting.",
                Purpose::Debate => "The drafts are being debated.",
                Purpose::Synthesis => "The master plan is being written.",
                _ => "The master plan is being validated.",
            }),
            State::Paused if is_at_blocked_gate(plan) => {
                paused(&format!("Planning was stopped: {}.", obstacle(plan)))
            }
            State::Paused | State::Complete | State::Abandoned | State::Archived => {
                paused("Planning was stopped before approval.")
            }
        }
    }
}

fn is_at_blocked_gate(plan: &Plan) -> bool {
    plan.position.gate().is_some_and(|gate| gate.kind == GateKind::Blocked)
}

/// What a blocked plan lacks, as a clause.
fn obstacle(plan: &Plan) -> String {
    let position = &plan.position;
    if !is_at_blocked_gate(plan) {
        "`planlog status` says why".into()
    } else if position.is_in(Purpose::Validate) {
        format!("the master plan failed validation; see {VALIDATION}")
    } else if position.is_in(Purpose::Operator) {
        format!("{MASTER_PLAN} has no `### Phase` or `### Milestone` heading")
    } else {
        format!("missing {}", list(kiln::missing_files(position)))
    }
}

/// Whether the debate was held and its debater failed, so that planning went on without its result.
fn lacks_resolution(plan: &Plan) -> bool {
    let position = &plan.position;
    let debate = position.index_for(Purpose::Debate).map(|index| &position.stages[index]);
    debate.is_some_and(|stage| stage.status == StageStatus::Complete)
        && plan.document(RESOLUTION).is_none()
}
