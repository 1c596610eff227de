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

/// The paragraph that says what a plan is for: the first under a title that promises so, or else the
/// one with which its `introduction` opens. Its only markup is the backticks around code.
pub(super) fn stated_in(introduction: Option<&str>, spec: Option<&str>) -> Option<String> {
    if let Some(titled) = [introduction, spec].into_iter().flatten().find_map(under_known_title) {
        return Some(titled);
    }
    // A paragraph such as `Last updated: today` is a field of a form, and explains nothing.
    let is_field = |text: &str| text.split(' ').take(2).any(|word| word.ends_with(':'));
    first_paragraph(introduction?).filter(|text| !is_field(text))
}

fn under_known_title(document: &str) -> Option<String> {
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
