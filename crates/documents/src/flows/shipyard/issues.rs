//! Reads `ISSUES.md`, whose issues are table rows, or sections with an id in their titles.

use std::ops::Range;

use planlog_workflow::shipyard::{leading_number, with_ends_of};
use planlog_workflow::{Byline, FindingReport, Resolution};

use super::{LooseIssues, field, severity, stated_severity, trim_separators};
use crate::findings::read_byline;
use crate::markdown::{self, Block, Heading, Row, Table};
use crate::text::{Phrase, has_digit};

const CLOSED: &[&str] = &["resolved", "closed", "fixed", "done"];
/// The names of the column for an issue's text, the best first.
pub(super) const TEXT_COLUMNS: &[&str] = &["description", "issue", "title", "summary"];

/// The issues of a file. Every position is a byte offset in the text as it was given.
#[derive(Default)]
pub struct Issues {
    /// The open and the resolved issues, in the order of the file.
    pub entries: Vec<Issue>,
    /// What the file lists without an id. The log has a finding only for what is resolved.
    pub loose: LooseIssues,
    /// The tables that have an ID column.
    pub tables: Vec<IssueTable>,
    /// The end of the file stands under a heading for resolved issues.
    ends_resolved: bool,
}

/// One issue, and where it is written.
pub struct Issue {
    /// The issue's id, text and severity, and whether it is resolved.
    pub report: FindingReport,
    /// The issue's whole lines, with the last line end.
    pub span: Range<usize>,
    /// The issue is a table's row, and not a section or an item.
    pub is_row: bool,
}

/// A table to which issues can be added.
pub struct IssueTable {
    /// The table stands under a heading for resolved issues.
    pub is_resolved: bool,
    /// The columns' names in lower case. The column for an issue's text is named `description`,
    /// also where the file calls it `issue`, `title` or `summary`.
    pub columns: Vec<String>,
    /// Where another row would go.
    pub end: usize,
}

impl Issues {
    /// Reads the file's text as it is stored. Callers edit the file by the positions, so the text
    /// does not go through [`decode`](crate::decode), and may have a byte-order mark, CRLF and a
    /// terminal's colours.
    pub fn read(text: &str) -> Self {
        let text_has_mark = text.starts_with('\u{feff}');
        let text = normalise_keeping_offsets(text);
        let blocks = markdown::parse(&text);
        let mut issues = Self::default();
        // The level of the enclosing heading for resolved issues.
        let mut resolved_level = None;
        for (index, block) in blocks.iter().enumerate() {
            match block {
                Block::Table(table) => issues.add_table(&text, table, resolved_level.is_some()),
                Block::Heading(heading) => {
                    resolved_level = resolved_level.filter(|level| *level < heading.level);
                    let end = markdown::section_span(&text, &blocks, index).end;
                    let title = Phrase::of(&heading.text);
                    if let Some(issue) =
                        section_issue(&text[..end], heading, resolved_level.is_some())
                    {
                        issues.entries.push(issue);
                    } else if is_about_resolved(&title) {
                        resolved_level.get_or_insert(heading.level);
                    }
                }
                Block::Prose(_) | Block::Code(_) => {}
            }
        }
        issues.loose = LooseIssues::read(&text, &blocks, &issues.entries);
        // Each byte of a byte-order mark has become a line.
        if text_has_mark {
            for unread in &mut issues.loose.unread {
                unread.line -= '\u{feff}'.len_utf8();
            }
        }
        issues.ends_resolved = resolved_level.is_some();
        issues
    }

    /// The issues that are not resolved. Those with no id come last.
    pub fn open(&self) -> impl Iterator<Item = &FindingReport> {
        let with_ids = self.entries.iter().map(|issue| &issue.report);
        with_ids
            .filter(|report| report.resolved.is_none())
            .chain(self.loose.open.iter().map(|issue| &issue.report))
    }

    /// The highest number of an issue, as in `7` or `ISSUE-007`. It is 0 if no issue has a number.
    pub fn highest(&self) -> u64 {
        let ids = self.entries.iter().filter_map(|issue| issue.report.alias.as_deref());
        ids.filter_map(|id| leading_number(id.trim_start_matches("ISSUE-"))).max().unwrap_or(0)
    }

    /// `text` with the new issues that were appended to its end moved into the table of open ones.
    /// The end of the file is under the resolved issues, which is not where their writer meant them
    /// to be. `earlier` is the file before that edit. Every line stays as it was written.
    pub fn with_appended_rows_open(text: &str, earlier: &str) -> String {
        let (now, before) = (Self::read(text), Self::read(earlier));
        let Some(open) = now.tables.iter().find(|table| !table.is_resolved) else {
            return text.into();
        };
        let mut rows = Vec::new();
        let mut kept_to = text.len();
        let mut line_start = text.len();
        for line in text[open.end..].split_inclusive('\n').rev() {
            line_start -= line.len();
            if line.trim().is_empty() {
                continue;
            }
            match now.open_row(open, line) {
                Some(row) if now.ends_resolved && !now.was_listed(&row, &before) => rows.push(line),
                _ => break,
            }
            kept_to = line_start;
        }
        let rows: String = rows.iter().rev().flat_map(|row| [row.trim_end(), "\n"]).collect();
        [&text[..open.end], &with_ends_of(text, &rows), &text[open.end..kept_to]].concat()
    }

    /// The issue in `line`, if that is a row with a severity which no table of resolved issues has
    /// the columns for.
    fn open_row(&self, open: &IssueTable, line: &str) -> Option<FindingReport> {
        let alone = format!("| {} |\n|---|\n{line}", open.columns.join(" | "));
        let blocks = markdown::parse(&alone);
        let row = markdown::tables(&blocks).next()?.rows.first()?;
        let fits_resolved = self.tables.iter().any(|table| {
            table.is_resolved
                && table.columns.len() == row.cells.len()
                && table.columns.iter().any(|column| column == "severity")
        });
        let report = row_report(row, &open.columns, false)?;
        let is_open = report.severity.is_some() && report.resolved.is_none() && !fits_resolved;
        is_open.then_some(report)
    }

    /// Whether `row` is an issue that the file had `before`, and so was moved and not added. An
    /// issue that keeps its place while a new row takes its id is another issue.
    fn was_listed(&self, row: &FindingReport, before: &Self) -> bool {
        let has_id = |issue: &&Issue| issue.report.alias == row.alias;
        let is_only_one = self.entries.iter().filter(has_id).count() <= 1;
        before
            .entries
            .iter()
            .filter(has_id)
            .any(|issue| is_only_one || issue.report.text == row.text)
    }

    fn add_table(&mut self, text: &str, table: &Table, is_resolved: bool) {
        let mut columns: Vec<String> = table.columns().iter().map(|c| c.as_str().into()).collect();
        if !columns.iter().any(|column| column == "id") {
            return;
        }
        let mut names = TEXT_COLUMNS.iter();
        if let Some(index) = names.find_map(|name| columns.iter().position(|c| c == name)) {
            columns[index] = "description".into();
        }
        for row in &table.rows {
            if let Some(report) = row_report(row, &columns, is_resolved) {
                self.entries.push(Issue {
                    report,
                    span: line_around(text, row.start),
                    is_row: true,
                });
            }
        }
        let last_row = table.rows.last().unwrap_or(&table.header);
        let mut end = line_around(text, last_row.start).end;
        // A new row goes below the rule that follows the header of an empty table.
        let next_line = line_around(text, end);
        if text[end..next_line.end].contains('|') {
            end = next_line.end;
        }
        self.tables.push(IssueTable { is_resolved, columns, end });
    }
}

/// Replaces a byte-order mark, every CR and a terminal's colours by white space, so that each line
/// still begins at the same byte.
fn normalise_keeping_offsets(text: &str) -> String {
    let without_colours = |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        let padding = " ".repeat(line.len() - plain.len());
        plain + &padding
    };
    let text = text.replace("\r\n", " \n").replace('\r', "\n");
    let text = text.split('\n').map(without_colours).collect::<Vec<_>>().join("\n");
    match text.strip_prefix('\u{feff}') {
        Some(rest) => format!("\n\n\n{rest}"),
        None => text,
    }
}

/// `None` for a row with no id.
fn row_report(row: &Row, columns: &[String], is_resolved: bool) -> Option<FindingReport> {
    let column = |name: &str| columns.iter().position(|column| column == name);
    let id = row.text(column("id")?);
    let id = id.trim_start_matches('#');
    if !has_digit(id) || id.contains(' ') {
        return None;
    }
    let alias = match id.parse::<u64>() {
        Ok(number) => number.to_string(),
        Err(_) => id.into(),
    };
    // Agents also write cells in an order of their own, with a date where the text belongs. The
    // longest cell is then taken for the text, and any cell may hold the severity.
    let text = match column("description").map(|index| row.source(index)) {
        Some(text) if text.contains(char::is_alphabetic) => text,
        _ => row.cells.iter().max_by_key(|cell| cell.len())?,
    };
    let cell = |name: &str| column(name).map(|index| row.text(index));
    let in_any_cell = || (0..row.cells.len()).find_map(|index| severity(&row.text(index)));
    Some(FindingReport {
        alias: Some(alias),
        text: text.replace("\\|", "|"),
        severity: cell("severity").and_then(|value| stated_severity(&value)).or_else(in_any_cell),
        byline: byline(cell),
        resolved: resolution(is_resolved || text.starts_with("~~"), cell("status")),
        ..FindingReport::default()
    })
}

/// The issue under a heading such as `### ISSUE-007: Title`. `text` ends where the section does.
fn section_issue(text: &str, heading: &Heading, is_resolved: bool) -> Option<Issue> {
    let (id, title) = heading.text.split_once([' ', ':'])?;
    let (prefix, number) = id.split_once('-')?;
    let body = &text[heading.span.end..];
    let rating = field(body, "severity");
    let is_id = has_digit(number) && prefix.chars().all(|c| c.is_ascii_uppercase());
    if heading.level == 1 || !is_id || (prefix != "ISSUE" && rating.is_none()) {
        return None;
    }
    let report = FindingReport {
        alias: Some(id.into()),
        text: trim_separators(title).into(),
        severity: rating.and_then(|value| stated_severity(&value)),
        byline: byline(|name| field(body, name)),
        resolved: resolution(is_resolved, field(body, "status")),
        ..FindingReport::default()
    };
    Some(Issue { report, span: heading.span.start..text.len(), is_row: false })
}

/// The date and the author among an issue's fields. Its source is the role that found it, unless
/// that is a document such as `REVIEW-1.1`.
fn byline(value_of: impl Fn(&str) -> Option<String>) -> Option<Byline> {
    let mut byline = Byline::default();
    for (name, label) in [("date", "date"), ("source", "author"), ("author", "author")] {
        if let Some(value) = value_of(name).filter(|value| name != "source" || !has_digit(value)) {
            read_byline(&format!("{label}: {}", markdown::plain(&value)), &mut byline);
        }
    }
    Some(byline).filter(|byline| *byline != Byline::default())
}

/// Whether a heading says that the issues under it are resolved.
pub(super) fn is_about_resolved(title: &Phrase) -> bool {
    title.contains_any(CLOSED) && !title.contains_any(&["open", "not", "be"])
}

pub(super) fn resolution(is_resolved: bool, status: Option<String>) -> Option<Resolution> {
    let stated = Phrase::of(&status.unwrap_or_default())
        .look_up(&[(Resolution::Fixed, CLOSED), (Resolution::Accepted, &["wontfix", "won t fix"])]);
    stated.or(is_resolved.then_some(Resolution::Fixed))
}

/// The whole line that holds a byte, with its line end.
pub(super) fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    start..text[offset..].find('\n').map_or(text.len(), |end| offset + end + 1)
}
