//! Divides the lines below a task's heading into labelled fields.

use std::ops::Range;

use crate::markdown::source_lines::SourceLine;
use crate::markdown::{plain, split_label};
use crate::text::Phrase;
use crate::units::words::{CHECKS, FILE_ACTIONS};
use crate::units::{Field, files, is_caption, split_fields};

/// The plan's own sections, which end even a prompt that is written at the margin.
const PLAN_SECTIONS: &[&str] = &[
    "cross cutting",
    "architecture review",
    "conflict resolution",
    "conflict resolutions",
    "decisions",
    "risks",
    "execution order",
    "external skills",
    "verification steps",
];

/// What a field of a task holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Agent,
    Model,
    Gate,
    GateReason,
    Prompt,
    Deliverables,
    SuccessCriteria,
    /// A field that a unit has in any kind of document.
    Unit(Field),
}

impl Label {
    fn named(name: &Phrase, value: &str) -> Option<Self> {
        match name.as_str() {
            "agent" => Some(Self::Agent),
            "model" => Some(Self::Model),
            "approval gate" | "gate" => Some(Self::Gate),
            "gate reason" | "gate rationale" => Some(Self::GateReason),
            "prompt" => Some(Self::Prompt),
            "deliverables" | "deliverable" => Some(Self::Deliverables),
            "success criteria" | "acceptance criteria" => Some(Self::SuccessCriteria),
            _ => Field::of_line(name, value).map(Self::Unit),
        }
    }
}

/// One field of a task, with its value.
pub struct TaskField<'a> {
    pub label: Label,
    /// The byte offset in the document of the line with the label.
    pub start: usize,
    /// The Markdown beside the label.
    beside: &'a str,
    below: Vec<SourceLine<'a>>,
}

/// The fields of the task whose heading, of this `level`, is the first of `lines`.
pub fn read<'a>(lines: &[SourceLine<'a>], level: usize) -> Vec<TaskField<'a>> {
    let task_heading = lines[0];
    let margin = task_heading.indent() + 2;
    let mut fields: Vec<TaskField> = Vec::new();
    // Whether the last field may still take more lines.
    let mut last_is_open = false;
    let mut has_prompt = false;
    for line in &lines[1..] {
        let in_prompt =
            last_is_open && fields.last().is_some_and(|last| last.label == Label::Prompt);
        let is_at_margin = line.indent() < margin && (task_heading.fenced || !line.fenced);
        let heading = line.heading().map(|(level, title)| (level, Phrase::of_title(&title)));
        let may_be_field = is_at_margin || (!has_prompt && !line.fenced && !last_is_open);
        let mut labelled = match &heading {
            Some((_, title)) => {
                Vec::from_iter(Label::named(title, "").map(|label| TaskField::new(label, "", line)))
            }
            None if may_be_field => TaskField::on(line),
            None => Vec::new(),
        };
        // `Create: a.rs` is an item of the list above it, if one is open.
        let is_item_of_last = last_is_open
            && is_file_item(line)
            && fields.last().is_some_and(|last| last.continues_at_margin(line));

        if let Some(first) = labelled.first()
            && !is_item_of_last
            && (!in_prompt || ends_prompt(first.label, line))
        {
            last_is_open = true;
            has_prompt |= labelled.iter().any(|field| field.label == Label::Prompt);
            fields.append(&mut labelled);
        } else if let Some((own_level, title)) = &heading
            && *own_level <= level
            && (!in_prompt || title.starts_with_any(PLAN_SECTIONS))
        {
            break;
        } else if last_is_open && let Some(last) = fields.last_mut() {
            let is_subheading = heading.is_some() && !in_prompt;
            last_is_open = !is_at_margin || (!is_subheading && last.continues_at_margin(line));
            if last_is_open {
                last.below.push(*line);
            }
        }
    }
    fields
}

/// Whether a label after a prompt is the task's. A prompt at the margin has labels of its own.
fn ends_prompt(label: Label, line: &SourceLine) -> bool {
    is_bold_item(line) || matches!(label, Label::Deliverables | Label::SuccessCriteria)
}

/// Whether a line is like `- Create: src/a.rs`.
fn is_file_item(line: &SourceLine) -> bool {
    line.field().is_some_and(|(name, value)| name.is_any(FILE_ACTIONS) && !files(value).is_empty())
}

fn is_bold_item(line: &SourceLine) -> bool {
    line.is_item() && line.item().starts_with("**")
}

impl<'a> TaskField<'a> {
    fn new(label: Label, beside: &'a str, line: &SourceLine) -> Self {
        Self { label, start: line.start, beside, below: Vec::new() }
    }

    /// The fields on a line. Free text takes the rest of its line, whatever labels it holds.
    fn on(line: &SourceLine<'a>) -> Vec<Self> {
        let field = |part| {
            split_label(part).and_then(|(name, value)| {
                // The command may be on the line below.
                if value.is_empty() && name.is_any(CHECKS) {
                    return Some(Self::new(Label::Unit(Field::Check), value, line));
                }
                Some(Self::new(Label::named(&name, value)?, value, line))
            })
        };
        match field(line.item()) {
            Some(whole)
                if matches!(
                    whole.label,
                    Label::Prompt | Label::GateReason | Label::SuccessCriteria
                ) =>
            {
                vec![whole]
            }
            _ => split_fields(line.item()).into_iter().filter_map(field).collect(),
        }
    }

    /// The bytes of the field in the document.
    pub fn span(&self) -> Range<usize> {
        self.start..self.below.last().map_or(self.start + 1, |line| line.start + line.written.len())
    }

    /// The Markdown of each value beside or below the label, with the offset of its line. Of a
    /// table these are the rows, and what is nested under a value is only a detail of it.
    pub fn sources(&self) -> Vec<(usize, &str)> {
        let mut sources = vec![(self.start, self.beside)];
        let mut max_indent = usize::MAX;
        for line in self.below.iter().filter(|line| !line.fenced && !line.is_blank()) {
            let item = line.item();
            if item.starts_with('|') && !item.contains(char::is_alphanumeric) {
                // The line above a table's rule is its header.
                sources.pop();
            } else if !line.is_item() {
                sources.push((line.start, item));
            } else if line.indent() <= max_indent {
                max_indent = if is_caption(item) { usize::MAX } else { line.indent() };
                sources.push((line.start, item));
            }
        }
        sources.retain(|(_, source)| !source.is_empty());
        sources
    }

    /// Whether some of the value is in a fence.
    pub fn has_code(&self) -> bool {
        self.below.iter().any(|line| line.fenced)
    }

    /// The value's Markdown, without its indentation.
    pub fn text(&self) -> String {
        let indent_bytes = |line: &SourceLine| {
            line.written.len() - line.written.trim_start_matches([' ', '\t']).len()
        };
        let filled = self.below.iter().filter(|line| !line.is_blank());
        let margin = filled.map(indent_bytes).min().unwrap_or(0);
        let mut text = String::from(if self.is_yaml_block() { "" } else { self.beside });
        // A comment inside a prompt is part of it. One after its end is not.
        let end = self.below.iter().rposition(|line| !line.is_blank()).map_or(0, |last| last + 1);
        for line in &self.below[..end] {
            text.push('\n');
            text.push_str(line.written.get(margin..).unwrap_or(""));
        }
        text.trim().trim_end_matches("\n---").trim_end().into()
    }

    /// The value beside the label and each line below the label, as plain text.
    pub fn values(&self) -> impl Iterator<Item = String> {
        let below = self.below.iter().map(SourceLine::item);
        std::iter::once(self.beside).chain(below).map(plain).filter(|value| !value.is_empty())
    }

    /// Whether `|` or `>` beside the label announces an indented value, as in YAML.
    fn is_yaml_block(&self) -> bool {
        matches!(self.beside, "|" | ">")
    }

    /// Whether a line that is not indented still belongs to this field.
    fn continues_at_margin(&self, line: &SourceLine) -> bool {
        if line.is_blank() || (self.label == Label::Prompt && !self.is_yaml_block()) {
            return true;
        }
        let is_labelled = line.field().is_some();
        if line.is_item() {
            let is_own_field = is_labelled && is_bold_item(line) && !is_file_item(line);
            return self.beside.is_empty() && !is_own_field;
        }
        let is_wrapped = self.below.last().is_none_or(|above| !above.is_blank());
        let begins_value =
            self.beside.is_empty() && self.below.iter().rev().all(SourceLine::is_blank);
        !is_labelled && !line.text.starts_with("---") && (is_wrapped || begins_value)
    }
}
