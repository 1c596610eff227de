//! Reads a reviewer's reply: as JSON if it can, else as Markdown, else as bare text.

mod fallback;
mod forms;
mod scan;

use planlog_workflow::{Confidence, Reply, ReplyForm, Report, Ruling, Severity};

use crate::findings::marks::first_clause;
use crate::findings::read_findings;
use crate::text::{Phrase, confidence, line_at};
use crate::{json, markdown};
use scan::Found;

pub fn read_reply(text: &str) -> Reply {
    let mut valid = None;
    let mut rejected = Rejected::default();
    scan::scan(text, |found| match found {
        Found::Value(value) => match forms::read(&value) {
            // Of several, a mere example must not displace the one that reports something.
            Some(Ok(reply)) => valid = valid.take().into_iter().chain([reply]).max_by_key(weight),
            Some(Err(problem)) => {
                let (texts, ruling) = forms::salvage(&value);
                rejected = Rejected { cause: Cause::Invalid(problem), texts, ruling };
            }
            None => rejected.texts.extend(forms::salvage(&value).0),
        },
        Found::Fragment(value) => rejected.texts.extend(forms::salvage(&value).0),
        Found::Broken { at, why } => {
            rejected = Rejected { cause: Cause::Broken { at, why }, ..Rejected::default() };
        }
    });
    let hides_trouble = |reply: &Reply| {
        let was_attempted =
            matches!(rejected.cause, Cause::Broken { .. }) || !rejected.texts.is_empty();
        reply.findings.is_empty() && was_attempted && fallback::is_alarming(text)
    };
    valid.filter(|reply| !hides_trouble(reply)).unwrap_or_else(|| read_loosely(text, rejected))
}

fn weight(reply: &Reply) -> (bool, usize) {
    (has_critical(&reply.findings), reply.findings.len())
}

fn has_critical(findings: &[Report]) -> bool {
    findings.iter().any(|finding| finding.severity == Some(Severity::Critical))
}

/// What is left of the last attempt at JSON.
#[derive(Default)]
struct Rejected {
    cause: Cause,
    texts: Vec<Report>,
    ruling: Option<Ruling>,
}

#[derive(Default)]
enum Cause {
    #[default]
    Absent,
    Invalid(String),
    Broken {
        at: usize,
        why: String,
    },
}

fn read_loosely(text: &str, rejected: Rejected) -> Reply {
    let problem = Some(match rejected.cause {
        Cause::Absent if text.trim().is_empty() => "the reply is empty".into(),
        Cause::Absent => "the reply holds no JSON object with a `findings` list".into(),
        Cause::Invalid(problem) => problem,
        Cause::Broken { at, why } => {
            format!("line {}: the JSON is not valid: {why}", line_at(text, at))
        }
    });
    let ruling = rejected.ruling.or_else(|| stated_ruling(text));
    let prose = unfenced(text);
    let findings = read_findings(prose);
    // A few remarks beside the JSON must not stand in for the findings inside it.
    if findings.iter().any(|found| found.severity.is_some())
        && findings.len() >= rejected.texts.len()
    {
        let alarming = !has_critical(&findings)
            && (ruling == Some(Ruling::Regress) || fallback::says_regress(text));
        return Reply { form: ReplyForm::Markdown, ruling, findings, problem, alarming };
    }
    let findings = fallback::findings(prose, rejected.texts);
    let alarming = ruling == Some(Ruling::Regress) || fallback::is_alarming(text);
    Reply { form: ReplyForm::Fallback, ruling, findings, problem, alarming }
}

/// The inside of a reply that is one fence of Markdown or text from end to end.
pub fn unfenced(text: &str) -> &str {
    match markdown::whole_fence(text) {
        Some((language, inside)) if language.is(&["", "text"]) && !inside.contains("```") => inside,
        _ => markdown::document(text),
    }
}

/// The last `Verdict: X`, where X may also stand on the next line.
fn stated_ruling(text: &str) -> Option<Ruling> {
    let (mut stated, mut expected) = (None, false);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (label, value) = line.split_once([':', '—']).unwrap_or((line, ""));
        let labelled =
            label.len() <= 40 && Phrase::of(label).words().next_back() == Some("verdict");
        if labelled || expected {
            stated = ruling(if labelled { value } else { line }).or(stated);
        }
        expected = labelled && !value.contains(char::is_alphabetic);
    }
    stated
}

fn ruling(value: &str) -> Option<Ruling> {
    if value.contains('|') {
        return None;
    }
    Phrase::of(first_clause(value)).pick(&[
        (Ruling::PassWithNotes, &["pass with notes"]),
        (Ruling::NoRegression, &["no regression"]),
        (Ruling::Regress, &["regress"]),
        (Ruling::Pass, &["pass"]),
    ])
}

/// The last confidence that a reply states, as a field of its JSON or on a line of its own.
pub fn stated_confidence(text: &str) -> Option<Confidence> {
    let mut stated = None;
    scan::scan(text, |found| {
        if let Found::Value(serde_json::Value::Object(fields)) = found {
            stated = json::read(&fields, &["confidence"], |value| {
                share(&json::text(value).unwrap_or_else(|| value.to_string()))
            })
            .or(stated);
        }
    });
    let on_a_line = text.lines().rev().find_map(|line| {
        let (label, value) = line.split_once([':', '='])?;
        (label.len() < 40
            && !label.contains('"')
            && Phrase::of(label).is(&["confidence", "overall confidence"]))
        .then(|| share(value))?
    });
    stated.or(on_a_line)
}

/// `0.8` or `80%`, among emphasis and remarks.
fn share(text: &str) -> Option<Confidence> {
    let word = text
        .split_whitespace()
        .map(|word| word.trim_matches(['*', '_', '`', ',']).trim_end_matches('.'))
        .find(|word| !word.is_empty())?;
    confidence(word)
}
