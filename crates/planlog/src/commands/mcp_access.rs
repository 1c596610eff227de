//! Which commands the MCP server offers, and through which tool. A command that is not named here
//! is for the terminal only.

use super::agents::Command as Agents;
use super::audit::Command as Audit;
use super::history::Command as History;
use super::repair::Command as Repair;
use super::{Command, execute, look, moves, record, shipyard, start};

#[derive(Clone, Copy, PartialEq)]
pub enum McpAccess {
    Read,
    Write,
    Answer,
    /// It starts programs, uses keys, destroys text, or reaches outside the plan's folder.
    TerminalOnly,
}

impl Command {
    pub fn mcp_access(&self) -> McpAccess {
        match self {
            Self::Shipyard(shipyard::Command::Shipyard(verb)) => verb.mcp_access(),
            Self::Move(moves::Command::Answer { .. }) => McpAccess::Answer,
            Self::Move(moves::Command::Roster { changes }) if changes.is_empty() => McpAccess::Read,
            Self::Execute(execute::Command::Unit(verb)) => match verb {
                execute::Verb::Ready { .. } => McpAccess::Read,
                execute::Verb::Done { check: true, .. } => McpAccess::TerminalOnly,
                _ => McpAccess::Write,
            },
            Self::Agents(Agents::Review { options, .. }) if options.is_empty() => McpAccess::Read,
            Self::Look(look::Command::Report { .. }) => McpAccess::TerminalOnly,
            Self::Look(look::Command::Resume)
            | Self::Start(start::Command::New { .. })
            | Self::Agents(Agents::Submit { .. } | Agents::Review { .. })
            | Self::History(History::Undo | History::Redo | History::Fork { .. })
            | Self::Repair(Repair::Rebuild { .. } | Repair::Restore { .. }) => McpAccess::Write,
            Self::Record(record::Command::Finding(record::Finding::List { .. })) => McpAccess::Read,
            Self::Move(_) | Self::Record(_) | Self::Stop(_) => McpAccess::Write,
            Self::Start(start::Command::Import { paths, .. }) if paths.is_empty() => {
                McpAccess::Write
            }
            Self::Look(_)
            | Self::History(History::Log { .. } | History::Show { .. } | History::Diff { .. })
            | Self::Audit(Audit::Why { .. } | Audit::Blame { .. } | Audit::Audit { .. })
            | Self::Repair(Repair::Verify(_)) => McpAccess::Read,
            _ => McpAccess::TerminalOnly,
        }
    }
}

impl shipyard::Verb {
    fn mcp_access(&self) -> McpAccess {
        match self {
            Self::Checkpoint { .. }
            | Self::Rollback { checkpoint: Some(_), .. }
            | Self::CommitCheck { .. } => McpAccess::TerminalOnly,
            Self::Issues { add: None, resolve: None, .. } => McpAccess::Read,
            // Reading the state consumes a handoff, and may migrate.
            Self::StateWrite { .. }
            | Self::StateRead { .. }
            | Self::Issues { .. }
            | Self::Discuss { .. } => McpAccess::Write,
            _ => McpAccess::Read,
        }
    }
}
