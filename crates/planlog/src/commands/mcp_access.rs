//! Which commands the MCP server offers, and through which tool.

use super::{
    Command, agents, audit, execute, history, look, moves, record, repair, shipyard, start,
};

/// The MCP tool that a command needs.
#[derive(Clone, Copy, PartialEq)]
pub enum McpAccess {
    /// `read` or `write` runs the command.
    Read,
    /// Only `write` runs the command.
    Write,
    /// The command answers a gate, so it goes through `answer`, which asks the person if it can.
    Answer,
    /// The command starts programs, uses keys, destroys text, or reaches outside the plan's folder.
    TerminalOnly,
    /// As `TerminalOnly`, but only because of this part of the command line.
    TerminalFor(&'static str),
}

impl Command {
    pub fn mcp_access(&self) -> McpAccess {
        use McpAccess::{Answer, Read, TerminalFor, TerminalOnly, Write};
        match self {
            Self::Look(command) => match command {
                look::Command::Report(options) if options.out.is_some() => TerminalFor("`--out`"),
                look::Command::Resume => Write,
                _ => Read,
            },
            Self::Start(command) => match command {
                start::Command::New { .. } => Write,
                start::Command::Import { paths, .. } if paths.is_empty() => Write,
                start::Command::Import { .. } => TerminalFor("a path after `import`"),
                _ => TerminalOnly,
            },
            Self::Move(command) => match command {
                moves::Command::Answer { .. } => Answer,
                moves::Command::Roster { changes } if changes.is_empty() => Read,
                _ => Write,
            },
            Self::Record(command) => match command {
                record::Command::Finding(record::Finding::List { .. }) => Read,
                _ => Write,
            },
            Self::Execute(execute::Command::Unit(verb)) => match verb {
                execute::Verb::Ready { .. } => Read,
                execute::Verb::Done { check: true, .. } => TerminalFor("`--check`"),
                _ => Write,
            },
            Self::Stop(_) => Write,
            Self::Agents(command) => match command {
                agents::Command::Review { options, .. } if options.is_empty() => Read,
                agents::Command::Review { .. } | agents::Command::Submit { .. } => Write,
                _ => TerminalOnly,
            },
            Self::Setup(_) => TerminalOnly,
            Self::Shipyard(shipyard::Command::Shipyard(verb)) => verb.mcp_access(),
            Self::History(command) => match command {
                history::Command::Log { .. }
                | history::Command::Show { .. }
                | history::Command::Diff { .. } => Read,
                history::Command::Undo | history::Command::Redo | history::Command::Fork { .. } => {
                    Write
                }
                history::Command::Replay { .. } => TerminalOnly,
            },
            Self::Audit(command) => match command {
                audit::Command::Why { .. }
                | audit::Command::Blame { .. }
                | audit::Command::Audit { .. } => Read,
                audit::Command::Seal { .. } | audit::Command::Redact { .. } => TerminalOnly,
            },
            Self::Repair(command) => match command {
                repair::Command::Verify(_) => Read,
                repair::Command::Rebuild { .. } | repair::Command::Restore { .. } => Write,
            },
        }
    }
}

impl shipyard::Verb {
    fn mcp_access(&self) -> McpAccess {
        match self {
            Self::Checkpoint { .. }
            | Self::Rollback { checkpoint: Some(_), .. }
            | Self::CommitCheck { .. } => McpAccess::TerminalOnly,
            // Reading the state consumes a handoff, and may migrate.
            Self::StateWrite { .. }
            | Self::StateRead { .. }
            | Self::Issues { add: Some(_), .. }
            | Self::Issues { resolve: Some(_), .. }
            | Self::Init { .. }
            | Self::Record { .. }
            | Self::Discuss { .. } => McpAccess::Write,
            _ => McpAccess::Read,
        }
    }
}
