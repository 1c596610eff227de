//! How Codex is started: in its read-only sandbox, and with no MCP server, since the sandbox does
//! not bind those.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use crate::process::{self, Keep};
use crate::{Job, WorkerError, system};

/// Apps and plugins bring servers that the settings do not name.
const NO_EXTENSIONS: [&str; 2] =
    ["--config=features.apps=false", "--config=features.plugins=false"];

/// An entry of `codex mcp list --json`.
#[derive(Deserialize)]
struct Server {
    name: String,
}

pub(crate) async fn command(job: &Job, directory: &Path) -> Result<Command, WorkerError> {
    let mut command = system::program("codex")?;
    command.args(["exec", "--json", "--sandbox=read-only", "--ephemeral", "--skip-git-repo-check"]);
    command.args(NO_EXTENSIONS);
    // Codex merges this table into its own, so an empty one would switch nothing off.
    let switches: Vec<String> = servers(directory)
        .await?
        .into_iter()
        .map(|server| format!("{}={{enabled=false}}", serde_json::Value::from(server.name)))
        .collect();
    command.arg(format!("--config=mcp_servers={{{}}}", switches.join(",")));
    if let Some(model) = &job.model {
        command.arg(format!("--model={model}"));
    }
    // The dash has Codex read its prompt from standard input.
    command.arg("-");
    Ok(command)
}

/// Asks Codex which servers it would start in `directory`. It has several files of settings.
async fn servers(directory: &Path) -> Result<Vec<Server>, WorkerError> {
    let mut command = system::program("codex")?;
    command.args(["mcp", "list", "--json"]).args(NO_EXTENSIONS).current_dir(directory);
    let output = process::run(command, "", Keep::Reply).await?;
    match serde_json::from_slice(&output.stdout) {
        Ok(servers) if output.status.success() => Ok(servers),
        _ => Err(WorkerError::Failed(
            "`codex mcp list --json` gave no list of the servers to switch off".into(),
            String::from_utf8_lossy(&output.stderr).trim().into(),
        )),
    }
}
