//! Work units that each have a heading, such as `### WU-1: Title`, and labelled lines below it.

use planlog_workflow::Unit;

use crate::markdown::{self, Block, Line, Prose};
use crate::text::{Phrase, has_digit};
use crate::units::{Draft, Field, Ids, MAX_ID_CHARS};

/// The units among `blocks`. Outside a Work Units section a heading must say `WU1`, `W1` or
/// `Work Unit 1`; inside one, any id will do.
pub fn read(blocks: &[Block], in_section: bool) -> Vec<Draft> {
    let drafts = read_headed(blocks, false);
    if drafts.is_empty() && in_section { read_headed(blocks, true) } else { drafts }
}

fn read_headed(blocks: &[Block], any_id: bool) -> Vec<Draft> {
    let (mut drafts, mut end) = (Vec::new(), 0);
    for (index, heading) in markdown::headings(blocks) {
        let Some((id, title)) = split_heading(&heading.text, any_id) else { continue };
        let mut body = markdown::under(blocks, index);
        if any_id && index < end {
            continue;
        }
        // `WU-5a` may stand under `WU-5`, and its lines are its own.
        let is_unit = |text: &str| !any_id && split_heading(text, false).is_some();
        if let Some((inner, _)) = markdown::headings(body).find(|(_, next)| is_unit(&next.text)) {
            body = &body[..inner];
        }
        end = index + 1 + body.len();
        let unit = Unit { id, description: title.into(), ..Unit::default() };
        let mut draft = Draft { unit, start: heading.span.start, ..Draft::default() };
        read_body(&mut draft, body);
        drafts.push(draft);
    }
    // Numbered headings with none of a unit's fields only divide the section.
    let has_fields = |draft: &Draft| !draft.needs.is_empty() || !draft.unit.files.is_empty();
    if any_id && !drafts.iter().any(has_fields) {
        drafts.clear();
    }
    drafts
}

fn split_heading(text: &str, any_id: bool) -> Option<(String, &str)> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (prefix, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let in_id = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    let (number, title) = rest.split_at(rest.find(|c| !in_id(c)).unwrap_or(rest.len()));
    let number = number.trim_end_matches(['.', '-']);
    let title = title.trim_start_matches([' ', ':', '：', '-', '–', '—', ')', ']']);
    let words = Phrase::of(prefix);
    let id = if words.is(&["work unit", "workunit"]) {
        format!("WU{number}")
    } else if words.is(&["w", "wu"]) {
        format!("{}{number}", prefix.replace(' ', ""))
    } else if prefix.is_empty()
        && title.starts_with(['W', 'w'])
        && let Some(inner) = split_heading(title, false)
    {
        // The heading is numbered as a section too: `6.1 WU-1: Title`.
        return Some(inner);
    } else if any_id && words.is(&["unit", "task", "step"]) && prefix.ends_with(' ') {
        number.into()
    } else if any_id && !prefix.contains(' ') {
        format!("{prefix}{number}")
    } else {
        return None;
    };
    (id.len() <= MAX_ID_CHARS).then_some((id, title))
}

fn read_body(draft: &mut Draft, body: &[Block]) {
    for (index, block) in body.iter().enumerate() {
        let after = &body[index + 1..];
        match block {
            Block::Prose(prose) => read_prose(draft, prose, after),
            Block::Heading(heading) => {
                let name = Phrase::of_title(&heading.text);
                if let Some(field) = Field::named(&name)
                    .filter(|field| name.words().count() <= 2 && *field != Field::Check)
                {
                    for prose in markdown::prose(markdown::under(body, index)) {
                        draft.set(field, prose.lines[0].start, &prose.text());
                    }
                }
            }
            Block::Table(table) if table.header.cells.len() == 2 => {
                for row in &table.rows {
                    if let Some(field) = Field::labelled(&Phrase::of_title(&row.text(0))) {
                        draft.set(field, row.start, &row.text(1));
                    }
                }
            }
            _ => {}
        }
    }
}

fn read_prose(draft: &mut Draft, prose: &Prose, after: &[Block]) {
    let continues = |a: &Line, b: &Line| {
        let open = a.text.ends_with([',', ':']) || a.text.ends_with(" and") || (a.bold && !b.bold);
        open && !b.bold && markdown::labelled(&b.text).is_none()
    };
    let mut unfilled = None;
    for lines in prose.lines.chunk_by(continues) {
        for (field, value) in labelled_values(&markdown::join(lines)) {
            unfilled = value.is_empty().then_some(field);
            if !value.is_empty() {
                draft.set(field, lines[0].start, value);
            }
        }
    }
    // The values of a label that has none beside it are the list below it.
    let Some(field) = unfilled else { return };
    let items = after.iter().map_while(|block| match block {
        Block::Prose(item) if item.depth > prose.depth => Some(item),
        _ => None,
    });
    for item in items.filter(|item| item.depth == prose.depth + 1) {
        draft.set(field, item.lines[0].start, &item.text());
    }
}

/// The fields on a line, which may hold several: `Complexity: Low | Depends on: W1`.
fn labelled_values(text: &str) -> Vec<(Field, &str)> {
    let mut fields = Vec::new();
    for part in text.split(['|', '·', '•']).flat_map(|part| part.split(". ")).map(str::trim) {
        let words = Phrase::of(part);
        // A second sentence may add to the list, as in `W1. Also W2`, or only comment on it.
        let adds = matches!(fields.last(), Some((Field::Dependencies, _)))
            && words.starts(&["also", "and", "plus", "then", "requires", "needs", "after"]);
        match markdown::labelled(part) {
            Some((name, value)) => {
                fields.extend(Field::labelled(&name).map(|field| (field, value)))
            }
            None if has_digit(part) && (adds || words.starts(&["depends on"])) => {
                fields.push((Field::Dependencies, part));
            }
            None => {}
        }
    }
    fields
}

/// Completes a table's units with what their subsections say.
pub fn fill_in(listed: &mut [Draft], described: Vec<Draft>) {
    let ids = Ids::new(listed.iter().map(|draft| draft.unit.id.as_str()));
    let places: Vec<_> = described.iter().map(|draft| ids.find(&draft.unit.id)).collect();
    for (place, Draft { unit: more, .. }) in places.into_iter().zip(described) {
        let Some(place) = place else { continue };
        let unit = &mut listed[place].unit;
        unit.complexity = unit.complexity.or(more.complexity);
        unit.minutes = unit.minutes.or(more.minutes);
        unit.verification = unit.verification.take().or(more.verification);
        if unit.files.is_empty() {
            unit.files = more.files;
        }
    }
}
