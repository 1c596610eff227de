//! What came of a plan: the files that its work changed, its checks and criteria, what agents did
//! unasked, and which decisions bear on which code.

use std::collections::{BTreeMap, BTreeSet};

use planlog_workflow::{ChangeAction, Delivered, Evidence, Label, Plan, RecordId, Unasked, Unit};
use serde::Serialize;

use super::Subject;
use super::track::{Text, Texts};
use crate::delivery::Delivery;

/// Only the events that stand at the end of the log count here.
#[derive(Default, Serialize)]
pub(super) struct Code {
    deliveries: Vec<DeliveryRow>,
    unasked: Vec<UnaskedRow>,
    /// One for each decision, in the order of the labels.
    scopes: Vec<Scope>,
}

/// An event that recorded some code, or the failure of a check.
#[derive(Serialize)]
struct DeliveryRow {
    n: usize,
    /// Absent for work outside any unit.
    unit: Option<Text>,
    /// The command of the check that counts after this event, and how it failed if it did.
    check: Option<(Text, Option<Text>)>,
    #[serde(flatten)]
    changes: Option<Changes>,
}

#[derive(Serialize)]
struct Changes {
    files: Vec<FileRow>,
    /// How many more files there were than the event had room for.
    unlisted: usize,
    /// The unit's files that it never made.
    missing: Vec<Text>,
    /// Whether git was asked, and no file had changed.
    nothing: bool,
}

#[derive(Serialize)]
struct FileRow {
    path: Text,
    /// Absent in an event of format 1.
    action: Option<ChangeAction>,
    added: usize,
    /// Whether the unit does not own the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    outside: bool,
}

#[derive(Serialize)]
struct UnaskedRow {
    n: usize,
    deed: Text,
    finding: Option<Label>,
    reason: Option<Text>,
}

/// The code that a decision bears on, by the rule that `why` has.
#[derive(Serialize)]
struct Scope {
    label: Label,
    /// Whether it is about the plan as a whole.
    general: bool,
    /// The units that it belongs to or names.
    units: Vec<Text>,
    /// The changed files that it names.
    files: Vec<Text>,
}

impl Code {
    pub(super) fn of(Subject { plan, events, .. }: &Subject, texts: &mut Texts) -> Self {
        let mut code = Self::default();
        let mut paths = BTreeSet::new();
        for Delivery { index, unit, evidence, check } in Delivery::all(&Delivered::of(plan, events))
        {
            if evidence.is_none() && check.is_none() {
                continue;
            }
            paths.extend(evidence.iter().flat_map(Evidence::paths).cloned());
            code.deliveries.push(DeliveryRow {
                n: index + 1,
                unit: texts.add_optional(unit),
                check: check
                    .map(|run| (texts.add(&run.command), texts.add_optional(run.failure.as_ref()))),
                changes: evidence.map(|evidence| Changes::of(&evidence, texts)),
            });
        }
        let label = |id: RecordId| plan.findings.get_index_of(&id).map(Label::finding);
        for Unasked { event, deed, finding, reason, .. } in Unasked::all(plan, events) {
            code.unasked.push(UnaskedRow {
                n: event + 1,
                deed: texts.add(&deed),
                finding: finding.and_then(label),
                reason: texts.add_optional(reason),
            });
        }
        code.scopes = scopes(plan, paths, texts);
        code
    }
}

impl Changes {
    fn of(evidence: &Evidence, texts: &mut Texts) -> Self {
        let mut by_path: BTreeMap<_, _> = evidence.files.iter().map(|path| (path, None)).collect();
        by_path.extend(evidence.changes.iter().map(|change| (&change.path, Some(change))));
        let outside: BTreeSet<_> = evidence.outside.iter().collect();
        let mut files = Vec::new();
        for (path, change) in by_path {
            files.push(FileRow {
                path: texts.add(path),
                action: change.map(|change| change.action),
                added: change.map_or(0, |change| change.added),
                outside: outside.contains(path),
            });
        }
        Self {
            files,
            unlisted: evidence.unlisted,
            missing: texts.add_all(&evidence.missing),
            nothing: evidence.changed_nothing,
        }
    }
}

fn scopes(plan: &Plan, paths: BTreeSet<String>, texts: &mut Texts) -> Vec<Scope> {
    let owner_of = |files| Unit { files, ..Unit::default() };
    let files: Vec<_> = paths.into_iter().map(|path| owner_of(vec![path])).collect();
    let all_units = plan.spec.units();
    let every_path = all_units.iter().chain(&files).flat_map(|unit| unit.files.clone());
    let owner_of_all = owner_of(every_path.collect());
    let mut scopes = Vec::new();
    for (label, decision) in plan.labelled_decisions() {
        let words = decision.choice.to_string();
        // Most decisions name no file and no unit, and asking each unit about each would be slow.
        let names_a_file = owner_of_all.is_named_in(&words);
        let is_named =
            |unit: &&Unit| (names_a_file || words.contains(&unit.id)) && unit.is_named_in(&words);
        let named_units = all_units.iter().filter(is_named).map(|unit| &unit.id);
        let units: BTreeSet<_> = named_units.chain(&decision.units).collect();
        let named_files = files.iter().filter(|file| names_a_file && file.is_named_in(&words));
        scopes.push(Scope {
            label,
            general: units.is_empty(),
            units: texts.add_all(units),
            files: texts.add_all(named_files.flat_map(|file| &file.files)),
        });
    }
    scopes
}
