//! Settings: the repository's `planlog.toml`, the user's own file, and the environment. The
//! repository is not trusted, so nothing in its file can name a command to run.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use planlog_documents::lookalike_advice;
use planlog_store::Folder;
use planlog_workflow::{Code, Concern, Rosters, Table};
use serde::Deserialize;

use crate::env::Env;
use crate::env::git::Git;
use crate::error::{Error, Result};
use crate::text::input::{read_input, text_of, unreadable};

pub(crate) const FILE: &str = "planlog.toml";

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Whether `next` asks for self-assessments.
    pub assessments: bool,
    /// Whether git is to track the generated files too.
    pub commit_generated: bool,
    pub audit: Policy,
    /// By role, with `default` for the rest.
    pub workers: BTreeMap<String, WorkerChoice>,
    pub rosters: Rosters,
    pub workflows: BTreeMap<String, Table>,
}

/// `planlog/config.toml` in the user's configuration folder.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Personal {
    pub empirica: bool,
    workers: BTreeMap<String, WorkerChoice>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkerChoice {
    preset: Option<Preset>,
    command: Option<String>,
    pub model: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Preset {
    Claude,
    Codex,
}

impl WorkerChoice {
    /// A preset's name, or a shell command.
    pub fn worker(&self) -> Option<&str> {
        let preset =
            self.preset.map(|preset| if let Preset::Claude = preset { "claude" } else { "codex" });
        self.command.as_deref().or(preset)
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    /// What `audit --strict` fails on.
    pub forbid: Vec<Concern>,
    /// An allowed-signers file in the repository.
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
        let (audit, workers, rosters, workflows) = Default::default();
        Self { assessments: true, commit_generated: false, audit, workers, rosters, workflows }
    }
}

impl Settings {
    pub fn in_checkout(root: &Path) -> Result<Self> {
        parse(FILE, &Folder::new(root.into()).read_document(FILE)?.unwrap_or_default())
    }
}

impl Env {
    /// The settings in the checkout, or in a commit.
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

    /// The worker and model for a role: its own entry before `default`, and the user's before
    /// the repository's. A model goes with the worker that it was named for.
    pub fn worker_for(&self, role: &str) -> Result<WorkerChoice> {
        let (personal, shared) = (Personal::read()?.workers, self.settings(None)?.workers);
        let mut chosen = WorkerChoice::default();
        for entry in [role, "default"]
            .into_iter()
            .flat_map(|key| [personal.get(key), shared.get(key)])
            .flatten()
        {
            if chosen.worker().is_none() {
                chosen =
                    WorkerChoice { model: chosen.model.or(entry.model.clone()), ..entry.clone() };
            } else if chosen.worker() == entry.worker() {
                chosen.model = chosen.model.or(entry.model.clone());
            }
        }
        Ok(chosen)
    }

    /// A file that the repository itself names, so its path must stay inside the checkout.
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
    pub fn read() -> Result<Self> {
        let folder = variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(home_folder()?.join(".config")));
        match folder.map(|folder| folder.join("planlog/config.toml")).filter(|path| path.is_file())
        {
            Some(path) => parse(&path.display().to_string(), &read_input(&path)?),
            None => Ok(Self::default()),
        }
    }
}

pub(super) fn parse<T: serde::de::DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T> {
    let text = text_of(file, bytes)?;
    toml::from_str(&text).map_err(|source: toml::de::Error| {
        let end_of_earlier_line =
            source.span().and_then(|span| text.get(..span.start)?.rfind('\n'));
        let line = text[end_of_earlier_line.map_or(0, |end| end + 1)..].lines().next();
        let advice = line.and_then(lookalike_advice).map(|advice| format!("\n({advice})"));
        unreadable(file, TomlError { source, advice: advice.unwrap_or_default() })
    })
}

/// A mistake in a file of settings.
#[derive(Debug, thiserror::Error)]
#[error("{}{advice}", source.to_string().trim_end())]
struct TomlError {
    source: toml::de::Error,
    /// A line on a character there that only looks like the one that was meant. It may be empty.
    advice: String,
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// By the environment alone, so that a process with no home there reads no one's settings.
pub fn home_folder() -> Option<PathBuf> {
    std::env::var_os(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
        .filter(|home| !home.is_empty())
        .map(PathBuf::from)
}

/// Whether the agent host has its teams feature turned on, which team mode needs.
pub(crate) fn teams_are_on() -> bool {
    variable("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS").as_deref() == Some("1")
}

/// A plain file in the user's home, if it is there and can be read.
pub(crate) fn home_file(name: &str) -> Option<String> {
    let path = Some(home_folder()?.join(name)).filter(|path| path.is_file())?;
    text_of(name, &read_input(&path).ok()?).ok()
}
