//! Work units that each have a heading, such as `### WU-1: Title`, and labelled lines below it.

use planlog_workflow::Unit;

use crate::markdown::{self, Block, Line, Prose};
use crate::text::{Phrase, has_digit, starts_with_digit};
use crate::units::{self, Draft, Field, Ids, MAX_ID_CHARS};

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
        let mut draft = Draft { unit, start: heading.span.start, needs: Vec::new() };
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
    } else if let Some(inner) = (prefix.is_empty() && !starts_with_digit(title))
        .then(|| split_heading(title, false).filter(|_| title.starts_with(['W', 'w'])))
        .flatten()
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
                if let Some(field) = Field::named(&name).filter(|_| name.words().count() <= 2) {
                    for prose in markdown::prose(markdown::under(body, index)) {
                        set(draft, field, prose.lines[0].start, &prose.text());
                    }
                }
            }
            Block::Table(table) if table.header.cells.len() == 2 => {
                for row in &table.rows {
                    if let Some(field) = label(&Phrase::of_title(&row.text(0))) {
                        set(draft, field, row.start, &row.text(1));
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
    for lines in prose.lines.chunk_by(continues) {
        let text = markdown::join(lines);
        for (field, value) in labelled_values(&text) {
            if !value.is_empty() {
                set(draft, field, lines[0].start, value);
                continue;
            }
            // The values are the list below the label.
            let items = after.iter().map_while(|block| match block {
                Block::Prose(item) if item.depth > prose.depth => Some(item),
                _ => None,
            });
            for item in items.filter(|item| item.depth == prose.depth + 1) {
                set(draft, field, item.lines[0].start, &item.text());
            }
        }
    }
}

/// The fields on a line, which may hold several: `Complexity: Low | Depends on: W1`.
fn labelled_values(text: &str) -> Vec<(Field, &str)> {
    let parts = text.split(['|', '·', '•']).flat_map(|part| part.split(". "));
    let fields = parts.filter_map(|part| match markdown::labelled(part) {
        Some((name, value)) => Some((label(&name)?, value)),
        None => {
            let (lead, value) = part.trim().split_at_checked("depends on ".len())?;
            let stated = lead.eq_ignore_ascii_case("depends on ") && has_digit(value);
            stated.then_some((Field::Dependencies, value))
        }
    });
    fields.collect()
}

/// Prose has colons too, so a label must be short and lead with its field's name.
fn label(name: &Phrase) -> Option<Field> {
    let qualified = name.starts(&["est", "estimated", "new", "target", "affected", "modified"]);
    let first = Phrase::of(name.words().nth(usize::from(qualified))?);
    let leads = Field::named(&first).is_some() || name.starts(&["blocked by", "waits for"]);
    let short = name.words().count() <= 3 && !name.is(&["after", "needs"]);
    Field::named(name).filter(|_| leads && short)
}

fn set(draft: &mut Draft, field: Field, at: usize, value: &str) {
    match field {
        Field::Files => draft.unit.files.extend(units::files(value)),
        Field::Dependencies => draft.needs.push((at, value.into())),
        Field::Complexity => {
            draft.unit.complexity = draft.unit.complexity.or(units::complexity(value))
        }
    }
}

/// Completes a table's units with what their subsections say.
pub fn fill_in(listed: &mut [Draft], described: Vec<Draft>) {
    let ids = Ids::new(listed.iter().map(|draft| draft.unit.id.as_str()));
    let places: Vec<_> = described.iter().map(|draft| ids.find(&draft.unit.id)).collect();
    for (place, Draft { unit: more, .. }) in places.into_iter().zip(described) {
        let Some(place) = place else { continue };
        let unit = &mut listed[place].unit;
        unit.complexity = unit.complexity.or(more.complexity);
        if unit.files.is_empty() {
            unit.files = more.files;
        }
    }
}

/// Reads a section such as `## Work Graph` for units that have no dependency lines of their own:
/// its table, and its sentences of the form `WU3 depends on WU1, WU2`. Drawings are not read.
pub fn add_dependencies_stated_apart(drafts: &mut [Draft], blocks: &[Block]) {
    let about_order = |title: &Phrase| {
        title.has(&["work graph", "dependency graph", "dependency order", "execution order"])
            || title.is(&["dependencies"])
    };
    let spelt: Vec<_> = drafts.iter().map(|draft| draft.unit.id.clone()).collect();
    let ids = Ids::new(spelt.iter().map(String::as_str));
    let section = markdown::section(blocks, about_order);
    for row in super::table::read(section, true).unwrap_or_default() {
        if let Some(index) = ids.find(&row.unit.id) {
            drafts[index].needs.extend(row.needs);
        }
    }
    let passages = section.iter().filter_map(|block| match block {
        Block::Code(code) => Some((*code).to_owned()),
        Block::Prose(prose) => Some(prose.text()),
        _ => None,
    });
    // Each sentence may name every unit, so their number is bounded.
    let mut sentences = 0..planlog_workflow::MAX_PLAN_UNITS;
    for passage in passages {
        for sentence in passage.lines().flat_map(|line| line.split(". ")) {
            let stated =
                [" depends on ", " depend on "].iter().find_map(|verb| sentence.split_once(verb));
            let Some((subject, object)) = stated.filter(|_| sentences.next().is_some()) else {
                continue;
            };
            let subject = subject.trim_end_matches(|c: char| !c.is_alphanumeric() && c != ')');
            if units::named(object, &ids).is_some() {
                for index in units::named(subject, &ids).unwrap_or_default() {
                    let start = drafts[index].start;
                    drafts[index].needs.push((start, object.into()));
                }
            }
        }
    }
}
