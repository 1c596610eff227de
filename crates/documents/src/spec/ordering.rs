//! Dependencies that a spec states apart from its units, in a section such as `## Work Graph`.

use crate::markdown::{self, Block};
use crate::text::{Phrase, lines_at, offset_in};
use crate::units::mermaid::Chart;
use crate::units::{self, Draft, Ids, Problem};

const TITLES: &[&str] = &["work graph", "dependency graph", "dependency order", "execution order"];
const ARROWS: [char; 12] = ['→', '←', '↓', '▶', '►', '▼', '┐', '┘', '┤', '├', '└', '┼'];
const ORDERING_WORDS: &[&str] =
    &["depends", "depend", "after", "before", "requires", "blocks", "blocked", "waits", "then"];
const MAX_SENTENCE_BYTES: usize = 400;
/// Each sentence may name every unit, so the product of their numbers is bounded.
const MAX_PAIRS: usize = 1_000_000;

const ADVICE: &str = "give each unit a line such as `Depends on: W1`, or `Depends on: none`";

/// Reads that section's table, its Mermaid chart, and its sentences of the form `WU3 depends on
/// WU1, WU2`. If those account for every unit, the rest is commentary. Otherwise a drawing, or a
/// sentence that cannot be read, may be the only record of a dependency, and is an error.
pub fn add(drafts: &mut [Draft], text: &str, blocks: &[Block]) -> Result<(), Problem> {
    let section =
        markdown::section(blocks, |title| title.has(TITLES) || title.is(&["dependencies"]));
    let spelt: Vec<_> = drafts.iter().map(|draft| draft.unit.id.clone()).collect();
    let ids = Ids::new(spelt.iter().map(String::as_str));
    for row in super::table::read(section, true).unwrap_or_default() {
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
                passages
                    .extend(lines_at(code).map(|(at, line)| (base + at, line.to_owned(), true)));
            }
            Block::Prose(prose) => passages.push((prose.lines[0].start, prose.text(), false)),
            _ => {}
        }
    }
    let is_complete = drafts.len() == 1 || drafts.iter().any(|draft| !draft.needs.is_empty());
    let unread = add_sentences(drafts, &passages, &ids)?;
    let stated = drafts.iter().filter(|draft| !draft.needs.is_empty()).count();
    let is_free = passages.iter().any(|(_, text, _)| Phrase::of(text).has(&["independent"]));
    let (at, what) = match unread {
        _ if is_complete || stated == drafts.len() => return Ok(()),
        Some((at, true)) => (at, "these dependencies are only drawn, and cannot be read"),
        Some((at, false)) => (at, "these dependencies are only told in prose, and cannot be read"),
        None if is_free || stated > 0 => return Ok(()),
        None => (drafts[0].start, "no unit says what it waits for"),
    };
    Err(Problem { at, message: format!("{what}; {ADVICE}") })
}

/// Each passage has an offset, a text, and whether it is code. Returns where the first one stands
/// that orders units and was not understood, and whether it is a drawing.
fn add_sentences(
    drafts: &mut [Draft],
    passages: &[(usize, String, bool)],
    ids: &Ids,
) -> Result<Option<(usize, bool)>, Problem> {
    let (mut unread, mut pairs) = (None, 0);
    let is_unit = |word: &str| word.starts_with(char::is_alphabetic) && ids.find(word).is_some();
    let names_unit =
        |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '-').any(is_unit);
    for (at, passage, is_code) in passages {
        for sentence in passage.split(". ") {
            let parts = split_sentence(sentence);
            pairs += parts.map_or(0, |_| drafts.len());
            if pairs > MAX_PAIRS {
                let message = format!("too many dependencies are stated in sentences; {ADVICE}");
                return Err(Problem { at: *at, message });
            }
            let is_drawn = *is_code && (sentence.contains(ARROWS) || sentence.contains("->"));
            if let Some((subject, object)) = parts
                && !(is_drawn && object.is_empty())
                && units::named(object, ids).is_some()
                && let Some(subjects) = units::named(subject, ids)
            {
                subjects
                    .into_iter()
                    .for_each(|index| drafts[index].needs.push((*at, object.into())));
            } else if is_drawn || (Phrase::of(sentence).has(ORDERING_WORDS) && names_unit(sentence))
            {
                unread.get_or_insert((*at, is_drawn));
            }
        }
    }
    Ok(unread)
}

fn add_chart(drafts: &mut [Draft], chart: &Chart, ids: &Ids) -> Result<(), Problem> {
    let mut places = Vec::new();
    for node in &chart.nodes {
        let place =
            ids.find(node.titled().0).or_else(|| ids.find(node.key)).ok_or_else(|| Problem {
                at: node.start,
                message: format!("{} in the chart is not a work unit", node.key),
            })?;
        drafts[place].needs.push((node.start, String::new()));
        places.push(place);
    }
    for &(from, to) in &chart.edges {
        drafts[places[to]].needs.push((chart.nodes[to].start, ids.spelt(places[from]).into()));
    }
    Ok(())
}

fn split_sentence(sentence: &str) -> Option<(&str, &str)> {
    let lower = sentence.to_ascii_lowercase();
    let split =
        |verb: &str| lower.find(verb).map(|at| (&sentence[..at], &sentence[at + verb.len()..]));
    let waiting = split(" depends on ").or_else(|| split(" depend on "));
    let (subject, object) = waiting.or_else(|| Some((split(" independent")?.0, "")))?;
    let subject = subject.trim_end_matches(|c: char| !c.is_alphanumeric() && c != ')');
    (sentence.len() <= MAX_SENTENCE_BYTES).then_some((subject, object))
}
