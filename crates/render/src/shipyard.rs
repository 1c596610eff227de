//! The files of the `phases` workflow, in Shipyard's formats.

use planlog_documents::shipyard::{issue_tables, sha256};
use planlog_workflow::phases::{Change, Kind, Record, StateFile};
use planlog_workflow::{Finding, Plan, clip};

const OPEN: &str = "## Open Issues\n\n| ID | Severity | Source | Description | Date |\n\
    |----|----------|--------|-------------|------|";
const RESOLVED: &str = "## Resolved Issues\n\n| ID | Description | Resolved | Resolution |\n\
    |----|-------------|----------|------------|";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    State,
    Backup,
    Checksum,
    History,
    Notes,
    Issues,
}

impl File {
    pub const ALL: [Self; 6] =
        [Self::Backup, Self::State, Self::Checksum, Self::History, Self::Notes, Self::Issues];

    pub fn name(self) -> &'static str {
        match self {
            Self::State => "STATE.json",
            Self::Backup => "STATE.json.bak",
            Self::Checksum => "STATE.json.sha256",
            Self::History => "HISTORY.md",
            Self::Notes => "NOTES.md",
            Self::Issues => "ISSUES.md",
        }
    }

    /// Nothing if the plan has no such file.
    pub fn text(self, plan: &Plan) -> Option<String> {
        let record = plan.phases.as_ref()?;
        let text = match self {
            Self::State => record.state.clone()?,
            Self::Backup => record.backup.clone()?,
            Self::Checksum => sha256(record.state.as_ref()?.as_bytes()) + "\n",
            Self::History => record.history.clone(),
            Self::Notes => record.notes.clone(),
            Self::Issues => issues(plan, record),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// Whether `actual` is `expected` as other programs may change it.
    pub fn allows(self, expected: &[u8], actual: &[u8]) -> bool {
        match self {
            Self::History | Self::Notes => actual.starts_with(expected),
            Self::Issues => !expected.starts_with(actual),
            _ => false,
        }
    }
}

/// The author's text, with each numbered finding's row in the table where it belongs.
fn issues(plan: &Plan, record: &Record) -> String {
    let (mut text, mut tables) = (record.issues.clone(), issue_tables(&record.issues));
    let is_issue = |f: &Finding| f.alias.as_ref().is_some_and(|id| id.parse::<u64>().is_ok());
    for (id, finding) in plan.findings.iter().filter(|(_, finding)| is_issue(finding)) {
        let rows = tables.iter().flat_map(|t| t.rows.iter().map(move |row| (t.is_resolved, row)));
        let own: Vec<_> = rows.filter(|(_, (_, row))| row.alias == finding.alias).collect();
        if own.iter().any(|(is_resolved, _)| *is_resolved != finding.is_open()) {
            continue;
        }
        let mut lines: Vec<_> = text.lines().collect();
        own.iter().rev().for_each(|(_, (line, _))| _ = lines.remove(*line));
        text = lines.iter().flat_map(|line| [line, "\n"]).collect();
        if text.is_empty() {
            text = format!("# Shipyard Issues\n\n{OPEN}\n\n{RESOLVED}\n");
        }
        let table = loop {
            match issue_tables(&text).into_iter().find(|t| t.is_resolved != finding.is_open()) {
                Some(table) => break table,
                None => text += &format!("\n{}\n", if finding.is_open() { OPEN } else { RESOLVED }),
            }
        };
        let (filing, remark) = (record.filings.get(id), finding.remarks.last());
        let cell = |column: &String| match column.as_str() {
            "id" => finding.alias.clone(),
            "severity" => Some(finding.severity.to_string()),
            "description" => Some(finding.text.clone()),
            "source" => filing.map(|(source, _)| source.clone()),
            "date" => filing.map(|(_, at)| at.date()),
            "resolved" => remark.map(|remark| remark.at.date()),
            "resolution" => remark.map(|r| r.text.trim_start_matches("Resolved as fixed: ").into()),
            _ => None,
        };
        let cells = table.columns.iter().map(|column| cell(column).unwrap_or_default());
        let cells: Vec<_> =
            cells.map(|c| c.replace('|', "\\|").replace(['\r', '\n'], " ")).collect();
        let (row, mut lines) = (format!("| {} |", cells.join(" | ")), Vec::from_iter(text.lines()));
        lines.insert(table.end, &row);
        text = lines.iter().flat_map(|line| [line, "\n"]).collect();
        tables = issue_tables(&text);
    }
    text
}

pub(crate) fn headline(change: &Change) -> String {
    let state = change.state.as_deref().and_then(StateFile::read).unwrap_or_default();
    let position = format!("phase {}, {}: {}", state.phase, state.status, state.position);
    let (position, tag) = (position.trim_end_matches([':', ' ']), change.tag.as_deref());
    match change.kind {
        Kind::TakenIn => {
            let edits = [&change.history, &change.notes, &change.issues];
            let files = [File::History, File::Notes, File::Issues].into_iter().zip(edits);
            let edited = files.filter(|(_, edit)| !edit.adds.is_empty());
            let names = planlog_workflow::list(edited.map(|(file, _)| file.name()));
            format!("Took in what others wrote to {names}")
        }
        Kind::Adopted => format!("Imported {position}"),
        Kind::Written => format!("Moved to {position}"),
        Kind::Recovered => format!("Recovered {position}"),
        Kind::Noted => {
            let note = change.notes.adds.split_once("] ").unwrap_or_default().1;
            format!("Working note: {}", clip(note.trim(), 200))
        }
        Kind::Checkpoint => format!("Made the checkpoint {}", tag.unwrap_or_default()),
        Kind::RolledBack => format!("Rolled back to {}", tag.unwrap_or_default()),
        Kind::Filed => format!("Filed an issue from {}", change.source.as_deref().unwrap_or("?")),
    }
}
