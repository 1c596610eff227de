//! The names and values of a unit's fields, apart from its dependencies.

use planlog_workflow::{Complexity, Verification};

use crate::text::{Phrase, split_comment, starts_with_digit, without_remarks};

/// What a column or a labelled line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Files,
    Dependencies,
    Complexity,
    /// The units that wait for this one.
    Blocks,
    Estimate,
    Check,
}

impl Field {
    pub fn named(name: &Phrase) -> Option<Self> {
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
        if name.has(DEPENDENCIES) || name.is(&["after", "needs"]) {
            (!name.has(&["external", "tdd"])).then_some(Self::Dependencies)
        } else if name.is(&["blocks", "unblocks", "required by"]) {
            Some(Self::Blocks)
        } else if name.is(ESTIMATES) {
            Some(Self::Estimate)
        } else if name.is(CHECKS) {
            Some(Self::Check)
        } else if name.has(&["complexity", "size", "effort"]) {
            Some(Self::Complexity)
        } else {
            name.has(&["files", "file", "paths", "touches"]).then_some(Self::Files)
        }
    }

    /// The field of a labelled line. Prose has colons too, so a label must be short and lead with
    /// its field's name; and what follows a bare `Verification:` is seldom a command.
    pub fn labelled(name: &Phrase) -> Option<Self> {
        let field = Self::named(name)?;
        let qualified = name.starts(&["est", "estimated", "new", "target", "affected", "modified"]);
        let first = Phrase::of(name.words().nth(usize::from(qualified))?);
        let leads = Self::named(&first).is_some()
            || name.starts(&["blocked by", "waits for", "required by"]);
        let short = name.words().count() <= 3 && !name.is(&["after", "needs"]);
        (leads && short && (field != Self::Check || name.has(&["command"]))).then_some(field)
    }
}

pub fn complexity(text: &str) -> Option<Complexity> {
    Phrase::of(text).pick(&[
        (Complexity::Low, &["low", "trivial", "small", "tiny", "simple", "very low", "xs", "s"]),
        (Complexity::Medium, &["medium", "med", "moderate", "m"]),
        (Complexity::High, &["high", "large", "complex", "very high", "xl", "h"]),
    ])
}

/// `45`, `~20 min`, `1.5h`, `1h 30m` or `2 days` (of eight hours). A range counts as its upper end,
/// and a bare number as `bare` minutes each.
pub fn minutes(text: &str, bare: f64) -> Option<u32> {
    let text = without_remarks(text)?.to_lowercase().replace(" to ", "-");
    let mut rest = text.rsplit(['-', '–']).next()?.trim_start_matches(['~', '≈', '<', ' ']);
    let mut total = None;
    while starts_with_digit(rest) {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number: f64 = rest[..rest.len() - after.len()].parse().ok()?;
        let after = after.trim_start();
        rest = after.trim_start_matches(char::is_alphabetic);
        let scale = match &after[..after.len() - rest.len()] {
            "" if rest.is_empty() => {
                if total.is_some() {
                    1.0
                } else {
                    bare
                }
            }
            "m" | "min" | "mins" | "minute" | "minutes" => 1.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 60.0,
            "d" | "day" | "days" => 480.0,
            _ => return None,
        };
        total = Some(total.unwrap_or(0.0) + number * scale);
        rest = rest.trim_start();
    }
    total.map(|total: f64| total.ceil() as u32)
}

/// The command in a cell's Markdown: its one code span, or all of it if it has none.
pub fn check(source: &str) -> Option<Verification> {
    let command = match source.split('`').collect::<Vec<_>>()[..] {
        [_, command, _] => command,
        [text] if !Phrase::of(text).starts(&["none", "n a", "tbd", "manual", "manually"]) => text,
        _ => source.strip_prefix("``")?.strip_suffix("``")?,
    };
    let command = command.trim().replace("\\|", "|");
    command
        .contains(char::is_alphanumeric)
        .then_some(Verification { command, timeout_seconds: None })
}

/// The paths in a list of files. Remarks and prose are left out, or units that both say
/// "various docs" would seem to own one file.
pub fn files(text: &str) -> Vec<String> {
    let mut depth = 0usize;
    let divides = |c| {
        match c {
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(c, ',' | ';' | '，' | '、')
    };
    let mut files = Vec::new();
    for part in text.split(divides).map(before_remark).flat_map(|part| part.split(" and ")) {
        let part = part.trim().trim_end_matches('.');
        let words: Vec<_> = part.split_whitespace().filter(|w| !matches!(*w, "+" | "→")).collect();
        let is_path = |word: &&str| word.contains(['/', '.', '\\']);
        let nothing =
            Phrase::of(part).is(&["", "none", "n a", "tbd", "various", "multiple", "all"]);
        if nothing || (part.starts_with('(') && part.ends_with(')')) {
            continue;
        }
        if words.len() == 1 || words.iter().all(is_path) {
            files.extend(words.into_iter().map(String::from));
        } else if words.len() <= 4 && words.last().is_some_and(is_path) {
            files.push(part.into());
        }
    }
    files
}

fn before_remark(part: &str) -> &str {
    split_comment(part.split(" (").next().unwrap_or(part)).0
}
