//! Installs planlog in the project settings of an agent host, and removes planlog again.
//!
//! Every file is read and edited in memory before any is written, so a file that cannot be parsed
//! stops the whole setup. Nothing outside the checkout and the store is ever written.

mod codex;
mod copies;
mod discovery;
mod error;
mod files;
mod hooks;
mod host;
mod json;
mod leftovers;
mod line_ends;
mod part;
mod section;
mod warnings;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use planlog_workflow::Refusal;
use serde::Serialize;

pub use host::{Host, has_claude_hooks};
pub use leftovers::Leftover;
pub use warnings::find_on_path;

use crate::error::{Error, Result};
use crate::files::FileEdit;
use crate::part::Part;

/// The name under which each host knows the MCP server.
const SERVER: &str = "planlog";

/// An installation or removal for one host in one checkout.
pub struct Setup<'a> {
    /// The agent program whose settings are edited.
    pub host: Host,
    /// The hosts from which planlog is removed along with this one. No shared file is kept for them.
    pub removed_too: Vec<Host>,
    /// The root of the working tree, with no link on the way to it.
    pub checkout: &'a Path,
    /// The store's folder, where copies of replaced text are kept. The folder need not exist.
    pub store: PathBuf,
    /// The folder of the user's own settings for this host, which is only read. Absent if the user
    /// has no home folder.
    pub user_folder: Option<PathBuf>,
    /// The value of `PATH`, on which the host will look for `planlog`.
    pub search_path: OsString,
    /// Lowercase words that show a file to be about plans. Many programs have a `manifest.json`, so
    /// a file is reported as a [`Leftover`] only if it contains one of these words.
    pub plan_keywords: &'a [&'a str],
    /// Whether to report what would change, and write nothing.
    pub dry_run: bool,
}

/// What a host has of planlog.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Installation {
    /// Nothing.
    Absent,
    /// The plugin, and nothing in the project's files.
    Plugin,
    /// An installation in which this file, and perhaps others, would be changed by a new one.
    Outdated(&'static str),
    /// All that this version installs.
    Current,
}

/// What an installation or removal did, or in a dry run would do.
#[derive(Debug, Default, Serialize)]
pub struct SetupReport {
    /// Each file in which planlog has a part, whether or not the file changed.
    pub files: Vec<FileReport>,
    /// Sentences for the user about copies that were kept, and about what would keep the
    /// installation from working.
    pub warnings: Vec<String>,
    /// Instructions that still have an agent write the state files by hand. Empty after a removal.
    pub leftovers: Vec<Leftover>,
}

/// What happened to one of the host's files.
#[derive(Debug, Serialize)]
pub struct FileReport {
    /// The file's path from the root of the checkout.
    pub path: &'static str,
    /// A few words on what planlog keeps in the file, such as "hooks".
    pub holds: &'static str,
    /// Whether and how the file changed.
    pub outcome: FileOutcome,
}

/// Whether and how a file changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileOutcome {
    /// The file did not exist before.
    Created,
    /// The file has a new text.
    Updated,
    /// The file held nothing but planlog's part, and is gone.
    Deleted,
    /// The file was already as it should be, or was missing and stays so.
    Unchanged,
}

impl Setup<'_> {
    /// Adds planlog to the host's files, or brings an earlier installation up to date.
    pub fn install(&self) -> Result<SetupReport, Refusal> {
        let edits = self.edits_to_install()?;
        let mut report = SetupReport::of(&edits);
        if !self.dry_run {
            report.warnings = self.write(&edits)?;
            for (part, edit) in &edits {
                copies::keep_original(self, part, edit)?;
            }
            if self.host == Host::Codex {
                // The sandbox can open only a folder that is already there.
                std::fs::create_dir_all(&self.store).map_err(Error::at(&self.store))?;
            }
        }
        report.warnings.extend(warnings::not_on_path(self));
        report.warnings.extend(warnings::find(self, true));
        report.leftovers = leftovers::find(self);
        Ok(report)
    }

    /// Takes planlog out of the host's files. What another installed host reads too, such as
    /// the section in `AGENTS.md`, stays.
    pub fn remove(&self) -> Result<SetupReport, Refusal> {
        let mut parts = self.host.parts(self);
        parts.retain(|part| !self.is_needed_by_another_host(part));
        let mut edits = Vec::new();
        for part in parts {
            let Some(mut edit) = self.read(&part)? else { continue };
            if let Some(installed) = &edit.before {
                edit.after = match copies::original(self, &part, installed) {
                    Some(original) => Some(original),
                    None => part.taken_from(installed)?,
                };
            }
            edits.push((part, edit));
        }
        let mut report = SetupReport::of(&edits);
        if !self.dry_run {
            report.warnings = self.write(&edits)?;
            for (part, _) in &edits {
                copies::discard_original(self, part)?;
            }
        }
        Ok(report)
    }

    /// Whether any version of planlog has been installed in the host's files.
    pub fn is_installed(&self) -> bool {
        self.host.is_installed(self)
    }

    /// Whether the host has planlog's plugin enabled.
    pub fn has_plugin(&self) -> bool {
        warnings::enabled_plugin(self).is_some()
    }

    /// How the host's files compare with what [`Self::install`] would make of them.
    pub fn installation(&self) -> Result<Installation, Refusal> {
        let edits = self.edits_to_install()?;
        let changed = edits.iter().find(|(_, edit)| edit.outcome() != FileOutcome::Unchanged);
        Ok(match changed {
            None => Installation::Current,
            Some((part, _)) if self.is_installed() => Installation::Outdated(part.path),
            Some(_) if self.has_plugin() => Installation::Plugin,
            Some(_) => Installation::Absent,
        })
    }

    /// Sentences for the user about the host's settings that keep planlog from working as it should.
    pub fn warnings(&self) -> Vec<String> {
        warnings::find(self, self.is_installed())
    }

    fn edits_to_install(&self) -> Result<Vec<(Part, FileEdit)>> {
        let mut edits = Vec::new();
        for part in self.host.parts(self) {
            let Some(mut edit) = self.read(&part)? else { continue };
            edit.after = Some(part.added_to(edit.before.as_deref().unwrap_or_default())?);
            edits.push((part, edit));
        }
        Ok(edits)
    }

    fn is_needed_by_another_host(&self, part: &Part) -> bool {
        let stays = |host: &&Host| **host != self.host && !self.removed_too.contains(host);
        let reads_it = |host: &Host| host.parts(self).iter().any(|own| own.path == part.path);
        Host::ALL.iter().filter(stays).any(|host| reads_it(host) && host.is_installed(self))
    }

    /// Reads a part's file, or gives `None` if the part must be left out.
    fn read(&self, part: &Part) -> Result<Option<FileEdit>> {
        let edit = FileEdit::read(self.checkout, part.path)?;
        // GEMINI.md is often a link to AGENTS.md, which must not then import itself.
        if part.path == host::GEMINI_FILE
            && files::resolve(self.checkout, host::AGENTS_FILE).is_ok_and(|path| path == edit.path)
        {
            return Ok(None);
        }
        Ok(Some(edit))
    }

    /// Writes the edits, after copying each file in which a person's text might be lost. Gives a
    /// warning for each such copy.
    fn write(&self, edits: &[(Part, FileEdit)]) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for (part, edit) in edits {
            warnings.extend(copies::salvage(self, part, edit)?);
        }
        files::apply(self.checkout, edits.iter().map(|(_, edit)| edit))?;
        Ok(warnings)
    }

    /// A path as the user should see it: from the root of the checkout, if the path is inside.
    fn display(&self, path: &Path) -> String {
        path.strip_prefix(self.checkout).unwrap_or(path).display().to_string()
    }
}

impl SetupReport {
    fn of(edits: &[(Part, FileEdit)]) -> Self {
        let files = edits.iter().map(|(part, edit)| FileReport {
            path: part.path,
            holds: part.holds,
            outcome: edit.outcome(),
        });
        Self { files: files.collect(), ..Self::default() }
    }
}
