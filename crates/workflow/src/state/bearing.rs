//! How a decision, finding or note bears on one piece of work.

use crate::model::Unit;
use crate::state::Plan;

/// The closest bearing compares as the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    /// The record belongs to the unit, or names it or one of its files.
    Direct,
    /// The record is about the plan as a whole.
    General,
    /// The record is about other units.
    None,
}

impl Plan {
    /// How a record with this `text`, which `belongs_to` some units or to none, bears on `unit`.
    pub fn bearing_on(&self, unit: &Unit, belongs_to: &[String], text: &str) -> Bearing {
        if belongs_to.contains(&unit.id) || unit.is_named_in(text) {
            return Bearing::Direct;
        }
        let is_for_others =
            !belongs_to.is_empty() || self.spec.units().iter().any(|other| other.is_named_in(text));
        if is_for_others { Bearing::None } else { Bearing::General }
    }
}
