//! A line on the terminal for a command that takes more than a second.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use planlog_ledger::Progress;

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Runs `work`. Where nobody is watching, this costs nothing.
pub fn showing<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let start = Instant::now();
            if ended.recv_timeout(PATIENCE) != Err(Timeout) {
                return;
            }
            let line = ProgressBar::new_spinner();
            while ended.recv_timeout(TICK) == Err(Timeout) {
                let plans = progress.plans().map(|(at, of)| format!(", at plan {at} of {of}"));
                let seconds = start.elapsed().as_secs();
                line.set_message(if progress.is_waiting() {
                    format!("Waiting for another planlog command to finish ({seconds} s)")
                } else {
                    format!("Working for {seconds} s{}", plans.unwrap_or_default())
                });
                line.tick();
            }
            line.finish_and_clear();
        });
        let _running = running;
        work()
    })
}
