//! The documents that people and agents write, and what the rules know about them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use planlog_format::{BlobHash, Invalid};
use serde::{Deserialize, Serialize};

use crate::model::Unit;
use crate::words::words;

/// A file's path inside a plan's folder, with `/` between its parts. The path cannot lead out of
/// the folder or name a hidden file, whatever a journal says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DocName(String);

impl DocName {
    /// The description of the change, which a triage records.
    pub const DESCRIPTION: &str = "describe.md";
    /// The usual name of the spec.
    pub const SPEC: &str = "spec.md";
    /// The document that lists the reviews' findings.
    pub const FINDINGS: &str = "adversarial.md";
    /// The document that holds the roles' replies.
    pub const TRANSCRIPT: &str = "debate-log.md";
    /// The pre-mortem.
    pub const PREMORTEM: &str = "premortem.md";
    /// The test cases that were derived from the spec.
    pub const TESTS: &str = "tests.md";
    /// The history of the spec's changes.
    pub const SPEC_HISTORY: &str = "spec.diff.md";

    /// A name that the program itself spells.
    ///
    /// # Panics
    ///
    /// Panics if `name` is not a valid name. Parse any text that comes from outside instead.
    pub fn known(name: &str) -> Self {
        name.parse().expect("a built-in name is valid")
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of the spec's backup from the end of `revision`.
    pub fn backup(revision: u32) -> Self {
        Self(format!("spec.md.revision-{revision}.bak"))
    }

    /// The revision whose backup has exactly this name, if there is one.
    pub fn backup_of(&self) -> Option<u32> {
        let digits = self.0.strip_prefix("spec.md.revision-")?.strip_suffix(".bak")?;
        let revision = digits.parse().ok()?;
        // A spelling such as `01` parses too, but is not a backup's name.
        (*self == Self::backup(revision)).then_some(revision)
    }
}

impl FromStr for DocName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_plain_part = |part: &str| {
            (1..=255).contains(&part.len())
                && !part.starts_with('.')
                && !part.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'))
        };
        if text.split('/').all(is_plain_part) {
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
    /// The hash of the document's bytes.
    pub blob: BlobHash,
    /// The hash of the document's text with LF line ends. Two versions with the same text hash
    /// count as the same.
    pub text: BlobHash,
    /// Git ignores the document, so its bytes stay in the store and out of the plan's folder.
    pub private: bool,
}

/// What was read out of one version of a spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpecReading {
    /// The work units, in the order in which the spec lists them.
    pub units: Vec<Unit>,
    /// Why the work units could not be read. Absent if they could.
    pub problem: Option<String>,
    /// Lower-case hex SHA-256 of the Work Units section, with LF line ends.
    pub checksum: Option<String>,
    /// The gist of the spec.
    pub digest: SpecDigest,
}

/// The gist of a spec, of bounded size, for the manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpecDigest {
    /// The spec's summary, if it has one.
    pub summary: Option<String>,
    /// The rows of the spec's "What Changes".
    pub changes: Vec<SpecChange>,
    /// What the spec says must not change.
    pub preserve: Vec<String>,
    /// How the spec says that success is judged.
    pub success_criteria: Vec<String>,
    /// The ways in which the spec says that the change could fail.
    pub failure_modes: Vec<String>,
    /// What the spec leaves for a person to decide.
    #[serde(default)]
    pub open_questions: Vec<String>,
}

/// One row of a spec's "What Changes".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecChange {
    /// What is done to the target.
    pub action: ChangeAction,
    /// The file or component that changes.
    pub target: String,
    /// The row's description of the change.
    pub desc: String,
}

words! {
    /// What a spec does to a file or a component.
    ChangeAction { Create = "create", Modify = "modify", Delete = "delete" }
}

/// The gist of `premortem.md`, of bounded size, for the manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PremortemDigest {
    /// The cause of failure that the pre-mortem puts first, if it names one.
    pub top_failure: Option<String>,
    /// What the pre-mortem says led to the failure.
    pub contributing_factors: Vec<String>,
}

/// Versions of documents, by name.
pub type Documents = BTreeMap<DocName, Version>;
