//! Starting a plan, or bringing one in.

use std::path::PathBuf;

use clap::{CommandFactory, Subcommand, ValueEnum};
use planlog_ledger::workflow::{Mode, Preference};
use planlog_ledger::{ImportReport, NewPlan, Result};

use super::examples;
use super::moves::Triage;
use crate::arguments::{Cli, Text, one_of};
use crate::context::Context;
use crate::views;

#[derive(Subcommand)]
#[command(defer = true)]
#[expect(clippy::large_enum_variant, reason = "clap cannot flatten a box that is optional")]
pub enum Command {
    /// Start a plan
    #[command(after_help = examples!(
        "new limits --from PLAN.md",
        "new login --summary 'Sign in with a token'",
        "new typo --summary 'Mend the greeting' --steps 1",
        "new login --challenge vanilla --parallel sequential",
        "new export --workflow design",
    ))]
    New {
        /// If an open plan has this name, it is resumed
        name: String,
        /// Take in a Markdown plan as a checklist; - for standard input
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// blueprint, checklist, delegation, design, brainstorm, dual-plan, phases, or one from planlog.toml [default: blueprint]
        #[arg(long, value_name = "W")]
        workflow: Option<String>,
        /// How the adversarial stages are run; fixed from now on [default: debate]
        #[arg(long, value_name = "MODE", value_parser = one_of::<Mode>(&Mode::WORDS[..3]))]
        challenge: Option<Mode>,
        /// How you would like the work carried out [default: auto, or sequential on Light]
        #[arg(long, value_name = "P", ignore_case = true)]
        parallel: Option<Execution>,
        /// What the plan is for, in a sentence
        #[arg(long, value_name = "TEXT")]
        summary: Option<Text>,
        #[command(flatten)]
        triage: Option<Triage>,
        /// If a finished plan has this name, archive it under another
        #[arg(long)]
        archive: bool,
        /// For dual-plan: 1 no debate, 2 one round, 3 several [default: 2]
        #[arg(long, value_name = "N")]
        debate_mode: Option<String>,
        /// For dual-plan: Kiln's own memory folder [default: .kiln/memory]
        #[arg(long, value_name = "DIR")]
        memory_dir: Option<PathBuf>,
    },
    /// Follow spec-kit, OpenSpec or Kiro plans, bring in hand-kept ones, or adopt later edits
    #[command(after_help = examples!(
        "import --dry-run",
        "import",
        "import specs/001-login",
        "import ../other-repo/.claude/plans/login",
    ))]
    Import {
        /// Plan folders, folders of plans, or a state.json to adopt [default: every usual folder]
        paths: Vec<PathBuf>,
        /// Change nothing; report each plan's progress, and where its files disagree
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a completion script for your shell
    #[command(after_help = examples!(
        "completions bash > ~/.local/share/bash-completion/completions/planlog",
    ))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = examples!("man > ~/.local/share/man/man1/planlog.1"))]
    Man,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Execution {
    Sequential,
    Parallel,
    Auto,
}

impl From<Execution> for Preference {
    fn from(execution: Execution) -> Self {
        match execution {
            Execution::Sequential => Self::Simplicity,
            Execution::Parallel => Self::Speed,
            Execution::Auto => Self::Auto,
        }
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::New {
                name,
                from,
                workflow,
                challenge,
                parallel,
                summary,
                triage,
                archive,
                debate_mode,
                memory_dir,
            } => {
                let summary = context.input.optional(summary)?;
                let memory_dir = memory_dir.map(|path| context.input.path(&path)).transpose()?;
                let new = NewPlan {
                    workflow,
                    from: from.map(|path| context.input.bytes(&path)).transpose()?,
                    mode: challenge,
                    preference: parallel.map(Preference::from),
                    summary,
                    triage: triage.map(|triage| triage.request(&context.input)).transpose()?,
                    archive,
                    debate_mode,
                    memory_dir,
                };
                let outcome = context.ledger.create(&name.parse()?, &context.writer()?, &new)?;
                context.show_outcome(&outcome)
            }
            Self::Import { paths, dry_run } => import(context, &paths, dry_run),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "planlog", &mut script);
                let script = String::from_utf8_lossy(&script);
                context.show(
                    || serde_json::json!({ "script": script }),
                    |screen, _| screen.file(script.as_bytes()),
                );
                Ok(())
            }
            Self::Man => {
                let page = crate::help::man::page();
                context.show(
                    || serde_json::json!({ "page": page }),
                    |screen, _| screen.file(page.as_bytes()),
                );
                Ok(())
            }
        }
    }
}

/// Shows what became of every plan, and then fails if any plan could not be imported.
fn import(context: &mut Context, paths: &[PathBuf], dry_run: bool) -> Result<()> {
    let writer = context.writer()?;
    let mut reports = context.ledger.import(context.plan.as_ref(), paths, &writer, dry_run)?;
    // A plan that was stored but left a file unwritten is shown as a failure too.
    for (_, report) in &mut reports {
        if let Ok(ImportReport { unwritten: Some(error), .. }) = report {
            *report = Err(error.clone());
        }
    }
    let failure = views::import::failure(&reports);
    context.show(
        || views::import::json(&reports, dry_run, failure.as_ref()),
        |screen, _| views::import::text(screen, &reports, dry_run),
    );
    failure.map_or(Ok(()), Err)
}
