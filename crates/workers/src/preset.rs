//! How each kind of worker is started, and how its answer is read. No preset ever gets a flag
//! that lets it write, or that turns its sandbox or approvals off.

use std::process::Command;

use serde::Deserialize;

use crate::Job;

#[derive(Clone, Debug, PartialEq)]
pub enum Worker {
    Claude,
    Codex,
    /// A shell command: the prompt on standard input, the reply on standard output.
    Shell(String),
    /// A shell command of which only the exit status counts.
    Check(String),
}

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub reply: Vec<u8>,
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
    /// What the ledger calls it. A command's own text may hold paths and secrets.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Shell(_) | Self::Check(_) => "command",
        }
    }

    pub(crate) fn command(&self, job: &Job) -> Command {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let is_script = matches!(self, Self::Shell(_) | Self::Check(_));
        let mut command = Command::new(if is_script { shell } else { self.name() });
        let model = job.model.iter().map(|model| format!("--model={model}"));
        match self {
            Self::Claude => command
                .args([
                    "-p",
                    "--output-format=json",
                    "--no-session-persistence",
                    "--permission-mode=dontAsk",
                    // The repository's own settings could name hooks and servers.
                    "--setting-sources=user",
                    "--strict-mcp-config",
                    "--disallowedTools=mcp__*",
                ])
                .args(["--tools", if job.directory.is_some() { "Read,Grep,Glob" } else { "" }])
                .args(job.agent.iter().map(|agent| format!("--agent={agent}")))
                .args(model),
            Self::Codex => command
                .args([
                    "exec",
                    "--json",
                    "--sandbox=read-only",
                    "--ephemeral",
                    "--skip-git-repo-check",
                    // The sandbox does not bind MCP servers, and planlog's own can write the plan.
                    "--config=mcp_servers.planlog={command='planlog',enabled=false}",
                ])
                .args(model)
                .arg("-"),
            Self::Check(line) => command.args([flag, &format!("({line}\n) 1>&2")]),
            Self::Shell(line) => command
                .args([flag, line])
                .envs(job.model.iter().map(|model| ("PLANLOG_MODEL", model))),
        };
        command
    }

    /// What a step cost, which a worker may report even when it fails.
    pub(crate) fn cost(&self, output: &[u8]) -> Option<f64> {
        let result: serde_json::Value =
            serde_json::from_slice(output).ok().filter(|_| *self == Self::Claude)?;
        result["total_cost_usd"].as_f64()
    }

    /// The answer in a worker's output, or what it said instead.
    pub(crate) fn answer(&self, output: Vec<u8>) -> Result<Answer, String> {
        let answer = match self {
            Self::Claude => claude(&output)?,
            Self::Codex => codex(&output)?,
            Self::Check(_) => return Ok(Answer::default()),
            Self::Shell(_) => Answer { reply: output, tokens: None },
        };
        if answer.reply.trim_ascii().is_empty() { Err(String::new()) } else { Ok(answer) }
    }
}

#[derive(Deserialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
    /// Claude counts these two apart from `input_tokens`, and they are most of a prompt.
    #[serde(default)]
    cache_creation_input_tokens: u64,
    #[serde(default)]
    cache_read_input_tokens: u64,
}

impl Tokens {
    fn total(self) -> u64 {
        let cached = self.cache_creation_input_tokens.saturating_add(self.cache_read_input_tokens);
        self.input_tokens.saturating_add(self.output_tokens).saturating_add(cached)
    }
}

fn claude(output: &[u8]) -> Result<Answer, String> {
    #[derive(Deserialize)]
    struct Outcome {
        subtype: String,
        is_error: bool,
        result: Option<String>,
        #[serde(default)]
        errors: Vec<String>,
        usage: Option<Tokens>,
    }
    let outcome: Outcome =
        serde_json::from_slice(output).map_err(|_| "Its output is not a JSON result.")?;
    match outcome.result {
        Some(text) if outcome.subtype == "success" && !outcome.is_error => {
            Ok(Answer { reply: text.into(), tokens: outcome.usage.map(Tokens::total) })
        }
        text => Err(text.into_iter().chain(outcome.errors).next().unwrap_or(outcome.subtype)),
    }
}

fn codex(output: &[u8]) -> Result<Answer, String> {
    #[derive(Deserialize)]
    #[serde(tag = "type")]
    enum Line {
        #[serde(rename = "item.completed")]
        Item { item: Item },
        #[serde(rename = "turn.completed")]
        Completed { usage: Option<Tokens> },
        #[serde(rename = "turn.failed")]
        Failed { error: Problem },
    }
    #[derive(Deserialize)]
    #[serde(tag = "type", rename_all = "snake_case")]
    enum Item {
        AgentMessage { text: String },
    }
    #[derive(Deserialize)]
    struct Problem {
        message: String,
    }
    let mut answer = Answer::default();
    for line in
        output.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    {
        match line {
            Line::Item { item: Item::AgentMessage { text } } => answer.reply = text.into(),
            Line::Completed { usage } => answer.tokens = usage.map(Tokens::total),
            Line::Failed { error } => return Err(error.message),
        }
    }
    Ok(answer)
}
