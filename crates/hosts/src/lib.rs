//! Installs planlog in the project settings of an agent host, and removes it again.
//!
//! Every file is read and edited in memory before any is written, so one that cannot be parsed
//! stops the whole change. Nothing outside the checkout and the store is ever written.

mod codex;
mod copies;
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

pub use host::Host;
pub use leftovers::Leftover;

use crate::files::Change;
use crate::part::Part;

type Result<T, E = Refusal> = std::result::Result<T, E>;

/// The name under which each host knows the MCP server.
const SERVER: &str = "planlog";

/// One host in one checkout.
pub struct Setup<'a> {
    pub host: Host,
    /// The root of the working tree, with no link on the way to it.
    pub checkout: &'a Path,
    pub store: &'a Path,
    /// The folder of the user's own settings for this host, which is only read.
    pub user_folder: Option<PathBuf>,
    /// The value of `PATH`.
    pub search_path: OsString,
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub files: Vec<FileReport>,
    pub warnings: Vec<String>,
    /// Instructions that still have an agent write the state files by hand.
    pub leftovers: Vec<Leftover>,
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    /// From the root of the checkout.
    pub path: &'static str,
    pub holds: &'static str,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Created,
    Updated,
    Deleted,
    Unchanged,
}

impl Setup<'_> {
    pub fn install(&self) -> Result<Report> {
        let changes = self.read(self.host.parts(self), |part, change| {
            part.added_to(change.before.as_deref().unwrap_or_default()).map(Some)
        })?;
        let mut report = self.write(&changes, copies::keep)?;
        if self.host == Host::Codex && !self.dry_run {
            // The sandbox can open only a folder that is already there.
            std::fs::create_dir_all(self.store).map_err(files::failed(self.store))?;
        }
        report.warnings.extend(warnings::warnings(self));
        report.leftovers = leftovers::find(self);
        Ok(report)
    }

    pub fn remove(&self) -> Result<Report> {
        let mut parts = self.host.parts(self);
        let mut sharing = Host::ALL.iter().copied().filter(|&host| host != self.host);
        if sharing.any(|host| host != Host::Claude && host.is_installed(self)) {
            parts.retain(|part| part.path != host::AGENTS);
        }
        let changes =
            self.read(parts, |part, change| match copies::original(self, part, change) {
                Some(original) => Ok(Some(original)),
                None => change.before.as_deref().map_or(Ok(None), |text| part.taken_from(text)),
            })?;
        self.write(&changes, copies::discard)
    }

    /// Reads each part's file, and has `edit` say what it should become.
    fn read(
        &self,
        parts: Vec<Part>,
        edit: impl Fn(&Part, &Change) -> Result<Option<String>>,
    ) -> Result<Vec<(Part, Change)>> {
        let mut changes: Vec<(Part, Change)> = Vec::new();
        for part in parts {
            let mut change = Change::read(self.checkout, part.path)?;
            // GEMINI.md is often a link to AGENTS.md, which must not then import itself.
            let agents = || files::resolve(self.checkout, host::AGENTS);
            if part.path == host::GEMINI && agents().is_ok_and(|path| path == change.path) {
                continue;
            }
            change.after = edit(&part, &change)?;
            changes.push((part, change));
        }
        Ok(changes)
    }

    fn write(
        &self,
        changes: &[(Part, Change)],
        account: fn(&Self, &Part, &Change) -> Result<()>,
    ) -> Result<Report> {
        let mut report = Report::default();
        if !self.dry_run {
            for (part, change) in changes {
                report.warnings.extend(copies::salvage(self, part, change)?);
            }
            files::apply(self.checkout, changes.iter().map(|(_, change)| change))?;
            changes.iter().try_for_each(|(part, change)| account(self, part, change))?;
        }
        report.files.extend(changes.iter().map(|(part, change)| FileReport {
            path: part.path,
            holds: part.holds,
            outcome: change.outcome(),
        }));
        Ok(report)
    }
}
