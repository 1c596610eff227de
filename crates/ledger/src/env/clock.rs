//! The time, and waiting for it to pass.

use std::sync::Arc;
use std::time::{Duration, Instant};

use planlog_format::Timestamp;

/// Gives the time that events record. The order of events never depends on that time.
pub(crate) type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub(crate) fn system() -> Clock {
    Arc::new(Timestamp::now)
}

pub(crate) fn pause(length: Duration) {
    std::thread::sleep(length);
}

/// Asks `is_over` every `interval`, until it says yes or `limit` has passed.
pub(crate) fn wait_until(limit: Duration, interval: Duration, is_over: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_over() && began.elapsed() < limit {
        pause(interval);
    }
}
