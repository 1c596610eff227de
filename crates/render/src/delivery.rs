//! What each event of a plan's work delivered, for both kinds of report.

use std::collections::HashMap;

use planlog_workflow::{Action, Check, Delivered, Evidence, FileChange};

/// An event that is about one unit, or that records work outside any.
pub(crate) struct Delivery<'a> {
    /// The index of the event.
    pub index: usize,
    /// Absent for work outside any unit.
    pub unit: Option<&'a str>,
    /// What the event records of the code, without the changes that a later event took over.
    pub evidence: Option<Evidence>,
    /// The run of the unit's check that counts after this event.
    pub check: Option<&'a Check>,
}

impl<'a> Delivery<'a> {
    /// One for each such event that stands, in replay order.
    pub fn all(delivered: &Delivered<'a>) -> Vec<Self> {
        let mut last_with_change = HashMap::new();
        for (index, action) in delivered.actions() {
            let changes = action.evidence().into_iter().flat_map(|evidence| &evidence.changes);
            last_with_change.extend(changes.map(|change| (change, index)));
        }
        let mut checks = HashMap::<_, Option<&Check>>::new();
        let mut all = Vec::new();
        for (index, action) in delivered.actions() {
            let unit = action.unit();
            if unit.is_none() && action.evidence().is_none() {
                continue;
            }
            let check = checks.entry(unit).or_default();
            if let Action::CheckFailed { check: failed, .. } = action {
                *check = Some(failed);
            } else if let Some(evidence) = action.evidence() {
                // A pass says nothing about later work, but a failure stands until the next run.
                let failure = check.filter(|check| check.failure.is_some());
                *check = evidence.check.as_ref().or(failure);
            }
            let mut evidence = action.evidence().cloned();
            if let Some(own) = &mut evidence
                && action.has_inferred_evidence()
            {
                let is_taken_over = |change: &mut FileChange| last_with_change[&*change] != index;
                for change in own.changes.extract_if(.., is_taken_over) {
                    own.files.retain(|file| *file != change.path);
                }
            }
            all.push(Self { index, unit, evidence, check: *check });
        }
        all
    }
}
