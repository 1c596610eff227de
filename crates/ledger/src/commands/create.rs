//! Starting a plan, and what happens when its name is taken.

use std::fs;

use planlog_format::Tip;
use planlog_render::FileTable;
use planlog_store::Access;
use planlog_workflow::*;

use crate::env::identity::Writer;
use crate::env::repo::Checkout;
use crate::env::roots::Roots;
use crate::error::{Error, Result};
use crate::folder::hand_kept;
use crate::log::{Found, Journal, LEDGER, PlanLog, Session, Trust};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader};
use crate::registry;
use crate::write::{Gathered, NewPlan, Outcome, Request, Transaction, make_event};

impl Ledger {
    /// The stage table with which a new plan of this workflow would begin.
    pub(crate) fn workflow(&self, name: &str) -> Result<Workflow> {
        let settings = self.env.settings(None)?;
        Roots::of(self.checkout()).check()?;
        let workflow = Workflow::define(name, &settings.workflows, &settings.rosters)?;
        if BuiltIn::named(name).is_none() {
            check_documents_are_authors(&workflow)?;
        }
        Ok(workflow)
    }

    /// Starts a plan. If an open plan has the name, that one is resumed instead.
    pub fn create(&self, name: &PlanName, writer: &Writer, new: &NewPlan) -> Result<Outcome> {
        let workflow = self.workflow(new.workflow.as_deref().unwrap_or(BuiltIn::DEFAULT.name))?;
        if let Some(only) = BuiltIn::named(&workflow.name).and_then(|built_in| built_in.only_plan)
            && only != name.as_str()
        {
            let message =
                format!("a repository has one {} plan, and its name is {only}", workflow.name);
            return Err(Error::new(
                Code::Invalid,
                message,
                format!("Run `planlog new {only} --workflow {}`.", workflow.name),
            ));
        }
        let driver = registry::driver_for_new(&workflow, new)?;
        let summary = new.summary.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let created = Created {
            summary: summary.map(String::from),
            mode: new.mode.unwrap_or_default(),
            preference: new.preference,
            ..Created::new(name.to_string(), workflow)
        };
        let outcome = self.session_creating(Access::Write, |session| {
            let fresh =
                || session.first_event(writer, driver.configure(session, new, created.clone())?);
            let start = |journal, first| {
                driver.remember(session, new, false)?;
                start(journal, first, writer)
            };
            let Some(old) = session.journal(name, Trust::Caches)?.into_log() else {
                return start(session.free_journal(name)?, fresh()?);
            };
            if !old.summary.state.is_closed() || (new.memory_dir.is_some() && !new.archive) {
                return resume_instead(old, writer, new);
            }
            if !new.archive && !old.summary.position.archived {
                return Err(session.name_is_taken(&old));
            }
            // The new plan must be acceptable before the old one is touched.
            fresh()?;
            // A warning would name commands for the old name, which is about to be the new plan's.
            old.check_writable()?;
            let mut old = Transaction::for_repair(PlanReader::new(old)?)?;
            let reason = Some("its name was wanted for a new plan".into());
            old.request(&writer.unkeyed(), &Request::Command(Command::Archive { reason }))?
                .require_files()?;
            start(session.move_aside(old)?, fresh()?)
        })?;
        Ok(self.follow_up(writer, outcome))
    }
}

/// Refuses a team's table in which a stage's document has the name of a generated file. A review
/// may have one of the files that its author shares with planlog.
fn check_documents_are_authors(workflow: &Workflow) -> Result<()> {
    let table = FileTable::widest(&Flow::Plain);
    for def in &workflow.stages {
        for name in &def.documents {
            let Some(projection) = table.projection(name.as_str()) else { continue };
            if !(projection.is_region() && def.purpose.is_review()) {
                let message = format!(
                    "planlog.toml, workflow {}: the stage {} cannot have {name}, which planlog generates",
                    workflow.name, def.key
                );
                return Err(Error::new(
                    Code::Invalid,
                    message,
                    "Correct the file, then run the command again.",
                ));
            }
        }
    }
    Ok(())
}

fn resume_instead(log: PlanLog, writer: &Writer, new: &NewPlan) -> Result<Outcome> {
    let (name, position) = (log.name(), &log.summary.position);
    let driver = registry::driver(&position.flow);
    let differs = new.archive
        || driver.contradicts(position, new)
        || new.workflow.as_ref().is_some_and(|name| *name != position.workflow)
        || new.mode.is_some_and(|mode| mode != position.mode)
        || new.preference.is_some_and(|preference| preference != position.preference());
    if differs {
        let message = format!("{name} is in progress, and its settings were fixed when it began");
        let hint =
            format!("Run `{}` to go on with it, or choose another name.", name.command("resume"));
        return Err(Error::new(Code::Exists, message, hint));
    }
    log.session()
        .env
        .notice(format!("{name} already exists, so it is resumed and nothing new was started."));
    driver.remember(log.session(), new, true)?;
    let mut transaction = Transaction::on(PlanReader::new(log)?)?;
    let resumed = transaction.request(&writer.unkeyed(), &Request::Command(Command::Resume))?;
    driver.go_on(&mut transaction, writer, resumed)
}

/// Stores the `first` event of a plan in an empty journal.
fn start(journal: Journal, (plan, event): (Plan, Event), writer: &Writer) -> Result<Outcome> {
    let mut transaction = Transaction::begin(journal, &plan, &plan.position.root)?;
    let name = transaction.name().clone();
    let outcome = transaction.commit(plan, vec![event], &Gathered::default());
    let outcome = outcome.map_err(|error| error.about(&name))?;
    transaction.folder().warn_if_ignored();
    transaction
        .driver()
        .go_on(&mut transaction, writer, outcome)
        .map_err(|error| error.about(&name))
}

impl<'a> Session<'a> {
    /// A plan that exists only in memory so far, with its first event.
    fn first_event(&self, writer: &Writer, created: Created) -> Result<(Plan, Event)> {
        let proposal = Proposal { action: Action::Created(Box::new(created)), causes: Vec::new() };
        let event = make_event(self, writer, &Tip::default(), proposal, &[])?;
        let plan = Plan::replay(std::slice::from_ref(&event)).expect("the event creates a plan");
        Ok((plan, event))
    }

    /// The plan in a folder that may have been there first, ready for a write. If it has no ledger
    /// yet, also its first event, which is still to be stored.
    pub fn find_or_begin(
        &'a self,
        name: &PlanName,
        checkout: &Checkout,
        writer: &Writer,
        workflow: impl FnOnce() -> Result<Workflow>,
    ) -> Result<(Transaction<'a>, Plan, Option<Event>)> {
        let journal = match Journal::open(self, name, checkout, Trust::Caches)? {
            Found::Plan(log) => {
                let transaction = Transaction::on(PlanReader::new(log)?)?;
                let plan = transaction.log().load()?;
                return Ok((transaction, plan, None));
            }
            Found::Nothing(journal) => journal,
        };
        // The ignore rules outlast a `git clean`, but not a user who takes planlog out of a folder.
        let was_taken_out = || {
            Ok::<_, Error>(!hand_kept::has_leftovers(&journal.site.files) && !journal.is_tracked()?)
        };
        if let Some(trouble) = journal.trouble().first()
            && !was_taken_out()?
        {
            return Err(trouble.error(&journal));
        }
        check_can_begin(&journal)?;
        let created = Created::new(name.to_string(), workflow()?);
        let (plan, event) = self.first_event(&writer.unkeyed(), created)?;
        Ok((Transaction::begin(journal, &plan, &plan.position.root)?, plan, Some(event)))
    }

    /// Follows the answer `restart`: the halted plan makes way for a new one of its name.
    pub fn restart(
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
        let first = self.first_event(&writer, created)?;
        start(self.move_aside(old)?, first, &writer)
    }

    /// Renames an archived plan's folder, and gives the empty journal that is left under its name.
    fn move_aside(&'a self, old: Transaction<'a>) -> Result<Journal<'a>> {
        let PlanReader { log, folder: old_folder } = old.into_reader();
        let (position, checkout) = (&log.summary.position, &log.journal.site.checkout);
        let word = if position.abandoned { "abandoned" } else { "archived" };
        let name = self.free_name(log.name(), &format!("{word}-{}", self.env.now().date()))?;
        let root = checkout.roots.for_plan(&log.journal.site.root.path, name.as_str());
        let folder = checkout.folder_in(&root, &name)?;
        let (from, to) = (old_folder.files.path(), folder.path());
        to.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io(to))?;
        fs::rename(from, to).map_err(Error::io(from))?;
        self.env.notice(format!("The earlier {} is now {name}.", log.name()));

        // The old name is read first, and hands over what the store knows of the plan.
        let checkout = checkout.clone();
        let left = log.journal.reopen()?.into_journal();
        if let Found::Plan(moved) = Journal::open(self, &name, &checkout, Trust::Nothing)? {
            moved.journal.warn();
            Transaction::sync_in_full(PlanReader::new(moved)?)?;
        }
        self.write_overrides(&checkout)?;
        Ok(left)
    }

    /// `name` with `suffix`, or with a number after that, whichever is free.
    pub fn free_name(&self, name: &PlanName, suffix: &str) -> Result<PlanName> {
        let taken = self.names()?;
        let numbered = (2..).map(|n| format!("{suffix}-{n}").trim_start_matches('-').to_owned());
        let suffixes =
            Some(suffix.to_owned()).filter(|s| !s.is_empty()).into_iter().chain(numbered);
        let mut names = suffixes.map(|suffix| name.with_suffix(&suffix));
        Ok(names.find(|name| !taken.contains(name)).expect("the numbers never run out"))
    }

    fn name_is_taken(&self, old: &PlanLog) -> Error {
        let (name, state) = (old.name(), old.summary.state);
        let other = self.free_name(name, "").map_or("NAME".into(), |other| other.quoted());
        let hint = format!(
            "Run `planlog new {other}` for a second plan, `{}` to see this one, or `planlog new {} --archive` to archive it and start again.",
            name.command("status"),
            name.quoted(),
        );
        Error::new(Code::Exists, format!("{name} exists and is {state}"), hint)
    }

    /// The journal of a name that a new plan may take in this checkout.
    pub fn free_journal(&'a self, name: &PlanName) -> Result<Journal<'a>> {
        let journal = self.own_journal(name, Trust::Nothing)?.into_journal();
        check_can_begin(&journal)?;
        self.check_name_is_free(name)?;
        Ok(journal)
    }

    fn check_name_is_free(&self, name: &PlanName) -> Result<()> {
        if self.is_hand_kept(name) {
            let hint =
                format!("Run `{}` to bring it in, or choose another name.", name.command("import"));
            return Err(Error::new(
                Code::Exists,
                format!("{name} is a hand-kept folder with no ledger yet"),
                hint,
            ));
        }
        let folded = name.as_str().to_lowercase();
        let mut others = self.here.folder_names()?.into_iter();
        match others.find(|other| other != name.as_str() && other.to_lowercase() == folded) {
            Some(other) => {
                let message =
                    format!("{name} and {other} would be one folder on macOS and Windows");
                Err(Error::new(
                    Code::Exists,
                    message,
                    "Choose a name that differs by more than letter case.",
                ))
            }
            None => Ok(()),
        }
    }
}

/// Refuses a new log where it would mix with, or hide, a history that can still be had. A journal
/// that was deleted whole is let go.
fn check_can_begin(journal: &Journal) -> Result<()> {
    let name = &journal.site.name;
    if let Some(hint) = journal.outside_sparse_checkout()? {
        let message = format!("git tracks a plan named {name}");
        return Err(Error::new(Code::Exists, message, hint + " Or choose another name."));
    }
    match journal.trouble().first() {
        Some(trouble) if journal.site.files.has(LEDGER)? => return Err(trouble.error(journal)),
        Some(_) => journal.session.env.notice(format!(
            "The journal of an earlier {name} was deleted, and is let go. `planlog audit` still lists that plan."
        )),
        None => {}
    }
    Ok(())
}
