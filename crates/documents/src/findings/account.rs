//! Accounts for a review: what was taken as a finding, what was not, and what the rest says.

use planlog_workflow::{FindingReport, Likeness, Resolution, Severity, Unread};

use super::Genre;
use super::merge::{self, Mention};
use super::stance::Stance;
use super::tone::Tone;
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
    /// The review says that it has nothing at all to raise.
    pub finds_nothing: bool,
    /// It lists findings that it says are fixed.
    pub tells_of_mended: bool,
    /// A tally counts a critical finding, or an unread line is rated as one.
    counts_critical: bool,
    /// The weightiest thing that any sentence says about going on.
    stance: Stance,
    /// The byte offset of the first passage that says it.
    stance_at: usize,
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
                self.counts_critical = true;
            }
        }
    }

    /// Notes what the passage at the offset `start` says about going on.
    pub fn weigh(&mut self, stance: Stance, start: usize) {
        if stance > self.stance {
            self.stance = stance;
            self.stance_at = start;
        }
    }

    /// Whether the review lets the work go on as it is.
    pub fn approves(&self) -> bool {
        self.stance == Stance::Approves || (self.finds_nothing && self.stance == Stance::Silent)
    }

    /// Whether the review counts a critical finding, or holds the work back without ruling one out.
    pub fn claims_critical(&self) -> bool {
        self.counts_critical || (self.holds_back() && !self.absent.contains(&Severity::Critical))
    }

    fn holds_back(&self) -> bool {
        matches!(self.stance, Stance::Asks | Stance::Withholds)
    }

    pub fn add_prose(&mut self, text: &str) {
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
    /// It is a paragraph of a reply that nothing explains, and its tone decides.
    LooseParagraph(Tone),
    /// It is an item of a reply that stands under no heading but the title.
    LooseItem(Tone),
    /// It is a row of a reply's table that has no sign of findings.
    LooseRow,
}

impl Doubt {
    /// What a loose passage comes to, once all of the review is known. `has_sections` says whether
    /// the review has a place for its findings.
    fn resolved(self, rest: &Rest, has_sections: bool) -> Self {
        let is_clean = rest.finds_nothing && rest.approves();
        match self {
            Self::LooseParagraph(Tone::Harmless) => Self::Ignore,
            Self::LooseParagraph(Tone::Unknown) | Self::LooseRow if is_clean => Self::Ignore,
            Self::LooseParagraph(Tone::FindsFault) if !is_clean && !has_sections => Self::Keep,
            Self::LooseParagraph(Tone::Unknown) if rest.holds_back() && !has_sections => Self::Keep,
            Self::LooseParagraph(_) | Self::LooseRow => Self::Report,
            Self::LooseItem(Tone::FindsFault) if is_clean => Self::Report,
            Self::LooseItem(_) if is_clean => Self::Ignore,
            Self::LooseItem(Tone::Harmless) if rest.approves() => Self::Report,
            Self::LooseItem(_) => Self::Keep,
            settled => settled,
        }
    }
}

/// Settles the doubtful `mentions` of the review `text`, and merges those that are findings.
pub fn settle(
    text: &str,
    genre: Genre,
    mut mentions: Vec<Mention>,
    mut rest: Rest,
) -> FindingsReading {
    let has_sections = mentions.iter().any(Mention::is_in_place_for_findings);
    for mention in &mut mentions {
        mention.doubt = mention.doubt.resolved(&rest, has_sections);
    }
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
            Doubt::Keep => mention.keep_marked(),
            _ => {
                rest.counts_critical |= genre == Genre::Reply && mention.is_open_critical();
                unread_starts.push(mention.start);
            }
        }
    }
    let mut merged = merge::merge(mentions);
    if genre == Genre::Reply {
        // A second review goes through what has been mended, and does not raise that again.
        let is_mended = |(_, found): &mut (usize, FindingReport)| {
            found.resolved == Some(Resolution::Fixed) && !found.still_open
        };
        rest.tells_of_mended = merged.extract_if(.., is_mended).count() > 0;
    }
    // The review rates nothing as critical, and yet holds the work back.
    if rest.holds_back() && !rest.claims_critical() {
        unread_starts.push(rest.stance_at);
        unread_starts.sort_unstable();
    }

    let source: Vec<_> = lines_with_offsets(text).collect();
    let line_of = |offset: usize| source.partition_point(|&(start, _)| start <= offset).max(1);
    let unread_at = |offset| {
        let line = line_of(offset);
        Unread::new(line, Likeness::Finding, source[line - 1].1.trim())
    };
    let (lines, findings) =
        merged.into_iter().map(|(start, found)| (line_of(start), found)).unzip();
    let mut unread: Vec<_> = unread_starts.into_iter().map(unread_at).collect();
    unread.dedup();
    FindingsReading { findings, lines, unread, rest }
}
