//! Tells another thread how far a call has come, so that it can show the progress.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// How far the calls on one [`Ledger`](crate::Ledger) have come. All clones show the same progress.
#[derive(Clone, Default)]
pub struct Progress {
    current_plan: Arc<AtomicUsize>,
    plan_count: Arc<AtomicUsize>,
}

impl Progress {
    /// The number of the plan at hand, from 1, and the number of plans in all. Absent unless a call
    /// has gone through several plans.
    pub fn plans(&self) -> Option<(usize, usize)> {
        let current = self.current_plan.load(Relaxed);
        let count = self.plan_count.load(Relaxed);
        if count > 1 { Some((current, count)) } else { None }
    }

    /// Whether this process is waiting for a lock that another command holds.
    pub fn is_waiting(&self) -> bool {
        planlog_store::is_waiting_for_lock()
    }

    /// Iterates over `plans`, and counts each as it is taken.
    pub(crate) fn over<I>(&self, plans: I) -> impl Iterator<Item = I::Item>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator>,
    {
        let plans = plans.into_iter();
        self.plan_count.store(plans.len(), Relaxed);
        plans.zip(1..).map(|(plan, number)| {
            self.current_plan.store(number, Relaxed);
            plan
        })
    }
}
