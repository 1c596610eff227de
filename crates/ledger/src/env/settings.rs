//! Settings: the repository's `planlog.toml`, the user's own file, and the environment. The
//! repository is not trusted, so nothing in its file can name a command to run.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use planlog_documents::lookalike_advice;
use planlog_store::Folder;
use planlog_workflow::{Code, Concern, Rosters, Table};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::env::Env;
use crate::env::git::Git;
use crate::error::{Error, Result};
use crate::text::input::{read_input, text_of, unreadable};

pub(crate) const FILE: &str = "planlog.toml";

/// The repository's `planlog.toml`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Whether `next` asks for self-assessments.
    pub assessments: bool,
    /// Whether git is to track the generated files too.
    pub commit_generated: bool,
    /// Whether the hook keeps approved plans, and records edits to checklists.
    pub capture: bool,
    pub audit: Policy,
    /// The worker for each role. The entry `default` is for the roles that have none.
    pub workers: BTreeMap<String, WorkerChoice>,
    pub rosters: Rosters,
    /// The repository's own workflows, and its changes to built-in ones, by name.
    pub workflows: BTreeMap<String, Table>,
    /// Read by [`Roots`](super::roots::Roots). It is here so that the key is known.
    #[serde(rename = "follow")]
    _follow: IgnoredAny,
}

/// `planlog/config.toml` in the user's configuration folder.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Personal {
    /// Whether the user has turned on the link to Empirica.
    pub empirica: bool,
    /// As [`Settings::capture`]. Either file can turn that off.
    pub capture: Option<bool>,
    workers: BTreeMap<String, WorkerChoice>,
}

/// The program and the model that are to do a role's steps, as far as the settings say.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkerChoice {
    preset: Option<Preset>,
    command: Option<String>,
    /// The model to ask the worker for. Absent if the settings name none.
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Preset {
    Claude,
    Codex,
}

impl Preset {
    fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

impl WorkerChoice {
    /// The shell command to run, or else the name of a preset. Absent if the settings name neither.
    pub fn worker(&self) -> Option<&str> {
        self.command.as_deref().or(self.preset.map(Preset::name))
    }

    /// Fills in what this choice leaves open from `fallback`, an entry of lower rank. The
    /// fallback's model is not taken if it was named for another worker.
    fn fall_back_on(&mut self, fallback: &Self) {
        if self.worker().is_none() {
            self.preset = fallback.preset;
            self.command.clone_from(&fallback.command);
        }
        if self.model.is_none() && self.worker() == fallback.worker() {
            self.model.clone_from(&fallback.model);
        }
    }
}

/// The `[audit]` table of `planlog.toml`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    /// What `audit --strict` fails on.
    pub forbid: Vec<Concern>,
    /// The path of an allowed-signers file in the repository.
    pub signers: Option<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            forbid: vec![Concern::RuleViolation, Concern::Damaged, Concern::BadSeal],
            signers: None,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            assessments: true,
            commit_generated: false,
            capture: true,
            audit: Policy::default(),
            workers: BTreeMap::new(),
            rosters: Rosters::default(),
            workflows: BTreeMap::new(),
            _follow: IgnoredAny,
        }
    }
}

impl Settings {
    /// The settings of the checkout whose top is `root`. A missing file gives the defaults.
    pub fn in_checkout(root: &Path) -> Result<Self> {
        parse(FILE, &Folder::new(root.into()).read_document(FILE)?.unwrap_or_default())
    }
}

impl Env {
    /// The text of a plain file in the user's home. It is empty if there is no such file, and also,
    /// with a warning, if the file cannot be read.
    pub fn home_file(&self, name: &str) -> String {
        self.file_in(home_folder(), name)
    }

    /// As [`Self::home_file`], for a file in Claude Code's folder of the user's own settings.
    pub fn claude_file(&self, name: &str) -> String {
        match variable("CLAUDE_CONFIG_DIR") {
            Some(folder) => self.file_in(Some(folder.into()), name),
            None => self.home_file(&format!(".claude/{name}")),
        }
    }

    fn file_in(&self, folder: Option<PathBuf>, name: &str) -> String {
        let Some(path) = folder.map(|folder| folder.join(name)).filter(|path| path.is_file())
        else {
            return String::new();
        };
        read_input(&path).and_then(|bytes| text_of(name, &bytes)).unwrap_or_else(|error| {
            self.warn(&error);
            String::new()
        })
    }

    /// The settings in the checkout, or in `commit`. They are refused if they name a command to
    /// run.
    pub(crate) fn settings(&self, commit: Option<&str>) -> Result<Settings> {
        let settings: Settings =
            parse(FILE, &self.repository_file(FILE, commit)?.unwrap_or_default())?;
        if settings.workers.values().any(|choice| choice.command.is_some()) {
            let hint = "Move it to ~/.config/planlog/config.toml, or give it with `--worker`.";
            return Err(Error::new(
                Code::NotAllowed,
                format!("{FILE} names a worker command, which a repository may not"),
                hint,
            ));
        }
        Ok(settings)
    }

    /// The worker and model for a role. The role's own entry outranks `default`, and for each of
    /// those the user's entry outranks the repository's.
    pub fn worker_for(&self, role: &str) -> Result<WorkerChoice> {
        let personal = Personal::read()?.workers;
        let shared = self.settings(None)?.workers;
        let by_rank =
            [personal.get(role), shared.get(role), personal.get("default"), shared.get("default")];
        let mut chosen = WorkerChoice::default();
        for entry in by_rank.into_iter().flatten() {
            chosen.fall_back_on(entry);
        }
        Ok(chosen)
    }

    /// Reads a file from the checkout, or from `commit`. The repository itself supplies `path`, so
    /// a path that leads out of the checkout is refused.
    pub(crate) fn repository_file(
        &self,
        path: &str,
        commit: Option<&str>,
    ) -> Result<Option<Vec<u8>>> {
        let is_plain = |part: Component| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(path).components().all(is_plain) || path.contains('\n') {
            let message = format!("{FILE} names {path}, which is not inside the checkout");
            return Err(Error::new(Code::Invalid, message, "Give a relative path without `..`."));
        }
        let checkout = &self.repo.checkout;
        Ok(match commit {
            Some(commit) => {
                let git = Git::at(checkout).fetching();
                git.files_in(commit, &[path], |_| true)?.pop().map(|(_, bytes)| bytes)
            }
            None => Folder::new(checkout.clone()).read_document(path)?,
        })
    }
}

impl Personal {
    /// The user's own settings. A missing file gives the defaults.
    pub fn read() -> Result<Self> {
        let Some(folder) = config_folder() else { return Ok(Self::default()) };
        let path = folder.join("planlog/config.toml");
        if !path.is_file() {
            return Ok(Self::default());
        }
        parse(&path.display().to_string(), &read_input(&path)?)
    }
}

fn config_folder() -> Option<PathBuf> {
    match variable("XDG_CONFIG_HOME") {
        Some(folder) => Some(folder.into()),
        None => Some(home_folder()?.join(".config")),
    }
}

/// Parses the TOML in `bytes`. `file` names them in an error.
pub(super) fn parse<T: serde::de::DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T> {
    let text = text_of(file, bytes)?;
    toml::from_str(&text).map_err(|source: toml::de::Error| {
        let advice = match lookalike_advice(line_of_error(&text, &source)) {
            Some(advice) => format!("\n({advice})"),
            None => String::new(),
        };
        unreadable(file, TomlError { source, advice })
    })
}

/// The line of `text` that `error` points at, or the first line if it points nowhere.
fn line_of_error<'t>(text: &'t str, error: &toml::de::Error) -> &'t str {
    let before_error = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line_start = before_error.rfind('\n').map_or(0, |newline| newline + 1);
    text[line_start..].lines().next().unwrap_or_default()
}

/// A mistake in a file of settings.
#[derive(Debug, thiserror::Error)]
#[error("{}{advice}", source.to_string().trim_end())]
struct TomlError {
    source: toml::de::Error,
    /// A further line about a character that only looks like the one that was meant. Empty if the
    /// faulty line has no such character.
    advice: String,
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The user's home folder. Only the environment is consulted, so that a process which is started
/// without a home reads nobody's settings.
pub fn home_folder() -> Option<PathBuf> {
    std::env::var_os(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
        .filter(|home| !home.is_empty())
        .map(PathBuf::from)
}

/// Whether the agent host has its teams feature turned on, which team mode needs.
pub(crate) fn teams_are_on() -> bool {
    variable("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS").as_deref() == Some("1")
}
