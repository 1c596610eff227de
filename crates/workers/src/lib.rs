//! Runs agent processes: several at once, each within a time limit, and none left behind.

mod claude;
mod codex;
mod interrupts;
mod preset;
mod process;
mod replies;
mod surrogates;
mod system;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::Output;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinError, JoinSet};
use tokio::time::timeout;

pub use preset::{Answer, Worker};
pub use surrogates::mend_lone_surrogates;

/// The environment variable that is set for every worker except a [`Worker::Check`], so that
/// planlog's hooks do nothing inside the worker.
pub const WORKER_VARIABLE: &str = "PLANLOG_WORKER";

/// One run of a worker.
#[derive(Clone, Debug)]
pub struct Job {
    /// The program to start.
    pub worker: Worker,
    /// The model that the worker should use. If absent, the worker chooses.
    pub model: Option<String>,
    /// The role that the worker plays, which also identifies the job in its [`Pool`].
    pub role: String,
    /// The agent, defined by one of Claude Code's plugins, that plays the role. Other workers
    /// ignore this.
    pub agent: Option<String>,
    /// The text for the worker's standard input.
    pub prompt: String,
    /// Where the worker runs. If absent, the worker gets an empty folder, and [`Worker::Claude`]
    /// gets no tools.
    pub directory: Option<PathBuf>,
    /// How long the worker may run before it is killed.
    pub limit: Duration,
}

/// Why a worker gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// The worker was killed at this time limit.
    #[error("it ran out of time after {} seconds", .0.as_secs_f32())]
    TimedOut(Duration),
    /// The worker was killed because its standard output went over the limit.
    #[error("its reply is over the limit of 16 MiB")]
    Flooded,
    /// The system could not start the worker's process, or could not wait for the process.
    #[error("it could not be started: {0}")]
    NotStarted(#[from] io::Error),
    /// The process failed, or its output held no reply. The first text is the cause, in planlog's
    /// words. The second text is [the worker's last words](Self::last_words).
    #[error("{0}")]
    Failed(String, String),
}

impl WorkerError {
    /// Whether the worker ran out of time.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::TimedOut(_))
    }

    /// The worker's own account of its failure, and the end of its error output. The text may be
    /// empty, and may hold anything, including secrets.
    pub fn last_words(&self) -> &str {
        match self {
            Self::Failed(_, last_words) => last_words,
            _ => "",
        }
    }
}

/// How a job ended.
pub struct Finished {
    /// The [role](Job::role) of the job.
    pub role: String,
    elapsed: Duration,
    /// What the job cost in US dollars, if the worker reported a cost. A failed job may have a
    /// cost.
    pub cost_usd: Option<f64>,
    /// The worker's answer, or why there is no answer.
    pub result: Result<Answer, WorkerError>,
}

impl Finished {
    fn by_panic(role: String, panic: &JoinError) -> Self {
        let fault =
            WorkerError::Failed("planlog failed while running it".into(), panic.to_string());
        Self { role, elapsed: Duration::ZERO, cost_usd: None, result: Err(fault) }
    }

    /// How long the job ran, in milliseconds.
    pub fn millis(&self) -> u64 {
        self.elapsed.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

/// The running workers, by role. Dropping the pool kills them all, with their descendants, and
/// so does the end of this program, even by `kill -9`.
pub struct Pool {
    tasks: JoinSet<Finished>,
    running: HashMap<String, AbortHandle>,
    interrupts: mpsc::UnboundedReceiver<()>,
    runtime: Runtime,
}

/// Someone asked the program to stop, as with Ctrl-C.
pub struct Interrupted;

impl Pool {
    /// Makes an empty pool. From now on, a signal to stop is reported by [`Self::wait`] instead of
    /// ending the program.
    pub fn new() -> io::Result<Self> {
        // Workers are read on a thread of their own, so that a slow caller cannot stall them.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (sender, receiver) = mpsc::unbounded_channel();
        runtime.block_on(async { interrupts::forward(&sender) })?;
        Ok(Self { tasks: JoinSet::new(), running: HashMap::new(), interrupts: receiver, runtime })
    }

    /// Whether a job for this role was started, and has been neither reported nor ended.
    pub fn is_running(&self, role: &str) -> bool {
        self.running.contains_key(role)
    }

    /// Starts a job in the background. No other job for the same role may be running.
    pub fn start(&mut self, job: Job) {
        let role = job.role.clone();
        let task = self.tasks.spawn_on(run(job), self.runtime.handle());
        self.running.insert(role, task);
    }

    /// Kills the workers whose roles are no longer wanted. A worker that has already finished is
    /// still reported by [`Self::wait`].
    pub fn keep(&mut self, is_wanted: impl Fn(&str) -> bool) {
        for (_, task) in self.running.extract_if(|role, _| !is_wanted(role)) {
            task.abort();
        }
    }

    /// Blocks until the next job ends. Gives `None` if no job is running.
    pub fn wait(&mut self) -> Result<Option<Finished>, Interrupted> {
        self.runtime.block_on(async {
            loop {
                tokio::select! {
                    biased;
                    joined = self.tasks.join_next() => match joined {
                        Some(Ok(finished)) => {
                            self.running.remove(&finished.role);
                            return Ok(Some(finished));
                        }
                        Some(Err(error)) => {
                            // A task that `keep` ended has no role any more, and nothing to report.
                            let mut ended = self.running.extract_if(|_, task| task.id() == error.id());
                            if let Some((role, _)) = ended.next() {
                                return Ok(Some(Finished::by_panic(role, &error)));
                            }
                        }
                        None => return Ok(None),
                    },
                    _ = self.interrupts.recv() => return Err(Interrupted),
                }
            }
        })
    }

    /// Whether a signal to stop has come that has not been reported yet.
    pub fn is_interrupted(&mut self) -> bool {
        self.interrupts.try_recv().is_ok()
    }
}

async fn run(job: Job) -> Finished {
    let began = Instant::now();
    let mut cost_usd = None;
    let result = match output_of(&job).await {
        Ok(output) => {
            cost_usd = job.worker.cost_usd(&output.stdout);
            answer_of(&job.worker, output)
        }
        Err(fault) => Err(fault),
    };
    Finished { role: job.role, elapsed: began.elapsed(), cost_usd, result }
}

async fn output_of(job: &Job) -> Result<Output, WorkerError> {
    let empty_folder = tempfile::tempdir()?;
    let directory = job.directory.as_deref().unwrap_or(empty_folder.path());
    let work = async {
        let command = job.worker.command(job, directory).await?;
        process::run(command, &job.prompt, job.worker.keep()).await
    };
    timeout(job.limit, work).await.map_err(|_| WorkerError::TimedOut(job.limit))?
}

/// A worker has answered only if its process succeeded and its output holds a reply.
fn answer_of(worker: &Worker, output: Output) -> Result<Answer, WorkerError> {
    let Output { status, stdout, stderr } = output;
    let stderr = String::from_utf8_lossy(&stderr);
    let last_words = match worker.answer(stdout) {
        Ok(answer) if status.success() => return Ok(answer),
        Ok(Answer { reply, .. }) if matches!(worker, Worker::Check(_)) => {
            format!("{}{stderr}", String::from_utf8_lossy(&reply)).trim().to_owned()
        }
        Ok(_) => stderr.trim().to_owned(),
        Err(no_answer) => format!("{no_answer} {}", stderr.trim()).trim().to_owned(),
    };
    let cause = if status.success() {
        "it gave no answer".into()
    } else {
        format!("it ended with {status}")
    };
    Err(WorkerError::Failed(cause, last_words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_panics_is_reported_as_its_roles_failure() {
        let mut pool = Pool::new().unwrap();
        let task = pool.tasks.spawn_on(async { panic!("a bug") }, pool.runtime.handle());
        pool.running.insert("judge".into(), task);
        let Ok(Some(finished)) = pool.wait() else { panic!("nothing was reported") };
        assert_eq!(finished.role, "judge");
        assert!(finished.result.unwrap_err().last_words().contains("a bug"));
        assert!(!pool.is_running("judge"));
    }
}
