//! Tracks the headings above a finding, and what they say about that finding.

use planlog_workflow::{Addressed, Coverage, FindingReport, Resolution, Severity};

use super::topic::Topic;
use super::{Genre, marks, severity};
use crate::text::{Phrase, first_chars};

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
pub struct Outline {
    genre: Genre,
    /// The outermost group comes first.
    groups: Vec<Group>,
    /// How many stages and rounds have begun. An id is unique only within one stage or round.
    pub round: usize,
    /// The level of the heading that opened the current stage.
    stage_level: Option<usize>,
    /// The level of the latest heading that gave a severity, until a higher heading comes.
    rated_level: Option<usize>,
}

/// A heading that may have several findings below it.
struct Group {
    level: usize,
    /// The review opens with this heading, and calls itself a review there or puts it at level 1.
    is_title: bool,
    title: Phrase,
    topic: Topic,
    marks: FindingReport,
}

impl Outline {
    pub fn new(genre: Genre) -> Self {
        Self { genre, groups: Vec::new(), round: 0, stage_level: None, rated_level: None }
    }

    /// Closes the groups that a heading of this level ends.
    pub fn leave(&mut self, level: usize) {
        self.groups.retain(|group| group.level < level);
        self.stage_level = self.stage_level.filter(|stage| *stage < level);
        self.rated_level = self.rated_level.filter(|rated| *rated <= level);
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
        let mut marks = if is_document_title && severity::of_heading(text).is_none() {
            FindingReport::default()
        } else {
            group_marks(text, &title)
        };
        let topic = match Topic::of(text) {
            Topic::Rated => Topic::Rated,
            // `Adversarial findings` is the title of a document that has much else.
            _ if is_document_title => Topic::Unknown,
            Topic::Unknown | Topic::Advice | Topic::Findings
                if let Some(severity) = self.severity_in_wording(text) =>
            {
                marks.severity = Some(severity);
                Topic::Rated
            }
            topic => topic,
        };
        if topic == Topic::Rated {
            self.rated_level = Some(level);
        }
        let is_title = is_document_title || (self.round == 1 && title.contains_any(&["review"]));
        self.groups.push(Group { level, is_title, title, topic, marks });
    }

    /// The severity that a title gives in everyday words. A document has such titles over much else.
    pub fn severity_in_wording(&self, title: &str) -> Option<Severity> {
        severity::by_wording(title).filter(|_| self.genre == Genre::Reply)
    }

    /// Whether nothing but the review's own title stands above.
    pub fn is_at_top(&self) -> bool {
        self.groups.len() <= 1 && self.groups.iter().all(|group| group.is_title)
    }

    /// The topic of the nearest heading that has a known one. A severity holds for any findings
    /// further down, and a frame only for its own text.
    pub fn topic(&self) -> Topic {
        let mut known = self.groups.iter().rev().map(|group| group.topic);
        let nearest = match known.next() {
            Some(Topic::Unknown) => {
                known.find(|topic| !matches!(topic, Topic::Unknown | Topic::Frame))
            }
            own => own,
        };
        match nearest {
            Some(Topic::Findings) if self.gives_severity() => Topic::Rated,
            topic => topic.unwrap_or(Topic::Unknown),
        }
    }

    /// Whether a heading of this level would stand inside the present part.
    pub fn encloses(&self, level: usize) -> bool {
        self.groups.last().is_some_and(|group| group.level < level)
    }

    /// Whether the present heading stands beside an earlier one that gave a severity.
    pub fn follows_rated_part(&self) -> bool {
        self.groups
            .last()
            .is_some_and(|group| group.level > 2 && Some(group.level) == self.rated_level)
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

    /// Whether this part only says what the ratings mean.
    pub fn is_in_legend(&self) -> bool {
        let last = self.groups.last().and_then(|group| group.title.words().last());
        last == Some("legend") && self.topic() == Topic::Frame
    }

    /// Whether this part comes back to earlier findings.
    pub fn follows_up(&self) -> bool {
        self.groups.last().is_some_and(|group| group.title.contains_any(FOLLOW_UPS))
    }

    /// Whether this part of a document lists things that have ids, such as `R1`, but are not findings.
    pub fn lists_advice(&self) -> bool {
        let advice = ["recommendations", "decisions", "next steps", "action items", "questions"];
        let Some(group) = self.groups.last() else { return false };
        self.genre == Genre::Document
            && group.level > 1
            && group.title.contains_any(&advice)
            && !group.title.contains_any(&["findings"])
    }
}

/// The marks that a heading gives to the findings below it.
fn group_marks(text: &str, title: &Phrase) -> FindingReport {
    let mut marks =
        FindingReport { severity: severity::of_heading(text), ..FindingReport::default() };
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
        words.words().nth(1).is_some_and(|noun| severity::is_noun(noun) || noun == "positives");
    (is_about_findings || marks::is_outcome(clause)).then_some(resolution)
}
