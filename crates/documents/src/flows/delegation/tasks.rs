//! A delegation plan: `### Task 1: Title` headings, each with labelled fields and a prompt.

use std::collections::HashSet;

use planlog_workflow::{Assignment, Placement, ProblemKind, Unit, clip};

use crate::markdown::outline::{Outline, SourceLine, numbered};
use crate::markdown::plain;
use crate::text::{Phrase, without_remarks};
use crate::units::Listing;
use crate::units::{self, Draft, Field, Problem};

/// The plan's own sections, which end even a prompt that is written at the margin.
const SECTIONS: &[&str] = &[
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

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Agent,
    Model,
    Gate,
    GateReason,
    Prompt,
    Deliverables,
    Success,
    Shared(Field),
}

impl Label {
    fn named(name: &Phrase) -> Option<Self> {
        let own: [(_, &[&str]); 7] = [
            (Self::Agent, &["agent"]),
            (Self::Model, &["model"]),
            (Self::Gate, &["approval gate", "gate"]),
            (Self::GateReason, &["gate reason", "gate rationale"]),
            (Self::Prompt, &["prompt"]),
            (Self::Deliverables, &["deliverables", "deliverable"]),
            (Self::Success, &["success criteria", "acceptance criteria"]),
        ];
        let own = own.iter().find(|(_, names)| name.is(names)).map(|(label, _)| *label);
        own.or_else(|| Field::labelled(name).map(Self::Shared))
    }
}

pub fn announces_itself(outline: &Outline) -> bool {
    let mut titles = outline.lines.iter().filter_map(SourceLine::heading).take(3);
    titles.any(|(_, title)| {
        Phrase::of_title(&title).starts(&[
            "delegation plan",
            "advisory report",
            "phase 3 synthesis",
        ])
    }) || plan_field(outline, "team name").is_some()
}

pub fn description(outline: &Outline) -> Option<String> {
    plan_field(outline, "description")
}

/// A labelled paragraph above the first task.
fn plan_field(outline: &Outline, name: &str) -> Option<String> {
    let mut lines = outline.lines.iter().take_while(|line| line.task().is_none());
    let field = |line: &SourceLine| Some(line.field()?.1).filter(|_| !line.fenced).map(plain);
    let named = lines.find(|line| line.field().is_some_and(|(label, _)| label.is(&[name])));
    let first = field(named?)?;
    let wrapped = lines.take_while(|line| {
        !line.is_blank() && !line.is_item() && !line.text.starts_with(['*', '#', '-'])
    });
    Some(wrapped.fold(first, |all, line| all + " " + &plain(line.text)).trim().into())
}

/// `None` if there are no tasks.
pub fn read(outline: &Outline) -> Option<Result<Listing, Problem>> {
    let lines = &outline.lines;
    let mut heads: Vec<(usize, (usize, String, String))> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(task) = line.task_like() else { continue };
        // Away from the margin, only the next number with fields below it is a task.
        let is_next = task.1 == (heads.len() + 1).to_string() && line.indent() < 4;
        let mut below = lines[index..].iter().take(12).filter_map(SourceLine::field);
        if line.task().is_some()
            || (is_next && below.any(|(name, _)| Field::named(&name) == Some(Field::Dependencies)))
        {
            heads.push((index, task));
        }
    }
    let ends = heads.iter().skip(1).map(|head| head.0).chain([lines.len()]);
    let drafts = heads.iter().zip(ends).map(|((index, (level, id, title)), end)| {
        let unit = Unit { id: id.clone(), description: title.clone(), ..Unit::default() };
        let draft = Draft { unit, start: lines[*index].start, ..Draft::default() };
        task(draft, &fields(&lines[*index..end], *level), heads.len() == 1)
    });
    (!heads.is_empty()).then(|| {
        let drafts: Vec<_> = drafts.collect::<Result<_, _>>()?;
        find_orphan(lines, &drafts).map_or(Ok(()), Err)?;
        let starts = drafts.iter().map(|draft| draft.start).collect();
        Ok(Listing { units: units::link(drafts)?, starts, placements: batches(outline) })
    })
}

/// A `Blocked by` that is no task's first is the sign of a heading that was not recognised.
fn find_orphan(lines: &[SourceLine], drafts: &[Draft]) -> Option<Problem> {
    let owned: HashSet<_> =
        drafts.iter().filter_map(|draft| Some(draft.needs.first()?.0)).collect();
    let mut others = lines
        .iter()
        .filter(|line| !line.fenced && line.indent() == 0 && !owned.contains(&line.start));
    let orphan =
        others.find(|line| line.field().is_some_and(|(name, _)| name.is(&["blocked by"])))?;
    let message = "this `Blocked by` has no task of its own; \
                   put a heading such as `### Task 2: Title` above it";
    Some(Problem { at: orphan.start, message: message.into() })
}

/// A field: where it begins, the text beside its label, and the lines below.
struct Entry<'a> {
    label: Label,
    start: usize,
    first: &'a str,
    below: Vec<SourceLine<'a>>,
}

/// The fields of the task whose heading is the first of `lines`.
fn fields<'a>(lines: &[SourceLine<'a>], level: usize) -> Vec<Entry<'a>> {
    let (mut entries, mut open) = (Vec::<Entry>::new(), false);
    let (margin, all_fenced) = (lines[0].indent() + 2, lines[0].fenced);
    let mut has_prompt = false;
    for line in &lines[1..] {
        let current = entries.last_mut().filter(|_| open);
        let in_prompt = current.as_ref().is_some_and(|entry| entry.label == Label::Prompt);
        let heading = line.heading().map(|(next, title)| (next, Phrase::of_title(&title)));
        let at_margin = line.indent() < margin && (all_fenced || !line.fenced);
        let named = match &heading {
            Some((_, title)) => Some((title.clone(), "")),
            None => line.field().filter(|_| at_margin || (!has_prompt && !line.fenced && !open)),
        };
        let label = named.and_then(|(name, value)| Some((Label::named(&name)?, value)));
        // A prompt at the margin has labels of its own, which are not the task's.
        let is_field = |label| {
            let typed = line.is_item() && line.item().starts_with("**");
            !in_prompt || typed || matches!(label, Label::Deliverables | Label::Success)
        };
        if let Some((label, first)) = label.filter(|(label, _)| is_field(*label)) {
            entries.push(Entry { label, start: line.start, first, below: Vec::new() });
            (open, has_prompt) = (true, has_prompt || label == Label::Prompt);
        } else if heading
            .as_ref()
            .is_some_and(|(next, title)| *next <= level && (!in_prompt || title.starts(SECTIONS)))
        {
            break;
        } else if let Some(entry) = current {
            open =
                !at_margin || (heading.is_none() || in_prompt) && entry.continues_at_margin(line);
            entry.below.extend(open.then_some(*line));
        }
    }
    entries
}

impl Entry<'_> {
    fn continues_at_margin(&self, line: &SourceLine) -> bool {
        let is_labelled = line.field().is_some();
        if line.is_blank() || (self.label == Label::Prompt && !matches!(self.first, "|" | ">")) {
            true
        } else if line.is_item() {
            self.first.is_empty() && !(is_labelled && line.item().starts_with("**"))
        } else {
            // A value that stands below its label, or that was wrapped.
            let wraps = self.below.last().is_none_or(|above| !above.is_blank());
            let is_first =
                self.first.is_empty() && self.below.iter().rev().all(SourceLine::is_blank);
            !is_labelled && !line.text.starts_with("---") && (wraps || is_first)
        }
    }

    /// Its Markdown, without the indentation.
    fn text(&self) -> String {
        let filled = self.below.iter().filter(|line| !line.is_blank());
        let spaces =
            |line: &SourceLine| line.text.len() - line.text.trim_start_matches([' ', '\t']).len();
        let margin = filled.map(spaces).min().unwrap_or(0);
        let first = if matches!(self.first, "|" | ">") { "" } else { self.first };
        let below = self.below.iter().map(|line| line.text.get(margin..).unwrap_or(""));
        let text = std::iter::once(first).chain(below).collect::<Vec<_>>().join("\n");
        text.trim().trim_end_matches("\n---").trim_end().into()
    }

    /// The value beside the label and each one below it, as plain text.
    fn values(&self) -> impl Iterator<Item = String> {
        let below = self.below.iter().map(SourceLine::item);
        std::iter::once(self.first).chain(below).map(plain).filter(|value| !value.is_empty())
    }
}

fn task(mut draft: Draft, entries: &[Entry], is_alone: bool) -> Result<Draft, Problem> {
    let entry = |label| entries.iter().find(|entry| entry.label == label);
    let text = |label| entry(label).map(Entry::text).filter(|text| !text.is_empty());
    let name =
        |label| without_remarks(&entry(label)?.values().next()?).filter(|name| !name.is_empty());
    for entry in entries {
        if let Label::Shared(field) = entry.label {
            draft.set(
                field,
                entry.start,
                &entry.values().collect::<Vec<_>>().join(", ").replace(" and,", ","),
            );
        }
    }
    let id = &draft.unit.id;
    if !is_alone && draft.needs.iter().all(|(_, text)| text.is_empty()) {
        let message = format!(
            "task {id} does not say what it waits for; add a line such as \
             `- **Blocked by**: Task 1`, or `none`"
        );
        return Err(Problem { at: draft.start, message });
    }
    if let Some(gate) = entry(Label::Gate) {
        let value = plain(&gate.text());
        let words = Phrase::of(&value);
        if words.starts(&["yes", "true", "required"]) {
            let remark = value.split_once(' ').map_or("", |(_, remark)| remark);
            let remark = remark.trim_matches([' ', '(', ')', '-', '—', '–']);
            draft.unit.gate = Some(text(Label::GateReason).map_or(remark.into(), |it| plain(&it)));
        } else if !words.starts(&["no", "none", "false", "n a", "not"]) {
            let value = clip(&value, 40);
            let message = format!("the approval gate of task {id} is `{value}`; write yes or no");
            return Err(Problem { at: gate.start, message });
        }
    }
    let assignment = Assignment {
        agent: name(Label::Agent),
        model: name(Label::Model),
        prompt: text(Label::Prompt),
        deliverables: text(Label::Deliverables),
        success_criteria: text(Label::Success),
    };
    if draft.unit.files.is_empty() {
        let deliverables = entry(Label::Deliverables).into_iter().flat_map(Entry::values);
        draft.unit.files = paths(deliverables.chain([draft.unit.description.clone()]));
    }
    draft.unit.assignment = Some(assignment.into());
    Ok(draft)
}

/// The paths that some prose names. A short name yields to a full path that ends in it.
fn paths(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for text in texts {
        let words = text.split(|c: char| c.is_whitespace() || ";()\"'`“”".contains(c));
        let words = words.map(|word| word.trim_end_matches([',', '.', ':']));
        found.extend(words.filter(|word| is_path(word)).map(String::from));
    }
    let tails =
        found.iter().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[at + 1..]));
    let mut seen: HashSet<_> = tails.collect();
    found.iter().filter(|path| seen.insert(path)).cloned().collect()
}

fn is_path(word: &str) -> bool {
    const NOT_FILES: &[&str] = &["e.g", "i.e", "node.js", "next.js", "vue.js"];
    let name = word.rsplit('/').next().unwrap_or(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        // `src/fit.R` is a path, and `Config.Load` is not.
        let opens = if name == word { char::is_ascii_lowercase } else { char::is_ascii_alphabetic };
        extension.starts_with(|c| opens(&c))
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
            && (extension.len() <= 6 || stem.is_empty())
    });
    let is_directory = word.len() > 2 && matches!(name, "" | "*" | "**") && !word.starts_with('/');
    (has_extension || is_directory || matches!(name, "Makefile" | "Dockerfile"))
        && word.len() <= 1024
        && !word.contains("://")
        && !NOT_FILES.contains(&word.to_lowercase().as_str())
}

/// `Batch 2: Task 2 + Task 3`, or `Batch 2 (remark):` with a task on each line below.
fn batches(outline: &Outline) -> Vec<Placement> {
    let (mut placements, mut batch) = (Vec::new(), None);
    for line in outline.sections(|title| title.starts(&["execution order"])).concat() {
        let text = plain(line.item());
        let mut rest = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let opened = numbered(rest, "batch");
        if let Some((number, after)) = &opened {
            let sequential = Phrase::of(after).has(&["sequential", "sequentially", "then"])
                || after.contains(['→', '>']);
            (batch, rest) = (number.parse().ok().map(|number| (number, sequential)), after);
        } else if !line.is_blank() && !line.fenced && !line.is_item() && line.indent() == 0 {
            batch = None;
        }
        let Some((number, sequential)) = batch else { continue };
        let bare = without_remarks(rest).unwrap_or_default();
        let listed = if opened.is_some() { bare.strip_prefix(':').unwrap_or("") } else { &bare };
        for part in listed.split(['+', ',', '|', '&', '→', '>']).flat_map(|it| it.split(" and "))
        {
            let Some((unit, after)) = numbered(part.trim(), "task") else { break };
            let is_sentence = after.trim_start().starts_with(char::is_alphabetic);
            if !is_sentence {
                let (kind, line) = (ProblemKind::Batch, line.start);
                placements.push(Placement { unit, kind, number, sequential, guessed: false, line });
            }
            // What follows a title or a dash is commentary, whatever tasks it names.
            if after.contains(char::is_alphabetic) {
                break;
            }
        }
    }
    placements
}
