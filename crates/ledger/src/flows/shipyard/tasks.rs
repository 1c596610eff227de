//! The task list for an agent host, from the roadmap and from a phase's plans and waves.

use planlog_documents::shipyard::{is_critical, plan_title, reports_success, roadmap_phases};
use planlog_workflow::shipyard::leading_number;
use planlog_workflow::{Code, MAX_PLAN_UNITS, Schedule, Unit};
use serde_json::{Value, json};

use super::Shipyard;
use crate::error::{Error, Result};

/// The wave and number in `PLAN-2.1.md` or `wave-2/plan-1/SUMMARY.md`.
pub(super) fn plan_number(file: &str) -> Option<(u64, u64)> {
    let number = |mark: &str| leading_number(file.rsplit_once(mark)?.1);
    let (_, id) = file.rsplit('/').next()?.split_once('-').unwrap_or_default();
    let dotted = || Some((leading_number(id)?, leading_number(id.split_once('.')?.1)?));
    dotted().or_else(|| number("/wave-").zip(number("/plan-")))
}

impl Shipyard<'_> {
    /// One task for each phase of the roadmap.
    pub fn phase_tasks(&self) -> Result<Value> {
        self.require()?;
        let state = self.state()?;
        let is_done = state.status == "shipped" || state.status.starts_with("complete");
        let phases = roadmap_phases(&self.text("ROADMAP.md").unwrap_or_default());
        let tasks = phases.into_iter().map(|(number, title)| {
            let status = match number.cmp(&state.phase.max(1)) {
                _ if state.status == "shipped" => "completed",
                std::cmp::Ordering::Greater => "pending",
                std::cmp::Ordering::Equal if !is_done => "in_progress",
                _ => "completed",
            };
            let (subject, active) =
                (format!("Phase {number}: {title}"), format!("Building Phase {number}"));
            json!({ "id": number, "subject": subject, "activeForm": active, "status": status })
        });
        Ok(json!({ "tasks": Vec::from_iter(tasks) }))
    }

    /// One task for each plan of a phase. Each waits for the wave before its own.
    pub fn tasks(&self, phase: Option<u64>) -> Result<Value> {
        self.require()?;
        let state = self.state()?;
        let phase = phase.unwrap_or(state.phase);
        let numbered = |prefix| -> std::collections::BTreeMap<_, _> {
            let files = self.artifacts(phase, prefix).into_iter();
            let read = |file: String| {
                let number = plan_number(&file);
                if number.is_none() && prefix == "PLAN" {
                    self.say(format!("Warning: {file} names no wave and number, so it is no task"));
                }
                Some((number?, self.text(&file)?))
            };
            files.filter_map(read).collect()
        };
        let [plans, summaries, reviews] = ["PLAN", "SUMMARY", "REVIEW"].map(numbered);
        if !(1..=MAX_PLAN_UNITS).contains(&plans.len()) {
            let hint = "Name them as phases/N/plans/PLAN-1.1.md, or choose another `--phase`.";
            let message = format!("phase {phase} has {} plans", plans.len());
            return Err(Error::new(Code::NoGraph, message, hint));
        }
        let keys: Vec<_> = plans.keys().copied().collect();
        let blockers = |wave: u64| -> Vec<usize> {
            let before = keys.iter().map(|key| key.0).filter(|other| *other < wave).max();
            (0..keys.len()).filter(|&index| Some(keys[index].0) == before).collect()
        };
        let is_held = |index: &usize| reviews.get(&keys[*index]).is_some_and(|t| is_critical(t));
        let is_done = |index: &usize| {
            summaries.get(&keys[*index]).is_some_and(|text| reports_success(text))
                && !is_held(index)
        };
        let id = |index: usize| format!("{}.{}", keys[index].0, keys[index].1);
        let (mut units, mut tasks, mut repairs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (key, text)) in plans.iter().enumerate() {
            let blockers = blockers(key.0);
            let is_building = phase == state.phase
                && matches!(state.status.as_str(), "building" | "in_progress")
                && blockers.iter().all(is_done);
            let status = match summaries.contains_key(key) || is_building {
                _ if is_done(&index) => "completed",
                true => "in_progress",
                false => "pending",
            };
            let name = format!("Phase {phase} / Plan {}", id(index));
            let title = plan_title(text).filter(|title| !title.is_empty());
            let mut blocked_by = Vec::from_iter(blockers.iter().map(|index| index + 1));
            if is_held(&index) {
                let repair = plans.len() + repairs.len() + 1;
                blocked_by.push(repair);
                repairs.push(json!({
                    "id": repair,
                    "subject": format!("Fix the critical issues in the review of {name}"),
                    "activeForm": format!("Fixing {name}"),
                    "status": "pending",
                    "blockedBy": [],
                }));
            }
            tasks.push(json!({
                "id": index + 1,
                "subject": title.map_or(name.clone(), |title| format!("{name}: {title}")),
                "activeForm": format!("Building {name}"),
                "status": status,
                "blockedBy": blocked_by,
            }));
            let deps = blockers.into_iter().map(id).collect();
            units.push(Unit { id: id(index), deps, ..Unit::default() });
        }
        tasks.extend(repairs);
        let Schedule { batches, critical_path, .. } =
            Schedule::of(&units).expect("a plan waits only for an earlier wave");
        Ok(
            json!({ "phase": phase, "tasks": tasks, "batches": batches, "critical_path": critical_path }),
        )
    }
}
