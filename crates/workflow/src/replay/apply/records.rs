//! The half of an event that adds to the record: documents, findings, decisions and remarks.

use super::EventContext;
use crate::event::{Action, RaisedFinding, Review, WrittenDecision};
use crate::model::{Choice, Documents, RecordId, Resolution, Severity, plugin};
use crate::own_actions;
use crate::state::{Decision, Finding, FindingSource, Label, Plan, Remark, TranscriptEntry};

impl Plan {
    pub(super) fn record_documents(&mut self, context: EventContext, action: &Action) {
        for (name, version) in action.documents().into_iter().flatten() {
            self.documents.insert(name.clone(), (*version, context.envelope.at));
            if self.position.spec_files().contains(name) {
                self.spec.versions.push(version.text);
                let recorded = self
                    .position
                    .spec_files()
                    .iter()
                    .rfind(|name| self.documents.contains_key(*name));
                self.position.spec_file = recorded.unwrap_or(name).clone();
            }
        }
        if let Action::Saved(saved) = action {
            self.documents.retain(|name, _| !saved.forgotten.contains(name));
        }
    }

    pub(super) fn record(&mut self, context: EventContext, action: &Action) {
        if let Some((key, turn)) = action.turn()
            && self.position.index_of(key).is_some()
        {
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
        for (index, WrittenDecision { choice, supersedes }) in action.decisions().iter().enumerate()
        {
            self.add_decision(context, index, choice, *supersedes);
        }
        self.position.flow.rules().record(self, context.id, context.envelope.at, action);
        match action {
            Action::FindingAdded(review) => self.add_findings(context, review, FindingSource::Hand),
            Action::Verdict { review, form, turn, .. } => {
                let is_advice = turn.as_ref().is_some_and(|turn| plugin(&turn.role).is_some());
                self.add_findings(
                    context,
                    review,
                    if is_advice { FindingSource::Plugin } else { (*form).into() },
                );
            }
            Action::Completed(completed) => {
                self.add_findings(context, &completed.review, FindingSource::Document)
            }
            Action::Imported(imported) => {
                self.add_findings(context, &imported.review, FindingSource::Import);
                for (index, choice) in imported.decisions.iter().enumerate() {
                    self.add_decision(context, index, choice, None);
                }
            }
            Action::FindingsResolved { findings, resolution, note } => {
                self.resolve(context, findings, *resolution, note);
            }
            Action::FindingsReopened { findings, note } => {
                self.change_findings(findings, |finding| finding.resolution = None);
                self.add_remark(context, findings, &titled("Reopened", note.as_deref()));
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
            Action::Noted { text, findings, .. } => self.add_remark(context, findings, text),
            Action::Decided { choice, supersedes } => {
                self.add_decision(context, 0, choice, *supersedes);
            }
            Action::Redaction(redaction) => {
                self.position.redactions += 1;
                self.blobs.retain(|blob, _| !redaction.blobs.contains_key(blob));
                self.redacted.extend(&redaction.blobs);
            }
            Action::Assessed { phase, .. } if !self.position.assessed.contains(phase) => {
                self.position.assessed.push(*phase);
            }
            _ => {}
        }
    }

    fn add_findings(&mut self, context: EventContext, review: &Review, source: FindingSource) {
        for (index, RaisedFinding { finding, .. }) in review.findings.iter().enumerate() {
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
                revision: self.position.revision,
                spec_versions: self.spec.versions.len(),
                hold: None,
                resolution: finding.resolved,
                remarks: Vec::new(),
            };
            self.findings.insert(RecordId { event: context.id, index }, finding);
        }
    }

    /// A finding that is already resolved keeps its resolution and gains the note.
    fn resolve(
        &mut self,
        context: EventContext,
        ids: &[RecordId],
        resolution: Resolution,
        note: &str,
    ) {
        // A finding that another branch has reopened stays open, whichever came first in replay.
        let mut settled = ids.to_vec();
        if !ids.is_empty() {
            for (_, other) in context.unseen() {
                if let Action::FindingsReopened { findings, .. } = other {
                    settled.retain(|id| !findings.contains(id));
                }
            }
        }
        self.change_findings(&settled, |finding| _ = finding.resolution.get_or_insert(resolution));
        self.add_remark(context, ids, &titled(&format!("Resolved as {resolution}"), Some(note)));
    }

    fn add_remark(&mut self, context: EventContext, ids: &[RecordId], text: &str) {
        let (at, actor) = (context.envelope.at, &context.envelope.actor);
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
        old: Option<RecordId>,
    ) {
        let label = Label::decision(self.decisions.len());
        if let Some(earlier) = old.and_then(|id| self.decisions.get_mut(&id)) {
            earlier.superseded_by = Some(label);
        }
        let decision = Decision {
            choice: choice.clone(),
            at: context.envelope.at,
            actor: context.envelope.actor.clone(),
            stage: self.position.stage_key(),
            superseded_by: None,
        };
        self.decisions.insert(RecordId { event: context.id, index }, decision);
    }
}

fn titled(title: &str, note: Option<&str>) -> String {
    note.map_or_else(|| title.into(), |note| format!("{title}: {note}"))
}
