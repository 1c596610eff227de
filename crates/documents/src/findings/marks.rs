//! The words with which reviewers mark a finding, in tags, labelled lines and cells.
//!
//! Every reader here fills only what the report lacks, so the first statement stands.

use planlog_workflow::{
    Addressed, Convergence, Coverage, Likelihood, Report, Resolution, Severity,
};

use crate::markdown::{self, Line};
use crate::text::{Phrase, head};

const SEVERITIES: &[(Severity, &[&str])] = &[
    (Severity::Critical, &["critical", "crit", "blocker"]),
    (Severity::High, &["high", "major"]),
    (Severity::Medium, &["medium", "med", "moderate"]),
    (Severity::Low, &["low", "minor"]),
];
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

/// What a column or label says about a finding.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Severity,
    /// A severity if that is all it says, since it may as well be a sentence.
    Impact,
    Convergence,
    Likelihood,
    Addressed,
    Fixed,
    Architectural,
    Status,
}

impl Mark {
    pub fn named(name: &Phrase) -> Option<Self> {
        if name.has(&["severity", "sev"]) {
            return Some(Self::Severity);
        }
        Some(match name.as_str() {
            "impact" | "risk" | "risk level" | "priority" | "rating" => Self::Impact,
            "convergence" => Self::Convergence,
            "likelihood" => Self::Likelihood,
            "addressed" | "in spec" | "handled" => Self::Addressed,
            "fixed" | "resolved" => Self::Fixed,
            "architectural" | "architectural change" => Self::Architectural,
            "status" | "resolution" | "disposition" | "classification" | "coverage" | "result"
            | "verdict" | "outcome" | "new or covered" | "new covered" | "fix applied" => {
                Self::Status
            }
            _ => return None,
        })
    }

    pub fn read(self, value: &str, report: &mut Report) {
        let words = Phrase::of(value);
        let mut found = Report::default();
        match self {
            Self::Severity => {
                let latest =
                    value.split(['(', '.']).next().and_then(|v| v.rsplit(['→', '>']).next());
                found.severity =
                    latest.and_then(|v| Phrase::of(v).pick(SEVERITIES)).or(initial(&words));
            }
            Self::Impact => found.severity = severity(first_clause(value)).or(initial(&words)),
            Self::Convergence => found.convergence = convergence(&words),
            Self::Likelihood => found.likelihood = likelihood(&words),
            Self::Architectural => found.architectural = words.starts(&["yes", "true"]),
            Self::Fixed if words.starts(&["yes", "true"]) => {
                found.resolved = Some(Resolution::Fixed)
            }
            Self::Fixed if words.starts(&["false"]) => {}
            Self::Addressed if answer(&words).is_some() => found.addressed = answer(&words),
            Self::Addressed | Self::Fixed | Self::Status => read_status(value, &mut found),
        }
        fill(report, &found);
    }
}

/// Gives `report` the marks that it lacks.
pub fn fill(report: &mut Report, from: &Report) {
    report.severity = report.severity.or(from.severity);
    report.convergence = report.convergence.or(from.convergence);
    report.addressed = report.addressed.or(from.addressed);
    report.likelihood = report.likelihood.or(from.likelihood);
    report.coverage = report.coverage.or(from.coverage);
    report.resolved = report.resolved.or(from.resolved);
    report.architectural |= from.architectural;
}

/// The severity that `text` states, if it says nothing else.
pub fn severity(text: &str) -> Option<Severity> {
    let words = Phrase::of(text);
    let mut rest =
        words.words().filter(|w| !matches!(*w, "severity" | "priority" | "impact" | "risk"));
    let word = rest.next().filter(|_| rest.next().is_none())?;
    Phrase::of(word).pick(SEVERITIES)
}

fn initial(words: &Phrase) -> Option<Severity> {
    let mut initials = Severity::ALL.iter().zip(["c", "h", "m", "l"]);
    initials.find(|(_, initial)| words.is(&[initial])).map(|(severity, _)| *severity)
}

pub fn convergence(words: &Phrase) -> Option<Convergence> {
    words.pick(CONVERGENCES)
}

pub fn likelihood(words: &Phrase) -> Option<Likelihood> {
    words.words().next()?.parse().ok()
}

/// The answer to "is it addressed?".
pub fn answer(words: &Phrase) -> Option<Addressed> {
    words.pick(ADDRESSED).or_else(|| {
        words.pick(&[
            (Addressed::AlreadyInSpec, &["yes", "true"]),
            (Addressed::NeedsSpecUpdate, &["no", "false", "partial", "partially", "partly"]),
        ])
    })
}

pub fn coverage(words: &Phrase) -> Option<Coverage> {
    words.pick(&[
        (Coverage::New, &["new"]),
        (Coverage::Covered, &["covered", "already covered", "partially covered"]),
    ])
}

pub fn resolution(words: &Phrase) -> Option<Resolution> {
    words.pick(RESOLUTIONS)
}

/// What comes before the first remark.
pub fn first_clause(value: &str) -> &str {
    let clause = value.split(['(', '[', '—', '–', ':', ';', ',', '.', '|']).next().unwrap_or(value);
    clause.split(" - ").next().unwrap_or(clause)
}

/// Whether `text` only says how a finding ended: `Fixed in revision 2`, but not `Fixed timeout`.
pub fn is_outcome(text: &str) -> bool {
    let words = Phrase::of(first_clause(text));
    let next = words.words().nth(1);
    resolution(&words).is_some()
        && next.is_none_or(|next| {
            matches!(
                next,
                "in" | "inline"
                    | "by"
                    | "as"
                    | "to"
                    | "of"
                    | "with"
                    | "via"
                    | "risk"
                    | "positive"
                    | "accepted"
                    | "t"
            )
        })
}

pub fn read_status(value: &str, report: &mut Report) {
    let words = Phrase::of(value);
    let alone = Phrase::of(first_clause(value));
    let found = Report {
        addressed: words.pick(ADDRESSED),
        convergence: convergence(&words),
        // "New section added" is no coverage, and "Invalid input is refused" no resolution.
        coverage: coverage(&words)
            .filter(|found| *found == Coverage::Covered || alone.is(&["new", "new finding"])),
        resolved: resolution(&words).filter(|_| is_outcome(value)),
        ..Report::default()
    };
    fill(report, &found);
}

/// Reads every `Label: value` on a line.
pub fn read_fields(text: &str, report: &mut Report) {
    let parts = text.split(['|', '·', ';', ',', '(', '—']).flat_map(|part| part.split(". "));
    for part in parts {
        if let Some((mark, value)) = field(part) {
            mark.read(value, report);
        }
    }
}

fn field(text: &str) -> Option<(Mark, &str)> {
    let (name, value) = markdown::labelled(text).filter(|(name, _)| name.words().count() <= 3)?;
    Some((Mark::named(&name)?, value))
}

pub fn opens_with_field(text: &str) -> bool {
    field(text).is_some_and(|_| !text.starts_with(['[', '(']))
}

/// Whether a line begins a statement of its own, such as `**Fix:** …`.
pub fn is_labelled(line: &Line) -> bool {
    let short = markdown::labelled(&line.text).is_some_and(|(name, _)| name.words().count() <= 3);
    (line.bold && short) || opens_with_field(&line.text)
}

/// Reads one tag, and says whether it was one.
fn read_tag(tag: &str, report: &mut Report) -> bool {
    // Quotes make it a piece of JSON, whose faults the reply reader must be left to report.
    if tag.contains('"') {
        return false;
    }
    let words = Phrase::of(tag);
    let mut found =
        Report { severity: tag.rsplit('→').next().and_then(severity), ..Report::default() };
    if let Some((mark, value)) = field(tag) {
        mark.read(value, &mut found);
    } else {
        found.addressed = words.pick(ADDRESSED);
        found.convergence = convergence(&words).filter(|_| words.words().count() <= 2);
        found.likelihood = likelihood(&words).filter(|_| words.words().count() == 1);
        found.coverage = coverage(&words).filter(|_| {
            words.is(&["new", "covered", "partially covered"]) || words.starts(&["covered by"])
        });
        found.resolved = resolution(&words).filter(|_| is_outcome(tag) && !words.is(&["false"]));
        found.architectural = words.is(&["architectural", "architectural change"]);
    }
    fill(report, &found);
    found != Report::default() || words.is(&["pre mortem", "premortem", "plugin review"])
}

/// `text` without the bracketed tags that it has, which go into `report`.
pub fn take_tags(text: &str, report: &mut Report) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(open) = rest.find(['(', '[']) {
        let (before, group) = rest.split_at(open);
        let inner = head(&group[1..], 120);
        let close =
            inner.find(['(', '[', ')', ']']).filter(|&at| inner[at..].starts_with([')', ']']));
        // A bracket that touches a word is code, as in `retry(high)`.
        let Some(close) = close.filter(|_| !before.ends_with(char::is_alphabetic)) else {
            kept.push_str(&rest[..=open]);
            rest = &group[1..];
            continue;
        };
        let tags =
            inner[..close].split([',', ';', '/', '|', '—', '–']).flat_map(|tag| tag.split(" - "));
        let tags: Vec<_> = tags.collect();
        let is_prose = |tag: &&str| {
            tag.split_whitespace().count() > 3 && !read_tag(tag, &mut Report::default())
        };
        let wordy = tags.iter().any(is_prose);
        // In a remark, a lone lower-case word such as "rare" or "low" is only a word.
        let is_word = |tag: &str| tag.trim().chars().all(char::is_lowercase);
        let mut any = false;
        for tag in tags.into_iter().filter(|tag| !(wordy && is_word(tag))) {
            any |= read_tag(tag, report);
        }
        let end = open + close + 2;
        kept.push_str(if any && !wordy { before.trim_end() } else { &rest[..end] });
        rest = &rest[end..];
    }
    (kept + rest).trim_start_matches([' ', ':']).into()
}

/// Takes `HIGH:` or `Critical —` off the front.
pub fn take_leading_severity<'t>(text: &'t str, report: &mut Report) -> &'t str {
    let splits = [":", "—", "–", " - "].iter().filter_map(|mark| text.split_once(mark));
    let first = splits.min_by_key(|(label, _)| label.len());
    match first.and_then(|(label, rest)| Some((severity(label)?, rest))) {
        Some((found, rest)) => {
            report.severity.get_or_insert(found);
            rest.trim_start()
        }
        None => text,
    }
}

/// Takes marks such as `— HIGH` or `— FIXED` off the end.
pub fn take_trailing_marks<'t>(mut text: &'t str, report: &mut Report) -> &'t str {
    loop {
        let splits = [" — ", " – ", " - ", " | "].iter().filter_map(|mark| text.rsplit_once(mark));
        match splits.max_by_key(|(before, _)| before.len()) {
            Some((before, tag)) if tag.split_whitespace().count() <= 3 && read_tag(tag, report) => {
                text = before;
            }
            _ => return text,
        }
    }
}
