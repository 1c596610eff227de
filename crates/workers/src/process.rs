//! One worker's process, from its prompt to its end.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use tokio::sync::mpsc::UnboundedSender;

use crate::{Answer, Fault, Job, WORKER_VARIABLE, Worker};

const MAX_REPLY_BYTES: usize = 16 << 20;
const KEPT_ERROR_BYTES: usize = 2_000;
/// How long output is still read after the worker has gone, should a child have escaped its group.
const DRAIN: Duration = Duration::from_secs(2);

pub(crate) async fn run(job: &Job, cost_usd: &mut Option<f64>) -> Result<Answer, Fault> {
    let empty = tempfile::tempdir().map_err(Fault::NotStarted)?;
    let mut command = tokio::process::Command::from(job.worker.command(job));
    command.current_dir(job.directory.as_deref().unwrap_or(empty.path()));
    if !matches!(job.worker, Worker::Check(_)) {
        command.env(WORKER_VARIABLE, "1").env("PLANLOG_ROLE", &job.role);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let mut child = command.spawn().map_err(Fault::NotStarted)?;
    let group = Group(child.id());
    let exchange = tokio::time::timeout(job.limit, exchange(&mut child, group, &job.prompt));
    let (failure, output, errors) = exchange.await.map_err(|_| Fault::TimedOut(job.limit))??;
    *cost_usd = job.worker.cost(&output);
    let last_words = String::from_utf8_lossy(&errors).trim().to_owned();
    match (failure, job.worker.answer(output)) {
        (None, Ok(answer)) => Ok(answer),
        (Some(status), Ok(_)) => Err(Fault::Failed(status, last_words)),
        (status, Err(said)) => {
            let cause = status.unwrap_or_else(|| "it gave no answer".into());
            Err(Fault::Failed(cause, format!("{said} {last_words}").trim().into()))
        }
    }
}

/// How the process failed, if it did; its output; and the end of its error output.
async fn exchange(
    child: &mut Child,
    group: Group,
    prompt: &str,
) -> Result<(Option<String>, Vec<u8>, Vec<u8>), Fault> {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut stdin, (stdout, stderr)) = stdin.zip(stdout.zip(stderr)).expect("all three are piped");
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    // A worker need not read its prompt, and the limit holds while it does not.
    let feed = async move { stdin.write_all(prompt.as_bytes()).await.or(Ok(())) };
    let status = {
        let read = async {
            let _ = stdout.take(MAX_REPLY_BYTES as u64 + 1).read_to_end(&mut output).await;
            if output.len() > MAX_REPLY_BYTES { Err(Fault::Flooded) } else { Ok(()) }
        };
        let streams = async { tokio::try_join!(read, tail(stderr, &mut errors), feed) };
        tokio::pin!(streams);
        tokio::select! {
            ended = &mut streams => {
                ended?;
                child.wait().await
            }
            status = child.wait() => {
                // Children that it left behind would hold the pipes open.
                drop(group);
                tokio::time::timeout(DRAIN, streams).await.ok().transpose()?;
                status
            }
        }
    };
    let status = status.map_err(Fault::NotStarted)?;
    Ok(((!status.success()).then(|| format!("it ended with {status}")), output, errors))
}

async fn tail(mut stream: impl AsyncRead + Unpin, kept: &mut Vec<u8>) -> Result<(), Fault> {
    let mut buffer = [0; 8192];
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        kept.extend(&buffer[..length]);
        kept.drain(..kept.len().saturating_sub(KEPT_ERROR_BYTES));
    }
    Ok(())
}

/// A worker's process group, which is killed when this is dropped.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) =
            self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

/// Workers have their own process groups, so a terminal's signals reach only this program.
pub(crate) fn forward_interrupts(sender: &UnboundedSender<()>) -> io::Result<()> {
    #[cfg(unix)]
    let streams = {
        use tokio::signal::unix::{SignalKind, signal};
        [
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
            signal(SignalKind::quit())?,
        ]
    };
    #[cfg(windows)]
    let streams = [tokio::signal::windows::ctrl_c()?];
    for mut stream in streams {
        let sender = sender.clone();
        tokio::spawn(async move { stream.recv().await.map(|()| sender.send(())) });
    }
    Ok(())
}
