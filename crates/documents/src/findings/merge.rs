//! Decides which mentions are one finding. Reviews repeat an id to say more about a finding, and
//! also start again from `F1` in each round.

use std::collections::{HashMap, HashSet};

use planlog_workflow::{Addressed, Coverage, Report, clip};

use super::marks;
use super::outline::Outline;
use crate::markdown;
use crate::text::{Phrase, split_at_digit};

/// How many earlier findings one mention is compared with, which keeps merging linear.
const LOOK_BACK: usize = 12;

#[derive(Clone, PartialEq)]
pub enum Style {
    Heading,
    Paragraph,
    Item,
    /// With its table's column names.
    Row(String),
}

/// One place that names a finding.
pub struct Mention {
    report: Report,
    /// What the headings above it say.
    defaults: Report,
    style: Style,
    round: usize,
    follows_up: bool,
    among_advice: bool,
    /// It is a finding even if nothing else mentions it.
    pub certain: bool,
    /// It stands in a table that has no column for a finding's text.
    pub refers_only: bool,
}

impl Mention {
    pub fn new(mut report: Report, style: Style, certain: bool, outline: &Outline) -> Self {
        if outline.is_edge_cases() && report.coverage.take() == Some(Coverage::Covered) {
            report.addressed.get_or_insert(Addressed::AlreadyInSpec);
        }
        Self {
            report,
            defaults: outline.defaults(),
            style,
            round: outline.round,
            follows_up: outline.follows_up(),
            among_advice: outline.lists_advice(),
            certain,
            refers_only: false,
        }
    }

    /// Takes in a line of its body.
    pub fn absorb(&mut self, text: &str) {
        marks::read_fields(text, &mut self.report);
        self.certain |= self.report.severity.is_some();
        if self.report.text.is_empty() && !marks::opens_with_field(text) {
            let described =
                |(label, _): &(Phrase, _)| label.is(&["finding", "issue", "description", "title"]);
            self.report.text =
                markdown::labelled(text).filter(described).map_or(text, |(_, v)| v).into();
        }
    }

    pub fn has_id(&self) -> bool {
        self.report.alias.is_some()
    }

    fn is_rated(&self) -> bool {
        self.report.severity.or(self.defaults.severity).is_some()
    }

    /// Whether it is about `earlier`, which has the same id but other words.
    fn returns_to(&self, earlier: &Mention) -> bool {
        let restyled = self.style != earlier.style;
        let in_passing = restyled && matches!(self.style, Style::Item | Style::Paragraph);
        let closes =
            self.report.resolved.is_some() && (restyled || marks::is_outcome(&self.report.text));
        self.report.text.is_empty()
            || (self.refers_only && (restyled || !self.certain))
            || (self.round == earlier.round && (restyled || self.follows_up))
            || (!self.is_rated() && (closes || in_passing || (restyled && self.follows_up)))
    }
}

pub fn merge(mentions: Vec<Mention>) -> Vec<Report> {
    let mut findings: Vec<(Mention, HashSet<String>)> = Vec::new();
    // Findings with no id share the empty key.
    let mut by_id: HashMap<String, Vec<usize>> = HashMap::new();
    for mention in mentions.into_iter().filter(|m| m.certain || m.report.alias.is_some()) {
        let words = stems(&mention.report.text);
        let keys = keys(mention.report.alias.as_deref().unwrap_or(""));
        let earlier = keys.iter().find_map(|key| by_id.get(key)).map_or(&[][..], Vec::as_slice);
        let mut recent = earlier.iter().rev().take(LOOK_BACK).copied();
        let same = if mention.report.alias.is_some() {
            let latest =
                earlier.last().copied().filter(|&index| mention.returns_to(&findings[index].0));
            let in_round = latest.filter(|&index| findings[index].0.round == mention.round);
            in_round
                .or_else(|| recent.find(|&index| overlap(&words, &findings[index].1) > 0.5))
                .or(latest)
        } else {
            recent.find(|&index| {
                let (other, other_words) = &findings[index];
                other.style != mention.style && overlap(&words, other_words) > 0.8
            })
        };
        match same {
            Some(index) => update(&mut findings[index].0, mention),
            None if mention.certain && (mention.is_rated() || !mention.among_advice) => {
                keys.into_iter().for_each(|key| by_id.entry(key).or_default().push(findings.len()));
                findings.push((mention, words));
            }
            None => {}
        }
    }
    let finish = |(Mention { mut report, defaults, .. }, _)| {
        marks::fill(&mut report, &defaults);
        report.text = clip(&report.text, super::MAX_FINDING_CHARS);
        (!report.text.is_empty()).then_some(report)
    };
    findings.into_iter().filter_map(finish).collect()
}

fn update(finding: &mut Mention, later: Mention) {
    finding.report.resolved = later.report.resolved.or(finding.report.resolved);
    marks::fill(&mut finding.report, &later.report);
    marks::fill(&mut finding.defaults, &later.defaults);
    if finding.report.text.is_empty() {
        finding.report.text = later.report.text;
    }
}

/// `F1/NEW-3` answers to both of its ids, and `PM-1` to `pm1`.
fn keys(alias: &str) -> Vec<String> {
    let key = |id: &str| {
        let (prefix, number) = split_at_digit(id);
        format!("{}{number}", prefix.replace(['-', '_'], "")).to_lowercase()
    };
    alias.split('/').map(key).collect()
}

/// The beginnings of a text's longer words, so that `truncated` meets `truncation`.
fn stems(text: &str) -> HashSet<String> {
    const COMMON: &[&str] = &["the", "and", "not", "for", "with", "are", "when", "that", "missing"];
    let phrase = Phrase::of(text);
    let telling = phrase.words().filter(|word| word.len() > 2 && !COMMON.contains(word));
    telling.map(|word| word.chars().take(6).collect()).collect()
}

/// The share of the shorter text's words that the other has too.
fn overlap(a: &HashSet<String>, b: &HashSet<String>) -> f64 {
    a.intersection(b).count() as f64 / a.len().min(b.len()).max(1) as f64
}
