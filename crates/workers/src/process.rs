//! One worker's process, from its prompt to its end.

use std::path::Path;
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use crate::{Job, WORKER_VARIABLE, Worker, WorkerError};

const MAX_REPLY_BYTES: usize = 16 << 20;
const KEPT_ERROR_BYTES: usize = 2_000;
/// How long output is still read after the worker has exited. A child that escaped the worker's
/// process group could hold the pipes open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);

/// Runs a job's process to its end. Only the end of the error output is kept.
///
/// The process and its group are killed when this returns or is cancelled.
pub(crate) async fn run(job: &Job) -> Result<Output, WorkerError> {
    let empty_folder = tempfile::tempdir().map_err(WorkerError::NotStarted)?;
    let directory = job.directory.as_deref().unwrap_or(empty_folder.path());
    let mut child = command(job, directory).spawn().map_err(WorkerError::NotStarted)?;
    let group = ProcessGroup { leader: child.id() };
    match timeout(job.limit, communicate(&mut child, group, &job.prompt)).await {
        Ok(output) => output,
        Err(_) => Err(WorkerError::TimedOut(job.limit)),
    }
}

fn command(job: &Job, directory: &Path) -> Command {
    let mut command = Command::from(job.worker.command(job));
    command.current_dir(directory);
    if !matches!(job.worker, Worker::Check(_)) {
        command.env(WORKER_VARIABLE, "1").env("PLANLOG_ROLE", &job.role);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// Writes the prompt and reads both outputs at the same time, so that no full pipe can block the
/// worker, and waits for the worker to exit.
async fn communicate(
    child: &mut Child,
    group: ProcessGroup,
    prompt: &str,
) -> Result<Output, WorkerError> {
    let input_pipe = child.stdin.take().expect("standard input is piped");
    let output_pipe = child.stdout.take().expect("standard output is piped");
    let error_pipe = child.stderr.take().expect("the error output is piped");
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let status = {
        let streams = async {
            tokio::try_join!(
                read_reply(output_pipe, &mut stdout),
                read_end_of_errors(error_pipe, &mut stderr),
                write_prompt(input_pipe, prompt),
            )
        };
        tokio::pin!(streams);
        tokio::select! {
            ended = &mut streams => {
                ended?;
                child.wait().await
            }
            status = child.wait() => {
                // Children that the worker left behind would hold the pipes open.
                drop(group);
                if let Ok(ended) = timeout(DRAIN_LIMIT, streams).await {
                    ended?;
                }
                status
            }
        }
    };
    Ok(Output { status: status.map_err(WorkerError::NotStarted)?, stdout, stderr })
}

/// A worker need not read its prompt, so a failed write is no fault.
async fn write_prompt(mut pipe: ChildStdin, prompt: &str) -> Result<(), WorkerError> {
    let _ = pipe.write_all(prompt.as_bytes()).await;
    Ok(())
}

async fn read_reply(pipe: ChildStdout, reply: &mut Vec<u8>) -> Result<(), WorkerError> {
    let _ = pipe.take(MAX_REPLY_BYTES as u64 + 1).read_to_end(reply).await;
    if reply.len() > MAX_REPLY_BYTES { Err(WorkerError::Flooded) } else { Ok(()) }
}

async fn read_end_of_errors(mut pipe: ChildStderr, kept: &mut Vec<u8>) -> Result<(), WorkerError> {
    let mut buffer = [0; 8192];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        kept.extend(&buffer[..length]);
        kept.drain(..kept.len().saturating_sub(KEPT_ERROR_BYTES));
    }
    Ok(())
}

/// A worker's process group, which on Unix is killed when this value is dropped.
struct ProcessGroup {
    /// The worker's process id, which is also the group's id.
    leader: Option<u32>,
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(id) = self.leader
            && let Ok(id) = i32::try_from(id)
            && let Some(leader) = rustix::process::Pid::from_raw(id)
        {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}
