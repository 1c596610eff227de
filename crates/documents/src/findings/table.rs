//! Reads findings from the rows of a table.

use planlog_workflow::{FindingReport, Severity};

use super::account::Doubt;
use super::lead::{self, Lead};
use super::marks::{self, Mark};
use super::merge::{Mention, Style};
use super::outline::Outline;
use super::topic::Topic;
use super::{Genre, remarks, severity};
use crate::markdown::{Line, Row, Table};
use crate::text::{Phrase, has_digit};

/// The names of a column that holds a finding's text, the likeliest first.
const TEXT_NAMES: &[&str] = &[
    "finding",
    "edge case",
    "edge",
    "boundary",
    "issue",
    "challenge",
    "gap",
    "failure",
    "failure mode",
    "scenario",
    "concern",
    "problem",
    "title",
    "summary",
    "description",
    "case",
    "change",
    "risk",
    "comment",
    "observation",
    "message",
];

/// The mentions in a table's rows. There are none if the table is about something else.
pub fn read(table: &Table, outline: &Outline, genre: Genre) -> Vec<Mention> {
    let names = table.columns();
    // A table of what a vault search returned quotes the findings of other plans.
    if names.first().is_none_or(|name| name.contains_any(&["vault"])) {
        return Vec::new();
    }
    let columns = Columns::of(table, &names);
    let style = Style::Row(names.iter().flat_map(Phrase::words).take(12).collect());
    let mut mentions = Vec::new();
    for row in &table.rows {
        let mut report = columns.report(row);
        let mut statuses = columns.marks.iter().filter(|(_, mark)| *mark == Mark::Status);
        if genre == Genre::Reply && report.severity.is_none() {
            let rating = |&(column, _): &(usize, Mark)| severity::exactly(&row.text(column));
            report.severity = statuses.clone().find_map(rating);
        }
        let has_passed = genre == Genre::Reply
            && statuses.any(|&(column, _)| remarks::has_passed(&row.text(column)));
        let is_none = report.alias.is_none()
            && columns.text.is_some()
            && remarks::says_nothing_found(&report.text);
        if has_passed || is_none {
            continue;
        }
        let is_certain = columns.is_certain_finding(row, &report, outline);
        let looks_like_finding = match outline.topic() {
            Topic::Rated => true,
            Topic::Passed | Topic::Frame | Topic::Advice => false,
            Topic::Findings | Topic::Unknown => genre == Genre::Reply,
        };
        let is_rated = report.severity.is_some();
        let is_unread = report.alias.is_none() && (looks_like_finding || is_rated);
        if is_certain || is_unread || report.alias.is_some() {
            let mut mention = Mention::new(report, style.clone(), row.start, outline);
            mention.is_certain = is_certain;
            mention.refers_only = columns.text.is_none();
            if is_unread && outline.topic() == Topic::Unknown && !is_rated {
                mention.doubt = Doubt::LooseRow;
            } else if is_unread {
                mention.doubt = Doubt::Report;
            }
            mentions.push(mention);
        }
    }
    mentions
}

/// The counts in a table that only counts findings by their severity.
pub fn tally(table: &Table) -> Option<Vec<(Severity, usize)>> {
    let columns = 0..table.header.cells.len().min(8);
    if let [row] = &table.rows[..] {
        let pairs =
            columns.map(|column| format!("{}: {}", table.header.text(column), row.text(column)));
        if let Some(counts) = remarks::tally(&pairs.collect::<Vec<_>>().join(" | ")) {
            return Some(counts);
        }
    }
    let counts_findings = table
        .columns()
        .get(1)?
        .starts_with_any(&["count", "number", "total", "id", "findings", "issues"]);
    let rows = table.rows.iter().filter(|row| !Phrase::of(&row.text(0)).is_any(&["total"]));
    let counts: Option<Vec<_>> =
        rows.map(|row| remarks::tally(&format!("{}: {}", row.text(0), row.text(1)))).collect();
    counts.filter(|counts| counts_findings && !counts.is_empty()).map(|counts| counts.concat())
}

/// Which column holds which part of a finding.
struct Columns {
    id: usize,
    text: Option<usize>,
    /// The text column is named `Finding`.
    text_is_named_finding: bool,
    /// A severity comes first, so that it counts before an impact.
    marks: Vec<(usize, Mark)>,
    /// The first column that holds neither the id nor a mark.
    spare: Option<usize>,
}

impl Columns {
    fn of(table: &Table, names: &[Phrase]) -> Self {
        let id = id_column(table, names);
        let text = text_column(table, names);
        let mut marks = Vec::new();
        let mut spare = None;
        for (column, name) in names.iter().enumerate() {
            let is_blocking = name.is_any(&["blocking", "blocker"]);
            match if is_blocking { Some(Mark::Blocking) } else { Mark::named(name) } {
                Some(mark) if Some(column) != text => marks.push((column, mark)),
                None if column != id && spare.is_none() => spare = Some(column),
                _ => {}
            }
        }
        marks.sort_by_key(|(_, mark)| *mark != Mark::Severity);
        let text_is_named_finding = text.is_some_and(|column| names[column].is_any(&["finding"]));
        Self { id, text, text_is_named_finding, marks, spare }
    }

    fn report(&self, row: &Row) -> FindingReport {
        let mut report = FindingReport::default();
        for &(column, mark) in &self.marks {
            mark.read(&row.text(column), &mut report);
        }
        let id_cell = Lead::of_title(&Line::of(row.source(self.id)), &row.text(self.id)).report;
        marks::fill(&mut report, &id_cell);
        // In a column of priorities, `P1` is no id.
        report.alias =
            id_cell.alias.filter(|_| self.marks.iter().all(|&(column, _)| column != self.id));

        let text_column =
            if id_cell.text.is_empty() { self.text.or(self.spare) } else { self.text };
        report.text = match text_column {
            Some(column) if column != self.id => marks::take_tags(&row.text(column), &mut report),
            _ => id_cell.text,
        };
        if report.alias.is_none()
            && let Some((id, text)) = lead::split_id(&report.text, false)
        {
            report.alias = Some(id.into());
            report.text = text.into();
        }
        report
    }

    /// Whether a row is a finding even if nothing else mentions that finding.
    fn is_certain_finding(&self, row: &Row, report: &FindingReport, outline: &Outline) -> bool {
        let is_rated = report.severity.is_some() || outline.gives_severity();
        if report.alias.is_some() {
            return self.text.is_some() || is_rated || report.coverage.is_some();
        }
        if row.filled_cells() < 2 || !report.text.contains(char::is_alphabetic) {
            return false;
        }
        if self.text.is_some() {
            return is_rated || self.text_is_named_finding;
        }
        let id = row.text(self.id);
        let is_numbered = has_digit(&id) && !id.contains(char::is_alphabetic);
        is_rated && is_numbered
    }
}

/// Of several columns with an id's name, the one whose first cell is an id is preferred.
fn id_column(table: &Table, names: &[Phrase]) -> usize {
    let candidates: Vec<_> = (0..names.len())
        .filter(|&column| names[column].is_any(&["id", "finding id", "no", "ref"]))
        .collect();
    let holds_id = |column| table.rows.first().is_some_and(|row| lead::is_id(&row.text(column)));
    let best = candidates.iter().find(|&&column| holds_id(column));
    best.or(candidates.first()).copied().unwrap_or(0)
}

/// A column whose name is one of [`TEXT_NAMES`], or failing that, begins with one.
fn text_column(table: &Table, names: &[Phrase]) -> Option<usize> {
    const NOT_TEXT: &[&str] = &["id", "count", "type", "made", "applied"];
    for is_exact in [true, false] {
        for wanted in TEXT_NAMES {
            for (column, name) in names.iter().enumerate() {
                let fits = if is_exact {
                    name.is_any(&[wanted])
                } else {
                    name.starts_with_any(&[wanted]) && !name.contains_any(NOT_TEXT)
                };
                if fits && table.rows.first().is_none_or(|row| is_prose(&row.text(column))) {
                    return Some(column);
                }
            }
        }
    }
    None
}

fn is_prose(cell: &str) -> bool {
    cell.len() != 1 && !lead::is_id(cell) && severity::exactly(marks::first_clause(cell)).is_none()
}
