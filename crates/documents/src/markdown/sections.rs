//! A document's top-level sections, for comparing two versions part by part.

use std::collections::{HashMap, HashSet};

use planlog_workflow::Section;

use crate::markdown::{self, Heading};

/// The top-level sections in order, with unique titles. A document's own title is no section: it
/// belongs to the `(preamble)`, with whatever else comes before the first one.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let blocks = markdown::parse(text);
    let mut headings: Vec<&Heading> = markdown::headings(&blocks).map(|(_, h)| h).collect();
    if let [first, rest @ ..] = &headings[..]
        && first.level == 1
        && !rest.is_empty()
        && rest.iter().all(|heading| heading.level > 1)
    {
        headings.remove(0);
    }
    // A heading opens a section unless it stands under an earlier, higher one.
    let mut top = usize::MAX;
    headings.retain(|heading| {
        top = top.min(heading.level);
        heading.level == top
    });

    let start_of = |index: usize| headings.get(index).map_or(text.len(), |next| next.span.start);
    let preamble = Some(("(preamble)", &text[..start_of(0)]));
    let preamble = preamble.filter(|(_, body)| !body.trim().is_empty());
    let titled = headings.iter().enumerate().map(|(index, heading)| {
        let title = if heading.text.is_empty() { "(untitled)" } else { &heading.text };
        (title, text.get(heading.span.end..start_of(index + 1)).unwrap_or(""))
    });

    let (mut taken, mut repeats) = (HashSet::new(), HashMap::new());
    let section = |(base, body): (&str, _)| {
        let mut title = base.to_owned();
        while !taken.insert(title.clone()) {
            let repeat = repeats.entry(base.to_owned()).or_insert(1);
            *repeat += 1;
            title = format!("{base} ({repeat})");
        }
        Section { title, body }
    };
    preamble.into_iter().chain(titled).map(section).collect()
}
