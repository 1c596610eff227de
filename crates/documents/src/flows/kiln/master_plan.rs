//! Reads a Kiln master plan: its phases, and what can be checked in them without judgement.

use std::collections::HashSet;

use planlog_workflow::Outline;
use planlog_workflow::{ChangeAction, Unit, clip};

use super::labelled;
use crate::markdown::source_lines::numbered;
use crate::markdown::{self, Block, split_label};
use crate::text::{Phrase, starts_with_digit};
use crate::units::{self, Draft, Field};

/// Each of a phase's files and problems repeats the title, so the title's length is bounded.
const MAX_TITLE_CHARS: usize = 200;

/// What a master plan says.
#[derive(Debug, Default)]
pub struct MasterPlan {
    /// The titles of the phases, and the risks.
    pub outline: Outline,
    /// What is wrong with the phases' dependencies, sizes and criteria.
    pub problems: Vec<String>,
    /// Each phase's title, with a file that it says it creates, modifies or deletes, in order.
    pub files: Vec<(String, ChangeAction, String)>,
}

/// Whether there is nothing in a master plan but Kiln's empty form.
pub fn is_blank_master_plan(text: &str) -> bool {
    text.trim().is_empty()
        || (text.contains("To be populated after planning")
            && read_master_plan(text).outline.phases.is_empty())
}

/// Reads the phases under the level-3 headings that begin with "Phase" or "Milestone".
pub fn read_master_plan(text: &str) -> MasterPlan {
    let blocks = markdown::parse(text);
    let mut plan = MasterPlan::default();
    let mut seen = HashSet::new();
    plan.outline.risks = labelled::values(&blocks, is_about_risks);
    plan.outline.risks.retain(|risk| seen.insert(risk.clone()));

    let mut drafts = Vec::new();
    for (index, heading) in markdown::headings(&blocks).filter(|(_, heading)| heading.level == 3) {
        if !labelled::is_phase(&heading.text) {
            continue;
        }
        let mut draft = Draft::default();
        draft.unit.id =
            phase_number(&heading.text).unwrap_or_else(|| (drafts.len() + 1).to_string());
        let title = clip(&heading.text, MAX_TITLE_CHARS);
        plan.read_phase(&title, markdown::blocks_under(&blocks, index), &mut draft);
        plan.outline.phases.push(title);
        drafts.push(draft);
    }
    add_tabled_dependencies(&blocks, &mut drafts);
    match units::resolve_dependencies(drafts) {
        Ok(phases) => plan.check_order(&phases),
        Err(problem) => plan.problems.push(problem.message),
    }
    plan
}

impl MasterPlan {
    /// Takes in a phase's files and problems. Its dependencies go into `draft`.
    fn read_phase(&mut self, title: &str, body: &[Block], draft: &mut Draft) {
        for needs in
            labelled::values(body, |name| Field::of_label(name) == Some(Field::Dependencies))
        {
            draft.set(Field::Dependencies, 0, &without_phase_words(&needs));
        }
        for line in markdown::prose(body).flat_map(|prose| &prose.lines) {
            let Some((label, value)) = split_label(&line.text) else { continue };
            if Field::of_label(&label) == Some(Field::Estimate) {
                draft.set(Field::Estimate, 0, value);
            }
            if let Some(action) = label.words().next_back().and_then(|word| word.parse().ok()) {
                let source = split_label(&line.source).map_or(value, |(_, source)| source);
                for file in units::files(source) {
                    self.files.push((title.into(), action, file));
                }
            }
        }
        if !has_criteria(body) {
            self.problems.push(format!("{title} has no acceptance criteria"));
        }
        if let Some(minutes) = draft.unit.minutes
            && !(60..=240).contains(&minutes)
        {
            self.problems
                .push(format!("{title} is estimated at {minutes} minutes, not one to four hours"));
        }
    }

    /// Phases run in the order in which they are written, so each may depend only on earlier ones.
    fn check_order(&mut self, phases: &[Unit]) {
        let mut earlier = HashSet::new();
        for (phase, title) in phases.iter().zip(&self.outline.phases) {
            for dep in phase.deps.iter().filter(|dep| !earlier.contains(dep)) {
                self.problems
                    .push(format!("{title} depends on {dep}, which is not an earlier phase"));
            }
            earlier.insert(&phase.id);
        }
    }
}

/// Whether a heading, a label or a column has this name for risks, as `Key risks` is.
fn is_about_risks(name: &Phrase) -> bool {
    name.contains_any(&["risk", "risks"]) && name.words().count() <= 6
}

/// The number in `Phase 2.1: Title` or `Milestone 3`.
fn phase_number(title: &str) -> Option<String> {
    let title = title.trim_start_matches(|c: char| !c.is_alphabetic());
    numbered(title, "phase").or_else(|| numbered(title, "milestone")).map(|(number, _)| number)
}

/// Takes in the column for dependencies of a table that has a row for each phase.
fn add_tabled_dependencies(blocks: &[Block], drafts: &mut [Draft]) {
    let ids = Draft::ids(drafts);
    for table in markdown::tables(blocks) {
        let names = table.columns();
        let is_about_phases = names.iter().take(2).any(|name| name.is_any(&["phase", "milestone"]));
        let column = names.iter().position(|name| Field::named(name) == Some(Field::Dependencies));
        let Some(column) = column.filter(|_| is_about_phases) else { continue };
        for row in &table.rows {
            let cell = row.text(0);
            let cell = if starts_with_digit(&cell) { format!("Phase {cell}") } else { cell };
            if let Some(index) = phase_number(&cell).and_then(|number| ids.find(&number)) {
                drafts[index].set(Field::Dependencies, 0, &without_phase_words(&row.text(column)));
            }
        }
    }
}

fn has_criteria(phase: &[Block]) -> bool {
    const NAMES: &[&str] = &["acceptance", "success criteria"];
    let mut lines = markdown::prose(phase).flat_map(|prose| &prose.lines);
    markdown::headings(phase).any(|(_, heading)| Phrase::of(&heading.text).contains_any(NAMES))
        || lines.any(|line| {
            Phrase::of(&line.text).starts_with_any(&["acceptance criteria"])
                || split_label(&line.text).is_some_and(|(label, _)| label.contains_any(NAMES))
        })
}

/// Turns `Phase 1, Phase 2` into bare numbers, which the reader of dependencies understands.
fn without_phase_words(value: &str) -> String {
    let mut text = value.to_lowercase();
    for word in ["milestones", "milestone", "phases", "phase"] {
        text = text.replace(word, "");
    }
    text
}
