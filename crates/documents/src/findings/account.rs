//! Accounts for a review: what was taken as a finding, what was not, and what the rest says.

use planlog_workflow::{FindingReport, Likeness, Severity, Unread};

use super::merge::{self, Mention};
use super::remarks;
use crate::text::lines_with_offsets;

/// What was read in a review.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FindingsReading {
    /// The findings, in order, each once however often it is mentioned.
    pub findings: Vec<FindingReport>,
    /// The line, counted from 1, on which each finding is first mentioned.
    pub lines: Vec<usize>,
    /// The lines that look like findings, and were not taken.
    pub unread: Vec<Unread>,
    pub(crate) rest: Rest,
}

/// What a review says outside its findings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rest {
    /// The severities of which a section or a tally says that there are no findings.
    pub absent: Vec<Severity>,
    /// The review approves of the work, or says that it has found nothing.
    pub approves: bool,
    /// A tally counts a critical finding, or a sentence calls something a blocker.
    pub claims_critical: bool,
    /// The text that is no finding, no tally and no list of what passed.
    pub prose: String,
}

impl Rest {
    /// Notes what a tally says.
    pub fn count(&mut self, counts: &[(Severity, usize)]) {
        for &(severity, count) in counts {
            if count == 0 {
                self.absent.push(severity);
            } else if severity == Severity::Critical {
                self.claims_critical = true;
            }
        }
    }

    pub fn add_prose(&mut self, text: &str) {
        self.approves |= remarks::approves(text);
        self.prose += text;
        self.prose.push('\n');
    }
}

/// What becomes of a mention if nothing shows it to be a finding.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// It is known to be something else.
    Ignore,
    /// It is listed as unread.
    Report,
    /// It becomes a finding that is marked for a person to rate.
    Keep,
}

/// Settles the doubtful `mentions` of the review `text`, and merges those that are findings.
pub fn settle(text: &str, mut mentions: Vec<Mention>, rest: Rest) -> FindingsReading {
    // A heading with findings below it only groups those.
    for index in 0..mentions.len() {
        let mention = &mentions[index];
        if let Some(heading) = mention.heading
            && (mention.is_certain || mention.doubt == Doubt::Keep)
        {
            mentions[heading].doubt = Doubt::Ignore;
        }
    }
    let mut unread_starts = Vec::new();
    for index in 0..mentions.len() {
        let is_detail = mentions[index].heading.is_some_and(|heading| mentions[heading].is_certain);
        let mention = &mut mentions[index];
        if mention.is_certain || is_detail {
            continue;
        }
        match mention.doubt {
            Doubt::Ignore => {}
            Doubt::Report => unread_starts.push(mention.start),
            Doubt::Keep => mention.keep_marked(),
        }
    }

    let source: Vec<_> = lines_with_offsets(text).collect();
    let line_of = |offset: usize| source.partition_point(|&(start, _)| start <= offset).max(1);
    let unread_at = |offset| {
        let line = line_of(offset);
        Unread::new(line, Likeness::Finding, source[line - 1].1.trim())
    };
    let (lines, findings) =
        merge::merge(mentions).into_iter().map(|(start, found)| (line_of(start), found)).unzip();
    let mut unread: Vec<_> = unread_starts.into_iter().map(unread_at).collect();
    unread.dedup();
    FindingsReading { findings, lines, unread, rest }
}
