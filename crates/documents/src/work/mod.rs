//! Reads any kind of document that lists work. The content says which kind it is.

mod checklist;
mod clarifications;
mod decision_notes;
mod decisions;
mod design;
mod finished;
mod graph_json;
mod json_source;
mod phases;
mod task_list;

use std::ops::Range;

use planlog_workflow::{Placement, SpecDigest, SpecReading, Unit, Unread, clip};

pub use checklist::Checklist;
pub use decision_notes::{DecisionsReading, read_decisions_of_file};
pub use decisions::read_decisions;
pub use finished::finished_units;
pub use task_list::read_work_file;

use crate::flows::delegation::tasks as delegation;
use crate::lists::ListFormat;
use crate::markdown::{self, source_lines::SourceLines};
use crate::spec::{self, MAX_SUMMARY_CHARS, WorkUnits};
use crate::text::{conflict_line, lines_with_offsets, sha256};
use crate::units::{Flaw, Listing, Problem, accounting};

/// The kinds of document that list work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkFormat {
    /// Markdown with work units. Markdown that is of no other kind counts as a spec too.
    #[default]
    Spec,
    /// JSON with no `tasks` at its top level, such as `work-graph.json`.
    WorkGraph,
    /// A delegation plan, with a heading such as `### Task 1: Title` for each task.
    Delegation,
    /// A `design.md`, which draws its tasks in a Mermaid chart.
    Design,
    /// JSON with `tasks` at its top level, such as `task-graph.json`.
    TaskGraph,
    /// A task list, which only [`read_work_file`] reads.
    #[serde(untagged)]
    List(ListFormat),
}

/// The work that a document lists. It has either units or a flaw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkDocument {
    /// The kind of document that the text was taken for.
    pub format: WorkFormat,
    /// The units. They may still have a cycle, a repeated id or an unknown dependency.
    pub units: Vec<Unit>,
    /// The line, counted from 1, on which each unit begins.
    pub lines: Vec<usize>,
    /// Whether each unit is ticked. It is empty unless the document is a task list.
    pub done: Vec<bool>,
    /// The levels or batches that the document states.
    pub placements: Vec<Placement>,
    /// The lines that look like a task, a dependency or a file, and were not taken, in order.
    pub unread: Vec<Unread>,
    /// Why there are no units. It is absent if the units could be read.
    pub flaw: Option<Flaw>,
    /// SHA-256 of a spec's Work Units section, or of any other document's whole text. It is absent
    /// exactly when the document lists no work, as opposed to work that cannot be read.
    pub checksum: Option<String>,
    /// The summary and the main lists of a Markdown document. It is empty for JSON.
    pub digest: SpecDigest,
}

/// Reads a spec, a delegation plan, a design, `work-graph.json` or `task-graph.json`.
pub fn read_work(text: &str) -> WorkDocument {
    let work = match graph_json::source(text) {
        Some(source) => {
            let (format, listing) = graph_json::read(text, source);
            WorkDocument::new(format, text, text, listing)
        }
        None => read_markdown(text),
    };
    if work.checksum.is_some()
        && work.format != WorkFormat::Spec
        && let Some(line) = conflict_line(text)
    {
        let flaw = Some(conflict_flaw(line));
        return WorkDocument {
            flaw,
            units: Vec::new(),
            lines: Vec::new(),
            placements: Vec::new(),
            unread: Vec::new(),
            ..work
        };
    }
    work
}

fn conflict_flaw(line: usize) -> Flaw {
    Flaw { line: Some(line), message: "a merge conflict begins here; resolve it".into() }
}

/// [`read_work`], in the form that a plan records.
pub fn read_spec(text: &str) -> SpecReading {
    let WorkDocument { units, flaw, checksum, digest, .. } = read_work(text);
    let problem = flaw.map(|Flaw { line, message }| match line {
        Some(line) => format!("line {line}: {message}"),
        None => message,
    });
    SpecReading { units, problem, checksum, digest }
}

fn read_markdown(text: &str) -> WorkDocument {
    let blocks = markdown::parse(text);
    let mut digest = spec::digest(&blocks);
    let document = SourceLines::of(text);
    let says_delegation = delegation::announces_itself(&document);
    let spec_units = WorkUnits::find(text, &blocks);
    // A prompt may quote a spec, so a delegation plan's tasks come before any work units. A spec
    // may call its units tasks, so in any other document the work units come first.
    let tasks =
        if says_delegation || spec_units.is_none() { delegation::read(&document) } else { None };
    let has_readable_tasks = matches!(tasks, Some(Ok(_)));

    let accounted = |listing: Result<Listing, Problem>, section: Range<usize>| {
        let mut listing = listing?;
        listing.unread.extend(accounting::unread_lines(&document, &listing, &section));
        listing.unread.extend(accounting::unread_in_charts(text, &blocks, &listing.units));
        Ok(listing)
    };

    let work = if tasks.is_none()
        && let Some(WorkUnits { span, listing, .. }) = spec_units
    {
        let listing = accounted(listing, span.clone());
        WorkDocument::new(WorkFormat::Spec, text, &text[span], Some(listing))
    } else if !says_delegation && !has_readable_tasks && design::announces_itself(&blocks) {
        let listing = design::read(text, &blocks).map(|listing| accounted(listing, 0..0));
        WorkDocument::new(WorkFormat::Design, text, text, listing)
    } else if says_delegation || tasks.is_some() {
        if let Some(description) = delegation::description(&document) {
            digest.summary = Some(clip(&description, MAX_SUMMARY_CHARS));
        }
        WorkDocument::new(
            WorkFormat::Delegation,
            text,
            text,
            tasks.map(|tasks| accounted(tasks, 0..0)),
        )
    } else {
        WorkDocument::new(WorkFormat::Spec, text, text, None)
    };
    WorkDocument { digest, ..work }
}

impl WorkDocument {
    /// Turns a reader's offsets in `text` into lines, and takes the checksum of `hashed`. `listing`
    /// is absent if the document lists no work.
    fn new(
        format: WorkFormat,
        text: &str,
        hashed: &str,
        listing: Option<Result<Listing, Problem>>,
    ) -> Self {
        let Some(listing) = listing else {
            return Self { format, flaw: Some(no_work_flaw(format, text)), ..Self::default() };
        };
        let line_starts: Vec<_> = lines_with_offsets(text).map(|(start, _)| start).collect();
        let line_of = |offset: usize| line_starts.partition_point(|&start| start <= offset).max(1);
        let work = Self { format, checksum: Some(sha256(hashed)), ..Self::default() };
        match listing {
            Ok(Listing { units, starts, mut placements, unread, .. }) => {
                let mut unread: Vec<_> =
                    unread.into_iter().map(|(at, kind)| (line_of(at), kind)).collect();
                unread.sort_unstable();
                unread.dedup();
                let quote = |(line, kind): (usize, _)| {
                    let rest = &text[line_starts[line - 1]..];
                    Unread::new(line, kind, rest.lines().next().unwrap_or(""))
                };
                let unread = unread.into_iter().map(quote).collect();
                for placement in &mut placements {
                    placement.line = line_of(placement.line);
                }
                Self {
                    units,
                    lines: starts.into_iter().map(line_of).collect(),
                    placements,
                    unread,
                    ..work
                }
            }
            Err(Problem { at, message }) => {
                Self { flaw: Some(Flaw { line: Some(line_of(at)), message }), ..work }
            }
        }
    }
}

fn no_work_flaw(format: WorkFormat, text: &str) -> Flaw {
    let message = match format {
        WorkFormat::Spec | WorkFormat::List(_) => return spec::no_units_flaw(text),
        WorkFormat::Delegation => {
            "it has no tasks, so it is advice and there is nothing to carry out; \
             a task begins with a heading such as `### Task 1: Title`"
        }
        WorkFormat::Design => "this design lists no tasks; use the task-graph.json beside it",
        WorkFormat::WorkGraph | WorkFormat::TaskGraph => {
            "this JSON has no `tasks`, `units`, `work_units` or `nodes` with anything in it"
        }
    };
    Flaw { line: None, message: message.into() }
}
