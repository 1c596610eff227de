//! Which plan a command is about, and what to say when there is none.

use planlog_workflow::{Code, list_some};

use crate::error::{Error, Result};
use crate::folder::hand_kept;
use crate::log::{Found, PlanLog, Session, Trust};
use crate::name::PlanName;
use crate::open::PlanReader;

impl<'a> Session<'a> {
    /// The named plan; else the only open one; else the only one.
    pub fn choose(&'a self, name: Option<&PlanName>) -> Result<PlanLog<'a>> {
        match name {
            Some(name) => self.named(name),
            None => self.only_plan(),
        }
    }

    /// As [`Self::choose`], and says so if the plan's files are in the main checkout.
    pub fn select(&'a self, name: Option<&PlanName>) -> Result<PlanReader<'a>> {
        let log = self.choose(name)?;
        if log.journal.is_borrowed() {
            let (name, main) = (log.name(), log.journal.site.checkout.root.display());
            self.env.notice(format!(
                "Git does not track {name}, so this command acts on its files in {main}."
            ));
        }
        PlanReader::new(log)
    }

    pub fn named(&'a self, name: &PlanName) -> Result<PlanLog<'a>> {
        match self.journal(name, Trust::Caches)? {
            Found::Plan(log) => Ok(log),
            Found::Nothing(_) => Err(self.no_such_plan(name)?),
        }
    }

    fn only_plan(&'a self) -> Result<PlanLog<'a>> {
        let (mut open, mut closed) = (Vec::new(), Vec::new());
        let (mut first_open, mut unreadable) = (None, None);
        for name in self.names()? {
            match self.find(&name) {
                Ok(Some(log)) if log.summary.state.is_closed() => closed.push(name),
                Ok(Some(log)) => {
                    first_open.get_or_insert(log);
                    open.push(name);
                }
                Ok(None) => {}
                // It may be the open one, so no other can be assumed.
                Err(error) => {
                    self.store.check()?;
                    unreadable = Some(error);
                    open.push(name);
                }
            }
        }
        let candidates = if open.is_empty() { closed } else { open };
        match (&candidates[..], first_open, unreadable) {
            ([], ..) => Err(self.no_plans()?),
            ([_], _, Some(error)) => Err(error),
            ([_], Some(log), None) => Ok(log),
            ([name], None, None) => self.named(name),
            (several, ..) => {
                let names = list_some(several, 8);
                let hint =
                    "Name one with `-p NAME`, or set PLANLOG_PLAN. `planlog list` shows them.";
                Err(Error::new(Code::Ambiguous, format!("there are several plans: {names}"), hint))
            }
        }
    }

    fn no_plans(&'a self) -> Result<Error> {
        let (mut departed, mut is_any_hand_kept) = (None, false);
        for name in self.names()? {
            let journal = self.own_journal(&name, Trust::Caches)?.into_journal();
            if let Some(trouble) = journal.trouble().first() {
                return Ok(self.env.instead_of_warning(trouble.error(&journal)));
            }
            is_any_hand_kept |= self.is_hand_kept(&name);
            if departed.is_none() && journal.has_departed()? {
                departed = Some(name);
            }
        }
        let hint = match departed {
            _ if is_any_hand_kept => {
                "Run `planlog import --dry-run` to see the folders that can be brought in.".into()
            }
            Some(gone) => format!(
                "Run `planlog new NAME`, or switch to a branch that has {gone}. `{}` brings it back here.",
                gone.command("rebuild")
            ),
            None => "Run `planlog new NAME` to start one.".into(),
        };
        Ok(Error::new(Code::NotFound, "there is no plan here", hint))
    }

    /// Why no event of this name counts here.
    pub fn no_such_plan(&'a self, name: &PlanName) -> Result<Error> {
        let journal = self.own_journal(name, Trust::Nothing)?.into_journal();
        self.warn_of_unknown_roots();
        let mut message = format!("there is no plan named {name}");
        let hint = if let Some(trouble) = journal.trouble().first() {
            let refusal = trouble.refusal(&journal);
            if trouble.is_damage() {
                return Ok(refusal.into());
            }
            message += &format!(" here: {}", refusal.message);
            refusal.hint
        } else if let Some(hint) = journal.outside_sparse_checkout()? {
            hint
        } else if self.is_hand_kept(name) {
            format!("Its folder has no ledger yet. Run `{}`.", name.command("import"))
        } else if journal.has_departed()? {
            let rebuild = name.command("rebuild");
            format!(
                "Its journal is gone. Switch to a branch that has it, or bring it back here with `{rebuild}`."
            )
        } else {
            "`planlog list --all` shows the plans.".into()
        };
        Ok(Error::new(Code::NotFound, message, hint))
    }

    /// Whether this checkout has a hand-kept folder of that name.
    pub fn is_hand_kept(&self, name: &PlanName) -> bool {
        self.here.folder(name).is_ok_and(|folder| hand_kept::workflow_of(folder.path()).is_some())
    }
}
