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
    /// Finish a unit that you hold, recording what it changed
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
        /// Why it is finished although its last check failed
        #[arg(long, value_name = "TEXT", conflicts_with = "check")]
        reason: Option<Text>,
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
        match verb {
            Verb::Ready { all, at } => list_units(context, all, at),
            Verb::Claim { id, older_than, reason, .. } => {
                // clap takes `--reason` only with `--take-over`, and the other way round.
                let reason = context.input.optional(reason)?;
                claim(context, id, reason.map(|reason| TakeOver { reason, older_than }))
            }
            Verb::Done { id, check, note, reason } => {
                let note = context.input.optional(note)?;
                let reason = context.input.optional(reason)?;
                finish_unit(context, id, check, note, reason)
            }
            Verb::Fail { id, reason } => {
                let reason = context.input.text(reason)?;
                context.write(workflow::Command::Unit(UnitCommand::Fail { unit: id, reason }))
            }
            Verb::Release { id, reason } => {
                let reason = context.input.optional(reason)?;
                context.write(workflow::Command::Unit(UnitCommand::Release { unit: id, reason }))
            }
        }
    }
}

fn list_units(context: &mut Context, all: bool, at: At) -> Result<()> {
    let (name, plan, other_work) = context.ledger.plan_beside_others(&context.target(at))?;
    let can_claim = match workflow::check_executing(&plan) {
        Ok(()) => true,
        Err(_) if all => false,
        Err(refusal) => return Err(Error::from(refusal).about(&name)),
    };
    let mut rows = views::units::rows(&workflow::Board::new(&plan, &other_work), can_claim);
    if !all {
        rows.retain(|row| row.ready);
    }
    context.show(|| &rows, |screen, _| views::units::table(screen, &rows));
    Ok(())
}

fn claim(context: &mut Context, id: Option<String>, take_over: Option<TakeOver>) -> Result<()> {
    let outcome = context.ledger.claim(context.plan.as_ref(), &context.writer()?, id, take_over)?;
    outcome.require_files()?;
    let channel = context.base_writer.channel;
    let brief = views::units::Brief::of(&outcome, &context.ledger, channel);
    context.show(
        || views::merged(views::outcome::json(&outcome), brief.json()),
        |screen, _| brief.text(screen),
    );
    Ok(())
}

/// A check that fails is recorded too, and then makes the command fail.
fn finish_unit(
    context: &mut Context,
    id: String,
    check: bool,
    note: Option<String>,
    reason: Option<String>,
) -> Result<()> {
    let (unit, mut evidence) =
        context.ledger.evidence(context.plan.as_ref(), &context.writer()?, &id)?;
    let mut failure_message = None;
    evidence.check = if check {
        let run::Checked { check, last_words } = run::check(&unit, context.ledger.checkout())?;
        if let Some(failure) = &check.failure {
            failure_message =
                Some(format!("the check of {} failed: {failure}. {last_words}", unit.id));
        }
        Some(check)
    } else {
        None
    };
    let evidence = Box::new(evidence);
    let command = workflow::Command::Unit(UnitCommand::Done { unit: id, evidence, note, reason });
    let outcome = context.write_without_showing(&Request::Command(command))?;
    let Some(message) = failure_message else { return context.show_outcome(&outcome) };
    let hint = "That is recorded, and the claim is still yours. Mend the work and run this again, \
        or run `planlog unit fail ID --reason TEXT`.";
    Err(Error::new(Code::CheckFailed, message.trim_end(), hint).about(&outcome.status.name))
}
