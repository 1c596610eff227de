//! Reads what a reply's JSON says of earlier findings, and of success criteria.

use planlog_workflow::{Attainment, Standing, Stated, clip};
use serde_json::Value;

use super::forms::read_word;
use crate::findings::{MAX_ALIAS_CHARS, MAX_FINDING_CHARS};
use crate::json::{self, Object};

/// The keys under which a verifier may list the criteria.
pub const CRITERIA_KEYS: &[&str] = &["criteria", "success_criteria"];

/// The words for each judgement. Where one phrase begins another, the longer comes first.
const STANDINGS: &[(Standing, &[&str])] = &[
    (Standing::Open, &["open", "still open", "not fixed", "unfixed", "unresolved", "partially"]),
    (Standing::Fixed, &["fixed", "resolved", "addressed"]),
    (Standing::Invalid, &["invalid"]),
];
const ATTAINMENTS: &[(Attainment, &[&str])] = &[
    (Attainment::Unmet, &["unmet", "not met", "partially", "partial", "fail", "failed", "false"]),
    (Attainment::Met, &["met", "pass", "passed", "true"]),
    (Attainment::Unknown, &["unknown", "unverified", "unclear"]),
];

pub fn of_earlier_findings(reply: &Object) -> Vec<Stated<Standing>> {
    read_all(reply, &["earlier", "earlier_findings"], STANDINGS)
}

pub fn of_criteria(reply: &Object) -> Vec<Stated<Attainment>> {
    read_all(reply, CRITERIA_KEYS, ATTAINMENTS)
}

/// An item that names nothing, or whose judgement is not among `words`, is left out. The rules then
/// treat its subject as one on which the reply is silent.
fn read_all<T: Copy>(reply: &Object, keys: &[&str], words: &[(T, &[&str])]) -> Vec<Stated<T>> {
    let items = json::all(reply, keys).filter_map(Value::as_array).flatten();
    items.filter_map(|item| read_one(item.as_object()?, words)).collect()
}

fn read_one<T: Copy>(item: &Object, words: &[(T, &[&str])]) -> Option<Stated<T>> {
    let name = json::read_first(item, &["label", "id"], json::text)?;
    let judgement = read_word(item, &["result", "status", "met"], |word| word.look_up(words))?;
    let evidence = json::all(item, &["evidence"]).flat_map(json::texts).collect::<Vec<_>>();
    Some(Stated {
        name: clip(&name, MAX_ALIAS_CHARS),
        judgement,
        evidence: clip(&evidence.join("; "), MAX_FINDING_CHARS),
    })
}
