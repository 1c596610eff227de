//! Reads a delegation plan: `### Task 1: Title` headings, each with labelled fields and a prompt.

use std::collections::HashSet;

use planlog_workflow::{UnitAssignment, clip};

use super::batches;
use super::fields::{self, Label, TaskField};
use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLine, SourceLines, TaskHeading};
use crate::text::{Phrase, without_remarks};
use crate::units::{self, Draft, Field, Listing, Problem};

/// The plan's tasks and batches. `None` if there are no tasks.
pub fn read(document: &SourceLines) -> Option<Result<Listing, Problem>> {
    let headings = task_headings(document);
    if headings.is_empty() { None } else { Some(listing(document, &headings)) }
}

/// Whether the document has the title of a delegation's document, or names a team.
pub fn announces_itself(document: &SourceLines) -> bool {
    const TITLES: &[&str] = &["delegation plan", "advisory report", "phase 3 synthesis"];
    let mut headings = document.lines.iter().filter_map(SourceLine::heading).take(3);
    headings.any(|(_, title)| Phrase::of_title(&title).starts_with_any(TITLES))
        || plan_field(document, "team name").is_some()
}

/// The plain text of the plan's own `Description` field.
pub fn description(document: &SourceLines) -> Option<String> {
    plan_field(document, "description")
}

/// The value of a labelled paragraph above the first task.
fn plan_field(document: &SourceLines, name: &str) -> Option<String> {
    let mut lines = document.lines.iter().take_while(|line| line.task().is_none());
    let first = lines.find(|line| has_label(line, name))?;
    if first.fenced {
        return None;
    }
    let (_, value) = first.field()?;
    let mut text = plain(value);
    for line in lines {
        if line.is_blank() || line.is_item() || line.text.starts_with(['*', '#', '-']) {
            break;
        }
        text.push(' ');
        text.push_str(&plain(line.text));
    }
    Some(text.trim().into())
}

fn has_label(line: &SourceLine, name: &str) -> bool {
    line.field().is_some_and(|(label, _)| label.is_any(&[name]))
}

/// Each task's heading, with its position in `lines`.
fn task_headings(document: &SourceLines) -> Vec<(usize, TaskHeading)> {
    let lines = &document.lines;
    let at_margin: HashSet<_> =
        lines.iter().filter_map(SourceLine::task).map(|task| task.id).collect();
    let mut headings = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(heading) = line.task_anywhere() else { continue };
        // Away from the margin a heading may be part of a prompt. There it counts only if it has
        // the next number, and dependencies close below it.
        let has_next_number = heading.id == (headings.len() + 1).to_string();
        // A fence holds only examples, unless it was left open or it hides a gap in the numbers.
        let may_be_hidden =
            document.has_open_fence || at_margin.contains(&(headings.len() + 2).to_string());
        let is_example = at_margin.contains(&heading.id) || (line.fenced && !may_be_hidden);
        if line.task().is_some()
            || (has_next_number
                && !is_example
                && line.indent() < 4
                && has_dependencies_soon(&lines[index..]))
        {
            headings.push((index, heading));
        }
    }
    headings
}

fn has_dependencies_soon(lines: &[SourceLine]) -> bool {
    let mut fields = lines.iter().take(12).filter_map(SourceLine::field);
    fields.any(|(name, _)| Field::named(&name) == Some(Field::Dependencies))
}

fn listing(document: &SourceLines, headings: &[(usize, TaskHeading)]) -> Result<Listing, Problem> {
    let lines = &document.lines;
    let mut drafts = Vec::new();
    let mut prompts = Vec::new();
    for (position, (first, heading)) in headings.iter().enumerate() {
        let end = headings.get(position + 1).map_or(lines.len(), |(next, _)| *next);
        let fields = fields::read(&lines[*first..end], heading.level);
        let mut draft = Draft::new(heading.id.clone(), heading.title.clone(), lines[*first].start);
        add_unit_fields(&mut draft, &fields);
        if headings.len() > 1 {
            require_dependencies(&draft)?;
        }
        draft.unit.gate = gate(&fields, &heading.id)?;
        draft.unit.assignment = Some(assignment(&fields).into());
        prompts.extend(find(&fields, Label::Prompt).map(TaskField::span));
        drafts.push(draft);
    }
    refuse_stray_dependencies(lines, &drafts)?;
    Ok(Listing { placements: batches::read(document), prompts, ..Listing::of(drafts)? })
}

/// A task that lists no files owns the paths that its deliverables and its title name.
fn add_unit_fields(draft: &mut Draft, fields: &[TaskField]) {
    for field in fields {
        match field.label {
            Label::Unit(Field::Files) => {
                for (at, source) in field.sources() {
                    draft.set(Field::Files, at, source);
                }
                if field.has_code() {
                    draft.unread_files.push(field.start);
                }
            }
            Label::Unit(Field::Check) => {
                let mut sources = field.sources().into_iter();
                let command =
                    sources.find(|(at, source)| *at == field.start || units::is_command(source));
                if let Some((at, source)) = command {
                    draft.set(Field::Check, at, source);
                }
            }
            Label::Unit(kind) => {
                let values: Vec<_> =
                    field.sources().into_iter().map(|(_, source)| source).collect();
                draft.set(kind, field.start, &values.join(", ").replace(" and,", ","));
            }
            _ => {}
        }
    }
    if draft.unit.files.is_empty() {
        let deliverables =
            find(fields, Label::Deliverables).into_iter().flat_map(TaskField::values);
        draft.unit.files =
            units::paths_in_prose(deliverables.chain([draft.unit.description.clone()]));
    }
}

fn require_dependencies(draft: &Draft) -> Result<(), Problem> {
    if draft.needs.iter().any(|statement| !statement.text.is_empty()) {
        return Ok(());
    }
    let message = format!(
        "task {} does not say what it waits for; add a line such as \
         `- **Blocked by**: Task 1`, or `none`",
        draft.unit.id
    );
    Err(Problem { at: draft.start, message })
}

/// The reason for a task's approval gate, which may be empty. `None` if the task has no gate.
fn gate(fields: &[TaskField], task_id: &str) -> Result<Option<String>, Problem> {
    let Some(field) = find(fields, Label::Gate) else { return Ok(None) };
    let value = plain(&field.text());
    let words = Phrase::of(&value);
    if words.starts_with_any(&["no", "none", "false", "n a", "not"]) {
        return Ok(None);
    }
    if !words.starts_with_any(&["yes", "true", "required"]) {
        let value = clip(&value, 40);
        let message = format!("the approval gate of task {task_id} is `{value}`; write yes or no");
        return Err(Problem { at: field.start, message });
    }
    if let Some(reason) = text_of(fields, Label::GateReason) {
        return Ok(Some(plain(&reason)));
    }
    let remark = value.split_once(' ').map_or("", |(_, remark)| remark);
    Ok(Some(remark.trim_matches([' ', '(', ')', '-', '—', '–']).into()))
}

fn assignment(fields: &[TaskField]) -> UnitAssignment {
    UnitAssignment {
        agent: name_in(fields, Label::Agent),
        model: name_in(fields, Label::Model),
        prompt: text_of(fields, Label::Prompt),
        deliverables: text_of(fields, Label::Deliverables),
        success_criteria: text_of(fields, Label::SuccessCriteria),
    }
}

fn find<'f, 'a>(fields: &'f [TaskField<'a>], label: Label) -> Option<&'f TaskField<'a>> {
    fields.iter().find(|field| field.label == label)
}

fn text_of(fields: &[TaskField], label: Label) -> Option<String> {
    find(fields, label).map(TaskField::text).filter(|text| !text.is_empty())
}

/// A field's first value, without its remarks.
fn name_in(fields: &[TaskField], label: Label) -> Option<String> {
    let first_value = find(fields, label)?.values().next()?;
    without_remarks(&first_value).filter(|name| !name.is_empty())
}

/// A `Blocked by` that is no task's first is the sign of a task whose heading was not recognised.
fn refuse_stray_dependencies(lines: &[SourceLine], drafts: &[Draft]) -> Result<(), Problem> {
    let owned: HashSet<_> =
        drafts.iter().filter_map(|draft| draft.needs.first()).map(|first| first.at).collect();
    for line in lines {
        let is_at_margin = !line.fenced && line.indent() == 0;
        if is_at_margin && !owned.contains(&line.start) && has_label(line, "blocked by") {
            let message = "this `Blocked by` has no task of its own; \
                           put a heading such as `### Task 2: Title` above it";
            return Err(Problem { at: line.start, message: message.into() });
        }
    }
    Ok(())
}
