//! Installing planlog in agent hosts, and checking that it works there.

use std::path::PathBuf;

use clap::Subcommand;
use planlog_hosts::{Host, Setup};
use planlog_ledger::workflow::{Code, list};
use planlog_ledger::{Error, Ledger, Result, home_folder, variable};
use serde_json::json;

use super::examples;
use crate::arguments::one_of;
use crate::context::Context;
use crate::views::setup::Done;
use crate::{doctor, views};

/// Words that show a file of instructions to be about plans.
const PLAN_KEYWORDS: &[&str] = &[".claude/plans", "blueprint", "shipyard", "kiln"];

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add planlog's server, hooks and instructions to an agent's settings in this project
    #[command(after_help = examples!(
        "setup",
        "setup codex --dry-run",
        "setup gemini --remove",
    ))]
    Setup {
        /// The agent program; `agents` is any other [default: those that the project uses]
        #[arg(value_parser = one_of::<Host>(Host::WORDS))]
        host: Option<Host>,
        /// Take them out again
        #[arg(long)]
        remove: bool,
        /// Change nothing; report what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the installation, the guard and the plans, and say how to mend each fault
    #[command(after_help = examples!("doctor", "doctor --json"))]
    Doctor,
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Setup { host: Some(host), remove, dry_run } => {
                let done = apply(&context.ledger, host, &[], remove, dry_run)?;
                context.show(|| done.json(), |screen, _| done.text(screen));
                Ok(())
            }
            Self::Setup { host: None, remove, dry_run } => apply_to_all(context, remove, dry_run),
            Self::Doctor => {
                let checkup = views::doctor::Checkup::new(doctor::examine(context));
                context.show(|| checkup.json(), |screen, _| checkup.text(screen));
                checkup.failure.map_or(Ok(()), Err)
            }
        }
    }
}

/// The installation for `host` in the ledger's checkout.
pub fn setup_for(ledger: &Ledger, host: Host) -> Setup<'_> {
    let moved = host.folder_variable().and_then(|(name, below)| {
        let mut folder = PathBuf::from(variable(name)?);
        folder.extend(below);
        Some(folder)
    });
    Setup {
        host,
        removed_too: Vec::new(),
        checkout: ledger.checkout(),
        store: ledger.store_folder(),
        user_folder: moved.or_else(|| Some(home_folder()?.join(host.folder()))),
        search_path: std::env::var_os("PATH").unwrap_or_default(),
        plan_keywords: PLAN_KEYWORDS,
        dry_run: false,
    }
}

/// Installs planlog for `host`, or removes it, as one of `all` the hosts that are being changed.
fn apply(ledger: &Ledger, host: Host, all: &[Host], remove: bool, dry_run: bool) -> Result<Done> {
    let setup = Setup { removed_too: all.into(), dry_run, ..setup_for(ledger, host) };
    let report = if remove { setup.remove() } else { setup.install() }?;
    Ok(Done { host, remove, dry_run, report })
}

fn apply_to_all(context: &mut Context, remove: bool, dry_run: bool) -> Result<()> {
    let ledger = &context.ledger;
    let mut hosts = Host::used_in(ledger.checkout());
    if remove {
        hosts.retain(|host| setup_for(ledger, *host).is_installed());
    } else if hosts.is_empty() {
        let hint = format!("Run `planlog setup HOST`, with one of {}.", list(Host::WORDS));
        return Err(Error::new(Code::NotFound, "this project has no agent's files yet", hint));
    }
    let each = |dry_run| -> Result<Vec<_>> {
        hosts.iter().map(|host| apply(ledger, *host, &hosts, remove, dry_run)).collect()
    };
    // The trial comes first, so that a file which cannot be parsed stops every host's setup.
    let trial = each(true)?;
    let all = if dry_run { trial } else { each(false)? };
    context.show(
        || {
            let hosts: Vec<_> = all.iter().map(Done::json).collect();
            json!({ "changed": all.iter().any(Done::is_change), "hosts": hosts })
        },
        |screen, _| views::setup::each_host(screen, &all),
    );
    Ok(())
}
