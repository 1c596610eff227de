//! Reads what a reply's JSON says of earlier findings, and of success criteria.

use planlog_workflow::{Attainment, Standing, Stated, clip};
use serde_json::Value;

use crate::findings::{MAX_ALIAS_CHARS, MAX_FINDING_CHARS};
use crate::json::{self, Entry, Object};
use crate::text::{Phrase, Scale, clauses, split_at_digit, split_while};

/// The keys under which a verifier may list the criteria.
pub const CRITERIA_KEYS: &[&str] = &["criteria", "success_criteria"];
/// The keys under which a reply may rule on earlier findings.
pub const EARLIER_KEYS: &[&str] = &["earlier", "earlier_findings"];

const STANDINGS: Scale<Standing> = Scale {
    good: &[
        (Standing::Fixed, &["fixed", "resolved", "addressed"]),
        (Standing::Invalid, &["invalid"]),
    ],
    bad: &[(Standing::Open, &["open", "unfixed", "unresolved"])],
    hedged: Standing::Open,
    cleared: None,
};
const ATTAINMENTS: Scale<Attainment> = Scale {
    good: &[(Attainment::Met, &["met", "pass", "passed", "true", "yes"])],
    bad: &[
        (Attainment::Unknown, &["unknown", "unverified", "unclear"]),
        (Attainment::Unmet, &["unmet", "fail", "fails", "failed", "false"]),
    ],
    hedged: Attainment::Unmet,
    cleared: None,
};

pub fn of_earlier_findings(reply: &Object) -> Vec<Stated<Standing>> {
    let entries = json::all(reply, EARLIER_KEYS).flat_map(json::entries);
    entries.filter_map(|entry| read(entry, "F", &STANDINGS)).collect()
}

pub fn of_criteria(reply: &Object) -> Vec<Stated<Attainment>> {
    let entries = json::all(reply, CRITERIA_KEYS).flat_map(json::entries);
    entries.filter_map(|entry| read(entry, "SC", &ATTAINMENTS)).collect()
}

/// An entry that is still the form's own is left out. A judgement in unknown words counts as the
/// mildest bad answer. `prefix` is what the prompt's names have before their numbers.
fn read<T: Copy + PartialEq>(entry: Entry, prefix: &str, scale: &Scale<T>) -> Option<Stated<T>> {
    let item = entry.value.as_object()?;
    let values = json::all(item, &["result", "status", "met"]).filter_map(json::text_or_flag);
    let filled = values.filter(|value| !scale.is_unfilled(value));
    let judgement =
        scale.worst(filled.map(|value| scale.read(&value).unwrap_or(scale.bad[0].0)))?;
    let name = json::read_first(item, &["label", "id", "criterion", "finding"], json::text);
    let name = entry.key.or(name.as_deref()).unwrap_or_default();
    let evidence = json::get(item, &["evidence"]).map(evidence).unwrap_or_default();
    Some(Stated {
        name: clip(&bare_name(name, prefix), MAX_ALIAS_CHARS),
        judgement,
        evidence: clip(&evidence, MAX_FINDING_CHARS),
    })
}

/// `SC1` for `1`, `sc-1` or `SC1: Tokens expire`. A name of another form only loses its remark.
fn bare_name(name: &str, prefix: &str) -> String {
    let (letters, rest) = split_at_digit(name);
    let (number, after) = split_while(rest, |c| c.is_ascii_digit());
    let has_prefix = Phrase::of(letters).is_any(&["", &prefix.to_lowercase()]);
    if has_prefix && !number.is_empty() && !after.starts_with(char::is_alphanumeric) {
        return format!("{prefix}{number}");
    }
    clauses(name).first().map_or(name, |clause| clause.trim()).into()
}

/// The evidence in a text, a list or an object. A form's `…` and its like are none.
fn evidence(value: &Value) -> String {
    if let Some(text) = json::text_or_flag(value) {
        let is_blank = Phrase::of(&text).is_any(&["", "none", "n a", "todo", "tbd"]);
        return if is_blank { String::new() } else { text };
    }
    let mut parts = Vec::new();
    for Entry { key, value } in json::entries(value) {
        let part = evidence(value);
        if !part.is_empty() {
            parts.push(key.map(|key| format!("{key}: ")).unwrap_or_default() + &part);
        }
    }
    parts.join("; ")
}
