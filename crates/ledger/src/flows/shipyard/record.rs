//! Records a step: reads what its files say, stores that as one event, and makes its checkpoint.

use std::collections::BTreeMap;

use planlog_documents::shipyard::{Issues, Report, Roadmap, answers, plan_files, reports_success};
use planlog_render::shipyard::File;
use planlog_workflow::shipyard::{self, Course, Job, ShipyardCommand, StepKind, StepReport};
use planlog_workflow::{Action, DocName, DocumentFacts, Documents, Plan, Unread, count, list};
use serde_json::{Value, json};

use super::discussion::as_decision;
use super::guidance::survey;
use super::tasks::ROADMAP;
use super::{Shipyard, commands};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::text::input::text_of;
use crate::write::{Gathered, Transaction, read_draft};

/// A step that the caller says is done.
#[derive(Clone, Debug)]
pub struct StepRequest {
    /// What was done.
    pub job: Job,
    /// The step was left out, which only a discussion may be.
    pub is_skipped: bool,
    /// Why it was left out, or why a blocked project may go on.
    pub reason: Option<String>,
}

impl Shipyard<'_> {
    /// Records a step that `next` has given, with its files. The result says whether it `passed`,
    /// and has the ids of the `issues` that were filed from it, the number of its `decisions`, the
    /// tag of its `checkpoint` if it has one, and the same in words as `said`.
    pub fn record(&self, writer: &Writer, request: &StepRequest) -> Result<Value> {
        let recorded = self.transact(writer, |transaction, plan| {
            self.store_step(transaction, plan, writer, request)
        })?;
        let Some(StoredStep { phase, mut result, mut said }) = recorded else {
            return Ok(json!({ "said": [] }));
        };
        if let Some(label) = request.job.step.checkpoint(phase) {
            // The step is stored, so a checkpoint that git refuses must not fail the command.
            let writer = Writer { expect: None, ..writer.unkeyed() };
            let tag = self.or_warn(self.checkpoint_if_committed(&writer, &label));
            said.extend(tag.iter().map(|tag| format!("Checkpoint created: {tag}")));
            result["checkpoint"] = json!(tag);
        }
        result["said"] = json!(said);
        if request.job.step == StepKind::Roadmap {
            let roadmap = Roadmap::read(&self.text(ROADMAP).unwrap_or_default());
            return Ok(self.with_unread(result, ROADMAP, &roadmap.unread));
        }
        Ok(result)
    }

    /// Stores a step's event. There is none if the writer's key has stored it before.
    pub(super) fn store_step(
        &self,
        transaction: &mut Transaction,
        plan: Plan,
        writer: &Writer,
        request: &StepRequest,
    ) -> Result<Option<StoredStep>> {
        let progress = shipyard::state(&plan).map(|state| state.progress.clone());
        let progress = progress.unwrap_or_default();
        let survey = survey(&self.folder, &progress)?;
        let course = Course::new(&progress, &survey);
        let (phase, files) = (course.phase(), course.files_to_record(request.job));
        let mut report = StepReport {
            job: request.job,
            is_skipped: request.is_skipped,
            reason: request.reason.clone(),
            survey,
            documents: Documents::new(),
            passed: Some(true),
            findings: Vec::new(),
            highest_issue: Issues::read(&File::Issues.text(&plan).unwrap_or_default()).highest(),
            answers: Vec::new(),
            planned_files: BTreeMap::new(),
        };
        let mut gathered = commands::time_only(transaction);
        let mut all_unread = Vec::new();
        for file in files {
            let Some(text) =
                read_file(transaction, &plan, writer, &file, &mut report, &mut gathered)?
            else {
                continue;
            };
            let unread = read_result(&mut report, phase, &text);
            self.warn_of_unread(file.as_str(), &unread);
            all_unread.extend(unread);
            if report.documents[&file].private {
                self.notice(format!("Git ignores {file}, so none of its words go into the log."));
                report.findings.clear();
                report.answers.clear();
            }
        }
        if request.job.step == StepKind::Plans {
            let plans = self.numbered_texts(phase, "PLAN").into_iter();
            report.planned_files =
                plans.map(|(number, text)| (number, plan_files(&text))).collect();
        }

        let command = ShipyardCommand::Record(Box::new(report));
        let events = transaction.propose(&plan, writer, command.into(), &gathered)?;
        let mut stored = events.last().and_then(|event| StoredStep::of(event.action()?, phase));
        if let Some(stored) = stored.as_mut().filter(|_| !all_unread.is_empty()) {
            stored.result["unread"] = json!(all_unread);
        }
        transaction.repair_before_write(&plan)?;
        commands::commit(transaction, plan, events, &gathered)?;
        Ok(stored)
    }
}

/// What there is to tell of a step that has been stored.
pub(super) struct StoredStep {
    phase: u64,
    result: Value,
    said: Vec<String>,
}

impl StoredStep {
    fn of(action: &Action, phase: u64) -> Option<Self> {
        let Action::Shipyard(change) = action else { return None };
        let filed = change.review.findings.iter();
        let issues: Vec<_> = filed.filter_map(|raised| raised.finding.alias.as_ref()).collect();
        let mut said = vec![planlog_render::shipyard::headline(change)];
        if !issues.is_empty() {
            said.push(format!("Filed {}: {}", count(issues.len(), "issue"), list(&issues)));
        }
        let result = json!({
            "passed": change.step?.passed,
            "issues": issues,
            "decisions": change.decisions.len(),
            "checkpoint": null,
        });
        Some(Self { phase, result, said })
    }
}

/// Adds a file's version to `report` and its bytes to `gathered`, and returns its text. A file
/// that is blank or gone is left out.
fn read_file(
    transaction: &Transaction,
    plan: &Plan,
    writer: &Writer,
    file: &DocName,
    report: &mut StepReport,
    gathered: &mut Gathered,
) -> Result<Option<String>> {
    let folder = transaction.folder();
    let Some(bytes) = folder.files.read_document(file.as_str())? else { return Ok(None) };
    let text = text_of(file.as_str(), &bytes)?;
    let (DocumentFacts { mut version, blank, .. }, bytes) = read_draft(file, bytes, None)?;
    if blank {
        return Ok(None);
    }
    if !writer.not_a_secret {
        transaction.check_for_secrets(file, &bytes, plan.document(file.as_str()), writer)?;
    }
    version.private = folder.is_private(file.as_str(), writer)?;
    gathered.blobs.insert(version.blob, bytes);
    report.documents.insert(file.clone(), version);
    Ok(Some(text))
}

/// Adds to `report` what the `text` of its step's file says, and returns what was not taken.
fn read_result(report: &mut StepReport, phase: u64, text: &str) -> Vec<Unread> {
    match report.job.step {
        StepKind::Discussion => {
            for (question, answer) in answers(text) {
                report.answers.push(as_decision(phase, &question, &answer));
            }
        }
        StepKind::Build | StepKind::Repair => report.passed = Some(reports_success(text)),
        step if step.gives_verdict() => {
            let Report { passed, findings, unread } = Report::read(text);
            report.passed = passed;
            report.findings = findings;
            return unread;
        }
        _ => {}
    }
    Vec::new()
}
