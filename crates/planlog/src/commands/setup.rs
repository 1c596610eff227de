//! Installing planlog in an agent host.

use std::env;
use std::path::PathBuf;

use clap::Subcommand;
use planlog_hosts::{Host, Setup};
use planlog_ledger::{Result, variable};

use super::examples;
use crate::arguments::one_of;
use crate::context::Context;
use crate::views;

/// Words that show a file of instructions to be about plans.
const PLAN_KEYWORDS: &[&str] = &[".claude/plans", "blueprint", "shipyard", "kiln"];

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add planlog's server, hooks and instructions to an agent's settings in this project
    #[command(after_help = examples!(
        "setup claude",
        "setup codex --dry-run",
        "setup gemini --remove",
    ))]
    Setup {
        /// The agent program
        #[arg(value_parser = one_of::<Host>(Host::WORDS))]
        host: Host,
        /// Take them out again
        #[arg(long)]
        remove: bool,
        /// Change nothing; report what would change
        #[arg(long)]
        dry_run: bool,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self::Setup { host, remove, dry_run } = self;
        let user_folder = match host.folder_variable().and_then(variable) {
            Some(folder) => Some(PathBuf::from(folder)),
            None => planlog_ledger::home_folder().map(|home| home.join(host.folder())),
        };
        let setup = Setup {
            host,
            checkout: context.ledger.checkout(),
            store: &context.ledger.store_folder(),
            user_folder,
            search_path: env::var_os("PATH").unwrap_or_default(),
            plan_keywords: PLAN_KEYWORDS,
            dry_run,
        };
        let report = if remove { setup.remove() } else { setup.install() }?;
        let done = views::setup::Done { host, remove, dry_run, report };
        context.show(|| done.json(), |screen, _| done.text(screen));
        Ok(())
    }
}
