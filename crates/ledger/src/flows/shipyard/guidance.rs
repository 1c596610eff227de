//! `next` for a project: surveys its folder, and tells each role what the protocols give it.

use planlog_documents::shipyard::Roadmap;
use planlog_store::Folder;
use planlog_workflow::shipyard::{
    self, Course, Job, Progress, Role, Scope, Settings, StepKind, Survey,
};
use planlog_workflow::{DocName, Due, Next, Step};
use serde_json::Value;

use super::files::{CONFIG, config, document_name, documents_in, phase_directory};
use super::settings::invalid_setting;
use super::tasks::ROADMAP;
use super::{AgentRequest, Shipyard};
use crate::error::Result;
use crate::open::PlanStatus;
use crate::text::input::decoded;

/// The files at the top of the folder that steps write.
const PROJECT_FILES: [&str; 4] = [CONFIG, "PROJECT.md", ROADMAP, "MILESTONE-REPORT.md"];

/// What `folder` holds for a project that has come as far as `progress`.
pub(super) fn survey(folder: &Folder, progress: &Progress) -> Result<Survey> {
    let settings = Settings::read(&config(folder)?).map_err(invalid_setting)?;
    let phases = Roadmap::read(&decoded(folder, ROADMAP)?.unwrap_or_default()).phases;
    let directory = phase_directory(folder, progress.phase_in_hand(&phases))?;
    let mut files = Vec::new();
    for file in PROJECT_FILES {
        if folder.has(file)? {
            files.push(DocName::known(file));
        }
    }
    for file in documents_in(folder, &directory, "") {
        // No step writes a file whose name is not portable, so such a file is somebody's own.
        files.extend(file?.parse::<DocName>().ok());
    }
    Ok(Survey { settings, phases, directory: document_name(&directory)?, files })
}

/// What is due, for a line of status. If the folder cannot be read, that line points to `next`,
/// which fails with the cause.
pub(super) fn outline(status: &PlanStatus, from_log: Next) -> Next {
    let Some(progress) = shipyard::progress(&status.summary) else { return from_log };
    match survey(&Folder::new(status.folder.clone()), progress) {
        Ok(survey) => Course::new(progress, &survey).next(&ToString::to_string),
        Err(_) if from_log.due == Due::Nothing => from_log,
        Err(error) => Next { instruction: error.to_string(), ..from_log },
    }
}

impl Shipyard<'_> {
    /// The `outline` of what is due, with all that each role is to be given.
    pub(super) fn next(&self, status: &PlanStatus, outline: Next) -> Result<Next> {
        let progress = shipyard::progress(&status.summary);
        let Some(progress) = progress.filter(|_| outline.due != Due::Nothing) else {
            return Ok(outline);
        };
        let survey = survey(&self.folder, progress)?;
        let roadmap = Roadmap::read(&self.text(ROADMAP).unwrap_or_default());
        self.warn_of_unread(ROADMAP, &roadmap.unread);
        let course = Course::new(progress, &survey);
        let mut next = course.next(&|file| self.ledger.display(&status.path_of(file.as_str())));
        for (step, job) in next.steps.iter_mut().zip(course.due()) {
            let Some(role) = job.step.role() else { continue };
            let request = AgentRequest {
                role,
                scope: Scope::default(),
                phase: Some(course.phase()),
                plan: job.plan,
            };
            self.add_context(step, job, request, course.phase())?;
            next.instruction += &routing_sentence(job, &self.route(request)?);
        }
        Ok(next)
    }

    /// Gives a step the files and the facts that `shipyard context` has for its role.
    fn add_context(
        &self,
        step: &mut Step,
        job: Job,
        request: AgentRequest,
        phase: u64,
    ) -> Result<()> {
        for file in self.documents_for(request, phase, self.plans_of(phase, request.plan)?) {
            if let Ok(name) = file.parse()
                && !step.inputs.contains(&name)
                && self.folder.has(&file)?
            {
                step.inputs.push(name);
            }
        }
        let checkout = self.worktree();
        step.task += &format!("\n\nPaths are from {}.", self.ledger.env.directory.display());
        if let Some(branch) = checkout["branch"].as_str() {
            let place = if checkout["worktree"] == true { "linked worktree" } else { "checkout" };
            step.task += &format!(" Stay in this {place}, on the branch {branch}.");
        }
        let about_code = self.codebase_files_for(request.role)?;
        if !about_code.is_empty() {
            step.task += &format!(" On the codebase, read {}.", about_code.join(", "));
        }
        if job.step.gives_verdict() || request.role == Role::Documenter {
            let label = StepKind::Start.checkpoint(phase).unwrap_or_default();
            step.task += &match self.latest_tag(&label)? {
                Some(tag) => format!(
                    " `git diff {tag}` shows the phase's changes, and `git status` its new files."
                ),
                None => format!(
                    " No checkpoint marks the phase's start; its summaries in {} name the changed files.",
                    self.ledger
                        .display(&self.folder.path().join(phase_directory(&self.folder, phase)?))
                ),
            };
        }
        Ok(())
    }
}

/// Tells the lead which model a job's agent gets, and for how many turns.
fn routing_sentence(job: Job, routing: &Value) -> String {
    let word = |key: &str| routing[key].as_str().unwrap_or_default();
    let of_plan = job.plan.map(|(wave, number)| format!(" of {wave}.{number}")).unwrap_or_default();
    let turns = routing["max_turns"].as_u64().map(|turns| format!(", for at most {turns} turns"));
    format!(" The {}{of_plan} gets {}{}.", word("role"), word("model"), turns.unwrap_or_default())
}
