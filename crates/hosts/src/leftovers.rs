//! Finds commands, skills, agents and hooks that still keep a plan's state by hand.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use crate::{Setup, files};

/// Where hosts keep instructions and scripts, within their folders.
const PLACES: [&str; 11] = [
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
/// Many programs have a `manifest.json`, so a file must also be about plans.
const TOPICS: [&str; 4] = [".claude/plans", "blueprint", "shipyard", "kiln"];
const VERBS: [&str; 15] = [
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
const ENDINGS: [&str; 8] = ["", "e", "es", "s", "ing", "ten", "se", "ze"];
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 8;

/// The first line of a file that has a state file written.
#[derive(Debug, Serialize)]
pub struct Leftover {
    /// From the root of the checkout, if it is inside.
    pub path: String,
    pub line: usize,
    pub writes: &'static str,
}

pub(crate) fn find(setup: &Setup) -> Vec<Leftover> {
    let project = PLACES.iter().map(|place| format!("{}/{place}", setup.host.folder()));
    let project = project.chain([".agents/skills".into()]);
    let project = project.filter_map(|place| files::resolve(setup.checkout, &place).ok());
    let user = setup.user_folder.iter().flat_map(|folder| PLACES.map(|place| folder.join(place)));
    // The user's own folders are often links into a dotfiles repository.
    let project = project.flat_map(|place| walk(&place, false));
    let mut paths = Vec::from_iter(project.chain(user.flat_map(|place| walk(&place, true))));
    paths.sort();
    paths.dedup();
    let examine = |path: PathBuf| {
        let (line, writes) = first_write(&fs::read_to_string(&path).ok()?)?;
        let path = path.strip_prefix(setup.checkout).unwrap_or(&path).display().to_string();
        Some(Leftover { path, line, writes })
    };
    paths.into_iter().filter_map(examine).collect()
}

fn walk(place: &Path, follow_links: bool) -> Vec<PathBuf> {
    let entries = WalkDir::new(place).follow_links(follow_links).max_depth(MAX_DEPTH).into_iter();
    entries
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .flatten()
        .filter(|entry| entry.metadata().is_ok_and(|m| m.is_file() && m.len() <= MAX_FILE_BYTES))
        .map(walkdir::DirEntry::into_path)
        .collect()
}

fn first_write(text: &str) -> Option<(usize, &'static str)> {
    let lower = text.to_lowercase();
    TOPICS.iter().find(|topic| lower.contains(*topic))?;
    (1..).zip(text.lines()).find_map(|(number, line)| {
        let file = STATE_FILES.into_iter().find(|file| line.contains(file))?;
        let mut sentences = line.split(". ").filter(|sentence| sentence.contains(file));
        sentences.any(|sentence| writes(sentence, file)).then_some((number, file))
    })
}

/// Whether a sentence orders a write, in prose or as a redirection. A ban on writing does not.
fn writes(sentence: &str, file: &str) -> bool {
    let lower = sentence.to_lowercase();
    let words = Vec::from_iter(lower.split(|c: char| !c.is_alphabetic()));
    let is_verb = |word: &&str| {
        VERBS.iter().filter_map(|verb| word.strip_prefix(verb)).any(|end| ENDINGS.contains(&end))
    };
    let is_banned = |verb: usize| words[..verb].iter().any(|w| ["never", "not", "don"].contains(w));
    let mut targets = sentence.trim_start().split(" >").skip(1);
    let is_redirected = targets.any(|rest| {
        rest.trim_start_matches('>').split_whitespace().next().is_some_and(|to| to.contains(file))
    });
    is_redirected || words.iter().position(is_verb).is_some_and(|verb| !is_banned(verb))
}
