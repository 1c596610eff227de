//! Recognises what a review says besides its findings: tallies, "none", and checks that passed.

use planlog_workflow::{Byline, Severity, clip};

use super::severity;
use crate::markdown::split_label;
use crate::text::{Phrase, clauses, first_chars, has_digit, starts_with_digit};

const DENIALS: &[&str] = &["no", "none", "nothing", "zero", "0", "not", "t", "nil", "neither"];
/// What a review may have none of.
const FAULTS: &str = "issues findings problems concerns blockers blocker defects bugs nits \
                      suggestions objections showstoppers critical blocking";
const FILLERS: &str = "there are is were was i we have has did do didn don could couldn find see \
                       any identified noted detected observed spotted remain left currently further \
                       outstanding unresolved known here yet so far this time round of these them \
                       applicable report flag add raise blocks block at all else really";
/// After one of these, the rest of a clause only says where no faults were found.
const QUALIFIERS: &[&str] = &["that", "which", "in", "for", "with", "from", "on", "at", "worth"];
const OBSTRUCTIONS: &[&str] = &[
    "block", "blocks", "blocking", "blocker", "fixed", "fixing", "critical", "flagging", "raising",
    "merge", "release", "shipping", "approval",
];
const EXCEPTIONS: &[&str] =
    &["but", "however", "except", "apart from", "other than", "although", "though", "aside from"];
const DEMANDS: &[&str] = &["should", "must", "needs", "missing", "consider", "lacks", "never"];
const APPROVALS: &[&str] = &[
    "lgtm",
    "looks good",
    "looks good to me",
    "approve",
    "approved",
    "pass",
    "passed",
    "ok",
    "all good",
    "all clear",
    "all fine",
    "looks fine",
    "everything looks fine",
    "everything looks good",
    "this looks good",
    "ship it",
    "ready to merge",
    "no regression",
];
const VERDICT_LABELS: &[&str] =
    &["verdict", "overall", "result", "decision", "conclusion", "assessment", "final verdict"];
/// The labels of lines about the review itself.
const REVIEW_LABELS: &[&str] = &[
    "summary",
    "confidence",
    "overall confidence",
    "reviewer",
    "date",
    "scope",
    "reviewed",
    "reviewed by",
    "review date",
    "total",
    "reasoning",
    "ready to merge",
    "author",
    "mode",
];
/// The labels of lines that say more about a finding.
const DETAIL_LABELS: &[&str] = &[
    "where",
    "location",
    "file",
    "files",
    "line",
    "lines",
    "section",
    "fix",
    "suggested fix",
    "suggestion",
    "recommendation",
    "remediation",
    "mitigation",
    "evidence",
    "why",
    "example",
    "why it matters",
    "details",
    "description",
    "category",
    "scenario",
    "resolution",
];
const BLOCKER_CLAIMS: &[&str] = &[
    "is a blocker",
    "s a blocker",
    "is the blocker",
    "one blocker",
    "only blocker",
    "main blocker",
    "are blockers",
    "two blockers",
    "three blockers",
    "is a showstopper",
    "is a must fix",
    "blocks the merge",
    "blocks merge",
    "blocks the release",
    "blocks release",
    "blocks approval",
    "is a release blocker",
    "is a merge blocker",
    "one blocking",
    "is a blocking issue",
    "must be fixed before",
    "cannot ship",
    "can t ship",
    "cannot be merged",
    "can t be merged",
];

/// The counts in a line such as `Critical: 0 | Nits: 2` or `1 blocker, 3 nits`. It is `None` if
/// the line says anything else.
pub fn tally(text: &str) -> Option<Vec<(Severity, usize)>> {
    let text = match split_label(text) {
        Some((label, value)) if label.is_any(&["summary", "total", "totals", "findings"]) => value,
        _ => text,
    };
    let mut counts = Vec::new();
    for part in first_chars(text, 400).split(['|', ',', ';', '·', '/', '•']) {
        let phrase = Phrase::of(part);
        let (numbers, words): (Vec<_>, Vec<_>) =
            phrase.words().partition(|word| count(word).is_some());
        let severities = severity::ratings(&words)?;
        if severities.len() != numbers.len() && !severities.is_empty() {
            return None;
        }
        counts.extend(severities.into_iter().zip(numbers.into_iter().filter_map(count)));
    }
    if counts.is_empty() { None } else { Some(counts) }
}

fn count(word: &str) -> Option<usize> {
    if matches!(word, "none" | "no" | "zero") { Some(0) } else { word.parse().ok() }
}

/// Whether `text` is what remains of a line such as `Critical: 3 (all fixed)` or `Low: F1, F2`,
/// once the severity is taken off.
pub fn only_refers(text: &str) -> bool {
    let has_id_shape = |word: &str| word.len() <= 4 && has_digit(word);
    let words = Phrase::of(text);
    if words.words().all(|word| has_id_shape(word) || word == "and") {
        return true;
    }
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_counted = |word: &str| {
        has_id_shape(word) || severity::is_noun(word) || severity::exactly(word).is_some()
    };
    starts_with_digit(text)
        && (after_number.starts_with(" (") || words.words().nth(1).is_none_or(is_counted))
}

/// Whether `text` begins by saying that there are no findings, as `No blockers in the parser` does
/// and `No lock in the parser` does not.
pub fn says_nothing_found(text: &str) -> bool {
    let Some(first) = clauses(text).first().map(|clause| Phrase::of(clause)) else { return true };
    // "Nothing that blocks" speaks of findings, and "Nothing blocks a second writer" is one.
    if first.contains_any(&["nothing that", "nothing worth", "anything that", "anything worth"])
        && first.contains_any(DENIALS)
        && first.contains_any(OBSTRUCTIONS)
    {
        return true;
    }
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let mut is_denied = first.is_any(&["n a"]);
    let mut names_faults = false;
    let mut rest = Vec::new();
    for word in first.words() {
        if is_denied && names_faults && (QUALIFIERS.contains(&word) || word == "but") {
            break;
        }
        names_faults |= word == "none" || is_in(FAULTS, word);
        if DENIALS.contains(&word) {
            is_denied = true;
        } else if !is_in(FAULTS, word)
            && !is_in(FILLERS, word)
            && !matches!(word, "n" | "a" | "that")
        {
            rest.push(word);
        }
    }
    is_denied && !first.starts_with_any(&["not blocking"]) && severity::ratings(&rest).is_some()
}

/// Whether `text` opens with a denial that may be one of findings, though it says more than
/// [`says_nothing_found`] can be sure of.
pub fn may_deny_faults(text: &str) -> bool {
    clauses(text)
        .first()
        .is_some_and(|first| names_faults(first) && Phrase::of(first).contains_any(DENIALS))
}

/// Whether `text` has a word for what reviews look for, such as "issues".
pub fn names_faults(text: &str) -> bool {
    Phrase::of(text).words().any(|word| FAULTS.split(' ').any(|fault| fault == word))
}

/// Whether `text` makes an exception to what it has said.
pub fn makes_exception(text: &str) -> bool {
    sentences(text).any(|sentence| sentence.contains_any(EXCEPTIONS))
}

/// Whether prose has the words with which people find fault.
pub fn finds_fault(text: &str) -> bool {
    makes_exception(text) || sentences(text).any(|sentence| sentence.contains_any(DEMANDS))
}

/// Whether a sentence of `text` calls something a blocker.
pub fn claims_blocker(text: &str) -> bool {
    sentences(text).any(|sentence| {
        BLOCKER_CLAIMS.iter().any(|claim| {
            let Some((before, _)) = sentence.as_str().split_once(claim) else { return false };
            sentence.contains_any(&[claim])
                && !before.split(' ').any(|word| DENIALS.contains(&word))
        })
    })
}

fn sentences(text: &str) -> impl Iterator<Item = Phrase> {
    text.split(['.', ';', ',', '!', '?', '—', '\n']).map(Phrase::of)
}

/// Whether `text` approves of the work, by itself or as a verdict.
pub fn approves(text: &str) -> bool {
    let value = match split_label(text) {
        Some((label, value)) if label.is_any(VERDICT_LABELS) => value,
        _ => text,
    };
    clauses(value).first().is_some_and(|clause| Phrase::of(clause).is_any(APPROVALS))
}

/// Whether a list item or a table's row reports a check that passed.
pub fn has_passed(text: &str) -> bool {
    let last = text.rsplit([':', '—', '–', '|']).next().unwrap_or(text);
    text.starts_with(['✅', '✓', '✔', '☑', '👍'])
        || text.ends_with(['✅', '✓', '✔'])
        || Phrase::of(last).is_any(&["ok", "pass", "passed", "no issues", "no concerns"])
        || split_label(text).is_some_and(|(label, _)| label.is_any(&["praise", "good", "pass"]))
}

/// Whether a line is about the review itself, as its verdict is.
pub fn is_about_review(text: &str) -> bool {
    Phrase::of(text).starts_with_any(&["overall"])
        || split_label(text)
            .is_some_and(|(label, _)| label.is_any(VERDICT_LABELS) || label.is_any(REVIEW_LABELS))
}

/// Reads a line such as `Date: 2027-01-31` or `Reviewer: Ana` into `byline`, if it is one.
pub fn read_byline(text: &str, byline: &mut Byline) -> bool {
    const MAX_AUTHOR_CHARS: usize = 80;
    let Some((label, value)) = split_label(text) else { return false };
    let value = value.split(['|', '·']).next().unwrap_or(value).trim();
    if label.is_any(&["date", "reviewed", "review date"]) {
        byline.date = value.split([' ', ',']).next().and_then(|date| date.parse().ok());
    } else if label.is_any(&["author", "reviewer", "reviewed by"]) && !value.is_empty() {
        byline.author = Some(clip(value, MAX_AUTHOR_CHARS));
    } else {
        return false;
    }
    true
}

/// Whether a line such as `Fix: …` says more about a finding.
pub fn is_detail(text: &str) -> bool {
    split_label(text).is_some_and(|(label, _)| label.is_any(DETAIL_LABELS))
}
