//! A dual plan's surroundings: Kiln's settings and memory folder, and the files that its roles
//! leave.

mod coordinator;
mod inputs;
mod settings;

use std::path::Path;

use planlog_documents::{is_blank_master_plan, read_master_plan};
use planlog_render::Material;
use planlog_render::kiln::MEMORY_FOLDER;
use planlog_store::Folder;
use planlog_workflow::kiln::{self, DEBATE_LOG, KilnSettings, MASTER_PLAN, VALIDATION};
use planlog_workflow::{
    Code, Created, DocName, DocumentFacts, Next, Plan, Position, Purpose, Step, Turn,
};

use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::log::Session;
use crate::open::{PlanReader, PlanStatus};
use crate::write::{Driver, NewPlan, Outcome, Request, Transaction};

/// The driver of a dual plan.
pub(crate) struct Kiln;

impl Driver for Kiln {
    fn configure(&self, session: &Session, new: &NewPlan, created: Created) -> Result<Created> {
        let settings = settings::settings_of_new(&session.here, &created.workflow.root, new)?;
        Ok(Created { kiln: Some(settings), ..created })
    }

    fn remember(&self, session: &Session, new: &NewPlan, is_resumed: bool) -> Result<()> {
        // A new plan that names no memory folder must not get that of an earlier one.
        if new.memory_dir.is_some() || !is_resumed {
            session.store.set_local(MEMORY_FOLDER.key, &new.memory_dir)?;
        }
        Ok(())
    }

    fn contradicts(&self, position: &Position, new: &NewPlan) -> bool {
        let mode = kiln::settings(position).map(|settings| settings.debate_mode.to_string());
        new.debate_mode.is_some() && new.debate_mode != mode
    }

    /// Refuses to write to a second memory folder, as in a clone that has not been told the first.
    fn check(&self, reader: &PlanReader) -> Result<()> {
        let settings = kiln::settings(&reader.log.summary.position);
        let is_outside = settings.is_some_and(|settings| settings.outside_memory);
        let is_fork = reader.name().as_str() != kiln::PLAN;
        if is_outside && !is_fork && reader.folder.files.mounted().is_none() {
            let message = "this plan's memory folder is outside the checkout, and not known here";
            let hint =
                "Run `planlog new kiln --workflow dual-plan --memory-dir DIR` to name it here.";
            return Err(Error::new(Code::NotReady, message, hint));
        }
        Ok(())
    }

    fn request(
        &self,
        transaction: &mut Transaction,
        writer: &Writer,
        request: &Request,
    ) -> Result<Outcome> {
        coordinator::request_and_go_on(transaction, writer, request)
    }

    fn make_automatic_moves(
        &self,
        transaction: &mut Transaction,
        writer: &Writer,
        outcome: Outcome,
    ) -> Result<Outcome> {
        coordinator::coordinate(transaction, writer, outcome)
    }

    fn read(&self, name: &DocName, text: &str, draft: &mut DocumentFacts) {
        if name.as_str() == MASTER_PLAN {
            draft.blank = is_blank_master_plan(text);
            draft.outline = Some(read_master_plan(text).outline);
        }
    }

    fn add_settings(&self, files: &Folder, position: &Position, turn: &mut Turn) -> Result<()> {
        let has_rounds = kiln::settings(position).is_some_and(KilnSettings::debates_in_rounds);
        if has_rounds && (position.is_in(Purpose::Draft) || position.is_in(Purpose::Debate)) {
            turn.max_rounds = Some(settings::max_rounds_now(files)?);
        }
        Ok(())
    }

    fn is_empty_reply(&self, reply: &[u8]) -> bool {
        is_blank_master_plan(&String::from_utf8_lossy(reply))
    }

    fn companion(
        &self,
        files: &Folder,
        plan: &Plan,
        reply: &DocName,
    ) -> Option<(DocName, Vec<u8>)> {
        Some((DocName::known(DEBATE_LOG), coordinator::debate_log_for(files, plan, reply)?))
    }

    fn adjust_next(&self, status: &PlanStatus, next: Next) -> Next {
        inputs::with_inputs_on_disk(status, next)
    }

    fn material(&self, checkout: &Path, status: &PlanStatus, step: &Step) -> Option<Material> {
        inputs::computed_checks(checkout, status, step)
    }

    fn files_at_gates(&self) -> &'static [&'static str] {
        &[MASTER_PLAN, VALIDATION]
    }
}

/// Refuses the options of a dual plan, for a new plan of any other workflow.
pub(crate) fn refuse_options(new: &NewPlan) -> Result<()> {
    if new.debate_mode.is_none() && new.memory_dir.is_none() {
        return Ok(());
    }
    let message = "`--debate-mode` and `--memory-dir` are for dual-plan";
    Err(Error::new(Code::Usage, message, "Add `--workflow dual-plan`, or leave them out."))
}
