//! Reads the names and values of a unit's fields, apart from its dependencies and files.

use planlog_workflow::{Complexity, Verification};

use super::paths::{files, is_path_in_prose};
use super::words::{
    BLOCKS, CHECKS, COMPLEXITY, DEPENDENCIES, ESTIMATES, FILE_ACTIONS, FILE_READINGS, FILES,
    QUALIFIERS,
};
use crate::markdown::split_label;
use crate::text::{Phrase, has_digit, split_while, starts_with_digit, without_remarks};

const MINUTES_PER_HOUR: f64 = 60.0;
/// A working day has eight hours.
const MINUTES_PER_DAY: f64 = 8.0 * MINUTES_PER_HOUR;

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
        } else if name.is_any(BLOCKS) {
            Some(Self::Blocks)
        } else if name.is_any(ESTIMATES) {
            Some(Self::Estimate)
        } else if name.is_any(CHECKS) {
            Some(Self::Check)
        } else if name.contains_any(COMPLEXITY) {
            Some(Self::Complexity)
        } else if name.contains_any(FILES) {
            // "Files to read" are not the unit's own.
            let is_only_read = name.contains_any(FILE_READINGS) && !name.contains_any(FILE_ACTIONS);
            if is_only_read { None } else { Some(Self::Files) }
        } else {
            None
        }
    }

    /// The field of a labelled line. Prose has colons too, so a label must be short and lead with
    /// its field's name; and what follows a bare `Verification:` is seldom a command.
    pub fn of_label(name: &Phrase) -> Option<Self> {
        let field = Self::named(name)?;
        let has_qualifier = name.starts_with_any(QUALIFIERS);
        // "Test dependencies" are packages.
        if field != Self::Files && name.starts_with_any(&["test", "source", "key"]) {
            return None;
        }
        let main_word = name.words().nth(usize::from(has_qualifier))?;
        let leads_with_field = Self::named(&Phrase::of(main_word)).is_some()
            || name.starts_with_any(&["blocked by", "waits for", "required by"]);
        let may_be_prose = (name.words().count() > 3 && !name.starts_with_any(&["files to"]))
            || name.is_any(&["after", "needs"])
            || (field == Self::Check && !name.contains_any(&["command"]));
        (leads_with_field && !may_be_prose).then_some(field)
    }

    /// As [`Self::of_label`], where the Markdown of the `value` may settle what the label leaves
    /// open: ``Verification: `make` ``, or `Create: src/a.rs`.
    pub fn of_line(name: &Phrase, value: &str) -> Option<Self> {
        if name.is_any(CHECKS) && is_command(value) {
            return Some(Self::Check);
        }
        // What follows `Test:` is as often a command as a file.
        let is_action =
            name.is_any(FILE_ACTIONS) && !name.is_any(&["test", "tests", "changes", "change"]);
        if is_action && files(value).iter().any(|path| is_path_in_prose(path)) {
            return Some(Self::Files);
        }
        Self::of_label(name)
    }
}

/// Whether a value is one code span, with at most a few words on how it ends.
pub fn is_command(value: &str) -> bool {
    const OUTCOMES: &[&str] = &["passes", "pass", "succeeds", "exits", "is green", "must pass"];
    let [before, _, after] = value.split('`').collect::<Vec<_>>()[..] else { return false };
    let after = Phrase::of(&without_remarks(after).unwrap_or_default());
    Phrase::of(before).is_any(&["", "run"])
        && (after.is_any(&[""]) || after.starts_with_any(OUTCOMES))
}

/// Divides a line's Markdown before each further label: `Owner: db | Blocked by: Task 1`. After a
/// comma, a dash or a space, only the label of a field counts.
pub fn split_fields(line: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut in_code = false;
    let mut depth = 0usize;
    for (at, c) in line.char_indices() {
        match c {
            '`' => in_code = !in_code,
            '(' if !in_code => depth += 1,
            ')' if !in_code => depth = depth.saturating_sub(1),
            _ => {}
        }
        let next = at + c.len_utf8();
        let is_strong = "|·•".contains(c);
        let is_weak = ",;—–".contains(c) || (c == ' ' && line[next..].starts_with("**"));
        if in_code || depth > 0 || !(is_strong || is_weak) {
            continue;
        }
        let Some((name, _)) = split_label(&line[next..]) else { continue };
        let is_label = !line[next..]
            .split([':', '：'])
            .next()
            .unwrap_or("")
            .contains(['|', '·', '•', ',', '`', '/']);
        let divides = is_label && (is_strong || Field::of_label(&name).is_some());
        if divides && split_label(&line[start..at]).is_some() {
            parts.push(line[start..at].trim());
            start = next;
        }
    }
    parts.push(line[start..].trim());
    parts
}

/// The fields on a line of Markdown, each with the Markdown of its value.
pub fn fields_on_line(line: &str) -> Vec<(Field, &str)> {
    const ADDITIONS: &[&str] = &["also", "and", "plus", "then", "requires", "needs", "after"];
    let mut fields = Vec::new();
    for part in split_fields(line) {
        // A command may have full stops of its own.
        if let Some((name, value)) = split_label(part)
            && Field::of_line(&name, value) == Some(Field::Check)
        {
            fields.push((Field::Check, value));
            continue;
        }
        for sentence in part.split(". ").map(str::trim) {
            let words = Phrase::of(sentence);
            // A second sentence may add to the list, as in `W1. Also W2`, or only comment on it.
            let adds_dependencies = matches!(fields.last(), Some((Field::Dependencies, _)))
                && words.starts_with_any(ADDITIONS);
            if let Some((name, value)) = split_label(sentence) {
                fields.extend(Field::of_line(&name, value).map(|field| (field, value)));
            } else if has_digit(sentence)
                && (adds_dependencies || words.starts_with_any(&["depends on"]))
            {
                fields.push((Field::Dependencies, sentence));
            }
        }
    }
    fields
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
