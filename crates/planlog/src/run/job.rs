//! Which worker and model get a step.

use std::time::Duration;

use planlog_ledger::{Assignment, Ledger, Result};
use planlog_workers::{Job, Worker};

/// `flag` is `--worker`, which wins over the settings.
pub fn of(
    Assignment { step, prompt, .. }: &Assignment,
    ledger: &Ledger,
    flag: Option<&str>,
    limit: Duration,
) -> Result<Job> {
    let choice = ledger.worker_for(&step.role)?;
    let default = if step.wants_other_family { Worker::Codex } else { Worker::Claude };
    let usual = choice.worker().map_or(default, Worker::from);
    let worker = match flag {
        Some(flag) => flag.into(),
        // Plugins are Claude Code's.
        None if step.plugin().is_some() && usual == Worker::Codex => Worker::Claude,
        None => usual.clone(),
    };
    // A model's name means nothing to the other preset.
    let takes_model = worker == usual || matches!(worker, Worker::Shell(_));
    Ok(Job {
        worker,
        model: choice.model.filter(|_| takes_model),
        role: step.role.clone(),
        agent: step.agent(),
        prompt: prompt.clone(),
        directory: (!step.blind).then(|| ledger.checkout().into()),
        limit,
    })
}
