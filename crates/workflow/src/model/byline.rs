//! When something was written outside the ledger, and by whom.

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

/// The date and the author that an imported file gives. Each is absent if the file does not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Byline {
    /// When it was written.
    pub date: Option<Timestamp>,
    /// Who wrote it, in the file's own words.
    pub author: Option<String>,
}

impl Byline {
    /// A byline with no author.
    pub fn dated(date: Option<Timestamp>) -> Self {
        Self { date, author: None }
    }
}
