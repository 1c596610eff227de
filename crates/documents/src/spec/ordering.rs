//! Dependencies that a spec states apart from its units, in a section such as `## Work Graph`.

use crate::markdown::{self, Block};
use crate::text::{Phrase, lines_at, offset_in};
use crate::units::{self, Draft, Ids, Problem};
use crate::work::mermaid::Chart;

const TITLES: &[&str] = &["work graph", "dependency graph", "dependency order", "execution order"];
const ARROWS: [char; 12] = ['→', '←', '↓', '▶', '►', '▼', '┐', '┘', '┤', '├', '└', '┼'];
const ORDERING_WORDS: &[&str] =
    &["depends", "depend", "after", "before", "requires", "blocks", "blocked", "waits", "then"];
const MAX_SENTENCE_BYTES: usize = 400;
/// Each sentence may name every unit, so the product of their numbers is bounded.
const MAX_PAIRS: usize = 1_000_000;

const ADVICE: &str = "give each unit a line such as `Depends on: W1`, or `Depends on: none`";

/// Reads that section's table, its Mermaid chart, and its sentences of the form `WU3 depends on
/// WU1, WU2`. Beside a table or a chart the rest is commentary. Otherwise a drawing, or such a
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
    let is_stated = |drafts: &[Draft]| drafts.iter().any(|draft| !draft.needs.is_empty());
    let (is_complete, mut pairs) = (is_stated(drafts) || drafts.len() == 1, 0);
    let is_unit = |word: &str| word.starts_with(char::is_alphabetic) && ids.find(word).is_some();
    let names_unit =
        |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '-').any(is_unit);
    for (at, passage, is_code) in &passages {
        for sentence in passage.split(". ") {
            let stated = split_sentence(sentence).and_then(|(subject, object)| {
                units::named(object, &ids)?;
                Some((units::named(subject, &ids)?, object))
            });
            let is_drawn = *is_code && (sentence.contains(ARROWS) || sentence.contains("->"));
            let is_told = Phrase::of(sentence).has(ORDERING_WORDS) && names_unit(sentence);
            if let Some((subjects, object)) = stated {
                pairs += drafts.len();
                if pairs > MAX_PAIRS {
                    let message =
                        format!("too many dependencies are stated in sentences; {ADVICE}");
                    return Err(Problem { at: *at, message });
                }
                subjects
                    .into_iter()
                    .for_each(|index| drafts[index].needs.push((*at, object.into())));
            } else if !is_complete && (is_drawn || is_told) {
                let how = if is_drawn { "drawn" } else { "told in prose" };
                let message =
                    format!("these dependencies are only {how}, and cannot be read; {ADVICE}");
                return Err(Problem { at: *at, message });
            }
        }
    }
    let is_free = passages.iter().any(|(_, text, _)| Phrase::of(text).has(&["independent"]));
    if is_complete || is_free || is_stated(drafts) {
        return Ok(());
    }
    Err(Problem {
        at: drafts[0].start,
        message: format!("no unit says what it waits for; {ADVICE}"),
    })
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
    let verbs = [" depends on ", " depend on "];
    let (subject, object) = verbs.iter().find_map(|verb| sentence.split_once(verb))?;
    let subject = subject.trim_end_matches(|c: char| !c.is_alphanumeric() && c != ')');
    (sentence.len() <= MAX_SENTENCE_BYTES).then_some((subject, object))
}
