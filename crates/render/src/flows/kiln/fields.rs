//! Reads and sets the `key: value` lines of `MEMORY.md`, and keeps the author's text around them.

use crate::text::whole_lines;

/// A field whose value planlog sets.
struct OwnedField {
    key: &'static str,
    /// The title of the section to which the field is added if the file lacks it.
    section: &'static str,
}

/// Missing fields are added in this order.
const OWNED_FIELDS: [OwnedField; 11] = [
    OwnedField { key: "last_updated", section: "Metadata" },
    OwnedField { key: "stage", section: "Runtime" },
    OwnedField { key: "status", section: "Runtime" },
    OwnedField { key: "planning_sub_stage", section: "Runtime" },
    OwnedField { key: "debate_mode", section: "Runtime" },
    OwnedField { key: "phase_number", section: "Runtime" },
    OwnedField { key: "phase_name", section: "Runtime" },
    OwnedField { key: "phase_total", section: "Runtime" },
    OwnedField { key: "plan_approved_at", section: "Runtime" },
    OwnedField { key: "handoff_note", section: "Handoff" },
    OwnedField { key: "handoff_context", section: "Handoff" },
];

/// Gives the owned fields the `values` that stand beside their keys, and removes an owned field
/// that has no value there. A field is replaced where it first stands, or else added to its section.
/// Every other line is kept as it is, except that a last line with no line end gets one.
pub(super) fn with_fields(text: &str, values: &[(&str, String)]) -> String {
    let line_end = line_end_of(text);
    let old_lines: Vec<_> = classify_lines(text).collect();
    let mut new_lines = Vec::new();
    let mut missing: Vec<_> = OWNED_FIELDS.iter().collect();
    let mut next = 0;
    while let Some(line) = old_lines.get(next) {
        next += 1;
        let Some(place) = missing.iter().position(|owned| line.value_of(owned.key).is_some())
        else {
            let added_end = if line.text.ends_with(['\r', '\n']) { "" } else { line_end };
            new_lines.push(format!("{}{added_end}", line.text));
            continue;
        };
        let key = missing.remove(place).key;
        let opens_block = line.value_of(key).is_some_and(|value| value.starts_with(['|', '>']));
        if opens_block {
            next += block_length(&old_lines[next..]);
        }
        new_lines.extend(field_text(key, values, line_end));
    }
    for owned in missing {
        if let Some(text) = field_text(owned.key, values, line_end) {
            add_to_section(&mut new_lines, owned.section, text, line_end);
        }
    }
    new_lines.concat()
}

/// The author's part of `MEMORY.md`, which does not change as planning goes on.
pub fn authored(text: &str) -> String {
    with_fields(text, &[])
}

/// The value of the first field with this key, without quotes or a comment after it.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    classify_lines(text).find_map(|line| line.value_of(key))
}

/// The line end that new lines get, so that they match the author's.
fn line_end_of(text: &str) -> &'static str {
    ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n")
}

/// A field as it is written, or nothing if `values` has no value for it.
fn field_text(key: &str, values: &[(&str, String)], line_end: &str) -> Option<String> {
    let (_, value) = values.iter().find(|(name, _)| *name == key)?;
    Some(format!("{key}: {value}\n").replace('\n', line_end))
}

/// How many of the lines after `key: |` or `key: >` are that field's value. The value is indented,
/// and the blank lines after its last text are the author's.
fn block_length(following: &[Line]) -> usize {
    let mut length = 0;
    for (index, line) in following.iter().enumerate() {
        if !line.text.starts_with(char::is_whitespace) {
            break;
        }
        if !line.text.trim().is_empty() {
            length = index + 1;
        }
    }
    length
}

/// Adds a field after the lines that directly follow a section's heading. A section that the file
/// lacks is added at the end.
fn add_to_section(lines: &mut Vec<String>, section: &str, field: String, line_end: &str) {
    let heading = format!("## {section}");
    let Some(start) = lines.iter().position(|line| line.trim().eq_ignore_ascii_case(&heading))
    else {
        lines.extend([line_end.into(), format!("{heading}{line_end}"), field]);
        return;
    };
    let fields_there = lines[start + 1..].iter().take_while(|line| !ends_fields(line)).count();
    lines.insert(start + 1 + fields_there, field);
}

/// Whether a line is blank, or starts a heading, a comment or a code block.
fn ends_fields(line: &str) -> bool {
    line.trim().is_empty() || ["##", "<!--", "```"].iter().any(|start| line.starts_with(start))
}

struct Line<'a> {
    /// The line with its line end.
    text: &'a str,
    /// False in a code block, in a comment, and in a section that has no owned field.
    may_be_field: bool,
}

impl<'a> Line<'a> {
    /// The line's value, if the line is the field `key` in any letter case.
    fn value_of(&self, key: &str) -> Option<&'a str> {
        let (name, rest) = self.text.trim_start_matches('\u{feff}').split_once(':')?;
        if !self.may_be_field || !name.trim_end().eq_ignore_ascii_case(key) {
            return None;
        }
        let without_comment = rest.split(" #").next()?;
        Some(without_comment.trim().trim_matches(['"', '\'', '“', '”']))
    }
}

fn classify_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut in_fence = false;
    let mut in_comment = false;
    // Fields may also stand above the first section.
    let mut section_has_fields = true;
    whole_lines(text).map(move |line| {
        let may_be_field = section_has_fields && !in_fence && !in_comment;
        if line.starts_with("```") {
            in_fence = !in_fence;
        }
        if line.contains("-->") {
            in_comment = false;
        } else if line.contains("<!--") {
            in_comment = true;
        }
        if !in_fence
            && !in_comment
            && let Some(title) = line.strip_prefix("## ")
        {
            section_has_fields =
                OWNED_FIELDS.iter().any(|owned| title.trim().eq_ignore_ascii_case(owned.section));
        }
        Line { text: line, may_be_field }
    })
}
