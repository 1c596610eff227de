//! Starting a plan: under a free name, in a folder that is already there, or in place of an
//! earlier plan of the same name.

use std::fs;
use std::path::Path;

use planlog_format::Tip;
use planlog_render::FileTable;
use planlog_store::Access;
use planlog_workflow::{
    Action, BuiltIn, Code, Command, Created, DocName, Event, Facts, Flow, Plan, Position, Proposal,
    TriageRequest, Workflow, decide,
};

use super::names::check_can_begin;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::repo::Checkout;
use crate::env::roots::Roots;
use crate::env::{Env, walk};
use crate::error::{Error, Result};
use crate::folder::hand_kept;
use crate::log::{Found, Journal, PlanLog, Session, Trust};
use crate::name::{PlanName, quote};
use crate::open::{Ledger, PlanReader};
use crate::registry;
use crate::text::input::lossy_text;
use crate::text::secrets;
use crate::write::{Gathered, NewPlan, Outcome, Request, Transaction, make_event, read_draft};

/// A plan that is ready for a write, whether or not it had a ledger.
pub(crate) struct WritablePlan<'a> {
    pub transaction: Transaction<'a>,
    pub plan: Plan,
    /// Present if the plan had no ledger. The caller must store this event before any other.
    pub first_event: Option<Event>,
}

/// A plan that exists only in memory so far.
struct UnstoredPlan {
    plan: Plan,
    first_event: Event,
    /// The triage that is to follow the first event.
    triage: Option<TriageRequest>,
    /// A document that is to be recorded with the first event.
    document: Option<(DocName, Vec<u8>)>,
}

impl Ledger {
    /// Starts a plan, and makes its folder.
    ///
    /// If an open plan has the name, that plan is resumed instead, unless `new` asks for other
    /// settings than it began with. If a closed plan has the name, the call is refused, unless that
    /// plan is archived or [`NewPlan::archive`] is set. Its folder is then renamed to make way.
    pub fn create(&self, name: &PlanName, writer: &Writer, new: &NewPlan) -> Result<Outcome> {
        let workflow = self.workflow(registry::workflow_for(new))?;
        check_fixed_name(&workflow, name)?;
        let driver = registry::driver_for_new(&workflow, new)?;
        let summary = new.summary.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let created = Created {
            summary: summary.map(String::from),
            mode: new.mode.unwrap_or_default(),
            preference: new.preference,
            ..Created::new(name.to_string(), workflow)
        };
        let outcome = self.session_creating_store(Access::Write, |session| {
            let new_plan = || {
                let created = driver.configure(session, new, created.clone())?;
                let unstored = UnstoredPlan::new(session, writer, created)?;
                unstored
                    .with_document(driver.first_document(new)?, writer)?
                    .with_triage(new.triage.clone())
            };
            let journal = match session.journal(name, Trust::Caches)?.into_log() {
                None => session.free_journal(name)?,
                Some(old) => {
                    let only_names_memory = new.memory_dir.is_some() && !new.archive;
                    if !old.summary.state.is_closed() || only_names_memory {
                        return resume_instead(old, writer, new);
                    }
                    check_is_not_followed(&old)?;
                    if !new.archive && !old.summary.position.archived {
                        return Err(session.name_is_taken(&old));
                    }
                    // The new plan must be acceptable before the old one is touched.
                    new_plan()?;
                    session.move_aside(archive(old, writer)?)?
                }
            };
            let unstored = new_plan()?;
            driver.remember(session, new, false)?;
            unstored.store(journal, writer)
        })?;
        Ok(self.follow_up(writer, outcome))
    }

    /// The stage table with which a new plan of this workflow would begin.
    pub(crate) fn workflow(&self, name: &str) -> Result<Workflow> {
        let settings = self.env.settings(None)?;
        Roots::of(self.checkout()).check()?;
        let workflow = Workflow::define(name, &settings.workflows, &settings.rosters)?;
        if BuiltIn::named(name).is_none() {
            check_no_document_is_generated(&workflow)?;
        }
        Ok(workflow)
    }
}

/// Refuses any other name for the plan of a workflow that has one plan in a repository.
fn check_fixed_name(workflow: &Workflow, name: &PlanName) -> Result<()> {
    let fixed_name = BuiltIn::named(&workflow.name).and_then(|built_in| built_in.only_plan);
    if let Some(fixed) = fixed_name
        && fixed != name.as_str()
    {
        let workflow = &workflow.name;
        let message = format!("a repository has one {workflow} plan, and its name is {fixed}");
        let hint = format!("Run `planlog new {fixed} --workflow {workflow}`.");
        return Err(Error::new(Code::Invalid, message, hint));
    }
    Ok(())
}

/// Refuses a team's table in which a stage's document has the name of a generated file. A review
/// stage may name a file of which planlog generates only a region.
fn check_no_document_is_generated(workflow: &Workflow) -> Result<()> {
    let table = FileTable::widest(&Flow::Plain);
    for stage in &workflow.stages {
        for name in &stage.documents {
            let Some(projection) = table.projection(name.as_str()) else { continue };
            if projection.is_region() && stage.purpose.is_review() {
                continue;
            }
            let message = format!(
                "planlog.toml, workflow {}: the stage {} cannot have {name}, which planlog generates",
                workflow.name, stage.key
            );
            let hint = "Correct the file, then run the command again.";
            return Err(Error::new(Code::Invalid, message, hint));
        }
    }
    Ok(())
}

/// Resumes the plan that has the wanted name, provided that `new` agrees with its settings.
fn resume_instead(log: PlanLog, writer: &Writer, new: &NewPlan) -> Result<Outcome> {
    let name = log.name();
    let position = &log.summary.position;
    if new.from.is_some() {
        let file = &position.spec_file;
        let hint = format!("Edit its {file} to change it, or choose another name.");
        return Err(Error::new(Code::Exists, format!("{name} is in progress already"), hint));
    }
    let driver = registry::driver(&position.flow);
    let settings_differ = new.archive
        || driver.contradicts(position, new)
        || new.workflow.as_ref().is_some_and(|workflow| *workflow != position.workflow)
        || new.triage.as_ref().is_some_and(|request| !is_open_to(position, request))
        || new.mode.is_some_and(|mode| mode != position.mode)
        || new.preference.is_some_and(|preference| preference != position.preference());
    if settings_differ {
        let message = format!("{name} is in progress, and its settings were fixed when it began");
        let hint =
            format!("Run `{}` to go on with it, or choose another name.", name.command("resume"));
        return Err(Error::new(Code::Exists, message, hint));
    }
    let triage = if position.triage.is_none() { new.triage.clone() } else { None };
    let session = log.session();
    session
        .env
        .notice(format!("{name} already exists, so it is resumed and nothing new was started."));
    driver.remember(session, new, true)?;
    let mut transaction = Transaction::for_write(PlanReader::new(log)?)?;
    let mut resumed = transaction.request(&writer.unkeyed(), &Request::Command(Command::Resume))?;
    if let Some(request) = triage {
        resumed = transaction.go_on(resumed, writer, Command::Triage(request));
    }
    driver.make_automatic_moves(&mut transaction, writer, resumed)
}

/// Whether the plan is still to be triaged, or was triaged just as `request` asks.
fn is_open_to(position: &Position, request: &TriageRequest) -> bool {
    let Some(triage) = &position.triage else { return position.has_triage() };
    let is_added = |name: &String| {
        let stage = position.find(name).map(|index| &position.stages[index]);
        stage.is_some_and(|stage| triage.with.contains(&stage.def.key))
    };
    triage.steps == Some(request.steps)
        && request.risks.iter().all(|risk| triage.risks.contains(risk))
        && request.path.is_none_or(|path| path == triage.path)
        && request.with.iter().all(is_added)
}

/// Refuses to make way for a new plan, if that would rename another tool's folder.
fn check_is_not_followed(old: &PlanLog) -> Result<()> {
    let site = &old.journal.site;
    if !site.root.is_guest {
        return Ok(());
    }
    let folder = old.session().env.display(site.files.path());
    let message = format!("{} follows {folder}, which is another tool's to move", site.name);
    Err(Error::new(Code::Exists, message, "Choose another name for the new plan."))
}

/// Archives a closed plan whose name is wanted for a new one.
fn archive<'a>(old: PlanLog<'a>, writer: &Writer) -> Result<Transaction<'a>> {
    // An ordinary transaction would warn of trouble in the journal, with commands that use a name
    // which is about to be the new plan's.
    old.check_writable()?;
    let mut transaction = Transaction::for_repair(PlanReader::new(old)?)?;
    let reason = Some("its name was wanted for a new plan".into());
    let request = Request::Command(Command::Archive { reason });
    transaction.request(&writer.unkeyed(), &request)?.require_files()?;
    Ok(transaction)
}

impl UnstoredPlan {
    fn new(session: &Session, writer: &Writer, created: Created) -> Result<Self> {
        let proposal = Proposal { action: Action::Created(Box::new(created)), causes: Vec::new() };
        let first_event = make_event(session, writer, &Tip::default(), proposal, &[])?;
        let plan =
            Plan::replay(std::slice::from_ref(&first_event)).expect("the event creates a plan");
        Ok(Self { plan, first_event, triage: None, document: None })
    }

    /// Refuses a document that could not be recorded, before anything is stored.
    fn with_document(self, document: Option<(DocName, Vec<u8>)>, writer: &Writer) -> Result<Self> {
        if let Some((name, bytes)) = &document {
            read_draft(name, bytes.clone(), Some(&self.plan.position))?;
            if !writer.not_a_secret {
                secrets::check(&lossy_text(bytes), &[], name.as_str())?;
            }
        }
        Ok(Self { document, ..self })
    }

    /// Refuses a triage that the rules would refuse, before anything is stored.
    fn with_triage(self, triage: Option<TriageRequest>) -> Result<Self> {
        let Some(request) = &triage else { return Ok(self) };
        let position = &self.plan.position;
        if !position.has_triage() {
            let message = format!("the {} workflow has no triage", position.workflow);
            return Err(Error::new(Code::Usage, message, "Run it again without `--steps`."));
        }
        decide(&self.plan, Command::Triage(request.clone()), &Facts::default())?;
        Ok(Self { triage, ..self })
    }

    /// Stores the plan in an empty journal, and lets its workflow make the moves that need nobody.
    fn store(self, journal: Journal, writer: &Writer) -> Result<Outcome> {
        let Self { plan, first_event, triage, document } = self;
        let mut transaction = Transaction::begin(journal, &plan, &plan.position.root)?;
        let name = transaction.name().clone();
        let mut events = vec![first_event];
        let mut gathered = Gathered::default();
        if let Some((file, bytes)) = document {
            check_file_is_free(&transaction, &file, &bytes)?;
            transaction.first_document = Some((file, bytes));
            let writer = Writer { expect: None, ..writer.unkeyed() };
            gathered = transaction.gather(&plan, &Command::SAVE, &writer)?;
            events.extend(transaction.propose(&plan, &writer, Command::SAVE, &gathered)?);
        }
        let mut outcome =
            transaction.commit(plan, events, &gathered).map_err(|error| error.about(&name))?;
        transaction.folder().warn_if_ignored();
        if let Some(request) = triage
            && outcome.unwritten.is_none()
        {
            outcome = transaction.go_on(outcome, writer, Command::Triage(request));
        }
        let driver = transaction.driver();
        driver
            .make_automatic_moves(&mut transaction, writer, outcome)
            .map_err(|error| error.about(&name))
    }
}

/// Refuses to begin with `bytes` as a document whose file is there already, and has others.
fn check_file_is_free(transaction: &Transaction, file: &DocName, bytes: &[u8]) -> Result<()> {
    let files = &transaction.folder().files;
    if files.read_document(file.as_str())?.is_none_or(|there| there == bytes) {
        return Ok(());
    }
    let path = transaction.session().env.display(&files.path().join(file.as_str()));
    let hint = format!("Choose another name, or take that file in with `--from {}`.", quote(&path));
    Err(Error::new(Code::Exists, format!("{path} is there already, with another text"), hint))
}

impl<'a> Session<'a> {
    /// Opens the named plan for a write. If its folder has no ledger, this begins one with the
    /// event that `created` gives, and stores nothing yet.
    pub(crate) fn find_or_begin(
        &'a self,
        name: &PlanName,
        checkout: &Checkout,
        writer: &Writer,
        created: impl FnOnce() -> Result<Created>,
    ) -> Result<WritablePlan<'a>> {
        let journal = match Journal::open(self, name, checkout, Trust::Caches)? {
            Found::Plan(log) => {
                let transaction = Transaction::for_write(PlanReader::new(log)?)?;
                let plan = transaction.log().load()?;
                return Ok(WritablePlan { transaction, plan, first_event: None });
            }
            Found::Nothing(journal) => journal,
        };
        if let Some(trouble) = journal.trouble().first()
            && !was_removed_on_purpose(&journal)?
        {
            return Err(trouble.error(&journal));
        }
        check_can_begin(&journal)?;
        let UnstoredPlan { plan, first_event, .. } =
            UnstoredPlan::new(self, &writer.unkeyed(), created()?)?;
        let transaction = Transaction::begin(journal, &plan, &plan.position.root)?;
        Ok(WritablePlan { transaction, plan, first_event: Some(first_event) })
    }

    /// Carries out the answer `restart`: the halted plan makes way for a new plan with the same
    /// name and settings.
    pub(super) fn restart(
        &'a self,
        old: Transaction<'a>,
        halted: Outcome,
        writer: &Writer,
    ) -> Result<Outcome> {
        let position = halted.plan.position;
        let workflow =
            Workflow { root: old.log().journal.site.root.path.clone(), ..position.table() };
        let created = position.flow.restore_settings(Created {
            summary: position.summary,
            mode: position.mode,
            preference: position.stated_preference,
            ..Created::new(old.name().to_string(), workflow)
        });
        let writer = Writer { key: None, not_a_secret: true, ..writer.clone() };
        let unstored = UnstoredPlan::new(self, &writer, created)?;
        unstored.store(self.move_aside(old)?, &writer)
    }

    /// Renames a closed plan's folder, and returns the empty journal that is left under its name.
    fn move_aside(&'a self, old: Transaction<'a>) -> Result<Journal<'a>> {
        check_is_not_followed(old.log())?;
        let PlanReader { log, folder: old_folder } = old.into_reader();
        let checkout = log.journal.site.checkout.clone();
        let fate = if log.summary.position.abandoned { "abandoned" } else { "archived" };
        let new_name = self.free_name(log.name(), &format!("{fate}-{}", self.env.now().date()))?;
        let root = checkout.roots.for_plan(&log.journal.site.root.path, new_name.as_str());
        let new_folder = checkout.folder_in(&root, &new_name)?;
        let old_path = old_folder.files.path();
        let new_path = new_folder.path();
        if let Some(parent) = new_path.parent() {
            fs::create_dir_all(parent).map_err(Error::io(new_path))?;
        }
        rename_unless_exposed(self.env, old_path, new_path)?;
        self.env.notice(format!("The earlier {} is now {new_name}.", log.name()));

        // Reading the old name first hands what the store knows of the plan to its new name.
        let empty_journal = log.journal.reopen()?.into_journal();
        if let Found::Plan(moved) = Journal::open(self, &new_name, &checkout, Trust::Nothing)? {
            moved.journal.warn();
            Transaction::sync_in_full(PlanReader::new(moved)?)?;
        }
        self.write_overrides(&checkout)?;
        Ok(empty_journal)
    }
}

/// Renames a plan's folder, unless git would then track a file of it that it ignores now.
fn rename_unless_exposed(env: &Env, old: &Path, new: &Path) -> Result<()> {
    let mut files = Vec::new();
    for entry in walk::files(old, walk::is_plain) {
        files.push(walk::name(old, entry?.path()));
    }
    let ignored = Git::at(old).ignored(files.iter().map(String::as_str))?;
    // The folder's own `.gitignore` moves with it, so git can be asked only afterwards.
    fs::rename(old, new).map_err(Error::io(old))?;
    let failure = match Git::at(new).ignored(ignored.iter().map(String::as_str)) {
        Err(failure) => failure,
        Ok(still_ignored) => {
            let Some(file) = ignored.difference(&still_ignored).min() else { return Ok(()) };
            let [now, then] = [old, new].map(|folder| env.display(&folder.join(file)));
            let message = format!("git ignores {now}, but would track it as {then}");
            let hint = "Have git ignore it there too and try again, or choose another name for the new plan.";
            Error::new(Code::NotAllowed, message, hint)
        }
    };
    fs::rename(new, old).map_err(Error::io(new))?;
    Err(failure)
}

/// Whether a user has taken planlog out of the folder. A `git clean` also removes a journal, but
/// leaves planlog's ignore rules behind.
fn was_removed_on_purpose(journal: &Journal) -> Result<bool> {
    Ok(!hand_kept::has_leftovers(&journal.site.files) && !journal.is_tracked()?)
}
