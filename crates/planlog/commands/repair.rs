//! Checking and mending a plan's files.

use clap::Subcommand;
use planlog_ledger::Result;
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
    /// Write damaged or missing files again from the log; hand edits are kept aside
    #[command(after_help = examples!(
        "rebuild",
        "rebuild -p login   # also brings back a deleted folder",
    ))]
    Rebuild,
    /// Put back the recorded version of a file; what it holds now is kept aside
    #[command(after_help = examples!("restore spec.md", "restore spec.md --at rev:1"))]
    Restore {
        /// Its name in the plan's folder
        file: String,
        #[command(flatten)]
        at: At,
    },
    /// Show which worktree holds the plan's files, or move them to this one
    #[command(after_help = examples!("home", "home --here"))]
    Home {
        /// Make this worktree the plan's home
        #[arg(long)]
        here: bool,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (ledger, plan) = (&context.ledger, context.plan.as_ref());
        let found = match self {
            Self::Verify(trusted) => {
                Inspected::new(Job::Verify, ledger.verify(plan, &trusted.into())?)
            }
            Self::Rebuild => Inspected::new(Job::Rebuild, ledger.rebuild(plan)?),
            Self::Home { here } => {
                let (name, home) = ledger.home(plan, here)?;
                let json = || json!({ "plan": name, "home": home.to_string_lossy() });
                return context.show(json, |screen, _| {
                    screen.line(format!("{name} lives in {}.", home.display()))
                });
            }
            Self::Restore { file, at } => {
                let (name, changed) = ledger.restore(&context.target(at), &file)?;
                let said = if changed {
                    "is restored"
                } else {
                    "already is that version; `--at REF` puts back an earlier one"
                };
                let json = || json!({ "plan": name, "file": file, "changed": changed });
                return context.show(json, |screen, _| screen.line(format!("{file} {said}.")));
            }
        };
        context.show(|| found.json(), |screen, _| found.text(screen))?;
        found.failure.map_or(Ok(()), Err)
    }
}
