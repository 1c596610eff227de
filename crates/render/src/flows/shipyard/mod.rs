//! The files of the `phases` workflow, in Shipyard's formats.

use std::ops::Range;

use planlog_documents::shipyard::{Issue, IssueTable, Issues, sha256};
use planlog_workflow::shipyard::{
    ChangeKind, ShipyardChange, ShipyardState, StateFile, TextEdit, with_ends_of,
};
use planlog_workflow::{Finding, Plan, RecordId, clip};

use crate::files::{Layout, OwnFile, Owner, Sharing};

/// The entry of a [`File`] in the layout.
macro_rules! own_file {
    ($file:expr, $owner:expr) => {
        OwnFile {
            owner: $owner,
            sharing: Sharing::Edits { allows: |expected, actual| $file.allows(expected, actual) },
            exists: |plan| $file.text(plan).is_some(),
            ..OwnFile::generated($file.name(), "shipyard state-write", |view| $file.text(view.plan))
        }
    };
}

pub(crate) const LAYOUT: Layout = Layout {
    // The backup is written before the state, so that an interruption leaves one of them whole.
    own_files: &[
        own_file!(File::Backup, Owner::Generated),
        own_file!(File::State, Owner::Generated),
        own_file!(File::Checksum, Owner::Generated),
        own_file!(File::History, Owner::Shared),
        own_file!(File::Notes, Owner::Shared),
        own_file!(File::Issues, Owner::Both),
    ],
    is_guest: true,
    // A handoff is read once and then deleted.
    never_saved: &["HANDOFF.md"],
    ..Layout::PLAIN
};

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
    pub const fn name(self) -> &'static str {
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
        let record = planlog_workflow::shipyard::state(plan)?;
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

/// The author's text, with each issue on the side where its finding says that it belongs.
fn issues(plan: &Plan, record: &ShipyardState) -> String {
    let read = Issues::read(&record.issues);
    let is_numbered = |alias: &Option<String>| alias.iter().any(|id| id.parse::<u64>().is_ok());
    // Every row became a finding, so one without was filed and then undone.
    let is_undone = |issue: &&Issue| {
        let alias = &issue.report.alias;
        is_numbered(alias) && plan.findings.values().all(|finding| finding.alias != *alias)
    };
    let mut edits = Vec::from_iter(read.entries.iter().filter(is_undone).map(cut));
    let mut arrivals = Vec::new();
    for (id, finding) in &plan.findings {
        let is_misplaced = |issue: &Issue| issue.report.resolved.is_some() == finding.is_open();
        let namesakes = read.entries.iter().filter(|issue| issue.report.alias == finding.alias);
        let own = namesakes.min_by_key(|i| (i.report.text != finding.text, is_misplaced(i)));
        if own.map_or(is_numbered(&finding.alias), is_misplaced) {
            edits.extend(own.map(cut));
            let section = own.filter(|issue| !issue.is_row).map(|i| &record.issues[i.span.clone()]);
            arrivals.push((id, finding, section));
        }
    }
    if edits.is_empty() && arrivals.is_empty() {
        return record.issues.clone();
    }

    let is_new = record.issues.is_empty();
    let mut tail = String::from(if is_new { "# Shipyard Issues\n" } else { "" });
    for (is_resolved, empty) in [(false, OPEN), (true, RESOLVED)] {
        let arrivals = arrivals.iter().filter(|(_, finding, _)| finding.is_open() != is_resolved);
        let lines = |table: &IssueTable| {
            let (mut rows, mut sections) = (String::new(), String::new());
            for (id, finding, section) in arrivals.clone() {
                match section {
                    Some(text) => sections += &moved(text, finding),
                    None => rows += &row(table, record, id, finding),
                }
            }
            rows + &sections
        };
        match read.tables.iter().find(|table| table.is_resolved == is_resolved) {
            Some(table) => edits.push((table.end..table.end, lines(table))),
            None if is_new || arrivals.clone().next().is_some() => {
                tail += &format!("\n{empty}\n{}", lines(&Issues::read(empty).tables[0]));
            }
            None => {}
        }
    }
    edits.push((record.issues.len()..record.issues.len(), tail));
    spliced(&record.issues, edits)
}

/// Whole lines of a text, and those that take their place.
type Splice = (Range<usize>, String);

fn cut(issue: &Issue) -> Splice {
    (issue.span.clone(), String::new())
}

fn spliced(text: &str, mut edits: Vec<Splice>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut out, mut done) = (String::new(), 0);
    for (span, lines) in edits {
        out += &text[done..span.start.max(done)];
        if !lines.is_empty() {
            out += &with_ends_of(text, &TextEdit::lines(&out, &lines).adds);
        }
        done = span.end.max(done);
    }
    out + &text[done..]
}

fn moved(section: &str, finding: &Finding) -> String {
    let how = resolution(finding).map(|how| format!("- **Resolution:** {how}\n"));
    format!("\n{}\n{}", section.trim_end(), how.unwrap_or_default())
}

fn resolution(finding: &Finding) -> Option<String> {
    let remark = finding.remarks.last().filter(|_| !finding.is_open())?;
    Some(remark.text.trim_start_matches("Resolved as fixed: ").into())
}

fn row(table: &IssueTable, record: &ShipyardState, id: &RecordId, finding: &Finding) -> String {
    let filing = record.filings.get(id);
    let cell = |column: &String| match column.as_str() {
        "id" => finding.alias.clone(),
        "severity" => Some(finding.severity.to_string()),
        "description" => Some(finding.text.clone()),
        "source" => filing.map(|(source, _)| source.clone()),
        "date" => filing.map(|(_, at)| at.date()),
        "resolved" => finding.remarks.last().map(|remark| remark.at.date()),
        "resolution" => resolution(finding),
        _ => None,
    };
    let cells = table.columns.iter().map(|column| cell(column).unwrap_or_default());
    let cells: Vec<_> = cells.map(|c| c.replace('|', "\\|").replace(['\r', '\n'], " ")).collect();
    format!("| {} |\n", cells.join(" | "))
}

pub(crate) fn headline(change: &ShipyardChange) -> String {
    let state = change.state.as_deref().and_then(StateFile::read).unwrap_or_default();
    let position = format!("phase {}, {}: {}", state.phase, state.status, state.position);
    let (position, tag) = (position.trim_end_matches([':', ' ']), change.tag.as_deref());
    match change.kind {
        ChangeKind::TakenIn => {
            let edits = [&change.history, &change.notes, &change.issues];
            let files = [File::History, File::Notes, File::Issues].into_iter().zip(edits);
            let edited = files.filter(|(_, edit)| !edit.adds.is_empty());
            let names = planlog_workflow::list(edited.map(|(file, _)| file.name()));
            format!("Took in what others wrote to {names}")
        }
        ChangeKind::Adopted => format!("Imported {position}"),
        ChangeKind::Written => format!("Moved to {position}"),
        ChangeKind::Recovered => format!("Recovered {position}"),
        ChangeKind::Noted => {
            let note = change.notes.adds.split_once("] ").unwrap_or_default().1;
            format!("Working note: {}", clip(note.trim(), 200))
        }
        ChangeKind::Checkpoint => format!("Made the checkpoint {}", tag.unwrap_or_default()),
        ChangeKind::RolledBack => format!("Rolled back to {}", tag.unwrap_or_default()),
        ChangeKind::Discussed => {
            format!("Added an answer to {}", planlog_workflow::list(change.documents.keys()))
        }
        ChangeKind::Filed => {
            format!("Filed an issue from {}", change.source.as_deref().unwrap_or("?"))
        }
    }
}
