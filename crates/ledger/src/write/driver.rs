//! The trait through which a workflow adds its own handling of files. Each method's default is what
//! a plain stage table needs, so a workflow implements only the methods in which it differs.

use std::path::{Path, PathBuf};

use planlog_documents::{WorkDocument, read_work};
use planlog_render::Material;
use planlog_store::Folder;
use planlog_workflow::{
    Command, Created, DocName, DocumentFacts, Event, Mode, Next, Plan, Position, Preference,
    Refusal, Step, Summary, TriageRequest, Turn,
};

use super::{Gathered, Outcome, Request, Transaction};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder::PlanFolder;
use crate::log::{Fault, PlanLog, Session};
use crate::open::{Ledger, PlanReader, PlanStatus};
use crate::text::input::text_hash;

/// The options for starting a plan. Each one that is absent has a default.
#[derive(Clone, Debug, Default)]
pub struct NewPlan {
    /// The name of a built-in workflow, or of one that `planlog.toml` defines.
    pub workflow: Option<String>,
    /// The bytes of a Markdown plan to take in. The workflow is then `checklist`.
    pub from: Option<Vec<u8>>,
    /// How the adversarial stages are to be run.
    pub mode: Option<Mode>,
    /// What the author wants from execution, which steers the advice on working in parallel.
    pub preference: Option<Preference>,
    /// What the plan is about, in a line.
    pub summary: Option<String>,
    /// The size of the change, for a workflow that begins with a triage.
    pub triage: Option<TriageRequest>,
    /// Whether to archive a closed plan that already has the name.
    pub archive: bool,
    /// How the two planners debate. Only the dual-plan workflow takes this.
    pub debate_mode: Option<String>,
    /// The folder for the plan's memory files. Only the dual-plan workflow takes this.
    pub memory_dir: Option<PathBuf>,
}

/// What one workflow adds to the shared way of starting, writing and reading a plan.
pub(crate) trait Driver {
    // Starting a plan.

    /// Adds the workflow's own settings to a new plan's first event. It changes no file.
    fn configure(&self, _session: &Session, _new: &NewPlan, created: Created) -> Result<Created> {
        Ok(created)
    }

    /// A document that a new plan records together with its first event.
    fn first_document(&self, _new: &NewPlan) -> Result<Option<(DocName, Vec<u8>)>> {
        Ok(None)
    }

    /// Stores the options that belong to this machine and not in the log, when a plan begins or is
    /// resumed.
    fn remember(&self, _session: &Session, _new: &NewPlan, _is_resumed: bool) -> Result<()> {
        Ok(())
    }

    /// Whether `new` differs from the plan in a setting that is particular to the workflow.
    fn contradicts(&self, _position: &Position, new: &NewPlan) -> bool {
        new.debate_mode.is_some()
    }

    // Writing.

    /// Refuses any write while the plan's surroundings are not as it needs them.
    fn check(&self, _reader: &PlanReader) -> Result<()> {
        Ok(())
    }

    /// Records what other programs have written to the plan's files, and returns the plan after
    /// that.
    fn record_outside_edits(
        &self,
        _transaction: &mut Transaction,
        plan: Plan,
        _writer: &Writer,
    ) -> Result<Plan> {
        Ok(plan)
    }

    /// Carries out a caller's request.
    fn request(
        &self,
        transaction: &mut Transaction,
        writer: &Writer,
        request: &Request,
    ) -> Result<Outcome> {
        transaction.request(writer, request)
    }

    /// Makes the moves that need no person or agent, after a plan has begun or been resumed.
    fn make_automatic_moves(
        &self,
        _transaction: &mut Transaction,
        _writer: &Writer,
        outcome: Outcome,
    ) -> Result<Outcome> {
        Ok(outcome)
    }

    /// Whether every write reads each recorded document that has been touched, and not only the spec.
    fn watches_documents(&self) -> bool {
        false
    }

    /// The facts about the spec and the bytes to record of it, or nothing to leave that to the shared
    /// reader.
    fn read_spec(
        &self,
        _position: &Position,
        _bytes: &[u8],
    ) -> Option<Result<(DocumentFacts, Vec<u8>), Refusal>> {
        None
    }

    /// The work in `text`, which is a version of the spec of `plan`, recorded or not.
    fn work_in(&self, _plan: &Plan, text: &str) -> WorkDocument {
        read_work(text)
    }

    /// Whether `plan` has all that was read in a spec whose text it has.
    fn has_all_of(&self, _plan: &Plan, _spec: &DocumentFacts) -> bool {
        true
    }

    /// Adds to a document's facts what only this workflow reads in it.
    fn read(&self, _name: &DocName, _text: &str, _draft: &mut DocumentFacts) {}

    /// Adds to the facts of a write the code that it is to record, though no command brings it.
    fn add_work(&self, _: &Transaction, _: &Plan, _: &Command, _: &Writer, _: &mut Gathered) {}

    /// Adds to a role's turn the settings that hold now, and that replay will need.
    fn add_settings(&self, _files: &Folder, _position: &Position, _turn: &mut Turn) -> Result<()> {
        Ok(())
    }

    /// Whether a role's reply has nothing in it, and so counts as a failure.
    fn is_empty_reply(&self, _reply: &[u8]) -> bool {
        false
    }

    /// A document that planlog writes to go with the reply that becomes the file `reply`.
    fn companion(
        &self,
        _files: &Folder,
        _plan: &Plan,
        _reply: &DocName,
    ) -> Option<(DocName, Vec<u8>)> {
        None
    }

    /// Notes the changes to authors' files that `events` call for, to be committed with them.
    fn plan_edits(
        &self,
        _folder: &mut PlanFolder,
        _log: &PlanLog,
        _plan: &Plan,
        _events: &[Event],
    ) -> Result<()> {
        Ok(())
    }

    /// For `rebuild`: mends an author's file where the log tells how, and says what was wrong.
    fn mend(&self, _transaction: &mut Transaction, _plan: &Plan) -> Result<Option<Fault>> {
        Ok(None)
    }

    // Reading.

    /// Whether [`Self::mend`] resolves the conflict in a spec with these bytes.
    fn can_resolve(&self, _position: &Position, _bytes: &[u8]) -> bool {
        false
    }

    /// Whether a spec with these bytes holds nothing that a write would record.
    fn is_spec_as_recorded(&self, summary: &Summary, bytes: &[u8]) -> bool {
        Some(text_hash(bytes)) == summary.settled_spec
    }

    /// Corrects what the rules say is due, in the light of files that are not recorded yet.
    fn adjust_next(&self, _status: &PlanStatus, next: Next) -> Next {
        next
    }

    /// Adds to `next` what costs too much for a line of status, such as the answers of git.
    fn explain_next(&self, _ledger: &Ledger, _status: &PlanStatus, next: Next) -> Result<Next> {
        Ok(next)
    }

    /// What planlog has worked out for the role of a step. `checkout` is the top of the checkout.
    fn material(&self, _checkout: &Path, _status: &PlanStatus, _step: &Step) -> Option<Material> {
        None
    }

    /// The files that a gate's summary may name at the end of a line.
    fn files_at_gates(&self) -> &'static [&'static str] {
        &[]
    }
}
