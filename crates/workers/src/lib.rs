//! Runs agent processes: several at once, each within a time limit, and none left behind.

mod preset;
mod process;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

pub use preset::{Answer, Worker};

/// Set for every worker, so that planlog's hooks stand down inside it.
pub const WORKER_VARIABLE: &str = "PLANLOG_WORKER";

#[derive(Clone, Debug)]
pub struct Job {
    pub worker: Worker,
    pub model: Option<String>,
    pub role: String,
    /// The role is an agent that one of the host's plugins defines.
    pub agent: Option<String>,
    pub prompt: String,
    /// Where it runs. With none it gets an empty folder, and a preset gets no tools.
    pub directory: Option<PathBuf>,
    pub limit: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it ran out of time after {} seconds", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("its reply is over the limit of 16 MiB")]
    Flooded,
    #[error("it could not be started: {0}")]
    NotStarted(io::Error),
    /// It failed or made no sense. The second text is its own last words, which may hold anything.
    #[error("{0}")]
    Failed(String, String),
}

impl Fault {
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::TimedOut(_))
    }

    pub fn last_words(&self) -> &str {
        if let Self::Failed(_, said) = self { said } else { "" }
    }
}

pub struct Finished {
    pub role: String,
    elapsed: Duration,
    pub cost_usd: Option<f64>,
    pub result: Result<Answer, Fault>,
}

impl Finished {
    pub fn millis(&self) -> u64 {
        self.elapsed.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

/// The running workers, by role. Dropping it ends them all, with their process groups.
pub struct Pool {
    tasks: JoinSet<Finished>,
    running: HashMap<String, AbortHandle>,
    interrupts: mpsc::UnboundedReceiver<()>,
    runtime: Runtime,
}

/// Someone asked the program to stop, as with Ctrl-C.
pub struct Interrupted;

impl Pool {
    /// From here on, a request to stop is reported by [`Self::wait`] instead of ending the program.
    pub fn new() -> io::Result<Self> {
        // Workers are read on a thread of their own, so that a slow caller cannot stall them.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (sender, interrupts) = mpsc::unbounded_channel();
        runtime.block_on(async { process::forward_interrupts(&sender) })?;
        Ok(Self { tasks: JoinSet::new(), running: HashMap::new(), interrupts, runtime })
    }

    pub fn is_running(&self, role: &str) -> bool {
        self.running.contains_key(role)
    }

    pub fn start(&mut self, job: Job) {
        let role = job.role.clone();
        let work = async move {
            let began = Instant::now();
            let mut cost_usd = None;
            let result = process::run(&job, &mut cost_usd).await;
            Finished { role: job.role, elapsed: began.elapsed(), cost_usd, result }
        };
        self.running.insert(role, self.tasks.spawn_on(work, self.runtime.handle()));
    }

    /// Ends the workers whose roles are no longer wanted. One that has finished is still reported.
    pub fn keep(&mut self, is_wanted: impl Fn(&str) -> bool) {
        for (_, task) in self.running.extract_if(|role, _| !is_wanted(role)) {
            task.abort();
        }
    }

    /// The next worker to finish, or nothing if none is running.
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
                        Some(Err(_)) => {}
                        None => return Ok(None),
                    },
                    _ = self.interrupts.recv() => return Err(Interrupted),
                }
            }
        })
    }

    /// Whether a request to stop has come since the last look.
    pub fn is_interrupted(&mut self) -> bool {
        self.interrupts.try_recv().is_ok()
    }
}
