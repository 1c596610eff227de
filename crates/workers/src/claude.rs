//! How Claude Code is started: with at most the tools that read files.

use std::io;
use std::path::Path;
use std::process::Command;

use crate::{Job, system};

/// Where an organisation lists the only MCP servers that Claude Code may use.
const MANAGED_SERVERS: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-mcp.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-mcp.json"
} else {
    "/etc/claude-code/managed-mcp.json"
};

pub(crate) fn command(job: &Job) -> io::Result<Command> {
    let mut command = system::program("claude")?;
    command.args([
        "-p",
        "--output-format=json",
        "--no-session-persistence",
        "--permission-mode=dontAsk",
        // The repository's own settings could name hooks and servers.
        "--setting-sources=user",
        "--disallowedTools=mcp__*",
    ]);
    // This flag spares the start of servers whose tools are barred anyway. Claude Code refuses to
    // run with it where the servers are managed.
    if !Path::new(MANAGED_SERVERS).exists() {
        command.arg("--strict-mcp-config");
    }
    let tools = if job.directory.is_some() { "Read,Grep,Glob" } else { "" };
    command.args(["--tools", tools]);
    if let Some(agent) = &job.agent {
        command.arg(format!("--agent={agent}"));
    }
    if let Some(model) = &job.model {
        command.arg(format!("--model={model}"));
    }
    Ok(command)
}
