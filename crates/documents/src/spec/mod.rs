//! Reads `spec.md`: its work units, their checksum, and its gist.

mod digest;
mod ordering;
mod subsections;
mod table;

use std::ops::Range;

use planlog_workflow::Unit;

pub(crate) use digest::{MAX_SUMMARY_CHARS, items, read as digest, summary};

use crate::markdown::{self, Block};
use crate::text::{Phrase, line_at, lines_at};
use crate::units::{self, Draft, Flaw, Problem};

const EXPECTED: &str = "a `## Work Units` heading above a table with the columns \
                        `| ID | Description | Files | Dependencies | Complexity |`";

/// The part of a spec that lists its units.
pub(crate) struct WorkUnits {
    pub span: Range<usize>,
    /// Where each unit begins.
    pub starts: Vec<usize>,
    /// The units have a column or lines for their dependencies, so that none means none.
    pub states_dependencies: bool,
    pub units: Result<Vec<Unit>, Problem>,
}

impl WorkUnits {
    pub fn find(text: &str, blocks: &[Block]) -> Option<Self> {
        let (mut span, mut drafts) = (None::<Range<usize>>, Ok(Vec::new()));
        let mut empty = None;
        for index in candidates(blocks) {
            let (own, body) = (markdown::span(text, blocks, index), markdown::under(blocks, index));
            match (read_section(body), &mut drafts) {
                (Ok(more), _) if more.is_empty() => {
                    empty.get_or_insert(own);
                    continue;
                }
                // A later section goes on with the list, unless it restates it.
                (Ok(more), Ok(known)) if known.is_empty() || !restates(known, &more) => {
                    known.extend(more);
                }
                (Err(problem), Ok(known)) if known.is_empty() || is_phase(&blocks[index]) => {
                    drafts = Err(problem);
                }
                _ => continue,
            }
            span.get_or_insert(own.clone()).end = own.end;
        }
        if span.is_none() {
            let loose = subsections::read(blocks, false);
            if let (Some(first), Some(last)) = (loose.first(), loose.last()) {
                let mut headings = markdown::headings(blocks);
                let (index, _) = headings.find(|(_, heading)| heading.span.start == last.start)?;
                span = Some(first.start..markdown::span(text, blocks, index).end);
                drafts = Ok(loose);
            } else {
                let is_pasted = |line: &str| line.trim().matches('\t').count() > 1;
                let cause = if text[empty.clone()?].lines().any(is_pasted) {
                    "has cells that are divided by tabs, not by `|`"
                } else {
                    "lists no work units"
                };
                let message = format!("this section {cause}; write {EXPECTED}");
                drafts = Err(Problem { at: empty.as_ref()?.start, message });
                span = empty;
            }
        }

        let listed = drafts.as_deref().unwrap_or(&[]);
        let starts = listed.iter().map(|draft| draft.start).collect();
        let states_dependencies =
            listed.iter().any(|draft| !draft.needs.is_empty() || !draft.blocks.is_empty());
        let units = drafts.and_then(|mut drafts| {
            if !states_dependencies {
                ordering::add(&mut drafts, text, blocks)?;
            }
            units::link(drafts)
        });
        Some(Self { span: span?, starts, states_dependencies, units })
    }
}

/// The positions of the headings that may open the units: the plainest kind that there is.
fn candidates(blocks: &[Block]) -> Vec<usize> {
    let ranked: Vec<_> = markdown::headings(blocks)
        .filter_map(|(index, heading)| Some((title_rank(&heading.text)?, index)))
        .collect();
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    let (mut chosen, mut end) = (Vec::new(), 0);
    for (rank, index) in ranked {
        let is_title = index == 0 && markdown::under(blocks, 0).len() + 1 == blocks.len();
        if Some(rank) == best && index >= end {
            // A title such as "Work Units rework" must not hide the real section below it.
            if is_title && candidates_below(blocks) {
                continue;
            }
            end = index + 1 + markdown::under(blocks, index).len();
            chosen.push(index);
        }
    }
    chosen
}

fn candidates_below(blocks: &[Block]) -> bool {
    markdown::headings(blocks).skip(1).any(|(_, heading)| title_rank(&heading.text) == Some(0))
}

/// 0 for `Work Units`, with or without a phase; 1 for a longer title that mentions them.
fn title_rank(title: &str) -> Option<u8> {
    const NAMES: &[&str] = &["work units", "workunits", "units of work", "work unit breakdown"];
    const ABOUT: &[&str] = &["schema", "format", "template", "example", "examples"];
    let is_name = |part: &str| Phrase::of_title(part).is(NAMES);
    let words = Phrase::of_title(title);
    if title.split([':', '—', '–']).flat_map(|part| part.split(" - ")).any(is_name) {
        Some(0)
    } else {
        ((words.has(NAMES) || words.is(&["work unit", "work unit table"])) && !words.has(ABOUT))
            .then_some(1)
    }
}

fn is_phase(heading: &Block) -> bool {
    matches!(heading, Block::Heading(heading) if Phrase::of(&heading.text).has(&["phase"]))
}

fn restates(known: &[Draft], more: &[Draft]) -> bool {
    known.iter().zip(more).all(|(a, b)| a.unit.id == b.unit.id)
}

/// A table with dependencies is the list. Failing that subsections are, and any table beside them
/// is only an overview.
fn read_section(body: &[Block]) -> Result<Vec<Draft>, Problem> {
    let described = subsections::read(body, true);
    let mut listed = table::read(body, !described.is_empty())?;
    if listed.is_empty() {
        return Ok(described);
    }
    subsections::fill_in(&mut listed, described);
    Ok(listed)
}

pub(crate) fn absence(text: &str) -> Flaw {
    let hidden = |line: &str| line.starts_with('#') && title_rank(line) == Some(0);
    let line = lines_at(text).find(|(_, line)| hidden(line)).map(|(at, _)| line_at(text, at));
    let message = match line {
        Some(_) => format!(
            "this is not a heading (it is inside a code fence or comment, or lacks a \
             space after `#`), so there are no work units; write {EXPECTED}"
        ),
        None => format!("there are no work units; add {EXPECTED}"),
    };
    Flaw { line, message }
}
