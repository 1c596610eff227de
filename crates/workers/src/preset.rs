//! The kinds of worker, and how each kind is started.
//!
//! Neither Claude Code nor Codex is ever given a flag that lets it write, or that turns its sandbox
//! or its approvals off.

use std::process::Command;

use crate::Job;
use crate::replies::{self, NoAnswer};

/// A program that can do a [`Job`].
#[derive(Clone, Debug, PartialEq)]
pub enum Worker {
    /// Claude Code, with at most the tools that read files.
    Claude,
    /// Codex, in its read-only sandbox.
    Codex,
    /// A shell command that reads the prompt from standard input, and writes the reply to standard
    /// output.
    Shell(String),
    /// A shell command of which only the exit status counts.
    Check(String),
}

/// What a worker gave back from a job that succeeded.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    /// The reply, which need not be UTF-8. Empty only for a [`Worker::Check`].
    pub reply: Vec<u8>,
    /// The tokens of the prompt and the reply together, if the worker reported them.
    pub tokens: Option<u64>,
}

impl From<&str> for Worker {
    fn from(text: &str) -> Self {
        match text {
            "claude" => Self::Claude,
            "codex" => Self::Codex,
            command => Self::Shell(command.into()),
        }
    }
}

impl Worker {
    /// The name under which the ledger records the worker. A shell command is not named by its
    /// text, which may hold paths and secrets.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Shell(_) | Self::Check(_) => "command",
        }
    }

    pub(crate) fn command(&self, job: &Job) -> Command {
        match self {
            Self::Claude => claude_command(job),
            Self::Codex => codex_command(job),
            Self::Shell(line) => {
                let mut command = shell_command(line);
                if let Some(model) = &job.model {
                    command.env("PLANLOG_MODEL", model);
                }
                command
            }
            // All output goes to the error stream, whose end is reported if the check fails. The
            // line end keeps a comment in `line` from swallowing the closing bracket.
            Self::Check(line) => shell_command(&format!("({line}\n) 1>&2")),
        }
    }

    /// The cost that the worker reports in its output. Only Claude Code reports a cost.
    pub(crate) fn cost_usd(&self, output: &[u8]) -> Option<f64> {
        match self {
            Self::Claude => replies::claude_cost_usd(output),
            Self::Codex | Self::Shell(_) | Self::Check(_) => None,
        }
    }

    /// The answer in the worker's standard output.
    pub(crate) fn answer(&self, output: Vec<u8>) -> Result<Answer, NoAnswer> {
        let answer = match self {
            Self::Claude => replies::claude_answer(&output)?,
            Self::Codex => replies::codex_answer(&output)?,
            Self::Check(_) => return Ok(Answer::default()),
            Self::Shell(_) => Answer { reply: output, tokens: None },
        };
        if answer.reply.trim_ascii().is_empty() { Err(NoAnswer::Empty) } else { Ok(answer) }
    }
}

fn claude_command(job: &Job) -> Command {
    let mut command = Command::new("claude");
    command.args([
        "-p",
        "--output-format=json",
        "--no-session-persistence",
        "--permission-mode=dontAsk",
        // The repository's own settings could name hooks and servers.
        "--setting-sources=user",
        "--strict-mcp-config",
        "--disallowedTools=mcp__*",
    ]);
    let tools = if job.directory.is_some() { "Read,Grep,Glob" } else { "" };
    command.args(["--tools", tools]);
    if let Some(agent) = &job.agent {
        command.arg(format!("--agent={agent}"));
    }
    if let Some(model) = &job.model {
        command.arg(format!("--model={model}"));
    }
    command
}

fn codex_command(job: &Job) -> Command {
    let mut command = Command::new("codex");
    command.args([
        "exec",
        "--json",
        "--sandbox=read-only",
        "--ephemeral",
        "--skip-git-repo-check",
        // The sandbox does not bind MCP servers, and planlog's own server can write the plan.
        "--config=mcp_servers.planlog={command='planlog',enabled=false}",
    ]);
    if let Some(model) = &job.model {
        command.arg(format!("--model={model}"));
    }
    // The dash has Codex read its prompt from standard input.
    command.arg("-");
    command
}

fn shell_command(line: &str) -> Command {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(shell);
    command.args([flag, line]);
    command
}
