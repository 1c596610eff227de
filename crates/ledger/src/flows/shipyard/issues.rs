//! A project's issues: the rows of `ISSUES.md`, which the log has as findings that block nothing.

use planlog_documents::shipyard::Issues;
use planlog_render::shipyard::File;
use planlog_workflow::shipyard::ShipyardCommand;
use planlog_workflow::{Code, Command, FindingReport, Resolution};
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

    /// Marks the open issue `id` as fixed, with a `note` on how, and returns the id as `resolved`.
    pub fn resolve_issue(&self, writer: &Writer, id: &str, note: &str) -> Result<Value> {
        self.transact(writer, |transaction, plan| {
            let found = plan
                .labelled_findings()
                .find(|(_, finding)| finding.is_open() && finding.alias.as_deref() == Some(id));
            let Some((label, _)) = found else {
                let hint = "`planlog shipyard issues` lists the open ones.";
                return Err(Error::new(
                    Code::NotFound,
                    format!("there is no open issue {id}"),
                    hint,
                ));
            };
            let command = Command::Resolve {
                findings: vec![label.to_string()],
                resolution: Resolution::Fixed,
                note: note.into(),
            };
            transaction.request(writer, &Request::Command(command))?;
            Ok(json!({ "resolved": id }))
        })
    }
}
