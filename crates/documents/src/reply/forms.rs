//! The JSON forms of a reply: debate, edge cases and pre-mortem.

use planlog_workflow::{
    Addressed, Convergence, Coverage, Likelihood, Reply, ReplyForm, Report, Ruling, Severity, clip,
};
use serde_json::Value;

use crate::findings::{MAX_FINDING_CHARS, marks};
use crate::json::{self, Object};
use crate::text::Phrase;

pub const LIST_KEYS: &[&str] = &["findings", "edge_cases", "failures", "failure_modes"];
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
    "text",
];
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

/// `None` if `value` is not meant as a reply at all.
pub fn read(value: &Value) -> Option<Result<Reply, String>> {
    match value {
        Value::Array(items) if items.first().and_then(text_of).is_some() => {
            Some(read_list(items, None, false))
        }
        Value::Array(items) => items.iter().rev().find_map(read),
        _ => {
            let object = envelope(value)?;
            let verdict = json::get(object, &["verdict"]);
            let lists: Vec<_> = json::all(object, LIST_KEYS).collect();
            let items: Vec<_> =
                lists.iter().filter_map(|list| list.as_array()).flatten().cloned().collect();
            Some(match lists.first() {
                None => Err("`findings` is missing; write `[]` if there are none".into()),
                Some(list) if !list.is_array() => {
                    Err(format!("`findings` is {}, not a list", json::quoted(list)))
                }
                Some(_) => read_list(&items, verdict, json::get(object, &["findings"]).is_none()),
            })
        }
    }
}

/// The object that holds the findings, which may be wrapped: `{"result": {…}}`.
fn envelope(value: &Value) -> Option<&Object> {
    let object = value.as_object()?;
    if json::get(object, LIST_KEYS).is_some() {
        return Some(object);
    }
    let ruled = json::get(object, &["verdict"]).is_some() && json::get(object, &["id"]).is_none();
    object.values().find_map(envelope).or(ruled.then_some(object))
}

/// With `named`, the list's own name shows that this is not a debate.
fn read_list(items: &[Value], verdict: Option<&Value>, named: bool) -> Result<Reply, String> {
    let mut findings = Vec::new();
    for (index, item) in items.iter().enumerate() {
        findings.push(read_finding(item).map_err(|why| match alias_of(item) {
            Some(id) => format!("finding {} ({id}): {why}", index + 1),
            None => format!("finding {}: {why}", index + 1),
        })?);
    }
    let debated = |found: &Report| found.likelihood.is_none() && found.coverage.is_none();
    let required = findings.iter().any(debated) || (findings.is_empty() && !named);
    let ruling = verdict.and_then(ruling);
    match verdict {
        None if required => {
            Err("`verdict` is missing; it is one of PASS, PASS_WITH_NOTES, REGRESS".into())
        }
        Some(word) if required && ruling.is_none() => Err(format!(
            "`verdict` is {}, not one of PASS, PASS_WITH_NOTES, REGRESS",
            json::quoted(word)
        )),
        _ => Ok(Reply { form: ReplyForm::Json, ruling, findings, problem: None, alarming: false }),
    }
}

fn read_finding(item: &Value) -> Result<Report, String> {
    let object =
        item.as_object().ok_or_else(|| format!("it is {}, not an object", json::quoted(item)))?;
    let has = |key| json::get(object, &[key]).is_some();
    let (rating, other) = if has("severity") || !has("impact") {
        ("severity", "impact")
    } else {
        ("impact", "severity")
    };
    let severity = |words: &Phrase| marks::severity(words.as_str());
    let coverage = |words: &Phrase| {
        marks::coverage(words).filter(|_| !words.has(&["or"]) && !words.is(&["new covered"]))
    };
    let flagged = |key, when_true: bool| {
        let flag = json::read(object, &[key], json::flag)?;
        Some(if flag == when_true { Coverage::New } else { Coverage::Covered })
    };
    let report = Report {
        alias: alias_of(item),
        text: text_of(item).ok_or("`finding` is missing or empty")?,
        severity: word(object, &[rating, other], severity),
        convergence: word(object, &["convergence"], marks::convergence),
        addressed: word(object, &["addressed"], marks::answer),
        likelihood: word(object, &["likelihood"], marks::likelihood),
        architectural: word(object, ARCHITECTURAL_KEYS, |words| {
            Some(words.starts(&["true", "yes", "1"]))
        }) == Some(true),
        coverage: word(object, COVERAGE_KEYS, coverage).or_else(|| {
            flagged("new", true).or(flagged("is_new", true)).or(flagged("covered", false))
        }),
        resolved: None,
    };

    let require = |found: bool, key: &str, words: &[&str]| match json::get(object, &[key]) {
        _ if found => Ok(()),
        Some(value) => {
            Err(format!("`{key}` is {}, not one of {}", json::quoted(value), words.join(", ")))
        }
        None => Err(format!("`{key}` is missing; it is one of {}", words.join(", "))),
    };
    require(report.severity.is_some(), rating, Severity::WORDS)?;
    if report.coverage.is_some() {
        return Ok(report);
    }
    let debated = has("convergence") && has("severity");
    if report.likelihood.is_some() || (!debated && (has("likelihood") || rating == "impact")) {
        require(report.likelihood.is_some(), "likelihood", Likelihood::WORDS)?;
        require(report.addressed.is_some(), "addressed", &["yes", "no", "partial"])?;
    } else if let Some(key) =
        COVERAGE_KEYS[..3].iter().find(|key| !debated && !has("addressed") && has(key))
    {
        require(false, key, Coverage::WORDS)?;
    } else {
        report.alias.as_ref().ok_or("`id` is missing")?;
        require(report.convergence.is_some(), "convergence", Convergence::WORDS)?;
        require(report.addressed.is_some(), "addressed", Addressed::WORDS)?;
    }
    Ok(report)
}

/// One of a set of words, perhaps with a remark. A template's `high|low` is none.
fn word<T>(object: &Object, keys: &[&str], read: impl Fn(&Phrase) -> Option<T>) -> Option<T> {
    json::read(object, keys, |value| {
        let text = value.as_bool().map(|flag| flag.to_string()).or_else(|| json::text(value))?;
        read(&Phrase::of(marks::first_clause(&text))).filter(|_| !text.contains('|'))
    })
}

fn ruling(value: &Value) -> Option<Ruling> {
    json::parsed(value).or_else(|| super::ruling(value.as_str()?))
}

fn alias_of(item: &Value) -> Option<String> {
    json::read(item.as_object()?, &["id", "finding_id"], json::text).map(|id| clip(&id, 64))
}

fn text_of(item: &Value) -> Option<String> {
    let text = json::read(item.as_object()?, TEXT_KEYS, json::text)?;
    Some(clip(&text, MAX_FINDING_CHARS))
}

/// The findings' ids and texts, and the verdict, of JSON that is not a valid reply.
pub fn salvage(value: &Value) -> (Vec<Report>, Option<Ruling>) {
    let report = |item: &Value| {
        let whole = || {
            clip(&item.as_str().map_or_else(|| item.to_string(), String::from), MAX_FINDING_CHARS)
        };
        let text = text_of(item).unwrap_or_else(whole);
        (!text.is_empty()).then(|| Report { alias: alias_of(item), text, ..Report::default() })
    };
    match (envelope(value), value) {
        (Some(object), _) => {
            let items = json::all(object, LIST_KEYS).filter_map(Value::as_array).flatten();
            (items.filter_map(report).collect(), json::read(object, &["verdict"], ruling))
        }
        (None, Value::Array(items)) => {
            (items.iter().filter(|item| text_of(item).is_some()).filter_map(report).collect(), None)
        }
        (None, item) => (text_of(item).and_then(|_| report(item)).into_iter().collect(), None),
    }
}
