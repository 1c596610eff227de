//! The commands, in the groups that `--help` shows. Doc comments here are the help text.

pub mod agents;
pub mod audit;
pub mod execute;
pub mod history;
pub mod look;
mod mcp_access;
pub mod moves;
pub mod record;
pub mod repair;
pub mod setup;
pub mod shipyard;
pub mod start;
pub mod stop;

use clap::Subcommand;
use planlog_ledger::Result;

pub use mcp_access::McpAccess;

use crate::context::Context;

/// The examples at the end of a command's help.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => { concat!("Examples:" $(, "\n  planlog ", $line)+) };
}
pub(crate) use examples;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Look(look::Command),
    #[command(flatten)]
    Start(start::Command),
    #[command(flatten)]
    Move(moves::Command),
    #[command(flatten)]
    Record(record::Command),
    #[command(flatten)]
    Execute(execute::Command),
    #[command(flatten)]
    Stop(stop::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Shipyard(shipyard::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Audit(audit::Command),
    #[command(flatten)]
    Repair(repair::Command),
}

/// The commands of one of this module's files.
pub struct Group {
    /// The heading in the help. It is absent if the commands are listed with the previous group.
    pub title: Option<&'static str>,
    /// Whether the group has a command of this name.
    has: fn(&str) -> bool,
    /// Adds the group's commands to a parser.
    pub add: fn(clap::Command) -> clap::Command,
}

const fn group<T: Subcommand>(title: Option<&'static str>) -> Group {
    Group { title, has: T::has_subcommand, add: T::augment_subcommands }
}

/// The groups, in the order of the help.
pub const GROUPS: [Group; 12] = [
    group::<look::Command>(Some("Look")),
    group::<start::Command>(Some("Start")),
    group::<moves::Command>(Some("Move")),
    group::<record::Command>(Some("Record")),
    group::<execute::Command>(Some("Execute")),
    group::<stop::Command>(Some("Stop")),
    group::<agents::Command>(Some("Agents")),
    group::<setup::Command>(None),
    group::<shipyard::Command>(None),
    group::<history::Command>(Some("History")),
    group::<audit::Command>(Some("Audit")),
    group::<repair::Command>(Some("Repair")),
];

impl Command {
    /// The definition of one command.
    pub fn named(name: &str) -> Option<clap::Command> {
        let group = GROUPS.iter().find(|group| (group.has)(name))?;
        (group.add)(clap::Command::new("")).find_subcommand_mut(name).map(std::mem::take)
    }

    /// Whether the command, or a program that it starts, may use the terminal while it runs.
    pub fn uses_the_terminal(&self) -> bool {
        use agents::Command::{Hook, Mcp, Run};
        matches!(
            self,
            Self::Agents(Run { .. } | Mcp | Hook { .. })
                | Self::Look(look::Command::Report(crate::report::Options { watch: true, .. }))
                | Self::Audit(audit::Command::Seal { .. })
        )
    }

    /// The name of the plan that the command starts, if it starts a plan.
    pub fn new_plan(&self) -> Option<&str> {
        match self {
            Self::Start(start::Command::New { name, .. })
            | Self::History(history::Command::Fork { name, .. }) => Some(name),
            _ => None,
        }
    }

    /// Whether the command starts, resumes or moves a plan, which brings an agent's conversation
    /// under that plan's guard. Adding to a plan's records, or stopping it, does not.
    pub fn takes_up_plan(&self) -> bool {
        match self {
            Self::Stop(command) => matches!(command, stop::Command::Reopen),
            Self::Start(command) => matches!(command, start::Command::New { .. }),
            Self::Look(command) => matches!(command, look::Command::Resume),
            Self::Record(_)
            | Self::Audit(_)
            | Self::Repair(_)
            | Self::Setup(_)
            | Self::Shipyard(shipyard::Command::Shipyard(
                shipyard::Verb::StateRead { .. } | shipyard::Verb::Issues { .. },
            )) => false,
            Self::Agents(agents::Command::Run { .. })
            | Self::Execute(execute::Command::Unit(execute::Verb::Done { .. })) => true,
            Self::Move(_)
            | Self::Execute(_)
            | Self::Agents(_)
            | Self::Shipyard(_)
            | Self::History(_) => matches!(self.mcp_access(), McpAccess::Write | McpAccess::Answer),
        }
    }

    pub fn run(self, context: &mut Context) -> Result<()> {
        context.base_writer.takes_up_plan = self.takes_up_plan();
        match self {
            Self::Look(command) => command.run(context),
            Self::Start(command) => command.run(context),
            Self::Move(command) => command.run(context),
            Self::Record(command) => command.run(context),
            Self::Execute(command) => command.run(context),
            Self::Stop(command) => command.run(context),
            Self::Agents(command) => command.run(context),
            Self::Setup(command) => command.run(context),
            Self::Shipyard(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Repair(command) => command.run(context),
        }
    }
}
