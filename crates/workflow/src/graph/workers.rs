//! How many workers a graph can use, and how long they take.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::Serialize;

use super::order::Order;
use crate::model::Unit;

/// What a unit with no estimate is taken to need.
pub const ASSUMED_MINUTES: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Workers {
    pub minimum: usize,
    /// The fewest that finish within a tenth of the shortest possible time.
    pub best: usize,
    /// Enough for every unit to start as soon as it is ready. More would only wait.
    pub maximum: usize,
}

/// The time that the estimates add up to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Forecast {
    /// With one worker.
    pub serial_minutes: u64,
    /// With the best number of workers.
    pub minutes: u64,
    /// With any number of workers.
    pub shortest_minutes: u64,
    pub speedup: f64,
    /// How many units have no estimate.
    pub assumed: usize,
}

pub(super) fn staff(units: &[Unit], order: &Order) -> (Workers, Option<Forecast>) {
    let minutes = |unit: &Unit| u64::from(unit.minutes.unwrap_or(ASSUMED_MINUTES).max(1));
    let minutes: Vec<_> = units.iter().map(minutes).collect();
    let mut ahead = minutes.clone();
    for &unit in order.sorted.iter().rev() {
        ahead[unit] += order.dependents(unit).map(|next| ahead[next]).max().unwrap_or(0);
    }
    let run = |workers| simulate(order, &minutes, &ahead, workers);
    let (shortest_minutes, maximum) = run(usize::MAX);
    let (mut too_few, mut best, mut taken) = (0, maximum, shortest_minutes);
    while best - too_few > 1 {
        let tried = too_few.midpoint(best);
        match run(tried) {
            (time, _) if time * 10 <= shortest_minutes * 11 => (best, taken) = (tried, time),
            _ => too_few = tried,
        }
    }
    let serial_minutes = minutes.iter().sum();
    let assumed = units.iter().filter(|unit| unit.minutes.is_none()).count();
    let speedup = (serial_minutes as f64 / taken as f64 * 100.0).round() / 100.0;
    let forecast = Forecast { serial_minutes, minutes: taken, shortest_minutes, speedup, assumed };
    (Workers { minimum: 1, best, maximum }, (assumed < units.len()).then_some(forecast))
}

/// The time taken, and the most workers busy at once, when a free worker always takes the ready
/// unit with the most work ahead of it.
fn simulate(order: &Order, minutes: &[u64], ahead: &[u64], workers: usize) -> (u64, usize) {
    let mut waiting: Vec<_> = (0..minutes.len()).map(|unit| order.deps(unit).count()).collect();
    let entry = |unit: usize| (ahead[unit], Reverse(unit));
    let mut ready: BinaryHeap<_> =
        (0..minutes.len()).filter(|&unit| waiting[unit] == 0).map(entry).collect();
    let (mut running, mut now, mut peak) = (BinaryHeap::new(), 0, 0);
    loop {
        while running.len() < workers
            && let Some((_, Reverse(unit))) = ready.pop()
        {
            running.push(Reverse((now + minutes[unit], unit)));
        }
        peak = peak.max(running.len());
        let Some(&Reverse((next, _))) = running.peek() else { return (now, peak) };
        now = next;
        while let Some(&Reverse((end, unit))) = running.peek()
            && end == now
        {
            running.pop();
            for next in order.dependents(unit) {
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then(|| entry(next)));
            }
        }
    }
}
