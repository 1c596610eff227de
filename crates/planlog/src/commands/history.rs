//! Reading a plan's past, and going back into it.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use planlog_ledger::format::EventId;
use planlog_ledger::workflow::{self, Action, Code, list};
use planlog_ledger::{Error, Filter, Ledger, Moment, Reference, Result, Target};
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

/// Parses the start of an event type's name.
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
                let in_every_plan = all || (grep.is_some() && context.plan.is_none());
                let actors = context.actor_flag.iter().cloned().collect();
                let filter = Filter { types, actors, stage, period: dates.into(), text: grep };
                let search = Search { filter, limit: last.unwrap_or(usize::MAX) };
                let target = context.target(at);
                let rows = if in_every_plan {
                    search.across(&context.ledger, &Target { plan: None, ..target })?
                } else {
                    search.in_one_plan(&context.ledger, &target)?
                };
                context
                    .show(|| &rows, |screen, _| views::events::log(screen, &rows, in_every_plan));
                Ok(())
            }
            Self::Show { what, at } => {
                let moment = context.ledger.moment(&context.target(at))?;
                show(context, &moment, &what)
            }
            Self::Diff { before, after, lines } => diff(context, &before, after.as_deref(), lines),
            Self::Undo => context.write(workflow::Command::Undo),
            Self::Redo => context.write(workflow::Command::Redo),
            Self::Fork { name, at } => {
                let outcome =
                    context.ledger.fork(&context.target(at), &name.parse()?, &context.writer()?)?;
                context.show_outcome(&outcome)
            }
            Self::Replay { out, at } => replay(context, at, &out),
        }
    }
}

/// The events that `log` is asked for.
struct Search {
    filter: Filter,
    /// How many of the newest matches are wanted.
    limit: usize,
}

impl Search {
    fn in_one_plan(&self, ledger: &Ledger, target: &Target) -> Result<Vec<Row>> {
        let moment = match ledger.moment(target) {
            Ok(moment) => moment,
            // A plan whose folder is gone can still be read, among the deleted plans.
            Err(error)
                if error.code() == Code::NotFound
                    && target.plan.is_some()
                    && target.at.is_none() =>
            {
                return self.across(ledger, target);
            }
            Err(error) => return Err(error),
        };
        // A stage that the plan lacks is a mistake, and not a search with no match.
        if let Some(stage) = &self.filter.stage {
            moment.plan.position.named(stage)?;
        }
        Ok(self.newest_matches(&moment, &|_| true))
    }

    fn across(&self, ledger: &Ledger, target: &Target) -> Result<Vec<Row>> {
        let by_plan =
            ledger.map_plans(target, |moment, is_own| self.newest_matches(moment, is_own))?;
        let mut rows: Vec<_> = by_plan.into_iter().flatten().collect();
        rows.sort_by_key(Row::at);
        rows.drain(..rows.len().saturating_sub(self.limit));
        Ok(rows)
    }

    /// The rows are oldest first. `is_own` keeps an event that forks share from being listed twice.
    fn newest_matches(&self, moment: &Moment, is_own: &dyn Fn(EventId) -> bool) -> Vec<Row> {
        let matches = self.filter.select(moment).into_iter();
        let own = matches.filter(|&index| is_own(moment.events[index].id()));
        let mut rows: Vec<_> =
            own.rev().take(self.limit).map(|index| Row::new(moment, index)).collect();
        rows.reverse();
        rows
    }
}

/// Shows the event, decision or finding that `what` names, trying them in that order.
fn show(context: &mut Context, moment: &Moment, what: &str) -> Result<()> {
    let Moment { name, plan, events } = moment;
    let why_no_event = match what.parse::<Reference>() {
        Ok(reference) => {
            let row = Row::new(moment, reference.find(events)?);
            context.show(|| &row, |screen, _| views::events::event(screen, &row));
            return Ok(());
        }
        Err(problem) => problem,
    };
    if let Ok(id) = plan.find_decision(what) {
        let rows: Vec<_> =
            views::records::decisions(name, plan).filter(|row| row.id == id).collect();
        context.show(|| &rows[0], |screen, _| views::records::decision_list(screen, &rows));
        return Ok(());
    }
    let is_label = what.parse::<workflow::Label>().is_ok();
    let id = match plan.find_finding(what) {
        Ok(id) => id,
        Err(refusal) if refusal.code == Code::NotFound && !is_label => {
            let message =
                format!("`{what}` is no finding or decision of this plan, and {why_no_event}");
            let hint = format!("`{}` shows the events.", name.command("log"));
            return Err(Error::new(Code::NotFound, message, hint));
        }
        Err(refusal) => return Err(refusal.into()),
    };
    let row = views::records::findings(plan).find(|row| row.id == id).expect("it was found");
    context.show(|| &row, |screen, _| views::records::finding(screen, &row));
    Ok(())
}

fn diff(context: &mut Context, before: &str, after: Option<&str>, lines: bool) -> Result<()> {
    let before = diff_side(context, before)?;
    let after = match after {
        Some(after) => diff_side(context, after)?,
        None => Target::now(before.plan.clone()),
    };
    let comparison = context.ledger.diff(&before, &after)?;
    context.show(|| &comparison, |screen, _| views::comparison::text(screen, &comparison, lines));
    Ok(())
}

/// One side of a diff. A plan's name wins over a moment that is spelt the same.
fn diff_side(context: &Context, text: &str) -> Result<Target> {
    if let Ok(name) = text.parse() {
        let plan_now = Target::now(Some(name));
        if context.ledger.status(&plan_now).is_ok() {
            return Ok(plan_now);
        }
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

fn replay(context: &mut Context, at: At, out: &Path) -> Result<()> {
    let status = context.ledger.replay(&context.target(at), out)?;
    let events = status.summary.position.events;
    let line = format!("{} holds {} as it was after {events} events.", out.display(), status.name);
    context.show(
        || views::merged(views::status::json(&status), json!({ "out": out.to_string_lossy() })),
        |screen, _| screen.line(line),
    );
    Ok(())
}
