//! Tells from its title what a part of a review is about.

use super::severity;
use crate::text::Phrase;

/// What the items below a heading are.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    /// Findings, for which the heading gives a severity.
    Rated,
    /// Findings, with no severity from the heading.
    Findings,
    /// What the reviewer found to be in order.
    Passed,
    /// What to do, which mostly repeats the findings.
    Advice,
    /// The review's frame, such as its summary and scope.
    Frame,
    Unknown,
}

const PASSED: &[&str] = &[
    "passed",
    "passes",
    "passing",
    "strengths",
    "positive",
    "positives",
    "praise",
    "went well",
    "works well",
    "done well",
    "looks good",
    "s good",
    "is good",
    "the good",
    "i like",
    "i liked",
    "verified",
    "i checked",
    "was checked",
    "checks performed",
    "no issues",
    "no concerns",
    "non issues",
    "highlights",
    "what works",
    "checked and",
    "resolved blockers",
    "liked",
    "loved",
    "satisfactory",
    "not an issue",
    "i tested",
    "i ran",
    "good stuff",
    "kudos",
    "without concern",
    "without findings",
    "points forts",
    "points positifs",
    "pontos positivos",
    "está bien",
    "geprüft",
    "geprüft wurde",
    "確認したこと",
    "良い点",
    "are fine",
];
/// Words that take back those of [`PASSED`], or that add something to them.
const NOT_ONLY_PASSED: &[&str] =
    &["not", "t", "weaknesses", "failed", "false", "never", "but", "without tests"];
const FINDINGS: &[&str] = &["weaknesses", "objections", "failed", "failures", "what s wrong"];
const ADVICE: &[&str] = &[
    "recommendation",
    "recommendations",
    "questions",
    "action items",
    "next steps",
    "next step",
    "decisions",
    "revisions",
    "amendments",
    "spec updates",
    "resolutions",
];
const FRAME: &[&str] = &[
    "summary",
    "overview",
    "verdict",
    "conclusion",
    "scope",
    "context",
    "background",
    "method",
    "methodology",
    "assessment",
    "tl dr",
    "files reviewed",
    "reviewed files",
    "references",
    "legend",
    "premise",
    "contributing factors",
    "early warning signs",
    "most likely",
    "overlap",
    "bottom line",
    "overall",
    "tally",
    "totals",
    "decision",
    "not reviewed",
    "結論",
    "disposition",
    "fazit",
    "ergebnis",
    "conclusión",
    "conclusão",
];

impl Topic {
    /// The topic of the part with this title.
    pub fn of(text: &str) -> Self {
        let title = Phrase::of_title(text);
        let is_short = title.words().count() <= 6;
        let is_about = |names| title.starts_with_any(names) || ends_with_any(&title, names);
        if severity::of_heading(text).is_some() {
            Self::Rated
        } else if is_short
            && is_about(PASSED)
            // `Looks good, two things` goes on to something else.
            && !text.contains([',', ';'])
            && (title.is_any(PASSED) || !title.contains_any(NOT_ONLY_PASSED))
        {
            Self::Passed
        } else if is_short && is_about(ADVICE) {
            Self::Advice
        } else if is_short && (names_findings(&title) || title.is_any(FINDINGS)) {
            Self::Findings
        } else if is_frame(&title) {
            Self::Frame
        } else {
            Self::Unknown
        }
    }
}

/// Whether a title such as `Security issues` or `Problems found` names several findings.
pub fn names_findings(title: &Phrase) -> bool {
    let last = title.words().rfind(|word| !matches!(*word, "found" | "identified"));
    last.is_some_and(|word| word.ends_with('s') && word != "changes" && severity::is_noun(word))
        && title.words().count() <= 3
}

/// A title that only begins with one of the words, as `Scope creep` does, is about something else.
fn is_frame(title: &Phrase) -> bool {
    (title.words().count() <= 3 && ends_with_any(title, FRAME))
        || title.starts_with_any(&["verdict", "summary of", "most likely", "early warning signs"])
}

fn ends_with_any(title: &Phrase, endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        title
            .as_str()
            .strip_suffix(ending)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with(' '))
    })
}
