//! Keeps the work graph and the spec's history in step with its recorded versions.

use planlog_format::Timestamp;

use crate::event::Saved;
use crate::graph::Schedule;
use crate::model::{Purpose, SpecReading, StageStatus, Version};
use crate::state::{Difference, Plan, SpecEdit, SpecEntry, WorkGraph, differences};

impl Plan {
    /// Settles the recorded spec, after `specify` was completed or imported as complete.
    pub(crate) fn settle_spec(&mut self, at: Timestamp, reading: &SpecReading) {
        let Some(version) = self.spec_document() else { return };
        let revision = self.position.revision;
        let units = reading.units.len();
        let entry = match self.replace_settled_spec(at, version, reading) {
            Some(edit) => SpecEntry::Revised(edit),
            None => SpecEntry::Initial { event: self.position.head, at, revision, version, units },
        };
        self.spec.log.push(entry);
    }

    /// Applies the amendment in a `saved` event, if there is one, and logs what the edit was for.
    pub(super) fn apply_spec_edit(&mut self, at: Timestamp, saved: &Saved) {
        if let Some(reading) = &saved.amendment {
            self.amend_spec(at, reading);
        }
        let fixes: Vec<_> = self.labels(&saved.fixes).collect();
        let has_purpose = !fixes.is_empty() || (saved.amendment.is_some() && saved.note.is_some());
        if has_purpose && self.position.is_specified() {
            self.spec.log.push(SpecEntry::Purpose { fixes, note: saved.note.clone() });
        }
    }

    /// Settles the recorded spec as an amendment, which makes the reviews so far outdated.
    pub(crate) fn amend_spec(&mut self, at: Timestamp, reading: &SpecReading) {
        let Some(version) = self.spec_document() else { return };
        let Some(edit) = self.replace_settled_spec(at, version, reading) else { return };
        self.spec.log.push(SpecEntry::Amended { at, revision: self.position.revision, edit });
        for stage in self.position.stages.iter_mut().filter(|stage| stage.def.purpose.is_review()) {
            // A panel that has not finished starts again.
            if stage.def.purpose == Purpose::Panel && !stage.status.is_done() {
                stage.pass.turns.clear();
                stage.pass.reviewed = false;
            }
            stage.pass.outdated = match stage.status {
                StageStatus::Complete => true,
                StageStatus::Skipped => false,
                _ => stage.pass.reviewed,
            };
        }
    }

    /// Logs the revision that a regression has just begun, and keeps `spec` as the backup of the
    /// revision before.
    pub(super) fn begin_revision(&mut self, at: Timestamp, reason: &str, spec: Option<Version>) {
        let Some(version) = spec else { return };
        let habits = self.position.flow.habits();
        if habits.starts_passes_afresh {
            return;
        }
        let revision = self.position.revision;
        let reworks = !self.position.is_specified();
        if habits.keeps_backups {
            self.spec.backups.insert(revision - 1, version);
        }
        self.spec.log.push(SpecEntry::Regression { at, revision, reason: reason.into(), reworks });
    }

    /// The recorded version of the document that holds the work units.
    pub(super) fn spec_document(&self) -> Option<Version> {
        self.document(self.position.spec_file.as_str())
    }

    /// Makes `version` the settled spec, and returns how it differs from the spec settled before.
    /// `None` if there was no such spec.
    fn replace_settled_spec(
        &mut self,
        at: Timestamp,
        version: Version,
        reading: &SpecReading,
    ) -> Option<SpecEdit> {
        let units = self.update_graph(at, reading);
        self.spec.digest = reading.digest.clone();
        let from = self.spec.settled.replace(version)?;
        Some(SpecEdit {
            event: self.position.head,
            from,
            to: version,
            findings_resolved: self.findings.values().filter(|finding| !finding.is_open()).count(),
            findings: self.findings.len(),
            units,
        })
    }

    /// Rebuilds the work graph, and returns the units that changed. If the new units make no graph,
    /// the old graph stays.
    fn update_graph(&mut self, at: Timestamp, reading: &SpecReading) -> Vec<(String, Difference)> {
        // A list may lose its last task, and is then no worse than one that never had any.
        if self.position.is_task_list() && reading.problem.is_none() && reading.units.is_empty() {
            self.reset_changed_units(&[]);
            self.spec.problem = None;
            let removed = self.spec.graph.take().into_iter().flat_map(|graph| graph.units);
            return removed.map(|unit| (unit.id, Difference::Removed)).collect();
        }
        let schedule = match &reading.problem {
            Some(problem) => Err(problem.clone()),
            None => Schedule::of(&reading.units).map_err(|error| error.to_string()),
        };
        let schedule = match schedule {
            Ok(schedule) => schedule,
            Err(problem) => {
                // An imported graph has no checksum. It never came from the spec, so the spec
                // cannot make it stale.
                if self.spec.graph.as_ref().is_some_and(|graph| graph.checksum.is_some()) {
                    self.spec.problem = Some(problem);
                }
                return Vec::new();
            }
        };
        self.reset_changed_units(&reading.units);
        let changed = differences(
            self.spec.units().iter().map(|unit| (&unit.id, unit)),
            reading.units.iter().map(|unit| (&unit.id, unit)),
        );
        self.spec.graph = Some(WorkGraph::new(reading, schedule, at));
        self.spec.problem = None;
        changed
    }
}
