//! The order of a project's steps: which are due, going by the log and by the folder.
//!
//! The log says which steps are done. The folder says which there are, since people edit the
//! settings, the roadmap and the plans at any time.

use std::collections::BTreeSet;

use super::job::PHASE_CHECKS;
use super::progress::Leg;
use super::{CONFIG, Job, PlanNumber, Progress, Settings, StepKind, plan_number};
use crate::model::DocName;

/// What a project's folder holds.
#[derive(Clone, Debug)]
pub struct Survey {
    /// The switches in `config.json`.
    pub settings: Settings,
    /// The number and the title of each phase of the roadmap.
    pub phases: Vec<(u64, String)>,
    /// The directory of the phase in hand, which need not exist.
    pub directory: DocName,
    /// The files at the top of the folder, and the documents in that directory.
    pub files: Vec<DocName>,
}

impl Progress {
    /// The phase that the next step belongs to, given the roadmap's `phases`. Once a phase is
    /// complete, that is the one after it.
    pub fn phase_in_hand(&self, phases: &[(u64, String)]) -> u64 {
        let numbers = || phases.iter().map(|(number, _)| *number);
        let Some(current) = self.phase else { return numbers().min().unwrap_or(1) };
        // A state that names no phase has the number 0.
        let is_before_first = current == 0 && numbers().all(|number| number != 0);
        let moves_on = match self.leg {
            Leg::Planning => is_before_first,
            Leg::Complete => true,
            Leg::Planned | Leg::Building | Leg::Shipped => false,
        };
        if moves_on && self.stop.is_none() {
            return numbers().filter(|number| *number > current).min().unwrap_or(current);
        }
        current
    }
}

/// A project's way through the phase in hand.
pub struct Course<'a> {
    pub(super) phase: u64,
    pub(super) progress: Progress,
    pub(super) survey: &'a Survey,
}

impl<'a> Course<'a> {
    /// The course of a project that has come as far as `progress`. The survey must be of the
    /// [phase in hand](Progress::phase_in_hand).
    pub fn new(progress: &Progress, survey: &'a Survey) -> Self {
        let phase = progress.phase_in_hand(&survey.phases);
        let has_moved_on = progress.phase.is_some_and(|current| current != phase);
        let progress = if has_moved_on { progress.at_start_of(phase) } else { progress.clone() };
        Self { phase, progress, survey }
    }

    /// The number of the phase in hand.
    pub fn phase(&self) -> u64 {
        self.phase
    }

    /// The jobs that can be done now, side by side. There are none once the project has shipped.
    pub fn due(&self) -> Vec<Job> {
        if self.progress.stop.is_some() {
            return vec![StepKind::Resume.into()];
        }
        let step = match (self.progress.leg, self.missing_setup()) {
            (Leg::Shipped, _) => return Vec::new(),
            (_, Some(step)) => step,
            (Leg::Complete, _) => StepKind::Ship,
            (Leg::Planning, _) => self.planning_step(),
            _ if self.plans().is_empty() => self.planning_step(),
            (Leg::Planned, _) => StepKind::Start,
            (Leg::Building, _) => {
                let wave = self.open_wave();
                if !wave.is_empty() {
                    return wave;
                }
                self.closing_step()
            }
        };
        vec![step.into()]
    }

    /// The file in which a job's result is, or is to be. Some steps have none.
    pub fn file_of(&self, job: Job) -> Option<DocName> {
        let phase = self.phase;
        let (wave, number) = job.plan.unwrap_or((1, 1));
        let (prefix, usual) = match job.step {
            StepKind::Settings => return Some(DocName::known(CONFIG)),
            StepKind::Project => return Some(DocName::known("PROJECT.md")),
            StepKind::Roadmap => return Some(DocName::known("ROADMAP.md")),
            StepKind::Ship => return Some(DocName::known("MILESTONE-REPORT.md")),
            StepKind::Start | StepKind::Finish | StepKind::Resume => return None,
            StepKind::Discussion => ("CONTEXT", format!("CONTEXT-{phase}.md")),
            StepKind::Research => ("RESEARCH", "RESEARCH.md".into()),
            StepKind::Plans => ("PLAN", format!("plans/PLAN-{wave}.{number}.md")),
            StepKind::Build => ("SUMMARY", format!("results/SUMMARY-{wave}.{number}.md")),
            StepKind::Review => ("REVIEW", format!("results/REVIEW-{wave}.{number}.md")),
            StepKind::Verification => ("VERIFICATION", "VERIFICATION.md".into()),
            StepKind::Audit => ("AUDIT", format!("results/AUDIT-{phase}.md")),
            StepKind::Simplification => {
                ("SIMPLIFICATION", format!("results/SIMPLIFICATION-{phase}.md"))
            }
            StepKind::Documentation => {
                ("DOCUMENTATION", format!("results/DOCUMENTATION-{phase}.md"))
            }
            StepKind::Repair => ("REPAIR", format!("results/REPAIR-{phase}.md")),
        };
        let plan = match job.step {
            StepKind::Plans => self.plans().first().copied().or(Some((wave, number))),
            _ => job.plan,
        };
        match self.phase_files(prefix).find(|file| plan_number(file.as_str()) == plan) {
            Some(existing) => Some(existing.clone()),
            None => format!("{}/{usual}", self.survey.directory).parse().ok(),
        }
    }

    /// The files that recording a job keeps, as far as they exist.
    pub fn files_to_record(&self, job: Job) -> Vec<DocName> {
        if job.step == StepKind::Plans {
            return self.phase_files("PLAN").cloned().collect();
        }
        self.file_of(job).into_iter().filter(|file| self.survey.files.contains(file)).collect()
    }

    /// Whether a job may be recorded now. The documents that come before the build may be recorded
    /// out of turn, since writing one can itself change what is due.
    pub(super) fn accepts(&self, job: Job) -> bool {
        let Progress { phase, leg, stop, .. } = &self.progress;
        let is_under_way = phase.is_some() && stop.is_none() && *leg <= Leg::Building;
        let prepares_phase =
            matches!(job.step, StepKind::Discussion | StepKind::Research | StepKind::Plans);
        let is_out_of_turn = job.step.sets_project_up() || (prepares_phase && is_under_way);
        (is_out_of_turn && job.plan.is_none()) || self.due().contains(&job)
    }

    /// The plans of the phase, in order.
    pub(super) fn plans(&self) -> BTreeSet<PlanNumber> {
        self.phase_files("PLAN").filter_map(|file| plan_number(file.as_str())).collect()
    }

    pub(super) fn has_file(&self, job: Job) -> bool {
        self.file_of(job).is_some_and(|file| self.survey.files.contains(&file))
    }

    /// Whether a job's file was written and only awaits its record. A file from an earlier attempt
    /// or an earlier milestone does not count.
    pub(super) fn awaits_record(&self, job: Job) -> bool {
        let is_stale = Some(self.phase) <= self.progress.stale_through;
        let is_earlier_work = match job.step {
            StepKind::Roadmap => self.survey.phases.is_empty(),
            StepKind::Ship => true,
            _ => is_stale || self.progress.attempted.contains(&job),
        };
        self.has_file(job) && !is_earlier_work
    }

    fn phase_files(&self, prefix: &str) -> impl Iterator<Item = &DocName> {
        self.survey.files.iter().filter(move |file| {
            file.as_str().rsplit_once('/').is_some_and(|(_, name)| name.starts_with(prefix))
        })
    }

    fn is_done(&self, job: impl Into<Job>) -> bool {
        self.progress.done.contains(&job.into())
    }

    /// A project that is past planning goes on without settings or a description. It cannot go on
    /// without a roadmap, which says what each phase is to achieve and which one is the last.
    fn missing_setup(&self) -> Option<StepKind> {
        let is_new = self.progress.phase.is_none();
        if self.progress.leg == Leg::Planning {
            for step in [StepKind::Settings, StepKind::Project] {
                let is_unrecorded = is_new && step == StepKind::Project && !self.is_done(step);
                if is_unrecorded || !self.has_file(step.into()) {
                    return Some(step);
                }
            }
        }
        (is_new || self.survey.phases.is_empty()).then_some(StepKind::Roadmap)
    }

    fn planning_step(&self) -> StepKind {
        if self.awaits_record(StepKind::Plans.into()) || self.is_done(StepKind::Research) {
            StepKind::Plans
        } else if self.is_done(StepKind::Discussion) {
            StepKind::Research
        } else {
            StepKind::Discussion
        }
    }

    /// The next job of each plan in the first wave that has not passed all its reviews.
    fn open_wave(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        let mut open_wave = None;
        for plan @ (wave, _) in self.plans() {
            let steps = [StepKind::Build, StepKind::Review];
            let mut of_plan = steps.into_iter().map(|step| Job { step, plan: Some(plan) });
            if let Some(job) = of_plan.find(|job| !self.is_done(*job))
                && *open_wave.get_or_insert(wave) == wave
            {
                jobs.push(job);
            }
        }
        jobs
    }

    /// What is left once every plan has passed its review.
    fn closing_step(&self) -> StepKind {
        if self.progress.to_repair.is_some() {
            return StepKind::Repair;
        }
        let turned_off = &self.survey.settings.roles_turned_off;
        let is_on = |step: &StepKind| step.role().is_none_or(|role| !turned_off.contains(&role));
        let mut checks = PHASE_CHECKS.into_iter().filter(is_on);
        checks.find(|step| !self.is_done(*step)).unwrap_or(StepKind::Finish)
    }
}
