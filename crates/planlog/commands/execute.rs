//! Carrying a plan out, unit by unit.

use std::time::Duration;

use clap::Subcommand;
use planlog_ledger::{Error, Request, Result};
use planlog_workers::{Fault, Job, Pool, Worker};
use planlog_workflow::{self as workflow, Check, Code, TakeOver, Unit, UnitCommand};

use super::examples;
use crate::arguments::{At, Text};
use crate::context::Context;
use crate::views;

/// For a verification command whose plan states no limit.
const CHECK_LIMIT_SECONDS: u32 = 600;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Hand work units out to workers, and take their results
    #[command(subcommand, after_help = examples!("unit ready", "unit claim --actor agent:w1", "unit done W1 --check --actor agent:w1"))]
    Unit(Verb),
}

#[derive(Subcommand)]
pub enum Verb {
    /// List the units that can be claimed now
    #[command(after_help = examples!("unit ready", "unit ready --all"))]
    Ready {
        /// Every unit, with its status and what it waits for
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        at: At,
    },
    /// Take a unit and print its brief; of several who try at once, one wins
    #[command(after_help = examples!("unit claim --actor agent:w1", "unit claim W2 --take-over --reason 'w1 was killed'", "unit claim --take-over --older-than 900 --reason 'No sign of life'"))]
    #[command(group = clap::ArgGroup::new("which").args(["id", "older_than"]).multiple(true))]
    Claim {
        /// The unit [default: the first that is ready]
        id: Option<String>,
        /// Take it from its holder
        #[arg(long, requires_all = ["reason", "which"])]
        take_over: bool,
        /// Take over only a claim that is at least this old; with no ID, any such claim
        #[arg(long, value_name = "SECONDS", requires = "take_over")]
        older_than: Option<u64>,
        /// Why the holder will not finish it
        #[arg(long, value_name = "TEXT", requires = "take_over")]
        reason: Option<Text>,
    },
    /// Finish a unit that you hold, recording the commit and the files changed
    #[command(after_help = examples!("unit done W1", "unit done W1 --check"))]
    Done {
        /// The unit
        id: String,
        /// First run the unit's verification command, which comes from the plan
        #[arg(long)]
        check: bool,
        /// What its reviewer or its dependents should know
        #[arg(long, value_name = "TEXT")]
        note: Option<Text>,
    },
    /// Give up on a unit that you hold; it is not handed out again unasked
    #[command(after_help = examples!("unit fail W1 --reason 'The API has no such call'"))]
    Fail {
        /// The unit
        id: String,
        /// What went wrong; its next worker reads this
        #[arg(long, value_name = "TEXT", default_value = "no reason given")]
        reason: Text,
    },
    /// Put a claimed or failed unit back for anyone to take
    #[command(after_help = examples!("unit release W1"))]
    Release {
        /// The unit
        id: String,
        /// Why; needed for another worker's claim
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self::Unit(verb) = self;
        let (ledger, input) = (&context.ledger, &context.input);
        let command = match verb {
            Verb::Ready { all, at } => {
                let (name, plan) = ledger.plan(&context.target(at))?;
                let held = workflow::check_executing(&plan).err();
                if let Some(refusal) = held.clone().filter(|_| !all) {
                    return Err(Error(refusal).about(&name));
                }
                let rows = views::units::rows(&plan, all, held.is_some());
                return context.show(|| &rows, |screen, _| views::units::list(screen, &rows));
            }
            Verb::Claim { id, older_than, reason, .. } => {
                let take_over =
                    input.optional(reason)?.map(|reason| TakeOver { reason, older_than });
                let outcome =
                    ledger.claim(context.plan.as_ref(), &context.writer()?, id, take_over)?;
                let brief = views::units::Brief::of(&outcome, ledger);
                return context.show(
                    || views::merged(views::outcome::json(&outcome), brief.json()),
                    |screen, _| brief.text(screen),
                );
            }
            Verb::Done { id, check, note } => {
                let note = input.optional(note)?;
                return done(context, id, check, note);
            }
            Verb::Fail { id, reason } => {
                UnitCommand::Fail { unit: id, reason: input.text(reason)? }
            }
            Verb::Release { id, reason } => {
                UnitCommand::Release { unit: id, reason: input.optional(reason)? }
            }
        };
        context.write(workflow::Command::Unit(command))
    }
}

fn done(context: &mut Context, id: String, check: bool, note: Option<String>) -> Result<()> {
    let (ledger, writer) = (&context.ledger, context.writer()?);
    let (unit, mut evidence) = ledger.evidence(context.plan.as_ref(), &writer, &id)?;
    let mut output = String::new();
    if check {
        evidence.check = Some(verify(context, &unit, &mut output)?);
    }
    let failure = evidence.check.as_ref().and_then(|check| check.failure.clone());
    let command = workflow::Command::Unit(UnitCommand::Done { unit: id, evidence, note });
    let outcome = ledger.write(context.plan.as_ref(), &writer, &Request::Command(command))?;
    let Some(failure) = failure else { return context.report(&outcome) };
    let message = format!("the check of {} failed: {failure}. {output}", unit.id);
    let hint = "That is recorded, and the claim is still yours. Mend the work and run this again, or run `planlog unit fail ID --reason TEXT`.";
    Err(Error::new(Code::CheckFailed, message.trim_end(), hint).about(&outcome.standing.name))
}

/// Runs a unit's verification command in this checkout. `output` gets its last words.
fn verify(context: &Context, unit: &Unit, output: &mut String) -> Result<Check> {
    let Some(verification) = &unit.verification else {
        let message = format!("{} has no verification command", unit.id);
        return Err(Error::new(Code::NotFound, message, "Run it again without `--check`."));
    };
    let limit =
        Duration::from_secs(verification.timeout_seconds.unwrap_or(CHECK_LIMIT_SECONDS).into());
    let unfinished = |why: String| {
        Error::new(
            Code::Worker,
            format!("the check was not run to its end: {why}"),
            "Nothing was recorded. Try again.",
        )
    };
    let mut pool = Pool::new().map_err(|error| unfinished(error.to_string()))?;
    let (role, model, agent, prompt) = Default::default();
    let (worker, directory) =
        (Worker::Check(verification.command.clone()), Some(context.ledger.checkout().into()));
    pool.start(Job { worker, model, role, agent, prompt, directory, limit });
    let finished =
        pool.wait().ok().flatten().ok_or_else(|| unfinished("it was interrupted".into()))?;
    if let Err(Fault::Failed(_, said)) = &finished.result {
        output.clone_from(said);
    }
    Ok(Check {
        command: verification.command.clone(),
        failure: finished.result.err().map(|fault| fault.to_string()),
        millis: finished.elapsed.as_millis().try_into().unwrap_or(u64::MAX),
    })
}
