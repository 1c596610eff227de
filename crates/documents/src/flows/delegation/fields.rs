//! Divides the lines below a task's heading into labelled fields.

use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::text::Phrase;
use crate::units::Field;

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
    fn named(name: &Phrase) -> Option<Self> {
        match name.as_str() {
            "agent" => Some(Self::Agent),
            "model" => Some(Self::Model),
            "approval gate" | "gate" => Some(Self::Gate),
            "gate reason" | "gate rationale" => Some(Self::GateReason),
            "prompt" => Some(Self::Prompt),
            "deliverables" | "deliverable" => Some(Self::Deliverables),
            "success criteria" | "acceptance criteria" => Some(Self::SuccessCriteria),
            _ => Field::of_label(name).map(Self::Unit),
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
        let labelled = match &heading {
            Some((_, title)) => Some((title.clone(), "")),
            None if may_be_field => line.field(),
            None => None,
        };

        if let Some((name, beside)) = labelled
            && let Some(label) = Label::named(&name)
            && (!in_prompt || ends_prompt(label, line))
        {
            fields.push(TaskField { label, start: line.start, beside, below: Vec::new() });
            last_is_open = true;
            has_prompt |= label == Label::Prompt;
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

fn is_bold_item(line: &SourceLine) -> bool {
    line.is_item() && line.item().starts_with("**")
}

impl TaskField<'_> {
    /// The value's Markdown, without its indentation.
    pub fn text(&self) -> String {
        let indent_bytes =
            |line: &SourceLine| line.text.len() - line.text.trim_start_matches([' ', '\t']).len();
        let filled = self.below.iter().filter(|line| !line.is_blank());
        let margin = filled.map(indent_bytes).min().unwrap_or(0);
        let mut text = String::from(if self.is_yaml_block() { "" } else { self.beside });
        for line in &self.below {
            text.push('\n');
            text.push_str(line.text.get(margin..).unwrap_or(""));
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
            return self.beside.is_empty() && !(is_labelled && is_bold_item(line));
        }
        let is_wrapped = self.below.last().is_none_or(|above| !above.is_blank());
        let begins_value =
            self.beside.is_empty() && self.below.iter().rev().all(SourceLine::is_blank);
        !is_labelled && !line.text.starts_with("---") && (is_wrapped || begins_value)
    }
}
