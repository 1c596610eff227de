//! One way in for every kind of document that lists work. The content says which kind it is.

mod decisions;
mod design;
mod graph_json;

use planlog_workflow::{Placement, SpecDigest, SpecReading, Unit, clip};

pub use decisions::read_decisions;

use crate::flows::delegation::tasks as delegation;
use crate::markdown::{self, outline};
use crate::spec::{self, MAX_SUMMARY_CHARS, WorkUnits};
use crate::text::{conflict_line, lines_at, sha256};
use crate::units::{Flaw, Listing, Problem};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Spec,
    WorkGraph,
    Delegation,
    Design,
    TaskGraph,
}

/// The work that a document lists. It has either units or a flaw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub format: Format,
    pub units: Vec<Unit>,
    /// The line on which each unit begins.
    pub lines: Vec<usize>,
    /// The levels or batches that the document states.
    pub placements: Vec<Placement>,
    pub flaw: Option<Flaw>,
    /// SHA-256 of a spec's Work Units section, or of any other document's whole text. It is absent
    /// exactly when the document lists no work, as opposed to work that cannot be read.
    pub checksum: Option<String>,
    pub digest: SpecDigest,
}

/// [`read_work`], in the form that a plan records.
pub fn read_spec(text: &str) -> SpecReading {
    let Work { units, flaw, checksum, digest, .. } = read_work(text);
    let problem = flaw.map(|Flaw { line, message }| match line {
        Some(line) => format!("line {line}: {message}"),
        None => message,
    });
    SpecReading { units, problem, checksum, digest }
}

/// Reads a spec, a delegation plan, a design, `work-graph.json` or `task-graph.json`.
pub fn read_work(text: &str) -> Work {
    let mut work = recognise(text);
    if work.checksum.is_some()
        && work.format != Format::Spec
        && let Some(line) = conflict_line(text)
    {
        let message = "a merge conflict begins here; resolve it".into();
        work = Work { flaw: Some(Flaw { line: Some(line), message }), ..work };
        (work.units, work.lines, work.placements) = Default::default();
    }
    work
}

fn recognise(text: &str) -> Work {
    if let Some(source) = graph_json::source(text) {
        let (format, listing) = graph_json::read(text, source);
        return Work::new(format, text, text, listing);
    }
    let blocks = markdown::parse(text);
    let mut digest = spec::digest(&blocks);
    let outline = outline::Outline::of(text);
    let is_delegation = delegation::announces_itself(&outline);
    let found = WorkUnits::find(text, &blocks);
    let is_design = !is_delegation && design::announces_itself(&blocks);
    // A prompt may quote a spec, and a spec may call its units tasks.
    let tasks = (is_delegation || found.is_none()).then(|| delegation::read(&outline)).flatten();
    let work = match (found, tasks) {
        (Some(WorkUnits { span, starts, units, .. }), None) => {
            let listing = units.map(|units| Listing { units, starts, ..Listing::default() });
            Work::new(Format::Spec, text, &text[span], Some(listing))
        }
        (_, None | Some(Err(_))) if is_design => {
            Work::new(Format::Design, text, text, design::read(text, &blocks))
        }
        (_, None) if !is_delegation => Work::new(Format::Spec, text, text, None),
        (_, tasks) => {
            let description = delegation::description(&outline);
            digest.summary = description.map(|it| clip(&it, MAX_SUMMARY_CHARS)).or(digest.summary);
            Work::new(Format::Delegation, text, text, tasks)
        }
    };
    Work { digest, ..work }
}

impl Work {
    fn new(
        format: Format,
        text: &str,
        hashed: &str,
        listing: Option<Result<Listing, Problem>>,
    ) -> Self {
        let Some(listing) = listing else {
            return Self { format, flaw: Some(absence(format, text)), ..Self::default() };
        };
        let line_starts: Vec<_> = lines_at(text).map(|(start, _)| start).collect();
        let line = |offset: usize| line_starts.partition_point(|&start| start <= offset).max(1);
        let checksum = Some(sha256(hashed));
        let work = Self { format, checksum, ..Self::default() };
        match listing {
            Ok(Listing { units, starts, mut placements }) => {
                placements.iter_mut().for_each(|placement| placement.line = line(placement.line));
                Self { units, lines: starts.into_iter().map(line).collect(), placements, ..work }
            }
            Err(Problem { at, message }) => {
                Self { flaw: Some(Flaw { line: Some(line(at)), message }), ..work }
            }
        }
    }
}

fn absence(format: Format, text: &str) -> Flaw {
    let message = match format {
        Format::Spec => return spec::absence(text),
        Format::Delegation => {
            "it has no tasks, so it is advice and there is nothing to carry out; \
             a task begins with a heading such as `### Task 1: Title`"
        }
        Format::Design => "this design lists no tasks; use the task-graph.json beside it",
        Format::WorkGraph | Format::TaskGraph => {
            "this JSON has no `tasks`, `units`, `work_units` or `nodes` with anything in it"
        }
    };
    Flaw { line: None, message: message.into() }
}
