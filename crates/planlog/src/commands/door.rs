//! Which commands the MCP server offers, and through which tool. A command that is not named here
//! is for the terminal only.

use super::agents::Command as Agents;
use super::audit::Command as Audit;
use super::history::Command as History;
use super::repair::Command as Repair;
use super::{Command, execute, look, moves, record, shipyard, start};

#[derive(Clone, Copy, PartialEq)]
pub enum Door {
    Read,
    Write,
    Answer,
    /// It starts programs, uses keys, destroys text, or reaches outside the plan's folder.
    TerminalOnly,
}

impl Command {
    pub fn door(&self) -> Door {
        match self {
            Self::Shipyard(shipyard::Command::Shipyard(verb)) => verb.door(),
            Self::Move(moves::Command::Answer { .. }) => Door::Answer,
            Self::Move(moves::Command::Roster { changes }) if changes.is_empty() => Door::Read,
            Self::Execute(execute::Command::Unit(verb)) => match verb {
                execute::Verb::Ready { .. } => Door::Read,
                execute::Verb::Done { check: true, .. } => Door::TerminalOnly,
                _ => Door::Write,
            },
            Self::Agents(Agents::Review { options, .. }) if options.is_empty() => Door::Read,
            Self::Look(look::Command::Report { .. }) => Door::TerminalOnly,
            Self::Look(look::Command::Resume)
            | Self::Start(start::Command::New { .. })
            | Self::Agents(Agents::Submit { .. } | Agents::Review { .. })
            | Self::History(History::Undo | History::Redo | History::Fork { .. })
            | Self::Repair(Repair::Rebuild { .. } | Repair::Restore { .. }) => Door::Write,
            Self::Record(record::Command::Finding(record::Finding::List { .. })) => Door::Read,
            Self::Move(_) | Self::Record(_) | Self::Stop(_) => Door::Write,
            Self::Start(start::Command::Import { paths, .. }) if paths.is_empty() => Door::Write,
            Self::Look(_)
            | Self::History(History::Log { .. } | History::Show { .. } | History::Diff { .. })
            | Self::Audit(Audit::Why { .. } | Audit::Blame { .. } | Audit::Audit { .. })
            | Self::Repair(Repair::Verify(_)) => Door::Read,
            _ => Door::TerminalOnly,
        }
    }
}

impl shipyard::Verb {
    fn door(&self) -> Door {
        match self {
            Self::Checkpoint { .. }
            | Self::Rollback { checkpoint: Some(_), .. }
            | Self::CommitCheck { .. } => Door::TerminalOnly,
            Self::Issues { add: None, resolve: None, .. } => Door::Read,
            // Reading the state consumes a handoff, and may migrate.
            Self::StateWrite { .. }
            | Self::StateRead { .. }
            | Self::Issues { .. }
            | Self::Discuss { .. } => Door::Write,
            _ => Door::Read,
        }
    }
}
