//! Tracks the headings above a finding, and what they say about that finding.

use planlog_workflow::{Addressed, Coverage, FindingReport, Resolution, Severity};

use super::marks;
use crate::text::{Phrase, first_chars, starts_with_digit};

/// The level of a line such as `**Critical:**`, which serves as the lowest kind of heading.
pub const CAPTION_LEVEL: usize = 7;

const ROUNDS: &[&str] =
    &["round", "revalidation", "re run", "rerun", "iteration", "second pass", "pass 2", "pass 3"];
const STAGES: &[&str] =
    &["stage", "challenge", "edge case", "edge cases", "pre mortem", "premortem", "review"];
/// Words in the title of a part that comes back to earlier findings.
const FOLLOW_UPS: &[&str] = &[
    "resolution",
    "resolutions",
    "revisions",
    "amendments",
    "applied",
    "recommendation",
    "recommendations",
    "summary",
    "overlap",
    "status",
    "updates",
    "fixes",
    "verification",
];

/// The headings that enclose the place being read.
#[derive(Default)]
pub struct Outline {
    /// The outermost group comes first.
    groups: Vec<Group>,
    /// How many stages and rounds have begun. An id is unique only within one stage or round.
    pub round: usize,
    /// The level of the heading that opened the current stage.
    stage_level: Option<usize>,
}

/// A heading that may have several findings below it.
struct Group {
    level: usize,
    title: Phrase,
    marks: FindingReport,
}

impl Outline {
    /// Closes the groups that a heading of this level ends.
    pub fn leave(&mut self, level: usize) {
        self.groups.retain(|group| group.level < level);
        self.stage_level = self.stage_level.filter(|stage| *stage < level);
    }

    /// Opens a group under a heading of this level and text.
    pub fn enter(&mut self, level: usize, text: &str) {
        self.leave(level);
        let title = Phrase::of(text);
        let is_document_title = level <= 1;
        let opens_stage = self.stage_level.is_none() && title.contains_any(STAGES);
        if opens_stage || title.contains_any(ROUNDS) {
            self.round += 1;
            // The document's title encloses every stage, so it must not count as the current one.
            if !is_document_title {
                self.stage_level.get_or_insert(level);
            }
        }
        let marks = if is_document_title && group_severity(text).is_none() {
            FindingReport::default()
        } else {
            group_marks(text, &title)
        };
        self.groups.push(Group { level, title, marks });
    }

    /// The marks that hold for a finding here, unless the finding states its own.
    pub fn defaults(&self) -> FindingReport {
        let mut defaults = FindingReport::default();
        for group in self.groups.iter().rev() {
            marks::fill(&mut defaults, &group.marks);
        }
        defaults
    }

    /// Whether a heading gives a severity to the findings here.
    pub fn gives_severity(&self) -> bool {
        self.groups.iter().any(|group| group.marks.severity.is_some())
    }

    /// Whether this part is about edge cases, and outside any pre-mortem.
    pub fn lists_edge_cases(&self) -> bool {
        let within =
            |names: &[&str]| self.groups.iter().any(|group| group.title.contains_any(names));
        within(&["edge case", "edge cases"]) && !within(&["pre mortem", "premortem"])
    }

    /// Whether this part comes back to earlier findings.
    pub fn follows_up(&self) -> bool {
        self.groups.last().is_some_and(|group| group.title.contains_any(FOLLOW_UPS))
    }

    /// Whether this part lists things that have ids, such as `R1`, but are not findings.
    pub fn lists_advice(&self) -> bool {
        let advice = ["recommendations", "decisions", "next steps", "action items", "questions"];
        let Some(group) = self.groups.last() else { return false };
        group.level > 1
            && group.title.contains_any(&advice)
            && !group.title.contains_any(&["findings"])
    }
}

/// Whether a title such as `Must Fix` or `Security issues` names several findings and not one.
pub fn names_group(text: &str) -> bool {
    let title = Phrase::of_title(text);
    let ends_in_plural =
        title.words().next_back().is_some_and(|word| word.ends_with('s') && is_group_noun(word));
    title.starts_with_any(&["must", "should", "nice to", "blocking", "blockers", "non blocking"])
        || (ends_in_plural && title.words().count() <= 3)
}

/// Whether a line only names a severity for what follows.
pub fn is_caption(text: &str) -> bool {
    let has_value = text.trim_end_matches(':').contains(':');
    !has_value
        && group_severity(text).is_some()
        && Phrase::of_title(text).words().filter(|word| !is_group_noun(word)).count() == 1
}

/// The one severity that a heading gives to what follows. `Critical Path`, `Non-critical` and
/// `Critical/High` give none.
pub fn group_severity(text: &str) -> Option<Severity> {
    let mut found = None;
    let mut severities_named = 0;
    let parts = first_chars(text, 200).split(['(', ')', ':', '—', '–', ',']);
    for clause in parts.flat_map(|part| part.split(" - ")) {
        let phrase = Phrase::of(clause);
        let words: Vec<_> = phrase.words().collect();
        for (index, word) in words.iter().enumerate() {
            let Some(severity) = marks::severity(word) else { continue };
            if found != Some(severity) {
                severities_named += 1;
            }
            let previous = words[..index].last().copied();
            let next = words.get(index + 1);
            let is_counted = previous.is_some_and(starts_with_digit) && !starts_with_digit(text);
            let is_denied = matches!(previous, Some("no" | "non" | "not" | "zero"));
            let rates_findings =
                next.is_none_or(|next| is_group_noun(next) || starts_with_digit(next));
            if rates_findings && !is_counted && !is_denied && index <= 2 {
                found = Some(severity);
            }
        }
    }
    if severities_named == 1 { found } else { None }
}

fn is_group_noun(word: &str) -> bool {
    let nouns = [
        "severity", "priority", "impact", "risk", "finding", "issue", "gap", "concern", "item",
        "edge", "case",
    ];
    nouns.contains(&word.trim_end_matches('s'))
}

/// The marks that a heading gives to the findings below it.
fn group_marks(text: &str, title: &Phrase) -> FindingReport {
    let mut marks = FindingReport { severity: group_severity(text), ..FindingReport::default() };
    if text.starts_with("NEW") {
        marks.coverage = Some(Coverage::New);
    } else if title.starts_with_any(&["covered", "already covered"]) {
        marks.coverage = Some(Coverage::Covered);
    }
    if title.starts_with_any(&["already handled", "already in spec", "already addressed"]) {
        marks.addressed = Some(Addressed::AlreadyInSpec);
    }
    let is_hedged = title.contains_any(&["not", "be", "or", "and", "partially", "partly", "if"])
        || text.contains('/');
    let resolved =
        first_chars(text, 200).split(['(', ')', ',', '—', ':']).find_map(group_resolution);
    if !is_hedged || resolved == Some(Resolution::Invalid) {
        marks.resolved = resolved;
    }
    marks
}

/// The resolution in a heading's clause such as `Deferred items` or `fixed in revision 2`.
fn group_resolution(clause: &str) -> Option<Resolution> {
    let words = Phrase::of(clause);
    let resolution = marks::resolution(&words)?;
    let is_about_findings =
        words.words().nth(1).is_some_and(|noun| is_group_noun(noun) || noun == "positives");
    (is_about_findings || marks::is_outcome(clause)).then_some(resolution)
}
