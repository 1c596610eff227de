//! Which documents are recorded, and when a change to the spec is an amendment.

use super::{Proposal, approvals, causes, lookup};
use crate::event::{Action, Saved, WrittenDecision};
use crate::model::{Choice, DocName, Documents, RecordId, SpecReading, Version};
use crate::refusal::Code;
use crate::seam::{Command, Decided, Facts, Reads};
use crate::state::Plan;
use crate::words::list_some;

/// What any write records before its own event, if the settled spec has been edited.
pub fn edits(plan: &Plan, command: &Command, facts: &Facts) -> Vec<Proposal> {
    let leaves_files_alone =
        matches!(command, Command::Undo | Command::Redo | Command::Seal { .. });
    if leaves_files_alone || plan.position.is_contested() {
        return Vec::new();
    }
    let Some(actions) = plan.position.flow.rules().edits(plan, command, facts) else {
        return amendment(plan, command, facts).into_iter().collect();
    };
    actions
        .into_iter()
        .map(|action| Proposal { causes: causes::of(plan, &action), action })
        .collect()
}

/// A return to an earlier version is left for `save`: it is as likely to be a checkout as a choice.
/// So is a change that would end an approval.
fn amendment(plan: &Plan, command: &Command, facts: &Facts) -> Option<Proposal> {
    if command.reads(plan) == Reads::All {
        return None;
    }
    let (name, spec) = facts.spec(plan)?;
    if approvals::is_guarded(plan, name) {
        return None;
    }
    let reading = amended_spec(plan, facts)?;
    if plan.spec.versions.contains(&spec.version.text) {
        return None;
    }
    let saved = Saved {
        documents: Documents::from([(name.clone(), spec.version)]),
        amendment: Some(reading),
        decisions: new_decisions(plan, facts),
        ..Saved::default()
    };
    Some(Proposal { action: Action::Saved(Box::new(saved)), causes: Vec::new() })
}

/// Records the changed documents, or nothing if there is nothing to record.
pub(super) fn save(
    plan: &Plan,
    facts: &Facts,
    fixes: &[String],
    forgotten: Vec<DocName>,
    note: Option<String>,
) -> Decided<Option<Action>> {
    for name in &forgotten {
        check_may_forget(plan, facts, name)?;
    }
    let documents = changed(plan, facts)?;
    let fixes = lookup::findings(plan, fixes)?;
    check_spec_changed_since(plan, &fixes, &documents)?;
    let amendment = amended_spec(plan, facts);
    // A checklist's edit has been recorded just before, by an event that has no place for a note.
    let explains_edit = note.is_some() && plan.position.is_task_list();
    let is_unchanged = documents.is_empty() && forgotten.is_empty() && amendment.is_none();
    if is_unchanged && fixes.is_empty() && !explains_edit {
        return Ok(None);
    }
    let gates = approvals::lapsed(&plan.position, &documents);
    let decisions =
        if plan.position.is_specified() { new_decisions(plan, facts) } else { Vec::new() };
    let saved = Saved { documents, amendment, fixes, forgotten, decisions, gates, note };
    Ok(Some(Action::Saved(Box::new(saved))))
}

fn check_may_forget(plan: &Plan, facts: &Facts, name: &DocName) -> Decided<()> {
    let problem = if plan.document(name.as_str()).is_none() {
        "is not recorded"
    } else if plan.position.stages.iter().any(|stage| stage.def.documents.contains(name)) {
        "belongs to a stage"
    } else if facts.documents.contains_key(name) {
        "is still in the plan's folder"
    } else {
        return Ok(());
    };
    let hint = "`--forget` is for a file of your own that you have moved out of the folder.";
    Err(Code::Invalid.because(format!("{name} {problem}"), hint))
}

/// Refuses to call findings fixed unless the spec has a version that is newer than they are.
/// `documents` are about to be recorded, and count.
fn check_spec_changed_since(plan: &Plan, fixes: &[RecordId], documents: &Documents) -> Decided<()> {
    let spec_files = plan.position.spec_files();
    let new_versions = documents.keys().filter(|name| spec_files.contains(name)).count();
    let versions = plan.spec.versions.len() + new_versions;
    let unfixed: Vec<_> =
        fixes.iter().copied().filter(|id| plan.findings[id].spec_versions == versions).collect();
    if unfixed.is_empty() {
        return Ok(());
    }
    let spec = &plan.position.spec_file;
    let labels = list_some(plan.labels(&unfixed), 10);
    let hint = format!(
        "Edit {spec} and run this again. If no change is needed, run \
         `planlog finding resolve LABEL --as accepted --note TEXT`."
    );
    Err(Code::NotReady.because(format!("{spec} has not changed since {labels}"), hint))
}

/// The decisions in the documents that the plan has never made. Each supersedes the last standing
/// decision on its topic.
pub(crate) fn new_decisions(plan: &Plan, facts: &Facts) -> Vec<WrittenDecision> {
    let mut new = Vec::<WrittenDecision>::new();
    for choice in facts.readable().flat_map(|document| &document.decisions) {
        let made = plan.decisions.values().map(|made| &made.choice);
        if made.chain(new.iter().map(|new| &new.choice)).any(|made| is_same(made, choice)) {
            continue;
        }
        let mut on_topic =
            plan.decisions.iter().filter(|(_, made)| made.choice.topic == choice.topic);
        let standing = on_topic.rfind(|(_, made)| made.superseded_by.is_none());
        new.push(WrittenDecision {
            choice: choice.clone(),
            supersedes: standing.map(|(id, _)| *id),
        });
    }
    new
}

/// A decision whose heading was reworded is known by its reason.
fn is_same(made: &Choice, written: &Choice) -> bool {
    let has_same_reason = !made.reason.is_empty() && made.reason == written.reason;
    made.chosen == written.chosen && (made.topic == written.topic || has_same_reason)
}

/// The reading of a spec that is settled and has changed.
fn amended_spec(plan: &Plan, facts: &Facts) -> Option<SpecReading> {
    let (_, spec) = facts.spec(plan)?;
    if spec.version.text == settled_spec(plan)?.text {
        return None;
    }
    spec.spec.clone()
}

/// The settled version of the spec, unless the plan has gone back to write the spec again.
pub(super) fn settled_spec(plan: &Plan) -> Option<Version> {
    if plan.position.is_specified() { plan.spec.settled } else { None }
}

/// Every document that was read and differs from its recorded version.
pub(crate) fn changed(plan: &Plan, facts: &Facts) -> Decided<Documents> {
    if let Some(refusal) = facts.documents.values().find_map(|document| document.as_ref().err()) {
        return Err(refusal.clone());
    }
    Ok(changed_and_readable(plan, facts))
}

/// As [`changed`], but a document that cannot be recorded is passed over.
pub(crate) fn changed_and_readable(plan: &Plan, facts: &Facts) -> Documents {
    let mut documents = Documents::new();
    for (name, document) in &facts.documents {
        let Ok(document) = document else { continue };
        let differs = match plan.document(name.as_str()) {
            Some(recorded) => {
                recorded.text != document.version.text
                    || recorded.private != document.version.private
            }
            None => !document.blank,
        };
        if differs {
            documents.insert(name.clone(), document.version);
        }
    }
    documents
}

/// Refuses to move on while the settled spec on disk is not the recorded one, since the next
/// stage would work from a text that the log does not have.
pub(super) fn check_spec_is_recorded(plan: &Plan, facts: &Facts) -> Decided<()> {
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
