//! The one grammar of severities, for headings, tags, labels, cells and JSON.

use planlog_workflow::Severity::{self, Critical, High, Low, Medium};

use super::stance;
use crate::text::{Phrase, Sentence, first_chars, starts_with_digit};

type Vocabulary = &'static [(Severity, &'static [&'static str])];

/// Words that are seldom anything but a rating.
const GRADES: Vocabulary = &[
    (Critical, &["critical", "crit"]),
    (High, &["high", "major"]),
    (Medium, &["medium", "med", "moderate"]),
    (Low, &["low", "minor"]),
];
/// Words that have other meanings too, and so rate only where they stand by themselves.
const NAMES: Vocabulary = &[
    (Low, &["non blocking", "nonblocking", "non blocker", "non blockers", "not blocking"]),
    (Critical, &["blocker", "blockers", "blocking", "showstopper", "showstoppers", "criticals"]),
    (Critical, &["must fix", "must be fixed", "must address", "must change", "fatal"]),
    (Critical, &["required changes", "required fixes", "changes required", "deal breakers"]),
    (High, &["important", "serious", "severe", "significant"]),
    (Medium, &["warning", "warnings", "warn", "should fix", "should be fixed", "should address"]),
    (Low, &["suggestion", "suggestions", "nit", "nits", "nitpick", "nitpicks", "trivial"]),
    (Low, &["info", "informational", "nice to have", "nice to haves", "optional", "cosmetic"]),
    (Low, &["could fix", "fyi", "polish", "advisory", "editorial", "tiny", "less important"]),
    (Low, &["non bloquant", "non bloquants", "no bloqueante", "no bloqueantes", "não bloqueante"]),
    (
        Critical,
        &["bloquant", "bloquants", "bloqueante", "bloqueantes", "bloqueador", "bloqueadores"],
    ),
    (Critical, &["kritisch", "blockierend", "crítico", "críticos", "критично", "блокеры"]),
    (Critical, &["必須", "必須修正", "要修正", "必须修改", "必须修复", "阻塞问题", "严重问题"]),
    (High, &["hoch", "wichtig", "importante", "importantes", "majeur", "majeurs", "alta", "alto"]),
    (Medium, &["mittel", "moyen", "moyenne", "medio", "médio", "média"]),
    (Low, &["niedrig", "gering", "faible", "baja", "bajo", "baixa", "baixo"]),
    (Low, &["mineur", "mineurs", "menor", "menores", "sugerencias", "sugestões", "vorschläge"]),
    (Low, &["kleinigkeiten", "мелочи", "任意", "軽微", "提案", "建议"]),
];
/// Priorities, which some reviews use as ids instead.
const RANKS: Vocabulary =
    &[(Critical, &["p0"]), (High, &["p1"]), (Medium, &["p2"]), (Low, &["p3"])];
/// Words that rate only as the value of a field or a column for severities.
const VALUES: Vocabulary = &[(High, &["error"]), (Low, &["note", "notice", "hint", "style", "p4"])];
/// Signs that rate only where no word does.
const SIGNS: &[(Severity, &str)] =
    &[(Critical, "🔴🛑⛔🚫"), (High, "🟠"), (Medium, "🟡"), (Low, "🔵")];
const INITIALS: Vocabulary = &[(Critical, &["c"]), (High, &["h"]), (Medium, &["m"]), (Low, &["l"])];

const LABELS: &[&str] = &["severity", "priority", "impact", "risk"];
/// What a rating may be a rating of, in the singular.
const NOUNS: &[&str] = &[
    "finding", "issue", "gap", "concern", "item", "edge", "case", "problem", "bug", "defect",
    "comment", "flaw", "change", "point",
];
/// The other words that a title may have, and still only give a rating.
const FILLERS: &str = "and or the other additional remaining open new potential found to be fix \
                       fixed fixes before merge merging release ship shipping approval \
                       implementation proceeding required recommended consider improvements";

/// The severity that `text` states, if it says nothing else.
pub fn exactly(text: &str) -> Option<Severity> {
    let phrase = Phrase::of(text);
    let words: Vec<_> = phrase.words().filter(|word| !LABELS.contains(word)).collect();
    let (severity, length) = at_start(&words)?;
    // As a singular, the noun is part of a label such as `Blocking issue:`.
    let rest = &words[length..];
    let is_whole = rest.is_empty() || (rest.len() == 1 && is_noun(rest[0]) && rest[0] != "edge");
    is_whole.then_some(severity)
}

/// The severity in a field for one, which may show a change, as `High → Low (mitigated)` does.
pub fn of_value(value: &str) -> Option<Severity> {
    let before_remark = value.split(['(', '.']).next()?;
    let latest = Phrase::of(before_remark.rsplit(['→', '>']).next()?);
    let words: Vec<_> = latest.words().collect();
    let named = at_start(&words).map(|(severity, _)| severity);
    named
        .or_else(|| latest.look_up(VALUES))
        .or_else(|| by_initial(value))
        .or_else(|| by_sign(value))
}

/// The severity of the sign with which `text` begins.
pub fn by_sign(text: &str) -> Option<Severity> {
    let first = text.chars().next()?;
    SIGNS.iter().find(|(_, signs)| signs.contains(first)).map(|(severity, _)| *severity)
}

/// The severity that a reply's title gives in everyday words, as `Fix before merging` does.
pub fn by_wording(text: &str) -> Option<Severity> {
    const MAX_WORDS: usize = 7;
    let title = Sentence::of(text);
    if title.len() > MAX_WORDS {
        None
    } else if stance::is_title_of_small_things(&title) {
        Some(Low)
    } else if stance::is_title_of_blockers(&title) {
        Some(Critical)
    } else {
        by_sign(text)
    }
}

/// The severity for which `text` is the one letter.
pub fn by_initial(text: &str) -> Option<Severity> {
    let words = Phrase::of(text);
    words.look_up(INITIALS).filter(|_| words.as_str().len() == 1)
}

/// The severity that an id such as `P1` would stand for as a priority.
pub fn of_rank(id: &str) -> Option<Severity> {
    Phrase::of(id).look_up(RANKS).filter(|_| id.len() == 2)
}

/// The worst severity that a heading gives to what follows. `Critical Path`, `Non-critical` and
/// `2 critical` give none.
pub fn of_heading(text: &str) -> Option<Severity> {
    let parts = first_chars(text, 200).split(['(', ')', '（', '）', ':', '—', '–', ',']);
    let mut found = Vec::new();
    for clause in parts.flat_map(|part| part.split(" - ")) {
        let phrase = Phrase::of(clause);
        let words: Vec<_> = phrase.words().collect();
        let is_count = starts_with_digit(phrase.as_str()) && !text.starts_with(clause);
        if !is_count {
            found.extend(ratings(&words).into_iter().flatten().chain(grade_of_findings(&words)));
        }
    }
    found.into_iter().min()
}

/// Whether a title says no more than how severe some findings are, as `Must fix before merge` does.
pub fn only_rates(text: &str) -> bool {
    let title = Phrase::of_title(text);
    ratings(&title.words().collect::<Vec<_>>()).is_some_and(|found| !found.is_empty())
}

/// Whether the first word of a sentence is a severity, as in `Blocker, and easy to fix`.
pub fn opens(text: &str) -> bool {
    at_start(&Phrase::of(text).words().collect::<Vec<_>>()).is_some()
}

/// Whether `word` stands for findings in general, or for a property by which they are rated.
pub fn is_noun(word: &str) -> bool {
    let singular = word.trim_end_matches('s');
    NOUNS.contains(&singular) || LABELS.contains(&singular)
}

/// The severities among `words`, or `None` if the words say something else as well.
pub fn ratings(mut words: &[&str]) -> Option<Vec<Severity>> {
    let mut found = Vec::new();
    while let [word, rest @ ..] = words {
        if let Some((severity, length)) = at_start(words) {
            found.push(severity);
            words = &words[length..];
        } else if is_noun(word) || starts_with_digit(word) || FILLERS.split(' ').any(|f| f == *word)
        {
            words = rest;
        } else {
            return None;
        }
    }
    Some(found)
}

/// The rating in a title such as `Security high risks` or `Critical security issues`.
fn grade_of_findings(words: &[&str]) -> Option<Severity> {
    if words.iter().any(|word| matches!(*word, "no" | "non" | "not" | "zero")) {
        return None;
    }
    if let [_, .., last] = words
        && words.len() <= 4
        && last.ends_with('s')
        && is_noun(last)
        && let Some((severity, _)) = at_start(words)
    {
        return Some(severity);
    }
    if words.len() <= 3 && words.last() == Some(&"blockers") && words[0] != "resolved" {
        return Some(Critical);
    }
    (0..words.len().min(3)).find_map(|index| {
        let next = words.get(index + 1);
        let rates = next.is_none_or(|next| is_noun(next) || starts_with_digit(next));
        Phrase::of(words[index]).look_up(GRADES).filter(|_| rates)
    })
}

/// The severity that `words` begin with, and how many words it takes.
fn at_start(words: &[&str]) -> Option<(Severity, usize)> {
    for (severity, patterns) in [NAMES, GRADES, RANKS].into_iter().flatten() {
        for pattern in *patterns {
            if !pattern.starts_with(words.first()?) {
                continue;
            }
            let length = pattern.split(' ').count();
            if pattern.split(' ').eq(words.iter().copied().take(length)) {
                return Some((*severity, length));
            }
        }
    }
    None
}
