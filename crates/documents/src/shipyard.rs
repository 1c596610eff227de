//! Shipyard's hand-written files: `STATE.md`, `ISSUES.md`, the roadmap, plans and summaries.

use planlog_workflow::phases::{StateFile, leading_number};
use planlog_workflow::{Report, Resolution, Severity};
use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// The value of the first line that reads `key: value`, with or without emphasis.
pub fn field(text: &str, key: &str) -> Option<String> {
    text.lines().find_map(|line| {
        let (label, value) = line.split_once(':')?;
        let label = label.trim_matches(['*', '-', '#', ' ', '\t']);
        let value = value.trim_start_matches('*').trim();
        (label.eq_ignore_ascii_case(key) && !value.is_empty()).then(|| value.into())
    })
}

/// The state and the history lines in a `STATE.md`, if it has a phase and a status.
pub fn read_legacy(text: &str) -> Option<(StateFile, String)> {
    let (head, history) = text.split_once("## History").unwrap_or((text, ""));
    let state = StateFile {
        schema: StateFile::SCHEMA,
        phase: leading_number(&field(head, "Current Phase")?).unwrap_or(0),
        position: field(head, "Current Position").unwrap_or_default(),
        status: field(head, "Status")?,
        updated_at: field(head, "Last Updated").unwrap_or_default(),
        blocker: field(head, "Blocker"),
    };
    let lines = history.lines().skip(1).filter(|line| !line.trim().is_empty());
    Some((state, lines.flat_map(|line| [line, "\n"]).collect()))
}

/// The number and title of each phase that a roadmap has a heading for.
pub fn roadmap_phases(text: &str) -> Vec<(u64, String)> {
    let mut phases: Vec<(u64, String)> = Vec::new();
    for line in text.lines().filter(|line| line.starts_with('#')) {
        let Some(rest) = line.trim_start_matches(['#', ' ']).strip_prefix("Phase ") else {
            continue;
        };
        let new = leading_number(rest).filter(|n| phases.iter().all(|(known, _)| known != n));
        phases.extend(new.map(|number| (number, after_number(rest).into())));
    }
    phases
}

/// A plan's first heading, without the plan's number.
pub fn plan_title(text: &str) -> &str {
    let heading = text.lines().find_map(|line| line.strip_prefix("# ")).unwrap_or_default();
    match heading.split_at_checked(4) {
        Some((word, rest)) if word.eq_ignore_ascii_case("plan") && rest.starts_with([' ', '-']) => {
            after_number(rest)
        }
        _ => heading.trim(),
    }
}

fn after_number(text: &str) -> &str {
    let is_mark = |c: char| " :-–—".contains(c);
    let number = text.trim_start_matches(is_mark);
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    rest.trim_start_matches(is_mark).trim_end()
}

/// A severity in the words of an issue or of a review.
pub fn severity(word: &str) -> Option<Severity> {
    match word.to_lowercase().as_str() {
        "important" => Some(Severity::Medium),
        "suggestion" => Some(Severity::Low),
        word => word.parse().ok(),
    }
}

/// A table in `ISSUES.md` that has an ID column. Lines are counted from 0.
pub struct IssueTable {
    pub is_resolved: bool,
    /// In lower case.
    pub columns: Vec<String>,
    /// The line after its last.
    pub end: usize,
    pub rows: Vec<(usize, Report)>,
}

pub fn issue_tables(text: &str) -> Vec<IssueTable> {
    let (mut tables, mut is_resolved) = (Vec::<IssueTable>::new(), false);
    for (number, line) in text.lines().enumerate() {
        if line.starts_with('#') {
            is_resolved = ["resolved", "closed"].iter().any(|w| line.to_lowercase().contains(w));
        }
        let Some(row) = line.trim().strip_prefix('|') else { continue };
        let row = row.replace("\\|", "\0");
        let cells = row.strip_suffix('|').unwrap_or(&row).split('|');
        let cells: Vec<_> = cells.map(|cell| cell.trim().replace('\0', "|")).collect();
        if let Some(table) = tables.last_mut().filter(|table| table.end == number) {
            table.end += 1;
            table.rows.extend(table.report(&cells).map(|report| (number, report)));
        } else if cells.iter().any(|cell| cell.eq_ignore_ascii_case("id")) {
            let columns = cells.iter().map(|cell| cell.to_lowercase()).collect();
            tables.push(IssueTable { is_resolved, columns, end: number + 1, rows: Vec::new() });
        }
    }
    tables
}

impl IssueTable {
    fn report(&self, cells: &[String]) -> Option<Report> {
        let cell = |name: &str| cells.get(self.columns.iter().position(|column| column == name)?);
        let id = cell("id")?.parse::<u64>().ok()?;
        // Agents also write rows in an order of their own, with a date where the text belongs.
        let text = cell("description").filter(|text| text.contains(char::is_alphabetic));
        Some(Report {
            alias: Some(id.to_string()),
            text: text.or(cells.iter().max_by_key(|cell| cell.len()))?.clone(),
            severity: cell("severity").into_iter().chain(cells).find_map(|cell| severity(cell)),
            resolved: self.is_resolved.then_some(Resolution::Fixed),
            ..Report::default()
        })
    }
}

/// The highest number of an issue, in a table or in a name such as `ISSUE-007`.
pub fn highest_issue(text: &str) -> u64 {
    let rows = issue_tables(text).into_iter().flat_map(|table| table.rows);
    let named = text.split("ISSUE-").skip(1).filter_map(leading_number);
    rows.filter_map(|(_, row)| row.alias?.parse().ok()).chain(named).max().unwrap_or(0)
}
