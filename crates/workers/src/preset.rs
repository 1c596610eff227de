//! The kinds of worker, and how each kind is started.
//!
//! Neither Claude Code nor Codex is ever given a flag that lets it write, or that turns its sandbox
//! or its approvals off.

use std::path::Path;
use std::process::Command;

use crate::process::Keep;
use crate::replies::{self, NoAnswer};
use crate::{Job, WORKER_VARIABLE, WorkerError, claude, codex, system};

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
    /// The reply, which need not be UTF-8. Of a [`Worker::Check`] it is the end of the standard
    /// output, and only then may it be empty.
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

    /// The worker's process, as it is to be started in `directory`.
    pub(crate) async fn command(
        &self,
        job: &Job,
        directory: &Path,
    ) -> Result<Command, WorkerError> {
        let mut command = match self {
            Self::Claude => claude::command(job)?,
            Self::Codex => codex::command(job, directory).await?,
            Self::Shell(line) => {
                let mut command = system::shell(line)?;
                if let Some(model) = &job.model {
                    command.env("PLANLOG_MODEL", model);
                }
                command
            }
            Self::Check(line) => system::check(line)?,
        };
        command.current_dir(directory);
        if !matches!(self, Self::Check(_)) {
            command.env(WORKER_VARIABLE, "1").env("PLANLOG_ROLE", &job.role);
        }
        Ok(command)
    }

    /// What is kept of the worker's standard output.
    pub(crate) fn keep(&self) -> Keep {
        match self {
            Self::Claude | Self::Codex | Self::Shell(_) => Keep::Reply,
            Self::Check(_) => Keep::End,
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
            Self::Check(_) => return Ok(Answer { reply: output, tokens: None }),
            Self::Shell(_) => Answer { reply: output, tokens: None },
        };
        if answer.reply.trim_ascii().is_empty() { Err(NoAnswer::Empty) } else { Ok(answer) }
    }
}
