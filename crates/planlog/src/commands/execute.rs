//! Carrying a plan out, unit by unit.

use clap::Subcommand;
use planlog_ledger::workflow::{self, Code, TakeOver, UnitCommand};
use planlog_ledger::{Error, Request, Result};

use super::examples;
use crate::arguments::{At, Text};
use crate::context::Context;
use crate::{run, views};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Hand work units out to workers, and take their results
    #[command(subcommand, after_help = examples!(
        "unit ready",
        "unit claim --actor agent:w1",
        "unit done W1 --check --actor agent:w1",
    ))]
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
    #[command(after_help = examples!(
        "unit claim --actor agent:w1",
        "unit claim W2 --take-over --reason 'w1 was killed'",
        "unit claim --take-over --older-than 900 --reason 'No sign of life'",
    ))]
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
                let (name, plan, other) = ledger.plan_beside_others(&context.target(at))?;
                let held = workflow::check_executing(&plan).err();
                if let Some(refusal) = held.clone().filter(|_| !all) {
                    return Err(Error::from(refusal).about(&name));
                }
                let rows =
                    views::units::rows(&workflow::Board::new(&plan, &other), all, held.is_some());
                return context.show(|| &rows, |screen, _| views::units::list(screen, &rows));
            }
            Verb::Claim { id, older_than, reason, .. } => {
                let take_over =
                    input.optional(reason)?.map(|reason| TakeOver { reason, older_than });
                let outcome =
                    ledger.claim(context.plan.as_ref(), &context.writer()?, id, take_over)?;
                outcome.require_files()?;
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
    let (unit, mut evidence) =
        context.ledger.evidence(context.plan.as_ref(), &context.writer()?, &id)?;
    let checked = check.then(|| run::check(&unit, context.ledger.checkout())).transpose()?;
    let (check, last_words) = checked.unzip();
    let failure = check.as_ref().and_then(|check| check.failure.clone());
    evidence.check = check;
    let command = workflow::Command::Unit(UnitCommand::Done { unit: id, evidence, note });
    let outcome = context.record(&Request::Command(command))?;
    let Some(failure) = failure else { return context.report(&outcome) };
    let message =
        format!("the check of {} failed: {failure}. {}", unit.id, last_words.unwrap_or_default());
    let hint = "That is recorded, and the claim is still yours. Mend the work and run this again, \
        or run `planlog unit fail ID --reason TEXT`.";
    Err(Error::new(Code::CheckFailed, message.trim_end(), hint).about(&outcome.status.name))
}
