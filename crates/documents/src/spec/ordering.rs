//! Reads the dependencies that a spec states in a section of their own, such as `## Work Graph`.

use crate::markdown::{self, Block};
use crate::text::{Phrase, lines_with_offsets, offset_in};
use crate::units::mermaid::Chart;
use crate::units::words::ORDERING;
use crate::units::{self, Draft, Field, Ids, Problem};

const TITLES: &[&str] = &["work graph", "dependency graph", "dependency order", "execution order"];
const ARROWS: [char; 12] = ['→', '←', '↓', '▶', '►', '▼', '┐', '┘', '┤', '├', '└', '┼'];
const MAX_SENTENCE_BYTES: usize = 400;
/// Each sentence may name every unit, so the product of their numbers is bounded.
const MAX_SENTENCE_UNIT_PAIRS: usize = 1_000_000;

const ADVICE: &str = "give each unit a line such as `Depends on: W1`, or `Depends on: none`";

/// Adds what the section states in a table, in a Mermaid chart, and in sentences of the form
/// `WU3 depends on WU1, WU2`. If those account for every unit, the rest is commentary. Otherwise a
/// drawing, or a sentence that cannot be read, may be the only record of a dependency, and is an
/// error.
pub fn add_dependencies(drafts: &mut [Draft], text: &str, blocks: &[Block]) -> Result<(), Problem> {
    let section = markdown::section(blocks, |title| {
        title.contains_any(TITLES) || title.is_any(&["dependencies"])
    });
    let ids = Draft::ids(drafts);
    for row in super::table::read(section).unwrap_or_default() {
        if let Some(index) = ids.find(&row.unit.id) {
            drafts[index].needs.extend(row.needs);
        }
    }

    let mut passages = Vec::new();
    for block in section {
        match block {
            Block::Code(code) if let Some(chart) = Chart::read(text, code) => {
                add_chart(drafts, &chart?, &ids)?;
            }
            Block::Code(code) => {
                let base = offset_in(text, code);
                for (at, line) in lines_with_offsets(code) {
                    passages.push(Passage { at: base + at, text: line.into(), is_code: true });
                }
            }
            Block::Prose(prose) => {
                let at = prose.lines[0].start;
                passages.push(Passage { at, text: prose.text(), is_code: false });
            }
            Block::Heading(_) | Block::Table(_) => {}
        }
    }
    let has_table_or_chart = drafts.iter().any(|draft| !draft.needs.is_empty());
    let first_unread = add_sentences(drafts, &passages, &ids)?;
    let stated = drafts.iter().filter(|draft| !draft.needs.is_empty()).count();
    if has_table_or_chart || drafts.len() == 1 || stated == drafts.len() {
        return Ok(());
    }
    if let Some(problem) = first_unread {
        return Err(problem);
    }
    let says_independent =
        |passage: &Passage| Phrase::of(&passage.text).contains_any(&["independent"]);
    if stated > 0 || passages.iter().any(says_independent) {
        return Ok(());
    }
    Err(problem(drafts[0].start, "no unit says what it waits for"))
}

/// A paragraph, a list item, or one line of a code block.
struct Passage {
    /// The byte offset in the document.
    at: usize,
    text: String,
    is_code: bool,
}

/// Adds the dependencies in the sentences that can be read. Returns the problem with the first
/// sentence or drawing that seems to order units and cannot be read, for the caller to judge.
fn add_sentences(
    drafts: &mut [Draft],
    passages: &[Passage],
    ids: &Ids,
) -> Result<Option<Problem>, Problem> {
    let mut first_unread = None;
    let mut pairs = 0;
    for &Passage { at, ref text, is_code } in passages {
        for sentence in text.split(". ") {
            let parts = split_sentence(sentence);
            if parts.is_some() {
                pairs += drafts.len();
            }
            if pairs > MAX_SENTENCE_UNIT_PAIRS {
                return Err(problem(at, "too many dependencies are stated in sentences"));
            }
            let is_drawn = is_code && (sentence.contains(ARROWS) || sentence.contains("->"));
            if let Some((subject, object)) = parts
                && !(is_drawn && object.is_empty())
                && units::named_positions(object, ids).is_some()
                && let Some(waiting) = units::named_positions(subject, ids)
            {
                for index in waiting {
                    drafts[index].set(Field::Dependencies, at, object);
                }
            } else if first_unread.is_none() && (is_drawn || seems_to_order_units(sentence, ids)) {
                let how = if is_drawn { "drawn" } else { "told in prose" };
                let what = format!("these dependencies are only {how}, and cannot be read");
                first_unread = Some(problem(at, &what));
            }
        }
    }
    Ok(first_unread)
}

fn seems_to_order_units(sentence: &str, ids: &Ids) -> bool {
    let mut words = sentence.split(|c: char| !c.is_alphanumeric() && c != '-');
    Phrase::of(sentence).contains_any(ORDERING)
        && words.any(|word| word.starts_with(char::is_alphabetic) && ids.find(word).is_some())
}

fn add_chart(drafts: &mut [Draft], chart: &Chart, ids: &Ids) -> Result<(), Problem> {
    let mut unit_of_node = Vec::new();
    for node in &chart.nodes {
        let (label_id, _) = node.id_and_title();
        let Some(index) = ids.find(label_id).or_else(|| ids.find(node.key)) else {
            let message = format!("{} in the chart is not a work unit", node.key);
            return Err(Problem { at: node.start, message });
        };
        // A unit in the chart has stated its dependencies, even if no arrow leads to it.
        drafts[index].set(Field::Dependencies, node.start, "");
        unit_of_node.push(index);
    }
    for arrow in &chart.arrows {
        let dependency = ids.spelling(unit_of_node[arrow.from]);
        let at = chart.nodes[arrow.to].start;
        drafts[unit_of_node[arrow.to]].set(Field::Dependencies, at, dependency);
    }
    Ok(())
}

/// The subject and the object of `A depends on B`. The object of `A independent` is empty.
fn split_sentence(sentence: &str) -> Option<(&str, &str)> {
    if sentence.len() > MAX_SENTENCE_BYTES {
        return None;
    }
    let lower = sentence.to_ascii_lowercase();
    let split_at_verb =
        |verb: &str| lower.find(verb).map(|at| (&sentence[..at], &sentence[at + verb.len()..]));
    let (subject, object) = match split_at_verb(" depends on ").or(split_at_verb(" depend on ")) {
        Some(parts) => parts,
        None => (split_at_verb(" independent")?.0, ""),
    };
    Some((subject.trim_end_matches(|c: char| !c.is_alphanumeric() && c != ')'), object))
}

fn problem(at: usize, what: &str) -> Problem {
    Problem { at, message: format!("{what}; {ADVICE}") }
}
