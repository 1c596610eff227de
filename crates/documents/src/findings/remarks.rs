//! Recognises what a review says besides its findings: tallies, "none", and checks that passed.

use planlog_workflow::{Byline, Severity, clip};

use super::severity;
use crate::markdown::split_label;
use crate::text::{Phrase, Sentence, clauses, first_chars, has_digit, starts_with_digit};

const DENIALS: &str = "no none nothing zero 0 not t nil neither aucun aucune rien keine nichts \
                       ninguno ninguna nenhum nenhuma nada нет なし 特になし ありません 无 没有";
/// What a review may have none of.
const FAULTS: &str = "issues findings problems concerns blockers blocker defects bugs nits \
                      suggestions objections showstoppers critical blocking";
const FILLERS: &str = "there are is were was i we have has did do didn don could couldn find see \
                       any identified noted detected observed spotted remain left currently further \
                       outstanding unresolved known here yet so far this time round of these them \
                       applicable report flag add raise blocks block at all else really \
                       from me";
/// After one of these, the rest of a clause only says where no faults were found.
const QUALIFIERS: &[&str] = &["that", "which", "in", "for", "with", "from", "on", "at", "worth"];
const OBSTRUCTIONS: &[&str] = &[
    "block", "blocks", "blocking", "blocker", "fixed", "fixing", "critical", "flagging", "raising",
    "merge", "release", "shipping", "approval",
];
const EXCEPTIONS: &str = "but|however|except|apart from|other than|although|though|aside from";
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
    "subject",
    "document",
    "review",
    "short version",
    "short answer",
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
    let is_section = after_number.strip_prefix('.').is_some_and(starts_with_digit);
    starts_with_digit(text)
        && !is_section
        && (after_number.starts_with(" (") || words.words().nth(1).is_none_or(is_counted))
}

/// Whether `text` begins by saying that there are no findings, as `No blockers in the parser` does
/// and `No lock in the parser` does not.
pub fn says_nothing_found(text: &str) -> bool {
    let Some(first) = clauses(text).first().map(|clause| Phrase::of(clause)) else { return true };
    // "Nothing that blocks" speaks of findings, and "Nothing blocks a second writer" is one.
    if first.contains_any(&["nothing that", "nothing worth", "anything that", "anything worth"])
        && has_denial(&first)
        && first.contains_any(OBSTRUCTIONS)
    {
        return true;
    }
    // The zero of `0.5` denies nothing.
    if first.words().last() == Some("0") && text.split("0.").skip(1).any(starts_with_digit) {
        return false;
    }
    let mut is_denied = first.is_any(&["n a"]);
    let mut names_faults = false;
    let mut rest = Vec::new();
    for word in first.words() {
        if is_denied && names_faults && (QUALIFIERS.contains(&word) || word == "but") {
            break;
        }
        names_faults |= word == "none" || is_in(FAULTS, word);
        if is_in(DENIALS, word) {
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
    clauses(text).first().is_some_and(|first| names_faults(first) && has_denial(&Phrase::of(first)))
}

fn has_denial(words: &Phrase) -> bool {
    words.words().any(|word| is_in(DENIALS, word))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether `text` has a word for what reviews look for, such as "issues".
pub fn names_faults(text: &str) -> bool {
    Phrase::of(text).words().any(|word| is_in(FAULTS, word))
}

/// Whether `text` makes an exception to what it has said.
pub fn makes_exception(text: &str) -> bool {
    Sentence::all_in(text).any(|sentence| sentence.has(EXCEPTIONS))
}

/// Whether a list item or a table's row reports a check that passed.
pub fn has_passed(text: &str) -> bool {
    let last = text.rsplit([':', '—', '–', '|']).next().unwrap_or(text);
    text.starts_with(['✅', '✓', '✔', '☑', '👍'])
        || text.ends_with(['✅', '✓', '✔'])
        || Phrase::of(last).is_any(&["ok", "pass", "passed", "no issues", "no concerns"])
}

/// Whether `text` is labelled as praise.
pub fn is_praise(text: &str) -> bool {
    split_label(text).is_some_and(|(label, _)| label.is_any(&["praise", "good", "pass"]))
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
