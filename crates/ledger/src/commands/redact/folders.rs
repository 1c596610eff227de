//! Removes the text from the plans' files, once the store has been redacted.

use std::path::{Path, PathBuf};

use planlog_render::{FileTable, Projection};
use planlog_store::Folder;
use planlog_workflow::{Code, list_some};

use super::record::reopen_redacted;
use super::{Redacted, segments_hold};
use crate::commands::repair::{Mending, UnreadableLines};
use crate::env::identity::Writer;
use crate::env::{Env, walk};
use crate::error::{Error, ErrorKind, Result};
use crate::folder::{self, overrides};
use crate::log::{Found, LEDGER, Session, is_segment};
use crate::name::quote;
use crate::open::{Ledger, PlanReader};
use crate::text::patterns::Patterns;
use crate::write::Transaction;

/// A folder whose files are all searched for the text.
struct SearchedFolder {
    path: PathBuf,
    /// Which of its files are generated. It is absent unless this is a plan's own folder.
    table: Option<FileTable>,
}

impl Ledger {
    /// Rewrites the journals and generated files from the redacted store, and then masks the text
    /// in every other file. It goes on after a failure, so that one bad file leaves the text in no
    /// other, and reports the first failure at the end.
    pub(super) fn scrub_files(
        &self,
        session: &Session,
        transactions: Vec<Transaction>,
        patterns: &Patterns,
        writer: &Writer,
        redacted: Redacted,
    ) -> Result<Redacted> {
        for name in &redacted.plans {
            if transactions.iter().all(|transaction| transaction.name().as_str() != name) {
                self.env.notice(format!(
                    "No folder of {name} is in reach, so only the store's copy was redacted."
                ));
            }
        }
        let mut results = Vec::new();
        let mut folders = Vec::new();
        for transaction in transactions {
            let files = &transaction.folder().files;
            let table = Some(transaction.folder().table.clone());
            folders.push(SearchedFolder { path: files.path().to_owned(), table });
            if let Some(outside) = files.mounted() {
                folders.push(SearchedFolder { path: outside.to_owned(), table: None });
            }
            // An earlier redaction may have been interrupted before it reached the files.
            if transaction.log().summary.position.redactions > 0 {
                results.push(rewrite_from_log(transaction, writer));
            }
        }
        folders.push(SearchedFolder { path: session.store.salvage_folder(), table: None });

        let mut scrubber = Scrubber { env: &self.env, patterns, changed_files: Vec::new() };
        for SearchedFolder { path, table } in &folders {
            let folder = session.for_writing(Folder::new(path.clone()));
            folder.remove_temporaries();
            for entry in walk::files(path, walk::is_plain) {
                results.push(
                    entry.and_then(|entry| scrubber.scrub(&folder, table.as_ref(), entry.path())),
                );
            }
        }
        let shared_folder = overrides::folder(session, &session.here);
        results.push(shared_folder.and_then(|folder| scrubber.mask(&folder, overrides::FILE)));
        results.push(self.warn_of_other_worktrees(patterns));
        results.push(check_folders_outside_roots(session, patterns));
        match results.into_iter().find_map(Result::err) {
            Some(first) => Err(ErrorKind::PartlyRedacted(first).into()),
            None => Ok(Redacted { files: scrubber.changed_files, ..redacted }),
        }
    }

    /// Another worktree's files are never changed from here. The redaction reaches them with git.
    fn warn_of_other_worktrees(&self, patterns: &Patterns) -> Result<()> {
        let mut worktrees = Vec::new();
        for checkout in self.env.repo.checkouts()? {
            let is_other = checkout.root != self.env.repo.checkout;
            for (_, path) in checkout.folders()? {
                if is_other && segments_hold(&Folder::new(path), patterns)? {
                    worktrees.push(checkout.root.display().to_string());
                    break;
                }
            }
        }
        if !worktrees.is_empty() {
            self.env.notice(format!(
                "Warning: the text is still in the journals of {}. Merge this redaction there, or run the command there too.",
                list_some(worktrees, 8)
            ));
        }
        Ok(())
    }
}

/// Fails if the text is in a journal that git tracks and that `planlog.toml` does not lead to.
fn check_folders_outside_roots(session: &Session, patterns: &Patterns) -> Result<()> {
    for folder in session.folders_outside_roots()? {
        if segments_hold(&Folder::new(session.here.root.join(&folder)), patterns)? {
            let message = format!(
                "{folder} holds the text, and is outside the folders that planlog.toml names"
            );
            return Err(Error::new(Code::NotFound, message, "Name the folder above it there."));
        }
    }
    Ok(())
}

/// Takes the text out of single files, and remembers which it changed.
struct Scrubber<'a> {
    env: &'a Env,
    patterns: &'a Patterns,
    changed_files: Vec<String>,
}

impl Scrubber<'_> {
    /// Deals with the file at `path` in `folder` as its kind requires, if it holds the text.
    fn scrub(&mut self, folder: &Folder, table: Option<&FileTable>, path: &Path) -> Result<()> {
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        if !self.patterns.is_in(&bytes) {
            return Ok(());
        }
        let name = walk::name(folder.path(), path);
        if folder.path().join(&name) != path {
            let message =
                format!("{} holds the text, and its name is not UTF-8", self.env.display(path));
            return Err(Error::new(Code::Invalid, message, "Rename it."));
        }
        let name_in_ledger = name.strip_prefix(LEDGER).and_then(|rest| rest.strip_prefix('/'));
        if name_in_ledger.is_some_and(is_segment) {
            let message = format!("{} holds the text outside any event", self.env.display(path));
            return Err(Error::new(Code::Damaged, message, "Take that line out."));
        }
        // A blob file of format 1 that still holds the text is named by no event. Masking would not
        // be enough, since the file's name is the hash of the text.
        if name_in_ledger.is_some_and(|name| name.starts_with("blobs/")) {
            self.changed_files.push(self.env.display(path));
            return Ok(folder.remove(&name)?);
        }
        if self.is_only_in_generated_text(table, &name, &bytes) {
            return Ok(());
        }
        self.mask(folder, &name)
    }

    /// Whether the text occurs only in what planlog wrote. That was just made from the redacted
    /// log, so a match there is in planlog's own wording, and must stay.
    fn is_only_in_generated_text(
        &self,
        table: Option<&FileTable>,
        name: &str,
        bytes: &[u8],
    ) -> bool {
        match table.and_then(|table| table.projection(name)) {
            Some(projection) if projection.is_region() => folder::parts(name, bytes)
                .is_ok_and(|parts| !self.patterns.is_in(parts.authored().as_bytes())),
            Some(_) => Projection::is_stamped(bytes),
            None => name.ends_with(".gitattributes") || name == folder::GITIGNORE,
        }
    }

    /// Overwrites the file with the text masked. In a salvaged store the text is blanked instead,
    /// which keeps the file's length.
    fn mask(&mut self, folder: &Folder, name: &str) -> Result<()> {
        let Some(bytes) = folder.read(name)? else { return Ok(()) };
        #[expect(
            clippy::case_sensitive_file_extension_comparisons,
            reason = "planlog names these files itself"
        )]
        let is_store = name.ends_with(".redb");
        let cleaned =
            if is_store { self.patterns.blank(&bytes) } else { self.patterns.scrub(&bytes) };
        if let Some(cleaned) = cleaned {
            folder.write(name, &cleaned)?;
            self.changed_files.push(self.env.display(&folder.path().join(name)));
        }
        Ok(())
    }
}

/// Writes a plan's journal and generated files again, from the redacted events in the store.
fn rewrite_from_log(transaction: Transaction, writer: &Writer) -> Result<()> {
    let Found::Plan(log) = reopen_redacted(transaction)? else { return Ok(()) };
    let mut mending = Mending::default();
    let mended = mending.mend_damage(log, UnreadableLines::Keep, writer)?;
    let Found::Plan(log) = mended else { return Ok(()) };
    mending.announce(&log)?;
    let transaction = Transaction::sync_in_full(PlanReader::new(log)?)?;
    transaction.folder().files.sync()?;
    let journal = &transaction.log().journal;
    if !mending.faults.is_empty() && journal.is_tracked()? {
        let env = journal.session.env;
        let folder = quote(&env.display(journal.site.files.path()));
        env.notice(format!(
            "Run `git add {folder}` before you commit. `git commit -a` would leave out the redaction, and other clones would take the change for damage."
        ));
    }
    transaction.session().write_overrides(&journal.site.checkout)?;
    Ok(())
}
