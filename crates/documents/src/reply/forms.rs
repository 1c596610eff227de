//! Reads the JSON forms of a reply: debate, edge cases, pre-mortem, a panel's review and a verifier's.

use std::collections::HashSet;

use planlog_workflow::{
    Addressed, Convergence, Coverage, FindingReport, Likelihood, Reply, ReplyForm, Ruling,
    Severity, Standing, Stated, clip,
};
use serde_json::Value;

use super::judgements::{self, CRITERIA_KEYS, EARLIER_KEYS};
use super::verdicts;
use crate::findings::{MAX_ALIAS_CHARS, MAX_FINDING_CHARS, marks, says_nothing_found, severity};
use crate::json::{self, Object, has_key};
use crate::text::{Phrase, says_none};

/// The keys under which a reply may list its findings.
pub const LIST_KEYS: &[&str] = &["findings", "edge_cases", "failures", "failure_modes", "issues"];
const TEXT_KEYS: &[&str] = &[
    "finding",
    "edge_case",
    "boundary",
    "failure",
    "failure_mode",
    "description",
    "summary",
    "title",
    "scenario",
    "issue",
    "problem",
    "concern",
    "text",
];
/// The keys that can only be meant for a coverage, so that another value under one is an error.
const PLAIN_COVERAGE_KEYS: &[&str] = &["coverage", "status", "classification"];
const COVERAGE_KEYS: &[&str] =
    &["coverage", "status", "classification", "new_or_covered", "novelty", "type", "tag"];
const ARCHITECTURAL_KEYS: &[&str] = &[
    "architectural_change",
    "architectural",
    "implies_architectural_change",
    "architecture_change",
    "requires_architectural_change",
    "needs_architectural_change",
    "is_architectural",
    "is_architectural_change",
    "implies_architecture_change",
    "arch_change",
];

/// The reply in `value`, or what is wrong with it. `None` if `value` is not meant as a reply.
pub fn read(value: &Value) -> Option<Result<Reply, String>> {
    match value {
        Value::Array(items) if items.first().and_then(text_of).is_some() => {
            Some(read_list(items, None, true))
        }
        Value::Array(items) => items.iter().rev().find_map(read),
        _ => envelope(value).map(read_envelope),
    }
}

/// Decodes the lists and findings in `value` that are JSON inside a string.
pub fn decode_strings(value: &mut Value) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                let holds_list = [LIST_KEYS, CRITERIA_KEYS, EARLIER_KEYS]
                    .concat()
                    .iter()
                    .any(|name| json::same_key(key, name));
                if holds_list || member.is_object() {
                    decode_strings(member);
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(decode_strings),
        Value::String(text) => {
            if let Ok(mut inner @ (Value::Array(_) | Value::Object(_))) = serde_json::from_str(text)
            {
                decode_strings(&mut inner);
                *value = inner;
            }
        }
        _ => {}
    }
}

/// The reply inside `text`, if all of that is one JSON string, or a tool's object around one.
pub fn unwrapped(text: &str) -> Option<String> {
    const WRAPPERS: &[&str] = &["result", "response", "review", "output", "content", "text"];
    let value = serde_json::from_str(text).ok()?;
    match &value {
        Value::String(inner) => Some(inner.clone()),
        Value::Object(object) if envelope(&value).is_none() && severity_of(object).is_none() => {
            json::read_first(object, WRAPPERS, |inner| inner.as_str().map(String::from))
        }
        _ => None,
    }
}

/// Each list whose key is a severity, such as `blockers`.
fn rated_lists(object: &Object) -> impl Iterator<Item = (Severity, &Vec<Value>)> {
    object.iter().filter_map(|(key, value)| Some((severity::exactly(key)?, value.as_array()?)))
}

/// The findings in the [`rated_lists`], without those that only name one of the `listed` findings.
fn rated_findings(object: &Object, listed: &[FindingReport]) -> Vec<FindingReport> {
    let known: HashSet<_> =
        listed.iter().flat_map(|found| found.alias.iter().chain([&found.text])).collect();
    let mut findings = Vec::new();
    for (severity, items) in rated_lists(object) {
        for report in items.iter().filter_map(salvage_finding) {
            if !says_nothing_found(&report.text) && !known.contains(&report.text) {
                findings
                    .push(FindingReport { severity: report.severity.or(Some(severity)), ..report });
            }
        }
    }
    findings
}

/// As [`read`], for a member of a panel, who is asked only for each finding's text and severity.
/// One finding that is not rated does not cost the others their severities.
pub fn read_from_panel(value: &Value) -> Option<Result<Reply, String>> {
    let items: Vec<_> = match value {
        Value::Array(items) if items.first().and_then(text_of).is_some() => items.iter().collect(),
        _ => match envelope(value) {
            Some(object) if json::get(object, LIST_KEYS).is_some_and(Value::is_array) => {
                listed_items(object).collect()
            }
            _ => return read(value),
        },
    };
    let mut reply = with_any_findings(items);
    if let Some(object) = envelope(value) {
        reply.findings.extend(rated_findings(object, &reply.findings));
    }
    Some(Ok(reply))
}

/// A reply whose findings need only a text. Each keeps its severity if it states one.
fn with_any_findings<'v>(items: impl IntoIterator<Item = &'v Value>) -> Reply {
    let reports =
        items.into_iter().filter_map(|item| report_in(item).ok().or(salvage_finding(item)));
    // A form's own `…` is no finding, and neither is "None" unless it is rated.
    let says_something =
        |report: &FindingReport| report.severity.is_some() || !says_none(&report.text);
    Reply::new(ReplyForm::Json, reports.filter(says_something).collect())
}

/// The object that holds the findings, which may be wrapped: `{"result": {…}}`.
fn envelope(value: &Value) -> Option<&Object> {
    let object = value.as_object()?;
    if [LIST_KEYS, CRITERIA_KEYS, EARLIER_KEYS].iter().any(|keys| has_key(object, keys)) {
        return Some(object);
    }
    if rated_lists(object).next().is_some() && !has_key(object, &["id"]) {
        return Some(object);
    }
    if let Some(inner) = object.values().find_map(envelope) {
        return Some(inner);
    }
    // With an `id`, the verdict is that on a single finding.
    (has_key(object, &["verdict"]) && !has_key(object, &["id"])).then_some(object)
}

fn read_envelope(object: &Object) -> Result<Reply, String> {
    let has_only_rated_lists = rated_lists(object).next().is_some()
        && object.iter().all(|(key, value)| severity::exactly(key).is_some() || !value.is_array());
    let mut reply = if has_only_rated_lists {
        let ruling = json::read_first(object, &["verdict"], ruling);
        Reply { ruling, ..Reply::new(ReplyForm::Json, Vec::new()) }
    } else {
        read_known_lists(object)?
    };
    reply.findings.extend(rated_findings(object, &reply.findings));
    Ok(reply)
}

fn read_known_lists(object: &Object) -> Result<Reply, String> {
    let criteria = judgements::of_criteria(object);
    let earlier = judgements::of_earlier_findings(object);
    let loose = with_any_findings(listed_items(object));
    // A verifier only rates its findings, and no more is demanded of one who rules on earlier ones.
    let is_enough = !criteria.is_empty() || (!earlier.is_empty() && rates_all(object, &loose));
    if !is_enough {
        return Ok(Reply { earlier, ..read_review(object)? });
    }
    Ok(Reply { ruling: json::read_first(object, &["verdict"], ruling), earlier, criteria, ..loose })
}

/// Whether each finding in `reply` has a severity, and no list in `object` may hold others.
fn rates_all(object: &Object, reply: &Reply) -> bool {
    let is_known = |key: &str| LIST_KEYS.iter().chain(EARLIER_KEYS).any(|k| json::same_key(key, k));
    reply.findings.iter().all(|finding| finding.severity.is_some())
        && object.iter().all(|(key, value)| is_known(key) || json::entries(value).is_empty())
}

fn read_review(object: &Object) -> Result<Reply, String> {
    let first_list = json::get(object, LIST_KEYS)
        .ok_or("`findings` is missing; write `[]` if there are none")?;
    if !first_list.is_array() {
        return Err(format!("`findings` is {}, not a list", json::quoted(first_list)));
    }
    // A list with another name, such as `edge_cases`, shows that the reply is not from a debate.
    let may_be_debate = has_key(object, &["findings"]);
    read_list(listed_items(object), json::get(object, &["verdict"]), may_be_debate)
}

fn listed_items(envelope: &Object) -> impl Iterator<Item = &Value> {
    json::all(envelope, LIST_KEYS).flat_map(as_list)
}

/// The items of a list, or any other value as the only item.
fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Only a debate needs a verdict. The findings show whether the reply is from a debate, and
/// `may_be_debate` decides where there are none.
fn read_list<'v>(
    items: impl IntoIterator<Item = &'v Value>,
    verdict: Option<&Value>,
    may_be_debate: bool,
) -> Result<Reply, String> {
    const RULINGS: &str = "PASS, PASS_WITH_NOTES, REGRESS";
    let mut findings = Vec::new();
    for (number, item) in (1..).zip(items) {
        findings.push(read_finding(item).map_err(|why| match alias_of(item) {
            Some(id) => format!("finding {number} ({id}): {why}"),
            None => format!("finding {number}: {why}"),
        })?);
    }
    let is_debate = if findings.is_empty() {
        may_be_debate
    } else {
        findings.iter().any(|found| found.likelihood.is_none() && found.coverage.is_none())
    };
    let ruling = verdict.and_then(ruling);
    if is_debate && ruling.is_none() {
        return Err(match verdict {
            Some(word) => format!("`verdict` is {}, not one of {RULINGS}", json::quoted(word)),
            None => format!("`verdict` is missing; it is one of {RULINGS}"),
        });
    }
    Ok(Reply { ruling, ..Reply::new(ReplyForm::Json, findings) })
}

fn read_finding(item: &Value) -> Result<FindingReport, String> {
    let report = report_in(item)?;
    if let Some(object) = item.as_object() {
        check_form(object, &report)?;
    }
    Ok(report)
}

/// All that a finding states, whichever form it is in.
fn report_in(item: &Value) -> Result<FindingReport, String> {
    let Some(object) = item.as_object() else {
        return Err(format!("it is {}, not an object", json::quoted(item)));
    };
    let says_yes = |words: &Phrase| Some(words.starts_with_any(&["true", "yes", "1"]));
    Ok(FindingReport {
        alias: alias_of(item),
        text: text_of(item).ok_or("`finding` is missing or empty")?,
        severity: severity_of(object),
        convergence: read_word(object, &["convergence"], marks::convergence),
        addressed: read_word(object, &["addressed"], marks::addressed),
        likelihood: read_word(object, &["likelihood"], marks::likelihood),
        architectural: read_word(object, ARCHITECTURAL_KEYS, says_yes).unwrap_or(false),
        coverage: read_coverage(object),
        ..FindingReport::default()
    })
}

fn severity_of(finding: &Object) -> Option<Severity> {
    if json::read_first(finding, &["blocking", "blocker", "must_fix"], json::flag) == Some(true) {
        return Some(Severity::Critical);
    }
    // Tools give a priority as the bare number of its rank.
    let rank = json::read_first(finding, &["priority"], json::whole_number);
    read_word(finding, &["severity", "impact", "priority", "level"], |word| {
        severity::exactly(word.as_str())
    })
    .or_else(|| severity::of_rank(&format!("P{}", rank?)))
}

fn read_coverage(finding: &Object) -> Option<Coverage> {
    let in_words = read_word(finding, COVERAGE_KEYS, |words| {
        let is_template = words.contains_any(&["or"]) || words.is_any(&["new covered"]);
        if is_template { None } else { marks::coverage(words) }
    });
    if in_words.is_some() {
        return in_words;
    }
    let is_new = match json::read_first(finding, &["new", "is_new"], json::flag) {
        Some(is_new) => is_new,
        None => !json::read_first(finding, &["covered"], json::flag)?,
    };
    Some(if is_new { Coverage::New } else { Coverage::Covered })
}

/// Works out from its keys which form a finding is in, and checks that it has that form's fields.
fn check_form(finding: &Object, report: &FindingReport) -> Result<(), String> {
    let has = |key| has_key(finding, &[key]);
    let refuse = |key, words: &[&str]| Err(bad_field(finding, key, words));

    let is_rated_by_impact = has("impact") && !has("severity");
    if report.severity.is_none() {
        return refuse(if is_rated_by_impact { "impact" } else { "severity" }, Severity::WORDS);
    }
    let is_premortem = report.coverage.is_some();
    if is_premortem {
        return Ok(());
    }
    let has_debate_keys = has("convergence") && has("severity");
    let has_edge_case_keys = has("likelihood") || is_rated_by_impact;
    if report.likelihood.is_some() || (has_edge_case_keys && !has_debate_keys) {
        if report.likelihood.is_none() {
            return refuse("likelihood", Likelihood::WORDS);
        }
        if report.addressed.is_none() {
            return refuse("addressed", &["yes", "no", "partial"]);
        }
        return Ok(());
    }
    if !has_debate_keys
        && !has("addressed")
        && let Some(key) = PLAIN_COVERAGE_KEYS.iter().find(|key| has(key))
    {
        return refuse(key, Coverage::WORDS);
    }
    if report.alias.is_none() {
        return Err("`id` is missing".into());
    }
    if report.convergence.is_none() {
        return refuse("convergence", Convergence::WORDS);
    }
    if report.addressed.is_none() {
        return refuse("addressed", Addressed::WORDS);
    }
    Ok(())
}

/// The message for a field that is missing, or is none of the `allowed` words.
fn bad_field(finding: &Object, key: &str, allowed: &[&str]) -> String {
    let allowed = allowed.join(", ");
    match json::get(finding, &[key]) {
        Some(value) => format!("`{key}` is {}, not one of {allowed}", json::quoted(value)),
        None => format!("`{key}` is missing; it is one of {allowed}"),
    }
}

/// Reads a field that holds one of a set of words, perhaps with a remark. A template's `high|low`
/// is none of them.
fn read_word<T>(object: &Object, keys: &[&str], read: impl Fn(&Phrase) -> Option<T>) -> Option<T> {
    json::read_first(object, keys, |value| {
        let text = json::text_or_flag(value)?;
        if text.contains('|') {
            return None;
        }
        read(&Phrase::of(marks::first_clause(&text)))
    })
}

fn ruling(value: &Value) -> Option<Ruling> {
    json::parsed(value).or_else(|| verdicts::RULINGS.read(value.as_str()?))
}

fn alias_of(item: &Value) -> Option<String> {
    let id = json::read_first(item.as_object()?, &["id", "finding_id"], json::text)?;
    Some(clip(&id, MAX_ALIAS_CHARS))
}

fn text_of(item: &Value) -> Option<String> {
    let text = json::read_first(item.as_object()?, TEXT_KEYS, json::text)?;
    Some(clip(&text, MAX_FINDING_CHARS))
}

/// What can be read of the findings in JSON that is not a valid reply.
pub fn salvage_findings(value: &Value) -> Vec<FindingReport> {
    if let Some(object) = envelope(value) {
        let mut findings: Vec<_> = listed_items(object).filter_map(salvage_finding).collect();
        findings.extend(rated_findings(object, &findings));
        return findings;
    }
    let items = as_list(value).iter();
    items.filter(|item| text_of(item).is_some()).filter_map(salvage_finding).collect()
}

/// An item with no field for its text is kept whole, so that nothing is lost.
fn salvage_finding(item: &Value) -> Option<FindingReport> {
    let severity = item.as_object().and_then(severity_of);
    let mut report = FindingReport { alias: alias_of(item), severity, ..FindingReport::default() };
    let text = match item {
        Value::String(text) => {
            let untagged = marks::take_tags(&clip(text, MAX_FINDING_CHARS), &mut report);
            marks::take_leading_severity(&untagged, &mut report).into()
        }
        other => text_of(other).unwrap_or_else(|| clip(&other.to_string(), MAX_FINDING_CHARS)),
    };
    if text.is_empty() { None } else { Some(FindingReport { text, ..report }) }
}

/// The rulings on earlier findings in JSON that is not a valid reply.
pub fn salvage_earlier(value: &Value) -> Vec<Stated<Standing>> {
    envelope(value).map(judgements::of_earlier_findings).unwrap_or_default()
}

/// The verdict in JSON that is not a valid reply.
pub fn salvage_ruling(value: &Value) -> Option<Ruling> {
    json::read_first(envelope(value)?, &["verdict"], ruling)
}
