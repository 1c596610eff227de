//! Which worker and model get a step.

use std::time::Duration;

use planlog_ledger::{Assignment, Ledger, Result};
use planlog_workers::{Job, Worker};

/// The job for an assignment. `flag` is `--worker`, which wins over the settings.
pub fn of(
    Assignment { step, prompt, .. }: &Assignment,
    ledger: &Ledger,
    flag: Option<&str>,
    limit: Duration,
) -> Result<Job> {
    let choice = ledger.worker_for(&step.role)?;
    let default = if step.wants_other_family { Worker::Codex } else { Worker::Claude };
    let configured = choice.worker().map_or(default, Worker::from);
    let worker = match flag {
        Some(flag) => flag.into(),
        // Only Claude Code can run a plugin's agents.
        None if step.plugin().is_some() && configured == Worker::Codex => Worker::Claude,
        None => configured.clone(),
    };
    // The name of a model for one agent program means nothing to the other program.
    let takes_model = worker == configured || matches!(worker, Worker::Shell(_));
    Ok(Job {
        worker,
        model: if takes_model { choice.model } else { None },
        role: step.role.clone(),
        agent: step.agent(),
        prompt: prompt.clone(),
        directory: if step.blind { None } else { Some(ledger.checkout().into()) },
        limit,
    })
}
