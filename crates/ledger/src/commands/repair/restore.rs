//! `restore`: puts one file back as the log has it.

use planlog_store::Access;
use planlog_workflow::{Code, Plan};

use crate::error::{Error, Result};
use crate::log::Reference;
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader, Target};

impl Ledger {
    /// Writes `file`, named from the plan's folder, as the log has it at the target's moment. Bytes
    /// that it replaces, and that were never recorded, are kept in the store's `salvage` folder. No
    /// event is stored.
    ///
    /// It returns the plan's name, and whether the file changed. A file that is wholly generated
    /// can only be restored to the present.
    pub fn restore(&self, target: &Target, file: &str) -> Result<(PlanName, bool)> {
        self.session(Access::Write, |session| {
            let mut reader = session.select(target.plan.as_ref())?;
            let changed = restore(&mut reader, target.at.as_ref(), file)
                .map_err(|error| error.about(reader.name()))?;
            Ok((reader.name().clone(), changed))
        })
    }
}

fn restore(reader: &mut PlanReader, at: Option<&Reference>, file: &str) -> Result<bool> {
    reader.log.check_writable()?;
    reader.log.journal.warn();
    let plan = reader.log.load()?;
    let bytes = match at {
        None => reader.folder.expected(&reader.log, &plan, file)?,
        Some(at) => earlier_version(reader, &plan, at, file)?,
    };
    if let Some(actual) = reader.folder.files.read(file)? {
        if actual == bytes {
            return Ok(false);
        }
        if !plan.has_recorded(&actual) {
            reader.folder.salvage(&reader.log, file, &actual)?;
        }
    }
    reader.folder.files.write(file, &bytes)?;
    Ok(true)
}

/// The file with its author's text as it was at `at`. A generated region in it shows `plan`, which
/// is the plan as it is now.
fn earlier_version(
    reader: &PlanReader,
    plan: &Plan,
    at: &Reference,
    file: &str,
) -> Result<Vec<u8>> {
    let PlanReader { log, folder } = reader;
    if folder.table.projection(file).is_some_and(|projection| !projection.is_region()) {
        let message = format!("{file} is generated, so it always shows the plan as it is now");
        let hint = format!("`planlog cat {file} --at REF` shows an earlier one.");
        return Err(Error::new(Code::Invalid, message, hint));
    }
    let earlier = Plan::replay(&at.cut(log.events()?.to_vec())?);
    let is_list = plan.position.is_task_list() && file == plan.position.spec_file.as_str();
    let with_earlier_documents = match earlier {
        // A list's boxes are not in its recorded text, but come from the state of that time.
        Some(earlier) if is_list => earlier,
        _ => Plan {
            documents: earlier.map(|plan| plan.documents).unwrap_or_default(),
            ..plan.clone()
        },
    };
    let bytes = folder.expected(log, &with_earlier_documents, file)?;
    let text_hash = |plan: &Plan| plan.document(file).map(|version| version.text);
    let has_other_boxes = is_list && bytes != folder.expected(log, plan, file)?;
    if has_other_boxes || text_hash(&with_earlier_documents) != text_hash(plan) {
        let save = log.name().command("save");
        log.session().env.notice(format!(
            "That is an earlier version. Run `{save}` to record the return to it."
        ));
    }
    Ok(bytes)
}
