//! Brings a checklist in line with the host's own copy of it. Both may have been edited, so a box
//! changes only where the copy's has, and the copy's words never replace words that it has not seen.

use std::collections::BTreeMap;
use std::path::Path;

use planlog_format::BlobHash;
use planlog_workflow::Plan;
use planlog_workflow::checklist::marks;

use super::super::boxes::units_of;
use super::super::list::List;
use super::Capture;
use super::notes::{CopyNote, PlanRef};
use crate::error::{Error, Result};
use crate::folder::exact_text;
use crate::open::PlanStatus;
use crate::text::input::read_input;
use crate::write::{Outcome, Transaction};

/// What stands in each task's boxes, by the task's id.
type Marks = BTreeMap<String, String>;

/// Whose words a checklist has after a revision.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Words {
    OfCopy,
    OfPlan,
}

impl Capture<'_> {
    /// Takes in the edits to the file at `path`, if it is a host's copy of a plan, and says whether
    /// it is.
    pub(super) fn follow_host_copy(&self, path: &Path, is_planning: bool) -> Result<bool> {
        let Some(note) = self.copy_note(path) else { return Ok(false) };
        if !self.is_on()? || !path.is_file() {
            return Ok(true);
        }
        let Some(status) = self.status_of(&note.plan)? else { return Ok(true) };
        let bytes = read_input(path)?;
        let text = self.fit_to_share(&exact_text("the host's plan", &bytes)?);
        let copy_text = List::of(&status.summary.position, text.as_bytes())?.version().text;
        let has_new_words = copy_text != note.text;
        let plan = self.save(&status)?.plan;
        // A host writes its next plan to the same file.
        if has_new_words && (is_planning || !self.is_version_of(&status, &plan, &text, true)?) {
            self.forget_copy(path);
            return Ok(true);
        }

        let plan_text = plan.spec.settled.map(|version| version.text);
        let have_parted = has_new_words && ![Some(note.text), Some(copy_text)].contains(&plan_text);
        let words = if has_new_words && !have_parted { Words::OfCopy } else { Words::OfPlan };
        let Outcome { status, plan, .. } = self.revise(&status, &text, &note.marks, words)?;
        self.take_up(&status, None);
        self.note_copy(path, &status, &plan, &text, have_parted.then_some(note.text))?;
        if have_parted {
            let list = status.shown_path(plan.position.spec_file.as_str());
            self.ledger.env.warn(&Error::new(
                planlog_workflow::Code::Moved,
                format!(
                    "{list} has edits of its own, so only the ticks in this copy were recorded"
                ),
                format!("Make any change of words in {list}."),
            ));
        }
        Ok(true)
    }

    /// Gives the plan the boxes that have changed in the copy, whose `text` had the marks `before`.
    pub(super) fn revise(
        &self,
        status: &PlanStatus,
        text: &str,
        before: &Marks,
        words: Words,
    ) -> Result<Outcome> {
        // The file is replaced only once the log has all that it says.
        let saved = self.save(status)?;
        let is_changed = self.ledger.session(planlog_store::Access::Write, |session| {
            let transaction = Transaction::for_write(session.select(Some(&status.name))?)?;
            let plan = transaction.log().load()?;
            let (folder, file) = (transaction.folder(), plan.position.spec_file.as_str());
            let present = folder.files.read_before_replace(file)?.unwrap_or_default();
            let base = if words == Words::OfCopy { text.as_bytes() } else { &present };
            let revised = with_merged_marks(&plan, base, &marks_in(&plan, text)?, before)?;
            if revised.as_bytes() == present {
                return Ok(false);
            }
            if !transaction.driver().is_spec_as_recorded(&transaction.log().summary, &present) {
                folder.salvage(transaction.log(), file, &present)?;
            }
            folder.files.write(file, revised.as_bytes())?;
            Ok(true)
        })?;
        if is_changed { self.save(status) } else { Ok(saved) }
    }

    /// Remembers that the host's `copy` has `text`. Unless they have an earlier text in `common`,
    /// the plan has that too.
    pub(super) fn note_copy(
        &self,
        copy: &Path,
        status: &PlanStatus,
        plan: &Plan,
        text: &str,
        common: Option<BlobHash>,
    ) -> Result<()> {
        let own = List::of(&plan.position, text.as_bytes())?.version().text;
        let (text, marks) = (common.unwrap_or(own), marks_in(plan, text)?);
        self.put_copy_note(copy, &CopyNote { plan: PlanRef::to(status), text, marks });
        Ok(())
    }
}

/// The marks in `text`, of the tasks that `plan` has too.
fn marks_in(plan: &Plan, text: &str) -> Result<Marks> {
    let list = List::of(&plan.position, text.as_bytes())?;
    let tasks = units_of(plan, &list).into_iter().zip(&list.checklist.tasks);
    Ok(tasks.filter_map(|(unit, task)| Some((unit?.id.clone(), task.marks.clone()))).collect())
}

/// The list `base`, with the copy's mark in each box where that differs between `before` and `now`,
/// and with the plan's in the others.
fn with_merged_marks(plan: &Plan, base: &[u8], now: &Marks, before: &Marks) -> Result<String> {
    let list = List::of(&plan.position, base)?;
    let units = units_of(plan, &list);
    let mark = |task: usize, index: usize| {
        let id = &units[task]?.id;
        let in_copy = |marks: &Marks| marks.get(id)?.chars().nth(index);
        let changed = in_copy(now).filter(|mark| *mark != in_copy(before).unwrap_or(' '));
        changed.or(marks(plan, id).chars().nth(index))
    };
    Ok(list.checklist.with_marks(list.text, mark))
}
