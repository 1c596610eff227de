//! The files' part of a redaction, once the store has had its own.

use std::path::{Path, PathBuf};

use planlog_format::BlobHash;
use planlog_render::Projection;
use planlog_store::{BLOBS, Folder, JOURNAL};
use planlog_workflow::Code;

use super::Redacted;
use crate::needles::Needles;
use crate::open::Open;
use crate::session::Session;
use crate::{Error, Ledger, Result, files, overrides, walk};

impl Ledger {
    /// Goes on past what cannot be read or written, so that one such file shields no other.
    pub(super) fn scrub_everywhere(
        &self,
        session: &Session,
        live: Vec<Open>,
        needles: &Needles,
        mut done: Redacted,
    ) -> Result<Redacted> {
        for name in done.plans.iter().filter(|name| live.iter().all(|o| o.record.name != **name)) {
            self.notice(format!(
                "No folder of {name} is in reach, so only the store's copy was redacted."
            ));
        }
        let (mut outcomes, mut folders) = (Vec::new(), Vec::new());
        for old in live {
            folders.extend(
                [old.folder.path()].into_iter().chain(old.folder.mounted()).map(PathBuf::from),
            );
            // An earlier redaction may have been interrupted before it reached the files.
            if done.plans.contains(&old.record.name) || old.cache.summary.position.redactions > 0 {
                outcomes.push(old.write_out_redacted());
            }
        }
        folders.push(session.store().salvage_folder());
        for folder in &folders {
            for file in walk::files(folder, walk::is_plain) {
                outcomes.push(
                    file.and_then(|file| self.scrub_own(folder, file.path(), needles, &mut done)),
                );
            }
        }
        let shared = overrides::folder(&self.repo.checkout);
        outcomes.push(
            shared.and_then(|shared| self.scrub_file(&shared, overrides::FILE, needles, &mut done)),
        );
        outcomes.into_iter().collect::<Result<()>>().map(|()| done).map_err(|Error(refusal)| {
            let message = format!("the store is redacted, but not every file: {}", refusal.message);
            Error::new(refusal.code, message, "Mend that, then run the command again to finish.")
        })
    }

    /// A generated file has been made from the redacted log; what is left in it is layout.
    fn scrub_own(
        &self,
        folder: &Path,
        file: &Path,
        needles: &Needles,
        done: &mut Redacted,
    ) -> Result<()> {
        let name = walk::name(folder, file);
        if folder.join(&name) != file
            && needles.is_in(&std::fs::read(file).map_err(Error::io(file))?)
        {
            let message =
                format!("{} holds the text, and its name is not UTF-8", self.display(file));
            return Err(Error::new(Code::Invalid, message, "Rename it."));
        }
        let is_layout = Projection::named(&name).is_some_and(|projection| {
            let Ok(bytes) = std::fs::read(file) else { return false };
            if projection.is_region() {
                files::parts(&name, &bytes)
                    .is_ok_and(|parts| !needles.is_in(parts.authored().as_bytes()))
            } else {
                Projection::is_stamped(&bytes) || projection == Projection::Attributes
            }
        });
        if is_layout {
            Ok(())
        } else {
            self.scrub_file(&Folder::new(folder.into()), &name, needles, done)
        }
    }

    fn scrub_file(
        &self,
        folder: &Folder,
        name: &str,
        needles: &Needles,
        done: &mut Redacted,
    ) -> Result<()> {
        let Some(bytes) = folder.read(name)?.filter(|_| name != JOURNAL) else { return Ok(()) };
        let Some(clean) =
            (if name.ends_with(".redb") { needles.blank(&bytes) } else { needles.scrub(&bytes) })
        else {
            return Ok(());
        };
        if name.starts_with(BLOBS) {
            folder.write(&Folder::blob_name(BlobHash::of(&clean)), &clean)?;
            folder.remove(name)?;
        } else {
            folder.write(name, &clean)?;
        }
        done.files.push(self.display(&folder.path().join(name)));
        Ok(())
    }
}

impl Open<'_, '_> {
    /// Writes the plan's files anew, now that the store has another log for it.
    fn write_out_redacted(self) -> Result<()> {
        let Self { session, name, folder, record, cache, .. } = self;
        let git = session.ledger.git(folder.path());
        if let Some(mut open) = Open::reconciled(session, &name, &record.home, cache.files, &git)? {
            open.write_out()?;
            open.folder.sync()?;
            session.write_overrides(&record.home)?;
        }
        Ok(())
    }
}
