//! Sums up `premortem.md`.

use planlog_workflow::{PremortemDigest, clip};

use crate::findings::read_findings;
use crate::markdown::{self, Block, Prose};
use crate::spec::{MAX_ITEM_CHARS, MAX_SUMMARY_CHARS, items};
use crate::text::Phrase;

/// The stated most likely failure, or else the most severe finding, and what contributed to it.
pub fn read_premortem(text: &str) -> PremortemDigest {
    let blocks = markdown::parse(text);
    let is_cause =
        |title: &Phrase| title.contains_any(&["most likely", "top failure", "primary cause"]);
    let top_failure = markdown::prose(markdown::section(&blocks, is_cause))
        .next()
        .map(Prose::text)
        .or_else(|| after_label(&blocks, is_cause).into_iter().next())
        .or_else(|| most_severe_finding(text))
        .map(|failure| clip(&failure, MAX_SUMMARY_CHARS));

    let is_factors =
        |title: &Phrase| title.contains_any(&["contributing factors", "contributing factor"]);
    let mut contributing_factors = items(markdown::section(&blocks, is_factors));
    if contributing_factors.is_empty() {
        contributing_factors = after_label(&blocks, is_factors);
    }
    PremortemDigest { top_failure, contributing_factors }
}

fn most_severe_finding(text: &str) -> Option<String> {
    let rated = read_findings(text).into_iter().filter(|found| found.severity.is_some());
    rated.min_by_key(|found| found.severity).map(|found| found.text)
}

/// The value of the first wanted label in a paragraph or a heading. If the label has no value
/// beside it, the values are the list below the label, or else the one block below it.
fn after_label(blocks: &[Block], wanted: impl Fn(&Phrase) -> bool) -> Vec<String> {
    for (index, block) in blocks.iter().enumerate() {
        let text = match block {
            Block::Prose(prose) => prose.text(),
            Block::Heading(heading) => heading.text.clone(),
            Block::Table(_) | Block::Code(_) => continue,
        };
        let Some((label, value)) = markdown::split_label(&text) else { continue };
        if !wanted(&label) {
            continue;
        }
        let value = clip(value, MAX_ITEM_CHARS);
        if !value.is_empty() {
            return vec![value];
        }
        let below = &blocks[index + 1..];
        let is_in_list = |block: &&Block| matches!(block, Block::Prose(item) if item.depth > 0);
        let list_len = below.iter().take_while(is_in_list).count();
        return items(below.get(..list_len.max(1)).unwrap_or_default());
    }
    Vec::new()
}
