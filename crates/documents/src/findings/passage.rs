//! The piece in which a review's prose is read, and what its shape shows by itself.

use std::cell::OnceCell;

use planlog_workflow::{FindingReport, Severity};

use super::stance::Stance;
use super::tone::{self, Tone, Weight};
use super::topic::Topic;
use super::{lead, marks, remarks, severity};
use crate::markdown::{self, Line, Marker};
use crate::text::{Phrase, first_chars, starts_with_digit};

/// A title with fewer words names a subject, such as `Error handling`, and states no finding.
const MIN_STATEMENT_WORDS: usize = 3;

/// A list item, or a line of a paragraph together with the lines that wrap it.
pub struct Passage<'a> {
    pub first_line: &'a Line,
    pub text: &'a str,
    pub marker: Option<Marker>,
    /// How many lists the passage stands in.
    pub depth: usize,
    pub is_ticked: bool,
    /// It stands in a block quote.
    pub is_quoted: bool,
    /// A block of code follows its paragraph.
    pub precedes_code: bool,
    /// How many bytes the whole review has.
    pub review_length: usize,
    /// Filled by [`Self::weight`], since many passages need no weighing.
    pub weighed: OnceCell<Weight>,
}

impl Passage<'_> {
    /// Whether it is a line such as `Severity: low` or `Fix: …`, which is about the finding above.
    pub fn is_field(&self) -> bool {
        marks::opens_with_field(self.text) || remarks::is_detail(self.text)
    }

    /// Whether it gives the reviewer's verdict, and raises nothing.
    pub fn is_verdict(&self) -> bool {
        self.weight().stance != Stance::Silent && self.weight().tone == Tone::Harmless
    }

    pub fn weight(&self) -> Weight {
        let weigh = || tone::weigh(self.text, self.first_line.start, self.review_length);
        *self.weighed.get_or_init(weigh)
    }

    /// Whether a line through it, or a remark after its title, says that its fault has been mended.
    pub fn says_fixed(&self) -> bool {
        let remark = self.text.split([':', '—', '–']).next_back().filter(|it| *it != self.text);
        let outcome = Phrase::of(marks::first_clause(remark.unwrap_or_default()));
        let is_mended =
            self.first_line.struck || outcome.is_any(&["fixed", "resolved", "addressed"]);
        is_mended && !remarks::makes_exception(self.text)
    }

    /// Whether it is a path or a piece of code, to which the next passage refers.
    pub fn only_shows_code(&self) -> bool {
        let source = self.first_line.source.trim();
        let split = source
            .trim_start_matches(['*', '_'])
            .strip_prefix('`')
            .and_then(|rest| rest.split_once('`'));
        let is_place = |word: &str| starts_with_digit(word) || word.starts_with("line");
        let is_code_span = split.is_some_and(|(_, after)| Phrase::of(after).words().all(is_place));
        let is_diff = self.is_quoted && self.marker.is_some() && source.ends_with([';', '{', ')']);
        self.text == self.first_line.text && ((is_code_span && self.depth == 0) || is_diff)
    }

    /// Whether it is a paragraph that opens with a title in bold.
    pub fn is_titled(&self) -> bool {
        let text = self.text;
        self.depth == 0
            && self.first_line.bold
            && !remarks::is_detail(text)
            && !remarks::is_about_review(text)
            && markdown::split_label(text).is_none_or(|(label, _)| label.words().count() != 1)
    }

    /// Whether it is the title of a finding, which the next paragraphs explain.
    pub fn is_only_title(&self) -> bool {
        let has_id = lead::split_id(self.text, self.first_line.bold).is_some();
        let is_bold = self.first_line.bold || self.first_line.source.ends_with("**");
        let words = lead::strip_number(self.text, false).unwrap_or(self.text);
        has_id || (is_bold && !words.contains(". "))
    }

    /// Whether it says no more than that a list follows.
    pub fn introduces_list(&self) -> bool {
        let words = Phrase::of(self.text);
        let is_one_sentence = !self.text.contains(". ");
        let points_down =
            self.text.ends_with(':') || words.starts_with_any(&["these", "the following"]);
        is_subject(&words) || (is_one_sentence && points_down && !self.precedes_code)
    }

    /// What the words in bold with which it opens say that it is about.
    pub fn topic(&self) -> Topic {
        self.bold_opening().map_or(Topic::Unknown, |title| Topic::of(&title))
    }

    fn bold_opening(&self) -> Option<String> {
        let (mark, rest) = self.first_line.source.split_at_checked(2)?;
        let (title, _) = rest.split_once(mark).filter(|_| self.first_line.bold)?;
        Some(markdown::plain(title))
    }

    /// The severity that a sign gives it, or a title such as `**What has to change.**`.
    pub fn rating_in_opening(&self) -> Option<Severity> {
        let title = self.bold_opening().filter(|title| title.len() < self.text.len());
        let in_title = title.and_then(|title| severity::by_wording(&title));
        in_title.or_else(|| severity::by_sign(self.text).filter(|_| !self.is_verdict()))
    }
}

/// Whether a line begins a passage of its own, and does not wrap the line above.
pub fn begins_passage(line: &Line) -> bool {
    if is_json(&line.text) {
        return false;
    }
    let mut report = FindingReport::default();
    if line.text.starts_with('[') {
        marks::take_tags(&line.text, &mut report);
    } else if let Some((label, _)) = first_chars(&line.text, 40).split_once("):") {
        // This is a comment of the form `issue (blocking): …`.
        marks::take_tags(&format!("{label})"), &mut report);
    }
    marks::take_leading_severity(&line.text, &mut report);
    report.severity.is_some()
        || lead::split_id(&line.text, line.bold).is_some()
        || marks::is_labelled(line)
        || remarks::is_about_review(&line.text)
        || remarks::is_praise(&line.text)
        || lead::strip_number(&line.text, false).is_some()
}

/// Whether a line is all of a field such as `Severity: high`, which the next line does not go on with.
pub fn states_severity(line: &Line) -> bool {
    let value = markdown::split_label(&line.text).map(|(_, value)| value);
    Phrase::of(&line.text).starts_with_any(&["severity"])
        && value.and_then(severity::exactly).is_some()
}

/// Whether `text` opens as a JSON object or one of its members does. A key is no label.
pub fn is_json(text: &str) -> bool {
    let after_key = text.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    text.starts_with('{')
        || text.starts_with("[{")
        || after_key.is_some_and(|(key, rest)| !key.contains(' ') && rest.starts_with(':'))
}

/// Whether a `line` of the review `source` stands in a block quote.
pub fn is_quoted(source: &str, line: &Line) -> bool {
    let before = source[..line.start].trim_end_matches([' ', '\t', '+', '-', '*']);
    before.ends_with('>')
}

/// Whether these are too few words to state anything.
pub fn is_subject(words: &Phrase) -> bool {
    words.words().count() < MIN_STATEMENT_WORDS
}
