//! Which documents are recorded, and when a change to the spec is an amendment.

use super::{Proposal, approvals, lookup};
use crate::event::{Action, Saved, WrittenDecision};
use crate::model::{Choice, DocName, Documents, SpecReading};
use crate::refusal::{Code, Refusal};
use crate::seam::{Command, Decided, Facts, Reads};
use crate::state::Plan;
use crate::words::list_some;

/// The amendment that any write records first, if the settled spec has been edited.
///
/// A return to an earlier version is left for `save`: it is as likely to be a checkout as a choice.
/// So is a change that would end an approval.
pub fn amendment(plan: &Plan, command: &Command, facts: &Facts) -> Option<Proposal> {
    let leaves_files_alone =
        matches!(command, Command::Undo | Command::Redo | Command::Seal { .. });
    if leaves_files_alone || command.reads(plan) == Reads::All || plan.position.is_contested() {
        return None;
    }
    let (name, draft) = facts.spec(plan).filter(|(name, _)| !approvals::guards(plan, name))?;
    let amendment = amended_spec(plan, facts)?;
    let documents = Documents::from([(name.clone(), draft.version)]);
    let saved = Saved {
        documents,
        amendment: Some(amendment),
        decisions: decisions(plan, facts),
        ..Saved::default()
    };
    let proposal = Proposal { action: Action::Saved(Box::new(saved)), causes: Vec::new() };
    (!plan.spec.versions.contains(&draft.version.text)).then_some(proposal)
}

pub(crate) fn save(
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
    let is_spec = |name: &&DocName| plan.position.spec_files().contains(name);
    let versions = plan.spec.versions.len() + documents.keys().filter(is_spec).count();
    let spec = &plan.position.spec_file;
    let unmet: Vec<_> =
        fixes.iter().copied().filter(|id| plan.findings[id].spec_versions == versions).collect();
    if !unmet.is_empty() {
        let labels = list_some(plan.labels(&unmet), 10);
        let hint = format!(
            "Edit {spec} and run this again. If no change is needed, run \
                    `planlog finding resolve LABEL --as accepted --note TEXT`."
        );
        return Err(Code::NotReady.because(format!("{spec} has not changed since {labels}"), hint));
    }
    let amendment = amended_spec(plan, facts);
    let is_needed =
        !documents.is_empty() || !fixes.is_empty() || !forgotten.is_empty() || amendment.is_some();
    let gates = approvals::lapsed(&plan.position, &documents);
    let decisions = if plan.position.is_specified() { decisions(plan, facts) } else { Vec::new() };
    let saved = Saved { documents, amendment, fixes, forgotten, decisions, gates, note };
    Ok(is_needed.then(|| Action::Saved(Box::new(saved))))
}

/// The decisions in the documents that are new, or differ from the last on their topic.
pub(crate) fn decisions(plan: &Plan, facts: &Facts) -> Vec<WrittenDecision> {
    let written = facts.documents.values().flatten().flat_map(|draft| &draft.decisions);
    let take = |choice: &Choice| {
        let mut earlier =
            plan.decisions.iter().filter(|(_, made)| made.choice.topic == choice.topic);
        let is_known = earlier.clone().any(|(_, made)| made.choice.chosen == choice.chosen);
        let supersedes = earlier.rfind(|(_, made)| made.superseded_by.is_none()).map(|(id, _)| *id);
        (!is_known).then(|| WrittenDecision { choice: choice.clone(), supersedes })
    };
    written.filter_map(take).collect()
}

/// The reading of a spec that is settled and has changed.
fn amended_spec(plan: &Plan, facts: &Facts) -> Option<SpecReading> {
    let (_, draft) = facts.spec(plan)?;
    let settled = plan.spec.settled.filter(|_| plan.position.is_specified())?;
    draft.spec.clone().filter(|_| draft.version.text != settled.text)
}

/// Every document that was read and differs from its recorded version.
pub(crate) fn changed(plan: &Plan, facts: &Facts) -> Decided<Documents> {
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
pub(crate) fn spec_is_recorded(plan: &Plan, facts: &Facts) -> Decided<()> {
    let spec = &plan.position.spec_file;
    if let Some(Err(refusal)) = facts.documents.get(spec) {
        return Err(refusal.clone());
    }
    if amended_spec(plan, facts).is_none() {
        return Ok(());
    }
    let hint = format!(
        "Run `planlog save` to record that, or `planlog restore {spec}` to get the \
                recorded version back."
    );
    Err(Code::NotReady.because(format!("{spec} has gone back to an earlier version"), hint))
}
