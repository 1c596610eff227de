//! How far a call has come, for another thread to show.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Default)]
pub struct Progress {
    at: Arc<AtomicUsize>,
    of: Arc<AtomicUsize>,
}

impl Progress {
    /// The number of the plan at hand, and how many there are, if there are several.
    pub fn plans(&self) -> Option<(usize, usize)> {
        Some((self.at.load(Relaxed), self.of.load(Relaxed))).filter(|(_, of)| *of > 1)
    }

    /// Whether another command holds the lock.
    pub fn is_waiting(&self) -> bool {
        planlog_store::is_waiting_for_lock()
    }

    /// Counts `plans` as they are taken.
    pub(crate) fn over<I>(&self, plans: I) -> impl Iterator<Item = I::Item>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator>,
    {
        let plans = plans.into_iter();
        self.of.store(plans.len(), Relaxed);
        plans.zip(1..).map(|(plan, at)| {
            self.at.store(at, Relaxed);
            plan
        })
    }
}
