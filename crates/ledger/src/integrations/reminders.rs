//! Tells an agent what earlier plans learnt about a file, the first time that it edits the file.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use planlog_format::{BlobHash, Timestamp};
use planlog_render::text::for_terminal;
use planlog_store::Access;
use planlog_workflow::clip;

use super::{binding_path, resolve};
use crate::env::{Env, walk};
use crate::error::Result;
use crate::name::quote;
use crate::open::Ledger;
use crate::queries::memory::Lesson;

/// The extension of the file that tells which files a conversation has edited.
const EDITED: &str = "edited";
/// The most characters that a reminder has.
const MAX_CHARS: usize = 600;
/// The most characters of one lesson, and the fewest that are worth giving.
const LESSON_CHARS: usize = 220;
const LEAST_LESSON_CHARS: usize = 80;
/// The most characters of the files' names.
const NAME_CHARS: usize = 100;

impl Ledger {
    /// What still stands of earlier plans' decisions, dead ends and accepted risks on the files at
    /// `paths`, which should be absolute. A conversation is told of each file once.
    pub fn reminder(&self, conversation: &str, paths: &[PathBuf]) -> Result<Option<String>> {
        let edited_path = binding_path(&self.env, conversation).with_extension(EDITED);
        let edited = fs::read_to_string(&edited_path).unwrap_or_default();
        let mut files: BTreeSet<_> =
            paths.iter().filter_map(|path| self.name_in_checkout(path)).collect();
        files.retain(|file| !edited.contains(&mark(file)));
        let Some(first) = files.first() else { return Ok(None) };

        // The conversation's own plan needs no reminder while it is under way.
        let own_plan = self.governing(conversation)?.map(|status| status.name.to_string());
        let lessons = self
            .session(Access::Read, |session| self.lessons(session, &files, own_plan.as_deref()))?;
        // If this fails, the conversation is merely told again.
        let marks: String = files.iter().map(|file| mark(file)).collect();
        let _ = edited_path.parent().map(fs::create_dir_all);
        let file = fs::File::options().create(true).append(true).open(edited_path);
        let _ = file.and_then(|mut file| file.write_all(marks.as_bytes()));
        Ok(in_words(&self.display(&self.checkout().join(first)), files.len(), &lessons))
    }

    pub(crate) fn name_in_checkout(&self, path: &Path) -> Option<String> {
        let path = resolve(path);
        path.starts_with(self.checkout()).then(|| walk::name(self.checkout(), &path))
    }
}

/// The files that one conversation has not edited, and that others have.
#[derive(Default)]
pub(crate) struct EditsOfOthers {
    marks: BTreeSet<String>,
}

impl EditsOfOthers {
    /// Only the conversations count that have begun on some file `since` then.
    pub fn besides(env: &Env, conversation: &str, since: Timestamp) -> Self {
        let own = binding_path(env, conversation).with_extension(EDITED);
        let since = UNIX_EPOCH + Duration::from_secs(since.unix_seconds().unsigned_abs());
        let marks_in = |path: &Path| -> BTreeSet<String> {
            let text = fs::read_to_string(path).unwrap_or_default();
            text.split_inclusive('\n').map(String::from).collect()
        };
        let mut marks = BTreeSet::new();
        for entry in own.parent().map(fs::read_dir).into_iter().flatten().flatten().flatten() {
            let path = entry.path();
            if path.extension() == own.extension()
                && entry.metadata().and_then(|file| file.modified()).is_ok_and(|at| at >= since)
            {
                marks.extend(marks_in(&path));
            }
        }
        Self { marks: &marks - &marks_in(&own) }
    }

    pub fn has(&self, file: &str) -> bool {
        self.marks.contains(&mark(file))
    }
}

/// The line that says that a conversation has edited `file`.
fn mark(file: &str) -> String {
    BlobHash::of(file.as_bytes()).short() + "\n"
}

/// As many of the lessons as there is room for. `first` is the first of `count` files.
fn in_words(first: &str, count: usize, lessons: &[Lesson]) -> Option<String> {
    if lessons.is_empty() {
        return None;
    }
    let name = for_terminal(first);
    let (files, ending) = if count == 1 && name.chars().count() <= NAME_CHARS {
        (clip(&name, NAME_CHARS), format!("`planlog why {}` has more.", quote(first)))
    } else {
        ("what is being edited".into(), "`planlog why PATH` has more.".into())
    };
    let mut text = format!("Earlier plans recorded this about {files}:\n");
    let mut room = MAX_CHARS.saturating_sub(text.chars().count() + ending.chars().count());
    for lesson in lessons {
        let Some(limit) = room.checked_sub("- \n".len()) else { break };
        // An escape is longer than its character, so the line is cut again.
        let line = clip(&for_terminal(&lesson.line(LESSON_CHARS)), LESSON_CHARS);
        if line.chars().count() > limit && limit < LEAST_LESSON_CHARS {
            break;
        }
        let line = format!("- {}\n", clip(&line, limit));
        room -= line.chars().count();
        text += &line;
    }
    Some(text + &ending)
}
