//! `restore`: puts one file back as the log has it.

use planlog_store::Access;
use planlog_workflow::Code;

use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, Target};

impl Ledger {
    /// Puts back a file as the log has it, and says whether that changed it.
    pub fn restore(&self, target: &Target, file: &str) -> Result<(PlanName, bool)> {
        self.session(Access::Write, |session| {
            let mut reader = session.select(target.plan.as_ref())?;
            let changed = restore(&mut reader, target, file).map_err(|e| e.about(reader.name()))?;
            Ok((reader.name().clone(), changed))
        })
    }
}

fn restore(
    PlanReader { log, folder }: &mut PlanReader,
    target: &Target,
    file: &str,
) -> Result<bool> {
    log.check_writable()?;
    log.journal.warn();
    let now = log.load()?;
    let projection = folder.table.projection(file);
    let bytes = match &target.at {
        None => folder.expected(log, &now, file)?,
        Some(_) if projection.is_some_and(|it| !it.is_region()) => {
            let message = format!("{file} is generated, so it always shows the plan as it is now");
            let hint = format!("`planlog cat {file} --at REF` shows an earlier one.");
            return Err(Error::new(Code::Invalid, message, hint));
        }
        Some(at) => {
            // Only the author's part of a shared file goes back, so the rest is of the plan now.
            let mut mixed = now.clone();
            let then = planlog_workflow::Plan::replay(&at.cut(log.events()?.to_vec())?);
            mixed.documents = then.map(|then| then.documents).unwrap_or_default();
            let bytes = folder.expected(log, &mixed, file)?;
            if mixed.document(file).map(|it| it.text) != now.document(file).map(|it| it.text) {
                let save = log.name().command("save");
                log.session().env.notice(format!(
                    "That is an earlier version. Run `{save}` to record the return to it."
                ));
            }
            bytes
        }
    };
    match folder.files.read(file)? {
        Some(actual) if actual == bytes => return Ok(false),
        Some(actual) if !now.has_recorded(&actual) => folder.keep(log, file, &actual)?,
        _ => {}
    }
    folder.files.write(file, &bytes)?;
    Ok(true)
}
