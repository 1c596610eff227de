//! Chooses the files that a task owns, among the paths in its text.

use std::collections::HashSet;

use planlog_workflow::{Likeness, path_words};

use super::Omissions;
use super::entry::Detail;
use super::words::{CITED, CITING, PLAN_DOCUMENTS};
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::text::Phrase;
use crate::units::words::{BARE_FILES, EXTENSIONS};
use crate::units::{self, FileList};

/// How many words before a path may say that it is only cited.
const CITING_REACH: usize = 3;

/// The files on the lines of a `Files` field.
pub fn listed<'d, 'a: 'd>(
    details: impl Iterator<Item = &'d Detail<'a>>,
    omissions: &mut Omissions<'a>,
) -> Vec<String> {
    let mut files = Vec::new();
    for Detail { line, source, .. } in details {
        // The Markdown is read, since backticks say where a path with spaces ends.
        let list = FileList::read(source);
        if list.has_unread {
            omissions.add(*line, Likeness::File);
        }
        files.extend(list.paths);
    }
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(path.clone()));
    files
}

/// The files that the Markdown of a task in a tool's list mentions. A folder is left out, since
/// there it is mostly the place of some file and not the task's own.
pub fn mentioned(texts: &[(SourceLine, &str)]) -> Vec<String> {
    let mut files = units::paths_in_prose(texts.iter().map(|(_, source)| spaced(source)));
    files.retain(|path| {
        is_path(path) && !path.ends_with('/') && !PLAN_DOCUMENTS.contains(&path.as_str())
    });
    files
}

/// The files and folders that the Markdown of a task in free prose says it works on. A line is an
/// omission if it has a path that may be only cited, or what may be a path.
pub fn worked_on<'a>(
    texts: &[(SourceLine<'a>, &str)],
    omissions: &mut Omissions<'a>,
) -> Vec<String> {
    let mut taken = Vec::new();
    let mut doubts = Vec::new();
    for &(line, source) in texts {
        let code = || source.split('`').skip(1).step_by(2);
        let commands: HashSet<_> =
            code().filter(|span| span.contains(' ')).flat_map(path_words).collect();
        let names: HashSet<_> = code().collect();
        let text = spaced(source);
        for sentence in text.split(". ").flat_map(|it| it.split("; ")) {
            let words: Vec<_> = path_words(sentence).filter(|word| !word.is_empty()).collect();
            for (at, &word) in words.iter().enumerate() {
                let path = units::without_place(word);
                let is_quoted = names.contains(word);
                if is_path(path) && !commands.contains(word) && !is_cited(&words, at) {
                    taken.push(path.to_owned());
                } else if is_path(path) || (is_quoted && may_be_path(path)) {
                    doubts.push((line, path.to_owned()));
                }
            }
        }
        if taken.is_empty() && Phrase::of(&text).contains_any(&["same file", "that file"]) {
            omissions.add(line, Likeness::File);
        }
    }
    let mut files = units::paths_in_prose(taken.into_iter());
    let is_taken: HashSet<_> = files.iter().collect();
    for (line, _) in doubts.iter().filter(|(_, path)| !is_taken.contains(path)) {
        omissions.add(*line, Likeness::File);
    }
    // A folder that holds one of the files only says where that is.
    let folders = |path: &String| -> Vec<String> {
        path.trim_end_matches('/').match_indices('/').map(|(at, _)| path[..=at].into()).collect()
    };
    let places: HashSet<_> = files.iter().flat_map(folders).collect();
    files.retain(|path| !places.contains(path));
    files
}

/// Plain text in which code stands apart, as it need not in scripts that have no spaces.
fn spaced(source: &str) -> String {
    let text = if source.is_ascii() { plain(source) } else { plain(&source.replace('`', " ` ")) };
    text.replace(['。', '、', '，', '：', '（', '）', '|'], " ")
}

/// Whether the words around the path at `at` say that its file is only looked at.
fn is_cited(words: &[&str], at: usize) -> bool {
    let before = words[at.saturating_sub(CITING_REACH)..at].iter();
    let after = words[at + 1..].iter().take(2);
    let is_among =
        |word: &str, known: &[&str]| known.iter().any(|it| word.eq_ignore_ascii_case(it));
    before.into_iter().any(|word| is_among(word, CITING))
        || after.into_iter().any(|word| is_among(word, CITED))
}

/// Whether a word of prose is a path, and not code or a kind of file.
pub fn is_path(word: &str) -> bool {
    units::is_path_in_prose(word) && (word.contains('/') || is_file_name(word))
}

fn is_file_name(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.') else { return true };
    // `.gitignore` is a file, and `.ts` only a kind of file.
    stem.is_empty() != EXTENSIONS.contains(&extension) && !name.contains('*')
}

/// Whether a name in backticks is like `bin/deploy`, which may as well be a branch or a package.
fn may_be_path(name: &str) -> bool {
    let has_folder =
        name.rsplit_once('/').is_some_and(|(_, last)| last.contains(char::is_alphabetic));
    (has_folder && !name.starts_with(['/', '@']) && !name.contains(':'))
        || BARE_FILES.contains(&name)
}
