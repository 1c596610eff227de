//! The words with which reviewers mark a finding, in tags, labelled lines and cells.
//!
//! A mark is anything in a report but its id and text: a severity, a resolution and so on. Every
//! reader here fills only what the report lacks, so the first statement of a mark stands.

use planlog_workflow::{
    Addressed, Convergence, Coverage, FindingReport, Likelihood, Resolution, Severity,
};

use super::severity;
use crate::markdown::{self, Line};
use crate::text::{Phrase, first_chars};

const CONVERGENCES: &[(Convergence, &[&str])] = &[
    (Convergence::BothAgreed, &["both agreed", "both agree", "agreed"]),
    (Convergence::Disputed, &["disputed"]),
    (Convergence::NewlyIdentified, &["newly identified"]),
];
const ADDRESSED: &[(Addressed, &[&str])] = &[
    (Addressed::AlreadyInSpec, &["already in spec", "already handled", "already addressed"]),
    (Addressed::NeedsSpecUpdate, &["needs spec update", "needs update", "needs spec change"]),
    (Addressed::NeedsNewSection, &["needs new section"]),
];
const RESOLUTIONS: &[(Resolution, &[&str])] = &[
    (Resolution::Fixed, &["fixed", "resolved", "applied", "addressed in", "addressed inline"]),
    (Resolution::Accepted, &["accepted", "already accepted", "won t fix", "wontfix"]),
    (Resolution::Deferred, &["deferred"]),
    (Resolution::Duplicate, &["duplicate"]),
    (Resolution::Invalid, &["invalid", "false", "dropped", "withdrawn"]),
];
/// How a resolution begins that tells of a change which has been made.
const REMEDIES: &[&str] = &[
    "added",
    "changed",
    "updated",
    "removed",
    "replaced",
    "renamed",
    "moved",
    "corrected",
    "clarified",
    "broadened",
    "narrowed",
    "specified",
    "implemented",
    "mitigated",
    "done",
];
const OPEN: &[&str] = &["open", "still open", "unresolved", "outstanding", "not fixed", "unfixed"];

/// What a column or label says about a finding.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Severity,
    /// An impact may be a whole sentence, so it counts only where it is just a severity.
    Impact,
    /// Whether the finding is a blocker, whatever else it is rated.
    Blocking,
    Convergence,
    Likelihood,
    Addressed,
    Fixed,
    Architectural,
    Status,
    /// A status that may instead say what was done.
    Remedy,
}

impl Mark {
    /// The mark that a column or label of this name holds.
    pub fn named(name: &Phrase) -> Option<Self> {
        if name.contains_any(&["severity", "sev"]) {
            return Some(Self::Severity);
        }
        Some(match name.as_str() {
            "impact" | "risk" | "risk level" | "priority" | "rating" | "level" => Self::Impact,
            "blocks merge" | "is blocking" | "is blocker" => Self::Blocking,
            "convergence" => Self::Convergence,
            "likelihood" => Self::Likelihood,
            "addressed" | "in spec" | "handled" => Self::Addressed,
            "fixed" | "resolved" => Self::Fixed,
            "architectural" | "architectural change" => Self::Architectural,
            "resolution" | "fix applied" => Self::Remedy,
            "status" | "disposition" | "classification" | "coverage" | "result" | "verdict"
            | "outcome" | "new or covered" | "new covered" => Self::Status,
            _ => return None,
        })
    }

    /// Reads the cell or labelled value that holds this mark into `report`.
    pub fn read(self, value: &str, report: &mut FindingReport) {
        let words = Phrase::of(value);
        let mut found = FindingReport::default();
        match self {
            Self::Severity => found.severity = severity::of_value(value),
            Self::Blocking if words.starts_with_any(&["yes", "true"]) => {
                report.severity = Some(Severity::Critical);
            }
            Self::Blocking => {}
            Self::Impact => {
                found.severity =
                    severity::exactly(first_clause(value)).or(severity::by_initial(value));
            }
            Self::Convergence => found.convergence = convergence(&words),
            Self::Likelihood => found.likelihood = likelihood(&words),
            Self::Architectural => found.architectural = words.starts_with_any(&["yes", "true"]),
            Self::Fixed if words.starts_with_any(&["yes", "true"]) => {
                found.resolved = Some(Resolution::Fixed);
            }
            // As a status, "false" would mean a false positive.
            Self::Fixed if words.starts_with_any(&["false"]) => {}
            Self::Addressed if let Some(answer) = addressed(&words) => {
                found.addressed = Some(answer);
            }
            Self::Remedy if words.starts_with_any(REMEDIES) => {
                found.resolved = Some(Resolution::Fixed);
            }
            Self::Addressed | Self::Fixed | Self::Status | Self::Remedy => {
                read_status(value, &mut found);
            }
        }
        fill(report, &found);
    }
}

/// Copies into `report` each mark that it lacks and `from` has.
pub fn fill(report: &mut FindingReport, from: &FindingReport) {
    report.severity = report.severity.or(from.severity);
    report.convergence = report.convergence.or(from.convergence);
    report.addressed = report.addressed.or(from.addressed);
    report.likelihood = report.likelihood.or(from.likelihood);
    report.coverage = report.coverage.or(from.coverage);
    report.resolved = report.resolved.or(from.resolved);
    report.still_open |= from.still_open;
    report.architectural |= from.architectural;
}

/// Whether the reviewers agreed, if `words` begin by saying so.
pub fn convergence(words: &Phrase) -> Option<Convergence> {
    words.look_up(CONVERGENCES)
}

/// The likelihood that the first of `words` names.
pub fn likelihood(words: &Phrase) -> Option<Likelihood> {
    words.words().next()?.parse().ok()
}

/// The answer to "is it addressed?".
pub fn addressed(words: &Phrase) -> Option<Addressed> {
    words.look_up(ADDRESSED).or_else(|| {
        words.look_up(&[
            (Addressed::AlreadyInSpec, &["yes", "true"]),
            (Addressed::NeedsSpecUpdate, &["no", "false", "partial", "partially", "partly"]),
        ])
    })
}

/// Whether a finding is new or covered, if `words` begin by saying so.
pub fn coverage(words: &Phrase) -> Option<Coverage> {
    words.look_up(&[
        (Coverage::New, &["new"]),
        (Coverage::Covered, &["covered", "already covered", "partially covered"]),
    ])
}

/// How a finding ended, if `words` begin by saying so.
pub fn resolution(words: &Phrase) -> Option<Resolution> {
    words.look_up(RESOLUTIONS)
}

/// The part of `value` before its first bracket, dash or other punctuation.
pub fn first_clause(value: &str) -> &str {
    let clause = value.split(['(', '[', '—', '–', ':', ';', ',', '.', '|']).next().unwrap_or(value);
    clause.split(" - ").next().unwrap_or(clause)
}

/// Whether `text` only says how a finding ended: `Fixed in revision 2`, but not `Fixed timeout`.
pub fn is_outcome(text: &str) -> bool {
    // The "t" is the end of "won't".
    const SECOND_WORDS: &[&str] = &[
        "in", "inline", "by", "as", "to", "of", "with", "via", "risk", "positive", "accepted", "t",
    ];
    let words = Phrase::of(first_clause(text));
    resolution(&words).is_some()
        && words.words().nth(1).is_none_or(|second| SECOND_WORDS.contains(&second))
}

/// Reads a status, which may stand for any of several marks.
pub fn read_status(value: &str, report: &mut FindingReport) {
    let words = Phrase::of(value);
    let mut found = FindingReport {
        addressed: words.look_up(ADDRESSED),
        convergence: convergence(&words),
        coverage: coverage(&words),
        still_open: Phrase::of(first_clause(value)).is_any(OPEN),
        ..FindingReport::default()
    };
    // "New section added" says nothing about coverage.
    if found.coverage == Some(Coverage::New)
        && !Phrase::of(first_clause(value)).is_any(&["new", "new finding"])
    {
        found.coverage = None;
    }
    // "Invalid input is refused" is no resolution.
    if is_outcome(value) {
        found.resolved = resolution(&words);
    }
    fill(report, &found);
}

/// Reads every `Label: value` on a line.
pub fn read_fields(text: &str, report: &mut FindingReport) {
    let parts = text.split(['|', '·', ';', ',', '(', '—']).flat_map(|part| part.split(". "));
    for part in parts {
        if let Some((mark, value)) = field(part) {
            mark.read(value, report);
        }
    }
}

/// The mark and the value in `Label: value`, if the label names a mark.
fn field(text: &str) -> Option<(Mark, &str)> {
    let (label, value) = short_label(text)?;
    // With any other value, these labels open a finding.
    if label.is_any(&["blocking", "blocker"])
        && Phrase::of(first_clause(value)).is_any(&["yes", "true", "no", "false"])
    {
        return Some((Mark::Blocking, value));
    }
    Some((Mark::named(&label)?, value))
}

/// Splits `Label: value`, unless the label is so long that it is more likely a sentence.
fn short_label(text: &str) -> Option<(Phrase, &str)> {
    markdown::split_label(text).filter(|(label, _)| label.words().count() <= 3)
}

/// Whether `text` begins with a mark's label, such as `Severity:`, that is not part of a tag.
pub fn opens_with_field(text: &str) -> bool {
    !text.starts_with(['[', '(']) && field(text).is_some()
}

/// Whether a line begins a statement of its own, such as `**Fix:** …`.
pub fn is_labelled(line: &Line) -> bool {
    (line.bold && short_label(&line.text).is_some()) || opens_with_field(&line.text)
}

/// Reads a tag such as `HIGH` or `severity: low` into `report`. Returns false if it is no tag.
fn read_tag(tag: &str, report: &mut FindingReport) -> bool {
    // Quotes mean a piece of JSON, whose faults the reply reader must be left to report.
    if tag.contains('"') {
        return false;
    }
    let words = Phrase::of(tag);
    let mut found = FindingReport {
        severity: tag.rsplit('→').next().and_then(severity::exactly),
        ..FindingReport::default()
    };
    if let Some((mark, value)) = field(tag) {
        mark.read(value, &mut found);
    } else {
        let word_count = words.words().count();
        found.addressed = words.look_up(ADDRESSED);
        found.architectural = words.is_any(&["architectural", "architectural change"]);
        if word_count <= 2 {
            found.convergence = convergence(&words);
        }
        if word_count == 1 {
            found.likelihood = likelihood(&words);
        }
        if words.is_any(&["new", "covered", "partially covered"])
            || words.starts_with_any(&["covered by"])
        {
            found.coverage = coverage(&words);
        }
        if !words.is_any(&["false"]) && is_outcome(tag) {
            found.resolved = resolution(&words);
        }
    }
    fill(report, &found);
    found != FindingReport::default() || words.is_any(&["pre mortem", "premortem", "plugin review"])
}

/// Reads the bracketed tags in `text` into `report`, and returns the text without them.
pub fn take_tags(text: &str, report: &mut FindingReport) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(open) = rest.find(['(', '[']) {
        let before = &rest[..open];
        // A bracket that touches a word is code, as in `retry(high)`.
        if !before.ends_with(char::is_alphabetic)
            && let Some(inside) = up_to_closing_bracket(&rest[open + 1..])
        {
            let end = open + inside.len() + "()".len();
            let mut is_only_tags = read_bracketed(inside, report);
            // This flag outranks any rating, and an import knows the plan's blocker by it.
            if inside == "BLOCKING" {
                report.severity = Some(Severity::Critical);
                is_only_tags = false;
            }
            kept.push_str(if is_only_tags { before.trim_end() } else { &rest[..end] });
            rest = &rest[end..];
        } else {
            kept.push_str(&rest[..=open]);
            rest = &rest[open + 1..];
        }
    }
    kept.push_str(rest);
    kept.trim_start_matches([' ', ':']).into()
}

/// The text before the next bracket, if that bracket is near and is a closing one.
fn up_to_closing_bracket(text: &str) -> Option<&str> {
    let at = first_chars(text, 120).find(['(', '[', ')', ']'])?;
    if text[at..].starts_with([')', ']']) { Some(&text[..at]) } else { None }
}

/// Reads the tags between two brackets. Returns whether there are some, with no prose beside them.
fn read_bracketed(inside: &str, report: &mut FindingReport) -> bool {
    let parts: Vec<_> =
        inside.split([',', ';', '/', '|', '—', '–']).flat_map(|part| part.split(" - ")).collect();
    let has_prose = parts.iter().any(|part| {
        part.split_whitespace().count() > 3 && !read_tag(part, &mut FindingReport::default())
    });
    let mut has_tag = false;
    for part in parts {
        // Beside prose, a lone lower-case word such as "rare" or "low" is only a word.
        let is_plain_word = has_prose && part.trim().chars().all(char::is_lowercase);
        if !is_plain_word {
            has_tag |= read_tag(part, report);
        }
    }
    has_tag && !has_prose
}

/// Reads a leading `HIGH:` or `Critical —` into `report`, and returns the rest of `text`.
pub fn take_leading_severity<'t>(text: &'t str, report: &mut FindingReport) -> &'t str {
    let splits = [":", "—", "–", " - "].iter().filter_map(|mark| text.split_once(mark));
    if let Some((label, rest)) = splits.min_by_key(|(label, _)| label.len())
        && let Some(stated) = severity::exactly(label)
    {
        report.severity.get_or_insert(stated);
        return rest.trim_start();
    }
    text
}

/// Reads trailing marks such as `— HIGH` or `— FIXED` into `report`, and returns the text before.
pub fn take_trailing_marks<'t>(mut text: &'t str, report: &mut FindingReport) -> &'t str {
    while let Some((before, tag)) = split_at_last_dash(text)
        && tag.split_whitespace().count() <= 3
        && read_tag(tag, report)
    {
        text = before;
    }
    text
}

fn split_at_last_dash(text: &str) -> Option<(&str, &str)> {
    let splits = [" — ", " – ", " - ", " | "].iter().filter_map(|mark| text.rsplit_once(mark));
    splits.max_by_key(|(before, _)| before.len())
}
