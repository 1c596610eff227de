//! What the shared commands do differently for a checklist.

mod allot;
mod boxes;
pub mod capture;
mod conflict;
mod follow;
mod list;
mod tools;
mod work;

use planlog_documents::{Checklist, WorkDocument, read_decisions_of_file};
use planlog_workflow::checklist::{Keeper, PLAN_FILE, identify, marks};
use planlog_workflow::{
    Action, Code, Command, Created, DocName, DocumentFacts, Event, Next, OwnDigest, Plan, Position,
    Refusal, State, Summary, UnitDone,
};

pub(crate) use self::boxes::{as_recorded, as_written};
pub(crate) use self::follow::follow;
use self::list::List;
pub(crate) use self::tools::{begin_following, is_tools_plan};
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::folder::{PlanFolder, exact_text};
use crate::log::{Fault, PlanLog, Session};
use crate::open::PlanStatus;
use crate::write::{Driver, Gathered, NewPlan, Outcome, Request, Transaction};

pub(crate) struct ChecklistDriver;

impl Driver for ChecklistDriver {
    fn configure(&self, _: &Session, _: &NewPlan, created: Created) -> Result<Created> {
        Ok(Keeper::Planlog.begin(created))
    }

    fn first_document(&self, new: &NewPlan) -> Result<Option<(DocName, Vec<u8>)>> {
        let Some(bytes) = &new.from else { return Ok(None) };
        // The copy is in UTF-8, in which a box can be changed by itself.
        let text = exact_text("the plan", bytes)?;
        if list::is_blank(&text) {
            let hint = "Give `--from` a Markdown file that has the plan.";
            return Err(Error::new(Code::Invalid, "the plan is empty", hint));
        }
        // Git and the reader know no lines that end in a lone carriage return.
        let text = if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") };
        Ok(Some((DocName::known(PLAN_FILE), text.into())))
    }

    fn request(
        &self,
        transaction: &mut Transaction,
        writer: &Writer,
        request: &Request,
    ) -> Result<Outcome> {
        let Some(caught_up) = follow::catch_up(transaction, writer, request)? else {
            return transaction.request(writer, request);
        };
        // The caller's expectation has been checked, and the head has moved since.
        let outcome = transaction.request(&Writer { expect: None, ..writer.clone() }, request)?;
        let retried = outcome.retried.clone();
        Ok(Outcome { retried, ..caught_up.followed_by(outcome) })
    }

    fn read(&self, name: &DocName, text: &str, draft: &mut DocumentFacts) {
        let reading = read_decisions_of_file(name.as_str(), text);
        draft.decisions = reading.choices;
        draft.unread_decisions = reading.unread;
    }

    fn watches_documents(&self) -> bool {
        true
    }

    fn read_spec(
        &self,
        position: &Position,
        bytes: &[u8],
    ) -> Option<Result<(DocumentFacts, Vec<u8>), Refusal>> {
        Some(List::of(position, bytes).and_then(List::into_draft))
    }

    fn work_in(&self, plan: &Plan, text: &str) -> WorkDocument {
        let mut checklist = list::read(&plan.position, text);
        let Checklist { reading, tasks, .. } = &mut checklist;
        let done = identify(plan, &mut reading.units, tasks);
        checklist.into_work(text, done)
    }

    fn is_spec_as_recorded(&self, summary: &Summary, bytes: &[u8]) -> bool {
        let OwnDigest::Checklist(digest) = &summary.own else { return false };
        let Ok(list) = List::of(&summary.position, bytes) else { return false };
        list.marks_hash() == digest.marks && Some(list.version().text) == summary.settled_spec
    }

    fn has_all_of(&self, plan: &Plan, spec: &DocumentFacts) -> bool {
        let recorded = plan.spec.units().iter().map(|unit| marks(plan, &unit.id));
        recorded.eq(spec.tasks.iter().map(|task| &task.marks))
    }

    fn add_work(
        &self,
        transaction: &Transaction,
        plan: &Plan,
        command: &Command,
        writer: &Writer,
        gathered: &mut Gathered,
    ) {
        // A tick is worth recording even without its code.
        if let Err(error) = work::add(transaction.log(), plan, command, writer, gathered) {
            transaction.session().env.warn(&error);
        }
    }

    fn plan_edits(
        &self,
        folder: &mut PlanFolder,
        _: &PlanLog,
        plan: &Plan,
        events: &[Event],
    ) -> Result<()> {
        let Some(Action::UnitDone(done)) = events.last().and_then(Event::action) else {
            return Ok(());
        };
        let UnitDone { unit, ticked: None, .. } = &**done else { return Ok(()) };
        let file = &plan.position.spec_file;
        let Some(bytes) = folder.files.read_before_replace(file.as_str())? else { return Ok(()) };
        match boxes::with_tick(plan, &bytes, unit) {
            Some(text) => folder.plan_new_text(file, text),
            None => Ok(()),
        }
    }

    fn mend(&self, transaction: &mut Transaction, plan: &Plan) -> Result<Option<Fault>> {
        conflict::resolve(transaction, plan)
    }

    fn can_resolve(&self, position: &Position, bytes: &[u8]) -> bool {
        conflict::is_about_boxes(position, bytes)
    }

    fn adjust_next(&self, status: &PlanStatus, next: Next) -> Next {
        // Tasks that were added to a finished list open the plan again.
        if status.summary.state == State::Complete && status.has_unsaved_spec {
            return Next::for_unsaved_spec(&status.summary.position);
        }
        follow::wait_for_list(status, next)
    }
}
