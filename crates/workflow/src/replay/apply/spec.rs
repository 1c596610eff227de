//! Keeps the work graph and the spec's history in step with its recorded versions.

use planlog_format::Timestamp;

use crate::event::Saved;
use crate::graph::Schedule;
use crate::model::{Purpose, SpecReading, StageStatus, Version};
use crate::state::{Plan, SpecEdit, SpecEntry, WorkGraph, differences};

impl Plan {
    /// `specify` was completed, or imported as complete.
    pub(super) fn settle_spec(&mut self, at: Timestamp, reading: &SpecReading) {
        let Some(version) = self.document(self.position.spec_file.as_str()) else { return };
        let (revision, units) = (self.position.revision, reading.units.len());
        let entry = match self.replace_settled_spec(at, version, reading) {
            Some(edit) => SpecEntry::Revised(edit),
            None => SpecEntry::Initial { event: self.position.head, at, revision, version, units },
        };
        self.spec.log.push(entry);
    }

    pub(super) fn apply_spec_edit(&mut self, at: Timestamp, saved: &Saved) {
        if let Some(reading) = &saved.amendment {
            self.amend_spec(at, reading);
        }
        let fixes: Vec<_> = self.labels(&saved.fixes).collect();
        let explains = !fixes.is_empty() || (saved.amendment.is_some() && saved.note.is_some());
        if explains && self.position.is_specified() {
            self.spec.log.push(SpecEntry::Purpose { fixes, note: saved.note.clone() });
        }
    }

    pub(super) fn amend_spec(&mut self, at: Timestamp, reading: &SpecReading) {
        let Some(version) = self.document(self.position.spec_file.as_str()) else { return };
        let Some(edit) = self.replace_settled_spec(at, version, reading) else { return };
        self.spec.log.push(SpecEntry::Amended { at, revision: self.position.revision, edit });
        for stage in self.position.stages.iter_mut().filter(|s| s.def.purpose.is_review()) {
            // A panel that is still sitting starts again.
            if stage.def.purpose == Purpose::Panel && !stage.status.is_done() {
                (stage.pass.turns, stage.pass.reviewed) = (Vec::new(), false);
            }
            stage.pass.outdated = match stage.status {
                StageStatus::Complete => true,
                StageStatus::Skipped => false,
                _ => stage.pass.reviewed,
            };
        }
    }

    /// A regression has just raised the revision.
    pub(super) fn begin_revision(&mut self, at: Timestamp, reason: &str, spec: Option<Version>) {
        let Some(version) = spec else { return };
        let habits = self.position.flow.habits();
        if habits.starts_passes_afresh {
            return;
        }
        let (revision, reworks) = (self.position.revision, !self.position.is_specified());
        if habits.keeps_backups {
            self.spec.backups.insert(revision - 1, version);
        }
        self.spec.log.push(SpecEntry::Regression { at, revision, reason: reason.into(), reworks });
    }

    /// Makes `version` the settled one, and gives its difference from the one before.
    fn replace_settled_spec(
        &mut self,
        at: Timestamp,
        version: Version,
        new: &SpecReading,
    ) -> Option<SpecEdit> {
        let schedule = match &new.problem {
            Some(problem) => Err(problem.clone()),
            None => Schedule::of(&new.units).map_err(|error| error.to_string()),
        };
        if schedule.is_ok() {
            self.reset_changed_units(&new.units);
        }
        let (spec, mut units) = (&mut self.spec, Vec::new());
        match schedule {
            Ok(schedule) => {
                let (before, after) = (spec.units().iter(), new.units.iter());
                units = differences(before.map(|u| (&u.id, u)), after.map(|u| (&u.id, u)));
                let (units, checksum) = (new.units.clone(), new.checksum.clone());
                spec.graph = Some(WorkGraph { units, schedule, checksum, generated: at });
                spec.problem = None;
            }
            // An imported spec that never gave a graph has none that could go stale.
            Err(problem) if spec.graph.as_ref().is_some_and(|graph| graph.checksum.is_some()) => {
                spec.problem = Some(problem);
            }
            Err(_) => {}
        }
        spec.digest = new.digest.clone();
        let from = spec.settled.replace(version)?;
        let findings_resolved = self.findings.values().filter(|f| !f.is_open()).count();
        Some(SpecEdit {
            event: self.position.head,
            from,
            to: version,
            findings_resolved,
            findings: self.findings.len(),
            units,
        })
    }
}
