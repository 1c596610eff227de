//! What the headings above a finding say about it.

use planlog_workflow::{Addressed, Coverage, Report, Resolution, Severity};

use super::marks;
use crate::text::{Phrase, head, starts_with_digit};

/// The level of a line such as `**Critical:**`, which serves as the lowest kind of heading.
pub const CAPTION_LEVEL: usize = 7;

const ROUNDS: &[&str] =
    &["round", "revalidation", "re run", "rerun", "iteration", "second pass", "pass 2", "pass 3"];
const STAGES: &[&str] =
    &["stage", "challenge", "edge case", "edge cases", "pre mortem", "premortem", "review"];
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

#[derive(Default)]
pub struct Outline {
    groups: Vec<Group>,
    /// Counts the stages and rounds so far. An id is unique only within one of them.
    pub round: usize,
    /// The level of the heading that opened the current stage.
    stage_level: Option<usize>,
}

struct Group {
    level: usize,
    title: Phrase,
    marks: Report,
}

impl Outline {
    /// Closes the groups that a heading of this level ends.
    pub fn leave(&mut self, level: usize) {
        self.groups.retain(|group| group.level < level);
        self.stage_level = self.stage_level.filter(|stage| *stage < level);
    }

    pub fn enter(&mut self, level: usize, text: &str) {
        self.leave(level);
        let title = Phrase::of(text);
        let opens_stage = self.stage_level.is_none() && title.has(STAGES);
        if opens_stage || title.has(ROUNDS) {
            self.round += 1;
            // The document's title is no stage that the others stand in.
            self.stage_level = self.stage_level.or(Some(level).filter(|level| *level > 1));
        }
        let marks = if level > 1 || severity(text).is_some() {
            group_marks(text, &title)
        } else {
            Report::default()
        };
        self.groups.push(Group { level, title, marks });
    }

    /// The marks that hold for a finding here, unless it states its own.
    pub fn defaults(&self) -> Report {
        let mut defaults = Report::default();
        self.groups.iter().rev().for_each(|group| marks::fill(&mut defaults, &group.marks));
        defaults
    }

    /// Here "covered" means by the spec, and not by an earlier review.
    pub fn is_edge_cases(&self) -> bool {
        let within = |names: &[&str]| self.groups.iter().any(|group| group.title.has(names));
        within(&["edge case", "edge cases"]) && !within(&["pre mortem", "premortem"])
    }

    /// This part comes back to earlier findings.
    pub fn follows_up(&self) -> bool {
        self.groups.last().is_some_and(|group| group.title.has(FOLLOW_UPS))
    }

    /// This part lists things with ids of their own, such as `R1`, that are not findings.
    pub fn lists_advice(&self) -> bool {
        let advice = ["recommendations", "decisions", "next steps", "action items", "questions"];
        let about = |group: &Group| group.title.has(&advice) && !group.title.has(&["findings"]);
        self.groups.last().is_some_and(|group| group.level > 1 && about(group))
    }
}

/// Whether a title such as `Must Fix` or `Security issues` names several findings and not one.
pub fn names_group(text: &str) -> bool {
    let title = Phrase::of_title(text);
    let last = title.words().next_back();
    title.starts(&["must", "should", "nice to", "blocking", "blockers", "non blocking"])
        || (title.words().count() <= 3
            && last.is_some_and(|word| word.ends_with('s') && is_group_noun(word)))
}

/// Whether a line only names a severity for what follows.
pub fn is_caption(text: &str) -> bool {
    let name = Phrase::of_title(text);
    let mut rest = name.words().filter(|word| !is_group_noun(word));
    !text.trim_end_matches(':').contains(':')
        && severity(text).is_some()
        && rest.next().is_some_and(|_| rest.next().is_none())
}

/// The one severity that a heading gives to what follows. `Critical Path`, `Non-critical` and
/// `Critical/High` give none.
pub fn severity(text: &str) -> Option<Severity> {
    let (mut found, mut named) = (None, 0);
    for clause in head(text, 200).split(['(', ')', ':', '—', '–', ',']).flat_map(|c| c.split(" - "))
    {
        let phrase = Phrase::of(clause);
        let words: Vec<_> = phrase.words().collect();
        for (index, word) in words.iter().enumerate() {
            let Some(severity) = marks::severity(word) else { continue };
            named += usize::from(found != Some(severity));
            let before = index.checked_sub(1).map(|index| words[index]);
            let counted = before.is_some_and(starts_with_digit) && !starts_with_digit(text);
            let denied = before.is_some_and(|word| matches!(word, "no" | "non" | "not" | "zero"));
            let heads = words
                .get(index + 1)
                .is_none_or(|next| is_group_noun(next) || starts_with_digit(next));
            if heads && !counted && !denied && index <= 2 {
                found = Some(severity);
            }
        }
    }
    found.filter(|_| named == 1)
}

fn is_group_noun(word: &str) -> bool {
    let nouns = [
        "severity", "priority", "impact", "risk", "finding", "issue", "gap", "concern", "item",
        "edge", "case",
    ];
    nouns.contains(&word.trim_end_matches('s'))
}

fn group_marks(text: &str, title: &Phrase) -> Report {
    let mut marks = Report { severity: severity(text), ..Report::default() };
    if text.starts_with("NEW") {
        marks.coverage = Some(Coverage::New);
    } else if title.starts(&["covered", "already covered"]) {
        marks.coverage = Some(Coverage::Covered);
    }
    if title.starts(&["already handled", "already in spec", "already addressed"]) {
        marks.addressed = Some(Addressed::AlreadyInSpec);
    }
    let hedged =
        title.has(&["not", "be", "or", "and", "partially", "partly", "if"]) || text.contains('/');
    let closes = |clause: &str| {
        let words = Phrase::of(clause);
        let of_findings =
            words.words().nth(1).is_some_and(|noun| is_group_noun(noun) || noun == "positives");
        marks::resolution(&words).filter(|_| of_findings || marks::is_outcome(clause))
    };
    let resolved: Option<Resolution> =
        head(text, 200).split(['(', ')', ',', '—', ':']).find_map(closes);
    marks.resolved = resolved.filter(|found| !hedged || *found == Resolution::Invalid);
    marks
}
