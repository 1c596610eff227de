//! What `next` says of the jobs that are due: an instruction, and a task for each role.

use super::settings::{GitStrategy, IacValidation, Interaction, ReviewDepth};
use super::{Course, Job, StepKind};
use crate::model::DocName;
use crate::seam::{Due, Expected, Next, Step};

/// How many of a wave's jobs are handed out at once.
const MOST_STEPS: usize = 8;

const HOW_TO_REPORT: &str = "Change no code. Cite PATH:LINE for each finding, and say how you \
    showed it. Critical means wrong results, lost data or an open security hole, and sends the \
    work back. Important is a real fault that can wait, and a suggestion is an improvement; both \
    are filed as issues. Write \"None.\" under a heading that has no finding. The verdict is PASS, \
    MINOR_ISSUES or CRITICAL_ISSUES.";
const HOW_TO_SUM_UP: &str = "The status in your summary is complete, partial or failed. It is \
    complete only if every check has passed.";
const COMMIT_FORM: &str = "a subject such as `feat(scope): add the thing`";

/// What is due once the project has shipped.
pub(super) fn after_shipping() -> Next {
    let instruction = "The project has shipped, so nothing is due. For another milestone, add its \
        phases to the roadmap and run `planlog shipyard state-write --phase N --status ready`.";
    Next { command: None, ..Next::new(Due::Nothing, instruction, "") }
}

impl Course<'_> {
    /// What to do now. Its steps stand for the first of the [jobs that are due](Self::due), in
    /// their order. `path_of` gives the path by which the reader finds a file of the folder.
    pub fn next(&self, path_of: &dyn Fn(&DocName) -> String) -> Next {
        let jobs = self.due();
        let Some(&first) = jobs.first() else { return after_shipping() };
        let command = command_for(first);
        let Some(file) = self.file_of(first).filter(|_| first.step != StepKind::Settings) else {
            let due = if first.step == StepKind::Resume { Due::Resolve } else { Due::Work };
            return Next::new(due, self.task(first), command);
        };
        if self.awaits_record(first) {
            let instruction = format!(
                "{} is written. Record it. If it is out of date, move it away, and `next` gives its step.",
                path_of(&file)
            );
            return Next::new(Due::Complete, instruction, command);
        }
        let to_do = jobs.into_iter().take_while(|job| !self.awaits_record(*job)).take(MOST_STEPS);
        let steps: Vec<_> = to_do.filter_map(|job| self.step(job, path_of)).collect();
        let (due, instruction) = match (first.step.role(), steps.len()) {
            (None, _) => (Due::Write, "Do this step yourself, then record it."),
            (Some(_), 1) => (Due::Work, "Give this step to a fresh agent, then record it."),
            (Some(_), _) => (
                Due::Work,
                "Give each of these steps to a fresh agent, and record each as it ends. They can run at once.",
            ),
        };
        let mut next = Next::new(due, format!("{}. {instruction}", self.heading(first)), command);
        if first.step == StepKind::Discussion {
            next.alternatives = vec![
                format!("shipyard discuss {} TOPIC --question TEXT --chosen TEXT", self.phase),
                "shipyard record discussion --skip --reason TEXT".into(),
            ];
        }
        Next { output: Some(file), template: first.step.form(), steps, ..next }
    }

    fn heading(&self, job: Job) -> String {
        if job.step.sets_project_up() || job.step == StepKind::Ship {
            return format!("Step: {}", job.step);
        }
        format!("Step: {}, in {}", job.step, self.phase_name())
    }

    fn step(&self, job: Job, path_of: &dyn Fn(&DocName) -> String) -> Option<Step> {
        let file = self.file_of(job)?;
        let mut task = format!("{}\n\nWrite {}.", self.task(job), path_of(&file));
        if self.has_file(job) {
            task += " It is there from earlier work: bring all of it up to date.";
        }
        let role = job.step.role().map_or("lead", |role| role.as_str());
        Some(Step {
            inputs: self.inputs(job),
            template: job.step.form(),
            command: Some(command_for(job)),
            // Each role works in the checkout and writes its own file, which no worker may do.
            by_author: true,
            ..Step::new(role, &task, Expected::Document(file))
        })
    }

    /// The files that a job needs, apart from those that its role always gets.
    fn inputs(&self, job: Job) -> Vec<DocName> {
        let of_same_plan = |step| Job { step, ..job };
        let mut sources = vec![StepKind::Project.into(), StepKind::Roadmap.into()];
        match job.step {
            StepKind::Build | StepKind::Review => {
                sources.extend([StepKind::Build, StepKind::Review].map(of_same_plan));
            }
            StepKind::Repair => sources.extend(self.progress.to_repair.map(Job::from)),
            StepKind::Ship => sources.push(StepKind::Verification.into()),
            _ => {}
        }
        sources.retain(|source| self.has_file(*source));
        sources.into_iter().filter_map(|source| self.file_of(source)).collect()
    }

    fn phase_name(&self) -> String {
        match self.survey.phases.iter().find(|(number, _)| *number == self.phase) {
            Some((number, title)) if !title.is_empty() => format!("phase {number} ({title})"),
            _ => format!("phase {}", self.phase),
        }
    }

    fn task(&self, job: Job) -> String {
        let phase = self.phase_name();
        let plan = job.plan.map(|(wave, number)| format!("plan {wave}.{number} of {phase}"));
        let plan = plan.unwrap_or_default();
        match job.step {
            StepKind::Settings => "Write the project's settings. Add KEY=VALUE for any that the \
                person wants otherwise: interaction_mode=autonomous, git_strategy=per_phase or \
                manual, review_depth=lightweight, or false for security_audit, \
                simplification_review, documentation_generation or iac_validation."
                .into(),
            StepKind::Project => format!(
                "Describe the project for agents that will know nothing else of it. {}",
                self.by_interaction(
                    "Ask the person for what you cannot tell from the request and the code.",
                    "Where the request and the code leave something open, state what you assume.",
                )
            ),
            StepKind::Roadmap => "Divide the project into as few phases as it needs. Each must \
                leave working software, and have success criteria that can be checked. Give each \
                a heading `## Phase N: Title`, with whole numbers in the order of the work."
                .into(),
            StepKind::Discussion => format!(
                "Find the choices that the roadmap leaves open in {phase}, and take the three to \
                 five that shape its design most. {}",
                self.by_interaction(
                    "Put them to the person one at a time, each with its options, and note the answers.",
                    "Settle each yourself, and say in its rationale that nobody was asked.",
                )
            ),
            StepKind::Research => format!(
                "Find out what the planner of {phase} must know. Read the code that it will touch, \
                 compare the ways to build it, and recommend one. Keep to the decisions that were \
                 made. Change no code."
            ),
            StepKind::Plans => format!(
                "Divide {phase} into plans of at most three tasks, which together meet its success \
                 criteria. Each plan is a file PLAN-WAVE.NUMBER.md, beside the first. The plans of \
                 one wave are built at once, so they must share no file; a plan that needs another \
                 goes in a later wave. Change no code."
            ),
            StepKind::Start => format!(
                "The plans of {phase} are ready. {} Recording the start makes a checkpoint of the \
                 last commit, to which `planlog shipyard rollback` can return.",
                self.by_interaction(
                    "Show them to the person, and start the build once they agree.",
                    "Start the build.",
                )
            ),
            StepKind::Build => self.building_task(job, &plan),
            StepKind::Review => self.review_task(&plan),
            StepKind::Verification => self.verification_task(&phase),
            StepKind::Audit => format!(
                "Audit the changes of {phase} for security: how input is handled, who may do what, \
                 secrets in code or settings, and new dependencies. {HOW_TO_REPORT}"
            ),
            StepKind::Simplification => format!(
                "Read the changes of {phase} as a whole, since its plans were built apart. Look for \
                 logic that is there twice, dead code, and more machinery than the plans asked \
                 for. {HOW_TO_REPORT}"
            ),
            StepKind::Documentation => format!(
                "Bring the project's own documentation up to date with what {phase} has changed. \
                 Try each example that you write. Change no code."
            ),
            StepKind::Repair => format!(
                "The {} of {phase} has failed. Mend what its report finds critical or not met, and \
                 run the tests. {} {HOW_TO_SUM_UP}",
                self.progress.to_repair.unwrap_or(StepKind::Verification),
                self.commit_rule()
            ),
            StepKind::Finish => self.finishing_task(&phase),
            StepKind::Ship => "Every phase is complete. Run the whole test suite, and check the \
                result against the project's requirements. `planlog shipyard issues` lists what is \
                still open. Merge, push or publish only as the person has asked; otherwise leave \
                the work on its branch, and say so."
                .into(),
            StepKind::Resume => format!(
                "The project is {}. Tell the person. Go on only when they say so, and record what \
                 has changed as the reason.",
                self.progress.stop.as_deref().unwrap_or_default()
            ),
        }
    }

    fn building_task(&self, job: Job, plan: &str) -> String {
        let mut task = format!(
            "Build {plan}. Do its tasks in order, keep to its files, and run each task's check."
        );
        if self.progress.attempted.contains(&job) {
            task += " An earlier attempt fell short. Finish what its summary leaves open, and mend \
                every critical finding of its review.";
        }
        format!("{task} {} {HOW_TO_SUM_UP}", self.commit_rule())
    }

    fn review_task(&self, plan: &str) -> String {
        let depth = match self.survey.settings.review_depth {
            ReviewDepth::Detailed => {
                "Then judge the code itself: its edge cases, its failures, its tests and the \
                 project's conventions."
            }
            ReviewDepth::Lightweight => "Leave style and design aside.",
        };
        format!(
            "Review what was built for {plan}. Do not trust its summary: read the code, run the \
             plan's checks, and see that each task does what the plan says. {depth} {HOW_TO_REPORT}"
        )
    }

    fn verification_task(&self, phase: &str) -> String {
        let infrastructure = match self.survey.settings.iac_validation {
            IacValidation::Always => {
                " Validate the project's infrastructure code with its own tools too, and apply nothing."
            }
            IacValidation::Auto => {
                " If the phase has changed infrastructure code, such as Terraform, Ansible, Docker \
                 or CI files, validate that with its own tools too, and apply nothing."
            }
            IacValidation::Never => "",
        };
        format!(
            "Check each success criterion that the roadmap gives for {phase}, by running the code \
             and its tests.{infrastructure} Give each criterion a row, with yes or no and your \
             evidence. The verdict is PASS only if all are met, and FAIL otherwise. Change no code."
        )
    }

    fn finishing_task(&self, phase: &str) -> String {
        let commit = match self.survey.settings.git_strategy {
            GitStrategy::PerTask => {
                format!("Commit what is still uncommitted, with {COMMIT_FORM}.")
            }
            GitStrategy::PerPhase => format!("Commit its work as one, with {COMMIT_FORM}."),
            GitStrategy::Manual => "Leave committing to the person.".into(),
        };
        format!("The work of {phase} has passed its checks. {commit} Then record its end.")
    }

    fn commit_rule(&self) -> String {
        match self.survey.settings.git_strategy {
            GitStrategy::PerTask => {
                format!("Commit each task's files once its check passes, with {COMMIT_FORM}.")
            }
            GitStrategy::PerPhase | GitStrategy::Manual => "Make no commit.".into(),
        }
    }

    fn by_interaction(&self, interactive: &'static str, autonomous: &'static str) -> &'static str {
        match self.survey.settings.interaction {
            Interaction::Interactive => interactive,
            Interaction::Autonomous => autonomous,
        }
    }
}

/// The arguments of the command that records a job.
pub(super) fn command_for(job: Job) -> String {
    match job.step {
        StepKind::Settings => "shipyard init".into(),
        StepKind::Resume => "shipyard record resume --reason TEXT".into(),
        _ => format!("shipyard record {job}"),
    }
}
