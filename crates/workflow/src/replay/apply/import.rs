//! Takes over the state of a hand-kept folder.

use super::EventContext;
use crate::event::Imported;
use crate::model::{AssessmentPhase, DocName, LegacyState, StageStatus, Triage};
use crate::state::{Hold, Plan, Position, SpecEntry};

impl Plan {
    pub(super) fn import(&mut self, context: EventContext, imported: &Imported) {
        let (at, first) = (context.envelope.at, self.position.events == 2);
        let was_specified = self.position.is_specified();
        if let Some(state) = &imported.state {
            if first {
                self.position.session = None;
                self.position.created = state.created.unwrap_or(self.position.created);
                self.position.updated = state.updated.unwrap_or(self.position.updated);
            }
            let revision = self.position.revision;
            for (key, _) in
                state.stages.iter().filter(|(_, stage)| !first && !stage.status.is_done())
            {
                if let Some(stage) = self
                    .position
                    .stage_mut(key)
                    .filter(|stage| stage.status.is_done() || state.revision > revision)
                {
                    stage.begin_pass(context.id, self.findings.len());
                }
            }
            self.position.adopt(
                state,
                if first {
                    !self.findings.is_empty()
                } else {
                    !imported.review.findings.is_empty()
                },
            );
            if !first && state.revision > revision {
                let reason = state.regression_log.last().map_or("imported", |entry| &entry.reason);
                self.begin_revision(at, reason, self.spec.settled);
            }
            self.position.advance(context, &imported.advance, None);
            self.extras.state = state.extras.clone();
            self.extras.stages = state.other_stages.clone();
        }
        if let Some(gates) = &imported.gates {
            self.position.gates.clear();
            self.position.open_gates(context, gates.iter().cloned());
        }
        if let Some((&id, _)) = imported.blocking.and_then(|index| self.findings.get_index(index)) {
            self.change_findings(&[id], |finding| finding.hold = Some(Hold::Plan));
        }
        self.extras.manifest.0.extend(imported.manifest_extras.0.clone());
        if let Some(digest) = &imported.premortem {
            self.premortem = digest.clone();
        }
        for (name, version) in &imported.originals {
            self.originals.insert(name.clone(), *version);
            if let Some(revision) = name.backup_of() {
                self.spec.backups.insert(revision, *version);
            } else if name.as_str() == DocName::SPEC_HISTORY {
                self.spec.log = vec![SpecEntry::Imported(*version)];
            }
        }
        match &imported.spec {
            Some(reading) if was_specified && self.spec.settled.is_some() => {
                self.amend_spec(at, reading);
            }
            Some(reading) => self.settle_spec(at, reading),
            None => {}
        }
        // A hand-written history already tells how the spec got here.
        if imported.originals.contains_key(DocName::SPEC_HISTORY) {
            self.spec.log.truncate(1);
        }
    }
}

impl Position {
    /// Takes over everything in `state` but the choice of the current stage.
    pub(crate) fn adopt(&mut self, state: &LegacyState, has_findings: bool) {
        let paths = |triage: &Triage| (triage.recommended, triage.path);
        if state.triage.as_ref().is_some_and(|t| Some(paths(t)) != self.triage.as_ref().map(paths))
        {
            self.triage.clone_from(&state.triage);
        }
        if state.preference != self.preference() {
            self.stated_preference = Some(state.preference);
        }
        if state.preflight_done && !self.assessed.contains(&AssessmentPhase::Preflight) {
            self.assessed.push(AssessmentPhase::Preflight);
        }
        self.summary = self.summary.take().or(state.summary.clone());
        self.session = state.session.clone().or(self.session.take());
        self.mode = state.mode;
        self.revision = state.revision;
        self.regressions = state.regressions;
        self.regression_log.clone_from(&state.regression_log);
        self.archived = state.archived;

        for (key, old) in &state.stages {
            let Some(index) = self.index_of(key) else { continue };
            let def = &self.stages[index].def;
            let off_path = old.status == StageStatus::Skipped && !self.is_on_path(def);
            let extra = def.paths.is_empty() && !self.is_on_path(def);
            if let Some(triage) = self.triage.as_mut().filter(|_| extra) {
                triage.with.push(key.clone());
            }
            let stage = &mut self.stages[index];
            let under_way = old.status == StageStatus::InProgress;
            stage.pass.reviewed |=
                under_way && (has_findings || (old.ruling.is_some() && stage.pass.cause.is_none()));
            stage.pass.judged |= under_way && stage.pass.reviewed && stage.pass.turns.is_empty();
            stage.pass.can_carry |= old.status == StageStatus::NeedsRevalidation;
            (stage.status, stage.off_path, stage.ruling) = (old.status, off_path, old.ruling);
            (stage.started, stage.completed) = (old.started, old.completed);
            stage.confidence = old.confidence;
            stage.note.clone_from(&old.note);
            stage.skip_reason.clone_from(&old.skip_reason);
            stage.extras = old.extras.clone();
        }
    }
}
