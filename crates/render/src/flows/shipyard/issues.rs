//! `ISSUES.md`: the author's text, with each issue moved to the side where its finding belongs.
//!
//! The file is never written afresh. Only whole issues are cut out and put in, so every other byte
//! stays as the author left it.

use std::ops::Range;

use planlog_documents::shipyard::{Issue, IssueTable, Issues};
use planlog_workflow::shipyard::{ShipyardState, TextEdit, with_ends_of};
use planlog_workflow::{Finding, Plan, RecordId};

/// One of the file's two halves.
struct Side {
    is_resolved: bool,
    /// The heading and the table that are added if the file lacks this side.
    empty_table: &'static str,
}

const SIDES: [Side; 2] = [
    Side {
        is_resolved: false,
        empty_table: "## Open Issues\n\n| ID | Severity | Source | Description | Date |\n\
            |----|----------|--------|-------------|------|",
    },
    Side {
        is_resolved: true,
        empty_table: "## Resolved Issues\n\n| ID | Description | Resolved | Resolution |\n\
            |----|-------------|----------|------------|",
    },
];

/// A finding that is to be added to the side where it belongs.
struct Addition<'a> {
    id: &'a RecordId,
    finding: &'a Finding,
    /// The author's text, if the issue is a section or an item. Otherwise the issue becomes a table's row.
    section: Option<&'a str>,
}

/// Whole lines of a text, and the lines that take their place.
struct Splice {
    span: Range<usize>,
    lines: String,
}

impl Splice {
    fn remove(issue: &Issue) -> Self {
        Self { span: issue.span.clone(), lines: String::new() }
    }

    fn insert(offset: usize, lines: String) -> Self {
        Self { span: offset..offset, lines }
    }
}

pub(super) fn render(plan: &Plan, state: &ShipyardState) -> String {
    let text = &state.issues;
    let file = Issues::read(text);
    let undone = file.entries.iter().filter(|issue| was_undone(issue, plan));
    let mut splices: Vec<_> = undone.map(Splice::remove).collect();
    let mut additions = Vec::new();
    for (id, finding) in &plan.findings {
        match issue_for(finding, &file) {
            Some(issue) if is_misplaced(issue, finding) => {
                splices.push(Splice::remove(issue));
                let section = if issue.is_row { None } else { Some(&text[issue.span.clone()]) };
                additions.push(Addition { id, finding, section });
            }
            None if is_issue_number(finding.alias.as_deref()) => {
                additions.push(Addition { id, finding, section: None });
            }
            Some(_) | None => {}
        }
    }
    if splices.is_empty() && additions.is_empty() {
        return text.clone();
    }
    splices.extend(insertions(&additions, &file.tables, state));
    apply_splices(text, splices)
}

/// Every numbered issue became a finding, so an issue with no finding was filed and then undone.
fn was_undone(issue: &Issue, plan: &Plan) -> bool {
    let alias = &issue.report.alias;
    is_issue_number(alias.as_deref())
        && plan.findings.values().all(|finding| finding.alias != *alias)
}

fn is_issue_number(alias: Option<&str>) -> bool {
    alias.is_some_and(|alias| alias.parse::<u64>().is_ok())
}

/// The issue that has the finding's id. Of several, an issue with the finding's text is preferred,
/// and after that an issue on the right side. An issue with no id is known by its text.
fn issue_for<'a>(finding: &Finding, file: &'a Issues) -> Option<&'a Issue> {
    if finding.alias.is_none() {
        return file.loose.open.iter().find(|issue| issue.report.text == finding.text);
    }
    let with_same_id = file.entries.iter().filter(|issue| issue.report.alias == finding.alias);
    with_same_id
        .min_by_key(|issue| (issue.report.text != finding.text, is_misplaced(issue, finding)))
}

fn is_misplaced(issue: &Issue, finding: &Finding) -> bool {
    let is_listed_as_open = issue.report.resolved.is_none();
    is_listed_as_open != finding.is_open()
}

/// Puts each addition at the end of its side's table. A missing table goes at the end of the file.
fn insertions(additions: &[Addition], tables: &[IssueTable], state: &ShipyardState) -> Vec<Splice> {
    let is_new_file = state.issues.is_empty();
    let mut splices = Vec::new();
    let mut tail = String::from(if is_new_file { "# Shipyard Issues\n" } else { "" });
    for Side { is_resolved, empty_table } in SIDES {
        let on_this_side: Vec<_> =
            additions.iter().filter(|added| added.finding.is_open() != is_resolved).collect();
        if let Some(table) = tables.iter().find(|table| table.is_resolved == is_resolved) {
            splices.push(Splice::insert(table.end, added_lines(&on_this_side, table, state)));
        } else if is_new_file || !on_this_side.is_empty() {
            let table = &Issues::read(empty_table).tables[0];
            tail += &format!("\n{empty_table}\n{}", added_lines(&on_this_side, table, state));
        }
    }
    splices.push(Splice::insert(state.issues.len(), tail));
    splices
}

/// The rows come before the sections, because a section would end the table.
fn added_lines(additions: &[&Addition], table: &IssueTable, state: &ShipyardState) -> String {
    let mut rows = String::new();
    let mut sections = String::new();
    for addition in additions {
        if let Some(section) = addition.section {
            // A heading of the side's own level would end that side.
            let deeper = if section.starts_with("## ") { "#" } else { "" };
            sections += &format!("\n{deeper}{}\n", section.trim_end());
            if let Some(how) = resolution(addition.finding) {
                sections += &format!("- **Resolution:** {how}\n");
            }
        } else {
            rows += &row(addition, table, state);
        }
    }
    rows + &sections
}

fn row(addition: &Addition, table: &IssueTable, state: &ShipyardState) -> String {
    let mut cells = Vec::new();
    for column in &table.columns {
        let text = cell(column, addition, state).unwrap_or_default();
        cells.push(text.replace('|', "\\|").replace(['\r', '\n'], " "));
    }
    format!("| {} |\n", cells.join(" | "))
}

fn cell(column: &str, addition: &Addition, state: &ShipyardState) -> Option<String> {
    let finding = addition.finding;
    let filing = state.filings.get(addition.id);
    match column {
        "id" => finding.alias.clone(),
        "severity" => Some(finding.severity.to_string()),
        "description" => Some(finding.text.clone()),
        "source" => filing.map(|(source, _)| source.clone()),
        "date" => filing.map(|(_, at)| at.date()),
        "resolved" => finding.remarks.last().map(|remark| remark.at.date()),
        "resolution" => resolution(finding),
        _ => None,
    }
}

/// How a finding was resolved, in the words of its last remark.
fn resolution(finding: &Finding) -> Option<String> {
    if finding.is_open() {
        return None;
    }
    let remark = finding.remarks.last()?;
    Some(remark.text.trim_start_matches("Resolved as fixed: ").into())
}

/// Spans may overlap, since two findings can match one issue. New lines get the text's line ends.
fn apply_splices(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let mut out = String::new();
    let mut copied_to = 0;
    for Splice { span, lines } in splices {
        out += &text[copied_to..span.start.max(copied_to)];
        if !lines.is_empty() {
            out += &with_ends_of(text, &TextEdit::lines(&out, &lines).adds);
        }
        copied_to = span.end.max(copied_to);
    }
    out + &text[copied_to..]
}
