//! Findings in the rows of a table.

use planlog_workflow::Report;

use super::lead::{self, Lead};
use super::marks::{self, Mark};
use super::merge::{Mention, Style};
use super::outline::Outline;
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
];

/// The findings of a table; none if it is about something else.
pub fn read(table: &Table, outline: &Outline) -> Vec<Mention> {
    let names = table.columns();
    if names.first().is_none_or(|name| name.has(&["vault"])) {
        return Vec::new();
    }
    let columns = Columns::of(table, &names);
    let style = Style::Row(names.iter().flat_map(Phrase::words).take(12).collect());
    let read = |row: &Row| {
        let (report, certain) = columns.read(row, outline)?;
        let mut mention = Mention::new(report, style.clone(), certain, outline);
        mention.refers_only = columns.text.is_none();
        Some(mention)
    };
    table.rows.iter().filter_map(read).collect()
}

struct Columns {
    id: usize,
    text: Option<usize>,
    /// The text column is named `Finding`.
    named_finding: bool,
    marks: Vec<(usize, Mark)>,
    /// The first column that holds neither the id nor a mark.
    spare: Option<usize>,
}

impl Columns {
    fn of(table: &Table, names: &[Phrase]) -> Self {
        let all = 0..names.len();
        let holds = |column: usize, test: &dyn Fn(&str) -> bool| {
            table.rows.first().is_some_and(|row| test(&row.text(column)))
        };
        let ids =
            || all.clone().filter(|&column| names[column].is(&["id", "finding id", "no", "ref"]));
        let id = ids().find(|&column| holds(column, &lead::is_id)).or(ids().next()).unwrap_or(0);
        let is_text = |column: usize| {
            !holds(column, &|cell| {
                lead::is_id(cell)
                    || marks::severity(marks::first_clause(cell)).is_some()
                    || cell.len() == 1
            })
        };
        let named = |test: &dyn Fn(&Phrase, &str) -> bool| {
            TEXT_NAMES.iter().find_map(|wanted| {
                all.clone().find(|&column| test(&names[column], wanted) && is_text(column))
            })
        };
        let text = named(&|name, wanted| name.is(&[wanted])).or_else(|| {
            named(&|name, wanted| {
                name.starts(&[wanted]) && !name.has(&["id", "count", "type", "made", "applied"])
            })
        });
        let mut marks: Vec<_> = (all.clone().filter(|&column| Some(column) != text))
            .filter_map(|column| Some((column, Mark::named(&names[column])?)))
            .collect();
        marks.sort_by_key(|(_, mark)| *mark != Mark::Severity);
        let spare =
            all.clone().find(|&column| column != id && Mark::named(&names[column]).is_none());
        let named_finding = text.is_some_and(|column| names[column].is(&["finding"]));
        Self { id, text, named_finding, marks, spare }
    }

    /// The row's report, and whether it is a finding even if nothing else mentions it.
    fn read(&self, row: &Row, outline: &Outline) -> Option<(Report, bool)> {
        let mut report = Report::default();
        for &(column, mark) in &self.marks {
            mark.read(&row.text(column), &mut report);
        }
        let lead =
            |column: usize| Lead::of(&Line::of(row.source(column)), &row.text(column), true).report;
        let first = lead(self.id);
        marks::fill(&mut report, &first);
        report.alias = first.alias;
        report.text = match self.text.or(self.spare.filter(|_| first.text.is_empty())) {
            Some(column) if column != self.id => marks::take_tags(&row.text(column), &mut report),
            _ => first.text,
        };
        if report.alias.is_none()
            && let Some((id, text)) = lead::split_id(&report.text, false)
        {
            (report.alias, report.text) = (Some(id.into()), text.into());
        }

        let rated = report.severity.or(outline.defaults().severity).is_some();
        let id = row.text(self.id);
        let numbered = has_digit(&id) && !id.contains(char::is_alphabetic);
        let certain = match (&report.alias, self.text) {
            (Some(_), Some(_)) => true,
            (Some(_), None) => rated || report.coverage.is_some(),
            (None, _) if row.filled() < 2 || !report.text.contains(char::is_alphabetic) => {
                return None;
            }
            (None, Some(_)) if rated || self.named_finding => true,
            (None, None) if rated && numbered => true,
            (None, _) => return None,
        };
        Some((report, certain))
    }
}
