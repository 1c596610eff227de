//! Turns inline Markdown into plain text.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// One source line without its markup.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The byte offset at which the line begins in the document.
    pub start: usize,
    pub text: String,
    /// The line's Markdown, without any list marker.
    pub source: String,
    /// The line opens in bold.
    pub bold: bool,
    /// The line opens struck through.
    pub struck: bool,
}

impl Line {
    /// A line that is taken out of its document, such as a cell. Its `start` is 0.
    pub fn of(source: &str) -> Self {
        Self::new(0, source, plain(source))
    }

    fn new(start: usize, source: &str, text: String) -> Self {
        let bold = source.starts_with("**") || source.starts_with("__");
        let struck = source.trim_start_matches('*').starts_with("~~");
        Self { start, text, source: source.into(), bold, struck }
    }
}

/// The lines of one paragraph, which are read together because emphasis may span them.
/// Each source comes with its offset, and a line with no text is left out.
pub fn lines(sources: &[(usize, &str)]) -> Vec<Line> {
    let text = render(&sources.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n"));
    let lines = sources
        .iter()
        .zip(text.split('\n'))
        .map(|(&(start, source), text)| Line::new(start, source, text.trim().into()));
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// Inline Markdown, such as a cell or a title, without its markup and on one line.
pub fn plain(source: &str) -> String {
    render(source).replace('\n', " ").trim().into()
}

/// As [`plain`], without the parts that are struck through.
pub fn unstruck(source: &str) -> String {
    if source.matches("~~").count() % 2 == 1 {
        return plain(source);
    }
    plain(&source.split("~~").step_by(2).collect::<String>())
}

/// Takes the markup out of `source`. The number of lines stays the same, so that each line can be
/// traced to its source.
fn render(source: &str) -> String {
    // Pasted text has no-break and zero-width spaces anywhere, and U+FEFF is one of the latter.
    let source = source.replace(['\u{a0}', '\u{202f}'], " ").replace(['\u{200b}', '\u{feff}'], "");
    if !source.contains(['*', '_', '`', '[', '<', '\\', '&', '~']) {
        return source;
    }
    // A no-break space keeps a line such as `1. x` or `# x` from being read as a block.
    let source = format!("\u{a0}{}", source.replace('\n', "\n\u{a0}"));
    let mut text = String::new();
    // The line ends inside a code span or a tag, which are put back at the next line end.
    let mut owed_breaks = 0;
    for (event, span) in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match event {
            Event::Text(part) => text.push_str(&part.replace('\n', " ")),
            Event::Code(part) => {
                text.push_str(&part.replace(" \u{a0}", " "));
                owed_breaks += source[span].matches('\n').count();
            }
            Event::InlineHtml(tag) => {
                text.push_str(&tag_text(&tag).replace('\n', " "));
                owed_breaks += source[span].matches('\n').count();
            }
            Event::SoftBreak | Event::HardBreak => {
                text.push_str(&"\n".repeat(1 + std::mem::take(&mut owed_breaks)));
            }
            Event::Start(Tag::Emphasis | Tag::Strikethrough)
            | Event::End(TagEnd::Emphasis | TagEnd::Strikethrough) => {
                text.push_str(literal_mark(&source, span, 1));
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => {
                text.push_str(literal_mark(&source, span, 2));
            }
            _ => {}
        }
    }
    text.replace('\u{a0}', " ")
}

/// The delimiter of what only looks like emphasis, as in `src/*.rs, lib/*.rs` or `__init__.py`.
/// For real emphasis the result is empty.
fn literal_mark(source: &str, span: Range<usize>, width: usize) -> &str {
    let before = &source[..span.start];
    let after = &source[span.end..];
    let inside = &source[span];
    let precedes_extension =
        after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let in_path = (before.ends_with('/') && !inside.starts_with("**")) || precedes_extension;
    if in_path && !inside.starts_with('~') { inside.get(..width).unwrap_or("") } else { "" }
}

/// The text that stands for an HTML tag. Anything but formatting is kept, since `Vec<T>` and
/// `<name>` are not meant as HTML.
fn tag_text(tag: &str) -> &str {
    match tag.trim_matches(['<', '>', '/', ' ']).to_lowercase().as_str() {
        "br" => "; ",
        "b" | "i" | "em" | "strong" | "code" | "sub" | "sup" | "details" | "summary" => "",
        comment if comment.starts_with("!--") => "",
        _ => tag,
    }
}
