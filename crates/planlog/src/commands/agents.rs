//! Steps, workers, and the interfaces for agent hosts.

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use planlog_ledger::workflow::blueprint::review_choice;
use planlog_ledger::{Delivery, Request, Result};

use super::examples;
use crate::arguments::Text;
use crate::context::Context;
use crate::{hook, mcp, run, views};

/// A longer time limit could overflow when it is added to the clock.
const MAX_SECONDS: f64 = 1e8;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Send back the reply to the step that `next` gave
    #[command(after_help = examples!("submit reply.md", "submit - --role judge --complete < reply.md"))]
    Submit {
        /// The reply; - for standard input
        file: PathBuf,
        /// Whose reply it is [default: the first role that is due]
        #[arg(long)]
        role: Option<String>,
        /// If no work is then left in the stage, complete it with the confidence that the reply states
        #[arg(long)]
        complete: bool,
    },
    /// Have workers do the review stages, up to a gate or a stage that needs its author
    #[command(after_help = examples!(
        "run",
        "run --worker codex --review 1",
        "run --worker './my-model.sh' --step-timeout 60",
    ))]
    Run {
        /// claude, codex, or a shell command, for every role [default: from the settings]
        #[arg(long, value_name = "CMD")]
        worker: Option<String>,
        /// The limit for one step
        #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
        step_timeout: Duration,
        /// The limit for one stage
        #[arg(long, value_name = "SECONDS", default_value = "900", value_parser = seconds)]
        stage_timeout: Duration,
        /// The choice from the review stage's menu; without it, `run` stops there
        #[arg(long, value_name = "N", value_delimiter = ',')]
        review: Vec<usize>,
    },
    /// Show the review stage's menu, or choose from it
    #[command(after_help = examples!("review", "review 1,2"))]
    Review {
        /// The numbers of one or more options
        #[arg(value_name = "N", value_delimiter = ',')]
        options: Vec<usize>,
        /// Why, for the option that skips the stage
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Serve planlog to an agent host over MCP, on standard input and output
    #[command(after_help = examples!("mcp", "-C ../project mcp"))]
    Mcp,
    /// Answer an agent host's hook, given on standard input
    #[command(after_help = examples!("hook < payload.json", "hook --host codex < payload.json"))]
    Hook {
        /// Whose contract to follow
        #[arg(long, default_value = "claude")]
        host: hook::Host,
    },
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse::<f64>()
        && seconds < MAX_SECONDS
        && let Ok(duration) = Duration::try_from_secs_f64(seconds)
        && !duration.is_zero()
    {
        return Ok(duration);
    }
    Err("it is not a number of seconds above zero")
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Submit { file, role, complete } => {
                let reply = Ok(context.input.bytes(&file)?);
                let delivery = Box::new(Delivery { role, reply, usage: None, pass: None });
                if complete {
                    context.write_request(&Request::SubmitAndComplete(delivery))
                } else {
                    context.write_request(&Request::Submit(delivery))
                }
            }
            Self::Run { worker, step_timeout: step_limit, stage_timeout: stage_limit, review } => {
                let review = if review.is_empty() {
                    None
                } else {
                    Some(review_choice(&context.ledger.review_menu(), &review, None)?)
                };
                run::run(context, run::Options { worker, step_limit, stage_limit, review })
            }
            Self::Review { options, .. } if options.is_empty() => {
                let menu = context.ledger.review_menu();
                let status = context.status()?;
                context.show(|| &menu, |screen, _| views::next::menu(screen, &menu, &status.name));
                Ok(())
            }
            Self::Review { options, reason } => {
                let reason = context.input.optional(reason)?;
                context.write(review_choice(&context.ledger.review_menu(), &options, reason)?)
            }
            Self::Mcp => mcp::serve(context),
            Self::Hook { host } => hook::answer(context, host),
        }
    }
}
