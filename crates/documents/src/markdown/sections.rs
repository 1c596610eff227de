//! Divides a document into its top-level sections, for comparing two versions part by part.

use std::collections::{HashMap, HashSet};

use planlog_workflow::Section;

use super::{Block, Heading};

/// The top-level sections in order, with unique titles. A document's own title is no section: it
/// belongs to the `(preamble)`, with whatever else comes before the first one.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let blocks = super::parse(text);
    let headings = top_level_headings(&blocks);
    let start_of = |index: usize| headings.get(index).map_or(text.len(), |next| next.span.start);
    let mut titles = UniqueTitles::default();
    let mut sections = Vec::new();
    let preamble = &text[..start_of(0)];
    if !preamble.trim().is_empty() {
        sections.push(Section { title: titles.claim("(preamble)"), body: preamble });
    }
    for (index, heading) in headings.iter().enumerate() {
        let title = if heading.text.is_empty() { "(untitled)" } else { &heading.text };
        let body = text.get(heading.span.end..start_of(index + 1)).unwrap_or("");
        sections.push(Section { title: titles.claim(title), body });
    }
    sections
}

/// The headings that stand under no earlier, higher heading but the document's title.
fn top_level_headings<'b>(blocks: &'b [Block]) -> Vec<&'b Heading> {
    let mut headings: Vec<_> = super::headings(blocks).map(|(_, heading)| heading).collect();
    if let [title, rest @ ..] = &headings[..]
        && title.level == 1
        && !rest.is_empty()
        && rest.iter().all(|heading| heading.level > 1)
    {
        headings.remove(0);
    }
    let mut top_level = usize::MAX;
    headings.retain(|heading| {
        top_level = top_level.min(heading.level);
        heading.level == top_level
    });
    headings
}

#[derive(Default)]
struct UniqueTitles {
    taken: HashSet<String>,
    /// The last number that was given to each title, so that many repeats take linear time.
    last_numbers: HashMap<String, usize>,
}

impl UniqueTitles {
    /// `wanted` if that is still free, or else `wanted (2)`, `wanted (3)` and so on.
    fn claim(&mut self, wanted: &str) -> String {
        let mut title = wanted.to_owned();
        while !self.taken.insert(title.clone()) {
            let number = self.last_numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            title = format!("{wanted} ({number})");
        }
        title
    }
}
