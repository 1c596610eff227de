//! Pausing and closing a plan.

use clap::Subcommand;
use planlog_ledger::Result;
use planlog_ledger::workflow;

use super::examples;
use crate::arguments::Text;
use crate::context::Context;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Put the plan on hold until `resume`
    #[command(after_help = examples!("pause --reason 'An outage comes first'"))]
    Pause {
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Give the plan up; its files and history stay
    #[command(after_help = examples!("abandon --reason 'The vendor now ships this'"))]
    Abandon {
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Text,
    },
    /// Put the plan away; its folder moves only when the name is wanted again
    #[command(after_help = examples!("archive -p login"))]
    Archive {
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Take up an archived, abandoned or complete plan again
    #[command(after_help = examples!("reopen -p login"))]
    Reopen,
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        use workflow::Command::{Abandon, Archive, Pause, Reopen};
        let command = match self {
            Self::Pause { reason } => Pause { reason: context.input.optional(reason)? },
            Self::Abandon { reason } => Abandon { reason: context.input.text(reason)? },
            Self::Archive { reason } => Archive { reason: context.input.optional(reason)? },
            Self::Reopen => Reopen,
        };
        context.write(command)
    }
}
