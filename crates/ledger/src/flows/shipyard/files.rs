//! Reads the files of a project's folder: its state, its settings and each phase's documents.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use planlog_documents::shipyard::{Issues, read_state_md, sha256};
use planlog_render::shipyard::File;
use planlog_store::Folder;
use planlog_workflow::shipyard::{StateFile, leading_number};
use planlog_workflow::{Code, DocName, Plan};
use serde_json::Value;
use walkdir::WalkDir;

use super::Shipyard;
use crate::error::{Error, Result};
use crate::text::input::{decoded, lossy_text, unreadable};

pub(super) use planlog_workflow::shipyard::CONFIG;

/// Where the codebase documents are, unless the settings or the project say otherwise.
pub(super) const PRIVATE_CODEBASE: &str = ".shipyard/codebase";
/// Where a project keeps codebase documents that it commits.
const SHARED_CODEBASE: &str = "docs/codebase";
/// Where older versions of Shipyard kept the state and the history.
pub(super) const STATE_MD: &str = "STATE.md";

impl Shipyard<'_> {
    /// The text of a file in the folder. A file that cannot be read counts as absent, with a
    /// warning.
    pub(super) fn text(&self, file: &str) -> Option<String> {
        self.or_warn(decoded(&self.folder, file))
    }

    /// A generated file as it is on disk, if others have changed it only as they may. Otherwise it
    /// is the file as the log has it.
    pub(super) fn current_text(&self, plan: Option<&Plan>, file: File) -> Option<String> {
        let mut on_disk = raw_text(&self.folder, file.name());
        let logged = plan.and_then(|plan| file.text(plan));
        if file == File::Issues {
            let earlier = logged.as_deref().unwrap_or_default();
            on_disk = on_disk.map(|text| Issues::with_appended_rows_open(&text, earlier));
        }
        let Some(logged) = logged else { return on_disk };
        match on_disk {
            Some(text) if file.allows(logged.as_bytes(), text.as_bytes()) => Some(text),
            _ => Some(logged),
        }
    }

    /// The state, from the log or else from whichever file has it.
    pub(super) fn state(&self) -> Result<StateFile> {
        let Some(text) = self.current_text(self.plan()?.as_ref(), File::State) else {
            return Ok(self.state_from_state_md()?.unwrap_or_default());
        };
        StateFile::read(&text)
            .ok_or_else(|| corrupt(File::State.name(), &StateFile::flaw(&text).unwrap_or_default()))
    }

    pub(super) fn state_from_state_md(&self) -> Result<Option<StateFile>> {
        let Some(text) = self.text(STATE_MD) else { return Ok(None) };
        match read_state_md(&text) {
            Some((state, _)) => Ok(Some(state)),
            None => Err(corrupt(STATE_MD, "it needs a Current Phase and a Status")),
        }
    }

    /// The project's settings, or `null` if it has none.
    pub(super) fn config(&self) -> Result<Value> {
        config(&self.folder)
    }

    /// A phase's Markdown files whose names start with `prefix`, at any depth and in order. Each is
    /// named from the project's folder. A directory that cannot be read is left out, with a
    /// warning.
    pub(super) fn artifacts(&self, phase: u64, prefix: &str) -> Vec<String> {
        let Some(directory) = self.or_warn(phase_directory(&self.folder, phase).map(Some)) else {
            return Vec::new();
        };
        let documents = documents_in(&self.folder, &directory, prefix).into_iter();
        documents.filter_map(|document| self.or_warn(document.map(Some))).collect()
    }

    /// Where the codebase documents are if the settings do not say. A project that commits them, and
    /// has no private ones, means those.
    pub(super) fn usual_codebase(&self) -> &'static str {
        let is_shared =
            [&self.top, &self.root].iter().any(|top| top.join(SHARED_CODEBASE).is_dir());
        let is_private = self.folder.path().join("codebase").is_dir();
        if is_shared && !is_private { SHARED_CODEBASE } else { PRIVATE_CODEBASE }
    }

    /// Where the codebase documents are: a folder, and their directory within it. Outside the
    /// project's folder git tracks them, so this worktree's own come first.
    pub(super) fn codebase_directory(&self, config: &Value, usual: &str) -> (Folder, String) {
        let is_inside =
            |path: &&str| !path.is_empty() && !Path::new(path).has_root() && !path.contains("..");
        let configured = config["codebase_docs_path"].as_str().filter(is_inside);
        let path = configured.unwrap_or(usual);
        let path = path.trim_start_matches("./").trim_end_matches('/');
        match path.strip_prefix(".shipyard/") {
            Some(inner) => (Folder::new(self.folder.path().into()), inner.into()),
            None if self.top.join(path).exists() => (Folder::new(self.top.clone()), path.into()),
            None => (Folder::new(self.root.clone()), path.into()),
        }
    }

    /// The paths of the `files` that exist in `directory`, as an agent that works where the command
    /// was given must name them.
    pub(super) fn existing_paths(
        &self,
        directory: &Path,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Vec<String> {
        let mut paths = Vec::new();
        for file in files {
            let path = directory.join(file);
            if path.exists() {
                paths.push(self.ledger.display(&path));
            }
        }
        paths
    }
}

/// The settings in a project's folder, or `null` if it has none.
pub(super) fn config(folder: &Folder) -> Result<Value> {
    let Some(text) = decoded(folder, CONFIG)? else { return Ok(Value::Null) };
    serde_json::from_str(&text).map_err(|error| unreadable(CONFIG, error))
}

/// The names in the folder's `phases` directory, in order. There are none if it is absent.
pub(super) fn names_in_phases(folder: &Folder) -> Result<Vec<String>> {
    let directory = folder.path().join("phases");
    let entries = match fs::read_dir(&directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::io(&directory))?,
    };
    let mut names = Vec::new();
    for entry in entries {
        if let Ok(name) = entry.map_err(Error::io(&directory))?.file_name().into_string() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// A phase's directory, from the project's folder. It may be named `3`, `03` or `03-auth`.
pub(super) fn phase_directory(folder: &Folder, phase: u64) -> Result<String> {
    let names = names_in_phases(folder)?;
    Ok(match names.iter().find(|name| leading_number(name) == Some(phase)) {
        Some(name) => format!("phases/{name}"),
        None => format!("phases/{phase}"),
    })
}

/// The Markdown files in `directory` whose names start with `prefix`, at any depth and in order.
/// Each is named from the folder. An error stands for each directory that cannot be read.
pub(super) fn documents_in(folder: &Folder, directory: &str, prefix: &str) -> Vec<Result<String>> {
    let directory = folder.path().join(directory);
    let mut files = Vec::new();
    for entry in WalkDir::new(&directory).follow_root_links(false).sort_by_file_name() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(&directory).to_owned();
                if let Some(cause) = error.into_io_error()
                    && cause.kind() != ErrorKind::NotFound
                {
                    files.push(Err(Error::io(&path)(cause)));
                }
                continue;
            }
        };
        let name = entry.file_name().to_string_lossy();
        if entry.file_type().is_file()
            && name.starts_with(prefix)
            && name.ends_with(".md")
            && let Ok(relative) = entry.path().strip_prefix(folder.path())
            && let Some(relative) = relative.to_str()
        {
            files.push(Ok(relative.replace('\\', "/")));
        }
    }
    files
}

/// `path` as the name of a document in a phase's directory.
pub(super) fn document_name(path: &str) -> Result<DocName> {
    path.parse().map_err(|_| {
        let message = format!("{path} is not a portable name");
        Error::new(Code::Invalid, message, "Rename the file, or the phase's directory.")
    })
}

/// A file's text with its line ends as they are, or `None` if it is absent or cannot be read.
pub(super) fn raw_text(folder: &Folder, file: &str) -> Option<String> {
    let bytes = folder.read_document(file).ok().flatten()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|other| lossy_text(other.as_bytes())))
}

/// Why the scripts would not trust the folder's `STATE.json`. An absent file has no flaw.
pub(super) fn state_flaw(folder: &Folder) -> Option<String> {
    let state = raw_text(folder, File::State.name())?;
    let checksum = raw_text(folder, File::Checksum.name()).unwrap_or_default();
    if let Some(flaw) = StateFile::flaw(&state) {
        return Some(flaw);
    }
    let checksum = checksum.trim();
    if !checksum.is_empty() && checksum != sha256(state.as_bytes()) {
        return Some("it does not match its checksum".into());
    }
    None
}

/// The error for a state file that has a `flaw`.
pub(super) fn corrupt(file: &str, flaw: &str) -> Error {
    let hint = "`planlog shipyard state-write --recover` works a state out from phases/. \
        To keep one that was written by hand, run `planlog import`.";
    Error::new(Code::Damaged, format!("{file} is corrupt or incomplete: {flaw}"), hint)
}
