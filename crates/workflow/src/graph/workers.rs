//! How many workers a graph can use, and how long they take.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::Serialize;

use super::order::Order;
use crate::model::Unit;

/// The time that a unit with no estimate is taken to need.
pub const ASSUMED_MINUTES: u32 = 15;

/// How many workers a graph can use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Workers {
    /// The fewest workers that can do the work, which is always 1.
    pub minimum: usize,
    /// The fewest workers that take at most a tenth longer than the shortest possible time.
    pub best: usize,
    /// Enough workers for every unit to start as soon as it is ready. More would only wait.
    pub maximum: usize,
}

/// The time that the estimates add up to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Forecast {
    /// The time with one worker.
    pub serial_minutes: u64,
    /// The time with the best number of workers.
    pub minutes: u64,
    /// The time with any number of workers.
    pub shortest_minutes: u64,
    /// `serial_minutes` divided by `minutes`, to two decimal places.
    pub speedup: f64,
    /// How many units have no estimate.
    pub assumed: usize,
}

/// How many workers the units can use and, if any unit has an estimate, how long they take.
pub(super) fn estimate(units: &[Unit], order: &Order) -> (Workers, Option<Forecast>) {
    let simulation = Simulation::new(units, order);
    let unlimited = simulation.run(usize::MAX);
    let (best, minutes) = simulation.fewest_workers(&unlimited);
    let workers = Workers { minimum: 1, best, maximum: unlimited.most_busy };

    let assumed = units.iter().filter(|unit| unit.minutes.is_none()).count();
    if assumed == units.len() {
        return (workers, None);
    }
    let serial_minutes = simulation.minutes.iter().sum();
    let forecast = Forecast {
        serial_minutes,
        minutes,
        shortest_minutes: unlimited.minutes,
        speedup: speedup(serial_minutes, minutes),
        assumed,
    };
    (workers, Some(forecast))
}

#[expect(clippy::cast_precision_loss, reason = "a plan's minutes add up to far less than 2^52")]
fn speedup(serial_minutes: u64, minutes: u64) -> f64 {
    (serial_minutes as f64 / minutes as f64 * 100.0).round() / 100.0
}

/// Plays the work through. A free worker always takes the ready unit with the most work ahead.
struct Simulation<'a> {
    order: &'a Order,
    /// The time that each unit takes.
    minutes: Vec<u64>,
    /// The time of each unit together with its longest chain of dependents.
    minutes_ahead: Vec<u64>,
}

/// The result of a simulation with a given number of workers.
struct Run {
    minutes: u64,
    /// The most workers that were busy at once.
    most_busy: usize,
}

impl<'a> Simulation<'a> {
    fn new(units: &[Unit], order: &'a Order) -> Self {
        let minutes: Vec<_> = units
            .iter()
            .map(|unit| u64::from(unit.minutes.unwrap_or(ASSUMED_MINUTES).max(1)))
            .collect();
        let mut minutes_ahead = minutes.clone();
        for &unit in order.sorted.iter().rev() {
            let longest = order.dependents(unit).map(|next| minutes_ahead[next]).max();
            minutes_ahead[unit] += longest.unwrap_or(0);
        }
        Self { order, minutes, minutes_ahead }
    }

    /// Bisects for the fewest workers that take at most a tenth longer than `unlimited`. Returns
    /// their number, and the minutes that they take.
    fn fewest_workers(&self, unlimited: &Run) -> (usize, u64) {
        let mut too_few = 0;
        let mut enough = unlimited.most_busy;
        let mut minutes = unlimited.minutes;
        while enough - too_few > 1 {
            let tried = too_few.midpoint(enough);
            let run = self.run(tried);
            if run.minutes * 10 <= unlimited.minutes * 11 {
                enough = tried;
                minutes = run.minutes;
            } else {
                too_few = tried;
            }
        }
        (enough, minutes)
    }

    fn run(&self, workers: usize) -> Run {
        let units = 0..self.minutes.len();
        let mut deps_left: Vec<_> =
            units.clone().map(|unit| self.order.deps(unit).count()).collect();
        let priority = |unit: usize| (self.minutes_ahead[unit], Reverse(unit));
        let mut ready: BinaryHeap<_> =
            units.filter(|&unit| deps_left[unit] == 0).map(priority).collect();
        // The running units with their end times, the earliest end on top.
        let mut running = BinaryHeap::new();
        let mut now = 0;
        let mut most_busy = 0;
        loop {
            while running.len() < workers
                && let Some((_, Reverse(unit))) = ready.pop()
            {
                running.push(Reverse((now + self.minutes[unit], unit)));
            }
            most_busy = most_busy.max(running.len());
            let Some(&Reverse((next_end, _))) = running.peek() else {
                return Run { minutes: now, most_busy };
            };
            now = next_end;
            while let Some(&Reverse((end, unit))) = running.peek()
                && end == now
            {
                running.pop();
                for dependent in self.order.dependents(unit) {
                    deps_left[dependent] -= 1;
                    if deps_left[dependent] == 0 {
                        ready.push(priority(dependent));
                    }
                }
            }
        }
    }
}
