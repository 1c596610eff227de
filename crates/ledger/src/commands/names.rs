//! Whether a new plan may take a name, and which name to offer if it may not.

use planlog_workflow::Code;

use crate::error::{Error, Result};
use crate::log::{Journal, LEDGER, PlanLog, Session, Trust};
use crate::name::PlanName;

impl<'a> Session<'a> {
    /// The empty journal in which a new plan of this name begins. It fails if the name is not free
    /// in this checkout.
    pub(super) fn free_journal(&'a self, name: &PlanName) -> Result<Journal<'a>> {
        let journal = self.own_journal(name, Trust::Nothing)?.into_journal();
        check_can_begin(&journal)?;
        self.check_name_is_free(name)?;
        Ok(journal)
    }

    /// The first free name of `NAME-SUFFIX`, `NAME-SUFFIX-2`, `NAME-SUFFIX-3` and so on. With an
    /// empty suffix they are `NAME-2`, `NAME-3` and so on.
    pub(super) fn free_name(&self, name: &PlanName, suffix: &str) -> Result<PlanName> {
        let taken = self.names()?;
        if !suffix.is_empty() {
            let candidate = name.with_suffix(suffix);
            if !taken.contains(&candidate) {
                return Ok(candidate);
            }
        }
        let mut number = 2;
        loop {
            let candidate = name.with_suffix(format!("{suffix}-{number}").trim_start_matches('-'));
            if !taken.contains(&candidate) {
                return Ok(candidate);
            }
            number += 1;
        }
    }

    /// The refusal for a new plan whose name a closed plan has.
    pub(super) fn name_is_taken(&self, old: &PlanLog) -> Error {
        let name = old.name();
        let other = match self.free_name(name, "") {
            Ok(other) => other.quoted(),
            Err(_) => "NAME".into(),
        };
        let hint = format!(
            "Run `planlog new {other}` for a second plan, `{}` to see this one, or `planlog new {} --archive` to archive it and start again.",
            name.command("status"),
            name.quoted(),
        );
        Error::new(Code::Exists, format!("{name} exists and is {}", old.summary.state), hint)
    }

    fn check_name_is_free(&self, name: &PlanName) -> Result<()> {
        if self.is_hand_kept(name) {
            let message = format!("{name} is a hand-kept folder with no ledger yet");
            let hint =
                format!("Run `{}` to bring it in, or choose another name.", name.command("import"));
            return Err(Error::new(Code::Exists, message, hint));
        }
        let lower_case = name.as_str().to_lowercase();
        for other in self.here.folder_names()? {
            if other != name.as_str() && other.to_lowercase() == lower_case {
                let message =
                    format!("{name} and {other} would be one folder on macOS and Windows");
                let hint = "Choose a name that differs by more than letter case.";
                return Err(Error::new(Code::Exists, message, hint));
            }
        }
        Ok(())
    }
}

/// Refuses a new log where it would mix with, or hide, a history that can still be recovered. A
/// journal that was deleted whole is no obstacle, and only gets a notice.
pub(super) fn check_can_begin(journal: &Journal) -> Result<()> {
    let name = &journal.site.name;
    if let Some(hint) = journal.outside_sparse_checkout()? {
        let message = format!("git tracks a plan named {name}");
        return Err(Error::new(Code::Exists, message, hint + " Or choose another name."));
    }
    let Some(trouble) = journal.trouble().first() else { return Ok(()) };
    if journal.site.files.has(LEDGER)? {
        return Err(trouble.error(journal));
    }
    journal.session.env.notice(format!(
        "The journal of an earlier {name} was deleted, and is let go. `planlog audit` still lists that plan."
    ));
    Ok(())
}
