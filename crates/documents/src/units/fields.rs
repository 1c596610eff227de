//! Reads the names and values of a unit's fields, apart from its dependencies.

use planlog_workflow::{Complexity, Verification};

use crate::text::{Phrase, split_comment, split_while, starts_with_digit, without_remarks};

const MINUTES_PER_HOUR: f64 = 60.0;
/// A working day has eight hours.
const MINUTES_PER_DAY: f64 = 8.0 * MINUTES_PER_HOUR;

const DEPENDENCIES: &[&str] = &[
    "dependencies",
    "dependency",
    "depends",
    "dependson",
    "deps",
    "dep",
    "blocked by",
    "blockedby",
    "requires",
    "prerequisites",
    "prerequisite",
    "prereqs",
    "predecessors",
    "waits for",
    "dependent on",
];
const ESTIMATES: &[&str] = &[
    "estimate",
    "est",
    "est time",
    "estimated time",
    "time",
    "duration",
    "minutes",
    "estimate minutes",
    "hours",
];
const CHECKS: &[&str] =
    &["verification", "verify", "check", "verification command", "check command"];

/// What a column or a labelled line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Files,
    Dependencies,
    Complexity,
    /// The units that wait for this one.
    Blocks,
    Estimate,
    /// The command that verifies the unit.
    Check,
}

impl Field {
    /// The field that a column or heading of this name holds.
    pub fn named(name: &Phrase) -> Option<Self> {
        if name.contains_any(DEPENDENCIES) || name.is_any(&["after", "needs"]) {
            // "External dependencies" are not other units.
            if name.contains_any(&["external", "tdd"]) { None } else { Some(Self::Dependencies) }
        } else if name.is_any(&["blocks", "unblocks", "required by"]) {
            Some(Self::Blocks)
        } else if name.is_any(ESTIMATES) {
            Some(Self::Estimate)
        } else if name.is_any(CHECKS) {
            Some(Self::Check)
        } else if name.contains_any(&["complexity", "size", "effort"]) {
            Some(Self::Complexity)
        } else if name.contains_any(&["files", "file", "paths", "touches"]) {
            Some(Self::Files)
        } else {
            None
        }
    }

    /// The field of a labelled line. Prose has colons too, so a label must be short and lead with
    /// its field's name; and what follows a bare `Verification:` is seldom a command.
    pub fn of_label(name: &Phrase) -> Option<Self> {
        let field = Self::named(name)?;
        let has_qualifier =
            name.starts_with_any(&["est", "estimated", "new", "target", "affected", "modified"]);
        let main_word = name.words().nth(usize::from(has_qualifier))?;
        let leads_with_field = Self::named(&Phrase::of(main_word)).is_some()
            || name.starts_with_any(&["blocked by", "waits for", "required by"]);
        let may_be_prose = name.words().count() > 3
            || name.is_any(&["after", "needs"])
            || (field == Self::Check && !name.contains_any(&["command"]));
        (leads_with_field && !may_be_prose).then_some(field)
    }
}

/// The complexity that `text` begins with, as a word or a shirt size.
pub fn complexity(text: &str) -> Option<Complexity> {
    Phrase::of(text).look_up(&[
        (Complexity::Low, &["low", "trivial", "small", "tiny", "simple", "very low", "xs", "s"]),
        (Complexity::Medium, &["medium", "med", "moderate", "m"]),
        (Complexity::High, &["high", "large", "complex", "very high", "xl", "h"]),
    ])
}

/// The minutes in `45`, `~20 min`, `1.5h`, `1h 30m` or `2 days`, rounded up. A range counts as its
/// upper end, and a number with no unit is multiplied by `default_scale`.
pub fn minutes(text: &str, default_scale: f64) -> Option<u32> {
    let text = without_remarks(text)?.to_lowercase().replace(" to ", "-");
    let mut rest = text.rsplit(['-', '–']).next()?.trim_start_matches(['~', '≈', '<', ' ']);
    let mut total: Option<f64> = None;
    while starts_with_digit(rest) {
        let (number, after_number) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        let (unit, after_unit) = split_while(after_number.trim_start(), char::is_alphabetic);
        let scale = match unit {
            "" if !after_unit.is_empty() => return None,
            "" if total.is_none() => default_scale,
            // The last number in `1h 30` is in minutes.
            "" | "m" | "min" | "mins" | "minute" | "minutes" => 1.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => MINUTES_PER_HOUR,
            "d" | "day" | "days" => MINUTES_PER_DAY,
            _ => return None,
        };
        total = Some(total.unwrap_or(0.0) + number.parse::<f64>().ok()? * scale);
        rest = after_unit.trim_start();
    }
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "no sign is read, and a total that is too large is meant to saturate"
    )]
    Some(total?.ceil() as u32)
}

/// The minutes in the unit of time that a header such as `Estimate (h)` names.
pub fn time_scale(header: &str) -> f64 {
    let header = Phrase::of(header);
    if header.contains_any(&["h", "hrs", "hours"]) {
        MINUTES_PER_HOUR
    } else if header.contains_any(&["d", "days"]) {
        MINUTES_PER_DAY
    } else {
        1.0
    }
}

/// The command in a cell's Markdown: its one code span, or the whole cell if it has none.
pub fn verification(source: &str) -> Option<Verification> {
    let pieces: Vec<_> = source.split('`').collect();
    let command = match pieces[..] {
        [_, command, _] => command,
        [text]
            if !Phrase::of(text).starts_with_any(&["none", "n a", "tbd", "manual", "manually"]) =>
        {
            text
        }
        _ => source.strip_prefix("``")?.strip_suffix("``")?,
    };
    if !command.contains(char::is_alphanumeric) {
        return None;
    }
    Some(Verification { command: command.trim().replace("\\|", "|"), timeout_seconds: None })
}

/// The paths in a list of files. Remarks and prose are left out, or units that both say
/// "various docs" would seem to own one file.
pub fn files(text: &str) -> Vec<String> {
    let mut files = Vec::new();
    for part in list_items(text).map(before_remark).flat_map(|part| part.split(" and ")) {
        let part = part.trim().trim_end_matches('.');
        let names_no_file =
            Phrase::of(part).is_any(&["", "none", "n a", "tbd", "various", "multiple", "all"]);
        if names_no_file || (part.starts_with('(') && part.ends_with(')')) {
            continue;
        }
        let words: Vec<_> = part.split_whitespace().filter(|w| !matches!(*w, "+" | "→")).collect();
        let is_path = |word: &&str| word.contains(['/', '.', '\\']);
        if words.len() == 1 || words.iter().all(is_path) {
            files.extend(words.into_iter().map(String::from));
        } else if words.len() <= 4 && words.last().is_some_and(is_path) {
            // This is one path with spaces in it.
            files.push(part.into());
        }
    }
    files
}

/// Divides `text` at the commas and semicolons that are outside brackets.
fn list_items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    text.split(move |c| {
        match c {
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(c, ',' | ';' | '，' | '、')
    })
}

fn before_remark(part: &str) -> &str {
    split_comment(part.split(" (").next().unwrap_or(part)).0
}
