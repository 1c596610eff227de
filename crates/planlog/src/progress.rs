//! A line on the terminal for a command that takes more than a second.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use planlog_ledger::Progress;

const DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Runs `work`, and shows its progress meanwhile if standard error is a terminal.
pub fn show_during<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || draw_until(&ended, progress));
        // Dropping the sender, also in a panic, ends the drawing thread before the scope waits for it.
        let _running = running;
        work()
    })
}

fn draw_until(ended: &mpsc::Receiver<()>, progress: &Progress) {
    let start = Instant::now();
    if ended.recv_timeout(DELAY) != Err(Timeout) {
        return;
    }
    let line = ProgressBar::new_spinner();
    while ended.recv_timeout(TICK) == Err(Timeout) {
        line.set_message(message(progress, start.elapsed().as_secs()));
        line.tick();
    }
    line.finish_and_clear();
}

fn message(progress: &Progress, seconds: u64) -> String {
    if progress.is_waiting() {
        return format!("Waiting for another planlog command to finish ({seconds} s)");
    }
    match progress.plans() {
        Some((current, total)) => format!("Working for {seconds} s, at plan {current} of {total}"),
        None => format!("Working for {seconds} s"),
    }
}
