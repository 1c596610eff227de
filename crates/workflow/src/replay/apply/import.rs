//! Takes over the state of a hand-kept folder.

use super::EventContext;
use crate::event::Imported;
use crate::model::{
    AssessmentPhase, DocName, Documents, LegacyStage, LegacyState, StageKey, StageStatus,
};
use crate::state::{FirstImport, Hold, Plan, Position, SpecEntry};

impl Plan {
    pub(super) fn import(&mut self, context: EventContext, imported: &Imported) {
        let at = context.envelope.at;
        let was_specified = self.position.is_specified();
        if let Some(state) = &imported.state {
            self.import_state(context, imported, state);
        }
        if let Some(gates) = &imported.gates {
            self.position.gates.clear();
            self.position.open_gates(context, gates.iter().cloned());
        }
        if let Some(index) = imported.blocking
            && let Some((_, finding)) = self.findings.get_index_mut(index)
        {
            finding.hold = Some(Hold::Plan);
        }
        self.extras.manifest.0.extend(imported.manifest_extras.0.clone());
        if let Some(digest) = &imported.premortem {
            self.premortem = digest.clone();
        }
        self.keep_originals(&imported.originals);
        match &imported.spec {
            Some(reading) if was_specified && self.spec.settled.is_some() => {
                self.amend_spec(at, reading);
            }
            Some(reading) => self.settle_spec(at, reading),
            None => {}
        }
        self.import_statuses(context, imported);
        // A hand-written history already tells how the spec got here.
        if imported.originals.contains_key(DocName::SPEC_HISTORY) {
            self.spec.log.truncate(1);
        }
    }

    /// Marks the units that were finished elsewhere, or notes that the import did not ask.
    fn import_statuses(&mut self, context: EventContext, imported: &Imported) {
        let Some(statuses) = &imported.statuses else {
            if self.position.events == 2 {
                let stage = self.position.stage_key().filter(|_| !self.position.archived);
                self.extras.import_without_statuses =
                    Some(FirstImport { event: context.id, stage });
            }
            return;
        };
        self.extras.import_without_statuses = None;
        for id in &statuses.finished {
            self.close_unit(id);
        }
    }

    /// Moves the plan to where a hand-kept `state.json` says that it stands.
    fn import_state(&mut self, context: EventContext, imported: &Imported, state: &LegacyState) {
        // The import that brings a plan in comes straight after the `created` event.
        let is_first_import = self.position.events == 2;
        if is_first_import {
            self.position.session = None;
            self.position.created = state.created.unwrap_or(self.position.created);
            self.position.updated = state.updated.unwrap_or(self.position.updated);
            self.position.adopt(state, !self.findings.is_empty());
        } else {
            let has_regressed = state.revision > self.position.revision;
            for (key, legacy) in &state.stages {
                if !legacy.status.is_done()
                    && let Some(stage) = self.position.stage_mut(key)
                    && (stage.status.is_done() || has_regressed)
                {
                    stage.begin_pass(context.id, self.findings.len());
                }
            }
            self.position.adopt(state, !imported.review.findings.is_empty());
            if has_regressed {
                let reason = state.regression_log.last().map_or("imported", |entry| &entry.reason);
                self.begin_revision(context.envelope.at, reason, self.spec.settled);
            }
        }
        self.position.advance(context, &imported.advance, None);
        self.extras.state = state.extras.clone();
        self.extras.stages = state.other_stages.clone();
    }

    /// Keeps the hand-written files that generated files replace. The spec's backups and history
    /// among them become the plan's own.
    fn keep_originals(&mut self, originals: &Documents) {
        for (name, version) in originals {
            self.originals.insert(name.clone(), *version);
            if let Some(revision) = name.backup_of() {
                self.spec.backups.insert(revision, *version);
            } else if name.as_str() == DocName::SPEC_HISTORY {
                self.spec.log = vec![SpecEntry::Imported(*version)];
            }
        }
    }
}

impl Position {
    /// Takes over everything in `state` but the choice of the current stage. `has_findings` says
    /// whether the import brings findings, which count as a review of the stage in progress.
    pub(crate) fn adopt(&mut self, state: &LegacyState, has_findings: bool) {
        // The plan's own triage holds more than the file can, so it stays unless a path differs.
        if let Some(legacy) = &state.triage
            && self
                .triage
                .as_ref()
                .is_none_or(|own| own.recommended != legacy.recommended || own.path != legacy.path)
        {
            self.triage = Some(legacy.clone());
        }
        if state.preference != self.preference() {
            self.stated_preference = Some(state.preference);
        }
        if state.preflight_done && !self.assessed.contains(&AssessmentPhase::Preflight) {
            self.assessed.push(AssessmentPhase::Preflight);
        }
        if self.summary.is_none() {
            self.summary.clone_from(&state.summary);
        }
        if state.session.is_some() {
            self.session.clone_from(&state.session);
        }
        self.mode = state.mode;
        self.revision = state.revision;
        self.regressions = state.regressions;
        self.regression_log.clone_from(&state.regression_log);
        self.archived = state.archived;

        for (key, legacy) in &state.stages {
            self.adopt_stage(key, legacy, has_findings);
        }
    }

    fn adopt_stage(&mut self, key: &StageKey, legacy: &LegacyStage, has_findings: bool) {
        let Some(index) = self.index_of(key) else { return };
        let def = &self.stages[index].def;
        let is_on_path = self.is_on_path(def);
        // A stage that is on no path is part of a plan only if the triage names it.
        if def.paths.is_empty()
            && !is_on_path
            && let Some(triage) = &mut self.triage
        {
            triage.with.push(key.clone());
        }

        let stage = &mut self.stages[index];
        let pass = &mut stage.pass;
        if legacy.status == StageStatus::InProgress {
            // In a later pass, the file's ruling may be left over from an earlier pass.
            pass.reviewed |= has_findings || (legacy.ruling.is_some() && pass.cause.is_none());
            pass.judged |= pass.reviewed && pass.turns.is_empty();
        }
        pass.can_carry |= legacy.status == StageStatus::NeedsRevalidation;
        stage.status = legacy.status;
        stage.off_path = legacy.status == StageStatus::Skipped && !is_on_path;
        stage.ruling = legacy.ruling;
        stage.started = legacy.started;
        stage.completed = legacy.completed;
        stage.confidence = legacy.confidence;
        stage.note.clone_from(&legacy.note);
        stage.skip_reason.clone_from(&legacy.skip_reason);
        stage.extras = legacy.extras.clone();
    }
}
