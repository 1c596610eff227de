//! `why` for code: from a line, a file or a commit to the planned work that it came from.

use std::collections::BTreeSet;
use std::path::{Component, PathBuf};

use planlog_store::{Access, Stamp, real_path};
use planlog_workflow::Code;

use super::origins::CodeExplanation;
use super::trace::{File, Share, Tracer};
use super::why::Explanation;
use crate::code::{Content, Text};
use crate::env::git::{ChangedFile, Git};
use crate::env::tree::without_planlogs;
use crate::env::walk;
use crate::error::{Error, Result};
use crate::open::{Ledger, Target};

/// Some code to be explained. A path starts from the top of the checkout, with `/` between its parts.
#[derive(Clone, Debug, PartialEq)]
pub enum CodeSubject {
    /// Some lines of a file, as it is in the working tree.
    Lines {
        /// The file.
        path: String,
        /// The first line's number, counted from 1.
        first: usize,
        /// The last line's number.
        last: usize,
    },
    /// A whole file, which need no longer exist.
    File(String),
    /// What a commit changed, by the commit's whole id.
    Commit(String),
}

/// The answer to `why`, whatever was asked about.
pub enum Why {
    /// It was something in a plan.
    Plan(Explanation),
    /// It was code.
    Code(CodeExplanation),
}

impl Ledger {
    /// Explains whatever a person means by `subject`. A path from the caller's directory, perhaps
    /// with `:LINE`, means code. So does a commit or a bare file name, unless the target's plan has
    /// something of that name.
    pub fn why_anything(&self, target: &Target, subject: &str) -> Result<Why> {
        let file = self.file_subject(subject);
        let exists = file.as_ref().is_some_and(|file| self.has_file(file));
        let code = if exists && subject.contains(['/', '.', ':']) {
            file
        } else {
            let not_in_plan = match self.why(target, subject) {
                Ok(explanation) => return Ok(Why::Plan(explanation)),
                Err(error) if matches!(error.code(), Code::NotFound | Code::Ambiguous) => error,
                Err(error) => return Err(error),
            };
            let code = if exists { file } else { self.commit_or_lost_file(subject, file)? };
            if code.is_none() && !subject.contains('/') {
                return Err(not_in_plan);
            }
            code
        };
        let Some(code) = code else {
            let message = format!("{subject} is no file of this checkout, and no commit");
            return Err(Error::new(
                Code::NotFound,
                message,
                "Give a path from the current directory.",
            ));
        };
        if target.at.is_some() {
            let hint = "Check that moment's commit out, or ask `planlog why COMMIT`.";
            return Err(Error::new(Code::Usage, "`--at` does not apply to code", hint));
        }
        self.why_code(&code).map(Why::Code)
    }

    /// The planned work that some code came from, in any plan, closed and deleted ones too. If there
    /// is none, the error's code is [`Code::Unplanned`].
    pub fn why_code(&self, subject: &CodeSubject) -> Result<CodeExplanation> {
        let description = match subject {
            CodeSubject::Lines { path, first, last } if first == last => {
                format!("{}:{first}", self.shown(path))
            }
            CodeSubject::Lines { path, first, last } => {
                format!("{}:{first}-{last}", self.shown(path))
            }
            CodeSubject::File(path) => self.shown(path),
            CodeSubject::Commit(commit) => format!("commit {commit:.12}"),
        };
        let explanation = self.session(Access::Read, |session| {
            let mut tracer = Tracer::new(self, session)?;
            let shares = match subject {
                CodeSubject::Lines { path, first, last } => {
                    self.shares_in_lines(&mut tracer, path, *first, *last)?
                }
                CodeSubject::File(path) => self.shares_in_file(&mut tracer, path, None)?,
                CodeSubject::Commit(commit) => self.shares_in_commit(&mut tracer, commit)?,
            };
            Ok(CodeExplanation::of(description.clone(), &shares))
        })?;
        if explanation.origins.is_empty() {
            let hint = match subject {
                CodeSubject::Lines { path, .. } => {
                    let file = crate::name::quote(&self.shown(path));
                    format!(
                        "`planlog why {file}` has the plans that changed the file, and `git blame` the commit."
                    )
                }
                _ => "A plan records code at `planlog unit done`, and when execution is completed."
                    .into(),
            };
            return Err(Error::new(
                Code::Unplanned,
                format!("no plan accounts for {description}"),
                hint,
            ));
        }
        Ok(explanation)
    }

    /// Git is asked only if the evidence under the file's present path does not explain every line.
    fn shares_in_lines<'a>(
        &self,
        tracer: &mut Tracer<'a>,
        path: &str,
        first: usize,
        last: usize,
    ) -> Result<Vec<Share<'a>>> {
        let content = Content::read(&self.checkout().join(path))?;
        let Some(text) =
            content.text().filter(|text| first >= 1 && first <= last && last <= text.length)
        else {
            let length = content.text().map_or(0, |text| text.length);
            let message =
                format!("{} has {length} lines of text that planlog reads", self.shown(path));
            return Err(Error::new(
                Code::NotFound,
                message,
                "Give one of those, or the path alone.",
            ));
        };
        let mut wanted = numbers_between(text, first, last);
        let is_blank = wanted.is_empty();
        if is_blank {
            // Blank lines belong to the work that wrote the lines on both sides of them.
            let after = text.lines.partition_point(|line| line.number < first);
            wanted = text.lines[after.saturating_sub(1)..]
                .iter()
                .take(2)
                .map(|line| line.number)
                .collect();
        }
        let file =
            File { path, text: Some(text), earlier_paths: Vec::new(), may_be_renamed: false };
        let mut shares = only_lines(tracer.shares(&file)?, &wanted);
        if shares.iter().map(|share| share.lines.len()).sum::<usize>() < wanted.len() {
            let range = wanted.first().copied().zip(wanted.last().copied());
            shares = only_lines(self.shares_in_file(tracer, path, range)?, &wanted);
        }
        if is_blank {
            shares.retain(|share| share.lines.len() == 2);
        }
        Ok(shares)
    }

    /// The shares in a file of the working tree, under all of its earlier paths too. With `lines`,
    /// git is asked only about those.
    fn shares_in_file<'a>(
        &self,
        tracer: &mut Tracer<'a>,
        path: &str,
        lines: Option<(usize, usize)>,
    ) -> Result<Vec<Share<'a>>> {
        let content = Content::read(&self.checkout().join(path))?;
        let git = Git::at(self.checkout());
        let can_blame = content.text().is_some()
            && self.env.repo.tree.is_some()
            && git.tracks(path)?
            && git.commit("HEAD")?.is_some();
        let blamed = if can_blame { git.blame(path, lines)? } else { [].into() };
        let earlier: BTreeSet<_> = blamed.values().map(|origin| origin.path.clone()).collect();
        let file = File {
            path,
            text: content.text(),
            earlier_paths: earlier.into_iter().collect(),
            may_be_renamed: true,
        };
        let mut shares = tracer.shares(&file)?;
        tracer.add_lines_by_commit(&mut shares, &blamed)?;
        Ok(shares)
    }

    /// The shares in the lines that a commit added. A change that adds no line is known by what it
    /// left of the file.
    fn shares_in_commit<'a>(
        &self,
        tracer: &mut Tracer<'a>,
        commit: &str,
    ) -> Result<Vec<Share<'a>>> {
        let git = Git::at(self.checkout()).fetching();
        if git.lacks_parent_of(commit)? {
            let message = format!(
                "what commit {commit:.12} changed is unknown, as this clone lacks its parent"
            );
            let hint =
                "Fetch more history, with `git fetch --deepen=1` or `git fetch --unshallow`.";
            return Err(Error::new(Code::NotFound, message, hint));
        }
        let mut files = git.changed_by(commit)?;
        let code: BTreeSet<_> =
            without_planlogs(self.checkout(), files.iter().map(|file| file.path.clone())).collect();
        files.retain(|file| {
            code.contains(&file.path) && !file.path.contains('\n') && !file.old_path.contains('\n')
        });
        let mut found = Vec::new();
        // Only a few files are in memory at a time.
        for files in files.chunks(100) {
            let names = files.iter().flat_map(|file| {
                [format!("{commit}^:{}", file.old_path), format!("{commit}:{}", file.path)]
            });
            let contents = Content::read_from_git(git, &names.collect::<Vec<_>>())?;
            for (ChangedFile { path, old_path }, pair) in files.iter().zip(contents.chunks_exact(2))
            {
                let (before, after) = (&pair[0], &pair[1]);
                let added = added_lines(before, after);
                let file = File {
                    path,
                    text: after.text(),
                    earlier_paths: vec![old_path.clone()],
                    may_be_renamed: true,
                };
                for mut share in tracer.shares(&file)? {
                    share.lines.retain(|number| added.contains(number));
                    let left_it_so = added.is_empty()
                        && share.path == *path
                        && share.after == after.fingerprint()
                        && share.work.change_to(path).is_some_and(|change| change.added == 0);
                    if !share.lines.is_empty()
                        || left_it_so
                        || tracer.commits_of(&share)?.iter().any(|id| id == commit)
                    {
                        found.push(share);
                    }
                }
            }
        }
        found.sort_by_key(|share| share.work.order());
        Ok(found)
    }

    /// `subject` as a file of this checkout, with or without lines. The file need not exist.
    fn file_subject(&self, subject: &str) -> Option<CodeSubject> {
        let whole = self.path_in_checkout(subject).map(CodeSubject::File);
        if whole.as_ref().is_some_and(|file| self.has_file(file)) {
            return whole;
        }
        let Some((path, first, last)) = split_lines(subject) else { return whole };
        Some(CodeSubject::Lines { path: self.path_in_checkout(path)?, first, last })
    }

    fn has_file(&self, subject: &CodeSubject) -> bool {
        let (CodeSubject::Lines { path, .. } | CodeSubject::File(path)) = subject else {
            return false;
        };
        let path = self.checkout().join(path);
        Stamp::of(&path).is_some() && !path.is_dir()
    }

    /// The commit that `subject` names, or else `file` if some plan knows of it.
    fn commit_or_lost_file(
        &self,
        subject: &str,
        file: Option<CodeSubject>,
    ) -> Result<Option<CodeSubject>> {
        if self.env.repo.tree.is_some()
            && let Some(commit) = Git::at(self.checkout()).commit(subject)?
        {
            return Ok(Some(CodeSubject::Commit(commit)));
        }
        let Some(CodeSubject::File(path)) = &file else { return Ok(None) };
        let is_known =
            self.session(Access::Read, |session| Ok(Tracer::new(self, session)?.knows(path)))?;
        Ok(if is_known { file } else { None })
    }

    /// A path that a person gave, from the top of the checkout. Absent if it leads out of that.
    fn path_in_checkout(&self, given: &str) -> Option<String> {
        let mut path = PathBuf::new();
        for part in self.env.directory.join(given).components() {
            if part == Component::ParentDir {
                path.pop();
            } else {
                path.push(part);
            }
        }
        if let (Some(Ok(folder)), Some(name)) = (path.parent().map(real_path), path.file_name()) {
            path = folder.join(name);
        }
        path.starts_with(self.checkout()).then(|| walk::name(self.checkout(), &path))
    }

    fn shown(&self, path: &str) -> String {
        self.display(&self.checkout().join(path))
    }
}

/// Reads `PATH:LINE`, `PATH:FIRST-LAST`, or `PATH:LINE:COLUMN` as compilers print it.
fn split_lines(subject: &str) -> Option<(&str, usize, usize)> {
    let (path, lines) = subject.trim_end_matches(':').rsplit_once(':')?;
    let (first, last) = lines.split_once(['-', ',']).unwrap_or((lines, lines));
    let (first, last) = (first.parse().ok()?, last.parse().ok()?);
    Some(split_lines(path).unwrap_or((path, first, last)))
}

/// The numbers of the lines from `first` to `last` that are not blank.
fn numbers_between(text: &Text, first: usize, last: usize) -> BTreeSet<usize> {
    text.lines
        .iter()
        .map(|line| line.number)
        .filter(|number| (first..=last).contains(number))
        .collect()
}

/// Cuts each share down to the `wanted` lines, and leaves out those that have none of them.
fn only_lines<'a>(mut shares: Vec<Share<'a>>, wanted: &BTreeSet<usize>) -> Vec<Share<'a>> {
    shares.retain_mut(|share| {
        share.lines.retain(|number| wanted.contains(number));
        !share.lines.is_empty()
    });
    shares
}

/// The numbers of the lines that `after` adds to `before`. Lines such as a closing brace count only
/// if there are no others, since which of several is the new one is a matter of chance.
fn added_lines(before: &Content, after: &Content) -> BTreeSet<usize> {
    let Some(text) = after.text() else { return BTreeSet::new() };
    let is_added = before.version().added_in(&after.version());
    let mut added: Vec<_> =
        text.lines.iter().zip(is_added).filter(|(_, is_added)| *is_added).collect();
    if added.iter().any(|(line, _)| line.is_significant) {
        added.retain(|(line, _)| line.is_significant);
    }
    added.into_iter().map(|(line, _)| line.number).collect()
}
