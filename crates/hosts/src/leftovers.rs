//! Finds commands, skills, agents and hooks that still keep a plan's state by hand.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use crate::{Setup, files};

/// Where hosts keep instructions and scripts, within their folders.
const INSTRUCTION_PATHS: [&str; 11] = [
    "agents",
    "commands",
    "extensions",
    "hooks",
    "hooks.json",
    "plugins/cache",
    "prompts",
    "rules",
    "settings.json",
    "settings.local.json",
    "skills",
];
/// The files that planlog generates, and that nothing else should write.
const STATE_FILES: [&str; 8] = [
    "state.json",
    "manifest.json",
    "work-graph.json",
    "spec.diff.md",
    "overrides.json",
    "STATE.json",
    "HISTORY.md",
    "planning_state.md",
];
/// The stems of verbs that order a write.
const VERB_STEMS: [&str; 15] = [
    "append",
    "creat",
    "edit",
    "generat",
    "initiali",
    "mv",
    "overwrit",
    "record",
    "regenerat",
    "rewrit",
    "sav",
    "stor",
    "tee",
    "updat",
    "writ",
];
/// What may follow a stem in one word.
const VERB_ENDINGS: [&str; 8] = ["", "e", "es", "s", "ing", "ten", "se", "ze"];
/// A verb after one of these words forbids a write. "don" is the first half of "don't".
const NEGATIONS: [&str; 3] = ["never", "not", "don"];
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 8;

/// A file of instructions that tells an agent to write a state file by hand.
#[derive(Debug, Serialize)]
pub struct Leftover {
    /// The file's path, from the root of the checkout if the file is inside the checkout.
    pub path: String,
    /// The number, counted from 1, of the first line that orders such a write.
    pub line: usize,
    /// The name of the state file that the line has written.
    pub writes: &'static str,
}

/// The leftovers in the project's and the user's folders for the host, sorted by path.
pub(crate) fn find(setup: &Setup) -> Vec<Leftover> {
    instruction_files(setup).iter().filter_map(|path| examine(setup, path)).collect()
}

fn instruction_files(setup: &Setup) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let in_project = INSTRUCTION_PATHS.map(|name| format!("{}/{name}", setup.host.folder()));
    for name in in_project.iter().map(String::as_str).chain([".agents/skills"]) {
        if let Ok(root) = files::resolve(setup.checkout, name) {
            paths.extend(small_files(WalkDir::new(root)));
        }
    }
    if let Some(folder) = &setup.user_folder {
        for name in INSTRUCTION_PATHS {
            // The user's own folders are often links into a dotfiles repository.
            paths.extend(small_files(WalkDir::new(folder.join(name)).follow_links(true)));
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

/// The files on a walk that are small enough to be instructions.
fn small_files(walk: WalkDir) -> impl Iterator<Item = PathBuf> {
    walk.max_depth(MAX_DEPTH)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .flatten()
        .filter(|entry| {
            entry.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)
        })
        .map(walkdir::DirEntry::into_path)
}

fn examine(setup: &Setup, path: &Path) -> Option<Leftover> {
    let text = fs::read_to_string(path).ok()?;
    let lowercase = text.to_lowercase();
    if !setup.plan_keywords.iter().any(|keyword| lowercase.contains(keyword)) {
        return None;
    }
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(writes) = state_file_written_by(line) {
            return Some(Leftover { path: setup.display(path), line: number, writes });
        }
    }
    None
}

fn state_file_written_by(line: &str) -> Option<&'static str> {
    let file = STATE_FILES.into_iter().find(|file| line.contains(file))?;
    for sentence in line.split(". ") {
        if sentence.contains(file) && (redirects_to(sentence, file) || orders_write(sentence)) {
            return Some(file);
        }
    }
    None
}

/// Whether a shell redirection has `file` as its target. A `>` at the start of the text is
/// Markdown's mark for a quotation, and does not count.
fn redirects_to(sentence: &str, file: &str) -> bool {
    sentence.trim_start().split(" >").skip(1).any(|rest| {
        let target = rest.trim_start_matches('>').split_whitespace().next();
        target.is_some_and(|target| target.contains(file))
    })
}

/// Whether a sentence has a verb for writing, with no negation before the verb.
fn orders_write(sentence: &str) -> bool {
    for word in sentence.to_lowercase().split(|character: char| !character.is_alphabetic()) {
        if NEGATIONS.contains(&word) {
            return false;
        }
        if is_verb_for_writing(word) {
            return true;
        }
    }
    false
}

fn is_verb_for_writing(word: &str) -> bool {
    let mut endings = VERB_STEMS.iter().filter_map(|stem| word.strip_prefix(stem));
    endings.any(|ending| VERB_ENDINGS.contains(&ending))
}
