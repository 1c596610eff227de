//! `planlog.toml`, which is optional.

use planlog_store::Folder;
use planlog_workflow::Code;
use serde::Deserialize;

use crate::{Error, Ledger, Result};

const FILE: &str = "planlog.toml";

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Whether `next` asks for self-assessments.
    pub assessments: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { assessments: true }
    }
}

impl Ledger {
    pub(crate) fn settings(&self) -> Result<Settings> {
        let bytes = Folder::new(self.repo.checkout.clone()).read_document(FILE)?;
        Settings::parse(&bytes.unwrap_or_default())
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
