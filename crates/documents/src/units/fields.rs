//! The names and values of a unit's fields, apart from its dependencies.

use planlog_workflow::Complexity;

use crate::text::Phrase;

/// What a column or a labelled line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Files,
    Dependencies,
    Complexity,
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
        if name.has(DEPENDENCIES) || name.is(&["after", "needs"]) {
            (!name.has(&["external", "tdd"])).then_some(Self::Dependencies)
        } else if name.has(&["complexity", "size", "effort"]) {
            Some(Self::Complexity)
        } else {
            name.has(&["files", "file", "paths", "touches"]).then_some(Self::Files)
        }
    }
}

pub fn complexity(text: &str) -> Option<Complexity> {
    Phrase::of(text).pick(&[
        (Complexity::Low, &["low", "trivial", "small", "tiny", "simple", "very low", "xs", "s"]),
        (Complexity::Medium, &["medium", "med", "moderate", "m"]),
        (Complexity::High, &["high", "large", "complex", "very high", "xl", "h"]),
    ])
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
    let marks = [" (", " — ", " – ", " - ", ": "];
    &part[..marks.iter().filter_map(|mark| part.find(mark)).min().unwrap_or(part.len())]
}
