//! A plan that is open for reading: its log, and its folder.

use std::path::PathBuf;

use planlog_documents::success_criteria;
use planlog_workflow::{Plan, State, Summary, TaskFigures};

use crate::error::Result;
use crate::folder::PlanFolder;
use crate::log::PlanLog;
use crate::name::PlanName;
use crate::open::PlanStatus;
use crate::registry;
use crate::text::input::lossy_text;

/// One plan's log and folder, in the checkout that has its files.
pub(crate) struct PlanReader<'a> {
    pub log: PlanLog<'a>,
    pub folder: PlanFolder<'a>,
}

impl<'a> PlanReader<'a> {
    pub fn new(log: PlanLog<'a>) -> Result<Self> {
        Ok(Self { folder: PlanFolder::of(&log)?, log })
    }

    pub fn name(&self) -> &PlanName {
        self.log.name()
    }

    /// What every read does first: writes the generated files that are absent or out of date, and
    /// warns of whatever is wrong.
    pub fn prepare(&mut self) -> Result<()> {
        self.folder.refresh(&mut self.log)?;
        self.log.warn();
        self.folder.warn_if_held();
        self.folder.advise_untracking()
    }

    pub fn status(&self) -> PlanStatus {
        self.status_with(self.log.summary.clone())
    }

    /// As [`Self::status`], with a `summary` other than the log's own.
    pub fn status_with(&self, mut summary: Summary) -> PlanStatus {
        if self.log.is_archived_outside() {
            summary.state = State::Archived;
        }
        PlanStatus {
            name: self.name().clone(),
            folder: self.folder.files.path().into(),
            shown_folder: self.log.session().env.display(self.folder.files.path()),
            memory: self.folder.files.mounted().map(PathBuf::from),
            summary,
            has_unsaved_spec: false,
        }
    }

    /// As [`Self::status_with`], for the present, in which the spec on disk counts too.
    pub fn present_status(&self, summary: Summary) -> PlanStatus {
        PlanStatus {
            has_unsaved_spec: self.has_unsaved_spec(&summary),
            ..self.status_with(summary)
        }
    }

    /// As [`Self::present_status`], with the tasks of a list counted as its file has them. A box
    /// that was ticked by hand then shows before any write has recorded it.
    pub fn status_as_written(&self, summary: Summary) -> Result<PlanStatus> {
        let mut status = self.present_status(summary);
        let position = &status.summary.position;
        if !status.has_unsaved_spec || !position.is_task_list() {
            return Ok(status);
        }
        let bytes = self.folder.files.read_document(position.spec_file.as_str())?;
        let bytes = bytes.unwrap_or_default();
        let work = registry::driver(&position.flow).work_in(&self.log.load()?, &lossy_text(&bytes));
        if work.flaw.is_none() {
            status.summary.tasks = Some(TaskFigures::of(work.units.iter().zip(work.done)));
        }
        Ok(status)
    }

    /// Every success criterion in the settled spec. There are none if the plan has no such spec.
    pub fn success_criteria(&self, plan: &Plan) -> Vec<String> {
        success_criteria(&self.log.text(plan.spec.settled))
    }

    /// Whether the spec has edits that a write would record. A spec that cannot be read is
    /// reported by the write that needs it.
    fn has_unsaved_spec(&self, summary: &Summary) -> bool {
        let flow = &summary.position.flow;
        let spec = summary.position.spec_file.as_str();
        let is_over = summary.state.is_closed() && !summary.position.is_task_list();
        if summary.settled_spec.is_none() || is_over || self.folder.is_untouched(spec) {
            return false;
        }
        let Ok(Some(bytes)) = self.folder.files.read_document(spec) else { return false };
        !registry::driver(flow).is_spec_as_recorded(summary, &bytes)
    }
}
