//! Decides which mentions are one finding. Reviews repeat an id to say more about a finding, and
//! also start again from `F1` in each round.

use std::collections::{HashMap, HashSet};

use planlog_workflow::{Addressed, Byline, Coverage, FindingReport, Severity, clip};

use super::account::Doubt;
use super::outline::Outline;
use super::passage::is_subject;
use super::{marks, severity};
use crate::markdown;
use crate::text::{Phrase, split_at_digit};

/// How many earlier findings one mention is compared with, which keeps merging linear.
const LOOK_BACK: usize = 12;

/// Turns the mentions of a review into its findings, in order, each after the offset of its first
/// mention.
pub fn merge(mentions: Vec<Mention>) -> Vec<(usize, FindingReport)> {
    let mut findings: Vec<Finding> = Vec::new();
    // Findings with no id share the empty key.
    let mut positions_by_id: HashMap<String, Vec<usize>> = HashMap::new();
    for mention in mentions {
        if !mention.is_certain && !mention.has_id() {
            continue;
        }
        let stems = stems(&mention.report.text);
        let keys = id_keys(mention.report.alias.as_deref().unwrap_or(""));
        let with_same_id = keys.iter().find_map(|key| positions_by_id.get(key));
        let repeated =
            with_same_id.and_then(|earlier| find_repeated(&mention, &stems, earlier, &findings));
        if let Some(index) = repeated {
            findings[index].mention.update(mention);
        } else if mention.is_certain && (mention.is_rated() || !mention.place.lists_advice) {
            for key in keys {
                positions_by_id.entry(key).or_default().push(findings.len());
            }
            findings.push(Finding { mention, stems });
        }
    }
    let placed = |Finding { mention, .. }| Some((mention.start, mention.into_report()?));
    findings.into_iter().filter_map(placed).collect()
}

/// The first mention of a finding, with what later mentions have added.
struct Finding {
    mention: Mention,
    stems: HashSet<String>,
}

/// The finding that `mention` repeats, among the `findings` at the positions `with_same_id`.
fn find_repeated(
    mention: &Mention,
    stems: &HashSet<String>,
    with_same_id: &[usize],
    findings: &[Finding],
) -> Option<usize> {
    let mut recent = with_same_id.iter().rev().take(LOOK_BACK).copied();
    // Many findings may have the same priority.
    if !mention.has_id()
        || (mention.rank().is_some() && !mention.refers_only && !mention.place.follows_up)
    {
        return recent.find(|&index| {
            let other = &findings[index];
            other.mention.style != mention.style && overlap_exceeds(80, stems, &other.stems)
        });
    }
    let latest = *with_same_id.last()?;
    let returns_to_latest = mention.returns_to(&findings[latest].mention);
    if returns_to_latest && findings[latest].mention.place.round == mention.place.round {
        return Some(latest);
    }
    let similar = recent.find(|&index| overlap_exceeds(50, stems, &findings[index].stems));
    if similar.is_none() && returns_to_latest { Some(latest) } else { similar }
}

/// The kind of Markdown in which a mention is written.
#[derive(Clone, PartialEq)]
pub enum Style {
    Heading,
    Paragraph,
    Item,
    /// A table's row. The text is the column names, which tell one kind of table from another.
    Row(String),
}

/// One place that names a finding.
pub struct Mention {
    report: FindingReport,
    /// The marks that the headings above the mention give.
    defaults: FindingReport,
    style: Style,
    place: Place,
    /// The mention is a finding even if nothing else mentions that finding.
    pub is_certain: bool,
    pub doubt: Doubt,
    /// The byte offset of the mention in the review.
    pub start: usize,
    /// The position among all mentions of the heading above, if that may be a finding itself.
    pub heading: Option<usize>,
    /// The mention stands in a table that has no column for a finding's text.
    pub refers_only: bool,
}

/// The part of a review in which a mention stands. [`Outline`] explains each field.
struct Place {
    round: usize,
    follows_up: bool,
    lists_advice: bool,
}

impl Mention {
    /// A mention at the place that `outline` has reached.
    pub fn new(mut report: FindingReport, style: Style, start: usize, outline: &Outline) -> Self {
        // Among edge cases, "covered" means covered by the spec, and not by an earlier review.
        if outline.lists_edge_cases() && report.coverage.take() == Some(Coverage::Covered) {
            report.addressed.get_or_insert(Addressed::AlreadyInSpec);
        }
        let place = Place {
            round: outline.round,
            follows_up: outline.follows_up(),
            lists_advice: outline.lists_advice(),
        };
        let mut defaults = outline.defaults();
        let rank = report.alias.as_deref().and_then(severity::of_rank);
        defaults.severity = defaults.severity.into_iter().chain(rank).min();
        Self {
            report,
            defaults,
            style,
            place,
            is_certain: false,
            doubt: Doubt::Ignore,
            start,
            heading: None,
            refers_only: false,
        }
    }

    /// Makes this a finding that is marked for a person to look at.
    pub fn keep_marked(&mut self) {
        self.is_certain = true;
        self.report.unsure = true;
    }

    /// Gives the finding the date and the author that stand above it, if any do.
    pub fn sign(&mut self, byline: &Byline) {
        self.report.byline = Some(byline).filter(|byline| **byline != Byline::default()).cloned();
    }

    fn rank(&self) -> Option<Severity> {
        severity::of_rank(self.report.alias.as_deref()?)
    }

    /// Takes the marks from a line below the mention, and the text too if the mention has none.
    pub fn read_body_line(&mut self, line: &str) {
        const TEXT_LABELS: &[&str] = &["finding", "issue", "problem", "description", "title"];
        marks::read_fields(line, &mut self.report);
        self.is_certain |= self.report.severity.is_some();
        let labelled = markdown::split_label(line).filter(|(label, _)| label.is_any(TEXT_LABELS));
        let statement = labelled.map(|(_, value)| value);
        if !self.has_text() && !marks::opens_with_field(line) {
            self.report.text = statement.unwrap_or(line).into();
        } else if let Some(statement) = statement
            && self.only_names_subject()
        {
            self.explain(statement);
        }
    }

    pub fn is_open_critical(&self) -> bool {
        self.report.severity == Some(Severity::Critical) && self.report.resolved.is_none()
    }

    /// Whether it has no id, and too few words to state a fault.
    pub fn only_names_subject(&self) -> bool {
        !self.has_id() && is_subject(&Phrase::of(&self.report.text))
    }

    pub fn has_text(&self) -> bool {
        !self.report.text.is_empty()
    }

    /// Whether this is a finding that a heading or a table sets apart from the review's prose.
    pub fn is_in_place_for_findings(&self) -> bool {
        let is_set_apart = matches!(self.style, Style::Heading | Style::Row(_));
        let is_listed_blocker = self.defaults.severity == Some(Severity::Critical);
        self.doubt == Doubt::Keep || (self.is_certain && (is_set_apart || is_listed_blocker))
    }

    /// Adds its first paragraph to a title that may say little by itself.
    pub fn explain(&mut self, paragraph: &str) {
        self.report.text += &format!(": {paragraph}");
    }

    pub fn has_id(&self) -> bool {
        self.report.alias.is_some()
    }

    fn is_rated(&self) -> bool {
        self.report.severity.is_some() || self.defaults.severity.is_some()
    }

    /// Whether this mention is about `earlier`, which has the same id, however their words differ.
    fn returns_to(&self, earlier: &Mention) -> bool {
        let is_restyled = self.style != earlier.style;
        let is_same_round = self.place.round == earlier.place.round;
        if self.report.text.is_empty()
            || (self.refers_only && (is_restyled || !self.is_certain))
            || (is_same_round && (is_restyled || self.place.follows_up))
        {
            return true;
        }
        if self.is_rated() {
            return false;
        }
        let closes_it =
            self.report.resolved.is_some() && (is_restyled || marks::is_outcome(&self.report.text));
        let is_prose = matches!(self.style, Style::Item | Style::Paragraph);
        closes_it || (is_restyled && (is_prose || self.place.follows_up))
    }

    /// Adds what a later mention says. Only the resolution replaces what was said before.
    fn update(&mut self, later: Mention) {
        // Without an id, nothing says that the later rating is a mere echo of the first.
        if !later.has_id() {
            let stated = [&self.report, &self.defaults].map(|marks| marks.severity);
            let now = later.report.severity.or(later.defaults.severity);
            self.report.severity = stated[0].or(stated[1]).into_iter().chain(now).min();
        }
        self.report.unsure &= later.report.unsure;
        self.report.resolved = later.report.resolved.or(self.report.resolved);
        marks::fill(&mut self.report, &later.report);
        marks::fill(&mut self.defaults, &later.defaults);
        if self.report.text.is_empty() {
            self.report.text = later.report.text;
        }
    }

    /// The finished report, or `None` if no mention gave the finding a text.
    fn into_report(self) -> Option<FindingReport> {
        let mut report = self.report;
        marks::fill(&mut report, &self.defaults);
        report.text = clip(&report.text, super::MAX_FINDING_CHARS);
        if report.text.is_empty() { None } else { Some(report) }
    }
}

/// The keys under which an id is found: `F1/NEW-3` has two, and that of `PM-1` is `pm1`.
fn id_keys(alias: &str) -> Vec<String> {
    let mut keys = Vec::new();
    for id in alias.split('/') {
        let (prefix, number) = split_at_digit(id);
        keys.push(format!("{}{number}", prefix.replace(['-', '_'], "")).to_lowercase());
    }
    keys
}

/// The beginnings of a text's longer words, so that `truncated` matches `truncation`.
fn stems(text: &str) -> HashSet<String> {
    const COMMON: &[&str] = &["the", "and", "not", "for", "with", "are", "when", "that", "missing"];
    let phrase = Phrase::of(text);
    let significant = phrase.words().filter(|word| word.len() > 2 && !COMMON.contains(word));
    significant.map(|word| word.chars().take(6).collect()).collect()
}

/// Whether more than `percent` of the smaller set is in the other set too.
fn overlap_exceeds(percent: usize, a: &HashSet<String>, b: &HashSet<String>) -> bool {
    100 * a.intersection(b).count() > percent * a.len().min(b.len())
}
