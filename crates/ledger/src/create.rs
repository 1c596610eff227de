//! Starting a plan, and what happens when its name is taken.

use std::fs;
use std::path::Path;

use planlog_format::Timestamp;
use planlog_store::{Access, JOURNAL, Record};
use planlog_workflow::*;

use crate::facts::Gathered;
use crate::open::{Open, Trust};
use crate::session::Session;
use crate::{Error, Ledger, Outcome, PlanName, Request, Result, Writer, repo};

#[derive(Clone, Debug, Default)]
pub struct NewPlan {
    pub workflow: Option<String>,
    pub mode: Option<Mode>,
    pub preference: Option<Preference>,
    pub summary: Option<String>,
    /// Archive a closed plan that has the name.
    pub archive: bool,
    /// These two are for dual-plan.
    pub debate_mode: Option<String>,
    pub memory_dir: Option<std::path::PathBuf>,
}

impl Ledger {
    /// Starts a plan. If an open plan has the name, that one is resumed instead.
    pub fn create(&self, name: &PlanName, writer: &Writer, new: &NewPlan) -> Result<Outcome> {
        let workflow = self.workflow(new.workflow.as_deref().unwrap_or("blueprint"))?;
        if let Some(only) = workflow.shelf.only_plan().filter(|only| *only != name.as_str()) {
            let message =
                format!("a repository has one {} plan, and its name is {only}", workflow.name);
            return Err(Error::new(
                Code::Invalid,
                message,
                format!("Run `planlog new {only} --workflow {}`.", workflow.name),
            ));
        }
        let is_dual = workflow.shelf == Shelf::Kiln;
        if !is_dual && (new.debate_mode.is_some() || new.memory_dir.is_some()) {
            return Err(Error::new(
                Code::Usage,
                "`--debate-mode` and `--memory-dir` are for dual-plan",
                "Add `--workflow dual-plan`, or leave them out.",
            ));
        }
        let created = Created {
            kiln: None,
            name: name.to_string(),
            summary: new
                .summary
                .as_deref()
                .map(str::trim)
                .filter(|s| !s.is_empty())
                .map(String::from),
            mode: new.mode.unwrap_or(Mode::Debate),
            preference: new.preference,
            workflow,
        };
        let outcome = self.session_creating(Access::Write, |session| {
            let checkout = &self.repo.checkout;
            let fresh = || {
                let kiln = is_dual.then(|| self.kiln_settings(new)).transpose()?;
                Ok::<_, Error>(Created { kiln, ..created.clone() })
            };
            let start = |created| {
                is_dual.then(|| session.set_memory_dir(new.memory_dir.as_ref())).transpose()?;
                session.start(name, checkout, writer, created)
            };
            let Some(mut old) = Open::find(session, name, Trust::Caches)? else {
                session.check_name_is_free(name)?;
                return start(fresh()?);
            };
            if !old.cache.summary.state.is_closed() || (new.memory_dir.is_some() && !new.archive) {
                return old.resume_instead(writer, new);
            }
            if !new.archive && !old.cache.summary.position.archived {
                return Err(session.name_is_taken(&old));
            }
            // The new plan must be acceptable before the old one is touched.
            let created = fresh()?;
            session.begin(name, checkout, writer, created.clone())?;
            let reason = Some("its name was wanted for a new plan".into());
            let archiving = writer.unkeyed();
            old.request(&archiving, &Request::Command(Command::Archive { reason }))?;
            session.move_aside(old)?;
            start(created)
        })?;
        Ok(self.follow_up(writer, outcome))
    }
}

impl Open<'_, '_> {
    fn resume_instead(&mut self, writer: &Writer, new: &NewPlan) -> Result<Outcome> {
        let (name, position) = (&self.name, &self.cache.summary.position);
        let debates = position.kiln.as_ref().map(|kiln| kiln.debate_mode.to_string());
        let differs = new.archive
            || (new.debate_mode.is_some() && new.debate_mode != debates)
            || new.workflow.as_ref().is_some_and(|name| *name != position.workflow)
            || new.mode.is_some_and(|mode| mode != position.mode)
            || new.preference.is_some_and(|preference| preference != position.preference());
        if differs {
            let message =
                format!("{name} is in progress, and its settings were fixed when it began");
            let hint = format!(
                "Run `{}` to go on with it, or choose another name.",
                name.command("resume")
            );
            return Err(Error::new(Code::Exists, message, hint));
        }
        self.session.ledger.notice(format!(
            "{name} already exists, so it is resumed and nothing new was started."
        ));
        if let Some(path) = &new.memory_dir {
            self.session.set_memory_dir(Some(path))?;
            self.folder = self.session.with_memory(self.folder.clone());
        }
        let resumed = self.request(&writer.unkeyed(), &Request::Command(Command::Resume))?;
        self.coordinate(writer, resumed)
    }
}

impl<'a> Session<'a> {
    /// A plan that exists only in memory so far, with its first event.
    pub fn begin(
        &self,
        name: &PlanName,
        home: &Path,
        writer: &Writer,
        created: Created,
    ) -> Result<(Open<'_, 'a>, Plan, Event)> {
        let folder = repo::folder_on(home, created.workflow.shelf, name)?;
        let proposal = Proposal { action: Action::Created(Box::new(created)), causes: Vec::new() };
        let event = self.seal(writer, &[], proposal, &[])?;
        let plan = Plan::replay(std::slice::from_ref(&event)).expect("the event creates a plan");
        let record = Record::new(name.as_str(), event.id(), home.into());
        let mut open = Open::new(self, name, folder, record, &plan);
        // A link in place of the folder is refused before anything is stored.
        open.folder.read(JOURNAL)?;
        open.cache.journal.stamp = open.folder.stamp(JOURNAL);
        Ok((open, plan, event))
    }

    /// The plan in a folder that may have been there first, ready for a write. If it has no ledger
    /// yet, also its first event, which is still to be stored.
    pub fn find_or_begin(
        &self,
        name: &PlanName,
        home: &Path,
        writer: &Writer,
        workflow: impl FnOnce() -> Result<Workflow>,
    ) -> Result<(Open<'_, 'a>, Plan, Option<Event>)> {
        if let Some(mut open) = Open::find(self, name, Trust::Caches)? {
            open.check_writable()?;
            let plan = open.load()?;
            return Ok((open, plan, None));
        }
        let created = Created {
            name: name.to_string(),
            summary: None,
            mode: Mode::Debate,
            preference: None,
            workflow: workflow()?,
            kiln: None,
        };
        let (open, plan, event) = self.begin(name, home, &writer.unkeyed(), created)?;
        Ok((open, plan, Some(event)))
    }

    fn start(
        &self,
        name: &PlanName,
        home: &Path,
        writer: &Writer,
        created: Created,
    ) -> Result<Outcome> {
        let (mut open, plan, event) = self.begin(name, home, writer, created)?;
        let outcome =
            open.record(plan, vec![event], &Gathered::default()).map_err(|e| e.about(name))?;
        open.warn_if_ignored();
        open.coordinate(writer, outcome).map_err(|error| error.about(name))
    }

    /// Follows the answer `restart`: the halted plan makes way for a new one of its name.
    pub fn restart(&self, old: Open<'_, 'a>, halted: Outcome, writer: &Writer) -> Result<Outcome> {
        let (name, home, position) =
            (old.name.clone(), old.record.home.clone(), halted.plan.position);
        let created = Created {
            name: name.to_string(),
            workflow: position.table(),
            kiln: position.kiln.clone(),
            summary: position.summary,
            mode: position.mode,
            preference: position.stated_preference,
        };
        self.move_aside(old)?;
        let writer = Writer { key: None, not_a_secret: true, ..writer.clone() };
        self.start(&name, &home, &writer, created)
    }

    /// Renames an archived plan's folder, to free its name.
    fn move_aside(&self, old: Open<'_, 'a>) -> Result<()> {
        let word = if old.cache.summary.position.abandoned { "abandoned" } else { "archived" };
        let (home, suffix) = (&old.record.home, format!("{word}-{}", Timestamp::now().date()));
        let name = self.free_name(&old.name, &suffix)?;
        let folder = repo::folder_on(home, old.cache.summary.position.shelf, &name)?;
        folder
            .path()
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .map_err(Error::io(folder.path()))?;
        fs::rename(old.folder.path(), folder.path()).map_err(Error::io(old.folder.path()))?;
        self.ledger.notice(format!("The earlier {} is now {name}.", old.name));

        let files = old.cache.files;
        if let Some(mut moved) =
            Open::reconciled(self, &name, home, files, &self.ledger.git(folder.path()))?
        {
            moved.write_out()?;
        }
        self.write_overrides(home).map(drop)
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

    fn name_is_taken(&self, old: &Open) -> Error {
        let (name, state) = (&old.name, old.cache.summary.state);
        let other = self.free_name(name, "").map_or("NAME".into(), |other| other.quoted());
        let hint = format!(
            "Run `planlog new {other}` for a second plan, `{}` to see this one, or `planlog new {} --archive` to archive it and start again.",
            name.command("status"),
            name.quoted(),
        );
        Error::new(Code::Exists, format!("{name} exists and is {state}"), hint)
    }

    pub fn check_name_is_free(&self, name: &PlanName) -> Result<()> {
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
        let mut others = repo::folder_names(&self.ledger.repo.checkout)?.into_iter();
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

impl Open<'_, '_> {
    pub fn warn_if_ignored(&self) {
        if self.session.ledger.git(self.folder.path()).ignores(JOURNAL) == Ok(true) {
            self.session.ledger.notice(format!(
                "Git ignores {}, so it stays on this machine and will not travel with commits.",
                self.name
            ));
        }
    }
}
