//! Reading a plan's past, and going back into it.

use std::path::PathBuf;

use clap::Subcommand;
use planlog_ledger::workflow::{self, Action, Code, list};
use planlog_ledger::{Error, Filter, Moment, Reference, Result, Target};
use serde_json::json;

use super::examples;
use crate::arguments::{At, Dates};
use crate::context::Context;
use crate::views;
use crate::views::events::Row;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a plan's events, oldest first, or search those of every plan
    #[command(after_help = examples!("log --last 10", "log --type finding --actor agent --stage challenge", "log --grep 'token store' --type decided"))]
    Log {
        /// Only events whose type starts so, such as decided, finding or skip
        #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = event_type)]
        types: Vec<String>,
        /// Only events from while the plan was at this stage
        #[arg(long)]
        stage: Option<String>,
        /// Only events that hold all these words; without -p, in every plan
        #[arg(long, alias = "search", value_name = "TEXT")]
        grep: Option<String>,
        /// Every plan, closed and deleted ones too
        #[arg(long)]
        all: bool,
        /// Only the newest N
        #[arg(short = 'n', long, value_name = "N")]
        last: Option<usize>,
        #[command(flatten)]
        dates: Dates,
        #[command(flatten)]
        at: At,
    },
    /// Show one event, finding or decision in full
    #[command(after_help = examples!("show 7", "show stage:specify", "show F2"))]
    Show {
        /// An event number, an id prefix, a time, rev:N or stage:NAME; or a label such as F2 or D1
        #[arg(value_name = "REF")]
        what: String,
        #[command(flatten)]
        at: At,
    },
    /// Compare two moments or two plans
    #[command(after_help = examples!("diff rev:1", "diff 4 9 --lines", "diff login login-b", "diff login@rev:1 login-b@12"))]
    Diff {
        /// A REF, a plan, or PLAN@REF
        #[arg(value_name = "A")]
        before: String,
        /// The same [default: A's plan as it is now]
        #[arg(value_name = "B")]
        after: Option<String>,
        /// Also show the spec's changes line by line
        #[arg(long)]
        lines: bool,
    },
    /// Take back the last action, by adding an event
    #[command(after_help = examples!("undo"))]
    Undo,
    /// Bring back what was undone last
    #[command(after_help = examples!("redo"))]
    Redo,
    /// Start a plan that shares this one's history up to some moment
    #[command(after_help = examples!("fork login-b --at rev:1 -p login"))]
    Fork {
        /// The new plan's name
        #[arg(value_name = "NEW")]
        name: String,
        #[command(flatten)]
        at: At,
    },
    /// Write the plan's folder as it stood at some moment
    #[command(after_help = examples!("replay --at 12 --out ../login-at-12"))]
    Replay {
        /// A new or empty folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        at: At,
    },
}

fn event_type(text: &str) -> Result<String, String> {
    let start =
        if text == "decision" { "decided".into() } else { text.to_lowercase().replace('-', "_") };
    let is_known = !start.is_empty() && Action::TYPES.iter().any(|known| known.starts_with(&start));
    if is_known { Ok(start) } else { Err(format!("the types are {}", list(Action::TYPES))) }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Log { types, stage, grep, all, last, dates, at } => {
                let everywhere = all || (grep.is_some() && context.plan.is_none());
                let actors = Vec::from_iter(context.actor_flag.clone());
                let filter = Filter { types, actors, stage, period: dates.into(), text: grep };
                log(context, context.target(at), &filter, everywhere, last)
            }
            Self::Show { what, at } => {
                let moment = context.ledger.moment(&context.target(at))?;
                show(context, &moment, &what)
            }
            Self::Diff { before, after, lines } => {
                let before = side(context, &before)?;
                let now = || Ok(Target::now(before.plan.clone()));
                let after = after.map_or_else(now, |after| side(context, &after))?;
                let comparison = context.ledger.diff(&before, &after)?;
                context.show(
                    || &comparison,
                    |screen, _| views::comparison::text(screen, &comparison, lines),
                )
            }
            Self::Undo => context.write(workflow::Command::Undo),
            Self::Redo => context.write(workflow::Command::Redo),
            Self::Fork { name, at } => {
                let outcome =
                    context.ledger.fork(&context.target(at), &name.parse()?, &context.writer()?)?;
                context.report(&outcome)
            }
            Self::Replay { out, at } => {
                let status = context.ledger.replay(&context.target(at), &out)?;
                let json = || {
                    views::merged(
                        views::status::json(&status),
                        json!({ "out": out.to_string_lossy() }),
                    )
                };
                let (name, events) = (&status.name, status.summary.position.events);
                context.show(json, |screen, _| {
                    screen.line(format!(
                        "{} holds {name} as it was after {events} events.",
                        out.display()
                    ))
                })
            }
        }
    }
}

fn log(
    context: &mut Context,
    mut target: Target,
    filter: &Filter,
    everywhere: bool,
    last: Option<usize>,
) -> Result<()> {
    let pick = |moment: &Moment, is_own: &dyn Fn(_) -> bool| {
        let chosen = filter
            .select(moment)
            .into_iter()
            .filter(|&index| is_own(moment.events[index].id()))
            .rev();
        let mut rows: Vec<_> =
            chosen.take(last.unwrap_or(usize::MAX)).map(|index| Row::new(moment, index)).collect();
        rows.reverse();
        rows
    };
    let moment = Some(&target).filter(|_| !everywhere).map(|target| context.ledger.moment(target));
    // A plan whose folder is gone can still be read.
    let is_gone = |error: &Error| {
        error.code() == Code::NotFound && target.plan.is_some() && target.at.is_none()
    };
    let mut rows;
    if moment.as_ref().is_none_or(|moment| moment.as_ref().is_err_and(is_gone)) {
        target.plan.take_if(|_| everywhere);
        rows = context.ledger.across(&target, pick)?.into_iter().flatten().collect::<Vec<_>>();
        rows.sort_by_key(Row::at);
        rows.drain(..rows.len().saturating_sub(last.unwrap_or(usize::MAX)));
    } else {
        let moment = moment.expect("it was looked for")?;
        filter.stage.iter().try_for_each(|stage| moment.plan.position.named(stage).map(drop))?;
        rows = pick(&moment, &|_| true);
    }
    context.show(|| &rows, |screen, _| views::events::log(screen, &rows, everywhere))
}

/// One side of a diff. A plan's name wins over a moment that is spelt the same.
fn side(context: &Context, text: &str) -> Result<Target> {
    let plan = |name: &str| {
        let target = Target::now(Some(name.parse().ok()?));
        context.ledger.status(&target).ok().and(target.plan)
    };
    if let Some(plan) = plan(text) {
        return Ok(Target::now(Some(plan)));
    }
    let (plan, at) = match text.rsplit_once('@') {
        Some((name, at)) => (Some(name.parse()?), at),
        None => (context.plan.clone(), text),
    };
    let at = at.parse::<Reference>().map_err(|problem| {
        let hint = "`planlog list --all` shows the plans, and `planlog log` the events.";
        Error::new(Code::NotFound, format!("`{text}` is no plan, and {problem}"), hint)
    })?;
    Ok(Target { plan, at: Some(at) })
}

fn show(context: &mut Context, moment: &Moment, what: &str) -> Result<()> {
    let (Moment { name, plan, events }, reference) = (moment, what.parse::<Reference>());
    if let Ok(reference) = &reference {
        let row = Row::new(moment, reference.find(events)?);
        return context.show(|| &row, |screen, _| views::events::event(screen, &row));
    }
    if let Ok(id) = plan.find_decision(what) {
        let rows: Vec<_> =
            views::records::decisions(name, plan).filter(|row| row.id == id).collect();
        return context.show(|| &rows[0], |screen, _| views::records::decision_list(screen, &rows));
    }
    let id = plan.find_finding(what).map_err(|refusal| match reference {
        Err(problem)
            if refusal.code == Code::NotFound && what.parse::<workflow::Label>().is_err() =>
        {
            let message = format!("`{what}` is no finding or decision of this plan, and {problem}");
            Error::new(
                Code::NotFound,
                message,
                format!("`{}` shows the events.", name.command("log")),
            )
        }
        _ => refusal.into(),
    })?;
    let row = views::records::findings(plan).find(|row| row.id == id).expect("it was found");
    context.show(|| &row, |screen, _| views::records::finding(screen, &row))
}
