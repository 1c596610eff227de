//! A plan that is open for reading: its log, and its folder.

use std::path::PathBuf;

use planlog_documents::success_criteria;
use planlog_workflow::{Plan, Summary};

use crate::error::Result;
use crate::folder::PlanFolder;
use crate::log::PlanLog;
use crate::name::PlanName;
use crate::open::PlanStatus;
use crate::text::input;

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
    pub fn status_with(&self, summary: Summary) -> PlanStatus {
        PlanStatus {
            name: self.name().clone(),
            folder: self.folder.files.path().into(),
            shown_folder: self.log.session().env.display(self.folder.files.path()),
            memory: self.folder.files.mounted().map(PathBuf::from),
            summary,
        }
    }

    /// Every success criterion in the settled spec. There are none if the plan has no such spec.
    pub fn success_criteria(&self, plan: &Plan) -> Vec<String> {
        success_criteria(&self.log.text(plan.spec.settled))
    }

    /// Tells the user if an open plan's spec differs from its settled version.
    pub fn warn_of_edited_spec(&self) {
        let summary = &self.log.summary;
        let Some(settled) = summary.settled_spec else { return };
        let spec = summary.position.spec_file.as_str();
        if self.folder.is_untouched(spec) || summary.state.is_closed() {
            return;
        }
        let Ok(Some(bytes)) = self.folder.files.read_document(spec) else { return };
        if input::text_hash(&bytes) != settled {
            let save = self.name().command("save");
            self.log.session().env.notice(format!(
                "{spec} has edits that are not recorded yet; `{save}` records them."
            ));
        }
    }
}
