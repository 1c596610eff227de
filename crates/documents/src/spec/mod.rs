//! Reads `spec.md`: its work units, their checksum, and its digest.

mod digest;
mod ordering;
mod subsections;
mod table;
mod test_cases;

use std::ops::Range;

pub use digest::success_criteria;
pub(crate) use digest::{MAX_ITEM_CHARS, MAX_SUMMARY_CHARS, items, read as digest, summary};
pub(crate) use table::{description_columns, id_column};
pub use test_cases::test_cases;

use crate::markdown::{self, Block};
use crate::text::{Phrase, line_number_at, lines_with_offsets};
use crate::units::{Draft, Flaw, Listing, Problem};

const EXPECTED: &str = "a `## Work Units` heading above a table with the columns \
                        `| ID | Description | Files | Dependencies | Complexity |`";

/// The part of a spec that lists its units.
pub(crate) struct WorkUnits {
    /// The bytes of the spec that the checksum covers.
    pub span: Range<usize>,
    /// The byte offset at which the last unit begins, or 0 if there is none.
    pub last_start: usize,
    /// The units have a column or lines for their dependencies, so a unit that names none has none.
    pub states_dependencies: bool,
    pub listing: Result<Listing, Problem>,
}

/// The units as they are written, and the bytes of the spec in which they stand.
struct Written {
    span: Range<usize>,
    drafts: Result<Vec<Draft>, Problem>,
}

impl WorkUnits {
    /// `None` if the spec has neither a Work Units section nor a heading for any unit.
    pub fn find(text: &str, blocks: &[Block]) -> Option<Self> {
        let sections = section_headings(blocks);
        let Written { span, drafts } = read_sections(text, blocks, &sections)
            .or_else(|| read_unit_headings(text, blocks))
            .or_else(|| Some(refuse_empty_section(text, blocks, *sections.first()?)))?;

        let listed = drafts.as_deref().unwrap_or(&[]);
        let last_start = listed.last().map_or(0, |draft| draft.start);
        let states_dependencies =
            listed.iter().any(|draft| !draft.needs.is_empty() || !draft.blocks.is_empty());
        let listing = drafts.and_then(|mut drafts| {
            if !states_dependencies {
                ordering::add_dependencies(&mut drafts, text, blocks)?;
            }
            Listing::of(drafts)
        });
        Some(Self { span, last_start, states_dependencies, listing })
    }
}

/// Reads the sections under the headings at the positions `sections`. `None` if all are empty.
fn read_sections(text: &str, blocks: &[Block], sections: &[usize]) -> Option<Written> {
    let mut span: Option<Range<usize>> = None;
    let mut known = Vec::new();
    for &index in sections {
        let own = markdown::section_span(text, blocks, index);
        let widened = span.as_ref().map_or(own.start, |span| span.start)..own.end;
        match read_section(markdown::blocks_under(blocks, index)) {
            // A later section goes on with the list, unless it restates the list.
            Ok(more) if !more.is_empty() && (known.is_empty() || !restates(&known, &more)) => {
                known.extend(more);
                span = Some(widened);
            }
            // Once there are units, only a section for a further phase has to be readable.
            Err(problem) if known.is_empty() || is_phase(&blocks[index]) => {
                return Some(Written { span: widened, drafts: Err(problem) });
            }
            _ => {}
        }
    }
    Some(Written { span: span?, drafts: Ok(known) })
}

/// Reads units that have headings such as `## W1: Title`, but no Work Units section around them.
fn read_unit_headings(text: &str, blocks: &[Block]) -> Option<Written> {
    let drafts = subsections::read_anywhere(blocks);
    let first_start = drafts.first()?.start;
    let last_start = drafts.last()?.start;
    let (last, _) =
        markdown::headings(blocks).find(|(_, heading)| heading.span.start == last_start)?;
    Some(Written {
        span: first_start..markdown::section_span(text, blocks, last).end,
        drafts: Ok(drafts),
    })
}

fn refuse_empty_section(text: &str, blocks: &[Block], heading: usize) -> Written {
    let span = markdown::section_span(text, blocks, heading);
    let is_from_spreadsheet = |line: &str| line.trim().matches('\t').count() > 1;
    let cause = if text[span.clone()].lines().any(is_from_spreadsheet) {
        "has cells that are divided by tabs, not by `|`"
    } else {
        "lists no work units"
    };
    let message = format!("this section {cause}; write {EXPECTED}");
    Written { drafts: Err(Problem { at: span.start, message }), span }
}

/// The positions of the headings that may open the units: those whose titles match best, without
/// any that stands below another.
fn section_headings(blocks: &[Block]) -> Vec<usize> {
    let matches: Vec<_> = markdown::headings(blocks)
        .filter_map(|(index, heading)| Some((index, title_match(&heading.text)?)))
        .collect();
    let best = matches.iter().map(|(_, quality)| *quality).min();
    let mut chosen = Vec::new();
    let mut chosen_end = 0;
    for (index, quality) in matches {
        if Some(quality) != best || index < chosen_end {
            continue;
        }
        let end = index + 1 + markdown::blocks_under(blocks, index).len();
        // A document's title such as "Work Units: rework" must not hide the real section below it.
        let is_document_title = index == 0 && end == blocks.len();
        if is_document_title && has_exact_title(&blocks[1..]) {
            continue;
        }
        chosen_end = end;
        chosen.push(index);
    }
    chosen
}

fn has_exact_title(blocks: &[Block]) -> bool {
    markdown::headings(blocks).any(|(_, heading)| is_exact_title(&heading.text))
}

fn is_exact_title(title: &str) -> bool {
    title_match(title) == Some(TitleMatch::Exact)
}

/// How well a title fits the section that lists the units. The better match sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TitleMatch {
    /// The title is `Work Units`, with or without a phase.
    Exact,
    /// The title only mentions work units.
    Mention,
}

fn title_match(title: &str) -> Option<TitleMatch> {
    const NAMES: &[&str] = &["work units", "workunits", "units of work", "work unit breakdown"];
    const ABOUT_FORMAT: &[&str] = &["schema", "format", "template", "example", "examples"];
    let mut parts = title.split([':', '—', '–']).flat_map(|part| part.split(" - "));
    if parts.any(|part| Phrase::of_title(part).is_any(NAMES)) {
        return Some(TitleMatch::Exact);
    }
    let words = Phrase::of_title(title);
    let mentions_units =
        words.contains_any(NAMES) || words.is_any(&["work unit", "work unit table"]);
    (mentions_units && !words.contains_any(ABOUT_FORMAT)).then_some(TitleMatch::Mention)
}

fn is_phase(heading: &Block) -> bool {
    matches!(heading, Block::Heading(heading) if Phrase::of(&heading.text).contains_any(&["phase"]))
}

fn restates(known: &[Draft], more: &[Draft]) -> bool {
    known.iter().zip(more).all(|(a, b)| a.unit.id == b.unit.id)
}

/// The units are those of a table with dependencies. Without such a table they are the
/// subsections, and any other table is only an overview.
fn read_section(body: &[Block]) -> Result<Vec<Draft>, Problem> {
    let described = subsections::read_in_section(body);
    let mut listed = table::read(body)?;
    if described.is_empty() {
        table::check_unordered_tables(body, &listed)?;
    }
    if listed.is_empty() {
        return Ok(described);
    }
    subsections::fill_in(&mut listed, described);
    Ok(listed)
}

/// The flaw of a spec in which [`WorkUnits::find`] found nothing.
pub(crate) fn no_units_flaw(text: &str) -> Flaw {
    let would_be_heading =
        lines_with_offsets(text).find(|(_, line)| line.starts_with('#') && is_exact_title(line));
    let Some((at, _)) = would_be_heading else {
        return Flaw { line: None, message: format!("there are no work units; add {EXPECTED}") };
    };
    let message = format!(
        "this is not a heading (it is inside a code fence or comment, or lacks a \
         space after `#`), so there are no work units; write {EXPECTED}"
    );
    Flaw { line: Some(line_number_at(text, at)), message }
}
