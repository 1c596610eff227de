//! Reading a plan's past.

use clap::Subcommand;
use planlog_ledger::{Error, Moment, Reference, Result};
use planlog_workflow::Code;

use super::examples;
use crate::arguments::At;
use crate::context::Context;
use crate::views;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the events, oldest first
    #[command(after_help = examples!("log", "log --last 10 --json"))]
    Log {
        /// Only the newest N
        #[arg(short = 'n', long, value_name = "N")]
        last: Option<usize>,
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
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Log { last, at } => {
                let Moment { plan, events, .. } = context.ledger.moment(&context.target(at))?;
                let rows = views::events::rows(&events)
                    .skip(events.len().saturating_sub(last.unwrap_or(usize::MAX)));
                let rows: Vec<_> = rows.collect();
                context.show(|| &rows, |screen, _| views::events::log(screen, &plan, &rows))
            }
            Self::Show { what, at } => {
                let moment = context.ledger.moment(&context.target(at))?;
                show(context, &moment, &what)
            }
        }
    }
}

fn show(context: &mut Context, Moment { name, plan, events }: &Moment, what: &str) -> Result<()> {
    let reference = what.parse::<Reference>();
    if let Ok(reference) = &reference {
        let row = views::events::rows(events).nth(reference.find(events)?).expect("it was found");
        return context.show(|| &row, |screen, _| views::events::event(screen, plan, &row));
    }
    if let Ok(id) = plan.find_decision(what) {
        let rows: Vec<_> =
            views::records::decisions(name, plan).filter(|row| row.id == id).collect();
        return context.show(|| &rows[0], |screen, _| views::records::decision_list(screen, &rows));
    }
    let id = plan.find_finding(what).map_err(|refusal| match reference {
        Err(problem) if refusal.code == Code::NotFound => {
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
