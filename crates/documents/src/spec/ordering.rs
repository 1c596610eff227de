//! Dependencies that a spec states apart from its units, in a section such as `## Work Graph`.

use crate::markdown::{self, Block};
use crate::units::{self, Draft, Ids, Problem};

const TITLES: &[&str] = &["work graph", "dependency graph", "dependency order", "execution order"];
const MAX_SENTENCE_BYTES: usize = 400;
/// Each sentence may name every unit, so the product of their numbers is bounded.
const MAX_PAIRS: usize = 1_000_000;

/// Reads that section's table, and its sentences of the form `WU3 depends on WU1, WU2`. Drawings
/// and other prose are commentary.
pub fn add(drafts: &mut [Draft], blocks: &[Block]) -> Result<(), Problem> {
    let section =
        markdown::section(blocks, |title| title.has(TITLES) || title.is(&["dependencies"]));
    let spelt: Vec<_> = drafts.iter().map(|draft| draft.unit.id.clone()).collect();
    let ids = Ids::new(spelt.iter().map(String::as_str));
    for row in super::table::read(section, true).unwrap_or_default() {
        if let Some(index) = ids.find(&row.unit.id) {
            drafts[index].needs.extend(row.needs);
        }
    }

    let passage = |block: &Block| match block {
        Block::Code(code) => Some((*code).to_owned()),
        Block::Prose(prose) => Some(prose.text()),
        _ => None,
    };
    let passages: Vec<_> = section.iter().filter_map(passage).collect();
    let sentences = passages.iter().flat_map(|text| text.lines()).flat_map(|line| line.split(". "));
    for (count, (subject, object)) in sentences.filter_map(split_sentence).enumerate() {
        if count * drafts.len() > MAX_PAIRS {
            let message = "too many dependencies are stated in sentences; \
                           give each unit a `Depends on:` line";
            return Err(Problem { at: drafts[0].start, message: message.into() });
        }
        if units::named(object, &ids).is_some() {
            for index in units::named(subject, &ids).unwrap_or_default() {
                let draft = &mut drafts[index];
                draft.needs.push((draft.start, object.into()));
            }
        }
    }
    Ok(())
}

fn split_sentence(sentence: &str) -> Option<(&str, &str)> {
    let verbs = [" depends on ", " depend on "];
    let (subject, object) = verbs.iter().find_map(|verb| sentence.split_once(verb))?;
    let subject = subject.trim_end_matches(|c: char| !c.is_alphanumeric() && c != ')');
    (sentence.len() <= MAX_SENTENCE_BYTES).then_some((subject, object))
}
