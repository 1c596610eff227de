//! Reads work units that each have a heading, such as `### WU-1: Title`, above labelled lines.

use std::collections::HashSet;

use crate::markdown::{self, Block, Line, Prose};
use crate::text::{Phrase, split_while};
use crate::units::{Draft, Field, MAX_ID_CHARS, fields_on_line, is_caption, split_fields};

/// Which headings count as a unit's.
#[derive(Clone, Copy, PartialEq)]
enum IdStyle {
    /// Only `WU1`, `W1` or `Work Unit 1`.
    WorkUnit,
    /// Any id with a number, such as `A1`, `Step 2` or `3`.
    Any,
}

/// The units of a document with no Work Units section, where a heading must say that it is a
/// unit's.
pub fn read_anywhere(blocks: &[Block]) -> Vec<Draft> {
    read_headings(blocks, IdStyle::WorkUnit)
}

/// The units inside a Work Units section, where any id will do.
pub fn read_in_section(body: &[Block]) -> Vec<Draft> {
    let drafts = read_headings(body, IdStyle::WorkUnit);
    if !drafts.is_empty() {
        return drafts;
    }
    // Numbered headings with none of a unit's fields only divide the section.
    let drafts = read_headings(body, IdStyle::Any);
    let has_fields = |draft: &Draft| !draft.needs.is_empty() || !draft.unit.files.is_empty();
    if drafts.iter().any(has_fields) { drafts } else { Vec::new() }
}

fn read_headings(blocks: &[Block], style: IdStyle) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut previous_end = 0;
    for (index, heading) in markdown::headings(blocks) {
        let Some((id, title)) = split_heading(&heading.text, style) else { continue };
        if index < previous_end {
            continue;
        }
        let mut body = markdown::blocks_under(blocks, index);
        // `WU-5a` may stand under `WU-5`, and the lines below `WU-5a` are then its own.
        if style == IdStyle::WorkUnit
            && let Some((inner_unit, _)) = markdown::headings(body)
                .find(|(_, inner)| split_heading(&inner.text, style).is_some())
        {
            body = &body[..inner_unit];
        }
        previous_end = index + 1 + body.len();
        let mut draft = Draft::new(id, title.into(), heading.span.start);
        read_body(&mut draft, body);
        // `Create: a.rs` below `Files:` is a field, and an item of one too.
        let mut seen = HashSet::new();
        draft.unit.files.retain(|path| seen.insert(path.clone()));
        drafts.push(draft);
    }
    drafts
}

/// The id and the title in a unit's heading.
fn split_heading(text: &str, style: IdStyle) -> Option<(String, &str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (prefix, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let in_id = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    let (number, title) = split_while(rest, in_id);
    let number = number.trim_end_matches(['.', '-']);
    let title = title.trim_start_matches([' ', ':', '：', '-', '–', '—', ')', ']']);
    let words = Phrase::of(prefix);
    let id = if words.is_any(&["work unit", "workunit"]) {
        format!("WU{number}")
    } else if words.is_any(&["w", "wu"]) {
        format!("{}{number}", prefix.replace(' ', ""))
    } else if prefix.is_empty()
        && title.starts_with(['W', 'w'])
        && let Some(inner) = split_heading(title, IdStyle::WorkUnit)
    {
        // The heading is numbered as a section too: `6.1 WU-1: Title`.
        return Some(inner);
    } else if style == IdStyle::Any
        && words.is_any(&["unit", "task", "step"])
        && prefix.ends_with(' ')
    {
        number.into()
    } else if style == IdStyle::Any && !prefix.contains(' ') {
        format!("{prefix}{number}")
    } else {
        return None;
    };
    (id.len() <= MAX_ID_CHARS).then_some((id, title))
}

/// Reads the fields below a unit's heading: labelled lines, subheadings and two-column tables.
fn read_body(draft: &mut Draft, body: &[Block]) {
    for (index, block) in body.iter().enumerate() {
        let after = &body[index + 1..];
        match block {
            Block::Prose(prose) => read_prose(draft, prose, after),
            Block::Heading(heading) => {
                let name = Phrase::of_title(&heading.text);
                let field = Field::named(&name).filter(|field| *field != Field::Check);
                if field.is_some()
                    && (name.words().count() <= 2 || name.starts_with_any(&["files to"]))
                {
                    read_values(
                        draft,
                        |_| field,
                        heading.span.start,
                        markdown::blocks_under(body, index),
                    );
                }
            }
            Block::Table(table) if table.header.cells.len() == 2 => {
                for row in &table.rows {
                    if let Some(field) =
                        Field::of_line(&Phrase::of_title(&row.text(0)), row.source(1))
                    {
                        draft.set(field, row.start, row.source(1));
                    }
                }
            }
            _ => {}
        }
    }
}

fn read_prose(draft: &mut Draft, prose: &Prose, after: &[Block]) {
    // A label with no value beside it has its values in the list below it.
    let mut open_label = None;
    for lines in prose.lines.chunk_by(wraps_onto) {
        let source = source_of(lines);
        for (field, value) in fields_on_line(&source) {
            if !value.is_empty() {
                draft.set(field, lines[0].start, value);
            }
        }
        let last = split_fields(&source).pop().and_then(markdown::split_label);
        open_label = last.filter(|(_, value)| value.is_empty()).map(|(label, _)| label);
    }
    let Some(label) = open_label else { return };
    let is_item = |block: &&Block| matches!(block, Block::Prose(item) if item.depth > prose.depth);
    let length = match after.first() {
        // The value may also be a paragraph of its own, a table or a block of code.
        Some(Block::Prose(next)) if prose.depth == 0 && next.depth == 0 => {
            usize::from(!next.lines[0].bold && markdown::split_label(&next.text()).is_none())
        }
        Some(Block::Table(_) | Block::Code(_)) => 1,
        _ => after.iter().take_while(is_item).count(),
    };
    read_values(
        draft,
        |value| Field::of_line(&label, value),
        prose.lines[0].start,
        &after[..length],
    );
}

/// Reads the blocks below a label at the offset `at`. `field_of` says what a value there is.
fn read_values(
    draft: &mut Draft,
    field_of: impl Fn(&str) -> Option<Field>,
    at: usize,
    blocks: &[Block],
) {
    let lists_files = field_of("") == Some(Field::Files);
    // What is nested under a value is a detail. What is nested under a caption is a value.
    let mut max_depth = usize::MAX;
    for block in blocks {
        match block {
            Block::Prose(item) if item.depth <= max_depth => {
                let value = source_of(&item.lines);
                max_depth = if is_caption(&value) { usize::MAX } else { item.depth.max(1) };
                if let Some(field) = field_of(&value) {
                    draft.set(field, item.lines[0].start, &value);
                }
            }
            Block::Table(table) if lists_files => {
                let is_files = |name: &Phrase| {
                    Field::named(name) == Some(Field::Files) || name.is_any(&["path"])
                };
                let column = table.columns().iter().position(is_files).unwrap_or(0);
                for row in &table.rows {
                    draft.set(Field::Files, row.start, row.source(column));
                }
            }
            Block::Code(_) if lists_files => draft.unread_files.push(at),
            _ => {}
        }
    }
}

/// The Markdown of wrapped lines, on one line.
fn source_of(lines: &[Line]) -> String {
    lines.iter().map(|line| line.source.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether the value on `line` goes on in the `next` line.
fn wraps_onto(line: &Line, next: &Line) -> bool {
    let is_unfinished = line.bold || line.text.ends_with([',', ':']) || line.text.ends_with(" and");
    is_unfinished && !next.bold && markdown::split_label(&next.text).is_none()
}

/// Completes a table's units with what their subsections say.
pub fn fill_in(listed: &mut [Draft], described: Vec<Draft>) {
    let ids = Draft::ids(listed);
    for Draft { unit: more, unread_files, .. } in described {
        let Some(index) = ids.find(&more.id) else { continue };
        let unit = &mut listed[index].unit;
        unit.complexity = unit.complexity.or(more.complexity);
        unit.minutes = unit.minutes.or(more.minutes);
        unit.verification = unit.verification.take().or(more.verification);
        if unit.files.is_empty() {
            unit.files = more.files;
            listed[index].unread_files.extend(unread_files);
        }
    }
}
