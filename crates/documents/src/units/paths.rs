//! Reads paths: from a list of files, and from prose. A word is never a file.

use std::collections::HashSet;

use planlog_workflow::path_words;

use super::words::{
    BARE_FILES, EXTENSIONS, FILE_ACTIONS, FILE_READINGS, NOT_FILES, NOTHING, PATH_LINKS,
};
use crate::markdown::{plain, split_label};
use crate::text::{Phrase, first_chars, starts_with_digit};

const MAX_PATH_BYTES: usize = 1024;
/// The most words of a path that has spaces and no quotes.
const MAX_PATH_WORDS: usize = 4;

/// What a list of files says.
#[derive(Default)]
pub struct FileList {
    pub paths: Vec<String>,
    /// Some of the list seems to stand for files, and gave no path.
    pub has_unread: bool,
}

/// The paths in a list of files, which may be Markdown or plain text.
pub fn files(source: &str) -> Vec<String> {
    FileList::read(source).paths
}

impl FileList {
    /// Reads a list such as ``Create: `a.rs` (new), b.rs:10-20 — the parser``.
    pub fn read(source: &str) -> Self {
        let unstruck: String = source.split("~~").step_by(2).collect();
        let source = unstruck.replace("<br>", ";").replace("<br/>", ";").replace("<br />", ";");
        let mut list = Self::default();
        let mut is_owned = true;
        // The commas of a remark divide it too, so what follows one may be more of it.
        let mut follows_remark = false;
        for mut item in split_outside_brackets(&source, |c| ",;，、\n".contains(c)) {
            if let Some((label, value)) = label_of(item) {
                is_owned = !label.is_any(FILE_READINGS);
                follows_remark = false;
                item = value;
            }
            if !is_owned {
                continue;
            }
            // Backticks around all that a list has make even a plain word a name.
            if let Some(name) = quoted_name(item)
                && source.trim_end().ends_with(item)
                && list.paths.is_empty()
                && !follows_remark
            {
                list.paths.push(name.into());
                continue;
            }
            let words: Vec<_> = split_outside_brackets(item, char::is_whitespace).collect();
            let before = list.paths.len();
            let rest = list.take_paths(&words);
            let has_paths = list.paths.len() > before;
            if rest.first().is_some_and(|word| is_remark_mark(word)) {
                follows_remark |= !rest[0].starts_with('(');
            } else if has_paths || follows_remark {
                follows_remark |= !rest.is_empty();
                let ends_in_colon = words[..words.len() - rest.len()]
                    .last()
                    .is_some_and(|word| word.ends_with(':'));
                let unremarked = rest.iter().take_while(|word| !is_remark_mark(word));
                list.has_unread |= !ends_in_colon
                    && unremarked.filter_map(|word| path(word)).any(|path| path.contains('/'));
            } else if !words.is_empty() {
                list.has_unread |= !names_no_file(item);
            }
        }
        list
    }

    /// Takes the paths that `words` begin with, and returns the words after them.
    fn take_paths<'w, 't>(&mut self, mut words: &'w [&'t str]) -> &'w [&'t str] {
        while let [word, tail @ ..] = words {
            if let Some((path, length)) = path_with_spaces(words) {
                self.paths.push(path);
                words = &words[length..];
                continue;
            }
            if let Some(path) = path(word) {
                self.paths.push(path);
                if word.ends_with(':') {
                    return tail;
                }
            } else {
                let name = Phrase::of(word);
                let is_link = name.is_any(PATH_LINKS) || name.is_any(FILE_ACTIONS);
                let is_marker = matches!(*word, "-" | "(new)") && self.paths.is_empty();
                if !is_marker && (!is_link || is_remark_mark(word)) {
                    break;
                }
            }
            words = tail;
        }
        words
    }
}

/// Whether an item of a list only heads those nested in it, as `Backend:` does.
pub fn is_caption(source: &str) -> bool {
    label_of(source).is_some_and(|(label, value)| value.is_empty() && !label.is_any(FILE_READINGS))
}

/// The label of `Create: a.rs`. In `a.rs: the parser` there is none.
fn label_of(item: &str) -> Option<(Phrase, &str)> {
    let (label, value) = split_label(item)?;
    let written = &item[..item.find([':', '：'])?];
    let is_path = written.contains(['`', '.', '\\', '('])
        || (written.contains('/') && !label.starts_with_any(FILE_ACTIONS));
    let is_label = !is_path && path(written.trim()).is_none() && !value.starts_with(['/', '\\']);
    let is_qualified = !written.contains(['`', '.', '/']) && written.contains(')');
    (is_label || is_qualified).then_some((label, value))
}

/// The inside of an item that is one word in backticks.
fn quoted_name(item: &str) -> Option<&str> {
    let name = item.strip_prefix('`')?.strip_suffix('`')?;
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
    (is_word && !names_no_file(name)).then_some(name)
}

/// Whether an item says that there are no files, or only goes on with a path's line numbers.
fn names_no_file(item: &str) -> bool {
    let words = Phrase::of(item);
    words.starts_with_any(NOTHING)
        || words.starts_with_any(&["line", "lines"])
        || words.words().all(starts_with_digit)
}

fn is_remark_mark(word: &str) -> bool {
    matches!(word, "—" | "–" | "-" | "--" | "#" | "//" | ":")
        || (word.starts_with(['(', '（'])
            && word.trim_end_matches(['.', ':']).ends_with([')', '）']))
}

/// A path such as `docs/User Guide.md` at the start of `words`, and how many of them it takes.
fn path_with_spaces(words: &[&str]) -> Option<(String, usize)> {
    let last = words.iter().take(MAX_PATH_WORDS).position(|word| has_extension(bare(word)))?;
    let (first, others) = words[..=last].split_first()?;
    let is_plain = |word: &&str| {
        let name = Phrase::of(word);
        !word.contains(['`', '('])
            && !word.ends_with(['/', ':'])
            && !name.is_any(PATH_LINKS)
            && !name.is_any(FILE_ACTIONS)
    };
    let is_capital = |word: &&str| word.starts_with(char::is_uppercase);
    let is_one_name = (first.contains('/')
        && !first.contains('*')
        && others.iter().all(|word| !word.contains('/') || is_capital(word)))
        || (is_capital(first) && !BARE_FILES.contains(first) && others.iter().all(is_capital));
    if others.is_empty() || !is_one_name || !words[..=last].iter().all(is_plain) {
        return None;
    }
    Some((bare(&words[..=last].join(" ")).into(), last + 1))
}

/// The path that a word of a list spells.
fn path(word: &str) -> Option<String> {
    let unlinked = if word.contains("](") { plain(word) } else { word.replace("\\_", "_") };
    let path = bare(&unlinked);
    let has_folder = path.contains(['/', '\\']) && path.contains(char::is_alphanumeric);
    let is_glob = path.contains('*') && path.contains(['.', '/']);
    let is_dot_file =
        path.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic));
    let is_command = path.contains(" -") && !path.contains(" - ");
    let is_path =
        has_folder || is_glob || is_dot_file || is_file_name(path) || has_long_extension(path);
    (is_path && !is_command && !is_remark_mark(word) && may_be_path(path)).then(|| path.into())
}

/// A word without its quotes, emphasis, closing punctuation and place in the file.
fn bare(word: &str) -> &str {
    let mut word = word.trim_end_matches(['.', ':', '。']);
    if let Some(code) = word.split('`').nth(1) {
        return without_place(code.trim());
    }
    if let Some(inner) = word.strip_prefix("**").filter(|inner| !inner.starts_with('/')) {
        word = inner.strip_suffix("**").unwrap_or(inner);
    }
    without_place(word.trim_matches(['"', '\'', '“', '”']))
}

/// A path without what points into its file: `:10-20`, `#L10`, `::parse`.
pub fn without_place(path: &str) -> &str {
    let mut marks =
        first_chars(path, MAX_PATH_BYTES).match_indices([':', '#']).map(|(at, _)| at).take(4);
    let place = marks.find(|&at| {
        let number = path[at + 1..].trim_start_matches(['L', '~']);
        let is_line = starts_with_digit(number) && !number.contains(['/', '.']);
        at > 0 && (is_line || has_extension(&path[..at]))
    });
    &path[..place.unwrap_or(path.len())]
}

/// The paths that some prose names, each once. A name is left out if a longer path ends in it.
pub fn paths_in_prose(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for text in texts {
        let words = path_words(&text).map(without_place);
        found.extend(words.filter(|word| is_path_in_prose(word)).map(String::from));
    }
    let mut covered = HashSet::new();
    for path in &found {
        covered.extend(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
    }
    found.iter().filter(|path| covered.insert(path)).cloned().collect()
}

/// In prose a slash alone makes no path, as `read/write` shows, and nor does `README`.
pub fn is_path_in_prose(word: &str) -> bool {
    let name = file_name(word);
    let is_directory = word.len() > 2 && matches!(name, "" | "*" | "**") && !word.starts_with('/');
    let is_named = BARE_FILES.contains(&name) && name.ends_with("file");
    (has_extension(word) || is_directory || is_named) && may_be_path(word)
}

fn may_be_path(word: &str) -> bool {
    word.len() <= MAX_PATH_BYTES
        && !word.contains("://")
        && !word.ends_with("()")
        && !NOT_FILES.contains(&word.to_lowercase().as_str())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_file_name(path: &str) -> bool {
    has_extension(path) || BARE_FILES.contains(&path)
}

fn has_extension(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(stem, extension)| {
        // `src/fit.R` is a path, and `Config.Load` is not.
        let has_folder = path.contains('/');
        extension
            .starts_with(|c: char| c.is_ascii_lowercase() || (has_folder && c.is_ascii_uppercase()))
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
            && (extension.len() <= 6
                || stem.is_empty()
                || (has_folder && !extension.contains(char::is_uppercase))
                || EXTENSIONS.contains(&extension))
    })
}

/// Where files are expected, `app.properties`, `fit.R` and `a.{c,h}` are files too.
fn has_long_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|c: char| c.is_alphabetic() || c == '{')
            && !extension.contains([' ', '('])
    })
}

/// The parts of `text` that are not empty, divided only outside brackets and code spans.
fn split_outside_brackets(
    text: &str,
    divides: impl Fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let mut quote = None;
    let parts = text.split(move |c| {
        match c {
            '`' | '"' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            '(' | '{' | '[' | '（' => depth += 1,
            ')' | '}' | ']' | '）' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && quote.is_none() && divides(c)
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}
