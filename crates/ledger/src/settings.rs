//! `planlog.toml`, which is optional.

use std::path::{Component, Path};

use planlog_store::Folder;
use planlog_workflow::{Code, Concern};
use serde::Deserialize;

use crate::{Error, Ledger, Result};

const FILE: &str = "planlog.toml";

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Whether `next` asks for self-assessments.
    pub assessments: bool,
    pub audit: Policy,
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
        Self { forbid: vec![Concern::RuleViolation, Concern::BadSeal], signers: None }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { assessments: true, audit: Policy::default() }
    }
}

impl Ledger {
    /// The settings in the checkout, or in a commit.
    pub(crate) fn settings(&self, commit: Option<&str>) -> Result<Settings> {
        Settings::parse(&self.repository_file(FILE, commit)?.unwrap_or_default())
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
                self.git(checkout).files(&[format!("{commit}:./{path}")]).pop().flatten()
            }
            None => Folder::new(checkout.clone()).read_document(path)?,
        })
    }
}

impl Settings {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let invalid = |problem: String| {
            let message = format!("{FILE} cannot be read: {}", problem.trim_end());
            Error::new(Code::Invalid, message, "Correct the file, then run the command again.")
        };
        let text = planlog_documents::decode(bytes).map_err(|error| invalid(error.0))?;
        toml::from_str(&text).map_err(|error| invalid(error.to_string()))
    }
}
