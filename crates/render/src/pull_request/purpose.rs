//! Finds what a plan is for, in the words of its documents.

use planlog_documents::sections;
use planlog_workflow::same_word;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

/// The titles of the sections that say what a change is and why it is made, the best first.
const TITLES: [&str; 10] = [
    "what and why",
    "why",
    "motivation",
    "problem",
    "problem statement",
    "summary",
    "overview",
    "goal",
    "purpose",
    "description",
];

/// The first paragraph of the section that says what `document` is for. Its only markup is the
/// backticks around code.
pub(super) fn stated_in(document: &str) -> Option<String> {
    let sections = sections(document);
    TITLES.iter().find_map(|title| {
        first_paragraph(sections.iter().find(|section| same_word(&section.title, title))?.body)
    })
}

fn first_paragraph(markdown: &str) -> Option<String> {
    let events = Parser::new(markdown).skip_while(|event| *event != Event::Start(Tag::Paragraph));
    let mut text = String::new();
    for event in events.take_while(|event| *event != Event::End(TagEnd::Paragraph)) {
        match event {
            Event::Text(part) => text += &part,
            Event::InlineHtml(part) if !part.starts_with("<!--") => text += &part,
            Event::Code(code) => text += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    if text.trim().is_empty() { None } else { Some(text) }
}
