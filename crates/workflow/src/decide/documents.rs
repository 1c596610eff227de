//! Which documents are recorded, and when a change to the spec is an amendment.

use super::{Decided, Proposal, lookup};
use crate::*;

/// The amendment that any write records first, if the settled spec has been edited.
///
/// A return to an earlier version is left for `save`: it is as likely to be a checkout as a choice.
pub fn amendment(plan: &Plan, command: &Command, facts: &Facts) -> Option<Proposal> {
    let leaves_files_alone =
        matches!(command, Command::Undo | Command::Redo | Command::Seal { .. });
    if leaves_files_alone || command.reads(plan) == Reads::All || plan.position.is_contested() {
        return None;
    }
    let (name, draft) = facts.documents.get_key_value(DocName::SPEC)?;
    let draft = draft.as_ref().ok()?;
    let amendment = amended_spec(plan, facts)?;
    let documents = Documents::from([(name.clone(), draft.version)]);
    let saved = Saved { documents, amendment: Some(amendment), ..Saved::default() };
    let proposal = Proposal { action: Action::Saved(Box::new(saved)), causes: Vec::new() };
    (!plan.spec.versions.contains(&draft.version.text)).then_some(proposal)
}

pub(super) fn save(
    plan: &Plan,
    facts: &Facts,
    fixes: &[String],
    forgotten: Vec<DocName>,
    note: Option<String>,
) -> Decided<Option<Action>> {
    for name in &forgotten {
        let is_staged = plan.position.stages.iter().any(|stage| stage.def.documents.contains(name));
        let problem = match plan.document(name.as_str()) {
            None => "is not recorded",
            Some(_) if is_staged => "belongs to a stage",
            Some(_) if facts.documents.contains_key(name) => "is still in the plan's folder",
            Some(_) => continue,
        };
        let hint = "`--forget` is for a file of your own that you have moved out of the folder.";
        return Err(Code::Invalid.because(format!("{name} {problem}"), hint));
    }
    let documents = changed(plan, facts)?;
    let fixes = lookup::findings(plan, fixes)?;
    let versions = plan.spec.versions.len() + usize::from(documents.contains_key(DocName::SPEC));
    let unmet: Vec<_> =
        fixes.iter().copied().filter(|id| plan.findings[id].spec_versions == versions).collect();
    if !unmet.is_empty() {
        let labels = list_some(plan.labels(&unmet), 10);
        let hint = "Edit spec.md and run this again. If no change is needed, run \
                    `planlog finding resolve LABEL --as accepted --note TEXT`.";
        return Err(Code::NotReady.because(format!("spec.md has not changed since {labels}"), hint));
    }
    let amendment = amended_spec(plan, facts);
    let is_needed =
        !documents.is_empty() || !fixes.is_empty() || !forgotten.is_empty() || amendment.is_some();
    Ok(is_needed
        .then(|| Action::Saved(Box::new(Saved { documents, amendment, fixes, forgotten, note }))))
}

/// The reading of a spec that is settled and has changed.
fn amended_spec(plan: &Plan, facts: &Facts) -> Option<SpecReading> {
    let draft = facts.draft(DocName::SPEC)?;
    let settled = plan.spec.settled.filter(|_| plan.position.is_specified())?;
    draft.spec.clone().filter(|_| draft.version.text != settled.text)
}

/// Every document that was read and differs from its recorded version.
pub(super) fn changed(plan: &Plan, facts: &Facts) -> Decided<Documents> {
    let mut documents = Documents::new();
    for (name, draft) in &facts.documents {
        let draft = draft.as_ref().map_err(Refusal::clone)?;
        let differs = match plan.document(name.as_str()) {
            Some(known) => {
                (known.text, known.private) != (draft.version.text, draft.version.private)
            }
            None => !draft.blank,
        };
        if differs {
            documents.insert(name.clone(), draft.version);
        }
    }
    Ok(documents)
}

/// Refuses to move on while the settled spec on disk is not the recorded one, since the next
/// stage would work from a text that the log does not have.
pub(super) fn spec_is_recorded(plan: &Plan, facts: &Facts) -> Decided<()> {
    if let Some(Err(refusal)) = facts.documents.get(DocName::SPEC) {
        return Err(refusal.clone());
    }
    if amended_spec(plan, facts).is_none() {
        return Ok(());
    }
    let hint = "Run `planlog save` to record that, or `planlog restore spec.md` to get the \
                recorded version back.";
    Err(Code::NotReady.because("spec.md has gone back to an earlier version", hint))
}

impl Facts {
    pub(super) fn draft(&self, name: &str) -> Option<&Draft> {
        self.documents.get(name)?.as_ref().ok()
    }
}
