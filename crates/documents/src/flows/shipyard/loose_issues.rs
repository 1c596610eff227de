//! Finds what `ISSUES.md` lists without an id.

use std::ops::Range;

use planlog_workflow::{FindingReport, Likeness, Severity, Unread};

use super::issues::{self, Issue, line_around, resolution};
use super::{field, severity, stated_severity, trim_separators};
use crate::markdown::{self, Block, Heading, Prose, Table};
use crate::text::{Phrase, says_none, unread_at};

/// Words in the headings that only divide the file.
const DIVIDERS: &[&str] =
    &["issues", "open", "phase", "plan", "summary", "notes", "legend", "format", "about"];

/// The open issues that have no id, and the lines that may be more of them.
#[derive(Default)]
pub struct LooseIssues {
    /// The issues, in the order of the file.
    pub open: Vec<Issue>,
    /// The items and sections that nothing marks as issues, and nothing as anything else.
    pub unread: Vec<Unread>,
}

/// Goes through the blocks that belong to no issue with an id.
#[derive(Default)]
struct Finder {
    open: Vec<Issue>,
    unread: Vec<usize>,
    /// The level and the severity of an enclosing heading such as `## Important`.
    rating: Option<(usize, Severity)>,
    /// The offset up to which everything is an issue's own text, or is resolved.
    skipped_to: usize,
}

impl LooseIssues {
    pub(super) fn read(text: &str, blocks: &[Block], with_ids: &[Issue]) -> Self {
        let issue_at = |start: usize| {
            let index =
                with_ids.partition_point(|issue| issue.span.start <= start).checked_sub(1)?;
            Some(&with_ids[index]).filter(|issue| issue.span.contains(&start))
        };
        let mut finder = Finder::default();
        for (index, block) in blocks.iter().enumerate() {
            match block {
                Block::Heading(heading) if heading.span.start >= finder.skipped_to => {
                    let end = markdown::section_span(text, blocks, index).end;
                    if issue_at(heading.span.start).is_some() {
                        finder.skipped_to = end;
                    } else {
                        let body = markdown::blocks_under(blocks, index);
                        finder.add_heading(heading, &text[heading.span.end..end], body);
                    }
                }
                Block::Prose(prose) if prose.lines[0].start >= finder.skipped_to => {
                    finder.add_item(text, prose);
                }
                Block::Table(table) if table.header.start >= finder.skipped_to => {
                    finder.add_rows(text, table, |start| issue_at(start).is_none());
                }
                _ => {}
            }
        }
        Self { open: finder.open, unread: unread_at(text, finder.unread, Likeness::Finding) }
    }
}

impl Finder {
    fn add_heading(&mut self, heading: &Heading, source: &str, body: &[Block]) {
        self.rating = self.rating.filter(|(level, _)| *level < heading.level);
        let title = Phrase::of(&heading.text);
        let is_leaf = markdown::headings(body).next().is_none();
        let stated = field(source, "severity").filter(|_| is_leaf);
        let stated = stated.and_then(|value| stated_severity(&value));
        let lead = split_severity(&heading.text);
        let span = heading.span.start..heading.span.end + source.len();

        if heading.level > 1 && (lead.is_some() || stated.is_some()) {
            let words = lead.map_or(heading.text.as_str(), |(_, words)| words);
            let rating = stated.or(lead.map(|(rating, _)| rating));
            self.add(issue(words, rating, span.clone()), field(source, "status"));
        } else if issues::is_about_resolved(&title) {
            // Everything under this heading is closed.
        } else if let Some(rating) = severity(Phrase::of_title(&heading.text).as_str()) {
            self.rating = Some((heading.level, rating));
            return;
        } else if let Some((_, rating)) = self.rating {
            self.add(issue(&heading.text, Some(rating), span.clone()), field(source, "status"));
        } else {
            let has_text = markdown::prose(body).any(|it| it.depth == 0 && !says_none(&it.text()));
            if heading.level > 1 && is_leaf && has_text && !title.contains_any(DIVIDERS) {
                self.unread.push(heading.span.start);
            }
            return;
        }
        self.skipped_to = span.end;
    }

    fn add_item(&mut self, file: &str, prose: &Prose) {
        let text = prose.text();
        if prose.depth > 1 || prose.is_ticked || prose.lines[0].struck || says_none(&text) {
            return;
        }
        let span = item_span(file, prose);
        match (split_severity(&text), self.rating) {
            (Some((rating, words)), _) => self.add(issue(words, Some(rating), span), None),
            _ if prose.marker.is_none() => {}
            (None, Some((_, rating))) => self.add(issue(&text, Some(rating), span), None),
            (None, None) => self.unread.push(prose.lines[0].start),
        }
    }

    fn add_rows(&mut self, file: &str, table: &Table, is_loose: impl Fn(usize) -> bool) {
        let columns = table.columns();
        let column = |names: &[&str]| columns.iter().position(|name| name.is_any(names));
        let (words, rating) = (column(issues::TEXT_COLUMNS), column(&["severity"]));
        for row in table.rows.iter().filter(|row| is_loose(row.start)) {
            let cell = |column: Option<usize>| column.map(|index| row.text(index));
            match cell(words) {
                Some(text) if !text.contains(char::is_alphabetic) || says_none(&text) => {}
                Some(text) => {
                    let rating = cell(rating).and_then(|value| stated_severity(&value));
                    let issue = issue(&text, rating, line_around(file, row.start));
                    self.add(Issue { is_row: true, ..issue }, cell(column(&["status"])));
                }
                None if rating.is_some() && columns.len() > 2 => self.unread.push(row.start),
                None => {}
            }
        }
    }

    fn add(&mut self, issue: Issue, status: Option<String>) {
        if resolution(false, status).is_none() {
            self.open.push(issue);
        }
    }
}

fn issue(text: &str, severity: Option<Severity>, span: Range<usize>) -> Issue {
    let report = FindingReport { text: text.into(), severity, ..FindingReport::default() };
    Issue { report, span, is_row: false }
}

/// The whole lines of an item, with all that is indented below it.
fn item_span(file: &str, item: &Prose) -> Range<usize> {
    let first = line_around(file, item.lines[0].start);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut end = line_around(file, item.lines[item.lines.len() - 1].start).end;
    let mut next = end;
    for line in file[end..].split_inclusive('\n') {
        next += line.len();
        if !line.trim().is_empty() {
            if indent(line) <= indent(&file[first.clone()]) {
                break;
            }
            end = next;
        }
    }
    first.start..end
}

/// Divides `Important: words` or `[High] words`. A tally such as `High: 2` has no words.
fn split_severity(text: &str) -> Option<(Severity, &str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphabetic());
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic())?);
    let is_set_off = rest.starts_with([':', ']', ')'])
        || [" - ", " – ", " — ", " -- "].iter().any(|dash| rest.starts_with(dash));
    let words = trim_separators(rest.trim_start_matches([']', ')']));
    let has_words = words.contains(char::is_alphabetic) && !says_none(words);
    Some((severity(word)?, words)).filter(|_| is_set_off && has_words)
}
