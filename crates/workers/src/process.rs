//! One worker's process, from its prompt to its end.

use std::process::{Command, Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

use crate::WorkerError;
use crate::system::Family;

const MAX_REPLY_BYTES: usize = 16 << 20;
const KEPT_END_BYTES: usize = 2_000;
/// How long output is still read after the worker has exited. A daemon that the worker started
/// could hold the pipes open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);

/// What is kept of a process's standard output.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// All of it, which must be within the limit for a reply.
    Reply,
    /// Only its end.
    End,
}

/// Runs a process to its end. Only the end of the error output is kept. The prompt is written and
/// both outputs are read at the same time, so that no full pipe can block the process.
///
/// The process and its descendants are killed when this returns or is cancelled.
pub(crate) async fn run(
    mut command: Command,
    prompt: &str,
    keep: Keep,
) -> Result<Output, WorkerError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut family = Family::start(command)?;
    let (input_pipe, output_pipe, error_pipe) = family.take_pipes().expect("all three are piped");
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let status = {
        let read_output = async {
            match keep {
                Keep::Reply => read_reply(output_pipe, &mut stdout).await,
                Keep::End => read_end(output_pipe, &mut stdout).await,
            }
        };
        let streams = async {
            tokio::try_join!(
                read_output,
                read_end(error_pipe, &mut stderr),
                write_prompt(input_pipe, prompt),
            )
        };
        tokio::pin!(streams);
        tokio::select! {
            ended = &mut streams => {
                ended?;
                family.wait().await?
            }
            status = family.wait() => {
                if let Ok(ended) = timeout(DRAIN_LIMIT, streams).await {
                    ended?;
                }
                status?
            }
        }
    };
    Ok(Output { status, stdout, stderr })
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

async fn read_end(mut pipe: impl AsyncRead + Unpin, kept: &mut Vec<u8>) -> Result<(), WorkerError> {
    let mut buffer = vec![0; 8192];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        kept.extend(&buffer[..length]);
        kept.drain(..kept.len().saturating_sub(KEPT_END_BYTES));
    }
    Ok(())
}
