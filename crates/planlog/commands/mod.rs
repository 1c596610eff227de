//! The commands, in the groups that `--help` shows. Doc comments here are the help text.

pub mod audit;
pub mod history;
pub mod look;
pub mod moves;
pub mod record;
pub mod repair;
pub mod start;
pub mod stop;

use clap::Subcommand;
use planlog_ledger::Result;

use crate::context::Context;

/// The examples at the end of a command's help.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => { concat!("Examples:" $(, "\n  planlog ", $line)+) };
}
pub(crate) use examples;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Look(look::Command),
    #[command(flatten)]
    Start(start::Command),
    #[command(flatten)]
    Move(moves::Command),
    #[command(flatten)]
    Record(record::Command),
    #[command(flatten)]
    Stop(stop::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Audit(audit::Command),
    #[command(flatten)]
    Repair(repair::Command),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Look(command) => command.run(context),
            Self::Start(command) => command.run(context),
            Self::Move(command) => command.run(context),
            Self::Record(command) => command.run(context),
            Self::Stop(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Repair(command) => command.run(context),
        }
    }
}
