//! Inline Markdown into plain text.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// One source line without its markup.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// Where it begins in the document.
    pub start: usize,
    pub text: String,
    /// It opens in bold.
    pub bold: bool,
    /// It opens struck through.
    pub struck: bool,
}

impl Line {
    pub fn of(source: &str) -> Self {
        Self { text: plain(source), ..Self::opening(0, source) }
    }

    fn opening(start: usize, source: &str) -> Self {
        let bold = source.starts_with("**") || source.starts_with("__");
        let struck = source.trim_start_matches('*').starts_with("~~");
        Self { start, text: String::new(), bold, struck }
    }
}

/// The lines of one paragraph, which are read together because emphasis may span them.
pub fn lines(sources: &[(usize, &str)]) -> Vec<Line> {
    let text = render(&sources.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n"));
    let lines = sources.iter().zip(text.split('\n')).map(|(&(start, source), text)| Line {
        text: text.trim().into(),
        ..Line::opening(start, source)
    });
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// A cell or title without its markup, on one line.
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

/// Keeps the number of lines, so that each can be traced to its source.
fn render(source: &str) -> String {
    let source = source.replace(['\u{a0}', '\u{202f}'], " ").replace(['\u{200b}', '\u{feff}'], "");
    if !source.contains(['*', '_', '`', '[', '<', '\\', '&', '~']) {
        return source;
    }
    // A no-break space keeps a line such as `1. x` or `# x` from being read as a block.
    let source = format!("\u{a0}{}", source.replace('\n', "\n\u{a0}"));
    let (mut text, mut owed_breaks) = (String::new(), 0);
    for (event, span) in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match event {
            Event::Text(part) => text.push_str(&part.replace('\n', " ")),
            Event::Code(part) => {
                text.push_str(&part.replace(" \u{a0}", " "));
                owed_breaks += source[span].matches('\n').count();
            }
            Event::InlineHtml(tag) => {
                text.push_str(&html(&tag).replace('\n', " "));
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
fn literal_mark(source: &str, span: Range<usize>, width: usize) -> &str {
    let (before, inside, after) =
        (&source[..span.start], &source[span.clone()], &source[span.end..]);
    let extension = after.strip_prefix('.').is_some_and(|s| s.starts_with(char::is_alphanumeric));
    let in_path = (before.ends_with('/') && !inside.starts_with("**")) || extension;
    if in_path && !inside.starts_with('~') { inside.get(..width).unwrap_or("") } else { "" }
}

/// Anything but formatting is kept, since `Vec<T>` and `<name>` are not meant as HTML.
fn html(tag: &str) -> &str {
    match tag.trim_matches(['<', '>', '/', ' ']).to_lowercase().as_str() {
        "br" => "; ",
        "b" | "i" | "em" | "strong" | "code" | "sub" | "sup" | "details" | "summary" => "",
        comment if comment.starts_with("!--") => "",
        _ => tag,
    }
}
