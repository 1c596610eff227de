//! `run`: gives each step that is due to a worker, and records what comes back.
//!
//! It keeps no state of its own but the clock. After every reply it asks the ledger again what is
//! due, so a second `run` goes on where an interrupted one stopped.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use planlog_format::{Actor, Channel};
use planlog_ledger::{
    Assignment, Delivery, Error, Outcome, PlanName, Request, Result, Standing, Writer, text_of,
};
use planlog_render::Story;
use planlog_render::text::for_terminal;
use planlog_workers::{Answer, Fault, Finished, Job, Pool, Worker};
use planlog_workflow::{
    Code, Command, Confidence, Due, Failure, Mode, Next, OUTSIDER, Purpose, State, Usage, clip,
};

use crate::context::Context;

const PROBE_LIMIT: Duration = Duration::from_secs(10);
/// With less than this left after a timeout, a lone reviewer is not worth starting.
const LEAST_FOR_FALLBACK: Duration = Duration::from_secs(120);
const OUT_OF_TIME: &str = "timeout, no adversarial review completed";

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
    progress: MultiProgress,
    running: HashMap<String, Running>,
    last: Option<Outcome>,
}

struct Running {
    assignment: Assignment,
    usage: Usage,
    spinner: ProgressBar,
}

pub fn run(context: &mut Context, options: Options) -> Result<()> {
    let standing = context.standing()?;
    let _lease = context.ledger.lease(&standing)?;
    let pool = Pool::new().map_err(|error| {
        Error::new(Code::Io, format!("workers cannot be run: {error}"), "Try again.")
    })?;
    let writer = Writer { key: None, ..context.writer()? };
    let (name, progress, running) = (standing.name.clone(), MultiProgress::new(), HashMap::new());
    let mut runner = Runner { context, options, name, writer, pool, progress, running, last: None };
    if standing.summary.position.kiln.is_some() && standing.summary.state != State::Paused {
        runner.write(&Request::Command(Command::Resume), None)?;
    }
    while runner.stage()? {}
    let (last, name) = (runner.last.take(), runner.name.clone());
    drop(runner);
    context.plan = Some(name);
    let standing = context.standing()?;
    context.show(
        || crate::views::status::json(&standing),
        |screen, ledger| {
            crate::views::outcome::signal(screen, None, &standing, ledger);
            crate::views::outcome::standing(
                screen,
                ledger,
                &standing,
                last.is_some_and(|last| last.enters_execution()),
            )
        },
    )
}

impl Runner<'_> {
    /// Does one stage's steps and completes it. It says whether there may be more to do.
    fn stage(&mut self) -> Result<bool> {
        let deadline = Instant::now() + self.options.stage_limit;
        let (standing, _) = self.context.ledger.assignments(Some(&self.name))?;
        let (position, due) = (&standing.summary.position, Next::of(&standing.summary, false).due);
        let Some(stage) = position.stage() else { return Ok(false) };
        if stage.def.purpose == Purpose::Review && due == Due::Review {
            match self.options.review.take() {
                Some(choice) => self.write(&Request::Command(choice), None)?,
                None if stage.pass.reviewers.is_empty() => {
                    return self
                        .stop("The reviewers are yours to choose; `planlog review` shows them.");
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
        now: &Standing,
        assignments: Vec<Assignment>,
        deadline: Instant,
        may_start: bool,
    ) -> Result<()> {
        if self.pool.is_interrupted() {
            return Err(interrupted());
        }
        // At a gate or in a pause no step is due, yet what is running may still be of use.
        let position = &now.summary.position;
        self.pool.keep(|role| {
            position.steps(true).iter().chain(&position.steps(false)).any(|step| step.role == role)
        });
        self.running.retain(|role, running| {
            let is_live = self.pool.is_running(role);
            if !is_live {
                running.spinner.finish_and_clear();
            }
            is_live
        });
        for assignment in assignments.into_iter().filter(|_| may_start) {
            let step = &assignment.step;
            if self.running.contains_key(&step.role) {
                continue;
            }
            let choice = self.context.ledger.worker_for(&step.role)?;
            let usual =
                choice.worker().unwrap_or(if [OUTSIDER, "planner-b"].contains(&&*step.role) {
                    "codex"
                } else {
                    "claude"
                });
            let worker = Worker::from(self.options.worker.as_deref().unwrap_or(
                if step.plugin().is_some() && usual == "codex" { "claude" } else { usual },
            ));
            let model = choice
                .model
                .clone()
                .filter(|_| worker == usual.into() || matches!(worker, Worker::Shell(_)));
            let limit = if step.is_probe() { PROBE_LIMIT } else { Duration::MAX };
            let agent = step.plugin().map(|plugin| {
                if step.is_probe() { format!("{plugin}:code-reviewer") } else { step.role.clone() }
            });
            let usage =
                Usage { worker: worker.name().into(), model: model.clone(), ..Usage::default() };
            if step.plugin().is_some() {
                self.say(&format!("[PLUGIN] {} dispatched", step.role));
            }
            self.pool.start(Job {
                worker,
                model,
                role: step.role.clone(),
                agent,
                prompt: assignment.prompt.clone(),
                directory: (!step.blind).then(|| self.context.ledger.checkout().into()),
                limit: limit
                    .min(self.options.step_limit)
                    .min(deadline.saturating_duration_since(Instant::now())),
            });
            let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}")
                .expect("the template is valid");
            let spinner = self.progress.add(
                ProgressBar::new_spinner()
                    .with_style(style)
                    .with_message(format!("{} ({})", step.role, usage.worker)),
            );
            spinner.enable_steady_tick(Duration::from_millis(120));
            self.running.insert(step.role.clone(), Running { assignment, usage, spinner });
        }
        Ok(())
    }

    /// Records how a step ended. It fails if the run cannot go on after that.
    fn deliver(
        &mut self,
        Finished { role, elapsed, cost_usd, result }: Finished,
        deadline: Instant,
    ) -> Result<()> {
        let Some(Running { assignment: Assignment { step, pass, .. }, mut usage, spinner }) =
            self.running.remove(&role)
        else {
            return Ok(());
        };
        spinner.finish_and_clear();
        usage.millis = elapsed.as_millis().try_into().unwrap_or(u64::MAX);
        usage.cost_usd = cost_usd;
        let result = result.and_then(|Answer { reply, tokens }| {
            usage.tokens = tokens;
            text_of("it", &reply)
                .map(|_| reply)
                .map_err(|_| Fault::Failed("its reply is not text".into(), String::new()))
        });
        let timed_out = matches!(result, Err(Fault::TimedOut(_)));
        let reply = result
            .as_ref()
            .map(Vec::clone)
            .map_err(|fault| Failure { timed_out, reason: fault.to_string() });
        let delivery =
            Delivery { role: Some(role.clone()), reply, usage: Some(usage), pass: Some(pass) };
        if let Err(error) = self.write(&Request::Submit(Box::new(delivery)), Some(&role)) {
            let Ok(reply) = &result else { return Err(error) };
            let kept =
                self.context.ledger.display(&self.context.ledger.keep_reply(&self.name, reply)?);
            self.say(&format!("The reply of {role} is kept as {kept}."));
            let submit = self.name.command(&format!("submit {kept} --role {role}"));
            let hint = match error.0.code {
                Code::Moved | Code::WrongStage => return Err(error),
                Code::Credential => format!(
                    "Take it out of that file, or add `--not-a-secret`, and run `{submit}`."
                ),
                _ => format!("{} Then `{submit}` records the reply.", error.0.hint),
            };
            return Err(Error::new(error.0.code, error.0.message, hint));
        }
        let Err(fault) = result else { return Ok(()) };
        // A dual plan's own rules retry, go on or block. Only its validator cannot be done without.
        if self.last.as_ref().is_some_and(|last| last.plan.kiln.is_some()) && role != "validator" {
            return Ok(());
        }
        if let Some(plugin) = step.plugin() {
            let stage = self.last.as_ref().and_then(|last| last.plan.position.stage());
            let given_up = stage.is_some_and(|stage| stage.pass.has_given_up_on(plugin));
            self.say(&format!(
                "[PLUGIN] {role}: {fault}; {}",
                if given_up { "leaving out the rest of its agents" } else { "going on without it" }
            ));
            return Ok(());
        }
        if timed_out
            && step.mode.is_some()
            && deadline.saturating_duration_since(Instant::now()) < LEAST_FOR_FALLBACK
        {
            let skip = Command::Skip {
                stage: None,
                reason: OUT_OF_TIME.into(),
                confidence: Some(Confidence::OUT_OF_TIME),
            };
            return self.write(&Request::Command(skip), None);
        }
        if timed_out && step.mode.is_some_and(|mode| mode != Mode::Vanilla) {
            self.say("The finished rounds are kept, and one reviewer takes over.");
            return Ok(());
        }
        let said =
            if let Fault::Failed(_, said) = &fault { clip(said, 400) } else { String::new() };
        let hint = format!(
            "Finished steps are kept. Check the worker, then run `{}` again.",
            self.name.command("run")
        );
        Err(Error::new(
            Code::Worker,
            format!("the worker for {role} failed: {fault}. {said}").trim_end(),
            hint,
        ))
    }

    /// Completes a stage whose steps are done, with the confidence that its last role stated.
    fn conclude(&mut self, now: &Standing) -> Result<bool> {
        let summary = &now.summary;
        if let Some(file) =
            self.context.ledger.next(now)?.output.filter(|_| summary.position.kiln.is_some())
        {
            let message = format!(
                "{} is missing or empty",
                self.context.ledger.display(&now.path_of(file.as_str()))
            );
            return Err(Error::new(Code::NotReady, message, "Write it, then run this again."));
        }
        if Next::of(summary, false).due == Due::Review {
            return self.stop("No reviewer answered. `planlog review` shows the choices.");
        }
        let stage =
            summary.position.stage().filter(|_| Next::of(summary, false).due == Due::Complete);
        let Some(stage) = stage else { return Ok(false) };
        let confidence = stage.pass.stated_confidence();
        if (confidence.is_none() && summary.position.is_blueprint()) || stage.pass.turns.is_empty()
        {
            return self.stop("No confidence was stated, so the stage is yours to complete.");
        }
        let complete = Command::Complete {
            stage: Some(stage.def.key.to_string()),
            confidence,
            note: None,
            carry: None,
        };
        self.write(&Request::Command(complete), None).map(|()| true)
    }

    /// A role's reply is that role's event; everything else is the caller's.
    fn write(&mut self, request: &Request, role: Option<&str>) -> Result<()> {
        let actor = role.map(|role| Actor::Agent(role.into())).or(self.writer.actor.clone());
        let outcome = self.context.ledger.write(
            Some(&self.name),
            &Writer { actor, channel: Channel::Worker, ..self.writer.clone() },
            request,
        )?;
        self.writer.expect = None;
        for event in &outcome.events {
            let Story { headline, details } = Story::of(event, &outcome.plan, &[]);
            self.say(&clip(&headline, 200));
            details.iter().for_each(|detail| self.say(&format!("  {}", clip(detail, 200))));
        }
        self.last = Some(outcome);
        Ok(())
    }

    fn stop(&self, why: &str) -> Result<bool> {
        self.say(why);
        Ok(false)
    }

    fn say(&self, line: &str) {
        use std::io::Write;
        let _ = self.progress.suspend(|| writeln!(std::io::stderr(), "{}", for_terminal(line)));
    }
}

fn interrupted() -> Error {
    Error::new(
        Code::Worker,
        "the run was interrupted, and its workers were ended",
        "Finished steps are kept; `planlog run` goes on from there.",
    )
}
