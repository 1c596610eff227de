//! `run`: gives each step that is due to a worker, and records what comes back.
//!
//! It keeps no state of its own but the clock. After every reply it asks the ledger again what is
//! due, so a second `run` goes on where an interrupted one stopped.

mod check;
mod job;
mod spinners;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use planlog_ledger::format::{Actor, Channel};
use planlog_ledger::render::Story;
use planlog_ledger::workflow::{
    Code, Command, Conclusion, Failure, Setback, State, Step, Usage, clip,
};
use planlog_ledger::{
    Assignment, Delivery, Error, Outcome, PlanName, PlanStatus, Request, Result, Target, Writer,
    text_of,
};
use planlog_workers::{Answer, Finished, Pool, WorkerError};

use self::spinners::Spinners;
use crate::context::Context;
use crate::hints::explain;
use crate::views;
use crate::views::next::Guidance;

pub use check::{Checked, check};

/// The flags of `run`.
pub struct Options {
    /// The worker for every role, in place of those in the settings.
    pub worker: Option<String>,
    pub step_limit: Duration,
    pub stage_limit: Duration,
    /// What to do at the review stage's menu.
    pub review: Option<Command>,
}

struct Runner<'a> {
    context: &'a Context,
    options: Options,
    name: PlanName,
    writer: Writer,
    pool: Pool,
    spinners: Spinners,
    /// The steps that workers have now, by role.
    running: HashMap<String, Running>,
    last_write: Option<Outcome>,
}

struct Running {
    assignment: Assignment,
    usage: Usage,
    spinner: ProgressBar,
}

/// Does stage after stage until the plan needs a person or its author, and shows where it stands.
pub fn run(context: &mut Context, options: Options) -> Result<()> {
    let status = context.status()?;
    let _lease = context.ledger.lease(&status)?;
    let last_write = run_stages(context, &status, options)?;
    let planning_has_ended = last_write.is_some_and(|outcome| outcome.enters_execution());
    context.plan = Some(status.name.clone());
    let status = context.status()?;
    if context.json {
        context.screen.json(&views::status::json(&status));
    } else {
        views::outcome::signal(&mut context.screen, None, &status, &context.ledger);
        let step = Guidance::of(&context.ledger, &status, &context.writer()?)?.whole()?;
        step.text(&mut context.screen, planning_has_ended);
    }
    Ok(())
}

/// Returns the outcome of the last write, if there was a write.
fn run_stages(context: &Context, status: &PlanStatus, options: Options) -> Result<Option<Outcome>> {
    let pool = Pool::new().map_err(|error| {
        Error::new(Code::Io, format!("workers cannot be run: {error}"), "Try again.")
    })?;
    // A key names one write, and a run makes many.
    let writer = Writer { key: None, ..context.writer()? };
    let mut runner = Runner {
        context,
        options,
        name: status.name.clone(),
        writer,
        pool,
        spinners: Spinners::default(),
        running: HashMap::new(),
        last_write: None,
    };
    if status.summary.position.flow.habits().goes_on_by_itself
        && status.summary.state != State::Paused
    {
        runner.write(&Request::Command(Command::Resume), None)?;
    }
    while runner.run_stage()?.is_continue() {}
    Ok(runner.last_write.take())
}

impl Runner<'_> {
    /// Does the current stage's steps and completes the stage. Breaks if workers can do no more.
    fn run_stage(&mut self) -> Result<ControlFlow<()>> {
        let deadline = Instant::now() + self.options.stage_limit;
        let status = self.context.ledger.status(&Target::now(Some(self.name.clone())))?;
        let position = &status.summary.position;
        let Some(stage) = position.stage() else { return Ok(ControlFlow::Break(())) };
        if status.summary.is_at_review() {
            if let Some(choice) = self.options.review.take() {
                self.write(&Request::Command(choice), None)?;
            } else if stage.pass.reviewers.is_empty() {
                self.say("The reviewers are yours to choose; `planlog review` shows them.");
                return Ok(ControlFlow::Break(()));
            }
        }
        // After a failure no step is started. The running steps have been paid for, so they may finish.
        let mut first_failure = Ok(());
        loop {
            let (now, assignments) = self.context.ledger.assignments(Some(&self.name))?;
            if now.summary.position.current != position.current && self.running.is_empty() {
                first_failure?;
                return Ok(ControlFlow::Continue(()));
            }
            if self.pool.is_interrupted() {
                return Err(interrupted());
            }
            self.end_needless_workers(&now);
            if first_failure.is_ok() {
                self.start_new_steps(assignments, deadline)?;
            }
            let Some(finished) = self.pool.wait().map_err(|_| interrupted())? else {
                first_failure?;
                return self.conclude(&now);
            };
            let delivered = self.deliver(finished, deadline);
            if first_failure.is_ok() {
                first_failure = delivered;
            }
        }
    }

    /// Ends the workers whose steps the stage no longer has. This does not go by what is due,
    /// because at a gate or in a pause no step is due, yet a running step may still be of use.
    fn end_needless_workers(&mut self, now: &PlanStatus) {
        let position = &now.summary.position;
        let steps = [position.steps(true), position.steps(false)];
        self.pool.keep(|role| steps.iter().flatten().any(|step| step.role == role));
        self.running.retain(|role, _| self.pool.is_running(role));
    }

    fn start_new_steps(&mut self, assignments: Vec<Assignment>, deadline: Instant) -> Result<()> {
        for assignment in assignments {
            // Once this run has written anything, the work to be verified is not done or not mended.
            let is_too_early = assignment.step.verifies() && self.last_write.is_some();
            if !is_too_early && !self.running.contains_key(&assignment.step.role) {
                self.start(assignment, deadline)?;
            }
        }
        Ok(())
    }

    fn start(&mut self, assignment: Assignment, deadline: Instant) -> Result<()> {
        let left = deadline.saturating_duration_since(Instant::now());
        let limit = assignment.step.time_limit(self.options.step_limit, left);
        let job =
            job::of(&assignment, &self.context.ledger, self.options.worker.as_deref(), limit)?;
        let role = job.role.clone();
        let worker = job.worker.name();
        let usage = Usage { worker: worker.into(), model: job.model.clone(), ..Usage::default() };
        if job.agent.is_some() {
            self.say(&format!("[PLUGIN] {role} dispatched"));
        }
        self.pool.start(job);
        let spinner = self.spinners.spinner(format!("{role} ({worker})"));
        self.running.insert(role, Running { assignment, usage, spinner });
        Ok(())
    }

    /// Records how a step ended, and fails if the run cannot go on after that.
    fn deliver(&mut self, finished: Finished, deadline: Instant) -> Result<()> {
        let Some(Running { assignment, mut usage, spinner }) = self.running.remove(&finished.role)
        else {
            return Ok(());
        };
        drop(spinner);
        let Assignment { step, pass, .. } = assignment;
        usage.millis = finished.millis();
        usage.cost_usd = finished.cost_usd;
        let result = finished.result.and_then(|Answer { reply, tokens }| {
            usage.tokens = tokens;
            match text_of("it", &reply) {
                Ok(_) => Ok(reply),
                Err(_) => Err(WorkerError::Failed("its reply is not text".into(), String::new())),
            }
        });
        let delivery = Delivery {
            role: Some(step.role.clone()),
            reply: match &result {
                Ok(reply) => Ok(reply.clone()),
                Err(fault) => {
                    Err(Failure { timed_out: fault.is_timeout(), reason: fault.to_string() })
                }
            },
            usage: Some(usage),
            pass: Some(pass),
        };
        match (self.write(&Request::Submit(Box::new(delivery)), Some(&step.role)), result) {
            (Ok(()), Ok(_)) => Ok(()),
            (Ok(()), Err(fault)) => self.recover(&step, &fault, deadline),
            (Err(error), Ok(reply)) => self.keep_refused(&step.role, &reply, &error),
            (Err(error), Err(_)) => Err(error),
        }
    }

    /// Keeps a reply that could not be recorded, and fails with the way to record it later.
    fn keep_refused(&self, role: &str, reply: &[u8], error: &Error) -> Result<()> {
        let refusal = explain(error);
        let ledger = &self.context.ledger;
        let kept = ledger.display(&ledger.keep_reply(&self.name, reply)?);
        self.say(&format!("The reply of {role} is kept as {kept}."));
        let submit = self.name.command(&format!("submit {kept} --role {role}"));
        let hint = match refusal.code {
            Code::Moved | Code::WrongStage => refusal.hint,
            Code::Credential => {
                format!("Take it out of that file, or add `--not-a-secret`, and run `{submit}`.")
            }
            _ => format!("{} Then `{submit}` records the reply.", refusal.hint),
        };
        Err(Error::new(refusal.code, refusal.message, hint))
    }

    /// Goes on after a worker's failure, if the workflow can.
    fn recover(&mut self, step: &Step, fault: &WorkerError, deadline: Instant) -> Result<()> {
        let role = &step.role;
        let left = deadline.saturating_duration_since(Instant::now());
        let plan = &self.last_write.as_ref().expect("the failure was recorded").plan;
        match step.setback(plan, fault.is_timeout(), left) {
            Setback::Absorbed => {}
            Setback::PluginFailed { given_up: true } => {
                self.say(&format!("[PLUGIN] {role}: {fault}; leaving out the rest of its agents"));
            }
            Setback::PluginFailed { given_up: false } => {
                self.say(&format!("[PLUGIN] {role}: {fault}; going on without it"));
            }
            Setback::LoneReviewer => {
                self.say("The finished rounds are kept, and one reviewer takes over.");
            }
            Setback::OutOfTime(skip) => self.write(&Request::Command(*skip), None)?,
            Setback::Fatal => {
                let said = clip(fault.last_words(), 400);
                let run = self.name.command("run");
                let message = format!("the worker for {role} failed: {fault}. {said}");
                let hint = format!(
                    "Finished steps are kept. Check the worker, or choose another with `--worker`, \
                     then run `{run}` again."
                );
                return Err(Error::new(Code::Worker, message.trim_end(), hint));
            }
        }
        Ok(())
    }

    /// Ends a stage that has no step left for a worker. Breaks if the stage cannot be completed yet.
    fn conclude(&mut self, now: &PlanStatus) -> Result<ControlFlow<()>> {
        let summary = &now.summary;
        if summary.position.flow.habits().goes_on_by_itself
            && let Some(file) = now.due().output
        {
            let path = self.context.ledger.display(&now.path_of(file.as_str()));
            let message = format!("{path} is missing or empty");
            return Err(Error::new(Code::NotReady, message, "Write it, then run this again."));
        }
        match summary.conclusion() {
            Conclusion::Complete(command) => {
                self.write(&Request::Command(*command), None)?;
                Ok(ControlFlow::Continue(()))
            }
            Conclusion::Stop(why) => {
                if let Some(why) = why {
                    self.say(why);
                }
                Ok(ControlFlow::Break(()))
            }
        }
    }

    /// Carries a request out, and tells of its events. The actor is `role` if the request is that
    /// role's reply, and otherwise whoever started the run.
    fn write(&mut self, request: &Request, role: Option<&str>) -> Result<()> {
        let actor = match role {
            Some(role) => Some(Actor::Agent(role.into())),
            None => self.writer.actor.clone(),
        };
        let writer = Writer { actor, channel: Channel::Worker, ..self.writer.clone() };
        let outcome = self.context.ledger.write(Some(&self.name), &writer, request)?;
        outcome.require_files()?;
        // `--expect` holds only for the first write, which moves the head.
        self.writer.expect = None;
        for event in &outcome.events {
            let Story { headline, details } = Story::of(event, &outcome.plan, &[]);
            self.say(&clip(&headline, 200));
            for detail in &details {
                self.say(&format!("  {}", clip(detail, 200)));
            }
        }
        self.last_write = Some(outcome);
        Ok(())
    }

    fn say(&self, line: &str) {
        self.spinners.say(line);
    }
}

fn interrupted() -> Error {
    Error::new(
        Code::Worker,
        "the run was interrupted, and its workers were ended",
        "Finished steps are kept; `planlog run` goes on from there.",
    )
}
