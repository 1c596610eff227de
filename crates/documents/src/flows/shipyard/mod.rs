//! Shipyard's hand-written files: `STATE.md`, `ISSUES.md`, the roadmap, and a phase's documents.

mod issues;

use std::collections::HashSet;

use planlog_workflow::shipyard::{StateFile, leading_number};

pub use crate::text::sha256;
pub use issues::{Issue, IssueTable, Issues, severity};

use crate::markdown::{self, Block};
use crate::text::Phrase;
use crate::units;

/// The value of the first line that reads `key: value`.
fn field(text: &str, key: &str) -> Option<String> {
    markdown::values(text, key).next().map(String::from)
}

/// As [`field`], or else the first line under a heading of that name.
fn statement(text: &str, key: &str) -> Option<Phrase> {
    let below = || {
        let blocks = markdown::parse(text);
        let section = markdown::section(&blocks, |title| title.is(&[key]));
        markdown::prose(section).next().map(markdown::Prose::text)
    };
    field(text, key).or_else(below).map(|value| Phrase::of(&value))
}

/// The questions that a `CONTEXT` file answers.
pub fn questions(context: &str) -> HashSet<&str> {
    markdown::values(context, "question").collect()
}

/// Whether a summary reports a finished plan, as one with no status does.
pub fn reports_success(summary: &str) -> bool {
    let Some(status) = statement(summary, "status") else { return !summary.trim().is_empty() };
    let mut verdicts = status.words().filter_map(|word| match word {
        "complete" | "completed" | "done" | "success" | "pass" | "passed" => Some(true),
        "partial" | "partially" | "failed" | "blocked" | "not" => Some(false),
        _ => None,
    });
    verdicts.next().unwrap_or(false)
}

/// Whether a review's verdict is `CRITICAL_ISSUES`.
pub fn is_critical(review: &str) -> bool {
    statement(review, "verdict").is_some_and(|verdict| verdict.starts(&["critical"]))
}

/// The state and the history lines in a `STATE.md`, if it has a phase and a status.
pub fn read_legacy(text: &str) -> Option<(StateFile, String)> {
    let (head, history) = text.split_once("## History").unwrap_or((text, ""));
    let state = StateFile {
        schema: StateFile::SCHEMA,
        phase: leading_number(&field(head, "current phase")?).unwrap_or(0),
        position: field(head, "current position").unwrap_or_default(),
        status: field(head, "status")?,
        updated_at: field(head, "last updated").unwrap_or_default(),
        blocker: field(head, "blocker"),
    };
    let lines = history.lines().skip(1).filter(|line| !line.trim().is_empty());
    Some((state, lines.flat_map(|line| [line, "\n"]).collect()))
}

/// The number and title of each phase that a roadmap has a heading for.
pub fn roadmap_phases(text: &str) -> Vec<(u64, String)> {
    let (mut phases, mut seen) = (Vec::new(), HashSet::new());
    for (_, heading) in markdown::headings(&markdown::parse(text)) {
        let Some(rest) = after_word(&heading.text, "phase") else { continue };
        let new = leading_number(rest).filter(|number| seen.insert(*number));
        phases.extend(new.map(|number| (number, after_number(rest).into())));
    }
    phases
}

/// A plan's first heading, without the plan's number.
pub fn plan_title(text: &str) -> Option<String> {
    markdown::parse(text).iter().find_map(|block| {
        let Block::Heading(heading) = block else { return None };
        let numbered = after_word(&heading.text, "plan").filter(|t| leading_number(t).is_some());
        Some(numbered.map_or(heading.text.as_str(), after_number).into())
    })
}

/// The files that a plan names: under `files_touched`, in its tasks' `files="…"`, or after `Files:`.
pub fn plan_files(text: &str) -> Vec<String> {
    let mut lists = Vec::from_iter(markdown::values(text, "files"));
    let tasks = text.split("<task ").skip(1).filter_map(|rest| rest.split('>').next());
    lists.extend(tasks.filter_map(|task| task.split_once("files=\"")?.1.split('"').next()));
    if let Some((_, rest)) = text.split_once("\nfiles_touched:") {
        let mut lines = rest.lines().map(str::trim);
        lists.extend(lines.next().map(|inline| inline.trim_matches(['[', ']'])));
        lists.extend(lines.map_while(|line| line.strip_prefix("- ")));
    }
    lists.into_iter().flat_map(|list| units::files(&list.replace(['`', '"', '\''], ""))).collect()
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = text.split_at_checked(word.len())?;
    first.eq_ignore_ascii_case(word).then(|| without_marks(rest))
}

fn after_number(text: &str) -> &str {
    without_marks(text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn without_marks(text: &str) -> &str {
    text.trim_start_matches([' ', ':', '-', '–', '—']).trim_end()
}
