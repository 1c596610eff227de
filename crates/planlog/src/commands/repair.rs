//! Checking and mending a plan's files.

use clap::Subcommand;
use planlog_ledger::{Remedies, Result};
use serde_json::json;

use super::examples;
use crate::arguments::{At, Trusted};
use crate::context::Context;
use crate::views::inspection::{Inspected, Job};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check every hash, and every generated file against the log
    #[command(after_help = examples!(
        "verify",
        "verify --since origin/main   # and that journals have only grown",
    ))]
    Verify(Trusted),
    /// Write damaged, missing or lost files again from the log; hand edits are kept aside
    #[command(after_help = examples!(
        "rebuild",
        "rebuild -p login   # also brings back a plan that git removed",
        "rebuild --accept-gaps",
    ))]
    Rebuild {
        /// Let lost events go, instead of bringing them back
        #[arg(long)]
        forget_lost: bool,
        /// Record that the plan goes on without the events that its journal lacks
        #[arg(long)]
        accept_gaps: bool,
    },
    /// Put back the recorded version of a file; what it holds now is kept aside
    #[command(after_help = examples!("restore spec.md", "restore spec.md --at rev:1"))]
    Restore {
        /// Its name in the plan's folder
        file: String,
        #[command(flatten)]
        at: At,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let ledger = &context.ledger;
        let plan = context.plan.as_ref();
        let found = match self {
            Self::Verify(trusted) => {
                Inspected::new(Job::Verify, ledger.verify(plan, &trusted.options(&context.input)?)?)
            }
            Self::Rebuild { forget_lost, accept_gaps } => {
                let remedies = Remedies { forget_lost, accept_gaps };
                Inspected::new(Job::Rebuild, ledger.rebuild(plan, remedies, &context.writer()?)?)
            }
            Self::Restore { file, at } => return restore(context, &file, at),
        };
        context.show(|| found.json(), |screen, _| found.text(screen));
        found.failure.map_or(Ok(()), Err)
    }
}

fn restore(context: &mut Context, file: &str, at: At) -> Result<()> {
    let (name, changed) = context.ledger.restore(&context.target(at), file)?;
    let said = if changed {
        "is restored"
    } else {
        "already is that version; `--at REF` puts back an earlier one"
    };
    context.show(
        || json!({ "plan": name, "file": file, "changed": changed }),
        |screen, _| screen.line(format!("{file} {said}.")),
    );
    Ok(())
}
