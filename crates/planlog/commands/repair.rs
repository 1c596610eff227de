//! Checking and mending a plan's files.

use clap::Subcommand;
use planlog_ledger::Result;
use serde_json::json;

use super::examples;
use crate::arguments::At;
use crate::context::Context;
use crate::views::inspection::{Findings, Job};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check every hash, and every generated file against the log
    #[command(after_help = examples!("verify", "verify -p login --json"))]
    Verify,
    /// Write damaged or missing files again from the log; hand edits are kept aside
    #[command(after_help = examples!("rebuild", "rebuild -p login   # also brings back a deleted folder"))]
    Rebuild,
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
        let (ledger, plan) = (&context.ledger, context.plan.as_ref());
        let found = match self {
            Self::Verify => Findings::new(Job::Verify, ledger.verify(plan)?),
            Self::Rebuild => Findings::new(Job::Rebuild, ledger.rebuild(plan)?),
            Self::Restore { file, at } => {
                let (name, changed) = ledger.restore(&context.target(at), &file)?;
                let said = if changed { "is restored" } else { "already is that version" };
                let json = || json!({ "plan": name, "file": file, "changed": changed });
                return context.show(json, |screen, _| screen.line(format!("{file} {said}.")));
            }
        };
        context.show(|| found.json(), |screen, _| found.text(screen))?;
        found.failure.map_or(Ok(()), Err)
    }
}
