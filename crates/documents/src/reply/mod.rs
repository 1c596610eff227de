//! Reads a reviewer's reply: as JSON if it can, else as Markdown, else as bare text.

mod fallback;
mod forms;
mod judgements;
mod scan;
mod verdicts;

pub(crate) use verdicts::labelled;
pub use verdicts::stated_vote;

use std::collections::HashSet;

use planlog_workflow::{
    Confidence, FindingReport, Likeness, Reply, ReplyForm, Ruling, Severity, Standing, Stated,
    Unread, Vote,
};
use serde_json::Value;

use crate::findings::{FindingsReading, read_review};
use crate::text::{Phrase, confidence, first_chars, line_number_at, offset_in};
use crate::{json, markdown};
use scan::Found;
use verdicts::{RULINGS, stated_ruling};

/// How many findings an unread line is compared with, which keeps reading linear.
const MAX_COMPARED: usize = 50;

/// Reads a reviewer's reply. This never fails: a reply with no valid JSON is read more loosely,
/// and its `problem` then says what was wrong.
pub fn read_reply(text: &str) -> Reply {
    read_in_form(text, forms::read)
}

/// Reads the reply of a member of a panel, who has ruled `vote`. This never fails either.
pub fn read_panel_reply(text: &str, vote: Option<Vote>) -> Reply {
    let reply = read_in_form(text, forms::read_from_panel);
    // The reviser must learn why the plan was blocked, even if only the prose says.
    if vote == Some(Vote::Block) && reply.findings.is_empty() {
        let cause = Cause::Invalid("the reply blocks the plan, and lists no finding".into());
        return read_loosely(text, Rejected { cause, ..Rejected::default() });
    }
    reply
}

/// `read_json` gives the reply in a JSON value or its fault, and `None` if it is not meant as one.
fn read_in_form(text: &str, read_json: fn(&Value) -> Option<Result<Reply, String>>) -> Reply {
    if let Some(inner) = forms::unwrapped(text) {
        return read_in_form(&inner, read_json);
    }
    let mut valid = Vec::new();
    let mut rejected = Rejected::default();
    let mut ends_broken = false;
    scan::scan(text, |found| match found {
        Found::Value(value) => match read_json(&value) {
            Some(Ok(reply)) => {
                valid.push(reply);
                ends_broken = false;
            }
            Some(Err(problem)) => {
                rejected = Rejected {
                    cause: Cause::Invalid(problem),
                    findings: forms::salvage_findings(&value),
                    ruling: forms::salvage_ruling(&value),
                    earlier: forms::salvage_earlier(&value),
                };
            }
            None => rejected.findings.extend(forms::salvage_findings(&value)),
        },
        Found::Fragment(value) => rejected.findings.extend(forms::salvage_findings(&value)),
        Found::Broken { at, why } => {
            rejected = Rejected { cause: Cause::Broken { at, why }, ..Rejected::default() };
            ends_broken = true;
        }
    });
    let Some(mut reply) = combined(valid) else { return read_loosely(text, rejected) };
    // A verifier's draft must not stand in for its last word.
    if ends_broken && !reply.criteria.is_empty() {
        return read_loosely(text, rejected);
    }

    // An empty example must not hide a critical finding in JSON that could not be read.
    let has_failed_attempt =
        matches!(rejected.cause, Cause::Broken { .. }) || !rejected.findings.is_empty();
    if reply.findings.is_empty()
        && reply.criteria.is_empty()
        && has_failed_attempt
        && fallback::is_alarming(text)
    {
        return read_loosely(text, rejected);
    }
    // Prose beside rulings on earlier findings tells of those, and not of new ones.
    if reply.earlier.is_empty() && reply.criteria.is_empty() {
        let left = left_in_prose(text, &reply.findings);
        if reply.findings.is_empty()
            && left.iter().any(|(severity, _)| *severity == Severity::Critical)
        {
            let cause =
                Cause::Invalid("`findings` is empty, but the text has a critical finding".into());
            return read_loosely(text, Rejected { cause, ruling: reply.ruling, ..rejected });
        }
        reply.unread = left.into_iter().map(|(_, line)| line).collect();
    }
    reply.earlier.extend(rejected.earlier);
    reply
}

/// Makes one reply of several, such as an example, a draft and a final one. The findings come from
/// the one that reports the most, but no serious finding and no judgement of the others is lost.
fn combined(mut replies: Vec<Reply>) -> Option<Reply> {
    replies.sort_by_key(|reply| (has_critical(&reply.findings), reply.findings.len()));
    let mut reply = replies.pop()?;
    let mut known: HashSet<_> = reply.findings.iter().map(gist).collect();
    for other in replies {
        for finding in other.findings {
            if finding.severity.is_some_and(Severity::is_serious) && known.insert(gist(&finding)) {
                reply.findings.push(finding);
            }
        }
        reply.ruling = RULINGS.worst(reply.ruling.into_iter().chain(other.ruling));
        reply.earlier.extend(other.earlier);
        reply.criteria.extend(other.criteria);
    }
    Some(reply)
}

fn gist(finding: &FindingReport) -> (String, Option<Severity>) {
    (finding.text.clone(), finding.severity)
}

fn has_critical(findings: &[FindingReport]) -> bool {
    findings.iter().any(|finding| finding.severity == Some(Severity::Critical))
}

/// What could be saved from the last JSON that was not a valid reply.
#[derive(Default)]
struct Rejected {
    cause: Cause,
    /// These have at most an id, a text and a severity.
    findings: Vec<FindingReport>,
    ruling: Option<Ruling>,
    earlier: Vec<Stated<Standing>>,
}

/// Why a reply has no valid JSON.
#[derive(Default)]
enum Cause {
    /// Nothing in the text was meant as the reply's JSON.
    #[default]
    Absent,
    /// The JSON parses, but breaks the form in the way that the message says.
    Invalid(String),
    /// The JSON stops parsing at the byte `at`.
    Broken { at: usize, why: String },
}

/// Reads a reply with no valid JSON: as Markdown if it rates its findings, else as bare text.
fn read_loosely(text: &str, rejected: Rejected) -> Reply {
    let has_no_json = matches!(rejected.cause, Cause::Absent) && rejected.findings.is_empty();
    let problem = Some(match rejected.cause {
        Cause::Absent if text.trim().is_empty() => "the reply is empty".into(),
        Cause::Absent => "the reply holds no JSON object with a `findings` list".into(),
        Cause::Invalid(problem) => problem,
        Cause::Broken { at, why } => {
            format!("line {}: the JSON is not valid: {why}", line_number_at(text, at))
        }
    });
    let ruling = rejected.ruling.or_else(|| stated_ruling(text));
    let earlier = rejected.earlier;
    let says_regress = ruling == Some(Ruling::Regress) || fallback::says_regress(text);
    let FindingsReading { mut findings, unread, rest, .. } = read_prose(text);
    let has_salvaged_critical = has_critical(&rejected.findings);
    let has_structure = !rest.absent.is_empty() || rest.tells_of_mended;
    // A review that says in so many words that nothing is critical may use that word in passing.
    let denies_critical = rest.absent.contains(&Severity::Critical);
    let speaks_of_critical =
        rest.claims_critical() || (!denies_critical && fallback::is_alarming(&rest.prose));

    let is_markdown = if findings.is_empty() {
        let is_clean = rest.approves() || (has_structure && unread.is_empty());
        has_no_json && is_clean && !speaks_of_critical && !says_regress
    } else {
        has_structure || findings.iter().any(|found| found.severity.is_some())
    };
    // A few remarks beside the JSON must not stand in for the findings inside it.
    if is_markdown && findings.len() >= rejected.findings.len() {
        for found in &mut findings {
            found.unsure |= found.severity.is_none();
        }
        let unrated = findings
            .iter()
            .filter(|found| found.unsure && !denies_critical)
            .map(|found| &found.text);
        let mut doubtful = unrated.chain(unread.iter().map(|line| &line.text));
        let may_hide_critical = rest.claims_critical()
            || has_salvaged_critical
            || doubtful.any(|text| fallback::is_alarming(text));
        let alarming = !has_critical(&findings) && (says_regress || may_hide_critical);
        let reply = Reply::new(ReplyForm::Markdown, findings);
        return Reply { ruling, problem, alarming, earlier, unread, ..reply };
    }
    let is_alarming = if has_no_json && has_structure {
        speaks_of_critical || unread.iter().any(|line| fallback::is_alarming(&line.text))
    } else {
        rest.claims_critical() || fallback::is_alarming(text)
    };
    let alarming = says_regress || has_salvaged_critical || is_alarming;
    let found = if rejected.findings.is_empty() { findings } else { rejected.findings };
    let findings = fallback::findings(without_outer_fence(text), found);
    let is_taken = |line: &Unread| {
        let plain = markdown::plain(line.text.trim_end_matches('…'));
        let words = Phrase::of_title(&plain);
        findings
            .iter()
            .take(MAX_COMPARED)
            .any(|found| Phrase::of(&found.text).as_str().contains(words.as_str()))
    };
    let is_whole =
        matches!(&findings[..], [only] if only.text.starts_with(first_chars(text.trim(), 20)));
    let unread = unread.into_iter().filter(|line| !is_whole && !is_taken(line)).collect();
    Reply {
        ruling,
        problem,
        alarming,
        earlier,
        unread,
        ..Reply::new(ReplyForm::Fallback, findings)
    }
}

/// Reads `text` as Markdown. The lines are counted in `text`, even if a fence is around it all.
fn read_prose(text: &str) -> FindingsReading {
    let prose = without_outer_fence(text);
    let mut reading = read_review(prose);
    let skipped = line_number_at(text, offset_in(text, prose)) - 1;
    for line in
        reading.lines.iter_mut().chain(reading.unread.iter_mut().map(|unread| &mut unread.line))
    {
        *line += skipped;
    }
    reading
}

/// The findings in the prose around a reply's JSON that are rated worse than any `in_json`, and so
/// cannot be among those.
fn left_in_prose(text: &str, in_json: &[FindingReport]) -> Vec<(Severity, Unread)> {
    let worst = in_json.iter().filter_map(|found| found.severity).min();
    let FindingsReading { findings, lines, .. } = read_prose(text);
    let left = findings.iter().zip(lines).filter_map(|(found, line)| {
        let severity = found.severity.filter(|own| worst.is_none_or(|worst| *own < worst))?;
        Some((severity, Unread::new(line, Likeness::Finding, &found.text)))
    });
    left.collect()
}

/// The inside of a reply that is one fence of Markdown or text from end to end. Any other reply
/// comes back whole.
pub fn without_outer_fence(text: &str) -> &str {
    match markdown::whole_fence(text) {
        Some((language, inside)) if language.is_any(&["", "text"]) && !inside.contains("```") => {
            inside
        }
        _ => markdown::document(text),
    }
}

/// The last confidence that a reply's JSON states, or failing that, the last one on a line of its
/// own.
pub fn stated_confidence(text: &str) -> Option<Confidence> {
    let mut in_json = None;
    scan::scan(text, |found| {
        if let Found::Value(Value::Object(fields)) = found {
            in_json = json::read_first(&fields, &["confidence"], confidence_in_value).or(in_json);
        }
    });
    in_json.or_else(|| text.lines().rev().find_map(confidence_on_line))
}

fn confidence_in_value(value: &Value) -> Option<Confidence> {
    leading_confidence(&json::text(value).unwrap_or_else(|| value.to_string()))
}

fn confidence_on_line(line: &str) -> Option<Confidence> {
    let (label, value) = line.split_once([':', '='])?;
    let is_labelled = label.len() < 40
        && !label.contains('"')
        && Phrase::of(label).is_any(&["confidence", "overall confidence"]);
    if is_labelled { leading_confidence(value) } else { None }
}

/// The `0.8` or `80%` that `text` begins with, perhaps in emphasis and before a remark.
fn leading_confidence(text: &str) -> Option<Confidence> {
    let word = text
        .split_whitespace()
        .map(|word| word.trim_matches(['*', '_', '`', ',']).trim_end_matches('.'))
        .find(|word| !word.is_empty())?;
    confidence(word)
}
