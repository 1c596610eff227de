//! Installing planlog in an agent host.

use std::env;
use std::path::PathBuf;

use clap::Subcommand;
use planlog_hosts::{Host, Outcome, Report, Setup};
use planlog_ledger::{Result, variable};
use serde_json::json;

use super::examples;
use crate::context::Context;
use crate::screen::{DIM, GOOD, Screen, WARN};
use crate::views::merged;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add planlog's server, hooks and instructions to an agent's settings in this project
    #[command(after_help = examples!("setup claude", "setup codex --dry-run", "setup gemini --remove"))]
    Setup {
        #[arg(ignore_case = true)]
        host: HostName,
        /// Take them out again
        #[arg(long)]
        remove: bool,
        /// Change nothing; report what would change
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum HostName {
    Claude,
    Codex,
    Cursor,
    Gemini,
}

impl From<HostName> for Host {
    fn from(name: HostName) -> Self {
        match name {
            HostName::Claude => Self::Claude,
            HostName::Codex => Self::Codex,
            HostName::Cursor => Self::Cursor,
            HostName::Gemini => Self::Gemini,
        }
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let Self::Setup { host, remove, dry_run } = self;
        let host = Host::from(host);
        let moved = host.folder_variable().and_then(variable).map(PathBuf::from);
        let setup = Setup {
            host,
            checkout: context.ledger.checkout(),
            store: &context.ledger.store_folder(),
            user_folder: moved.or_else(|| Some(env::home_dir()?.join(host.folder()))),
            search_path: env::var_os("PATH").unwrap_or_default(),
            dry_run,
        };
        let report = if remove { setup.remove() } else { setup.install() }?;
        let changed = report.files.iter().any(|file| file.outcome != Outcome::Unchanged);
        let closing = match (changed, remove) {
            (false, false) => "planlog is already set up.",
            (false, true) => "There was nothing to remove.",
            _ if dry_run => "Nothing was changed.",
            (true, false) => host.next_step(),
            (true, true) => "Removed. The plans are as they were.",
        };
        let head =
            json!({ "host": host, "remove": remove, "dry_run": dry_run, "changed": changed });
        context.show(
            || merged(head, json!(report)),
            |screen, _| {
                text(screen, &report, dry_run);
                screen.blank().line(closing);
            },
        )
    }
}

fn text(screen: &mut Screen, report: &Report, dry_run: bool) {
    let path_width = report.files.iter().map(|file| file.path.len()).max().unwrap_or(0);
    for file in &report.files {
        let (style, done, planned) = match file.outcome {
            Outcome::Created => (GOOD, "created", "would create"),
            Outcome::Updated => (GOOD, "updated", "would update"),
            Outcome::Deleted => (GOOD, "deleted", "would delete"),
            Outcome::Unchanged => (DIM, "unchanged", "unchanged"),
        };
        screen
            .styled(style, if dry_run { format!("{planned:<14}") } else { format!("{done:<11}") });
        screen.text(format!("{:<path_width$}  ", file.path)).styled(DIM, file.holds).end();
    }
    for warning in &report.warnings {
        screen.blank().styled(WARN, "warning: ").line(warning);
    }
    if !report.leftovers.is_empty() {
        screen.heading("These still write a plan's state files by hand");
        for leftover in &report.leftovers {
            screen.line(format!("  {}:{}  {}", leftover.path, leftover.line, leftover.writes));
        }
        screen
            .line("planlog generates those files and undoes such edits. Retire or rewrite these.");
    }
}
