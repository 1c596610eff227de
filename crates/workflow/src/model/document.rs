//! The documents that people and agents write, and what the rules know about them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use planlog_format::{BlobHash, Invalid};
use serde::{Deserialize, Serialize};

use crate::model::Unit;
use crate::words::words;

/// A file's path inside a plan's folder, with `/` between its parts. It cannot lead out of the
/// folder or name a hidden file, whatever a journal says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DocName(String);

impl DocName {
    pub const DESCRIPTION: &str = "describe.md";
    pub const SPEC: &str = "spec.md";
    pub const FINDINGS: &str = "adversarial.md";
    pub const TRANSCRIPT: &str = "debate-log.md";
    pub const PREMORTEM: &str = "premortem.md";
    pub const SPEC_HISTORY: &str = "spec.diff.md";

    /// A name that the program itself spells.
    pub fn known(name: &str) -> Self {
        name.parse().expect("a built-in name is valid")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn backup(revision: u32) -> Self {
        Self(format!("spec.md.revision-{revision}.bak"))
    }

    /// The revision of which this is the backup, if it is one.
    pub fn backup_of(&self) -> Option<u32> {
        let revision = self.0.strip_prefix("spec.md.revision-")?.strip_suffix(".bak")?;
        revision.parse().ok().filter(|revision| *self == Self::backup(*revision))
    }
}

impl FromStr for DocName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let plain = |part: &str| {
            (1..=255).contains(&part.len())
                && !part.starts_with('.')
                && !part.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'))
        };
        if text.split('/').all(plain) {
            Ok(Self(text.into()))
        } else {
            Err(Invalid(format!("`{text}` is not the name of a file inside a plan's folder")))
        }
    }
}

impl std::borrow::Borrow<str> for DocName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for DocName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

planlog_format::serde_as_text!(DocName);

/// One recorded version of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// The hash of its bytes.
    pub blob: BlobHash,
    /// The hash of its text with LF line ends. Versions that agree in this are the same.
    pub text: BlobHash,
    /// Git ignores the document, so its bytes stay in the store and out of the plan's folder.
    pub private: bool,
}

/// What was read out of one version of a spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpecReading {
    pub units: Vec<Unit>,
    /// Why the work units could not be read.
    pub problem: Option<String>,
    /// Lower-case hex SHA-256 of the Work Units section, with LF line ends.
    pub checksum: Option<String>,
    pub digest: SpecDigest,
}

/// The gist of a spec, of bounded size, for the manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpecDigest {
    pub summary: Option<String>,
    pub changes: Vec<SpecChange>,
    pub preserve: Vec<String>,
    pub success_criteria: Vec<String>,
    pub failure_modes: Vec<String>,
}

/// One row of a spec's "What Changes".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecChange {
    pub action: ChangeAction,
    pub target: String,
    pub desc: String,
}

words! {
    ChangeAction { Create = "create", Modify = "modify", Delete = "delete" }
}

/// The gist of `premortem.md`, of bounded size, for the manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PremortemDigest {
    pub top_failure: Option<String>,
    pub contributing_factors: Vec<String>,
}

/// Versions of documents, by name.
pub type Documents = BTreeMap<DocName, Version>;
