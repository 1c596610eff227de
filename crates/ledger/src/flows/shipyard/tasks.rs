//! The task list for an agent host, from the roadmap and from a phase's plans and waves.

use std::collections::BTreeMap;

use planlog_documents::shipyard::{Report, Roadmap, plan_title, reports_success};
use planlog_workflow::shipyard::{PlanNumber, plan_number};
use planlog_workflow::{Code, MAX_PLAN_UNITS, Schedule, Unit, Unread};
use serde_json::{Value, json};

use super::Shipyard;
use crate::error::{Error, Result};

pub(super) const ROADMAP: &str = "ROADMAP.md";

impl Shipyard<'_> {
    /// One task for each phase of the roadmap, as `tasks`. Each has an `id`, a `subject`, an
    /// `activeForm` and a `status`. Lines that seem to give other phases are under `unread`.
    pub fn phase_tasks(&self) -> Result<Value> {
        self.require_folder()?;
        let state = self.state()?;
        let current = state.phase.max(1);
        let mut tasks = Vec::new();
        let text = self.text(ROADMAP).unwrap_or_default();
        let Roadmap { phases, unread } = Roadmap::read(&text);
        if phases.is_empty() && !text.trim().is_empty() {
            let hint = "Give each phase a whole number, in a heading such as `## Phase 1: Title`.";
            return Err(Error::new(
                Code::NoGraph,
                format!("no phase could be read in {ROADMAP}"),
                hint,
            ));
        }
        for (number, title) in phases {
            let is_done = state.status == "shipped"
                || number < current
                || (number == current && state.status.starts_with("complete"));
            let status = task_status(is_done, number == current);
            tasks.push(json!({
                "id": number,
                "subject": format!("Phase {number}: {title}"),
                "activeForm": format!("Building Phase {number}"),
                "status": status,
            }));
        }
        Ok(self.with_unread(json!({ "tasks": tasks }), ROADMAP, &unread))
    }

    /// Warns of the lines of `file` that were not taken, and adds them to `result` if there are any.
    pub(super) fn with_unread(&self, mut result: Value, file: &str, unread: &[Unread]) -> Value {
        self.warn_of_unread(file, unread);
        if !unread.is_empty() {
            result["unread"] = json!(unread);
        }
        result
    }

    pub(super) fn warn_of_unread(&self, file: &str, unread: &[Unread]) {
        for line in unread {
            self.notice(format!("Warning: in {file}, {line}"));
        }
    }

    /// One task for each plan of a phase, or with `None` of the current one. They are as in
    /// [`Self::phase_tasks`], and each is `blockedBy` the wave before its own. A review with
    /// critical issues adds a task to fix them. The result also has the `batches` and the
    /// `critical_path`.
    pub fn tasks(&self, phase: Option<u64>) -> Result<Value> {
        self.require_folder()?;
        let state = self.state()?;
        let phase = phase.unwrap_or(state.phase);
        let plans = self.phase_plans(phase)?;
        let is_being_built =
            phase == state.phase && matches!(state.status.as_str(), "building" | "in_progress");

        let mut tasks = Vec::new();
        let mut repairs = Vec::new();
        let mut units = Vec::new();
        for plan in &plans {
            let blockers = wave_before(&plans, plan.wave);
            let is_unblocked = blockers.iter().all(|blocker| blocker.is_done());
            let has_begun = plan.summary.is_some() || (is_being_built && is_unblocked);
            let name = format!("Phase {phase} / Plan {}", plan.id);
            let mut blocked_by: Vec<_> = blockers.iter().map(|blocker| blocker.task_id).collect();
            if plan.has_critical_issues {
                let repair_id = plans.len() + repairs.len() + 1;
                blocked_by.push(repair_id);
                repairs.push(repair_task(repair_id, &name));
            }
            let subject = match &plan.title {
                Some(title) => format!("{name}: {title}"),
                None => name.clone(),
            };
            tasks.push(json!({
                "id": plan.task_id,
                "subject": subject,
                "activeForm": format!("Building {name}"),
                "status": task_status(plan.is_done(), has_begun),
                "blockedBy": blocked_by,
            }));
            let deps = blockers.iter().map(|blocker| blocker.id.clone()).collect();
            units.push(Unit { id: plan.id.clone(), deps, ..Unit::default() });
        }
        tasks.extend(repairs);
        let Schedule { batches, critical_path, .. } = schedule_of_waves(&units);
        Ok(json!({
            "phase": phase,
            "tasks": tasks,
            "batches": batches,
            "critical_path": critical_path,
        }))
    }

    /// A phase's plans, in order of wave and number. It fails if there are none, or too many.
    fn phase_plans(&self, phase: u64) -> Result<Vec<PhasePlan>> {
        let texts = self.numbered_texts(phase, "PLAN");
        let summaries = self.numbered_texts(phase, "SUMMARY");
        let reviews = self.numbered_texts(phase, "REVIEW");
        if !(1..=MAX_PLAN_UNITS).contains(&texts.len()) {
            let hint = "Name them as phases/N/plans/PLAN-1.1.md, or choose another `--phase`.";
            let message = format!("phase {phase} has {} plans", texts.len());
            return Err(Error::new(Code::NoGraph, message, hint));
        }
        let mut plans = Vec::new();
        for (key, text) in &texts {
            let (wave, number) = *key;
            plans.push(PhasePlan {
                task_id: plans.len() + 1,
                wave,
                id: format!("{wave}.{number}"),
                title: plan_title(text).filter(|title| !title.is_empty()),
                summary: summaries.get(key).map(|text| Summary::of(text)),
                has_critical_issues: reviews
                    .get(key)
                    .is_some_and(|text| Report::read(text).passed == Some(false)),
            });
        }
        Ok(plans)
    }

    /// The text of each of a phase's files with this prefix, by the plan that it belongs to.
    pub(super) fn numbered_texts(&self, phase: u64, prefix: &str) -> BTreeMap<PlanNumber, String> {
        let mut texts = BTreeMap::new();
        for file in self.artifacts(phase, prefix) {
            if let Some(number) = plan_number(&file) {
                texts.extend(self.text(&file).map(|text| (number, text)));
            } else if prefix == "PLAN" {
                self.notice(format!("Warning: {file} names no wave and number, so it is no task"));
            }
        }
        texts
    }
}

/// One of a phase's plans, and what its summary and its review say.
struct PhasePlan {
    /// Its place among the phase's plans, counted from 1.
    task_id: usize,
    wave: u64,
    /// Its wave and number, such as `2.1`.
    id: String,
    title: Option<String>,
    /// It is absent until a builder has written a summary.
    summary: Option<Summary>,
    has_critical_issues: bool,
}

/// What a builder's summary reports.
#[derive(PartialEq)]
enum Summary {
    Success,
    Unfinished,
}

impl Summary {
    fn of(text: &str) -> Self {
        if reports_success(text) { Self::Success } else { Self::Unfinished }
    }
}

impl PhasePlan {
    fn is_done(&self) -> bool {
        self.summary == Some(Summary::Success) && !self.has_critical_issues
    }
}

/// The plans of the last wave before `wave` that has any.
fn wave_before(plans: &[PhasePlan], wave: u64) -> Vec<&PhasePlan> {
    let before = plans.iter().map(|plan| plan.wave).filter(|other| *other < wave).max();
    plans.iter().filter(|plan| Some(plan.wave) == before).collect()
}

fn schedule_of_waves(units: &[Unit]) -> Schedule {
    Schedule::of(units).expect("a plan waits only for an earlier wave")
}

fn task_status(is_done: bool, has_begun: bool) -> &'static str {
    if is_done {
        "completed"
    } else if has_begun {
        "in_progress"
    } else {
        "pending"
    }
}

fn repair_task(id: usize, plan_name: &str) -> Value {
    json!({
        "id": id,
        "subject": format!("Fix the critical issues in the review of {plan_name}"),
        "activeForm": format!("Fixing {plan_name}"),
        "status": "pending",
        "blockedBy": [],
    })
}
