//! The files' part of a redaction, once the store has had its own.

use std::path::Path;

use planlog_render::{FileTable, Projection};
use planlog_store::Folder;
use planlog_workflow::{Code, list_some};

use super::Redacted;
use crate::commands::repair::Mending;
use crate::env::identity::Writer;
use crate::env::walk;
use crate::error::{Error, ErrorKind, Result};
use crate::folder::{self, overrides};
use crate::log::{Found, LEDGER, Listing, Session, is_segment};
use crate::name::quote;
use crate::open::{Ledger, PlanReader};
use crate::text::patterns::Patterns;
use crate::write::Transaction;

impl Ledger {
    /// Goes on past what cannot be read or written, so that one such file shields no other.
    pub(super) fn scrub_everywhere(
        &self,
        session: &Session,
        live: Vec<Transaction>,
        patterns: &Patterns,
        writer: &Writer,
        mut done: Redacted,
    ) -> Result<Redacted> {
        for name in &done.plans {
            if live.iter().all(|transaction| transaction.name().as_str() != name) {
                self.env.notice(format!(
                    "No folder of {name} is in reach, so only the store's copy was redacted."
                ));
            }
        }
        let (mut outcomes, mut folders) = (Vec::new(), Vec::new());
        for transaction in live {
            let (files, table) = (&transaction.folder().files, &transaction.folder().table);
            folders.push((files.path().to_owned(), Some(table.clone())));
            folders.extend(files.mounted().map(|memory| (memory.to_owned(), None)));
            // An earlier redaction may have been interrupted before it reached the files.
            if transaction.log().summary.position.redactions > 0 {
                outcomes.push(write_redacted(transaction, writer));
            }
        }
        folders.push((session.store.salvage_folder(), None));
        for (path, table) in &folders {
            let folder = session.for_writing(Folder::new(path.clone()));
            folder.remove_temporaries();
            for file in walk::files(path, walk::is_plain) {
                outcomes.push(file.and_then(|file| {
                    self.scrub_own(&folder, table.as_ref(), file.path(), patterns, &mut done)
                }));
            }
        }
        let shared = overrides::folder(session, &session.here);
        outcomes.push(
            shared
                .and_then(|shared| self.scrub_file(&shared, overrides::FILE, patterns, &mut done)),
        );
        outcomes.push(self.name_other_worktrees(patterns));
        match outcomes.into_iter().find_map(Result::err) {
            Some(first) => Err(ErrorKind::PartlyRedacted(first).into()),
            None => Ok(done),
        }
    }

    /// A generated file has been made from the redacted log; what is left in it is layout.
    fn scrub_own(
        &self,
        folder: &Folder,
        table: Option<&FileTable>,
        file: &Path,
        patterns: &Patterns,
        done: &mut Redacted,
    ) -> Result<()> {
        let (name, bytes) = (walk::name(folder.path(), file), std::fs::read(file));
        let bytes = bytes.map_err(Error::io(file))?;
        if !patterns.is_in(&bytes) {
            return Ok(());
        }
        if folder.path().join(&name) != file {
            let message =
                format!("{} holds the text, and its name is not UTF-8", self.display(file));
            return Err(Error::new(Code::Invalid, message, "Rename it."));
        }
        match name.strip_prefix(LEDGER).and_then(|rest| rest.strip_prefix('/')) {
            Some(segment) if is_segment(segment) => {
                let message = format!("{} holds the text outside any event", self.display(file));
                return Err(Error::new(Code::Damaged, message, "Take that line out."));
            }
            // It is a blob of format 1 that no event names, and its name is the hash of the text.
            Some(blob) if blob.starts_with("blobs/") => {
                done.files.push(self.display(file));
                return Ok(folder.remove(&name)?);
            }
            _ => {}
        }
        let is_layout = match table.and_then(|table| table.projection(&name)) {
            Some(projection) if projection.is_region() => folder::parts(&name, &bytes)
                .is_ok_and(|parts| !patterns.is_in(parts.authored().as_bytes())),
            Some(_) => Projection::is_stamped(&bytes),
            None => name.ends_with(".gitattributes") || name == folder::GITIGNORE,
        };
        if is_layout { Ok(()) } else { self.scrub_file(folder, &name, patterns, done) }
    }

    fn scrub_file(
        &self,
        folder: &Folder,
        name: &str,
        patterns: &Patterns,
        done: &mut Redacted,
    ) -> Result<()> {
        let Some(bytes) = folder.read(name)? else { return Ok(()) };
        let is_store = name.ends_with(".redb");
        if let Some(clean) = if is_store { patterns.blank(&bytes) } else { patterns.scrub(&bytes) }
        {
            folder.write(name, &clean)?;
            done.files.push(self.display(&folder.path().join(name)));
        }
        Ok(())
    }

    /// Another worktree's files are its own, and the redaction reaches them with git.
    fn name_other_worktrees(&self, patterns: &Patterns) -> Result<()> {
        let mut holding = Vec::new();
        for checkout in self.env.repo.checkouts()? {
            for (_, path) in checkout.folders()? {
                let files = Folder::new(path);
                if checkout.root != self.env.repo.checkout
                    && Listing::of(&files)?.read(&files)?.iter().any(|(_, it)| patterns.is_in(it))
                {
                    holding.push(checkout.root.display().to_string());
                    break;
                }
            }
        }
        if !holding.is_empty() {
            self.env.notice(format!(
                "Warning: the text is still in the journals of {}. Merge this redaction there, or run the command there too.",
                list_some(holding, 8)
            ));
        }
        Ok(())
    }
}

/// Writes the plan's files anew, now that the store has another log for it.
fn write_redacted(transaction: Transaction, writer: &Writer) -> Result<()> {
    let Found::Plan(log) = super::write_redaction(transaction)? else { return Ok(()) };
    let mut mending = Mending::default();
    let mended = mending.mend_damage(log, false, writer)?;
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
    transaction.session().write_overrides(&transaction.log().journal.site.checkout).map(drop)
}
