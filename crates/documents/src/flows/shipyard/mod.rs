//! Reads Shipyard's hand-written files: `STATE.md`, `ISSUES.md`, the roadmap, and a phase's
//! documents.

mod issues;
mod loose_issues;
mod review;
mod roadmap;

use std::collections::HashSet;

use planlog_workflow::Choice;
use planlog_workflow::shipyard::{StateFile, leading_number};

pub use crate::text::sha256;
pub use issues::{Issue, IssueTable, Issues, severity};
pub use loose_issues::LooseIssues;
pub use review::Report;
pub use roadmap::Roadmap;

use crate::markdown;
use crate::text::{Phrase, Scale};
use crate::units;

/// The value of the first line that reads `key: value`.
fn field(text: &str, key: &str) -> Option<String> {
    markdown::labelled_values(text, key).next().map(String::from)
}

/// The questions that a `CONTEXT` file answers.
pub fn answered_questions(context: &str) -> HashSet<&str> {
    markdown::labelled_values(context, "question").collect()
}

/// The answers in a `CONTEXT` file, each with its question, which may be empty. An answer is a
/// section with a `Decision:` line, and its topic is that section's title.
pub fn answers(context: &str) -> Vec<(String, Choice)> {
    let blocks = markdown::parse(context);
    let headings: Vec<_> = markdown::headings(&blocks).map(|(_, heading)| heading).collect();
    let mut answers = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        let end = headings.get(index + 1).map_or(context.len(), |next| next.span.start);
        let body = context.get(heading.span.end..end).unwrap_or_default();
        if let Some(chosen) = field(body, "decision") {
            let reason = field(body, "rationale").unwrap_or_default();
            let choice =
                Choice { topic: heading.text.clone(), chosen, reason, rejected: Vec::new() };
            answers.push((field(body, "question").unwrap_or_default(), choice));
        }
    }
    answers
}

/// Whether a summary reports a finished plan. A summary with text but no status does.
pub fn reports_success(summary: &str) -> bool {
    const STATUSES: Scale<bool> = Scale {
        good: &[(true, &["complete", "completed", "done", "success", "pass", "passed"])],
        bad: &[(false, &["incomplete", "failed", "blocked"])],
        hedged: false,
        cleared: None,
    };
    // Later lines of this name are about single tasks or other things, so the first decides.
    if let Some(status) = field(summary, "status") {
        return STATUSES.read(&status) == Some(true);
    }
    let blocks = markdown::parse(summary);
    let section = markdown::section(&blocks, |title| title.is_any(&["status"]));
    match markdown::prose(section).next() {
        Some(status) => STATUSES.read(&status.text()) == Some(true),
        None => !summary.trim().is_empty(),
    }
}

/// The state and the history lines in a `STATE.md`, if it has a phase and a status.
pub fn read_state_md(text: &str) -> Option<(StateFile, String)> {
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

/// A plan's title, without the plan's number: a heading such as `Plan 1.2: Title`, a first heading
/// of level 1, or the `title` in its front matter. A section's heading is no title.
pub fn plan_title(text: &str) -> Option<String> {
    let blocks = markdown::parse(text);
    let mut headings = markdown::headings(&blocks).map(|(_, heading)| heading);
    if let Some(first) = headings.next() {
        let words = first.text.trim_start_matches(|c: char| !c.is_alphabetic());
        if let Some(rest) = after_word(words, "plan").filter(|rest| leading_number(rest).is_some())
        {
            return Some(after_number(rest).into());
        }
        let is_section = Phrase::of(&first.text).is_any(&["context", "goal", "overview", "tasks"]);
        if first.level == 1 && !is_section {
            return Some(first.text.clone());
        }
    }
    let (front_matter, _) = text.strip_prefix("---")?.split_once("\n---")?;
    let title = front_matter.lines().find_map(|line| line.strip_prefix("title:"))?;
    Some(title.trim().trim_matches(['"', '\'']).into())
}

/// The files that a plan names: under `files_touched`, in its tasks' `files="…"`, or after
/// `Files:`.
pub fn plan_files(text: &str) -> Vec<String> {
    let mut lists = markdown::labelled_values(text, "files").collect::<Vec<_>>();
    let tasks = text.split("<task ").skip(1).filter_map(|rest| rest.split('>').next());
    lists.extend(tasks.filter_map(|task| task.split_once("files=\"")?.1.split('"').next()));
    if let Some((_, rest)) = text.split_once("\nfiles_touched:") {
        let mut lines = rest.lines().map(str::trim);
        lists.extend(lines.next().map(|inline| inline.trim_matches(['[', ']'])));
        lists.extend(lines.map_while(|line| line.strip_prefix("- ")));
    }
    lists.into_iter().flat_map(|list| units::files(&list.replace(['`', '"', '\''], ""))).collect()
}

/// The text after `word`, if `text` begins with that word in any letter case.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = text.split_at_checked(word.len())?;
    if first.eq_ignore_ascii_case(word) { Some(trim_separators(rest)) } else { None }
}

fn after_number(text: &str) -> &str {
    trim_separators(text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn trim_separators(text: &str) -> &str {
    text.trim_start_matches([' ', ':', '-', '–', '—']).trim_end()
}
