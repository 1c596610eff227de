//! Chooses the plan that a command is about, and explains why there is none.

use planlog_workflow::{Code, list_some};

use crate::error::{Error, Result};
use crate::folder::hand_kept;
use crate::log::{Found, PlanLog, Session, Trust, subfolders};
use crate::name::PlanName;
use crate::open::PlanReader;
use crate::registry;

/// How many plans an error names when a command could mean any of them.
const NAMES_IN_ERROR: usize = 8;

impl<'a> Session<'a> {
    /// The plan called `name`. Without a name, it is the only open plan, or else the only plan.
    pub fn choose(&'a self, name: Option<&PlanName>) -> Result<PlanLog<'a>> {
        match name {
            Some(name) => self.named(name),
            None => self.only_plan(),
        }
    }

    /// As [`Self::choose`], with the plan's folder. It tells the user if that folder is in the main
    /// checkout and not in this one.
    pub fn select(&'a self, name: Option<&PlanName>) -> Result<PlanReader<'a>> {
        let log = self.choose(name)?;
        if log.journal.is_borrowed() {
            let name = log.name();
            let main = log.journal.site.checkout.root.display();
            self.env.notice(format!(
                "Git does not track {name}, so this command acts on its files in {main}."
            ));
        }
        PlanReader::new(log)
    }

    /// The plan called `name`, or an error that says where it may have gone.
    pub fn named(&'a self, name: &PlanName) -> Result<PlanLog<'a>> {
        match self.journal(name, Trust::Caches)? {
            Found::Plan(log) => Ok(log),
            Found::Nothing(_) => Err(self.no_such_plan(name)?),
        }
    }

    fn only_plan(&'a self) -> Result<PlanLog<'a>> {
        let mut open = Vec::new();
        let mut closed = Vec::new();
        // The outcome of opening the first plan in `open`. No other is kept, to save memory.
        let mut first_open = None;
        for name in self.names()? {
            match self.find(&name) {
                Ok(None) => {}
                Ok(Some(log)) if log.summary.state.is_closed() || log.is_archived_outside() => {
                    closed.push(name);
                }
                Ok(Some(log)) => {
                    first_open.get_or_insert(Ok(log));
                    open.push(name);
                }
                // A plan that cannot be read may be the open one, so no other can be assumed.
                Err(error) => {
                    self.store.check()?;
                    first_open.get_or_insert(Err(error));
                    open.push(name);
                }
            }
        }

        if let Some(only_open) = first_open {
            return if open.len() == 1 { only_open } else { Err(ambiguous(&open, "list")) };
        }
        match &closed[..] {
            [] => Err(self.no_plans()?),
            [name] => self.named(name),
            several => Err(ambiguous(several, "list --all")),
        }
    }

    /// The error for a checkout that has no plan, with the most useful hint.
    fn no_plans(&'a self) -> Result<Error> {
        let mut departed = None;
        let mut is_any_hand_kept = false;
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
        let hint = if is_any_hand_kept || self.has_folder_to_follow() {
            "Run `planlog import --dry-run` to see the folders that can be brought in.".into()
        } else if let Some(name) = departed {
            let rebuild = name.command("rebuild");
            format!(
                "Run `planlog new NAME`, or switch to a branch that has {name}. `{rebuild}` brings it back here."
            )
        } else {
            "For everyday work, write the tasks as Markdown checkboxes and run `planlog new NAME --from FILE`. \
             Where a mistake would be costly, `planlog new NAME --summary TEXT --steps N --risk FLAG` \
             has a spec reviewed first."
                .into()
        };
        Ok(Error::new(Code::NotFound, "there is no plan here", hint))
    }

    /// The error for a name that has no plan here. Its hint says where the plan may have gone.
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
        } else if self.is_hand_kept(name) || self.here.tool_folder(name).is_some() {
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

    fn has_folder_to_follow(&self) -> bool {
        let roots = self.here.roots.guests().iter();
        let folders = roots.flat_map(|root| subfolders(&self.here.root.join(root.path.as_str())));
        folders.flatten().any(|(_, folder)| registry::is_tools_plan(&folder))
    }

    /// Whether this checkout has a hand-kept folder of that name.
    pub fn is_hand_kept(&self, name: &PlanName) -> bool {
        self.here.folder(name).is_ok_and(|folder| hand_kept::workflow_of(folder.path()).is_some())
    }
}

/// The error for a command that could mean any of `names`. `listing` is the command that shows them.
fn ambiguous(names: &[PlanName], listing: &str) -> Error {
    let message = format!("there are several plans: {}", list_some(names, NAMES_IN_ERROR));
    let hint =
        format!("Name one with `-p NAME`, or set PLANLOG_PLAN. `planlog {listing}` shows them.");
    Error::new(Code::Ambiguous, message, hint)
}
