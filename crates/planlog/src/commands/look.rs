//! The everyday reads.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use planlog_ledger::format::Timestamp;
use planlog_ledger::workflow;
use planlog_ledger::{Graph, Moment, Period, PlanStatus, Request, Result};
use serde_json::json;

use super::examples;
use crate::arguments::{At, Dates};
use crate::context::Context;
use crate::views;
use crate::views::next::Guidance;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show where the plan stands: its stages, or its open tasks
    #[command(after_help = examples!("status", "status -p login --at rev:1 --json"))]
    Status(At),
    /// Say what to do now, and the command that records it
    #[command(after_help = examples!("next", "next --json"))]
    Next(At),
    /// Take a plan up again: a short brief, and the end of a pause
    #[command(after_help = examples!("resume -p login"))]
    Resume,
    /// List the open plans, most recently active first
    #[command(after_help = examples!("list", "list --all --json"))]
    List {
        /// Include complete, abandoned and archived plans
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        at: At,
    },
    /// Print a document or a generated file as the log has it
    #[command(after_help = examples!("cat spec.md --at rev:1", "cat state.json --original"))]
    Cat {
        /// Its name in the plan's folder
        file: String,
        /// The hand-kept file that an import replaced
        #[arg(long)]
        original: bool,
        #[command(flatten)]
        at: At,
    },
    /// Show work units as batches, with the critical path and any problems
    #[command(after_help = examples!(
        "graph",
        "graph task-graph.json --json",
        "graph design.md --mermaid",
    ))]
    Graph {
        /// A spec, delegation plan, design or JSON graph to read instead; needs no ledger
        #[arg(conflicts_with = "at")]
        file: Option<PathBuf>,
        /// Print a Mermaid flowchart
        #[arg(long)]
        mermaid: bool,
        #[command(flatten)]
        at: At,
    },
    /// Write a plan's whole story as one HTML file, or a pull request's description
    #[command(after_help = examples!(
        "report --out plan.html -p login",
        "report --out plans.html --watch",
        "report --out pr.md",
        "report --format markdown --since origin/main",
    ))]
    Report(crate::report::Options),
    /// List the decisions of every plan, closed and deleted ones too
    #[command(after_help = examples!(
        "decisions -p login",
        "decisions --from 2027-01-01 --to 2027-01-31",
    ))]
    Decisions {
        #[command(flatten)]
        dates: Dates,
        #[command(flatten)]
        at: At,
    },
    /// List path overrides, HALT overrides and skipped stages, across plans
    #[command(after_help = examples!("overrides", "overrides --days 90"))]
    Overrides {
        /// How far back to look
        #[arg(long, value_name = "N", default_value = "30")]
        days: i64,
        /// Look back without limit, and include what has no date
        #[arg(long, conflicts_with = "days")]
        all: bool,
        #[command(flatten)]
        at: At,
    },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let ledger = &context.ledger;
        match self {
            Self::Status(at) => {
                let status = ledger.status(&context.target(at))?;
                show_status(context, &status)?;
            }
            Self::Next(at) => {
                let status = ledger.status(&context.target(at))?;
                show_next(context, &status)?;
            }
            Self::Resume => resume(context)?,
            Self::List { all, at } => {
                let plans = ledger.list(at.at.as_ref())?.into_iter();
                let (shown, hidden): (Vec<_>, Vec<_>) =
                    plans.partition(|plan| all || plan.is_open());
                let json = || shown.iter().map(views::status::json).collect::<Vec<_>>();
                context.show(json, |screen, _| {
                    views::status::plan_table(screen, &shown, hidden.len());
                });
            }
            Self::Cat { file, original, at } => {
                let bytes = ledger.cat(&context.target(at), &file, original)?;
                let json = || json!({ "file": file, "content": String::from_utf8_lossy(&bytes) });
                context.show(json, |screen, _| screen.file(&bytes));
            }
            Self::Graph { file, mermaid, at } => graph(context, file.as_deref(), mermaid, at)?,
            Self::Report(options) => options.run(context)?,
            Self::Decisions { dates, at } => decisions(context, &dates.into(), at)?,
            Self::Overrides { days, all, at } => {
                let is_recent = |date: Timestamp| Timestamp::now().days_since(date) < days;
                let rows = ledger.overrides(&context.target(at))?.into_iter();
                let (shown, hidden): (Vec<_>, Vec<_>) =
                    rows.partition(|row| all || row.date.is_some_and(is_recent));
                context.show(
                    || &shown,
                    |screen, _| views::records::overrides(screen, &shown, hidden.len()),
                );
            }
        }
        Ok(())
    }
}

fn show_status(context: &mut Context, status: &PlanStatus) -> Result<()> {
    if context.json {
        context.screen.json(&views::status::json(status));
        return Ok(());
    }
    views::status::text(&mut context.screen, status);
    Guidance::of(&context.ledger, status, &context.writer()?)?.line(context.screen.blank());
    Ok(())
}

fn show_next(context: &mut Context, status: &PlanStatus) -> Result<()> {
    let step = Guidance::of(&context.ledger, status, &context.writer()?)?.whole()?;
    if context.json {
        context.screen.json(&views::merged(views::status::fixed_keys(status), step.json()));
    } else {
        step.text(&mut context.screen, false);
    }
    Ok(())
}

fn resume(context: &mut Context) -> Result<()> {
    let outcome = context.write_without_showing(&Request::Command(workflow::Command::Resume))?;
    let status = &outcome.status;
    let brief = Guidance::of(&context.ledger, status, &context.writer()?)?.brief();
    context.show(
        || views::merged(views::status::fixed_keys(status), json!({ "brief": brief })),
        |screen, _| screen.file(brief.as_bytes()),
    );
    Ok(())
}

/// Shows the work graph in `file`, or else the plan's own graph.
fn graph(context: &mut Context, file: Option<&Path>, mermaid: bool, at: At) -> Result<()> {
    let read = if let Some(file) = file {
        Graph::of_file(&file.to_string_lossy(), &context.input.bytes(file)?)?
    } else {
        context.ledger.graph(&context.target(at))?
    };
    let graph = match read {
        Ok(graph) => graph,
        Err(invalid) => {
            // As text, only the error is shown.
            context.show(|| views::graph::invalid_json(&invalid), |_, _| {});
            return Err(invalid.error());
        }
    };
    let draw = if mermaid { views::graph::mermaid } else { views::graph::text };
    context.show(|| views::graph::json(&graph, mermaid), |screen, _| draw(screen, &graph));
    Ok(())
}

fn decisions(context: &mut Context, period: &Period, at: At) -> Result<()> {
    let by_plan =
        context.ledger.map_plans(&context.target(at), |Moment { name, plan, .. }, is_own| {
            let rows = views::records::decisions(name, plan);
            rows.filter(|row| is_own(row.id.event) && period.holds(row.decision.at))
                .collect::<Vec<_>>()
        })?;
    let mut rows: Vec<_> = by_plan.into_iter().flatten().collect();
    rows.sort_by_key(|row| row.decision.at);
    context.show(|| &rows, |screen, _| views::records::decision_list(screen, &rows));
    Ok(())
}
