//! A Kiln master plan: its phases, and what can be checked in them without judgement.

use std::collections::HashSet;

use planlog_workflow::Outline;
use planlog_workflow::{ChangeAction, clip};

use crate::markdown::{self, Block, labelled};
use crate::text::{Phrase, starts_with_digit};
use crate::units::{self, Draft, Field};

/// Each of a phase's files and problems repeats its title.
const MAX_TITLE_CHARS: usize = 200;

#[derive(Debug, Default)]
pub struct MasterPlan {
    pub outline: Outline,
    /// What is wrong with the phases' dependencies, sizes and criteria.
    pub problems: Vec<String>,
    /// Each phase's title, with a file that it says it creates, modifies or deletes, in order.
    pub files: Vec<(String, ChangeAction, String)>,
}

/// Whether there is nothing in it but Kiln's empty form.
pub fn is_unwritten(text: &str) -> bool {
    text.trim().is_empty()
        || (text.contains("To be populated after planning")
            && read_master_plan(text).outline.phases.is_empty())
}

pub fn read_master_plan(text: &str) -> MasterPlan {
    let (blocks, mut plan, mut drafts) = (markdown::parse(text), MasterPlan::default(), Vec::new());
    for (index, heading) in markdown::headings(&blocks).filter(|(_, heading)| heading.level == 3) {
        let title = Phrase::of(&heading.text);
        if !title.starts(&["phase", "milestone"]) || title.is(&["phase summary"]) {
            continue;
        }
        let number = title.words().nth(1).filter(|word| starts_with_digit(word));
        let mut draft = Draft::default();
        draft.unit.id = number.map_or((drafts.len() + 1).to_string(), String::from);
        let title = clip(&heading.text, MAX_TITLE_CHARS);
        plan.read_phase(&title, markdown::under(&blocks, index), &mut draft);
        plan.outline.phases.push(title);
        drafts.push(draft);
    }
    match units::link(drafts) {
        Err(problem) => plan.problems.push(problem.message),
        Ok(phases) => {
            let mut earlier = HashSet::new();
            for (phase, title) in phases.iter().zip(&plan.outline.phases) {
                for dep in phase.deps.iter().filter(|dep| !earlier.contains(dep)) {
                    plan.problems
                        .push(format!("{title} depends on {dep}, which is not an earlier phase"));
                }
                earlier.insert(&phase.id);
            }
        }
    }
    let risks = markdown::prose(markdown::section(&blocks, |title| title.has(&["risk", "risks"])));
    plan.outline.risks.splice(..0, risks.map(markdown::Prose::text));
    plan
}

impl MasterPlan {
    fn read_phase(&mut self, title: &str, body: &[Block], draft: &mut Draft) {
        let is_criteria = |label: &Phrase| label.has(&["acceptance", "success criteria"]);
        let mut has_criteria =
            markdown::headings(body).any(|(_, heading)| is_criteria(&Phrase::of(&heading.text)));
        for line in markdown::prose(body).flat_map(|prose| &prose.lines) {
            has_criteria |= Phrase::of(&line.text).starts(&["acceptance criteria"]);
            let Some((label, value)) = labelled(&line.text) else { continue };
            has_criteria |= is_criteria(&label);
            if let Some(field @ (Field::Dependencies | Field::Estimate)) = Field::labelled(&label) {
                // In a spec these words would name no unit; here they are the units.
                let words = ["milestones", "milestone", "phases", "phase"];
                draft.set(
                    field,
                    0,
                    &words.iter().fold(value.to_lowercase(), |text, word| text.replace(word, "")),
                );
            }
            self.outline
                .risks
                .extend((label.is(&["risk", "risks"]) && !value.is_empty()).then(|| value.into()));
            if let Some(action) = label.words().next_back().and_then(|word| word.parse().ok()) {
                self.files.extend(
                    units::files(value).into_iter().map(|file| (title.into(), action, file)),
                );
            }
        }
        self.problems
            .extend((!has_criteria).then(|| format!("{title} has no acceptance criteria")));
        if let Some(minutes) = draft.unit.minutes.filter(|minutes| !(60..=240).contains(minutes)) {
            self.problems
                .push(format!("{title} is estimated at {minutes} minutes, not one to four hours"));
        }
    }
}
