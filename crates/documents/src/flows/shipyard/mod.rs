//! Reads Shipyard's hand-written files: `STATE.md`, `ISSUES.md`, the roadmap, and a phase's
//! documents.

mod issues;
mod loose_issues;
mod review;
mod roadmap;

use std::collections::HashSet;

use planlog_workflow::shipyard::{StateFile, leading_number};
use planlog_workflow::{Choice, Severity};

pub use crate::text::sha256;
pub use issues::{Issue, IssueTable, Issues};
pub use loose_issues::LooseIssues;
pub use review::Report;
pub use roadmap::Roadmap;

use crate::findings;
use crate::markdown;
use crate::markdown::source_lines::{SourceLine, SourceLines, numbered};
use crate::text::{Phrase, Scale};
use crate::units::{self, Field};

/// The one rating in which Shipyard differs from other reviews. They mean high by it, and Shipyard
/// files it as medium.
const IMPORTANT: &str = "important";

/// The severity that `text` states, if it says nothing else.
pub fn severity(text: &str) -> Option<Severity> {
    Some(on_own_scale(findings::severity::exactly(text)?, text))
}

/// The severity in a field or a column for one.
fn stated_severity(value: &str) -> Option<Severity> {
    Some(on_own_scale(findings::severity::of_value(value)?, value))
}

fn on_own_scale(common: Severity, words: &str) -> Severity {
    let is_important = common == Severity::High && Phrase::of(words).contains_any(&[IMPORTANT]);
    if is_important { Severity::Medium } else { common }
}

/// The Markdown beside the first label `key` that has any, outside comments and fences.
fn field(text: &str, key: &str) -> Option<String> {
    let lines = SourceLines::of(text).lines;
    let mut fields = lines.iter().filter(|line| !line.fenced).filter_map(SourceLine::field);
    let (_, value) = fields.find(|(name, value)| name.is_any(&[key]) && !value.is_empty())?;
    Some(value.into())
}

/// The value of a key at the top level of the front matter.
fn front_matter_field<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    let mut lines = text[..markdown::front_matter_len(text)].lines();
    let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\'']))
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
    let stated = front_matter_field(summary, "status").map(String::from);
    if let Some(status) = stated.or_else(|| field(summary, "status")) {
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
        if let Some((_, title)) = numbered(words, "plan") {
            return Some(trim_separators(title.trim_start_matches('.')).into());
        }
        let is_section = Phrase::of(&first.text).is_any(&["context", "goal", "overview", "tasks"]);
        if first.level == 1 && !is_section {
            return Some(first.text.clone());
        }
    }
    front_matter_field(text, "title").map(String::from)
}

/// The files that a plan names: under `files_touched`, in its tasks' `files="…"`, or beside or
/// below a label such as `Files:`.
pub fn plan_files(text: &str) -> Vec<String> {
    let (front_matter, _) = text.split_at(markdown::front_matter_len(text));
    let mut lists = Vec::new();
    if let Some((_, rest)) = front_matter.split_once("\nfiles_touched:") {
        let mut lines = rest.lines().map(str::trim);
        lists.extend(lines.next().map(|inline| inline.trim_matches(['[', ']'])));
        lists.extend(
            lines.filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix("- ")),
        );
    }
    let tasks = text.split("<task ").skip(1).filter_map(|rest| rest.split('>').next());
    lists.extend(tasks.filter_map(|task| task.split_once("files=\"")?.1.split('"').next()));
    // A label that has its files in the items below it.
    let mut label: Option<&SourceLine> = None;
    let lines = SourceLines::of(text).lines;
    for line in lines.iter().filter(|line| !line.is_blank()) {
        label = label
            .filter(|label| line.is_item() && (!label.is_item() || label.indent() < line.indent()));
        if label.is_some() {
            lists.push(line.item());
        } else if let Some((name, value)) = line.field().filter(|_| !line.fenced)
            && Field::of_line(&name, value) == Some(Field::Files)
        {
            lists.push(value);
            label = value.is_empty().then_some(line);
        }
    }
    lists.into_iter().flat_map(|list| units::files(&list.replace(['"', '\''], ""))).collect()
}

fn trim_separators(text: &str) -> &str {
    text.trim_start_matches([' ', ':', '-', '–', '—']).trim_end()
}
