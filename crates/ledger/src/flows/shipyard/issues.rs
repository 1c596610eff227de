//! A project's issues: the rows of `ISSUES.md`, which the log has as findings that block nothing.

use planlog_documents::shipyard::Issues;
use planlog_render::shipyard::File;
use planlog_workflow::shipyard::{ShipyardCommand, TextEdit};
use planlog_workflow::{Code, Command, Finding, FindingReport, Label, Plan, Resolution};
use serde_json::{Value, json};

use super::{Shipyard, commands};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::write::Request;

impl Shipyard<'_> {
    /// The open issues, as `issues`: a list in which each has its `id`, `severity` and `text`.
    /// The `id` is null if the file gives none. Lines that may be other issues are under `unread`.
    pub fn issues(&self) -> Result<Value> {
        self.require_folder()?;
        let text = self.current_text(self.plan()?.as_ref(), File::Issues).unwrap_or_default();
        let mut rows = Vec::new();
        let issues = Issues::read(&text);
        for issue in issues.open() {
            rows.push(json!({ "id": issue.alias, "severity": issue.severity, "text": issue.text }));
        }
        Ok(self.with_unread(json!({ "issues": rows }), File::Issues.name(), &issues.loose.unread))
    }

    /// Files an issue under the next free number, and returns that id as `added`. `source` is the
    /// role that found the issue.
    pub fn add_issue(
        &self,
        writer: &Writer,
        report: &FindingReport,
        source: &str,
    ) -> Result<Value> {
        self.transact(writer, |transaction, plan| {
            let text = File::Issues.text(&plan).unwrap_or_default();
            let id = Issues::read(&text).highest().saturating_add(1);
            let command =
                ShipyardCommand::File { id, report: report.clone(), source: source.into() };
            let plan = commands::execute(transaction, plan, writer, command)?;
            Ok(json!({ "added": plan.findings.last().map(|(_, finding)| &finding.alias) }))
        })
    }

    /// Marks an open issue as fixed, with a `note` on how. `name` is its id, or else some words that
    /// only one of the issues with no id has. The id, or else the text, is returned as `resolved`.
    pub fn resolve_issue(&self, writer: &Writer, name: &str, note: &str) -> Result<Value> {
        self.transact(writer, |transaction, mut plan| {
            let mut writer = writer.clone();
            let mut found = open_issue(&plan, |finding| finding.alias.as_deref() == Some(name));
            let mut resolved = name.to_owned();
            if found.is_none() {
                let report = loose_issue(&plan, name)?;
                resolved.clone_from(&report.text);
                let command = ShipyardCommand::TakeIn {
                    history: TextEdit::default(),
                    notes: TextEdit::default(),
                    issues: TextEdit::default(),
                    rows: vec![report],
                };
                plan = commands::execute(transaction, plan, &writer.unkeyed(), command)?;
                writer.expect = None;
                found = open_issue(&plan, |it| it.alias.is_none() && it.text == resolved);
            }
            let command = Command::Resolve {
                findings: vec![found.ok_or_else(|| no_such_issue(name))?.to_string()],
                resolution: Resolution::Fixed,
                note: note.into(),
            };
            transaction.request(&writer, &Request::Command(command))?;
            Ok(json!({ "resolved": resolved }))
        })
    }
}

fn open_issue(plan: &Plan, is_wanted: impl Fn(&Finding) -> bool) -> Option<Label> {
    let mut findings = plan.labelled_findings();
    findings.find(|(_, finding)| finding.is_open() && is_wanted(finding)).map(|(label, _)| label)
}

/// The one open issue with no id that has these `words`, in any letter case.
fn loose_issue(plan: &Plan, words: &str) -> Result<FindingReport> {
    let issues = Issues::read(&File::Issues.text(plan).unwrap_or_default());
    let mut reports: Vec<_> = issues.loose.open.into_iter().map(|issue| issue.report).collect();
    let wanted = words.trim().to_lowercase();
    // A wrong id must not resolve an issue that happens to mention it.
    let is_like_id = !wanted.contains(' ') && wanted.contains(|c: char| c.is_ascii_digit());
    if let Some(whole) = reports.iter().find(|report| report.text.to_lowercase() == wanted) {
        return Ok(whole.clone());
    }
    reports.retain(|report| report.text.to_lowercase().contains(&wanted));
    if reports.is_empty() || wanted.is_empty() || is_like_id {
        return Err(no_such_issue(words));
    }
    if reports.len() > 1 {
        let message = format!("{} open issues say `{words}`", reports.len());
        return Err(Error::new(Code::Invalid, message, "Give more of the issue's text."));
    }
    Ok(reports.remove(0))
}

fn no_such_issue(name: &str) -> Error {
    let hint = "`planlog shipyard issues` lists the open ones. Name one with no id by its text.";
    Error::new(Code::NotFound, format!("there is no open issue {name}"), hint)
}
