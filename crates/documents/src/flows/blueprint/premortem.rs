//! The gist of `premortem.md`.

use planlog_workflow::{PremortemDigest, clip};

use crate::markdown::{self, Block};
use crate::spec::{MAX_SUMMARY_CHARS, items};
use crate::text::Phrase;

/// The stated most likely failure, or else the most severe finding, and what contributed to it.
pub fn read_premortem(text: &str) -> PremortemDigest {
    let blocks = markdown::parse(text);
    let is_cause = |title: &Phrase| title.has(&["most likely", "top failure", "primary cause"]);
    let most_severe = || {
        let rated = crate::findings::read_findings(text)
            .into_iter()
            .filter(|found| found.severity.is_some());
        rated.min_by_key(|found| found.severity).map(|found| found.text)
    };
    let top_failure = (markdown::prose(markdown::section(&blocks, is_cause)).next())
        .map(|prose| prose.text())
        .or_else(|| after_label(&blocks, is_cause).into_iter().next())
        .or_else(most_severe);

    let is_factors = |title: &Phrase| title.has(&["contributing factors", "contributing factor"]);
    let mut contributing_factors = items(markdown::section(&blocks, is_factors));
    if contributing_factors.is_empty() {
        contributing_factors = after_label(&blocks, is_factors);
    }
    let top_failure = top_failure.map(|failure| clip(&failure, MAX_SUMMARY_CHARS));
    PremortemDigest { top_failure, contributing_factors }
}

/// The value of a label, in a paragraph or a heading, or else the list below it.
fn after_label(blocks: &[Block], wanted: impl Fn(&Phrase) -> bool) -> Vec<String> {
    let found = blocks.iter().enumerate().find_map(|(index, block)| {
        let text = match block {
            Block::Prose(prose) => prose.text(),
            Block::Heading(heading) => heading.text.clone(),
            _ => return None,
        };
        let (_, value) = markdown::labelled(&text).filter(|(label, _)| wanted(label))?;
        Some((&blocks[index + 1..], clip(value, 160)))
    });
    match found {
        Some((rest, value)) if value.is_empty() => {
            let listed =
                rest.iter().take_while(|b| matches!(b, Block::Prose(item) if item.depth > 0));
            items(&rest[..listed.count().max(1).min(rest.len())])
        }
        found => found.map(|(_, value)| value).into_iter().collect(),
    }
}
