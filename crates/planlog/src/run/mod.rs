//! `run`: gives each step that is due to a worker, and records what comes back.
//!
//! It keeps no state of its own but the clock. After every reply it asks the ledger again what is
//! due, so a second `run` goes on where an interrupted one stopped.

mod check;
mod job;
mod spinners;

use std::collections::HashMap;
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

pub use check::check;

pub struct Options {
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
    running: HashMap<String, Running>,
    last: Option<Outcome>,
}

struct Running {
    assignment: Assignment,
    usage: Usage,
    spinner: ProgressBar,
}

pub fn run(context: &mut Context, options: Options) -> Result<()> {
    let status = context.status()?;
    let _lease = context.ledger.lease(&status)?;
    let pool = Pool::new().map_err(|error| {
        Error::new(Code::Io, format!("workers cannot be run: {error}"), "Try again.")
    })?;
    let writer = Writer { key: None, ..context.writer()? };
    let (name, spinners, running) = (status.name.clone(), Spinners::default(), HashMap::new());
    let mut runner = Runner { context, options, name, writer, pool, spinners, running, last: None };
    if status.summary.position.flow.habits().goes_on_by_itself
        && status.summary.state != State::Paused
    {
        runner.write(&Request::Command(Command::Resume), None)?;
    }
    while runner.stage()? {}
    let (last, name) = (runner.last.take(), runner.name.clone());
    drop(runner);
    context.plan = Some(name);
    let status = context.status()?;
    context.show(
        || views::status::json(&status),
        |screen, ledger| {
            views::outcome::signal(screen, None, &status, ledger);
            views::outcome::status(
                screen,
                ledger,
                &status,
                last.is_some_and(|last| last.enters_execution()),
            )
        },
    )
}

impl Runner<'_> {
    /// Does one stage's steps and completes it. It says whether there may be more to do.
    fn stage(&mut self) -> Result<bool> {
        let deadline = Instant::now() + self.options.stage_limit;
        let status = self.context.ledger.status(&Target::now(Some(self.name.clone())))?;
        let position = &status.summary.position;
        let Some(stage) = position.stage() else { return Ok(false) };
        if status.summary.is_at_review() {
            match self.options.review.take() {
                Some(choice) => self.write(&Request::Command(choice), None)?,
                None if stage.pass.reviewers.is_empty() => {
                    self.say("The reviewers are yours to choose; `planlog review` shows them.");
                    return Ok(false);
                }
                None => {}
            }
        }
        let mut failure = None;
        loop {
            let (now, assignments) = self.context.ledger.assignments(Some(&self.name))?;
            if now.summary.position.current != position.current && self.running.is_empty() {
                return failure.map_or(Ok(true), Err);
            }
            self.dispatch(&now, assignments, deadline, failure.is_none())?;
            match self.pool.wait().map_err(|_| interrupted())? {
                // The others of its round have been paid for, so they may finish first.
                Some(finished) => failure = failure.or(self.deliver(finished, deadline).err()),
                None => return failure.map_or_else(|| self.conclude(&now), Err),
            }
        }
    }

    /// Starts the steps that are due, and ends workers whose step no longer is.
    fn dispatch(
        &mut self,
        now: &PlanStatus,
        assignments: Vec<Assignment>,
        deadline: Instant,
        may_start: bool,
    ) -> Result<()> {
        if self.pool.is_interrupted() {
            return Err(interrupted());
        }
        // At a gate or in a pause no step is due, yet what is running may still be of use.
        let position = &now.summary.position;
        let steps = [position.steps(true), position.steps(false)];
        self.pool.keep(|role| steps.iter().flatten().any(|step| step.role == role));
        self.running.retain(|role, _| self.pool.is_running(role));
        for assignment in assignments.into_iter().filter(|_| may_start) {
            if !self.running.contains_key(&assignment.step.role) {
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
        let (role, worker) = (job.role.clone(), job.worker.name());
        let usage = Usage { worker: worker.into(), model: job.model.clone(), ..Usage::default() };
        if job.agent.is_some() {
            self.say(&format!("[PLUGIN] {role} dispatched"));
        }
        self.pool.start(job);
        let spinner = self.spinners.spinner(format!("{role} ({worker})"));
        self.running.insert(role, Running { assignment, usage, spinner });
        Ok(())
    }

    /// Records how a step ended. It fails if the run cannot go on after that.
    fn deliver(&mut self, finished: Finished, deadline: Instant) -> Result<()> {
        let Some(Running { assignment, mut usage, spinner }) = self.running.remove(&finished.role)
        else {
            return Ok(());
        };
        drop(spinner);
        let Assignment { step, pass, .. } = assignment;
        (usage.millis, usage.cost_usd) = (finished.millis(), finished.cost_usd);
        let result = finished.result.and_then(|Answer { reply, tokens }| {
            usage.tokens = tokens;
            text_of("it", &reply)
                .map(|_| reply)
                .map_err(|_| WorkerError::Failed("its reply is not text".into(), String::new()))
        });
        let failure = |fault: &WorkerError| Failure {
            timed_out: fault.is_timeout(),
            reason: fault.to_string(),
        };
        let delivery = Delivery {
            role: Some(step.role.clone()),
            reply: result.as_ref().cloned().map_err(failure),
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
        let (role, left) = (&step.role, deadline.saturating_duration_since(Instant::now()));
        let plan = &self.last.as_ref().expect("the failure was recorded").plan;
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
                let (said, run) = (clip(fault.last_words(), 400), self.name.command("run"));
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

    /// Ends a stage that has no step left for a worker. It says whether there may be more to do.
    fn conclude(&mut self, now: &PlanStatus) -> Result<bool> {
        let summary = &now.summary;
        if let Some(file) =
            now.due().output.filter(|_| summary.position.flow.habits().goes_on_by_itself)
        {
            let message = format!(
                "{} is missing or empty",
                self.context.ledger.display(&now.path_of(file.as_str()))
            );
            return Err(Error::new(Code::NotReady, message, "Write it, then run this again."));
        }
        match summary.conclusion() {
            Conclusion::Complete(command) => {
                self.write(&Request::Command(*command), None).map(|()| true)
            }
            Conclusion::Stop(why) => {
                why.into_iter().for_each(|why| self.say(why));
                Ok(false)
            }
        }
    }

    /// A role's reply is that role's event; everything else is the caller's.
    fn write(&mut self, request: &Request, role: Option<&str>) -> Result<()> {
        let actor = role.map(|role| Actor::Agent(role.into())).or(self.writer.actor.clone());
        let outcome = self.context.ledger.write(
            Some(&self.name),
            &Writer { actor, channel: Channel::Worker, ..self.writer.clone() },
            request,
        )?;
        outcome.require_files()?;
        self.writer.expect = None;
        for event in &outcome.events {
            let Story { headline, details } = Story::of(event, &outcome.plan, &[]);
            self.say(&clip(&headline, 200));
            details.iter().for_each(|detail| self.say(&format!("  {}", clip(detail, 200))));
        }
        self.last = Some(outcome);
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
