//! What `planlog` shows with no arguments: the open plans, and the few commands of an ordinary day.

use planlog_ledger::Result;
use planlog_ledger::workflow::count;

use crate::context::Context;
use crate::screen::{BOLD, DIM, Screen};
use crate::views;

const MAX_PLANS: usize = 5;

/// Each is a command line and what it is for.
type Commands = &'static [(&'static str, &'static str)];

const TO_BEGIN: Commands = &[
    ("new NAME --from PLAN.md", "Take in a Markdown plan"),
    ("new NAME --summary TEXT", "Start a plan whose spec gets reviewed"),
    ("import --dry-run", "Find the plans that are here already"),
    ("setup", "Connect your coding agent"),
];
const EVERYDAY: Commands = &[
    ("status", "Show where a plan stands"),
    ("next", "Say what to do now"),
    ("unit done TASK", "Finish a task, and record its code"),
    ("decide TOPIC --chosen TEXT", "Record a decision, with its --reason"),
    ("why PATH:LINE", "Explain a line of code"),
    ("new NAME --from PLAN.md", "Take in another plan"),
];

pub fn show(context: &mut Context) -> Result<()> {
    let plans = context.ledger.list(None)?.into_iter();
    let (open, closed): (Vec<_>, Vec<_>) = plans.partition(planlog_ledger::PlanStatus::is_open);
    let screen = &mut context.screen;
    if open.is_empty() && closed.is_empty() {
        screen.line("There is no plan here yet.");
        list_commands(screen, TO_BEGIN);
        return Ok(());
    }
    let (shown, others) = open.split_at(open.len().min(MAX_PLANS));
    if shown.is_empty() {
        screen.line("No plan is open.");
    }
    views::status::plan_table(screen, shown, closed.len());
    if !others.is_empty() {
        let more = count(others.len(), "more open plan");
        screen.styled(DIM, format!("`planlog list` shows {more}.")).end();
    }
    list_commands(screen, EVERYDAY);
    Ok(())
}

fn list_commands(screen: &mut Screen, commands: Commands) {
    let commands = || commands.iter().chain(&[("--help", "List every command")]);
    let width = commands().map(|(line, _)| line.len()).max().unwrap_or_default();
    screen.blank();
    for (line, purpose) in commands() {
        screen.styled(BOLD, format!("  planlog {line:<width$}  ")).line(purpose);
    }
}
