//! Applies the part of an event that adds to the record: documents, findings, decisions and turns.

use super::EventContext;
use crate::event::{Action, RaisedFinding, Review, WrittenDecision};
use crate::model::{
    Choice, Documents, NoteKind, RecordId, Resolution, SecondLook, Severity, StageKey, Turn, plugin,
};
use crate::state::{Decision, Finding, FindingSource, Label, Plan, Remark, TranscriptEntry};
use crate::{lifecycle_actions, own_actions, step_actions, unit_actions};

impl Plan {
    /// Notes the versions that `action` records, and forgets the documents that it deletes.
    pub(super) fn record_documents(&mut self, context: EventContext, action: &Action) {
        for (name, version) in action.documents().into_iter().flatten() {
            self.documents.insert(name.clone(), (*version, context.envelope.at));
            let spec_files = self.position.spec_files();
            if spec_files.contains(name) {
                self.spec.versions.push(version.text);
                let last_recorded =
                    spec_files.iter().rfind(|file| self.documents.contains_key(*file));
                self.position.spec_file = last_recorded.unwrap_or(name).clone();
            }
        }
        if let Action::Saved(saved) = action {
            self.documents.retain(|name, _| !saved.forgotten.contains(name));
        }
    }

    /// Adds what counts even if the event's move was repeated, overruled or stranded.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(super) fn record(&mut self, context: EventContext, action: &Action) {
        if let Some((key, turn)) = action.turn() {
            self.add_turn(context, action, key, turn);
        }
        for (index, WrittenDecision { choice, supersedes }) in action.decisions().iter().enumerate()
        {
            self.add_decision(context, index, choice, *supersedes, &[]);
        }
        self.position.flow.rules().record(self, context.id, context.envelope.at, action);
        match action {
            Action::FindingAdded(review) => self.add_findings(context, review, FindingSource::Hand),
            Action::Verdict { review, form, turn, .. } => {
                let is_from_plugin = turn.as_ref().is_some_and(|turn| plugin(&turn.role).is_some());
                let source = if is_from_plugin { FindingSource::Plugin } else { (*form).into() };
                self.add_findings(context, review, source);
                self.apply_second_looks(context, &review.earlier);
            }
            Action::Completed(completed) => {
                self.add_findings(context, &completed.review, FindingSource::Document);
            }
            Action::Imported(imported) => {
                self.add_findings(context, &imported.review, FindingSource::Import);
                for closed in imported.statuses.iter().flat_map(|statuses| &statuses.closed) {
                    self.resolve(
                        context,
                        &[closed.finding],
                        closed.resolution,
                        "by its imported file",
                    );
                }
                for (index, choice) in imported.decisions.iter().enumerate() {
                    self.add_decision(context, index, choice, None, &[]);
                }
            }
            Action::FindingsResolved { findings, resolution, note } => {
                self.resolve(context, findings, *resolution, note);
            }
            Action::FindingsReopened { findings, note } => {
                self.change_findings(findings, |finding| finding.resolution = None);
                match note {
                    Some(note) => self.add_remark(context, findings, &format!("Reopened: {note}")),
                    None => self.add_remark(context, findings, "Reopened"),
                }
            }
            Action::Saved(saved) => {
                let note = saved.note.as_deref().unwrap_or("the spec was changed");
                self.resolve(context, &saved.fixes, Resolution::Fixed, note);
            }
            own_actions!() => {
                if let Some(review) = action.review() {
                    self.add_findings(context, review, FindingSource::Hand);
                }
                if let Some((findings, note)) = action.parts().fixed {
                    self.resolve(context, findings, Resolution::Fixed, note);
                }
            }
            Action::Noted { kind, text, findings, .. } => {
                self.add_remark(context, findings, text);
                if *kind == NoteKind::DeadEnd {
                    self.last_dead_end = Some(text.clone());
                }
            }
            Action::Decided { choice, supersedes, units } => {
                self.add_decision(context, 0, choice, *supersedes, units);
            }
            Action::Redaction(redaction) => {
                self.position.redactions += 1;
                self.blobs.retain(|blob, _| !redaction.blobs.contains_key(blob));
                self.redacted.extend(&redaction.blobs);
            }
            Action::Assessed { phase, .. } => {
                if !self.position.assessed.contains(phase) {
                    self.position.assessed.push(*phase);
                }
            }
            Action::Triaged { .. }
            | Action::Skipped { .. }
            | Action::Regressed(_)
            | Action::Rechecked { .. }
            | Action::Answered(_)
            | Action::Asked { .. }
            | Action::RosterAdjusted(_)
            | Action::Created(_)
            | Action::Forked { .. }
            | Action::Undone { .. }
            | Action::Redone { .. }
            | Action::Settled { .. }
            | Action::Sealed { .. }
            | Action::GapsAccepted { .. }
            | step_actions!()
            | unit_actions!()
            | lifecycle_actions!() => {}
        }
    }

    /// Adds a role's turn to the pass of its stage and, unless the reply became a document, to the
    /// transcript.
    fn add_turn(&mut self, context: EventContext, action: &Action, key: &StageKey, turn: &Turn) {
        if self.position.index_of(key).is_none() {
            return;
        }
        if let Some(stage) = self.reviewed_stage(context, Some(key)) {
            stage.pass.turns.push(turn.clone());
        }
        if action.documents().is_none_or(Documents::is_empty)
            && self.position.flow.habits().keeps_transcript
        {
            self.transcript.push(TranscriptEntry {
                stage: key.clone(),
                revision: self.position.revision,
                turn: turn.clone(),
            });
        }
    }

    fn add_findings(&mut self, context: EventContext, review: &Review, source: FindingSource) {
        for (index, RaisedFinding { finding, .. }) in review.findings.iter().enumerate() {
            let is_from_review =
                matches!(source, FindingSource::Markdown | FindingSource::Document);
            let source =
                if finding.unsure && is_from_review { FindingSource::Fallback } else { source };
            let finding = Finding {
                alias: finding.alias.clone(),
                text: finding.text.clone(),
                severity: finding.severity.unwrap_or(Severity::Medium),
                convergence: finding.convergence,
                addressed: finding.addressed,
                likelihood: finding.likelihood,
                architectural: finding.architectural,
                coverage: finding.coverage,
                source,
                stage: review.stage.clone(),
                units: review.units.clone(),
                revision: self.position.revision,
                spec_versions: self.spec.versions.len(),
                hold: None,
                is_waved_through: false,
                resolution: finding.resolved,
                remarks: Vec::new(),
            };
            self.findings.insert(RecordId { event: context.id, index }, finding);
        }
    }

    fn apply_second_looks(&mut self, context: EventContext, looks: &[SecondLook]) {
        for SecondLook { finding, standing, evidence } in looks {
            let note = format!("a reviewer looked again. {evidence}");
            let note = note.trim_end();
            match standing.resolution() {
                Some(resolution) => self.resolve(context, &[*finding], resolution, note),
                None => self.add_remark(context, &[*finding], &format!("Still open: {note}")),
            }
        }
    }

    /// Resolves findings. A finding that is already resolved keeps its resolution and gains the
    /// note.
    fn resolve(
        &mut self,
        context: EventContext,
        ids: &[RecordId],
        resolution: Resolution,
        note: &str,
    ) {
        // A finding that another branch has reopened stays open, whichever came first in replay.
        let mut to_resolve = ids.to_vec();
        if !ids.is_empty() {
            for (_, other) in context.unseen() {
                if let Action::FindingsReopened { findings, .. } = other {
                    to_resolve.retain(|id| !findings.contains(id));
                }
            }
        }
        self.change_findings(&to_resolve, |finding| {
            if matches!(finding.resolution, None | Some(Resolution::Unknown)) {
                finding.resolution = Some(resolution);
            }
        });
        self.add_remark(context, ids, &format!("Resolved as {resolution}: {note}"));
    }

    fn add_remark(&mut self, context: EventContext, ids: &[RecordId], text: &str) {
        let at = context.envelope.at;
        let actor = &context.envelope.actor;
        self.change_findings(ids, |finding| {
            finding.remarks.push(Remark { at, actor: actor.clone(), text: text.into() });
        });
    }

    pub(super) fn change_findings(&mut self, ids: &[RecordId], change: impl Fn(&mut Finding)) {
        for id in ids {
            if let Some(finding) = self.findings.get_mut(id) {
                change(finding);
            }
        }
    }

    fn add_decision(
        &mut self,
        context: EventContext,
        index: usize,
        choice: &Choice,
        supersedes: Option<RecordId>,
        units: &[String],
    ) {
        let label = Label::decision(self.decisions.len());
        if let Some(earlier) = supersedes.and_then(|id| self.decisions.get_mut(&id)) {
            earlier.superseded_by = Some(label);
        }
        let decision = Decision {
            choice: choice.clone(),
            at: context.envelope.at,
            actor: context.envelope.actor.clone(),
            stage: self.position.stage_key(),
            units: units.to_vec(),
            superseded_by: None,
        };
        self.decisions.insert(RecordId { event: context.id, index }, decision);
    }
}
