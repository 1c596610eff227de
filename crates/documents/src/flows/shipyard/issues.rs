//! `ISSUES.md`, whose issues are table rows or, in many real files, sections with an id for a title.

use std::ops::Range;

use planlog_workflow::shipyard::leading_number;
use planlog_workflow::{Report, Resolution, Severity};

use super::{field, without_marks};
use crate::markdown::{self, Block, Heading, Row, Table};
use crate::text::{Phrase, has_digit, lines_at};

const CLOSED: &[&str] = &["resolved", "closed", "fixed", "done"];

/// Positions are byte offsets in the text as it was given.
#[derive(Default)]
pub struct Issues {
    pub entries: Vec<Issue>,
    /// Those that have an ID column.
    pub tables: Vec<IssueTable>,
}

pub struct Issue {
    pub report: Report,
    /// Its whole lines.
    pub span: Range<usize>,
    pub is_row: bool,
}

pub struct IssueTable {
    pub is_resolved: bool,
    /// In lower case. The one for an issue's text is `description`, whatever the file calls it.
    pub columns: Vec<String>,
    /// Where another row would go.
    pub end: usize,
}

/// A severity in the words of an issue or of a review.
pub fn severity(word: &str) -> Option<Severity> {
    match word.to_lowercase().as_str() {
        "important" => Some(Severity::Medium),
        "suggestion" => Some(Severity::Low),
        word => word.parse().ok(),
    }
}

impl Issues {
    pub fn read(text: &str) -> Self {
        // Each replacement has the length of what it replaces.
        let text =
            text.strip_prefix('\u{feff}').map_or(text.into(), |rest| format!("\n\n\n{rest}"));
        let text = text.replace("\r\n", " \n").replace('\r', "\n");
        let (blocks, mut issues) = (markdown::parse(&text), Self::default());
        // The level of the heading under which issues are resolved.
        let mut closed_at = None;
        for (index, block) in blocks.iter().enumerate() {
            match block {
                Block::Table(table) => issues.add_table(&text, table, closed_at.is_some()),
                Block::Heading(heading) => {
                    closed_at = closed_at.filter(|level| *level < heading.level);
                    let end = markdown::span(&text, &blocks, index).end;
                    let title = Phrase::of(&heading.text);
                    if let Some(issue) = section(&text[..end], heading, closed_at.is_some()) {
                        issues.entries.push(issue);
                    } else if title.has(CLOSED) && !title.has(&["open", "not", "be"]) {
                        closed_at.get_or_insert(heading.level);
                    }
                }
                _ => {}
            }
        }
        issues
    }

    pub fn open(&self) -> impl Iterator<Item = &Report> {
        self.entries.iter().map(|issue| &issue.report).filter(|report| report.resolved.is_none())
    }

    /// The highest number of an issue, as in `7` or `ISSUE-007`.
    pub fn highest(&self) -> u64 {
        let ids = self.entries.iter().filter_map(|issue| issue.report.alias.as_deref());
        ids.filter_map(|id| leading_number(id.trim_start_matches("ISSUE-"))).max().unwrap_or(0)
    }

    fn add_table(&mut self, text: &str, table: &Table, is_resolved: bool) {
        let mut columns: Vec<String> = table.columns().iter().map(|c| c.as_str().into()).collect();
        if !columns.iter().any(|column| column == "id") {
            return;
        }
        let mut names = ["description", "issue", "title", "summary"].into_iter();
        if let Some(index) = names.find_map(|name| columns.iter().position(|c| c == name)) {
            columns[index] = "description".into();
        }
        self.entries.extend(table.rows.iter().filter_map(|row| {
            let report = row_report(row, &columns, is_resolved)?;
            Some(Issue { report, span: line_around(text, row.start), is_row: true })
        }));
        let last = line_around(text, table.rows.last().unwrap_or(&table.header).start);
        let rule = lines_at(&text[last.end..]).next().filter(|(_, line)| line.contains('|'));
        let end = rule.map_or(last.end, |_| line_around(text, last.end).end);
        self.tables.push(IssueTable { is_resolved, columns, end });
    }
}

fn row_report(row: &Row, columns: &[String], is_resolved: bool) -> Option<Report> {
    let column = |name: &str| columns.iter().position(|column| column == name);
    let id = row.text(column("id")?);
    let id = Some(id.trim_start_matches('#')).filter(|id| has_digit(id) && !id.contains(' '))?;
    // Agents also write rows in an order of their own, with a date where the text belongs.
    let text = column("description").map(|index| row.source(index));
    let text = text.filter(|text| text.contains(char::is_alphabetic));
    let mut severities = column("severity").into_iter().chain(0..row.cells.len());
    Some(Report {
        alias: Some(id.parse::<u64>().map_or(id.into(), |number| number.to_string())),
        text: text.or(row.cells.iter().copied().max_by_key(|c| c.len()))?.replace("\\|", "|"),
        severity: severities.find_map(|index| severity(&row.text(index))),
        resolved: resolution(is_resolved, column("status").map(|index| row.text(index))),
        ..Report::default()
    })
}

/// The issue under a heading such as `### ISSUE-007: Title`. `text` ends where the section does.
fn section(text: &str, heading: &Heading, is_resolved: bool) -> Option<Issue> {
    let (id, title) = heading.text.split_once([' ', ':'])?;
    let (kind, number) = id.split_once('-')?;
    let body = &text[heading.span.end..];
    let rating = field(body, "severity");
    let is_id = has_digit(number) && kind.chars().all(|c| c.is_ascii_uppercase());
    (heading.level > 1 && is_id && (kind == "ISSUE" || rating.is_some())).then(|| Issue {
        report: Report {
            alias: Some(id.into()),
            text: without_marks(title).into(),
            severity: rating.and_then(|words| Phrase::of(&words).words().find_map(severity)),
            resolved: resolution(is_resolved, field(body, "status")),
            ..Report::default()
        },
        span: heading.span.start..text.len(),
        is_row: false,
    })
}

fn resolution(is_resolved: bool, status: Option<String>) -> Option<Resolution> {
    let says_so = status.is_some_and(|status| Phrase::of(&status).starts(CLOSED));
    (is_resolved || says_so).then_some(Resolution::Fixed)
}

fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    start..text[offset..].find('\n').map_or(text.len(), |end| offset + end + 1)
}
